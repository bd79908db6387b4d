use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use nn::is_recomputing;
use nn::prelude::*;

use super::gradients;
use crate::support::{random_input, small_model};

/// Holds a checkpointed model to the plain one, with `between` run between forward and backward.
fn assert_same_step<M: Module + 'static>(
    build: impl Fn() -> Result<M>,
    shape: &[usize],
    between: impl Fn(&dyn Module) -> Result<()>,
) -> Result<()> {
    let step = |wrap: fn(M) -> Box<dyn Module>| -> Result<_> {
        manual_seed(0);
        let model = wrap(build()?);
        let y = model.forward(&random_input(shape))?;
        between(&model)?;
        // The last shows that the thread's generator is where it would have been.
        Ok((gradients(&model, &y)?, model.to_bytes()?, model.summary(), Tensor::<f32>::rand([1])))
    };
    assert_eq!(step(|model| Box::new(Checkpointed::new(model)))?, step(|model| Box::new(model))?);
    Ok(())
}

#[test]
fn dropout_repeats_and_statistics_move_once() -> Result<()> {
    assert_same_step(|| small_model(2), &[8, 3], |_| Ok(()))
}

#[test]
fn attention_dropout_repeats() -> Result<()> {
    let build = || TransformerEncoderLayer::builder(8, 2).feed_forward(8).dropout(0.3).build();
    assert_same_step(build, &[2, 5, 8], |_| Ok(()))
}

#[test]
fn nested_checkpoints_count_a_batch_once() -> Result<()> {
    let build =
        || Ok(Sequential::new().add_layer(Checkpointed::new(small_model(3)?)).add_layer(small_model(2)?));
    assert_same_step(build, &[8, 3], |model| model.forward(&random_input([4, 3])).map(drop))?;

    let model = Checkpointed::new(build()?);
    gradients(&model, &model.forward(&random_input([8, 3]))?)?;
    assert_eq!(model.state_dict().tensor::<i64>("0.1.num_batches_tracked")?.item()?, 1);
    Ok(())
}

#[test]
fn the_second_run_sees_the_weights_and_statistics_of_the_first() -> Result<()> {
    let overwrite = |model: &dyn Module| {
        let other = small_model(2)?;
        other.forward(&random_input([8, 3]))?;
        model.copy_from(&other)
    };
    assert_same_step(|| small_model(2), &[8, 3], overwrite)?;
    assert_same_step(|| small_model(2).inspect(Layer::eval), &[8, 3], overwrite)
}

#[test]
fn a_change_of_mode_before_backward_is_an_error() -> Result<()> {
    let model = Checkpointed::new(small_model(2)?);
    let loss = model.forward(&random_input([8, 3]))?.sum();
    model.eval();
    let error = loss.backward().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Graph);
    assert!(error.to_string().contains("checkpoint"), "{error}");
    assert!(model.parameters().iter().all(|parameter| parameter.grad().is_none()));
    Ok(())
}

#[test]
fn a_hook_can_tell_the_second_run_from_the_first() -> Result<()> {
    let model: Checkpointed<Hooked<Linear>> = Checkpointed::new(Hooked::new(Linear::new(3, 2)?));
    let runs = Arc::new([0, 0].map(AtomicUsize::new));
    let counted = Arc::clone(&runs);
    model.inner().register_forward_hook(move |_, output| {
        counted[usize::from(is_recomputing())].fetch_add(1, Relaxed);
        Ok(Some(output * 2.0))
    });
    model.forward(&random_input([3]))?.sum().backward()?;
    assert_eq!(runs.each_ref().map(|count| count.load(Relaxed)), [1, 1]);
    assert_eq!(model.parameters()[1].grad().unwrap().to_vec(), [2.0, 2.0]);
    Ok(())
}
