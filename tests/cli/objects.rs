//! An object must say the same as the assembly of the same module, once clang has assembled that.

use crate::support::{A64, MVE, Machine, repository};
use crate::{Scratch, assert_has};

const TRIPLES: [&str; 3] = [A64.triple, MVE.triple, "thumbebv8.1m.main-none-eabihf"];

impl Scratch {
    /// The contents and relocations of each loaded section, and the symbols, in an order of their own.
    fn summary(&self, object: &str) -> Vec<String> {
        let listing = self.run(&format!("llvm-objdump-22 --full-contents --reloc --syms {object}"));
        let is_noise = |text: &str| {
            [
                ".eh_frame",
                ".debug",
                "_except_table",
                ".ARM.",
                ".strtab",
                ".symtab",
                ".group",
                ".rel",
                ".llvm",
                " $",
                ".L",
                " d  ",
                "file format",
            ]
            .iter()
            .any(|noise| text.replace(".data.rel", "").contains(noise))
        };
        let mut parts = Vec::new();
        for part in listing.replace("Contents of", "\nContents of").split("\n\n").map(str::trim) {
            match part.strip_prefix("SYMBOL TABLE:\n") {
                Some(symbols) => parts.extend(symbols.lines().filter(|line| !is_noise(line)).map(String::from)),
                None if is_noise(part.lines().next().unwrap_or(".L")) => {}
                // Either may name a local symbol where the other names its section.
                None if part.starts_with("RELOCATION") => parts
                    .push(part.lines().flat_map(|line| line.split_whitespace().take(2)).collect::<Vec<_>>().join(" ")),
                None => parts.push(part.into()),
            }
        }
        parts.sort();
        parts
    }

    /// Compiles `m.ll` both ways.
    #[track_caller]
    pub fn assert_object_matches_assembly(&self, triple: &str, flags: &str) {
        let cpu = if triple.starts_with("thumb") { "-mcpu=cortex-m55" } else { "" };
        self.run(&format!("sieve-llc -mtriple={triple} {cpu} {flags} m.ll -filetype=obj -o direct.o"));
        self.run(&format!("sieve-llc -mtriple={triple} {cpu} {flags} m.ll -o m.s"));
        self.run(&format!("clang-22 --target={triple} {cpu} -c m.s -o assembled.o"));
        let (direct, assembled) = (self.summary("direct.o").join("\n"), self.summary("assembled.o").join("\n"));
        assert!(
            direct == assembled,
            "{triple} {flags}\n{}",
            similar::TextDiff::from_lines(&assembled, &direct).unified_diff()
        );
    }
}

#[test]
fn data_is_the_same_in_objects_and_assembly() {
    let scratch = Scratch::with("m.ll", std::fs::read(repository().join("tests/snapshots/output/data.ll")).unwrap());
    for triple in TRIPLES {
        scratch.assert_object_matches_assembly(triple, "");
    }
    scratch.assert_object_matches_assembly(A64.triple, "-relocation-model=pic -data-sections -function-sections");
}

#[test]
fn constants_have_the_bytes_that_llc_gives_them() {
    let scratch =
        Scratch::with("m.ll", std::fs::read(repository().join("tests/snapshots/output/constants.ll")).unwrap());
    for triple in TRIPLES {
        let contents = |compiler: &str| {
            scratch.run(&format!("{compiler} -mtriple={triple} -filetype=obj m.ll"));
            scratch.run("llvm-objdump-22 --full-contents --section=.data m.o")
        };
        assert_eq!(contents("sieve-llc"), contents("llc-22"), "{triple}");
    }
}

#[test]
fn any_name_survives() {
    let names = [
        "a b",
        "quo\\22te",
        "back\\5Cslash",
        "new\\0Aline",
        "дом",
        "\\FF\\FE",
        "x0",
        "sp",
        "1st",
        "a,b;c//d@e",
        "\\01raw",
    ];
    let each = |(n, name)| {
        format!(
            "@\"{name}\" = global i32 1, section \"{n} сек;ция\"\ndefine ptr @\"{name}()\"() {{\n  ret ptr @\"{name}\"\n}}\n"
        )
    };
    let scratch = Scratch::with("m.ll", names.iter().enumerate().map(each).collect::<String>());
    for machine in [A64, MVE] {
        scratch.assert_object_matches_assembly(machine.triple, "");
        assert_has(
            &scratch.run("llvm-nm-22 direct.o"),
            &[" a b\n", " quo\"te\n", " back\\slash\n", " new\nline\n", " дом()\n", " raw\n"],
        );
    }
}

#[test]
fn huge_zeroes_cost_nothing() {
    let scratch = Scratch::with("m.ll", "@small = global i8 0\n@huge = global [1099511627776 x i8] zeroinitializer\n");
    scratch.run("sieve-llc -filetype=obj m.ll");
    assert!(scratch.read("m.o").len() < 1024);
    assert_has(&scratch.run("llvm-size-22 m.o"), &["1099511627792"]);
    assert_has(
        &scratch.refusal("sieve-llc -filetype=obj -mtriple=thumbv8.1m.main-none-eabi m.ll"),
        &["'.bss' is too large"],
    );
    scratch.write("m.ll", "@huge = constant [1099511627776 x i8] zeroinitializer\n");
    assert_has(&scratch.refusal("sieve-llc -filetype=obj m.ll"), &["'.rodata' is too large"]);
}

#[test]
fn there_may_be_more_sections_than_the_header_can_count() {
    let scratch = Scratch::with("m.ll", (0..66_000).map(|n| format!("@v{n} = global i32 {n}\n")).collect::<String>());
    scratch.run("sieve-llc -filetype=obj -data-sections m.ll");
    assert_has(&scratch.run("llvm-objdump-22 --syms m.o"), &[".data.v65999\t0000000000000004 v65999"]);
}

const LIBRARY: &str = r#"
#include <stdexcept>
thread_local int calls;
int total = 5;
inline int &shared() { static int value = 7; return value; }
int (*volatile reach)(int);
int risky(int n) { calls++; total += n; if (n > 2) throw std::range_error("large"); return shared()++ + calls; }
int indirect(int n) { reach = risky; return reach(n) + total; }
"#;

const USER: &str = r#"
#include <cstdio>
#include <stdexcept>
extern thread_local int calls;
inline int &shared() { static int value = 7; return value; }
int indirect(int);
int main() {
  try { for (int n = 1;; n++) std::printf("%d ", indirect(n)); }
  catch (const std::runtime_error &error) { std::printf("%s %d %d", error.what(), calls, shared()); }
}
"#;

#[test]
fn both_linkers_make_shared_objects() {
    let (scratch, Machine { triple, .. }) = (Scratch::with("library.cpp", LIBRARY), A64);
    scratch.write("user.cpp", USER);
    scratch.run(&format!(
        "sieve-cxx --target={triple} -O2 -fPIC -fno-semantic-interposition -ffunction-sections -c library.cpp"
    ));
    scratch.run(&format!("sieve-cxx --target={triple} -O2 -c user.cpp"));
    for linker in ["bfd", "lld"] {
        let link = format!("sieve-cxx --target={triple} -fuse-ld={linker} -Wl,--gc-sections,--fatal-warnings,-z,text");
        scratch.run(&format!("{link} -shared library.o -o library.so"));
        scratch.run(&format!("{link} user.o {} -o user", scratch.path("library.so").display()));
        assert_eq!(A64.run(&scratch.path("user"), 16).unwrap(), "14 18 large 3 9", "{linker}");
    }
}
