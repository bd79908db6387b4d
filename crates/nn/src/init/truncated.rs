//! The normal distribution, cut to an interval.

use tensor_core::{Generator, ensure};

use super::fill;
use crate::options::{check_finite, check_positive};
use crate::{Float, Result, Tensor, Variable};

/// Draws from the part of a normal distribution that lies between `low` and `high`.
///
/// As in PyTorch, the bounds are values, and not multiples of `std`. Either may be infinite.
#[doc(alias = "truncated_normal")]
pub fn trunc_normal<T: Float>(
    variable: &Variable<T>,
    mean: f64,
    std: f64,
    low: f64,
    high: f64,
) -> Result<()> {
    check_finite("trunc_normal", "mean", mean)?;
    check_positive("trunc_normal", "std", std)?;
    let (start, end) = ((low - mean) / std, (high - mean) / std);
    ensure!(start < end, InvalidParameter, "trunc_normal: low must be below high, got {low} and {high}");
    let mut generator = Generator::fork();
    let draw = |_| T::from_f64((mean + std * standard_between(&mut generator, start, end)).clamp(low, high));
    fill(variable, Tensor::from_fn(variable.shape(), draw)?)
}

/// Rejection sampling, with a proposal that fits the interval, so that even a far tail is quick.
fn standard_between(generator: &mut Generator, start: f64, end: f64) -> f64 {
    if end <= 0.0 {
        return -standard_between(generator, -end, -start);
    }
    let peak = start.max(0.0);
    let rate = peak / 2.0 + (peak / 2.0).hypot(1.0);
    loop {
        let (draw, log_chance) = if (end - start) * rate < 2.0 {
            let draw = start + (end - start) * generator.uniform();
            (draw, (peak - draw) * (peak / 2.0 + draw / 2.0))
        } else if start < 0.0 {
            (generator.normal(), 0.0)
        } else {
            let draw = start - (-generator.uniform()).ln_1p() / rate;
            (draw, -(draw - rate).powi(2) / 2.0)
        };
        if (start..=end).contains(&draw) && generator.uniform() < log_chance.exp() {
            return draw;
        }
    }
}
