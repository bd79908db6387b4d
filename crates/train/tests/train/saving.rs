//! A save that the system refuses gives an error with the path, and keeps the old file.
//!
//! Each fault is set up for a child process, in a way that needs no privileges and holds for root.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use data::{Preprocessor, Table};
use nn::prelude::*;
use train::{Every, Flow, History};

use crate::assert_fails;
use crate::resume::Recipe;

/// Set in the child process, to the folder that it saves in.
const FOLDER: &str = "GRADINE_TEST_FOLDER";
const NOBODY: u32 = 65534;

type Save = fn(&Path, usize) -> Result<()>;

/// Each kind of file, with contents that depend on a number of epochs and are over 512 bytes.
const SAVES: [(&str, Save); 6] = [
    ("model", |path, epochs| Recipe::new(epochs as u64)?.model.save(path)),
    ("half", |path, epochs| Recipe::new(epochs as u64)?.model.save_as(path, DType::F16)),
    ("checkpoint", |path, epochs| Recipe::new(0)?.outcome(path, epochs).map(drop)),
    ("preprocessing", |path, epochs| {
        let table = Table::from_csv(format!("a,b,c,d,e,f\n1,2,3,4,5,6.5\n6,5,4,3,2,{epochs}\n"))?;
        Preprocessor::fit(&table, "f")?.save(path)
    }),
    ("history.csv", |path, epochs| history(epochs)?.save_csv(path)),
    ("history.svg", |path, epochs| history(epochs)?.save_svg(path)),
];

fn history(epochs: usize) -> Result<History> {
    let mut history = History::new(["loss"])?;
    (1..100 * epochs).try_for_each(|epoch| history.push(&[1.0 / epoch as f64]))?;
    Ok(history)
}

fn contents(folder: &Path) -> Result<Vec<(String, Vec<u8>)>> {
    let read = |entry: fs::DirEntry| Ok((entry.path().display().to_string(), fs::read(entry.path())?));
    let mut files = fs::read_dir(folder)?.flatten().map(read).collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// Saves every kind of file, and then runs this test again with `child`, where each save must fail.
fn assert_old_files_stay(cause: &str, child: impl FnOnce(&Path) -> Result<Command>) -> Result<()> {
    if let Some(folder) = std::env::var_os(FOLDER) {
        for (name, save) in SAVES {
            let path = Path::new(&folder).join(name);
            assert_fails(save(&path, 2), ErrorKind::Io, &format!("writing {}: {cause}", path.display()));
        }
        return Ok(());
    }

    let folder = tempfile::tempdir()?;
    for (name, save) in SAVES {
        save(&folder.path().join(name), 1)?;
        fs::set_permissions(folder.path().join(name), Permissions::from_mode(0o666))?;
    }
    let (before, test) = (contents(folder.path())?, std::thread::current());
    let output =
        child(folder.path())?.args(["--exact", test.name().unwrap()]).env(FOLDER, folder.path()).output();
    fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
    let report = String::from_utf8_lossy(&output?.stdout).into_owned();
    assert!(report.contains("ok. 1 passed"), "{report}");
    assert!(contents(folder.path())? == before);
    Ok(())
}

/// A limit on the size of files fails a write part of the way through, as a full disk does.
#[test]
fn a_disk_that_fills_up() -> Result<()> {
    assert_old_files_stay("File too large", |_| {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"trap "" XFSZ && ulimit -f 1 && exec "$0" "$@""#]).arg(std::env::current_exe()?);
        Ok(shell)
    })
}

#[test]
fn a_read_only_folder() -> Result<()> {
    assert_old_files_stay("Permission denied", |folder| {
        fs::set_permissions(folder, Permissions::from_mode(0o555))?;
        // Another user may have no access to the folders above this program.
        let mut command = Command::new("/proc/self/exe");
        if fs::metadata(folder)?.uid() == 0 {
            command.uid(NOBODY).gid(NOBODY);
        }
        Ok(command)
    })
}

#[test]
fn a_missing_folder() -> Result<()> {
    let folder = tempfile::tempdir()?;
    for (name, save) in SAVES.into_iter().filter(|&(name, _)| name != "checkpoint") {
        let path = folder.path().join("absent").join(name);
        assert_fails(save(&path, 1), ErrorKind::Io, &format!("writing {}: No such file", path.display()));
    }
    Ok(())
}

/// A trainer makes its checkpoint's folder when it starts.
#[test]
fn a_folder_that_goes_missing_during_a_run() -> Result<()> {
    let (folder, recipe) = (tempfile::tempdir()?, Recipe::new(0)?);
    let path = folder.path().join("run");
    let builder = recipe.builder(&path)?.callback(Every::Epochs(1), |_| {
        fs::remove_dir(&folder)?;
        Ok(Flow::Continue)
    });
    let result = builder.build()?.fit(&mut recipe.loader()?, 1);
    assert_fails(result, ErrorKind::Io, &format!("writing {}: No such file", path.display()));
    Ok(())
}
