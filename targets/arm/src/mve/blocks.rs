//! Puts predicated instructions into VPT blocks.
//!
//! A block holds up to four instructions. Its mask can invert P0 between two of them, for good, so a `vpnot` there is
//! simply absorbed. A comparison right before a block becomes the block's `vpt`.

use sieve_isa::{Family, Opcode, Operand, RegSet, Traits, operands};
use sieve_machine::peephole::for_each_block;
use sieve_machine::{Function, Inst, Predicate};
use sieve_machine::{read_units, written_units};
use smallvec::SmallVec;

use super::nodes::{counterpart, unpredicated};
use crate::registers::{CLASSES, P0};
use crate::{TABLE, op};

const THEN: Predicate = Predicate(15);
const ELSE: Predicate = Predicate(16);
const BLOCK_LIMIT: usize = 4;
/// How many instructions are moved out of the way, to keep a block or its comparison together.
const WINDOW: usize = 4;

const OPENERS: [(Family, Family); 12] = [
    (op::MVE_VCMP_I, op::MVE_VPT_I),
    (op::MVE_VCMP_U, op::MVE_VPT_U),
    (op::MVE_VCMP_S, op::MVE_VPT_S),
    (op::MVE_VCMP_F, op::MVE_VPT_F),
    (op::MVE_VCMP_I_R, op::MVE_VPT_I_R),
    (op::MVE_VCMP_U_R, op::MVE_VPT_U_R),
    (op::MVE_VCMP_S_R, op::MVE_VPT_S_R),
    (op::MVE_VCMP_F_R, op::MVE_VPT_F_R),
    (op::MVE_VCMP_I_Z, op::MVE_VPT_I_Z),
    (op::MVE_VCMP_U_Z, op::MVE_VPT_U_Z),
    (op::MVE_VCMP_S_Z, op::MVE_VPT_S_Z),
    (op::MVE_VCMP_F_Z, op::MVE_VPT_F_Z),
];

fn is_predicated(inst: &Inst) -> bool {
    unpredicated(inst.opcode).1
}

/// Whether two instructions may change places.
fn are_independent(function: &Function, one: &Inst, other: &Inst) -> bool {
    let units = |inst| (read_units(function, CLASSES, inst), written_units(function, CLASSES, inst));
    let ((one_reads, one_writes), (other_reads, other_writes)) = (units(one), units(other));
    let is_fixed = |inst: &Inst| {
        inst.has(Traits::SIDE_EFFECTS | Traits::TERMINATOR | Traits::CALL | Traits::GLUED | Traits::FRAME)
    };
    let writes_under =
        |store: &Inst, access: &Inst| store.has(Traits::STORES) && access.has(Traits::LOADS | Traits::STORES);
    let shares_memory = (writes_under(one, other) || writes_under(other, one)) && function.may_overlap(one, other);
    !(one_writes.overlaps(other_reads | other_writes)
        || other_writes.overlaps(one_reads)
        || is_fixed(one)
        || is_fixed(other)
        || shares_memory)
}

pub fn form_blocks(function: &mut Function) {
    for_each_block(function, |function, insts| {
        let Some(mut next) = insts.iter().position(is_predicated) else { return };
        let mut code = insts[..next].to_vec();
        while let Some(&inst) = insts.get(next) {
            if is_predicated(&inst) {
                next += take_block(function, &mut insts[next..], &mut code);
            } else {
                code.push(inst);
                next += 1;
            }
        }
        *insts = code;
    });
}

/// Emits the block that starts `insts`, and says how many of them that took.
fn take_block(function: &mut Function, insts: &mut [Inst], code: &mut Vec<Inst>) -> usize {
    let (mut members, mut taken, mut mask, mut side) = (SmallVec::<[Inst; BLOCK_LIMIT]>::new(), 0, 0, THEN);
    while members.len() < BLOCK_LIMIT {
        match (insts.get(taken).copied(), insts.get(taken + 1).copied()) {
            (Some(mut inst), _) if is_predicated(&inst) => {
                inst.predicate = side;
                members.push(inst.with(Traits::GLUED));
            }
            (Some(inst), Some(next)) if inst.opcode == op::MVE_VPNOT && is_predicated(&next) => {
                (mask, side) = (mask | 16 >> members.len(), if side == THEN { ELSE } else { THEN });
            }
            (Some(inst), _) if can_precede(function, &inst, &members, &insts[taken + 1..]) => code.push(inst),
            _ if pull_forward(function, &mut insts[taken..]) => continue,
            _ => break,
        }
        taken += 1;
    }
    let (first, mask) = (members[0], mask | 16 >> members.len());
    members.last_mut().expect("a member").traits -= Traits::GLUED;
    let opener = match take_comparison(function, code) {
        Some((comparison, opcode)) => {
            let mut operands = SmallVec::<[Operand; 5]>::from_slice(function.operands(&comparison));
            operands.insert(1, Operand::Imm(mask));
            function.build(opcode, &operands, comparison.loc)
        }
        None => function.build(op::MVE_VPST, &operands![mask, P0], first.loc),
    };
    code.push(opener.with(Traits::GLUED));
    code.extend(members);
    taken
}

/// Whether a scalar instruction that interrupts a block can go before it.
fn can_precede(function: &Function, inst: &Inst, members: &[Inst], rest: &[Inst]) -> bool {
    let is_scalar = !TABLE.features(inst.opcode).has(crate::feature::MVE) && !inst.opcode.is_shared();
    is_scalar
        && rest.iter().take(WINDOW).any(is_predicated)
        && members.iter().all(|member| are_independent(function, inst, member))
}

/// Moves the next predicated instruction to the front, if it is near and does not depend on those before it.
fn pull_forward(function: &Function, insts: &mut [Inst]) -> bool {
    let found = insts.iter().take(WINDOW).position(is_predicated);
    let movable =
        found.filter(|&index| insts[..index].iter().all(|other| are_independent(function, other, &insts[index])));
    movable.map(|index| insts[..=index].rotate_right(1)).is_some()
}

/// Removes the comparison that sets P0 at the end of `code`, if it can come last, and gives its `vpt`.
fn take_comparison(function: &Function, code: &mut Vec<Inst>) -> Option<(Inst, Opcode)> {
    let sets_predicate = |inst: &Inst| written_units(function, CLASSES, inst).overlaps(RegSet::of(P0));
    let index = code.len() - 1.min(code.len()) - code.iter().rev().take(WINDOW).position(sets_predicate)?;
    let opcode = counterpart(code[index].opcode, OPENERS)?;
    code[index + 1..]
        .iter()
        .all(|other| are_independent(function, &code[index], other))
        .then(|| (code.remove(index), opcode))
}
