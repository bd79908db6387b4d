use std::f32::consts::LN_2;

use nn::loss::{CrossEntropyLoss, NllLoss, Reduction};
use nn::prelude::*;

use super::{gradient, labels, parameter, weights};
use crate::support::{assert_close, input};

#[test]
fn large_and_masked_logits_stay_finite() -> Result<()> {
    let large = parameter(&[3e8, 3e8], [1, 2]);
    let loss = loss::cross_entropy(&large, &labels(&[0], [1]))?;
    assert_close(&loss.value(), &[LN_2]);
    assert_close(&gradient(&loss, &large), &[-0.5, 0.5]);

    let masked = parameter(&[0.0, 0.0, f32::NEG_INFINITY], [1, 3]);
    let hard = loss::cross_entropy(&masked, &labels(&[0], [1]))?;
    let soft = loss::soft_cross_entropy(&masked, &input(&[1.0, 0.0, 0.0], [1, 3]))?;
    for loss in [hard, soft] {
        assert_close(&loss.value(), &[LN_2]);
        assert_close(&gradient(&loss, &masked), &[-0.5, 0.5, 0.0]);
    }
    Ok(())
}

#[test]
fn ignored_labels_do_not_count_in_the_mean() -> Result<()> {
    let logits = parameter(&[0.0; 6], [2, 3]);
    let ignoring_a_class = CrossEntropyLoss::builder().ignore_index(2).build()?;
    let losses = [
        loss::cross_entropy(&logits, &labels(&[0, -100], [2]))?,
        loss::nll(&logits.log_softmax(1)?, &labels(&[0, -100], [2]))?,
        ignoring_a_class.forward(&logits, &labels(&[0, 2], [2]))?,
    ];
    for loss in losses {
        assert_close(&loss.value(), &[3f32.ln()]);
        assert_close(&(gradient(&loss, &logits) * 3.0), &[-2.0, 1.0, 1.0, 0.0, 0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn a_batch_of_ignored_labels_leaves_the_weights_alone() -> Result<()> {
    let logits = parameter(&[1.0, 2.0], [1, 2]);
    let weighted = CrossEntropyLoss::builder().weight(weights(&[1.0, 2.0])).label_smoothing(0.1).build()?;
    for cross_entropy in [CrossEntropyLoss::new(), weighted] {
        let loss = cross_entropy.forward(&logits, &labels(&[-100], [1]))?;
        assert!(loss.item()?.is_nan());
        assert_close(&gradient(&loss, &logits), &[0.0, 0.0]);
    }
    Ok(())
}

#[test]
fn class_weights_make_a_weighted_mean() -> Result<()> {
    let log_probabilities = input(&[-1.0, -2.0, -3.0, -4.0, -5.0, -6.0], [3, 2]);
    let nll = NllLoss::builder().weight(weights(&[1.0, 3.0])).build()?;
    assert_eq!(
        nll.forward(&log_probabilities, &labels(&[0, 1, -100], [3]))?.item()?,
        (1.0 + 3.0 * 4.0) / 4.0
    );
    Ok(())
}

#[test]
fn the_classes_are_in_dim_1_unless_there_is_one_dim() -> Result<()> {
    let terms = CrossEntropyLoss::builder().reduction(Reduction::None).build()?;
    let single = terms.forward(&input(&[0.25, 0.75], [2]).ln(), &labels(&[0], []))?;
    assert_eq!(single.shape(), [0; 0]);
    assert_close(&single.value(), &[2.0 * LN_2]);

    let image = input(&[0.5, 0.25, 0.875, 0.5, 0.75, 0.125], [1, 2, 3, 1]).ln();
    let pixels = terms.forward(&image, &labels(&[1, 0, 1], [1, 3, 1]))?;
    assert_eq!(pixels.shape(), [1, 3, 1]);
    assert_close(&pixels.value(), &[LN_2, 2.0 * LN_2, 3.0 * LN_2]);
    Ok(())
}

#[test]
fn smoothed_labels_equal_smoothed_probabilities() -> Result<()> {
    manual_seed(0);
    let (logits, labels) = (Variable::parameter(Tensor::randn([2, 3, 4])), Tensor::randint(0, 3, [2, 4])?);
    let one_hot = Variable::constant(labels.one_hot(3)?.transpose(1, 2)?);
    let weighted = CrossEntropyLoss::builder().weight(weights(&[0.5, 1.0, 2.0])).reduction(Reduction::None);
    let smoothed = weighted.clone().label_smoothing(0.3).build()?;
    let expected = weighted.build()?.forward_soft(&logits, &(&one_hot * 0.7 + 0.1))?.value().to_vec();
    assert_close(&smoothed.forward(&logits, &labels)?.value(), &expected);
    assert_close(&smoothed.forward_soft(&logits, &one_hot)?.value(), &expected);
    Ok(())
}

#[test]
fn second_derivatives_hold_with_every_option() -> Result<()> {
    manual_seed(0);
    let (logits, labels) = (Variable::parameter(Tensor::randn([2, 3, 2])), labels(&[0, 2, 1, 1], [2, 2]));
    let options = CrossEntropyLoss::builder().weight(weights(&[0.5, 1.0, 2.0]).cast::<f64>());
    let cross_entropy = options.ignore_index(2).label_smoothing(0.2).build()?;
    let error = autograd::gradgradcheck(&[&logits], || cross_entropy.forward(&logits, &labels))?;
    assert!(error < 1e-6, "{error}");
    Ok(())
}

#[test]
fn the_divisors_of_all_means_over_labels_are_added_up() {
    let logits: Variable = Tensor::zeros([2, 3]).into();
    let mean = |labels: [i64; 2]| nn::loss::cross_entropy(&logits, &labels.into()).unwrap();
    let divisor_of = |loss: &dyn Fn() -> Variable| nn::loss::with_divisor(loss).1;
    assert_eq!(divisor_of(&|| logits.mean()), None);
    assert_eq!(divisor_of(&|| mean([0, -100]) * 5.0), Some(1.0));
    assert_eq!(divisor_of(&|| mean([0, -100]) + mean([1, 2])), Some(3.0));
    assert_eq!(divisor_of(&|| nn::loss::with_divisor(|| mean([0, 1])).0), Some(2.0));
}
