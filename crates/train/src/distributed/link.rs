//! The calls into MPI, and how a job ends without hanging.
//!
//! MPI waits for ever on a rank that has failed, even in `MPI_Finalize`. So each exchange begins with a
//! meeting at which every rank names its task, and leaving is a task like the others.

use std::cell::Cell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;
use std::{env, fs, thread};

use mpi::Threading;
use mpi::collective::SystemOperation;
use mpi::environment::Universe;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence, Root};
use tensor_core::{Result, bail, ensure, num_threads, set_num_threads};

use crate::ranks::Place;

/// MPI counts in `i32`, so longer messages go in pieces.
const MAX_MESSAGE_ELEMENTS: usize = 1 << 26;
/// How long a rank that has left gets to print its error, before the others end the job with theirs.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// What the ranks meet for.
#[derive(Clone, Copy)]
pub enum Task {
    Compare,
    Broadcast,
    Sum,
    Gradients,
    Leave,
}

/// In the order of [`Task`].
const DOING: [&str; 5] = ["comparing settings", "broadcasting", "summing", "combining gradients", "leaving"];

pub struct Link {
    pub place: Place,
    world: SimpleCommunicator,
    /// Dropping it finalizes MPI, which is safe only if all ranks do so.
    universe: Option<Universe>,
    /// Whether the ranks are out of step, so that no further meeting can be relied on.
    is_broken: Cell<bool>,
}

impl Link {
    pub fn open() -> Result<Self> {
        // The kernels have threads, but these never call MPI.
        let Some((universe, _)) = mpi::initialize_with_threading(Threading::Funneled) else {
            bail!(
                InvalidParameter,
                "World::init: a process can join its job only once; clone the first World"
            );
        };
        let world = universe.world();
        let place = Place { rank: world.rank() as usize, size: world.size() as usize };
        Ok(Self { place, world, universe: Some(universe), is_broken: Cell::new(false) })
    }

    /// The launcher may have bound each rank to a core, several to a socket, or none at all.
    pub fn divide_cores(&self) {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mut hasher = DefaultHasher::new();
        status.lines().find(|line| line.starts_with("Cpus_allowed_list")).hash(&mut hasher);
        let own_cores = hasher.finish();
        let on_this_machine = gather(&self.world.split_shared(0), own_cores);
        let sharers = on_this_machine.into_iter().filter(|&cores| cores == own_cores).count();
        if env::var_os("GRADINE_NUM_THREADS").is_none() {
            let cores = thread::available_parallelism().map_or(1, usize::from);
            set_num_threads((cores / sharers).clamp(1, num_threads()));
        }
    }

    /// Waits for every rank, and fails on all unless they came for the same task on as many values.
    pub fn meet(&self, task: Task, values: usize) -> Result<()> {
        let rank = self.place.rank;
        ensure!(!self.is_broken.get(), Device, "rank {rank} is out of step with the others");
        let own = [task as usize, values];
        let mut all = vec![0; own.len() * self.place.size];
        self.world.all_gather_into(&own[..], &mut all[..]);
        let Some((other, theirs)) = all.chunks(own.len()).enumerate().find(|(_, theirs)| *theirs != own)
        else {
            return Ok(());
        };
        self.give_up();
        let is_leaving = |call: &[usize]| call[0] == Task::Leave as usize;
        if !is_leaving(&own) && all.chunks(own.len()).any(is_leaving) {
            thread::sleep(LAST_WORDS);
        }
        let (own, theirs) = (describe(&own), describe(theirs));
        bail!(Device, "rank {rank} is {own} while rank {other} is {theirs}, so the job cannot go on")
    }

    /// For a failure in the middle of an exchange. The launcher ends the job when this process exits.
    pub fn give_up(&self) {
        self.is_broken.set(true);
    }

    /// The `value` of each rank.
    pub fn gather(&self, value: bool) -> Vec<bool> {
        gather(&self.world, value)
    }

    /// The `bytes` of rank `from`.
    pub fn broadcast(&self, from: usize, mut bytes: Vec<u8>) -> Vec<u8> {
        let mut length = [bytes.len()];
        self.broadcast_into(from, &mut length);
        bytes.resize(length[0], 0);
        self.broadcast_into(from, &mut bytes);
        bytes
    }

    pub fn broadcast_into<E: Equivalence>(&self, from: usize, values: &mut [E]) {
        let sender = self.world.process_at_rank(from as i32);
        values.chunks_mut(MAX_MESSAGE_ELEMENTS).for_each(|piece| sender.broadcast_into(piece));
    }

    pub fn sum_into<E: Equivalence>(&self, values: &[E], sums: &mut [E]) {
        for (values, sums) in values.chunks(MAX_MESSAGE_ELEMENTS).zip(sums.chunks_mut(MAX_MESSAGE_ELEMENTS)) {
            self.world.all_reduce_into(values, sums, SystemOperation::sum());
        }
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        if thread::panicking() {
            // The panic has printed its message, and this is the code that it would exit with.
            self.world.abort(101);
        }
        if !self.is_broken.get()
            && let Err(error) = self.meet(Task::Leave, 0)
        {
            eprintln!("{error}");
        }
        if self.is_broken.get() {
            // `main` goes on to print its error, and to exit without finalizing, which ends the job.
            std::mem::forget(self.universe.take());
        }
    }
}

fn gather<E: Equivalence + Copy>(ranks: &SimpleCommunicator, value: E) -> Vec<E> {
    let mut values = vec![value; ranks.size() as usize];
    ranks.all_gather_into(&value, &mut values[..]);
    values
}

fn describe(call: &[usize]) -> String {
    match (DOING[call[0]], call[1]) {
        (doing, 0) => doing.into(),
        (doing, values) => format!("{doing} ({values} values)"),
    }
}
