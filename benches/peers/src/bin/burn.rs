//! The workloads in burn, on its `flex` CPU backend. `RAYON_NUM_THREADS` sets the threads.

use std::hint::black_box;

use burn::nn::conv::{Conv2d, Conv2dConfig};
use burn::nn::loss::{CrossEntropyLossConfig, MseLoss, Reduction};
use burn::nn::pool::MaxPool2dConfig;
use burn::nn::transformer::{TransformerEncoder, TransformerEncoderConfig, TransformerEncoderInput};
use burn::nn::{BatchNorm, BatchNormConfig, Linear, LinearConfig, Lstm, LstmConfig, PaddingConfig2d};
use burn::optim::{AdamConfig, GradientsParams};
use burn::prelude::*;
use burn::tensor::Distribution;
use burn::tensor::activation::relu;
use method::{BATCHES, Mlp, Result, Step, Workload};

const WORKLOADS: &[Workload] = &[
    ("tiny", || train(Net::mlp(&[16, 32, 32, 1], &device()), [32, 16], mse([32, 1]), Net::dense)),
    ("housing", housing),
    ("mnist", || train(Net::mlp(&[784, 128, 10], &device()), [64, 784], cross_entropy(64), Net::dense)),
    ("wide", wide),
    ("infer1", infer1),
    ("cnn", cnn),
    ("encoder", encoder),
    ("lstm", lstm),
];

/// The layers of any workload, each of which ends in dense layers.
#[derive(Module, Debug)]
struct Net {
    convolutions: Vec<Conv2d>,
    encoder: Option<TransformerEncoder>,
    lstm: Option<Lstm>,
    linears: Vec<Linear>,
    /// Follows the first linear layer.
    norm: Option<BatchNorm>,
}

impl Net {
    fn mlp(widths: &[usize], device: &Device) -> Self {
        let linears = widths.windows(2).map(|pair| LinearConfig::new(pair[0], pair[1]).init(device));
        Self { convolutions: Vec::new(), encoder: None, lstm: None, linears: linears.collect(), norm: None }
    }

    fn dense(&self, x: Tensor<2>) -> Tensor<2> {
        let mut x = self.linears[0].forward(x);
        if let Some(norm) = &self.norm {
            x = norm.forward(x);
        }
        self.linears[1..].iter().fold(x, |x, linear| linear.forward(relu(x)))
    }
}

fn main() -> Result<()> {
    method::main("burn", WORKLOADS, |design| (!design.double).then(|| any_mlp(design)))
}

fn device() -> Device {
    Device::flex().autodiff()
}

fn any_mlp(design: &Mlp) -> Result<Step> {
    let [inputs, targets] = design.shapes();
    train(Net::mlp(&design.widths, &device()), inputs, mse(targets), Net::dense)
}

fn housing() -> Result<Step> {
    let norm = Some(BatchNormConfig::new(128).init(&device()));
    train(Net { norm, ..Net::mlp(&[8, 128, 64, 1], &device()) }, [128, 8], mse([128, 1]), Net::dense)
}

fn wide() -> Result<Step> {
    train(Net::mlp(&[1024, 1024, 1024, 10], &device()), [256, 1024], cross_entropy(256), Net::dense)
}

fn infer1() -> Result<Step> {
    let device = Device::flex();
    let (net, inputs) = (Net::mlp(&[784, 128, 10], &device), normal_batches([1, 784], &device));
    Ok(Box::new(move |batch| {
        black_box(net.dense(inputs[batch].clone()));
        Ok(())
    }))
}

fn cnn() -> Result<Step> {
    let convolution =
        |channels| Conv2dConfig::new(channels, [3, 3]).with_padding(PaddingConfig2d::Same).init(&device());
    let convolutions = vec![convolution([1, 16]), convolution([16, 32])];
    let pool = MaxPool2dConfig::new([2, 2]).with_strides([2, 2]).init();
    let net = Net { convolutions, ..Net::mlp(&[1568, 10], &device()) };
    train(net, [64, 1, 28, 28], cross_entropy(64), move |net, x| {
        let x = net.convolutions.iter().fold(x, |x, convolution| pool.forward(relu(convolution.forward(x))));
        net.dense(x.reshape([64, 1568]))
    })
}

fn encoder() -> Result<Step> {
    let encoder = Some(TransformerEncoderConfig::new(128, 512, 4, 2).with_dropout(0.0).init(&device()));
    train(Net { encoder, ..Net::mlp(&[128, 10], &device()) }, [16, 64, 128], cross_entropy(16), |net, x| {
        let encoded = net.encoder.as_ref().expect("set above").forward(TransformerEncoderInput::new(x));
        net.dense(encoded.mean_dim(1).reshape([16, 128]))
    })
}

fn lstm() -> Result<Step> {
    let lstm = Some(LstmConfig::new(32, 128, true).init(&device()));
    train(Net { lstm, ..Net::mlp(&[128, 10], &device()) }, [32, 50, 32], cross_entropy(32), |net, x| {
        let (_, last_state) = net.lstm.as_ref().expect("set above").forward(x, None);
        net.dense(last_state.hidden)
    })
}

/// The loss of a model's output on the batch of the given number.
type Loss = Box<dyn Fn(Tensor<2>, usize) -> Tensor<1>>;

fn mse(shape: [usize; 2]) -> Loss {
    let targets = normal_batches(shape, &device());
    Box::new(move |output, batch| MseLoss::new().forward(output, targets[batch].clone(), Reduction::Mean))
}

fn cross_entropy(rows: usize) -> Loss {
    let draw = |_| Tensor::<1>::random([rows], Distribution::Uniform(0.0, 9.99), &device()).int();
    let labels: Vec<_> = (0..BATCHES).map(draw).collect();
    let loss = CrossEntropyLossConfig::new().init(&device());
    Box::new(move |logits, batch| loss.forward(logits, labels[batch].clone()))
}

fn train<const RANK: usize>(
    net: Net,
    shape: [usize; RANK],
    loss: Loss,
    forward: impl Fn(&Net, Tensor<RANK>) -> Tensor<2> + 'static,
) -> Result<Step> {
    let inputs = normal_batches(shape, &device());
    let mut optimizer = AdamConfig::new().init();
    // The optimizer takes the model by value and returns the next one.
    let mut current = Some(net);
    Ok(Box::new(move |batch| {
        let net = current.take().expect("each step leaves a model");
        let gradients = loss(forward(&net, inputs[batch].clone()), batch).backward();
        let gradients = GradientsParams::from_grads(gradients, &net);
        current = Some(optimizer.step(1e-3, net, gradients));
        Ok(())
    }))
}

fn normal_batches<const RANK: usize>(shape: [usize; RANK], device: &Device) -> Vec<Tensor<RANK>> {
    (0..BATCHES).map(|_| Tensor::random(shape, Distribution::Normal(0.0, 1.0), device)).collect()
}
