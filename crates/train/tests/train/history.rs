use train::{ErrorKind, History, Result, write_csv};

use crate::assert_fails;

/// The CSV and the SVG file of a history.
fn files(names: [&str; 2], rows: &[[f64; 2]]) -> Result<(String, String)> {
    let mut history = History::new(names)?;
    rows.iter().try_for_each(|row| history.push(row))?;
    let folder = tempfile::tempdir()?;
    let (csv, svg) = (folder.path().join("a.csv"), folder.path().join("a.svg"));
    history.save_csv(&csv)?;
    history.save_svg(&svg)?;
    Ok((std::fs::read_to_string(csv)?, std::fs::read_to_string(svg)?))
}

#[test]
fn files_hold_every_epoch() -> Result<()> {
    let (csv, svg) = files(["loss", "val_loss"], &[[0.1 + 0.2, -2.0], [1e-20, f64::NAN]])?;
    assert_eq!(csv, "epoch,loss,val_loss\n1,0.30000000000000004,-2.0\n2,1e-20,NaN\n");
    assert_eq!(svg.matches("<circle").count(), 3, "a marker for each number");
    assert_eq!(svg.matches("\nepoch\n").count(), 1, "both curves share a chart");
    Ok(())
}

#[test]
fn names_stay_text() -> Result<()> {
    let (csv, svg) = files(["=SUM(A1,B1)", "<b>&"], &[[1.0, 2.0]])?;
    assert!(csv.starts_with("epoch,\"'=SUM(A1,B1)\",<b>&\n"), "{csv}");
    assert!(svg.contains("&lt;b&gt;&amp;") && !svg.contains("<b>"));

    let (_, svg) = files(["]]>\u{fffe}", "\"x\"\u{ffff}"], &[[1.0, 2.0]])?;
    assert!(svg.contains("]]&gt;\u{fffd}") && svg.contains("&quot;x&quot;\u{fffd}"));
    Ok(())
}

#[test]
fn labels_stay_text_whichever_delimiter_a_spreadsheet_expects() -> Result<()> {
    let plain = ["a,b", "5\" disk", "two\nlines", "a; b", "x=1", "\u{1b}[0m", "-1.5e3"];
    let formulas = ["=1", "+a", "-a", "@a", "＝1", " =1", "\t=1", "\0=1", "\u{feff}=1", "a;=1;", "a\r\"=1"];
    let mut file = Vec::new();
    write_csv(&mut file, plain.iter().chain(&formulas).map(|label| ["0", label]))?;
    let cells = |delimiter| -> Vec<String> {
        let mut reader = csv::ReaderBuilder::new();
        let reader =
            reader.delimiter(delimiter).has_headers(false).flexible(true).from_reader(file.as_slice());
        reader
            .into_records()
            .flat_map(|row| row.unwrap().iter().map(String::from).collect::<Vec<_>>())
            .collect()
    };

    let labels: Vec<_> = cells(b',').into_iter().skip(1).step_by(2).collect();
    assert_eq!(labels[..plain.len()], plain);
    for (label, formula) in labels[plain.len()..].iter().zip(formulas) {
        assert!(label.contains('\'') && label.replace('\'', "") == formula, "{label:?}");
    }
    for cell in b",;\t".iter().copied().flat_map(cells) {
        assert!(!cell.starts_with(['=', '+', '@', '\0']), "{cell:?}");
    }
    Ok(())
}

#[test]
fn any_numbers_can_be_drawn() -> Result<()> {
    let values =
        [0.0, 1.0, 1.0 + f64::EPSILON, -1e-300, 5e-324, 1e149, f64::MAX, f64::NEG_INFINITY, f64::NAN];
    for a in values {
        for b in values {
            let (_, svg) = files(["x", "y"], &[[a, b], [b, b]])?;
            assert!(svg.trim_end().ends_with("</svg>") && !svg.contains("NaN"), "{a} {b}");
        }
    }
    assert!(files(["x", "y"], &[])?.1.contains("epoch"));
    Ok(())
}

#[test]
fn bad_columns_are_refused() -> Result<()> {
    assert_fails(History::new(["two\nlines"]), ErrorKind::InvalidParameter, "one line of text");
    assert_fails(History::new(["loss"])?.push(&[1.0, 2.0]), ErrorKind::Shape, "got 2");
    Ok(())
}
