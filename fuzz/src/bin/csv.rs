//! Any bytes give an error, or a table whose readers agree with each other.
//!
//! The last byte chooses the options. A line feed, as most files have there, leaves the defaults.

#![no_main]

use data::{CsvOptions, DecimalMark, Imputation, Preprocessor, Result, Table};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Some((&choice, contents)) = file.split_last()
        && let Some(table) = fuzz::accepted(options(choice ^ b'\n').parse(contents))
    {
        check_columns(&table).unwrap();
        check_preprocessing(&table).unwrap();
    }
});

fn options(bits: u8) -> CsvOptions {
    let changes: [fn(CsvOptions) -> CsvOptions; 8] = [
        |options| options.delimiter(' '),
        |options| options.decimal_mark(DecimalMark::Comma),
        |options| options.header(true),
        |options| options.skip_lines(1),
        |options| options.skip_footer(1),
        |options| options.quoting(false),
        |options| options.encoding("shift_jis"),
        |options| options.missing_values(&["-9"]),
    ];
    let chosen = changes.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
    chosen.fold(CsvOptions::new(), |options, (_, change)| change(options))
}

fn check_columns(table: &Table) -> Result<()> {
    let reversed = table.select_rows(&(0..table.num_rows()).rev().collect::<Vec<_>>())?;
    // A name that two columns have is an error.
    for name in table.column_names().into_iter().filter(|name| table.column_kind(name).is_ok()).take(8) {
        let texts = table.texts(name)?;
        assert_eq!(texts.len(), table.num_rows());
        assert!(texts.iter().rev().eq(&reversed.texts(name)?));

        // The first has a fast path of its own, and the second is Rust's parser.
        let present = |value: f64| (!value.is_nan()).then_some(value);
        let tensor = table.to_tensor_with_nan::<f64>(&[name]).ok();
        let values = tensor.map(|tensor| tensor.to_vec().into_iter().map(present).collect());
        assert_eq!(values, table.numbers(name).ok());
    }
    Ok(())
}

fn check_preprocessing(table: &Table) -> Result<()> {
    if let Some(target) = table.column_names().last()
        && let Ok(fitted) = Preprocessor::builder(target).impute(Imputation::Median).fit(table)
    {
        assert_eq!(Preprocessor::from_bytes(&fitted.to_bytes()?)?, fitted);
        fitted.features::<f32>(table)?;
    }
    Ok(())
}
