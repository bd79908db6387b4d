use tensor_core::{Float, Reduction, Result, Tensor};

use super::reference::Array;
use super::{Draw, holds, shapes};

fn some_dims(draw: &mut Draw, rank: usize) -> (Vec<usize>, Vec<isize>) {
    let mut dims = draw.order(rank);
    dims.truncate(1 + draw.below(rank));
    let from_the_end = dims.iter().map(|&dim| dim as isize - rank as isize).collect();
    (dims, from_the_end)
}

// Sums of small integers are exact in any order, so one dropped or repeated element shows.
#[test]
fn sums() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, values), (dims, named)) = (draw.integers::<T>(&shape, 100)?, some_dims(draw, shape.len()));
        let expected = dims.iter().fold(values, |values, &dim| values.sum(dim));
        expected.assert_equal(&x.reduce_keepdim(Reduction::Sum, &named)?);
        Ok(())
    }
    holds(100, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn extremes_keep_nan() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let shape: Vec<_> = shape.iter().map(|&size| size.max(1)).collect();
        let nan_above = if draw.one_in(2) { 0.997 } else { 1.0 };
        let (x, values) =
            draw.view::<T>(&shape, |uniform| if uniform > nan_above { f64::NAN } else { uniform - 0.9 })?;
        let (dims, named) = some_dims(draw, shape.len());
        let (op, pick): (_, fn(f64, f64) -> f64) =
            if draw.one_in(2) { (Reduction::Max, f64::max) } else { (Reduction::Min, f64::min) };
        let keep_nan = |a: f64, &b: &f64| if a.is_nan() || b.is_nan() { f64::NAN } else { pick(a, b) };
        let expected = dims
            .iter()
            .fold(values, |values, &dim| values.fold(dim, |line| line.iter().fold(line[0], keep_nan)));
        expected.assert_equal(&x.reduce_keepdim(op, &named)?);
        Ok(())
    }
    holds(60, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn statistics() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, values), dim) = (draw.reals::<T>(&shape)?, draw.below(shape.len()));
        let (mean, degrees) = (values.mean(dim), shape[dim].saturating_sub(1) as f64);
        let variance = values.zip(&mean, |x, mean| (x - mean).powi(2)).sum(dim).map(|sum| sum / degrees);
        mean.assert_near(&x.mean_keepdim(dim as isize)?, 32.0);
        variance.assert_near(&x.var_keepdim(dim as isize)?, 32.0);
        values.map(|x| x * x).sum(dim).map(f64::sqrt).assert_near(&x.norm_keepdim(dim as isize)?, 32.0);
        values.map(f64::exp).sum(dim).map(f64::ln).assert_near(&x.logsumexp_keepdim(dim as isize)?, 32.0);
        Ok(())
    }
    holds(25, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn variances_over_several_dims() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, values), (dims, named)) = (draw.reals::<T>(&shape)?, some_dims(draw, shape.len()));
        let mean_of = |values: Array| dims.iter().fold(values, |values, &dim| values.mean(dim));
        let variance = mean_of(values.zip(&mean_of(values.clone()), |x, mean| (x - mean).powi(2)));
        variance.assert_near(&x.reduce_keepdim(Reduction::Var { correction: 0 }, &named)?, 32.0);
        Ok(())
    }
    holds(40, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn medians_and_products() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let shape: Vec<_> = shape.iter().map(|&size| size.max(1)).collect();
        let ((x, values), dim) = (draw.integers::<T>(&shape, 30)?, draw.below(shape.len()));
        let medians = values.fold(dim, |line| {
            let mut sorted = line.to_vec();
            sorted.sort_by(f64::total_cmp);
            sorted[(line.len() - 1) / 2]
        });
        medians.assert_equal(&x.reduce_keepdim(Reduction::Median, &[dim as isize])?);
        medians.assert_equal(&x.median_dim(dim as isize)?.0.unsqueeze(dim as isize)?);
        let (signs, values) = draw.view::<T>(&shape, |uniform| if uniform < 0.5 { -1.0 } else { 1.0 })?;
        values.fold(dim, |line| line.iter().product()).assert_equal(&signs.prod_keepdim(dim as isize)?);
        Ok(())
    }
    holds(40, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn repeats_take_no_time_or_memory() -> Result<()> {
    let count = (1 << 30) + 1;
    let x = Tensor::from([-1.0_f32, 0.5]).expand([count, 2])?;
    assert_eq!((&x * 4.0).abs().mean_dim(0)?.to_vec(), [4.0, 2.0]);
    assert_eq!(x.prod_dim(0)?.to_vec(), [-1.0, 0.0]);
    assert_eq!(x.median().and_then(|median| median.item())?, -1.0);
    assert_eq!(x.cumsum(1)?.select(0, count - 1)?.to_vec(), [-1.0, -0.5]);
    // The first NaN wins, and a stable sort leaves equal values where they are.
    assert_eq!(x.sqrt().median_dim(0)?.1.to_vec(), [0, 1 << 29]);
    Ok(())
}

#[test]
fn running_sums() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, values), dim) = (draw.integers::<T>(&shape, 100)?, draw.below(shape.len()));
        let expected = values.along(dim, shape[dim], |line, _| {
            let mut sums = line.to_vec();
            (1..sums.len()).for_each(|i| sums[i] += sums[i - 1]);
            sums
        });
        expected.assert_equal(&x.cumsum(dim as isize)?);
        Ok(())
    }
    holds(25, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn long_rows_take_in_each_value_once() -> Result<()> {
    for len in [4096, 4097, 5371, 8191, 8192, 11_013, 16_385] {
        // Small integers, whose sums are exact in any order.
        let value = |i: usize| ((i % 251).pow(2) % 251) as f32;
        let sums = Tensor::from_fn([3], |row| (row * len..(row + 1) * len).map(value).sum::<f32>())?;
        assert_eq!(Tensor::from_fn([3, len], value)?.sum_dim(1)?, sums);
    }
    Ok(())
}

#[test]
fn the_median_of_ties_is_the_middle_one_in_their_order() -> Result<()> {
    // In order, the positions are 1, 0, 2, 4, 5, 6 and 3.
    let x = Tensor::from([2.0_f64, 1.0, 2.0, 3.0, 2.0, 2.0, 2.0]);
    assert_eq!([x.median_dim(0)?.1.item()?, x.cast::<f32>().median_dim(0)?.1.item()?], [4, 4]);
    Ok(())
}
