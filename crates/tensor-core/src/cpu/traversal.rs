//! Lines up the operands of an element-wise op, whatever their layouts.
//!
//! The result takes the memory order of the first operand that has its whole shape. Each operand is
//! then read in that order, a block at a time: in place if it can be, and else through scratch space.

use std::ops::Range;

use super::tasks::TASK_ELEMENTS;
use super::walk::{Walk, read_run};
use crate::layout::Layout;
use crate::shape::Dims;
use crate::{Element, Result, Tensor};

/// How many elements are read at a time.
pub const BLOCK: usize = 1024;

pub struct Traversal {
    /// The layout of the result.
    pub layout: Layout,
    /// The result's dims in memory order, unless it is row-major.
    order: Option<Dims>,
}

impl Traversal {
    pub fn new<'a>(shape: &[usize], operands: impl IntoIterator<Item = &'a Layout>) -> Self {
        let leader = operands.into_iter().find(|layout| *layout.shape == *shape && !layout.is_expanded());
        match leader.filter(|layout| !layout.is_row_major()).map(Layout::memory_order) {
            Some(order) => Self { layout: Layout::dense(shape, &order), order: Some(order) },
            None => Self { layout: Layout::row_major(shape), order: None },
        }
    }

    pub fn reader<T: Element>(&self, operand: &Tensor<T>) -> Result<Reader<T>> {
        let layout =
            operand.layout().expand(&self.layout.shape).expect("the op checked that its operands broadcast");
        let walk = match &self.order {
            Some(order) => Walk::new([&layout.permute(order)]),
            None => Walk::new([&layout]),
        };
        let is_transposed = walk.run.strides[0] > 1 && walk.outer.iter().any(|axis| axis.strides[0] == 1);
        if is_transposed && operand.numel() > TASK_ELEMENTS / 4 {
            // A tiled copy beats a cache miss for each element.
            let copy = operand.view(layout).copy_into(self.layout.clone())?;
            let walk = Walk::new([&Layout::row_major(&[copy.numel()])]);
            return Ok(Reader { tensor: copy, walk });
        }
        Ok(Reader { tensor: operand.clone(), walk })
    }
}

/// An operand in the order of its traversal.
pub struct Reader<T> {
    tensor: Tensor<T>,
    walk: Walk<1>,
}

impl<T: Element> Reader<T> {
    /// The values at `positions`. A task passes the same scratch space for each of its blocks, and
    /// says which is the first.
    pub fn read<'a>(&'a self, positions: Range<usize>, scratch: &'a mut [T], is_first: bool) -> &'a [T] {
        let (storage, run) = (self.tensor.storage(), self.walk.run);
        let scratch = &mut scratch[..positions.len()];
        if run.strides == [1] && positions.start % run.size + positions.len() <= run.size {
            let [start] = self.walk.offsets_at(positions.start);
            return &storage[start..][..positions.len()];
        }
        let is_constant = run.strides == [0] && self.walk.outer.is_empty();
        if is_first || !is_constant {
            let first = positions.start;
            vectorized!(|_| self.walk.for_each_run(
                positions.clone(),
                #[inline(always)]
                |part, [start]| {
                    read_run(
                        &storage[start..],
                        run.strides[0],
                        &mut scratch[part.start - first..part.end - first],
                    );
                }
            ));
        }
        scratch
    }
}

/// The blocks of one task's span, and whether each is its first.
pub fn blocks(span: Range<usize>) -> impl Iterator<Item = (Range<usize>, bool)> {
    span.clone().step_by(BLOCK).map(move |start| (start..span.end.min(start + BLOCK), start == span.start))
}
