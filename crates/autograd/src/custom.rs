//! Ops with a backward rule of the user's own.

use tensor_core::{Float, Result, Tensor, ensure};

use crate::Variable;
use crate::graph::{Inputs, Op};

/// What a custom backward rule is given.
#[derive(Debug)]
#[non_exhaustive]
pub struct Context<T: Float = f32> {
    /// The gradient of the op's result.
    pub grad: Variable<T>,
    /// The inputs, with the values that they had when the op was recorded.
    pub inputs: Vec<Variable<T>>,
    /// The op's result.
    pub output: Variable<T>,
    /// Whether each input's gradient is wanted. The rule may skip the others.
    pub needs_grad: Vec<bool>,
}

/// Records `value` as the result of an op on `inputs`.
///
/// `rule` returns one gradient for each input, or `None` for a zero one. A gradient has its input's
/// shape, or a shape that the input broadcasts to. Differentiating the rule itself is a `Graph`
/// error: [`differentiable_custom_op`] allows it. Check a rule with [`gradcheck`](crate::gradcheck).
///
/// ```
/// use autograd::{Tensor, Variable, custom_op, gradcheck};
///
/// fn cube(x: &Variable<f64>) -> Variable<f64> {
///     custom_op("cube", &[x], x.value().powf(3.0), |op| {
///         Ok(vec![Some(&op.grad * op.inputs[0].square() * 3.0)])
///     })
/// }
///
/// let x = Variable::parameter(Tensor::randn([5]));
/// gradcheck(&[&x], || Ok(cube(&x)))?;
/// # Ok::<(), autograd::Error>(())
/// ```
pub fn custom_op<T: Float>(
    name: &'static str,
    inputs: &[&Variable<T>],
    value: Tensor<T>,
    rule: impl Fn(&Context<T>) -> Result<Vec<Option<Variable<T>>>> + Send + Sync + 'static,
) -> Variable<T> {
    Op::new(name, inputs.iter().copied()).record_first_order(value.clone(), adapt(inputs, value, rule))
}

/// [`custom_op`] for a rule that is differentiable: one that computes from the variables in its
/// [`Context`] alone, without detaching them.
pub fn differentiable_custom_op<T: Float>(
    name: &'static str,
    inputs: &[&Variable<T>],
    value: Tensor<T>,
    rule: impl Fn(&Context<T>) -> Result<Vec<Option<Variable<T>>>> + Send + Sync + 'static,
) -> Variable<T> {
    Op::new(name, inputs.iter().copied()).record(value.clone(), adapt(inputs, value, rule))
}

fn adapt<T: Float, R: Fn(&Context<T>) -> Result<Vec<Option<Variable<T>>>>>(
    arguments: &[&Variable<T>],
    value: Tensor<T>,
    rule: R,
) -> impl Fn(Variable<T>, &mut Inputs<'_, T>) -> Result<()> + use<T, R> {
    let saved: Vec<_> = arguments.iter().map(|argument| argument.snapshot()).collect();
    move |grad, inputs| {
        let needs_grad = (0..saved.len()).map(|input| inputs.wants(input)).collect();
        let gradients =
            rule(&Context { grad, inputs: saved.clone(), output: inputs.output(&value), needs_grad })?;
        let (needed, given) = (saved.len(), gradients.len());
        ensure!(needed == given, Graph, "expected the rule to return {needed} gradients, got {given}");
        for (input, gradient) in gradients.into_iter().enumerate() {
            if let Some(gradient) = gradient {
                inputs.set(input, || Ok(gradient))?;
            }
        }
        Ok(())
    }
}
