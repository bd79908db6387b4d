//! `grad`, and the derivatives of its results.

use autograd::{Result, Variable, grad, gradcheck, no_grad};
use insta::assert_snapshot;

use crate::{failure, grad_of, parameter, vector};

fn derivative(y: &Variable, x: &Variable) -> Result<Variable> {
    Ok(grad(&y.sum(), &[x])?.remove(0))
}

#[test]
fn derivatives_of_any_order_end_in_zeros() -> Result<()> {
    let x = parameter(&[2.0]);
    let mut y = &x * &x * &x * &x;
    for expected in [32.0, 48.0, 48.0, 24.0, 0.0, 0.0] {
        y = derivative(&y, &x)?;
        assert_eq!(y.item()?, expected);
    }
    assert_eq!(derivative(&derivative(&(&x * 3.0), &x)?, &x)?.item()?, 0.0);
    Ok(())
}

#[test]
fn grad_leaves_the_gradients_and_the_graph_alone() -> Result<()> {
    let x = parameter(&[3.0]);
    let y = x.square();
    assert_eq!(no_grad(|| grad(&y, &[&x]))?[0].item()?, 6.0);
    assert!(x.grad().is_none());
    y.backward()?;
    assert_eq!(grad_of(&x), [6.0]);
    Ok(())
}

#[test]
fn inputs_may_be_results_and_may_repeat() -> Result<()> {
    let x = parameter(&[3.0]);
    let hidden = x.square();
    let y = &hidden * &x;
    let found = grad(&y, &[&hidden, &x, &y, &x])?;
    assert_eq!(found.iter().map(Variable::item).collect::<Result<Vec<_>>>()?, [3.0, 27.0, 1.0, 27.0]);
    Ok(())
}

#[test]
fn a_penalty_on_the_gradient_reaches_the_weights() -> Result<()> {
    // y = w x², so the loss is w x² + (2 w x)².
    let (w, x) = (parameter(&[2.0]), parameter(&[3.0]));
    let y = &w * x.square();
    (derivative(&y, &x)?.square() + y).backward()?;
    assert_eq!([grad_of(&w), grad_of(&x)], [[9.0 + 144.0], [12.0 + 96.0]]);
    Ok(())
}

#[test]
fn an_input_without_a_gradient_is_an_error() -> Result<()> {
    let (x, unused, constant) = (parameter(&[1.0]), parameter(&[1.0]), Variable::constant(vector(&[1.0])));
    let y = &x * &constant;
    assert_snapshot!(failure(grad(&y, &[&x, &unused])), @"grad: the output does not depend on input 1 (Graph)");
    assert_snapshot!(failure(grad(&y, &[&constant])), @"grad: input 0 is a constant: make it with `Variable::parameter` (Graph)");
    assert_snapshot!(failure(grad(&x.tile([2])?, &[&x])), @"grad: expected one element, got shape [2]: take its sum or mean (Shape)");
    y.backward()?;
    assert!(failure(grad(&y, &[&x])).contains("has freed this graph"));
    Ok(())
}

#[test]
fn second_derivatives_of_activations_are_finite_far_out() -> Result<()> {
    let x = parameter(&[-1e4, -200.0, -90.0, 0.0, 90.0, 200.0, 1e4]);
    let activations = [
        x.sigmoid(),
        x.log_sigmoid(),
        x.tanh(),
        x.softplus(),
        x.elu(1.0),
        x.silu(),
        x.mish(),
        x.gelu(),
        x.gelu_tanh(),
    ];
    for y in activations {
        let second = derivative(&derivative(&y, &x)?, &x)?;
        assert!(second.isfinite().all(), "{second} for the {y:?}");
    }
    Ok(())
}

#[test]
fn gradcheck_puts_its_inputs_back_and_refuses_nan() -> Result<()> {
    let x = Variable::parameter(vector(&[-1.0, 2.0]).cast());
    assert!(gradcheck(&[&x], || Ok(x.exp()))? < 1e-8);
    assert!(gradcheck(&[&x], || Ok(x.sqrt())).is_err());
    assert_eq!(x.value().to_vec(), [-1.0, 2.0]);
    assert!(x.grad().is_none());
    Ok(())
}
