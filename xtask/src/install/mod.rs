//! Installs Gradine as a user would, and runs the programs in `xtask/manual/examples` on it.

mod programs;
mod sources;

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};

use tensor_core::{Error, Result, ensure};

use self::sources::Source;
use crate::root;

pub fn run() -> Result<()> {
    let folder = root().join("target/install-check");
    check(&folder, "git", &Source::git(&folder)?)?;
    check(&folder, "packages", &Source::packages(&folder)?)?;

    println!("the packages' documentation");
    let mut doc = cargo(&folder.join("packages"), &folder);
    doc.args(["doc", "--no-deps"]).args(sources::package_arguments()?).env("RUSTDOCFLAGS", "-D warnings");
    output_of(&mut doc).map(drop)
}

fn check(folder: &Path, name: &str, source: &Source) -> Result<()> {
    println!("installed from {name}");
    let project = folder.join(name);
    programs::write_project(&project, source)?;
    output_of(cargo(&project, folder).arg("build"))?;
    programs::run_all(&project, &folder.join("target/debug"))
}

/// Cargo in `project`. All projects share a target folder, and so the builds of other people's crates.
fn cargo(project: &Path, folder: &Path) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(project).env("CARGO_TARGET_DIR", folder.join("target")).env("CARGO_INCREMENTAL", "0");
    cargo
}

/// What a command prints, if it succeeds. Its errors go to the terminal.
fn output_of(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.map_err(|error| Error::io(command.get_program().as_ref(), error))?;
    ensure!(output.status.success(), Io, "{command:?} failed");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn make_empty(folder: &Path) -> Result<()> {
    let removed = if folder.exists() { fs::remove_dir_all(folder) } else { Ok(()) };
    removed.and_then(|()| fs::create_dir_all(folder)).map_err(|error| Error::io(folder, error))
}
