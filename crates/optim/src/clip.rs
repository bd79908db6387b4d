//! Limits on gradients, applied between `backward` and `step`.

use autograd::Variable;
use tensor_core::{Float, Result, Tensor, ensure};

use crate::optimizer::distinct_leaves;

/// Scales the gradients down together, so that their Euclidean norm is at most `max_norm`.
///
/// Returns the norm from before. If that is not finite, the gradients are left as they are.
///
/// ```
/// # use autograd::{Tensor, Variable};
/// let x: Variable = Variable::parameter(Tensor::zeros([2]));
/// x.set_grad(Tensor::from_vec(vec![30.0, 40.0], [2])?)?;
/// assert_eq!(optim::clip_grad_norm(&[x.clone()], 5.0)?, 50.0);
/// assert_eq!(x.grad().unwrap().to_vec(), [3.0, 4.0]);
/// # Ok::<(), optim::Error>(())
/// ```
pub fn clip_grad_norm<T: Float>(parameters: &[Variable<T>], max_norm: f64) -> Result<f64> {
    let gradients = gradients("clip_grad_norm", parameters, max_norm)?;
    let squares = gradients.iter().map(|(_, gradient)| sum_of_squares(gradient));
    let norm = squares.sum::<Result<f64>>()?.sqrt();
    // The small term is PyTorch's.
    let factor = max_norm / (norm + 1e-6);
    if factor < 1.0 && norm.is_finite() {
        for (parameter, gradient) in gradients {
            parameter.set_grad(gradient * factor)?;
        }
    }
    Ok(norm)
}

/// Clamps each element of each gradient to between `-limit` and `limit`.
pub fn clip_grad_value<T: Float>(parameters: &[Variable<T>], limit: f64) -> Result<()> {
    for (parameter, gradient) in gradients("clip_grad_value", parameters, limit)? {
        parameter.set_grad(gradient.clamp(-limit, limit))?;
    }
    Ok(())
}

fn gradients<T: Float>(
    op: &str,
    parameters: &[Variable<T>],
    limit: f64,
) -> Result<Vec<(Variable<T>, Tensor<T>)>> {
    ensure!(limit >= 0.0, InvalidParameter, "{op}: the limit must be at least 0, got {limit}");
    let parameters = distinct_leaves(parameters).map_err(|error| error.context(op))?;
    Ok(parameters.into_iter().filter_map(|leaf| leaf.grad().map(|gradient| (leaf, gradient))).collect())
}

fn sum_of_squares<T: Float>(gradient: &Tensor<T>) -> Result<f64> {
    match gradient.square().sum().item()?.as_f64() {
        // An exploding gradient, which clipping is for, overflows `f32` when it is squared.
        f64::INFINITY => gradient.try_cast::<f64>()?.square().sum().item(),
        sum => Ok(sum),
    }
}
