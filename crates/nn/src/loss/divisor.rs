//! What a mean over labels was divided by, for those who combine the means of several batches.

use std::cell::Cell;

thread_local! {
    /// The sum of the divisors since `with_divisor` began.
    static TOTAL: Cell<Option<f64>> = const { Cell::new(None) };
}

/// Runs `loss`, and also gives the divisor of the [`cross_entropy`](super::cross_entropy) or
/// [`nll`](super::nll) mean in it: the number of labels that count, or their total class weight.
///
/// The means of several batches make the mean of all their labels if each is weighted by its divisor.
/// It is `None` if `loss` took no such mean. The divisors of several are added up.
///
/// ```
/// use nn::prelude::*;
///
/// let logits: Variable = Tensor::zeros([3, 5]).into();
/// let (_loss, divisor) = loss::with_divisor(|| loss::cross_entropy(&logits, &Tensor::from([4, -100, 0])));
/// assert_eq!(divisor, Some(2.0));
/// ```
pub fn with_divisor<R>(loss: impl FnOnce() -> R) -> (R, Option<f64>) {
    let outer = TOTAL.take();
    let result = loss();
    let divisor = TOTAL.replace(outer);
    (result, divisor.inspect(|&divisor| note(divisor)))
}

pub(super) fn note(divisor: f64) {
    TOTAL.set(Some(TOTAL.get().unwrap_or(0.0) + divisor));
}
