//! The recent moves from which L-BFGS estimates the inverse Hessian.

use std::collections::VecDeque;

use tensor_core::formula::Update;
use tensor_core::{Float, Result, StateDict, Tensor};

use crate::saved;

/// A move with less curvature than this would spoil the estimate.
const LEAST_CURVATURE: f64 = 1e-10;

/// Every tensor here is flat, with one element for each value of all the parameters.
#[derive(Clone, Debug, Default)]
pub struct Memory<T: Float> {
    pairs: VecDeque<Pair<T>>,
    /// The last move, and the gradient where it began.
    pub last: Option<(Tensor<T>, Tensor<T>)>,
}

#[derive(Clone, Debug)]
struct Pair<T: Float> {
    movement: Tensor<T>,
    gradient_change: Tensor<T>,
    /// The dot product of the two.
    curvature: f64,
}

impl<T: Float> Pair<T> {
    fn new(movement: Tensor<T>, gradient_change: Tensor<T>) -> Result<Self> {
        Ok(Self { curvature: dot(&movement, &gradient_change)?, movement, gradient_change })
    }
}

impl<T: Float> Memory<T> {
    /// Learns from the gradient at the end of the last move, and keeps at most `capacity` moves.
    pub fn learn(&mut self, gradient: &Tensor<T>, capacity: usize) -> Result<()> {
        if let Some((movement, gradient_before)) = &self.last {
            let pair = Pair::new(movement.clone(), gradient.try_sub(gradient_before)?)?;
            if pair.curvature > LEAST_CURVATURE {
                self.pairs.push_back(pair);
            }
        }
        self.pairs.drain(..self.pairs.len().saturating_sub(capacity));
        Ok(())
    }

    /// Minus the inverse Hessian times `gradient`, by the two-loop recursion.
    pub fn direction(&self, gradient: &Tensor<T>) -> Result<Tensor<T>> {
        let mut direction = -gradient;
        let mut shares = Vec::with_capacity(self.pairs.len());
        for pair in self.pairs.iter().rev() {
            let share = dot(&pair.movement, &direction)? / pair.curvature;
            Tensor::update(Update::AddScaled(-share), &mut [&mut direction], &[&pair.gradient_change])?;
            shares.push(share);
        }
        if let Some(Pair { gradient_change, curvature, .. }) = self.pairs.back() {
            direction *= curvature / dot(gradient_change, gradient_change)?;
        }
        for (pair, share) in self.pairs.iter().zip(shares.iter().rev()) {
            let missing = share - dot(&pair.gradient_change, &direction)? / pair.curvature;
            Tensor::update(Update::AddScaled(missing), &mut [&mut direction], &[&pair.movement])?;
        }
        Ok(direction)
    }

    pub fn save(&self, saved: &mut StateDict) {
        saved.set_value("pairs", self.pairs.len());
        for (index, pair) in self.pairs.iter().enumerate() {
            saved.insert(format!("{index}.movement"), &pair.movement);
            saved.insert(format!("{index}.gradient_change"), &pair.gradient_change);
        }
        if let Some((movement, gradient)) = &self.last {
            saved.insert("last.movement", movement);
            saved.insert("last.gradient", gradient);
        }
    }

    pub fn load(saved: &StateDict, len: usize) -> Result<Self> {
        let read = |name: &str| saved::tensor(saved, name, &[len]);
        let pairs = (0..saved.value::<usize>("pairs")?).map(|index| {
            Pair::new(read(&format!("{index}.movement"))?, read(&format!("{index}.gradient_change"))?)
        });
        let last = match saved.get("last.movement") {
            Some(_) => Some((read("last.movement")?, read("last.gradient")?)),
            None => None,
        };
        Ok(Self { pairs: pairs.collect::<Result<_>>()?, last })
    }
}

pub fn dot<T: Float>(a: &Tensor<T>, b: &Tensor<T>) -> Result<f64> {
    Ok(a.try_mul(b)?.sum().item()?.as_f64())
}
