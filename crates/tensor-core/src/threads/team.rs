//! The workers, and how a job reaches them.
//!
//! A cache line takes up to a quarter of a microsecond to move between cores, so all that a worker
//! needs to take a job and to report back lies in one line: its desk.

use std::any::Any;
use std::cell::{Cell, UnsafeCell};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicUsize};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::cpu::prefetch;

/// Bare WebAssembly has no threads, and reading the clock panics there.
pub const MAX_THREADS: usize = if cfg!(all(target_family = "wasm", target_os = "unknown")) { 1 } else { 256 };
/// How long a thread spins before it sleeps.
const STAY_AWAKE: Duration = Duration::from_micros(500);
/// A waiting thread offers its core to others this often, in case the machine is oversubscribed.
const SPINS_BEFORE_YIELD: u32 = 1024;
/// How much of the leader's stack a worker asks for at once.
const FRAME_BYTES: usize = 768;

type Task<'a> = dyn Fn(usize) + Sync + 'a;

/// Whoever holds this lock leads the team, from desk 0.
static WORKERS: Mutex<Vec<Thread>> = Mutex::new(Vec::new());
static DESKS: [Desk; MAX_THREADS] = [const { Desk::new() }; MAX_THREADS];
static ASLEEP: [AtomicBool; MAX_THREADS] = [const { AtomicBool::new(false) }; MAX_THREADS];
/// The payloads of the tasks that panicked in the current job.
static PANICS: Mutex<Vec<Box<dyn Any + Send>>> = Mutex::new(Vec::new());

thread_local!(static IN_JOB: Cell<bool> = const { Cell::new(false) });

pub fn is_in_job() -> bool {
    IN_JOB.get()
}

/// Runs the tasks on up to `threads` threads, or on this one if the team is busy.
pub fn run(tasks: usize, threads: usize, task: &Task<'_>) {
    let Ok(mut workers) = WORKERS.try_lock() else {
        return (0..tasks).for_each(task);
    };
    hire(&mut workers, threads - 1);
    // SAFETY: only the lifetime changes, and no desk is in use when this function returns.
    let task = unsafe { std::mem::transmute::<&Task<'_>, &'static Task<'static>>(task) };
    let job = Job { task, tasks, threads: threads.min(workers.len() + 1) };

    if job.has_tasks_to_spare() {
        (0..job.threads).for_each(|seat| DESKS[seat].next.store(job.share_start(seat), Relaxed));
    }
    for seat in 1..job.threads {
        DESKS[seat].offer(job);
        // A worker that is just dozing off may be missed. Its share is then done here, this once.
        if ASLEEP[seat].load(Relaxed) && ASLEEP[seat].swap(false, Relaxed) {
            workers[seat - 1].unpark();
        }
    }
    job.work(0);
    for seat in (1..job.threads).filter(|&seat| DESKS[seat].withdraw()) {
        job.work_through(seat);
    }

    let panics = std::mem::take(&mut *PANICS.lock().unwrap_or_else(PoisonError::into_inner));
    drop(workers);
    if let Some(payload) = panics.into_iter().next() {
        resume_unwind(payload);
    }
}

/// If the system refuses a thread, the team is smaller.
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
    loop {
        if !spin_until(|| DESKS[seat].work_if_offered(seat)) {
            ASLEEP[seat].store(true, Relaxed);
            thread::park();
        }
    }
}

/// Returns whether `done` came true within [`STAY_AWAKE`].
fn spin_until(done: impl Fn() -> bool) -> bool {
    let mut start = None;
    loop {
        for _ in 0..SPINS_BEFORE_YIELD {
            if done() {
                return true;
            }
            std::hint::spin_loop();
        }
        if start.get_or_insert_with(Instant::now).elapsed() > STAY_AWAKE {
            return false;
        }
        thread::yield_now();
    }
}

#[derive(Clone, Copy)]
struct Job {
    task: &'static Task<'static>,
    tasks: usize,
    threads: usize,
}

impl Job {
    fn share_start(self, seat: usize) -> usize {
        self.tasks / self.threads * seat + self.tasks % self.threads * seat / self.threads
    }

    fn has_tasks_to_spare(self) -> bool {
        self.tasks >= 4 * self.threads
    }

    /// Runs this seat's share, and then helps with the others if they have tasks to spare.
    fn work(self, seat: usize) {
        self.work_through(seat);
        if self.has_tasks_to_spare() {
            (seat + 1..self.threads).chain(0..seat).for_each(|other| self.work_through(other));
        }
    }

    /// Runs what is left of a seat's share. Never unwinds.
    fn work_through(self, seat: usize) {
        let (next, end) = (&DESKS[seat].next, self.share_start(seat + 1));
        IN_JOB.set(true);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            if !self.has_tasks_to_spare() {
                return (self.share_start(seat)..end).for_each(self.task);
            }
            let mut index = next.load(Relaxed);
            while index < end {
                index = next.fetch_add(1, Relaxed);
                if index < end {
                    (self.task)(index);
                }
                index += 1;
            }
        }));
        IN_JOB.set(false);
        if let Err(payload) = outcome {
            PANICS.lock().unwrap_or_else(PoisonError::into_inner).push(payload);
        }
    }
}

/// Two lines wide, because CPUs fetch lines in pairs.
#[repr(align(128))]
struct Desk {
    state: AtomicU8,
    job: UnsafeCell<Option<Job>>,
    /// The next task of this desk's share.
    next: AtomicUsize,
    /// Where the task lies on the leader's stack.
    frame: AtomicPtr<u8>,
}

// SAFETY: the leader writes `job` only while the desk is idle, and the worker reads it only while working.
unsafe impl Sync for Desk {}

impl Desk {
    const IDLE: u8 = 0;
    const OFFERED: u8 = 1;
    const WORKING: u8 = 2;

    const fn new() -> Self {
        Self {
            state: AtomicU8::new(Self::IDLE),
            job: UnsafeCell::new(None),
            next: AtomicUsize::new(0),
            frame: AtomicPtr::new(std::ptr::null_mut()),
        }
    }

    fn offer(&self, job: Job) {
        // SAFETY: the caller leads the team, and each job leaves every desk idle.
        unsafe { *self.job.get() = Some(job) };
        self.frame.store(std::ptr::from_ref(job.task).cast::<u8>().cast_mut(), Relaxed);
        self.state.store(Self::OFFERED, Release);
    }

    fn work_if_offered(&self, seat: usize) -> bool {
        if self.state.load(Relaxed) != Self::OFFERED {
            return false;
        }
        // What a task captures lies just above it. Following its pointers would fetch one line at a time.
        let frame = self.frame.load(Relaxed);
        (0..FRAME_BYTES).step_by(64).for_each(|offset| prefetch(frame.wrapping_add(offset)));
        if !self.claim(Self::WORKING) {
            return false;
        }
        // SAFETY: the offer was not withdrawn, so the leader waits until the desk is idle again.
        unsafe { *self.job.get() }.expect("an offer comes with a job").work(seat);
        self.state.store(Self::IDLE, Release);
        true
    }

    /// Leaves the desk idle, and returns whether the worker never came. So the leader waits only
    /// for workers that have started, and not for one that is asleep or has lost its core.
    fn withdraw(&self) -> bool {
        if self.claim(Self::IDLE) {
            return true;
        }
        // A worker that takes this long may be waiting for a core, and can have this one.
        while !spin_until(|| self.state.load(Acquire) == Self::IDLE) {
            thread::sleep(STAY_AWAKE / 10);
        }
        false
    }

    /// Takes the offer if there is one.
    fn claim(&self, new_state: u8) -> bool {
        self.state.load(Relaxed) == Self::OFFERED
            && self.state.compare_exchange(Self::OFFERED, new_state, Acquire, Relaxed).is_ok()
    }
}
