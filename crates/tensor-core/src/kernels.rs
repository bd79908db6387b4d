//! The primitives that a device implements. Every other op is composed from them, once.
//!
//! The callers in `ops` have checked shapes and dims, and the operands may be any view.

use std::any::Any;

use crate::formula::{Comparison, Map};
use crate::fused::{Attention, Convolution, Norm, Pooling, Recurrence, RecurrenceGradients};
use crate::layout::Layout;
use crate::{DType, Element, Float, Result, Tensor};

/// Kernels that move and compare values, for every element type.
pub trait Movement<T: Element> {
    /// Copies `source` to the elements of `target`'s storage that `region` names.
    fn copy(&self, source: &Tensor<T>, target: &mut Tensor<T>, region: &Layout);

    /// Copies `parts` to their places along `dim` of a new dense `target`, which they fill.
    fn join(&self, parts: &[&Tensor<T>], dim: usize, target: &mut Tensor<T>);

    /// Returns a boxed `Tensor` of the element type `dtype`.
    fn cast(&self, x: &Tensor<T>, dtype: DType) -> Result<Box<dyn Any>>;

    fn compare(&self, op: Comparison, operands: [&Tensor<T>; 2], shape: &[usize]) -> Result<Tensor<bool>>;

    fn select(&self, mask: &Tensor<bool>, choices: [&Tensor<T>; 2], shape: &[usize]) -> Result<Tensor<T>>;

    /// Keeps the last two dims of `x`, which is not empty, from `diagonal` up, or else below it.
    fn triangle(&self, x: &Tensor<T>, diagonal: isize, keeps_upper: bool) -> Result<Tensor<T>>;

    /// `None` if an index is out of range.
    fn gather(&self, x: &Tensor<T>, dim: usize, index: &Tensor<i64>) -> Result<Option<Tensor<T>>>;

    /// Where some values of each row stand. The sort is stable, and NaN is larger than everything.
    fn rank_rows(&self, x: &Tensor<T>, wanted: Ranks) -> Result<Tensor<i64>>;
}

/// Kernels that search masks.
pub trait Masks {
    fn count_true(&self, mask: &Tensor<bool>) -> Result<usize>;

    /// The row-major position of each true value.
    fn true_positions(&self, mask: &Tensor<bool>) -> Result<Tensor<i64>>;

    /// The indices `[count, rank]` that rising row-major positions have in `shape`.
    fn unravel(&self, positions: &Tensor<i64>, shape: &[usize]) -> Result<Tensor<i64>>;
}

/// Kernels that compute, for `f32` and `f64`.
pub trait Arithmetic<T: Float>: Images<T> + Sequences<T> {
    /// Applies a formula with one result to inputs that broadcast to `shape`.
    fn map(&self, op: Map, inputs: &[&Tensor<T>], shape: &[usize]) -> Result<Tensor<T>>;

    /// Replaces `targets` by a formula of `targets` and then `inputs`.
    fn update(&self, op: Map, targets: &mut [&mut Tensor<T>], inputs: &[&Tensor<T>]) -> Result<()>;

    /// Draws from the calling thread's generator.
    fn random(&self, distribution: Distribution, shape: &[usize]) -> Result<Tensor<T>>;

    /// Folds `dims` away. The values that remain take `shape`.
    ///
    /// Squares are taken about `centres`, which has the shape of `x` with `dims` at size 1.
    fn reduce(
        &self,
        op: Fold,
        x: &Tensor<T>,
        centres: Option<&Tensor<T>>,
        dims: &[usize],
        shape: &[usize],
    ) -> Result<Tensor<T>>;

    /// `[..., m, k] × [..., k, n] + [n]`, where the operands have the same leading dims.
    fn matmul(
        &self,
        form: ProductForm,
        operands: [&Tensor<T>; 2],
        bias: Option<&Tensor<T>>,
    ) -> Result<Tensor<T>>;

    /// Adds into a new contiguous `target`, and returns whether every index was in range.
    fn scatter_add(
        &self,
        target: &mut Tensor<T>,
        dim: usize,
        index: &Tensor<i64>,
        source: &Tensor<T>,
    ) -> bool;

    /// The value of each row of `[rows, classes]` at its label, or zero where that is `ignored`.
    fn pick(&self, x: &Tensor<T>, labels: &Tensor<i64>, ignored: i64) -> Result<Tensor<T>>;

    fn cumsum(&self, x: &Tensor<T>, dim: usize) -> Result<Tensor<T>>;

    fn softmax_rows(&self, form: SoftmaxForm, x: &Tensor<T>) -> Result<Tensor<T>>;

    fn softmax_rows_gradient(&self, form: SoftmaxForm, y: &Tensor<T>, grad: &Tensor<T>) -> Result<Tensor<T>>;

    /// Stores the moments in `norm`, unless they are given. The weight and bias are contiguous.
    fn normalize(
        &self,
        norm: &mut Norm<T>,
        x: &Tensor<T>,
        weight: &Tensor<T>,
        bias: &Tensor<T>,
    ) -> Result<Tensor<T>>;

    fn normalize_gradients(
        &self,
        norm: &Norm<T>,
        grad: &Tensor<T>,
        x: &Tensor<T>,
        weight: &Tensor<T>,
    ) -> Result<[Tensor<T>; 3]>;

    /// The loss of each row of `[rows, classes]`, and its derivative. The `ignored` label gives zeros.
    fn cross_entropy(&self, logits: &Tensor<T>, labels: &Tensor<i64>, ignored: i64)
    -> Result<[Tensor<T>; 2]>;
}

/// Convolution and pooling. Operands and results are dense, in the memory order of their op.
pub trait Images<T: Float> {
    fn convolve(
        &self,
        conv: &Convolution,
        input: &Tensor<T>,
        weight: &Tensor<T>,
        bias: Option<&Tensor<T>>,
        output: &mut Tensor<T>,
    );

    fn convolve_transposed(
        &self,
        conv: &Convolution,
        output: &Tensor<T>,
        weight: &Tensor<T>,
        input: &mut Tensor<T>,
    );

    fn correlate(
        &self,
        conv: &Convolution,
        input: &Tensor<T>,
        output: &Tensor<T>,
        weight: &mut Tensor<T>,
    ) -> Result<()>;

    /// Writes the largest values, and the numbers of their taps.
    fn pool_max(
        &self,
        pooling: &Pooling<T>,
        input: &Tensor<T>,
        output: &mut Tensor<T>,
        winners: Option<&mut Tensor<T>>,
    );

    fn pool(&self, pooling: &Pooling<T>, input: &Tensor<T>, output: &mut Tensor<T>);

    fn unpool(&self, pooling: &Pooling<T>, output: &Tensor<T>, input: &mut Tensor<T>);
}

/// Attention and recurrence.
pub trait Sequences<T: Float> {
    fn attend(&self, attention: &Attention<T>, output: &mut Tensor<T>, weights: Option<&mut Tensor<T>>);

    /// `gradients` are those of the queries, the keys and the values, or one with the heads of all three.
    fn attend_backward(
        &self,
        attention: &Attention<T>,
        grad: &Tensor<T>,
        gradients: &mut [Tensor<T>],
        scores_grad: Option<&mut Tensor<T>>,
    );

    /// Fills in what `recurrence` saves. The other operands are contiguous.
    fn recur(
        &self,
        recurrence: &mut Recurrence<T>,
        projected: &Tensor<T>,
        bias: Option<&Tensor<T>>,
        state: &Tensor<T>,
    ) -> Result<Tensor<T>>;

    fn recur_backward(&self, recurrence: &Recurrence<T>, grad: &Tensor<T>) -> Result<RecurrenceGradients<T>>;
}

/// How a reduction joins two values. `Max` and `Min` keep NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fold {
    Sum,
    SumOfSquares,
    Product,
    Max,
    Min,
}

/// Which operand of a product has its last two dims swapped. A layer then needs no view for it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProductForm {
    Plain,
    LeftTransposed,
    RightTransposed,
}

/// Which values of a sorted row to find.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ranks {
    /// This many, from the smallest up.
    Smallest(usize),
    /// This many, from the largest down.
    Largest(usize),
    /// The lower middle one, or else the first NaN.
    Median,
}

impl Ranks {
    pub(crate) fn count(self) -> usize {
        match self {
            Self::Smallest(count) | Self::Largest(count) => count,
            Self::Median => 1,
        }
    }
}

/// Whether softmax gives probabilities or their logarithms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SoftmaxForm {
    Plain,
    Log,
}

/// What random values are drawn from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Uniform,
    Normal,
    Bernoulli { probability: f64, value: f64 },
}
