//! The ways that an input can lie in memory.

use autograd::{Result, Tensor};
use tensor_core::{Element, Slice};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Contiguous,
    /// The first dim is innermost.
    Transposed,
    /// Contiguous, but in the middle of its storage.
    Offset,
    /// Every other position of each dim.
    Stepped,
    /// The first dim has stride 0.
    Expanded,
}

impl Layout {
    /// `x` in this layout. The gaps hold NaN, which spoils the result of a kernel that reads them.
    /// Only `Expanded` changes the values: it repeats the first position.
    pub fn arrange<T: Element>(self, x: &Tensor<T>) -> Result<Tensor<T>> {
        let dims = 0..x.rank() as isize;
        match self {
            Self::Transposed => {
                let reversed: Vec<_> = dims.rev().collect();
                x.permute(&reversed)?.contiguous().permute(&reversed)
            }
            Self::Offset => {
                x.flatten(0, -1)?.pad(0, 3, 2, f64::NAN)?.narrow(0, 3, x.numel())?.reshape(x.shape())
            }
            Self::Stepped => {
                let slice = |dim: isize| Slice { start: 1, len: x.shape()[dim as usize], step: 2 };
                let spread = dims.clone().try_fold(x.clone(), |x, dim| {
                    x.spread_slice(dim, slice(dim), 2 * slice(dim).len + 1, f64::NAN)
                })?;
                dims.into_iter().try_fold(spread, |x, dim| x.take_slice(dim, slice(dim)))
            }
            Self::Expanded if x.numel() > 1 => x.narrow(0, 0, 1)?.expand(x.shape()),
            Self::Expanded | Self::Contiguous => Ok(x.contiguous()),
        }
    }
}
