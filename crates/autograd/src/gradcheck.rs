//! Checks derivatives against central differences.

use tensor_core::{Generator, Result, Tensor, ensure};

use crate::{Variable, enable_grad, grad, gradients};

const STEP: f64 = 1e-6;
const TOLERANCE: f64 = 1e-6;

/// Checks the gradient of `function` with respect to each of the parameters in `inputs`.
///
/// The result is reduced with fixed random weights, and each element of each input is moved by
/// ±1e-6. Returns the worst `|analytic - numeric| / (1 + |numeric|)`, or a `Graph` error that names
/// the element if that passes 1e-6. Every call of `function` draws the same random numbers, and the
/// inputs end as they began.
pub fn gradcheck(inputs: &[&Variable<f64>], function: impl Fn() -> Result<Variable<f64>>) -> Result<f64> {
    let function = repeatable(function);
    let weights = Variable::constant(random_weights(function()?.shape(), 0)?);
    compare(inputs, || Ok(function()?.try_mul(&weights)?.sum()))
}

/// [`gradcheck`] for second derivatives, those with respect to the upstream gradient included.
pub fn gradgradcheck(inputs: &[&Variable<f64>], function: impl Fn() -> Result<Variable<f64>>) -> Result<f64> {
    let function = repeatable(function);
    let upstream = Variable::parameter(random_weights(function()?.shape(), 0)?);
    let weighted = || Ok(function()?.try_mul(&upstream)?.sum());

    // An op may have a fused rule and a recorded one, so the recorded one is checked by value too.
    let recorded = enable_grad(|| grad(&weighted()?, inputs))?;
    let first_order = worst_error(inputs, recorded.iter().map(Variable::value).collect(), weighted)?;
    let second_order = compare(&[inputs, &[&upstream]].concat(), || {
        let mut total = Variable::from(Tensor::scalar(0.0));
        for (seed, gradient) in (1..).zip(grad(&weighted()?, inputs)?) {
            total = total + gradient.try_mul(&random_weights(gradient.shape(), seed)?.into())?.sum();
        }
        Ok(total)
    });
    Ok(first_order.max(second_order.map_err(|error| error.context("second order"))?))
}

/// `function`, recording, and with the thread's generator put back before each call.
fn repeatable(function: impl Fn() -> Result<Variable<f64>>) -> impl Fn() -> Result<Variable<f64>> {
    let start = Generator::with_current(|generator| generator.state());
    move || {
        Generator::with_current(|generator| *generator = Generator::from_state(&start));
        enable_grad(&function)
    }
}

fn random_weights(shape: &[usize], seed: u64) -> Result<Tensor<f64>> {
    let mut generator = Generator::new(seed);
    Tensor::from_fn(shape, |_| generator.normal())
}

fn compare(inputs: &[&Variable<f64>], scalar: impl Fn() -> Result<Variable<f64>>) -> Result<f64> {
    worst_error(inputs, gradients(&enable_grad(&scalar)?, inputs)?, scalar)
}

fn worst_error(
    inputs: &[&Variable<f64>],
    claimed: Vec<Tensor<f64>>,
    scalar: impl Fn() -> Result<Variable<f64>>,
) -> Result<f64> {
    let mut worst = 0.0_f64;
    for (number, (input, claimed)) in inputs.iter().zip(claimed).enumerate() {
        let original = input.value();
        let value_at = |element: usize, shift: f64| {
            let mut values = original.to_vec();
            values[element] += shift;
            input.set_value(Tensor::from_vec(values, original.shape())?)?;
            let value = enable_grad(&scalar).and_then(|scalar| scalar.item());
            input.set_value(original.clone()).and(value)
        };
        for (element, analytic) in claimed.to_vec().into_iter().enumerate() {
            let numeric = (value_at(element, STEP)? - value_at(element, -STEP)?) / (2.0 * STEP);
            let error = (analytic - numeric).abs() / (1.0 + numeric.abs());
            ensure!(
                error <= TOLERANCE,
                Graph,
                "gradcheck: at element {element} of input {number} the rule gives {analytic:.6e}, \
                 but central differences give {numeric:.6e}"
            );
            worst = worst.max(error);
        }
    }
    Ok(worst)
}
