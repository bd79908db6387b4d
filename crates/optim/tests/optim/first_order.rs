use autograd::{Float, Tensor, Variable};
use optim::{Adadelta, Adagrad, Adam, AdamW, ErrorKind, NAdam, Optimizer, Result, RmsProp, Sgd};

use crate::{assert_invalid, assert_matches_pytorch, bowl, start, through_a_file, values, weight};

type Make<T> = fn(Vec<Variable<T>>) -> Result<Box<dyn Optimizer<T>>>;

macro_rules! cases {
    ($parameters:ident; $($name:ident: $builder:expr,)+) => {
        vec![$((stringify!($name), |$parameters| Ok(Box::new($builder.build()?))),)+]
    };
}

fn cases<T: Float>() -> Vec<(&'static str, Make<T>)> {
    let mut cases: Vec<(_, Make<T>)> = cases! { p;
        sgd: Sgd::builder(p, 0.1),
        sgd_dampened: Sgd::builder(p, 0.1).momentum(0.9).dampening(0.3).weight_decay(0.1),
        sgd_nesterov: Sgd::builder(p, 0.01).momentum(0.8).nesterov(true).maximize(true),
        adam: Adam::builder(p, 0.1),
        adam_options: Adam::builder(p, 0.1).betas((0.7, 0.5)).eps(1e-2).amsgrad(true).weight_decay(0.1),
        adamw: AdamW::builder(p, 0.1),
        adamw_options: AdamW::builder(p, 0.1).amsgrad(true).weight_decay(0.3).maximize(true),
        nadam: NAdam::builder(p, 0.1),
        nadam_coupled: NAdam::builder(p, 0.1).betas((0.8, 0.9)).weight_decay(0.1).momentum_decay(0.5),
        nadam_decoupled: NAdam::builder(p, 0.1).weight_decay(0.1).decoupled_weight_decay(true),
        rmsprop: RmsProp::builder(p, 0.01),
        rmsprop_centered: RmsProp::builder(p, 0.01).alpha(0.9).eps(1e-2).centered(true),
        rmsprop_momentum: RmsProp::builder(p, 0.01).momentum(0.5).weight_decay(0.1),
        rmsprop_both: RmsProp::builder(p, 0.01).momentum(0.5).centered(true),
        adagrad: Adagrad::builder(p, 0.1),
        adagrad_options:
            Adagrad::builder(p, 0.1).lr_decay(0.2).initial_accumulator_value(0.5).eps(1e-2).weight_decay(0.1),
        adadelta: Adadelta::builder(p, 1.0),
        adadelta_options: Adadelta::builder(p, 0.5).rho(0.5).eps(1e-2).weight_decay(0.1),
    };
    cases.push(("groups", |p| {
        let mut adam = AdamW::builder([p[0].clone()], 0.1).betas((0.8, 0.9)).weight_decay(0.5).build()?;
        adam.add_param_group([p[1].clone()], 0.02, |group| group.weight_decay(0.0))?;
        Ok(Box::new(adam))
    }));
    cases
}

/// The second parameter has a gradient only in every other step, so its clock falls behind.
fn run<T: Float>(mut optimizer: impl Optimizer<T>, steps: std::ops::Range<usize>) -> Result<Vec<f64>> {
    let parameters = optimizer.parameters().to_vec();
    for step in steps {
        optimizer.step_with(|| Ok(bowl(&parameters[..1 + step % 2], step)))?;
    }
    Ok(values(&parameters))
}

#[test]
fn steps_match_pytorch() -> Result<()> {
    fn check<T: Float>(tolerance: f64) -> Result<()> {
        for (name, make) in cases::<T>() {
            assert_matches_pytorch(&format!("first_order/{name}"), &run(make(start())?, 0..8)?, tolerance);
        }
        Ok(())
    }
    check::<f64>(1e-12)?;
    check::<f32>(1e-5)
}

#[test]
fn saved_state_goes_on_bit_for_bit() -> Result<()> {
    for (name, make) in cases::<f32>() {
        for pause in [0, 1, 4] {
            let parameters = start();
            let mut first = make(parameters.clone())?;
            run(&mut first, 0..pause)?;
            let mut second = make(parameters)?;
            second.set_learning_rates(&vec![9.0; first.learning_rates().len()])?;
            second.load_state_dict(&through_a_file(&first.state_dict()?)?)?;
            assert_eq!(run(second, pause..8)?, run(make(start())?, 0..8)?, "{name} after {pause}");
        }
    }
    Ok(())
}

#[test]
fn state_of_another_optimizer_is_refused_whole() -> Result<()> {
    let mut source = Adam::new(start::<f32>(), 0.5)?;
    run(&mut source, 0..2)?;
    let saved = source.state_dict()?;
    let reshaped = [start().remove(0), Variable::parameter(Tensor::zeros([3]))];
    let targets: [(Box<dyn Optimizer>, _); 3] = [
        (Box::new(Sgd::new(start(), 0.1)?), "expected the state of Sgd over groups of [2] parameters, got"),
        (Box::new(Adam::builder(start(), 0.1).amsgrad(true).build()?), "max_exp_avg_sq"),
        (Box::new(Adam::new(reshaped, 0.1)?), "parameter 1: expected `exp_avg` of shape [3], got [2]"),
    ];
    for (mut target, cause) in targets {
        let before = target.state_dict()?.to_bytes()?;
        let error = target.load_state_dict(&saved).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(target.state_dict()?.to_bytes()?, before);
    }
    Ok(())
}

#[test]
fn first_steps_are_the_textbook_ones() -> Result<()> {
    let twice = weight(1.0, 1.0);
    let optimizers: [(Box<dyn Optimizer>, f32); 4] = [
        (Box::new(Adam::new([weight(1.0, 0.5)], 0.1)?), 0.9),
        (Box::new(Sgd::builder([weight(1.0, 0.0)], 0.1).weight_decay(0.1).build()?), 0.99),
        (Box::new(Sgd::builder([weight(1.0, 1.0)], 0.1).momentum(0.9).dampening(0.5).build()?), 0.9),
        (Box::new(Sgd::new([twice.clone(), twice], 0.1)?), 0.9),
    ];
    for (mut optimizer, expected) in optimizers {
        optimizer.step()?;
        assert!((optimizer.parameters()[0].item()? - expected).abs() < 1e-6);
    }
    Ok(())
}

#[test]
fn a_frozen_parameter_neither_decays_nor_coasts() -> Result<()> {
    for (name, make) in cases::<f32>() {
        let parameters = start();
        let mut optimizer = make(parameters.clone())?;
        let before = run(&mut optimizer, 0..2)?;
        parameters[1].set_requires_grad(false)?;
        let after = run(&mut optimizer, 2..6)?;
        assert!(before[0] != after[0] && before[6..] == after[6..], "{name}");
    }
    Ok(())
}

#[test]
fn weights_and_state_keep_the_layout_of_the_weight() -> Result<()> {
    let weight: Variable = Variable::parameter(Tensor::ones([3, 5]).t()?);
    let mut adam = Adam::new([weight.clone()], 0.1)?;
    let held = weight.value();
    weight.set_grad(Tensor::ones([5, 3]))?;
    adam.step()?;
    assert_eq!(weight.value().strides(), [1, 5]);
    assert_eq!(adam.state_dict()?.tensor::<f32>("0.exp_avg")?.strides(), [1, 5]);
    assert_eq!(held, Tensor::ones([5, 3]), "a tensor that the user holds does not change");
    Ok(())
}

#[test]
fn state_fades_to_zero_and_not_to_a_subnormal() -> Result<()> {
    let weight = weight(1.0, 1.0);
    let mut adam = Adam::new([weight.clone()], 1e-3)?;
    adam.step()?;
    weight.set_grad(Tensor::scalar(0.0))?;
    (0..1200).try_for_each(|_| adam.step())?;
    assert_eq!(adam.state_dict()?.tensor::<f32>("0.exp_avg")?.item()?, 0.0);
    Ok(())
}

#[test]
fn a_steady_gradient_does_not_make_centered_rmsprop_nan() -> Result<()> {
    let weights: Variable = Variable::parameter(Tensor::zeros([200]));
    weights.set_grad(Tensor::linspace(0.1, 3.0, 200))?;
    let mut rmsprop = RmsProp::builder([weights.clone()], 1e-3).alpha(0.5).centered(true).build()?;
    (0..60).try_for_each(|_| rmsprop.step())?;
    assert!(weights.value().isfinite().all());
    Ok(())
}

#[test]
fn a_failed_closure_moves_nothing() -> Result<()> {
    let parameters = start::<f32>();
    let mut sgd = Sgd::new(parameters.clone(), 0.1)?;
    let error = sgd.step_with(|| Ok(parameters[0].exp())).unwrap_err();
    assert!(matches!(error.kind(), ErrorKind::Shape | ErrorKind::Graph));
    assert_eq!(values(&parameters), values(&start::<f32>()));
    Ok(())
}

#[test]
fn bad_options_are_named() -> Result<()> {
    let p = start::<f32>;
    assert_invalid(
        Adam::new(p(), f64::NAN),
        "Adam: the learning rate must be finite and at least 0, got NaN",
    );
    assert_invalid(Sgd::new(p(), -0.1), "Sgd: the learning rate must be finite and at least 0, got -0.1");
    assert_invalid(
        AdamW::builder(p(), 0.1).betas((0.9, 1.0)).build(),
        "AdamW: the second of betas must be at least 0 and below 1, got 1",
    );
    assert_invalid(
        Sgd::builder(p(), 0.1).nesterov(true).build(),
        "Sgd: nesterov needs a momentum above 0 and no dampening, got 0 and 0",
    );
    assert_invalid(
        Adagrad::builder(p(), 0.1).weight_decay(-1.0).build(),
        "Adagrad: weight_decay must be finite and at least 0, got -1",
    );
    assert_invalid(Sgd::<f32>::new([], 0.1), "Sgd: expected at least one parameter, got none");
    assert_invalid(Sgd::new([p()[0].exp()], 0.1), "Sgd: variable 0 is the result of an op, not a parameter");

    let mut sgd = Sgd::new(p(), 0.1)?;
    assert_invalid(sgd.set_learning_rates(&[0.1, 0.2]), "Sgd: expected a rate for each of 1 groups, got 2");
    assert_invalid(
        sgd.add_param_group([sgd.parameters()[1].clone()], 0.1, |group| group),
        "Sgd: add_param_group: parameter 0 is in another group already",
    );
    Ok(())
}
