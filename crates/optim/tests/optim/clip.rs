use autograd::Variable;
use optim::{Result, clip_grad_norm, clip_grad_value};

use crate::{assert_invalid, assert_matches_pytorch, bowl, start, weight};

fn clipped<R>(clip: impl Fn(&[Variable<f64>]) -> Result<R>) -> Result<Vec<f64>> {
    let parameters = start();
    bowl(&parameters, 0).backward()?;
    clip(&parameters)?;
    Ok(parameters.iter().flat_map(|parameter| parameter.grad().unwrap().to_vec()).collect())
}

fn gradient(weight: &Variable) -> f32 {
    weight.grad().unwrap().item().unwrap()
}

#[test]
fn clipping_matches_pytorch() -> Result<()> {
    assert_matches_pytorch("clip/norm", &clipped(|parameters| clip_grad_norm(parameters, 2.0))?, 1e-14);
    assert_matches_pytorch("clip/value", &clipped(|parameters| clip_grad_value(parameters, 1.0))?, 1e-14);
    Ok(())
}

#[test]
fn a_tied_weight_counts_once_and_a_small_gradient_stays() -> Result<()> {
    let tied = weight(0.0, 3.0);
    assert_eq!(clip_grad_norm(&[tied.clone(), weight(0.0, 4.0), tied.clone()], 6.0)?, 5.0);
    assert_eq!(gradient(&tied), 3.0);
    Ok(())
}

#[test]
fn a_gradient_whose_square_overflows_is_still_clipped() -> Result<()> {
    let huge = [weight(0.0, 1e30)];
    clip_grad_norm(&huge, 2.0)?;
    assert!((gradient(&huge[0]) - 2.0).abs() < 1e-5);
    Ok(())
}

#[test]
fn a_nan_is_reported_and_not_spread() -> Result<()> {
    let weights = [weight(0.0, f32::NAN), weight(0.0, 7.0)];
    assert!(clip_grad_norm(&weights, 1.0)?.is_nan());
    assert_eq!(gradient(&weights[1]), 7.0);
    assert_invalid(clip_grad_value(&weights, -1.0), "clip_grad_value: the limit must be at least 0, got -1");
    Ok(())
}
