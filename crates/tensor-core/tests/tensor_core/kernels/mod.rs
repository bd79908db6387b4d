//! Holds each kernel to a naive `f64` reference, on random views whose sizes lie on both sides of
//! every vector width, tile, block and task.

mod attention;
mod conv;
mod draw;
mod index;
mod map;
mod matmul;
mod misuse;
mod movement;
mod norm;
mod pooling;
mod recurrent;
mod reduce;
mod reference;
mod slopes;
mod softmax;
mod window;

use std::fmt::Debug;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use draw::Draw;

use crate::process::{isolated, run_tests};

type Check<I> = fn(&mut Draw, I) -> tensor_core::Result<()>;

/// Checks a property on seeded inputs, once for each of `checks`: in `f32` and in `f64`.
fn holds<I: Clone + Debug>(cases: u32, inputs: impl Strategy<Value = I>, checks: [Check<I>; 2]) {
    let rng_seed = RngSeed::Fixed(0);
    let config = ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(&(inputs, any::<u64>()), |(input, seed)| {
        let mut draw = Draw::new(seed);
        Ok(checks.iter().try_for_each(|check| check(&mut draw, input.clone()))?)
    });
    outcome.unwrap();
}

/// One of `thresholds`, or one less, or one more.
fn around(thresholds: &'static [usize]) -> impl Strategy<Value = usize> {
    (select(thresholds), 0..3_usize).prop_map(|(threshold, step)| threshold + step - 1)
}

/// Shapes of rank 1 to 5 in any order: tiny, empty, squarish, and with one very long dim.
fn shapes() -> impl Strategy<Value = Vec<usize>> {
    let side = || around(&[2, 4, 8, 16, 32, 64, 128]);
    prop_oneof![
        2 => prop::collection::vec(1..5_usize, 1..=5),
        1 => prop::collection::vec(0..3_usize, 1..=3),
        3 => (side(), side(), 1..3_usize).prop_map(|(a, b, c)| vec![a, b, c]),
        2 => (around(&[256, 512, 2048, 4096]), 1..10_usize).prop_map(|(a, b)| vec![a, b]),
        1 => (around(&[8192, 16384]), 1..3_usize).prop_map(|(a, b)| vec![a, b]),
    ]
    .prop_shuffle()
}

#[test]
fn the_variable_caps_the_simd_level() {
    isolated(&[("GRADINE_SIMD", "baseline")], || assert_eq!(tensor_core::simd_level(), "baseline"));
}

/// The other tests run at the best level. This runs them again at each level below it.
#[test]
fn lower_simd_levels_pass_too() {
    let lower: &[&str] = match tensor_core::simd_level() {
        "avx512" => &["avx2", "baseline"],
        "avx2" => &["baseline"],
        _ => &[],
    };
    for level in lower {
        let filters = ["kernels::", "accuracy::", "precision::", "same_bits", "--skip", "simd_level"];
        run_tests(&filters, &[("GRADINE_SIMD", level)]);
    }
}
