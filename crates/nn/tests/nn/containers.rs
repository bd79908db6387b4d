use std::sync::{Arc, Mutex};

use nn::prelude::*;
use rayon::prelude::*;

use crate::support::{input, names, random_input, small_model};

fn times(factor: f64) -> Lambda {
    Lambda::new(move |x| Ok(x * factor))
}

#[test]
fn a_sequential_runs_its_layers_in_order() -> Result<()> {
    let x = input(&[-1.0, 2.0], [2]);
    let mut model = Sequential::new().add_layer(times(-1.0)).add_layer(Relu).add_layer(times(3.0));
    assert_eq!(model.forward(&x)?.value().to_vec(), [3.0, 0.0]);
    assert_eq!((model.len(), model.iter().count()), (3, 3));
    assert!(model.get::<Relu>(1).is_some());
    assert!(model.get::<Linear>(1).is_none() && model.get::<Relu>(3).is_none());

    assert_eq!(model.pop().unwrap().forward(&x)?.value().to_vec(), [-3.0, 6.0]);
    while model.pop().is_some() {}
    assert_eq!(model.forward(&x)?.value(), x.value());
    Ok(())
}

#[test]
fn deep_nesting_stays_cheap() -> Result<()> {
    let mut model: Sequential = Sequential::new().add_layer(Linear::new(1, 1)?);
    for _ in 0..50 {
        model = Sequential::new().add_layer(model);
    }
    assert_eq!(model.summary().lines().count(), 52);
    assert_eq!(model.named_children()[0].1.num_parameters(), 2);
    Ok(())
}

#[test]
fn a_residual_adds_its_input_and_refuses_to_broadcast() -> Result<()> {
    let x: Variable = Variable::parameter(Tensor::ones([2]));
    let y = Residual::new(times(2.0)).forward(&x)?;
    y.sum().backward()?;
    assert_eq!((y.value().to_vec(), x.grad().unwrap().to_vec()), (vec![3.0; 2], vec![3.0; 2]));
    assert_eq!(Residual::new(Linear::new(2, 1)?).forward(&x).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn hooks_observe_replace_and_can_be_removed() -> Result<()> {
    let (layer, x) = (Hooked::new(times(2.0)), input(&[1.0], [1]));
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let shift = layer.register_forward_pre_hook(|x| Ok(Some(x + 1.0)));
    layer.register_forward_hook(|_, y| Ok(Some(y * 10.0)));
    layer.register_forward_hook(move |x, y| {
        log.lock().unwrap().push((x.item()?, y.item()?));
        Ok(None)
    });

    assert_eq!(layer.forward(&x)?.item()?, 40.0);
    assert!(layer.remove_hook(shift) && !layer.remove_hook(shift));
    assert_eq!(layer.forward(&x)?.item()?, 20.0);
    assert_eq!(*seen.lock().unwrap(), [(2.0, 40.0), (1.0, 20.0)]);
    Ok(())
}

#[test]
fn a_hook_can_change_the_hooks_of_its_own_layer() -> Result<()> {
    let layer = Arc::new(Hooked::new(times(1.0)));
    let double = layer.register_forward_hook(|_, y| Ok(Some(y * 2.0)));
    let handle = Arc::downgrade(&layer);
    layer.register_forward_pre_hook(move |_| {
        handle.upgrade().unwrap().remove_hook(double);
        Ok(None)
    });
    let x = input(&[1.0], [1]);
    assert_eq!([layer.forward(&x)?.item()?, layer.forward(&x)?.item()?], [2.0, 1.0]);
    Ok(())
}

#[test]
fn hooked_adds_nothing_to_names_and_passes_modes_on() -> Result<()> {
    let model: Sequential<f64> = Sequential::new().add_layer(Hooked::new(BatchNorm1d::new(2)?));
    assert_eq!(names(model.named_parameters()), ["0.weight", "0.bias"]);
    model.eval();
    assert!(!model.get::<Hooked<BatchNorm1d<f64>>>(0).unwrap().inner().is_training());
    Ok(())
}

#[test]
fn many_tasks_share_one_model() -> Result<()> {
    let model: Arc<dyn Module> = Arc::new(Hooked::new(small_model(2)?));
    model.eval();
    let x = random_input([256, 3]);
    let expected = model.forward(&x)?.value();
    (0..64).into_par_iter().try_for_each(|task| {
        let is_training = task % 2 == 0;
        let y = if is_training { model.forward(&x)? } else { no_grad(|| model.forward(&x))? };
        assert_eq!((y.value(), y.requires_grad()), (expected.clone(), is_training));
        Ok(())
    })
}
