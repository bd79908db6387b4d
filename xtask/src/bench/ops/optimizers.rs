//! An optimizer's step in the form of a row: the input is the gradient of one parameter.

use std::cell::RefCell;

use autograd::{Float, Result, Tensor, Variable};
use optim::{Adadelta, Adagrad, Adam, AdamW, NAdam, Optimizer, RmsProp, Sgd};

use crate::table::row::Function;
use crate::table::{Row, Sizes, Value};

const RATE: f64 = 1e-3;

/// A row is `"name", |parameters| our optimizer, "PyTorch's class and options";`.
macro_rules! optimizers {
    ($($name:literal, |$parameters:ident| $make:expr, $torch:literal;)+) => {
        vec![$({
            fn build<T: Float>(sizes: Sizes) -> Result<Function<T>> {
                stepper(sizes, |$parameters| $make)
            }
            Row {
                build: (build::<f32>, build::<f64>),
                torch_layer: Some(concat!("Stepper((m, n), torch.optim.", $torch, ")")),
                ..op!(concat!("optimizer ", $name), (gradient: constant("mn", -1.0..1.0))
                    => gradient.clone(), "layer.step(gradient)")
            }
        }),+]
    };
}

/// PyTorch gets its fused kernel wherever it has one.
pub fn rows() -> Vec<Row> {
    optimizers! {
        "Sgd", |p| Sgd::new(p, RATE), "SGD, fused=True";
        "Sgd with momentum", |p| Sgd::builder(p, RATE).momentum(0.9).build(), "SGD, momentum=0.9, fused=True";
        "Adam", |p| Adam::new(p, RATE), "Adam, fused=True";
        "Adam with amsgrad", |p| Adam::builder(p, RATE).amsgrad(true).build(), "Adam, amsgrad=True, fused=True";
        "AdamW", |p| AdamW::new(p, RATE), "AdamW, fused=True";
        "Adagrad", |p| Adagrad::new(p, RATE), "Adagrad, fused=True";
        "Adadelta", |p| Adadelta::new(p, RATE), "Adadelta";
        "NAdam", |p| NAdam::new(p, RATE), "NAdam";
        "RmsProp", |p| RmsProp::new(p, RATE), "RMSprop";
    }
}

fn stepper<T: Float, O: Optimizer<T> + 'static>(
    sizes: Sizes,
    make: fn([Variable<T>; 1]) -> Result<O>,
) -> Result<Function<T>> {
    let weight = Variable::parameter(Tensor::zeros([sizes.m, sizes.n]));
    let optimizer = RefCell::new(make([weight.clone()])?);
    let parameters = vec![("weight".into(), weight.clone())];
    let call = move |arguments: &[Value<T>]| {
        weight.set_grad(arguments[0].variable().value())?;
        optimizer.borrow_mut().step()?;
        Ok(arguments[0].clone())
    };
    Ok(Function { parameters, call: Box::new(call) })
}
