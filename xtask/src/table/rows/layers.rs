//! The layers of an MLP, and containers.

use nn::prelude::*;

use crate::table::{Check, Row};

pub fn rows() -> Vec<Row> {
    let mut rows = vec![
        layer!("Linear", (x: real("bmn")) => |n, k| new Linear::new(n, k)?, "nn.Linear(n, k)"),
        layer!("Linear without bias", (x: real("mn"))
            => |n, k| new Linear::builder(n, k).bias(false).build()?, "nn.Linear(n, k, bias=False)"),
        layer!("Sequential", (x: real("mn")) => |n, k| new mlp(n, k)?,
            "nn.Sequential(nn.Linear(n, k), nn.Tanh(), nn.Linear(k, n))"),
        layer!("Residual", (x: real("mn")) => |n| new Residual::new(Linear::new(n, n)?),
            "nn.ModuleDict({'inner': nn.Linear(n, n)})";
            layer => layer.forward(x), "x + layer.inner(x)"),
        layer!("Hooked", (x: real("mn")) => |n, k| new Hooked::new(Linear::new(n, k)?), "nn.Linear(n, k)"),
        layer!("Lambda", (x: real("mn")) => new Lambda::new(|x| Ok(x.tanh())), "nn.Tanh()"),
        layer!("Dropout", (x: real("mn")) => new Dropout::new(0.4)?, "nn.Dropout(0.4)").check(Check::Random),
        layer!("Dropout in eval", (x: real("mn")) => new Dropout::new(0.4)?, "nn.Dropout(0.4)";
            layer => in_eval(&layer, x), "layer.eval()(x)"),
        layer!("Identity", (x: real("mn")) => new Identity, "nn.Identity()"),
        layer!("Flatten", (x: real("bmn")) => new Flatten, "nn.Flatten()"),
        // The slope of PyTorch's own layer is 1/6 rounded to `f32`.
        layer!("HardSigmoid", (x: within("mn", -7.0..7.0)) => new HardSigmoid, "nn.ReLU6()";
            layer => layer.forward(x), "layer(x + 3) / 6"),
    ];
    rows.extend(norms());
    rows.extend(activations());
    rows
}

fn norms() -> Vec<Row> {
    vec![
        layer!("LayerNorm", (x: real("bmn")) => |m, n| new LayerNorm::new([m, n])?, "nn.LayerNorm([m, n])"),
        layer!("LayerNorm without bias", (x: real("mn"))
            => |n| new LayerNorm::builder([n]).bias(false).eps(0.1).build()?,
            "nn.LayerNorm(n, 0.1, bias=False)"),
        layer!("RmsNorm", (x: real("mn")) => |n| new RmsNorm::new([n])?, "nn.RMSNorm(n)"),
        layer!("GroupNorm", (x: real("b4m")) => new GroupNorm::new(2, 4)?, "nn.GroupNorm(2, 4)"),
        layer!("BatchNorm1d", (x: real("kn")) => |n| new BatchNorm1d::new(n)?, "nn.BatchNorm1d(n)")
            .refuses_empty(),
        layer!("BatchNorm1d of sequences", (x: real("bnm"))
            => |n| new BatchNorm1d::new(n)?, "nn.BatchNorm1d(n)")
        .refuses_empty(),
        layer!("BatchNorm1d in eval", (x: real("mn")) => |n| new trained_batch_norm(n)?, "nn.BatchNorm1d(n)";
            layer => in_eval(&layer, x), "(layer(torch.arange(3.0 * n).reshape(3, n)), layer.eval()(x))[1]"),
        layer!("BatchNorm2d", (x: real("bnm2")) => |n| new BatchNorm2d::new(n)?, "nn.BatchNorm2d(n)")
            .refuses_empty(),
    ]
}

fn activations() -> Vec<Row> {
    macro_rules! activations {
        ($($name:literal, $ours:expr, $torch:literal;)+) => {
            vec![$(layer!($name, (x: within("mn", -7.0..7.0)) => new $ours, $torch)),+]
        };
    }
    activations! {
        "Relu", Relu, "nn.ReLU()";
        "Relu6", Relu6, "nn.ReLU6()";
        "LeakyRelu", LeakyRelu::new()?, "nn.LeakyReLU()";
        "Elu", Elu::new()?, "nn.ELU()";
        "Tanh", Tanh, "nn.Tanh()";
        "Sigmoid", Sigmoid, "nn.Sigmoid()";
        "LogSigmoid", LogSigmoid, "nn.LogSigmoid()";
        "Gelu", Gelu, "nn.GELU()";
        "GeluTanh", GeluTanh, "nn.GELU('tanh')";
        "Silu", Silu, "nn.SiLU()";
        "Mish", Mish, "nn.Mish()";
        "Softplus", Softplus::new()?, "nn.Softplus()";
        "HardSwish", HardSwish, "nn.Hardswish()";
        "Softmax", Softmax::new(0)?, "nn.Softmax(0)";
        "LogSoftmax", LogSoftmax::new(-1)?, "nn.LogSoftmax(-1)";
    }
}

fn mlp<T: Float>(features: usize, hidden: usize) -> Result<Sequential<T>> {
    let first = Sequential::new().add_layer(Linear::new(features, hidden)?);
    Ok(first.add_layer(Tanh).add_layer(Linear::new(hidden, features)?))
}

/// One batch has moved the running statistics off zero and one.
fn trained_batch_norm<T: Float>(features: usize) -> Result<BatchNorm1d<T>> {
    let layer = BatchNorm1d::new(features)?;
    layer.forward(&Tensor::arange(0.0, 3.0 * features as f64, 1.0)?.reshape([3, features])?.into())?;
    Ok(layer)
}

fn in_eval<T: Float>(layer: &impl Module<T>, x: &Variable<T>) -> Result<Variable<T>> {
    layer.eval();
    layer.forward(x)
}
