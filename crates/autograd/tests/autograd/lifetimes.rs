//! Deep graphs, and what a graph keeps alive.

use std::sync::{Arc, Weak};

use autograd::{Result, Variable, custom_op, grad, no_grad};

use crate::{grad_of, parameter};

#[test]
fn a_million_ops_deep_needs_no_deep_stack() -> Result<()> {
    let (x, one) = (parameter(&[0.0]), parameter(&[1.0]).detach());
    let chain = || (0..1_000_000).fold(x.clone(), |y, _| y + &one);
    drop(chain());
    let y = chain();
    y.backward()?;
    assert_eq!((y.item()?, grad_of(&x)), (1e6, vec![1.0]));
    Ok(())
}

#[test]
fn deep_graphs_with_saved_values_and_their_derivatives_drop_cleanly() -> Result<()> {
    let x = parameter(&[1.0]);
    let y = (0..20_000).fold(x.clone(), |y, _| (y * &x).abs());
    assert_eq!(grad(&y, &[&x])?[0].item()?, 20_001.0);
    Ok(())
}

/// `x` behind a node whose rule holds a token, and a way to see whether the token lives.
fn watched(x: &Variable) -> (Variable, Weak<()>) {
    let token = Arc::new(());
    let watcher = Arc::downgrade(&token);
    let y = custom_op("watched", &[x], x.value(), move |op| {
        let _held = &token;
        Ok(vec![Some(op.grad.clone())])
    });
    (y, watcher)
}

#[test]
fn backward_frees_what_the_graph_saved() -> Result<()> {
    let (y, token) = watched(&parameter(&[1.0]));
    let loss = y.exp();
    loss.backward_keep_graph()?;
    assert_eq!(token.strong_count(), 1);
    loss.backward()?;
    assert_eq!(token.strong_count(), 0);
    Ok(())
}

#[test]
fn ops_that_save_their_output_make_no_cycle() -> Result<()> {
    let (y, token) = watched(&parameter(&[1.0, 2.0]));
    let loss = y.exp().softmax(0)?.log_softmax(0)?.norm();
    let slope = grad(&loss, &[&y])?;
    drop((y, loss));
    assert_eq!(token.strong_count(), 1);
    drop(slope);
    assert_eq!(token.strong_count(), 0);
    Ok(())
}

#[test]
fn results_outside_the_graph_do_not_keep_it() {
    let (y, token) = watched(&parameter(&[1.0]));
    let _kept = (y.detach(), y.value(), no_grad(|| y.exp()));
    drop(y);
    assert_eq!(token.strong_count(), 0);
}
