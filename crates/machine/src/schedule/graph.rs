//! The dependences among the instructions of one run, as a bit matrix.

use std::ops::Range;

use sieve_isa::{Opcode, Traits};

use crate::{Function, Inst};

pub const LONGEST_RUN: usize = 128;

/// Instructions of a run, by their indices in it.
pub type Members = u128;

pub fn members(mut set: Members) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        index
    })
}

/// The runs of at least three instructions that may be reordered.
pub fn runs(insts: &[Inst]) -> Vec<Range<usize>> {
    let is_fixed = |index: usize| {
        let inst = &insts[index];
        let is_movable = matches!(inst.opcode, Opcode::COPY | Opcode::UNDEF | Opcode::SPILL | Opcode::RELOAD);
        inst.has(Traits::TERMINATOR | Traits::CALL | Traits::SIDE_EFFECTS | Traits::FRAME | Traits::GLUED)
            || inst.opcode.is_shared() && !is_movable
            || index > 0 && insts[index - 1].has(Traits::GLUED)
    };
    let (mut runs, mut start) = (Vec::new(), 0);
    for index in 0..=insts.len() {
        let is_end = index == insts.len() || is_fixed(index);
        if is_end || index - start == LONGEST_RUN {
            runs.extend((index >= start + 3).then_some(start..index));
            start = index + usize::from(is_end);
        }
    }
    runs
}

/// For each instruction, the earlier ones that it must follow because of memory or the flags.
pub fn ordered_by_effects(function: &Function, run: &[Inst]) -> Vec<Members> {
    let (mut loads, mut stores, mut flag_readers, mut flag_writers): (Members, Members, Members, Members) =
        (0, 0, 0, 0);
    let earlier = run.iter().enumerate().map(|(index, inst)| {
        let reads_flags = inst.has(Traits::READS_FLAGS) || inst.predicate != crate::Predicate::ALWAYS;
        let rivals = if inst.has(Traits::STORES) {
            loads | stores
        } else if inst.has(Traits::LOADS) {
            stores
        } else {
            0
        };
        let overlapping = members(rivals).filter(|&other| function.may_overlap(inst, &run[other]));
        let mut earlier = overlapping.fold(0, |set: Members, other| set | 1 << other);
        if inst.has(Traits::WRITES_FLAGS) {
            earlier |= flag_readers | flag_writers;
        } else if reads_flags {
            earlier |= flag_writers;
        }
        loads |= Members::from(inst.has(Traits::LOADS)) << index;
        stores |= Members::from(inst.has(Traits::STORES)) << index;
        flag_readers |= Members::from(reads_flags) << index;
        flag_writers |= Members::from(inst.has(Traits::WRITES_FLAGS)) << index;
        earlier
    });
    earlier.collect()
}
