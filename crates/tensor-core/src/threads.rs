//! A fork-join team for kernels.
//!
//! The caller takes a share of its own job and never runs anybody else's, so user code and its
//! thread-locals stay on their thread. Workers spin between the ops of a step and sleep when the
//! program is idle. A caller that finds the team busy does the whole job itself.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

/// How long a worker without work stays awake.
const STAY_AWAKE: Duration = Duration::from_micros(500);
/// A waiting thread offers its core to others this often, in case the machine is oversubscribed.
const SPINS_BEFORE_YIELD: u32 = 512;
const MAX_THREADS: usize = 1024;

/// Zero until the first use.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// Sets how many threads an op may use, the caller included. Zero restores the default.
///
/// The default is `GRADINE_NUM_THREADS`, or else the cores that CPU affinity and container quotas
/// allow. Results have the same bits with any number of threads. At most 1,024 are used.
pub fn set_num_threads(count: usize) {
    THREADS.store(count.min(MAX_THREADS), Relaxed);
}

/// How many threads an op may use. See [`set_num_threads`].
pub fn num_threads() -> usize {
    if THREADS.load(Relaxed) == 0 {
        let asked = std::env::var("GRADINE_NUM_THREADS").ok().and_then(|text| text.trim().parse().ok());
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let default = asked.filter(|&count| count > 0).unwrap_or_else(cores).min(MAX_THREADS);
        let _ = THREADS.compare_exchange(0, default, Relaxed, Relaxed);
    }
    THREADS.load(Relaxed).max(1)
}

/// How many threads a job started here would get. Code that is already parallel gets one.
pub(crate) fn available_threads() -> usize {
    let already_parallel = IN_JOB.get() || rayon_core::current_thread_index().is_some();
    if already_parallel { 1 } else { num_threads() }
}

/// Runs `task(0)` to `task(tasks - 1)` on the kernel threads and waits for them.
///
/// Each thread starts on its own stretch of the numbers, the same one on every call, so data stays
/// in the cache that last held it. A panic in a task reaches the caller. Tasks should not rely on
/// thread-local state, such as the random generator.
pub fn parallel_for(tasks: usize, task: impl Fn(usize) + Sync) {
    match tasks {
        1 => task(0),
        _ => run(tasks, &task),
    }
}

/// [`parallel_for`] over items that carry exclusive borrows, such as `chunks_mut` yields.
pub(crate) fn parallel_each<I: Send>(items: impl IntoIterator<Item = I>, task: impl Fn(I) + Sync) {
    let slots: SmallVec<[_; 2]> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
    parallel_for(slots.len(), |index| {
        let item = slots[index].lock().unwrap_or_else(PoisonError::into_inner).take();
        task(item.expect("each task runs once"));
    });
}

fn run(tasks: usize, task: &(dyn Fn(usize) + Sync)) {
    let threads = available_threads().min(tasks);
    let workers = if threads > 1 { WORKERS.try_lock().ok() } else { None };
    let Some(mut workers) = workers else {
        return (0..tasks).for_each(task);
    };
    hire(&mut workers, threads - 1);
    let shares = (0..threads).map(|thread| Share {
        next: AtomicUsize::new(thread * tasks / threads),
        end: (thread + 1) * tasks / threads,
    });
    let job = Job { task, shares: shares.collect(), panic: Mutex::new(None) };

    GATE.open(&job);
    if GATE.sleepers.load(SeqCst) > 0 {
        workers.iter().take(threads - 1).for_each(Thread::unpark);
    }
    job.work(0);
    GATE.close();

    drop(workers);
    if let Some(payload) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
        resume_unwind(payload);
    }
}

/// Whoever holds this lock leads the team.
static WORKERS: Mutex<Vec<Thread>> = Mutex::new(Vec::new());

thread_local!(static IN_JOB: Cell<bool> = const { Cell::new(false) });

/// If the system refuses a thread, the others take over its share.
fn hire(workers: &mut Vec<Thread>, wanted: usize) {
    while workers.len() < wanted {
        let seat = workers.len() + 1;
        match thread::Builder::new().name(format!("gradine-{seat}")).spawn(move || serve(seat)) {
            Ok(handle) => workers.push(handle.thread().clone()),
            Err(_) => break,
        }
    }
}

fn serve(seat: usize) {
    let mut last_seen = 0;
    loop {
        let idle_since = Instant::now();
        let mut worked = false;
        spin_until(
            || {
                worked = GATE.visit(&mut last_seen, seat);
                worked
            },
            || idle_since.elapsed() > STAY_AWAKE,
        );
        if !worked {
            GATE.sleep(last_seen);
        }
    }
}

fn spin_until(mut done: impl FnMut() -> bool, give_up: impl Fn() -> bool) {
    loop {
        for _ in 0..SPINS_BEFORE_YIELD {
            if done() {
                return;
            }
            std::hint::spin_loop();
        }
        if give_up() {
            return;
        }
        thread::yield_now();
    }
}

struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    shares: SmallVec<[Share; 2]>,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// The tasks that one thread starts on, in a cache line of their own.
#[repr(align(64))]
struct Share {
    next: AtomicUsize,
    end: usize,
}

impl Job<'_> {
    /// Runs this seat's share and then whatever is left of the others. Never unwinds.
    fn work(&self, seat: usize) {
        IN_JOB.set(true);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            for share in self.shares[seat..].iter().chain(&self.shares[..seat]) {
                while share.next.load(Relaxed) < share.end {
                    let index = share.next.fetch_add(1, Relaxed);
                    if index < share.end {
                        (self.task)(index);
                    }
                }
            }
        }));
        IN_JOB.set(false);
        if let Err(payload) = outcome {
            // Dropping a payload may panic, so a second one is leaked.
            std::mem::forget(self.panic.lock().unwrap_or_else(PoisonError::into_inner).replace(payload));
        }
    }
}

/// Lends a job on the caller's stack to the workers. A late worker finds the gate closed, so
/// the caller waits only for those who have started.
#[repr(align(64))]
struct Gate {
    /// The job's number, whether it is open, and how many workers are inside.
    state: AtomicU64,
    job: AtomicPtr<Job<'static>>,
    sleepers: AtomicUsize,
}

static GATE: Gate = Gate {
    state: AtomicU64::new(0),
    job: AtomicPtr::new(std::ptr::null_mut()),
    sleepers: AtomicUsize::new(0),
};

impl Gate {
    const OPEN: u64 = 1 << 16;
    const INSIDE: u64 = Self::OPEN - 1;
    const NEXT_JOB: u64 = Self::OPEN << 1;

    fn open(&self, job: &Job<'_>) {
        self.job.store(std::ptr::from_ref(job).cast_mut().cast(), Relaxed);
        self.state.fetch_add(Self::NEXT_JOB | Self::OPEN, SeqCst);
    }

    /// On return no worker can reach the job.
    fn close(&self) {
        self.state.fetch_sub(Self::OPEN, SeqCst);
        spin_until(|| self.state.load(Acquire) & Self::INSIDE == 0, || false);
    }

    /// Helps with the open job if it is new. Returns whether it had a share for this seat.
    fn visit(&self, last_seen: &mut u64, seat: usize) -> bool {
        let state = self.state.load(Relaxed);
        if state / Self::NEXT_JOB == *last_seen {
            return false;
        }
        if state & Self::OPEN == 0 {
            // Too late for this job, but the program is busy: stay awake for the next.
            *last_seen = state / Self::NEXT_JOB;
            return seat < num_threads();
        }
        if self.state.compare_exchange_weak(state, state + 1, SeqCst, Relaxed).is_err() {
            return false;
        }
        *last_seen = state / Self::NEXT_JOB;
        // SAFETY: the gate was open when we were counted in, so the pointer is that job's, and
        // its owner waits in `close` until we are counted out.
        let job = unsafe { &*self.job.load(Relaxed) };
        let has_share = seat < job.shares.len();
        if has_share {
            job.work(seat);
        }
        self.state.fetch_sub(1, SeqCst);
        has_share
    }

    fn sleep(&self, last_seen: u64) {
        self.sleepers.fetch_add(1, SeqCst);
        // Either `run` sees the sleeper and wakes it, or the sleeper sees the new job here.
        if self.state.load(SeqCst) / Self::NEXT_JOB == last_seen {
            thread::park();
        }
        self.sleepers.fetch_sub(1, SeqCst);
    }
}
