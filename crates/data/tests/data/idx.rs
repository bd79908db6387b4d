use data::{ErrorKind, Result, read_idx};

use crate::{assert_fails, file_of, gzip};

pub fn idx(shape: &[u32], values: &[u8]) -> Vec<u8> {
    let dims: Vec<u8> = shape.iter().flat_map(|dim| dim.to_be_bytes()).collect();
    [&[0, 0, 8, shape.len() as u8], dims.as_slice(), values].concat()
}

#[test]
fn plain_and_gzipped_files_give_the_same_tensor() -> Result<()> {
    let plain = idx(&[2, 1, 3], &[0, 1, 2, 253, 254, 255]);
    for contents in [gzip(&plain), plain] {
        let tensor = read_idx(file_of(contents))?;
        assert_eq!(tensor.shape(), [2, 1, 3]);
        assert_eq!(tensor.to_vec(), [0, 1, 2, 253, 254, 255]);
    }
    Ok(())
}

#[test]
fn a_header_must_match_the_file() {
    for (plain, phrase) in [
        (idx(&[4], &[1, 2, 3]), "describes 4 bytes"),
        (idx(&[2], &[1, 2, 3]), "holds more"),
        (idx(&[u32::MAX, 1000], &[1]), "holds at most"),
        (idx(&[u32::MAX; 3], &[1]), "too large"),
        (idx(&[0, u32::MAX, u32::MAX], &[]), "too large"),
        (vec![0, 0, 8, 3, 0], "cut short"),
        (b"<html>".to_vec(), "not an IDX file"),
    ] {
        assert_fails(read_idx(file_of(gzip(&plain))), ErrorKind::Format, &[phrase]);
        assert_fails(read_idx(file_of(plain)), ErrorKind::Format, &[phrase]);
    }
}

#[test]
fn other_faults_are_named() {
    assert_fails(read_idx(file_of([0, 0, 0x0d, 0, 0, 0, 0, 0])), ErrorKind::DType, &["0x0d"]);
    assert_fails(read_idx("absent.idx"), ErrorKind::Io, &["absent.idx"]);

    let mut damaged = gzip(idx(&[3], &[1, 2, 3]));
    let checksum = damaged.len() - 8;
    damaged[checksum] ^= 1;
    assert_fails(read_idx(file_of(damaged)), ErrorKind::Format, &["gzip"]);
}

#[test]
fn a_gzip_bomb_with_padding_is_refused() {
    let mebibyte = gzip(vec![0; 1 << 20]);
    let padding = gzip((0..=255).collect::<Vec<u8>>()).repeat(4000);
    let bomb = [gzip(idx(&[200 << 20], &[])), mebibyte.repeat(200), padding].concat();
    assert_fails(read_idx(file_of(bomb)), ErrorKind::Format, &["expands past the limit"]);
}
