//! Tests of the `data` crate, through its public API.

mod csv_faults;
mod csv_forms;
mod idx;
#[cfg(target_os = "linux")]
mod limits;
mod loader;
#[cfg(feature = "npy")]
mod npy;
mod preprocess;
mod split;
mod table;

use std::fmt::Debug;
use std::io::Write;

use data::{ErrorKind, Result};
use proptest::test_runner::{Config, RngSeed};

#[track_caller]
fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, phrases: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for phrase in phrases {
        assert!(error.to_string().contains(phrase), "{phrase:?} is not in: {error}");
    }
}

fn file_of(contents: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(contents.as_ref()).unwrap();
    file
}

fn gzip(contents: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(contents.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}
