//! Removes comparisons whose flags are there already, or can be had from arithmetic.

use sieve_isa::{Opcode, Operand, Traits};
use sieve_machine::peephole::{WINDOW, all_same, erase, same, sweep, writes};
use sieve_machine::{Function, Inst, Predicate};
use sieve_select::Cc;
use smallvec::SmallVec;

use crate::op;

/// Each row that leaves the flags alone, and its twin that sets them.
macro_rules! flag_setting_twins {
    ($($plain:ident $setting:ident,)*) => {
        pub fn setting_flags(opcode: Opcode) -> Option<Opcode> {
            match opcode {
                $(op::$plain => Some(op::$setting),)*
                _ => None,
            }
        }

        /// The row that does the same without setting the flags, which may be `opcode` itself.
        pub fn without_flags(opcode: Opcode) -> Opcode {
            match opcode {
                $(op::$setting => op::$plain,)*
                other => other,
            }
        }
    };
}

flag_setting_twins! {
    ADD_RI ADDS_RI, ADD_RR ADDS_RR, ADD_RS ADDS_RS, SUB_RI SUBS_RI, SUB_RR SUBS_RR, SUB_RS SUBS_RS,
    RSB_RI RSBS_RI, RSB_RR RSBS_RR, RSB_RS RSBS_RS, AND_RI ANDS_RI, AND_RR ANDS_RR, AND_RS ANDS_RS,
    BIC_RI BICS_RI, BIC_RR BICS_RR, BIC_RS BICS_RS, ORR_RI ORRS_RI, ORR_RR ORRS_RR, ORR_RS ORRS_RS,
    ORN_RI ORNS_RI, ORN_RR ORNS_RR, ORN_RS ORNS_RS, EOR_RI EORS_RI, EOR_RR EORS_RR, EOR_RS EORS_RS,
    LSL_RI LSLS_RI, LSL_RR LSLS_RR, LSR_RI LSRS_RI, LSR_RR LSRS_RR, ASR_RI ASRS_RI, ASR_RR ASRS_RR,
    ROR_RI RORS_RI, ROR_RR RORS_RR, MVN_R MVNS_R, MVN_S MVNS_S, MOV_R_N MOVS_R, ADC_RR ADCS_RR, SBC_RR SBCS_RR,
}

fn is_comparison_row(opcode: Opcode) -> bool {
    matches!(opcode, op::CMP_RI | op::CMP_RR | op::CMP_RS | op::CMN_RI | op::CMN_RR | op::TST_RI | op::TST_RR)
        || op::VCMP_F.contains(opcode)
        || op::VCMP_FZ.contains(opcode)
}

fn is_comparison(inst: &Inst) -> bool {
    is_comparison_row(inst.opcode) && inst.predicate == Predicate::ALWAYS && !inst.has(Traits::SIDE_EFFECTS)
}

fn changes_flags(inst: &Inst) -> bool {
    inst.has(Traits::WRITES_FLAGS | Traits::CALL) || inst.opcode == Opcode::INLINE_ASM
}

fn reads_flags(inst: &Inst) -> bool {
    inst.has(Traits::READS_FLAGS) || Cc::from_predicate(inst.predicate).is_some()
}

/// Whether the flags, after `earlier`, are what `comparison` would make them.
fn is_repeated<'a>(function: &Function, comparison: &Inst, earlier: impl Iterator<Item = &'a Inst>) -> bool {
    let operands = function.operands(comparison);
    for inst in earlier.take(WINDOW) {
        if changes_flags(inst) {
            return inst.opcode == comparison.opcode
                && is_comparison(inst)
                && all_same(function.operands(inst), operands);
        }
        if operands.iter().any(|operand| writes(function, inst, operand)) {
            return false;
        }
    }
    false
}

/// Whether, in SSA form, an instruction is there for its flags alone. Those with a result only compare pairs of words.
fn only_tests(inst: &Inst) -> bool {
    let is_test = matches!(inst.opcode, op::VMRS_FLAGS | op::SBCS_RI | op::SBCS_RR | op::SBCS_RS | op::ORRS_RR);
    (is_test || is_comparison_row(inst.opcode)) && !inst.has(Traits::SIDE_EFFECTS)
}

/// Selection compares anew for each reader. In SSA form, dropping a repeat also lets its operands die sooner.
pub fn drop_repeated_comparisons(function: &mut Function, insts: &mut Vec<Inst>) {
    // A test is an instruction that sets the flags, and those that then refine them.
    let (mut known, mut has_dropped) = (SmallVec::<[usize; 2]>::new(), false);
    for start in 0..insts.len() {
        if !changes_flags(&insts[start]) || reads_flags(&insts[start]) {
            continue;
        }
        let refining = (start + 1..insts.len()).filter(|&index| changes_flags(&insts[index]));
        let test: SmallVec<[usize; 2]> =
            [start].into_iter().chain(refining.take_while(|&index| reads_flags(&insts[index]))).collect();
        let inputs = |index: usize| {
            function.operands(&insts[index]).iter().filter(|operand| !operand.as_reg().is_some_and(|reg| reg.is_def()))
        };
        let is_alike = |(&old, &new): (&usize, &usize)| {
            only_tests(&insts[new])
                && (insts[old].opcode, insts[old].predicate) == (insts[new].opcode, insts[new].predicate)
                && inputs(old).zip(inputs(new)).all(|(old, new)| same(old, new))
        };
        if known.len() == test.len() && start - known[0] < 2 * WINDOW && known.iter().zip(&test).all(is_alike) {
            test.into_iter().for_each(|index| erase(function, &mut insts[index]));
            has_dropped = true;
        } else {
            known = test;
        }
    }
    if has_dropped {
        sweep(insts);
    }
}

/// A block that has one predecessor may use the flags that were set there.
pub fn reuse_across_blocks(function: &mut Function) {
    for position in 1..function.layout.len() {
        let block = function.layout[position];
        let data = &function.blocks[block];
        let (&[pred], false) = (&data.preds[..], data.is_address_taken || data.is_landing_pad) else { continue };
        let Some(index) = data.insts.iter().position(changes_flags) else { continue };
        let is_integer = matches!(data.insts[index].opcode, op::CMP_RI | op::CMP_RR);
        let earlier = data.insts[..index].iter().rev().chain(function.blocks[pred].insts.iter().rev());
        if pred != block
            && is_integer
            && is_comparison(&data.insts[index])
            && is_repeated(function, &data.insts[index], earlier)
        {
            function.blocks[block].insts.remove(index);
        }
    }
}

/// Lets arithmetic set the flags in place of a comparison. No flags may be live out of the block.
pub fn fold_comparisons(function: &mut Function, insts: &mut Vec<Inst>) {
    let mut has_folded = false;
    for index in 0..insts.len() {
        if matches!(insts[index].opcode, op::CMP_RI | op::CMP_RR | op::CMN_RI | op::CMN_RR | op::TST_RI | op::TST_RR)
            && is_comparison(&insts[index])
            && let Some(other) =
                find_same_arithmetic(function, insts, index).or_else(|| find_tested_result(function, insts, index))
            && let Some(opcode) = setting_flags(insts[other].opcode)
        {
            (insts[other].opcode, insts[other].traits) = (opcode, insts[other].traits | Traits::WRITES_FLAGS);
            erase(function, &mut insts[index]);
            has_folded = true;
        }
    }
    if has_folded {
        sweep(insts);
    }
}

fn is_quiet(inst: &Inst) -> bool {
    !changes_flags(inst) && !reads_flags(inst)
}

/// The instructions before `index` that have nothing to do with the flags, nearest first.
fn quiet_before(insts: &[Inst], index: usize) -> impl Iterator<Item = usize> {
    (index.saturating_sub(WINDOW)..index).rev().take_while(|&other| is_quiet(&insts[other]))
}

/// A subtraction, addition or `and` of the very operands that are compared.
fn find_same_arithmetic(function: &Function, insts: &[Inst], index: usize) -> Option<usize> {
    let wanted = match insts[index].opcode {
        op::CMP_RI => op::SUB_RI,
        op::CMP_RR => op::SUB_RR,
        op::CMN_RI => op::ADD_RI,
        op::CMN_RR => op::ADD_RR,
        op::TST_RI => op::AND_RI,
        _ => op::AND_RR,
    };
    let operands = function.operands(&insts[index]);
    let disturbs = |&other: &usize| operands.iter().any(|operand| writes(function, &insts[other], operand));
    let is_wanted =
        |&other: &usize| insts[other].opcode == wanted && all_same(&function.operands(&insts[other])[1..], operands);
    let after = (index + 1..insts.len().min(index + WINDOW)).take_while(|&other| is_quiet(&insts[other]));
    let later = || after.take_while(|&other| !disturbs(&(other - 1))).find(is_wanted);
    quiet_before(insts, index).take_while(|other| !disturbs(other)).find(is_wanted).or_else(later)
}

/// The instruction that made the value which is compared with zero, if the readers look only at its sign or at zero.
fn find_tested_result(function: &Function, insts: &[Inst], index: usize) -> Option<usize> {
    let (op::CMP_RI, [value, Operand::Imm(0)]) = (insts[index].opcode, function.operands(&insts[index])) else {
        return None;
    };
    let is_copy =
        |inst: &Inst| inst.opcode == op::MOV_R_N && function.operands(inst).iter().any(|operand| same(operand, value));
    let maker =
        quiet_before(insts, index).find(|&other| writes(function, &insts[other], value) || is_copy(&insts[other]))?;
    let touches_stack =
        function.operands(&insts[maker]).iter().any(|operand| operand.phys() == Some(crate::registers::SP));
    // A branch on zero needs no flags, which is not known until there are registers.
    let may_be_cbz = value.phys().is_none()
        || insts[maker].opcode == op::MOV_R_N && insts.get(index + 1).is_some_and(|next| next.opcode == op::BCC_N);
    for inst in &insts[index + 1..] {
        if reads_flags(inst) && !(matches!(condition_of(function, inst), Some(Cc::Eq | Cc::Ne | Cc::Mi | Cc::Pl))) {
            return None;
        }
        if changes_flags(inst) && inst.predicate == Predicate::ALWAYS {
            break;
        }
    }
    (!touches_stack && !may_be_cbz).then_some(maker)
}

/// The one condition that an instruction tests.
fn condition_of(function: &Function, inst: &Inst) -> Option<Cc> {
    let operands = function.operands(inst);
    match inst.opcode {
        op::BCC_N => Some(Cc::from_operand(&operands[0])),
        op::CSEL | op::CSINC | op::CSINV | op::CSNEG | op::CINC | op::CNEG | op::CSET | op::CSETM => {
            operands.last().map(Cc::from_operand)
        }
        op::VSELEQ_32 | op::VSELEQ_64 => Some(Cc::Eq),
        _ => Cc::from_predicate(inst.predicate),
    }
}
