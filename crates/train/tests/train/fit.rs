use std::cell::{Cell, RefCell};

use data::{DataLoader, TensorDataset};
use nn::prelude::*;
use optim::{
    Adam, AdamW, ExponentialLr, Lbfgs, Optimizer, ReduceLrOnPlateau, Scheduler, Sgd, clip_grad_norm,
};
use train::{Better, EarlyStopping, Every, Flow, Metric, Trainer};

use crate::{assert_fails, regression, restless_model};

#[test]
fn does_what_the_hand_written_loop_does() -> Result<()> {
    let start = || -> Result<_> {
        manual_seed(1);
        let model = restless_model()?;
        Ok((AdamW::new(model.parameters(), 0.01)?, DataLoader::shuffled(regression(10), 4)?, model))
    };
    let (mut adam, mut loader, by_hand) = start()?;
    let mut scheduler = Scheduler::new(&mut adam, ExponentialLr::new(0.5)?)?;
    let mut losses = Vec::new();
    for _ in 0..3 {
        let mut total = 0.0;
        for batch in loader.iter() {
            let (x, y) = batch?;
            adam.zero_grad();
            let loss = loss::mse(&by_hand.forward(&x.into())?, &y.clone().into())?;
            loss.backward()?;
            clip_grad_norm(&by_hand.parameters(), 0.5)?;
            adam.step()?;
            total += f64::from(loss.item()?) * y.numel() as f64;
        }
        losses.push(total / 10.0);
        scheduler.step(&mut adam)?;
    }

    let (adam, mut loader, model) = start()?;
    let builder = Trainer::builder(&model, adam, loss::mse).clip_grad_norm(0.5).silent(true);
    let history =
        builder.schedule(Every::Epochs(1), ExponentialLr::new(0.5)?).build()?.fit(&mut loader, 3)?;
    assert_eq!(model.to_bytes()?, by_hand.to_bytes()?);
    assert_eq!(history.column("loss"), Some(losses));
    assert_eq!(history.column("lr"), Some(vec![0.01, 0.005, 0.0025]));
    Ok(())
}

#[test]
fn accumulated_batches_step_as_one_large_batch() -> Result<()> {
    let weights_after = |batch_size, batches| -> Result<_> {
        manual_seed(2);
        let model = Linear::<f64>::new(3, 1)?;
        let builder = Trainer::builder(&model, Sgd::new(model.parameters(), 0.1)?, loss::mse).silent(true);
        let mut trainer = builder.accumulate(batches).build()?;
        // In fours, 22 rows end on a step of uneven batches, and 26 on a step of too few.
        trainer.fit(&mut DataLoader::new(regression(22), batch_size)?, 2)?;
        trainer.fit(&mut DataLoader::new(regression(26), batch_size)?, 2)?;
        Ok(model.weight().value())
    };
    assert!(weights_after(4, 3)?.allclose(&weights_after(12, 1)?, 1e-12, 0.0)?);
    assert!(!weights_after(4, 1)?.allclose(&weights_after(12, 1)?, 1e-3, 0.0)?);
    Ok(())
}

#[test]
fn lbfgs_solves_a_model_with_two_inputs() -> Result<()> {
    #[derive(Parameters)]
    struct WithOffsets {
        linear: Linear<f64>,
        offsets: Variable<f64>,
    }

    manual_seed(3);
    let (x, groups) = (Tensor::<f64>::randn([30, 3]), Tensor::randint(0, 2, [30])?);
    let y = x.sum_keepdim(1)? + groups.cast::<f64>().unsqueeze(1)? * 5.0;
    let dataset = TensorDataset::new((x, groups), y)?;

    let model =
        WithOffsets { linear: Linear::new(3, 1)?, offsets: Variable::parameter(Tensor::zeros([2, 1])) };
    let forward = |(x, groups): &(Variable<f64>, Tensor<i64>)| {
        Ok(model.linear.forward(x)? + model.offsets.index_select(0, groups)?)
    };
    let lbfgs = Lbfgs::builder(model.parameters(), 1.0).strong_wolfe(true).build()?;
    let mut trainer =
        Trainer::with_forward(&model, forward, lbfgs, loss::mse).accumulate(4).silent(true).build()?;
    let before = trainer.evaluate(&dataset, 30)?["loss"];
    let history = trainer.fit(&mut DataLoader::new(&dataset, 8)?, 2)?;
    assert!((history.epoch(1).unwrap()["loss"] - before).abs() < 1e-12, "only the first evaluation counts");
    assert!(trainer.predict(dataset.inputs(), 7)?.allclose(dataset.targets(), 0.0, 1e-3)?);
    Ok(())
}

#[test]
fn early_stopping_stops_and_brings_back_the_best_epoch() -> Result<()> {
    for (better, best, last) in [(Better::Lower, 4, 7), (Better::Higher, 1, 4)] {
        manual_seed(4);
        let (model, snapshots) = (restless_model()?, RefCell::new(Vec::new()));
        let scripted =
            RefCell::new([5.0, 4.0, 4.5, 3.0, 2.95, 3.5, 3.2, 0.0].into_iter().flat_map(|s| [s, s]));
        let metric = Metric::new("script", better, move |_, _| Ok(scripted.borrow_mut().next().unwrap()));
        let history = Trainer::builder(&model, Adam::new(model.parameters(), 0.1)?, loss::mse)
            .metric(metric)
            .validation(regression(8), 8)
            .early_stopping(EarlyStopping::new(3).monitor("val_script").min_delta(0.1))
            .callback(Every::Epochs(1), |_| {
                snapshots.borrow_mut().push(model.to_bytes()?);
                Ok(Flow::Continue)
            })
            .silent(true)
            .build()?
            .fit(&mut DataLoader::new(regression(8), 8)?, 100)?;
        assert_eq!((history.best_epoch(), history.epochs()), (Some(best), last));
        assert_eq!(model.to_bytes()?, snapshots.borrow()[best - 1]);
    }
    Ok(())
}

#[test]
fn a_plateau_is_judged_by_the_validation_loss() -> Result<()> {
    manual_seed(5);
    let model: Linear = Linear::new(3, 1)?;
    init::zeros(model.weight())?;
    let train = regression::<f32>(32);
    let opposite = TensorDataset::new(train.inputs().clone(), -train.targets())?;
    let history = Trainer::builder(&model, Sgd::new(model.parameters(), 0.01)?, loss::mse)
        .validation(opposite, 32)
        .schedule(Every::Epochs(1), ReduceLrOnPlateau::builder().patience(0).factor(0.5).build()?)
        .silent(true)
        .build()?
        .fit(&mut DataLoader::new(train, 32)?, 4)?;
    assert_eq!(history.column("lr"), Some(vec![0.01, 0.01, 0.005, 0.0025]));
    Ok(())
}

#[test]
fn callbacks_keep_their_period_and_can_stop_the_run() -> Result<()> {
    let (model, mut seen): (Linear, _) = (Linear::new(3, 1)?, Vec::new());
    let history = Trainer::builder(&model, Sgd::new(model.parameters(), 0.01)?, loss::mse)
        .callback(Every::Steps(2), |status| {
            seen.push((status.epoch, status.step, status.history.epochs()));
            Ok(if status.step == 8 { Flow::Stop } else { Flow::Continue })
        })
        .silent(true)
        .build()?
        .fit(&mut DataLoader::new(regression(10), 4)?, 9)?;
    assert_eq!(seen, [(1, 2, 0), (2, 4, 1), (2, 6, 1), (3, 8, 2)]);
    assert_eq!(history.epochs(), 2);
    Ok(())
}

#[test]
fn a_backbone_that_is_frozen_or_not_optimized_stays_bit_identical() -> Result<()> {
    for is_frozen in [true, false] {
        manual_seed(6);
        let model: Sequential = Sequential::new().add_layer(restless_model()?).add_layer(Linear::new(1, 1)?);
        let (backbone, head) = (model.get::<Sequential>(0).unwrap(), model.get::<Linear>(1).unwrap());
        let before = (backbone.to_bytes()?, head.to_bytes()?);
        if is_frozen {
            backbone.freeze();
        }
        let adam = AdamW::new(if is_frozen { model.parameters() } else { head.parameters() }, 0.1)?;
        let mut trainer = Trainer::builder(&model, adam, loss::mse).silent(true).build()?;
        trainer.fit(&mut DataLoader::new(regression(16), 8)?, 2)?;
        assert!(backbone.to_bytes()? == before.0 && head.to_bytes()? != before.1);
        assert!(backbone.parameters().iter().all(|p| p.grad().is_none() && p.requires_grad() != is_frozen));
        assert!(backbone.get::<BatchNorm1d>(1).unwrap().is_training());
    }
    Ok(())
}

#[test]
fn modes_are_right_during_each_call_and_unchanged_after_it() -> Result<()> {
    let (model, dataset, was_training) = (restless_model()?, regression(10), Cell::new(false));
    let forward = |x: &Variable| {
        was_training.set(model.is_training());
        model.forward(x)
    };
    let sgd = Sgd::new(model.parameters(), 0.01)?;
    let mut trainer = Trainer::with_forward(&model, forward, sgd, loss::mse).silent(true).build()?;
    assert_eq!(trainer.predict(dataset.inputs(), 3)?.shape(), [10, 1]);
    assert!(!was_training.get() && model.is_training());
    assert_eq!(trainer.predict(&Tensor::zeros([0, 3]), 3)?.shape(), [0, 1]);

    model.eval();
    no_grad(|| trainer.fit(&mut DataLoader::new(&dataset, 5)?, 1))?;
    assert!(was_training.get() && !model.is_training());
    Ok(())
}

#[test]
fn bad_options_are_named() -> Result<()> {
    let (model, other): (Linear, Linear) = (Linear::new(3, 1)?, Linear::new(3, 1)?);
    let builder = |of: &Linear| Trainer::builder(&model, Sgd::new(of.parameters(), 0.1).unwrap(), loss::mse);
    for (builder, cause) in [
        (builder(&other), "the optimizer holds none of this model's parameters"),
        (builder(&model).accumulate(0), "accumulate needs at least 1 batch"),
        (builder(&model).clip_grad_norm(f64::NAN), "clipped to above 0, got NaN"),
        (builder(&model).early_stopping(EarlyStopping::new(3)), "come with validation data"),
        (builder(&model).checkpoint(Every::Steps(0), "unused"), "the period of the checkpoint"),
        (builder(&model).validation(regression(4), 0), "validation: DataLoader: the batch size"),
        (builder(&model).metric(Metric::mae()).metric(Metric::mae()), "two columns are named \"mae\""),
    ] {
        assert_fails(builder.build(), ErrorKind::InvalidParameter, cause);
    }
    Ok(())
}
