//! The IDX format of MNIST and its kin.

use std::io::Read;
use std::path::Path;

use tensor_core::{Result, Tensor, ensure};

use crate::source::{Source, claimed_bytes, read_error};

const UNSIGNED_BYTE: u8 = 0x08;

/// Reads an IDX file of bytes, plain or gzipped, with the shape that it states.
///
/// ```no_run
/// let images = data::read_idx("mnist/train-images-idx3-ubyte.gz")?;
/// assert_eq!(images.shape(), [60_000, 28, 28]);
/// let pixels = images.cast::<f32>() / 255.0;
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn read_idx(path: impl AsRef<Path>) -> Result<Tensor<u8>> {
    Source::read_file(path.as_ref(), |mut source| {
        let shape = read_shape(&mut source.bytes)?;
        Tensor::from_vec(source.read_rest(claimed_bytes(&shape, 1)?)?, shape)
    })
}

fn read_shape(file: &mut impl Read) -> Result<Vec<usize>> {
    let mut read_word = || {
        let mut word = [0; 4];
        file.read_exact(&mut word).map(|()| word).map_err(read_error)
    };
    let magic @ [_, _, element_type, dims] = read_word()?;
    ensure!(
        matches!(magic, [0, 0, 0x08 | 0x09 | 0x0b..=0x0e, _]),
        Format,
        "not an IDX file: it starts with the bytes {magic:02x?}"
    );
    ensure!(
        element_type == UNSIGNED_BYTE,
        DType,
        "expected IDX data of unsigned bytes (type 0x08), got type {element_type:#04x}"
    );
    (0..dims).map(|_| Ok(u32::from_be_bytes(read_word()?) as usize)).collect()
}
