//! A run as a file. `docs/training.md` describes the format.

use std::path::PathBuf;

use data::Dataset;
use nn::RESERVED_PREFIX;
use tensor_core::{Error, Float, Generator, Result, StateDict, Tensor, bail, ensure, write_atomically};

use super::run::Run;
use crate::metric::Tally;
use crate::{Every, FromBatch};

const FORMAT_VERSION: u32 = 1;

pub struct CheckpointFile {
    path: PathBuf,
    pub every: Every,
    /// Whether this trainer has written or resumed the file, and so may replace it.
    is_own: bool,
}

impl CheckpointFile {
    pub fn new(path: PathBuf, every: Every) -> Self {
        Self { path, every, is_own: false }
    }

    pub fn check_is_free(&self) -> Result<()> {
        ensure!(
            self.is_own || !self.exists()?,
            Io,
            "fit: {} exists already; call resume to go on from it, or remove it to start again",
            self.path.display()
        );
        Ok(())
    }

    pub fn create_folder(&self) -> Result<()> {
        let Some(folder) = self.path.parent() else { return Ok(()) };
        std::fs::create_dir_all(folder).map_err(|cause| Error::io(folder, cause))
    }

    /// Begins a save and abandons it, which leaves the file as it is.
    pub fn check_is_writable(&self) -> Result<()> {
        let mut has_begun = false;
        let outcome = write_atomically(&self.path, |_| {
            has_begun = true;
            bail!(Io, "only a trial")
        });
        if has_begun { Ok(()) } else { outcome }
    }

    fn exists(&self) -> Result<bool> {
        self.path.try_exists().map_err(|cause| Error::io(&self.path, cause))
    }
}

impl<X: FromBatch, Y: FromBatch, T: Float, D> Run<'_, '_, X, Y, T, D>
where
    D: Dataset<Batch = (X::Batch, Y::Batch)>,
{
    pub fn save_checkpoint(&mut self) -> Result<()> {
        if let Some(file) = self.trainer.own_checkpoint().filter(|_| !self.is_saved) {
            let steps = self.steps;
            self.trainer
                .stepper
                .check_weights()
                .map_err(|error| error.context(format!("after {steps} steps")))?;
            self.capture()?.save(&file.path)?;
            self.adopt_checkpoint();
        }
        Ok(())
    }

    pub fn load_checkpoint(&mut self) -> Result<()> {
        let Some(file) = &self.trainer.checkpoint else {
            bail!(InvalidParameter, "resume: this trainer was built without a checkpoint");
        };
        let path = file.path.display().to_string();
        // Only rank 0 needs to see the file.
        let (ranks, is_root) = (&self.trainer.ranks, self.trainer.ranks.place().is_root());
        if !ranks.any(is_root && file.exists()?)? {
            self.progress.line(format_args!("there is no {path} yet, so this is a new run"));
            return Ok(());
        }
        let saved = ranks.broadcast(if is_root { StateDict::load(&file.path)? } else { StateDict::new() })?;
        let before = self.capture()?;
        if let Err(error) = self.restore(&saved) {
            self.restore(&before)?;
            return Err(error.context(format!("resuming {path}")));
        }
        self.adopt_checkpoint();
        let (epochs, steps) = (self.history.epochs(), self.steps);
        self.progress.line(format_args!("resuming {path} after {epochs} epochs and {steps} steps in all"));
        Ok(())
    }

    fn adopt_checkpoint(&mut self) {
        self.is_saved = true;
        self.trainer.checkpoint.iter_mut().for_each(|file| file.is_own = true);
    }

    /// The model's own file, with the rest of the run where loading a model passes over it.
    fn capture(&self) -> Result<StateDict> {
        let mut run = StateDict::new();
        run.set_value("format_version", FORMAT_VERSION);
        run.set_value("settings", self.settings());
        run.set_value("step", self.steps);
        run.set_value("best_epoch", self.history.best_epoch().unwrap_or(0));
        run.nest("best", self.best_model.clone());
        run.insert("history", self.history.to_tensor()?);
        let tallies = self.tallies.iter().flat_map(|tally| [tally.sum, tally.count]).collect();
        run.insert("tallies", Tensor::from_vec(tallies, [self.tallies.len(), 2])?);
        let generator = Generator::with_current(|generator| generator.state());
        run.insert("generator", Tensor::from_slice(&generator, [generator.len()])?);
        run.nest("loader", self.loader.state_dict());
        run.nest("optimizer", self.trainer.stepper.optimizer.state_dict()?);
        if let Some((scheduler, _)) = &self.trainer.scheduler {
            run.nest("scheduler", scheduler.state_dict());
        }

        let mut file = self.trainer.objective.model.state_dict();
        file.nest(RESERVED_PREFIX, run);
        Ok(file)
    }

    fn restore(&mut self, file: &StateDict) -> Result<()> {
        let run = file.nested(RESERVED_PREFIX);
        let Ok(version) = run.value::<String>("format_version") else {
            bail!(Format, "this is no training checkpoint; a model's file is for the model's `load`");
        };
        ensure!(
            version == FORMAT_VERSION.to_string(),
            Format,
            "it was saved in format {version}, and this release reads format {FORMAT_VERSION}"
        );
        let (saved, own) = (run.value::<String>("settings")?, self.settings());
        ensure!(saved == own, InvalidParameter, "it was saved with {saved}, but this trainer has {own}");
        self.restore_scores(&run)?;

        let (model, optimizer) = (self.trainer.objective.model, &mut *self.trainer.stepper.optimizer);
        if self.history.best_epoch().is_some() {
            // Loaded only to be checked: a fault would else show when the run is over.
            model.load_state_dict(&self.best_model).map_err(|error| error.context("the best epoch"))?;
        }
        model.load_state_dict(file)?;
        // The scheduler first, since the momentum that it sets decides what state the optimizer has.
        if let Some((scheduler, _)) = &mut self.trainer.scheduler {
            scheduler.load_state_dict(&run.nested("scheduler"), optimizer)?;
        }
        optimizer.load_state_dict(&run.nested("optimizer"))?;
        self.loader.load_state_dict(&run.nested("loader"))?;
        let Ok(state) = run.tensor::<u8>("generator")?.to_vec().try_into() else {
            bail!(Format, "the state of the random generator has the wrong length");
        };
        Generator::with_current(|generator| *generator = Generator::from_state(&state));
        Ok(())
    }

    fn restore_scores(&mut self, run: &StateDict) -> Result<()> {
        let (history, tallies) = (run.tensor::<f64>("history")?, run.tensor::<f64>("tallies")?);
        let (columns, best_epoch) = (self.history.names().len(), run.value("best_epoch")?);
        ensure!(
            matches!(*history.shape(), [epochs, width] if width == columns && best_epoch <= epochs)
                && tallies.shape() == [self.tallies.len(), 2],
            Format,
            "its history does not fit its settings"
        );
        self.steps = run.value("step")?;
        self.history = self.trainer.empty_history()?;
        history.to_vec().chunks(columns).try_for_each(|row| self.history.push(row))?;
        self.history.best_epoch = (best_epoch > 0).then_some(best_epoch);
        self.best_model = run.nested("best");
        self.tallies =
            tallies.to_vec().chunks(2).map(|pair| Tally { sum: pair[0], count: pair[1] }).collect();
        Ok(())
    }

    /// What must match for the saved numbers to keep their meaning. This text is part of the format.
    pub fn settings(&self) -> String {
        let schedule = match self.trainer.scheduler {
            None => "none".into(),
            Some((_, Every::Epochs(period))) => format!("epochs/{period}"),
            Some((_, Every::Steps(period))) => format!("steps/{period}"),
        };
        let monitor = self.trainer.early_stopping.as_ref().map_or("none", |rule| &rule.monitor);
        let (columns, accumulate) = (self.history.names().join(","), self.trainer.batches_per_step);
        format!("columns={columns} accumulate={accumulate} schedule={schedule} early_stopping={monitor}")
    }
}
