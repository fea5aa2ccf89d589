//! The command line, the messages and the file handling of `sieve-llc`.

use std::process::Stdio;

use crate::{Scratch, assert_has};

const TWICE: &str = "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}\n";

/// Enough functions to keep several threads busy.
fn large_module() -> String {
    let function = |n: usize| {
        let steps: String = (0..20 + n % 30)
            .map(|i| format!("  %v{} = call i32 @f{}(i32 %v{i}, ptr @text{})\n", i + 1, (n + i) % 150, i % 3))
            .collect();
        format!("define i32 @f{n}(i32 %v0, ptr %p) {{\n{steps}  ret i32 %v20\n}}\n")
    };
    (0..3)
        .map(|n| format!("@text{n} = private constant [2 x i8] c\"{n}\\00\"\n"))
        .chain((0..150).map(function))
        .collect()
}

#[test]
fn options_take_one_dash_or_two_and_either_separator() {
    let scratch = Scratch::with("m.ll", TWICE);
    scratch.write("flags", "-O2 '-mtriple' aarch64-linux-gnu\r\n-mattr=-neon,+lse -function-sections\n");
    let usual = scratch.run("sieve-llc -O2 -mtriple=aarch64-linux-gnu -mattr=-neon,+lse -function-sections m.ll -o -");
    assert_has(&usual, &[".text.twice"]);
    for flags in [
        "--O2 --mtriple aarch64-linux-gnu --mattr -neon,+lse --function-sections=true -o=-",
        "-O=2 -mtriple aarch64-linux-gnu -mattr -neon -mattr +lse -function-sections=1 -j1 --o -",
        "-O0 @flags -o -",
    ] {
        assert_eq!(scratch.run(&format!("sieve-llc {flags} m.ll")), usual, "{flags}");
    }
    assert!(!scratch.run("sieve-llc -function-sections=false m.ll -o -").contains(".text.twice"));
}

#[test]
fn the_output_is_named_after_the_input() {
    let scratch = Scratch::with("m.ll", TWICE);
    scratch.write("n.txt", TWICE);
    for line in ["m.ll", "-filetype=obj m.ll", "n.txt", "-filetype=null n.txt -o nothing", "m.ll -o /dev/null"] {
        scratch.run(&format!("sieve-llc {line}"));
    }
    assert_eq!(scratch.files(), ["m.ll", "m.o", "m.s", "n.txt", "n.txt.s"]);
    assert!(scratch.read("m.o").starts_with(b"\x7fELF"));
    assert_eq!(scratch.feed("sieve-llc", TWICE.as_bytes()).stdout, scratch.read("m.s"));
}

#[test]
fn an_error_shows_its_place_and_leaves_the_output_alone() {
    let scratch = Scratch::with("m.ll", TWICE.replace("%x, %x", "%x, %nothing"));
    scratch.write("m.s", "old");
    assert_has(&scratch.refusal("sieve-llc m.ll"), &["m.ll:2:20: error:", "%y = add i32 %x, %nothing", "^^^^^^^^"]);
    assert_eq!(scratch.read("m.s"), b"old");
    assert_eq!(scratch.files(), ["m.ll", "m.s"]);
}

#[test]
fn mistakes_get_the_nearest_match() {
    let scratch = Scratch::with("m.ll", TWICE);
    for (flags, hint) in [
        ("-fuction-sections", "--function-sections"),
        ("-filetype=object", "obj"),
        ("-mcpu=neoverse-v22", "did you mean 'neoverse-v2'"),
        ("-mattr=+sev2", "did you mean 'sve2'"),
        ("-mtriple=x86_64-linux-gnu", "not supported: the target 'x86_64-linux-gnu'"),
        ("-mtriple=aarch64-apple-darwin", "ELF"),
        ("-aarch64-sve-vector-bits-min=200", "multiple of 128"),
        ("-aarch64-sve-vector-bits-min=512 -aarch64-sve-vector-bits-max=256", "above the greatest"),
        ("-code-model=large", "small"),
    ] {
        assert_has(&scratch.refusal(&format!("sieve-llc m.ll {flags}")), &[hint]);
    }
}

#[test]
fn help_lists_the_choices() {
    let scratch = Scratch::new();
    assert_has(&scratch.run("sieve-llc -help"), &["--filetype", "--mattr"]);
    assert_has(&scratch.run("sieve-llc --version"), &["sieve-llc"]);
    assert_has(&scratch.run("sieve-llc -mcpu=help"), &["neoverse-v2"]);
    assert_has(&scratch.run("sieve-llc -mtriple=thumbv8.1m.main-none-eabi -mattr=help"), &["mve.fp"]);
}

#[test]
fn files_that_cannot_be_used_are_named() {
    let scratch = Scratch::with("m.ll", TWICE);
    assert_has(&scratch.refusal("sieve-llc absent.ll"), &["cannot read 'absent.ll'"]);
    assert_has(&scratch.refusal("sieve-llc ."), &["cannot read '.'"]);
    assert_has(&scratch.refusal("sieve-llc m.ll -o absent/m.s"), &["cannot write 'absent/m.s'"]);
    assert_has(&scratch.refusal("sieve-llc m.ll -o /dev/full"), &["No space left"]);
    assert_eq!(scratch.files(), ["m.ll"]);
}

#[test]
fn a_closed_pipe_is_an_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let scratch = Scratch::with("m.ll", large_module());
    let output = scratch.command("sieve-llc m.ll -o -").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["Broken pipe"]);
}

#[test]
fn a_symbolic_link_is_written_through() {
    let scratch = Scratch::with("m.ll", TWICE);
    scratch.write("real.s", "old");
    std::os::unix::fs::symlink("real.s", scratch.path("m.s")).unwrap();
    scratch.run("sieve-llc m.ll");
    assert!(scratch.path("m.s").is_symlink());
    assert_has(&String::from_utf8_lossy(&scratch.read("real.s")), &["twice:"]);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let scratch = Scratch::with("m.ll", large_module());
    for kind in ["obj", "asm"] {
        let output =
            |threads: u32| scratch.feed(&format!("sieve-llc m.ll -filetype={kind} -j{threads} -o -"), b"").stdout;
        assert!(!output(1).is_empty() && output(1) == output(2) && output(1) == output(5), "{kind}");
    }
    scratch.write("m.ll", large_module().replace("ret i32 %v20", "ret i32 %absent"));
    assert_eq!(scratch.refusal("sieve-llc m.ll -j1"), scratch.refusal("sieve-llc m.ll -j4"));
}

#[test]
fn tokens_go_back_to_the_jobserver() {
    let (scratch, server) = (Scratch::with("m.ll", large_module()), jobserver::Client::new(3).unwrap());
    let mut command = scratch.command("sieve-llc m.ll -j4");
    server.configure_make(&mut command);
    assert!(command.status().unwrap().success());
    assert_eq!(server.available().unwrap(), 3);
}

#[test]
fn the_compiler_explains_itself() {
    let scratch = Scratch::with("m.ll", TWICE);
    assert_has(&scratch.messages("sieve-llc m.ll -time-passes"), &["select", "emit", "total"]);
    assert_has(
        &scratch.messages("sieve-llc m.ll -print-after=select,nothing"),
        &["*** twice after select ***", "no pass called 'nothing'"],
    );
    assert_has(&scratch.messages("sieve-llc m.ll -dot-dag=build-dag"), &["wrote dag.twice.dot"]);
    assert!(scratch.read("dag.twice.dot").starts_with(b"digraph"));
}
