//! Named tensors, their safetensors files, and the one way that Gradine writes a file.

mod any_tensor;
mod atomic;
mod read;
mod state_dict;
mod write;

pub use any_tensor::AnyTensor;
pub use atomic::write_atomically;
pub use state_dict::StateDict;

/// The header entry that holds a file's text values, and so cannot name a tensor.
const METADATA_KEY: &str = "__metadata__";

/// Room for some 300,000 tensors. Parsing takes many times a header's size in memory.
const MAX_HEADER_BYTES: usize = 32 << 20;

/// How many elements are converted to or from bytes at a time.
const CHUNK_ELEMENTS: usize = 16 << 10;
