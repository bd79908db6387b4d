//! Holds a model to what PyTorch computed with it. `cargo xtask pretrained` runs this.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use nn::prelude::*;
use pretrained::bert::{self, Bert};
use pretrained::resnet::ResNet18;
use pretrained::tokens::Tokenizer;
use tensor_core::ensure;

const OUTPUT_TOLERANCE: f64 = 1e-4;
const GRADIENT_TOLERANCE: f64 = 1e-8;

/// Compares outputs in f32, and the gradients of one fine-tuning step in f64, with PyTorch's.
#[derive(Parser)]
struct Options {
    model: Model,
    /// The model's folder
    folder: PathBuf,
    /// The file that the model's script in `reference` wrote
    reference: PathBuf,
}

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    Resnet18,
    Minilm,
}

fn main() -> ExitCode {
    let Options { model, folder, reference } = Options::parse();
    let compare = match model {
        Model::Resnet18 => resnet18,
        Model::Minilm => minilm,
    };
    pretrained::finish(StateDict::load(reference).and_then(|reference| compare(&folder, &reference)))
}

fn resnet18(folder: &Path, reference: &StateDict) -> Result<()> {
    let images: Tensor = reference.tensor("images")?;
    let model: ResNet18 = ResNet18::from_folder(folder)?;
    compare_output("output", &no_grad(|| model.forward(&images.clone().into()))?, reference)?;

    let model: ResNet18<f64> = ResNet18::from_folder(folder)?;
    model.train();
    loss::cross_entropy(&model.forward(&images.cast().into())?, &reference.tensor("labels")?)?.backward()?;
    compare_gradients(&model, &reference.nested("grad"))
}

/// Starts from the text, so that the tokenizer is checked too.
fn minilm(folder: &Path, reference: &StateDict) -> Result<()> {
    let text = reference.tensor::<u8>("text")?.to_vec();
    let text = String::from_utf8_lossy(&text);
    let tokens = Tokenizer::from_folder(folder)?.encode(&Vec::from_iter(text.lines()))?;
    let model: Bert = Bert::from_folder(folder)?;
    compare_output("output", &no_grad(|| model.forward(&tokens))?, reference)?;
    compare_output("vectors", &no_grad(|| model.embed(&tokens))?, reference)?;

    let model: Bert<f64> = Bert::from_folder(folder)?;
    let labels = reference.tensor("labels")?;
    let (vectors, pairs) = (model.embed(&tokens)?, labels.numel());
    let (questions, answers) = (vectors.narrow(0, 0, pairs)?, vectors.narrow(0, pairs, pairs)?);
    loss::cross_entropy(&(questions.matmul(&answers.t()?)? * 20.0), &labels)?.backward()?;
    compare_gradients(&model, &bert::translate::<f64>(reference.nested("grad"))?)
}

fn compare_output(name: &str, output: &Variable, reference: &StateDict) -> Result<()> {
    let difference = difference(name, &output.value(), &reference.tensor(name)?, OUTPUT_TOLERANCE)?;
    println!("{name} (f32): largest difference {difference:.1e}, allowed {OUTPUT_TOLERANCE:e}");
    Ok(())
}

/// Each gradient that PyTorch has must be there, and no other.
fn compare_gradients(model: &impl Parameters<f64>, theirs: &StateDict) -> Result<()> {
    let (ours, count) = (model.named_parameters(), theirs.len());
    ensure!(ours.len() == count, Graph, "{} parameters, but PyTorch has {count} gradients", ours.len());
    let mut largest = 0.0_f64;
    for (name, parameter) in ours {
        let Some(grad) = parameter.grad() else { tensor_core::bail!(Graph, "{name} has no gradient") };
        largest = largest.max(difference(&name, &grad, &theirs.tensor(&name)?, GRADIENT_TOLERANCE)?);
    }
    println!("{count} gradients (f64): largest difference {largest:.1e}, allowed {GRADIENT_TOLERANCE:e}");
    Ok(())
}

/// The largest absolute difference. One above `tolerance`, or NaN, is an error.
fn difference<T: Float>(name: &str, ours: &Tensor<T>, theirs: &Tensor<T>, tolerance: f64) -> Result<f64> {
    let (shape, expected) = (ours.shape(), theirs.shape());
    ensure!(shape == expected, Shape, "{name} has shape {shape:?}, but PyTorch's has {expected:?}");
    let largest = (ours - theirs).abs().flatten(0, -1)?.max_dim(0)?.cast::<f64>().item()?;
    ensure!(largest <= tolerance, Graph, "{name} is {largest:.1e} from PyTorch's, more than {tolerance:e}");
    Ok(largest)
}
