use proptest::prelude::*;
use tensor_core::fused::{Attention, AttentionSettings};
use tensor_core::{Float, Result, Tensor, manual_seed};

use super::slopes::Run;
use super::{Draw, around, holds};

/// The inputs are the queries, keys, values and mask. Each weight is multiplied by `kept`.
fn reference(inputs: &[Tensor<f64>], settings: AttentionSettings, kept: &Tensor<f64>) -> Result<Tensor<f64>> {
    let [query, key, value, mask] = inputs else { unreachable!() };
    let mut odds = (query.matmul(&key.t()?)? * settings.scale.unwrap() + mask).exp();
    if settings.is_causal {
        odds = odds.tril(0)?;
    }
    let totals = odds.sum_keepdim(-1)?;
    (odds / totals.masked_fill(&totals.eq(0.0)?, 1.0)? * kept).matmul(value)
}

/// The factor of each weight under the dropout that seed 0 draws, read off with one-hot values.
fn dropout_factors<T: Float>(
    [batch, heads, queries, keys]: [usize; 4],
    settings: AttentionSettings,
) -> Result<Tensor<f64>> {
    let zeros = |length| Tensor::<T>::zeros([batch, heads, length, 1]);
    let one_hot = Tensor::eye(keys).expand([batch, heads, keys, keys])?;
    manual_seed(0);
    let weights = Attention::new([zeros(queries), zeros(keys), one_hot], &[], settings)?.output(false)?;
    Ok(weights.gt(0.0)?.cast() / (1.0 - settings.dropout))
}

#[test]
fn attention_and_its_gradients() {
    let leading = prop_oneof![6 => [1..3_usize, 1..4_usize], 1 => [0..2_usize, 0..2_usize]];
    // A block has 96 queries when there are many keys, and more when there are few.
    let lengths = [around(&[1, 4, 16, 96, 192, 256]), around(&[1, 4, 16, 32, 128, 341])];
    let sizes = [around(&[1, 4, 16, 32]), around(&[1, 4, 16, 64])];
    holds(50, (leading, lengths, sizes).prop_map(Into::into), [check::<f32>, check::<f64>]);
}

#[test]
fn packed_gradients() {
    let dims = ([1..3_usize, 1..4_usize], around(&[4, 16, 96]), around(&[4, 32]));
    holds(
        10,
        dims.prop_map(|(leading, length, size)| [leading, [length; 2], [size; 2]]),
        [check::<f32>, check::<f64>],
    );
}

fn check<T: Float>(draw: &mut Draw, dims: [[usize; 2]; 3]) -> Result<()> {
    let [[batch, heads], [queries, keys], [size, value_size]] = dims;
    let scores = [batch, heads, queries, keys];
    let mut inputs = Vec::new();
    for [rows, columns] in [[queries, size], [keys, size], [keys, value_size]] {
        inputs.push(draw.reals::<T>(&[batch, heads, rows, columns])?.0);
    }
    let mask_shape = draw.broadcasting_to(&scores);
    inputs.push(draw.view(&mask_shape, |uniform| if uniform < 0.2 { f64::NEG_INFINITY } else { uniform })?.0);
    let dropout = if draw.one_in(3) { 0.25 } else { 0.0 };
    let settings = AttentionSettings { is_causal: draw.one_in(2), dropout, scale: Some(0.25) };
    let kept = if dropout > 0.0 { dropout_factors::<T>(scores, settings)? } else { Tensor::scalar(1.0) };

    manual_seed(0);
    let mut attention = Attention::new([0, 1, 2].map(|input| inputs[input].clone()), &inputs[3..], settings)?;
    let output = attention.output(!draw.one_in(4))?;
    let upstream = draw.reals(output.shape())?.0;
    let mut gradients = attention.gradients(&upstream, false, true)?;
    let of_scores = gradients.pop();
    assert!(attention.gradients(&upstream, false, false)? == gradients);
    match attention.gradients(&upstream, true, false) {
        Ok(packed) => assert!(packed == [Tensor::cat(&gradients, 1)?]),
        Err(_) => assert!([queries, size] != [keys, value_size]),
    }
    let gradients = gradients.into_iter().chain(of_scores).collect();
    Run { inputs: &inputs, output, upstream, gradients }
        .assert_matches(draw, |inputs| reference(inputs, settings, &kept))
}

#[test]
fn dropout_keeps_its_share_and_differs_between_heads_and_blocks() -> Result<()> {
    let settings = AttentionSettings { dropout: 0.25, ..AttentionSettings::default() };
    let factors = dropout_factors::<f32>([2, 2, 200, 400], settings)?;
    assert!((factors.mean().item()? - 1.0).abs() < 0.01);
    let kept = factors.gt(0.0)?.to_vec();
    assert_eq!(kept.chunks(400).collect::<std::collections::HashSet<_>>().len(), 2 * 2 * 200);
    Ok(())
}
