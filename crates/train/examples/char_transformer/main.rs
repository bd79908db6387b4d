//! Trains a character-level transformer on a text file, and then writes in its style.
//!
//! `cargo run --release --example char_transformer -- FILE`

#[path = "../cli/mod.rs"]
mod cli;
mod model;
mod text;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use lexopt::prelude::*;
use model::{CONTEXT, Gpt};
use nn::prelude::*;
use optim::{AdamW, OneCycleLr, Optimizer, Scheduler, clip_grad_norm};
use tensor_core::ensure;
use text::Alphabet;

const USAGE: &str = "\
usage: char_transformer FILE [--steps N] [--dropout P] [--seed N]
                             [--prompt TEXT] [--length N] [--temperature T]

Trains on the first nine tenths of the text in FILE, and reports the loss on the rest.
Then it goes on from the prompt, or from the file's first character, for --length characters.
The defaults are 2000 steps, dropout 0, seed 0, length 500 and temperature 0.8.";

const BATCH: usize = 16;
/// The characters that the model sees, and the one after them.
const WINDOW: usize = CONTEXT + 1;
const REPORTS: usize = 10;
const HELD_OUT_WINDOWS: usize = 128;

struct Options {
    file: PathBuf,
    steps: usize,
    dropout: f64,
    seed: u64,
    prompt: String,
    length: usize,
    temperature: f64,
}

fn main() -> ExitCode {
    cli::run(USAGE, parse, run)
}

fn parse(mut parser: lexopt::Parser) -> Result<Options, lexopt::Error> {
    let (mut file, mut steps, mut dropout, mut seed) = (None, 2000, 0.0, 0);
    let (mut prompt, mut length, mut temperature) = (String::new(), 500, 0.8);
    while let Some(argument) = parser.next()? {
        match argument {
            Value(path) if file.is_none() => file = Some(path.into()),
            Long("steps") => steps = parser.value()?.parse()?,
            Long("dropout") => dropout = parser.value()?.parse()?,
            Long("seed") => seed = parser.value()?.parse()?,
            Long("prompt") => prompt = parser.value()?.string()?,
            Long("length") => length = parser.value()?.parse()?,
            Long("temperature") => temperature = parser.value()?.parse()?,
            _ => return Err(argument.unexpected()),
        }
    }
    if steps == 0 {
        return Err("--steps must be at least 1".into());
    }
    if !(0.0..f64::INFINITY).contains(&temperature) {
        return Err(format!("--temperature must be finite and at least 0, got {temperature}").into());
    }
    Ok(Options { file: file.ok_or("FILE is missing")?, steps, dropout, seed, prompt, length, temperature })
}

fn run(options: Options) -> Result<()> {
    manual_seed(options.seed);
    let text = text::read(&options.file)?;
    let alphabet = Alphabet::of(&text);
    let ids = alphabet.encode(&text)?;
    let (file, count, needed) = (options.file.display(), ids.len(), 10 * WINDOW);
    ensure!(count >= needed, Format, "{file}: expected at least {needed} characters, got {count}");
    let mut written = alphabet.encode(&options.prompt).map_err(|error| error.context("--prompt"))?;

    let model = Gpt::new(alphabet.size(), options.dropout)?;
    println!("{count} characters of {} kinds, {} parameters", alphabet.size(), model.num_parameters());
    let (training, held_out) = ids.split_at(count - count / 10);
    train(&model, training, held_out, options.steps)?;

    model.eval();
    if written.is_empty() {
        written.push(ids[0]);
    }
    for _ in 0..options.length {
        written.push(model.sample(&written, options.temperature)?);
    }
    println!("\n{}", alphabet.decode(&written));
    Ok(())
}

fn train(model: &Gpt, training: &[i64], held_out: &[i64], steps: usize) -> Result<()> {
    let held_out = random_windows(held_out, HELD_OUT_WINDOWS)?;
    let parameters = model.parameters();
    let mut adamw = AdamW::new(parameters.clone(), 4e-3)?;
    let mut scheduler = Scheduler::new(&mut adamw, OneCycleLr::new(steps)?)?;

    let start = Instant::now();
    for step in 1..=steps {
        adamw.zero_grad();
        let loss = model.loss(&random_windows(training, BATCH)?)?;
        loss.backward()?;
        clip_grad_norm(&parameters, 1.0)?;
        adamw.step()?;
        scheduler.step(&mut adamw)?;

        if step % steps.div_ceil(REPORTS) == 0 || step == steps {
            let _evaluating = model.eval_scope();
            let (loss, held_out) = (loss.item()?, no_grad(|| model.loss(&held_out))?.item()?);
            println!(
                "step {step:5}/{steps}  loss {loss:.3}  held-out {held_out:.3}  {:.1?}",
                start.elapsed()
            );
        }
    }
    Ok(())
}

/// `[count, WINDOW]` runs of `ids`, from random places.
fn random_windows(ids: &[i64], count: usize) -> Result<Tensor<i64>> {
    let starts = Tensor::randint(0, (ids.len() - WINDOW + 1) as i64, [count])?.to_vec();
    Tensor::from_fn([count, WINDOW], |at| ids[starts[at / WINDOW] as usize + at % WINDOW])
}
