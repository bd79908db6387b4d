use tensor_core::formula::{Binary, Side, Unary, Update};
use tensor_core::{Float, Result, Tensor};

use super::{Draw, holds, shapes};

#[test]
fn unary() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let (x, values) = draw.reals::<T>(&shape)?;
        values.map(|x| x.max(0.0)).assert_equal(&x.relu());
        values.map(f64::exp).assert_near(&x.exp(), 2.0);
        Ok(())
    }
    holds(40, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn binary_with_broadcasting() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let shapes = [draw.broadcasting_to(&shape), draw.broadcasting_to(&shape)];
        let ((a, a_values), (b, b_values)) = (draw.reals::<T>(&shapes[0])?, draw.reals::<T>(&shapes[1])?);
        let size = |shape: &[usize], from_end: usize| shape.iter().rev().nth(from_end).copied().unwrap_or(1);
        let joined = |from_end| {
            if size(&shapes[0], from_end) == 1 {
                size(&shapes[1], from_end)
            } else {
                size(&shapes[0], from_end)
            }
        };
        let shape: Vec<_> = (0..a.rank().max(b.rank())).rev().map(joined).collect();
        a_values.expand(&shape).zip(&b_values, |a, b| a - b).assert_near(&(a - b), 0.5);
        Ok(())
    }
    holds(60, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn three_inputs() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let shapes = [draw.broadcasting_to(&shape), draw.broadcasting_to(&shape)];
        let ((a, a_values), (b, b_values)) = (draw.reals::<T>(&shapes[0])?, draw.reals::<T>(&shapes[1])?);
        let (grad, grad_values) = draw.reals::<T>(&shape)?;
        let expected =
            a_values.expand(&shape).zip(&b_values, |a, b| b - a).zip(&grad_values, |d, g| 2.0 * d * g);
        expected.assert_near(&grad.binary_gradient(Binary::SquaredError, Side::Right, &a, &b)?, 2.0);
        Ok(())
    }
    holds(30, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn updates_change_only_their_target() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let input_shape = draw.broadcasting_to(&shape);
        let ((mut x, x_values), (y, y_values)) = (draw.reals::<T>(&shape)?, draw.reals::<T>(&input_shape)?);
        let earlier = draw.one_in(2).then(|| x.clone());
        Tensor::update(Update::Lerp(0.25), &mut [&mut x], &[&y])?;
        x_values.zip(&y_values, |x, y| 0.75 * x + 0.25 * y).assert_near(&x, 2.0);
        y_values.assert_equal(&y);
        earlier.inspect(|earlier| x_values.assert_equal(earlier));
        Ok(())
    }
    holds(50, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn ops_that_reuse_storage() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, x_values), (y, y_values)) = (draw.reals::<T>(&shape)?, draw.reals::<T>(&shape)?);
        let earlier = draw.one_in(2).then(|| x.clone());
        match draw.below(3) {
            0 => x_values.zip(&y_values, |x, y| x + y).assert_near(&x.accumulate(y)?, 0.5),
            1 => x_values.zip(&y_values, |x, y| x * y).assert_near(&(x * y), 0.5),
            _ => x_values.zip(&y_values, |g, y| g * y).assert_near(&x.unary_gradient(Unary::Exp, &y)?, 0.5),
        }
        earlier.inspect(|earlier| x_values.assert_equal(earlier));
        Ok(())
    }
    holds(40, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn assignments_apply_once_to_each_element() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let other_shape = draw.broadcasting_to(&shape);
        let ((mut x, x_values), (y, y_values)) =
            (draw.integers::<T>(&shape, 50)?, draw.integers::<T>(&other_shape, 50)?);
        x -= &y;
        x *= &y;
        x /= 4.0;
        x_values.zip(&y_values, |x, y| (x - y) * y / 4.0).assert_equal(&x);
        Ok(())
    }
    holds(40, shapes(), [check::<f32>, check::<f64>]);
}

/// From 64 MiB up, a result is written past the caches.
#[test]
fn results_too_large_for_a_cache() -> Result<()> {
    let [rows, columns] = [2053, 4099];
    let column = Tensor::from_fn([rows, 1], |row| (row * columns) as f64)?;
    let positions = column + Tensor::from_fn([columns], |column| column as f64)?;
    let is_multiple = |x: &Tensor<f64>, factor: usize| {
        x.as_slice().is_some_and(|values| (0..rows * columns).all(|at| values[at] == (at * factor) as f64))
    };
    assert!(is_multiple(&positions, 1) && is_multiple(&(&positions * 3.0), 3));
    Ok(())
}
