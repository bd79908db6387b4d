use std::path::{Path, PathBuf};

use data::{ErrorKind, Result, read_npy, write_npy};
use tensor_core::{DType, Tensor, bf16};

use crate::{assert_fails, file_of};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/{name}.npy"))
}

/// A file of one `f32`, whatever it claims.
pub fn with_shape(shape: &str) -> Vec<u8> {
    let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n");
    let length = (header.len() as u16).to_le_bytes();
    [b"\x93NUMPY\x01\x00".as_slice(), &length, header.as_bytes(), &[0; 4]].concat()
}

#[test]
fn numpys_layouts_all_give_the_same_values() -> Result<()> {
    let expected = Tensor::from_vec((0..24).collect::<Vec<i64>>(), [2, 3, 4])?;
    for (name, dtype) in [
        ("f32", DType::F32),
        ("f16", DType::F16),
        ("f64_big_endian", DType::F64),
        ("i32_fortran", DType::I64),
    ] {
        let tensor = read_npy(fixture(name))?;
        assert_eq!((tensor.dtype(), &tensor.cast()), (dtype, &expected), "{name}");
    }
    assert_eq!(read_npy(fixture("bool_scalar"))?.typed()?, Tensor::from_vec(vec![true], [])?);
    Ok(())
}

#[test]
fn views_scalars_and_empty_tensors_are_written_as_they_read() -> Result<()> {
    let file = file_of("");
    let view = Tensor::from_vec(vec![1u8, 2, 3, 4, 5, 6], [2, 3])?.transpose(0, 1)?;
    for tensor in [Tensor::from_vec(vec![7], [])?, Tensor::zeros([0, 2]), view] {
        write_npy(&file, &tensor)?;
        assert_eq!(read_npy(&file)?.typed::<u8>()?, tensor);
    }
    assert_fails(write_npy(&file, &Tensor::<bf16>::zeros([1])), ErrorKind::DType, &["bf16"]);
    assert_fails(write_npy("absent/x.npy", &Tensor::<u8>::zeros([1])), ErrorKind::Io, &["absent/x.npy"]);
    assert!(std::fs::read(&file)?.ends_with(&[1, 4, 2, 5, 3, 6]));
    Ok(())
}

#[test]
fn objects_and_records_are_refused() {
    assert_fails(read_npy(fixture("objects")), ErrorKind::DType, &["|O"]);
    assert_fails(read_npy(fixture("records")), ErrorKind::DType, &["named fields"]);
}

#[test]
fn false_claims_are_refused() {
    assert!(read_npy(file_of(with_shape("(1,)"))).is_ok());
    for (contents, phrase) in [
        (with_shape("(4294967296, 4294967296)"), "too large"),
        (with_shape("(0, 4294967296, 4294967296)"), "too large"),
        (with_shape(&"(".repeat(5000)), "no valid shape"),
    ] {
        assert_fails(read_npy(file_of(contents)), ErrorKind::Format, &[phrase]);
    }
}
