//! The code that makes and destroys a frame. The unwind rules are right after every instruction.

use sieve_ir::Size;
use sieve_isa::{Operand, PhysReg, operands};
use sieve_machine::UnwindOp;
use sieve_machine::peephole::{OffsetAccess, Writer};
use smallvec::SmallVec;

use super::layout::Save;
use super::{BASE_POINTER, Layout, add_offset};
use crate::access::{self, Transfer};
use crate::op;
use crate::registers::{FP, INTEGERS, PREDICATES, SCRATCH, SP, VECTORS, ZR, dwarf_number, v};

/// A callee may assume that the stack has been touched within this many bytes above its stack pointer.
const UNPROBED_BYTES: i64 = 1024;

impl Save {
    fn registers(self) -> impl Iterator<Item = PhysReg> {
        [Some(self.first), self.second].into_iter().flatten()
    }

    fn access(self, is_load: bool) -> Transfer {
        let forms = match (INTEGERS.contains(self.first), is_load) {
            (true, true) => &access::LOAD,
            (true, false) => &access::STORE,
            (false, true) => &access::LOAD_VECTOR,
            (false, false) => &access::STORE_VECTOR,
        };
        let mut access = Transfer::of(forms.scaled.of(8 * self.bytes as u32)).expect("an access with an offset");
        access.is_pair = self.second.is_some();
        access
    }

    fn transfer(self, out: &mut Writer, is_load: bool) {
        let opcode = self.access(is_load).at(self.offset).expect("saved registers are within reach");
        let operands: SmallVec<[Operand; 4]> =
            self.registers().map(Operand::from).chain(operands![SP, self.offset]).collect();
        out.emit(opcode, &operands);
    }

    /// Stores after lowering sp by `bytes`, or loads before raising it.
    fn transfer_moving(self, out: &mut Writer, is_load: bool, bytes: i64) {
        let step = if is_load { bytes } else { -bytes };
        let Some(opcode) = self.access(is_load).updating(!is_load, step) else {
            if is_load {
                self.transfer(out, is_load);
            }
            add_offset(out, SP, SP, Size::fixed(step));
            if !is_load {
                self.transfer(out, is_load);
            }
            return;
        };
        let mut operands: SmallVec<[Operand; 5]> =
            self.registers().map(Operand::from).chain(operands![SP, step]).collect();
        operands.insert(if is_load { operands.len() - 2 } else { 0 }, SP.into());
        out.emit(opcode, &operands);
    }
}

impl Layout {
    fn address_is(&self, out: &mut Writer, base: PhysReg, offset: Size) {
        out.unwind(UnwindOp::FrameAddress { register: dwarf_number(base), offset });
    }

    /// Moves sp, which is `depth` below the canonical frame address, up by `amount`.
    fn move_stack(&self, out: &mut Writer, depth: &mut Size, amount: Size) {
        for step in super::slots::steps(amount) {
            add_offset(out, SP, SP, step);
            *depth -= step;
            if !self.pointers.has_frame_record {
                self.address_is(out, SP, *depth);
            }
        }
    }

    fn allocate(&self, out: &mut Writer, depth: &mut Size, amount: Size, align_log2: u8) {
        let most = amount.at_vscale(16) + (1 << align_log2) - 16;
        let probe = self.attributes.probe_interval.filter(|_| most > UNPROBED_BYTES);
        let needs_loop = probe.filter(|&page| most > page);
        if needs_loop.is_none() && align_log2 == 4 {
            self.move_stack(out, depth, -amount);
        } else {
            add_offset(out, SCRATCH, SP, -amount);
            *depth += amount;
            if align_log2 > 4 {
                let to = if needs_loop.is_some() { SCRATCH } else { SP };
                out.emit(op::AND_RI_X, &operands![to, SCRATCH, -1_i64 << align_log2]);
            }
        }
        if let Some(page) = needs_loop {
            let follows_stack = !self.pointers.has_frame_record;
            if follows_stack {
                self.address_is(out, SCRATCH, *depth);
            }
            out.emit(op::PROBE_DOWN_TO, &operands![SCRATCH, page]);
            if follows_stack {
                self.address_is(out, SP, *depth);
            }
        } else if probe.is_some() {
            out.emit(op::STR_UI_X, &operands![ZR, SP, 0]);
        }
    }

    /// Each saved scalable register, with its distance from the lowest in units of its own size.
    fn scalable_places(&self) -> impl Iterator<Item = (PhysReg, i64)> {
        let vectors = self.scalable_saves & VECTORS;
        let first_vector = self.scalable_save_bytes / 16 - i64::from(vectors.len());
        (self.scalable_saves & PREDICATES).iter().zip(0..).chain(vectors.iter().zip(first_vector..))
    }

    /// Each register that an unwinder restores, with its distance from the canonical frame address.
    fn unwound(&self) -> impl Iterator<Item = (u16, Size)> {
        let fixed = self.saves.iter().flat_map(|save| {
            save.registers()
                .zip(0..)
                .map(|(reg, index)| (reg, Size::fixed(save.offset + index * save.bytes - self.upper)))
        });
        let scalable = self.scalable_places().filter(|(reg, _)| (v(8)..=v(15)).contains(reg));
        let scalable = scalable
            .map(|(reg, index)| (reg, Size { fixed: -self.upper, scalable: 16 * index - self.scalable_save_bytes }));
        fixed.chain(scalable).map(|(reg, offset)| (dwarf_number(reg), offset))
    }

    fn describe_saves(&self, out: &mut Writer, are_scalable: bool) {
        for (register, offset) in self.unwound().filter(|save| save.1.is_scalable() == are_scalable) {
            out.unwind(UnwindOp::Saved { register, offset });
        }
    }

    fn describe_restores(&self, out: &mut Writer, are_scalable: bool) {
        for (register, _) in self.unwound().filter(|save| save.1.is_scalable() == are_scalable) {
            out.unwind(UnwindOp::Restored { register });
        }
    }

    fn locals(&self) -> Size {
        Size { fixed: self.lower, scalable: self.scalable_local_bytes }
    }

    pub fn prologue(&self, out: &mut Writer) {
        if self.signs() {
            out.emit(if self.attributes.signs_with_key_b { op::PACIBSP } else { op::PACIASP }, &[]);
            out.unwind(UnwindOp::ToggleSigned);
        }
        let mut depth = Size::fixed(self.upper);
        if let Some((lowest, rest)) = self.saves.split_first() {
            lowest.transfer_moving(out, false, self.upper);
            self.address_is(out, SP, depth);
            rest.iter().for_each(|save| save.transfer(out, false));
        }
        if self.pointers.has_frame_record {
            out.emit(op::MOV_FROM_SP, &operands![FP, SP]);
            self.address_is(out, FP, depth);
        }
        self.describe_saves(out, false);
        self.allocate(out, &mut depth, Size::scalable(self.scalable_save_bytes), 4);
        for (reg, index) in self.scalable_places() {
            out.emit(if VECTORS.contains(reg) { op::STR_Z } else { op::STR_P }, &operands![reg, SP, index]);
        }
        self.describe_saves(out, true);
        self.allocate(out, &mut depth, self.locals(), self.pointers.align_log2);
        if self.pointers.has_base {
            out.emit(op::MOV_FROM_SP, &operands![BASE_POINTER, SP]);
        }
    }

    pub fn epilogue(&self, out: &mut Writer) {
        let mut depth = self.total();
        if self.grows || self.is_realigned() {
            add_offset(out, SP, FP, Size::scalable(-self.scalable_save_bytes));
        } else {
            self.move_stack(out, &mut depth, self.locals());
        }
        for (reg, index) in self.scalable_places() {
            out.emit(if VECTORS.contains(reg) { op::LDR_Z } else { op::LDR_P }, &operands![reg, SP, index]);
        }
        self.describe_restores(out, true);
        self.move_stack(out, &mut depth, Size::scalable(self.scalable_save_bytes));
        if let Some((lowest, rest)) = self.saves.split_first() {
            rest.iter().rev().for_each(|save| save.transfer(out, true));
            lowest.transfer_moving(out, true, self.upper);
            self.address_is(out, SP, Size::ZERO);
            self.describe_restores(out, false);
        }
        if self.signs() {
            out.emit(if self.attributes.signs_with_key_b { op::AUTIBSP } else { op::AUTIASP }, &[]);
            out.unwind(UnwindOp::ToggleSigned);
        }
    }
}
