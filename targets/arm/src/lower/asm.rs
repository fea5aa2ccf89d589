//! The constraints of inline assembly.

use sieve_dag::{AsmConstraint, Lowering, Ty, TypeAction};
use sieve_isa::{PhysReg, RegClass, RegSet};

use crate::codec::is_modified;
use crate::registers::{CLASSES, CORE, P0, SP};
use crate::{Arm, TABLE, class, feature};

pub fn constraint(arm: &Arm, code: &str, ty: Ty) -> Option<AsmConstraint> {
    let immediate = |holds| Some(AsmConstraint::Immediate(holds));
    match code {
        "r" => core(class::R, None, ty),
        "l" => core(class::LOW, None, ty),
        "h" => core(class::HIGH, None, ty),
        "Te" if ty.min_bits() <= 32 => core(class::EVEN, None, ty),
        "To" if ty.min_bits() <= 32 => core(class::ODD, None, ty),
        "t" | "w" => float(arm, None, ty),
        "I" => immediate(|value| is_modified(value as u32)),
        "J" => immediate(|value| (-4095..=4095).contains(&value)),
        "K" => immediate(|value| is_modified(!value as u32)),
        "L" => immediate(|value| is_modified(value.wrapping_neg() as u32)),
        "M" => immediate(|value| (0..=32).contains(&value) || (value as u32).is_power_of_two()),
        "j" => immediate(|value| (0..=0xffff).contains(&value)),
        "s" => Some(AsmConstraint::Symbol),
        "Q" | "Um" | "Un" | "Uq" | "Us" | "Ut" | "Uv" | "Uy" => Some(AsmConstraint::Memory),
        _ => match named(code.strip_prefix('{')?.strip_suffix('}')?)? {
            (reg, _) if CORE.contains(reg) => core(class::R, Some(reg), ty),
            (reg, width) if reg > SP.plus(2) && reg < P0 && u32::from(width) == ty.min_bits().div_ceil(32) => {
                float(arm, Some(reg), ty)
            }
            _ => None,
        },
    }
}

fn core(class: RegClass, fixed: Option<PhysReg>, ty: Ty) -> Option<AsmConstraint> {
    let count = ty.min_bits().div_ceil(32) as u8;
    (ty.min_bits() <= 64).then_some(AsmConstraint::Register { ty: Ty::I32, count, class, fixed })
}

fn float(arm: &Arm, fixed: Option<PhysReg>, ty: Ty) -> Option<AsmConstraint> {
    let ty = match ty.min_bits() {
        _ if (ty.is_float() || ty.min_bits() == 128) && arm.type_action(ty) == TypeAction::Legal => ty,
        ..=32 if arm.has(feature::FPREGS) => Ty::F32,
        64 if arm.holds_float(Ty::F64) => Ty::F64,
        _ => return None,
    };
    Some(AsmConstraint::Register { ty, count: 1, class: arm.class_of(ty), fixed })
}

/// A register's first unit, and how many it covers.
fn named(name: &str) -> Option<(PhysReg, u8)> {
    let class = match name.as_bytes().first()?.to_ascii_lowercase() {
        b'd' => class::D,
        b'q' => class::Q,
        _ => class::S,
    };
    Some((TABLE.register_named(name)?.0, CLASSES[class.index()].width))
}

pub fn clobber(name: &str) -> Option<RegSet> {
    // Portable code also names the registers that only larger cores have.
    let is_absent = |letter: char, numbers: std::ops::Range<u8>| {
        name.strip_prefix(letter).and_then(|number| number.parse().ok()).is_some_and(|number| numbers.contains(&number))
    };
    match name {
        "vpr" => Some(RegSet::of(P0)),
        "fpscr" | "apsr" | "cpsr" | "apsr_nzcv" => Some(RegSet::EMPTY),
        _ if is_absent('d', 16..32) || is_absent('q', 8..16) => Some(RegSet::EMPTY),
        _ => named(name).map(|(reg, width)| RegSet::run(reg, width)),
    }
}
