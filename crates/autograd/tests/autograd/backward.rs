//! `backward`, leaves and `no_grad`.

use std::panic::catch_unwind;

use autograd::{Result, Tensor, Variable, custom_op, enable_grad, is_grad_enabled, no_grad};
use insta::assert_snapshot;

use crate::{failure, grad_of, parameter, vector};

#[test]
fn gradients_accumulate_until_they_are_cleared() -> Result<()> {
    let x = parameter(&[1.0, 2.0]);
    assert!(x.grad().is_none());
    x.square().sum().backward()?;
    let first = x.grad().unwrap();
    autograd::backward(&x.sum())?;
    assert_eq!((grad_of(&x), first.to_vec()), (vec![3.0, 5.0], vec![2.0, 4.0]));
    x.zero_grad();
    assert!(x.grad().is_none());
    Ok(())
}

#[test]
fn leaves_that_adopted_one_gradient_accumulate_apart() -> Result<()> {
    let (a, b, seed) = (parameter(&[0.0, 0.0]), parameter(&[0.0, 0.0]), vector(&[1.0, 2.0]));
    autograd::add(&a, &b)?.backward_with(seed.clone(), false)?;
    a.sum().backward()?;
    assert_eq!([grad_of(&a), grad_of(&b), seed.to_vec()], [[2.0, 3.0], [1.0, 2.0], [1.0, 2.0]]);
    Ok(())
}

#[test]
fn a_node_with_many_readers_runs_once() -> Result<()> {
    // Following each path on its own would take 2¹⁰⁰ steps.
    let x = parameter(&[1.0]);
    (0..100).fold(x.clone(), |y, _| &y + &y).backward()?;
    assert_eq!(grad_of(&x), [2_f32.powi(100)]);
    Ok(())
}

#[test]
fn a_second_pass_is_an_error_unless_the_first_kept_the_graph() -> Result<()> {
    let x = parameter(&[3.0]);
    let loss = x.square();
    loss.backward_keep_graph()?;
    loss.backward()?;
    assert_snapshot!(failure(loss.backward()), @"backward through square: an earlier backward pass has freed this graph: use `backward_keep_graph` for all but the last (Graph)");
    assert_eq!(grad_of(&x), [12.0]);
    Ok(())
}

#[test]
fn a_pass_that_fails_halfway_changes_no_gradient() {
    let early = parameter(&[1.0]);
    let broken = custom_op("broken", &[&early], early.value(), |_| Ok(Vec::new()));
    let late = parameter(&[1.0]);
    assert!((broken + late.exp()).backward().is_err());
    assert!(early.grad().is_none() && late.grad().is_none());
}

#[test]
fn misuse_is_named() {
    let x = parameter(&[1.0, 2.0]);
    assert_snapshot!(failure(x.exp().backward()), @"backward: expected one element, got shape [2]: take its sum or mean (Shape)");
    assert_snapshot!(failure(x.backward_with(vector(&[1.0]), false)), @"backward: expected a seed of shape [2], got [1] (Shape)");
    assert_snapshot!(failure(x.detach().sum().backward()), @"backward: the variable depends on no parameter, or was computed under `no_grad` (Graph)");
    assert_snapshot!(failure(x.set_value(vector(&[1.0]))), @"set_value: expected shape [2], got [1] (Shape)");
    assert_snapshot!(failure(x.exp().set_value(x.value())), @"set_value: expected a parameter or a constant, got the result of an op (Graph)");
    assert!(x.grad().is_none());
}

#[test]
fn a_clone_is_the_same_variable_and_a_detached_one_is_not() -> Result<()> {
    let x = parameter(&[2.0]);
    let (clone, detached, value) = (x.clone(), x.detach(), x.value());
    (&clone * &detached).backward()?;
    clone.set_value(vector(&[5.0]))?;
    assert_eq!([x.item()?, detached.item()?, value.item()?], [5.0, 2.0, 2.0]);
    assert_eq!(grad_of(&x), [2.0]);
    assert!(!detached.requires_grad() && detached.grad().is_none());
    Ok(())
}

#[test]
fn a_leaf_frozen_since_forward_gets_no_gradient() -> Result<()> {
    let (a, b) = (parameter(&[2.0]), parameter(&[3.0]));
    a.backward()?;
    let loss = &a * &b;
    a.set_requires_grad(false)?;
    loss.backward()?;
    assert!(a.grad().is_none());
    assert_eq!(grad_of(&b), [2.0]);
    Ok(())
}

#[test]
fn no_grad_nests_and_ends_with_a_panic() -> Result<()> {
    let x: Variable = Variable::parameter(Tensor::scalar(3.0));
    let loss = x.square();
    no_grad(|| {
        assert!(enable_grad(|| x.exp()).requires_grad());
        assert!(!no_grad(|| x.exp()).requires_grad() && !x.exp().requires_grad());
        loss.backward()
    })?;
    assert_eq!(grad_of(&x), [6.0]);
    assert!(catch_unwind(|| no_grad(|| panic!("on purpose"))).is_err());
    assert!(is_grad_enabled());
    Ok(())
}

#[test]
fn a_tensor_beside_a_variable_is_a_constant() -> Result<()> {
    let (x, data) = (parameter(&[1.0, 2.0]), vector(&[4.0, 8.0]));
    let y = &data / &x - &data + &x * &data;
    y.sum().backward()?;
    assert_eq!([y.value().to_vec(), grad_of(&x)], [[4.0, 12.0], [0.0, 6.0]]);
    Ok(())
}
