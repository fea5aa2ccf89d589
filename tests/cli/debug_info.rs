//! DWARF, as `llvm-dwarfdump` and a debugger see it.

use std::time::Duration;

use crate::support::{A64, MVE, repository};
use crate::{Scratch, assert_has};

const PROGRAM: &str = r#"struct point { int x, y; unsigned flag : 3; const char *name; };
enum colour { RED, GREEN = 5 } paint = GREEN;
static long table[3] = {10, 20, 30};
volatile int sink;
static inline __attribute__((always_inline)) void publish(int value) {
  sink = value;
}
__attribute__((noinline)) int measure(struct point *from, int scale) {
  struct point local = {from->x * scale, from->y, 5, "local"};
  __asm__ volatile("" : : "r"(&local) : "memory");
  publish(local.x + scale);
  return local.x + table[sink & 1]++ + scale * sink + from->y;
}
int main(void) {
  struct point start = {3, 4, 1, "start"};
  return measure(&start, sink + 7) == 0;
}
"#;

/// What gdb prints for these commands, once the program has stopped at a line.
fn debug(scratch: &Scratch, line: u32, commands: &[&str]) -> String {
    let mut qemu = scratch.command("timeout 60 qemu-aarch64 -g socket program").spawn().unwrap();
    while !scratch.path("socket").exists() {
        assert!(qemu.try_wait().unwrap().is_none(), "QEMU has stopped");
        std::thread::sleep(Duration::from_millis(20));
    }
    let commands: String = commands.iter().map(|command| format!(" -ex '{command}'")).collect();
    let printed = scratch.run(&format!(
        "gdb-multiarch -nx -batch -ex 'target remote socket' -ex 'break {line}' -ex continue{commands} -ex kill program"
    ));
    qemu.wait().unwrap();
    printed
}

#[test]
fn a_debugger_finds_frames_and_variables() {
    for flags in ["-O0 -gdwarf-5", "-O2 -gdwarf-5", "-O2 -gdwarf-4"] {
        let scratch = Scratch::with("p.c", PROGRAM);
        scratch.run(&format!("sieve-cc --target={} -static -fuse-ld=lld {flags} p.c -o program", A64.triple));
        let printed =
            debug(&scratch, 6, &["backtrace", "up", "print local", "print *from", "print paint", "print table"]);
        let frames = ["#0  publish (value=28) at p.c:6", "scale=7) at p.c:11", "in main () at p.c:16"];
        assert_has(&printed, &frames);
        assert_has(&printed, &["{x = 21, y = 4, flag = 5, name = 0x", "= GREEN", "= {10, 20, 30}"]);
    }
}

#[test]
fn debug_information_is_valid_and_changes_no_code() {
    let programs = repository().join("tests/run/programs");
    for (machine, source, flags) in [
        (A64, "objects.cpp", "-O2 -gdwarf-5 -std=gnu++20"),
        (A64, "control.c", "-O0 -gdwarf-4"),
        (MVE, "control.c", "-O2 -gdwarf-5"),
    ] {
        let flags: Vec<String> = flags.split(' ').map(String::from).collect();
        let scratch =
            Scratch::with("m.ll", std::fs::read(machine.clang(&programs.join(source), "ll", &flags).unwrap()).unwrap());
        scratch.run("opt-22 -strip-debug -S m.ll -o stripped.ll");
        scratch.run("sieve-llc m.ll");
        scratch.run(&format!("clang-22 {} -c m.s -o assembled.o", machine.clang_flags().join(" ")));
        let code = |name: &str| {
            scratch.run(&format!("sieve-llc -filetype=obj {name}.ll"));
            scratch.run(&format!("llvm-objdump-22 --disassemble {name}.o")).replace(&format!("{name}.o"), "")
        };
        assert!(code("m") == code("stripped"), "-g changes the code of {source}");
        assert_has(&scratch.run("llvm-dwarfdump-22 --verify m.o assembled.o"), &["No errors"]);
        assert_has(&scratch.run("llvm-dwarfdump-22 --name=main assembled.o"), &["DW_TAG_subprogram", "DW_AT_low_pc"]);
    }
}
