//! `sieve-cc` and `sieve-cxx`: clang, with Sieve as its back end.
//!
//! Clang alone interprets the command line. It is asked which jobs it would run, and those are run as they are, except
//! that a job that would make machine code makes bitcode for `sieve-llc` instead.

mod back_end;
mod plan;

use std::ffi::OsString;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus, Stdio};

use self::back_end::Split;
use self::plan::Job;
use crate::failure::{Failure, tell};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

pub fn run(language: Language) -> Result<ExitCode, Failure> {
    let mut words = std::env::args_os();
    let is_cxx = words.next().is_some_and(|name| name.as_encoded_bytes().ends_with(b"++")) || language == Language::Cxx;
    let (mut arguments, mut own_flags) = (Vec::from_iter(is_cxx.then(|| "--driver-mode=g++".into())), Vec::new());
    while let Some(word) = words.next() {
        if word == "-Xsieve" { own_flags.extend(words.next()) } else { arguments.push(word) }
    }

    let clang = plan::find_clang()?;
    let scratch =
        tempfile::tempdir().map_err(|error| Failure::new(format!("cannot make a temporary folder: {error}")))?;
    let plan = plan::ask(&clang, &arguments, scratch.path())?;
    let splits = plan.jobs.iter().map(back_end::split).collect::<Result<Vec<_>, _>>()?;
    if splits.iter().all(Option::is_none) || arguments.iter().any(|word| word == "-###") {
        drop(scratch);
        return Err(cannot_run(&clang, &Command::new(&clang).args(&arguments).exec()));
    }

    let is_verbose = arguments.iter().any(|word| word == "-v");
    plan.messages.iter().filter(|line| is_verbose || line.contains("warning: ")).for_each(|line| tell(line));
    for (job, split) in plan.jobs.iter().zip(splits) {
        let status = match split {
            Some(split) => compile(split, &own_flags, is_verbose)?,
            None => command(job, is_verbose).status().map_err(|error| cannot_run(job[0].as_ref(), &error))?,
        };
        if !status.success() {
            return Ok(ExitCode::FAILURE);
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn cannot_run(program: &Path, error: &std::io::Error) -> Failure {
    Failure::new(format!("cannot run '{}': {error}", program.display()))
}

fn command(job: &Job, is_verbose: bool) -> Command {
    if is_verbose {
        let words: Vec<_> = job.iter().map(|word| word.to_string_lossy()).collect();
        tell(&format!(" {}\n", shlex::try_join(words.iter().map(|word| &**word)).unwrap_or_default()));
    }
    let mut command = Command::new(&job[0]);
    command.args(&job[1..]);
    command
}

fn compile(
    Split { front_end, back_end }: Split,
    own_flags: &[OsString],
    is_verbose: bool,
) -> Result<ExitStatus, Failure> {
    let bitcode = command(&front_end, is_verbose).stdin(Stdio::inherit()).stderr(Stdio::inherit()).output();
    let bitcode = bitcode.map_err(|error| cannot_run(front_end[0].as_ref(), &error))?;
    if !bitcode.status.success() {
        return Ok(bitcode.status);
    }
    let sieve =
        std::env::current_exe().map_err(|error| cannot_run("sieve-llc".as_ref(), &error))?.with_file_name("sieve-llc");
    let job = [&[sieve.clone().into()], &back_end[..], own_flags].concat();
    let finished = command(&job, is_verbose).stdin(Stdio::piped()).spawn().and_then(|mut child| {
        // If it stops reading, its status and its own message say why.
        let _ = child.stdin.take().map(|mut input| input.write_all(&bitcode.stdout));
        child.wait()
    });
    finished.map_err(|error| cannot_run(&sieve, &error))
}
