use tensor_core::{Float, Result, Tensor};

use super::draw::Operand;
use super::reference::{Array, offsets};
use super::{Draw, holds, shapes};

/// Indices into `dim` of `x`, and the row-major position in `x` that each one names.
fn indices_into(draw: &mut Draw, x: &Array, dim: usize) -> Result<(Operand<i64>, Vec<usize>)> {
    let mut shape: Vec<_> = x.shape.iter().map(|&size| size.saturating_sub(draw.below(2))).collect();
    shape[dim] = draw.below(2 * x.shape[dim] + 1);
    let (index, values) = draw.integers::<i64>(&shape, x.shape[dim])?;
    let mut strides = x.strides();
    let pitch = std::mem::take(&mut strides[dim]);
    let lines = offsets(&shape, &strides).into_iter();
    let positions = lines.zip(&values.values).map(|(line, &index)| line + index as usize * pitch).collect();
    Ok(((index, values), positions))
}

#[test]
fn gather() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, values), dim) = (draw.reals::<T>(&shape)?, draw.below(shape.len()));
        let ((index, _), positions) = indices_into(draw, &values, dim)?;
        let expected = Array::new(index.shape(), positions.iter().map(|&position| values.values[position]));
        expected.assert_equal(&x.gather(dim as isize, &index)?);
        Ok(())
    }
    holds(50, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn index_select() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, values), dim) = (draw.reals::<T>(&shape)?, draw.below(shape.len()));
        let count = draw.below(2 * shape[dim] + 1);
        let (index, picks) = draw.integers::<i64>(&[count], shape[dim])?;
        let expected =
            values.along(dim, count, |line, _| picks.values.iter().map(|&i| line[i as usize]).collect());
        expected.assert_equal(&x.index_select(dim as isize, &index)?);
        Ok(())
    }
    holds(30, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn scatter_add() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, before), dim) = (draw.integers::<T>(&shape, 50)?, draw.below(shape.len()));
        let ((index, _), positions) = indices_into(draw, &before, dim)?;
        let (source, terms) = draw.integers::<T>(index.shape(), 50)?;
        let mut expected = before.clone();
        positions
            .into_iter()
            .zip(terms.values)
            .for_each(|(position, term)| expected.values[position] += term);
        expected.assert_equal(&x.scatter_add(dim as isize, &index, &source)?);
        before.assert_equal(&x);
        Ok(())
    }
    holds(50, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn one_index_out_of_range_is_found_wherever_it_is() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, _), dim, count) =
            (draw.reals::<T>(&shape)?, draw.below(shape.len()), shape.iter().product());
        if count > 0 {
            let (place, bad) =
                (draw.below(count), [-1, shape[dim] as i64, i64::MIN, i64::MAX][draw.below(4)]);
            let index = Tensor::from_fn(&shape, |position| if position == place { bad } else { 0 })?;
            for result in [x.gather(dim as isize, &index), x.scatter_add(dim as isize, &index, &x)] {
                assert!(
                    result.is_err_and(|error| error
                        .to_string()
                        .contains(&format!("index {bad} is out of range")))
                );
            }
        }
        Ok(())
    }
    holds(30, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn triangles() {
    fn check<T: Float>(draw: &mut Draw, mut shape: Vec<usize>) -> Result<()> {
        shape.insert(draw.below(shape.len() + 1), 1 + draw.below(5));
        let ((x, values), &[rows, columns]) =
            (draw.reals::<T>(&shape)?, shape.last_chunk().expect("two dims"));
        let diagonal = draw.below(rows + columns + 3) as isize - rows as isize - 1;
        let kept = |keeps: fn(&isize, &isize) -> bool| {
            let is_kept =
                |at: usize| keeps(&((at % columns) as isize - (at / columns % rows) as isize), &diagonal);
            Array::new(
                &shape,
                (0..).zip(&values.values).map(|(at, &value)| if is_kept(at) { value } else { 0.0 }),
            )
        };
        kept(isize::ge).assert_equal(&x.triu(diagonal)?);
        kept(isize::le).assert_equal(&x.tril(diagonal)?);
        Ok(())
    }
    holds(40, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn sorting_is_stable_and_ranks_nan_highest() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let nan_above = if draw.one_in(2) { 0.98 } else { 1.0 };
        let (x, values) =
            draw.view::<T>(
                &shape,
                |uniform| if uniform > nan_above { f64::NAN } else { (uniform * 40.0).floor() },
            )?;
        let (dim, descending) = (draw.below(shape.len()), draw.one_in(2));
        let ranks = values.along(dim, shape[dim], |line, _| {
            let key = |&i: &usize| {
                (if line[i].is_nan() { 100 } else { line[i] as i32 }) * if descending { -1 } else { 1 }
            };
            let mut order: Vec<_> = (0..line.len()).collect();
            order.sort_by_cached_key(key);
            order.into_iter().map(|i| i as f64).collect()
        });
        ranks.assert_equal(&x.argsort(dim as isize, descending)?);
        if descending && shape[dim] > 0 {
            let most = if draw.one_in(2) { shape[dim].min(9) } else { shape[dim] };
            let k = draw.below(most + 1);
            ranks.along(dim, k, |line, _| line[..k].to_vec()).assert_equal(&x.topk(k, dim as isize)?.1);
            ranks.fold(dim, |line| line[0]).assert_equal(&x.argmax(dim as isize)?.unsqueeze(dim as isize)?);
        }
        Ok(())
    }
    holds(30, shapes(), [check::<f32>, check::<f64>]);
}
