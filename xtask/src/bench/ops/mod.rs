//! Times every row of the op table, and every optimizer, beside PyTorch.

mod optimizers;
mod scaling;
mod summary;
mod trial;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;

use autograd::Result;
use clap::{Args, ValueEnum};
use serde_json::json;
use tensor_core::{Generator, bail, ensure, num_threads, set_num_threads};

use super::worker::Worker;
use super::{Engine, Ratios, engine};
use crate::table::{self, Check, Row};
use scaling::Scaling;
use trial::{Dtype, Layout, Size, Trial};

/// PyTorch's threads are slow to fall asleep, so each side times this many trials at a turn.
const TRIALS_IN_A_TURN: usize = 48;
const FIRST_ROUND_SECONDS: f64 = 0.0005;
const LATER_ROUND_SECONDS: f64 = 0.002;
/// How many turns each side has had at a trial that is reported as a loss.
const TURNS: usize = 3;

#[derive(Args)]
#[group(skip)]
pub struct Options {
    /// Time only the rows whose name contains this
    filter: Option<String>,
    /// Chooses the shapes and the sample
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The sizes of the largest tensor
    #[arg(long, value_delimiter = ',', default_value = "tiny,cache,large")]
    sizes: Vec<Size>,
    /// The float types
    #[arg(long, value_delimiter = ',', default_value = "f32,f64")]
    dtypes: Vec<Dtype>,
    /// The layouts of the inputs
    #[arg(long, value_delimiter = ',', default_value = "contiguous,transposed,broadcast")]
    layouts: Vec<Layout>,
    /// Time only this fraction of the combinations
    #[arg(long, value_name = "FRACTION", default_value_t = 1.0)]
    sample: f64,
    /// The threads of both sides [default: all]
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// How many of the worst ratios to list
    #[arg(long, default_value_t = 60)]
    top: usize,
}

impl Options {
    pub fn run(&self) -> Result<Ratios> {
        let is_fraction = self.sample > 0.0 && self.sample <= 1.0;
        ensure!(is_fraction, InvalidParameter, "--sample must be above 0 and at most 1, got {}", self.sample);
        if let Some(command) = Engine::Torch.how_to_install() {
            bail!(Io, "PyTorch is missing. To get it: {command}");
        }
        if cfg!(debug_assertions) {
            eprintln!("This is a debug build, which makes Gradine look slow. Leave out --no-build.");
        }
        if let Some(threads) = self.threads {
            set_num_threads(threads.get());
        }
        let rows: Vec<_> = table::rows().chain(optimizers::rows()).filter(|row| self.wants(row)).collect();
        let mut trials = Vec::new();
        for row in &rows {
            trials.extend(self.trials(row).map_err(|error| error.context(row.name))?);
        }
        ensure!(!trials.is_empty(), InvalidParameter, "no row fits the filter, the sizes and the sample");

        let mut script = engine::python_script("torch_ops.py");
        let mut torch = Worker::spawn(Engine::Torch, script.arg(num_threads().to_string()))?;
        torch.ask("[]")?;
        time(trials.iter_mut().collect(), FIRST_ROUND_SECONDS, &mut torch)?;
        // A loss may be a moment's noise.
        for _ in 1..TURNS {
            time(trials.iter_mut().filter(|trial| trial.loses()).collect(), LATER_ROUND_SECONDS, &mut torch)?;
        }

        println!("Microseconds a call, with seed {} and {} threads.", self.seed, num_threads());
        Ok(summary::print(&trials, self.top))
    }

    fn wants(&self, row: &Row) -> bool {
        let is_comparable = row.check != Check::Edges && !row.torch.is_empty() && row.torch_layer != Some("");
        is_comparable && row.name.contains(self.filter.as_deref().unwrap_or_default())
    }

    /// A row has its own random stream, so a filter does not change its shapes.
    fn trials<'a>(&self, row: &'a Row) -> Result<Vec<Trial<'a>>> {
        let stream = |key: &str| {
            let mut hasher = DefaultHasher::new();
            (row.name, key).hash(&mut hasher);
            Generator::with_stream(self.seed, hasher.finish())
        };
        let scaling = Scaling::of(row)?;
        let mut sample = stream("sample");
        let mut trials = Vec::new();
        for &size in self.sizes.iter().filter(|&&size| size == Size::Tiny || scaling.can_grow()) {
            for &dtype in &self.dtypes {
                let sizes = scaling.draw(size.elements(dtype), &mut stream(&name(size)));
                let layouts = self.layouts.iter().filter(|layout| layout.affects(row));
                let sampled = layouts.filter(|_| sample.uniform() < self.sample);
                trials.extend(sampled.map(|&layout| Trial::new(row, sizes, size, dtype, layout)));
            }
        }
        Ok(trials)
    }
}

fn time(mut trials: Vec<&mut Trial>, round_seconds: f64, torch: &mut Worker) -> Result<()> {
    let total = trials.len();
    for (turn, trials) in trials.chunks_mut(TRIALS_IN_A_TURN).enumerate() {
        eprint!("\rtiming {} of {total}    \r", turn * TRIALS_IN_A_TURN);
        let requests: Vec<_> = trials.iter_mut().map(|trial| trial.time_ours(round_seconds)).collect();
        let replies = torch.ask(&json!(requests).to_string())?;
        for (index, trial) in trials.iter_mut().enumerate() {
            trial.record_torch(&replies[index]);
        }
    }
    Ok(())
}

/// A choice as the command line spells it.
fn name(choice: impl ValueEnum) -> String {
    choice.to_possible_value().expect("no choice is hidden").get_name().into()
}
