//! Several ranks against one process.

use std::cell::RefCell;

use autograd::Variable;
use data::{DataLoader, TensorDataset};
use nn::prelude::*;
use optim::{Adam, Lbfgs, Optimizer, Sgd};
use tensor_core::num_threads;
use train::{Every, Flow, Trainer, World};

use super::{Problem, assert_close, on_ranks, order_of_this_rank, passing_job, scores, weights};
use crate::{padding, regression, restless_model};

fn is_same_on_all_ranks(world: &World, state: StateDict) -> Result<bool> {
    let differs = world.broadcast(state.clone())?.to_bytes()? != state.to_bytes()?;
    Ok(world.sum(&[f64::from(differs)])? == [0.0])
}

fn state_of(tensor: Tensor) -> StateDict {
    let mut state = StateDict::new();
    state.insert("tensor", tensor);
    state
}

#[test]
fn one_two_and_three_ranks_train_as_one_process_does() -> Result<()> {
    on_ranks(&[1, 2, 3], |world| {
        a_trainer_agrees(world, 1)?;
        a_trainer_agrees(world, 2)?;
        a_line_search_agrees(world)?;
        for batch_size in [2, 6, 12] {
            padding::check_steps(batch_size, |builder| builder.distributed(world))?;
        }
        a_hand_written_loop_agrees(world)
    })
}

fn a_trainer_agrees(world: &World, batches: usize) -> Result<()> {
    let (alone, shared) = (Problem::new(0)?, Problem::new(world.rank())?);
    let expected = alone.builder()?.accumulate(batches).build()?.fit(&mut alone.loader()?, 50)?;
    let rates = expected.column("lr").unwrap();
    assert!(expected.epochs() < 50 && rates.last() < rates.first(), "the run has decisions to make");

    let mut trainer = shared.builder()?.accumulate(batches).distributed(world).build()?;
    assert_close(&scores(&trainer.fit(&mut shared.loader()?, 50)?), &scores(&expected));
    assert_close(&weights(&shared.model), &weights(&alone.model));
    assert!(is_same_on_all_ranks(world, shared.model.state_dict())?);
    Ok(())
}

/// With a parameter that the optimizer holds and the model does not.
fn a_line_search_agrees(world: &World) -> Result<()> {
    let outcome = |world: Option<&World>| -> Result<Vec<f64>> {
        let problem = Problem::new(world.map_or(0, World::rank))?;
        let offset = Variable::parameter(Tensor::randn([1]));
        let parameters = problem.model.parameters().into_iter().chain([offset.clone()]);
        let lbfgs = Lbfgs::builder(parameters, 1.0).max_iter(4).build()?;
        let loss = |output: &Variable<f64>, target: &Variable<f64>| loss::mse(&(output + &offset), target);
        let mut builder = Trainer::builder(&problem.model, lbfgs, loss).silent(true);
        if let Some(world) = world {
            builder = builder.distributed(world);
        }
        builder.build()?.fit(&mut DataLoader::new(&problem.train, 37)?, 2)?;
        Ok([weights(&problem.model), vec![offset.item()?]].concat())
    };
    assert_close(&outcome(Some(world))?, &outcome(None)?);
    Ok(())
}

fn a_hand_written_loop_agrees(world: &World) -> Result<()> {
    let alone = Problem::new(0)?;
    let builder = Trainer::builder(&alone.model, Adam::new(alone.model.parameters(), 0.1)?, loss::mse);
    builder.silent(true).build()?.fit(&mut alone.loader()?, 3)?;

    let shared = Problem::new(world.rank())?;
    let (mut adam, mut loader) = (Adam::new(shared.model.parameters(), 0.1)?, shared.loader()?);
    let mut replica = world.replicate(&shared.model)?;
    for _epoch in 0..3 {
        for share in world.shares(&mut loader)? {
            let ((x, y), rows) = share?;
            adam.zero_grad();
            loss::mse(&shared.model.forward(&x.into())?, &y.into())?.backward()?;
            replica.average_gradients(rows)?;
            adam.step()?;
        }
    }
    assert_close(&weights(&shared.model), &weights(&alone.model));
    Ok(())
}

#[test]
fn ranks_share_what_they_should_and_no_more() -> Result<()> {
    on_ranks(&[3], |world| {
        let cores = std::thread::available_parallelism()?.get();
        assert_eq!(num_threads(), (cores / 3).max(1));
        assert!(is_same_on_all_ranks(world, state_of(Tensor::randn([4])))?, "even without a seed");
        gradients_of_any_size_and_layout_are_averaged(world)?;
        statistics_are_averaged_by_rows_unless_frozen(world)?;
        masks_differ_and_any_rank_can_stop_the_run(world)
    })
}

fn gradients_of_any_size_and_layout_are_averaged(world: &World) -> Result<()> {
    #[derive(Parameters)]
    struct Weights {
        permuted: Variable,
        larger_than_a_bucket: Variable,
        used_by_rank_2: Variable,
        unused: Variable,
    }
    let model = Weights {
        permuted: Variable::parameter(Tensor::zeros([2, 3, 4]).permute([1, 2, 0])?),
        larger_than_a_bucket: Variable::parameter(Tensor::zeros([300_000])),
        used_by_rank_2: Variable::parameter(Tensor::zeros([2])),
        unused: Variable::parameter(Tensor::zeros([2])),
    };
    let mut replica = world.replicate(&model)?;
    assert!(!is_same_on_all_ranks(world, state_of(Tensor::randn([4])))?, "each rank draws its own masks");

    let ramp = |like: &Variable| Tensor::from_fn(like.shape(), |index| index as f32);
    let (rows, factor) = [(1, 8.0), (1, 4.0), (2, 2.0)][world.rank()];
    let used = [&model.permuted, &model.larger_than_a_bucket];
    used.iter().try_for_each(|parameter| parameter.set_grad(ramp(parameter)? * factor))?;
    if world.rank() == 2 {
        model.used_by_rank_2.set_grad(Tensor::ones([2]))?;
    }
    replica.average_gradients(rows)?;
    for parameter in used {
        assert!(parameter.grad() == Some(ramp(parameter)? * 4.0));
    }
    assert_eq!(model.used_by_rank_2.grad().unwrap().to_vec(), [0.5, 0.5]);
    assert!(model.unused.grad().is_none());
    Ok(())
}

fn statistics_are_averaged_by_rows_unless_frozen(world: &World) -> Result<()> {
    #[derive(Parameters)]
    struct Norms {
        trained: BatchNorm1d<f64>,
        frozen: BatchNorm1d<f64>,
    }
    manual_seed(0);
    let model = Norms { trained: BatchNorm1d::new(50)?, frozen: BatchNorm1d::new(50)? };
    model.frozen.forward(&Tensor::randn([4, 50]).into())?;
    let frozen = model.frozen.to_bytes()?;

    // Shares of 3, 3 and 4 rows, and then 3 rows that must stay together.
    let x = Tensor::<f64>::randn([13, 50]);
    let forward = |x: &Variable<f64>| model.frozen.forward(&model.trained.forward(x)?);
    let sgd = Sgd::new(model.trained.parameters(), 0.1)?;
    let mut trainer =
        Trainer::with_forward(&model, forward, sgd, loss::mse).silent(true).distributed(world).build()?;
    trainer.fit(&mut DataLoader::new(TensorDataset::new(x.clone(), x.clone())?, 10)?, 1)?;

    let expected = x.narrow(0, 0, 10)?.mean_dim(0)? * 0.09 + x.narrow(0, 10, 3)?.mean_dim(0)? * 0.1;
    assert_close(&model.trained.running_mean().unwrap().value().to_vec(), &expected.to_vec());
    assert!(model.frozen.to_bytes()? == frozen && is_same_on_all_ranks(world, model.state_dict())?);
    Ok(())
}

fn masks_differ_and_any_rank_can_stop_the_run(world: &World) -> Result<()> {
    manual_seed(0);
    let (model, dropout, masks) = (restless_model()?, Dropout::new(0.5)?, RefCell::new(Vec::new()));
    let forward = |x: &Variable| {
        masks.borrow_mut().push(dropout.forward(&Tensor::ones([64]).into())?.value());
        model.forward(x)
    };
    let answer = if world.rank() == 1 { Flow::Stop } else { Flow::Continue };
    Trainer::with_forward(&model, forward, Adam::new(model.parameters(), 0.1)?, loss::mse)
        .callback(Every::Steps(2), |_| Ok(answer))
        .silent(true)
        .distributed(world)
        .build()?
        .fit(&mut DataLoader::shuffled(regression(40), 8)?, 5)?;

    let [first, second] = masks.take().try_into().expect("two steps");
    assert!(first != second && !is_same_on_all_ranks(world, state_of(first))?);
    assert!(is_same_on_all_ranks(world, model.state_dict())?);
    Ok(())
}

#[test]
fn rank_0_alone_prints_and_saves_and_a_resumed_job_keeps_every_bit() -> Result<()> {
    let Some(folder) = order_of_this_rank() else {
        let folder = tempfile::tempdir()?;
        let log = passing_job(2, folder.path())?;
        assert_eq!(log.matches("epoch 3/3").count(), 2, "one line for each run that ended: {log}");
        assert!(folder.path().join("0/broken").exists() && !folder.path().join("1").exists());
        return Ok(());
    };

    let world = World::init()?;
    let run = |name: &str, seed, stop: usize| -> Result<_> {
        manual_seed(100);
        let dataset = regression(38);
        manual_seed(seed);
        let model = restless_model()?;
        let history = Trainer::builder(&model, Adam::new(model.parameters(), 0.05)?, loss::mse)
            .checkpoint(Every::Epochs(1), folder.join(format!("{}/{name}", world.rank())))
            .callback(Every::Steps(stop), |_| Ok(Flow::Stop))
            .distributed(&world)
            .build()?
            .resume(&mut DataLoader::shuffled(dataset, 8)?, 3)?;
        Ok((history, model.to_bytes()?))
    };
    assert_eq!(run("broken", 0, 7)?.0.epochs(), 1);
    assert!(run("broken", 1, usize::MAX)? == run("unbroken", 0, usize::MAX)?);
    Ok(())
}
