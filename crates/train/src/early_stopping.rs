//! Ending a run when it has stopped improving.

use tensor_core::{Result, bail, ensure};

use crate::{Better, History};

/// Ends a run once a score has not improved for some epochs. Unless the run fails, the model ends with
/// the weights and buffers of its best epoch.
#[derive(Clone, Debug)]
#[must_use]
pub struct EarlyStopping {
    patience: usize,
    min_delta: f64,
    pub(crate) monitor: String,
    better: Better,
}

impl EarlyStopping {
    /// Stops after `patience` epochs in a row without a new best validation loss.
    pub fn new(patience: usize) -> Self {
        Self { patience, min_delta: 0.0, monitor: "val_loss".into(), better: Better::Lower }
    }

    /// Watches another score of the history, such as `val_accuracy`, in its metric's own direction.
    pub fn monitor(self, name: &str) -> Self {
        Self { monitor: name.into(), ..self }
    }

    /// By how much a score must beat the best to be the new best. Default: `0.0`.
    pub fn min_delta(self, min_delta: f64) -> Self {
        Self { min_delta, ..self }
    }

    /// Checks the options, and learns the direction of the watched score.
    pub(crate) fn bind(&mut self, scores: &[(String, Better)]) -> Result<()> {
        let Self { patience, min_delta, monitor, .. } = self;
        ensure!(*patience > 0, InvalidParameter, "early stopping needs a patience of at least 1");
        ensure!(*min_delta >= 0.0, InvalidParameter, "min_delta must be at least 0, got {min_delta}");
        let Some(&(_, better)) = scores.iter().find(|(name, _)| name == monitor) else {
            let names: Vec<_> = scores.iter().map(|(name, _)| name).collect();
            bail!(
                InvalidParameter,
                "early stopping watches {monitor:?}, but the scores are {names:?}; \
                 those that begin with val_ come with validation data"
            );
        };
        self.better = better;
        Ok(())
    }

    pub(crate) fn is_latest_best(&self, history: &History) -> bool {
        let sign = if self.better == Better::Lower { 1.0 } else { -1.0 };
        let cost = |epoch| Some(sign * history.epoch(epoch)?.get(&self.monitor)?);
        let best = history.best_epoch().and_then(cost).unwrap_or(f64::INFINITY);
        cost(history.epochs()).is_some_and(|latest| latest < best - self.min_delta)
    }

    pub(crate) fn has_run_out(&self, history: &History) -> bool {
        history.epochs() - history.best_epoch().unwrap_or(0) >= self.patience
    }
}
