//! Whether a job goes to the threads.
//!
//! A job of a few microseconds gains less from a second core than it loses if its operands have to
//! move there. So such jobs go where the last ones went, and the data stays put.

use std::cell::Cell;

use super::tasks::ELEMENT_WORK;
use crate::threads::{available_threads, distance};

/// Work that is worth neighbouring cores by itself: about six microseconds.
const LARGE_WORK: usize = 320 << 10;
/// Work that is worth the threads if its operands are in their caches already.
pub const FOLLOWING_WORK: usize = 8192 * ELEMENT_WORK;
/// How many times [`LARGE_WORK`] it takes to repay moving the operands, at each distance.
const PRODUCT_FACTORS: [usize; 4] = [1, 4, 9, 16];
const PASS_FACTORS: [usize; 4] = [1, 8, 24, 48];
/// How many jobs are taken to use the same data.
const FOLLOWERS: u8 = 32;

/// A job's work, in multiply-adds of a matrix product.
#[derive(Clone, Copy)]
pub enum Load {
    /// Each thread reads only its own part of the operands.
    Pass(usize),
    /// Each thread reads what the others wrote.
    Product(usize),
}

/// Where the operands of the next few jobs are likely to be.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Whereabouts {
    Unknown,
    Spread {
        jobs: u8,
    },
    Here {
        jobs: u8,
    },
    /// Spread by passes that would not repay moving them for a product.
    Loose {
        jobs: u8,
    },
}

thread_local!(static WHEREABOUTS: Cell<Whereabouts> = const { Cell::new(Whereabouts::Unknown) });

impl Load {
    #[inline]
    pub fn is_worth_sharing(self) -> bool {
        let (Self::Pass(work) | Self::Product(work)) = self;
        if work < FOLLOWING_WORK || available_threads() == 1 {
            return false;
        }
        let (is_shared, after) = self.decide(WHEREABOUTS.get(), distance());
        WHEREABOUTS.set(after);
        is_shared
    }

    fn decide(self, before: Whereabouts, distance: usize) -> (bool, Whereabouts) {
        use Whereabouts::{Here, Loose, Spread};
        let (work, factors) = match self {
            Self::Pass(work) => (work, PASS_FACTORS),
            Self::Product(work) => (work, PRODUCT_FACTORS),
        };
        let following = FOLLOWING_WORK * distance.min(2);
        match (self, before) {
            _ if work >= LARGE_WORK * factors[distance.min(factors.len()) - 1] => {
                (true, Spread { jobs: FOLLOWERS })
            }
            (_, Spread { jobs: 1.. }) if work < following => (false, before),
            (_, Spread { jobs: jobs @ 1.. }) => (true, Spread { jobs: jobs - 1 }),
            (Self::Product(_), _) => (false, Here { jobs: FOLLOWERS }),
            (Self::Pass(_), Here { jobs: jobs @ 1.. }) => (false, Here { jobs: jobs - 1 }),
            // With no product among them, passes keep each part of the data on one core.
            _ if work >= LARGE_WORK => (true, Loose { jobs: FOLLOWERS }),
            (_, Loose { jobs: jobs @ 1.. }) if work >= following => (true, Loose { jobs: jobs - 1 }),
            _ => (false, before),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Load::{Pass, Product};
    use super::*;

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
}
