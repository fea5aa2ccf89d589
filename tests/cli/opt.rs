//! `sieve-opt`. Each function under `tests/rewrites` must end with the counts that its `; expect:` comment states.

use regex_lite::Regex;

use crate::support::repository;
use crate::{Scratch, finish};

fn count(function: &str, kind: &str) -> usize {
    let in_loop = || Regex::new(r"(?ms)^loop:.*?^  br ").unwrap().find(function).unwrap().as_str();
    let pattern = match kind.trim_start_matches("loop-") {
        "load" => r"= load |@llvm\.(masked|vp)\.load",
        "store" => r"(?m)^\s+store |@llvm\.(masked|vp)\.store",
        "logic" => r"= (and|or|xor) (i1|<[^>]*i1>) ",
        "guard" => r"= select i1 [^,]*,( i1 [^,]*,)? i1 true",
        "weights" => r"= select .*!prof",
        "select" => "= select ",
        flag => &format!("= select .*{flag}"),
    };
    Regex::new(pattern).unwrap().find_iter(if kind.starts_with("loop-") { in_loop() } else { function }).count()
}

#[test]
fn rewrites_leave_the_expected_instructions() {
    let (header, cases) =
        (Regex::new(r"; passes: (\S+)").unwrap(), Regex::new(r"; expect: (.*)\ndefine .*?(@\w+\()").unwrap());
    for entry in repository().join("tests/rewrites").read_dir().unwrap() {
        let text = std::fs::read_to_string(entry.unwrap().path()).unwrap();
        let scratch = Scratch::with("before.ll", &text);
        finish(
            &mut scratch.command(&format!(
                "sieve-opt '-passes={}' -S before.ll -o after.ll",
                &header.captures(&text).unwrap()[1]
            )),
        )
        .unwrap();
        let after = finish(&mut scratch.command("opt-22 -passes=verify -S after.ll")).unwrap();
        for (_, [expected, name]) in cases.captures_iter(&text).map(|case| case.extract()) {
            let function =
                after.split("\ndefine ").find(|function| function.lines().next().unwrap().contains(name)).unwrap();
            let function = function.split_once("\n}").unwrap().0;
            for (kind, wanted) in expected.split(' ').map(|item| item.split_once('=').unwrap()) {
                assert_eq!(count(function, kind).to_string(), wanted, "{kind} in\n{function}");
            }
        }
    }
}

#[test]
fn unknown_passes_and_bitcode_output_are_refused() {
    let scratch = Scratch::with("empty.ll", "");
    for (arguments, message) in [("-S -passes=licm", "no pass is called 'licm'"), ("-O2", "add -S")] {
        let output = scratch.command(&format!("sieve-opt {arguments} empty.ll -o out.ll")).output().unwrap();
        assert!(
            output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains(message),
            "{output:?}"
        );
    }
    assert_eq!(scratch.files(), ["empty.ll"]);
}
