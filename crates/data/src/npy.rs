//! NumPy's `.npy` files.

use std::io::{Read, Write};
use std::path::Path;

use npyz::{AutoSerialize, Deserialize, NpyFile, NpyHeader, Order, TypeChar, WriterBuilder};
use tensor_core::{AnyTensor, Device, Element, Result, Tensor, bail, ensure, f16, write_atomically};

use crate::source::{Source, claimed_bytes, read_error};

/// NumPy's own limit.
const MAX_HEADER_BYTES: usize = 10_000;

/// Reads an array that `numpy.save` wrote, in either byte order and either memory order.
///
/// Integers of 8, 16 and 32 bits that have no tensor type here are widened to `i64`. Other foreign
/// types are a `DType` error, and an array of Python objects is never unpickled.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("x.npy");
/// data::write_npy(&path, &tensor_core::Tensor::from_vec(vec![0.5f64, 2.0], [2, 1])?)?;
/// let x = data::read_npy(&path)?.to_float::<f32>()?;
/// assert_eq!(x.shape(), [2, 1]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn read_npy(path: impl AsRef<Path>) -> Result<AnyTensor> {
    Source::read_file(path.as_ref(), |mut source| {
        let header = read_header(&mut source.bytes)?;
        let npyz::DType::Plain(stored) = header.dtype() else { bail!(DType, "{NOT_NUMBERS}") };
        match (stored.type_char(), stored.num_bytes()) {
            (TypeChar::Float, Some(2)) => read_as::<f16, f16>(header, source),
            (TypeChar::Float, Some(4)) => read_as::<f32, f32>(header, source),
            (TypeChar::Float, Some(8)) => read_as::<f64, f64>(header, source),
            (TypeChar::Int, Some(1)) => read_as::<i8, i64>(header, source),
            (TypeChar::Int, Some(2)) => read_as::<i16, i64>(header, source),
            (TypeChar::Int, Some(4)) => read_as::<i32, i64>(header, source),
            (TypeChar::Int, Some(8)) => read_as::<i64, i64>(header, source),
            (TypeChar::Uint, Some(1)) => read_as::<u8, u8>(header, source),
            (TypeChar::Uint, Some(2)) => read_as::<u16, i64>(header, source),
            (TypeChar::Uint, Some(4)) => read_as::<u32, i64>(header, source),
            (TypeChar::Bool, _) => read_as::<bool, bool>(header, source),
            _ => bail!(DType, "{NOT_NUMBERS}, got '{stored}'"),
        }
    })
}

const NOT_NUMBERS: &str = "expected a plain array of floats, booleans, or integers that fit i64";

/// `npyz` allocates whatever length a header claims, recurses into its brackets and multiplies its
/// dims unchecked, so all three are checked first.
fn read_header(file: &mut impl Read) -> Result<NpyHeader> {
    let mut bytes = Vec::new();
    let mut read_more = |count: usize| -> Result<Vec<u8>> {
        let mut more = vec![0; count];
        file.read_exact(&mut more).map_err(read_error)?;
        bytes.extend(&more);
        Ok(more)
    };
    let start = read_more(8)?;
    ensure!(start.starts_with(b"\x93NUMPY"), Format, "not an .npy file (unzip an .npz file first)");
    let length_field = read_more(if start[6] == 1 { 2 } else { 4 })?;
    let length = length_field.iter().rfold(0, |length, &byte| length << 8 | usize::from(byte));
    ensure!(
        length <= MAX_HEADER_BYTES,
        Format,
        "the header claims {length} bytes, and the limit is {MAX_HEADER_BYTES}"
    );

    let text = String::from_utf8_lossy(&read_more(length)?).into_owned();
    ensure!(!text.contains('['), DType, "{NOT_NUMBERS}, got records with named fields");
    let Some(shape) = shape_in(&text) else { bail!(Format, "the header has no valid shape") };
    claimed_bytes(&shape, 1)?;
    NpyHeader::from_reader(bytes.as_slice()).map_err(read_error)
}

/// The header's one tuple, if there are no brackets besides it and those of the dict.
fn shape_in(header: &str) -> Option<Vec<usize>> {
    let (dims, _) = header.split_once('(')?.1.split_once(')')?;
    let dims = dims.split(',').map(str::trim).filter(|dim| !dim.is_empty());
    let shape = dims.map(|dim| dim.parse().ok()).collect();
    if header.matches(['(', '{']).count() == 2 { shape } else { None }
}

fn read_as<Stored, T>(header: NpyHeader, source: Source) -> Result<AnyTensor>
where
    Stored: Deserialize,
    T: Element + From<Stored>,
{
    // An array in Fortran order is the transpose of one in C order.
    let is_transposed = header.order() == Order::Fortran;
    let mut shape: Vec<usize> = header.shape().iter().map(|&dim| dim as usize).collect();
    if is_transposed {
        shape.reverse();
    }

    let bytes = source.read_rest(claimed_bytes(&shape, size_of::<Stored>())?)?;
    let Ok(stored) = NpyFile::with_header(header, bytes.as_slice()).data::<Stored>() else {
        bail!(DType, "{NOT_NUMBERS}");
    };
    let mut tensor = Tensor::try_filled_by(&shape, |values: &mut [T]| {
        for (value, stored) in values.iter_mut().zip(stored) {
            *value = stored.map_err(read_error)?.into();
        }
        Ok(())
    })?;
    for dim in (0..shape.len() as isize / 2).filter(|_| is_transposed) {
        tensor = tensor.transpose(dim, -1 - dim)?;
    }
    Ok(tensor.into())
}

/// Writes a tensor for `numpy.load`, whole or not at all. NumPy has no `bf16`: cast that first.
pub fn write_npy<T: Element>(path: impl AsRef<Path>, tensor: &Tensor<T>) -> Result<()> {
    write_atomically(path, |file| match AnyTensor::from(tensor.to_device(Device::Cpu)?) {
        AnyTensor::F16(tensor) => write_elements(&tensor, file),
        AnyTensor::F32(tensor) => write_elements(&tensor, file),
        AnyTensor::F64(tensor) => write_elements(&tensor, file),
        AnyTensor::I64(tensor) => write_elements(&tensor, file),
        AnyTensor::U8(tensor) => write_elements(&tensor, file),
        AnyTensor::Bool(tensor) => write_elements(&tensor, file),
        other => bail!(DType, "NumPy has no {} type; cast the tensor to f32", other.dtype()),
    })
}

fn write_elements<T: Element + AutoSerialize>(tensor: &Tensor<T>, file: &mut dyn Write) -> Result<()> {
    let shape: Vec<u64> = tensor.shape().iter().map(|&dim| dim as u64).collect();
    let options = npyz::WriteOptions::<T>::new().default_dtype().shape(&shape);
    let mut writer = options.writer(file).begin_nd()?;
    writer.extend(tensor.to_vec())?;
    Ok(writer.finish()?)
}
