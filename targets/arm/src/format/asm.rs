//! The operands and directives of inline and module assembly.

use std::fmt::Write;

use sieve_isa::{Features, Opcode, Operand};
use sieve_machine::AsmOperand;

use super::attributes::FLOAT_UNITS;
use crate::codec::core_name;
use crate::registers::{CLASSES, s};
use crate::{Arm, TABLE};

pub fn print_operand(
    arm: &Arm,
    operands: &[Operand],
    about: &AsmOperand,
    modifier: Option<char>,
    out: &mut String,
) -> Option<()> {
    let register = match *operands.first()? {
        Operand::Reg(register) => register,
        operand => return print_immediate(operand.as_imm()?, modifier, out),
    };
    let (unit, width) = (register.reg?.0, CLASSES[register.class.index()].width);
    if let Some(single) = unit.checked_sub(s(0).0) {
        return match (modifier, width) {
            (None, 1) => write!(out, "s{single}"),
            (Some('y'), 1) => write!(out, "d{}[{}]", single / 2, single % 2),
            (None | Some('P'), 2) | (Some('e'), 4) => write!(out, "d{}", single / 2),
            (Some('f'), 4) => write!(out, "d{}", single / 2 + 1),
            (None | Some('q' | 'P'), 4) => write!(out, "q{}", single / 4),
            _ => return None,
        }
        .ok();
    }
    let second = operands.get(1).and_then(Operand::phys).filter(|_| about.bits > 32).map(|reg| core_name(reg.0));
    let first = core_name(unit);
    match (modifier, arm.big_endian) {
        (None, _) if about.is_memory => write!(out, "[{first}]"),
        (Some('a'), _) => write!(out, "[{first}]"),
        (None | Some('m'), _) | (Some('Q'), false) | (Some('R'), true) => write!(out, "{first}"),
        (Some('H'), _) | (Some('Q'), true) | (Some('R'), false) => write!(out, "{}", second?),
        (Some('M'), _) => write!(out, "{{{first}{}}}", second.map(|name| format!(", {name}")).unwrap_or_default()),
        _ => return None,
    }
    .ok()
}

fn print_immediate(value: i64, modifier: Option<char>, out: &mut String) -> Option<()> {
    match modifier {
        None => write!(out, "#{value}"),
        Some('c' | 'a') => write!(out, "{value}"),
        Some('n') => write!(out, "{}", value.wrapping_neg()),
        Some('B') => write!(out, "{}", !value),
        Some('L') => write!(out, "{}", value & 0xffff),
        Some(_) => return None,
    }
    .ok()
}

/// How many instructions an `it`, a `vpt` or a `vpst` governs: one for each letter that stands for a side.
pub fn block_length(opcode: Opcode) -> u8 {
    let name = TABLE.name(opcode);
    let sides = ["IT", "MVE_VPST", "MVE_VPT", "VPST", "VPT"].iter().find_map(|stem| name.strip_prefix(stem));
    sides.map_or(0, |sides| 1 + sides.bytes().take_while(|side| b"TE".contains(side)).count() as u8)
}

pub fn directive(name: &str, argument: &str, features: &mut Features) -> Option<Result<(), String>> {
    let on = |features, name| TABLE.switch_feature(features, name, true);
    let changed = match (name, argument) {
        (".syntax", "unified")
        | (".thumb" | ".force_thumb" | ".ltorg" | ".pool", "")
        | (".code", "16")
        | (".eabi_attribute", _) => Some(*features),
        (".syntax" | ".code" | ".arm", _) => {
            return Some(Err("M-profile cores have only Thumb, in the unified syntax".into()));
        }
        (".cpu", _) => TABLE.cpu_features(argument),
        (".arch", _) => on(*features, argument),
        (".fpu", "softvfp") => Some(*features),
        (".fpu", _) => {
            FLOAT_UNITS.iter().find(|unit| unit.name == argument).and_then(|unit| on(*features, unit.feature))
        }
        (".arch_extension", "fp") => on(*features, "fp-armv8d16sp"),
        (".arch_extension", "fp.dp") => on(*features, "fp-armv8d16"),
        (".arch_extension", _) => match argument.strip_prefix("no") {
            Some(name) => TABLE.switch_feature(*features, name, false),
            None => on(*features, argument),
        },
        _ => return None,
    };
    Some(
        changed
            .map(|changed| *features = changed)
            .ok_or_else(|| format!("unknown argument '{}' of {name}", argument.escape_debug())),
    )
}
