//! Tests that use the command-line tools as a person or a build system would.

#![cfg(all(feature = "aarch64", feature = "arm"))]

mod assembler;
mod debug_info;
mod driver;
mod llc;
mod manual;
mod objects;
mod opt;
mod rules;
#[path = "../support/mod.rs"]
mod support;

use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Output, Stdio};

use support::{SIEVE_LLC, finish};

/// A folder that commands run in.
struct Scratch(tempfile::TempDir);

impl Scratch {
    fn new() -> Scratch {
        Scratch(tempfile::tempdir().unwrap())
    }

    fn with(name: &str, contents: impl AsRef<[u8]>) -> Scratch {
        let scratch = Scratch::new();
        scratch.write(name, contents);
        scratch
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    fn files(&self) -> Vec<String> {
        let mut names: Vec<_> =
            self.0.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// A command line, split as a shell would, with Sieve's tools first on `PATH`.
    fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let tools = std::path::Path::new(SIEVE_LLC).parent().unwrap();
        let mut command = Command::new(&words[0]);
        command
            .env("PATH", format!("{}:{}", tools.display(), std::env::var("PATH").unwrap()))
            .env_remove("RUST_BACKTRACE");
        command.args(&words[1..]).current_dir(self.0.path());
        command
    }

    /// What a command that must succeed prints.
    #[track_caller]
    fn run(&self, line: &str) -> String {
        finish(&mut self.command(line)).unwrap_or_else(|error| panic!("{error}"))
    }

    fn feed(&self, line: &str, input: &[u8]) -> Output {
        let mut child =
            self.command(line).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        child.wait_with_output().unwrap()
    }

    /// The messages of a command that must succeed.
    #[track_caller]
    fn messages(&self, line: &str) -> String {
        self.ends_with(0, line)
    }

    /// The messages of a command that must fail, through no fault of Sieve's.
    #[track_caller]
    fn refusal(&self, line: &str) -> String {
        let messages = self.ends_with(1, line);
        assert!(!messages.contains("internal error"), "{messages}");
        messages
    }

    #[track_caller]
    fn ends_with(&self, status: i32, line: &str) -> String {
        let output = self.feed(line, b"");
        let messages = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!(output.status.code(), Some(status), "{line}\n{messages}");
        messages
    }
}

#[track_caller]
fn assert_has(text: &str, wanted: &[&str]) {
    for wanted in wanted {
        assert!(text.contains(wanted), "no '{wanted}' in:\n{text}");
    }
}
