//! Modes, freezing, tying and children.

use nn::prelude::*;

use crate::support::{names, random_input, small_model, tied_model, train_step};

#[test]
fn eval_reaches_dropout_in_a_struct_in_a_sequential() -> Result<()> {
    #[derive(Parameters)]
    struct Noisy {
        layers: Vec<Option<Dropout>>,
    }

    impl Module for Noisy {
        fn forward(&self, x: &Variable) -> Result<Variable> {
            self.layers[0].as_ref().unwrap().forward(x)
        }
    }

    let model = Sequential::new().add_layer(Noisy { layers: vec![Some(Dropout::new(0.5)?)] });
    let x = random_input([100]);
    model.eval();
    assert_eq!(model.forward(&x)?.value(), x.value());
    model.train();
    assert_ne!(model.forward(&x)?.value(), x.value());
    Ok(())
}

#[test]
fn an_eval_scope_restores_each_layers_own_mode() -> Result<()> {
    let model = small_model(2)?;
    model.layer(1).unwrap().eval();
    let scope = model.eval_scope();
    assert!(!model.is_training());
    drop(scope);
    assert!(!model.layer(1).unwrap().is_training() && model.layer(2).unwrap().is_training());
    Ok(())
}

#[test]
fn overlapping_eval_scopes_last_until_all_have_ended() -> Result<()> {
    let model = small_model(2)?;
    let (first, second) = (model.eval_scope(), model.eval_scope());
    drop(first);
    assert!(!model.is_training());
    drop(second);
    assert!(model.is_training());

    let _outer = model.eval_scope();
    model.train();
    drop(model.eval_scope());
    assert!(model.is_training());
    Ok(())
}

#[test]
fn a_frozen_backbone_stays_bit_identical() -> Result<()> {
    let model = Sequential::new().add_layer(small_model(5)?).add_layer(Linear::new(5, 2)?);
    let part = |name| model.state_dict().nested(name).to_bytes();
    let x = random_input([6, 3]);
    train_step(&model, &x)?;

    model.freeze_named("0")?;
    model.train();
    assert!(model.layer(0).unwrap().parameters().iter().all(|parameter| parameter.grad().is_none()));
    let (backbone, head, statistics) = (part("0")?, part("1")?, part("0.1")?);
    train_step(&model, &x)?;
    assert_eq!(part("0")?, backbone);
    assert_ne!(part("1")?, head);

    model.unfreeze_named("0.1")?;
    model.forward(&x)?;
    assert_ne!(part("0.1")?, statistics);
    Ok(())
}

#[test]
fn freezing_by_name_matches_whole_segments() -> Result<()> {
    let model: Sequential = (0..11).map(|_| Linear::new(1, 1)).collect::<Result<_>>()?;
    model.freeze_named("1")?;
    model.freeze_named("2.bias")?;
    let mut frozen = model.named_parameters();
    frozen.retain(|(_, parameter)| !parameter.requires_grad());
    assert_eq!(names(frozen), ["1.weight", "1.bias", "2.bias"]);
    assert_eq!(model.freeze_named("2.b").unwrap_err().kind(), ErrorKind::InvalidParameter);
    Ok(())
}

#[test]
fn a_tied_weight_counts_once_and_gets_both_gradients() -> Result<()> {
    let model = tied_model()?;
    assert_eq!((names(model.named_parameters()), model.num_parameters()), (vec!["0.weight".into()], 4));

    let weight = &model.parameters()[0];
    weight.set_value(Tensor::eye(2))?;
    model.forward(&Tensor::ones([2]).into())?.sum().backward()?;
    assert_eq!(weight.grad().unwrap().to_vec(), [2.0; 4]);
    Ok(())
}

#[test]
fn a_child_acts_on_the_layer_that_it_stands_for() -> Result<()> {
    let model = Sequential::new().add_layer(small_model(2)?).add_layer(Relu);
    let (_, child) = &model.named_children()[0];
    assert_eq!(names(child.named_children()), ["0", "1", "2", "3"]);
    assert_eq!(child.to_bytes()?, model.layer(0).unwrap().to_bytes()?);
    child.eval();
    child.freeze();
    assert!(!model.is_training() && !model.parameters()[0].requires_grad());
    Ok(())
}

#[test]
fn moving_keeps_the_variables_and_a_missing_device_is_an_error() -> Result<()> {
    let model = small_model(2)?;
    let (first, bytes) = (model.parameters()[0].leaf_id(), model.to_bytes()?);
    model.to_device(Device::Cpu)?;
    assert_eq!(model.to_device(Device::Cuda(99)).unwrap_err().kind(), ErrorKind::Device);
    assert_eq!((model.parameters()[0].leaf_id(), model.to_bytes()?), (first, bytes));
    Ok(())
}
