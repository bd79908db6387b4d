//! Convolution and pooling, through their layers.

use autograd::{enable_grad, grad};
use nn::prelude::*;

use crate::table::{Check, Row};

const INF: f64 = f64::INFINITY;

pub fn rows() -> Vec<Row> {
    [convolutions(), many_channels(), transposed_convolutions(), pools(), edges(), penalties()]
        .into_iter()
        .flatten()
        .collect()
}

/// A row is `"name", "input shape", our layer, "PyTorch's";`.
macro_rules! layers {
    ($($name:literal, $shape:literal, $ours:expr, $torch:literal;)+) => {
        vec![$(layer!($name, (x: real($shape)) => new $ours, $torch)),+]
    };
}

fn convolutions() -> Vec<Row> {
    layers! {
        "Conv2d", "b2nk", Conv2d::new(2, 3, 3)?, "nn.Conv2d(2, 3, 3)";
        "Conv2d unbatched", "2nk", Conv2d::builder(2, 3, 2).bias(false).build()?, "nn.Conv2d(2, 3, 2, bias=False)";
        "Conv2d pointwise", "b3m2", Conv2d::new(3, 2, 1)?, "nn.Conv2d(3, 2, 1)";
        "Conv2d strided", "b2nk", Conv2d::builder(2, 3, 3).stride(2).padding(1).build()?, "nn.Conv2d(2, 3, 3, 2, 1)";
        "Conv2d non-square", "b1nk",
            Conv2d::builder(1, 2, (2, 3)).stride([3, 1]).padding([2, 1]).dilation([1, 2]).build()?,
            "nn.Conv2d(1, 2, (2, 3), (3, 1), (2, 1), (1, 2))";
        "Conv2d same", "b1nk", Conv2d::builder(1, 2, [2, 4]).padding(Padding::Same).dilation([3, 1]).build()?,
            "nn.Conv2d(1, 2, (2, 4), padding='same', dilation=(3, 1))";
        "Conv2d grouped", "b4m3", Conv2d::builder(4, 6, 2).groups(2).build()?, "nn.Conv2d(4, 6, 2, groups=2)";
        "Conv2d depthwise", "b2nk", Conv2d::builder(2, 2, 3).stride([1, 2]).padding(1).groups(2).build()?,
            "nn.Conv2d(2, 2, 3, (1, 2), 1, groups=2)";
        "Conv2d depthwise, two filters each", "b2mn", Conv2d::builder(2, 4, 2).dilation(2).groups(2).build()?,
            "nn.Conv2d(2, 4, 2, dilation=2, groups=2)";
        "Conv2d reflect", "b1mn", Conv2d::builder(1, 1, 3).padding([2, 1]).padding_mode(PaddingMode::Reflect).build()?,
            "nn.Conv2d(1, 1, 3, padding=(2, 1), padding_mode='reflect')";
        "Conv2d replicate", "1mn", Conv2d::builder(1, 1, 2).padding(Padding::Same).padding_mode(PaddingMode::Replicate).build()?,
            "nn.Conv2d(1, 1, 2, padding='same', padding_mode='replicate')";
        "Conv1d", "b2k", Conv1d::builder(2, 3, 3).stride(2).padding(2).dilation(2).build()?, "nn.Conv1d(2, 3, 3, 2, 2, 2)";
        "Conv1d unbatched, same, grouped", "4k", Conv1d::builder(4, 2, 4).padding(Padding::Same).groups(2).build()?,
            "nn.Conv1d(4, 2, 4, padding='same', groups=2)";
        "Conv1d circular", "b2m", Conv1d::builder(2, 2, 2).padding(3).padding_mode(PaddingMode::Circular).build()?,
            "nn.Conv1d(2, 2, 2, padding=3, padding_mode='circular')";
    }
}

/// The channels are letters here, so the benchmark grows them.
fn many_channels() -> Vec<Row> {
    let rows = [
        layer!("Conv2d of many channels", (x: real("bn45")) => |n, k| new Conv2d::builder(n, k, 3).padding(1).build()?,
            "nn.Conv2d(n, k, 3, padding=1)"),
        layer!("Conv2d of many channels, depthwise", (x: real("bn56")) => |n| new Conv2d::builder(n, n, 3).groups(n).build()?,
            "nn.Conv2d(n, n, 3, groups=n)"),
        layer!("Conv1d of many channels to one", (x: real("bnk")) => |n| new Conv1d::new(n, 1, 3)?, "nn.Conv1d(n, 1, 3)"),
        layer!("ConvTranspose2d of many channels", (x: real("bn23")) => |n, k| new ConvTranspose2d::builder(n, k, 2).stride(2).build()?,
            "nn.ConvTranspose2d(n, k, 2, 2)"),
        layer!("MaxPool2d of many channels", (x: real("bn68")) => new MaxPool2d::new(2)?, "nn.MaxPool2d(2)"),
    ];
    rows.into()
}

fn transposed_convolutions() -> Vec<Row> {
    layers! {
        "ConvTranspose2d", "b3m2", ConvTranspose2d::new(3, 2, 2)?, "nn.ConvTranspose2d(3, 2, 2)";
        "ConvTranspose2d strided", "b2m2",
            ConvTranspose2d::builder(2, 1, [3, 2]).stride([2, 3]).padding([1, 0]).output_padding([1, 2]).build()?,
            "nn.ConvTranspose2d(2, 1, (3, 2), (2, 3), (1, 0), (1, 2))";
        "ConvTranspose2d dilated, grouped", "4m2",
            ConvTranspose2d::builder(4, 2, 2).padding(1).output_padding(2).groups(2).dilation(3).build()?,
            "nn.ConvTranspose2d(4, 2, 2, 1, 1, 2, 2, dilation=3)";
        "ConvTranspose2d depthwise", "b2m2", ConvTranspose2d::builder(2, 2, 2).stride(2).groups(2).bias(false).build()?,
            "nn.ConvTranspose2d(2, 2, 2, 2, groups=2, bias=False)";
        "ConvTranspose1d", "b2n", ConvTranspose1d::builder(2, 3, 3).stride(2).padding(1).output_padding(1).build()?,
            "nn.ConvTranspose1d(2, 3, 3, 2, 1, 1)";
    }
}

fn pools() -> Vec<Row> {
    layers! {
        "MaxPool2d", "b2nk", MaxPool2d::new(2)?, "nn.MaxPool2d(2)";
        "MaxPool2d overlapping", "2nk", MaxPool2d::builder(3).stride(2).padding(1).build()?, "nn.MaxPool2d(3, 2, 1)";
        "MaxPool2d dilated, ceil", "b1nk",
            MaxPool2d::builder([3, 2]).stride([2, 3]).dilation([1, 2]).ceil_mode(true).build()?,
            "nn.MaxPool2d((3, 2), (2, 3), 0, (1, 2), ceil_mode=True)";
        "MaxPool1d", "b2k", MaxPool1d::builder(2).padding(1).ceil_mode(true).build()?, "nn.MaxPool1d(2, padding=1, ceil_mode=True)";
        "AvgPool2d", "b2nk", AvgPool2d::new(2)?, "nn.AvgPool2d(2)";
        "AvgPool2d padded, ceil", "b1nk", AvgPool2d::builder([3, 2]).stride(2).padding(1).ceil_mode(true).build()?,
            "nn.AvgPool2d((3, 2), 2, 1, True)";
        "AvgPool2d not counting padding", "2nk",
            AvgPool2d::builder(3).stride([2, 1]).padding(1).ceil_mode(true).count_include_pad(false).build()?,
            "nn.AvgPool2d(3, (2, 1), 1, True, False)";
        "AvgPool1d", "2k", AvgPool1d::builder(3).stride(2).padding(1).build()?, "nn.AvgPool1d(3, 2, 1)";
        "AvgPool1d wider than its input, ceil", "b2m", AvgPool1d::builder(4).ceil_mode(true).build()?, "nn.AvgPool1d(4, ceil_mode=True)";
        "AdaptiveAvgPool2d global", "b2mn", AdaptiveAvgPool2d::new(1)?, "nn.AdaptiveAvgPool2d(1)";
        "AdaptiveAvgPool2d uneven", "2mk", AdaptiveAvgPool2d::new([5, 3])?, "nn.AdaptiveAvgPool2d((5, 3))";
        "AdaptiveAvgPool1d", "b2k", AdaptiveAvgPool1d::new(3)?, "nn.AdaptiveAvgPool1d(3)";
    }
}

fn edges() -> Vec<Row> {
    let rows = [
        layer!("MaxPool2d of ties and padding", (x: exactly("122", &[-1.0; 4]))
            => new MaxPool2d::builder(3).stride(1).padding(1).build()?, "nn.MaxPool2d(3, 1, 1)"),
        layer!("MaxPool1d of NaN and infinities", (x: exactly("19", &[4.0, f64::NAN, 9.0, -INF, -INF, -INF, 1.0, INF, INF]))
            => new MaxPool1d::new(3)?, "nn.MaxPool1d(3)"),
    ];
    rows.into_iter().map(|row| row.check(Check::Edges)).collect()
}

fn penalties() -> Vec<Row> {
    vec![
        layer!("gradient penalty of an image critic", (x: real("b1nk")) => new critic()?,
            "nn.Sequential(nn.Conv2d(1, 4, 3, padding=1), nn.BatchNorm2d(4, 0.5), nn.Tanh(), nn.MaxPool2d(2, 1), \
             nn.ConvTranspose2d(4, 4, 2, groups=2), nn.GroupNorm(2, 4, 0.5), nn.AvgPool2d(2, 1), nn.Tanh(), \
             nn.AdaptiveAvgPool2d(2))";
            layer => penalty(&layer, x),
            "torch.autograd.grad(layer(x).square().sum(), x, create_graph=True)[0].square()")
        .refuses_empty(),
    ]
}

fn critic<T: Float>() -> Result<Sequential<T>> {
    Ok(Sequential::new()
        .add_layer(Conv2d::builder(1, 4, 3).padding(1).build()?)
        .add_layer(BatchNorm2d::builder(4).eps(0.5).build()?)
        .add_layer(Tanh)
        .add_layer(MaxPool2d::builder(2).stride(1).build()?)
        .add_layer(ConvTranspose2d::builder(4, 4, 2).groups(2).build()?)
        .add_layer(GroupNorm::builder(2, 4).eps(0.5).build()?)
        .add_layer(AvgPool2d::builder(2).stride(1).build()?)
        .add_layer(Tanh)
        .add_layer(AdaptiveAvgPool2d::new(2)?))
}

/// The squared slope of the critic's score at `x`. It is taken by an offset of zero, since the
/// table also runs its rows with a constant `x` and under `no_grad`.
fn penalty<T: Float>(critic: &impl Module<T>, x: &Variable<T>) -> Result<Variable<T>> {
    let offset = Variable::parameter(Tensor::zeros(x.shape()));
    let slopes = enable_grad(|| grad(&critic.forward(&(x + &offset))?.square().sum(), &[&offset]))?;
    Ok(slopes[0].square())
}
