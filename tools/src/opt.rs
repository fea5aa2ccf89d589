//! `sieve-opt`: runs mid-level passes on one module.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use sieve::Pass;

use crate::arguments;
use crate::failure::{Failure, tell};
use crate::files::{Input, write_output};

/// Optimises LLVM text or bitcode, and writes LLVM text.
///
/// An option takes one dash or two, and its value follows `=` or a space.
#[derive(Parser)]
#[command(name = "sieve-opt", version)]
struct CommandLine {
    /// A .ll or .bc file, or - for standard input
    #[arg(default_value = "-")]
    input: PathBuf,
    /// The output file, or - for standard output
    #[arg(short, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Passes, separated by commas: mem2reg, instcombine, simplifycfg, gvn, gvn<no-memdep>, dse, dce, verify
    #[arg(long, short, value_name = "LIST", conflicts_with = "level")]
    passes: Option<String>,
    /// 1, 2 and 3 all run every pass
    #[arg(short = 'O', value_name = "LEVEL", value_parser = clap::value_parser!(u8).range(..=3))]
    level: Option<u8>,
    /// Write text. Sieve writes no bitcode, so this is needed for any output
    #[arg(short = 'S')]
    text: bool,
    /// Write nothing
    #[arg(long)]
    disable_output: bool,
    /// Overrides the module's target triple
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// Count the rewrites that were made
    #[arg(long)]
    stats: bool,
}

fn parse_passes(list: &str) -> Result<Vec<Pass>, Failure> {
    let list = list.strip_prefix("function(").and_then(|inner| inner.strip_suffix(')')).unwrap_or(list);
    let mut passes = Vec::new();
    for name in list.split(',').map(str::trim) {
        match (name, Pass::NAMED.iter().find(|&&(known, _)| known == name)) {
            (_, Some(&(_, pass))) => passes.push(pass),
            ("verify" | "default<O0>", _) => {}
            ("default<O1>" | "default<O2>" | "default<O3>", _) => passes.extend(Pass::PIPELINE),
            _ => {
                let known: Vec<&str> = Pass::NAMED.iter().map(|&(name, _)| name).collect();
                return Err(Failure::new(format!(
                    "no pass is called '{name}'; there are {} and verify",
                    known.join(", ")
                )));
            }
        }
    }
    Ok(passes)
}

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> Result<(), Failure> {
    let Some(command) = arguments::parse::<CommandLine>(arguments)? else { return Ok(()) };
    if !command.text && !command.disable_output {
        return Err(Failure::new("writing bitcode is not supported; add -S for text"));
    }
    let passes = match (&command.passes, command.level) {
        (Some(list), _) => parse_passes(list)?,
        (None, Some(1..)) => Pass::PIPELINE.to_vec(),
        _ => Vec::new(),
    };
    let (input, options) =
        (Input::read(&command.input)?, sieve::Options { triple: command.mtriple, ..Default::default() });
    let output =
        sieve::optimise(input.clone(), &passes, &options).map_err(|error| Failure::of_compilation(&input, &error))?;
    if command.stats {
        output.report.counts.iter().for_each(|(name, count)| tell(&format!("{count:>8} {name}\n")));
    }
    if command.disable_output { Ok(()) } else { write_output(&command.output, &output.bytes) }
}
