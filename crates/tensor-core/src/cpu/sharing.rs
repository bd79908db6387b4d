//! Whether a job goes to the threads.
//!
//! A job of a few microseconds gains less from a second core than it loses if its operands have to
//! move there. So such jobs go where the last ones went, and the data stays put.

/// Work that is worth neighbouring cores by itself: about six microseconds.
const LARGE_WORK: usize = 320 << 10;
/// Work that is worth the threads if its operands are in their caches already.
pub const FOLLOWING_WORK: usize = 48 << 10;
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
#[derive(Clone, Copy)]
pub enum Whereabouts {
    Unknown,
    /// In all the threads' caches.
    Spread {
        jobs: u8,
    },
    /// In this thread's cache.
    Here {
        jobs: u8,
    },
    /// Spread by passes that would not repay moving them for a product.
    Loose {
        jobs: u8,
    },
}

impl Load {
    /// Whether to share this job between cores at that distance, and where its results then are.
    pub fn decide(self, before: Whereabouts, distance: usize) -> (bool, Whereabouts) {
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
