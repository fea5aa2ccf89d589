//! Compares what `sieve-llc` prints for a module with the copy at the end of the module's own file.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Failed, Trial};

use crate::directives::directives;
use crate::support::SIEVE_LLC;

const DIVIDER: &str = ";;; ";
/// Directives that say nothing about the code, which only `SNAPSHOT-ALL` keeps.
const BOOKKEEPING: &str = ".aeabi_ .arch .attribute .cantunwind .cfi_ .code .cpu .eabi_attribute .file .fnend .fnstart \
    .fpu .globl .ident .p2align .pad .save .section .setfp .size .syntax .text .thumb .type .variant_pcs .vsave .Lfunc_";

pub fn trial(name: String, path: PathBuf) -> Option<Trial> {
    let text = fs::read_to_string(&path).ok().filter(|_| path.extension().is_some_and(|suffix| suffix == "ll"))?;
    let is_built = (cfg!(feature = "aarch64") || !text.contains("aarch64-"))
        && (cfg!(feature = "arm") || !text.contains("=thumb") && !text.contains("\"thumb"));
    is_built.then(|| Trial::test(name, move || check(&path, &text)))
}

fn check(path: &Path, text: &str) -> Result<(), Failed> {
    let module = text.find(&format!("\n{DIVIDER}")).map_or(text, |end| &text[..end]).trim_end();
    let mut fresh = format!("{module}\n");
    for (kind, flags) in directives(module).filter(|(kind, _)| kind.starts_with("SNAPSHOT")) {
        let (folder, file) = (path.parent().unwrap(), path.file_name().unwrap());
        let mut command = Command::new(SIEVE_LLC);
        command.current_dir(folder).arg(file).args(["-verify-machineinstrs", "-o", "-"]).args(flags.split_whitespace());
        let output = command.output()?;
        let (assembly, messages) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let expected_status = i32::from(kind == "SNAPSHOT-ERROR");
        if output.status.code() != Some(expected_status) || messages.contains("internal error") {
            return Err(format!("sieve-llc {flags}: {}\n{messages}", output.status).into());
        }
        let is_bookkeeping =
            |line: &str| BOOKKEEPING.split_whitespace().any(|start| line.trim_start().starts_with(start));
        let assembly =
            assembly.lines().filter(|line| kind == "SNAPSHOT-ALL" || !(line.is_empty() || is_bookkeeping(line)));
        writeln!(fresh, "\n{}", format!("{DIVIDER}sieve-llc {flags}").trim_end())?;
        for line in messages.lines().chain(assembly) {
            writeln!(
                fresh,
                "{}",
                format!(";  {}", line.replacen('\t', "  ", line.starts_with('\t').into()).replace('\t', " "))
                    .trim_end()
            )?;
        }
    }
    if fresh.len() == module.len() + 1 {
        return Err("the file has no `; SNAPSHOT: flags` line".into());
    }
    if fresh != text && std::env::var_os("SIEVE_REFRESH").is_some() {
        return Ok(fs::write(path, fresh)?);
    }
    if fresh != text {
        let difference = similar::TextDiff::from_lines(text, fresh.as_str());
        return Err(format!("{}`tools/test --refresh` accepts the new output", difference.unified_diff()).into());
    }
    Ok(())
}
