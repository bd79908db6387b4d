//! Pooling. Once a maximum has chosen its winners it is linear, and its derivative is its transpose.

use std::sync::Arc;

use tensor_core::fused::{PoolOptions, Pooling};
use tensor_core::{Float, Reduction, Result, Tensor};

use crate::graph::Op;
use crate::{Variable, is_grad_enabled};

impl<T: Float> Variable<T> {
    /// The largest value in each window of `[N, C, H, W]`. The first of equals gets the gradient.
    pub fn max_pool2d(&self, options: PoolOptions) -> Result<Self> {
        if !(is_grad_enabled() && self.requires_grad()) {
            return Ok(Pooling::max_values("max_pool2d", &self.tensor(), options)?.into());
        }
        let (value, pooling) = Pooling::max("max_pool2d", &self.tensor(), options)?;
        Ok(record_output(Arc::new(pooling), self, value))
    }

    /// The mean of each window of `[N, C, H, W]`.
    pub fn avg_pool2d(&self, options: PoolOptions) -> Result<Self> {
        output(&Arc::new(Pooling::average("avg_pool2d", self.shape(), options)?), self)
    }

    /// Averages `[N, C, H, W]` down to the given height and width.
    pub fn adaptive_avg_pool2d(&self, size: [usize; 2]) -> Result<Self> {
        let pooling = Pooling::adaptive_average("adaptive_avg_pool2d", self.shape(), size)?;
        // A mean is as fast in any memory order, and sums a large image more accurately.
        if size == [1, 1] {
            self.reduce_keepdim(Reduction::Mean, &[2, 3])
        } else {
            output(&Arc::new(pooling), self)
        }
    }
}

fn output<T: Float>(pooling: &Arc<Pooling<T>>, x: &Variable<T>) -> Result<Variable<T>> {
    Ok(record_output(Arc::clone(pooling), x, pooling.output(&x.tensor())?))
}

fn record_output<T: Float>(pooling: Arc<Pooling<T>>, x: &Variable<T>, value: Tensor<T>) -> Variable<T> {
    Op::new(pooling.name(), [x]).record(value, move |grad, inputs| inputs.set(0, || input(&pooling, &grad)))
}

fn input<T: Float>(pooling: &Arc<Pooling<T>>, y: &Variable<T>) -> Result<Variable<T>> {
    let (value, pooling) = (pooling.input(&y.tensor())?, Arc::clone(pooling));
    Ok(Op::new(pooling.name(), [y])
        .record(value, move |grad, inputs| inputs.set(0, || output(&pooling, &grad))))
}
