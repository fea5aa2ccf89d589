//! Makes a test of each file under `tests/snapshots` and `tests/run`. `tests/README.md` says what such a file holds.

mod directives;
mod programs;
mod snapshots;
#[path = "../support/mod.rs"]
mod support;

use std::path::{Path, PathBuf};

use libtest_mimic::Arguments;

fn main() {
    let root = support::repository().join("tests");
    let mut trials = Vec::new();
    for path in files(&root.join("snapshots")) {
        trials.extend(snapshots::trial(name(&root, &path), path));
    }
    for path in files(&root.join("run")) {
        trials.extend(programs::trials(&name(&root, &path), &path));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}

fn name(root: &Path, path: &Path) -> String {
    path.strip_prefix(root).unwrap().with_extension("").display().to_string()
}

/// The files in a folder and in those below it, sorted.
fn files(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries.into_iter().flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}
