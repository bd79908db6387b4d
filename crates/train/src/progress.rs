//! Tells the user how a run is going, on standard error.

use std::fmt::Arguments;
use std::io::Write;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::Scores;
use crate::scores::readable;

const BAR_INTERVAL: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// A line for each epoch. Within an epoch, a terminal shows a bar and a log gets a line now and then.
pub struct Progress {
    is_silent: bool,
    bar: ProgressBar,
    epochs: usize,
    steps_per_epoch: usize,
    last_shown: Instant,
}

impl Progress {
    pub fn new(is_silent: bool, epochs: usize, steps_per_epoch: usize) -> Self {
        let steps = (epochs as u64).saturating_mul(steps_per_epoch as u64);
        let bar = if is_silent { ProgressBar::hidden() } else { ProgressBar::new(steps) };
        let style =
            ProgressStyle::with_template("{msg} [{wide_bar}] {eta} left").expect("the template is valid");
        let bar = bar.with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear);
        Self { is_silent, bar, epochs, steps_per_epoch, last_shown: Instant::now() }
    }

    /// `step` counts within the epoch, and `loss` is the epoch's mean so far.
    pub fn step(&mut self, epoch: usize, step: usize, loss: f64) {
        let waited = self.last_shown.elapsed();
        if waited < BAR_INTERVAL || (waited < LOG_INTERVAL && self.bar.is_hidden()) {
            return;
        }
        self.last_shown = Instant::now();
        let (epochs, steps) = (self.epochs, self.steps_per_epoch);
        let status = format!("epoch {epoch}/{epochs}  step {step}/{steps}  loss {}", readable(loss));
        if self.bar.is_hidden() {
            return self.line(format_args!("{status}"));
        }
        let is_first = self.bar.position() == 0;
        self.bar.set_message(status);
        self.bar.set_position(((epoch - 1) * steps + step) as u64);
        if is_first {
            // The steps before a resume took none of this process's time.
            self.bar.reset_eta();
        }
    }

    pub fn epoch(&mut self, epoch: usize, scores: &Scores) {
        let (epochs, width) = (self.epochs, self.epochs.to_string().len());
        self.line(format_args!("epoch {epoch:width$}/{epochs}  {scores}"));
        if self.bar.is_hidden() {
            self.last_shown = Instant::now();
        }
    }

    pub fn line(&self, text: Arguments) {
        if !self.is_silent {
            // A closed pipe is no reason to lose a run.
            self.bar.suspend(|| writeln!(std::io::stderr(), "{text}").ok());
        }
    }
}
