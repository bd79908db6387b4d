//! Says what is in a photo, with ResNet-18.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use nn::prelude::*;
use pretrained::resnet::{Config, ResNet18};
use tensor_core::ensure;

/// Prints the likeliest classes of each image.
#[derive(Parser)]
struct Options {
    /// A folder with the config.json and model.safetensors of timm/resnet18.a1_in1k
    model: PathBuf,
    /// JPEG, PNG or WebP files
    #[arg(required = true)]
    images: Vec<PathBuf>,
    /// A text file with the name of class 0 on its first line, and so on
    #[arg(long)]
    labels: Option<PathBuf>,
    /// How many classes to print
    #[arg(long, default_value_t = 5)]
    top: usize,
}

fn main() -> ExitCode {
    pretrained::finish(classify(&Options::parse()))
}

fn classify(options: &Options) -> Result<()> {
    let Config { num_classes, preprocessing, .. } = Config::read(&options.model)?;
    let labels = options.labels.as_deref().map(|path| read_labels(path, num_classes)).transpose()?;
    let model: ResNet18 = ResNet18::from_folder(&options.model)?;

    for path in &options.images {
        let batch = Variable::constant(preprocessing.read(path)?.unsqueeze(0)?);
        let probabilities = no_grad(|| model.forward(&batch)?.softmax(1))?.value().to_vec();
        let mut ranking: Vec<_> = probabilities.into_iter().enumerate().collect();
        ranking.sort_by(|(_, a), (_, b)| b.total_cmp(a));

        println!("{}", path.display());
        for (class, probability) in ranking.into_iter().take(options.top) {
            let label = labels.as_ref().map_or(String::new(), |labels| format!("  {}", labels[class]));
            println!("{:7.2}%  class {class:3}{label}", 100.0 * probability);
        }
    }
    Ok(())
}

fn read_labels(path: &Path, classes: usize) -> Result<Vec<String>> {
    let labels: Vec<_> = pretrained::read_text(path)?.trim().lines().map(String::from).collect();
    let (path, lines) = (path.display(), labels.len());
    ensure!(lines == classes, Format, "{path}: expected a line for each of {classes} classes, got {lines}");
    Ok(labels)
}
