//! Folds the addition of a constant to a pointer into a load or store through it.
//!
//! In SSA form the old pointer is made to die where the new one is born, so that they can share a register, and a lone
//! access takes over the addition. The rest are folded after allocation, where it is plain that no copy results.

use cranelift_entity::EntityRef;
use sieve_isa::{Opcode, Operand, Traits};
use smallvec::SmallVec;

use super::pairs::Transfer;
use super::{OffsetAccess, WINDOW, erase, for_each_block, same, sweep, touches};
use crate::{Function, Inst};

/// `new = old + step`.
#[derive(Clone, Copy)]
struct Increment {
    new: Operand,
    old: Operand,
    step: i64,
    is_pointer: bool,
}

impl Increment {
    #[inline]
    fn of<A: OffsetAccess>(function: &Function, inst: &Inst) -> Option<Increment> {
        let (sign, is_pointer) = A::increment(inst.opcode)?;
        let &[new, old @ Operand::Reg(_), Operand::Imm(amount)] = function.operands(inst) else { return None };
        Some(Increment { new, old, step: sign * amount, is_pointer }).filter(|_| old.phys() != Some(A::STACK_POINTER))
    }

    /// The access with the increment folded in, if it lies at the old pointer or at the new one.
    fn fold_into<A: OffsetAccess>(
        self,
        function: &mut Function,
        insts: &[Inst],
        index: usize,
        transfer: Transfer<A>,
        from_old: i64,
    ) -> Option<Inst> {
        let inst = &insts[index];
        let is_load_through = |other: &Inst| other.has(Traits::LOADS) && touches(function, other, &transfer.base);
        let is_loaded_from = insts[index.saturating_sub(4 * WINDOW)..index].iter().any(is_load_through);
        if !function.goal.is_size() && transfer.access.is_slow_to_update(is_loaded_from) {
            return None;
        }
        let opcode =
            transfer.access.updating(from_old != 0, self.step).filter(|_| from_old == 0 || from_old == self.step)?;
        let mut operands = SmallVec::<[Operand; 5]>::from_slice(transfer.registers(function, inst));
        operands.insert(if inst.has(Traits::LOADS) { operands.len() } else { 0 }, self.new);
        operands.extend([self.old, self.step.into()]);
        operands.extend_from_slice(transfer.mask(function, inst));
        Some(function.build(opcode, &operands, inst.loc).in_place_of(inst))
    }
}

/// The access, if the instruction uses `pointer` as its base and for nothing else.
fn through<A: OffsetAccess>(function: &Function, inst: &Inst, pointer: &Operand) -> Option<Transfer<A>> {
    let transfer = Transfer::<A>::of(function, inst).filter(|transfer| same(&transfer.base, pointer))?;
    (!transfer.registers(function, inst).iter().any(|register| same(register, pointer))).then_some(transfer)
}

fn rebase<A: OffsetAccess>(
    function: &mut Function,
    inst: &mut Inst,
    transfer: Transfer<A>,
    opcode: Opcode,
    base: Operand,
    offset: i64,
) {
    let mut operands = SmallVec::<[Operand; 4]>::from_slice(transfer.registers(function, inst));
    operands.extend([base, offset.into()]);
    operands.extend_from_slice(transfer.mask(function, inst));
    *inst = function.build(opcode, &operands, inst.loc).in_place_of(inst);
}

#[derive(Clone, Copy, Default)]
struct Uses {
    count: u32,
    has_phi: bool,
}

pub fn before_allocation<A: OffsetAccess>(function: &mut Function) {
    let mut uses = vec![Uses::default(); function.classes.len()];
    for data in function.layout.iter().map(|&block| &function.blocks[block]) {
        for inst in data.phis.iter().chain(&data.insts) {
            for value in function.uses(inst) {
                let uses = &mut uses[value.index()];
                *uses = Uses { count: uses.count + 1, has_phi: uses.has_phi || inst.opcode == Opcode::PHI };
            }
        }
    }
    for_each_block(function, |function, insts| {
        let mut has_folded = false;
        for index in (0..insts.len()).rev() {
            let Some(increment) = Increment::of::<A>(function, &insts[index]) else { continue };
            let (Some(new), Some(old)) = (increment.new.value(), increment.old.value()) else { continue };
            let index = if uses[new.index()].has_phi { sink(function, insts, index, increment) } else { index };
            if increment.is_pointer
                && fold_alone::<A>(function, insts, index, increment, uses[old.index()].count).is_some()
            {
                has_folded = true;
            } else if increment.is_pointer && uses[new.index()].has_phi {
                use_new_pointer::<A>(function, &mut insts[index + 1..], increment);
            }
        }
        if has_folded {
            sweep(insts);
        }
    });
}

/// Moves an increment down past the other uses of the old value, as far as the uses of the new one allow.
fn sink(function: &Function, insts: &mut [Inst], index: usize, increment: Increment) -> usize {
    let passes = |inst: &&Inst| !inst.has(Traits::TERMINATOR) && !touches(function, inst, &increment.new);
    let passed = insts[index + 1..].iter().take(4 * WINDOW).take_while(passes).zip(index + 1..);
    let last =
        passed.filter(|(inst, _)| touches(function, inst, &increment.old)).last().map_or(index, |(_, last)| last);
    insts[index..=last].rotate_left(1);
    last
}

/// Folds the increment if nothing else needs the old pointer, apart from the access itself.
fn fold_alone<A: OffsetAccess>(
    function: &mut Function,
    insts: &mut [Inst],
    index: usize,
    increment: Increment,
    old_uses: u32,
) -> Option<()> {
    let first_user =
        (index + 1..insts.len().min(index + WINDOW)).find(|&other| touches(function, &insts[other], &increment.new));
    let (at, pointer, bias) = match old_uses {
        1 => (first_user?, increment.new, increment.step),
        2 => {
            let mut near = index.saturating_sub(WINDOW)..first_user.unwrap_or(insts.len().min(index + WINDOW));
            let reads_old =
                |other: &Inst| Transfer::<A>::of(function, other).is_some_and(|it| same(&it.base, &increment.old));
            (near.find(|&other| reads_old(&insts[other]))?, increment.old, 0)
        }
        _ => return None,
    };
    let transfer = through::<A>(function, &insts[at], &pointer)?;
    insts[at] = increment.fold_into(function, insts, at, transfer, transfer.offset + bias)?;
    erase(function, &mut insts[index]);
    Some(())
}

fn use_new_pointer<A: OffsetAccess>(function: &mut Function, later: &mut [Inst], increment: Increment) {
    for inst in later.iter_mut().take(4 * WINDOW) {
        if let Some(transfer) = through::<A>(function, inst, &increment.old)
            && let Some(opcode) = transfer.access.at(transfer.offset - increment.step)
        {
            rebase(function, inst, transfer, opcode, increment.new, transfer.offset - increment.step);
        }
    }
}

pub fn after_allocation<A: OffsetAccess>(function: &mut Function, insts: &mut Vec<Inst>) {
    let mut has_folded = false;
    for index in 0..insts.len() {
        let Some(increment) =
            Increment::of::<A>(function, &insts[index]).filter(|it| it.is_pointer && same(&it.new, &it.old))
        else {
            continue;
        };
        let (earlier, later) =
            ((index.saturating_sub(WINDOW)..index).rev(), index + 1..insts.len().min(index + WINDOW));
        if fold_along::<A>(function, insts, earlier, increment, 0)
            .or_else(|| fold_along::<A>(function, insts, later, increment, increment.step))
            .is_some()
        {
            erase(function, &mut insts[index]);
            has_folded = true;
        }
    }
    if has_folded {
        sweep(insts);
    }
}

/// Folds the increment into the first access along `path` that can take it, and adjusts those that it passes. Along
/// the path, the register is `bias` beyond the old pointer.
fn fold_along<A: OffsetAccess>(
    function: &mut Function,
    insts: &mut [Inst],
    path: impl Iterator<Item = usize>,
    increment: Increment,
    bias: i64,
) -> Option<()> {
    let change = if bias == 0 { -increment.step } else { increment.step };
    let mut passed = SmallVec::<[(usize, Transfer<A>, Opcode); 4]>::new();
    for index in path {
        let inst = insts[index];
        if inst.has(Traits::CALL | Traits::TERMINATOR) || inst.opcode == Opcode::INLINE_ASM || inst.has(Traits::PSEUDO)
        {
            return None;
        }
        if !touches(function, &inst, &increment.old) {
            continue;
        }
        if bias == 0
            && passed.is_empty()
            && let Some(folded) = fold_into_plain::<A>(function, &inst, increment)
        {
            insts[index] = folded;
            return Some(());
        }
        let transfer = through::<A>(function, &inst, &increment.old)?;
        if let Some(folded) = increment.fold_into(function, insts, index, transfer, transfer.offset + bias) {
            insts[index] = folded;
            for (index, transfer, opcode) in passed {
                rebase(function, &mut insts[index], transfer, opcode, transfer.base, transfer.offset + change);
            }
            return Some(());
        }
        passed.push((index, transfer, transfer.access.at(transfer.offset + change)?));
    }
    None
}

/// An access without an offset, such as a load of structures, with the increment folded in.
fn fold_into_plain<A: OffsetAccess>(function: &mut Function, inst: &Inst, increment: Increment) -> Option<Inst> {
    let opcode = A::stepping(inst.opcode, increment.step)?;
    let mut operands = SmallVec::<[Operand; 12]>::from_slice(function.operands(inst));
    operands.last().filter(|base| same(base, &increment.old))?;
    let defs = operands.iter().take_while(|operand| operand.as_reg().is_some_and(|reg| reg.is_def())).count();
    operands.insert(defs, increment.new);
    operands.push(increment.step.into());
    Some(function.build(opcode, &operands, inst.loc).in_place_of(inst))
}
