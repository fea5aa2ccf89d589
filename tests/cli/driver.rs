//! `sieve-cc` and `sieve-cxx` in the place of clang.

use crate::support::{A64, MVE, SVE, repository};
use crate::{Scratch, assert_has};

const CC: &str = "sieve-cc --target=aarch64-linux-gnu";
const MAIN: &str = "#include <stdio.h>\n#include \"sum.h\"\nint main(void) { int v[] = {1, 2, 3, 4, 5}; printf(\"%d\", sum(v, 5) + answer()); }\n";
const SUM: &str = "int sum(const int *v, int n) { int s = 0; while (n--) s += *v++; return s; }\n";

fn project() -> Scratch {
    let scratch = Scratch::with("main.c", MAIN);
    scratch.write("sum.h", "int sum(const int *, int), answer(void);\n");
    scratch.write("my \"sum\" $1.c", SUM);
    scratch.write("answer.S", "#define ANSWER 27\n.globl answer\nanswer: mov w0, ANSWER\nret\n");
    scratch
}

#[test]
fn several_inputs_make_a_program() {
    let scratch = project();
    scratch.write("flags", "-march=armv9-a -O2 -static");
    let log = scratch.messages(&format!("{CC} @flags -v main.c 'my \"sum\" $1.c' answer.S -o main"));
    assert_eq!(log.matches("sieve-llc").count(), 2, "{log}");
    assert_eq!(SVE.run(&scratch.path("main"), 32).unwrap(), "42");
}

#[test]
fn each_stage_has_its_usual_output() {
    let scratch = project();
    assert_has(&scratch.run(&format!("{CC} -E main.c")), &["answer(void)"]);
    scratch.run(&format!("{CC} -c -MD main.c"));
    assert!(scratch.read("main.o").starts_with(b"\x7fELF"));
    assert_has(&String::from_utf8_lossy(&scratch.read("main.d")), &["main.o: main.c", "sum.h"]);
    let source = b"extern int shared; int get(void) { return shared; }";
    let assembly =
        scratch.feed(&format!("{CC} -S -O2 -fPIC -ffunction-sections -xc - -o - -Xsieve -time-passes"), source);
    assert_has(&String::from_utf8_lossy(&assembly.stdout), &[".text.get", ":got:shared"]);
    assert_has(&String::from_utf8_lossy(&assembly.stderr), &["total"]);
}

#[test]
fn nothing_falls_back_to_another_back_end() {
    let scratch = project();
    assert_has(&scratch.refusal(&format!("{CC} -flto -c main.c")), &["not supported", "-flto"]);
    assert_has(&scratch.refusal(&format!("{CC} -femulated-tls -c main.c")), &["not supported", "-femulated-tls"]);
    assert_has(
        &scratch.refusal("sieve-cc --target=riscv64-linux-gnu -xc /dev/null -c"),
        &["not supported: the target 'riscv64"],
    );
    assert_has(&scratch.refusal(&format!("{CC} -c absent.c")), &["no such file"]);
    assert_has(&scratch.refusal(&format!("env SIEVE_CLANG=absent {CC} -c main.c")), &["cannot run 'absent'"]);
    scratch.write("main.c", "int main( {");
    assert_has(&scratch.refusal(&format!("{CC} -c main.c")), &["main.c:1:"]);
    assert!(!scratch.path("main.o").exists());
}

#[test]
fn a_name_that_ends_in_pluses_means_cxx() {
    let scratch = Scratch::with("main.cpp", "#include <iostream>\nint main() { std::cout << 6 * 7; }\n");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_sieve-cc"), scratch.path("sieve-c++")).unwrap();
    scratch.run(&format!("{} --target=aarch64-linux-gnu main.cpp -o main", scratch.path("sieve-c++").display()));
    assert_eq!(A64.run(&scratch.path("main"), 16).unwrap(), "42");
}

fn build_with_cmake(toolchain: &str) -> Scratch {
    let (scratch, source) = (Scratch::new(), repository().join("examples/cmake"));
    scratch.run(&format!(
        "cmake -S {0} -B . --toolchain {0}/{toolchain}.cmake -DCMAKE_BUILD_TYPE=Release",
        source.display()
    ));
    scratch.run("cmake --build .");
    scratch
}

#[test]
fn cmake_builds_for_linux_with_sve() {
    let scratch = build_with_cmake("linux-sve");
    assert_eq!(SVE.run(&scratch.path("blend"), 32).unwrap(), "checksum 8150\n");
    assert_has(&scratch.run("llvm-objdump-22 --disassemble --mattr=+sve libkernel.a"), &["ld1b"]);
}

#[test]
fn cmake_builds_for_a_cortex_m55() {
    let scratch = build_with_cmake("cortex-m55");
    assert_eq!(MVE.run(&scratch.path("blend"), 16).unwrap(), "checksum 8150\n");
    assert_has(&scratch.run("llvm-objdump-22 --disassemble --mcpu=cortex-m55 libkernel.a"), &["vldrb"]);
}
