//! Files as people save them give the table that a clean file gives.

use data::{CsvOptions, Result, Table};
use proptest::prelude::*;

use crate::{gzip, seeded};

const CLEAN: &str = "city,price,rooms\nOrléans,1250.5,3\nLe Mans,-0.25,\nNice,980,12\n";

#[track_caller]
fn assert_is_clean(contents: impl AsRef<[u8]>) {
    let check = || -> Result<()> {
        let table = Table::from_csv(&contents)?;
        assert_eq!(table.column_names().len(), 3, "{table:?}");
        assert_eq!(table.texts("city")?, [Some("Orléans"), Some("Le Mans"), Some("Nice")]);
        assert_eq!(table.numbers("price")?, [Some(1250.5), Some(-0.25), Some(980.0)]);
        assert_eq!(table.numbers("rooms")?, [Some(3.0), None, Some(12.0)]);
        Ok(())
    };
    if let Err(error) = check() {
        panic!("{error}, in:\n{}", String::from_utf8_lossy(contents.as_ref()));
    }
}

fn first_column(contents: &str) -> Vec<Option<f64>> {
    let table = Table::from_csv(contents).unwrap();
    table.numbers(table.column_names()[0]).unwrap()
}

#[test]
fn delimiters_line_ends_and_titles_in_every_combination() {
    let titles = [
        "",
        "\n\n",
        "Report\n\n",
        "Report,,\n,,\n",
        "Sales, March\n",
        "\"Best\" homes; all\n",
        "# Exported: 2024-01-02\n# Source: a, b, c\n",
        "Rows,3,\n,,\n",
        "Place,Values,\n",
    ];
    for title in titles {
        for delimiter in [",", ";", "\t", ", ", "|"] {
            for line_end in ["\n", "\r\n", "\r"] {
                let file = format!("{title}{CLEAN}").replace(',', delimiter).replace('\n', line_end);
                assert_is_clean(file.trim_end());
                assert_is_clean(file);
            }
        }
    }
}

#[test]
fn encodings_and_gzip() -> Result<()> {
    let marked = format!("\u{feff}{CLEAN}");
    assert_is_clean(&marked);
    assert_is_clean(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_is_clean(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    assert_is_clean([gzip(&marked[..12]), gzip(&marked[12..])].concat());
    assert_is_clean(CLEAN.replace('é', "e\u{301}").replace(' ', "\u{a0}"));

    let table = CsvOptions::new().encoding("windows-1252").parse(b"city\nOrl\xe9ans\n")?;
    assert_eq!(table.texts("city")?, [Some("Orléans")]);
    Ok(())
}

#[test]
fn spellings_of_numbers() {
    let semicolons = CLEAN.replace(',', ";").replace('.', ",");
    for price in ["1250,5", "1.250,5", "1\u{a0}250,50", "1,2505E+3"] {
        assert_is_clean(semicolons.replace("1250,5", price));
    }
    assert_is_clean(CLEAN.replace("1250.5", "\"1,250.5\"").replace('-', "\u{2212}"));
    assert_is_clean(CLEAN.replace("1250.5", "\"1250,5\"").replace("-0.25", "\"-0,25\""));
    for marker in ["NA", "n/a", "NaN", "#N/A", "null", "?", "  "] {
        assert_is_clean(CLEAN.replace(",\n", &format!(",{marker}\n")));
    }
}

#[test]
fn other_columns_show_what_a_mark_means() {
    assert_eq!(first_column("a;b\n1.250;0,5\n"), [Some(1250.0)]);
    assert_eq!(first_column("a;b\n1,250;0,5\n"), [Some(1.25)]);
    assert_eq!(first_column("a;b\n1.250;0.5\n"), [Some(1.25)]);
    assert_eq!(first_column("a,b\n\"1,250\",0.5\n"), [Some(1250.0)]);
    assert_eq!(first_column("a,b\n1.250,7\n"), [Some(1.25)]);
}

#[test]
fn padding_and_quotes() {
    assert_is_clean(CLEAN.replace('\n', ",\n"));
    assert_is_clean(CLEAN.replacen('\n', ",\n", 1));
    assert_is_clean(CLEAN.replace('\n', ",\n").replacen(",\n", "\n", 1));
    assert_is_clean(format!(",{}", CLEAN.replace('\n', "\n,")));
    assert_is_clean(CLEAN.replace('\n', "\n\n  \n,,\n"));
    assert_is_clean(format!("sep=;\n{}", CLEAN.replace(',', ";")));
    assert_is_clean(format!("\"{}\"", CLEAN.replace(',', "\" , \"").replace('\n', "\"\n\"")));
    assert_is_clean(format!("# {CLEAN}"));
    assert_is_clean(CLEAN.replace("city,price", " CITY ,Price "));
    assert_is_clean(format!("{CLEAN}# end of export\n"));
}

#[test]
fn a_first_row_of_data_is_not_a_header() -> Result<()> {
    for file in ["5,3.5,a\n4,3,b\n", "5;3,5\n4;3,5\n", "5,,\n4,3,2\n", "Iris\n5,1,2\n4,3,2\n", "5\n4"] {
        assert_eq!(first_column(file), [Some(5.0), Some(4.0)], "{file}");
    }
    assert_eq!(Table::from_csv("1,2\n3,4\n")?.column_names(), ["column_1", "column_2"]);
    assert_eq!(CsvOptions::new().header(false).parse("a,b\nc,d\n")?.num_rows(), 2);
    assert_eq!(Table::from_csv("a,b\nc,d\n")?.column_names(), ["a", "b"]);
    assert_eq!(Table::from_csv(",price\n0,1.5\n1,2.5\n")?.column_names(), ["column_1", "price"]);
    assert_eq!(Table::from_csv("# of rooms,b\n1,2\n")?.column_names(), ["# of rooms", "b"]);
    assert_eq!(Table::from_csv("a,b\n")?.column_names(), ["a", "b"]);
    Ok(())
}

#[test]
fn a_single_column() {
    assert_eq!(first_column("price\n1,5\n2,25\n"), [Some(1.5), Some(2.25)]);
    assert_eq!(first_column("price\n1.5\n\"\"\n\n2\n"), [Some(1.5), None, Some(2.0)]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn plain_numbers_of_any_length_are_what_rust_parses(
        rows in prop::collection::vec(["-?[0-9]{1,9}\\.[0-9]{0,12}", "-?[0-9]{1,20}", "[0-9](\\.[0-9]{1,30})?([eE][+-]?[0-2]?[0-9]{1,2})?"], 1..20),
    ) {
        let lines: String = rows.iter().map(|row| row.join(",") + "\n").collect();
        let values = Table::from_csv(format!("a,b,c\n{lines}"))?.to_tensor::<f64>(&["a", "b", "c"])?.to_vec();
        for (value, cell) in values.iter().zip(rows.as_flattened()) {
            prop_assert_eq!(value.to_bits(), cell.parse::<f64>()?.to_bits(), "{}", cell);
        }
    }

    #[test]
    fn what_a_csv_writer_writes_is_read_back(
        rows in prop::collection::vec((-1e9..1e9f64, "[a-z][a-z,;|\"\t\n #]{0,12}[a-z\"]"), 1..8),
        delimiter in prop::sample::select(b",;\t".to_vec()),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(["note", "value"])?;
        for (value, note) in &rows {
            writer.write_record([note, &value.to_string()])?;
        }
        let table = Table::from_csv(writer.into_inner().unwrap())?;
        let (values, notes): (Vec<_>, Vec<_>) =
            rows.iter().map(|(value, note)| (Some(*value), Some(note.as_str()))).unzip();
        prop_assert_eq!(table.numbers("value")?, values);
        prop_assert_eq!(table.texts("note")?, notes);
    }
}
