//! Module assembly must give what clang's assembler gives, and faults must be reported where they are.

use crate::support::{A64, MVE};
use crate::{Scratch, assert_has};

fn module(assembly: &str) -> String {
    assembly
        .lines()
        .map(|line| format!("module asm \"{}\"\n", line.replace('\\', "\\5C").replace('"', "\\22")))
        .collect()
}

const DIRECTIVES: &str = r#"
.data
first: .byte 1, -1, 'a', '\n', 0x7f, 0b101, 017   /* a comment; with
   two lines */ ; .hword 1 << 15, ~0
.balign 8, 0xaa
.word 1 + 2 * 3, (1 + 2) * 3, 7 / 2, 7 % 4, 1 | 2 + 4, 3 & ~1, 2 == 2, 1 < 0, !0, 1 && 2
.word last - first, (last - first) / 2, elsewhere + 4, elsewhere - .
.ascii "a;b//c\"\\\101\x42"
.asciz "one", "two"
.space 3, 7
.fill 2, 2, 0x1234
.uleb128 300
.sleb128 -300
.float 1.5
.double -2.25e3
count = 3
.set twice, count * 2
.rept count
  1: .byte twice, 1b - first
.endr
.macro pair a, b=9, rest:vararg
  .ifnb \rest
    .byte \rest
  .elseif \a > 5
    .byte \b
  .else
    .byte \a, \b
  .endif
  label_\a\(): .byte 0
.endm
pair 1
pair 6, b=2
pair 2, 3, 4, 5
.irp n, 3, 4
  .byte \n
.endr
.irpc n, 56
  .byte \n
.endr
.ifdef count
  .ifndef nothing
    .byte 1
  .endif
.endif
.pushsection .notes, "a", %progbits
.globl noted
.hidden noted
.type noted, %object
noted: .word first
.size noted, . - noted
.popsection
.section .rodata.merged, "aMS", %progbits, 1
.string "merged"
.previous
.weak other_name
.set other_name, first + 1
.comm shared, 8, 4
.p2align 4
last:
"#;

const AARCH64: &str = r#"
.text
.globl entry
.type entry, @function
entry:
  .cfi_startproc
  stp x29, x30, [sp, #-16]!   // a comment
  .cfi_adjust_cfa_offset 16
  .cfi_rel_offset x30, 8
  adrp x0, elsewhere
  add x0, x0, :lo12:elsewhere
  adrp x1, :got:elsewhere
  ldr x1, [x1, :got_lo12:elsewhere]
  ldr x2, =0x123456789abc
1: subs w2, w2, #(1 << 3)
  b.ne 1b
  cbz x0, 2f
  adr x3, .
  bl elsewhere
  .p2align 4
2: .inst 0xd503201f
  ret
  .cfi_endproc
  .ltorg
.size entry, . - entry
"#;

const THUMB: &str = r#"
.syntax unified
.text
.globl entry
.thumb_func
entry:
  push {r4, lr}   @ a comment
  movw r0, :lower16:elsewhere
  movt r0, :upper16:elsewhere
1: subs r2, r3, #1
  bne.w 1b
  ite eq
  addeq r0, r0, #1
  movne r0, r1
  cbz r0, 2f
  bl elsewhere
  .inst.n 0xbf00
2: pop {r4, pc}
.size entry, . - entry
"#;

#[test]
fn module_assembly_matches_clang() {
    for (machine, code) in [(A64, AARCH64), (MVE, THUMB)] {
        Scratch::with("m.ll", module(&format!("{DIRECTIVES}{code}")))
            .assert_object_matches_assembly(machine.triple, "");
    }
}

#[test]
fn faults_name_their_line() {
    for (assembly, wanted) in [
        ("nop\nfrobnicate x0", "line 2 of assembly, 'frobnicate x0': unknown instruction"),
        ("add x0, x0, #99999", "out of range"),
        ("ptrue p0.b", "needs the feature `sve`"),
        ("b 1f", "no label '1:' follows"),
        ("b 1b", "no label '1:' comes before"),
        (".space later\nlater:", "not a constant"),
        (".rept 3\nnop", "no .endr follows"),
        (".rept 100000\n.rept 100000\n.endr\n.endr", "expands to more than"),
        (".macro again\nagain\n.endm\nagain", "nest more than"),
        (".word 1 / 0", "'/' cannot be applied"),
        (".byte 256", "does not fit"),
        (".popsection", "no .pushsection"),
        (".org 16", "unknown directive"),
        ("twice:\ntwice:", "'twice' is defined twice"),
        (".set a, b\n.set b, a", "defined by itself"),
        (".bss\n.byte 1", "only zeroes"),
    ] {
        assert_has(&Scratch::with("m.ll", module(assembly)).refusal("sieve-llc -filetype=obj m.ll"), &[wanted]);
    }
}

#[test]
fn a_fault_in_inline_assembly_names_its_function() {
    let function = |template: &str| {
        format!("define void @f() {{\n  call void asm sideeffect \"{template}\", \"r\"(i64 0)\n  ret void\n}}\n")
    };
    assert_has(
        &Scratch::with("m.ll", function("nop\\0Amov $0")).refusal("sieve-llc m.ll"),
        &["m.ll:1:", "in function 'f': line 2 of assembly"],
    );
    assert_has(
        &Scratch::with("m.ll", function("mov x0, $1")).refusal("sieve-llc m.ll"),
        &["the operand '${1}' does not exist"],
    );
}
