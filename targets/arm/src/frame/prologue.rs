//! Prologues and epilogues. A frame is a list of steps, which the prologue takes and an epilogue takes back.

use sieve_ir::Size;
use sieve_isa::{Opcode, Operand, PhysReg, RegOperand, RegSet, Role, Traits, operands};
use sieve_machine::peephole::Writer;
use sieve_machine::{FramePlacement, Function, Inst, UnwindOp};
use smallvec::SmallVec;

use super::{Layout, STACK_TEMPORARY, add_offset};
use crate::codec::float_list;
use crate::registers::{BASE, FP, LOW, LR, PC, SP, dwarf_number, s};
use crate::{State, TABLE, class, op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// The caller does not expect the registers of `padding` back. They lie below the others.
    Push {
        saved: RegSet,
        padding: RegSet,
    },
    PushFloats(RegSet),
    /// Sets the frame pointer this far above the stack pointer.
    SetFramePointer(i64),
    Allocate(i64),
}

impl Step {
    pub fn bytes(self) -> i64 {
        match self {
            Step::Push { saved, padding } => 4 * i64::from((saved | padding).len()),
            Step::PushFloats(units) => 4 * i64::from(units.len()),
            Step::SetFramePointer(_) => 0,
            Step::Allocate(bytes) => bytes,
        }
    }

    /// The DWARF number of each register that it saves, and its offset from the stack pointer afterwards.
    fn saved(self) -> impl Iterator<Item = (u16, i64)> {
        let (units, width, skipped) = match self {
            Step::Push { saved, padding } => (saved, 1, padding.len().into()),
            Step::PushFloats(units) => (units, 2, 0),
            _ => (RegSet::EMPTY, 1, 0),
        };
        units
            .iter()
            .zip(skipped..)
            .step_by(width.into())
            .filter_map(move |(reg, word)| Some((dwarf_number(reg, width)?, 4 * word)))
    }
}

fn steps(layout: &Layout) -> Vec<Step> {
    let first = if layout.shape.has_record { layout.core & (LOW | RegSet::of(LR)) } else { layout.core };
    let mut steps = vec![
        Step::Push { saved: RegSet::EMPTY, padding: layout.unnamed },
        Step::Push { saved: first, padding: layout.padding },
        Step::SetFramePointer(4 * i64::from(first.len()) - 8),
        Step::Push { saved: layout.core - first, padding: RegSet::EMPTY },
        Step::PushFloats(layout.floats),
        Step::Allocate(layout.locals - 4 * i64::from(layout.padding.len())),
    ];
    steps.retain(|step| if let Step::SetFramePointer(_) = step { layout.shape.has_record } else { step.bytes() > 0 });
    steps
}

pub fn insert(function: &mut Function, layout: &Layout, placement: &FramePlacement) {
    let steps = steps(layout);
    let mut writer = Writer::new(function);
    writer.traits = Traits::FRAME | Traits::SIDE_EFFECTS;
    for &block in &placement.epilogues {
        let exit = writer.function.blocks[block].insts.pop().expect("the block has a terminator");
        writer.loc = exit.loc;
        epilogue(&mut writer, layout, &steps, exit);
        writer.insert_into(block, writer.function.blocks[block].insts.len());
    }
    writer.loc = Default::default();
    for &block in &placement.prologues {
        prologue(&mut writer, layout, &steps);
        let start = writer.function.blocks[block].insts.iter().take_while(|inst| inst.opcode == Opcode::ENTRY).count();
        writer.insert_into(block, start);
    }
    function.state_mut::<State>().prologue = steps;
}

fn frame_address(writer: &mut Writer, register: PhysReg, offset: i64) {
    writer.unwind(UnwindOp::FrameAddress { register: register.0.into(), offset: Size::fixed(offset) });
}

fn prologue(writer: &mut Writer, layout: &Layout, steps: &[Step]) {
    let (mut depth, mut has_record) = (0, false);
    for &step in steps {
        match step {
            Step::Push { saved, padding } => push(writer, saved | padding, saved),
            Step::PushFloats(units) => transfer_floats(writer, op::VPUSH_64, units, Role::Use),
            Step::SetFramePointer(offset) => {
                add_offset(writer, FP, SP, offset);
                frame_address(writer, FP, layout.record_depth());
                has_record = true;
            }
            Step::Allocate(bytes) => add_offset(writer, SP, SP, -bytes),
        }
        depth += step.bytes();
        if !has_record {
            frame_address(writer, SP, depth);
        }
        for (register, offset) in step.saved() {
            writer.unwind(UnwindOp::Saved { register, offset: Size::fixed(offset - depth) });
        }
    }
    if let Some(align_log2) = layout.shape.realign_log2 {
        add_offset(writer, STACK_TEMPORARY, SP, 0);
        writer.emit(op::BFC, &operands![STACK_TEMPORARY, STACK_TEMPORARY, 0, align_log2.min(31)]);
        add_offset(writer, SP, STACK_TEMPORARY, 0);
    }
    if layout.shape.has_base {
        add_offset(writer, BASE, SP, 0);
    }
}

fn epilogue(writer: &mut Writer, layout: &Layout, mut steps: &[Step], exit: Inst) {
    if layout.shape.has_base || layout.shape.realign_log2.is_some() {
        // The stack pointer never passes the saved registers, which an interrupt would then overwrite.
        add_offset(writer, STACK_TEMPORARY, FP, layout.record_depth() - layout.saved_bytes());
        add_offset(writer, SP, STACK_TEMPORARY, 0);
        if let [rest @ .., Step::Allocate(_)] = steps {
            steps = rest;
        }
    }
    let (mut depth, mut has_record) = (steps.iter().map(|step| step.bytes()).sum::<i64>(), layout.shape.has_record);
    for (index, &step) in steps.iter().enumerate().rev() {
        match step {
            Step::Push { saved, padding } if index == 0 && saved.contains(LR) && exit.opcode == op::RETURN => {
                let results = SmallVec::<[Operand; 4]>::from_slice(writer.function.operands(&exit));
                pop(writer, ((saved | padding) - RegSet::of(LR)) | RegSet::of(PC), &results);
                return writer.last().traits |= exit.traits;
            }
            Step::Push { saved, padding } if !saved.is_empty() => pop(writer, saved | padding, &[]),
            Step::PushFloats(units) => transfer_floats(writer, op::VPOP_64, units, Role::Def),
            Step::SetFramePointer(_) => has_record = false,
            _ => add_offset(writer, SP, SP, step.bytes()),
        }
        depth -= step.bytes();
        if !has_record {
            frame_address(writer, SP, depth);
        }
        step.saved().for_each(|(register, _)| writer.unwind(UnwindOp::Restored { register }));
    }
    writer.insts.push(exit);
}

/// A list's own operand, and then its registers for those who look for what is live.
fn list_operands(list: i64, units: RegSet, role: Role) -> SmallVec<[Operand; 16]> {
    [list.into()].into_iter().chain(units.iter().map(|reg| RegOperand::new(role, class::R).at(reg).into())).collect()
}

/// Only the values of `read` matter.
pub fn push(writer: &mut Writer, registers: RegSet, read: RegSet) {
    let list = registers.0 as i64;
    match [op::PUSH_N, op::PUSH].into_iter().find(|&opcode| TABLE.accepts(opcode, 0, list)) {
        Some(opcode) => writer.emit(opcode, &list_operands(list, read, Role::Use)),
        None => writer.emit(op::STR_PRE, &operands![SP, registers.first().expect("a register"), SP, -4]),
    };
}

pub fn pop(writer: &mut Writer, registers: RegSet, results: &[Operand]) {
    let list = registers.0 as i64;
    match [op::POP_N, op::POP].into_iter().find(|&opcode| TABLE.accepts(opcode, 0, list)) {
        Some(opcode) => writer.emit(opcode, &[&list_operands(list, registers, Role::Def), results].concat()),
        None => writer.emit(op::LDR_POST, &operands![registers.first().expect("a register"), SP, SP, 4]),
    }
}

/// The operand that names these S registers as a list of D registers.
pub fn double_list(units: RegSet) -> i64 {
    float_list(units.first().map_or(0, |first| first.0 - s(0).0) / 2, units.len() as u8 / 2)
}

fn transfer_floats(writer: &mut Writer, opcode: Opcode, units: RegSet, role: Role) {
    writer.emit(opcode, &list_operands(double_list(units), units, role));
}
