use std::f64::consts::PI;

use nn::init::{Fan, gain};
use nn::prelude::*;

type Fill = fn(&Variable<f64>) -> Result<()>;

fn drawn(shape: &[usize], fill: impl Fn(&Variable<f64>) -> Result<()>) -> Result<Tensor<f64>> {
    let variable = Variable::parameter(Tensor::zeros(shape));
    manual_seed(0);
    fill(&variable)?;
    Ok(variable.value())
}

#[track_caller]
fn assert_moments(values: &Tensor<f64>, mean: f64, std: f64) -> Result<()> {
    let tolerance = 6.0 * std / (values.numel() as f64).sqrt();
    let got = (values.mean().item()?, values.std().item()?);
    assert!(
        (got.0 - mean).abs() < tolerance && (got.1 - std).abs() < tolerance,
        "{got:?} is not {mean}, {std}"
    );
    Ok(())
}

#[test]
fn scaled_draws_have_the_variance_that_their_fans_give() -> Result<()> {
    let (fan_in, fan_out) = (20.0 * 9.0, 80.0 * 9.0);
    let cases: [(Fill, f64); 8] = [
        (init::kaiming_normal, 2.0 / fan_in),
        (init::kaiming_uniform, 2.0 / fan_in),
        (|v| init::kaiming_normal_with(v, gain::TANH, Fan::Out), 25.0 / 9.0 / fan_out),
        (|v| init::kaiming_uniform_with(v, gain::leaky_relu(1.0), Fan::Out), 1.0 / fan_out),
        (init::xavier_normal, 2.0 / (fan_in + fan_out)),
        (init::xavier_uniform, 2.0 / (fan_in + fan_out)),
        (|v| init::xavier_normal_with(v, 3.0), 18.0 / (fan_in + fan_out)),
        (|v| init::xavier_uniform_with(v, 3.0), 18.0 / (fan_in + fan_out)),
    ];
    for (position, (fill, variance)) in cases.into_iter().enumerate() {
        let values = drawn(&[80, 20, 3, 3], fill)?;
        assert_moments(&values, 0.0, variance.sqrt())?;
        let is_bounded = values.abs().max()?.item()? <= (3.0 * variance).sqrt();
        assert_eq!(is_bounded, position % 2 == 1, "only the uniform draws are bounded");
    }
    Ok(())
}

#[test]
fn linear_starts_kaiming_normal_with_no_bias() -> Result<()> {
    manual_seed(0);
    let layer: Linear<f64> = Linear::new(1000, 4)?;
    assert_eq!(layer.bias().unwrap().value(), Tensor::zeros([4]));
    assert_moments(&layer.weight().value(), 0.0, (2.0f64 / 1000.0).sqrt())
}

#[test]
fn plain_draws_follow_their_arguments() -> Result<()> {
    assert_moments(&drawn(&[10_000], |v| init::normal(v, 3.0, 0.5))?, 3.0, 0.5)?;
    assert_moments(&drawn(&[10_000], |v| init::uniform(v, 2.0, 8.0))?, 5.0, 3f64.sqrt())
}

#[test]
fn orthogonal_draws_have_orthonormal_rows_or_columns() -> Result<()> {
    for shape in [&[1, 1][..], &[3, 7], &[7, 3], &[65, 65], &[4, 2, 3]] {
        let matrix = drawn(shape, |v| init::orthogonal_with(v, 2.0))?.flatten(1, -1)?;
        let wide = if shape[0] > matrix.shape()[1] { matrix.t()? } else { matrix };
        let expected = Tensor::eye(wide.shape()[0]) * 4.0;
        assert!(wide.matmul(&wide.t()?)?.allclose(&expected, 0.0, 1e-12)?, "{shape:?}");
    }
    Ok(())
}

/// The mean and standard deviation of a standard normal between two finite bounds, by the midpoint rule.
fn truncated_moments(low: f64, high: f64) -> (f64, f64) {
    let points = (0..10_000).map(|i| low + (high - low) * (f64::from(i) + 0.5) / 10_000.0);
    let moment = |power| points.clone().map(|z: f64| z.powi(power) * (-z * z / 2.0).exp()).sum::<f64>();
    let mean = moment(1) / moment(0);
    (mean, (moment(2) / moment(0) - mean * mean).sqrt())
}

#[test]
fn truncated_draws_follow_the_cut_distribution_even_in_a_far_tail() -> Result<()> {
    for (low, high) in [(-2.0, 2.0), (-0.2, 1.7), (1.0, 2.0), (0.5, 4.0), (20.0, 21.0), (-9.0, -8.9)] {
        let values =
            drawn(&[20_000], |v| init::trunc_normal(v, 1.0, 2.0, 1.0 + 2.0 * low, 1.0 + 2.0 * high))?;
        let standard = (values - 1.0) / 2.0;
        assert!(standard.min()?.item()? >= low && standard.max()?.item()? <= high);
        let (mean, std) = truncated_moments(low, high);
        assert_moments(&standard, mean, std)?;
    }
    let half_normal = drawn(&[20_000], |v| init::trunc_normal(v, 0.0, 1.0, 0.0, f64::INFINITY))?;
    assert_moments(&half_normal, (2.0 / PI).sqrt(), (1.0 - 2.0 / PI).sqrt())
}

#[test]
fn an_empty_weight_needs_no_values() -> Result<()> {
    let fills: [Fill; 3] = [init::kaiming_normal, init::xavier_uniform, init::orthogonal];
    for fill in fills {
        assert_eq!(drawn(&[3, 0], fill)?.shape(), [3, 0]);
    }
    Ok(())
}
