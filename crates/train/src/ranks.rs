//! What a run needs from the processes that share it. A process that is alone needs nothing.

use data::{DataLoader, Dataset, Rows};
use tensor_core::{Result, StateDict};

use crate::metric::Tally;

/// The processes of a run, as one of them sees them. Each must make the same calls in the same order.
pub trait Ranks {
    fn place(&self) -> Place {
        Place { rank: 0, size: 1 }
    }

    /// Checks that all have the same model and the same `plan`, and takes rank 0's weights.
    fn start(&mut self, _plan: &str) -> Result<()> {
        Ok(())
    }

    /// Rank 0's `state`.
    fn broadcast(&self, state: StateDict) -> Result<StateDict> {
        Ok(state)
    }

    /// Whether it holds on any rank.
    fn any(&self, holds: bool) -> Result<bool> {
        Ok(holds)
    }

    /// Returns once every rank has come this far.
    fn wait(&self) -> Result<()> {
        self.any(true).map(drop)
    }

    /// Adds up the tallies of all ranks.
    fn sum(&self, _tallies: &mut [Tally]) -> Result<()> {
        Ok(())
    }

    /// From here to the step's end, a rank has random numbers and tallies of its own.
    fn begin_step(&mut self, _tallies: &mut [Tally]) {}

    /// Averages the buffers of all ranks by their `rows`, and the gradients by their `weight`.
    fn combine(&mut self, _rows: usize, _weight: f64) -> Result<()> {
        Ok(())
    }

    fn end_step(&mut self, _tallies: &mut [Tally]) -> Result<()> {
        Ok(())
    }
}

pub struct Alone;

impl Ranks for Alone {}

/// One process's number, and how many there are.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub rank: usize,
    pub size: usize,
}

impl Place {
    pub fn is_root(self) -> bool {
        self.rank == 0
    }

    /// This rank's share of the loader's next batch, and the rows that it counts for.
    ///
    /// If the batch has no rows left for this rank, it repeats another's share, which counts for none.
    pub fn next_share<D: Dataset<Batch: Rows>>(
        self,
        loader: &mut DataLoader<D>,
    ) -> Option<Result<(D::Batch, usize)>> {
        // A batch norm cannot train on one row, so a short last batch goes to fewer ranks.
        let fewest_rows = (loader.batch_size() / self.size).clamp(1, 2);
        loader.next_batch_with(|dataset, indices| {
            let parts = (indices.len() / fewest_rows).clamp(1, self.size);
            let (part, edge) = (self.rank % parts, |part| part * indices.len() / parts);
            let tensors = dataset.batch(&indices[edge(part)..edge(part + 1)])?;
            let rows = if self.rank < parts { tensors.rows()? } else { 0 };
            Ok((tensors, rows))
        })
    }
}
