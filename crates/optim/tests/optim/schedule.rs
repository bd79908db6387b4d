use optim::*;

use crate::{assert_invalid, assert_matches_pytorch, bowl, start, through_a_file, values};

const METRICS: [f64; 12] = [5.0, 4.0, 3.9999, 4.5, 3.0, 3.5, 6.0, 3.2, 3.1, 2.0, 2.0, 2.0];

/// Compares with PyTorch, while the optimizer and the scheduler go through a file at every step.
fn check(name: &str, schedule: impl Schedule + Clone + 'static) -> Result<()> {
    let parameters = start::<f64>();
    let fresh = || -> Result<_> {
        let mut sgd = Sgd::new(parameters.clone(), 0.1)?;
        Ok((Scheduler::new(&mut sgd, schedule.clone())?, sgd))
    };
    let (mut scheduler, mut sgd) = fresh()?;
    let mut seen = Vec::new();
    for (step, metric) in METRICS.into_iter().enumerate() {
        seen.push(sgd.learning_rates()[0]);
        sgd.step_with(|| Ok(bowl(&parameters, step)))?;
        scheduler.step_on(metric, &mut sgd)?;

        let saved = (through_a_file(&scheduler.state_dict())?, through_a_file(&sgd.state_dict()?)?);
        (scheduler, sgd) = fresh()?;
        sgd.load_state_dict(&saved.1)?;
        scheduler.load_state_dict(&saved.0, &mut sgd)?;
    }
    seen.extend(values(&parameters));
    assert_matches_pytorch(&format!("schedule/{name}"), &seen, 1e-13);
    Ok(())
}

#[test]
fn curves_match_pytorch() -> Result<()> {
    check("step", StepLr::new(3, 0.5)?)?;
    check("multi_step", MultiStepLr::new([7, 2, 7], 0.5)?)?;
    check("exponential", ExponentialLr::new(0.8)?)?;
    check("cosine", CosineAnnealingLr::new(9, 0.01)?)?;
    check("linear", LinearLr::new(0.25, 0.75, 4)?)?;
    check("lambda", |step: usize| 1.0 / (step + 1) as f64)?;
    check("warm_up", LinearLr::new(0.1, 1.0, 3)?.then(3, CosineAnnealingLr::new(9, 0.0)?))
}

#[test]
fn one_cycle_matches_pytorch() -> Result<()> {
    check("one_cycle", OneCycleLr::new(12)?)?;
    let shape = OneCycleLr::builder(12).linear(true).three_phase(true).pct_start(0.35);
    let sizes = shape.div_factor(10.0).final_div_factor(100.0).base_momentum(0.5).max_momentum(0.8);
    check("one_cycle_options", sizes.build()?)
}

#[test]
fn one_cycle_stays_in_range_however_short_and_past_its_end() -> Result<()> {
    for total in 1..12 {
        for share in [0.0, 0.1, 0.5, 1.0] {
            let cycle = OneCycleLr::builder(total).pct_start(share).build()?;
            assert!((0..20).all(|step| (3.9e-6..=1.0).contains(&cycle.rate(1.0, step))), "{cycle:?}");
        }
    }
    Ok(())
}

#[test]
fn plateau_matches_pytorch() -> Result<()> {
    check("plateau", ReduceLrOnPlateau::builder().patience(1).build()?)?;
    let rising = ReduceLrOnPlateau::builder().maximize(true).threshold(0.6).relative_threshold(false);
    check("plateau_options", rising.factor(0.5).patience(0).cooldown(2).min_lr(0.02).build()?)
}

#[test]
fn each_group_keeps_its_own_scale_and_may_join_late() -> Result<()> {
    let parameters = start::<f32>();
    let mut sgd = Sgd::new([parameters[0].clone()], 1.0)?;
    let mut scheduler = Scheduler::new(&mut sgd, ExponentialLr::new(0.5)?)?;
    scheduler.step(&mut sgd)?;
    sgd.add_param_group([parameters[1].clone()], 8.0, |group| group)?;
    scheduler.step(&mut sgd)?;
    assert_eq!(sgd.learning_rates(), [0.25, 2.0]);
    Ok(())
}

#[test]
fn misuse_is_explained() -> Result<()> {
    assert_invalid(StepLr::new(0, 0.1), "StepLr: step_size must be at least 1, got 0");
    assert_invalid(
        ExponentialLr::new(f64::NAN),
        "ExponentialLr: gamma must be finite and at least 0, got NaN",
    );
    let mut adagrad = Adagrad::new(start::<f32>(), 0.1)?;
    assert_invalid(
        Scheduler::new(&mut adagrad, OneCycleLr::new(10)?),
        "the schedule cycles momentum: Adagrad: this optimizer has no momentum to set",
    );
    assert_invalid(
        Scheduler::new(&mut adagrad, ReduceLrOnPlateau::new()?)?.step(&mut adagrad),
        "ReduceLrOnPlateau: each step needs a metric, so call step_on(metric, ..)",
    );
    Ok(())
}
