//! Transformations that are fitted on the training rows, and saved with the model.

mod categories;
mod columns;
mod feature;
mod imputer;
mod preprocessor;
mod recipe;
mod scaler;
mod target;

pub use categories::CategoryEncoder;
pub use imputer::{Imputation, Imputer};
pub use preprocessor::Preprocessor;
pub use recipe::PreprocessorBuilder;
pub use scaler::{Scaler, Scaling};
pub use target::Task;
use tensor_core::{Result, StateDict, ensure};

/// Stores `items` as `key.0`, `key.1` and so on, and their number as `key.count`.
fn save_list(state: &mut StateDict, key: &str, items: impl ExactSizeIterator<Item = StateDict>) {
    state.set_value(format!("{key}.count"), items.len());
    for (index, item) in items.enumerate() {
        state.nest(&format!("{key}.{index}"), item);
    }
}

fn load_list<T>(state: &StateDict, key: &str, load: fn(&StateDict) -> Result<T>) -> Result<Vec<T>> {
    let load_item = |index| {
        let key = format!("{key}.{index}");
        load(&state.nested(&key)).map_err(|error| error.context(key))
    };
    (0..state.value::<usize>(&format!("{key}.count"))?).map(load_item).collect()
}

fn finite_value(state: &StateDict, key: &str) -> Result<f64> {
    let value: f64 = state.value(key)?;
    ensure!(value.is_finite(), Format, "value `{key}` must be finite, got {value}");
    Ok(value)
}
