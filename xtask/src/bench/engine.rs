//! The libraries that are compared: how each is installed, built and started.

use std::env;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use autograd::Result;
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
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(["build", "--release", "--locked", "--bin", binary]);
        cargo.arg("--manifest-path").arg(manifest).arg("--target-dir").arg(target);
        ensure!(cargo.status()?.success(), Io, "the benchmark of {} failed to build", self.title());
        Ok(())
    }

    /// Starts the engine's program with the given threads, or with its default.
    pub fn command(self, threads: Option<NonZeroUsize>) -> Command {
        let threads = threads.map(|count| count.to_string());
        match self.program() {
            Program::Rust { target, binary, .. } => {
                let mut command = Command::new(executable(&target, binary));
                command.envs(threads.map(|count| ("RAYON_NUM_THREADS", count)));
                command
            }
            Program::Python { package, arguments } => {
                let mut command = Command::new(python());
                command.arg(root().join(format!("benches/peers/python/{package}_peer.py"))).args(arguments);
                command.args(threads.map(|count| format!("--threads={count}")));
                command
            }
        }
    }

    fn program(self) -> Program {
        let target = path_from_env("CARGO_TARGET_DIR", root().join("target"));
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

fn python() -> PathBuf {
    path_from_env("PYTHON", "python3".into())
}

fn executable(target: &Path, binary: &str) -> PathBuf {
    target.join("release").join(binary).with_extension(env::consts::EXE_EXTENSION)
}

fn path_from_env(variable: &str, default: PathBuf) -> PathBuf {
    env::var_os(variable).map_or(default, PathBuf::from)
}
