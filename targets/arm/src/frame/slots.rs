//! Replaces slots by a base register and an offset.
//!
//! No register is reserved for an offset that is out of an instruction's range. One that is free there is used, and
//! failing that one is pushed and popped around the access.

use sieve_isa::{Opcode, Operand, PhysReg, RegOperand, RegSet, Role, Traits, operands};
use sieve_machine::peephole::{OffsetAccess, Writer};
use sieve_machine::{Function, Inst, Liveness, SlotKind, read_units, written_units};

use super::Layout;
use super::prologue::{pop, push};
use crate::passes::{Transfer, single_add};
use crate::registers::{ARGUMENTS, CLASSES, FP, IP, LOW, SP};
use crate::{TABLE, class, op};

/// `to = from + amount`, in as many steps as it takes, and without touching the flags.
pub fn add_offset(writer: &mut Writer, to: PhysReg, mut from: PhysReg, mut amount: i64) {
    if amount == 0 && to != from {
        writer.emit(op::MOV_R_N, &operands![to, from]);
    }
    while amount != 0 {
        let top_byte = || amount.signum() * (amount.abs() & 0xff << (amount.abs().ilog2() - 7));
        let part = if single_add(amount as i32).is_some() { amount } else { top_byte() };
        let (opcode, immediate) = single_add(part as i32).expect("a byte is a modified immediate");
        writer.emit(opcode, &operands![to, from, immediate]);
        (from, amount) = (to, amount - part);
    }
}

/// An instruction that names a slot, with the slot's place added to its offset.
#[derive(Clone, Copy)]
struct Reference {
    /// The index of the base among the operands. The offset comes next.
    index: usize,
    base: PhysReg,
    offset: i64,
}

impl Reference {
    fn of(function: &Function, layout: &Layout, inst: &Inst) -> Option<Reference> {
        let operands = function.operands(inst);
        let (index, slot) = operands.iter().enumerate().find_map(|(index, operand)| match operand {
            Operand::Slot(slot) => Some((index, &function.frame.slots[*slot])),
            _ => None,
        })?;
        let offset = slot.offset.as_fixed()? + operands[index + 1].as_imm()?;
        let (base, distance) = match slot.kind {
            SlotKind::Incoming(_) if layout.shape.realign_log2.is_some() => (FP, layout.record_depth()),
            SlotKind::Outgoing => (SP, layout.depth()),
            _ => (layout.locals_base(), layout.depth()),
        };
        Some(Reference { index, base, offset: (offset + distance) as i32 as i64 })
    }

    /// The row that does what `opcode` does at this offset, if there is one.
    fn row(self, opcode: Opcode) -> Option<Opcode> {
        let row = match Transfer::of(opcode) {
            Some(transfer) => transfer.at(self.offset)?,
            None => Some(opcode).filter(|_| TABLE.accepts(opcode, self.index + 1, self.offset))?,
        };
        TABLE.accepts_register(row, self.index, self.base).then_some(row)
    }

    fn write(self, writer: &mut Writer, inst: &Inst, opcode: Opcode) {
        let operands = writer.function.operands_mut(inst);
        operands[self.index] = RegOperand::new(Role::Use, class::R).at(self.base).into();
        operands[self.index + 1] = self.offset.into();
        let mut inst = *inst;
        inst.opcode = opcode;
        writer.insts.push(inst);
    }

    /// Puts most of the address in `scratch`, and leaves the rest to the access.
    fn write_through(self, writer: &mut Writer, inst: &Inst, scratch: PhysReg) {
        let parts =
            [0xfff, 0x3ff, 0x1ff, 0x7f, 0].map(|mask| Reference { base: scratch, offset: self.offset & mask, ..self });
        let (near, opcode) =
            parts.into_iter().find_map(|near| Some((near, near.row(inst.opcode)?))).expect("every access takes zero");
        add_offset(writer, scratch, self.base, self.offset - near.offset);
        near.write(writer, inst, opcode);
    }
}

pub fn resolve(function: &mut Function, layout: &Layout, allocatable: RegSet) {
    let mut has_far_slots = false;
    Writer::new(function).rewrite_all(|writer, inst| match Reference::of(writer.function, layout, &inst) {
        Some(place) if inst.opcode == op::SLOT_ADDRESS => {
            let to = writer.function.operands(&inst)[0].phys().expect("the result has its register");
            add_offset(writer, to, place.base, place.offset);
        }
        Some(place) => match place.row(inst.opcode) {
            Some(opcode) => place.write(writer, &inst, opcode),
            None => {
                has_far_slots = true;
                writer.insts.push(inst);
            }
        },
        None => writer.insts.push(inst),
    });
    if has_far_slots {
        resolve_far(function, layout, (ARGUMENTS | RegSet::of(IP) | layout.core) & allocatable);
    }
}

fn resolve_far(function: &mut Function, layout: &Layout, candidates: RegSet) {
    let liveness = Liveness::new(function, CLASSES);
    let mut busy = Vec::new();
    for &block in function.layout.iter().rev() {
        let mut live = liveness.live_out(block);
        for inst in function.blocks[block].insts.iter().rev() {
            live.step_back(function, CLASSES, inst);
            busy.push(live.regs);
        }
    }
    Writer::new(function).rewrite_all(|writer, inst| {
        let busy = busy.pop().expect("each instruction has its set");
        let Some(mut place) = Reference::of(writer.function, layout, &inst) else { return writer.insts.push(inst) };
        let suits = |&reg: &PhysReg| TABLE.accepts_register(inst.opcode, place.index, reg);
        if let Some(free) = (candidates - busy).iter().find(suits) {
            return place.write_through(writer, &inst, free);
        }
        let named = read_units(writer.function, CLASSES, &inst) | written_units(writer.function, CLASSES, &inst);
        let borrowed = (LOW - named).first().expect("an access names at most two core registers");
        writer.traits |= Traits::SIDE_EFFECTS;
        push(writer, RegSet::of(borrowed), RegSet::of(borrowed));
        place.offset += if place.base == SP { 4 } else { 0 };
        place.write_through(writer, &inst.with(Traits::SIDE_EFFECTS), borrowed);
        pop(writer, RegSet::of(borrowed), &[]);
    });
}
