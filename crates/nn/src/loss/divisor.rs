//! What a mean over labels was divided by, for those who combine the means of several batches.

use std::cell::Cell;

/// The divisors of the means that this thread has taken.
#[derive(Clone, Copy)]
enum Seen {
    Nothing,
    Only(f64),
    Several,
}

thread_local! {
    static SEEN: Cell<Seen> = const { Cell::new(Seen::Nothing) };
}

/// Runs `loss`, and also gives the divisor of the [`cross_entropy`](super::cross_entropy) or
/// [`nll`](super::nll) mean in it: the number of labels that count, or their total class weight.
///
/// The means of several batches make the mean of all their labels if each is weighted by its divisor.
/// It is `None` if `loss` took no such mean, or several with different divisors.
///
/// ```
/// use nn::prelude::*;
///
/// let logits: Variable = Tensor::zeros([3, 5]).into();
/// let (_loss, divisor) = loss::with_divisor(|| loss::cross_entropy(&logits, &Tensor::from([4, -100, 0])));
/// assert_eq!(divisor, Some(2.0));
/// ```
pub fn with_divisor<R>(loss: impl FnOnce() -> R) -> (R, Option<f64>) {
    let outer = SEEN.replace(Seen::Nothing);
    let result = loss();
    match SEEN.get() {
        Seen::Nothing => {
            SEEN.set(outer);
            (result, None)
        }
        Seen::Only(divisor) => {
            SEEN.set(outer);
            note(divisor);
            (result, Some(divisor))
        }
        Seen::Several => (result, None),
    }
}

pub(super) fn note(divisor: f64) {
    SEEN.set(match SEEN.get() {
        Seen::Nothing => Seen::Only(divisor),
        Seen::Only(earlier) if earlier == divisor => Seen::Only(divisor),
        _ => Seen::Several,
    });
}
