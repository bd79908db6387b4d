//! When things happen during a run, and what a callback sees and says.

use tensor_core::{Result, ensure};

use crate::History;

/// How often a schedule moves on, a callback is called or a checkpoint is saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Every {
    /// After this many epochs, each with its validation.
    Epochs(usize),
    /// After this many steps of the optimizer, counted across epochs.
    Steps(usize),
}

/// The end of a step or of an epoch, numbered from one since the start of the run.
#[derive(Clone, Copy)]
pub enum Moment {
    Step(usize),
    Epoch(usize),
}

impl Every {
    pub(crate) fn check(self, what: &str) -> Result<()> {
        let (Self::Epochs(period) | Self::Steps(period)) = self;
        ensure!(period > 0, InvalidParameter, "the period of {what} must be at least 1, got {self:?}");
        Ok(())
    }

    pub(crate) fn includes(self, moment: Moment) -> bool {
        match (self, moment) {
            (Self::Epochs(period), Moment::Epoch(count)) | (Self::Steps(period), Moment::Step(count)) => {
                count.is_multiple_of(period)
            }
            _ => false,
        }
    }
}

/// Where a run stands when a callback is called.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Status<'a> {
    /// The epoch that is under way or has just ended, from one.
    pub epoch: usize,
    /// How many steps the optimizer has taken.
    pub step: usize,
    /// The loss of the step. After an epoch it is the validation loss or, without that, the mean loss.
    pub loss: f64,
    /// The epochs that have ended.
    pub history: &'a History,
}

/// A callback's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Go on.
    Continue,
    /// End the run here. A checkpoint, if there is to be one, is saved, and the run can be resumed.
    Stop,
}
