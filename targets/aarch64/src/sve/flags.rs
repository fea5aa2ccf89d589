//! Removes a `ptest` where the instruction that made the mask sets the same flags, or has a form that does.
//!
//! Selection gives each `ptest` a last operand that says which of its flags are read.

use sieve_isa::{Family, Opcode, Operand, Traits, VReg};
use sieve_machine::{Function, Inst};

use super::{ALL, Test};
use crate::Subtarget;
use crate::op::*;

/// How far before a test its mask may be made.
const WINDOW: usize = 48;

const SETTING_FORMS: [(Opcode, Opcode); 14] = [
    (AND_PPPP, ANDS_PPPP),
    (BIC_PPPP, BICS_PPPP),
    (EOR_PPPP, EORS_PPPP),
    (ORR_PPPP, ORRS_PPPP),
    (ORN_PPPP, ORNS_PPPP),
    (NOR_PPPP, NORS_PPPP),
    (NAND_PPPP, NANDS_PPPP),
    (MOV_PPP, MOVS_PPP),
    (NOT_PPP, NOTS_PPP),
    (BRKA_PPP, BRKAS_PPP),
    (BRKB_PPP, BRKBS_PPP),
    (BRKPA_PPPP, BRKPAS_PPPP),
    (BRKPB_PPPP, BRKPBS_PPPP),
    (RDFFR_PP, RDFFRS_PP),
];

/// The values that hold every lane of some width.
struct AllTrue(Vec<(VReg, u32)>);

impl AllTrue {
    fn of(function: &Function) -> AllTrue {
        let insts = function.blocks.values().flat_map(|block| &block.insts);
        let mut values: Vec<_> = insts.filter_map(|inst| Self::made_by(function, inst)).collect();
        values.sort_unstable();
        AllTrue(values)
    }

    fn made_by(function: &Function, inst: &Inst) -> Option<(VReg, u32)> {
        let bits = lane_bits(PTRUE, inst.opcode)?;
        let [def, Operand::Imm(ALL)] = function.operands(inst) else { return None };
        Some((def.value()?, bits))
    }

    fn position(&self, value: VReg) -> Option<usize> {
        self.0.binary_search_by_key(&value, |it| it.0).ok()
    }

    fn bits(&self, value: VReg) -> Option<u32> {
        self.position(value).map(|index| self.0[index].1)
    }
}

fn lane_bits(family: Family, opcode: Opcode) -> Option<u32> {
    [8, 16, 32, 64].into_iter().find(|&bits| family.get(bits) == Some(opcode))
}

pub fn before_allocation(t: &Subtarget, function: &mut Function) {
    let has_test = |block: &sieve_machine::BlockData| block.insts.iter().any(|inst| inst.opcode == PTEST);
    if !t.has(crate::feature::SVE) || !function.goal.optimises() || !function.blocks.values().any(has_test) {
        return;
    }
    let all_true = AllTrue::of(function);
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        for index in (0..insts.len()).rev() {
            if insts[index].opcode == PTEST {
                remove_test(function, &all_true, &mut insts, index);
            }
        }
        function.blocks[block].insts = insts;
    }
    remove_unused(function, &all_true);
}

fn remove_test(function: &Function, all_true: &AllTrue, insts: &mut Vec<Inst>, index: usize) -> Option<()> {
    let [within, mask, Operand::Imm(test)] = *function.operands(&insts[index]) else { return None };
    let (within, mask) = (within.value()?, mask.value()?);
    let maker = (index.saturating_sub(WINDOW)..index).rfind(|&at| function.defs(&insts[at]).any(|def| def == mask))?;
    let mut inst = insts[maker];
    let setting =
        SETTING_FORMS.iter().find(|forms| forms.0 == inst.opcode || forms.1 == inst.opcode).map(|forms| forms.1);
    let name = function.table.name(inst.opcode);
    // Such a row sets the flags by its result, in the lanes of its size that it governs.
    let is_while = name.starts_with("WHILE");
    if setting.is_none() && !is_while && !name.starts_with("CMP") && !name.contains("MATCH") {
        return None;
    }
    let bits = if setting.is_some() { 8 } else { 8 << "BHSD".find(name.chars().next_back()?)? };
    let governing = if is_while { None } else { function.operands(&inst)[1].value() };
    let governs_all = governing.is_none_or(|value| all_true.bits(value).is_some_and(|own| own <= bits));
    let tested_bits = all_true.bits(within);
    let is_same = match test {
        _ if test == Test::Any as i64 => {
            within == mask || Some(within) == governing || tested_bits.is_some_and(|it| it <= bits)
        }
        _ if Some(within) == governing && bits == 8 => true,
        _ if test == Test::First as i64 => governs_all && tested_bits.is_some(),
        _ => governs_all && tested_bits == Some(bits),
    };
    if !is_same {
        return None;
    }
    if let Some(setting) = setting {
        inst.opcode = setting;
        inst.traits |= Traits::WRITES_FLAGS;
    }
    let between = &insts[maker + 1..index];
    if !between.iter().any(|other| {
        other.has(Traits::READS_FLAGS | Traits::WRITES_FLAGS | Traits::CALL) || other.opcode == Opcode::INLINE_ASM
    }) {
        insts[maker] = inst;
        insts.remove(index);
    } else if !inst.has(Traits::SIDE_EFFECTS)
        && !feeds_flags(&insts[maker], between)
        && between.iter().all(|other| function.uses(other).all(|it| it != mask))
    {
        insts[index] = inst;
        insts.remove(maker);
    }
    Some(())
}

/// Whether one of the instructions after `inst` reads its flags.
fn feeds_flags(inst: &Inst, after: &[Inst]) -> bool {
    let next = after.iter().find(|other| other.has(Traits::READS_FLAGS | Traits::WRITES_FLAGS));
    inst.has(Traits::WRITES_FLAGS) && next.is_some_and(|next| next.has(Traits::READS_FLAGS))
}

/// Drops the all-true predicates that only removed tests read.
fn remove_unused(function: &mut Function, all_true: &AllTrue) {
    let mut is_used = vec![false; all_true.0.len()];
    for inst in function.blocks.values().flat_map(|block| block.phis.iter().chain(&block.insts)) {
        function.uses(inst).filter_map(|value| all_true.position(value)).for_each(|index| is_used[index] = true);
    }
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|inst| {
            AllTrue::made_by(function, inst).and_then(|it| all_true.position(it.0)).is_none_or(|index| is_used[index])
        });
        function.blocks[block].insts = insts;
    }
}
