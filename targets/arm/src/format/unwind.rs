//! The tables of the exception handling ABI.
//!
//! Every function has an entry in `.ARM.exidx`. It says that the function cannot be unwound, holds up to three bytes of
//! instructions that undo the prologue, or points to `.ARM.extab`. In assembly, directives describe the prologue instead.

use object::elf::{self, SectionType};
use sieve_emit::{Emitted, Section, Sink, Sym, Value};
use sieve_isa::RegSet;

use super::modifier;
use crate::State;
use crate::codec::{print_core_list, print_run};
use crate::frame::{Step, double_list};
use crate::registers::{FP, LR, r};

const CANNOT_UNWIND: u64 = 1;
const FINISH: u8 = 0xb0;
/// The first byte of a compact entry, for the short and the long personality routine.
const SHORT_MODEL: u8 = 0x80;
const LONG_MODEL: u8 = 0x81;

pub fn write(sink: &mut dyn Sink, function: &Emitted) {
    let steps = function.code.state::<State>().map_or(&[][..], |state| &state.prologue);
    if sink.is_text() { write_directives(sink, function, steps) } else { write_tables(sink, function, steps) }
}

fn write_directives(sink: &mut dyn Sink, function: &Emitted, steps: &[Step]) {
    for &step in steps.iter().filter(|_| function.needs_unwinding) {
        let mut list = String::new();
        match step {
            Step::Push { saved, padding } => {
                if !saved.is_empty() {
                    print_core_list(saved.0 as i64, &mut list);
                    sink.directive(format_args!(".save\t{list}"));
                }
                if !padding.is_empty() {
                    sink.directive(format_args!(".pad\t#{}", 4 * padding.len()));
                }
            }
            Step::PushFloats(units) => {
                print_run('d', double_list(units), &mut list);
                sink.directive(format_args!(".vsave\t{list}"));
            }
            Step::SetFramePointer(offset) => sink.directive(format_args!(".setfp\tr{}, sp, #{offset}", FP.0)),
            Step::Allocate(bytes) => sink.directive(format_args!(".pad\t#{bytes}")),
        }
    }
    if !function.needs_unwinding {
        sink.directive(format_args!(".cantunwind"));
    }
    if let Some(routine) = function.personality {
        sink.verbatim(b"\t.personality\t");
        sink.spell(function.unit.refer_to(routine).into());
        sink.verbatim(b"\n");
        sink.directive(format_args!(".handlerdata"));
        function.write_handlers(sink);
    }
    // This returns to the function's section.
    sink.directive(format_args!(".fnend"));
}

/// The instructions that undo `steps`.
fn instructions(steps: &[Step]) -> Vec<u8> {
    let mut out = Vec::new();
    // The distance from the unwinder's stack pointer up to the next registers.
    let mut pending = 0;
    if let Some(index) = steps.iter().position(|step| matches!(step, Step::SetFramePointer(_))) {
        let Step::SetFramePointer(offset) = steps[index] else { return out };
        out.push(0x90 | FP.0);
        pending = -offset - steps[index..].iter().map(|step| step.bytes()).sum::<i64>();
    }
    for &step in steps.iter().rev() {
        match step {
            Step::Push { saved, padding } => {
                pending += 4 * i64::from(padding.len());
                if !saved.is_empty() {
                    move_stack_pointer(&mut out, std::mem::take(&mut pending));
                    pop_core(&mut out, saved);
                }
            }
            Step::PushFloats(units) => {
                move_stack_pointer(&mut out, std::mem::take(&mut pending));
                let list = double_list(units);
                let (first, extra) = ((list >> 8) as u8, list as u8 - 1);
                if first == 8 { out.push(0xd0 | extra) } else { out.extend([0xc9, first << 4 | extra]) }
            }
            other => pending += other.bytes(),
        }
    }
    move_stack_pointer(&mut out, pending);
    out
}

fn move_stack_pointer(out: &mut Vec<u8>, bytes: i64) {
    let mut words = bytes.unsigned_abs() / 4;
    if bytes > 0x200 {
        out.push(0xb2);
        words -= 0x81;
        while words >= 0x80 {
            out.push(words as u8 | 0x80);
            words >>= 7;
        }
        return out.push(words as u8);
    }
    while words > 0 {
        let part = words.min(0x40);
        out.push((part - 1) as u8 | if bytes < 0 { 0x40 } else { 0 });
        words -= part;
    }
}

fn pop_core(out: &mut Vec<u8>, saved: RegSet) {
    let count = (saved - RegSet::of(LR)).len() as u8;
    if count > 0 && saved - RegSet::of(LR) == RegSet::run(r(4), count) {
        out.push(0xa0 | u8::from(saved.contains(LR)) << 3 | (count - 1));
    } else {
        out.extend((0x8000 | (saved.0 >> 4) as u16).to_be_bytes());
    }
}

/// A section that is kept or dropped with the function's.
fn companion(function: &Emitted, family: &str, kind: SectionType) -> Section {
    let own = &function.section;
    let suffix = if *own.name == *b".text" { &[][..] } else { &own.name };
    Section {
        group: own.group.clone(),
        unique: own.unique,
        ..Section::new([family.as_bytes(), suffix].concat(), kind, elf::SHF_ALLOC)
    }
}

/// Packs a header and instructions into words, most significant byte first. `count_at` is where the number of further
/// words goes.
fn write_words(sink: &mut dyn Sink, header: &[u8], count_at: Option<usize>, instructions: &[u8]) {
    let mut bytes = [header, instructions].concat();
    bytes.resize(bytes.len().next_multiple_of(4), FINISH);
    if let Some(index) = count_at {
        bytes[index] = (bytes.len() / 4 - 1) as u8;
    }
    bytes.as_chunks().0.iter().for_each(|&word| sink.integer(u32::from_be_bytes(word).into(), 4));
}

fn write_tables(sink: &mut dyn Sink, function: &Emitted, steps: &[Step]) {
    let relative = |symbol: Sym| Value::from(symbol).modified(modifier::RELATIVE_31);
    let instructions = if function.needs_unwinding { instructions(steps) } else { Vec::new() };
    let is_short = function.personality.is_none() && instructions.len() <= 3;
    let long_entry = (!is_short).then(|| {
        sink.section(&companion(function, ".ARM.extab", elf::SHT_PROGBITS));
        sink.align(2);
        let start = sink.here();
        if let Some(routine) = function.personality {
            sink.value(relative(function.unit.refer_to(routine)), 4);
            write_words(sink, &[0], Some(0), &instructions);
            function.write_handlers(sink);
        } else {
            write_words(sink, &[LONG_MODEL, 0], Some(1), &instructions);
            sink.integer(0, 4);
        }
        start
    });
    sink.section(&Section { linked_to: Some(Sym::BEGIN), ..companion(function, ".ARM.exidx", elf::SHT_ARM_EXIDX) });
    sink.align(2);
    if function.needs_unwinding && function.personality.is_none() {
        let routine = sink.named(if is_short { b"__aeabi_unwind_cpp_pr0" } else { b"__aeabi_unwind_cpp_pr1" });
        sink.depend_on(routine);
    }
    sink.value(relative(Sym::BEGIN), 4);
    match long_entry {
        Some(entry) => sink.value(relative(entry), 4),
        None if function.needs_unwinding => write_words(sink, &[SHORT_MODEL], None, &instructions),
        None => sink.integer(CANNOT_UNWIND, 4),
    }
    sink.section(&function.section);
}
