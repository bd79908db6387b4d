//! The one error type that every Gradine crate returns.

use std::fmt::Display;

/// The result of anything that a shape, an index, an argument or a file can make fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], for programs that react to some failures and not to others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Shapes do not fit the operation or each other.
    Shape,
    /// A tensor holds the wrong element type.
    DType,
    /// A size, hyper-parameter or option is outside its range.
    InvalidParameter,
    /// A dim, index or class label is out of range.
    Index,
    /// The derivative that was asked for cannot be computed.
    Graph,
    /// A device is missing or has failed.
    Device,
    /// A result is too large to allocate.
    OutOfMemory,
    /// A file could not be read or written.
    Io,
    /// A file's contents are broken or ambiguous.
    Format,
    /// A loss, a gradient or a weight has become infinite or NaN.
    NonFinite,
}

/// A failure whose message names the operation, what it got and what it needed.
///
/// ```
/// use tensor_core::{Error, ErrorKind};
///
/// let error = Error::new(ErrorKind::Shape, "expected 3 channels, got 4").context("encoder");
/// assert_eq!(error.kind(), ErrorKind::Shape);
/// assert_eq!(error.to_string(), "encoder: expected 3 channels, got 4");
/// ```
#[derive(thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Details {
    kind: ErrorKind,
    message: String,
    source: Option<Box<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    /// An error of the given kind.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), source: None }))
    }

    /// An [`ErrorKind::Io`] error that names the file.
    pub fn io(path: &std::path::Path, source: std::io::Error) -> Self {
        Self::from(source).context(path.display())
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Attaches the lower-level error that caused this one.
    #[must_use]
    pub fn with_source(mut self, source: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        self.0.source = Some(source.into());
        self
    }

    /// Puts `context` before the message. The kind stays.
    #[must_use]
    #[cold]
    pub fn context(mut self, context: impl Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }
}

impl From<std::io::Error> for Error {
    fn from(source: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, source.to_string()).with_source(source)
    }
}

// `fn main() -> Result<()>` and `unwrap` print this form, so it reads as a sentence.
impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self} ({:?})", self.kind())
    }
}

/// Returns an [`Error`] of the named [`ErrorKind`], with a formatted message.
#[macro_export]
macro_rules! bail {
    ($kind:ident, $($message:tt)+) => {
        return Err($crate::Error::new($crate::ErrorKind::$kind, format!($($message)+)))
    };
}

/// Returns an [`Error`] of the named [`ErrorKind`] unless a condition holds.
///
/// ```
/// fn check(rate: f64) -> tensor_core::Result<()> {
///     tensor_core::ensure!(rate >= 0.0, InvalidParameter, "the rate must be at least 0, got {rate}");
///     Ok(())
/// }
/// assert!(check(f64::NAN).is_err());
/// ```
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::bail!($kind, $($message)+);
        }
    };
}

/// Unwraps the result of an op that has no `Result` in its signature, blaming the caller's line.
#[doc(hidden)]
#[track_caller]
pub fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
