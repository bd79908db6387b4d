//! The training loop.

mod builder;
mod checkpoint;
mod run;
mod setup;
mod step;

use std::fmt::{self, Debug, Formatter};

use autograd::Variable;
use data::{DataLoader, Dataset};
use nn::{Module, Parameters};
use optim::{Optimizer, Scheduler};
use tensor_core::{Float, Result, Tensor};

pub use self::builder::TrainerBuilder;
use self::checkpoint::CheckpointFile;
use self::run::Run;
use self::step::Stepper;
use crate::objective::{Objective, Samples};
use crate::ranks::{Alone, Ranks};
use crate::{Better, EarlyStopping, Every, Flow, FromBatch, History, Scores, Status};

type Callback<'a> = Box<dyn FnMut(Status) -> Result<Flow> + 'a>;

/// Trains, evaluates and runs a model whose input is `X`, by a loss whose target is `Y`.
///
/// The loss must be a mean: over the rows of a batch, or over [the labels that count](nn::loss::with_divisor).
/// Only the optimizer's parameters are trained: the others get no gradients, and batch norms among them
/// keep their statistics.
///
/// ```
/// use data::{DataLoader, TensorDataset};
/// use nn::prelude::*;
/// use optim::Sgd;
/// use train::{Metric, Trainer};
///
/// let x: Tensor = Tensor::randn([256, 3]);
/// let dataset = TensorDataset::new(x.clone(), x.sum_keepdim(1)?)?;
///
/// let model: Linear = Linear::new(3, 1)?;
/// let sgd = Sgd::new(model.parameters(), 0.1)?;
/// let mut trainer = Trainer::builder(&model, sgd, loss::mse).metric(Metric::rmse()).build()?;
/// let history = trainer.fit(&mut DataLoader::shuffled(&dataset, 32)?, 10)?;
/// assert_eq!(history.epochs(), 10);
/// assert!(trainer.evaluate(&dataset, 64)?["rmse"] < 1e-3);
/// # Ok::<(), Error>(())
/// ```
pub struct Trainer<'a, X: FromBatch, Y: FromBatch, T: Float = f32> {
    objective: Objective<'a, X, Y, T>,
    stepper: Stepper<'a, T>,
    /// The data and its batch size.
    validation: Option<(Box<Samples<'a, X, Y>>, usize)>,
    scheduler: Option<(Scheduler, Every)>,
    early_stopping: Option<EarlyStopping>,
    callbacks: Vec<(Callback<'a>, Every)>,
    checkpoint: Option<CheckpointFile>,
    batches_per_step: usize,
    is_silent: bool,
    ranks: Box<dyn Ranks + 'a>,
}

impl<'a, Y: FromBatch, T: Float> Trainer<'a, Variable<T>, Y, T> {
    /// A trainer with the default options.
    pub fn new(
        model: &'a impl Module<T>,
        optimizer: impl Optimizer<T> + 'a,
        loss: impl Fn(&Variable<T>, &Y) -> Result<Variable<T>> + 'a,
    ) -> Result<Self> {
        Self::builder(model, optimizer, loss).build()
    }

    /// Starts a trainer with other options. Lend it `&mut optimizer` to have that back afterwards.
    pub fn builder(
        model: &'a impl Module<T>,
        optimizer: impl Optimizer<T> + 'a,
        loss: impl Fn(&Variable<T>, &Y) -> Result<Variable<T>> + 'a,
    ) -> TrainerBuilder<'a, Variable<T>, Y, T> {
        Self::with_forward(model, |x| model.forward(x), optimizer, loss)
    }
}

impl<'a, X: FromBatch, Y: FromBatch, T: Float> Trainer<'a, X, Y, T> {
    /// [`builder`](Self::builder) for a model that `forward` runs, such as one with a tuple of inputs.
    pub fn with_forward(
        model: &'a impl Parameters<T>,
        forward: impl Fn(&X) -> Result<Variable<T>> + 'a,
        optimizer: impl Optimizer<T> + 'a,
        loss: impl Fn(&Variable<T>, &Y) -> Result<Variable<T>> + 'a,
    ) -> TrainerBuilder<'a, X, Y, T> {
        TrainerBuilder::new(Self {
            objective: Objective {
                model,
                forward: Box::new(forward),
                loss: Box::new(loss),
                metrics: Vec::new(),
            },
            stepper: Stepper::new(model, Box::new(optimizer)),
            validation: None,
            scheduler: None,
            early_stopping: None,
            callbacks: Vec::new(),
            checkpoint: None,
            batches_per_step: 1,
            is_silent: false,
            ranks: Box::new(Alone),
        })
    }

    /// Trains for up to `epochs` passes over the loader, and returns the scores of each.
    ///
    /// A loss or gradient that is not finite is a `NonFinite` error, which leaves the weights, the
    /// running statistics and the checkpoint as they were before that step. A checkpoint that another
    /// trainer left is an error, rather than overwritten. A model that is wholly in evaluation mode is
    /// in training mode meanwhile; other modes are left as they are.
    pub fn fit<D>(&mut self, loader: &mut DataLoader<D>, epochs: usize) -> Result<History>
    where
        D: Dataset<Batch = (X::Batch, Y::Batch)>,
    {
        self.own_checkpoint().map_or(Ok(()), CheckpointFile::check_is_free)?;
        Run::new(self, loader, epochs)?.finish()
    }

    /// [`fit`](Self::fit), going on from the checkpoint if its file exists, until `epochs` in all.
    ///
    /// With the same data and options, the result is bit for bit that of a run that was never stopped.
    /// A checkpoint that does not fit is an error, and changes nothing.
    pub fn resume<D>(&mut self, loader: &mut DataLoader<D>, epochs: usize) -> Result<History>
    where
        D: Dataset<Batch = (X::Batch, Y::Batch)>,
    {
        let mut run = Run::new(self, loader, epochs)?;
        run.load_checkpoint()?;
        run.finish()
    }

    /// The loss and the metrics over every row, in evaluation mode and without gradients.
    pub fn evaluate(
        &self,
        dataset: &impl Dataset<Batch = (X::Batch, Y::Batch)>,
        batch_size: usize,
    ) -> Result<Scores> {
        let values = self
            .objective
            .evaluate(dataset, batch_size, &Alone)
            .map_err(|error| error.context("evaluate"))?;
        Ok(Scores(self.objective.score_names().map(|(name, _)| name.to_owned()).zip(values).collect()))
    }

    /// The outputs for every row, in order, in evaluation mode and without gradients.
    pub fn predict(&self, inputs: &X::Batch, batch_size: usize) -> Result<Tensor<T>> {
        self.objective.predict(inputs, batch_size).map_err(|error| error.context("predict"))
    }

    /// The checkpoint, if this is the process that reads and writes it.
    fn own_checkpoint(&self) -> Option<&CheckpointFile> {
        self.checkpoint.as_ref().filter(|_| self.ranks.place().is_root())
    }

    /// The scores of an epoch: those of training, then those of validation.
    fn epoch_scores(&self) -> Vec<(String, Better)> {
        let prefixes: &[_] = if self.validation.is_some() { &["", "val_"] } else { &[""] };
        let with_prefix = |prefix| {
            self.objective.score_names().map(move |(name, better)| (format!("{prefix}{name}"), better))
        };
        prefixes.iter().flat_map(with_prefix).collect()
    }

    fn empty_history(&self) -> Result<History> {
        History::new(self.epoch_scores().into_iter().map(|(name, _)| name).chain(["lr".into()]))
    }
}

impl<X: FromBatch, Y: FromBatch, T: Float> Debug for Trainer<'_, X, Y, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trainer").field("metrics", &self.objective.metrics).finish_non_exhaustive()
    }
}
