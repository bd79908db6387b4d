use autograd::{AttentionOptions, gradcheck, scaled_dot_product_attention};
use nn::prelude::*;

use super::{fills, gradients};
use crate::support::{assert_close, random_input};

#[test]
fn a_query_that_sees_no_key_gives_zeros_and_finite_gradients() -> Result<()> {
    let layer: MultiheadAttention = MultiheadAttention::new(4, 2)?;
    let x = random_input([1, 3, 4]);
    let mask = AttentionMask::new().attn_mask(&Tensor::from_fn([3, 3], |at| at < 3)?);
    let y = layer.forward_with(&x, &x, &x, &mask)?;
    assert_eq!(y.select(1, 0)?.value(), Tensor::zeros([1, 4]));
    assert!(gradients(&layer, &y)?.iter().all(|gradient| gradient.isfinite().all()));
    assert_close(
        &layer.attention_weights(&x, &x, &mask)?.sum_dim(-1)?.value(),
        &[0.0, 1.0, 1.0, 0.0, 1.0, 1.0],
    );
    Ok(())
}

#[test]
fn huge_scores_do_not_overflow() -> Result<()> {
    let x: Variable = Variable::parameter(Tensor::from_vec(vec![1e4, -1e4], [2, 1])?);
    let y = scaled_dot_product_attention(&x, &x, &x, &AttentionOptions::new())?;
    y.sum().backward()?;
    assert_eq!((y.value(), x.grad().unwrap()), (x.value(), Tensor::ones([2, 1])));
    Ok(())
}

#[test]
fn padding_and_later_steps_change_nothing() -> Result<()> {
    let layer: TransformerEncoderLayer = TransformerEncoderLayer::builder(8, 2).feed_forward(8).build()?;
    layer.eval();
    let x = random_input([5, 8]);
    let (start, is_padding) = (x.narrow(0, 0, 3)?, Tensor::from_fn([5], |step| step >= 3)?);
    let causal = AttentionMask::new().causal(true);
    let padded = AttentionMask::new().key_padding_mask(&is_padding);
    for (whole, part) in [(&causal, &causal), (&padded, &AttentionMask::new())] {
        let expected = layer.forward_with(&start, part)?.value().to_vec();
        assert_close(&layer.forward_with(&x, whole)?.narrow(0, 0, 3)?.value(), &expected);
    }
    Ok(())
}

#[test]
fn dropout_acts_in_training_alone() -> Result<()> {
    manual_seed(0);
    let layers: [Box<dyn Module>; 3] = [
        Box::new(MultiheadAttention::builder(8, 2).dropout(0.5).build()?),
        Box::new(TransformerEncoderLayer::builder(8, 2).feed_forward(8).build()?),
        Box::new(Lstm::builder(8, 8).num_layers(2).dropout(0.5).build()?),
    ];
    let x = random_input([2, 5, 8]);
    for layer in layers {
        assert_ne!(layer.forward(&x)?.value(), layer.forward(&x)?.value());
        layer.eval();
        assert_eq!(layer.forward(&x)?.value(), layer.forward(&x)?.value());
    }
    Ok(())
}

#[test]
fn the_backward_pass_drops_what_the_forward_pass_did() -> Result<()> {
    manual_seed(0);
    let layer: TransformerDecoderLayer<f64> =
        TransformerDecoderLayer::builder(4, 2).feed_forward(3).dropout(0.3).build()?;
    let [x, memory] = [3, 5].map(|length| Variable::parameter(Tensor::randn([2, length, 4])));
    let forward = || {
        manual_seed(1);
        layer.forward(&x, &memory)
    };
    gradcheck(&[&x, &memory], forward).map(drop)
}

#[test]
fn parameters_start_as_in_pytorch() -> Result<()> {
    manual_seed(0);
    let layer: TransformerEncoderLayer =
        TransformerEncoderLayer::builder(100, 2).feed_forward(400).build()?;
    for (name, values) in layer.named_parameters() {
        let is_right = match name.as_str() {
            "self_attn.in_proj_weight" => fills(&values, (6.0_f32 / 400.0).sqrt())?,
            "self_attn.out_proj.weight" | "linear1.weight" | "linear1.bias" => fills(&values, 0.1)?,
            "linear2.weight" | "linear2.bias" => fills(&values, 0.05)?,
            "norm1.weight" | "norm2.weight" => values.eq(1.0)?.all(),
            _ => values.eq(0.0)?.all(),
        };
        assert!(is_right, "{name}");
    }
    let table = Embedding::<f32>::new(100, 100)?.weight().value();
    assert!(table.mean().item()?.abs() < 0.05 && (table.square().mean().item()? - 1.0).abs() < 0.05);
    Ok(())
}

#[test]
fn repeated_indices_add_up_and_padding_learns_nothing() -> Result<()> {
    let layer: Embedding = Embedding::builder(3, 1).padding_idx(2).build()?;
    let y = layer.forward(&Tensor::from_vec(vec![0, 2, 0], [3])?)?;
    y.backward_with(Tensor::from_vec(vec![2.0, f32::INFINITY, 3.0], [3, 1])?, false)?;
    assert_eq!(layer.weight().grad().unwrap().to_vec(), [5.0, 0.0, 0.0]);
    Ok(())
}
