use insta::assert_snapshot;
use nn::prelude::*;

use crate::support::{random_input, small_model, tied_model};

#[test]
fn a_linear_summary_is_one_line() -> Result<()> {
    let layer: Linear = Linear::new(784, 128)?;
    assert_eq!(layer.summary(), "Linear(in=784, out=128, bias=true) [100480 params]");
    assert_eq!(Relu.summary(), "Relu [0 params]");
    Ok(())
}

#[test]
fn every_layer() -> Result<()> {
    let layers: &[&dyn Module] = &[
        &Linear::new(3, 2)?,
        &Linear::builder(3, 2).bias(false).build()?,
        &Identity,
        &Flatten,
        &Relu,
        &Relu6,
        &Tanh,
        &Sigmoid,
        &LogSigmoid,
        &Gelu,
        &GeluTanh,
        &Silu,
        &Mish,
        &HardSigmoid,
        &HardSwish,
        &LeakyRelu::new()?,
        &Elu::new()?,
        &Softplus::new()?,
        &Softmax::new(-1)?,
        &LogSoftmax::new(1)?,
        &Dropout::new(0.25)?,
        &BatchNorm1d::new(4)?,
        &BatchNorm1d::builder(4).momentum(None).build()?,
        &BatchNorm2d::builder(4).affine(false).track_running_stats(false).build()?,
        &LayerNorm::new([2, 4])?,
        &LayerNorm::builder([4]).bias(false).eps(1e-12).build()?,
        &RmsNorm::new([4])?,
        &GroupNorm::new(2, 4)?,
        &Lambda::new(|x| Ok(x.exp())),
        &Hooked::new(Linear::new(3, 2)?),
        &Residual::new(Linear::new(2, 2)?),
        &Sequential::new(),
    ];
    assert_snapshot!(layers.iter().map(Layer::summary).collect::<Vec<_>>().join("\n"));
    Ok(())
}

#[test]
fn nested_frozen_and_tied() -> Result<()> {
    let model = Sequential::new().add_layer(small_model(2)?).add_layer(tied_model()?);
    model.freeze_named("0.0")?;
    assert_snapshot!(model.summary());
    Ok(())
}

#[derive(Parameters)]
struct Bottleneck {
    down: Linear,
    up: Linear,
    activation: Gelu,
    unused: Option<Linear>,
}

impl Module for Bottleneck {
    fn forward(&self, x: &Variable) -> Result<Variable> {
        let hidden = self.activation.forward(&self.down.forward(x)?)?;
        self.activation.forward(&self.up.forward(&hidden)?)
    }
}

#[test]
fn output_shapes() -> Result<()> {
    let block = Bottleneck {
        down: Linear::new(3, 2)?,
        up: Linear::new(2, 3)?,
        activation: Gelu,
        unused: Some(Linear::new(1, 1)?),
    };
    let model = Sequential::new()
        .add_layer(Relu)
        .add_layer(Flatten)
        .add_layer(Hooked::new(Linear::new(8, 3)?))
        .add_layer(Relu)
        .add_layer(Residual::new(block))
        .add_layer(small_model(7)?);
    let before = model.to_bytes()?;
    assert_snapshot!(model.summary_for(&random_input([1, 2, 4]))?);
    assert!(model.summary_for(&random_input([1, 5])).is_err());
    assert!(model.is_training());
    assert_eq!(model.to_bytes()?, before);
    Ok(())
}
