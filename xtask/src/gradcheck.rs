//! Holds every differentiable row of the op table to central differences in `f64`.

use autograd::{ErrorKind, Result, Variable, gradcheck, gradgradcheck};
use tensor_core::{bail, ensure};

use crate::table::{self, Case, Check, Layout, Row, Sizes, Value};

/// Prints the worst error of each row whose name contains `filter`, and fails if any is too large.
pub fn run(filter: &str) -> Result<()> {
    report(table::rows().filter(|row| row.name.to_lowercase().contains(&filter.to_lowercase())))
}

fn report(rows: impl Iterator<Item = Row>) -> Result<()> {
    println!("{:<40} {:>10} {:>10} {:>10} {:>10}", "op", "contiguous", "strided", "broadcast", "2nd order");
    let (mut checked, mut failed) = (0, Vec::new());
    for row in rows.filter(|row| row.check != Check::Edges) {
        match worst_errors(&row) {
            Ok(None) => continue,
            Ok(Some(Errors { first: [contiguous, strided, broadcast], second })) => {
                let second = second.map_or("none".into(), |error| format!("{error:.1e}"));
                println!(
                    "{:<40} {contiguous:>10.1e} {strided:>10.1e} {broadcast:>10.1e} {second:>10}",
                    row.name
                );
            }
            Err(error) => {
                println!("{:<40} FAILED: {error}", row.name);
                failed.push(row.name);
            }
        }
        checked += 1;
    }
    ensure!(checked > 0, InvalidParameter, "no differentiable op matches the filter");
    ensure!(failed.is_empty(), Graph, "{} of {checked} ops failed: {}", failed.len(), failed.join(", "));
    println!("all {checked} ops pass");
    Ok(())
}

struct Errors {
    /// On contiguous, strided and broadcast inputs.
    first: [f64; 3],
    /// The worst of the same three, if the op has a second derivative.
    second: Option<f64>,
}

/// `None` for a row that gives indices or a mask, or has nothing to differentiate by.
fn worst_errors(row: &Row) -> Result<Option<Errors>> {
    let case = |layout| row.case::<f64>(Sizes::SAMPLE, layout);
    let plain = case(Layout::Contiguous)?;
    if plain.leaves().is_empty() || !matches!(plain.run()?, Value::Float(_)) {
        return Ok(None);
    }
    let cases = [
        (0, plain),
        (1, case(Layout::Transposed)?),
        (1, case(Layout::Offset)?),
        (1, case(Layout::Stepped)?),
        (2, broadcast(case(Layout::Expanded)?)?),
    ];
    let mut errors = Errors { first: [0.0; 3], second: None };
    for (column, case) in cases {
        let (leaves, function) = (case.leaves(), || Ok(case.run()?.variable().clone()));
        errors.first[column] = errors.first[column].max(gradcheck(&leaves, function)?);
        match (row.check == Check::FirstOrder, gradgradcheck(&leaves, function)) {
            (true, Err(error)) if is_refusal(&error) => {}
            (true, Ok(_)) => bail!(Graph, "the row denies a second derivative that works"),
            (_, error) => errors.second = Some(error?.max(errors.second.unwrap_or(0.0))),
        }
    }
    Ok(Some(errors))
}

fn is_refusal(error: &autograd::Error) -> bool {
    error.kind() == ErrorKind::Graph && error.to_string().contains("no second derivative")
}

/// Shrinks the first dim of each differentiable argument to 1, and expands it again on each call.
fn broadcast(mut case: Case<f64>) -> Result<Case<f64>> {
    let mut shapes = Vec::new();
    for argument in &mut case.arguments {
        let value = argument.tracked().map(Variable::value).filter(|value| value.numel() > 1);
        shapes.push(value.as_ref().map(|value| value.shape().to_vec()));
        if let Some(value) = value {
            *argument = Value::parameter(value.narrow(0, 0, 1)?);
        }
    }
    let call = case.function.call;
    case.function.call = Box::new(move |arguments| {
        let expand = |(argument, shape): (&Value<f64>, &Option<Vec<usize>>)| match shape {
            Some(shape) => argument.variable().expand(shape).map(Value::Float),
            None => Ok(argument.clone()),
        };
        call(&arguments.iter().zip(&shapes).map(expand).collect::<Result<Vec<_>>>()?)
    });
    Ok(case)
}

#[cfg(test)]
mod tests {
    use autograd::{Context, Float, Tensor, custom_op, differentiable_custom_op};

    use super::*;

    fn square_with<T: Float>(x: &Variable<T>, slope: fn(&Variable<T>) -> Variable<T>) -> Variable<T> {
        let rule = move |op: &Context<T>| Ok(vec![Some(&op.grad * slope(&op.inputs[0]))]);
        differentiable_custom_op("square", &[x], x.value().square(), rule)
    }

    fn failure(row: Row) -> String {
        let message = worst_errors(&row).err().expect("the check passed").to_string();
        assert!(report([row].into_iter()).is_err());
        message
    }

    #[test]
    fn every_row_passes() -> Result<()> {
        run("")
    }

    #[test]
    fn a_filter_that_matches_nothing_fails() {
        assert_eq!(run("no such op").unwrap_err().kind(), ErrorKind::InvalidParameter);
    }

    #[test]
    fn a_rule_that_is_slightly_wrong_is_caught() -> Result<()> {
        report([op!("right", (x: real("mn")) => square_with(x, |x| x * 2.0), "")].into_iter())?;
        let message = failure(op!("wrong", (x: real("mn")) => square_with(x, |x| x * 2.0001), ""));
        assert!(message.starts_with("gradcheck: at element 0 of input 0"), "{message}");
        Ok(())
    }

    #[test]
    fn a_wrong_second_derivative_is_caught() {
        let message = failure(op!("detached", (x: real("mn")) => square_with(x, |x| x.detach() * 2.0), ""));
        assert!(message.starts_with("second order"), "{message}");
    }

    #[test]
    fn a_rule_that_is_wrong_only_on_views_is_caught() {
        fn slope<T: Float>(x: &Variable<T>) -> Variable<T> {
            if x.value().is_contiguous() { x * 2.0 } else { x * 3.0 }
        }
        failure(op!("views", (x: real("mn")) => square_with(x, slope), ""));
    }

    #[test]
    fn an_op_that_cuts_the_graph_is_caught() {
        failure(op!("cut", (x: real("mn")) => x.detach(), ""));
    }

    #[test]
    fn a_missing_second_derivative_must_be_declared() -> Result<()> {
        fn copy<T: Float>(x: &Variable<T>) -> Variable<T> {
            custom_op("copy", &[x], Tensor::clone(&x.value()), |op| Ok(vec![Some(op.grad.clone())]))
        }
        let row = || op!("copy", (x: real("mn")) => copy(x), "");
        assert!(failure(row()).contains("no second derivative"));
        report([row().check(Check::FirstOrder)].into_iter())
    }
}
