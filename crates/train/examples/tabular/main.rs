//! Trains a regressor or a classifier on a CSV file as it comes, and predicts with it later.
//!
//! `cargo run --release --example tabular -- FILE --target COLUMN`

#[path = "../cli/mod.rs"]
mod cli;
mod fit;
mod model;

use std::path::PathBuf;
use std::process::ExitCode;

use data::{Table, Task};
use lexopt::prelude::*;
use train::Result;

use crate::fit::{Settings, fit};
use crate::model::TableModel;

const USAGE: &str = "\
usage: tabular FILE --target COLUMN [OPTIONS]   train, save and test a model
       tabular FILE --model PATH                print a prediction for each row, as CSV

options for training:
  --model PATH     where to save it; for homes.csv the default is homes-model.safetensors
  --task TASK      regression or classification; the default is guessed from the column
  --exclude NAME   a column not to learn from; may be repeated
  --epochs N       the most passes over the rows; the default is 300
  --seed N         the default is 0
  --quiet          print no line for each epoch";

enum Command {
    Train { file: PathBuf, model: PathBuf, settings: Settings },
    Predict { file: PathBuf, model: PathBuf },
}

fn main() -> ExitCode {
    cli::run(USAGE, parse, execute)
}

fn parse(mut parser: lexopt::Parser) -> Result<Command, lexopt::Error> {
    let (mut file, mut model, mut target) = (None::<PathBuf>, None, None);
    let (mut task, mut excluded, mut epochs, mut seed, mut quiet) = (None, Vec::new(), 300, 0, false);
    while let Some(argument) = parser.next()? {
        match argument {
            Value(path) if file.is_none() => file = Some(path.into()),
            Long("target") => target = Some(parser.value()?.string()?),
            Long("model") => model = Some(parser.value()?.into()),
            Long("task") => task = Some(parser.value()?.parse_with(parse_task)?),
            Long("exclude") => excluded.push(parser.value()?.string()?),
            Long("epochs") => epochs = parser.value()?.parse::<std::num::NonZero<usize>>()?.get(),
            Long("seed") => seed = parser.value()?.parse()?,
            Long("quiet") => quiet = true,
            _ => return Err(argument.unexpected()),
        }
    }
    let file = file.ok_or("FILE is missing")?;
    let Some(target) = target else {
        return Ok(Command::Predict {
            file,
            model: model.ok_or("give --target to train, or --model to predict")?,
        });
    };
    let stem = file.file_stem().unwrap_or_default().display();
    let model = model.unwrap_or_else(|| format!("{stem}-model.safetensors").into());
    if model.extension().is_none_or(|extension| extension != "safetensors") {
        return Err(
            "the model's path must end in .safetensors, so that it replaces no other kind of file".into()
        );
    }
    Ok(Command::Train { file, model, settings: Settings { target, task, excluded, epochs, seed, quiet } })
}

fn parse_task(name: &str) -> Result<Task, &'static str> {
    match name.to_lowercase().as_str() {
        "regression" => Ok(Task::Regression),
        "classification" => Ok(Task::Classification),
        _ => Err("expected regression or classification"),
    }
}

fn execute(command: Command) -> Result<()> {
    match command {
        Command::Train { file, model: path, settings } => {
            let fitted = fit(&Table::read_csv(&file)?, &settings)?;
            fitted.model.save(&path)?;
            let chart = path.with_extension("history.svg");
            fitted.history.save_svg(&chart)?;
            println!("\nsaved {} and {}", path.display(), chart.display());
            println!("to predict: tabular NEW_FILE --model {}\n", path.display());
            println!("{}", fitted.model.report(&fitted.test)?);
            Ok(())
        }
        Command::Predict { file, model } => train::write_csv(
            std::io::stdout().lock(),
            TableModel::load(&model)?.predict(&Table::read_csv(file)?)?,
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Trains on a table, and predicts for other rows with the model as it is loaded from its file.
    fn predictions(target: &str, row: impl Fn(usize) -> String, new_rows: &str) -> Result<Vec<Vec<String>>> {
        let rows: String = (0..400).map(|index| row(index) + "\n").collect();
        let table = Table::from_csv(format!("area;view;{target}\n{rows}"))?;
        let settings = Settings {
            target: target.into(),
            task: None,
            excluded: Vec::new(),
            epochs: 60,
            seed: 0,
            quiet: true,
        };
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("model.safetensors");
        fit(&table, &settings)?.model.save(&path)?;
        TableModel::load(&path)?.predict(&Table::from_csv(new_rows)?)
    }

    #[test]
    fn a_regressor_predicts_in_the_units_of_its_target() -> Result<()> {
        let row = |index: usize| match index % 40 {
            0 => format!("{index};sea;"),
            _ => format!("{index};{};{}", ["road", "sea"][index % 2], 1000 * index + 200_000 * (index % 2)),
        };
        let predicted = predictions("price", row, "View,Area\nsea,100\nroad,200\n")?;
        for (row, expected) in predicted[1..].iter().zip([300_000.0, 200_000.0]) {
            assert!((row[1].parse::<f64>().unwrap() - expected).abs() < 20_000.0, "{predicted:?}");
        }
        Ok(())
    }

    #[test]
    fn a_classifier_predicts_its_labels() -> Result<()> {
        let row = |index: usize| {
            format!("{index};{};{}", ["road", "sea"][index % 2], ["small", "large"][index / 200])
        };
        let predicted = predictions("size", row, "area,view\n390,sea\n10,\n")?;
        assert_eq!(predicted.iter().map(|row| &row[1]).collect::<Vec<_>>(), ["size", "large", "small"]);
        Ok(())
    }
}
