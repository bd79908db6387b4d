//! The workloads in candle. `RAYON_NUM_THREADS` sets the threads.

use std::hint::black_box;

use candle_core::{D, DType, Device, Module, Shape, Tensor};
use candle_nn::{self as nn, Init, Linear, Optimizer, RNN, VarBuilder, VarMap};
use method::{BATCHES, Mlp, Result, Step, Workload};

const CPU: &Device = &Device::Cpu;
const WORKLOADS: &[Workload] = &[
    ("tiny", || train((32, 16), Task::Regress(1, DType::F32), |vars| mlp(&[16, 32, 32, 1], vars))),
    ("housing", || train((128, 8), Task::Regress(1, DType::F32), housing)),
    ("mnist", || train((64, 784), Task::Classify, |vars| mlp(&[784, 128, 10], vars))),
    ("wide", || train((256, 1024), Task::Classify, |vars| mlp(&[1024, 1024, 1024, 10], vars))),
    ("infer1", infer1),
    ("cnn", || train((64, 1, 28, 28), Task::Classify, cnn)),
    ("encoder", || train((16, 64, 128), Task::Classify, encoder)),
    ("lstm", || train((32, 50, 32), Task::Classify, lstm)),
];

type Model = Box<dyn Fn(&Tensor) -> candle_core::Result<Tensor>>;

#[derive(Clone, Copy)]
enum Task {
    /// To this many outputs, in this type.
    Regress(usize, DType),
    Classify,
}

fn main() -> Result<()> {
    method::main("candle", WORKLOADS, |design| Some(any_mlp(design)))
}

fn any_mlp(design: &Mlp) -> Result<Step> {
    let [[rows, inputs], [_, outputs]] = design.shapes();
    let dtype = if design.double { DType::F64 } else { DType::F32 };
    train((rows, inputs), Task::Regress(outputs, dtype), |vars| mlp(&design.widths, vars))
}

fn mlp(widths: &[usize], vars: VarBuilder) -> Result<Model> {
    let mut model = nn::seq();
    for (index, pair) in widths.windows(2).enumerate() {
        if index > 0 {
            model = model.add_fn(Tensor::relu);
        }
        model = model.add(nn::linear(pair[0], pair[1], vars.pp(index))?);
    }
    Ok(Box::new(move |x| model.forward(x)))
}

fn housing(vars: VarBuilder) -> Result<Model> {
    let first = nn::linear(8, 128, vars.pp("first"))?;
    let norm = nn::batch_norm(128, nn::BatchNormConfig::default(), vars.pp("norm"))?;
    let rest = mlp(&[128, 64, 1], vars)?;
    Ok(Box::new(move |x| rest(&x.apply(&first)?.apply_t(&norm, true)?.relu()?)))
}

fn infer1() -> Result<Step> {
    // Weights that are plain tensors, not variables, record no graph.
    let weights = |shape: &[usize]| Tensor::randn(0f32, 0.03, shape, CPU);
    let hidden = Linear::new(weights(&[128, 784])?, Some(weights(&[128])?));
    let head = Linear::new(weights(&[10, 128])?, Some(weights(&[10])?));
    let inputs = batches(|| Tensor::randn(0f32, 1.0, (1, 784), CPU))?;
    Ok(Box::new(move |batch| {
        black_box(inputs[batch].apply(&hidden)?.relu()?.apply(&head)?);
        Ok(())
    }))
}

fn cnn(vars: VarBuilder) -> Result<Model> {
    let padded = nn::Conv2dConfig { padding: 1, ..Default::default() };
    let first = nn::conv2d(1, 16, 3, padded, vars.pp("first"))?;
    let second = nn::conv2d(16, 32, 3, padded, vars.pp("second"))?;
    let head = nn::linear(1568, 10, vars.pp("head"))?;
    Ok(Box::new(move |x| {
        let x = x.apply(&first)?.relu()?.max_pool2d(2)?;
        let x = x.apply(&second)?.relu()?.max_pool2d(2)?;
        x.flatten_from(1)?.apply(&head)
    }))
}

fn encoder(vars: VarBuilder) -> Result<Model> {
    let (first, second) = (encoder_layer(vars.pp(0))?, encoder_layer(vars.pp(1))?);
    let head = nn::linear(128, 10, vars.pp("head"))?;
    Ok(Box::new(move |x| second(&first(x)?)?.mean(1)?.apply(&head)))
}

fn encoder_layer(vars: VarBuilder) -> Result<Model> {
    let attend = attention(vars.pp("attention"))?;
    let (up, down) = (nn::linear(128, 512, vars.pp("up"))?, nn::linear(512, 128, vars.pp("down"))?);
    let (norm1, norm2) = (layer_norm(vars.pp("norm1"))?, layer_norm(vars.pp("norm2"))?);
    Ok(Box::new(move |x| {
        let x = norm1(&(x + attend(x)?)?)?;
        norm2(&(&x + x.apply(&up)?.gelu_erf()?.apply(&down)?)?)
    }))
}

fn attention(vars: VarBuilder) -> Result<Model> {
    let (qkv, out) = (nn::linear(128, 384, vars.pp("qkv"))?, nn::linear(128, 128, vars.pp("out"))?);
    Ok(Box::new(move |x| {
        let projected = x.apply(&qkv)?;
        let heads = |part: usize| {
            projected.narrow(2, part * 128, 128)?.reshape((16, 64, 4, 32))?.transpose(1, 2)?.contiguous()
        };
        let scores = (heads(0)?.matmul(&heads(1)?.t()?)? / 32f64.sqrt())?;
        let mixed = nn::ops::softmax(&scores, D::Minus1)?.matmul(&heads(2)?)?;
        mixed.transpose(1, 2)?.reshape((16, 64, 128))?.apply(&out)
    }))
}

/// candle's fused layer norm has no backward pass.
fn layer_norm(vars: VarBuilder) -> Result<Model> {
    let weight = vars.get_with_hints(128, "weight", Init::Const(1.0))?;
    let bias = vars.get_with_hints(128, "bias", Init::Const(0.0))?;
    Ok(Box::new(move |x| nn::ops::layer_norm_slow(x, &weight, &bias, 1e-5)))
}

fn lstm(vars: VarBuilder) -> Result<Model> {
    let lstm = nn::lstm(32, 128, Default::default(), vars.pp("lstm"))?;
    let head = nn::linear(128, 10, vars.pp("head"))?;
    Ok(Box::new(move |x| lstm.seq(x)?.last().expect("the sequence is not empty").h().apply(&head)))
}

fn train(shape: impl Into<Shape>, task: Task, build: impl Fn(VarBuilder) -> Result<Model>) -> Result<Step> {
    let (shape, vars) = (shape.into(), VarMap::new());
    let rows = shape.dim(0)?;
    let dtype = if let Task::Regress(_, dtype) = task { dtype } else { DType::F32 };
    let model = build(VarBuilder::from_varmap(&vars, dtype, CPU))?;
    let mut optimizer = nn::AdamW::new_lr(vars.all_vars(), 1e-3)?;
    let inputs = batches(|| Tensor::randn(0f32, 1.0, &shape, CPU)?.to_dtype(dtype))?;
    let targets = batches(|| match task {
        Task::Regress(outputs, _) => Tensor::randn(0f32, 1.0, (rows, outputs), CPU)?.to_dtype(dtype),
        Task::Classify => Tensor::rand(0f32, 9.99, rows, CPU)?.to_dtype(DType::U32),
    })?;
    Ok(Box::new(move |batch| {
        let output = model(&inputs[batch])?;
        let loss = match task {
            Task::Regress(..) => nn::loss::mse(&output, &targets[batch])?,
            Task::Classify => nn::loss::cross_entropy(&output, &targets[batch])?,
        };
        Ok(optimizer.backward_step(&loss)?)
    }))
}

fn batches(draw: impl Fn() -> candle_core::Result<Tensor>) -> candle_core::Result<Vec<Tensor>> {
    (0..BATCHES).map(|_| draw()).collect()
}
