//! Each combine fires where it should, stays away where it must, and keeps the meaning of the code.
//!
//! The cases are in `rules.txt`. Meaning is checked by running each at `-O2` and at `-O0`, where no rule applies.

use std::fmt::Write;

use regex_lite::Regex;

use crate::support::{MACHINES, Machine, repository};
use crate::{Scratch, finish};

struct Case {
    rule: String,
    machine: &'static Machine,
    result: String,
    params: String,
    body: String,
    fires: bool,
}

fn cases() -> Vec<Case> {
    let vectors = Regex::new(r"\b(nx)?v(\d+)(i\d+|ptr|float)\b").unwrap();
    let spelled = |text: &str| {
        let typed = vectors.replace_all(text, "<$1$2 x $3>").replace("<nx", "<vscale x ");
        typed.replace(" s(", " splat (").replace("; ", "\n")
    };
    let shape = Regex::new(r"(?m)^(\w+) (\w+) (\w+)\((.*?)\) (.*)\n  unless (.*) => (.*)$").unwrap();
    let pairs = shape.captures_iter(include_str!("rules.txt")).flat_map(|found| {
        let (_, [rule, machine, result, params, body, old, new]) = found.extract();
        assert!(body.contains(old), "{rule}: `{old}` is not in the function");
        let machine = MACHINES.iter().find(|known| known.name == machine).unwrap();
        [(body.to_string(), true), (body.replace(old, new), false)].map(|(body, fires)| Case {
            rule: rule.into(),
            machine,
            result: spelled(result),
            params: spelled(params),
            body: spelled(&body),
            fires,
        })
    });
    pairs.collect()
}

impl Case {
    fn function(&self, name: &str) -> String {
        format!("define {0} @{name}({1}) nounwind {{\n{2}\nret {0} %r\n}}\n", self.result, self.params, self.body)
    }

    /// A function that takes the arguments from memory, 8 KiB apart, and stores the result before them.
    fn caller(&self, name: &str) -> String {
        let mut text = format!("define void @call_{name}(ptr %memory) nounwind {{\n");
        let args = (1..).zip(self.params.split(", ")).map(|(index, param)| {
            let typed = param.rsplit_once(' ').unwrap().0;
            let (ty, bytes) = (typed.trim_end_matches(" signext"), typed.replace("i1>", "i8>"));
            writeln!(text, "%at{index} = getelementptr i8, ptr %memory, i32 {}", 8192 * index).unwrap();
            match ty {
                "ptr" => return format!("ptr %at{index}"),
                _ if ty.ends_with("i1>") => writeln!(
                    text,
                    "%bytes{index} = load {bytes}, ptr %at{index}\n%arg{index} = trunc {bytes} %bytes{index} to {ty}"
                ),
                _ => writeln!(text, "%arg{index} = load {ty}, ptr %at{index}"),
            }
            .unwrap();
            format!("{typed} %arg{index}")
        });
        let args = args.collect::<Vec<_>>().join(", ");
        text + &format!("%r = call {0} @{name}({args})\nstore {0} %r, ptr %memory\nret void\n}}\n", self.result)
    }
}

fn sieve_flags(machine: &Machine) -> String {
    machine.sieve_flags().join(" ") + " -verify-machineinstrs"
}

#[test]
fn every_rule_has_a_case() {
    let list = std::fs::read_to_string(repository().join("crates/combine/src/rules/mod.rs")).unwrap();
    let (cases, lists) = (cases(), Regex::new(r"rules!\[([^\]]*)\]").unwrap());
    let named = lists.captures_iter(&list).flat_map(|found| found.get(1).unwrap().as_str().split(',').map(str::trim));
    let missing: Vec<&str> =
        named.filter(|rule| !rule.is_empty() && cases.iter().all(|case| case.rule != *rule)).collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn rules_fire_only_where_they_should() {
    let wrong = cases().into_iter().filter_map(|case| {
        let scratch = Scratch::with("case.ll", case.function("case"));
        let output = scratch
            .command(&format!("sieve-llc {} -stats -filetype=null case.ll", sieve_flags(case.machine)))
            .output()
            .unwrap();
        let stats = String::from_utf8_lossy(&output.stderr);
        let fired = stats.split_whitespace().any(|word| word == case.rule);
        (fired != case.fires || !output.status.success())
            .then(|| format!("{} should fire: {}\n{stats}", case.rule, case.fires))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

const DRIVER: &str = r#"
static _Alignas(16) uint32_t memory[6 * 2048];
static void try(const char *name, void (*call)(void *)) {
  uint32_t digest = 0;
  for (int round = 0; round < 8; round++) {
    for (size_t i = 0; i < sizeof memory / 4; i++) memory[i] = i % 2048 < 256 ? next() : 0;
    call(memory);
    for (size_t i = 0; i < sizeof memory / 4; i++) digest = digest * 16777619 + memory[i];
  }
  printf("%s %08lx\n", name, (unsigned long)digest);
}
"#;

#[test]
fn rules_keep_the_meaning() {
    let cases = cases();
    for machine in MACHINES.iter().filter(|machine| cases.iter().any(|case| case.machine.name == machine.name)) {
        let (mut module, mut calls) = (String::new(), String::new());
        for case in cases.iter().filter(|case| case.machine.name == machine.name) {
            let name = format!("{}_{}", case.rule, case.fires);
            module += &(case.function(&name) + &case.caller(&name));
            writeln!(calls, "void call_{name}(void *); try(\"{name}\", call_{name});").unwrap();
        }
        let scratch = Scratch::with("cases.ll", module);
        scratch.write("driver.c", format!("{}{DRIVER}int main(void) {{\n{calls}}}", include_str!("../run/check.h")));
        let driver = machine.clang(&scratch.path("driver.c"), "o", &[]).unwrap();
        let [plain, optimised] = ["-O0", "-O2"].map(|level| {
            finish(&mut scratch.command(&format!("sieve-llc {} {level} -filetype=obj cases.ll", sieve_flags(machine))))
                .unwrap();
            machine.link(&[driver.clone(), scratch.path("cases.o")], &[], &scratch.path("program")).unwrap();
            machine
                .vector_bytes
                .iter()
                .map(|&bytes| machine.run(&scratch.path("program"), bytes).unwrap())
                .collect::<String>()
        });
        let differing: Vec<_> =
            plain.lines().zip(optimised.lines()).filter(|(plain, optimised)| plain != optimised).collect();
        assert!(differing.is_empty() && !plain.is_empty(), "{}: {differing:?}", machine.name);
    }
}
