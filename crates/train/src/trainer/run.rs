//! One call of `fit`: epochs, steps, and what happens after each.

use data::{DataLoader, Dataset};
use tensor_core::{Float, Result, StateDict, ensure};

use super::Trainer;
use super::setup::Setup;
use crate::batch::Batch;
use crate::events::Moment;
use crate::metric::Tally;
use crate::progress::Progress;
use crate::{Flow, FromBatch, History, Status};

pub struct Run<'r, 'a, X: FromBatch, Y: FromBatch, T: Float, D> {
    pub trainer: &'r mut Trainer<'a, X, Y, T>,
    pub loader: &'r mut DataLoader<D>,
    pub progress: Progress,
    epochs: usize,
    pub steps: usize,
    pub history: History,
    /// The training scores of the epoch that is under way.
    pub tallies: Vec<Tally>,
    /// The model at the history's best epoch.
    pub best_model: StateDict,
    /// Whether the checkpoint file is up to date.
    pub is_saved: bool,
}

impl<'r, 'a, X: FromBatch, Y: FromBatch, T: Float, D> Run<'r, 'a, X, Y, T, D>
where
    D: Dataset<Batch = (X::Batch, Y::Batch)>,
{
    pub fn new(
        trainer: &'r mut Trainer<'a, X, Y, T>,
        loader: &'r mut DataLoader<D>,
        epochs: usize,
    ) -> Result<Self> {
        // Better to fail now than after the first epoch.
        trainer.own_checkpoint().iter().try_for_each(|file| file.create_folder())?;
        if loader.position() > 0 {
            loader.set_epoch(loader.epoch().wrapping_add(1));
        }
        let steps_per_epoch = loader.num_batches().div_ceil(trainer.batches_per_step);
        let is_silent = trainer.is_silent || !trainer.ranks.place().is_root();
        let mut run = Self {
            progress: Progress::new(is_silent, epochs, steps_per_epoch),
            epochs,
            steps: 0,
            history: trainer.empty_history()?,
            tallies: trainer.objective.empty_tallies(),
            best_model: StateDict::new(),
            is_saved: false,
            trainer,
            loader,
        };
        run.agree_on_start()?;
        Ok(run)
    }

    /// Ranks that start alike and see the same sums make the same decisions from then on.
    fn agree_on_start(&mut self) -> Result<()> {
        let Trainer { stepper, validation, early_stopping, callbacks, checkpoint, .. } = &*self.trainer;
        let plan = [
            self.settings(),
            self.loader.state_dict().value("settings")?,
            format!("{} epochs", self.epochs),
            format!("learning rates {:?}", stepper.optimizer.learning_rates()),
            format!("clipping {:?}", (stepper.max_value, stepper.max_norm)),
            format!(
                "validation {:?}",
                validation.as_ref().map(|(data, batch_size)| (data.len(), batch_size))
            ),
            format!("early stopping {early_stopping:?}"),
            format!("callbacks {:?}", callbacks.iter().map(|(_, every)| every).collect::<Vec<_>>()),
            format!("checkpoint {:?}", checkpoint.as_ref().map(|file| file.every)),
        ];
        self.trainer.ranks.start(&plan.join("\n"))?;
        let order = self.trainer.ranks.broadcast(self.loader.state_dict())?;
        if !self.trainer.ranks.place().is_root() {
            self.loader.load_state_dict(&order)?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<History> {
        let model = self.trainer.objective.model;
        let _setup = Setup::new(model, self.trainer.stepper.optimizer.parameters())?;
        // A finished run may be resumed from a file that is read-only.
        if let Some(file) = self.trainer.own_checkpoint().filter(|_| !self.is_over()) {
            file.check_is_writable()?;
        }
        let mut flow = Flow::Continue;
        while flow == Flow::Continue && !self.is_over() {
            flow = if self.batches_served() < self.loader.num_batches() {
                self.step()?
            } else {
                self.end_epoch()?
            };
        }
        self.save_checkpoint()?;
        // Any rank may go on to read the checkpoint.
        self.trainer.ranks.wait()?;
        if let Some(best) = self.history.best_epoch() {
            model.load_state_dict(&self.best_model)?;
            self.progress.line(format_args!("kept the weights of epoch {best}, the best"));
        }
        Ok(self.history)
    }

    /// The epoch that is under way, from one.
    pub fn epoch(&self) -> usize {
        self.history.epochs() + 1
    }

    fn is_over(&self) -> bool {
        let early_stopping = self.trainer.early_stopping.as_ref();
        self.epoch() > self.epochs || early_stopping.is_some_and(|rule| rule.has_run_out(&self.history))
    }

    fn batches_served(&self) -> usize {
        self.loader.position().div_ceil(self.loader.batch_size())
    }

    fn step(&mut self) -> Result<Flow> {
        let (epoch, per_step) = (self.epoch(), self.trainer.batches_per_step);
        let step = self.batches_served() / per_step + 1;
        let count = per_step.min(self.loader.num_batches() - self.batches_served());
        let Trainer { objective, stepper, ranks, .. } = &mut *self.trainer;
        ranks.begin_step(&mut self.tallies);
        let loss = std::iter::from_fn(|| ranks.place().next_share(self.loader))
            .take(count)
            .map(|share| share.map(Batch::new))
            .collect::<Result<Vec<_>>>()
            .and_then(|batches| stepper.step(objective, &batches, &mut self.tallies, &mut **ranks))
            .map_err(|error| error.context(format!("epoch {epoch}, step {step}")))?;
        ranks.end_step(&mut self.tallies)?;
        self.steps = self.steps.saturating_add(1);
        self.progress.step(epoch, step, self.tallies[0].mean());
        self.reach(Moment::Step(self.steps), epoch, loss)
    }

    fn end_epoch(&mut self) -> Result<Flow> {
        let epoch = self.epoch();
        let (row, loss) =
            self.score_epoch().map_err(|error| error.context(format!("end of epoch {epoch}")))?;
        self.history.push(&row)?;
        self.history.last().inspect(|scores| self.progress.epoch(epoch, scores));
        self.tallies.fill(Tally::default());
        self.loader.set_epoch(self.loader.epoch().wrapping_add(1));
        if self.trainer.early_stopping.as_ref().is_some_and(|rule| rule.is_latest_best(&self.history)) {
            self.history.best_epoch = Some(epoch);
            self.best_model = self.trainer.objective.model.state_dict();
        }
        self.reach(Moment::Epoch(epoch), epoch, loss)
    }

    /// The epoch's row of the history, and the loss that best stands for it.
    fn score_epoch(&self) -> Result<(Vec<f64>, f64)> {
        let Trainer { objective, stepper, validation, ranks, .. } = &*self.trainer;
        stepper.check_weights()?;
        let mut row = objective.scores(&self.tallies);
        let mut loss = row[0];
        if let Some((dataset, batch_size)) = validation {
            let scores = objective
                .evaluate(dataset, *batch_size, &**ranks)
                .map_err(|error| error.context("validation"))?;
            loss = scores[0];
            ensure!(loss.is_finite(), NonFinite, "the validation loss is {loss}");
            row.extend(scores);
        }
        row.extend(stepper.optimizer.learning_rates().first());
        Ok((row, loss))
    }

    /// Does whatever is due at this moment. The checkpoint comes last, so that a resumed run misses nothing.
    fn reach(&mut self, moment: Moment, epoch: usize, loss: f64) -> Result<Flow> {
        self.is_saved = false;
        let Trainer { scheduler, stepper, callbacks, checkpoint, ranks, .. } = &mut *self.trainer;
        if let Some((scheduler, _)) = scheduler.as_mut().filter(|(_, every)| every.includes(moment)) {
            scheduler.step_on(loss, &mut *stepper.optimizer)?;
        }
        let mut flow = Flow::Continue;
        for (callback, _) in callbacks.iter_mut().filter(|(_, every)| every.includes(moment)) {
            let answer = callback(Status { epoch, step: self.steps, loss, history: &self.history })?;
            if ranks.any(answer == Flow::Stop)? {
                flow = Flow::Stop;
            }
        }
        if checkpoint.as_ref().is_some_and(|file| file.every.includes(moment)) {
            self.save_checkpoint()?;
        }
        Ok(flow)
    }
}
