//! An IDX file is refused or read whole, and its gzip gives the same.

#![no_main]

use data::read_idx;
use fuzz::{accepted, file_of, gzip};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let tensor = accepted(read_idx(file_of(file)));
    if !file.starts_with(b"\x1f\x8b") {
        assert_eq!(accepted(read_idx(file_of(&gzip(file)))), tensor);
        if let Some(tensor) = tensor {
            assert_eq!(tensor.to_vec(), file[4 + 4 * tensor.rank()..]);
        }
    }
});
