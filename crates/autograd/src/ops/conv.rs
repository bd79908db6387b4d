//! Convolution. Its three products are each other's derivatives, so it has every order.

use std::sync::Arc;

use tensor_core::fused::{Convolution, Window};
use tensor_core::{Float, Result, ensure};

use crate::Variable;
use crate::graph::Op;

impl<T: Float> Variable<T> {
    /// Convolves `[N, C, H, W]` with a weight `[filters, C / groups, kh, kw]` and adds a bias `[filters]`.
    pub fn conv2d(&self, weight: &Self, bias: Option<&Self>, window: Window, groups: usize) -> Result<Self> {
        let conv = Convolution::new("conv2d", self.shape(), weight.shape(), window, groups)?;
        output(&Arc::new(conv), self, weight, bias)
    }

    /// The transpose of [`conv2d`](Self::conv2d), for `[N, C, H, W]`, a weight `[C, out / groups, kh, kw]`
    /// and a bias `[out]`. `output_padding` adds to the result's height and width.
    pub fn conv_transpose2d(
        &self,
        weight: &Self,
        bias: Option<&Self>,
        window: Window,
        groups: usize,
        output_padding: [usize; 2],
    ) -> Result<Self> {
        let conv = Convolution::giving(
            "conv_transpose2d",
            self.shape(),
            weight.shape(),
            window,
            groups,
            output_padding,
        )?;
        let result = input(&Arc::new(conv), self, weight)?;
        let Some(bias) = bias else { return Ok(result) };
        let channels = result.shape()[1];
        ensure!(
            bias.shape() == [channels],
            Shape,
            "conv_transpose2d: expected a bias of shape [{channels}], got {:?}",
            bias.shape()
        );
        result.try_add(&bias.reshape([channels, 1, 1])?)
    }
}

fn output<T: Float>(
    conv: &Arc<Convolution>,
    x: &Variable<T>,
    w: &Variable<T>,
    bias: Option<&Variable<T>>,
) -> Result<Variable<T>> {
    let (conv, x, w) = (Arc::clone(conv), x.snapshot(), w.snapshot());
    let y = conv.output(&x.tensor(), &w.tensor(), bias.map(Variable::tensor).as_deref())?;
    Ok(Op::with_optional(conv.name(), [Some(&x), Some(&w), bias]).record(y, move |grad, inputs| {
        inputs.set(0, || input(&conv, &grad, &w))?;
        inputs.set(1, || weight(&conv, &x, &grad))?;
        inputs.set(2, || grad.permute([0, 2, 3, 1]))
    }))
}

fn input<T: Float>(conv: &Arc<Convolution>, y: &Variable<T>, w: &Variable<T>) -> Result<Variable<T>> {
    let (conv, y, w) = (Arc::clone(conv), y.snapshot(), w.snapshot());
    let x = conv.input(&y.tensor(), &w.tensor())?;
    Ok(Op::new(conv.name(), [&y, &w]).record(x, move |grad, inputs| {
        inputs.set(0, || output(&conv, &grad, &w, None))?;
        inputs.set(1, || weight(&conv, &grad, &y))
    }))
}

fn weight<T: Float>(conv: &Arc<Convolution>, x: &Variable<T>, y: &Variable<T>) -> Result<Variable<T>> {
    let (conv, x, y) = (Arc::clone(conv), x.snapshot(), y.snapshot());
    let w = conv.weight(&x.tensor(), &y.tensor())?;
    Ok(Op::new(conv.name(), [&x, &y]).record(w, move |grad, inputs| {
        inputs.set(0, || input(&conv, &y, &grad))?;
        inputs.set(1, || output(&conv, &x, &grad, None))
    }))
}
