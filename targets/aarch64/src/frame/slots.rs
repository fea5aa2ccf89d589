//! From stack slots to registers and offsets.

use sieve_ir::Size;
use sieve_isa::{Opcode, Operand, PhysReg, Slot, operands};
use sieve_machine::peephole::{OffsetAccess, Writer};
use smallvec::SmallVec;

use super::Layout;
use crate::access::Transfer;
use crate::passes::Sequences;
use crate::registers::{PREDICATE_SIZE, SCRATCH, SP, VECTOR_SIZE};
use crate::{TABLE, op};

/// The most that two immediates can add.
const SHORT_OFFSET: i64 = 1 << 24;

/// `amount` in parts that each take one instruction, but for a fixed part of many megabytes.
pub fn steps(amount: Size) -> SmallVec<[Size; 4]> {
    let (sign, bytes) = (amount.fixed.signum(), amount.fixed.abs());
    let fixed = if bytes < SHORT_OFFSET { [bytes & !0xfff, bytes & 0xfff] } else { [bytes, 0] };
    let mut steps: SmallVec<_> =
        fixed.into_iter().filter(|&part| part != 0).map(|part| Size::fixed(sign * part)).collect();
    let mut rest = amount.scalable;
    while rest != 0 {
        let step = if rest % 16 != 0 && (-64..=62).contains(&rest) || rest.abs() < 16 {
            rest
        } else {
            (rest / 16).clamp(-32, 31) * 16
        };
        steps.push(Size::scalable(step));
        rest -= step;
    }
    steps
}

/// Sets `to` to `from` plus an offset. It leaves the flags alone.
pub fn add_offset(out: &mut Writer, to: PhysReg, mut from: PhysReg, offset: Size) {
    if offset.is_zero() && to != from {
        let opcode = if from == SP {
            op::MOV_FROM_SP
        } else if to == SP {
            op::MOV_TO_SP
        } else {
            op::MOV_RR_X
        };
        return out.emit(opcode, &operands![to, from]);
    }
    for step in steps(offset) {
        let (is_down, bytes) = (step.fixed < 0, step.fixed.abs());
        match step.scalable {
            0 if bytes < SHORT_OFFSET => {
                out.emit(if is_down { op::SUB_RI_X } else { op::ADD_RI_X }, &operands![to, from, bytes])
            }
            0 => {
                out.constant(SCRATCH, bytes as u64);
                out.emit(if is_down { op::SUB_RX64 } else { op::ADD_RX64 }, &operands![to, from, SCRATCH, 3, 0]);
            }
            bytes if bytes % 16 == 0 => out.emit(op::ADDVL, &operands![to, from, bytes / 16]),
            bytes => out.emit(op::ADDPL, &operands![to, from, bytes / 2]),
        }
        from = to;
    }
}

/// Emits an instruction whose operand at `index` is `slot`, with a register in its place.
pub fn resolve_slot(
    out: &mut Writer,
    layout: &Layout,
    opcode: Opcode,
    operands: &mut [Operand],
    index: usize,
    slot: Slot,
) {
    let access = Transfer::of(opcode);
    let unit = match opcode {
        op::LDR_Z | op::STR_Z => VECTOR_SIZE,
        op::LDR_P | op::STR_P => PREDICATE_SIZE,
        _ if access.is_some() || opcode == op::ADD_RI_X => Size::fixed(1),
        _ => Size::ZERO,
    };
    let given = operands.get(index + 1).and_then(Operand::as_imm).map_or(Size::ZERO, |count| unit * count);
    // The row and its immediate for a part of the offset.
    let encode = |part: Size| match access {
        Some(access) => Some((access.at(part.as_fixed()?)?, part.fixed)),
        None if unit.is_scalable() => {
            let count = part.as_scalable().filter(|bytes| bytes % unit.scalable == 0)? / unit.scalable;
            TABLE.accepts(opcode, index + 1, count).then_some((opcode, count))
        }
        None => part.is_zero().then_some((opcode, 0)),
    };
    let plans = layout.bases(out.function, slot).into_iter().flat_map(|(base, start)| {
        let offset = start + given;
        let parts = [
            offset,
            Size::fixed(offset.fixed),
            Size::fixed(offset.fixed & 0xfff),
            Size::scalable(offset.scalable),
            Size::ZERO,
        ];
        parts.into_iter().filter_map(move |part| Some((base, offset - part, encode(part)?)))
    });
    let (mut base, rest, (opcode, immediate)) =
        plans.min_by_key(|plan| steps(plan.1).len()).expect("a slot can be reached");
    if let (op::ADD_RI_X, Some(to)) = (opcode, operands[0].phys()) {
        return add_offset(out, to, base, rest);
    }
    if !rest.is_zero() {
        add_offset(out, SCRATCH, base, rest);
        base = SCRATCH;
    }
    operands[index] = base.into();
    if !unit.is_zero() {
        operands[index + 1] = immediate.into();
    }
    out.emit(opcode, operands);
}
