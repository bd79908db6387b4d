//! Losses between predicted and true numbers.

use autograd::Variable;
use tensor_core::{Float, Result};

use super::reduction::batch_size;
use super::{Reduction, check};
use crate::options::check_positive;

/// The mean of `(prediction - target)²`.
pub fn mse<T: Float>(prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
    MseLoss::new().forward(prediction, target)
}

loss! {
    /// The squared error: [`mse`] with options.
    MseLoss {}
}

impl MseLoss {
    /// The loss of a prediction and a target of the same shape.
    pub fn forward<T: Float>(&self, prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
        check::target_shape("mse", prediction, target)?;
        Ok(self.reduction.apply(prediction.squared_error(target)?))
    }
}

/// The square root of [`mse`]. A perfect prediction has a zero gradient.
pub fn rmse<T: Float>(prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
    RmseLoss::new().forward(prediction, target)
}

loss! {
    /// The square root of [`MseLoss`] with the same reduction: [`rmse`] with options.
    RmseLoss {}
}

impl RmseLoss {
    /// The loss of a prediction and a target of the same shape.
    pub fn forward<T: Float>(&self, prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
        check::target_shape("rmse", prediction, target)?;
        // A norm has a gradient at zero, where that of a square root is infinite.
        let error = prediction.try_sub(target)?;
        Ok(match self.reduction {
            Reduction::Mean => error.norm() / (error.numel() as f64).sqrt(),
            Reduction::BatchMean => error.norm() / batch_size(&error).sqrt(),
            Reduction::Sum => error.norm(),
            Reduction::None => error.abs(),
        })
    }
}

/// The mean of `|prediction - target|`.
pub fn l1<T: Float>(prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
    L1Loss::new().forward(prediction, target)
}

loss! {
    /// The absolute error: [`l1`] with options.
    L1Loss {}
}

impl L1Loss {
    /// The loss of a prediction and a target of the same shape.
    pub fn forward<T: Float>(&self, prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
        check::target_shape("l1", prediction, target)?;
        Ok(self.reduction.apply(prediction.absolute_error(target)?))
    }
}

/// The mean of a loss that is half the squared error up to a distance of 1, and linear beyond.
pub fn huber<T: Float>(prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
    HuberLoss::new().forward(prediction, target)
}

loss! {
    /// A squared error that outliers pull less: [`huber`] with options.
    HuberLoss {
        /// The distance at which the loss turns linear. The default is 1.
        delta: f64 = 1.0 => check_positive,
    }
}

impl HuberLoss {
    /// The loss of a prediction and a target of the same shape.
    pub fn forward<T: Float>(&self, prediction: &Variable<T>, target: &Variable<T>) -> Result<Variable<T>> {
        check::target_shape("huber", prediction, target)?;
        Ok(self.reduction.apply(prediction.huber(target, self.delta)?))
    }
}
