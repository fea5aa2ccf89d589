//! The rows that compute each lanewise operation.

use sieve_dag::{Kind, Nans, Op, Rounding, Sign, Ty};
use sieve_isa::{Family, Opcode};

use crate::op::*;

/// The families of a binary operation.
#[derive(Clone, Copy)]
pub struct Binary {
    pub merging: Family,
    pub unpredicated: Option<Family>,
    /// With a constant as the second operand, without a predicate and with one.
    pub immediate: Option<Family>,
    pub merging_immediate: Option<Family>,
}

pub fn binary(op: Op) -> Option<Binary> {
    use Sign::{Signed, Unsigned};
    let only = |merging| Binary { merging, unpredicated: None, immediate: None, merging_immediate: None };
    let bounded = |merging, immediate| Binary { immediate: Some(immediate), ..only(merging) };
    let free = |merging, unpredicated| Binary { unpredicated: Some(unpredicated), ..only(merging) };
    let full = |merging, unpredicated, immediate| Binary { immediate: Some(immediate), ..free(merging, unpredicated) };
    let with = |forms: Binary, immediate| Binary { merging_immediate: Some(immediate), ..forms };
    Some(match op {
        Op::Add => full(ADD_ZPZZ, ADD_ZZZ, ADD_ZI),
        Op::Sub => full(SUB_ZPZZ, SUB_ZZZ, SUB_ZI),
        Op::Mul => full(MUL_ZPZZ, MUL_ZZZ, MUL_ZI),
        Op::MulHigh(Signed) => free(SMULH_ZPZZ, SMULH_ZZZ),
        Op::MulHigh(Unsigned) => free(UMULH_ZPZZ, UMULH_ZZZ),
        Op::Div(Signed) => only(SDIV_ZPZZ),
        Op::Div(Unsigned) => only(UDIV_ZPZZ),
        Op::And => full(AND_ZPZZ, any_size(AND_ZZZ), AND_ZI),
        Op::Or => full(ORR_ZPZZ, any_size(ORR_ZZZ), ORR_ZI),
        Op::Xor => full(EOR_ZPZZ, any_size(EOR_ZZZ), EOR_ZI),
        Op::Shl => with(bounded(LSL_ZPZZ, LSL_ZZI), LSL_ZPZI),
        Op::Shr(Signed) => with(bounded(ASR_ZPZZ, ASR_ZZI), ASR_ZPZI),
        Op::Shr(Unsigned) => with(bounded(LSR_ZPZZ, LSR_ZZI), LSR_ZPZI),
        Op::Min(Signed) => bounded(SMIN_ZPZZ, SMIN_ZI),
        Op::Min(Unsigned) => bounded(UMIN_ZPZZ, UMIN_ZI),
        Op::Max(Signed) => bounded(SMAX_ZPZZ, SMAX_ZI),
        Op::Max(Unsigned) => bounded(UMAX_ZPZZ, UMAX_ZI),
        Op::AbsDiff(Signed) => only(SABD_ZPZZ),
        Op::AbsDiff(Unsigned) => only(UABD_ZPZZ),
        Op::AverageDown(Signed) => only(SHADD_ZPZZ),
        Op::AverageDown(Unsigned) => only(UHADD_ZPZZ),
        Op::AverageUp(Signed) => only(SRHADD_ZPZZ),
        Op::AverageUp(Unsigned) => only(URHADD_ZPZZ),
        Op::AddSat(Signed) => full(SQADD_ZPZZ, SQADD_ZZZ, SQADD_ZI),
        Op::AddSat(Unsigned) => full(UQADD_ZPZZ, UQADD_ZZZ, UQADD_ZI),
        Op::SubSat(Signed) => full(SQSUB_ZPZZ, SQSUB_ZZZ, SQSUB_ZI),
        Op::SubSat(Unsigned) => full(UQSUB_ZPZZ, UQSUB_ZZZ, UQSUB_ZI),
        Op::FAdd => with(free(FADD_ZPZZ, FADD_ZZZ), FADD_ZPZI),
        Op::FSub => with(free(FSUB_ZPZZ, FSUB_ZZZ), FSUB_ZPZI),
        Op::FMul => with(free(FMUL_ZPZZ, FMUL_ZZZ), FMUL_ZPZI),
        Op::FDiv => only(FDIV_ZPZZ),
        Op::FMin(Nans::Ignore) => with(only(FMINNM_ZPZZ), FMINNM_ZPZI),
        Op::FMax(Nans::Ignore) => with(only(FMAXNM_ZPZZ), FMAXNM_ZPZI),
        Op::FMin(Nans::Propagate) => with(only(FMIN_ZPZZ), FMIN_ZPZI),
        Op::FMax(Nans::Propagate) => with(only(FMAX_ZPZZ), FMAX_ZPZI),
        _ => return None,
    })
}

pub const AND_NOT: Binary =
    Binary { merging: BIC_ZPZZ, unpredicated: Some(any_size(BIC_ZZZ)), immediate: None, merging_immediate: None };
pub const FLOAT_DISTANCE: Binary =
    Binary { merging: FABD_ZPZZ, unpredicated: None, immediate: None, merging_immediate: None };

const fn any_size(opcode: Opcode) -> Family {
    Family([opcode.0; 8])
}

/// The merging row that gives the same result from the operands in the other order.
pub fn reversed(opcode: Opcode) -> Option<Opcode> {
    const PAIRS: [(Family, Family); 17] = [
        (SUB_ZPZZ, SUBR_ZPZZ),
        (FSUB_ZPZZ, FSUBR_ZPZZ),
        (FDIV_ZPZZ, FDIVR_ZPZZ),
        (LSL_ZPZZ, LSLR_ZPZZ),
        (LSR_ZPZZ, LSRR_ZPZZ),
        (ASR_ZPZZ, ASRR_ZPZZ),
        (SDIV_ZPZZ, SDIVR_ZPZZ),
        (UDIV_ZPZZ, UDIVR_ZPZZ),
        (SQSUB_ZPZZ, SQSUBR_ZPZZ),
        (UQSUB_ZPZZ, UQSUBR_ZPZZ),
        (SHSUB_ZPZZ, SHSUBR_ZPZZ),
        (UHSUB_ZPZZ, UHSUBR_ZPZZ),
        (SRSHL_ZPZZ, SRSHLR_ZPZZ),
        (URSHL_ZPZZ, URSHLR_ZPZZ),
        (SQSHL_ZPZZ, SQSHLR_ZPZZ),
        (UQSHL_ZPZZ, UQSHLR_ZPZZ),
        (SQRSHL_ZPZZ, SQRSHLR_ZPZZ),
    ];
    let mut pairs =
        PAIRS.into_iter().chain([(UQRSHL_ZPZZ, UQRSHLR_ZPZZ), (FMULX_ZPZZ, FMULX_ZPZZ), (FABD_ZPZZ, FABD_ZPZZ)]);
    pairs.find_map(|(one, other)| one.translate(opcode, other).or(other.translate(opcode, one)))
}

/// The row of a unary operation, which takes what it merges into as an operand of its own.
pub fn unary(op: Op, to: Ty, from: Ty) -> Option<Opcode> {
    let by_source =
        |families: [Family; 3]| families.get((from.lane_bits().trailing_zeros() as usize).checked_sub(4)?).copied();
    let family = match op {
        Op::Abs => ABS_ZMPZ,
        Op::LeadingZeros => CLZ_ZMPZ,
        Op::Popcount => CNT_ZMPZ,
        Op::ByteSwap => REVB_ZMPZ,
        Op::BitReverse => RBIT_ZMPZ,
        Op::SignExtendLow(8) => SXTB_ZMPZ,
        Op::SignExtendLow(16) => SXTH_ZMPZ,
        Op::SignExtendLow(32) => SXTW_ZMPZ,
        Op::FNeg => FNEG_ZMPZ,
        Op::FAbs => FABS_ZMPZ,
        Op::FSqrt => FSQRT_ZMPZ,
        Op::FRound(Rounding::Down) => FRINTM_ZMPZ,
        Op::FRound(Rounding::Up) => FRINTP_ZMPZ,
        Op::FRound(Rounding::TowardsZero) => FRINTZ_ZMPZ,
        Op::FRound(Rounding::NearestAway) => FRINTA_ZMPZ,
        Op::FRound(Rounding::NearestEven) => FRINTN_ZMPZ,
        Op::FRound(Rounding::Current) => FRINTI_ZMPZ,
        Op::FRound(Rounding::CurrentInexact) => FRINTX_ZMPZ,
        Op::FTrunc if to.kind() == Kind::BFloat => BFCVT_S_ZMPZ,
        Op::FExt | Op::FTrunc => by_source([FCVT_H_ZMPZ, FCVT_S_ZMPZ, FCVT_D_ZMPZ])?,
        Op::IntToFloat(Sign::Signed) => by_source([SCVTF_H_ZMPZ, SCVTF_S_ZMPZ, SCVTF_D_ZMPZ])?,
        Op::IntToFloat(Sign::Unsigned) => by_source([UCVTF_H_ZMPZ, UCVTF_S_ZMPZ, UCVTF_D_ZMPZ])?,
        Op::FloatToInt(sign) | Op::FloatToIntSat(sign, _) => by_source(match sign {
            Sign::Signed => [FCVTZS_H_ZMPZ, FCVTZS_S_ZMPZ, FCVTZS_D_ZMPZ],
            Sign::Unsigned => [FCVTZU_H_ZMPZ, FCVTZU_S_ZMPZ, FCVTZU_D_ZMPZ],
        })?,
        _ => return None,
    };
    family.get(to.lane_bits())
}

/// The families of `±a * b ± c` that overwrite the addend and that overwrite a factor.
pub fn multiply_add(is_float: bool, negates_product: bool, negates_addend: bool) -> [Family; 2] {
    match (is_float, negates_product, negates_addend) {
        (false, false, _) => [MLA_ZPZZZ, MAD_ZPZZZ],
        (false, true, _) => [MLS_ZPZZZ, MSB_ZPZZZ],
        (true, false, false) => [FMLA_ZPZZZ, FMAD_ZPZZZ],
        (true, true, false) => [FMLS_ZPZZZ, FMSB_ZPZZZ],
        (true, true, true) => [FNMLA_ZPZZZ, FNMAD_ZPZZZ],
        (true, false, true) => [FNMLS_ZPZZZ, FNMSB_ZPZZZ],
    }
}

/// The one-bit operand with which a floating-point row means this constant.
pub fn float_choice(op: Op, ty: Ty, bits: i64) -> Option<i64> {
    let choices: [f64; 2] = match op {
        Op::FAdd | Op::FSub => [0.5, 1.0],
        Op::FMul => [0.5, 2.0],
        _ => [0.0, 1.0],
    };
    let value = as_double(ty, bits)?;
    choices.iter().position(|choice| choice.to_bits() as i64 == value).map(|index| index as i64)
}

/// The bits of the double that equals a zero or a normal number of type `ty`.
pub fn as_double(ty: Ty, bits: i64) -> Option<i64> {
    let value = match ty.lane() {
        Ty::F64 => return Some(bits),
        Ty::F32 => f32::from_bits(bits as u32),
        Ty::F16 if bits == 0 => 0.0,
        Ty::F16 if (1..31).contains(&(bits >> 10 & 31)) => {
            f32::from_bits((bits as u32 & 0x8000) << 16 | ((bits as u32 & 0x7fff) + ((127 - 15) << 10)) << 13)
        }
        _ => return None,
    };
    Some(f64::from(value).to_bits() as i64)
}
