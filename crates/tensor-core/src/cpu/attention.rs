//! Attention, one head and one block of queries at a time.
//!
//! Only a block's scores exist at once, and unless they are few the backward pass computes them again.
//! So memory is linear in the length.

use std::ops::Range;

use super::fold::sum_row;
use super::gemm::{Addend, Matrix, MatrixMut, matrix_at, multiply};
use super::random::keep_at_random;
use super::sharing::Load;
use super::simd::Scalar;
use super::softmax::{exp_in_place, scale};
use super::tasks::{TASK_ELEMENTS, rows_per_task, share_load};
use crate::fused::Attention;
use crate::kernels::Fold;
use crate::storage::Scratch;
use crate::threads::parallel_each;
use crate::{Generator, Tensor};

pub fn forward<T: Scalar>(attention: &Attention<T>, output: &mut Tensor<T>, kept: Option<&mut Tensor<T>>) {
    let head_len = (output.shape()[2] * attention.inputs[1].shape()[2]).max(1);
    let mut kept = kept.into_iter().flat_map(|kept| kept.storage_mut().chunks_mut(head_len));
    let tasks =
        heads_of(output).into_iter().enumerate().map(|(number, output)| (number, output, kept.next()));
    share_load(load(attention), tasks, |(number, mut output, mut kept)| {
        let head = Head { attention, number };
        let (mut scores, mut dropped, size) = (head.scratch(), None, output.columns());
        for block in head.blocks() {
            let place = kept.as_mut().map_or(&mut *scores, |kept| &mut kept[head.place_of(&block)]);
            let weights = head.after_dropout(&block, head.weights(&block, place), &mut dropped);
            let values = head.matrix(&attention.inputs[2], 0..block.keys);
            multiply(
                block.matrix(weights),
                values,
                Addend::Nothing,
                output.block(block.queries.clone(), 0..size),
            );
        }
    });
}

pub fn backward<T: Scalar>(
    attention: &Attention<T>,
    grad: &Tensor<T>,
    gradients: &mut [Tensor<T>],
    scores_grad: Option<&mut Tensor<T>>,
) {
    let (mut of_inputs, heads) = ([const { Vec::new() }; 3], grad.shape()[1]);
    for (first, gradient) in gradients.iter_mut().enumerate() {
        let joined_heads = gradient.shape()[1];
        for (number, head) in heads_of(gradient).into_iter().enumerate() {
            of_inputs[first + number % joined_heads / heads].push(head);
        }
    }
    let [queries, keys, values] = of_inputs;
    let mut scores_grads = scores_grad.map(|grad| heads_of(grad).into_iter());
    let heads = queries.into_iter().zip(keys).zip(values).enumerate();
    let tasks = heads.map(|(number, ((query, key), value))| {
        (number, [query, key, value], scores_grads.as_mut().and_then(Iterator::next))
    });
    share_load(load(attention), tasks, |(number, gradients, scores_grad)| {
        Head { attention, number }.backward(grad, gradients, scores_grad)
    });
}

fn load<T: Scalar>(attention: &Attention<T>) -> Load {
    /// What it takes to start on a head, and to find one weight.
    const HEAD_WORK: usize = 32 << 10;
    const SOFTMAX_WORK: usize = 64;
    let [query, _, value] = attention.inputs.each_ref().map(Tensor::shape);
    let head =
        (query[2] * value[2]).saturating_mul(query[3].saturating_add(value[3]).saturating_add(SOFTMAX_WORK));
    Load::Pass((query[0] * query[1]).saturating_mul(head.max(HEAD_WORK)))
}

/// The matrix of each head of `[batch, heads, rows, columns]`, in order.
fn heads_of<T: Scalar>(tensor: &mut Tensor<T>) -> Vec<MatrixMut<'_, T>> {
    let &[batch, heads, rows, columns] = tensor.shape() else { unreachable!("attention has four dims") };
    // The heads lie one after another, or side by side in each row.
    let side_by_side = if tensor.is_contiguous() { 1 } else { heads };
    let groups = batch * heads / side_by_side;
    let mut rest = MatrixMut::row_major(tensor.storage_mut(), [groups * rows, side_by_side * columns]);
    let mut matrices = Vec::with_capacity(batch * heads);
    for _ in 0..groups {
        let [mut group, below] = rest.split_rows(rows);
        rest = below;
        for _ in 0..side_by_side {
            let [head, beside] = group.split_columns(columns);
            group = beside;
            matrices.push(head);
        }
    }
    matrices
}

/// Some queries, and how many keys any of them may see.
struct Block {
    queries: Range<usize>,
    keys: usize,
}

impl Block {
    fn shape(&self) -> [usize; 2] {
        [self.queries.len(), self.keys]
    }

    fn matrix<'a, T: Copy>(&self, scores: &'a [T]) -> Matrix<'a, T> {
        Matrix::row_major(scores, self.shape())
    }

    /// `a × bᵀ`, with a row for each query and a column for each key.
    fn product<'a, T: Scalar>(
        &self,
        a: Matrix<'_, T>,
        b: Matrix<'_, T>,
        scratch: &'a mut [T],
    ) -> &'a mut [T] {
        let product = &mut scratch[..self.queries.len() * self.keys];
        multiply(a, b.transposed(), Addend::Nothing, MatrixMut::row_major(product, self.shape()));
        product
    }

    /// Copies this block's `scores` into a matrix of all the head's, if there is one.
    fn store<T: Copy>(&self, scores: &[T], all: Option<&mut MatrixMut<'_, T>>) {
        let Some(all) = all else { return };
        for (row, scores) in self.queries.clone().zip(scores.chunks(self.keys.max(1))) {
            all.row(row)[..self.keys].copy_from_slice(scores);
        }
    }

    /// How many scores make a task. It is whole rows, and never zero.
    fn task_len(&self) -> usize {
        rows_per_task(2 * self.keys) * self.keys.max(1)
    }
}

struct Head<'a, T: Scalar> {
    attention: &'a Attention<T>,
    number: usize,
}

impl<T: Scalar> Head<'_, T> {
    fn backward(
        &self,
        grad: &Tensor<T>,
        gradients: [MatrixMut<'_, T>; 3],
        mut scores_grad: Option<MatrixMut<'_, T>>,
    ) {
        let [mut query_grad, mut key_grad, mut value_grad] = gradients;
        let ([query, key, value], (size, value_size)) =
            (&self.attention.inputs, (key_grad.columns(), value_grad.columns()));
        let is_one_block = self.blocks().map(|block| block.shape()).eq([self.lengths()]);
        if !is_one_block {
            key_grad.fill(T::zero());
            value_grad.fill(T::zero());
        }
        let earlier = if is_one_block { Addend::Nothing } else { Addend::Output };
        let (mut scores, mut slopes, mut dropped) = (self.scratch(), self.scratch(), None);
        for block in self.blocks() {
            let (grad, keys) = (self.matrix(grad, block.queries.clone()), 0..block.keys);
            let weights = match &self.attention.weights {
                Some(kept) => &kept.storage()[self.number * self.lengths().iter().product::<usize>()..]
                    [self.place_of(&block)],
                None => self.weights(&block, &mut scores),
            };
            let slopes = block.product(grad, self.matrix(value, keys.clone()), &mut slopes);
            self.drop_out(&block, slopes);
            through_softmax(&block, weights, slopes);
            block.store(slopes, scores_grad.as_mut());
            vectorized!(|_| scale(slopes, self.scale()));
            let weights = self.after_dropout(&block, weights, &mut dropped);

            let (weights, slopes) = (block.matrix(weights), block.matrix(slopes));
            let queries = self.matrix(query, block.queries.clone());
            multiply(weights.transposed(), grad, earlier, value_grad.block(keys.clone(), 0..value_size));
            multiply(slopes.transposed(), queries, earlier, key_grad.block(keys.clone(), 0..size));
            multiply(
                slopes,
                self.matrix(key, keys),
                Addend::Nothing,
                query_grad.block(block.queries, 0..size),
            );
        }
    }

    /// The softmax of the block's masked scores.
    fn weights<'a>(&self, block: &Block, scratch: &'a mut [T]) -> &'a [T] {
        let [query, key, _] = &self.attention.inputs;
        let scores = block.product(
            self.matrix(query, block.queries.clone()),
            self.matrix(key, 0..block.keys),
            scratch,
        );
        parallel_each(scores.chunks_mut(block.task_len()).enumerate(), |(task, rows)| {
            let (first, len) = (block.queries.start + task * block.task_len() / block.keys, block.keys);
            vectorized!(|_| {
                scale(rows, self.scale());
                if self.attention.settings.is_causal || !self.attention.masks.is_empty() {
                    for (query, row) in (first..).zip(rows.chunks_mut(len)) {
                        self.mask(query, row);
                    }
                }
                for row in rows.chunks_mut(len) {
                    // A row that is masked throughout must come out as zeros, not NaN.
                    let max = Fold::Max.row(row);
                    let shift = if max == T::neg_infinity() { T::zero() } else { max };
                    in_blocks!(row.len(), [16, 4, 1], |at| at.set(row, at.of(row) - at.splat(shift)));
                }
            });
            exp_in_place(rows);
            vectorized!(|_| for row in rows.chunks_mut(block.keys) {
                let total = sum_row(row);
                scale(row, if total == T::zero() { T::zero() } else { total.recip() });
            });
        });
        scores
    }

    #[inline(always)]
    fn mask(&self, query: usize, scores: &mut [T]) {
        for mask in &self.attention.masks {
            let row = &mask.storage()[self.offset(mask) + query * mask.strides()[2]..];
            match mask.strides()[3] {
                1 => scores.iter_mut().zip(row).for_each(|(score, &bias)| *score += bias),
                stride => scores.iter_mut().enumerate().for_each(|(key, score)| *score += row[key * stride]),
            }
        }
        if self.attention.settings.is_causal {
            scores.iter_mut().skip(query + 1).for_each(|score| *score = T::neg_infinity());
        }
    }

    /// The weights that the values get, in `scratch` if some are dropped.
    fn after_dropout<'a>(
        &self,
        block: &Block,
        weights: &'a [T],
        scratch: &'a mut Option<Scratch<T>>,
    ) -> &'a [T] {
        if self.attention.settings.dropout == 0.0 {
            return weights;
        }
        let dropped = &mut scratch.get_or_insert_with(|| self.scratch())[..weights.len()];
        dropped.copy_from_slice(weights);
        self.drop_out(block, dropped);
        dropped
    }

    /// Multiplies by the block's dropout mask, which is the same each time.
    fn drop_out(&self, block: &Block, values: &mut [T]) {
        let kept = 1.0 - self.attention.settings.dropout;
        if kept == 1.0 {
            return;
        }
        let factor = T::from_f64(kept.recip());
        let stream = self.number * self.lengths()[0] + block.queries.start;
        let mut generator = Generator::with_stream(self.attention.seed, stream as u64);
        keep_at_random(&mut generator, kept, values, |value| value * factor);
    }

    /// How many queries and keys there are.
    fn lengths(&self) -> [usize; 2] {
        [0, 1].map(|input| self.attention.inputs[input].shape()[2])
    }

    /// Scores that fit the second-level cache, but enough queries to repay packing the keys.
    fn block_queries(&self) -> usize {
        let [queries, keys] = self.lengths();
        (2 * TASK_ELEMENTS / keys.max(1)).max(96).min(queries.max(1))
    }

    fn blocks(&self) -> impl Iterator<Item = Block> {
        let ([queries, keys], step) = (self.lengths(), self.block_queries());
        (0..queries).step_by(step).map(move |first| {
            let end = queries.min(first + step);
            Block {
                queries: first..end,
                keys: if self.attention.settings.is_causal { keys.min(end) } else { keys },
            }
        })
    }

    /// Where a block's weights lie among those that the head keeps.
    fn place_of(&self, block: &Block) -> Range<usize> {
        let start = block.queries.start * self.lengths()[1];
        start..start + block.queries.len() * block.keys
    }

    fn scratch(&self) -> Scratch<T> {
        Scratch::new(self.block_queries() * self.lengths()[1])
    }

    fn scale(&self) -> T {
        T::from_f64(self.attention.settings.scale.expect("`Attention::new` fills in the scale"))
    }

    #[inline(always)]
    fn offset(&self, tensor: &Tensor<T>) -> usize {
        let heads = tensor.shape()[1];
        tensor.layout().offset
            + self.number / heads * tensor.strides()[0]
            + self.number % heads * tensor.strides()[1]
    }

    /// Some rows of this head's part of `tensor`.
    fn matrix<'t>(&self, tensor: &'t Tensor<T>, rows: Range<usize>) -> Matrix<'t, T> {
        matrix_at(tensor, self.offset(tensor)).block(rows, 0..tensor.shape()[3])
    }
}

/// Turns the gradient of the weights into that of the scores.
fn through_softmax<T: Scalar>(block: &Block, weights: &[T], slopes: &mut [T]) {
    parallel_each(
        weights.chunks(block.task_len()).zip(slopes.chunks_mut(block.task_len())),
        |(weights, slopes)| {
            vectorized!(|_| for (weights, slopes) in
                weights.chunks(block.keys).zip(slopes.chunks_mut(block.keys))
            {
                in_blocks!(slopes.len(), [16, 4, 1], |at| at.set(slopes, at.of(slopes) * at.of(weights)));
                let total = sum_row(slopes);
                in_blocks!(slopes.len(), [16, 4, 1], |at| at
                    .set(slopes, at.of(slopes) - at.of(weights) * at.splat(total)));
            });
        },
    );
}
