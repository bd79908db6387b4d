//! Which jobs go to the threads. No result shows that, so the rule is compiled in here.

#[path = "../../src/cpu/sharing.rs"]
mod rule;

use rule::Load::{Pass, Product};
use rule::{Load, Whereabouts};

/// What becomes of each job of a step, once a few steps have run.
fn steady<const N: usize>(step: [Load; N], distance: usize) -> [bool; N] {
    let mut whereabouts = Whereabouts::Unknown;
    let mut run = |load: Load| {
        let is_shared;
        (is_shared, whereabouts) = load.decide(whereabouts, distance);
        is_shared
    };
    (0..100).map(|_| step.map(&mut run)).last().unwrap()
}

#[test]
fn the_jobs_of_a_step_all_go_one_way() {
    let step = |product| [Product(product), Pass(200_000), Product(300_000), Pass(1_000_000)];
    assert_eq!(steady(step(1_600_000), 1), [true; 4]);
    assert_eq!(steady(step(1_600_000), 4), [false; 4]);
    assert_eq!(steady(step(6_400_000), 4), [true; 4]);
}

#[test]
fn passes_by_themselves_are_shared_at_any_distance() {
    assert_eq!(steady([Pass(400_000), Pass(200_000)], 4), [true; 2]);
    assert_eq!(steady([Pass(60_000)], 1), [false]);
}
