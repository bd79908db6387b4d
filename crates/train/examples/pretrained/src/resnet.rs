//! ResNet-18, with the names that timm gives its weights.

use std::path::Path;

use nn::prelude::*;
use serde::Deserialize;
use tensor_core::ensure;

use crate::photo::Preprocessing;
use crate::{WEIGHTS, read_json};

/// The parts of timm's `config.json` that matter here.
#[derive(Deserialize)]
pub struct Config {
    architecture: String,
    /// How many classes the model tells apart.
    pub num_classes: usize,
    /// How its training images were prepared.
    #[serde(rename = "pretrained_cfg")]
    pub preprocessing: Preprocessing,
}

impl Config {
    /// Reads the configuration in a model's folder.
    pub fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("config.json");
        let config: Self = read_json(&path)?;
        let found = &config.architecture;
        ensure!(found == "resnet18", Format, "{}: expected a resnet18, got a {found}", path.display());
        Ok(config)
    }
}

/// Gives a score for each class, from images `[N, 3, H, W]`.
#[derive(Parameters)]
pub struct ResNet18<T: Float = f32> {
    conv1: Conv2d<T>,
    bn1: BatchNorm2d<T>,
    maxpool: MaxPool2d,
    layer1: Sequential<T>,
    layer2: Sequential<T>,
    layer3: Sequential<T>,
    layer4: Sequential<T>,
    global_pool: AdaptiveAvgPool2d,
    fc: Linear<T>,
}

impl<T: Float> ResNet18<T> {
    /// An untrained model.
    pub fn new(classes: usize) -> Result<Self> {
        Ok(Self {
            conv1: conv(3, 64, 7, 2)?,
            bn1: BatchNorm2d::new(64)?,
            maxpool: MaxPool2d::builder(3).stride(2).padding(1).build()?,
            layer1: stage(64, 64, 1)?,
            layer2: stage(64, 128, 2)?,
            layer3: stage(128, 256, 2)?,
            layer4: stage(256, 512, 2)?,
            global_pool: AdaptiveAvgPool2d::new(1)?,
            fc: Linear::new(512, classes)?,
        })
    }

    /// The model in `folder`, in evaluation mode.
    pub fn from_folder(folder: &Path) -> Result<Self> {
        let model = Self::new(Config::read(folder)?.num_classes)?;
        model.load(folder.join(WEIGHTS))?;
        model.eval();
        Ok(model)
    }
}

impl<T: Float> Module<T> for ResNet18<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        let mut x = self.maxpool.forward(&self.bn1.forward(&self.conv1.forward(x)?)?.relu())?;
        for stage in [&self.layer1, &self.layer2, &self.layer3, &self.layer4] {
            x = stage.forward(&x)?;
        }
        self.fc.forward(&self.global_pool.forward(&x)?.flatten(1, -1)?)
    }
}

#[derive(Parameters)]
struct BasicBlock<T: Float> {
    conv1: Conv2d<T>,
    bn1: BatchNorm2d<T>,
    conv2: Conv2d<T>,
    bn2: BatchNorm2d<T>,
    /// Brings the input to the output's shape. Empty, it changes nothing.
    downsample: Sequential<T>,
}

impl<T: Float> BasicBlock<T> {
    fn new(inputs: usize, outputs: usize, stride: usize) -> Result<Self> {
        let mut downsample = Sequential::new();
        if stride > 1 || inputs != outputs {
            downsample.push(conv(inputs, outputs, 1, stride)?);
            downsample.push(BatchNorm2d::new(outputs)?);
        }
        Ok(Self {
            conv1: conv(inputs, outputs, 3, stride)?,
            bn1: BatchNorm2d::new(outputs)?,
            conv2: conv(outputs, outputs, 3, 1)?,
            bn2: BatchNorm2d::new(outputs)?,
            downsample,
        })
    }
}

impl<T: Float> Module<T> for BasicBlock<T> {
    fn forward(&self, x: &Variable<T>) -> Result<Variable<T>> {
        let hidden = self.bn1.forward(&self.conv1.forward(x)?)?.relu();
        let change = self.bn2.forward(&self.conv2.forward(&hidden)?)?;
        Ok((change + self.downsample.forward(x)?).relu())
    }
}

fn stage<T: Float>(inputs: usize, outputs: usize, stride: usize) -> Result<Sequential<T>> {
    Ok(Sequential::new()
        .add_layer(BasicBlock::new(inputs, outputs, stride)?)
        .add_layer(BasicBlock::new(outputs, outputs, 1)?))
}

/// It has no bias, which the batch norm after it would cancel.
fn conv<T: Float>(inputs: usize, outputs: usize, kernel: usize, stride: usize) -> Result<Conv2d<T>> {
    Conv2d::builder(inputs, outputs, kernel).stride(stride).padding(kernel / 2).bias(false).build()
}
