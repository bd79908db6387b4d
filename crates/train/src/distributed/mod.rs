//! Data-parallel training on MPI.

mod agreement;
mod buckets;
mod link;
mod replica;

use std::fmt::{self, Debug, Formatter};
use std::rc::Rc;

use data::{DataLoader, Dataset, Rows};
use nn::Parameters;
use tensor_core::{Float, Generator, Result, StateDict};

use self::link::{Link, Task};
pub use self::replica::Replica;
use crate::metric::Tally;

/// The processes, or *ranks*, that `mpirun` or `srun` started together. It needs the `mpi` feature.
///
/// Give it to [`TrainerBuilder::distributed`](crate::TrainerBuilder::distributed), or write a loop with
/// [`replicate`](Self::replicate) and [`shares`](Self::shares). Every rank must call the methods that
/// return a `Result`, in the same order: ranks that do not get an error, rather than wait for ever.
///
/// A clone is the same world. A rank leaves the job when its last clone is dropped. If a panic drops
/// it, or the other ranks still have work for it, the whole job ends.
#[derive(Clone)]
pub struct World {
    link: Rc<Link>,
}

impl World {
    /// Joins the job, which a process can do once. Without a launcher, it is a world of one rank.
    ///
    /// The calling thread takes rank 0's random generator, so that all ranks draw the same splits even
    /// without a seed. Ranks that may run on the same cores divide them, unless `GRADINE_NUM_THREADS` is set.
    pub fn init() -> Result<Self> {
        let world = Self { link: Rc::new(Link::open()?) };
        world.link.divide_cores();
        let mut state = Generator::with_current(|generator| generator.state());
        world.link.broadcast_into(0, &mut state);
        Generator::with_current(|generator| *generator = Generator::from_state(&state));
        Ok(world)
    }

    /// This process's number, from zero.
    pub fn rank(&self) -> usize {
        self.link.place.rank
    }

    /// How many ranks there are.
    pub fn size(&self) -> usize {
        self.link.place.size
    }

    /// Whether this is rank 0, the one that should print and save.
    pub fn is_root(&self) -> bool {
        self.link.place.is_root()
    }

    /// Gives `model` rank 0's weights and buffers, for a hand-written loop. Models that differ between
    /// ranks are an error on every rank.
    ///
    /// From here on each rank draws random numbers of its own, so that dropout differs between them.
    pub fn replicate<'a, T: Float>(&self, model: &'a impl Parameters<T>) -> Result<Replica<'a, T>> {
        let mut replica = Replica::new(self, model, &model.parameters());
        replica.synchronize().map_err(|error| error.context("replicate"))?;
        self.fork_generator();
        Ok(replica)
    }

    /// [`DataLoader::iter`] in rank 0's order, for this rank's share of each batch and the rows it counts for.
    ///
    /// No share is empty. A rank for which a short batch has no rows left repeats another's, and counts for 0.
    pub fn shares<D: Dataset<Batch: Rows>>(
        &self,
        loader: &mut DataLoader<D>,
    ) -> Result<impl Iterator<Item = Result<(D::Batch, usize)>>> {
        // An epoch that was left early must end before its position is taken for a restored one.
        drop(loader.iter());
        let state = self.broadcast(loader.state_dict())?;
        loader.load_state_dict(&state).map_err(|error| error.context("taking rank 0's loader"))?;
        let place = self.link.place;
        Ok(std::iter::from_fn(move || place.next_share(loader)).fuse())
    }

    /// The sums of `values` over the ranks, place by place. Every rank gets the same bits.
    pub fn sum(&self, values: &[f64]) -> Result<Vec<f64>> {
        self.sum_for(Task::Sum, values)
    }

    /// The mean over the rows of all ranks, given the mean over this rank's `rows`.
    pub fn mean(&self, mean: f64, rows: usize) -> Result<f64> {
        let Tally { sum, count } = Tally::of_mean(mean, rows as f64);
        let totals = self.sum(&[sum, count])?;
        Ok(totals[0] / totals[1])
    }

    /// Rank 0's `state`, such as a checkpoint that only it can read. What the others pass is dropped.
    pub fn broadcast(&self, state: StateDict) -> Result<StateDict> {
        self.link.meet(Task::Broadcast, 0)?;
        if !self.is_root() {
            return StateDict::from_bytes(&self.link.broadcast(0, Vec::new()));
        }
        self.link.broadcast(0, state.to_bytes().inspect_err(|_| self.link.give_up())?);
        Ok(state)
    }

    fn sum_for(&self, task: Task, values: &[f64]) -> Result<Vec<f64>> {
        self.link.meet(task, values.len())?;
        let mut sums = vec![0.0; values.len()];
        self.link.sum_into(values, &mut sums);
        Ok(sums)
    }

    /// Gives the thread a generator that differs between ranks, and returns the one that it had.
    /// A single rank keeps its generator, and so draws what it would without MPI.
    fn fork_generator(&self) -> Option<Generator> {
        let fork = |generator: &mut Generator| {
            let own = Generator::with_stream(generator.next_u64(), self.rank() as u64);
            std::mem::replace(generator, own)
        };
        (self.size() > 1).then(|| Generator::with_current(fork))
    }
}

impl Debug for World {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("rank", &self.rank()).field("size", &self.size()).finish()
    }
}
