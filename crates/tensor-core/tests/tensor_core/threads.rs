//! The thread team belongs to the process, so each test that steers it has one to itself.

use std::collections::HashSet;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};
use std::thread;

use tensor_core::fused::{
    Attention, AttentionSettings, Cell, Convolution, Norm, NormKind, PoolOptions, Pooling, Recurrence, Scan,
    Window,
};
use tensor_core::{Float, Result, Tensor, manual_seed, num_threads, parallel_for, set_num_threads};

use crate::process::isolated;

/// Results of every kernel that is cut into tasks.
fn results<T: Float>() -> Result<Vec<Tensor<f64>>> {
    manual_seed(0);
    let (x, long) = (Tensor::<T>::randn([301, 403]), Tensor::<T>::rand([70_001]));
    let (thin, scattered) = (x.narrow(0, 0, 3)?, x.slice(1, .., 2)?);
    let stack = x.narrow(0, 0, 300)?.reshape([12, 25, 403])?;
    let labels = Tensor::randint(0, 403, [301])?;
    let mut results = vec![
        Tensor::bernoulli([70_001], 0.5, 1.0)?,
        x.gelu() + x.select(0, 0)?,
        long.sum(),
        long.softmax(0)?,
        x.sum_dim(0)?,
        x.var_dim(1)?,
        x.log_softmax(0)?,
        x.cumsum(1)?,
        x.cross_entropy_rows(&labels, -1)?[0].clone(),
        x.scatter_add(1, &Tensor::randint(0, 9, x.shape())?, &x)?,
        x.linear(&x, Some(&x.select(1, 0)?))?,
        x.t()?.matmul(&x)?,
        thin.matmul(&x.t()?)?,
        x.matmul(&thin.t()?)?,
        thin.narrow(1, 0, 301)?.matmul(&x)?,
        x.t()?.matmul(&x.select(1, 0)?)?,
        scattered.t()?.matmul(&scattered)?,
        long.matmul(&long)?,
        x.select(0, 0)?.matmul(&x.narrow(0, 0, 33)?.t()?)?,
        x.relu().matmul(&x.t()?)?,
        x.relu().t()?.matmul(&x)?,
        stack.matmul(&stack.t()?)?,
        x.expand([9, 301, 403])?.narrow(1, 0, 80)?.matmul(&x.t()?.narrow(1, 0, 80)?.unsqueeze(0)?)?,
    ];
    for kind in [NormKind::Layer, NormKind::Batch] {
        let (y, norm) = Norm::forward(kind, 1e-5, &x, None, [None, None])?;
        results.extend(norm.gradients(&y.sin(), &x, None)?);
    }
    results.extend(image_results()?);
    results.extend(sequence_results()?);
    Ok(results.iter().map(Tensor::cast).collect())
}

/// A convolution gives the threads either its tasks or its products, by how many of each there are.
fn image_results<T: Float>() -> Result<Vec<Tensor<T>>> {
    let (window, mut results) = (Window { padding: [[1; 2]; 2], ..Window::default() }, Vec::new());
    let sizes =
        [(1, 48, 48, 1), (5, 16, 32, 1), (40, 1, 16, 1), (21, 12, 6, 3), (21, 12, 18, 3), (21, 24, 24, 24)];
    for (batch, channels, filters, groups) in sizes {
        let (x, weight) =
            (Tensor::randn([batch, channels, 15, 16]), Tensor::randn([filters, channels / groups, 3, 3]));
        let conv = Convolution::new("conv2d", x.shape(), weight.shape(), window, groups)?;
        let y = conv.output(&x, &weight, Some(&Tensor::randn([filters])))?;
        results.extend([conv.input(&y, &weight)?, conv.weight(&x, &y)?]);

        let options = PoolOptions { window, ..PoolOptions::new([3, 3]) };
        let (maxima, max) = Pooling::max("max_pool2d", &y, options)?;
        let mean = Pooling::average("avg_pool2d", y.shape(), options)?;
        results.extend([max.input(&maxima)?, mean.input(&mean.output(&y)?)?]);
    }
    Ok(results)
}

fn sequence_results<T: Float>() -> Result<Vec<Tensor<T>>> {
    let mut results = Vec::new();
    // Many heads are a task each, and one long head is cut up inside.
    for shape in [[3, 4, 40, 16], [1, 1, 700, 64]] {
        let settings = AttentionSettings { is_causal: true, dropout: 0.1, scale: None };
        let mut attention = Attention::new([shape; 3].map(Tensor::randn), &[], settings)?;
        let output = attention.output(true)?;
        results.extend(attention.gradients(&output, false, false)?);
        results.push(output);
    }
    for (cell, batch, hidden) in [(Cell::Lstm, 33, 128), (Cell::Gru, 7, 37), (Cell::Tanh, 2, 300)] {
        let (scan, width) = (Scan { cell, reverse: false, lengths: None }, cell.gates() * hidden);
        let (projected, weight) = (Tensor::randn([batch, 5, width]), Tensor::randn([width, hidden]) * 0.1);
        let state = Tensor::randn([batch, cell.states() * hidden]);
        let (output, recurrence) = Recurrence::run(scan, &projected, &weight, None, &state)?;
        let gradients = recurrence.gradients(&output)?;
        results.extend([
            output,
            recurrence.weight_gradient(&gradients)?,
            gradients.projected,
            gradients.state,
        ]);
    }
    Ok(results)
}

#[test]
fn any_number_of_threads_gives_the_same_bits() {
    isolated(&[], || {
        let on = |threads| {
            set_num_threads(threads);
            [results::<f32>().unwrap(), results::<f64>().unwrap()].concat()
        };
        let alone = on(1);
        for threads in [2, 5] {
            for (number, (a, b)) in on(threads).iter().zip(&alone).enumerate() {
                assert!(a == b, "result {number} differs on {threads} threads");
            }
        }
    });
}

#[test]
fn a_deep_product_of_any_small_shape_can_be_cut() {
    const DEPTH: usize = 16_400;
    isolated(&[], || {
        for threads in [2, 3, 5, 8] {
            set_num_threads(threads);
            for rows in [1, 2, 3, 4, 5, 16] {
                for columns in [1, 2, 8, 15, 16, 17, 32, 33] {
                    let product = Tensor::<f32>::ones([rows, DEPTH]).matmul(&Tensor::ones([DEPTH, columns]));
                    assert_eq!(product.unwrap(), Tensor::full([rows, columns], DEPTH as f32));
                }
            }
        }
    });
}

/// Runs `task` once on each of `count` threads. It would hang if the team had fewer.
fn on_each_thread(count: usize, task: impl Fn() + Sync) {
    let barrier = Barrier::new(count);
    parallel_for(count, |_| {
        barrier.wait();
        task();
    });
}

#[test]
fn the_variable_sets_the_default_and_the_caller_takes_part() {
    isolated(&[("GRADINE_NUM_THREADS", "3")], || {
        set_num_threads(7);
        assert_eq!(num_threads(), 7);
        set_num_threads(0);
        assert_eq!(num_threads(), 3);
        let seen = Mutex::new(HashSet::new());
        on_each_thread(3, || _ = seen.lock().unwrap().insert(thread::current().id()));
        assert!(seen.lock().unwrap().contains(&thread::current().id()));
    });
}

#[test]
fn each_task_runs_once_among_nested_jobs_and_rival_callers() {
    isolated(&[("GRADINE_NUM_THREADS", "3")], || {
        let caller = || {
            for tasks in (0..40).cycle().take(1000) {
                let runs: Vec<_> = (0..2 * tasks).map(|_| AtomicUsize::new(0)).collect();
                parallel_for(tasks, |outer| {
                    parallel_for(2, |inner| _ = runs[2 * outer + inner].fetch_add(1, Relaxed))
                });
                assert!(runs.iter().all(|count| count.load(Relaxed) == 1));
            }
        };
        thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(caller))));
    });
}

#[test]
fn a_panic_reaches_the_caller_and_the_team_goes_on() {
    isolated(&[("GRADINE_NUM_THREADS", "3")], || {
        let caller = thread::current().id();
        for in_the_caller in [false, true] {
            let job = || {
                on_each_thread(3, || {
                    assert!((thread::current().id() == caller) != in_the_caller, "on purpose")
                })
            };
            assert_eq!(catch_unwind(job).unwrap_err().downcast_ref::<&str>(), Some(&"on purpose"));
        }
        let runs = AtomicUsize::new(0);
        on_each_thread(3, || _ = runs.fetch_add(1, Relaxed));
        assert_eq!(runs.into_inner(), 3);
    });
}

#[cfg(target_os = "linux")]
#[test]
fn idle_workers_use_no_cpu_and_wake_up_again() {
    use std::time::Duration;

    /// Whether each worker sleeps, and how often it has been scheduled out.
    fn workers() -> Vec<String> {
        let threads = std::fs::read_dir("/proc/self/task").unwrap();
        let statuses =
            threads.map(|thread| std::fs::read_to_string(thread.unwrap().path().join("status")).unwrap());
        let is_wanted = |line: &&str| line.starts_with("State:") || line.contains("ctxt_switches");
        statuses
            .filter(|status| status.contains("gradine-"))
            .map(|status| status.lines().filter(is_wanted).collect())
            .collect()
    }

    isolated(&[("GRADINE_NUM_THREADS", "3")], || {
        on_each_thread(3, || ());
        let is_at_rest = || {
            let before = workers();
            thread::sleep(Duration::from_millis(200));
            before.len() == 2
                && before.iter().all(|worker| worker.contains("sleeping"))
                && workers() == before
        };
        assert!((0..50).any(|_| is_at_rest()), "{:?}", workers());
        on_each_thread(3, || ());
    });
}
