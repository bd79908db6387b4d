//! One row at one size, type and layout: our timing of it, and its description for `torch_ops.py`.

use std::hint::black_box;
use std::time::Instant;

use autograd::{Float, Result, Tensor, no_grad};
use clap::ValueEnum;
use serde_json::{Value as Json, json};
use tensor_core::Element;

use crate::bench::report::least;
use crate::table::{self, Case, Precision, Row, Sizes, Value};

pub const PASSES: [&str; 2] = ["forward", "with backward"];

const ROUNDS: usize = 3;
/// A call this slow hides the noise by itself, and gets no further rounds.
const SLOW_SECONDS: f64 = 0.03;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Size {
    /// About 100 elements
    Tiny,
    /// About 256 kB
    Cache,
    /// About 100 MB
    Large,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Dtype {
    F32,
    F64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Layout {
    Contiguous,
    Transposed,
    Broadcast,
}

impl Size {
    pub fn elements(self, dtype: Dtype) -> usize {
        let bytes = if dtype == Dtype::F32 { 4 } else { 8 };
        match self {
            Self::Tiny => 100,
            Self::Cache => 256_000 / bytes,
            Self::Large => 100_000_000 / bytes,
        }
    }
}

impl Layout {
    /// Whether the row has an input with enough dims to lie this way.
    pub fn affects(self, row: &Row) -> bool {
        let rank = row.inputs.iter().map(|(_, input)| input.shape.len()).max().unwrap_or_default();
        match self {
            Self::Contiguous => true,
            Self::Transposed => rank > 1,
            Self::Broadcast => rank > 0,
        }
    }
}

pub struct Trial<'a> {
    pub row: &'a Row,
    sizes: Sizes,
    pub size: Size,
    pub dtype: Dtype,
    pub layout: Layout,
    /// Of the inputs and then the parameters.
    pub shapes: String,
    /// The least seconds a call so far, for each of the [`PASSES`].
    ours: [Option<f64>; 2],
    torch: [Option<f64>; 2],
    pub failure: Option<String>,
}

impl<'a> Trial<'a> {
    pub fn new(row: &'a Row, sizes: Sizes, size: Size, dtype: Dtype, layout: Layout) -> Self {
        let shapes = String::new();
        Self { row, sizes, size, dtype, layout, shapes, ours: [None; 2], torch: [None; 2], failure: None }
    }

    /// Each pass that both sides have timed, with our seconds and PyTorch's.
    pub fn times(&self) -> impl Iterator<Item = (&'static str, f64, f64)> {
        (0..PASSES.len()).filter_map(|pass| Some((PASSES[pass], self.ours[pass]?, self.torch[pass]?)))
    }

    pub fn loses(&self) -> bool {
        self.times().any(|(_, ours, torch)| ours > torch)
    }

    /// Returns the request that makes PyTorch do the same, which is null if we failed.
    pub fn time_ours(&mut self, round_seconds: f64) -> Json {
        let request = match self.dtype {
            Dtype::F32 => self.time_in::<f32>(round_seconds),
            Dtype::F64 => self.time_in::<f64>(round_seconds),
        };
        request.map_err(|error| self.failure = Some(format!("Gradine: {error}"))).unwrap_or_default()
    }

    /// The reply is the seconds of each pass, or an error message.
    pub fn record_torch(&mut self, reply: &Json) {
        if let Some(message) = reply.as_str() {
            self.failure = Some(format!("PyTorch: {message}"));
        }
        for (pass, best) in self.torch.iter_mut().enumerate() {
            *best = least([*best, reply[pass].as_f64()]);
        }
    }

    fn time_in<T: Precision>(&mut self, round_seconds: f64) -> Result<Json> {
        let case = self.case::<T>()?;
        let forward =
            no_grad(|| best_seconds(round_seconds, &|| case.run().map(|result| drop(black_box(result)))))?;
        let with_backward = time_with_backward(&case, round_seconds)?;
        self.ours = [least([self.ours[0], Some(forward)]), least([self.ours[1], with_backward])];

        let parameters = case.function.parameters.iter().map(|(_, parameter)| parameter.shape());
        let shapes = case.arguments.iter().map(shape_of).chain(parameters.take(1));
        self.shapes = shapes.map(|shape| format!("{shape:?}")).collect::<Vec<_>>().join(" ");

        let names = self.row.inputs.iter().map(|&(name, _)| name);
        let arguments = names.zip(&case.arguments).map(|(name, value)| Ok((name, describe(value)?)));
        Ok(json!({
            "torch": self.row.torch,
            "layer": self.row.torch_layer,
            "sizes": self.sizes.letters().into_iter().collect::<Json>(),
            "double": self.dtype == Dtype::F64,
            "arguments": arguments.collect::<Result<Json>>()?,
            "backward": with_backward.is_some(),
            "round_seconds": round_seconds,
        }))
    }

    /// The layout is for the inputs alone, since users' parameters are contiguous.
    fn case<T: Precision>(&self) -> Result<Case<T>> {
        let layout = match self.layout {
            Layout::Contiguous => table::Layout::Contiguous,
            Layout::Transposed => table::Layout::Transposed,
            Layout::Broadcast => table::Layout::Expanded,
        };
        let case = self.row.case::<T>(self.sizes, layout)?;
        for (_, parameter) in &case.function.parameters {
            parameter.set_value(parameter.value().contiguous())?;
        }
        Ok(case)
    }
}

pub fn shape_of<T: Float>(value: &Value<T>) -> &[usize] {
    match value {
        Value::Float(variable) => variable.shape(),
        Value::Indices(indices) => indices.shape(),
        Value::Mask(mask) => mask.shape(),
    }
}

/// `None` if the result is not differentiable.
fn time_with_backward<T: Float>(case: &Case<T>, round_seconds: f64) -> Result<Option<f64>> {
    let Some(upstream) = case.run()?.tracked().map(|result| Tensor::ones(result.shape()).contiguous()) else {
        return Ok(None);
    };
    let leaves = case.leaves();
    let step = || {
        leaves.iter().for_each(|leaf| leaf.zero_grad());
        case.run()?.variable().backward_with(upstream.clone(), false)
    };
    best_seconds(round_seconds, &step).map(Some)
}

/// The mean seconds a call in the best of a few rounds. `torch_ops.py` has its twin.
fn best_seconds(round_seconds: f64, call: &dyn Fn() -> Result<()>) -> Result<f64> {
    let round = |calls: usize| -> Result<f64> {
        let start = Instant::now();
        (0..calls).try_for_each(|_| call())?;
        Ok(start.elapsed().as_secs_f64().max(1e-9) / calls as f64)
    };
    let mut best = round(1)?.min(round(1)?);
    if best < SLOW_SECONDS {
        for _ in 0..ROUNDS {
            best = best.min(round((round_seconds / best).ceil() as usize)?);
        }
    }
    Ok(best)
}

/// What PyTorch needs to draw a tensor of the same shape, strides and domain.
fn describe<T: Float>(value: &Value<T>) -> Result<Json> {
    fn describe_tensor<E: Element>(tensor: &Tensor<E>, kind: &str, range: [f64; 2]) -> Json {
        json!({ "kind": kind, "shape": tensor.shape(), "strides": tensor.strides(), "bounds": range })
    }
    let range = |x: &Tensor<T>| Result::<_>::Ok([x.min()?.item()?.as_f64(), x.max()?.item()?.as_f64()]);
    Ok(match value {
        Value::Float(variable) => {
            let tensor = variable.value();
            let kind = match variable.requires_grad() {
                true => "variable",
                false if range(&tensor.abs())? == [1.0, 1.0] => "signs",
                false => "constant",
            };
            describe_tensor(&tensor, kind, range(&tensor)?)
        }
        Value::Indices(indices) => {
            let positions = indices.to_vec();
            let largest = positions.into_iter().max().unwrap_or_default();
            describe_tensor(indices, "indices", [0.0, largest as f64])
        }
        Value::Mask(mask) => describe_tensor(mask, "mask", [0.0, 1.0]),
    })
}
