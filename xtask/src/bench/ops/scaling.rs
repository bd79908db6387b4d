//! Chooses a row's size letters so that its largest tensor has about a wanted number of elements.
//!
//! The row runs once with a different prime for each letter. The factors of each tensor's element
//! count then show how it grows, for results and parameters as well as inputs.

use std::array;

use autograd::Result;
use tensor_core::Generator;

use super::trial::shape_of;
use crate::bench::mlps::log_uniform;
use crate::table::{Layout, Row, Sizes};

const PRIMES: [usize; 4] = [29, 43, 53, 71];
/// A batch tends to be shorter than the other dims.
const PROPORTIONS: [f64; 4] = [0.3, 1.0, 1.0, 1.0];
const MULTIPLY_ADDS_PER_ELEMENT: f64 = 128.0;

/// Words that mark a row, in PyTorch, as one whose work outgrows its tensors.
const PRODUCTS: [&str; 3] = ["@", "linear", "conv"];
const SEQUENCES: [&str; 5] = ["rnn", "lstm", "gru", "attention", "transformer"];

pub struct Scaling {
    tensors: Vec<Growth>,
    is_product: bool,
    is_sequence: bool,
}

/// An element count: a constant times a power of each letter.
struct Growth {
    constant: usize,
    powers: [i32; 4],
}

impl Growth {
    fn from_probe(elements: usize) -> Self {
        let mut constant = elements.max(1);
        let powers = PRIMES.map(|prime| {
            let mut power = 0;
            while constant.is_multiple_of(prime) {
                constant /= prime;
                power += 1;
            }
            power
        });
        Self { constant, powers }
    }

    fn at(&self, letters: [usize; 4]) -> f64 {
        let factors = letters.into_iter().zip(self.powers).map(|(size, power)| (size as f64).powi(power));
        self.constant as f64 * factors.product::<f64>()
    }
}

impl Scaling {
    pub fn of(row: &Row) -> Result<Self> {
        let probe = |sizes| {
            let case = row.case::<f32>(sizes, Layout::Contiguous)?;
            let result = case.run()?;
            let values = case.arguments.iter().chain([&result]).map(shape_of);
            let parameters = case.function.parameters.iter().map(|(_, parameter)| parameter.shape());
            let tensors = values.chain(parameters).map(|shape| Growth::from_probe(shape.iter().product()));
            Result::<Vec<_>>::Ok(tensors.collect())
        };
        // A row that works only at the sample's sizes does not grow.
        let tensors = probe(sizes(PRIMES)).or_else(|_| probe(Sizes::SAMPLE))?;
        let python = [row.torch, row.torch_layer.unwrap_or_default()].concat().to_lowercase();
        let is_sequence = SEQUENCES.iter().any(|word| python.contains(word));
        let is_product = is_sequence || PRODUCTS.iter().any(|word| python.contains(word));
        Ok(Self { tensors, is_product, is_sequence })
    }

    pub fn can_grow(&self) -> bool {
        (0..PRIMES.len()).any(|letter| self.uses(letter))
    }

    /// The largest sizes that fit, in random proportions. None is below the sample's, which rows rely on.
    pub fn draw(&self, elements: usize, random: &mut Generator) -> Sizes {
        let proportions = PROPORTIONS.map(|typical| typical * log_uniform(0.4..=2.5, random));
        let least = Sizes::SAMPLE.letters().map(|(_, size)| size);
        let at = |scale: f64| {
            let scaled =
                |letter: usize| if self.uses(letter) { (scale * proportions[letter]) as usize } else { 0 };
            array::from_fn(|letter| scaled(letter).max(least[letter]))
        };
        let (mut fitting, mut too_large) = (0.0, 10.0 * elements as f64);
        while too_large - fitting > 0.01 {
            let middle = f64::midpoint(fitting, too_large);
            if self.fits(at(middle), elements as f64) { fitting = middle } else { too_large = middle }
        }
        sizes(at(fitting))
    }

    fn uses(&self, letter: usize) -> bool {
        self.tensors.iter().any(|tensor| tensor.powers[letter] > 0)
    }

    fn fits(&self, letters: [usize; 4], elements: f64) -> bool {
        let mut counts: Vec<_> = self.tensors.iter().map(|tensor| tensor.at(letters)).collect();
        counts.sort_by(|a, b| b.total_cmp(a));
        // Exact for a matrix product, whose tensors hold mn, nk and mk.
        let multiply_adds = counts.iter().take(3).product::<f64>().sqrt();
        let is_too_much_work = self.is_product && multiply_adds > MULTIPLY_ADDS_PER_ELEMENT * elements;
        // Attention's scores and a recurrence's steps show in no tensor.
        let is_too_long = self.is_sequence && letters.iter().any(|&size| size as f64 > 1.5 * elements.cbrt());
        counts[0] <= elements && !is_too_much_work && !is_too_long
    }
}

fn sizes([b, m, n, k]: [usize; 4]) -> Sizes {
    Sizes { b, m, n, k, ..Sizes::SAMPLE }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WANTED: usize = 25_000_000;

    #[test]
    fn a_broadcast_result_counts_as_the_largest_tensor() -> Result<()> {
        let scaling = Scaling::of(&op!("add", (x: real("m1"), y: real("b1n")) => x + y, "x + y"))?;
        for seed in 0..20 {
            let Sizes { b, m, n, .. } = scaling.draw(WANTED, &mut Generator::new(seed));
            assert!((WANTED * 9 / 10..=WANTED).contains(&(b * m * n)), "{b} {m} {n}");
        }
        Ok(())
    }

    #[test]
    fn a_product_is_held_to_its_work() -> Result<()> {
        let scaling = Scaling::of(&op!("square", (x: real("nn"), y: real("nn")) => x.matmul(y), "x @ y"))?;
        let n = scaling.draw(WANTED, &mut Generator::new(0)).n as f64;
        assert!((n - (MULTIPLY_ADDS_PER_ELEMENT * WANTED as f64).cbrt()).abs() < 2.0, "{n}");
        Ok(())
    }
}
