//! What the fuzz targets share.

pub mod safetensors;

use std::alloc::System;
use std::io::Write;

use cap::Cap;
use flate2::Compression;
use flate2::write::GzEncoder;
use nn::prelude::*;
use tempfile::NamedTempFile;

/// Without a sanitizer, libFuzzer sees only the memory that is touched, and not what is asked for.
#[global_allocator]
static ALLOCATOR: Cap<System> = Cap::new(System, 256 << 20);

/// `None` if the file was refused. A small file is never a reason to run out of memory.
pub fn accepted<T>(result: Result<T>) -> Option<T> {
    result.inspect_err(|error| assert_ne!(error.kind(), ErrorKind::OutOfMemory, "{error}")).ok()
}

/// For the readers that take only a path.
pub fn file_of(contents: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(contents).unwrap();
    file
}

/// Checksums keep a fuzzer from making whole gzip files by itself.
pub fn gzip(contents: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(contents).unwrap();
    encoder.finish().unwrap()
}

/// The model of the files in `crates/train/tests/fixtures`, which are seeds.
pub fn model() -> Result<Sequential> {
    Ok(Sequential::new()
        .add_layer(Linear::new(3, 8)?)
        .add_layer(BatchNorm1d::new(8)?)
        .add_layer(Relu)
        .add_layer(Dropout::new(0.2)?)
        .add_layer(Linear::new(8, 1)?))
}
