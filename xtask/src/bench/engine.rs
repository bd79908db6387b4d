//! The libraries that are compared: how each is installed, built and started.

use std::env;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use autograd::{Error, Result};
use clap::ValueEnum;
use tensor_core::ensure;

use crate::root;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Engine {
    #[value(skip)]
    Gradine,
    Torch,
    TorchCompile,
    Jax,
    Burn,
    Candle,
}

/// What runs an engine's workloads.
enum Program {
    Rust { manifest: PathBuf, target: PathBuf, binary: &'static str },
    Python { package: &'static str, arguments: &'static [&'static str] },
}

impl Engine {
    pub fn title(self) -> &'static str {
        match self {
            Self::Gradine => "Gradine",
            Self::Torch => "PyTorch",
            Self::TorchCompile => "torch.compile",
            Self::Jax => "JAX",
            Self::Burn => "burn",
            Self::Candle => "candle",
        }
    }

    /// The command that installs this peer, if it is missing. A Rust peer takes too long to build unasked.
    pub fn how_to_install(self) -> Option<String> {
        match self.program() {
            Program::Rust { manifest, target, binary } => {
                (!executable(&target, binary).exists()).then(|| {
                    format!(
                        "cargo build --release --locked --manifest-path {manifest:?} --target-dir {target:?}"
                    )
                })
            }
            Program::Python { package, .. } => {
                let probe =
                    format!("import importlib.util as u, sys; sys.exit(not u.find_spec('{package}'))");
                let status = Command::new(python()).args(["-c", &probe]).stderr(Stdio::null()).status();
                let is_installed = status.is_ok_and(|status| status.success());
                (!is_installed).then(|| format!("{} -m pip install {package}", python().display()))
            }
        }
    }

    /// Brings a Rust engine's program up to date.
    pub fn build(self) -> Result<()> {
        let Program::Rust { manifest, target, binary } = self.program() else { return Ok(()) };
        build_release(&manifest, &target, binary, "")
    }

    /// Starts the engine's program with the given threads, or with its default.
    pub fn command(self, threads: Option<NonZeroUsize>) -> Command {
        let threads = threads.map(|count| count.to_string());
        match self.program() {
            Program::Rust { target, binary, .. } => {
                let mut command = Command::new(executable(&target, binary));
                let variable =
                    if self == Self::Gradine { "GRADINE_NUM_THREADS" } else { "RAYON_NUM_THREADS" };
                command.envs(threads.map(|count| (variable, count)));
                command
            }
            Program::Python { package, arguments } => {
                let mut command = python_script(&format!("{package}_peer.py"));
                command.args(arguments);
                command.args(threads.map(|count| format!("--threads={count}")));
                command
            }
        }
    }

    fn program(self) -> Program {
        let target = target_folder();
        let rust_peer = |binary| Program::Rust {
            manifest: root().join("benches/peers/Cargo.toml"),
            target: path_from_env("PEERS_TARGET_DIR", target.join("peers")),
            binary,
        };
        match self {
            Self::Gradine => {
                Program::Rust { manifest: root().join("benches/Cargo.toml"), target, binary: "measure" }
            }
            Self::Torch => Program::Python { package: "torch", arguments: &[] },
            Self::TorchCompile => Program::Python { package: "torch", arguments: &["--mode=compile"] },
            Self::Jax => Program::Python { package: "jax", arguments: &[] },
            Self::Burn => rust_peer("burn"),
            Self::Candle => rust_peer("candle"),
        }
    }
}

/// Runs one of the programs in `benches/src/bin`.
pub fn run_benchmark(binary: &str, argument: &str, build: bool) -> Result<()> {
    run_to_end(Command::new(benchmark(binary, "", build)?).arg(argument))
}

/// The path of one of the programs in `benches/src/bin`.
pub fn benchmark(binary: &str, features: &str, build: bool) -> Result<PathBuf> {
    if build {
        build_release(&root().join("benches/Cargo.toml"), &target_folder(), binary, features)?;
    }
    Ok(executable(&target_folder(), binary))
}

/// Repeats this command line in a release build, for timings that are taken in this process.
pub fn rerun_optimised() -> Result<()> {
    build_release(&root().join("xtask/Cargo.toml"), &target_folder(), "xtask", "")?;
    let mut optimised = Command::new(executable(&target_folder(), "xtask"));
    run_to_end(optimised.args(env::args_os().skip(1)).arg("--no-build"))
}

pub fn python_script(name: &str) -> Command {
    let mut command = Command::new(python());
    command.arg(root().join("benches/peers/python").join(name));
    command
}

fn build_release(manifest: &Path, target: &Path, binary: &str, features: &str) -> Result<()> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--release", "--locked", "--bin", binary, "--features", features]);
    run_to_end(cargo.arg("--manifest-path").arg(manifest).arg("--target-dir").arg(target))
}

fn run_to_end(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| Error::io(command.get_program().as_ref(), error))?;
    ensure!(status.success(), Io, "{command:?} failed");
    Ok(())
}

fn target_folder() -> PathBuf {
    path_from_env("CARGO_TARGET_DIR", root().join("target"))
}

fn python() -> PathBuf {
    path_from_env("PYTHON", "python3".into())
}

fn executable(target: &Path, binary: &str) -> PathBuf {
    target.join("release").join(binary).with_extension(env::consts::EXE_EXTENSION)
}

fn path_from_env(variable: &str, default: PathBuf) -> PathBuf {
    env::var_os(variable).map_or(default, PathBuf::from)
}
