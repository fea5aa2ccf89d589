//! Every row of the table against llvm-mc. `ROWS=text` checks only the rows whose names contain the text.

use sieve_arm::registers::{LOW, PC, SP};
use sieve_arm::{TABLE, op};
use sieve_isa::Operand;
use sieve_isa_check::{Sample, check_table};

const FEATURES: &str = "-mattr=+mve.fp,+fp-armv8d16,+lob,+ras,+pacbti,+8msecext";

#[test]
fn rows_match_llvm_mc() {
    check_table(&TABLE, &["-triple=thumbv8.1m.main", FEATURES], false, &adjust);
}

#[test]
fn big_endian_rows_match_llvm_mc() {
    check_table(&TABLE, &["-triple=thumbebv8.1m.main", FEATURES], true, &adjust);
}

/// Keeps to the operands that the architecture allows, and for which the text means this very row.
fn adjust(sample: &mut Sample) -> bool {
    let name = TABLE.name(sample.opcode);
    if let Some(sides) = name.strip_prefix("IT") {
        let condition = sample.operands[0].as_imm().expect("a condition") as u8;
        let mut block = String::new();
        for side in format!("T{sides}").chars() {
            TABLE.print(op::NOP_N, 1 + (condition ^ u8::from(side == 'E')), &[], &mut block, &mut |_, _| {});
            block.push(';');
        }
        sample.after = block.leak();
    }
    adjust_vector(sample, name);
    let operands = &sample.operands;
    let imm = |from_end: usize| operands[operands.len() - from_end].as_imm().unwrap_or(0);
    let reg = |index: usize| operands.get(index).and_then(Operand::phys);
    match sample.opcode {
        op::SBFX | op::UBFX => imm(1) + imm(2) <= 32,
        op::CMP_HIGH_N => !operands.iter().filter_map(Operand::phys).all(|reg| LOW.contains(reg)),
        op::ADD_HIGH_N | op::MOV_R_N | op::BX => reg(0) != Some(PC) && reg(1) != Some(SP),
        op::ADD_I3_N | op::SUB_I3_N => reg(0) != reg(1),
        _ if name.ends_with("_SHORT_I") || name.ends_with("_SHORT_R") => reg(0).is_some_and(|reg| !LOW.contains(reg)),
        _ if name.starts_with("LDM") || name.starts_with("STM") => {
            reg(0).is_some_and(|base| base != SP && imm(1) >> base.0 & 1 == 0)
        }
        // A right shift alone may be by 32.
        _ if name.ends_with("_RS") && !name.starts_with('V') || name.ends_with("_S") && name.starts_with("MVN") => {
            imm(1) < 32 || matches!(imm(2), 1 | 2)
        }
        _ if name.starts_with("ADD") || name.starts_with("SUB") => reg(0) != Some(SP),
        _ => true,
    }
}

/// Gives a predicated instruction its block, and a block its instructions.
fn adjust_vector(sample: &mut Sample, name: &str) {
    if TABLE.untwinned(sample.opcode).is_some() {
        (sample.predicate, sample.before) = (15, ("vpst".into(), 4));
    } else if name.starts_with("MVE_VPT") || sample.opcode == op::MVE_VPST {
        let mask = sample.operands.iter().find_map(Operand::as_imm).expect("a mask");
        let (mut block, mut is_else) = (String::from("vmovt q0, q0;"), false);
        for bit in (mask.trailing_zeros() + 1..4).rev() {
            is_else ^= mask >> bit & 1 == 1;
            block += if is_else { "vmove q0, q0;" } else { "vmovt q0, q0;" };
        }
        sample.after = block.leak();
    }
}
