//! Runs an embedded model where there are no files, threads or clock, and holds it to PyTorch's results.

use data::{Preprocessor, Table};
use nn::prelude::*;

const MODEL: &[u8] = include_bytes!("../../../crates/train/tests/fixtures/model_v1.safetensors");
const HOMES: &[u8] = include_bytes!("../../../crates/train/tests/fixtures/model_v1.csv");
/// Enough copies of the rows for the kernels to want threads.
const COPIES: usize = 10_000;

fn main() -> Result<()> {
    let model: Sequential = Sequential::new()
        .add_layer(Linear::new(3, 8)?)
        .add_layer(BatchNorm1d::new(8)?)
        .add_layer(Relu)
        .add_layer(Dropout::new(0.2)?)
        .add_layer(Linear::new(8, 1)?);
    let state = StateDict::from_bytes(MODEL)?;
    model.load_state_dict(&state)?;
    model.eval();
    let preprocessor = Preprocessor::from_state_dict(&state.nested("gradine.preprocessor"))?;

    let homes = Table::from_csv(HOMES)?;
    let inputs = preprocessor.features::<f32>(&homes)?.tile([COPIES, 1])?;
    let expected = preprocessor.regression_targets::<f32>(&homes)?.tile([COPIES, 1])?;
    for threads in [1, 2] {
        tensor_core::set_num_threads(threads);
        let outputs = model.forward(&inputs.clone().into())?.value();
        assert!(outputs.shape() == expected.shape() && outputs.allclose(&expected, 0.0, 1e-5)?);
    }
    Ok(())
}
