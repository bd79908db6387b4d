//! What whole training runs promise about memory and repeatability.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use nn::loss;
use nn::prelude::*;
use optim::{Adam, Optimizer};
use tensor_core::{memory_stats, set_num_threads};

/// Graph nodes and task lists are smaller than this, and the tensors of a layer are larger.
const LARGE: usize = 8 << 10;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);
static LARGE_ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LIVE_BYTES.fetch_add(layout.size() as isize, Relaxed);
        LARGE_ALLOCATIONS.fetch_add(usize::from(layout.size() >= LARGE), Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE_BYTES.fetch_sub(layout.size() as isize, Relaxed);
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The counters and the number of threads belong to the process, so the tests take turns.
fn take_turn(threads: usize) -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    let turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    set_num_threads(threads);
    manual_seed(0);
    turn
}

struct Run {
    model: Sequential,
    adam: Adam,
    x: Variable,
    labels: Tensor<i64>,
}

impl Run {
    fn new(model: Sequential, batch: [usize; 2]) -> Result<Self> {
        let (x, labels) = (Variable::constant(Tensor::randn(batch)), Tensor::randint(0, 2, [batch[0]])?);
        Ok(Self { adam: Adam::new(model.parameters(), 1e-3)?, model, x, labels })
    }

    /// Large enough for threads in the products, the maps and the update.
    fn wide() -> Result<Self> {
        let model = Sequential::new()
            .add_layer(Linear::new(784, 300)?)
            .add_layer(BatchNorm1d::new(300)?)
            .add_layer(Relu)
            .add_layer(Dropout::new(0.2)?)
            .add_layer(LayerNorm::new([300])?)
            .add_layer(Linear::new(300, 10)?);
        Self::new(model, [64, 784])
    }

    fn train(&mut self, steps: usize) -> Result<()> {
        for _ in 0..steps {
            self.adam.zero_grad();
            loss::cross_entropy(&self.model.forward(&self.x)?, &self.labels)?.backward()?;
            self.adam.step()?;
        }
        Ok(())
    }
}

#[test]
fn a_warm_step_asks_the_system_for_no_tensor_memory() -> Result<()> {
    let _turn = take_turn(1);
    let counts = || (memory_stats().system_allocations, LARGE_ALLOCATIONS.load(Relaxed));
    let (mut run, cold) = (Run::wide()?, counts());
    run.train(5)?;
    let warm = counts();
    run.train(20)?;
    assert!(warm.0 > cold.0 && warm.1 > cold.1, "the counters miss the first steps");
    // The baseline level hands its products to `matrixmultiply`, which allocates its own scratch.
    if tensor_core::simd_level() == "baseline" {
        assert_eq!(counts().0, warm.0);
    } else {
        assert_eq!(counts(), warm);
    }
    Ok(())
}

/// A leak of one byte a step would be twice the allowance, which is for the test harness.
fn assert_flat_over_100_000(mut step: impl FnMut() -> Result<()>) -> Result<()> {
    (0..100).try_for_each(|_| step())?;
    let before = LIVE_BYTES.load(Relaxed);
    (0..100_000).try_for_each(|_| step())?;
    let growth = LIVE_BYTES.load(Relaxed) - before;
    assert!(growth < 50_000, "memory grew by {growth} bytes");
    Ok(())
}

#[test]
fn memory_is_flat_over_a_long_run() -> Result<()> {
    let _turn = take_turn(2);
    let mut run = Run::new(Sequential::new().add_layer(Linear::new(3, 2)?), [4, 3])?;
    assert_flat_over_100_000(|| run.train(1))
}

#[test]
fn graphs_that_never_see_backward_do_not_leak() -> Result<()> {
    let _turn = take_turn(2);
    let x: Variable = Variable::parameter(Tensor::randn([4]));
    assert_flat_over_100_000(|| x.exp().softmax(0).map(drop))
}

#[test]
fn one_seed_trains_the_same_bits_on_any_number_of_threads() -> Result<()> {
    let trained = |threads| {
        let _turn = take_turn(threads);
        let mut run = Run::wide()?;
        run.train(10)?;
        run.model.to_bytes()
    };
    let alone = trained(1)?;
    assert!(trained(2)? == alone && trained(5)? == alone);
    Ok(())
}
