//! State dicts, safetensors files and atomic writes.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use tensor_core::{DType, ErrorKind, Result, StateDict, Tensor, bail, write_atomically};

const FROM_PYTORCH: &[u8] = include_bytes!("../fixtures/dtypes.safetensors");

fn file_with(header: &str, data: &[u8]) -> Vec<u8> {
    [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat()
}

fn file_names(folder: &tempfile::TempDir) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn every_dtype_from_pytorch_loads_and_survives_a_round_trip() -> Result<()> {
    let loaded = StateDict::from_bytes(FROM_PYTORCH)?;
    let misaligned = [&[0], loaded.to_bytes()?.as_slice()].concat();
    for state in [loaded, StateDict::from_bytes(&misaligned[1..])?] {
        let floats = [("float32", DType::F32), ("float64", DType::F64), ("float16", DType::F16)];
        let others = [("bfloat16", DType::Bf16), ("uint8", DType::U8)];
        let integers = ["int64", "int32", "int16", "int8"].map(|name| (name, DType::I64));
        for (name, dtype) in floats.into_iter().chain(others).chain(integers) {
            let tensor = state.get(name).unwrap();
            assert_eq!((tensor.dtype(), tensor.shape()), (dtype, &[2, 3][..]), "{name}");
            assert_eq!(tensor.cast::<f64>().to_vec(), [0.0, 1.0, 2.0, 3.0, 4.0, 5.0], "{name}");
        }
        assert_eq!(state.tensor::<bool>("bool")?.to_vec(), [false, true, true, true, true, true]);
        assert_eq!(state.tensor::<i64>("scalar")?, Tensor::from_vec(vec![-7], [])?);
        assert_eq!(state.tensor::<f32>("empty")?.shape(), [0, 3]);
        assert_eq!(state.value::<String>("format")?, "pt");
    }
    Ok(())
}

#[test]
fn a_view_is_saved_in_row_major_order() -> Result<()> {
    let view = Tensor::from_vec(vec![1u8, 2, 3, 4, 5, 6], [2, 3])?.transpose(0, 1)?;
    let bytes = StateDict::from_iter([("t", view)]).to_bytes()?;
    assert!(bytes.ends_with(&[1, 4, 2, 5, 3, 6]));
    assert_eq!(StateDict::from_bytes(&bytes)?.tensor::<u8>("t")?.shape(), [3, 2]);
    Ok(())
}

#[test]
fn values_are_exact_and_bytes_do_not_depend_on_the_order_of_insertion() -> Result<()> {
    let values = [0.1 + 0.2, f64::MIN_POSITIVE, f64::MAX, -0.0, f64::INFINITY];
    let (mut forwards, mut backwards) = (StateDict::new(), StateDict::new());
    for index in 0..5 {
        forwards.set_value(index.to_string(), values[index]);
        backwards.set_value((4 - index).to_string(), values[4 - index]);
    }
    assert_eq!(forwards.to_bytes()?, backwards.to_bytes()?);

    forwards.set_value("step", u64::MAX);
    let loaded = StateDict::from_bytes(&forwards.to_bytes()?)?;
    assert_eq!(loaded.value::<u64>("step")?, u64::MAX);
    for (index, value) in values.iter().enumerate() {
        assert_eq!(loaded.value::<f64>(&index.to_string())?.to_bits(), value.to_bits());
    }
    assert_eq!(loaded.value::<u8>("step").unwrap_err().kind(), ErrorKind::Format);
    Ok(())
}

#[test]
fn a_prefix_takes_only_its_own_names() -> Result<()> {
    let names = ["model.a", "model.b.c", "model", "model2.a", "models.a"];
    let state = StateDict::from_iter(names.map(|name| (name, Tensor::<f32>::zeros([1]))));
    assert_eq!(state.nested("model").names().collect::<Vec<_>>(), ["a", "b.c"]);
    Ok(())
}

#[test]
fn a_pickle_gets_the_line_that_converts_it() {
    let zipped = include_bytes!("../fixtures/pickle.pt");
    for pickle in [zipped.as_slice(), b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19."] {
        let error = StateDict::from_bytes(pickle).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Format);
        assert!(error.to_string().contains("save_file("), "{error}");
    }
}

#[test]
fn false_claims_are_refused() {
    let entry = |dtype: &str, shape: &str, start: u64, end: u64| {
        format!(r#""t{start}":{{"dtype":"{dtype}","shape":{shape},"data_offsets":[{start},{end}]}}"#)
    };
    let alone = |entry: String, data: &[u8]| file_with(&format!("{{{entry}}}"), data);
    let eighth = u64::MAX / 8;
    let to_the_end_of_memory: Vec<_> =
        (0..8).map(|part| entry("U8", &format!("[{eighth}]"), part * eighth, (part + 1) * eighth)).collect();
    for file in [
        u64::MAX.to_le_bytes().to_vec(),
        alone(entry("F32", "[1000000000000]", 0, 4_000_000_000_000), &[0; 4]),
        alone(entry("F32", "[0,18446744073709551615]", 0, 0), &[]),
        alone(entry("F32", "[2]", 0, 4), &[0; 4]),
        alone(entry("U8", &format!("{:?}", [1; 65]), 0, 1), &[0]),
        alone(to_the_end_of_memory.join(","), &[]),
    ] {
        assert_eq!(StateDict::from_bytes(&file).unwrap_err().kind(), ErrorKind::Format);
    }
    let complex = alone(entry("C64", "[1]", 0, 8), &[0; 8]);
    assert_eq!(StateDict::from_bytes(&complex).unwrap_err().kind(), ErrorKind::DType);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn a_file_cut_anywhere_is_a_format_error(length in 0..FROM_PYTORCH.len()) {
        let error = StateDict::from_bytes(&FROM_PYTORCH[..length]).unwrap_err();
        prop_assert_eq!(error.kind(), ErrorKind::Format);
    }
}

#[test]
fn a_failed_write_keeps_the_old_file_and_leaves_nothing() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("model");
    fs::write(&path, "old")?;
    let failure = write_atomically(&path, |file| {
        file.write_all(&[0; 100_000])?;
        bail!(Io, "no space left")
    });
    assert!(failure.unwrap_err().to_string().contains(path.to_str().unwrap()));
    assert_eq!(fs::read_to_string(&path)?, "old");
    assert_eq!(file_names(&folder), ["model"]);

    let error = StateDict::new().save(folder.path().join("absent/model")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(error.to_string().contains("absent/model"), "{error}");
    Ok(())
}

#[test]
fn abandoned_drafts_are_removed_and_live_ones_are_not() -> Result<()> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(".gradine-killed.partial"), "half")?;
    let outer = folder.path().join("outer");
    write_atomically(&outer, |file| {
        file.write_all(b"whole")?;
        StateDict::new().save(folder.path().join("inner"))
    })?;
    assert_eq!(fs::read_to_string(outer)?, "whole");
    assert_eq!(file_names(&folder).len(), 2);
    Ok(())
}

#[cfg(unix)]
#[test]
fn permissions_and_links_are_as_a_plain_write_leaves_them() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir()?;
    let [plain, saved, link] = ["plain", "saved", "link"].map(|name| folder.path().join(name));
    fs::write(&plain, "")?;
    StateDict::new().save(&saved)?;
    assert_eq!(fs::metadata(&saved)?.permissions(), fs::metadata(&plain)?.permissions());

    fs::set_permissions(&saved, fs::Permissions::from_mode(0o600))?;
    symlink(&saved, &link)?;
    write_atomically(&link, |file| Ok(file.write_all(b"new")?))?;
    assert_eq!(fs::read_to_string(&saved)?, "new");
    assert_eq!(fs::metadata(&saved)?.permissions().mode() & 0o777, 0o600);

    fs::remove_file(&saved)?;
    write_atomically(&link, |file| Ok(file.write_all(b"anew")?))?;
    assert_eq!(fs::read_to_string(&saved)?, "anew");
    Ok(())
}
