//! Two moves of neighbouring words from a vector to core registers, as one move from the D register that holds them.

use sieve_isa::{Operand, PhysReg, operands};
use sieve_machine::peephole::{erase, sweep};
use sieve_machine::{Function, Inst, Predicate};

use crate::op;

/// The core register and the word's unit, and whether that is the upper word of its D register.
fn as_word_move(function: &Function, inst: &Inst) -> Option<(PhysReg, PhysReg, bool)> {
    let is_move = inst.opcode == op::MVE_EXTRACT_U_32 && inst.predicate == Predicate::ALWAYS;
    let [to, from, Operand::Imm(lane)] = is_move.then(|| function.operands(inst))? else { return None };
    Some((to.phys()?, from.phys()?.plus(*lane as u8), lane % 2 == 1))
}

pub fn form(function: &mut Function, insts: &mut Vec<Inst>) {
    let mut has_changed = false;
    for index in 1..insts.len() {
        let (Some(one), Some(other)) =
            (as_word_move(function, &insts[index - 1]), as_word_move(function, &insts[index]))
        else {
            continue;
        };
        let ((low, word, is_upper), (high, next, _)) = if one.2 { (other, one) } else { (one, other) };
        if !is_upper && next == word.plus(1) && low != high {
            insts[index] = function.build(op::VMOV_RRD, &operands![low, high, word], insts[index].loc);
            erase(function, &mut insts[index - 1]);
            has_changed = true;
        }
    }
    if has_changed {
        sweep(insts);
    }
}
