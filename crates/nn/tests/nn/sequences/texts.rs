//! Summaries, saved names and error messages.

use insta::assert_snapshot;
use nn::prelude::*;

use crate::support::random_input;

#[test]
fn summaries() -> Result<()> {
    let layers: &[&dyn Parameters] = &[
        &Embedding::new(10, 4)?,
        &Embedding::builder(10, 4).padding_idx(0).build()?,
        &MultiheadAttention::new(8, 2)?,
        &MultiheadAttention::builder(8, 2).kdim(3).vdim(5).dropout(0.1).bias(false).build()?,
        &TransformerEncoderLayer::new(8, 2)?,
        &TransformerDecoderLayer::builder(8, 2).feed_forward(16).activation(Gelu).norm_first(true).build()?,
        &Rnn::builder(3, 4).nonlinearity(Nonlinearity::Relu).build()?,
        &Lstm::builder(3, 4).num_layers(2).bidirectional(true).dropout(0.5).build()?,
        &Gru::builder(3, 4).bias(false).build()?,
        &Checkpointed::new(Linear::new(3, 2)?),
    ];
    assert_snapshot!(layers.iter().map(Layer::summary).collect::<Vec<_>>().join("\n"));
    Ok(())
}

#[test]
fn output_shapes() -> Result<()> {
    let model: Sequential = Sequential::new()
        .add_layer(Gru::builder(3, 4).bidirectional(true).build()?)
        .add_layer(Checkpointed::new(TransformerEncoderLayer::builder(8, 2).feed_forward(16).build()?));
    assert_snapshot!(model.summary_for(&random_input([2, 5, 3]))?);
    Ok(())
}

#[test]
fn impossible_settings() {
    assert_snapshot!(errors![
        Embedding::<f32>::new(0, 4),
        Embedding::<f32>::builder(10, 4).padding_idx(10).build(),
        MultiheadAttention::<f32>::new(10, 3),
        MultiheadAttention::<f32>::new(10, 0),
        MultiheadAttention::<f32>::builder(4, 2).dropout(f64::NAN).build(),
        TransformerEncoderLayer::<f32>::new(10, 4),
        TransformerEncoderLayer::<f32>::builder(4, 2).feed_forward(0).build(),
        TransformerDecoderLayer::<f32>::builder(4, 2).layer_norm_eps(-1.0).build(),
        Rnn::<f32>::new(3, 0),
        Lstm::<f32>::builder(3, 4).num_layers(0).build(),
        Gru::<f32>::builder(3, 4).dropout(1.5).build(),
    ]);
}

#[test]
fn sizes_beyond_memory_are_errors() {
    let huge = usize::MAX / 2 + 1;
    let errors = [
        Embedding::<f32>::new(huge, 4).err(),
        MultiheadAttention::<f32>::new(huge, 2).err(),
        Lstm::<f32>::new(1, huge).err(),
    ];
    assert_eq!(errors.map(|error| error.unwrap().kind()), [ErrorKind::OutOfMemory; 3]);
}

#[test]
fn bad_inputs() -> Result<()> {
    let (embedding, attention, gru): (Embedding, _, _) =
        (Embedding::new(10, 4)?, MultiheadAttention::new(4, 2)?, Gru::new(4, 6)?);
    let (x, none) = (random_input([3, 5, 4]), AttentionMask::new);
    let masked = |mask| attention.forward_with(&x, &x, &x, &mask);
    assert_snapshot!(errors![
        embedding.forward(&Tensor::scalar(10)),
        embedding.forward(&Tensor::scalar(-1)),
        attention.forward(&random_input([4])),
        attention.forward(&random_input([3, 5, 6])),
        attention.forward_with(&x, &random_input([1, 5, 4]), &x, &none()),
        attention.forward_with(&x, &x, &random_input([3, 6, 4]), &none()),
        masked(none().key_padding_mask(&Tensor::zeros([5, 3]))),
        masked(none().attn_mask(&Tensor::zeros([3, 5, 5]))),
        masked(none().additive_mask(&random_input([3, 5]))),
        TransformerEncoderLayer::new(6, 2)?.forward(&x),
        gru.forward(&random_input([3, 5, 2])),
        gru.forward_with(&x, Some(&random_input([3, 6])), None),
        gru.forward_with(&x, None, Some(&[5, 5])),
        gru.forward_with(&x, None, Some(&[5, 6, 1])),
    ]);
    Ok(())
}

#[test]
fn a_second_derivative_is_an_error_that_names_the_op() -> Result<()> {
    let x: Variable = Variable::parameter(Tensor::randn([3, 4]));
    let penalize =
        |layer: &dyn Module| autograd::grad(&layer.forward(&x)?.sum(), &[&x])?[0].square().sum().backward();
    assert_snapshot!(errors![
        penalize(&MultiheadAttention::new(4, 2)?),
        penalize(&Checkpointed::new(TransformerEncoderLayer::new(4, 2)?)),
        penalize(&Rnn::new(4, 2)?),
        penalize(&Lstm::new(4, 2)?),
        penalize(&Gru::new(4, 2)?),
    ]);
    Ok(())
}
