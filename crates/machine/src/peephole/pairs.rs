//! Joins loads or stores of neighbouring words into one instruction.
//!
//! It runs in SSA form, where no reuse of a register stands in the way, and again after allocation for spills.

use sieve_ir::Size;
use sieve_isa::{Operand, Traits};

use super::{OffsetAccess, WINDOW, erase, same, sweep, touches, writes};
use crate::{Access, Function, Inst, SlotKind};

/// A load or store at a known distance from a register or a slot.
#[derive(Clone, Copy)]
pub struct Transfer<A> {
    pub access: A,
    pub base: Operand,
    pub offset: i64,
}

impl<A: OffsetAccess> Transfer<A> {
    #[inline]
    pub fn of(function: &Function, inst: &Inst) -> Option<Self> {
        let access = A::of(inst.opcode)?;
        let operands = &function.operands(inst)[access.base_index()..];
        Some(Transfer { access, base: operands[0], offset: operands[1].as_imm()? })
    }

    /// What follows the offset.
    pub fn mask<'a>(&self, function: &'a Function, inst: &Inst) -> &'a [Operand] {
        &function.operands(inst)[self.access.base_index() + 2..]
    }

    /// The registers that are loaded or stored.
    pub fn registers<'a>(&self, function: &'a Function, inst: &Inst) -> &'a [Operand] {
        &function.operands(inst)[..self.access.base_index()]
    }
}

pub fn form<A: OffsetAccess>(function: &mut Function, insts: &mut Vec<Inst>) {
    let mut has_joined = false;
    for index in 0..insts.len() {
        has_joined |= join::<A>(function, insts, index).is_some();
    }
    if has_joined {
        sweep(insts);
    }
}

fn join<A: OffsetAccess>(function: &mut Function, insts: &mut [Inst], early: usize) -> Option<()> {
    let first = Transfer::<A>::of(function, &insts[early])?;
    first.access.paired_with(first.access)?;
    for late in early + 1..insts.len().min(early + WINDOW) {
        if insts[late - 1].has(Traits::SIDE_EFFECTS | Traits::CALL) || writes(function, &insts[late - 1], &first.base) {
            return None;
        }
        let Some(second) = Transfer::<A>::of(function, &insts[late]) else { continue };
        let is_adjacent =
            first.offset.abs_diff(second.offset) == first.access.bytes() as u64 && same(&first.base, &second.base);
        let Some(pair) = first.access.paired_with(second.access).filter(|_| is_adjacent) else { continue };
        let [low, high] =
            if first.offset < second.offset { [insts[early], insts[late]] } else { [insts[late], insts[early]] };
        let registers = [low, high].map(|inst| function.operands(&inst)[0]);
        let (offset, is_load) = (first.offset.min(second.offset), low.has(Traits::LOADS));
        if insts[late].has(Traits::SIDE_EFFECTS) || is_load && same(&registers[0], &registers[1]) {
            return None;
        }
        if !is_aligned::<A>(function, &low, first.base, offset, pair.pair_align_log2()) {
            continue;
        }
        // Loads go up and stores go down, if they can.
        let moves = if is_load { [(late, early), (early, late)] } else { [(early, late), (late, early)] };
        let between = &insts[early + 1..late];
        let found = moves
            .into_iter()
            .find(|&(moved, _)| between.iter().all(|other| may_pass::<A>(function, &insts[moved], other)));
        let (Some(opcode), Some((moved, kept))) = (pair.at(offset), found) else { continue };
        let mut joined =
            function.build(opcode, &[registers[0], registers[1], first.base, offset.into()], insts[kept].loc);
        if let Some((low, high)) = low.access.expand().zip(high.access.expand())
            && function.accesses[low].base == function.accesses[high].base
        {
            joined.access = function
                .accesses
                .push(Access { size: Size::fixed(pair.total_bytes()), ..function.accesses[low] })
                .into();
        }
        insts[kept] = joined;
        erase(function, &mut insts[moved]);
        return Some(());
    }
    None
}

fn is_aligned<A: OffsetAccess>(function: &Function, inst: &Inst, base: Operand, offset: i64, align_log2: u8) -> bool {
    let known = match base {
        Operand::Slot(slot) => function.frame.slots[slot].align_log2.min(offset.trailing_zeros() as u8),
        // The stack pointer is always aligned to a word.
        _ if base.phys() == Some(A::STACK_POINTER) => offset.trailing_zeros().min(2) as u8,
        _ => 0,
    };
    known.max(inst.access.expand().map_or(0, |access| function.accesses[access].align_log2)) >= align_log2
}

/// Whether a single load or store may change places with an instruction that leaves its base alone.
fn may_pass<A: OffsetAccess>(function: &Function, moved: &Inst, other: &Inst) -> bool {
    let (register, is_load) = (&function.operands(moved)[0], moved.has(Traits::LOADS));
    if if is_load { touches(function, other, register) } else { writes(function, other, register) } {
        return false;
    }
    if !other.has(if is_load { Traits::STORES } else { Traits::LOADS | Traits::STORES }) {
        return true;
    }
    let is_own_object =
        |base| matches!(base, Operand::Slot(slot) if !matches!(function.frame.slots[slot].kind, SlotKind::Incoming(_)));
    match (Transfer::<A>::of(function, moved), Transfer::<A>::of(function, other)) {
        (Some(one), Some(other)) if same(&one.base, &other.base) => {
            one.offset + one.access.total_bytes() <= other.offset
                || other.offset + other.access.total_bytes() <= one.offset
        }
        (Some(one), Some(other)) if is_own_object(one.base) && is_own_object(other.base) => true,
        _ => !function.may_overlap(moved, other),
    }
}
