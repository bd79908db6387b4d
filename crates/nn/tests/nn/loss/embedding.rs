use nn::loss::{CosineEmbeddingLoss, Reduction, TripletMarginLoss};
use nn::prelude::*;

use super::{gradient, parameter};
use crate::support::{assert_close, input};

#[test]
fn cosine_embedding_takes_a_margin_and_zero_vectors() -> Result<()> {
    let a = parameter(&[3.0, 4.0, 3.0, 4.0, -3.0, 4.0, 0.0, 0.0], [4, 2]);
    let b = input(&[2.0, 0.0], [2]).expand([4, 2])?;
    let cosine = CosineEmbeddingLoss::builder().margin(0.5).reduction(Reduction::None).build()?;
    let loss = cosine.forward(&a, &b, &input(&[1.0, -1.0, -1.0, 1.0], [4]))?;
    assert_close(&loss.value(), &[0.4, 0.1, 0.0, 1.0]);
    assert!(gradient(&loss, &a).isfinite().all());
    Ok(())
}

#[test]
fn triplet_margin_measures_by_the_norm_asked_for() -> Result<()> {
    let [anchor, positive, negative] = [[0.0, 0.0], [3.0, 4.0], [3.0, 3.0]].map(|point| input(&point, [2]));
    let exact = TripletMarginLoss::builder().eps(0.0);
    let cases = [
        (exact.clone(), 1.0 + 5.0 - 18f32.sqrt()),
        (exact.clone().p(1.0), 1.0 + 7.0 - 6.0),
        (exact.clone().p(f64::INFINITY).margin(0.5), 0.5 + 4.0 - 3.0),
        (exact.swap(true), 1.0 + 5.0 - 1.0),
    ];
    for (options, expected) in cases {
        assert_close(&options.build()?.forward(&anchor, &positive, &negative)?.value(), &[expected]);
    }
    Ok(())
}

#[test]
fn a_distance_of_zero_has_a_zero_gradient() -> Result<()> {
    let (anchor, positive) = (input(&[1.0, 2.0], [1, 2]), parameter(&[1.0, 2.0], [1, 2]));
    for p in [1.0, 2.0, 3.0, f64::INFINITY] {
        let loss =
            TripletMarginLoss::builder().p(p).eps(0.0).build()?.forward(&anchor, &positive, &anchor)?;
        assert_eq!(loss.item()?, 1.0);
        assert_close(&gradient(&loss, &positive), &[0.0, 0.0]);
    }
    Ok(())
}
