//! The tests on other platforms and under checkers. `docs/checks.md` says what each one needs.

use std::process::Command;
use std::time::Instant;

use autograd::{Error, Result};
use clap::{Args, ValueEnum};
use tensor_core::ensure;

use crate::root;

/// Lets `GRADINE_EXACT_BLOCKS` switch off the buffer pool, which would hide faults.
const MEMORY_CHECK: &str = "--cfg gradine_memory_check";
const VALGRIND: &str = "valgrind --quiet --error-exitcode=1 --trace-children=yes --fair-sched=yes \
    --partial-loads-ok=no --redzone-size=128";

#[derive(Args)]
pub struct Options {
    #[arg(value_name = "CHECK", required = true)]
    checks: Vec<Check>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Check {
    /// Run an embedded model as WebAssembly, under Node
    Wasm,
    /// Test the kernels for 64-bit Arm, under QEMU
    Aarch64,
    /// Test the kernels and the pool under AddressSanitizer
    Address,
    /// Test the kernels and the pool under valgrind, which also sees reads of unwritten memory
    Valgrind,
    /// Test the thread team and the pool under ThreadSanitizer
    Thread,
}

pub fn run(options: &Options) -> Result<()> {
    for check in &options.checks {
        let start = Instant::now();
        match check {
            Check::Wasm => wasm(),
            Check::Aarch64 => aarch64(),
            Check::Address => address(),
            Check::Valgrind => valgrind(),
            Check::Thread => thread(),
        }?;
        println!("{check:?}: passed in {} s", start.elapsed().as_secs());
    }
    Ok(())
}

fn wasm() -> Result<()> {
    let mut cargo = cargo_for("wasm32-unknown-unknown", "run", "node xtask/wasm/run.mjs");
    succeed(cargo.arg("--package=wasm-check"))
}

fn aarch64() -> Result<()> {
    const EMULATOR: &str = "qemu-aarch64";
    let mut cargo = cargo_for("aarch64-unknown-linux-gnu", "test", EMULATOR);
    cargo.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    cargo.env("QEMU_LD_PREFIX", "/usr/aarch64-linux-gnu").env("GRADINE_TEST_EMULATOR", EMULATOR);
    cargo.args(["--package=gradine-tensor-core", "--test=tensor_core"]);
    succeed(cargo.args(["--", "kernels::", "accuracy::", "precision::"]))
}

fn address() -> Result<()> {
    // Some tests ask for more memory than there is.
    let runner = "env ASAN_OPTIONS=allocator_may_return_null=1";
    succeed(&mut tests(&format!("-Zsanitizer=address {MEMORY_CHECK}"), runner))
}

fn valgrind() -> Result<()> {
    let mut tests = tests(MEMORY_CHECK, VALGRIND);
    tests.args(["--", "kernels::", "pool::", "panics::"]);
    // Each of these would take minutes. `GRADINE_SIMD=baseline` checks the other level.
    succeed(tests.args(["--skip", "simd_level", "--skip", "scratch_memory"]))
}

fn thread() -> Result<()> {
    let mut tests = tests("-Zsanitizer=thread", "env TSAN_OPTIONS=halt_on_error=1");
    // The standard library's locks must be instrumented too.
    tests.args(["-Zbuild-std", "--", "threads::", "pool::", "panics::"]);
    // That test measures resident memory, most of which is the sanitizer's own here.
    succeed(tests.args(["--skip", "neighbours_memory"]))
}

/// The tests of the crates whose code runs on the team or in `unsafe` blocks.
fn tests(flags: &str, runner: &str) -> Command {
    let host = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    let mut cargo = cargo_for(&host, "test", runner);
    cargo.env("RUSTFLAGS", flags).env("RUSTC_BOOTSTRAP", "1");
    cargo.env("GRADINE_EXACT_BLOCKS", "1").env("GRADINE_NUM_THREADS", "3");
    cargo.args(["--package=gradine-tensor-core", "--test=tensor_core"]);
    cargo.args(["--package=gradine-autograd", "--test=autograd"]);
    cargo
}

/// A cargo command that builds for `target`, and starts its programs with `runner`.
fn cargo_for(target: &str, command: &str, runner: &str) -> Command {
    let mut cargo = Command::new("cargo");
    // Some tests panic on purpose, and a checker takes long over each backtrace.
    cargo.current_dir(root()).env("CARGO_TARGET_DIR", "target/checks").env("RUST_BACKTRACE", "0");
    cargo.args([command, "--locked", "--profile=checked", "--target", target]);
    cargo.env(format!("CARGO_TARGET_{}_RUNNER", target.to_uppercase().replace('-', "_")), runner);
    cargo
}

pub fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| Error::io(command.get_program().as_ref(), error))?;
    ensure!(status.success(), Io, "this failed, with {status}: {command:?}");
    Ok(())
}
