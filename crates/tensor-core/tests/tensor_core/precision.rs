//! Inputs on which a plain `f32` loop saturates, cancels or overflows.

use tensor_core::{Result, Tensor};

#[test]
fn long_sums_do_not_saturate() -> Result<()> {
    let ones: Tensor = Tensor::ones([20_000_000, 2]);
    assert_eq!(ones.mean_dim(0)?.to_vec(), [1.0, 1.0]);
    assert_eq!(ones.sum().item()?, 4e7);
    let column = ones.select(1, 0)?;
    assert_eq!(column.matmul(&column)?.item()?, 2e7);
    assert_eq!(column.cumsum(0)?.select(0, 19_999_999)?.item()?, 2e7);
    Ok(())
}

#[test]
fn long_sums_of_inexact_terms_keep_their_digits() -> Result<()> {
    let tenths: Tensor = Tensor::full([1_000_000, 3], 0.1);
    for mean in [tenths.mean_dim(0)?, tenths.t()?.contiguous().mean_dim(1)?, tenths.mean()] {
        assert!(mean.to_vec().iter().all(|mean| (mean - 0.1).abs() < 1e-6), "{mean:.8}");
    }
    Ok(())
}

#[test]
fn variance_does_not_cancel() -> Result<()> {
    let x: Tensor = Tensor::from_vec([[10_000.0; 8], [10_002.0; 8]].concat(), [16])?;
    assert_eq!(x.var().item()?, 16.0 / 15.0);
    Ok(())
}

#[test]
fn nan_is_found_in_any_lane() -> Result<()> {
    for place in 0..70 {
        let x: Tensor = Tensor::from_fn([70], |i| if i == place { f32::NAN } else { i as f32 })?;
        assert!(x.max()?.item()?.is_nan() && x.min()?.item()?.is_nan());
        assert_eq!([x.argmax(0)?.item()?, x.argmin(0)?.item()?], [place as i64; 2]);
        assert_eq!(x.relu().isnan(), x.isnan());
        assert!(x.softmax(0)?.isnan().all());
    }
    Ok(())
}

#[test]
fn a_product_spreads_nan_and_infinity_only_where_they_belong() -> Result<()> {
    for [rows, depth, columns] in [[1, 40, 5], [3, 5, 7], [13, 40, 37]] {
        let a: Tensor = Tensor::from_fn([rows, depth], |i| if i == depth - 1 { f32::INFINITY } else { 1.0 })?;
        let b: Tensor = Tensor::from_fn([columns, depth], |i| if i == depth - 1 { 0.0 } else { 1.0 })?.t()?;
        for b in [b.contiguous(), b] {
            let product = a.matmul(&b)?.to_vec();
            assert!(product[0].is_nan());
            assert!(product[1..columns].iter().all(|&sum| sum == f32::INFINITY));
            assert!(product[columns..].iter().all(|sum| sum.is_finite()));
        }
    }
    Ok(())
}

#[test]
fn large_integers_survive_moves_and_comparisons() -> Result<()> {
    let large = (1_i64 << 60) + 1;
    let x = Tensor::from_vec(vec![large, large - 1, large + 1], [3])?;
    assert_eq!(x.cast::<i64>().flip(0)?.to_vec(), [large + 1, large - 1, large]);
    assert_eq!(x.eq(large)?.to_vec(), [true, false, false]);
    assert_eq!(x.argsort(0, false)?.to_vec(), [1, 0, 2]);
    assert_eq!(x.argmax(0)?.item()?, 2);
    Ok(())
}
