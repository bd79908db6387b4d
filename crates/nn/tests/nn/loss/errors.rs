use insta::assert_snapshot;
use nn::loss::*;
use nn::prelude::*;

use super::{labels, weights};
use crate::support::input;

#[test]
fn a_target_is_never_broadcast() {
    let (column, vector) = (input(&[1.0; 3], [3, 1]), input(&[1.0; 3], [3]));
    for loss in [mse, rmse, l1, huber, bce, bce_with_logits, hinge, kl_div, soft_cross_entropy] {
        assert_eq!(loss(&column, &vector).unwrap_err().kind(), ErrorKind::Shape);
        assert_eq!(loss(&vector, &column).unwrap_err().kind(), ErrorKind::Shape);
    }
}

#[test]
fn bad_shapes() -> Result<()> {
    let (matrix, pair) = (input(&[0.5; 6], [2, 3]), input(&[1.0; 2], [2]));
    let two = weights(&[1.0, 2.0]);
    assert_snapshot!(errors![
        mse(&input(&[1.0; 2], [2, 1]), &pair),
        cross_entropy(&matrix, &labels(&[0, 1], [2, 1])),
        cross_entropy(&input(&[1.0], []), &labels(&[0], [])),
        nll(&input(&[], [2, 0]), &labels(&[0, 0], [2])),
        CrossEntropyLoss::builder().weight(two.clone()).build()?.forward(&matrix, &labels(&[0, 1], [2])),
        BceWithLogitsLoss::builder().pos_weight(two.unsqueeze(1)?).build()?.forward(&pair, &pair),
        cosine_embedding(&matrix, &matrix, &input(&[1.0], [1])),
        triplet_margin(&matrix, &matrix, &input(&[1.0; 3], [3])),
    ]);
    Ok(())
}

#[test]
fn bad_labels_and_probabilities() {
    let scores = input(&[0.5; 4], [2, 2]);
    let with = |value| input(&[1.0, 1.0, value, 1.0], [2, 2]);
    assert_snapshot!(errors![
        cross_entropy(&scores, &labels(&[0, 2], [2])),
        cross_entropy(&scores, &labels(&[-1, 0], [2])),
        nll(&scores, &labels(&[0, 2], [2])),
        bce(&with(1.5), &scores),
        bce(&scores, &with(f32::NAN)),
        bce_with_logits(&scores, &with(-1.0)),
        soft_cross_entropy(&scores, &with(2.0)),
        kl_div(&scores, &with(-0.7)),
        hinge(&scores, &with(0.0)),
        cosine_embedding(&scores, &scores, &input(&[1.0, 0.0], [2])),
    ]);
}

#[test]
fn bad_options() -> Result<()> {
    let scores = input(&[0.5; 2], [2]);
    assert_snapshot!(errors![
        HuberLoss::builder().delta(0.0).build(),
        HuberLoss::builder().delta(f64::NAN).build(),
        CrossEntropyLoss::<f32>::builder().label_smoothing(1.5).build(),
        CrossEntropyLoss::builder().weight(weights(&[1.0, -1.0])).build(),
        CrossEntropyLoss::builder().ignore_index(0).build()?.forward_soft(&scores, &scores),
        BceWithLogitsLoss::builder().pos_weight(weights(&[f32::INFINITY])).build(),
        CosineEmbeddingLoss::builder().margin(2.0).build(),
        TripletMarginLoss::builder().margin(-1.0).build(),
        TripletMarginLoss::builder().p(0.5).build(),
        TripletMarginLoss::builder().eps(-1.0).build(),
    ]);
    Ok(())
}
