//! Opening a data file that may be gzipped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Take};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use tensor_core::{Error, ErrorKind, Result};

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
const BUFFER_BYTES: usize = 1 << 20;

/// A gzip may expand to this many bytes, and to [`MAX_GZIP_RATIO`] times its size on top.
const GZIP_ALLOWANCE: u64 = 64 << 20;
const MAX_GZIP_RATIO: u64 = 200;

/// The bytes of a file, decompressed if need be.
pub(crate) struct Source<'a> {
    pub bytes: Box<dyn Read + Send + 'a>,
    /// No more bytes than this will come.
    pub max_length: u64,
}

impl<'a> Source<'a> {
    /// Hands the file to `read`, and puts its path before any error.
    pub fn read_file<T>(path: &Path, read: impl FnOnce(Source) -> Result<T>) -> Result<T> {
        let open = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            Source::new(file, if metadata.is_file() { metadata.len() } else { u64::MAX })
        };
        open().and_then(read).map_err(|error| error.context(path.display()))
    }

    /// `length` is `u64::MAX` if it is not known.
    pub fn new(reader: impl Read + Send + 'a, length: u64) -> Result<Self> {
        let mut reader = BufReader::with_capacity(BUFFER_BYTES, reader);
        if !reader.fill_buf()?.starts_with(&GZIP_MAGIC) {
            return Ok(Self { bytes: Box::new(reader), max_length: length });
        }
        // A trial of the first buffer refuses most bombs before any of their data is kept.
        let mut trial = BoundedGzip::new(reader.buffer());
        if let Err(cause) = io::copy(&mut trial, &mut io::sink())
            && trial.is_past_limit()
        {
            return Err(read_error(cause));
        }
        Ok(Self { bytes: Box::new(BoundedGzip::new(reader)), max_length: expansion_limit(length) })
    }
}

fn expansion_limit(compressed: u64) -> u64 {
    compressed.saturating_mul(MAX_GZIP_RATIO).saturating_add(GZIP_ALLOWANCE)
}

struct BoundedGzip<R> {
    /// `Take` is there to count the compressed bytes.
    decoder: MultiGzDecoder<Take<R>>,
    expanded: u64,
}

impl<R: BufRead> BoundedGzip<R> {
    fn new(compressed: R) -> Self {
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
                "the gzip data expands past the limit of {} MiB plus {MAX_GZIP_RATIO} times its \
                 size; if you trust the file, decompress it first",
                GZIP_ALLOWANCE >> 20
            )));
        }
        Ok(count)
    }
}

/// A fault in a file's contents, found inside a [`Read`].
pub(crate) fn broken(message: String) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

/// Tells a fault in the contents from a failure to read them.
pub(crate) fn read_error(cause: io::Error) -> Error {
    match cause.kind() {
        io::ErrorKind::InvalidData => Error::new(ErrorKind::Format, cause.to_string()),
        io::ErrorKind::UnexpectedEof => Error::new(ErrorKind::Format, "the file is cut short"),
        io::ErrorKind::OutOfMemory => out_of_memory(cause),
        _ => cause.into(),
    }
}

#[cold]
pub(crate) fn out_of_memory(cause: impl std::error::Error + Send + Sync + 'static) -> Error {
    Error::new(ErrorKind::OutOfMemory, "the contents do not fit in memory").with_source(cause)
}

/// The most elements that the dims beside a zero may multiply to.
const MAX_EMPTY_EXTENT: usize = i32::MAX as usize;

/// The size of a tensor whose shape comes from a file's header, if it is a possible one.
pub(crate) fn claimed_bytes(shape: &[usize], element_bytes: usize) -> Result<u64> {
    let extent = shape.iter().try_fold(1usize, |extent, &dim| extent.checked_mul(dim.max(1)));
    let bytes = if shape.contains(&0) {
        extent.filter(|&extent| extent <= MAX_EMPTY_EXTENT).map(|_| 0)
    } else {
        extent.and_then(|extent| extent.checked_mul(element_bytes))
    };
    let too_large = || Error::new(ErrorKind::Format, format!("the shape {shape:?} is too large"));
    bytes.map(|bytes| bytes as u64).ok_or_else(too_large)
}

impl Source<'_> {
    /// The rest of the file, which a header says is `length` bytes.
    /// Memory grows with what is really there, not with the claim.
    pub fn read_rest(self, length: u64) -> Result<Vec<u8>> {
        let mismatch = |held: String| {
            let message = format!("the header describes {length} bytes, but the file holds {held}");
            Err(Error::new(ErrorKind::Format, message))
        };
        if length > self.max_length {
            return mismatch(format!("at most {}", self.max_length));
        }
        let mut bytes = Vec::new();
        self.bytes.take(length.saturating_add(1)).read_to_end(&mut bytes).map_err(read_error)?;
        match (bytes.len() as u64).cmp(&length) {
            std::cmp::Ordering::Less => mismatch(bytes.len().to_string()),
            std::cmp::Ordering::Equal => Ok(bytes),
            std::cmp::Ordering::Greater => mismatch("more".into()),
        }
    }
}
