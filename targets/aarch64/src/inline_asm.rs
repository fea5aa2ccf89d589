//! The constraints, clobbers and operand modifiers of inline assembly.

use std::fmt::Write;

use sieve_dag::{AsmConstraint, Ty};
use sieve_isa::{Operand, PhysReg, RegClass, RegSet};
use sieve_machine::{AsmOperand, Bank};

use crate::registers::{CLASSES, INTEGERS, SP, VECTORS, ZR, p, v};
use crate::{Subtarget, TABLE, class, constant, feature, op};

pub fn constraint(target: &Subtarget, code: &str, ty: Ty) -> Option<AsmConstraint> {
    let immediate = |accepts| Some(AsmConstraint::Immediate(accepts));
    match code {
        "r" => integer(ty, None),
        "w" => vector(target, ty, [class::F64, class::V128, class::Z], None),
        "x" => vector(target, ty, [class::F64_LOW16, class::V128_LOW16, class::Z_LOW16], None),
        "y" => vector(target, ty, [class::Z_LOW8; 3], None).filter(|_| ty.is_scalable()),
        "Upa" => predicate(ty, class::P, None),
        "Upl" => predicate(ty, class::P_LOW8, None),
        "Uph" => predicate(ty, class::P_HIGH8, None),
        "Q" | "o" | "Ump" => Some(AsmConstraint::Memory),
        "S" => Some(AsmConstraint::Symbol),
        "I" => immediate(|value| TABLE.accepts(op::ADD_RI_X, 2, value)),
        "J" => immediate(|value| TABLE.accepts(op::ADD_RI_X, 2, value.wrapping_neg())),
        "K" => immediate(|value| TABLE.accepts(op::AND_RI_W, 2, value)),
        "L" => immediate(|value| TABLE.accepts(op::AND_RI_X, 2, value)),
        "M" => immediate(|value| matches!(value >> 31, -1..=1) && constant::single(value as u32 as u64).is_some()),
        "N" => immediate(|value| constant::single(value as u64).is_some()),
        "z" | "Z" | "Y" => immediate(|value| value == 0),
        _ => {
            let (reg, _) = TABLE.register_named(code.strip_prefix('{')?.strip_suffix('}')?)?;
            match reg {
                _ if INTEGERS.contains(reg) => integer(ty, Some(reg)),
                _ if VECTORS.contains(reg) => vector(target, ty, [class::F64, class::V128, class::Z], Some(reg)),
                SP | ZR => None,
                _ => predicate(ty, class::P, Some(reg)),
            }
        }
    }
}

fn integer(ty: Ty, fixed: Option<PhysReg>) -> Option<AsmConstraint> {
    let (ty, count, class) = match ty.min_bits() {
        _ if ty.is_scalable() => return None,
        ..=32 => (Ty::I32, 1, class::X),
        33..=64 => (Ty::I64, 1, class::X),
        65..=128 => (Ty::I64, 2, class::X_EVEN),
        _ => return None,
    };
    Some(AsmConstraint::Register { ty, count, class, fixed })
}

/// `classes` are for up to 64 bits, for 128 bits, and for scalable vectors.
fn vector(target: &Subtarget, ty: Ty, classes: [RegClass; 3], fixed: Option<PhysReg>) -> Option<AsmConstraint> {
    let (ty, class) = match ty.min_bits() {
        _ if ty.is_mask() || !target.has(feature::FP_ARMV8) => return None,
        ..=128 if ty.is_scalable() => (ty, classes[2]),
        bits @ ..=64 => (Ty::float(bits.next_power_of_two().max(16)), classes[0]),
        128 => (Ty::F128, classes[1]),
        bits if ty.is_fixed_vector()
            && target.has(feature::SVE)
            && bits <= target.vector_bits.0
            && matches!(ty.lane_bits(), 8 | 16 | 32 | 64) =>
        {
            (ty.by_scalable(128 / ty.lane_bits()), classes[2])
        }
        _ => return None,
    };
    Some(AsmConstraint::Register { ty, count: 1, class, fixed })
}

fn predicate(ty: Ty, class: RegClass, fixed: Option<PhysReg>) -> Option<AsmConstraint> {
    (ty.is_mask() && ty.is_scalable() && ty.min_lanes() <= 16).then_some(AsmConstraint::Register {
        ty,
        count: 1,
        class,
        fixed,
    })
}

pub fn clobber(name: &str) -> Option<RegSet> {
    match name {
        // The compiler keeps nothing in these from one statement to the next.
        "nzcv" | "ffr" | "fpsr" | "fpcr" | "sp" | "wsp" | "xzr" | "wzr" => Some(RegSet::EMPTY),
        _ => Some(RegSet::of(TABLE.register_named(name)?.0)),
    }
}

pub fn print_operand(operand: &Operand, about: &AsmOperand, modifier: Option<char>, out: &mut String) -> Option<()> {
    let register = match (*operand, modifier) {
        (Operand::Reg(register), _) => register,
        (Operand::Imm(0), Some(size @ ('w' | 'x'))) => return write!(out, "{size}zr").ok(),
        (Operand::Imm(value), None | Some('w' | 'x' | 'c')) => return write!(out, "{value}").ok(),
        (Operand::Imm(value), Some('n')) => return write!(out, "{}", value.wrapping_neg()).ok(),
        _ => return None,
    };
    let unit = register.reg?.0;
    let class = &CLASSES[register.class.index()];
    match (class.bank, modifier) {
        (Bank::Integer, None) if about.is_memory => write!(out, "[x{unit}]"),
        (Bank::Integer, Some('a')) => write!(out, "[x{unit}]"),
        (Bank::Integer, None | Some('x')) => write!(out, "x{unit}"),
        (Bank::Integer, Some('w')) => write!(out, "w{unit}"),
        (Bank::Integer, Some('H')) => write!(out, "x{}", unit + 1),
        (Bank::Vector, None) => write!(out, "{}{}", if class.widest == class::Z { 'z' } else { 'v' }, unit - v(0).0),
        (Bank::Vector, Some(size @ ('b' | 'h' | 's' | 'd' | 'q' | 'z'))) => write!(out, "{size}{}", unit - v(0).0),
        (Bank::Predicate, None) => write!(out, "p{}", unit - p(0).0),
        _ => return None,
    }
    .ok()
}
