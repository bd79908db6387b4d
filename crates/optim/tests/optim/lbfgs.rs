use autograd::{Tensor, Variable};
use optim::{Error, ErrorKind, Lbfgs, LbfgsBuilder, Optimizer, Result};

use crate::{assert_invalid, assert_matches_pytorch, joined, start, through_a_file, values};

fn rosenbrock(parameters: &[Variable<f64>]) -> Result<Variable<f64>> {
    let x = joined(parameters);
    let (head, tail) = (x.narrow(0, 0, x.numel() - 1)?, x.narrow(0, 1, x.numel() - 1)?);
    Ok(((tail - head.square()).square() * 100.0 + (1.0 - head).square()).sum())
}

fn run(lbfgs: &mut Lbfgs<f64>, steps: usize) -> Result<Vec<f64>> {
    let parameters = lbfgs.parameters().to_vec();
    for _ in 0..steps {
        lbfgs.step_with(|| rosenbrock(&parameters))?;
    }
    Ok(values(&parameters))
}

fn searching(parameters: Vec<Variable<f64>>, rate: f64) -> LbfgsBuilder<f64> {
    Lbfgs::builder(parameters, rate).strong_wolfe(true)
}

#[test]
fn steps_match_pytorch() -> Result<()> {
    for (name, builder) in [
        ("fixed_length", Lbfgs::builder(start(), 0.2).max_iter(4).history_size(3)),
        ("strong_wolfe", searching(start(), 1.0).max_iter(8)),
        ("overshooting", searching(start(), 30.0).max_iter(5).max_eval(40)),
        ("undershooting", searching(start(), 1e-3).max_iter(5).max_eval(9)),
    ] {
        assert_matches_pytorch(&format!("lbfgs/{name}"), &run(&mut builder.build()?, 3)?, 1e-8);
    }
    Ok(())
}

#[test]
fn finds_the_minimum_of_rosenbrocks_function() -> Result<()> {
    let x = Variable::parameter(Tensor::from_vec(vec![-1.2, 1.0], [2])?);
    let found = run(&mut searching(vec![x], 1.0).tolerance_change(0.0).build()?, 5)?;
    assert!(found.iter().all(|x| (x - 1.0).abs() < 1e-5), "{found:?}");
    Ok(())
}

#[test]
fn the_line_search_backs_out_of_where_the_loss_is_nan() -> Result<()> {
    let x = Variable::parameter(Tensor::scalar(5.0));
    searching(vec![x.clone()], 50.0).max_eval(200).build()?.step_with(|| Ok(&x - x.ln()))?;
    assert!((x.item()? - 1.0).abs() < 1e-4, "{x}");
    Ok(())
}

#[test]
fn saved_state_goes_on_bit_for_bit() -> Result<()> {
    let make = |parameters| searching(parameters, 1.0).max_iter(5).history_size(3).build();
    let parameters = start();
    let mut first = make(parameters.clone())?;
    run(&mut first, 1)?;
    let mut second = make(parameters)?;
    second.load_state_dict(&through_a_file(&first.state_dict()?)?)?;
    assert_eq!(run(&mut second, 2)?, run(&mut make(start())?, 3)?);
    Ok(())
}

#[test]
fn a_closure_that_fails_midway_moves_nothing() -> Result<()> {
    let parameters = start();
    let mut lbfgs = searching(parameters.clone(), 1.0).build()?;
    let mut calls = 0;
    let result = lbfgs.step_with(|| {
        calls += 1;
        if calls < 5 { rosenbrock(&parameters) } else { Err(Error::new(ErrorKind::Io, "no more data")) }
    });
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Io);
    assert_eq!(run(&mut lbfgs, 1)?, run(&mut searching(start(), 1.0).build()?, 1)?);
    Ok(())
}

#[test]
fn a_parameter_stays_once_it_is_frozen() -> Result<()> {
    let mut lbfgs = searching(start(), 1.0).max_iter(5).build()?;
    let before = run(&mut lbfgs, 1)?;
    lbfgs.parameters()[1].set_requires_grad(false)?;
    let after = run(&mut lbfgs, 1)?;
    assert!(before[..6] != after[..6] && before[6..] == after[6..]);
    Ok(())
}

#[test]
fn misuse_is_explained() -> Result<()> {
    assert_invalid(
        Lbfgs::new(start::<f32>(), 1.0)?.step(),
        "Lbfgs: a step evaluates the loss several times, so call step_with(|| loss)",
    );
    assert_invalid(
        searching(start(), 1.0).history_size(0).build(),
        "Lbfgs: history_size must be at least 1, got 0",
    );
    Ok(())
}
