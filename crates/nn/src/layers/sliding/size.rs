//! Sizes given as one number or as one for each dim.

use std::fmt::{self, Display, Formatter};

/// A size for each of `DIMS` dims: `3` for all of them, or `[3, 5]` or `(3, 5)` for height and width.
pub trait PerDim<const DIMS: usize> {
    /// The size in each dim.
    fn per_dim(self) -> [usize; DIMS];
}

impl<const DIMS: usize> PerDim<DIMS> for usize {
    fn per_dim(self) -> [usize; DIMS] {
        [self; DIMS]
    }
}

impl<const DIMS: usize> PerDim<DIMS> for [usize; DIMS] {
    fn per_dim(self) -> [usize; DIMS] {
        self
    }
}

impl PerDim<2> for (usize, usize) {
    fn per_dim(self) -> [usize; 2] {
        self.into()
    }
}

/// Prints sizes as a user would give them: one number if they are all equal.
pub(super) struct Brief<const DIMS: usize>(pub [usize; DIMS]);

impl<const DIMS: usize> Brief<DIMS> {
    /// Adds `, name=sizes` to a layer's label, unless the sizes are all `default`.
    pub fn write_unless(self, default: usize, name: &str, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0 == [default; DIMS] { Ok(()) } else { write!(f, ", {name}={self}") }
    }
}

impl<const DIMS: usize> Display for Brief<DIMS> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(sizes) = self;
        if *sizes == [sizes[0]; DIMS] { write!(f, "{}", sizes[0]) } else { write!(f, "{sizes:?}") }
    }
}
