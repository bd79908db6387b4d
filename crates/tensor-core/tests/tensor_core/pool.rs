//! The pool's counters belong to the process, so each test has one to itself.

use std::thread;

use tensor_core::{Generator, Tensor, empty_cache, memory_stats};

use crate::process::{WITH_POOL, isolated};

const MIB: usize = 1 << 20;

fn bytes(count: usize) -> Tensor<u8> {
    Tensor::zeros([count])
}

#[test]
fn freed_blocks_of_any_size_are_reused() {
    isolated(&[WITH_POOL], || {
        let step = || drop([1, 100, 5000, MIB / 4, MIB, 9 * MIB].map(bytes));
        step();
        let warm = memory_stats();
        assert!(warm.system_allocations >= 6 && warm.reserved_bytes >= 10 * MIB, "{warm:?}");
        (0..20).for_each(|_| step());
        assert_eq!(memory_stats(), warm);
    });
}

#[test]
fn changing_shapes_do_not_grow_the_pool_without_end() {
    isolated(&[WITH_POOL], || {
        let mut random = Generator::new(0);
        for _ in 0..300 {
            // Many blocks of one size and then of another, 8 MiB at a time. Keeping all would take 350.
            let size = (4096.0 * 2048_f64.powf(random.uniform())) as usize;
            drop((0..8 * MIB / size).map(|_| bytes(size)).collect::<Vec<_>>());
            assert!(memory_stats().reserved_bytes < 80 * MIB, "{:?}", memory_stats());
        }
    });
}

#[test]
fn blocks_come_back_from_other_threads() {
    isolated(&[WITH_POOL], || {
        for _ in 0..100 {
            let made_there = thread::spawn(|| [bytes(MIB / 4), bytes(MIB / 4)]).join().unwrap();
            thread::spawn(move || drop(made_there)).join().unwrap();
        }
        assert!(memory_stats().reserved_bytes < 2 * MIB, "{:?}", memory_stats());
    });
}

#[test]
fn emptying_the_cache_keeps_only_live_tensors() {
    isolated(&[WITH_POOL], || {
        let kept = Tensor::full([MIB], 7_u8);
        drop([bytes(MIB / 4), bytes(16 * MIB)]);
        empty_cache();
        assert!((MIB..MIB + MIB / 8).contains(&memory_stats().reserved_bytes), "{:?}", memory_stats());
        assert_eq!(kept.to_vec(), vec![7; MIB]);
    });
}

/// Mid-sized blocks share an allocation.
#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64", not(gradine_memory_check)))]
fn a_live_tensor_keeps_its_values_and_none_of_its_neighbours_memory() {
    let resident = || {
        let pages = std::fs::read_to_string("/proc/self/statm").unwrap();
        pages.split(' ').nth(1).unwrap().parse::<usize>().unwrap() * 4096
    };
    isolated(&[WITH_POOL], || {
        let before = resident();
        let mut tensors: Vec<_> = (1..=200).map(|value| Tensor::full([MIB / 2], value as u8)).collect();
        assert!(resident() > before + 90 * MIB);
        tensors = tensors.into_iter().step_by(20).collect();
        empty_cache();
        assert!(resident() < before + 16 * MIB, "{before} and then {}", resident());
        for (value, tensor) in (1..).step_by(20).zip(tensors) {
            assert_eq!(tensor.to_vec(), vec![value; MIB / 2]);
        }
    });
}
