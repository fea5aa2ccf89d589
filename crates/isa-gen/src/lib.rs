//! Turns an instruction table into Rust at build time.
//!
//! `docs/instruction-tables.md` describes the language. [`expand`] unrolls its loops into plain lines, [`declare`] and
//! [`row`] read those, and [`output`] writes the arrays that `sieve_isa::Table` reads.

mod declare;
mod encoding;
mod expand;
mod output;
mod row;
mod words;

use std::path::{Path, PathBuf};
use std::{env, fs, process};

use declare::Declarations;
pub use output::Generated;

type Result<T> = std::result::Result<T, String>;

/// For a build script: reads `folder/*.isa`, and writes `table.rs` and its data to `OUT_DIR`.
pub fn build(folder: &str) {
    println!("cargo::rerun-if-changed={folder}");
    if let Err(errors) = build_in(Path::new(folder)) {
        eprintln!("{errors}");
        process::exit(1);
    }
}

fn build_in(folder: &Path) -> Result<()> {
    let failed = |error| format!("{}: {error}", folder.display());
    let mut paths: Vec<PathBuf> = fs::read_dir(folder).map_err(failed)?.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "isa"));
    paths.sort();
    let read = |path: &PathBuf| Ok((path.display().to_string(), fs::read_to_string(path).map_err(failed)?));
    let files = paths.iter().map(read).collect::<Result<Vec<_>>>()?;
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or("OUT_DIR is not set")?);
    generate(&files)?.files.iter().try_for_each(|(name, bytes)| fs::write(out.join(name), bytes).map_err(failed))
}

/// Compiles files, given by name and text. The error has a line for each faulty line of theirs.
pub fn generate(files: &[(String, String)]) -> Result<Generated> {
    let lines = expand::expand(files)?;
    let (declarations, rows): (Vec<_>, Vec<_>) = lines.iter().partition(|line| declare::is_declaration(&line.words));
    let mut errors: Vec<(&str, String)> = Vec::new();
    let mut known = Declarations::default();
    let mut built = row::Rows::default();
    // Declarations come first, so that no file depends on the order of the others.
    for (index, line) in declarations.iter().chain(&rows).enumerate() {
        let is_row = index >= declarations.len();
        let result = if is_row { built.add(&mut known, line) } else { known.declare(&line.words) };
        if let Err(error) = result
            && errors.last().is_none_or(|last| last.0 != line.place)
        {
            errors.push((&line.place, format!("{}: {}: {error}", line.place, line.words[0])));
        }
    }
    if !errors.is_empty() {
        return Err(errors.into_iter().map(|error| error.1).collect::<Vec<_>>().join("\n"));
    }
    output::write(&known, &built)
}
