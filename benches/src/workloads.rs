//! The workloads, written with the public API as a user would write them.
//!
//! A training step is zero-grad, forward, loss, backward and update, in `f32`, on random inputs.

use std::hint::black_box;

use nn::prelude::*;
use optim::{Adam, AdamW, Optimizer};

use crate::method::{self, BATCHES, Mlp, Step, Workload};

/// Every workload, by name.
pub const WORKLOADS: &[Workload] = &[
    ("tiny", tiny),
    ("housing", housing),
    ("mnist", mnist),
    ("wide", wide),
    ("infer1", infer1),
    ("cnn", cnn),
    ("encoder", encoder),
    ("lstm", lstm),
];

const LEARNING_RATE: f64 = 1e-3;
const CLASSES: usize = 10;

/// The training step of an MLP of any size.
pub fn any_mlp(design: &Mlp) -> method::Result<Step> {
    if design.double { regress::<f64>(design) } else { regress::<f32>(design) }
}

fn regress<T: Float>(design: &Mlp) -> method::Result<Step> {
    let model = mlp::<T>(&design.widths)?;
    let adam = Adam::new(model.parameters(), LEARNING_RATE)?;
    let [inputs, targets] = design.shapes().map(|shape| normal_batches::<T>(&shape));
    Ok(train(model, adam, inputs, targets, loss::mse))
}

fn tiny() -> method::Result<Step> {
    any_mlp(&Mlp { batch: 32, widths: vec![16, 32, 32, 1], double: false })
}

fn housing() -> method::Result<Step> {
    let model: Sequential = Sequential::new()
        .add_layer(Linear::new(8, 128)?)
        .add_layer(BatchNorm1d::new(128)?)
        .add_layer(Relu)
        .add_layer(Linear::new(128, 64)?)
        .add_layer(Relu)
        .add_layer(Linear::new(64, 1)?);
    let adamw = AdamW::new(model.parameters(), LEARNING_RATE)?;
    Ok(train(model, adamw, normal_batches(&[128, 8]), normal_batches(&[128, 1]), loss::huber))
}

fn mnist() -> method::Result<Step> {
    classify(mlp::<f32>(&[784, 128, CLASSES])?, &[64, 784])
}

fn wide() -> method::Result<Step> {
    classify(mlp::<f32>(&[1024, 1024, 1024, CLASSES])?, &[256, 1024])
}

fn infer1() -> method::Result<Step> {
    let model: Sequential = mlp(&[784, 128, CLASSES])?;
    model.eval();
    let inputs = normal_batches(&[1, 784]);
    Ok(Box::new(move |batch| {
        black_box(no_grad(|| model.forward(&inputs[batch]))?);
        Ok(())
    }))
}

fn cnn() -> method::Result<Step> {
    let model: Sequential = Sequential::new()
        .add_layer(Conv2d::builder(1, 16, 3).padding(1).build()?)
        .add_layer(Relu)
        .add_layer(MaxPool2d::new(2)?)
        .add_layer(Conv2d::builder(16, 32, 3).padding(1).build()?)
        .add_layer(Relu)
        .add_layer(MaxPool2d::new(2)?)
        .add_layer(Flatten)
        .add_layer(Linear::new(32 * 7 * 7, CLASSES)?);
    classify(model, &[64, 1, 28, 28])
}

fn encoder() -> method::Result<Step> {
    let layer =
        || TransformerEncoderLayer::builder(128, 4).feed_forward(512).activation(Gelu).dropout(0.0).build();
    let model: Sequential = Sequential::new()
        .add_layer(layer()?)
        .add_layer(layer()?)
        .add_layer(Lambda::new(|x| x.mean_dim(1)))
        .add_layer(Linear::new(128, CLASSES)?);
    classify(model, &[16, 64, 128])
}

fn lstm() -> method::Result<Step> {
    const STEPS: usize = 50;
    let model: Sequential = Sequential::new()
        .add_layer(Lstm::new(32, 128)?)
        .add_layer(Lambda::new(|outputs| outputs.select(1, STEPS - 1)))
        .add_layer(Linear::new(128, CLASSES)?);
    classify(model, &[32, STEPS, 32])
}

/// Linear layers of the given widths, with a ReLU between each and the next.
pub fn mlp<T: Float>(widths: &[usize]) -> Result<Sequential<T>> {
    let mut model = Sequential::new().add_layer(Linear::new(widths[0], widths[1])?);
    for pair in widths[1..].windows(2) {
        model = model.add_layer(Relu).add_layer(Linear::new(pair[0], pair[1])?);
    }
    Ok(model)
}

/// Trains `model` with Adam and cross-entropy, on inputs of the given shape.
fn classify(model: impl Module + 'static, shape: &[usize]) -> method::Result<Step> {
    let adam = Adam::new(model.parameters(), LEARNING_RATE)?;
    let labels =
        (0..BATCHES).map(|_| Tensor::randint(0, CLASSES as i64, [shape[0]])).collect::<Result<_>>()?;
    Ok(train(model, adam, normal_batches(shape), labels, loss::cross_entropy))
}

fn train<T: Float, Target: 'static>(
    model: impl Module<T> + 'static,
    mut optimizer: impl Optimizer<T> + 'static,
    inputs: Vec<Variable<T>>,
    targets: Vec<Target>,
    loss: fn(&Variable<T>, &Target) -> Result<Variable<T>>,
) -> Step {
    Box::new(move |batch| {
        optimizer.zero_grad();
        loss(&model.forward(&inputs[batch])?, &targets[batch])?.backward()?;
        Ok(optimizer.step()?)
    })
}

fn normal_batches<T: Float>(shape: &[usize]) -> Vec<Variable<T>> {
    (0..BATCHES).map(|_| Variable::constant(Tensor::randn(shape))).collect()
}
