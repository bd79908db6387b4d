//! Lines up the operands of an element-wise op, whatever their layouts.
//!
//! The result takes the memory order of the first operand that has its whole shape. Each operand is
//! then read in that order, a block at a time: in place if it can be, and else through scratch space.

use std::ops::Range;

use super::tasks::{TASK_ELEMENTS, pieces};
use super::walk::{Axis, Walk, read_run};
use crate::layout::Layout;
use crate::shape::{Dims, same_dims};
use crate::storage::Scratch;
use crate::{Element, Result, Tensor};

/// How many elements are read at a time.
pub const BLOCK: usize = 1024;

pub struct Traversal<'a> {
    shape: &'a [usize],
    /// How many values are computed.
    pub len: usize,
    /// Where they go, unless they fill `shape` in row-major order.
    layout: Option<Box<Layout>>,
}

impl<'a> Traversal<'a> {
    /// A dim that every operand repeats is computed once.
    #[inline]
    pub fn new<'b>(shape: &'a [usize], operands: impl IntoIterator<Item = &'b Layout> + Clone) -> Self {
        let is_whole = |layout: &&Layout| same_dims(&layout.shape, shape) && !layout.is_expanded();
        if let Some(leader) = operands.clone().into_iter().find(is_whole) {
            return Self::following(shape, leader);
        }
        let mut distinct: Dims = shape.iter().map(|&size| size.min(1)).collect();
        for operand in operands.into_iter().map(Layout::unexpanded) {
            for (size, &given) in distinct.iter_mut().rev().zip(operand.shape.iter().rev()) {
                *size = if given == 1 { *size } else { given };
            }
        }
        let layout = (!same_dims(&distinct, shape)).then(|| Box::new(Layout::row_major(&distinct)));
        Self { shape, len: distinct.iter().product(), layout }
    }

    /// Over every position of `leader`, which has this shape, in its memory order.
    #[inline]
    pub fn following(shape: &'a [usize], leader: &Layout) -> Self {
        let is_reordered = !leader.is_row_major() && !leader.is_expanded();
        let layout = is_reordered.then(|| Box::new(Layout::dense(shape, &leader.memory_order())));
        Self { shape, len: shape.iter().product(), layout }
    }

    pub fn layout(&self) -> Layout {
        self.layout.as_deref().map_or_else(|| Layout::row_major(self.shape), Layout::clone)
    }

    /// The result, whose values `write` sets in order.
    #[inline]
    pub fn result<U: Element>(&self, write: impl FnOnce(&mut [U]) -> Result<()>) -> Result<Tensor<U>> {
        let mut result = match &self.layout {
            None => Tensor::recycled(self.shape)?,
            Some(layout) => Tensor::recycled_as(Layout::clone(layout))?,
        };
        write(result.storage_mut())?;
        if same_dims(result.shape(), self.shape) { Ok(result) } else { result.expand(self.shape) }
    }

    /// Whether an operand's values lie one after another, in the order that they are needed.
    #[inline]
    pub fn is_in_order(&self, operand: &Layout) -> bool {
        match &self.layout {
            None => operand.row_major_len() == Some(self.len),
            Some(layout) => self.len <= 1 || operand.steps_like(layout),
        }
    }

    /// `operand` with the dims of the result, ordered so that row-major order is the one that is needed.
    #[inline(never)]
    pub fn aligned<T: Element>(&self, operand: &Tensor<T>) -> Result<Tensor<T>> {
        let (layout, is_scattered) = self.align(operand.layout());
        if is_scattered {
            // A tiled copy of the distinct values beats a cache miss for each element.
            return operand.view(layout.unexpanded()).try_contiguous()?.expand(&layout.shape);
        }
        Ok(operand.view(layout))
    }

    /// Also says whether neighbours in the result lie far apart in a large operand.
    fn align(&self, operand: &Layout) -> (Layout, bool) {
        let mut layout = operand.expand(self.shape).expect("the op checked that its operands broadcast");
        if let Some(result) = &self.layout {
            layout.shape.copy_from_slice(&result.shape);
            layout = layout.permute(&result.memory_order());
        }
        let is_scattered = self.len > TASK_ELEMENTS / 4 && {
            let Walk { run, outer, .. } = Walk::new([&layout]);
            run.strides[0] > 1 && outer.iter().any(|axis| axis.strides[0] <= 1)
        };
        (layout, is_scattered)
    }

    #[inline(never)]
    pub fn reader<T: Element>(&self, operand: &Tensor<T>) -> Result<Reader<T>> {
        match operand.layout() {
            layout if self.is_in_order(layout) => {
                Ok(Reader { tensor: operand.clone(), source: Source::InOrder })
            }
            layout if layout.is_constant() => Reader::new(operand.clone()),
            _ => Reader::new(self.aligned(operand)?),
        }
    }
}

/// An operand in the order of its traversal.
pub struct Reader<T> {
    tensor: Tensor<T>,
    source: Source,
}

enum Source {
    InOrder,
    Constant,
    Walk(Walk<1>),
    /// The storage is one row, over and over.
    Repeats {
        period: usize,
    },
}

impl Source {
    /// Also gives the part of the storage to copy first, if any.
    fn of(layout: &Layout, block: usize) -> (Self, Option<Layout>) {
        if layout.is_constant() {
            return (Self::Constant, None);
        }
        let walk = Walk::new([layout]);
        if let ([rows], [1]) = (walk.outer.as_slice(), walk.run.strides)
            && rows.strides == [0]
            && walk.run.size < 2 * block
            && layout.len() >= 8 * block
        {
            // Enough repeats of a short row hold every block, so nothing is copied after this.
            let (period, repeats) = (walk.run.size, block.div_ceil(walk.run.size) + 1);
            let rows = Layout {
                shape: [repeats, period][..].into(),
                strides: [0, 1][..].into(),
                offset: layout.offset,
            };
            return (Self::Repeats { period }, Some(rows));
        }
        (Self::Walk(walk), None)
    }
}

impl<T: Element> Reader<T> {
    /// Reads one value, or what [`Traversal::aligned`] gave.
    pub fn new(tensor: Tensor<T>) -> Result<Self> {
        Ok(match Source::of(tensor.layout(), block_len::<T>()) {
            (source, None) => Self { tensor, source },
            (source, Some(part)) => Self { tensor: tensor.view(part).try_contiguous()?, source },
        })
    }

    /// Shows `visit` the values at `span`, a block at a time, each with its place in the span.
    #[inline(never)]
    pub fn for_each_block(&self, span: Range<usize>, visit: &mut dyn FnMut(usize, &[T])) {
        let (first, mut scratch) = (span.start, Scratch::new(span.len().min(block_len::<T>())));
        for (block, is_first) in blocks::<T>(span) {
            visit(block.start - first, self.read(block, &mut scratch, is_first));
        }
    }

    /// The values at `positions`. A task passes the same scratch space for each of its [`blocks`] in
    /// turn, and says which is the first.
    #[inline(never)]
    pub fn read<'a>(&'a self, positions: Range<usize>, scratch: &'a mut [T], is_first: bool) -> &'a [T] {
        let (storage, offset, len) = (self.tensor.storage(), self.tensor.layout().offset, positions.len());
        match &self.source {
            Source::InOrder => &storage[offset..][positions],
            Source::Repeats { period } => &storage[positions.start % period..][..len],
            Source::Constant => {
                if is_first {
                    scratch[..len].fill(storage[offset]);
                }
                &scratch[..len]
            }
            Source::Walk(walk) if !is_first && repeats_last_block::<T>(walk, &positions) => &scratch[..len],
            Source::Walk(walk) => read_along(walk, storage, positions, &mut scratch[..len]),
        }
    }
}

/// Whether these positions and the block before them all have one value.
fn repeats_last_block<T>(walk: &Walk<1>, positions: &Range<usize>) -> bool {
    let Axis { size, strides } = walk.run;
    let in_run = positions.start % size;
    strides == [0] && in_run >= block_len::<T>() && in_run + positions.len() <= size
}

fn read_along<'a, T: Element>(
    walk: &Walk<1>,
    storage: &'a [T],
    positions: Range<usize>,
    scratch: &'a mut [T],
) -> &'a [T] {
    let (first, Axis { size, strides: [stride] }) = (positions.start, walk.run);
    if stride == 1 && first % size + positions.len() <= size {
        let [start] = walk.offsets_at(first);
        return &storage[start..][..positions.len()];
    }
    walk.for_each_run(positions, |part, [start]| {
        read_run(&storage[start..], stride, &mut scratch[part.start - first..part.end - first]);
    });
    scratch
}

/// The blocks of one task's span, and whether each is its first.
pub fn blocks<T>(span: Range<usize>) -> impl Iterator<Item = (Range<usize>, bool)> {
    let first = span.start;
    pieces(span, block_len::<T>()).map(move |block| (block.clone(), block.start == first))
}

/// Bytes come in longer blocks, or finding a block would take as long as working on it.
pub const fn block_len<T>() -> usize {
    if size_of::<T>() == 1 { 4 * BLOCK } else { BLOCK }
}
