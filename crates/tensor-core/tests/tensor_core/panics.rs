//! A panic in a user's closure loses no memory, and leaves the library working.

use std::panic::catch_unwind;

use tensor_core::{Generator, Tensor, empty_cache, memory_stats, parallel_for};

use crate::process::isolated;

/// Large enough for the threads, and for the pool that they share.
const SIDE: usize = 400;

fn assert_kernels_work() {
    let x = Tensor::<f32>::ones([SIDE, SIDE]);
    assert_eq!(x.narrow(0, 0, 8).unwrap().matmul(&(&x + &x)).unwrap(), Tensor::full([8, SIDE], 800.0));
    assert_eq!(Tensor::randint(3, 4, [2]).unwrap().to_vec(), [3, 3]);
}

#[test]
fn nothing_half_written_outlives_a_panic() {
    let faults: [fn(); 4] = [
        || drop(Tensor::<f32>::from_fn([SIDE, SIDE], |index| [1.0; 999][index])),
        || drop(Tensor::<bool>::try_filled_by([4 * SIDE, SIDE], |_| panic!("on purpose"))),
        || Generator::with_current(|_| panic!("on purpose")),
        || {
            let shared = Tensor::<f32>::ones([SIDE, SIDE]);
            parallel_for(12, |task| {
                let mut own = shared.clone();
                own += &shared;
                assert!(task % 3 == 0, "on purpose");
            });
        },
    ];
    isolated(&[("GRADINE_NUM_THREADS", "3")], || {
        for fault in faults {
            (0..16).for_each(|_| assert!(catch_unwind(fault).is_err()));
            assert_kernels_work();
        }
        // The two workers may keep 4 MiB each, which is less than 16 tensors.
        empty_cache();
        assert!(memory_stats().reserved_bytes <= 8 << 20, "{:?}", memory_stats());
    });
}
