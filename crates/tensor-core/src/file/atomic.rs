//! Replacing a file so that a crash leaves either the old contents or the new.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

const DRAFT_PREFIX: &str = ".gradine-";
const DRAFT_SUFFIX: &str = ".partial";

/// Writes a file whole or not at all, and returns once it is on the disk.
///
/// `write` fills a hidden draft in the same folder, which then takes the place of `path`. On any
/// failure the old file stays, and the error names `path`. A replaced file keeps its permissions,
/// and a symbolic link is followed. The draft of a killed process is removed by the next write
/// to that folder. A device or a pipe, such as `/dev/stdout`, is written directly.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("loss.txt");
/// tensor_core::write_atomically(&path, |file| Ok(writeln!(file, "{}", 0.25)?))?;
/// assert_eq!(std::fs::read_to_string(&path)?, "0.25\n");
/// # Ok::<(), tensor_core::Error>(())
/// ```
pub fn write_atomically(
    path: impl AsRef<Path>,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let path = path.as_ref();
    replace(path, write).map_err(|error| error.context(format!("writing {}", path.display())))
}

fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    // Opening the old file lets the system refuse one that is read-only, or is a folder.
    let (destination, permissions) = match File::options().write(true).open(path) {
        Ok(old) if !old.metadata()?.is_file() => return write_buffered(&old, write),
        Ok(old) => (fs::canonicalize(path)?, Some(old.metadata()?.permissions())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => (end_of_links(path)?, None),
        Err(error) => return Err(error.into()),
    };
    let folder = destination.parent().unwrap_or(&destination);

    remove_abandoned_drafts(folder);
    let draft = locked_draft(folder)?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    write_buffered(draft.as_file(), write)?;
    draft.as_file().sync_all()?;
    draft.persist(&destination).map_err(|failure| Error::from(failure.error))?;
    Ok(sync_folder(folder)?)
}

/// [`fs::canonicalize`] for a file that does not exist yet, though a link may point to it.
fn end_of_links(path: &Path) -> io::Result<PathBuf> {
    match fs::read_link(path) {
        Ok(target) => end_of_links(&path.with_file_name(target)),
        Err(_) => std::path::absolute(path),
    }
}

fn write_buffered(file: &File, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut writer = BufWriter::new(file);
    write(&mut writer)?;
    Ok(writer.flush()?)
}

/// The lock marks a draft as in use, and the system lifts it when its process dies.
fn locked_draft(folder: &Path) -> io::Result<NamedTempFile> {
    loop {
        // `tempfile`'s own way to create a file would leave it readable by its owner alone.
        let draft = tempfile::Builder::new()
            .prefix(DRAFT_PREFIX)
            .suffix(DRAFT_SUFFIX)
            .make_in(folder, |path| File::create_new(path))?;
        // Where there are no locks, nobody takes a draft for abandoned either.
        draft.as_file().lock().ok();
        // Another writer may have removed it in the moment before it was locked.
        if draft.path().try_exists()? {
            return Ok(draft);
        }
    }
}

/// Tidying is no reason to fail a save, so errors are ignored.
fn remove_abandoned_drafts(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        if name.starts_with(DRAFT_PREFIX)
            && name.ends_with(DRAFT_SUFFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(draft) = File::open(entry.path())
            && draft.try_lock().is_ok()
        {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Makes the rename durable, on the systems that can sync a folder.
fn sync_folder(folder: &Path) -> io::Result<()> {
    use io::ErrorKind::{InvalidInput, PermissionDenied, Unsupported};
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        Err(error) if matches!(error.kind(), InvalidInput | PermissionDenied | Unsupported) => Ok(()),
        result => result,
    }
}
