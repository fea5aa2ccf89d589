//! `sieve-llc`: compiles one module.

mod explain;
mod options;

use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Instant;

use options::{CommandLine, Kind};

use crate::arguments;
use crate::failure::Failure;
use crate::files::{Input, write_output, write_standard_output};
use crate::threads::Threads;

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> Result<(), Failure> {
    let Some(command) = arguments::parse::<CommandLine>(arguments)? else { return Ok(()) };
    if command.mcpu.as_deref() == Some("help") {
        return list("Processors", sieve::cpus(&command.options()));
    }
    if command.mattr.iter().any(|list| list.trim_start_matches('+') == "help") {
        return list("Features", sieve::features(&command.options()));
    }
    let output = command.output.clone().unwrap_or_else(|| default_output(&command.input, command.filetype));
    if output == Path::new("-") && command.filetype == Kind::Obj && std::io::stdout().is_terminal() {
        return Err(Failure::new("an object is not for a terminal; name a file with -o"));
    }
    let mut input = Input::read(&command.input)?;
    input.name = command.input_name.clone().unwrap_or(input.name);
    let bytes = compile(&input, &command)?;
    if command.filetype == Kind::Null { Ok(()) } else { write_output(&output, &bytes) }
}

/// Compiles `input`, and prints the explanations that the command line asks for.
fn compile(input: &Input, command: &CommandLine) -> Result<Vec<u8>, Failure> {
    if let (Some(least), Some(greatest @ 1..)) =
        (command.aarch64_sve_vector_bits_min, command.aarch64_sve_vector_bits_max)
        && least > greatest
    {
        return Err(Failure::new(format!("the least vector length, {least} bits, is above the greatest, {greatest}")));
    }
    let (mut options, start) = (command.options(), Instant::now());
    let failed = |error| Failure::of_compilation(input, &error);
    let module = sieve::read(input.clone(), &options).map_err(failed)?;
    let (opening, threads) = (start.elapsed(), Threads::reserve(&module, command.jobs));
    options.threads = threads.count;
    let mut output = sieve::compile_module(&module, &options).or_else(|error| {
        explain::show_dumps(error.dumps(), command)?;
        Err(failed(error))
    })?;
    // The process is about to end, and that frees a large module much faster.
    std::mem::forget(module);
    if options.monitor.time_passes {
        output.report.timings.insert(0, ("open", opening));
    }
    explain::show(&output.report, command)?;
    Ok(output.bytes)
}

fn list(title: &str, names: Result<Vec<&str>, sieve::Error>) -> Result<(), Failure> {
    let mut names = names.map_err(Failure::new)?;
    names.sort_unstable();
    write_standard_output(
        format!("{title} of this target (-mtriple chooses another):\n  {}\n", names.join("\n  ")).as_bytes(),
    )
}

fn default_output(input: &Path, kind: Kind) -> PathBuf {
    let suffix = if kind == Kind::Asm { "s" } else { "o" };
    match input.extension() {
        _ if input == "-" => input.into(),
        Some(old) if old == "ll" || old == "bc" => input.with_extension(suffix),
        _ => input.with_added_extension(suffix),
    }
}
