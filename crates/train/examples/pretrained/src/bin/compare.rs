//! Holds a model to what PyTorch computed with it. `cargo xtask pretrained` runs this.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use nn::prelude::*;
use optim::{Adam, Optimizer};
use pretrained::bert::{self, Bert};
use pretrained::resnet::ResNet18;
use pretrained::tokens::Tokenizer;
use tensor_core::ensure;

const OUTPUT_TOLERANCE: f64 = 1e-4;
const GRADIENT_TOLERANCE: f64 = 1e-8;

/// Compares outputs in f32, and the gradients of one fine-tuning step in f64, with PyTorch's, and times both.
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

    let labels = reference.tensor("labels")?;
    compare_times(
        &model,
        true,
        || loss::cross_entropy(&model.forward(&images.clone().into())?, &labels),
        reference,
    )?;

    let model: ResNet18<f64> = ResNet18::from_folder(folder)?;
    model.train();
    loss::cross_entropy(&model.forward(&images.cast().into())?, &labels)?.backward()?;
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

    let labels = reference.tensor("labels")?;
    compare_times(&model, false, || contrastive_loss(&model.embed(&tokens)?, &labels), reference)?;

    let model: Bert<f64> = Bert::from_folder(folder)?;
    contrastive_loss(&model.embed(&tokens)?, &labels)?.backward()?;
    compare_gradients(&model, &bert::translate::<f64>(reference.nested("grad"))?)
}

/// `vectors` holds the questions and then the answers.
fn contrastive_loss<T: Float>(vectors: &Variable<T>, labels: &Tensor<i64>) -> Result<Variable<T>> {
    let pairs = labels.numel();
    let (questions, answers) = (vectors.narrow(0, 0, pairs)?, vectors.narrow(0, pairs, pairs)?);
    loss::cross_entropy(&(questions.matmul(&answers.t()?)? * 20.0), labels)
}

/// Times inference and a step of Adam as `best_times` does in Python. It changes the model.
fn compare_times(
    model: &impl Parameters,
    training: bool,
    loss: impl Fn() -> Result<Variable>,
    reference: &StateDict,
) -> Result<()> {
    let inference = best_seconds(|| no_grad(&loss).map(drop))?;
    if training {
        model.train();
    }
    let mut adam = Adam::new(model.parameters(), 1e-5)?;
    let step = best_seconds(|| {
        adam.zero_grad();
        loss()?.backward()?;
        adam.step()
    })?;
    let theirs = reference.tensor::<f32>("seconds")?.to_vec();
    for ((name, ours), theirs) in [("inference", inference), ("fine-tuning", step)].into_iter().zip(theirs) {
        println!(
            "{name} (f32): {:.1} ms, PyTorch {:.1} ms, ratio {:.2}",
            1e3 * ours,
            1e3 * theirs,
            theirs / ours
        );
    }
    Ok(())
}

fn best_seconds(mut action: impl FnMut() -> Result<()>) -> Result<f32> {
    (0..20).try_fold(f32::INFINITY, |best, _| {
        let start = Instant::now();
        action().map(|()| best.min(start.elapsed().as_secs_f32()))
    })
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
