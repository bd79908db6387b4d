//! Holds the published models in `crates/train/examples/pretrained` to PyTorch.

use std::path::PathBuf;
use std::process::Command;

use autograd::{Error, Result};
use clap::Args;
use clap::builder::PossibleValuesParser;
use tensor_core::ensure;

use crate::root;

/// Each model's name, which is also that of its script, and the Python packages that it needs.
const MODELS: &[(&str, &str)] = &[("resnet18", "torch timm"), ("minilm", "torch transformers")];

#[derive(Args)]
pub struct Options {
    /// The models to check [default: all]
    #[arg(value_name = "MODEL", value_parser = PossibleValuesParser::new(MODELS.iter().map(|(name, _)| name)))]
    models: Vec<String>,
    /// Where each model has a folder of its name; what is missing is downloaded [default: target/models]
    #[arg(long)]
    folder: Option<PathBuf>,
    /// A Python that has the models' own libraries
    #[arg(long, default_value = "python3")]
    python: PathBuf,
}

pub fn run(Options { models, folder, python }: Options) -> Result<()> {
    let (package, target) = (root().join("crates/train/examples/pretrained"), root().join("target"));
    let (folder, references) = (folder.unwrap_or(target.join("models")), target.join("references"));
    std::fs::create_dir_all(&references).map_err(|error| Error::io(&references, error))?;

    let is_chosen = |name: &str| models.is_empty() || models.iter().any(|chosen| chosen == name);
    for (model, libraries) in MODELS.iter().filter(|(name, _)| is_chosen(name)) {
        println!("{model}");
        let files = [folder.join(model), references.join(format!("{model}.safetensors"))];
        let script = package.join(format!("reference/{model}.py"));
        let recorded = Command::new(&python)
            .arg(script)
            .args(&files)
            .status()
            .map_err(|error| Error::io(&python, error))?;
        ensure!(recorded.success(), Io, "{} failed: it needs `pip install {libraries}`", python.display());

        let mut compare = Command::new(env!("CARGO"));
        compare.args(["run", "--release", "--quiet", "--locked", "--bin", "compare"]);
        compare.arg("--manifest-path").arg(package.join("Cargo.toml")).arg("--target-dir").arg(&target);
        let compared = compare.args(["--", model]).args(&files).status()?;
        ensure!(compared.success(), Graph, "the comparison of {model} with PyTorch failed");
    }
    Ok(())
}
