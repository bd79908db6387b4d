//! Dropout.

use std::fmt::{self, Display, Formatter};

use crate::options::check_fraction;
use crate::trace::run;
use crate::{Float, Mode, Module, Parameters, Result, Tensor, Variable};

/// In training, zeroes each value with probability `p` and scales the rest by `1 / (1 - p)`.
///
/// In evaluation it gives its input back. The masks come from the calling thread's generator.
#[derive(Debug, Parameters)]
#[parameters(display)]
pub struct Dropout {
    p: f64,
    mode: Mode,
}

impl Dropout {
    /// Dropout with probability `p`, from 0 to 1.
    pub fn new(p: f64) -> Result<Self> {
        check_fraction("Dropout", "p", p)?;
        Ok(Self { p, mode: Mode::default() })
    }

    /// The probability that a value is zeroed in training.
    pub fn p(&self) -> f64 {
        self.p
    }
}

impl<T: Float> Module<T> for Dropout {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        run(self, || {
            if self.p == 0.0 || !self.mode.is_training() {
                return Ok(x.clone());
            }
            let kept = 1.0 - self.p;
            let mask = Tensor::bernoulli(x.shape(), kept, kept.recip())?.to_device(x.device())?;
            x.try_mul(&Variable::from(mask))
        })
    }
}

impl Display for Dropout {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "Dropout(p={})", self.p)
    }
}
