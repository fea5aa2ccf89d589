//! What must wait until no pass can move or merge instructions: sequences with branches inside, and landing marks.

use sieve_isa::{Opcode, Operand, Traits, operands};
use sieve_machine::peephole::Writer;
use sieve_machine::{Function, Inst};

use super::{Sequences, jump_tables};
use crate::frame::Attributes;
use crate::modifier::{self, within_page};
use crate::registers::{SP, ZR};
use crate::{Cc, Subtarget, TABLE, atomic, feature, op};

const CALLS: i64 = 1;
const JUMPS: i64 = 2;

pub fn run(target: &Subtarget, function: &mut Function, attributes: Attributes) {
    let is_plain = |inst: &Inst| !inst.has(Traits::PSEUDO);
    if !function.layout.iter().all(|&block| function.blocks[block].insts.iter().all(is_plain)) {
        let tables = jump_tables::Choice::new(target, function);
        Writer::new(function).rewrite_all(|out, inst| match inst.opcode {
            op::ATOMIC_LOOP => atomic::expand_loop(out, out.operands(&inst)),
            op::ATOMIC_PAIR_LOOP => atomic::expand_pair_loop(out, out.operands(&inst)),
            op::SELECT_Q => select_quad(target, out, out.operands(&inst)),
            op::TLS_CALL => call_descriptor(out, out.operands(&inst)),
            op::PROBE_DOWN_TO => probe(out, out.operands(&inst)),
            op::TABLE_TARGET => tables.expand(out, inst),
            _ => out.insts.push(inst),
        });
    }
    if attributes.marks_targets && !attributes.is_naked {
        mark_targets(function);
    }
    if target.has(feature::FIX_CORTEX_A53_835769) {
        separate_multiplies(function);
    }
}

fn select_quad(target: &Subtarget, out: &mut Writer, [to, _, from, cc]: [Operand; 4]) {
    let skips = cc.as_imm().and_then(Cc::from_code).expect("a condition").inverse();
    let (start, mut moves) = (out.insts.len(), Vec::new());
    super::expand::copy(target, out, [to, from]);
    moves.extend(out.insts.drain(start..));
    out.branch_by(op::B_COND, &[skips.into()], moves.len() as i64 + 1);
    out.insts.extend(moves);
}

/// The linker relaxes exactly this sequence.
fn call_descriptor(out: &mut Writer, [descriptor, resolver, _, page]: [Operand; 4]) {
    let Operand::Symbol { symbol, .. } = page else { unreachable!("a descriptor has a symbol") };
    out.emit(op::ADRP, &[descriptor, page]);
    out.emit(op::LDR_UI_X, &[resolver, descriptor, within_page(page)]);
    out.emit(op::ADD_RI_X, &[descriptor, descriptor, within_page(page)]);
    out.emit(op::TLS_BLR, &[modifier::modified(symbol, modifier::DESCRIPTOR_CALL)]);
}

fn probe(out: &mut Writer, [goal, page]: [Operand; 2]) {
    out.emit(op::SUB_RI_X, &operands![SP, SP, page]);
    out.emit(op::CMP_SP, &operands![SP, goal, 0]);
    out.branch_by(op::B_COND, &[Cc::Le.into()], 3);
    out.emit(op::STR_UI_X, &operands![ZR, SP, 0]);
    out.branch_by(op::B, &[], -4);
    out.emit(op::MOV_TO_SP, &operands![SP, goal]);
    out.emit(op::LDR_UI_X, &operands![ZR, SP, 0]);
}

fn mark_targets(function: &mut Function) {
    let mut marks = cranelift_entity::SecondaryMap::<_, i64>::new();
    marks[function.layout[0]] = CALLS;
    function.jump_tables.values().flat_map(|table| &table.targets).for_each(|&block| marks[block] |= JUMPS);
    let mut out = Writer::new(function);
    // `longjmp` returns by a branch.
    if out.function.frame.returns_twice {
        out.rewrite_all(|out, inst| {
            out.insts.push(inst);
            if inst.has(Traits::CALL) && !inst.has(Traits::TERMINATOR) {
                out.emit(op::BTI_TARGETS, &operands![JUMPS]);
            }
        });
    }
    for position in 0..out.function.layout.len() {
        let block = out.function.layout[position];
        let data = &out.function.blocks[block];
        let mark = marks[block] | if data.is_landing_pad || data.is_address_taken { JUMPS } else { 0 };
        let first = data.insts.iter().find(|inst| TABLE.size(inst.opcode) != 0 || inst.opcode == Opcode::INLINE_ASM);
        let is_signed = first.is_some_and(|inst| matches!(inst.opcode, op::PACIASP | op::PACIBSP));
        if mark != 0 && !(mark == CALLS && is_signed) {
            out.emit(op::BTI_TARGETS, &operands![mark]);
            out.insert_into(block, 0);
        }
    }
}

/// On Cortex-A53, a 64-bit multiply-accumulate right after a memory access may go wrong.
fn separate_multiplies(function: &mut Function) {
    let mut follows_access = true;
    Writer::new(function).rewrite_all(|out, inst| {
        if follows_access
            && matches!(inst.opcode, op::MADD_X | op::MSUB_X | op::SMADDL | op::SMSUBL | op::UMADDL | op::UMSUBL)
        {
            out.emit(op::NOP, &[]);
        }
        if !inst.opcode.is_shared() || inst.opcode == Opcode::INLINE_ASM {
            follows_access = inst.has(Traits::LOADS | Traits::STORES | Traits::SIDE_EFFECTS);
        }
        out.insts.push(inst);
    });
}
