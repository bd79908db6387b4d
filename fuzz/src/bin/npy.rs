//! An `.npy` file is refused, or gives no more values than it has bytes.

#![no_main]

use fuzz::{accepted, file_of};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};

const VERSION_1: &[u8] = b"\x93NUMPY\x01\x00";
const HEADER_START: usize = VERSION_1.len() + 2;

fuzz_target!(|file: &[u8]| {
    if let Some(tensor) = accepted(data::read_npy(file_of(file))) {
        assert!(tensor.cast::<f64>().to_vec().len() <= file.len() || file.starts_with(b"\x1f\x8b"));
    }
});

// Most changes also get the header's new length, without which they would go no further.
fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let size = fuzzer_mutate(buffer, size, max_size);
    if !seed.is_multiple_of(4)
        && let Some((start, rest)) = buffer[..size].split_at_mut_checked(HEADER_START)
        && start.starts_with(VERSION_1)
        && let Some(end) = rest.iter().position(|&byte| byte == b'\n')
    {
        start[VERSION_1.len()..].copy_from_slice(&(end as u16 + 1).to_le_bytes());
    }
    size
});
