use std::f32::consts::LN_2;

use nn::loss::{BceLoss, BceWithLogitsLoss, KlDivLoss, MseLoss, Reduction, RmseLoss};
use nn::prelude::*;

use super::{gradient, parameter, weights};
use crate::support::{assert_close, input};

#[test]
fn each_reduction_of_the_squared_error_and_its_root() -> Result<()> {
    let (prediction, target) = (input(&[1.0, -2.0, 2.0, 4.0], [2, 2]), input(&[0.0; 4], [2, 2]));
    let cases: [(_, &[usize], &[f32]); 4] = [
        (Reduction::Mean, &[], &[6.25]),
        (Reduction::BatchMean, &[], &[12.5]),
        (Reduction::Sum, &[], &[25.0]),
        (Reduction::None, &[2, 2], &[1.0, 4.0, 4.0, 16.0]),
    ];
    for (reduction, shape, expected) in cases {
        let mse = MseLoss::builder().reduction(reduction).build()?.forward(&prediction, &target)?;
        let rmse = RmseLoss::builder().reduction(reduction).build()?.forward(&prediction, &target)?;
        assert_eq!((mse.shape(), rmse.shape()), (shape, shape));
        assert_close(&mse.value(), expected);
        assert_close(&rmse.value().square(), expected);
    }
    Ok(())
}

#[test]
fn a_perfect_prediction_has_a_zero_gradient() -> Result<()> {
    let prediction = parameter(&[1.0, -1.0], [2]);
    for loss in [loss::mse, loss::rmse, loss::l1, loss::huber, loss::hinge] {
        let loss = loss(&prediction, &prediction.detach())?;
        assert_eq!(loss.item()?, 0.0);
        assert_close(&gradient(&loss, &prediction), &[0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn hinge_pulls_only_inside_the_margin() -> Result<()> {
    let prediction = parameter(&[2.0, 0.5, 0.5, -3.0], [4]);
    let loss = loss::hinge(&prediction, &input(&[1.0, 1.0, -1.0, -1.0], [4]))?;
    assert_eq!(loss.item()?, 0.5);
    assert_close(&gradient(&loss, &prediction), &[0.0, -0.25, 0.25, 0.0]);
    Ok(())
}

#[test]
fn bce_with_logits_is_exact_where_the_sigmoid_saturates() -> Result<()> {
    let (logits, target) = (parameter(&[100.0, -100.0], [2]), input(&[0.0, 1.0], [2]));
    let loss = loss::bce_with_logits(&logits, &target)?;
    assert_eq!(loss.item()?, 100.0);
    assert_close(&gradient(&loss, &logits), &[0.5, -0.5]);

    let loss = BceWithLogitsLoss::builder().pos_weight(weights(&[3.0])).build()?.forward(&logits, &target)?;
    assert_eq!(loss.item()?, 200.0);
    assert_close(&gradient(&loss, &logits), &[0.5, -1.5]);
    Ok(())
}

#[test]
fn bce_stays_finite_for_sure_predictions() -> Result<()> {
    let prediction = parameter(&[0.0, 1.0, 0.0, 1.0, 0.5], [5]);
    let bce = BceLoss::builder().weight(weights(&[2.0])).reduction(Reduction::None).build()?;
    let loss = bce.forward(&prediction, &input(&[0.0, 1.0, 1.0, 0.0, 1.0], [5]))?;
    assert_close(&loss.value(), &[0.0, 0.0, 200.0, 200.0, 2.0 * LN_2]);
    assert_close(&gradient(&loss, &prediction).clamp(-10.0, 10.0), &[0.0, 0.0, -10.0, 10.0, -4.0]);
    assert!(prediction.grad().unwrap().isfinite().all());
    Ok(())
}

#[test]
fn an_impossible_outcome_adds_no_divergence() -> Result<()> {
    let log_probabilities = parameter(&[-LN_2, -LN_2, f32::NEG_INFINITY], [1, 3]);
    let target = input(&[1.0, 0.0, 0.0], [1, 3]);
    for (log_target, target) in [(true, target.ln()), (false, target)] {
        let kl_div = KlDivLoss::builder().log_target(log_target).reduction(Reduction::BatchMean).build()?;
        let loss = kl_div.forward(&log_probabilities, &target)?;
        assert_close(&loss.value(), &[LN_2]);
        assert_close(&gradient(&loss, &log_probabilities), &[-1.0, 0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn penalties_sum_over_all_parameters() -> Result<()> {
    let parameters = [parameter(&[-2.0, 0.0], [2]), parameter(&[3.0], [])];
    let (l1, l2) = (loss::l1_penalty(&parameters)?, loss::l2_penalty(&parameters)?);
    assert_eq!((l1.item()?, l2.item()?), (5.0, 13.0));
    assert_close(&gradient(&l1, &parameters[0]), &[-1.0, 0.0]);
    assert_close(&gradient(&l2, &parameters[0]), &[-4.0, 0.0]);
    assert_eq!(loss::l2_penalty::<f32>(&[])?.item()?, 0.0);
    Ok(())
}

#[test]
fn second_derivatives_match_central_differences() -> Result<()> {
    let draw = || Variable::<f64>::parameter(Tensor::rand([2, 3]) * 0.8 + 0.1);
    manual_seed(0);
    let (prediction, target) = (draw(), draw());
    for loss in [loss::mse, loss::rmse, loss::l1, loss::huber, loss::bce, loss::bce_with_logits, loss::kl_div]
    {
        let error = autograd::gradgradcheck(&[&prediction, &target], || loss(&prediction, &target))?;
        assert!(error < 1e-6, "{error}");
    }
    Ok(())
}
