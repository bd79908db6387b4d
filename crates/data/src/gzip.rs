//! Decompressing within a limit.

use std::io::{self, BufRead, Read, Take};

use flate2::bufread::MultiGzDecoder;

use crate::source::broken;

pub const MAGIC: [u8; 2] = [0x1f, 0x8b];

/// A gzip may expand to this many bytes, and to [`MAX_RATIO`] times its size on top.
const ALLOWANCE: u64 = 64 << 20;
const MAX_RATIO: u64 = 200;

pub fn expansion_limit(compressed: u64) -> u64 {
    compressed.saturating_mul(MAX_RATIO).saturating_add(ALLOWANCE)
}

/// Tries the start of a file, which refuses most bombs before any of their data is kept.
pub fn refuse_bomb(start: &[u8]) -> io::Result<()> {
    let mut trial = BoundedGzip::new(start);
    match io::copy(&mut trial, &mut io::sink()) {
        Err(cause) if trial.is_past_limit() => Err(cause),
        _ => Ok(()),
    }
}

pub struct BoundedGzip<R> {
    /// `Take` is there to count the compressed bytes.
    decoder: MultiGzDecoder<Take<R>>,
    expanded: u64,
}

impl<R: BufRead> BoundedGzip<R> {
    pub fn new(compressed: R) -> Self {
        Self { decoder: MultiGzDecoder::new(compressed.take(u64::MAX)), expanded: 0 }
    }

    fn is_past_limit(&self) -> bool {
        self.expanded > expansion_limit(u64::MAX - self.decoder.get_ref().limit())
    }
}

impl<R: BufRead> Read for BoundedGzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.decoder.read(buffer).map_err(|cause| match cause.raw_os_error() {
            Some(_) => cause,
            None => broken(format!("the gzip data is damaged or cut short: {cause}")),
        })?;
        self.expanded += count as u64;
        if self.is_past_limit() {
            return Err(broken(format!(
                "the gzip data expands past the limit of {} MiB plus {MAX_RATIO} times its \
                 size; if you trust the file, decompress it first",
                ALLOWANCE >> 20
            )));
        }
        Ok(count)
    }
}
