//! The trainer against hand-written loops, and against everything that can end a run.

#[cfg(feature = "mpi")]
mod distributed;
mod faults;
mod fit;
mod formats;
mod history;
mod metrics;
mod padding;
mod process;
mod resume;
#[cfg(target_os = "linux")]
mod saving;

use std::fmt::Debug;

use data::TensorDataset;
use nn::prelude::*;

/// Rows of three inputs, whose target is a noisy sum of them.
fn regression<T: Float>(rows: usize) -> TensorDataset<Tensor<T>, Tensor<T>> {
    let x = Tensor::randn([rows, 3]);
    TensorDataset::new(x.clone(), x.sum_keepdim(1).unwrap() + Tensor::randn([rows, 1]) * 0.5).unwrap()
}

/// A model for [`regression`] with running statistics and random masks.
fn restless_model() -> Result<Sequential> {
    Ok(Sequential::new()
        .add_layer(Linear::new(3, 8)?)
        .add_layer(BatchNorm1d::new(8)?)
        .add_layer(Relu)
        .add_layer(Dropout::new(0.2)?)
        .add_layer(Linear::new(8, 1)?))
}

#[track_caller]
fn assert_fails(result: Result<impl Debug>, kind: ErrorKind, cause: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(cause), "{error:?}");
}
