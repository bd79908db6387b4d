//! Reading safetensors. Nothing is allocated for a claim until the file's length bears it out.

use std::io::Read;

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};

use super::{AnyTensor, CHUNK_ELEMENTS, MAX_HEADER_BYTES, StateDict};
use crate::{Element, Error, ErrorKind, Result, Tensor, bail, ensure};

const MAX_DIMS: usize = 64;

const PICKLE_ADVICE: &str = "this is a pickle from torch.save, which can run code and is never \
    loaded. Convert it with: python -c \"import torch, safetensors.torch as st; \
    st.save_file({k: v.contiguous().clone() for k, v in torch.load('model.pt', \
    map_location='cpu', weights_only=True).items()}, 'model.safetensors')\"";

pub(super) fn state_dict(file: &mut dyn Read, file_length: u64) -> Result<StateDict> {
    let header = header(file, file_length)?;
    let mut state = StateDict::new();
    state.metadata.extend(header.metadata().clone().into_iter().flatten());
    for name in header.offset_keys() {
        let info = header.info(&name).expect("the header has just listed this name");
        let tensor = tensor(file, info).map_err(|error| error.context(format!("tensor `{name}`")))?;
        state.insert(name, tensor);
    }
    Ok(state)
}

/// Parsing `Metadata` checks that the tensors follow each other and are as long as their shapes.
fn header(file: &mut dyn Read, file_length: u64) -> Result<Metadata> {
    ensure!(file_length >= 8, Format, "{file_length} bytes are too few for a safetensors file");
    let mut start = [0; 8];
    file.read_exact(&mut start)?;
    let header_length = u64::from_le_bytes(start);

    let data_length = (file_length - 8).checked_sub(header_length);
    let Some(data_length) = data_length.filter(|_| header_length <= MAX_HEADER_BYTES as u64) else {
        let is_pickle = matches!(start, [b'P', b'K', 3, 4, ..] | [0x80, 2..=5, ..]);
        ensure!(!is_pickle, Format, "{PICKLE_ADVICE}");
        bail!(
            Format,
            "not a safetensors file, or cut short: it has {file_length} bytes and claims a header \
             of {header_length} (the limit is {MAX_HEADER_BYTES})"
        );
    };

    let mut json = vec![0; header_length as usize];
    file.read_exact(&mut json)?;
    let header: Metadata = serde_json::from_slice(&json)
        .map_err(|cause| Error::new(ErrorKind::Format, format!("broken safetensors header: {cause}")))?;
    ensure!(
        header.data_len() as u64 == data_length,
        Format,
        "the header describes {} bytes of tensors, but the file holds {data_length}",
        header.data_len()
    );
    Ok(header)
}

fn tensor(file: &mut dyn Read, info: &TensorInfo) -> Result<AnyTensor> {
    let shape = info.shape.as_slice();
    ensure!(shape.len() <= MAX_DIMS, Format, "it has {} dims; the limit is {MAX_DIMS}", shape.len());
    // A dim of zero makes any other dims fit the file, however large.
    let extent = shape.iter().try_fold(1usize, |extent, &dim| extent.checked_mul(dim.max(1)));
    ensure!(
        !shape.contains(&0) || extent.is_some_and(|extent| extent <= i32::MAX as usize),
        Format,
        "the dims of the empty shape {shape:?} are too large"
    );

    match info.dtype {
        Dtype::F32 => elements(file, shape, f32::from_le_bytes),
        Dtype::F64 => elements(file, shape, f64::from_le_bytes),
        Dtype::F16 => elements(file, shape, f16::from_le_bytes),
        Dtype::BF16 => elements(file, shape, bf16::from_le_bytes),
        Dtype::I64 => elements(file, shape, i64::from_le_bytes),
        Dtype::U8 => elements(file, shape, u8::from_le_bytes),
        Dtype::BOOL => elements(file, shape, |[byte]| byte != 0),
        Dtype::I8 => elements(file, shape, |bytes| i64::from(i8::from_le_bytes(bytes))),
        Dtype::I16 => elements(file, shape, |bytes| i64::from(i16::from_le_bytes(bytes))),
        Dtype::I32 => elements(file, shape, |bytes| i64::from(i32::from_le_bytes(bytes))),
        Dtype::U16 => elements(file, shape, |bytes| i64::from(u16::from_le_bytes(bytes))),
        Dtype::U32 => elements(file, shape, |bytes| i64::from(u32::from_le_bytes(bytes))),
        other => bail!(DType, "{other} is not supported; save it as a 16, 32 or 64-bit float, or I64"),
    }
}

fn elements<T: Element, const SIZE: usize>(
    file: &mut dyn Read,
    shape: &[usize],
    decode: impl Fn([u8; SIZE]) -> T,
) -> Result<AnyTensor> {
    let tensor = Tensor::try_filled_by(shape, |values: &mut [T]| {
        let mut buffer = vec![[0; SIZE]; values.len().min(CHUNK_ELEMENTS)];
        for chunk in values.chunks_mut(CHUNK_ELEMENTS) {
            let bytes = &mut buffer[..chunk.len()];
            file.read_exact(bytes.as_flattened_mut())?;
            for (value, &bytes) in chunk.iter_mut().zip(&*bytes) {
                *value = decode(bytes);
            }
        }
        Ok(())
    })?;
    Ok(tensor.into())
}
