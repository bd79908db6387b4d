use data::{ColumnKind, ErrorKind, Result, Table};
use proptest::prelude::*;

use crate::{assert_fails, seeded};

#[test]
fn a_tensor_has_the_columns_in_the_order_asked_for() -> Result<()> {
    let table = Table::from_csv("x,X,Total Rooms\n1,2,3\n4,5,6\n")?;
    let tensor = table.to_tensor::<f32>(&[" total_rooms", "X", "x"])?;
    assert_eq!(tensor.shape(), [2, 3]);
    assert_eq!(tensor.to_vec(), [3.0, 2.0, 1.0, 6.0, 5.0, 4.0]);
    assert_eq!(table.to_tensor::<f32>(&[])?.shape(), [2, 0]);
    assert_fails(table.to_tensor::<f32>(&["y"]), ErrorKind::Index, &["\"y\"", "\"Total Rooms\""]);
    Ok(())
}

#[test]
fn a_number_must_fit_its_type() -> Result<()> {
    let table = Table::from_csv("big,half,huge,byte\n9007199254740993,1.5,1e300,256\n")?;
    assert_eq!(table.to_tensor::<i64>(&["big"])?.item()?, 9_007_199_254_740_993);
    assert_fails(table.to_tensor::<i64>(&["half"]), ErrorKind::Format, &["does not fit i64"]);
    assert_fails(table.to_tensor::<i64>(&["huge"]), ErrorKind::Format, &["does not fit i64"]);
    assert_fails(table.to_tensor::<f32>(&["huge"]), ErrorKind::Format, &["does not fit f32"]);
    assert_fails(table.to_tensor::<u8>(&["byte"]), ErrorKind::Format, &["does not fit u8"]);
    Ok(())
}

#[test]
fn missing_stays_missing() -> Result<()> {
    let table = Table::from_csv("n,land,none\n1,NA,\nNA,FR,\n3,,\n")?;
    assert!(table.to_tensor_with_nan::<f32>(&["n"])?.to_vec()[1].is_nan());
    assert_eq!(table.texts("land")?, [Some("NA"), Some("FR"), None]);
    assert_eq!(table.drop_missing(&["n", "land"])?.numbers("n")?, [Some(1.0)]);
    assert_eq!(table.column_kind("none")?, ColumnKind::Empty);
    Ok(())
}

#[test]
fn a_text_that_a_program_wrote_for_a_missing_value_is_no_label() -> Result<()> {
    for marker in ["NA", "#N/A", "<NA>", "nan", "NULL"] {
        let table = Table::from_csv(format!("n,sex,metal\n1,male,Na\n2,{marker},None\n3,female,Fe\n"))?;
        assert_eq!(table.texts("sex")?, [Some("male"), None, Some("female")]);
        assert_eq!(table.texts("metal")?, [Some("Na"), Some("None"), Some("Fe")]);
    }
    Ok(())
}

#[test]
fn a_slip_does_not_make_a_column_text() -> Result<()> {
    let table = Table::from_csv("n,cost,code\n1,$5,007\nabout 2,$6,A1\n3,$7,B2\n")?;
    assert_eq!(table.column_kind("n")?, ColumnKind::Numeric);
    assert_eq!(table.column_kind("cost")?, ColumnKind::Numeric);
    assert_eq!(table.column_kind("code")?, ColumnKind::Text);
    assert_eq!(table.texts("code")?[0], Some("007"));
    Ok(())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_number_is_the_nearest_f64_with_either_mark(number in r"-?[0-9]{1,18}(\.[0-9]{0,18})?") {
        let file = format!("a;b\n{number};0.5\n0.5;0.5\n");
        for file in [file.replace('.', ","), file] {
            let read = Table::from_csv(file)?.to_tensor::<f64>(&["a"])?.to_vec()[0];
            prop_assert_eq!(read.to_bits(), number.parse::<f64>()?.to_bits());
        }
    }
}

#[test]
fn a_table_prints_its_first_rows() -> Result<()> {
    let table = Table::from_csv("n,note\n1,\"a\nb\"\n22,abcdefghijklmnopqrstuvwxyz\n3,\n4,d\n5,e\n6,f\n")?;
    let lines =
        ["n   note", "1   a b", "22  abcdefghijklmnopqrst…", "3", "4   d", "5   e", "[6 rows × 2 columns]"];
    assert_eq!(table.to_string(), lines.join("\n"));
    Ok(())
}
