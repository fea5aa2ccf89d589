//! Joins three or more word accesses into `ldm` or `stm`, where their registers happen to ascend with their addresses.

use sieve_isa::{Operand, Traits};
use sieve_machine::peephole::{erase, same, sweep};
use sieve_machine::{Function, Inst, Predicate};
use smallvec::SmallVec;

use crate::op;
use crate::registers::SP;

/// The base, the offset and the registers of an aligned access of one or two words.
fn words<'a>(function: &'a Function, inst: &Inst) -> Option<(Operand, i64, &'a [Operand])> {
    if !matches!(inst.opcode, op::LDR_UI | op::STR_UI | op::LDRD | op::STRD) {
        return None;
    }
    let [registers @ .., base, Operand::Imm(offset)] = function.operands(inst) else { return None };
    let is_aligned =
        registers.len() == 2 || base.phys() == Some(SP) || function.accesses[inst.access.expand()?].align_log2 >= 2;
    (is_aligned && inst.predicate == Predicate::ALWAYS && !inst.has(Traits::SIDE_EFFECTS))
        .then_some((*base, *offset, registers))
}

pub fn form(function: &mut Function, insts: &mut Vec<Inst>) {
    let mut has_joined = false;
    for start in 0..insts.len() {
        let Some((base, 0, _)) = words(function, &insts[start]) else { continue };
        let (is_load, mut list, mut length) = (insts[start].has(Traits::LOADS), SmallVec::<[Operand; 8]>::new(), 0);
        for inst in insts[start..].iter().take_while(|inst| inst.has(Traits::LOADS) == is_load) {
            let Some((own_base, offset, registers)) = words(function, inst) else { break };
            let ascends = list.last().into_iter().chain(registers).is_sorted_by(|one, other| one.phys() < other.phys());
            let has_lost_base = is_load && list.iter().any(|register| same(register, &base));
            if !same(&own_base, &base) || offset != 4 * list.len() as i64 || !ascends || has_lost_base {
                break;
            }
            list.extend_from_slice(registers);
            length += 1;
        }
        if list.len() >= 3 {
            let mask = list.iter().filter_map(Operand::phys).fold(0_i64, |mask, reg| mask | 1 << reg.0);
            list.insert_from_slice(0, &[base, mask.into()]);
            insts[start + 1..start + length].iter_mut().for_each(|inst| erase(function, inst));
            insts[start] = function.build(if is_load { op::LDM } else { op::STM }, &list, insts[start].loc);
            has_joined = true;
        }
    }
    if has_joined {
        sweep(insts);
    }
}
