//! Fills tensors with random values.
//!
//! One draw from the calling thread's generator seeds the tensor, and each task takes its own
//! stream of that seed.

use super::simd::Scalar;
use super::tasks::{TASK_ELEMENTS, share};
use crate::kernels::Distribution;
use crate::{Generator, Result, Tensor};

/// Drawing a value takes at least this many cheap passes.
const PASSES: usize = 8;

pub fn random<T: Scalar>(distribution: Distribution, shape: &[usize]) -> Result<Tensor<T>> {
    let seed = Generator::with_current(Generator::next_u64);
    Tensor::written_by(shape, |out| {
        share(PASSES * out.len(), (0..).zip(out.chunks_mut(TASK_ELEMENTS)), |(stream, out)| {
            fill(distribution, &mut Generator::with_stream(seed, stream), out);
        });
    })
}

fn fill<T: Scalar>(distribution: Distribution, generator: &mut Generator, out: &mut [T]) {
    match distribution {
        Distribution::Normal => out.fill_with(|| T::from_f64(generator.normal())),
        // Rounding a finer draw to `f32` could give 1.
        Distribution::Uniform if T::IS_SINGLE => {
            from_bits(generator, out, |_, bits| {
                T::from_f64(f64::from((bits >> 8) as i32) / f64::from(1 << 24))
            });
        }
        Distribution::Uniform => out.fill_with(|| T::from_f64(generator.uniform())),
        Distribution::Bernoulli { probability, value } => {
            let value = T::from_f64(value);
            keep_at_random(generator, probability, out, |_| value);
        }
    }
}

/// Replaces each value by `kept` of it with the given probability, and else by zero.
pub fn keep_at_random<T: Scalar>(
    generator: &mut Generator,
    probability: f64,
    values: &mut [T],
    kept: impl Fn(T) -> T,
) {
    let threshold = (probability * f64::from(1u32 << 31)) as u32;
    from_bits(generator, values, |value, bits| if bits >> 1 < threshold { kept(value) } else { T::zero() });
}

/// Replaces each value by a function of it and of 32 random bits.
fn from_bits<T: Copy>(generator: &mut Generator, out: &mut [T], convert: impl Fn(T, u32) -> T) {
    let mut bits = [0; 256];
    for out in out.chunks_mut(bits.len()) {
        generator.fill_bits(&mut bits[..out.len()]);
        out.iter_mut().zip(&bits).for_each(|(out, &bits)| *out = convert(*out, bits));
    }
}
