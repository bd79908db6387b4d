//! What whole training runs promise about memory and repeatability.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use autograd::{AttentionOptions, checkpoint, scaled_dot_product_attention};
use nn::loss;
use nn::prelude::*;
use optim::{Adam, Optimizer};
use tensor_core::{empty_cache, memory_stats, set_num_threads};

/// Graph nodes and task lists are smaller than this, and the tensors of a layer are larger.
const LARGE: usize = 8 << 10;

static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);
static PEAK_BYTES: AtomicIsize = AtomicIsize::new(0);
static LARGE_ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let size = layout.size() as isize;
        PEAK_BYTES.fetch_max(LIVE_BYTES.fetch_add(size, Relaxed) + size, Relaxed);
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
    // With huge pages, tensors are cut from slabs, and the allocator would see only those.
    #[cfg(target_os = "linux")]
    // SAFETY: this only sets a flag.
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_THP_DISABLE, 1_usize, 0_usize, 0_usize, 0_usize) }, 0);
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

/// The most megabytes that `action` holds at once, with nothing in the pool to start from.
fn peak_megabytes(action: impl FnOnce() -> Result<()>) -> Result<f64> {
    empty_cache();
    let before = LIVE_BYTES.load(Relaxed);
    PEAK_BYTES.store(before, Relaxed);
    action()?;
    Ok((PEAK_BYTES.load(Relaxed) - before) as f64 / 1e6)
}

/// The scores alone would take 268 MB.
#[test]
fn attention_at_length_8192_stays_under_100_mb() -> Result<()> {
    const LENGTH: usize = 8192;
    let _turn = take_turn(2);
    let visible = Tensor::from_fn([LENGTH], |key| key < 8000)?;
    let masked = AttentionOptions::new().causal(true).mask(&visible).dropout(0.1);
    for options in [AttentionOptions::<f32>::new(), masked] {
        let peak = peak_megabytes(|| {
            let [query, key, value] = [[1, 1, LENGTH, 64]; 3].map(Tensor::randn).map(Variable::parameter);
            scaled_dot_product_attention(&query, &key, &value, &options)?.sum().backward()
        })?;
        println!("{peak:.1} MB");
        assert!((12.0..100.0).contains(&peak), "{peak} MB; the inputs and their gradients take 12.6");
    }
    Ok(())
}

#[test]
fn checkpointing_saves_memory() -> Result<()> {
    fn peak<M: Module + 'static>(wrap: fn(TransformerEncoderLayer) -> M) -> Result<f64> {
        let mut model = Sequential::new();
        for _ in 0..8 {
            model.push(wrap(TransformerEncoderLayer::builder(64, 4).feed_forward(256).build()?));
        }
        peak_megabytes(|| model.forward(&Tensor::randn([32, 64, 64]).into())?.sum().backward())
    }

    let _turn = take_turn(1);
    let (plain, checkpointed) = (peak(|layer| layer)?, peak(Checkpointed::new)?);
    println!("{plain:.1} MB, and {checkpointed:.1} MB checkpointed");
    assert!(checkpointed < plain / 3.0);
    Ok(())
}

#[test]
fn a_checkpoint_keeps_nothing_that_its_function_detached() -> Result<()> {
    let _turn = take_turn(1);
    let x: Variable = Variable::parameter(Tensor::ones([1 << 20]));
    empty_cache();
    let before = LIVE_BYTES.load(Relaxed);
    let y = checkpoint(&[&x], |inputs| Ok((inputs[0].exp().detach() * &inputs[0]).sum()))?;
    empty_cache();
    assert!(LIVE_BYTES.load(Relaxed) - before < 1 << 20);
    y.backward()
}
