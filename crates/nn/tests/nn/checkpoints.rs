use nn::prelude::*;

use crate::support::{assert_close, input, random_input, small_model, tied_model, train_step};

type Spoil = fn(&mut StateDict, &str);

#[test]
fn a_loaded_model_gives_the_same_output_and_keeps_its_variables() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let (trained, fresh, x) = (small_model(2)?, small_model(2)?, random_input([6, 3]));
    train_step(&trained, &x)?;
    let held = fresh.parameters();

    let (from, to): (&dyn Module, &dyn Module) = (&trained, &fresh);
    from.save(folder.path().join("model.safetensors"))?;
    to.load(folder.path().join("model.safetensors"))?;

    trained.eval();
    fresh.eval();
    assert_eq!(fresh.forward(&x)?.value(), trained.forward(&x)?.value());
    assert_eq!(held[0].value(), trained.parameters()[0].value());
    assert_eq!(fresh.state_dict().tensor::<i64>("1.num_batches_tracked")?, Tensor::scalar(1));
    Ok(())
}

#[test]
fn a_state_dict_is_a_snapshot() -> Result<()> {
    let model = small_model(2)?;
    let (state, bytes) = (model.state_dict(), model.to_bytes()?);
    train_step(&model, &random_input([6, 3]))?;
    assert_ne!(model.to_bytes()?, bytes);
    model.load_state_dict(&state)?;
    assert_eq!(model.to_bytes()?, bytes);
    Ok(())
}

#[test]
fn a_failed_load_changes_nothing() -> Result<()> {
    let model = small_model(2)?;
    let before = model.to_bytes()?;
    let last = "3.bias";
    let faults: [(Spoil, ErrorKind); 6] = [
        (|state, name| state.insert(name, Tensor::<f32>::zeros([3])), ErrorKind::Shape),
        (|state, name| state.insert(name, Tensor::<i64>::zeros([2])), ErrorKind::DType),
        (|state, name| state.insert(name, Tensor::<bool>::zeros([2])), ErrorKind::DType),
        (|state, name| state.insert(name, Tensor::full([2], 1e300)), ErrorKind::DType),
        (|state, name| drop(state.remove(name)), ErrorKind::Format),
        (|state, name| state.insert(format!("{name}2"), Tensor::<f32>::zeros([2])), ErrorKind::Format),
    ];
    for (spoil, kind) in faults {
        let mut state = small_model(2)?.state_dict();
        spoil(&mut state, last);
        let error = model.load_bytes(&state.to_bytes()?).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert!(error.to_string().contains(last), "{error}");
        assert_eq!(model.to_bytes()?, before);
    }
    Ok(())
}

#[test]
fn a_partial_load_reports_what_it_skipped() -> Result<()> {
    let (source, model) = (small_model(10)?, small_model(2)?);
    let head = model.state_dict().nested("3").to_bytes()?;
    let mut state = source.state_dict();
    state.remove("0.bias");
    state.insert("extra", Tensor::<f32>::zeros([1]));

    let partial = LoadOptions::new().partial(true);
    let report = model.load_state_dict_with(&state, &partial)?;
    assert_eq!(report.missing, ["0.bias"]);
    assert_eq!(report.unexpected, ["extra"]);
    assert_eq!(report.misshapen[0], ("3.weight".into(), vec![2, 4], vec![10, 4]));
    assert_eq!(model.parameters()[0].value(), source.parameters()[0].value());
    assert_eq!(model.state_dict().nested("3").to_bytes()?, head);

    let nothing_fits = partial.rename_prefix("", "module.");
    assert_eq!(model.load_state_dict_with(&state, &nothing_fits).unwrap_err().kind(), ErrorKind::Format);
    Ok(())
}

#[test]
fn names_can_be_changed_or_ignored() -> Result<()> {
    let (source, model) = (small_model(2)?, small_model(2)?);
    let mut state = StateDict::new();
    state.nest("module", source.state_dict());
    state.insert("module.pooler.weight", Tensor::<f32>::zeros([1]));

    let options = LoadOptions::new().rename_prefix("module.", "").ignore(|name| name.starts_with("pooler."));
    assert_eq!(model.load_state_dict_with(&state, &options)?.ignored, ["module.pooler.weight"]);
    assert_eq!(model.to_bytes()?, source.to_bytes()?);

    let colliding = LoadOptions::new().rename(|_| "0.bias".into());
    assert_eq!(
        model.load_state_dict_with(&state, &colliding).unwrap_err().kind(),
        ErrorKind::InvalidParameter
    );
    Ok(())
}

#[test]
fn only_the_reserved_prefix_is_passed_over() -> Result<()> {
    let model = small_model(2)?;
    for (prefix, loads) in [(nn::RESERVED_PREFIX, true), ("gradines", false), ("0.gradine", false)] {
        let mut state = model.state_dict();
        state.nest(prefix, StateDict::from_iter([("step", Tensor::scalar(3i64))]));
        state.set_value("note", "values never count");
        assert_eq!(model.load_state_dict(&state).is_ok(), loads, "{prefix}");
    }
    Ok(())
}

#[test]
fn a_file_from_before_pytorch_counted_batches_loads() -> Result<()> {
    let (source, model) = (small_model(2)?, small_model(2)?);
    let mut state = source.state_dict();
    state.remove("1.num_batches_tracked").unwrap();
    model.load_state_dict(&state)?;
    assert_eq!(model.to_bytes()?, source.to_bytes()?);
    Ok(())
}

#[test]
fn tied_weights_are_saved_under_every_name_and_load_from_any() -> Result<()> {
    let source = tied_model()?;
    assert!(source.state_dict().names().eq(["0.weight", "1.weight"]));
    for dropped in ["0.weight", "1.weight"] {
        let (model, mut state) = (tied_model()?, source.state_dict());
        state.remove(dropped);
        model.load_state_dict(&state)?;
        assert_eq!(model.to_bytes()?, source.to_bytes()?);
    }

    let mut state = source.state_dict();
    state.insert("1.weight", Tensor::full([2, 2], f32::NAN));
    assert_eq!(source.load_state_dict(&state).unwrap_err().kind(), ErrorKind::Format);
    state.insert("0.weight", Tensor::full([2, 2], f32::NAN));
    source.load_state_dict(&state)
}

#[test]
fn a_value_too_large_for_the_saved_precision_keeps_the_old_file() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model.safetensors");
    let layer: Linear = Linear::new(2, 2)?;
    init::constant(layer.weight(), 1e5)?;
    layer.save(&path)?;
    assert_eq!(layer.save_as(&path, DType::F16).unwrap_err().kind(), ErrorKind::DType);
    assert_eq!(layer.save_as(&path, DType::I64).unwrap_err().kind(), ErrorKind::DType);
    assert_eq!(std::fs::read(&path)?, layer.to_bytes()?);
    Ok(())
}

#[test]
fn backward_after_a_load_uses_the_weights_that_forward_saw() -> Result<()> {
    let layer = Linear::from_parameters(Variable::parameter(Tensor::full([1, 2], 3.0)), None)?;
    let x: Variable = Variable::parameter(Tensor::ones([2]));
    let y = layer.forward(&x)?;
    layer.load_state_dict(&StateDict::from_iter([("weight", Tensor::<f32>::zeros([1, 2]))]))?;
    y.sum().backward()?;
    assert_eq!(x.grad().unwrap().to_vec(), [3.0, 3.0]);
    Ok(())
}

#[test]
fn a_copy_is_independent_and_has_the_buffers() -> Result<()> {
    let (source, copy, x) = (small_model(2)?, small_model(2)?, random_input([6, 3]));
    train_step(&source, &x)?;
    let bytes = source.to_bytes()?;
    copy.copy_from(&source)?;
    assert_eq!(copy.to_bytes()?, bytes);
    train_step(&copy, &x)?;
    assert_eq!(source.to_bytes()?, bytes);
    assert_eq!(copy.copy_from(&small_model(3)?).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn lerp_moves_floats_and_copies_counts() -> Result<()> {
    let (source, target): (BatchNorm1d, BatchNorm1d) = (BatchNorm1d::new(1)?, BatchNorm1d::new(1)?);
    source.forward(&input(&[1.0, 3.0], [2, 1]))?;
    init::constant(source.weight().unwrap(), 5.0)?;
    target.lerp_from(&source, 0.25)?;
    assert_close(&target.weight().unwrap().value(), &[2.0]);
    assert_close(&target.running_mean().unwrap().value(), &[0.05]);
    assert_eq!(target.state_dict().tensor::<i64>("num_batches_tracked")?.item()?, 1);
    assert_eq!(target.lerp_from(&source, f64::NAN).unwrap_err().kind(), ErrorKind::InvalidParameter);
    Ok(())
}

#[test]
fn lerp_moves_a_tied_weight_once() -> Result<()> {
    let (source, target) = (tied_model()?, tied_model()?);
    init::ones(&source.parameters()[0])?;
    init::zeros(&target.parameters()[0])?;
    target.lerp_from(&source, 0.5)?;
    assert_eq!(target.parameters()[0].value().to_vec(), [0.5; 4]);
    Ok(())
}
