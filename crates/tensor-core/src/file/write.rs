//! Writing safetensors. The crate's own writer orders metadata at random, so it is not used.

use std::cmp::Reverse;
use std::io::Write;

use half::{bf16, f16};
use safetensors::Dtype;
use serde_json::{Map, Value, json};

use super::{AnyTensor, CHUNK_ELEMENTS, MAX_HEADER_BYTES, METADATA_KEY, StateDict};
use crate::{DType, Device, Element, Result, Tensor, ensure};

pub(super) fn state_dict(state: &StateDict, file: &mut dyn Write) -> Result<()> {
    // With the widest types first, every tensor is aligned for readers that map the file.
    let mut tensors: Vec<_> = state.iter().collect();
    tensors.sort_by_key(|(_, tensor)| Reverse(stored_type(tensor.dtype()).bitsize()));

    let header = header(state, &tensors)?;
    file.write_all(&(header.len() as u64).to_le_bytes())?;
    file.write_all(&header)?;
    tensors.into_iter().try_for_each(|(_, tensor)| match tensor {
        AnyTensor::F32(tensor) => elements(tensor, f32::to_le_bytes, file),
        AnyTensor::F64(tensor) => elements(tensor, f64::to_le_bytes, file),
        AnyTensor::F16(tensor) => elements(tensor, f16::to_le_bytes, file),
        AnyTensor::Bf16(tensor) => elements(tensor, bf16::to_le_bytes, file),
        AnyTensor::I64(tensor) => elements(tensor, i64::to_le_bytes, file),
        AnyTensor::U8(tensor) => elements(tensor, u8::to_le_bytes, file),
        AnyTensor::Bool(tensor) => elements(tensor, |flag| [u8::from(flag)], file),
    })
}

fn header(state: &StateDict, tensors: &[(&str, &AnyTensor)]) -> Result<Vec<u8>> {
    let mut entries = Map::new();
    if !state.metadata.is_empty() {
        entries.insert(METADATA_KEY.into(), json!(state.metadata));
    }
    let mut start = 0;
    for &(name, tensor) in tensors {
        ensure!(name != METADATA_KEY, InvalidParameter, "a tensor cannot be named `{name}`");
        let (dtype, shape) = (stored_type(tensor.dtype()), tensor.shape());
        let end = start + shape.iter().product::<usize>() * (dtype.bitsize() / 8);
        let entry = json!({ "dtype": dtype, "shape": shape, "data_offsets": [start, end] });
        entries.insert(name.into(), entry);
        start = end;
    }

    let mut header = Value::Object(entries).to_string().into_bytes();
    header.resize(header.len().next_multiple_of(8), b' ');
    ensure!(
        header.len() <= MAX_HEADER_BYTES,
        InvalidParameter,
        "the names and values take {} bytes, and the limit is {MAX_HEADER_BYTES}",
        header.len()
    );
    Ok(header)
}

fn stored_type(dtype: DType) -> Dtype {
    match dtype {
        DType::F32 => Dtype::F32,
        DType::F64 => Dtype::F64,
        DType::F16 => Dtype::F16,
        DType::Bf16 => Dtype::BF16,
        DType::I64 => Dtype::I64,
        DType::U8 => Dtype::U8,
        DType::Bool => Dtype::BOOL,
    }
}

/// Writes in row-major order, whatever the tensor's strides are.
fn elements<T: Element, const SIZE: usize>(
    tensor: &Tensor<T>,
    encode: impl Fn(T) -> [u8; SIZE],
    file: &mut dyn Write,
) -> Result<()> {
    let tensor = tensor.to_device(Device::Cpu)?.try_contiguous()?;
    let values = tensor.as_slice().expect("a contiguous tensor on the CPU is a slice");
    let mut bytes = Vec::new();
    for chunk in values.chunks(CHUNK_ELEMENTS) {
        bytes.clear();
        bytes.extend(chunk.iter().map(|&value| encode(value)));
        file.write_all(bytes.as_flattened())?;
    }
    Ok(())
}
