//! A user's project with four programs, each of which depends only on the crates that it names.

use std::fs;
use std::path::Path;
use std::process::Command;

use tensor_core::{Generator, Result, ensure};

use super::sources::Source;
use super::{make_empty, output_of};
use crate::root;

const PROGRAMS: [(&str, &[&str]); 4] = [
    ("tensors", &["tensor-core"]),
    ("curve", &["autograd"]),
    ("classify", &["data", "nn", "optim", "train"]),
    ("serve", &["nn", "optim"]),
];

/// Guessing gets a third of [`birds`] right, and any one column at most about two thirds.
const LEAST_ACCURACY: f64 = 0.9;

pub fn write_project(project: &Path, source: &Source) -> Result<()> {
    make_empty(project)?;
    let (members, patches) = (PROGRAMS.map(|(name, _)| name), source.patches());
    let workspace = format!("[workspace]\nresolver = '3'\nmembers = {members:?}\n");
    fs::write(project.join("Cargo.toml"), format!("{workspace}\n[profile.dev]\ndebug = false\n\n{patches}"))?;
    // Other people's crates stay at the versions that the tests use.
    fs::copy(root().join("Cargo.lock"), project.join("Cargo.lock"))?;

    for (name, crates) in PROGRAMS {
        let package = project.join(name);
        let dependencies: String = crates.iter().map(|name| source.dependency(name)).collect();
        let manifest =
            format!("[package]\nname = '{name}'\nedition = '2024'\n\n[dependencies]\n{dependencies}");
        fs::create_dir_all(package.join("src"))?;
        fs::write(package.join("Cargo.toml"), manifest)?;
        fs::copy(root().join(format!("xtask/manual/examples/{name}.rs")), package.join("src/main.rs"))?;
    }
    Ok(())
}

/// Three of the programs check their own results. The classifier's depend on its file.
pub fn run_all(project: &Path, binaries: &Path) -> Result<()> {
    let run = |name: &str, arguments: &[&str]| {
        output_of(Command::new(binaries.join(name)).current_dir(project).args(arguments))
            .inspect(|output| println!("{name}:\n{output}"))
    };
    for name in ["tensors", "curve", "serve"] {
        run(name, &[])?;
    }
    fs::write(project.join("birds.csv"), birds())?;
    let output = run("classify", &["birds.csv", "species"])?;
    let accuracy = output.rsplit_once("accuracy ").and_then(|(_, number)| number.trim().parse::<f64>().ok());
    ensure!(
        accuracy.is_some_and(|accuracy| accuracy >= LEAST_ACCURACY),
        Format,
        "classify: expected an accuracy of at least {LEAST_ACCURACY}"
    );
    Ok(())
}

/// A table as a spreadsheet saves it, with gaps. It takes both the island and the mass to tell the species.
fn birds() -> String {
    let mut generator = Generator::new(0);
    let mut table = String::from("\u{feff}Species,Island,\"Mass, g\",Wing\r\n");
    for row in 0..300 {
        let (species, island, mass) =
            [("Tern", "North", 120.0), ("Skua", "North", 400.0), ("Petrel", "South", 400.0)][row % 3];
        let mass = mass + 30.0 * generator.normal();
        let wing = if row % 10 == 0 { "NA".into() } else { format!("{:.1}", 30.0 + generator.normal()) };
        table += &format!("{species},{island},{mass:.0},{wing}\r\n");
    }
    table
}
