//! Compares compiled code with the interpreter on random, well-defined functions. `docs/testing.md` has the method.

mod check;
mod generate;
mod memory;
mod shrink;
#[path = "../support/mod.rs"]
mod support;
mod types;
mod values;

use std::collections::BTreeMap;
use std::fmt::Write;

use check::{Case, Checker};
use support::Machine;

const MAX_VSCALE: u32 = 4;
const WORK_BYTES: u32 = 3072;
const OUT_BYTES: u32 = 2048;
const BATCH: usize = 100;

/// A function, or the same without the flags that make it poison.
fn well_defined(checker: &Checker, mut function: generate::Function) -> Result<Case, String> {
    checker.case(function.clone()).or_else(|_| {
        for line in &mut function.lines {
            line.text = [" nsw", " nuw", " exact", " disjoint"]
                .iter()
                .fold(line.text.clone(), |text, flag| text.replace(flag, ""));
        }
        checker.case(function)
    })
}

fn fuzz(machine: &'static Machine) {
    let setting = |name: &str, default: &str| std::env::var(name).unwrap_or(default.into());
    let (seeds, levels) = (setting("SIEVE_SEEDS", "1-100"), setting("SIEVE_LEVELS", "-O2 -O0"));
    let (first, last) = seeds.split_once('-').unwrap_or((&seeds, &seeds));
    let seeds: Vec<u64> = (first.parse().unwrap()..=last.parse().unwrap()).collect();
    let mut shrinks_left: usize = setting("SIEVE_SHRINK", "3").parse().unwrap();
    let (checker, mut rejected, mut report) =
        (Checker::new(machine), BTreeMap::<String, Vec<u64>>::new(), String::new());
    for batch in seeds.chunks(BATCH) {
        let mut cases = Vec::new();
        for &seed in batch {
            match well_defined(&checker, generate::function(seed, machine.vector_bytes.len() > 1)) {
                Ok(case) => cases.push(case),
                Err(reason) => rejected.entry(reason).or_default().push(seed),
            }
        }
        for level in levels.split(' ') {
            for (index, fault) in checker.faults(&cases, level) {
                let is_shrunk = shrinks_left > 0 && (fault.starts_with("wrong") || !report.contains(&fault));
                shrinks_left -= usize::from(is_shrunk);
                let case = if is_shrunk {
                    shrink::shrink(&checker, cases[index].clone(), level, &fault)
                } else {
                    cases[index].clone()
                };
                let path = format!("{}/{}-{}{level}.ll", env!("CARGO_TARGET_TMPDIR"), machine.name, case.function.seed);
                let heading = format!("; sieve-llc {} {level}\n; {fault}\n", machine.sieve_flags().join(" "));
                std::fs::write(&path, heading + &check::module_text([&case.function].into_iter())).unwrap();
                writeln!(report, "{path} ({} lines): {fault}", case.function.lines.len()).unwrap();
            }
        }
    }
    let rejections: usize = rejected.values().map(Vec::len).sum();
    println!("{}: ran {} functions, and rejected these seeds: {rejected:?}", machine.name, seeds.len() - rejections);
    assert!(report.is_empty(), "\n{report}");
    assert!(rejections * 4 <= seeds.len(), "the generator makes too many functions that are not well defined");
}

#[test]
#[cfg(feature = "aarch64")]
fn neon() {
    fuzz(&support::A64);
}

#[test]
#[cfg(feature = "aarch64")]
fn sve() {
    fuzz(&support::SVE);
}

#[test]
#[cfg(feature = "arm")]
fn mve() {
    fuzz(&support::MVE);
}
