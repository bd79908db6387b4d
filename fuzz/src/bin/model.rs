//! A file of weights or of preprocessing is refused, or can be used and saved again.

#![no_main]

use data::{Preprocessor, Table};
use fuzz::accepted;
use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use nn::LoadOptions;
use nn::prelude::*;
use tensor_core::StateDict;

fuzz_target!(|file: &[u8]| {
    if let Some(state) = accepted(StateDict::from_bytes(file)) {
        check_weights(&state).unwrap();
        for state in [state.nested("gradine.preprocessor"), state] {
            if let Some(preprocessor) = accepted(Preprocessor::from_state_dict(&state)) {
                check_preprocessor(&preprocessor).unwrap();
            }
        }
    }
});

fuzz_mutator!(|buffer: &mut [u8], size: usize, max_size: usize, seed: u32| {
    fuzz::safetensors::mutate(buffer, size, max_size, seed)
});

fn check_weights(state: &StateDict) -> Result<()> {
    let bytes = state.to_bytes()?;
    assert_eq!(StateDict::from_bytes(&bytes)?.to_bytes()?, bytes);

    let model = fuzz::model()?;
    let before = model.to_bytes()?;
    match model.load_state_dict_with(state, &LoadOptions::new().partial(true)) {
        Ok(_) => drop(model.forward(&Variable::constant(Tensor::randn([4, 3])))?),
        Err(_) => assert_eq!(model.to_bytes()?, before, "a failed load changes nothing"),
    }
    Ok(())
}

fn check_preprocessor(preprocessor: &Preprocessor) -> Result<()> {
    assert_eq!(&Preprocessor::from_bytes(&preprocessor.to_bytes()?)?, preprocessor);
    let table = Table::from_csv("area,view,price,kind\n40,sea,310.5,flat\n,road,150.5,house\n")?;
    if let Ok(inputs) = preprocessor.features::<f32>(&table) {
        assert_eq!(inputs.shape(), [2, preprocessor.feature_names().len()]);
        assert!(inputs.to_vec().iter().all(|input| input.is_finite()));
    }
    if let Ok(classes) = preprocessor.class_targets(&table) {
        preprocessor.decode_classes(&classes)?;
    }
    if let Ok(targets) = preprocessor.regression_targets::<f64>(&table) {
        preprocessor.decode_values(&targets)?;
    }
    Ok(())
}
