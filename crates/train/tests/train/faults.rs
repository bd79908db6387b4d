use std::cell::RefCell;

use data::{DataLoader, TensorDataset};
use nn::prelude::*;
use optim::{Adam, Sgd};
use train::{Every, Flow, Trainer};

use crate::{assert_fails, regression, restless_model};

#[test]
fn a_nan_input_spoils_neither_weights_nor_statistics_nor_the_checkpoint() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("run.safetensors");
    let x = Tensor::from_fn([12, 3], |index| if index == 30 { f32::NAN } else { (index as f32).sin() })?;
    let model = restless_model()?;
    let last_good = RefCell::new(Vec::new());
    let result = Trainer::builder(&model, Adam::new(model.parameters(), 0.1)?, loss::mse)
        .checkpoint(Every::Steps(1), &path)
        .callback(Every::Steps(1), |_| {
            last_good.replace(model.to_bytes()?);
            Ok(Flow::Continue)
        })
        .silent(true)
        .build()?
        .fit(&mut DataLoader::new(TensorDataset::new(x, Tensor::zeros([12, 1]))?, 4)?, 2);
    assert_fails(result, ErrorKind::NonFinite, "epoch 1, step 3: the loss is NaN");
    assert_eq!(model.to_bytes()?, *last_good.borrow());
    assert_eq!(model.named_int_buffers()[0].1.value().item()?, 2);

    let reloaded = restless_model()?;
    reloaded.load(&path)?;
    assert_eq!(reloaded.to_bytes()?, *last_good.borrow());
    Ok(())
}

/// Takes a step on the loss `of(weight)`, from three weights of zero.
fn step_on(rate: f64, of: fn(&Variable) -> Variable) -> (Result<train::History>, Tensor) {
    let model: Linear = Linear::from_parameters(Variable::parameter(Tensor::zeros([1, 3])), None).unwrap();
    let loss = |_: &Variable, _: &Variable| Ok(of(model.weight()).sum());
    let builder = Trainer::builder(&model, Sgd::new(model.parameters(), rate).unwrap(), loss).silent(true);
    let result = builder.build().unwrap().fit(&mut DataLoader::new(regression(4), 4).unwrap(), 1);
    (result, model.weight().value())
}

#[test]
fn a_gradient_that_is_not_finite_is_named_and_not_applied() {
    let (result, weight) = step_on(0.1, Variable::sqrt);
    assert_fails(result, ErrorKind::NonFinite, "epoch 1, step 1: the gradient of weight is infinite or NaN");
    assert_eq!(weight.to_vec(), [0.0; 3]);
}

#[test]
fn finite_gradients_may_have_an_infinite_sum() {
    assert!(step_on(1e-38, |weight| weight * 3e38).0.is_ok());
}

#[test]
fn a_last_step_that_overflows_is_no_success() {
    let (result, _) = step_on(10.0, |weight| weight * 3e38);
    assert_fails(result, ErrorKind::NonFinite, "end of epoch 1: the value of weight is infinite or NaN");
}

#[test]
fn mistakes_are_placed_in_the_run() -> Result<()> {
    let model: Linear = Linear::new(3, 1)?;
    let sgd = || Sgd::new(model.parameters(), 0.1).unwrap();
    let mut loader = DataLoader::new(regression(8), 4)?;

    let unreduced = |output: &Variable, target: &Variable| output.squared_error(target);
    let result = Trainer::new(&model, sgd(), unreduced)?.fit(&mut loader, 1);
    assert_fails(result, ErrorKind::Shape, "epoch 1, step 1: expected the loss to be one number");

    let blank = TensorDataset::new(Tensor::full([2, 3], f32::NAN), Tensor::zeros([2, 1]))?;
    let result = Trainer::builder(&model, sgd(), loss::mse)
        .validation(blank, 2)
        .silent(true)
        .build()?
        .fit(&mut loader, 1);
    assert_fails(result, ErrorKind::NonFinite, "end of epoch 1: the validation loss is NaN");
    Ok(())
}
