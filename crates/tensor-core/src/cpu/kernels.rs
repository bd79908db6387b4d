//! Routes each primitive to its CPU kernel.

use std::any::Any;

use super::simd::Scalar;
use super::{
    attention, conv, copy, gemm, index, map, mask, mixed, norm, pool, random, recurrent, reduce, scan,
    softmax, sort, triangle,
};
use crate::formula::{Comparison, Map};
use crate::fused::{Attention, Convolution, Norm, Pooling, Recurrence, RecurrenceGradients};
use crate::kernels::{
    Arithmetic, Distribution, Fold, Images, Masks, Movement, ProductForm, Ranks, Sequences, SoftmaxForm,
};
use crate::layout::Layout;
use crate::{DType, Element, Result, Tensor};

pub struct Cpu;

impl<T: Element> Movement<T> for Cpu {
    fn copy(&self, source: &Tensor<T>, target: &mut Tensor<T>, region: &Layout) {
        copy::copy(source.storage(), source.layout(), target.storage_mut(), region);
    }

    fn join(&self, parts: &[&Tensor<T>], dim: usize, target: &mut Tensor<T>) {
        copy::join(parts, dim, target);
    }

    fn cast(&self, x: &Tensor<T>, dtype: DType) -> Result<Box<dyn Any>> {
        mixed::cast(x, dtype)
    }

    fn compare(&self, op: Comparison, operands: [&Tensor<T>; 2], shape: &[usize]) -> Result<Tensor<bool>> {
        mixed::compare(op, operands, shape)
    }

    fn select(&self, mask: &Tensor<bool>, choices: [&Tensor<T>; 2], shape: &[usize]) -> Result<Tensor<T>> {
        mixed::select(mask, choices, shape)
    }

    fn triangle(&self, x: &Tensor<T>, diagonal: isize, keeps_upper: bool) -> Result<Tensor<T>> {
        triangle::triangle(x, diagonal, keeps_upper)
    }

    fn gather(&self, x: &Tensor<T>, dim: usize, index: &Tensor<i64>) -> Result<Option<Tensor<T>>> {
        index::gather(x, dim, index)
    }

    fn rank_rows(&self, x: &Tensor<T>, wanted: Ranks) -> Result<Tensor<i64>> {
        sort::rank_rows(x, wanted)
    }
}

impl Masks for Cpu {
    fn count_true(&self, mask: &Tensor<bool>) -> Result<usize> {
        Ok(mask::count(mask.dense()?.dense_values()))
    }

    fn true_positions(&self, mask: &Tensor<bool>) -> Result<Tensor<i64>> {
        mask::true_positions(mask.try_contiguous()?.dense_values())
    }

    fn unravel(&self, positions: &Tensor<i64>, shape: &[usize]) -> Result<Tensor<i64>> {
        mask::unravel(positions.try_contiguous()?.dense_values(), shape)
    }
}

impl<T: Scalar> Arithmetic<T> for Cpu {
    fn map(&self, op: Map, inputs: &[&Tensor<T>], shape: &[usize]) -> Result<Tensor<T>> {
        map::map(op, inputs, shape)
    }

    fn update(&self, op: Map, targets: &mut [&mut Tensor<T>], inputs: &[&Tensor<T>]) -> Result<()> {
        map::update(op, targets, inputs)
    }

    fn random(&self, distribution: Distribution, shape: &[usize]) -> Result<Tensor<T>> {
        random::random(distribution, shape)
    }

    fn reduce(
        &self,
        op: Fold,
        x: &Tensor<T>,
        centres: Option<&Tensor<T>>,
        dims: &[usize],
        shape: &[usize],
    ) -> Result<Tensor<T>> {
        reduce::reduce(op, x, centres, dims, shape)
    }

    fn matmul(
        &self,
        form: ProductForm,
        operands: [&Tensor<T>; 2],
        bias: Option<&Tensor<T>>,
    ) -> Result<Tensor<T>> {
        gemm::batched(form, operands, bias)
    }

    fn scatter_add(
        &self,
        target: &mut Tensor<T>,
        dim: usize,
        index: &Tensor<i64>,
        source: &Tensor<T>,
    ) -> bool {
        index::scatter_add(target, dim, index, source)
    }

    fn pick(&self, x: &Tensor<T>, labels: &Tensor<i64>, ignored: i64) -> Result<Tensor<T>> {
        index::pick(x, labels, ignored)
    }

    fn cumsum(&self, x: &Tensor<T>, dim: usize) -> Result<Tensor<T>> {
        scan::cumsum(x, dim)
    }

    fn softmax_rows(&self, form: SoftmaxForm, x: &Tensor<T>) -> Result<Tensor<T>> {
        softmax::forward(form, x)
    }

    fn softmax_rows_gradient(&self, form: SoftmaxForm, y: &Tensor<T>, grad: &Tensor<T>) -> Result<Tensor<T>> {
        softmax::gradient(form, y, grad)
    }

    fn normalize(
        &self,
        norm: &mut Norm<T>,
        x: &Tensor<T>,
        weight: &Tensor<T>,
        bias: &Tensor<T>,
    ) -> Result<Tensor<T>> {
        norm::forward(norm, x, weight, bias)
    }

    fn normalize_gradients(
        &self,
        norm: &Norm<T>,
        grad: &Tensor<T>,
        x: &Tensor<T>,
        weight: &Tensor<T>,
    ) -> Result<[Tensor<T>; 3]> {
        norm::gradients(norm, grad, x, weight)
    }

    fn cross_entropy(
        &self,
        logits: &Tensor<T>,
        labels: &Tensor<i64>,
        ignored: i64,
    ) -> Result<[Tensor<T>; 2]> {
        softmax::cross_entropy(logits, labels, ignored)
    }
}

impl<T: Scalar> Images<T> for Cpu {
    fn convolve(
        &self,
        conv: &Convolution,
        input: &Tensor<T>,
        weight: &Tensor<T>,
        bias: Option<&Tensor<T>>,
        output: &mut Tensor<T>,
    ) {
        let bias = bias.map(Tensor::dense_values);
        conv::output(conv, input, weight.dense_values(), bias, output.storage_mut());
    }

    fn convolve_transposed(
        &self,
        conv: &Convolution,
        output: &Tensor<T>,
        weight: &Tensor<T>,
        input: &mut Tensor<T>,
    ) {
        conv::input(conv, output.dense_values(), weight.dense_values(), input.storage_mut());
    }

    fn correlate(
        &self,
        conv: &Convolution,
        input: &Tensor<T>,
        output: &Tensor<T>,
        weight: &mut Tensor<T>,
    ) -> Result<()> {
        conv::weight(conv, input, output.dense_values(), weight.storage_mut())
    }

    fn pool_max(
        &self,
        pooling: &Pooling<T>,
        input: &Tensor<T>,
        output: &mut Tensor<T>,
        winners: Option<&mut Tensor<T>>,
    ) {
        pool::max(pooling, input.dense_values(), output.storage_mut(), winners.map(Tensor::storage_mut));
    }

    fn pool(&self, pooling: &Pooling<T>, input: &Tensor<T>, output: &mut Tensor<T>) {
        pool::output(pooling, input.dense_values(), output.storage_mut());
    }

    fn unpool(&self, pooling: &Pooling<T>, output: &Tensor<T>, input: &mut Tensor<T>) {
        pool::input(pooling, output.dense_values(), input.storage_mut());
    }
}

impl<T: Scalar> Sequences<T> for Cpu {
    fn attend(&self, attention: &Attention<T>, output: &mut Tensor<T>, weights: Option<&mut Tensor<T>>) {
        attention::forward(attention, output, weights);
    }

    fn attend_backward(
        &self,
        attention: &Attention<T>,
        grad: &Tensor<T>,
        gradients: &mut [Tensor<T>],
        scores_grad: Option<&mut Tensor<T>>,
    ) {
        attention::backward(attention, grad, gradients, scores_grad);
    }

    fn recur(
        &self,
        recurrence: &mut Recurrence<T>,
        projected: &Tensor<T>,
        bias: Option<&Tensor<T>>,
        state: &Tensor<T>,
    ) -> Result<Tensor<T>> {
        recurrent::forward(
            recurrence,
            projected.dense_values(),
            bias.map(Tensor::dense_values),
            state.dense_values(),
        )
    }

    fn recur_backward(&self, recurrence: &Recurrence<T>, grad: &Tensor<T>) -> Result<RecurrenceGradients<T>> {
        recurrent::backward(recurrence, grad.dense_values())
    }
}
