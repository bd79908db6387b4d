//! What must hold for every row, however its inputs lie in memory and whatever else the graph holds.

use std::collections::HashSet;

use autograd::{Result, Tensor, Variable, grad, gradients, no_grad};
use tensor_core::manual_seed;

use super::{Array, Case, Check, Layout, Precision, Row, Sizes, Value, rows};

const VIEWS: [Layout; 4] = [Layout::Transposed, Layout::Offset, Layout::Stepped, Layout::Expanded];

type Verdict = Result<(), Box<dyn std::error::Error>>;

fn for_each_row(rows: impl Iterator<Item = Row>, check: impl Fn(&Row) -> Verdict) {
    let failure = |row: Row| Some(format!("{}: {}", row.name, check(&row).err()?));
    let failures: Vec<_> = rows.filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// Runs `check` on the sample of each row that has gradients.
fn for_each_differentiable(check: impl Fn(&Row, Case<f64>) -> Verdict) {
    for_each_row(rows(), |row| {
        let case = row.case(Sizes::SAMPLE, Layout::Contiguous)?;
        if case.run()?.tracked().is_some() { check(row, case) } else { Ok(()) }
    });
}

/// A scalar whose gradient is not zero even where the result's sum is constant.
fn total(case: &Case<f64>) -> Result<Variable<f64>> {
    manual_seed(0);
    Ok(case.run()?.variable().sin().sum())
}

fn compare_all(actual: &[Tensor<f64>], expected: &[Tensor<f64>]) -> Verdict {
    Ok(actual.iter().zip(expected).try_for_each(|(a, b)| Array::of(a).compare::<f64>(&Array::of(b)))?)
}

#[test]
fn names_are_unique() {
    let mut seen = HashSet::new();
    rows().for_each(|row| assert!(seen.insert(row.name), "two rows are named {}", row.name));
}

#[test]
fn views_give_what_their_copies_give() {
    fn check<T: Precision>(row: &Row, sizes: Sizes, layout: Layout) -> Verdict {
        let mut case = row.case::<T>(sizes, layout)?;
        let of_views = case.outcome(|upstream| layout.arrange(upstream))?;
        for argument in &mut case.arguments {
            match argument {
                Value::Float(variable) => variable.set_value(copy(&variable.value())?)?,
                Value::Indices(indices) => *indices = copy(indices)?,
                Value::Mask(mask) => *mask = copy(mask)?,
            }
        }
        case.function.parameters.iter().try_for_each(|(_, leaf)| leaf.set_value(copy(&leaf.value())?))?;
        let of_copies = case.outcome(|upstream| copy(&layout.arrange(upstream)?))?;
        Ok(of_views.compare::<T>(&of_copies).map_err(|error| format!("{layout:?}, {sizes:?}: {error}"))?)
    }

    fn copy<T: tensor_core::Element>(view: &Tensor<T>) -> Result<Tensor<T>> {
        Tensor::from_vec(view.to_vec(), view.shape())
    }

    // Past a vector's width, and odd.
    let wide = Sizes { b: 3, m: 7, n: 37, k: 19, ..Sizes::SAMPLE };
    for_each_row(rows(), |row| {
        VIEWS.into_iter().try_for_each(|layout| {
            check::<f32>(row, Sizes::SAMPLE, layout)?;
            check::<f64>(row, wide, layout)
        })
    });
}

#[test]
fn one_variable_in_two_places_gets_both_gradients() {
    for_each_differentiable(|_, mut case| {
        let (Some(first), Some(second)) = (case.arguments[0].tracked(), case.arguments.get(1)) else {
            return Ok(());
        };
        let Some(second) = second.tracked().filter(|second| second.shape() == first.shape()) else {
            return Ok(());
        };
        // Of two domains, the second is the narrower one: a target, a divisor.
        first.set_value(second.value())?;
        let apart = gradients(&total(&case)?, &[first, second])?;
        case.arguments[1] = case.arguments[0].clone();
        compare_all(&gradients(&total(&case)?, &case.leaves()[..1])?, &[&apart[0] + &apart[1]])
    });
}

#[test]
fn no_rule_overwrites_an_accumulated_gradient() {
    for_each_differentiable(|_, case| {
        let leaves = case.leaves();
        let expected: Vec<_> = gradients(&total(&case)?, &leaves)?.iter().map(|alone| alone + 1.0).collect();
        let sum_of_leaves =
            || leaves.iter().fold(Tensor::scalar(0.0).into(), |sum: Variable<f64>, x| sum + x.sum());
        compare_all(&gradients(&(total(&case)? + sum_of_leaves()), &leaves)?, &expected)?;
        compare_all(&gradients(&(sum_of_leaves() + total(&case)?), &leaves)?, &expected)
    });
}

#[test]
fn a_frozen_input_does_not_shift_the_others() {
    for_each_differentiable(|_, case| {
        let leaves = case.leaves();
        let expected = gradients(&total(&case)?, &leaves)?;
        leaves.iter().try_for_each(|leaf| leaf.set_requires_grad(false))?;
        for (leaf, expected) in leaves.into_iter().zip(expected) {
            leaf.set_requires_grad(true)?;
            compare_all(&gradients(&total(&case)?, &[leaf])?, &[expected])?;
            leaf.set_requires_grad(false)?;
        }
        Ok(())
    });
}

#[test]
fn derivatives_use_the_values_that_forward_saw() {
    for_each_differentiable(|row, case| {
        let leaves = case.leaves();
        let derivatives = |total: Variable<f64>| -> Result<Vec<Tensor<f64>>> {
            let mut found = gradients(&total, &leaves)?;
            if row.check != Check::FirstOrder {
                found.extend(gradients(&grad(&total, &leaves)?[0].square().sum(), &leaves)?);
            }
            Ok(found)
        };
        let (expected, earlier) = (derivatives(total(&case)?)?, total(&case)?);
        leaves.iter().try_for_each(|leaf| leaf.set_value(Tensor::full(leaf.shape(), f64::NAN)))?;
        compare_all(&derivatives(earlier)?, &expected)
    });
}

#[test]
fn the_recorded_rule_agrees_with_the_fused_one() {
    for_each_differentiable(|_, case| {
        let (total, leaves) = (total(&case)?, case.leaves());
        let recorded: Vec<_> = grad(&total, &leaves)?.iter().map(Variable::value).collect();
        compare_all(&recorded, &gradients(&total, &leaves)?)
    });
}

#[test]
fn no_grad_gives_the_same_values_and_no_graph() {
    for_each_differentiable(|_, case| {
        let (recorded, plain) = (total(&case)?, no_grad(|| total(&case))?);
        assert!(!plain.requires_grad());
        compare_all(&[plain.value()], &[recorded.value()])
    });
}

#[test]
fn no_op_changes_its_inputs() {
    for_each_differentiable(|_, case| {
        let before: Vec<_> = case.arguments.iter().map(Array::of_value).collect();
        total(&case)?.backward()?;
        let mut pairs = case.arguments.iter().map(Array::of_value).zip(before);
        Ok(pairs.try_for_each(|(after, before)| after.compare::<f64>(&before))?)
    });
}
