//! Drops the `mov w, w` that zero-extends a word whose high half is clear already.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use sieve_isa::{Operand, VReg};
use sieve_machine::peephole::for_each_block;
use sieve_machine::{DebugOperand, Function, Inst};

use crate::{TABLE, op};

/// After this many rounds over the phis, those that are still in doubt count as not clear.
const ROUNDS: usize = 4;

fn as_extension(function: &Function, inst: &Inst) -> Option<(VReg, VReg)> {
    let [to, from] = function.operands(inst) else { return None };
    to.value().zip(from.value()).filter(|_| inst.opcode == op::MOV_RR_W)
}

fn mark_clear_results(function: &Function, inst: &Inst, is_clear: &mut [bool]) {
    let word_kinds = [op::MOV_RR_W, op::ADD_RI_W, op::MOV_CONSTANT_W].map(|opcode| TABLE.operands(opcode)[0].kind);
    let operands = function.operands(inst);
    let imm = |index: usize| operands[index].as_imm().unwrap_or(-1);
    let is_narrow = match inst.opcode {
        op::AND_RI_X => imm(2) >> 32 == 0,
        op::LSR_RI_X => imm(2) >= 32,
        op::UBFX_X => imm(3) <= 32,
        _ => false,
    };
    for (operand, spec) in operands.iter().zip(TABLE.operands(inst.opcode)) {
        match operand.as_reg().filter(|reg| reg.is_def()).map(|reg| reg.value.expand()) {
            Some(Some(value)) => is_clear[value.index()] = is_narrow || word_kinds.contains(&spec.kind),
            Some(None) => {}
            None => break,
        }
    }
}

pub fn remove_redundant(function: &mut Function) {
    let blocks = || function.layout.iter().map(|&block| &function.blocks[block]);
    if !blocks().flat_map(|data| &data.insts).any(|inst| inst.opcode == op::MOV_RR_W) {
        return;
    }
    let mut is_clear = vec![false; function.classes.len()];
    blocks().flat_map(|data| &data.insts).for_each(|inst| mark_clear_results(function, inst, &mut is_clear));
    let phis =
        || blocks().flat_map(|data| &data.phis).filter_map(|phi| Some((function.defs(phi).next()?.index(), phi)));
    phis().for_each(|(result, _)| is_clear[result] = true);
    let is_settled = (0..ROUNDS).any(|_| {
        let mut is_unchanged = true;
        for (result, phi) in phis() {
            if is_clear[result] && !function.uses(phi).all(|value| is_clear[value.index()]) {
                (is_clear[result], is_unchanged) = (false, false);
            }
        }
        is_unchanged
    });
    if !is_settled {
        phis().for_each(|(result, _)| is_clear[result] = false);
    }

    let mut replacements = SecondaryMap::<VReg, PackedOption<VReg>>::new();
    for_each_block(function, |function, insts| {
        insts.retain(|inst| {
            let Some((to, from)) = as_extension(function, inst).filter(|(_, from)| is_clear[from.index()]) else {
                return true;
            };
            replacements[to] = replacements[from].expand().unwrap_or(from).into();
            false
        });
    });
    let replaced = |value: VReg| replacements[value].expand().unwrap_or(value);
    for reg in function.operand_pool.iter_mut().filter_map(Operand::as_reg_mut) {
        reg.value = reg.value.map(replaced).into();
    }
    for debug in &mut function.debug_values {
        if let DebugOperand::Value(value) = &mut debug.operand {
            *value = replaced(*value);
        }
    }
}
