//! The readers and the printer, against LLVM's own tools and against bad input.

mod damage;
mod errors;
mod round_trip;
mod tables;

use std::io::Write;
use std::process::{Command, Stdio};

use sieve_ir::{Module, Result};
use sieve_llvm::ReadOptions;

const MODULES: [&str; 4] = [
    include_str!("../modules/globals.ll"),
    include_str!("../modules/instructions.ll"),
    include_str!("../modules/debug.ll"),
    include_str!("../modules/old.ll"),
];

fn read(input: impl AsRef<[u8]>) -> Result<Module> {
    sieve_llvm::read(input.as_ref().to_vec(), &ReadOptions { keep_names: true, layout_for: None })
}

/// Reads, verifies and prints.
fn reprint(input: impl AsRef<[u8]>) -> Result<String> {
    let module = read(input)?;
    sieve_ir::verify_all(&module)?;
    Ok(String::from_utf8(sieve_llvm::print(&module)?).expect("printed text is ASCII"))
}

/// What `opt-22` writes for `input`.
fn opt(arguments: &[&str], input: impl AsRef<[u8]>) -> Vec<u8> {
    let mut command = Command::new("opt-22");
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("opt-22 is installed");
    child.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn opt_text(input: impl AsRef<[u8]>) -> String {
    String::from_utf8(opt(&["-S"], input)).unwrap()
}

fn opt_bitcode(input: impl AsRef<[u8]>) -> Vec<u8> {
    opt(&[], input)
}

#[track_caller]
fn assert_same_lines(found: &str, wanted: &str) {
    found.lines().zip(wanted.lines()).for_each(|(found, wanted)| assert_eq!(found, wanted));
    assert_eq!(found.lines().count(), wanted.lines().count());
}
