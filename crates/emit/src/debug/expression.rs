//! From a `DIExpression` and the place of its operand to a DWARF location.

use std::ops::Range;

use gimli::constants as dw;
use sieve_ir::Size;

use crate::{Conventions, leb};

const FRAGMENT: u64 = 0x1000;
const CONVERT: u64 = 0x1001;
const TAG_OFFSET: u64 = 0x1002;
const ENTRY_VALUE: u64 = 0x1003;
const ARGUMENT: u64 = 0x1005;
const EXTRACT_SIGNED: u64 = 0x1006;
const EXTRACT_UNSIGNED: u64 = 0x1007;

#[derive(Clone, Copy)]
pub enum Operand {
    Register(u16),
    Constant(i64),
    /// An address, at this distance from the function's frame base.
    Local(Size),
    /// An address, at this distance from the canonical frame address.
    Incoming(Size),
    /// Something that is already on the stack.
    Pushed,
}

/// Each operation with its arguments.
fn operations(mut rest: &[u64]) -> impl Iterator<Item = (u64, &[u64])> + Clone {
    std::iter::from_fn(move || {
        let &code = rest.split_off_first()?;
        let count = match (code, dw::DwOp(code as u8)) {
            (FRAGMENT | CONVERT | EXTRACT_SIGNED | EXTRACT_UNSIGNED, _) => 2,
            (TAG_OFFSET | ENTRY_VALUE | ARGUMENT, _) => 1,
            (..0x100, dw::DW_OP_bregx) => 2,
            (..0x100, dw::DW_OP_constu | dw::DW_OP_consts | dw::DW_OP_plus_uconst | dw::DW_OP_deref_size) => 1,
            _ => 0,
        };
        Some((code, rest.split_off(..count)?))
    })
}

/// The bits of the variable that the expression describes, if not all.
pub fn fragment(expression: &[u64]) -> Option<Range<u64>> {
    operations(expression).find(|&(code, _)| code == FRAGMENT).map(|(_, bits)| bits[0]..bits[0].saturating_add(bits[1]))
}

/// Appends what gives the part of a variable that has just been described its size.
pub fn piece(out: &mut Vec<u8>, bits: u64) {
    let is_whole = bits.is_multiple_of(8);
    out.push(if is_whole { dw::DW_OP_piece } else { dw::DW_OP_bit_piece }.0);
    leb::unsigned(out, if is_whole { bits / 8 } else { bits });
    out.extend((!is_whole).then_some(0));
}

pub fn register_plus(out: &mut Vec<u8>, register: u16, offset: i64) {
    register_operation(out, register, dw::DW_OP_breg0, dw::DW_OP_bregx);
    leb::signed(out, offset);
}

fn register_operation(out: &mut Vec<u8>, register: u16, short: dw::DwOp, long: dw::DwOp) {
    if register < 32 {
        return out.push(short.0 + register as u8);
    }
    out.push(long.0);
    leb::unsigned(out, register.into());
}

fn constant(out: &mut Vec<u8>, value: i64) {
    if let 0..32 = value {
        return out.push(dw::DW_OP_lit0.0 + value as u8);
    }
    out.push(dw::DW_OP_consts.0);
    leb::signed(out, value);
}

/// Appends the location, without any fragment. With `is_address`, the expression gives the variable's address and not
/// its value. None if DWARF cannot say it.
pub fn translate(
    out: &mut Vec<u8>,
    operand: Operand,
    expression: &[u64],
    is_address: bool,
    conventions: &Conventions,
) -> Option<()> {
    let mut rest = operations(expression).filter(|&(code, _)| code != FRAGMENT && code != TAG_OFFSET).peekable();
    rest.next_if(|&(code, arguments)| code == ARGUMENT && arguments == [0]);
    let (count, last) = rest.clone().fold((0, None), |(count, _), (code, _)| (count + 1, Some(code)));
    let is_value = !is_address && (count == 0 || (count, last) == (1, Some(dw::DW_OP_stack_value.0.into())));
    let stack_bits = u64::from(conventions.pointer_bytes) * 8;
    match operand {
        Operand::Register(register) if is_value => {
            register_operation(out, register, dw::DW_OP_reg0, dw::DW_OP_regx);
            return Some(());
        }
        // Only an integer register can be computed with.
        Operand::Register(register) => (register < 32).then(|| register_plus(out, register, 0))?,
        Operand::Constant(value)
            if is_value && stack_bits < 64 && i32::try_from(value).is_err() && u32::try_from(value).is_err() =>
        {
            out.extend([dw::DW_OP_implicit_value.0, 8]);
            out.extend(if conventions.big_endian { value.to_be_bytes() } else { value.to_le_bytes() });
            return Some(());
        }
        Operand::Constant(value) => constant(out, value),
        Operand::Local(offset) => {
            out.push(dw::DW_OP_fbreg.0);
            leb::signed(out, offset.fixed);
            crate::cfi::add_offset(out, Size::scalable(offset.scalable), &conventions.frames);
        }
        Operand::Incoming(offset) => {
            out.push(dw::DW_OP_call_frame_cfa.0);
            crate::cfi::add_offset(out, offset, &conventions.frames);
        }
        Operand::Pushed => {}
    }
    // A value that is loaded last is described by its address.
    let drops_last = !is_address && last == Some(dw::DW_OP_deref.0.into());
    for (code, arguments) in rest.take(count - usize::from(drops_last)) {
        match (u8::try_from(code).map(dw::DwOp), arguments) {
            (Ok(op @ (dw::DW_OP_constu | dw::DW_OP_plus_uconst)), &[value]) => {
                out.push(op.0);
                leb::unsigned(out, value);
            }
            (Ok(dw::DW_OP_consts), &[value]) => constant(out, value as i64),
            (Ok(op @ dw::DW_OP_deref_size), &[size]) => out.extend([op.0, size as u8]),
            (Ok(dw::DW_OP_bregx), &[register, offset]) => register_plus(out, register.try_into().ok()?, offset as i64),
            (Ok(op), []) if takes_nothing(op) => out.push(op.0),
            (_, &[bits, encoding]) if code == CONVERT && bits < stack_bits => {
                let is_signed = encoding == dw::DW_ATE_signed.0.into();
                for shift in [dw::DW_OP_shl, if is_signed { dw::DW_OP_shra } else { dw::DW_OP_shr }] {
                    constant(out, (stack_bits - bits) as i64);
                    out.push(shift.0);
                }
            }
            (_, &[bits, _]) if code == CONVERT && bits == stack_bits => {}
            _ => return None,
        }
    }
    out.extend((is_value && count == 0).then_some(dw::DW_OP_stack_value.0));
    Some(())
}

fn takes_nothing(op: dw::DwOp) -> bool {
    let runs = [
        (dw::DW_OP_swap, dw::DW_OP_plus),
        (dw::DW_OP_shl, dw::DW_OP_xor),
        (dw::DW_OP_eq, dw::DW_OP_ne),
        (dw::DW_OP_lit0, dw::DW_OP_lit31),
    ];
    let others = [
        dw::DW_OP_deref,
        dw::DW_OP_dup,
        dw::DW_OP_drop,
        dw::DW_OP_over,
        dw::DW_OP_push_object_address,
        dw::DW_OP_stack_value,
    ];
    others.contains(&op) || runs.iter().any(|(first, last)| (first.0..=last.0).contains(&op.0))
}
