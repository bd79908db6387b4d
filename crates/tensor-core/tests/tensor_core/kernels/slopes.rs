//! Holds a fused kernel to a composition of plain `f64` ops, and its gradients to that one's slopes.

use tensor_core::{Float, Result, Tensor};

use super::Draw;
use super::reference::Array;

const STEP: f64 = 1e-6;

/// What a kernel was given, and what it gave.
pub struct Run<'a, T: Float> {
    pub inputs: &'a [Tensor<T>],
    pub output: Tensor<T>,
    pub upstream: Tensor<T>,
    /// One for each input, or of a shape that the input broadcasts to.
    pub gradients: Vec<Tensor<T>>,
}

impl<T: Float> Run<'_, T> {
    /// Each gradient is checked along one random direction, in which any wrong element shows.
    pub fn assert_matches(
        &self,
        draw: &mut Draw,
        reference: impl Fn(&[Tensor<f64>]) -> Result<Tensor<f64>>,
    ) -> Result<()> {
        let inputs: Vec<Tensor<f64>> = self.inputs.iter().map(Tensor::cast).collect();
        let expected = reference(&inputs)?;
        Array::new(expected.shape(), expected.to_vec()).assert_near(&self.output, 128.0);

        assert_eq!(self.gradients.len(), inputs.len());
        for (number, gradient) in self.gradients.iter().enumerate() {
            let shape = inputs[number].shape();
            let direction = draw.reals::<f64>(shape)?.0;
            let moved = |step: f64| {
                let mut moved = inputs.clone();
                moved[number] = &inputs[number] + &direction * step;
                reference(&moved)
            };
            let slope = ((moved(STEP)? - moved(-STEP)?) * self.upstream.cast()).sum().item()? / (2.0 * STEP);
            let terms = gradient.cast() * direction;
            let (actual, size) = (terms.sum().item()?, terms.square().sum().sqrt().item()?);
            let tolerance = (1.0 + size) * (1e-6 + 256.0 * T::epsilon().as_f64());
            assert!(
                (actual - slope).abs() <= tolerance,
                "{} input {number}: {actual}, expected {slope}",
                T::DTYPE
            );
        }
        Ok(())
    }
}
