//! Stores that go past the caches.
//!
//! An ordinary store first reads the line that it overwrites. For a result that no cache could hold,
//! that is a third of the traffic.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

use super::SharedPtr;
use super::simd::prefetch;

/// The least size of a result that is streamed, on the CPUs that can.
pub const MIN_BYTES: usize = if cfg!(target_arch = "x86_64") { 64 << 20 } else { usize::MAX };

/// Writes one stretch of a result. Other threads may see the values only once it is dropped.
pub struct Stream<'a, T>(pub &'a mut [T]);

impl<T: Copy> Stream<'_, T> {
    /// Writes the next values. So that reading goes on meanwhile, it fetches as many from each of `upcoming`.
    pub fn push(&mut self, values: &[T], upcoming: &[SharedPtr<T>]) {
        let target = self.0.split_off_mut(..values.len()).expect("the stretch has room");
        // SAFETY: the lines are only written to, and with values of `T`.
        let ([], lines, []) = (unsafe { target.align_to_mut::<Line>() }) else {
            return target.copy_from_slice(values);
        };
        for (number, line) in lines.iter_mut().enumerate() {
            let offset = number * size_of::<Line>();
            upcoming.iter().for_each(|start| prefetch(start.0.wrapping_byte_add(offset)));
            // SAFETY: the values are as long as the target, which nobody can use before the fence.
            unsafe { line.stream_from(values.as_ptr().wrapping_byte_add(offset).cast()) };
        }
    }
}

#[repr(align(64))]
struct Line([u8; 64]);

impl Line {
    #[inline(always)]
    unsafe fn stream_from(&mut self, source: *const [u8; 64]) {
        // SAFETY: the caller's promise.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            for (i, &part) in source.cast::<[__m128i; 4]>().read_unaligned().iter().enumerate() {
                _mm_stream_si128(self.0.as_mut_ptr().cast::<__m128i>().add(i), part);
            }
            #[cfg(not(target_arch = "x86_64"))]
            self.0.copy_from_slice(&*source);
        }
    }
}

impl<T> Drop for Stream<'_, T> {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has this instruction.
        unsafe {
            _mm_sfence();
        }
    }
}
