//! Makes each Rust block in the manual a doctest. `cargo xtask install-check` runs the examples.
//!
//! The pages are included here and not in the crates, whose packages do not hold them.

macro_rules! pages {
    ($($(#[$condition:meta])* $name:ident: $path:literal,)+) => {
        $(
            #[cfg(doctest)]
            $(#[$condition])*
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )+

        #[cfg(test)]
        const PAGES: &[&str] = &[$($path),+];
    };
}

pages! {
    readme: "README.md",
    adding_an_op: "docs/adding-an-op.md",
    architecture: "docs/architecture.md",
    checks: "docs/checks.md",
    data: "docs/data.md",
    #[cfg(feature = "mpi")]
    distributed: "docs/distributed.md",
    formats: "docs/formats.md",
    images: "docs/images.md",
    models: "docs/models.md",
    performance: "docs/performance.md",
    pytorch: "docs/pytorch.md",
    sequences: "docs/sequences.md",
    training: "docs/training.md",
}

#[cfg(test)]
mod tests {
    use std::path::{Path, PathBuf};
    use std::{fs, io};

    use super::PAGES;

    fn root() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
    }

    #[test]
    fn every_page_is_listed() -> io::Result<()> {
        for entry in fs::read_dir(root().join("docs"))? {
            let entry = entry?;
            let page = format!("docs/{}", entry.file_name().display());
            let may_hold_code = page.ends_with(".md") || entry.path().is_dir();
            assert!(!may_hold_code || PAGES.contains(&page.as_str()), "add {page} to `pages!`");
        }
        Ok(())
    }

    /// Rustdoc passes over a block that is marked `ignore`, or has a language such as `rs` or `Rust`.
    #[test]
    fn no_rust_block_is_passed_over() -> io::Result<()> {
        let known = ["", "rust", "rust,no_run", "rust,compile_fail,E0277", "sh", "text", "toml"];
        for page in PAGES {
            let text = fs::read_to_string(root().join(page))?;
            for language in text.lines().filter_map(|line| line.trim().strip_prefix("```")) {
                assert!(known.contains(&language), "{page} has a block marked `{language}`");
            }
        }
        Ok(())
    }
}
