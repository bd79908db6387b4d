//! Broken and ambiguous files get an error that says where and why.

use data::{CsvOptions, ErrorKind, Result, Table};
use proptest::prelude::*;

use crate::{assert_fails, file_of, gzip, seeded};

#[track_caller]
fn assert_b_fails(contents: impl AsRef<[u8]>, phrases: &[&str]) {
    let column = Table::from_csv(contents).and_then(|table| table.to_tensor::<f32>(&["b"]));
    assert_fails(column, ErrorKind::Format, phrases);
}

#[test]
fn a_bad_cell_never_becomes_a_number() {
    for cell in ["", "NA", "about 3", "#DIV/0!", "inf", "1e999", "$3", "(3)", "3%", "100 200", "0x1f"] {
        assert_b_fails(format!("a,b\n1,2.5\n3,{cell}\n5,6\n"), &["line 3, column \"b\""]);
    }
    assert_b_fails("a;b\n1;2,5\n3;4.5\n5;6,5\n", &["line 3", "\"4.5\"", "decimal comma"]);
    assert_b_fails("a,b\nm,kg\n1,2\n3,4\n", &["line 2", "\"kg\""]);
}

#[test]
fn lines_are_counted_as_an_editor_counts_them() {
    let file = "Title\n\na,b\n\"two\nlines\",1\n\n\nx,2\n\n\"y\n\",oops\n";
    for line_end in ["\n", "\r\n", "\r"] {
        assert_b_fails(file.replace('\n', line_end), &["line 10,"]);
    }
    let file = file_of(file);
    let reordered = Table::read_csv(&file).and_then(|table| table.select_rows(&[2])?.numbers("b"));
    assert_fails(reordered, ErrorKind::Format, &[file.path().to_str().unwrap(), "line 10,"]);
}

#[test]
fn a_file_of_many_blocks_keeps_its_order_and_its_lines() -> Result<()> {
    let rows: String = (0..20_000).map(|row| format!("\"{:90}\n.\",{row}\n\n", "")).collect();
    let column = Table::from_csv(format!("a,b\n{rows}"))?.to_tensor::<i64>(&["b"])?;
    assert_eq!(column.to_vec(), (0..20_000).collect::<Vec<_>>());

    let two_faults = rows.replace(",10000\n", ",x\n").replace(",19000\n", ",y\n");
    assert_b_fails(format!("a,b\n{two_faults}"), &["line 30002,", "\"x\""]);
    Ok(())
}

#[test]
fn ambiguity_is_not_guessed_at() -> Result<()> {
    assert_b_fails("a;b\n1;1,250\n2;3,500\n", &["line 2", "\"1,250\"", "decimal_mark"]);
    assert_b_fails("a;b\n1;1.250\n", &["line 2", "decimal_mark"]);
    assert_b_fails("a,b\n1,\"1,250\"\n", &["line 2", "decimal_mark"]);
    assert_b_fails("b,a,b\n1,2,3\n", &["2 columns are named"]);
    for file in ["0,1\n0.5,1.5\n", "land,2019,2020\nFR,1,2\n", "land,2019\nFR,2.5\n"] {
        assert_b_fails(file, &["line 1", "CsvOptions::header"]);
        assert_eq!(CsvOptions::new().header(true).parse(file)?.num_rows(), 1);
    }
    Ok(())
}

#[test]
fn rows_of_the_wrong_length() {
    assert_b_fails("a,b\n1,2\n3\n5,6\n", &["line 3,", "got 1"]);
    assert_b_fails("a,b\n1,2\n3,4,5\n5,6\n", &["line 3,", "got 3"]);
    assert_b_fails("a,b\n1,2,3\n4,5,6\n", &["line 2,", "got 3"]);
    assert_b_fails("a,b,c\n1,2\n4,5\n", &["line 2,", "got 2"]);
    assert_b_fails("1,2\n3,4,5\n6,7,8\n", &["line 2,", "got 3"]);
}

#[test]
fn a_stray_quote_swallows_no_rows() -> Result<()> {
    assert_b_fails("b,a\n1,x\n2,\"y\n3,z\n", &["line 3", "never closed"]);
    let two_strays = "b,a\n1,\"x\n2,y\n3,\"z\n";
    assert_b_fails(two_strays, &["line 2", "quote"]);
    assert_eq!(CsvOptions::new().quoting(false).parse(two_strays)?.num_rows(), 3);
    assert_eq!(Table::from_csv("b,a\n1,5\" disk\n")?.texts("a")?, [Some("5\" disk")]);
    Ok(())
}

#[test]
fn a_row_of_totals_is_not_a_sample() -> Result<()> {
    let file = "a,b\nx,1.5\ny,2\nTotal,3.5\n";
    assert_b_fails(file, &["line 4", "totals"]);
    assert_eq!(CsvOptions::new().skip_footer(1).parse(file)?.num_rows(), 2);
    assert_eq!(CsvOptions::new().skip_footer(0).parse(file)?.num_rows(), 3);
    assert_eq!(Table::from_csv(file.replace("3.5", "9"))?.num_rows(), 3);
    Ok(())
}

#[test]
fn only_a_footer_may_have_notes() -> Result<()> {
    let file = "a,b\nx,1.5\ny,2\nSource: a survey\nTotal,3.5\n,\nAll rights reserved\n";
    assert_b_fails(file, &["line 4,", "skip_footer"]);
    assert_fails(CsvOptions::new().skip_footer(2).parse(file), ErrorKind::Format, &["line 4,"]);
    assert_eq!(CsvOptions::new().skip_footer(3).parse(file)?.numbers("b")?, [Some(1.5), Some(2.0)]);
    assert_eq!(CsvOptions::new().skip_footer(4).parse(file)?.numbers("b")?, [Some(1.5)]);
    Ok(())
}

#[test]
fn what_is_not_utf8_text() {
    assert_b_fails(b"b,a\n1,x\n2,Orl\xe9ans\n", &["line 3, column 2", "UTF-8"]);
    assert_b_fails(b"a\0,\0b\0\n\0", &["UTF-16"]);
    assert_b_fails(b"PK\x03\x04\x14\0", &["spreadsheet"]);
    assert_b_fails("\n \n", &["empty"]);
    assert_b_fails(&gzip("a,b\n1,2\n")[..20], &["cut short"]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_text_gives_columns_of_one_length_or_a_format_error(file in "[a1.,;\t\" #\r\n\0é]{0,40}") {
        match Table::from_csv(&file) {
            Err(error) => prop_assert_eq!(error.kind(), ErrorKind::Format),
            Ok(table) => {
                for texts in table.column_names().iter().filter_map(|name| table.texts(name).ok()) {
                    prop_assert_eq!(texts.len(), table.num_rows());
                }
            }
        }
    }
}
