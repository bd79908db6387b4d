//! What a row asks for as input. Shapes are written in letters, so that one row serves any size.

use std::ops::Range;

use autograd::{Float, Result, Tensor};
use tensor_core::Generator;

use super::{Layout, Value};

/// The size that each letter of a shape stands for. A digit stands for itself.
#[derive(Clone, Copy, Debug)]
pub struct Sizes {
    pub b: usize,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    /// Whether every input drops its shape and is one number.
    pub rank_zero: bool,
}

impl Sizes {
    /// Small and all different, so that a swapped dim shows.
    pub const SAMPLE: Self = Self { b: 2, m: 3, n: 4, k: 5, rank_zero: false };

    pub fn letters(self) -> [(char, usize); 4] {
        [('b', self.b), ('m', self.m), ('n', self.n), ('k', self.k)]
    }

    /// These sizes with one letter set to zero.
    pub fn without(self, letter: char) -> Self {
        let [b, m, n, k] = self.letters().map(|(other, size)| if other == letter { 0 } else { size });
        Self { b, m, n, k, ..self }
    }

    fn of(self, symbol: char) -> usize {
        match self.letters().into_iter().find(|&(letter, _)| letter == symbol) {
            Some((_, size)) => size,
            None => symbol.to_digit(10).expect("a shape holds only size letters and digits") as usize,
        }
    }
}

/// The shape of an input and the domain of its values.
pub struct Input {
    pub shape: &'static str,
    domain: Domain,
}

enum Domain {
    Variable(Range<f64>),
    Constant(Range<f64>),
    Exactly(Vec<f64>),
    Indices { below: char },
    Mask,
    Signs,
}

/// A variable between -2 and 2.
pub fn real(shape: &'static str) -> Input {
    within(shape, -2.0..2.0)
}

/// A variable that stays clear of zero.
pub fn positive(shape: &'static str) -> Input {
    within(shape, 0.3..2.5)
}

/// A variable in `range`.
pub fn within(shape: &'static str, range: Range<f64>) -> Input {
    Input { shape, domain: Domain::Variable(range) }
}

/// Values in `range` that get no gradient.
pub fn constant(shape: &'static str, range: Range<f64>) -> Input {
    Input { shape, domain: Domain::Constant(range) }
}

/// A variable with just these values: a vector, unless `shape` is given in digits.
pub fn exactly(shape: &'static str, values: &[f64]) -> Input {
    Input { shape, domain: Domain::Exactly(values.to_vec()) }
}

/// A `Tensor<i64>` of positions along a dim of size `below`.
pub fn indices(shape: &'static str, below: char) -> Input {
    Input { shape, domain: Domain::Indices { below } }
}

/// A `Tensor<bool>`.
pub fn mask(shape: &'static str) -> Input {
    Input { shape, domain: Domain::Mask }
}

/// A constant of ones and minus ones.
pub fn signs(shape: &'static str) -> Input {
    Input { shape, domain: Domain::Signs }
}

impl Input {
    pub fn draw<T: Float>(&self, sizes: Sizes, layout: Layout, random: &mut Generator) -> Result<Value<T>> {
        let mut shape: Vec<_> = self.shape.chars().map(|symbol| sizes.of(symbol)).collect();
        if sizes.rank_zero {
            shape.clear();
        }
        let mut draw = |range: &Range<f64>| layout.arrange(&uniform::<T>(&shape, range, random)?);
        Ok(match &self.domain {
            Domain::Variable(range) => Value::parameter(draw(range)?),
            Domain::Constant(range) => draw(range)?.into(),
            Domain::Exactly(values) => {
                let shape = if self.shape.is_empty() { vec![values.len()] } else { shape };
                Value::parameter(layout.arrange(&Tensor::from_slice(values, shape)?.cast())?)
            }
            Domain::Indices { below } => {
                let size = sizes.of(*below) as f64;
                let positions = Tensor::from_fn(&shape, |_| (random.uniform() * size) as i64)?;
                Value::Indices(layout.arrange(&positions)?)
            }
            Domain::Mask => Value::Mask(layout.arrange(&draw(&(-1.0..1.0))?.gt(0.0)?)?),
            Domain::Signs => layout.arrange(&draw(&(-1.0..1.0))?.sign())?.into(),
        })
    }
}

/// Drawn in `f32`, so that both precisions and PyTorch start from the same numbers.
pub fn uniform<T: Float>(shape: &[usize], range: &Range<f64>, random: &mut Generator) -> Result<Tensor<T>> {
    let draw = |_| (range.start + random.uniform() * (range.end - range.start)) as f32;
    Tensor::from_fn(shape, draw)?.try_cast()
}
