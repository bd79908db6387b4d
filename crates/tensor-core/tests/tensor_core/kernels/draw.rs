//! Random operands in random layouts, each with its values worked out apart from any kernel.

use tensor_core::{Element, Generator, Result, Slice, Tensor};

use super::reference::{Array, offsets};

pub struct Draw(Generator);

/// The same values twice: as the kernels get them, and as the reference does.
pub type Operand<T> = (Tensor<T>, Array);

impl Draw {
    pub fn new(seed: u64) -> Self {
        Self(Generator::new(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.0.next_u64() % limit as u64) as usize
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn order(&mut self, rank: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..rank).collect();
        self.0.shuffle(&mut order);
        order
    }

    /// `shape`, or a shape that broadcasts to it.
    pub fn broadcasting_to(&mut self, shape: &[usize]) -> Vec<usize> {
        let dropped = if self.one_in(4) { self.below(shape.len() + 1) } else { 0 };
        shape[dropped..].iter().map(|&size| if self.one_in(4) { 1 } else { size }).collect()
    }

    /// Values between -2 and 2.
    pub fn reals<T: Element>(&mut self, shape: &[usize]) -> Result<Operand<T>> {
        self.view(shape, |uniform| 4.0 * uniform - 2.0)
    }

    /// Whole numbers from 0 up to but without `limit`.
    pub fn integers<T: Element>(&mut self, shape: &[usize], limit: usize) -> Result<Operand<T>> {
        self.view(shape, |uniform| (uniform * limit as f64).floor())
    }

    /// A view that may be permuted, offset, stepped and expanded, of `value(uniform draw)`.
    pub fn view<T: Element>(&mut self, shape: &[usize], value: impl Fn(f64) -> f64) -> Result<Operand<T>> {
        let order = if self.one_in(2) { self.order(shape.len()) } else { (0..shape.len()).collect() };
        let is_dense = self.one_in(2);
        let mut slice = |&len: &usize| match self.below(6) {
            _ if is_dense => Slice { start: 0, len, step: 1 },
            0 => Slice { start: 0, len: 1, step: 1 },
            1 | 2 => Slice { start: 1, len, step: 2 },
            _ => Slice { start: self.below(2), len, step: 1 },
        };
        let slices: Vec<_> = shape.iter().map(&mut slice).collect();
        let stored: Vec<_> =
            order.iter().map(|&dim| slices[dim].start + slices[dim].len * slices[dim].step).collect();

        // A prime number of values, repeated, is quicker to draw and lines up with no stride.
        let drawn: Vec<_> = (0..1009).map(|_| T::from_f64(value(self.0.uniform()))).collect();
        let (skipped, count) = (self.below(3), stored.iter().product::<usize>());
        let storage = drawn.repeat((skipped + count).div_ceil(drawn.len()).max(1));

        let place = |dim: usize| order.iter().position(|&other| other == dim).expect("a permutation");
        let mut tensor =
            Tensor::from_slice(&storage, [storage.len()])?.narrow(0, skipped, count)?.reshape(&stored)?;
        tensor = tensor.permute((0..shape.len()).map(|dim| place(dim) as isize).collect::<Vec<_>>())?;
        let (mut first, mut strides) = (skipped, Vec::new());
        for (dim, &slice) in slices.iter().enumerate() {
            tensor = tensor.take_slice(dim as isize, slice)?;
            let pitch: usize = stored[place(dim) + 1..].iter().product();
            first += slice.start * pitch;
            strides.push(if slice.len == 1 { 0 } else { slice.step * pitch });
        }
        let values = offsets(shape, &strides).into_iter().map(|offset| storage[first + offset].as_f64());
        Ok((tensor.expand(shape)?, Array::new(shape, values)))
    }
}
