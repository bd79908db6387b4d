//! The two forms in which Gradine reaches a user. Both are made from the working tree.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tensor_core::{Result, ensure};

use super::{cargo, make_empty, output_of};
use crate::root;

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// A larger package has taken in a file by accident.
const MAX_PACKAGE_BYTES: u64 = 300_000;

pub enum Source {
    /// A repository.
    Git(PathBuf),
    /// Each package's name, and the folder that it was unpacked to.
    Packages(Vec<(String, PathBuf)>),
}

impl Source {
    pub fn git(folder: &Path) -> Result<Self> {
        let repository = folder.join("repository");
        make_empty(&repository)?;
        let git = |arguments: &[&str]| {
            let mut git = Command::new("git");
            git.current_dir(root()).env("GIT_DIR", &repository).env("GIT_WORK_TREE", root());
            git.env_remove("GIT_INDEX_FILE").args(["-c", "user.name=xtask", "-c", "user.email="]);
            // The same files then make the same commit, which cargo has already built.
            git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|date| (date, "2000-01-01T00:00:00Z")));
            output_of(git.args(arguments))
        };
        git(&["init", "--quiet", "--initial-branch=main"])?;
        git(&["add", "--all"])?;
        git(&["commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message=The working tree"])?;
        Ok(Self::Git(repository))
    }

    pub fn packages(folder: &Path) -> Result<Self> {
        let (archives, unpacked) = (folder.join("target/package"), folder.join("unpacked"));
        make_empty(&archives)?;
        make_empty(&unpacked)?;
        // The programs do the verifying.
        let options = ["package", "--quiet", "--no-verify", "--allow-dirty"];
        output_of(cargo(root(), folder).args(options).args(package_arguments()?))?;

        let unpack = |package: String| {
            let stem = format!("{package}-{VERSION}");
            let archive = archives.join(format!("{stem}.crate"));
            let bytes = fs::metadata(&archive)?.len();
            println!("{stem}: {bytes} bytes");
            ensure!(bytes <= MAX_PACKAGE_BYTES, Format, "{stem} is larger than {MAX_PACKAGE_BYTES} bytes");
            // With the archive's fixed dates, cargo would take changed files for those it has built.
            output_of(Command::new("tar").current_dir(&unpacked).arg("-xmzf").arg(archive))?;
            let path = unpacked.join(&stem);
            ensure!(path.join("README.md").is_file(), Format, "{stem} has no README.md");
            Ok((package, path))
        };
        packages()?.into_iter().map(unpack).collect::<Result<_>>().map(Self::Packages)
    }

    /// The line of `[dependencies]` for one of the folders in `crates`.
    pub fn dependency(&self, name: &str) -> String {
        match self {
            Self::Git(path) => format!("gradine-{name} = {{ git = 'file://{}' }}\n", path.display()),
            Self::Packages(_) => format!("gradine-{name} = '{VERSION}'\n"),
        }
    }

    /// Packages name each other by version, so each must be put in the registry's place.
    pub fn patches(&self) -> String {
        let Self::Packages(packages) = self else { return String::new() };
        let lines =
            packages.iter().map(|(name, path)| format!("{name} = {{ path = '{}' }}\n", path.display()));
        format!("[patch.crates-io]\n{}", lines.collect::<String>())
    }
}

pub fn package_arguments() -> Result<Vec<String>> {
    Ok(packages()?.iter().map(|package| format!("--package={package}")).collect())
}

fn packages() -> Result<Vec<String>> {
    let folders = fs::read_dir(root().join("crates"))?;
    folders.map(|folder| Ok(format!("gradine-{}", folder?.file_name().display()))).collect()
}
