use tensor_core::{Float, Result};

use super::reference::Array;
use super::{Draw, around, holds, shapes};

fn log_softmax(x: &Array, dim: usize) -> Array {
    x.zip(&x.map(f64::exp).sum(dim), |x, total| x - total.ln())
}

#[test]
fn softmax_and_its_logarithm() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, values), dim) = (draw.reals::<T>(&shape)?, draw.below(shape.len()));
        let expected = log_softmax(&values, dim);
        expected.assert_near(&x.log_softmax(dim as isize)?, 16.0);
        expected.assert_near(&x.softmax(dim as isize)?.ln(), 16.0);
        Ok(())
    }
    holds(30, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn softmax_gradients() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        // Whole numbers keep the sums exact, and the formulas hold for any `y`.
        let ((y, y_values), (grad, g)) = (draw.integers::<T>(&shape, 4)?, draw.integers::<T>(&shape, 4)?);
        let dim = draw.below(shape.len());
        let expected =
            g.zip(&g.zip(&y_values, |g, y| g * y).sum(dim), |g, dot| g - dot).zip(&y_values, |d, y| d * y);
        expected.assert_equal(&grad.softmax_gradient(&y, dim as isize)?);
        let expected = g.zip(&y_values.zip(&g.sum(dim), |y, total| y.exp() * total), |g, share| g - share);
        expected.assert_near(&grad.log_softmax_gradient(&y, dim as isize)?, 16.0);
        Ok(())
    }
    holds(25, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn cross_entropy() {
    fn check<T: Float>(draw: &mut Draw, (rows, classes): (usize, usize)) -> Result<()> {
        let ((x, values), (labels, picks)) =
            (draw.reals::<T>(&[rows, classes])?, draw.integers(&[rows], classes)?);
        let ignored = draw.below(classes + 1);
        let label = |row: usize| Some(picks.values[row] as usize).filter(|&label| label != ignored);
        let logs = log_softmax(&values, 1);
        let [losses, slopes] = x.cross_entropy_rows(&labels, ignored as i64)?;

        let loss = |row| label(row).map_or(0.0, |label| -logs.values[row * classes + label]);
        Array::new(&[rows], (0..rows).map(loss)).assert_near(&losses, 8.0);
        let expected = logs.along(1, classes, |logs, row| {
            (0..classes)
                .map(|i| label(row).map_or(0.0, |label| logs[i].exp() - f64::from(i == label)))
                .collect()
        });
        expected.assert_near(&slopes, 8.0);
        Ok(())
    }
    let inputs = (around(&[1, 4, 16, 128, 410]), around(&[2, 4, 9, 16, 32, 64]));
    holds(40, inputs, [check::<f32>, check::<f64>]);
}
