//! Splits a job of clang's into the part that makes IR and the part that Sieve takes over.

use std::ffi::OsString;

use super::plan::Job;
use crate::failure::Failure;

/// Flags of `clang -cc1` that only its back end acts on, with a value or without, and what `sieve-llc` calls them.
const VALUED: [(&str, &str); 4] = [
    ("-mrelocation-model", "-relocation-model"),
    ("-mfloat-abi", "-float-abi"),
    ("-main-file-name", "-input-name"),
    ("-o", "-o"),
];
const SWITCHES: [(&str, &str); 8] = [
    ("-emit-obj", "-filetype=obj"),
    ("-S", "-filetype=asm"),
    ("-ffunction-sections", "-function-sections"),
    ("-fdata-sections", "-data-sections"),
    ("-Rpass=", "-pass-remarks="),
    ("-Rpass-missed=", "-pass-remarks-missed="),
    ("-Rpass-analysis=", "-pass-remarks-analysis="),
    ("-mcmodel=", "-code-model="),
];

/// The starts of flags that would change what the back end makes, and that leave no trace in the IR.
const REFUSED: [&str; 16] = [
    "-flto",
    "-ffat-lto-objects",
    "-femulated-tls",
    "-fembed-bitcode=",
    "-split-dwarf-file",
    "-fbasic-block-sections=",
    "-fbasic-block-address-map",
    "-fno-use-init-array",
    "-fstack-size-section",
    "-stack-usage-file",
    "-mtls-size=",
    "-exception-model=sjlj",
    "-fno-zero-initialized-in-bss",
    "-aarch64-",
    "-arm-",
    "-enable-machine-outliner=always",
];

pub struct Split {
    /// Writes bitcode to standard output.
    pub front_end: Job,
    pub back_end: Vec<OsString>,
}

/// None for a job that makes no machine code from IR.
pub fn split(job: &Job) -> Result<Option<Split>, Failure> {
    let has = |flag: &str| job.iter().any(|word| word == flag);
    let makes_code = has("-emit-obj") || has("-S");
    let is_deferred = job.iter().any(|word| word.as_encoded_bytes().starts_with(b"-flto="));
    if job.get(1).is_none_or(|mode| mode != "-cc1") || !(makes_code || is_deferred && has("-emit-llvm-bc")) {
        return Ok(None);
    }
    let (mut front_end, mut back_end) = (Job::new(), vec![OsString::from("-O0")]);
    let mut words = job.iter().peekable();
    while let Some(word) = words.next() {
        let flag = word.to_str().unwrap_or_default();
        if REFUSED.iter().any(|start| flag.starts_with(start)) && !flag.ends_with("=off") {
            return Err(Failure::new(format!("not supported: clang's '{flag}', which needs LLVM's own back end")));
        }
        if let Some((&(_, ours), &value)) = VALUED.iter().find(|(theirs, _)| *theirs == flag).zip(words.peek()) {
            back_end.extend([ours.into(), value.clone()]);
        }
        let continues =
            |theirs: &str| flag.strip_prefix(theirs).filter(|rest| rest.is_empty() || theirs.ends_with('='));
        back_end
            .extend(SWITCHES.iter().find_map(|(theirs, ours)| Some(format!("{ours}{}", continues(theirs)?).into())));
        if let Some(level) = flag.strip_prefix("-O") {
            back_end.push(if level == "0" { "-O0" } else { "-O2" }.into());
        }
        match flag {
            "-emit-obj" | "-S" => front_end.push("-emit-llvm-bc".into()),
            "-o" => front_end.extend(words.next().map(|_| ["-o".into(), "-".into()]).into_iter().flatten()),
            _ => front_end.push(word.clone()),
        }
    }
    Ok(Some(Split { front_end, back_end }))
}
