//! Changes to a safetensors file that get past its first checks.
//!
//! Nearly every change of raw bytes breaks the header's length, or its JSON.

use libfuzzer_sys::fuzzer_mutate;
use tensor_core::{DType, Generator, StateDict, Tensor};

const DTYPES: [DType; 7] =
    [DType::F32, DType::F64, DType::F16, DType::Bf16, DType::I64, DType::U8, DType::Bool];
const SIZES: [usize; 6] = [0, 1, 2, 3, 5, 8];
const EXTREMES: [&str; 12] = [
    "0",
    "1",
    "-1",
    "2147483648",
    "4294967296",
    "9223372036854775807",
    "18446744073709551614",
    "18446744073709551615",
    "1e308",
    "5e-324",
    "inf",
    "NaN",
];

/// The body of a `fuzz_mutator!`.
pub fn mutate(buffer: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let (file, mut random) = (&buffer[..size], Generator::new(seed.into()));
    let changed = match random.next_u64() % 6 {
        0 => None,
        1 => change_header(file),
        2 | 3 => change_value(file, &mut random),
        _ => change_tensor(file, &mut random),
    };
    match changed.filter(|changed| changed.len() <= max_size) {
        Some(changed) => {
            buffer[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => fuzzer_mutate(buffer, size, max_size),
    }
}

fn change_header(file: &[u8]) -> Option<Vec<u8>> {
    let (length, rest) = file.split_first_chunk()?;
    let (header, tensors) = rest.split_at_checked(usize::from_le_bytes(*length))?;
    let header = mutated(header);
    Some([&header.len().to_le_bytes(), header.as_slice(), tensors].concat())
}

fn change_value(file: &[u8], random: &mut Generator) -> Option<Vec<u8>> {
    let mut state = StateDict::from_bytes(file).ok()?;
    let (key, old) = pick(state.metadata().clone(), random)?;
    let other = String::from_utf8_lossy(&mutated(old.as_bytes())).into_owned();
    state.set_value(key, pick([pick(EXTREMES, random)?, &other], random)?);
    state.to_bytes().ok()
}

fn change_tensor(file: &[u8], random: &mut Generator) -> Option<Vec<u8>> {
    let mut state = StateDict::from_bytes(file).ok()?;
    let name = pick(state.names(), random)?.to_owned();
    let old = state.remove(&name)?;
    let mut shape = old.shape().to_vec();
    match random.next_u64() % 5 {
        0 => return state.to_bytes().ok(),
        1 => drop(shape.pop()),
        2 => shape.insert(0, pick(SIZES, random)?),
        3 => *shape.first_mut()? = pick(SIZES, random)?,
        _ => {}
    }
    if shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size))? > file.len() {
        return None;
    }
    let value: f64 = pick(EXTREMES, random)?.parse().ok()?;
    let dtype = pick([old.dtype(), pick(DTYPES, random)?], random)?;
    state.insert(name, tensor_core::AnyTensor::from(Tensor::full(shape, value)).to_dtype(dtype));
    state.to_bytes().ok()
}

fn mutated(bytes: &[u8]) -> Vec<u8> {
    let mut room = [bytes, &[0; 32]].concat();
    let max_size = room.len();
    let size = fuzzer_mutate(&mut room, bytes.len(), max_size);
    room.truncate(size);
    room
}

fn pick<T>(items: impl IntoIterator<Item = T>, random: &mut Generator) -> Option<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    let index = (random.next_u64() as usize).checked_rem(items.len())?;
    Some(items.swap_remove(index))
}
