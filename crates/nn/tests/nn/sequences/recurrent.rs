use nn::prelude::*;

use super::{fills, gradients};
use crate::support::{assert_close, random_input};

#[test]
fn the_state_carries_a_sequence_across_calls() -> Result<()> {
    let lstm: Lstm = Lstm::builder(3, 4).num_layers(2).build()?;
    let x = random_input([2, 5, 3]);
    let (_, state) = lstm.forward_with(&x.narrow(1, 0, 2)?, None, None)?;
    let (rest, _) = lstm.forward_with(&x.narrow(1, 2, 3)?, Some(&state), None)?;
    assert_close(&rest.value(), &lstm.forward(&x)?.narrow(1, 2, 3)?.value().to_vec());
    Ok(())
}

#[test]
fn padding_is_ignored_even_if_it_is_nan() -> Result<()> {
    let gru: Gru = Gru::builder(3, 4).num_layers(2).bidirectional(true).build()?;
    let x = random_input([2, 3]);
    let (_, expected) = gru.forward_with(&x, None, None)?;
    let (outputs, state) = gru.forward_with(&x.pad(0, 0, 2, f64::NAN)?, None, Some(&[2]))?;
    assert_eq!(outputs.narrow(0, 2, 2)?.value(), Tensor::zeros([2, 8]));
    assert_close(&state.value(), &expected.value().to_vec());
    for (padded, plain) in gradients(&gru, &state)?.iter().zip(gradients(&gru, &expected)?) {
        assert_close(padded, &plain.to_vec());
    }
    Ok(())
}

#[test]
fn a_row_of_no_steps_keeps_its_state() -> Result<()> {
    let rnn: Rnn = Rnn::new(3, 4)?;
    let initial = random_input([1, 1, 4]);
    for (steps, lengths) in [(0, None), (2, Some([0].as_slice()))] {
        let (outputs, state) = rnn.forward_with(&random_input([1, steps, 3]), Some(&initial), lengths)?;
        assert_eq!((outputs.value(), state.value()), (Tensor::zeros([1, steps, 4]), initial.value()));
    }
    Ok(())
}

#[test]
fn parameters_start_as_in_pytorch() -> Result<()> {
    manual_seed(0);
    for (name, values) in Lstm::new(3, 100)?.named_parameters() {
        assert!(fills(&values, 0.1)?, "{name}");
    }
    Ok(())
}

#[test]
fn no_fused_layer_cuts_the_graph() -> Result<()> {
    manual_seed(0);
    let model: Sequential = Sequential::new()
        .add_layer(Linear::new(3, 4)?)
        .add_layer(Rnn::new(4, 4)?)
        .add_layer(Gru::new(4, 4)?)
        .add_layer(Lstm::new(4, 4)?)
        .add_layer(MultiheadAttention::new(4, 2)?);
    let found = gradients(&model, &model.forward(&random_input([2, 5, 3]))?)?;
    assert!(found.iter().all(|gradient| gradient != &Tensor::zeros(gradient.shape())));
    Ok(())
}
