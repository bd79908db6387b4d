//! Compares large matrix products with the rate at which the cores can multiply and add.
//!
//! `cargo xtask bench peak` runs it. The argument is the side of the matrices.

use std::hint::black_box;
use std::time::Instant;
use std::{env, thread};

use benches::method::Result;
use fearless_simd::prelude::*;
use fearless_simd::{Level, SimdFloatElement, dispatch};
use tensor_core::{Float, Tensor, num_threads, set_num_threads, simd_level};

/// Enough independent sums to fill every multiply-add unit, and few enough for 16 registers.
const CHAINS: usize = 12;
const LINKS: usize = 10_000_000;
const ROUNDS: usize = 3;

fn main() -> Result<()> {
    let side = env::args().nth(1).ok_or("expected the side of the matrices")?.parse()?;
    let mut thread_counts = vec![1, num_threads()];
    thread_counts.dedup();

    println!("GFLOP/s with {}, on {side}×{side} matrices: the best of {ROUNDS} turns.\n", simd_level());
    println!("| dtype | threads | peak | A B | A Bᵀ | Aᵀ B | Aᵀ Bᵀ |\n|---|{}", "--:|".repeat(6));
    for threads in thread_counts {
        set_num_threads(threads);
        print_row::<f32>(side, threads)?;
        print_row::<f64>(side, threads)?;
    }
    Ok(())
}

fn print_row<T: Float + SimdFloatElement>(side: usize, threads: usize) -> Result<()> {
    let (a, b) = (Tensor::<T>::try_randn([side, side])?, Tensor::<T>::try_randn([side, side])?);
    let forms = [(&a, &b), (&a, &b.t()?), (&a.t()?, &b), (&a.t()?, &b.t()?)];
    let (mut peak, mut rates) = (0.0_f64, [0.0_f64; 4]);
    for _ in 0..ROUNDS {
        for ((left, right), rate) in forms.iter().zip(&mut rates) {
            peak = peak.max(peak_rate::<T>(threads));
            let start = Instant::now();
            black_box(left.matmul(right)?);
            *rate = rate.max(gigaflops(side.pow(3), start));
        }
    }
    let cells = rates.map(|rate| format!("{rate:.0} ({:.0}%)", 100.0 * rate / peak));
    println!("| {} | {threads} | {peak:.0} | {} |", T::DTYPE, cells.join(" | "));
    Ok(())
}

fn peak_rate<T: Float + SimdFloatElement>(threads: usize) -> f64 {
    let start = Instant::now();
    let multiply_adds = thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| dispatch!(level(), simd => multiply_and_add::<T, _>(simd)));
        let workers: Vec<_> = (0..threads).map(spawn).collect();
        workers.into_iter().map(|worker| worker.join().expect("arithmetic does not panic")).sum()
    });
    gigaflops(multiply_adds, start)
}

/// The level that the kernels use.
fn level() -> Level {
    match simd_level() {
        "baseline" => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        "avx2" => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
        _ => Level::new(),
    }
}

/// Works in registers alone, and returns how many multiply-adds it did.
#[inline(always)]
fn multiply_and_add<T: Float + SimdFloatElement, S: Simd>(simd: S) -> usize {
    let half = T::Native::<S>::splat(simd, T::from_f64(0.5));
    let factor = black_box(half);
    let mut sums = black_box([half; CHAINS]);
    for _ in 0..LINKS {
        for sum in &mut sums {
            *sum = sum.mul_add(factor, factor);
        }
    }
    black_box(sums);
    LINKS * CHAINS * T::Native::<S>::LEN
}

fn gigaflops(multiply_adds: usize, start: Instant) -> f64 {
    2e-9 * multiply_adds as f64 / start.elapsed().as_secs_f64()
}
