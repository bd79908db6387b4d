use tensor_core::{Float, Result, Tensor, bf16, f16};

use super::reference::Array;
use super::{Draw, holds, shapes};

#[test]
fn copies_and_transposes() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, values), order) = (draw.reals::<T>(&shape)?, draw.order(shape.len()));
        let copy = x.permute(order.iter().map(|&dim| dim as isize).collect::<Vec<_>>())?.contiguous();
        assert!(copy.is_contiguous());
        values.permute(&order).assert_equal(&copy);
        Ok(())
    }
    holds(60, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn copies_of_narrow_elements() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let (bytes, values) = draw.integers::<u8>(&shape, 256)?;
        values.assert_equal(&bytes);
        let (halves, values) = draw.reals::<f16>(&shape)?;
        values.assert_equal(&halves);
        values.assert_equal(&halves.cast::<T>());
        Ok(())
    }
    holds(15, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn reshapes_keep_the_row_major_order() {
    fn check<T: Float>(draw: &mut Draw, factors: Vec<usize>) -> Result<()> {
        let mut regrouped = || {
            let mut shape = vec![1];
            for &factor in &factors {
                if draw.one_in(2) { shape.push(factor) } else { *shape.last_mut().unwrap() *= factor }
            }
            shape
        };
        let (from, to) = (regrouped(), regrouped());
        let (x, values) = draw.reals::<T>(&from)?;
        Array::new(&to, values.values).assert_equal(&x.reshape(&to)?);
        Ok(())
    }
    holds(200, proptest::collection::vec(1..4_usize, 0..7), [check::<f32>, check::<f64>]);
}

#[test]
fn cat_and_pad() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let dim = draw.below(shape.len());
        let (x, values) = draw.reals::<T>(&shape)?;
        let joined = Tensor::cat(
            &[&x, &x.narrow(dim as isize, 0, 0)?, &x.pad(dim as isize, 2, 1, 9.0)?],
            dim as isize,
        )?;
        values
            .along(dim, 2 * shape[dim] + 3, |line, _| [line, &[9.0; 2], line, &[9.0]].concat())
            .assert_equal(&joined);
        Ok(())
    }
    holds(25, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn casts() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let (x, values) = draw.view::<T>(&shape, |uniform| (uniform * 1200.0).floor() / 2.0 - 200.0)?;
        values.assert_equal(&x.cast::<f16>());
        values.map(|x| bf16::from_f64(x).to_f64()).assert_equal(&x.cast::<bf16>());
        values.map(f64::trunc).assert_equal(&x.cast::<i64>());
        values.map(|x| x.trunc().clamp(0.0, 255.0)).assert_equal(&x.cast::<u8>());
        values.map(|x| f64::from(x != 0.0)).assert_equal(&x.cast::<bool>());
        Ok(())
    }
    holds(15, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn comparisons() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let other_shape = draw.broadcasting_to(&shape);
        let ((a, a_values), (b, b_values)) =
            (draw.integers::<T>(&shape, 3)?, draw.integers::<T>(&other_shape, 3)?);
        let (actual, holds): (_, fn(&f64, &f64) -> bool) = match draw.below(6) {
            0 => (a.eq(&b)?, f64::eq),
            1 => (a.ne(&b)?, f64::ne),
            2 => (a.lt(&b)?, f64::lt),
            3 => (a.le(&b)?, f64::le),
            4 => (b.lt(&a)?, f64::gt),
            _ => (a.ge(&b)?, f64::ge),
        };
        let expected = a_values.zip(&b_values, |a, b| f64::from(holds(&a, &b)));
        expected.assert_equal(&actual);
        assert_eq!(actual.count_nonzero() as f64, expected.values.iter().sum::<f64>());
        Ok(())
    }
    holds(30, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn selection() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let shapes = [draw.broadcasting_to(&shape), draw.broadcasting_to(&shape)];
        let ((a, a_values), (b, b_values)) = (draw.reals::<T>(&shapes[0])?, draw.reals::<T>(&shape)?);
        let (mask, chosen) = draw.integers::<bool>(&shapes[1], 2)?;
        let from_b = b_values.zip(&chosen, |b, chosen| if chosen == 1.0 { f64::NAN } else { b });
        from_b.zip(&a_values, |b, a| if b.is_nan() { a } else { b }).assert_equal(&a.where_(&mask, &b)?);
        Ok(())
    }
    holds(30, shapes(), [check::<f32>, check::<f64>]);
}

#[test]
fn the_true_values_of_a_mask() {
    fn check<T: Float>(draw: &mut Draw, shape: Vec<usize>) -> Result<()> {
        let ((x, values), (mask, chosen)) = (draw.reals::<T>(&shape)?, draw.integers::<bool>(&shape, 2)?);
        let positions: Vec<_> = (0..x.numel()).filter(|&at| chosen.values[at] == 1.0).collect();
        Array::new(&[positions.len()], positions.iter().map(|&at| values.values[at]))
            .assert_equal(&x.masked_select(&mask)?);
        let strides = values.strides();
        let indices = positions
            .iter()
            .flat_map(|at| strides.iter().zip(&shape).map(move |(stride, size)| (at / stride % size) as f64));
        Array::new(&[positions.len(), shape.len()], indices).assert_equal(&mask.nonzero()?);
        Ok(())
    }
    holds(20, shapes(), [check::<f32>, check::<f64>]);
}

/// A repeated value is written out once for many blocks, which are longer for bytes.
#[test]
fn a_column_beside_rows_of_many_blocks() -> Result<()> {
    for len in [1023, 2048, 3000, 8192, 13_001] {
        let x = Tensor::from_fn([5, len], |i| (i % 7) as i64)?;
        let column = Tensor::from_fn([5, 1], |row| row as i64)?;
        let is_odd = Tensor::from_fn([5, 1], |row| row % 2 == 1)?;

        let is_equal = Tensor::from_fn([5, len], |i| i % 7 == i / len)?;
        assert_eq!(x.eq(&column)?, is_equal);
        assert_eq!(x.cast::<u8>().eq(&column.cast::<u8>())?, is_equal);
        let either = Tensor::from_fn([5, len], |i| i / len % 2 == 1 || i % 7 == i / len)?;
        assert_eq!(is_odd.logical_or(&is_equal)?, either);
        let chosen = Tensor::from_fn([5, len], |i| if i / len % 2 == 1 { i % 7 } else { i / len } as i64)?;
        assert_eq!(x.where_(&is_odd, &column)?, chosen);
    }
    Ok(())
}
