//! Removes comparisons whose flags are already set, or can be set by the arithmetic beside them.

use sieve_isa::{Family, Opcode, Operand, Traits};
use sieve_machine::peephole::{WINDOW, all_same, erase, sweep, writes};
use sieve_machine::{Function, Inst};
use smallvec::SmallVec;

use crate::{Cc, TABLE, op};

/// An operation, its form that also sets the flags, and its form that only sets them.
const FORMS: [[Family; 3]; 11] = {
    use op::*;
    [
        [AND_RI, ANDS_RI, TST_RI],
        [AND_RR, ANDS_RR, TST_RR],
        [AND_RS, ANDS_RS, TST_RS],
        [SUB_RI, SUBS_RI, CMP_RI],
        [SUB_RR, SUBS_RR, CMP_RR],
        [SUB_RS, SUBS_RS, CMP_RS],
        [SUB_RX, SUBS_RX, CMP_RX],
        [ADD_RI, ADDS_RI, CMN_RI],
        [ADD_RR, ADDS_RR, CMN_RR],
        [ADD_RS, ADDS_RS, CMN_RS],
        [ADD_RX, ADDS_RX, CMN_RX],
    ]
};

const FLAGS: Traits = Traits::READS_FLAGS.union(Traits::WRITES_FLAGS);

/// Whether the instruction sets the flags and does nothing else.
fn is_comparison(function: &Function, inst: &Inst) -> bool {
    inst.traits & (Traits::WRITES_FLAGS | Traits::EFFECTS | Traits::LOADS) == Traits::WRITES_FLAGS
        && !function.registers(inst).any(|reg| reg.is_def())
}

fn changes_flags(inst: &Inst) -> bool {
    inst.has(Traits::WRITES_FLAGS | Traits::CALL) || inst.opcode == Opcode::INLINE_ASM
}

fn is_repeat(function: &Function, one: &Inst, other: &Inst) -> bool {
    one.opcode == other.opcode && all_same(function.operands(one), function.operands(other))
}

/// In SSA form.
pub fn merge_comparisons(function: &mut Function, insts: &mut Vec<Inst>) {
    // The comparisons that made the current flags: one, and any conditional ones after it.
    let mut current = SmallVec::<[Inst; 4]>::new();
    let mut kept = SmallVec::<[usize; 8]>::new();
    let mut erased = false;
    for index in 0..insts.len() {
        let inst = insts[index];
        if !changes_flags(&inst) {
            continue;
        }
        if !is_comparison(function, &inst) {
            current.clear();
        } else if inst.has(Traits::READS_FLAGS) {
            if !current.is_empty() {
                current.push(inst);
            }
        } else {
            let users = (index..insts.len().min(index + WINDOW))
                .filter(|&next| insts[next].has(FLAGS) || changes_flags(&insts[next]));
            let again: SmallVec<[usize; 4]> = users.take(current.len()).collect();
            if !current.is_empty()
                && again.len() == current.len()
                && again.iter().zip(&current).all(|(&next, old)| is_repeat(function, &insts[next], old))
            {
                again.iter().for_each(|&next| erase(function, &mut insts[next]));
                erased = true;
            } else {
                current = SmallVec::from_slice(&[inst]);
                kept.push(index);
            }
        }
    }
    for index in kept {
        erased |= join_same_operation(function, insts, index).or_else(|| join_result(function, insts, index)).is_some();
    }
    if erased {
        sweep(insts);
    }
}

/// The instructions before `index`, nearest first, back to one that has to do with the flags.
fn before(insts: &[Inst], index: usize) -> impl Iterator<Item = usize> {
    (index.saturating_sub(WINDOW)..index)
        .rev()
        .take_while(|&other| !insts[other].has(FLAGS) && !changes_flags(&insts[other]))
}

fn setting_flags(function: &mut Function, inst: &Inst, opcode: Opcode) -> Inst {
    let operands = SmallVec::<[Operand; 5]>::from_slice(function.operands(inst));
    function.build(opcode, &operands, inst.loc)
}

/// `sub d, a, b` and `cmp a, b`, in either order.
fn join_same_operation(function: &mut Function, insts: &mut [Inst], index: usize) -> Option<()> {
    let comparison = insts[index];
    let [plain, setting] = FORMS.iter().find_map(|[plain, setting, only]| {
        Some([only.translate(comparison.opcode, *plain)?, only.translate(comparison.opcode, *setting)?])
    })?;
    let is_partner = |&other: &usize| {
        let is_same = |inputs: &[Operand]| all_same(&function.operands(&insts[other])[1..], inputs);
        let inputs = function.operands(&comparison);
        insts[other].opcode == plain
            && (is_same(inputs) || insts[other].has(Traits::COMMUTES) && is_same(&[inputs[1], inputs[0]]))
    };
    let partner = before(insts, index).chain(index + 1..insts.len().min(index + WINDOW)).find(is_partner)?;
    insts[partner.min(index)] = setting_flags(function, &insts[partner], setting);
    erase(function, &mut insts[partner.max(index)]);
    Some(())
}

/// An operation, and a comparison of its result with zero that is asked only about the sign or about equality.
fn join_result(function: &mut Function, insts: &mut [Inst], index: usize) -> Option<()> {
    let comparison = insts[index];
    let &[value, Operand::Imm(0)] = function.operands(&comparison) else { return None };
    let partner = before(insts, index).find(|&other| writes(function, &insts[other], &value))?;
    let bits = [32, 64].into_iter().find(|&bits| op::CMP_RI.of(bits) == comparison.opcode)?;
    let others = [[op::BIC_RR, op::BICS_RR], [op::BIC_RS, op::BICS_RS], [op::NEG_RR, op::NEGS_RR]];
    let mut forms = FORMS.iter().map(|forms| [forms[0], forms[1]]).chain(others);
    let setting = forms.find(|[plain, _]| plain.of(bits) == insts[partner].opcode)?[1].of(bits);
    let has_plain_operands =
        function.operands(&insts[partner]).iter().all(|operand| matches!(operand, Operand::Reg(_) | Operand::Imm(_)));
    if !has_plain_operands
        || !readers(function, &insts[index + 1..]).all(|cc| matches!(cc, Some(Cc::Eq | Cc::Ne | Cc::Mi | Cc::Pl)))
    {
        return None;
    }
    insts[partner] = setting_flags(function, &insts[partner], setting);
    erase(function, &mut insts[index]);
    Some(())
}

/// The condition of each instruction that reads the current flags, or None if it reads them otherwise.
fn readers(function: &Function, insts: &[Inst]) -> impl Iterator<Item = Option<Cc>> {
    let end = insts.iter().position(changes_flags).map_or(insts.len(), |last| last + 1);
    let kinds = [TABLE.operands(op::B_COND)[0].kind, TABLE.operands(op::CSET_W)[1].kind];
    insts[..end].iter().filter(|inst| inst.has(Traits::READS_FLAGS)).map(move |inst| {
        let index = TABLE.operands(inst.opcode).iter().position(|spec| kinds.contains(&spec.kind))?;
        Cc::from_code(function.operands(inst)[index].as_imm()?)
    })
}

/// After layout: a comparison that repeats the last one of the only predecessor, as in a search of a `switch`.
pub fn reuse_across_blocks(function: &mut Function) {
    function.rebuild_predecessors();
    // Last to first, so that a block's own comparison is still there for its successors to match.
    for position in (1..function.layout.len()).rev() {
        let data = &function.blocks[function.layout[position]];
        let ([pred], false) = (&data.preds[..], data.is_address_taken || data.is_landing_pad) else { continue };
        let Some(index) = data.insts.iter().take(WINDOW).position(changes_flags) else { continue };
        let (comparison, earlier) = (data.insts[index], &function.blocks[*pred].insts);
        let Some(distance) = earlier.iter().rev().take(WINDOW).position(changes_flags) else { continue };
        let (last, between) = earlier[earlier.len() - 1 - distance..].split_first().expect("it was found");
        let is_overwritten =
            |inst: &Inst| function.operands(&comparison).iter().any(|operand| writes(function, inst, operand));
        if is_comparison(function, &comparison)
            && !comparison.has(Traits::READS_FLAGS)
            && is_repeat(function, &comparison, last)
            && !between.iter().chain(&data.insts[..index]).any(is_overwritten)
        {
            let block = function.layout[position];
            function.blocks[block].insts.remove(index);
        }
    }
}
