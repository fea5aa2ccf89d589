//! Asks clang what it would run for a command line.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::failure::Failure;

/// The versions of clang whose bitcode Sieve reads.
const VERSIONS: std::ops::RangeInclusive<u32> = 15..=22;

/// A program and its arguments.
pub type Job = Vec<OsString>;

pub struct Plan {
    pub jobs: Vec<Job>,
    /// The other lines that clang printed: its version, and any warnings about the command line.
    pub messages: Vec<String>,
}

/// `SIEVE_CLANG`, or else the newest versioned clang on `PATH`, or else the plain one.
pub fn find_clang() -> Result<PathBuf, Failure> {
    if let Some(chosen) = std::env::var_os("SIEVE_CLANG").filter(|chosen| !chosen.is_empty()) {
        return Ok(chosen.into());
    }
    let folders: Vec<PathBuf> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let names = VERSIONS.rev().map(|version| format!("clang-{version}")).chain(["clang".into()]);
    let found = names.flat_map(|name| folders.iter().map(move |folder| folder.join(&name))).find(|path| path.is_file());
    found.ok_or_else(|| Failure::new("no clang is on PATH; install one, or name it in SIEVE_CLANG"))
}

/// The jobs put their temporary files in `scratch`.
pub fn ask(clang: &Path, arguments: &[OsString], scratch: &Path) -> Result<Plan, Failure> {
    let output = Command::new(clang).arg("-###").args(arguments).env("TMPDIR", scratch).stdin(Stdio::null()).output();
    let output = output.map_err(|error| super::cannot_run(clang, &error))?;
    let plan = parse(&output.stderr);
    // Older versions report an error here without failing.
    if output.status.success() && !plan.messages.iter().any(|line| line.contains("error: ")) {
        return Ok(plan);
    }
    let reasons: String =
        plan.messages.into_iter().filter(|line| line.contains("error: ") || line.contains("note: ")).collect();
    Err(if reasons.is_empty() {
        Failure::new(format!("'{}' failed: {}", clang.display(), output.status))
    } else {
        Failure::rendered(reasons)
    })
}

/// A job is a line of words that each follow a space and are in quotes, with a backslash before `"`, `\` and `$`.
fn parse(mut text: &[u8]) -> Plan {
    let mut plan = Plan { jobs: Vec::new(), messages: Vec::new() };
    while !text.is_empty() {
        let mut job = Job::new();
        while let Some(rest) = text.strip_prefix(b" \"") {
            text = rest;
            let mut word = Vec::new();
            while let Some(&byte) = text.split_off_first().filter(|&&byte| byte != b'"') {
                word.extend(if byte == b'\\' { text.split_off_first() } else { Some(&byte) });
            }
            job.push(OsString::from_vec(word));
        }
        let line = text.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        text = &text[line.len()..];
        if job.is_empty() { plan.messages.push(String::from_utf8_lossy(line).into()) } else { plan.jobs.push(job) }
    }
    plan
}
