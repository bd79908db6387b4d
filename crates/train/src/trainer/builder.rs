//! The options of a trainer.

use std::path::PathBuf;

use data::Dataset;
use optim::{Optimizer, Schedule, Scheduler};
use tensor_core::{Float, Result, ensure};

use super::Trainer;
use super::checkpoint::CheckpointFile;
use crate::{EarlyStopping, Every, Flow, FromBatch, Metric, Status};

type StartScheduler<T> = Box<dyn FnOnce(&mut dyn Optimizer<T>) -> Result<Scheduler>>;

/// The options of a [`Trainer`].
#[must_use]
pub struct TrainerBuilder<'a, X: FromBatch, Y: FromBatch, T: Float = f32> {
    trainer: Trainer<'a, X, Y, T>,
    schedule: Option<(StartScheduler<T>, Every)>,
}

impl<'a, X: FromBatch, Y: FromBatch, T: Float> TrainerBuilder<'a, X, Y, T> {
    pub(super) fn new(trainer: Trainer<'a, X, Y, T>) -> Self {
        Self { trainer, schedule: None }
    }

    /// Adds a metric, which is taken in training, in validation and by [`Trainer::evaluate`].
    pub fn metric(mut self, metric: Metric<Y, T>) -> Self {
        self.trainer.objective.metrics.push(metric);
        self
    }

    /// Evaluates on this data after each epoch. Its scores have names that begin with `val_`.
    pub fn validation(
        mut self,
        dataset: impl Dataset<Batch = (X::Batch, Y::Batch)> + 'a,
        batch_size: usize,
    ) -> Self {
        self.trainer.validation = Some((Box::new(dataset), batch_size));
        self
    }

    /// Sets the rates by a schedule. One that follows a metric is given [`Status::loss`].
    pub fn schedule(mut self, every: Every, schedule: impl Schedule + 'static) -> Self {
        self.schedule = Some((Box::new(|optimizer| Scheduler::new(optimizer, schedule)), every));
        self
    }

    /// Stops when a score no longer improves, and keeps the best weights.
    pub fn early_stopping(mut self, early_stopping: EarlyStopping) -> Self {
        self.trainer.early_stopping = Some(early_stopping);
        self
    }

    /// Takes each step on the gradient of this many batches together. Default: 1.
    ///
    /// The step is that of one large batch. The last of an epoch takes the batches that are left.
    pub fn accumulate(mut self, batches: usize) -> Self {
        self.trainer.batches_per_step = batches;
        self
    }

    /// Applies [`optim::clip_grad_norm`] before each step.
    pub fn clip_grad_norm(mut self, max_norm: f64) -> Self {
        self.trainer.stepper.max_norm = Some(max_norm);
        self
    }

    /// Applies [`optim::clip_grad_value`] before each step, and before clipping by norm.
    pub fn clip_grad_value(mut self, limit: f64) -> Self {
        self.trainer.stepper.max_value = Some(limit);
        self
    }

    /// Adds a callback, which may stop the run. What it remembers is not part of a checkpoint.
    pub fn callback(mut self, every: Every, callback: impl FnMut(Status) -> Result<Flow> + 'a) -> Self {
        self.trainer.callbacks.push((Box::new(callback), every));
        self
    }

    /// Saves what [`Trainer::resume`] needs to one file, this often and when the run ends.
    pub fn checkpoint(mut self, every: Every, path: impl Into<PathBuf>) -> Self {
        self.trainer.checkpoint = Some(CheckpointFile::new(path.into(), every));
        self
    }

    /// Whether to print nothing. Default: `false`, and progress goes to standard error.
    pub fn silent(mut self, silent: bool) -> Self {
        self.trainer.is_silent = silent;
        self
    }

    /// Shares each batch of training and validation among the ranks of `world`, which all start from
    /// rank 0's weights and take the steps that one process would. It needs the `mpi` feature.
    ///
    /// Every rank must call `fit` or `resume`. Only rank 0 prints, and reads and writes the checkpoint.
    /// Callbacks run on every rank, and any of them can stop the run.
    #[cfg(feature = "mpi")]
    pub fn distributed(mut self, world: &crate::World) -> Self {
        let Trainer { objective, stepper, ranks, .. } = &mut self.trainer;
        *ranks = Box::new(crate::Replica::new(world, objective.model, stepper.optimizer.parameters()));
        self
    }

    /// The trainer, or an `InvalidParameter` error that names the option at fault.
    pub fn build(mut self) -> Result<Trainer<'a, X, Y, T>> {
        self.check().map_err(|error| error.context("Trainer"))?;
        if let Some((start, every)) = self.schedule {
            self.trainer.scheduler = Some((start(&mut *self.trainer.stepper.optimizer)?, every));
        }
        Ok(self.trainer)
    }

    fn check(&mut self) -> Result<()> {
        let trainer = &mut self.trainer;
        ensure!(trainer.batches_per_step > 0, InvalidParameter, "accumulate needs at least 1 batch");
        trainer.stepper.check()?;
        trainer.empty_history()?;
        if let Some((dataset, batch_size)) = &trainer.validation {
            data::DataLoader::new(dataset, *batch_size).map_err(|error| error.context("validation"))?;
        }
        self.schedule.iter().try_for_each(|(_, every)| every.check("the schedule"))?;
        trainer.callbacks.iter().try_for_each(|(_, every)| every.check("a callback"))?;
        trainer.checkpoint.iter().try_for_each(|file| file.every.check("the checkpoint"))?;
        let scores = trainer.epoch_scores();
        trainer.early_stopping.iter_mut().try_for_each(|early_stopping| early_stopping.bind(&scores))
    }
}
