//! Picks the instruction set at run time.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, SimdFloatElement};

use crate::Float;

/// The most lanes that a vector has at any level.
pub const MAX_LANES: usize = 16;

/// The widest vector of `T` at level `S`.
pub type Vector<T, S> = <T as SimdFloatElement>::Native<S>;

/// A float as the kernels see it.
pub trait Scalar: Float + SimdFloatElement {
    const MANTISSA_BITS: u32;
    const EXPONENT_BIAS: u32;
    /// A NaN that is also a mask, so that choosing it takes one `or`.
    const ALL_ONES: Self;
    const IS_SINGLE: bool = Self::MANTISSA_BITS == 23;
}

impl Scalar for f32 {
    const MANTISSA_BITS: u32 = 23;
    const EXPONENT_BIAS: u32 = 127;
    const ALL_ONES: Self = Self::from_bits(u32::MAX);
}

impl Scalar for f64 {
    const MANTISSA_BITS: u32 = 52;
    const EXPONENT_BIAS: u32 = 1023;
    const ALL_ONES: Self = Self::from_bits(u64::MAX);
}

/// The best level that the CPU has and `GRADINE_SIMD` allows.
#[inline]
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| match std::env::var("GRADINE_SIMD").as_deref() {
        Ok("baseline") => Level::baseline(),
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
        _ => Level::new(),
    });
    *LEVEL
}

/// The instruction set that the kernels use: `"avx512"`, `"avx2"` or `"baseline"`.
///
/// The baseline is the target's own: SSE2, NEON, WebAssembly SIMD or plain scalar code. Setting
/// `GRADINE_SIMD` to one of these names caps the level.
pub fn simd_level() -> &'static str {
    match level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx512(_) => "avx512",
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(_) => "avx2",
        _ => "baseline",
    }
}

/// Compiles the body for each level and runs the best. All that it calls must be
/// `#[inline(always)]` to benefit, and a task must dispatch again.
///
/// Unlike `fearless_simd::dispatch!` it leaves out SSE4.2, which saves a quarter of the build. A body that
/// takes no token is left to the compiler, and stops at AVX2 as GCC's and Clang's loops do on Intel's CPUs.
#[cfg(target_arch = "x86_64")]
macro_rules! vectorized {
    (|_| $body:expr) => {
        match $crate::cpu::simd::level().as_avx2() {
            Some(token) => vectorized!(token, _, $body),
            None => $body,
        }
    };
    (|$simd:pat_param| $body:expr) => {
        match $crate::cpu::simd::level() {
            fearless_simd::Level::Avx512(token) => vectorized!(token, $simd, $body),
            fearless_simd::Level::Avx2(token) => vectorized!(token, $simd, $body),
            level => vectorized!(level.as_sse2().expect("x86-64 has SSE2"), $simd, $body),
        }
    };
    ($token:expr, $simd:pat_param, $body:expr) => {{
        let token = $token;
        let $simd = token;
        fearless_simd::Simd::vectorize(
            token,
            #[inline(always)]
            || $body,
        )
    }};
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! vectorized {
    (|$simd:pat_param| $body:expr) => {
        fearless_simd::dispatch!($crate::cpu::simd::level(), $simd => $body)
    };
}

/// Loads one vector.
///
/// The innermost loops use `read`, `write` and `wrapping_add`, to which a debug build adds no checks.
///
/// # Safety
/// A whole vector must be readable at `source`.
#[inline(always)]
pub unsafe fn load<S: Simd, V: SimdBase<S>>(simd: S, source: *const V::Element) -> V {
    // SAFETY: the caller's promise.
    V::load_array(simd, unsafe { source.cast::<V::Array>().read() })
}

/// Stores one vector.
///
/// # Safety
/// A whole vector must be writable at `target`.
#[inline(always)]
pub unsafe fn store<S: Simd, V: SimdBase<S>>(vector: V, target: *mut V::Element) {
    // SAFETY: the caller's promise.
    unsafe { target.cast::<V::Array>().write(vector.to_array()) };
}

/// Copies `N` values.
///
/// # Safety
/// Both pointers must be valid for that many.
#[inline(always)]
pub unsafe fn copy_block<T, const N: usize>(source: *const T, target: *mut T) {
    // SAFETY: the caller's promise.
    unsafe { target.cast::<[T; N]>().write(source.cast::<[T; N]>().read()) };
}

/// Copies fewer than [`MAX_LANES`] values in at most four moves, where `memcpy` would be a call.
///
/// # Safety
/// Both pointers must be valid for `len` values, and may not overlap.
#[inline(always)]
pub unsafe fn copy_part<T>(source: *const T, target: *mut T, len: usize) {
    let mut done = 0;
    for size in [8, 4, 2, 1] {
        if len & size != 0 {
            // SAFETY: the sizes add up to `len`.
            unsafe { target.add(done).copy_from_nonoverlapping(source.add(done), size) };
            done += size;
        }
    }
}

/// Asks for a cache line early. The address need not be valid.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has this instruction, and it never faults.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// [`prefetch`] for a line that is about to be written, so that another core gives it up at once.
#[inline(always)]
pub fn prefetch_to_write<S: Simd, T>(_: S, address: *const T) {
    #[cfg(target_arch = "x86_64")]
    if Vector::<f32, S>::LEN >= 8 {
        // SAFETY: it never faults, and a CPU with AVX2 that lacks it takes it for a no-op.
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) address, options(nostack, readonly, preserves_flags))
        };
        return;
    }
    prefetch(address);
}
