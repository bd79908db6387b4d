//! Opening a data file, and reading no more of it than it can hold.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use tensor_core::{Error, ErrorKind, Result};

use crate::gzip::{self, BoundedGzip};

const BUFFER_BYTES: usize = 1 << 20;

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
        if !reader.fill_buf()?.starts_with(&gzip::MAGIC) {
            return Ok(Self { bytes: Box::new(reader), max_length: length });
        }
        gzip::refuse_bomb(reader.buffer()).map_err(read_error)?;
        Ok(Self { bytes: Box::new(BoundedGzip::new(reader)), max_length: gzip::expansion_limit(length) })
    }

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
