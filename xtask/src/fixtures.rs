//! PyTorch's results for the op table: makes the fixtures, and holds our ops to them.
//!
//! A fixture has one JSON line for each row of a family. PyTorch computes in `f64`, which is the
//! reference for both of our precisions.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use autograd::{Error, ErrorKind, Result};
use serde_json::{Map, Value as Json, json};
use tensor_core::ensure;

use crate::table::{Array, Check, FAMILIES, Layout, Outcome, Precision, Row, Sizes, Value};

/// Rewrites the fixture of one family or of all, and then compares our ops with it.
pub fn run(family: Option<&str>, python: &Path) -> Result<()> {
    let names: Vec<_> = FAMILIES.iter().map(|family| family.name).collect();
    ensure!(family.is_none_or(|name| names.contains(&name)), InvalidParameter, "the families are {names:?}");
    let chosen = || FAMILIES.iter().filter(|other| family.is_none_or(|name| name == other.name));

    let mut request = Map::new();
    for family in chosen() {
        let rows = comparable((family.rows)()).map(|row| describe(&row)).collect::<Result<Json>>()?;
        request.insert(path_of(family.name).display().to_string(), rows);
    }
    let script = folder().join("generate.py");
    let mut child = Command::new(python)
        .arg(script)
        .stdin(Stdio::piped())
        .spawn()
        .map_err(|error| Error::io(python, error))?;
    let sent =
        child.stdin.take().expect("stdin is piped").write_all(Json::from(request).to_string().as_bytes());
    ensure!(
        child.wait()?.success(),
        Io,
        "generate.py failed under {}, which must have torch",
        python.display()
    );
    sent?;
    verify(chosen().map(|family| (family.name, (family.rows)())))
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")
}

fn path_of(family: &str) -> PathBuf {
    folder().join(family).with_extension("jsonl")
}

fn comparable(rows: Vec<Row>) -> impl Iterator<Item = Row> {
    rows.into_iter().filter(|row| row.check != Check::Random)
}

/// The sizes that a row is compared at: the sample, each dim of its first input empty, and rank 0.
fn variants(row: &Row) -> Vec<(String, Sizes)> {
    let mut variants = vec![("sample".into(), Sizes::SAMPLE)];
    if let Some((_, first)) = row.inputs.first().filter(|_| row.check != Check::Edges) {
        // A layer refuses to be built with a size of zero, so only its batch can be empty.
        let count = if row.torch_layer.is_some() { 1 } else { usize::MAX };
        let letters = first.shape.chars().filter(char::is_ascii_lowercase).take(count);
        variants.extend(letters.map(|letter| (format!("{letter}=0"), Sizes::SAMPLE.without(letter))));
        variants.push(("rank 0".into(), Sizes { rank_zero: true, ..Sizes::SAMPLE }));
    }
    variants
}

/// What `generate.py` needs to run a row.
fn describe(row: &Row) -> Result<Json> {
    let tensor = |name: &str, value: &Value<f64>| {
        let Array { shape, values } = Array::of_value(value);
        let dtype = match value {
            Value::Float(_) => "float64",
            Value::Indices(_) => "int64",
            Value::Mask(_) => "bool",
        };
        // As text, because JSON has no NaN or infinity.
        let values: Vec<_> = values.iter().map(f64::to_string).collect();
        let tracked = value.tracked().is_some();
        json!({ "name": name, "dtype": dtype, "shape": shape, "values": values, "tracked": tracked })
    };
    let mut cases = Map::new();
    for (label, sizes) in variants(row) {
        let case = row.case::<f64>(sizes, Layout::Contiguous)?;
        let arguments: Json =
            row.inputs.iter().zip(&case.arguments).map(|((name, _), value)| tensor(name, value)).collect();
        let parameters: Json = case
            .function
            .parameters
            .into_iter()
            .map(|(name, leaf)| tensor(&name, &Value::Float(leaf)))
            .collect();
        let sizes: Json = sizes.letters().into_iter().collect();
        cases.insert(label, json!({ "sizes": sizes, "arguments": arguments, "parameters": parameters }));
    }
    Ok(json!({ "name": row.name, "torch": row.torch, "layer": row.torch_layer, "cases": cases }))
}

fn verify(families: impl Iterator<Item = (&'static str, Vec<Row>)>) -> Result<()> {
    let mut failures = Vec::new();
    for (family, rows) in families {
        let path = path_of(family);
        let text = std::fs::read_to_string(&path).map_err(|error| Error::io(&path, error))?;
        let lines = text.lines().map(serde_json::from_str).collect::<Result<Vec<Json>, _>>();
        let lines = lines.map_err(|error| Error::new(ErrorKind::Format, format!("{family}: {error}")))?;
        for row in comparable(rows) {
            let is_current = |line: &&Json| {
                line["name"] == row.name
                    && line["torch"] == row.torch
                    && line["layer"].as_str() == row.torch_layer
            };
            let Some(line) = lines.iter().find(is_current) else {
                failures.push(format!("{}: no fixture: run `cargo xtask fixtures {family}`", row.name));
                continue;
            };
            for (label, sizes) in variants(&row) {
                let expected = read_outcome(&line["cases"][&label]);
                let verdict = compare::<f64>(&row, sizes, expected.as_ref()).and(compare::<f32>(
                    &row,
                    sizes,
                    expected.as_ref(),
                ));
                failures
                    .extend(verdict.err().map(|difference| format!("{} ({label}): {difference}", row.name)));
            }
        }
    }
    ensure!(failures.is_empty(), Graph, "these differ from PyTorch:\n{}", failures.join("\n"));
    Ok(())
}

/// `expected` is `None` where PyTorch refuses the inputs.
fn compare<T: Precision>(row: &Row, sizes: Sizes, expected: Option<&Outcome>) -> Result<(), String> {
    let actual = row
        .case::<T>(sizes, Layout::Contiguous)
        .and_then(|case| case.outcome(|upstream| Ok(upstream.clone())));
    if row.refuses_empty && sizes.letters().iter().any(|&(_, size)| size == 0) {
        let is_refused = actual.is_err_and(|error| error.kind() == ErrorKind::Shape);
        return if is_refused { Ok(()) } else { Err("expected a `Shape` error".into()) };
    }
    match (actual, expected) {
        (Ok(actual), Some(expected)) => {
            actual.compare::<T>(expected).map_err(|error| format!("{}: {error}", T::DTYPE))
        }
        // Here we are more lenient than PyTorch, without making up a value.
        (Ok(actual), None) if sizes.rank_zero || actual.result.values.is_empty() => Ok(()),
        (Ok(_), None) => Err("PyTorch refuses these inputs, and we do not".into()),
        (Err(_), None) => Ok(()),
        // PyTorch lets dims 0 and -1 name a dim that a rank-0 tensor does not have.
        (Err(error), Some(_)) if sizes.rank_zero && needs_a_dim(&error) => Ok(()),
        (Err(error), Some(_)) => Err(error.to_string()),
    }
}

fn needs_a_dim(error: &Error) -> bool {
    ["has no dims", "along the last dim"].iter().any(|cause| error.to_string().contains(cause))
}

fn read_outcome(json: &Json) -> Option<Outcome> {
    Some(Outcome {
        result: read_array(&json[0])?,
        gradients: json.as_array()?[1..].iter().map(read_array).collect(),
    })
}

/// Reads `2 3: 1 2 3 4 5 6`.
fn read_array(json: &Json) -> Option<Array> {
    fn numbers<N: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> Vec<N> {
        text.split_whitespace().map(|word| word.parse().expect("a fixture holds numbers")).collect()
    }
    let (shape, values) = json.as_str()?.split_once(':')?;
    Some(Array { shape: numbers(shape), values: numbers(values) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_agrees_with_pytorch() -> Result<()> {
        verify(FAMILIES.iter().map(|family| (family.name, (family.rows)())))
    }

    #[test]
    fn a_wrong_value_or_gradient_is_caught() {
        let wrong_value = op!("exp", (x: real("mn")) => x.exp() + 1e-9, "x.exp()");
        let wrong_gradient = op!("exp", (x: real("mn")) => x.exp() + (x - x.detach()) * 1e-9, "x.exp()");
        for (row, part) in [(wrong_value, "result"), (wrong_gradient, "gradient 0")] {
            let message = verify([("unary", vec![row])].into_iter()).unwrap_err().to_string();
            assert!(message.contains(&format!("exp (sample): f64: {part}: element 0")), "{message}");
        }
    }
}
