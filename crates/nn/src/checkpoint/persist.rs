//! A model's files.

use std::path::Path;

use tensor_core::{StateDict, ensure};

use super::entry::convert;
use super::{LoadOptions, LoadReport, gather};
use crate::{DType, Float, Parameters, Result};

/// Saving to and loading from a path. Everything that implements [`Parameters`] has these methods.
///
/// They are a trait apart so that they can take any kind of path and still work on a `dyn Module`.
pub trait Persist<T: Float = f32>: Parameters<T> {
    /// Writes the [`state_dict`](Parameters::state_dict) as a safetensors file that PyTorch can load.
    ///
    /// It returns once the file is on the disk. If it fails or is killed, the old file stays.
    fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        gather(self)?.save(path)
    }

    /// [`save`](Self::save), with the floats in another precision. A value too large for it is an error.
    fn save_as(&self, path: impl AsRef<Path>, dtype: DType) -> Result<()> {
        ensure!(dtype.is_float(), DType, "save_as: expected a float type, got {dtype}");
        let mut state = StateDict::new();
        for (name, tensor) in gather(self)?.iter() {
            let converted =
                if tensor.dtype().is_float() { convert(tensor, dtype) } else { Ok(tensor.clone()) };
            state.insert(name, converted.map_err(|error| error.context(format_args!("save_as: `{name}`")))?);
        }
        state.save(path)
    }

    /// Reads a safetensors file, by the rules of [`load_state_dict`](Parameters::load_state_dict).
    fn load(&self, path: impl AsRef<Path>) -> Result<()> {
        self.load_with(path, &LoadOptions::new()).map(drop)
    }

    /// [`load`](Self::load), for a file with other names or only some of the tensors.
    fn load_with(&self, path: impl AsRef<Path>, options: &LoadOptions) -> Result<LoadReport> {
        let path = path.as_ref();
        self.load_state_dict_with(&StateDict::load(path)?, options)
            .map_err(|error| error.context(path.display()))
    }
}

impl<T: Float, M: Parameters<T> + ?Sized> Persist<T> for M {}
