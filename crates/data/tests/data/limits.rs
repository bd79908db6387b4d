//! A file that claims or expands to far more than its size is refused in little memory.

use std::process::Command;

use data::{ErrorKind, Table, read_idx};
use tensor_core::StateDict;

use crate::idx::idx;
use crate::{assert_fails, file_of, gzip};

const IS_CAPPED: &str = "GRADINE_TEST_CAPPED";
const CAP_BYTES: usize = 60 << 20;
const GIB: u32 = 1 << 30;

/// Runs `body` in a child process that can have no more than [`CAP_BYTES`].
fn under_a_memory_cap(body: impl FnOnce()) {
    if std::env::var_os(IS_CAPPED).is_some() {
        assert!(Vec::<u8>::new().try_reserve(CAP_BYTES).is_err(), "the cap is not in force");
        return body();
    }
    let mut shell = Command::new("sh");
    shell.arg("-c").arg(format!(r#"ulimit -d {} && exec "$0" "$@""#, CAP_BYTES >> 10));
    shell.arg(std::env::current_exe().unwrap()).args(["--exact", std::thread::current().name().unwrap()]);
    let output = shell.env(IS_CAPPED, "1").env("RUST_BACKTRACE", "0").output().unwrap();
    let [report, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(report.contains("ok. 1 passed"), "{report}{errors}");
}

#[test]
fn headers_that_claim_a_gibibyte() {
    under_a_memory_cap(|| {
        assert_fails(read_idx(file_of(idx(&[GIB], &[0; 100]))), ErrorKind::Format, &["holds at most"]);
        // So little a claim might be true of a gzip.
        let claim = gzip(idx(&[CAP_BYTES as u32], &[0; 100]));
        assert_fails(read_idx(file_of(claim)), ErrorKind::Format, &["holds 100"]);

        let header = format!(r#"{{"t":{{"dtype":"U8","shape":[{GIB}],"data_offsets":[0,{GIB}]}}}}"#);
        for (length, phrase) in [(header.len() as u64, "the file holds 0"), (GIB.into(), "claims a header")] {
            let file = file_of([&length.to_le_bytes(), header.as_bytes()].concat());
            assert_fails(StateDict::load(file), ErrorKind::Format, &[phrase]);
        }

        #[cfg(feature = "npy")]
        for (file, phrase) in [
            (crate::npy::with_shape(&format!("({GIB},)")), "holds at most"),
            ([b"\x93NUMPY\x02\x00".as_slice(), &GIB.to_le_bytes()].concat(), "the limit is"),
        ] {
            assert_fails(data::read_npy(file_of(file)), ErrorKind::Format, &[phrase]);
        }
    });
}

#[test]
fn gzip_that_expands_to_a_gibibyte() {
    under_a_memory_cap(|| {
        let bomb = gzip("0\n".repeat(1 << 19)).repeat(1024);
        assert_fails(Table::from_csv(&bomb), ErrorKind::Format, &["expands past the limit"]);
        let bomb = [gzip(idx(&[GIB], &[])), bomb].concat();
        assert_fails(read_idx(file_of(bomb)), ErrorKind::Format, &["expands past the limit"]);
    });
}

#[test]
fn a_csv_line_past_the_limits() {
    under_a_memory_cap(|| {
        assert_fails(Table::from_csv(",".repeat(1_000_000)), ErrorKind::Format, &["1000000 columns"]);
        let line = gzip(vec![b'7'; 1 << 20]).repeat(17);
        assert_fails(Table::from_csv(line), ErrorKind::Format, &["16 MiB"]);
    });
}
