//! Seeded random numbers whose position can be saved.

use std::cell::RefCell;
use std::hash::{BuildHasher, RandomState};

use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;

thread_local! {
    // `RandomState` is seeded by the system and differs on each call, so each thread gets its own stream.
    static CURRENT: RefCell<Generator> = RefCell::new(Generator::new(RandomState::new().hash_one(0)));
}

/// Seeds the calling thread's generator, which draws weights, dropout masks and shuffles.
pub fn manual_seed(seed: u64) {
    CURRENT.set(Generator::new(seed));
}

/// A ChaCha8 random generator. One seed gives the same numbers on every machine.
#[derive(Debug)]
pub struct Generator(ChaCha8Rng);

/// A generator's key, stream and position, as bytes that can be stored.
pub type GeneratorState = [u8; 49];

impl Generator {
    /// The generator that [`manual_seed`] installs for `seed`.
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// One of 2⁶⁴ independent generators for `seed`: one for each epoch, say.
    pub fn with_stream(seed: u64, stream: u64) -> Self {
        let mut generator = Self::new(seed);
        generator.0.set_stream(stream);
        generator
    }

    /// A new generator seeded from the calling thread's.
    pub fn fork() -> Self {
        Self::new(Self::with_current(Self::next_u64))
    }

    /// Lends out the calling thread's generator. `action` must not make random tensors.
    pub fn with_current<R>(action: impl FnOnce(&mut Self) -> R) -> R {
        CURRENT.with_borrow_mut(action)
    }

    /// Where the generator is now.
    pub fn state(&self) -> GeneratorState {
        self.0.serialize_state()
    }

    /// A generator that goes on from `state`.
    pub fn from_state(state: &GeneratorState) -> Self {
        Self(ChaCha8Rng::deserialize_state(state))
    }

    /// 64 random bits.
    pub fn next_u64(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A uniform draw from `[0, 1)`.
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    /// A draw from the standard normal distribution.
    pub fn normal(&mut self) -> f64 {
        self.0.sample(StandardNormal)
    }

    /// Puts `items` in a uniformly random order.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }

    pub(crate) fn integer(&mut self, range: std::ops::Range<i64>) -> i64 {
        self.0.random_range(range)
    }

    pub(crate) fn fill_bits(&mut self, bits: &mut [u32]) {
        self.0.fill(bits);
    }
}
