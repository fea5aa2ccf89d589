//! Chooses 16-bit encodings.
//!
//! Most of them take only low registers, and set the flags unless they are in an IT block. So an instruction can be
//! shortened if it is predicated, if it sets the flags anyway, or if no one reads the flags that it would destroy.

use sieve_isa::{Block, Opcode, Operand, Traits, operands};
use sieve_machine::peephole::writes;
use sieve_machine::{Function, Inst, Live, Liveness, Predicate};
use sieve_select::Cc;
use smallvec::SmallVec;

use super::flags::without_flags;
use crate::registers::{CLASSES, LOW};
use crate::{TABLE, op};

/// How a short row's operands come from those of the long one.
#[derive(Clone, Copy)]
enum Form {
    Same,
    /// The last two sources change places.
    Swapped,
    /// The last operand, which must be zero, is dropped.
    WithoutZero,
}

/// The short rows that may do for a long one, best first.
fn candidates(opcode: Opcode) -> &'static [(Opcode, Form)] {
    use Form::*;
    use op::*;
    match opcode {
        MOV_I => &[(MOV_I_N, Same)],
        MOV_R_N => &[(MOVS_R_N, Same)],
        MVN_R => &[(MVN_R_N, Same)],
        ADD_RI | ADDW => &[(ADD_I8_N, Same), (ADD_I3_N, Same), (RAISE_SP_N, Same), (ADD_SP_N, Same)],
        SUB_RI | SUBW => &[(SUB_I8_N, Same), (SUB_I3_N, Same), (LOWER_SP_N, Same)],
        RSB_RI => &[(NEG_N, WithoutZero)],
        ADD_RR => &[(ADD_HIGH_N, Same), (ADD_HIGH_N, Swapped), (ADD_RR_N, Same)],
        SUB_RR => &[(SUB_RR_N, Same)],
        AND_RR => &[(AND_RR_N, Same), (AND_RR_N, Swapped)],
        ORR_RR => &[(ORR_RR_N, Same), (ORR_RR_N, Swapped)],
        EOR_RR => &[(EOR_RR_N, Same), (EOR_RR_N, Swapped)],
        ADC_RR => &[(ADC_RR_N, Same), (ADC_RR_N, Swapped)],
        MUL => &[(MUL_N, Same), (MUL_N, Swapped)],
        BIC_RR => &[(BIC_RR_N, Same)],
        SBC_RR => &[(SBC_RR_N, Same)],
        LSL_RR => &[(LSL_RR_N, Same)],
        LSR_RR => &[(LSR_RR_N, Same)],
        ASR_RR => &[(ASR_RR_N, Same)],
        ROR_RR => &[(ROR_RR_N, Same)],
        LSL_RI => &[(LSL_RI_N, Same)],
        LSR_RI => &[(LSR_RI_N, Same)],
        ASR_RI => &[(ASR_RI_N, Same)],
        CMP_RI => &[(CMP_RI_N, Same)],
        CMP_RR => &[(CMP_RR_N, Same), (CMP_HIGH_N, Same)],
        CMN_RR => &[(CMN_RR_N, Same)],
        TST_RR => &[(TST_RR_N, Same)],
        UXTB => &[(UXTB_N, WithoutZero)],
        UXTH => &[(UXTH_N, WithoutZero)],
        SXTB => &[(SXTB_N, WithoutZero)],
        SXTH => &[(SXTH_N, WithoutZero)],
        REV => &[(REV_N, Same)],
        REV16 => &[(REV16_N, Same)],
        REVSH => &[(REVSH_N, Same)],
        LDR_UI => &[(LDR_UI_N, Same), (LDR_SP_N, Same)],
        STR_UI => &[(STR_UI_N, Same), (STR_SP_N, Same)],
        LDRB_UI => &[(LDRB_UI_N, Same)],
        STRB_UI => &[(STRB_UI_N, Same)],
        LDRH_UI => &[(LDRH_UI_N, Same)],
        STRH_UI => &[(STRH_UI_N, Same)],
        LDR_RO => &[(LDR_RO_N, WithoutZero)],
        STR_RO => &[(STR_RO_N, WithoutZero)],
        LDRB_RO => &[(LDRB_RO_N, WithoutZero)],
        STRB_RO => &[(STRB_RO_N, WithoutZero)],
        LDRH_RO => &[(LDRH_RO_N, WithoutZero)],
        STRH_RO => &[(STRH_RO_N, WithoutZero)],
        LDRSB_RO => &[(LDRSB_RO_N, WithoutZero)],
        LDRSH_RO => &[(LDRSH_RO_N, WithoutZero)],
        _ => &[],
    }
}

pub fn run(function: &mut Function) {
    let (liveness, positions) = (Liveness::new(function, CLASSES), function.positions());
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let (mut insts, mut live) = (std::mem::take(&mut function.blocks[block].insts), liveness.live_out(block));
        if !live.flags && function.goal.optimises() {
            branch_on_zero(function, &mut insts, |to| positions[to] > positions[block]);
        }
        for inst in insts.iter_mut().rev() {
            let after = live;
            live.step_back(function, CLASSES, inst);
            if let Some(short) = shortened(function, inst, after) {
                *inst = short;
            }
        }
        function.blocks[block].insts = insts;
    }
}

/// `cmp r, #0` and `beq` become `cbz`, which relaxation undoes if the target is too far.
fn branch_on_zero(function: &mut Function, insts: &mut Vec<Inst>, is_ahead: impl Fn(Block) -> bool) -> Option<()> {
    let index = insts.iter().rposition(|inst| inst.opcode == op::BCC_N)?;
    let is_busy =
        |inst: &Inst| inst.has(Traits::WRITES_FLAGS | Traits::READS_FLAGS | Traits::CALL) || inst.opcode.is_shared();
    let test = insts[..index]
        .iter()
        .rposition(is_busy)
        .filter(|&test| insts[test].opcode == op::CMP_RI && insts[test].predicate == Predicate::ALWAYS)?;
    let (&[value, Operand::Imm(0)], &[cc, Operand::Block(to)]) =
        (function.operands(&insts[test]), function.operands(&insts[index]))
    else {
        return None;
    };
    let opcode = [(Cc::Eq, op::CBZ), (Cc::Ne, op::CBNZ)].into_iter().find(|row| row.0 == Cc::from_operand(&cc))?.1;
    let is_kept = !insts[test..index].iter().any(|inst| writes(function, inst, &value));
    let is_last_reader = !insts[index + 1..].iter().any(|inst| inst.has(Traits::READS_FLAGS));
    if is_kept && is_last_reader && LOW.contains(value.phys()?) && is_ahead(to) {
        insts[index] = function.build(opcode, &operands![value, to], insts[index].loc);
        insts.remove(test);
    }
    Some(())
}

fn shortened(function: &mut Function, inst: &Inst, after: Live) -> Option<Inst> {
    let (plain, is_predicated) = (without_flags(inst.opcode), inst.predicate != Predicate::ALWAYS);
    let must_set_flags = plain != inst.opcode;
    if TABLE.size(inst.opcode) != 4 || (must_set_flags && is_predicated) {
        return None;
    }
    let may_set_flags = is_predicated || inst.has(Traits::WRITES_FLAGS) || !after.flags;
    let rewritten = candidates(plain).iter().find_map(|&(opcode, form)| {
        let sets_flags = TABLE.traits(opcode).contains(Traits::WRITES_FLAGS);
        let operands = arrange(function.operands(inst), form)
            .filter(|_| if sets_flags { may_set_flags } else { !must_set_flags })?;
        TABLE.encode(opcode, &operands).is_ok().then_some((opcode, operands))
    });
    let (opcode, operands) = rewritten.or_else(|| by_other_operation(function, inst, after))?;
    let mut short = function.build(opcode, &operands, inst.loc).in_place_of(inst);
    short.predicate = inst.predicate;
    Some(if is_predicated { short.with(inst.traits) } else { short })
}

fn arrange(operands: &[Operand], form: Form) -> Option<SmallVec<[Operand; 4]>> {
    match (form, operands) {
        (Form::Same, _) => Some(operands.into()),
        (Form::Swapped, &[result, left, right]) => Some([result, right, left][..].into()),
        (Form::WithoutZero, [rest @ .., Operand::Imm(0)]) => Some(rest.into()),
        _ => None,
    }
}

/// Short instructions that do the same by other means.
fn by_other_operation(function: &Function, inst: &Inst, after: Live) -> Option<(Opcode, SmallVec<[Operand; 4]>)> {
    let list = |register: &Operand| Some(Operand::Imm(1 << register.phys().filter(|&reg| LOW.contains(reg))?.0));
    let is_aligned = inst.access.expand().is_some_and(|access| function.accesses[access].align_log2 >= 2);
    let (opcode, operands): (_, SmallVec<_>) = match (inst.opcode, function.operands(inst)) {
        (op::LDR_POST, [value, moved, base, Operand::Imm(4)]) if is_aligned => {
            (op::LDM_BACK_N, [*moved, *base, list(value)?, *value].into())
        }
        (op::STR_POST, [moved, value, base, Operand::Imm(4)]) if is_aligned => {
            (op::STM_BACK_N, [*moved, *base, list(value)?, *value].into())
        }
        // A test of the low bits shifts them to the top of a register that is not needed. Only Z is read.
        (op::TST_RI, &[value, Operand::Imm(mask)])
            if inst.predicate == Predicate::ALWAYS && matches!(mask, 1..256) && mask & (mask + 1) == 0 =>
        {
            let spare = (LOW - after.regs).first().filter(|reg| reg.0 < 4)?;
            (op::LSL_RI_N, operands![spare, value, (mask as u32).leading_zeros()][..].into())
        }
        _ => return None,
    };
    TABLE.encode(opcode, &operands).is_ok().then_some((opcode, operands))
}
