use proptest::sample::select;
use proptest::strategy::Strategy;
use tensor_core::fused::{Norm, NormKind};
use tensor_core::{Float, Result, Tensor};

use super::reference::Array;
use super::{Draw, around, holds};

const EPS: f64 = 0.25;

#[test]
fn norms_and_their_gradients() {
    fn check<T: Float>(draw: &mut Draw, (kind, rows, columns): (NormKind, usize, usize)) -> Result<()> {
        let ((x, x_values), (grad, g)) =
            (draw.reals::<T>(&[rows, columns])?, draw.reals::<T>(&[rows, columns])?);
        let ((weight, w), (bias, b)) = (draw.reals::<T>(&[columns])?, draw.reals::<T>(&[columns])?);
        let (y, norm) = Norm::<T>::forward(kind, EPS, &x, None, [Some(&weight), Some(&bias)])?;
        let [x_grad, weight_grad, bias_grad] = norm.gradients(&grad, &x, Some(&weight))?;

        let (dim, centring) = (usize::from(kind != NormKind::Batch), f64::from(kind != NormKind::Rms));
        let centred = x_values.zip(&x_values.mean(dim), |x, mean| x - centring * mean);
        let std = centred.map(|x| x * x).mean(dim).map(|variance| (variance + EPS).sqrt());
        let normal = centred.zip(&std, |x, std| x / std);
        normal.zip(&w, |x, w| x * w).zip(&b, |x, b| x + b).assert_near(&y, 1024.0);

        let inner = g.zip(&w, |g, w| g * w);
        let along_normal = normal.zip(&inner.zip(&normal, |g, x| g * x).mean(dim), |x, mean| x * mean);
        let projected =
            inner.zip(&inner.mean(dim), |g, mean| g - centring * mean).zip(&along_normal, |g, part| g - part);
        projected.zip(&std, |g, std| g / std).assert_near(&x_grad, 1024.0);
        g.zip(&normal, |g, x| g * x).mean(0).assert_near(&(weight_grad.unsqueeze(0)? / rows as f64), 1024.0);
        g.mean(0).assert_near(&(bias_grad.unsqueeze(0)? / rows as f64), 64.0);
        Ok(())
    }
    let inputs = (
        select(&[NormKind::Layer, NormKind::Rms, NormKind::Batch]),
        around(&[2, 16, 128, 512]),
        around(&[2, 4, 16, 21, 32, 64]),
    );
    holds(40, inputs, [check::<f32>, check::<f64>]);
}

#[test]
fn groups_of_channels() {
    fn check<T: Float>(
        draw: &mut Draw,
        ([samples, groups], each, plane): ([usize; 2], usize, usize),
    ) -> Result<()> {
        let (shape, channels) = ([samples * groups, each * plane], groups * each);
        let ((x, x_values), (grad, g)) = (draw.reals::<T>(&shape)?, draw.reals::<T>(&shape)?);
        let ((weight, w), (bias, b)) = (draw.reals::<T>(&[channels])?, draw.reals::<T>(&[channels])?);
        let (y, norm) = Norm::<T>::forward(
            NormKind::Group { groups, channels },
            EPS,
            &x,
            None,
            [Some(&weight), Some(&bias)],
        )?;
        let [x_grad, weight_grad, bias_grad] = norm.gradients(&grad, &x, Some(&weight))?;

        let spread =
            |of: &Array| Array::new(&shape, (0..x.numel()).map(|at| of.values[at / plane % channels]));
        let channel_means = |of: Array| Array::new(&[samples, channels, plane], of.values).mean(0).mean(2);
        let as_means = |sums: Tensor<T>| (sums / (samples * plane) as f64).reshape([1, channels, 1]);
        let centred = x_values.zip(&x_values.mean(1), |x, mean| x - mean);
        let std = centred.map(|x| x * x).mean(1).map(|variance| (variance + EPS).sqrt());
        let normal = centred.zip(&std, |x, std| x / std);
        normal.zip(&spread(&w), |x, w| x * w).zip(&spread(&b), |x, b| x + b).assert_near(&y, 1024.0);

        let inner = g.zip(&spread(&w), |g, w| g * w);
        let along_normal = normal.zip(&inner.zip(&normal, |g, x| g * x).mean(1), |x, mean| x * mean);
        let projected = inner.zip(&inner.mean(1), |g, mean| g - mean).zip(&along_normal, |g, part| g - part);
        projected.zip(&std, |g, std| g / std).assert_near(&x_grad, 1024.0);
        channel_means(g.zip(&normal, |g, x| g * x)).assert_near(&as_means(weight_grad)?, 1024.0);
        channel_means(g).assert_near(&as_means(bias_grad)?, 64.0);
        Ok(())
    }
    holds(40, ([1..12_usize, 1..4_usize], 1..6_usize, around(&[2, 16, 700])), [check::<f32>, check::<f64>]);
}

/// The tests beside this one hold the columns to their reference.
#[test]
fn planes_are_normalised_as_columns_are() {
    fn check<T: Float>(draw: &mut Draw, shape @ [samples, channels, plane]: [usize; 3]) -> Result<()> {
        let (x, grad) = (draw.reals::<T>(&shape)?.0, draw.reals::<T>(&shape)?.0);
        let [weight, bias, mean] = [(); 3].map(|()| draw.reals::<T>(&[channels]).unwrap().0);
        let variance = draw.integers::<T>(&[channels], 4)?.0;
        let (kind, given) = if draw.one_in(2) {
            (NormKind::Batch, None)
        } else {
            (NormKind::Given, Some([&mean, &variance]))
        };
        let run = |x: &Tensor<T>, grad: &Tensor<T>| {
            let (y, norm) = Norm::forward(kind, EPS, x, given, [Some(&weight), Some(&bias)])?;
            let [x_grad, weight_grad, bias_grad] = norm.gradients(grad, x, Some(&weight))?;
            let count = (samples * plane) as f64;
            Result::<_>::Ok([y, x_grad, weight_grad / count, bias_grad / count, norm.variance().clone()])
        };
        let as_columns = |x: &Tensor<T>| if x.rank() == 3 { x.t()?.as_rows() } else { Ok(x.clone()) };
        let tolerance = 1024.0 * T::epsilon().as_f64();
        for (found, expected) in run(&x, &grad)?.iter().zip(run(&as_columns(&x)?, &as_columns(&grad)?)?) {
            assert!(as_columns(found)?.allclose(&expected, tolerance, tolerance)?);
        }
        Ok(())
    }
    let shapes = (1..9_usize, 1..40_usize, around(&[2, 32, 300]));
    holds(30, shapes.prop_map(Into::into), [check::<f32>, check::<f64>]);
}

#[test]
fn given_moments_are_constants() {
    fn check<T: Float>(draw: &mut Draw, (rows, columns): (usize, usize)) -> Result<()> {
        let ((x, x_values), (grad, g)) =
            (draw.reals::<T>(&[rows, columns])?, draw.reals::<T>(&[rows, columns])?);
        let ((mean, m), (variance, v)) = (draw.reals::<T>(&[columns])?, draw.integers::<T>(&[columns], 4)?);
        let (y, norm) = Norm::<T>::forward(NormKind::Given, EPS, &x, Some([&mean, &variance]), [None; 2])?;
        let [x_grad, weight_grad, bias_grad] = norm.gradients(&grad, &x, None)?;

        let std = v.map(|variance| (variance + EPS).sqrt());
        let normal = x_values.zip(&m, |x, mean| x - mean).zip(&std, |x, std| x / std);
        normal.assert_near(&y, 8.0);
        g.zip(&std, |g, std| g / std).assert_near(&x_grad, 8.0);
        g.zip(&normal, |g, x| g * x).sum(0).assert_near(&weight_grad.unsqueeze(0)?, 4096.0);
        g.sum(0).assert_near(&bias_grad.unsqueeze(0)?, 1024.0);
        Ok(())
    }
    holds(24, (select(&[0, 1, 15, 17, 511, 513]), around(&[2, 4, 16, 21, 32])), [check::<f32>, check::<f64>]);
}
