use nn::prelude::*;

/// Each result's error, with its kind, on a line.
macro_rules! errors {
    ($($result:expr),+ $(,)?) => {
        [$(format!("{:?}", $result.map(drop).unwrap_err())),+].join("\n")
    };
}

pub fn input(values: &[f32], shape: impl AsRef<[usize]>) -> Variable {
    Variable::constant(Tensor::from_slice(values, shape).unwrap())
}

pub fn random_input(shape: impl AsRef<[usize]>) -> Variable {
    Variable::constant(Tensor::randn(shape))
}

pub fn names<V>(named: Vec<(String, V)>) -> Vec<String> {
    named.into_iter().map(|(name, _)| name).collect()
}

#[track_caller]
pub fn assert_close(got: &Tensor, expected: &[f32]) {
    let got = got.to_vec();
    assert_eq!(got.len(), expected.len());
    assert!(got.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-5), "{got:?} is not {expected:?}");
}

/// Has parameters, float and integer buffers, and both kinds of layer that have a mode.
pub fn small_model(outputs: usize) -> Result<Sequential> {
    Ok(Sequential::new()
        .add_layer(Linear::new(3, 4)?)
        .add_layer(BatchNorm1d::new(4)?)
        .add_layer(Dropout::new(0.5)?)
        .add_layer(Linear::new(4, outputs)?))
}

/// Two layers with one weight.
pub fn tied_model() -> Result<Sequential> {
    let first: Linear = Linear::builder(2, 2).bias(false).build()?;
    let second = Linear::from_parameters(first.weight().clone(), None)?;
    Ok(Sequential::new().add_layer(first).add_layer(second))
}

/// One step of gradient descent towards random targets.
pub fn train_step(model: &dyn Module, x: &Variable) -> Result<()> {
    model.zero_grad();
    let y = model.forward(x)?;
    (&y - &random_input(y.shape())).square().mean().backward()?;
    for parameter in model.parameters() {
        if let Some(grad) = parameter.grad() {
            parameter.set_value(parameter.value() - grad * 0.1)?;
        }
    }
    Ok(())
}
