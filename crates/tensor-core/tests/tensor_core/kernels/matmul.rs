//! The operands are small integers, so every product is exact whatever the order of its sums.

use proptest::prelude::*;
use tensor_core::{Float, Result, Tensor, manual_seed};

use super::reference::Array;
use super::{Draw, around, holds};

/// The products of two stacks of matrices with the same leading dims.
fn product(a: &Array, b: &Array) -> Array {
    let (leading, &[rows, depth]) = a.shape.split_last_chunk().expect("a matrix");
    let columns = b.shape[leading.len() + 1];
    let mut sums = vec![0.0; leading.iter().product::<usize>() * rows * columns];
    for (row, sums) in sums.chunks_mut(columns.max(1)).enumerate() {
        for term in 0..depth {
            let left = a.values[row * depth + term];
            let right = &b.values[(row / rows * depth + term) * columns..];
            sums.iter_mut().zip(right).for_each(|(sum, right)| *sum += left * right);
        }
    }
    Array::new(&[leading, &[rows, columns]].concat(), sums)
}

/// Checks `matmul` or `linear` with a bias, in whatever layouts the draw gives.
fn check_product<T: Float>(draw: &mut Draw, (rows, depth, columns): (usize, usize, usize)) -> Result<()> {
    let ((a, a_values), (b, b_values)) =
        (draw.integers::<T>(&[rows, depth], 9)?, draw.integers(&[depth, columns], 9)?);
    let expected = product(&a_values, &b_values);
    expected.assert_equal(&a.matmul(&b)?);
    let (bias, bias_values) = draw.integers::<T>(&[columns], 99)?;
    expected.zip(&bias_values, |sum, bias| sum + bias).assert_equal(&a.linear(&b.t()?, Some(&bias))?);
    Ok(())
}

#[test]
fn every_tile_height_and_edge() {
    let sizes = (0..15_usize, 0..20_usize, 0..70_usize);
    holds(200, sizes, [check_product::<f32>, check_product::<f64>]);
}

#[test]
fn thin_products() {
    fn check<T: Float>(draw: &mut Draw, (few, depth, many): (usize, usize, usize)) -> Result<()> {
        let sizes = if draw.one_in(2) { (few, depth, many) } else { (many, depth, few) };
        check_product::<T>(draw, sizes)
    }
    let inputs = (1..8_usize, around(&[16, 32, 64, 256]), around(&[4, 8, 16, 128, 256]));
    holds(80, inputs, [check::<f32>, check::<f64>]);
}

#[test]
fn a_few_rows_times_a_large_matrix() {
    let sizes = (1..10_usize, around(&[128, 600]), around(&[256, 400]));
    holds(12, sizes, [check_product::<f32>, check_product::<f64>]);
}

#[test]
fn long_sums() {
    let sizes = (1..7_usize, around(&[4096, 8208]), 1..10_usize);
    holds(20, sizes, [check_product::<f32>, check_product::<f64>]);
}

#[test]
fn dot_products() {
    let sizes = (Just(1), around(&[16, 32, 4096, 16384, 40_000]), Just(1));
    holds(20, sizes, [check_product::<f32>, check_product::<f64>]);
}

#[test]
fn packed_and_threaded_products() {
    let sizes = (around(&[6, 12, 32, 48, 96]), around(&[16, 64, 256, 300]), around(&[16, 32, 64, 128, 272]));
    holds(40, sizes, [check_product::<f32>, check_product::<f64>]);
}

#[test]
fn few_rows_sum_twice_as_many_terms_at_once() {
    let sizes = (around(&[12, 96]), around(&[512, 1024]), around(&[16, 48]));
    holds(12, sizes, [check_product::<f32>, check_product::<f64>]);
}

#[test]
fn left_operands_whose_rows_lie_whole_pages_apart() {
    fn check<T: Float>(draw: &mut Draw, depth: usize) -> Result<()> {
        let ((a, a_values), (b, b_values)) =
            (draw.integers::<T>(&[101, depth], 9)?, draw.integers(&[depth, 1100], 9)?);
        let a = a.pad(1, 0, 2048 - depth, 0.0)?.narrow(1, 0, depth)?;
        product(&a_values, &b_values).assert_equal(&a.matmul(&b)?);
        Ok(())
    }
    holds(1, Just(530), [check::<f32>, check::<f64>]);
}

#[test]
fn left_operands_that_are_mostly_zeros() {
    fn check<T: Float>(draw: &mut Draw, (rows, depth, columns): (usize, usize, usize)) -> Result<()> {
        let (a, a_values) =
            draw.view::<T>(&[rows, depth], |uniform| (12.0 * uniform - 7.0).floor().max(0.0))?;
        // Zero times an infinity is NaN, however many zeros there are.
        let infinite_above = if draw.one_in(3) { 0.998 } else { 1.0 };
        let (b, b_values) = draw.view::<T>(&[depth, columns], |uniform| {
            if uniform > infinite_above { f64::INFINITY } else { (9.0 * uniform).floor() }
        })?;
        let (bias, bias_values) = draw.integers::<T>(&[columns], 99)?;
        let expected = product(&a_values, &b_values).zip(&bias_values, |sum, bias| sum + bias);
        expected.assert_equal(&a.linear(&b.t()?, Some(&bias))?);
        Ok(())
    }
    let sizes = (around(&[32, 48, 256]), around(&[32, 64, 128, 520]), around(&[32, 64, 80, 128, 208]));
    holds(30, sizes, [check::<f32>, check::<f64>]);
}

/// Blocks of whole cache lines are read where they lie.
#[test]
fn skipping_zeros_changes_no_sum() -> Result<()> {
    manual_seed(0);
    let (a, b) = (Tensor::<f32>::randn([64, 600]).relu(), Tensor::randn([600, 208]));
    // So few rows at a time never skip.
    let parts = a.split(16, 0)?.iter().map(|rows| rows.matmul(&b)).collect::<Result<Vec<_>>>()?;
    let (whole, parts) = (a.matmul(&b)?, Tensor::cat(&parts, 0)?);
    assert!(whole == parts);
    Ok(())
}

#[test]
fn batches_with_broadcasting() {
    fn check<T: Float>(draw: &mut Draw, (leading, sizes): (Vec<usize>, [usize; 3])) -> Result<()> {
        let [rows, depth, columns] = sizes;
        let mut stacks = [leading.clone(), draw.broadcasting_to(&leading)];
        stacks.rotate_left(draw.below(2));
        let (a, a_values) = draw.integers::<T>(&[&stacks[0][..], &[rows, depth]].concat(), 9)?;
        let (b, b_values) = draw.integers::<T>(&[&stacks[1][..], &[depth, columns]].concat(), 9)?;
        let stacked = |x: &Array, matrix: [usize; 2]| x.expand(&[&leading[..], &matrix].concat());
        product(&stacked(&a_values, [rows, depth]), &stacked(&b_values, [depth, columns]))
            .assert_equal(&a.matmul(&b)?);
        Ok(())
    }
    let inputs = (prop::collection::vec(0..5_usize, 1..3), prop::array::uniform3(around(&[1, 6, 16, 32])));
    holds(60, inputs, [check::<f32>, check::<f64>]);
}

#[test]
fn a_few_large_batches() {
    fn check<T: Float>(draw: &mut Draw, (): ()) -> Result<()> {
        let ((a, a_values), (b, b_values)) =
            (draw.integers::<T>(&[2, 129, 128], 9)?, draw.integers(&[2, 128, 131], 9)?);
        product(&a_values, &b_values).assert_equal(&a.matmul(&b)?);
        Ok(())
    }
    holds(2, Just(()), [check::<f32>, check::<f64>]);
}
