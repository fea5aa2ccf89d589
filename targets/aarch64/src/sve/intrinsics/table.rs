//! What each `llvm.aarch64.sve.*` intrinsic means.
//!
//! Names are given without their type suffixes. Where a merging form is listed, the same name with `.u` leaves the
//! inactive lanes arbitrary.

use sieve_dag::Sign::{Signed, Unsigned};
use sieve_dag::{Cond, Extend, FCond, Half, Nans, Op, Reduction, Rounding, Sign};
use sieve_isa::{Family, Opcode};

use crate::op::*;
use crate::sve::{AccessKind, Test};

#[derive(Clone, Copy)]
pub enum Form {
    /// The row with the intrinsic's own operands, sized by the result's lanes, or else by those of the first vector.
    Row(Family),
    Exact(Opcode),
    DataOrMasks(Family, Family),
    /// As `Row`, with lanes of twice the width.
    Doubled(Family),
    /// `mask, a, b`: one row, unless `b` is a constant for which the operation is defined.
    Guarded(Family, Op),
    /// `mask, a, b`: one row, or its form with a constant.
    RowOrConstant(Family, Family),
    /// An operation on all the operands.
    Plain(Op),
    /// `mask, a, b`, keeping `a` in the inactive lanes; and the same with the operands of the operation swapped.
    Merging(Op),
    Reversed(Op),
    /// `kept, mask, value`.
    Unary(Op),
    /// `mask, x, y, z`, keeping `x`: which operand is the addend, and whether the product and the addend are negated.
    MultiplyAdd {
        addend: u8,
        negates: [bool; 2],
    },
    Compare(Cond),
    CompareFloats(FCond),
    /// One row, unless the 64-bit operand is a constant that fits a lane.
    CompareWide(Family, Cond),
    /// `mask, a, b` for masks: the operation, with `b` or the result inverted.
    Logic {
        op: Op,
        inverts_second: bool,
        inverts_result: bool,
    },
    Reduce(Family, Reduction),
    /// `whilexx`, for 32- and 64-bit operands.
    While(Family, Family),
    Tests(Test),
    Contiguous(AccessKind),
    /// A gather or scatter with a scalar base. Offsets of 32 bits have a sign, and an index is in lanes.
    Scattered {
        kind: AccessKind,
        sign: Option<Sign>,
        is_index: bool,
    },
    /// The same with a vector of addresses and a scalar offset.
    FromBases(AccessKind),
    Interleaved(AccessKind, u8),
    Own(Special),
}

/// Those that are like no other.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Special {
    AndNot,
    Negate,
    Not,
    ZeroExtend(u8),
    Select,
    Broadcast,
    MergeBroadcast,
    BroadcastQuad,
    Address(u8),
    Extract,
    Insert,
    LastLane(bool),
    ConditionalLast(bool),
    Pattern,
    Count(u8),
    CountActive,
    ToBytes,
    FromBytes,
    MaskHalf(u8),
}

use AccessKind::*;
use Form::*;
use Special::*;

const fn fused(addend: u8, negates_product: bool, negates_addend: bool) -> Form {
    MultiplyAdd { addend, negates: [negates_product, negates_addend] }
}

const fn logic(op: Op, inverts_second: bool, inverts_result: bool) -> Form {
    Logic { op, inverts_second, inverts_result }
}

const fn offsets(kind: AccessKind, sign: Option<Sign>) -> Form {
    Scattered { kind, sign, is_index: false }
}

const fn indices(kind: AccessKind, sign: Option<Sign>) -> Form {
    Scattered { kind, sign, is_index: true }
}

/// Each entry is a name and a form, or a bare family for a `Row`.
macro_rules! forms {
    (@form $family:ident) => { Row($family) };
    (@form ($form:expr)) => { $form };
    ($($name:literal $form:tt)*) => { &[$(($name, forms!(@form $form))),*] };
}

/// The intrinsics that need only SVE, or whose rows say what more they need.
pub static BASE: &[(&str, Form)] = forms! {
    // Conversions and constants.
    "convert.from.svbool" (Own(FromBytes))  "convert.to.svbool" (Own(ToBytes))  "ptrue" (Own(Pattern))
    "sel" (Own(Select))  "dup.x" (Own(Broadcast))  "dup" (Own(MergeBroadcast))  "dupq.lane" (Own(BroadcastQuad))
    "cntp" (Own(CountActive))  "cntb" (Own(Count(8)))  "cnth" (Own(Count(16)))  "cntw" (Own(Count(32)))
    "cntd" (Own(Count(64)))  "index" (Plain(Op::Step))

    // Integers.
    "add" (Merging(Op::Add))  "sub" (Merging(Op::Sub))  "mul" (Merging(Op::Mul))  "and" (Merging(Op::And))
    "orr" (Merging(Op::Or))  "eor" (Merging(Op::Xor))  "subr" (Reversed(Op::Sub))  "bic" (Own(AndNot))
    "neg" (Own(Negate))  "not" (Own(Not))  "smax" (Merging(Op::Max(Signed)))  "smin" (Merging(Op::Min(Signed)))
    "sabd" (Merging(Op::AbsDiff(Signed)))  "smulh" (Merging(Op::MulHigh(Signed)))  "sqadd.x" (Plain(Op::AddSat(Signed)))
    "sqsub.x" (Plain(Op::SubSat(Signed)))  "sdiv" (Guarded(SDIV_ZPZZ, Op::Div(Signed)))  "sdivr" SDIVR_ZPZZ
    "umax" (Merging(Op::Max(Unsigned)))  "umin" (Merging(Op::Min(Unsigned)))  "uabd" (Merging(Op::AbsDiff(Unsigned)))
    "umulh" (Merging(Op::MulHigh(Unsigned)))  "uqadd.x" (Plain(Op::AddSat(Unsigned)))
    "uqsub.x" (Plain(Op::SubSat(Unsigned)))  "udiv" (Guarded(UDIV_ZPZZ, Op::Div(Unsigned)))  "udivr" UDIVR_ZPZZ
    "lsl" (Guarded(LSL_ZPZZ, Op::Shl))  "lsl.wide" (Guarded(LSL_ZPZW, Op::Shl))
    "lsr" (Guarded(LSR_ZPZZ, Op::Shr(Unsigned)))  "lsr.wide" (Guarded(LSR_ZPZW, Op::Shr(Unsigned)))
    "asr" (Guarded(ASR_ZPZZ, Op::Shr(Signed)))  "asr.wide" (Guarded(ASR_ZPZW, Op::Shr(Signed)))
    "mla" (fused(0, false, false))  "mls" (fused(0, true, false))  "mad" (fused(2, false, false))
    "msb" (fused(2, true, false))  "abs" (Unary(Op::Abs))  "clz" (Unary(Op::LeadingZeros))  "cnt" (Unary(Op::Popcount))
    "revb" (Unary(Op::ByteSwap))  "rbit" (Unary(Op::BitReverse))  "sxtb" (Unary(Op::SignExtendLow(8)))
    "uxtb" (Own(ZeroExtend(8)))  "sxth" (Unary(Op::SignExtendLow(16)))  "uxth" (Own(ZeroExtend(16)))
    "sxtw" (Unary(Op::SignExtendLow(32)))  "uxtw" (Own(ZeroExtend(32)))  "cls" CLS_ZMPZ  "cnot" CNOT_ZMPZ
    "revh" REVH_ZMPZ  "revw" REVW_ZMPZ  "sqabs" SQABS_ZMPZ  "sqneg" SQNEG_ZMPZ  "urecpe" URECPE_ZMPZ
    "ursqrte" URSQRTE_ZMPZ  "asrd" ASRD_ZPZI  "sqshlu" SQSHLU_ZPZI  "srshr" SRSHR_ZPZI  "urshr" URSHR_ZPZI
    "sqshl" (RowOrConstant(SQSHL_ZPZZ, SQSHL_ZPZI))  "uqshl" (RowOrConstant(UQSHL_ZPZZ, UQSHL_ZPZI))  "addp" ADDP_ZPZZ
    "smaxp" SMAXP_ZPZZ  "sminp" SMINP_ZPZZ  "umaxp" UMAXP_ZPZZ  "uminp" UMINP_ZPZZ  "sadalp" SADALP_ZPZZ
    "uadalp" UADALP_ZPZZ  "shsub" SHSUB_ZPZZ  "shsubr" SHSUBR_ZPZZ  "uhsub" UHSUB_ZPZZ  "uhsubr" UHSUBR_ZPZZ
    "sqrshl" SQRSHL_ZPZZ  "uqrshl" UQRSHL_ZPZZ  "srshl" SRSHL_ZPZZ  "urshl" URSHL_ZPZZ  "suqadd" SUQADD_ZPZZ
    "usqadd" USQADD_ZPZZ  "histcnt" HISTCNT_ZPZZ  "adclb" ADCLB_ZZZ  "adclt" ADCLT_ZZZ  "sbclb" SBCLB_ZZZ
    "sbclt" SBCLT_ZZZ  "eorbt" EORBT_ZZZ  "eortb" EORTB_ZZZ  "saba" SABA_ZZZ  "uaba" UABA_ZZZ  "sqrdmlah" SQRDMLAH_ZZZ
    "sqrdmlsh" SQRDMLSH_ZZZ  "sqdmulh" SQDMULH_ZZZ  "sqrdmulh" SQRDMULH_ZZZ  "pmul" PMUL_ZZZ  "histseg" HISTSEG_ZZZ
    "sdot" SDOT_ZZZ  "udot" UDOT_ZZZ  "usdot" USDOT_ZZZ  "smmla" SMMLA_ZZZ  "ummla" UMMLA_ZZZ  "usmmla" USMMLA_ZZZ
    "bdep.x" BDEP_ZZZ  "bext.x" BEXT_ZZZ  "bgrp.x" BGRP_ZZZ  "sdot.lane" SDOT_ZZZX  "udot.lane" UDOT_ZZZX
    "usdot.lane" USDOT_ZZZX  "sudot.lane" SUDOT_ZZZX  "mla.lane" MLA_ZZZX  "mls.lane" MLS_ZZZX  "mul.lane" MUL_ZZZX
    "sqdmulh.lane" SQDMULH_ZZZX  "sqrdmulh.lane" SQRDMULH_ZZZX  "sqrdmlah.lane" SQRDMLAH_ZZZX
    "sqrdmlsh.lane" SQRDMLSH_ZZZX  "cmla.x" CMLA_ZZZI  "sqrdcmlah.x" SQRDCMLAH_ZZZI  "cdot" CDOT_ZZZI
    "cdot.lane" CDOT_ZZZXI  "cmla.lane.x" CMLA_ZZZXI  "sqrdcmlah.lane.x" SQRDCMLAH_ZZZXI  "cadd.x" CADD_ZZI
    "sqcadd.x" SQCADD_ZZI  "sli" SLI_ZZI  "sri" SRI_ZZI  "ssra" SSRA_ZZI  "usra" USRA_ZZI  "srsra" SRSRA_ZZI
    "ursra" URSRA_ZZI  "xar" XAR_ZZI  "eor3" (Exact(EOR3_ZZZZ))  "bcax" (Exact(BCAX_ZZZZ))  "bsl" (Exact(BSL_ZZZZ))
    "bsl1n" (Exact(BSL1N_ZZZZ))  "bsl2n" (Exact(BSL2N_ZZZZ))  "nbsl" (Exact(NBSL_ZZZZ))  "aesd" AESD_ZZZ
    "aese" AESE_ZZZ  "sm4e" SM4E_ZZZ  "sm4ekey" SM4EKEY_ZZZ  "rax1" RAX1_ZZZ  "aesmc" AESMC_ZZ  "aesimc" AESIMC_ZZ

    // Widening and narrowing.
    "saddlb" SADDLB_ZZZ  "saddlt" SADDLT_ZZZ  "uaddlb" UADDLB_ZZZ  "uaddlt" UADDLT_ZZZ  "ssublb" SSUBLB_ZZZ
    "ssublt" SSUBLT_ZZZ  "usublb" USUBLB_ZZZ  "usublt" USUBLT_ZZZ  "sabdlb" SABDLB_ZZZ  "sabdlt" SABDLT_ZZZ
    "uabdlb" UABDLB_ZZZ  "uabdlt" UABDLT_ZZZ  "sqdmullb" SQDMULLB_ZZZ  "sqdmullt" SQDMULLT_ZZZ  "smullb" SMULLB_ZZZ
    "smullt" SMULLT_ZZZ  "umullb" UMULLB_ZZZ  "umullt" UMULLT_ZZZ  "saddwb" SADDWB_ZZZ  "saddwt" SADDWT_ZZZ
    "uaddwb" UADDWB_ZZZ  "uaddwt" UADDWT_ZZZ  "ssubwb" SSUBWB_ZZZ  "ssubwt" SSUBWT_ZZZ  "usubwb" USUBWB_ZZZ
    "usubwt" USUBWT_ZZZ  "smlalb" SMLALB_ZZZ  "smlalt" SMLALT_ZZZ  "umlalb" UMLALB_ZZZ  "umlalt" UMLALT_ZZZ
    "smlslb" SMLSLB_ZZZ  "smlslt" SMLSLT_ZZZ  "umlslb" UMLSLB_ZZZ  "umlslt" UMLSLT_ZZZ  "sqdmlalb" SQDMLALB_ZZZ
    "sqdmlalt" SQDMLALT_ZZZ  "sqdmlslb" SQDMLSLB_ZZZ  "sqdmlslt" SQDMLSLT_ZZZ  "sabalb" SABALB_ZZZ  "sabalt" SABALT_ZZZ
    "uabalb" UABALB_ZZZ  "uabalt" UABALT_ZZZ  "addhnb" ADDHNB_ZZZ  "addhnt" ADDHNT_ZZZ  "raddhnb" RADDHNB_ZZZ
    "raddhnt" RADDHNT_ZZZ  "subhnb" SUBHNB_ZZZ  "subhnt" SUBHNT_ZZZ  "rsubhnb" RSUBHNB_ZZZ  "rsubhnt" RSUBHNT_ZZZ
    "saddlbt" SADDLBT_ZZZ  "ssublbt" SSUBLBT_ZZZ  "ssubltb" SSUBLTB_ZZZ  "sqdmlalbt" SQDMLALBT_ZZZ
    "sqdmlslbt" SQDMLSLBT_ZZZ  "sqdmlalb.lane" SQDMLALB_ZZZX  "sqdmlalt.lane" SQDMLALT_ZZZX
    "sqdmlslb.lane" SQDMLSLB_ZZZX  "sqdmlslt.lane" SQDMLSLT_ZZZX  "smlalb.lane" SMLALB_ZZZX  "smlalt.lane" SMLALT_ZZZX
    "umlalb.lane" UMLALB_ZZZX  "umlalt.lane" UMLALT_ZZZX  "smlslb.lane" SMLSLB_ZZZX  "smlslt.lane" SMLSLT_ZZZX
    "umlslb.lane" UMLSLB_ZZZX  "umlslt.lane" UMLSLT_ZZZX  "smullb.lane" SMULLB_ZZZX  "smullt.lane" SMULLT_ZZZX
    "umullb.lane" UMULLB_ZZZX  "umullt.lane" UMULLT_ZZZX  "sqdmullb.lane" SQDMULLB_ZZZX  "sqdmullt.lane" SQDMULLT_ZZZX
    "sshllb" SSHLLB_ZZI  "sshllt" SSHLLT_ZZI  "ushllb" USHLLB_ZZI  "ushllt" USHLLT_ZZI  "sqshrunb" SQSHRUNB_ZZI
    "sqshrunt" SQSHRUNT_ZZI  "sqrshrunb" SQRSHRUNB_ZZI  "sqrshrunt" SQRSHRUNT_ZZI  "shrnb" SHRNB_ZZI  "shrnt" SHRNT_ZZI
    "rshrnb" RSHRNB_ZZI  "rshrnt" RSHRNT_ZZI  "sqshrnb" SQSHRNB_ZZI  "sqshrnt" SQSHRNT_ZZI  "sqrshrnb" SQRSHRNB_ZZI
    "sqrshrnt" SQRSHRNT_ZZI  "uqshrnb" UQSHRNB_ZZI  "uqshrnt" UQSHRNT_ZZI  "uqrshrnb" UQRSHRNB_ZZI
    "uqrshrnt" UQRSHRNT_ZZI  "sqxtnb" SQXTNB_ZZ  "sqxtnt" SQXTNT_ZZ  "uqxtnb" UQXTNB_ZZ  "uqxtnt" UQXTNT_ZZ
    "sqxtunb" SQXTUNB_ZZ  "sqxtunt" SQXTUNT_ZZ  "pmullb.pair" (Doubled(PMULLB_ZZZ))  "pmullt.pair" (Doubled(PMULLT_ZZZ))
    "sunpklo" (Plain(Op::ExtendHalf(Extend::Sign, Half::Low)))
    "sunpkhi" (Plain(Op::ExtendHalf(Extend::Sign, Half::High)))
    "uunpklo" (Plain(Op::ExtendHalf(Extend::Zero, Half::Low)))
    "uunpkhi" (Plain(Op::ExtendHalf(Extend::Zero, Half::High)))

    // Floating point.
    "fadd" (Merging(Op::FAdd))  "fsub" (Merging(Op::FSub))  "fmul" (Merging(Op::FMul))  "fdiv" (Merging(Op::FDiv))
    "fmax" (Merging(Op::FMax(Nans::Propagate)))  "fmin" (Merging(Op::FMin(Nans::Propagate)))
    "fmaxnm" (Merging(Op::FMax(Nans::Ignore)))  "fminnm" (Merging(Op::FMin(Nans::Ignore)))  "fsubr" (Reversed(Op::FSub))
    "fdivr" (Reversed(Op::FDiv))  "fmla" (fused(0, false, false))  "fmad" (fused(2, false, false))
    "fmls" (fused(0, true, false))  "fmsb" (fused(2, true, false))  "fnmla" (fused(0, true, true))
    "fnmad" (fused(2, true, true))  "fnmls" (fused(0, false, true))  "fnmsb" (fused(2, false, true))
    "fabs" (Unary(Op::FAbs))  "fneg" (Unary(Op::FNeg))  "fsqrt" (Unary(Op::FSqrt))
    "frinta" (Unary(Op::FRound(Rounding::NearestAway)))  "frinti" (Unary(Op::FRound(Rounding::Current)))
    "frintm" (Unary(Op::FRound(Rounding::Down)))  "frintn" (Unary(Op::FRound(Rounding::NearestEven)))
    "frintp" (Unary(Op::FRound(Rounding::Up)))  "frintx" (Unary(Op::FRound(Rounding::CurrentInexact)))
    "frintz" (Unary(Op::FRound(Rounding::TowardsZero)))  "fabd" FABD_ZPZZ  "fmulx" FMULX_ZPZZ  "fscale" FSCALE_ZPZZ
    "faddp" FADDP_ZPZZ  "fmaxp" FMAXP_ZPZZ  "fminp" FMINP_ZPZZ  "fmaxnmp" FMAXNMP_ZPZZ  "fminnmp" FMINNMP_ZPZZ
    "flogb" FLOGB_ZMPZ  "frecpx" FRECPX_ZMPZ  "frecps.x" FRECPS_ZZZ  "frsqrts.x" FRSQRTS_ZZZ  "ftsmul.x" FTSMUL_ZZZ
    "ftssel.x" FTSSEL_ZZZ  "fexpa.x" FEXPA_ZZ  "frecpe.x" FRECPE_ZZ  "frsqrte.x" FRSQRTE_ZZ  "ftmad.x" FTMAD_ZZZI
    "fcadd" FCADD_ZPZZI  "fcmla" FCMLA_ZPZZZI  "fcmla.lane" FCMLA_ZZZXI  "fmla.lane" FMLA_ZZZX  "fmls.lane" FMLS_ZZZX
    "fmul.lane" FMUL_ZZZX  "fmlalb.lane" FMLALB_ZZZX  "fmlalt.lane" FMLALT_ZZZX  "fmlslb.lane" FMLSLB_ZZZX
    "fmlslt.lane" FMLSLT_ZZZX  "fmlalb" FMLALB_ZZZ  "fmlalt" FMLALT_ZZZ  "fmlslb" FMLSLB_ZZZ  "fmlslt" FMLSLT_ZZZ
    "bfmlalb" BFMLALB_ZZZ  "bfmlalt" BFMLALT_ZZZ  "bfdot" BFDOT_ZZZ  "bfmmla" BFMMLA_ZZZ  "fmmla" FMMLA_ZZZ
    "bfdot.lane.v2" BFDOT_ZZZX  "bfmlalb.lane.v2" BFMLALB_ZZZX  "bfmlalt.lane.v2" BFMLALT_ZZZX
    "fcvt.f16f32" FCVT_S_ZMPZ  "fcvt.f16f64" FCVT_D_ZMPZ  "fcvt.f32f16" FCVT_H_ZMPZ  "fcvt.f32f64" FCVT_D_ZMPZ
    "fcvt.f64f16" FCVT_H_ZMPZ  "fcvt.f64f32" FCVT_S_ZMPZ  "fcvtlt.f32f16" FCVTLT_H_ZMPZ  "fcvtlt.f64f32" FCVTLT_S_ZMPZ
    "fcvtnt.f16f32" FCVTNT_S_ZMPZ  "fcvtnt.f32f64" FCVTNT_D_ZMPZ  "fcvtx.f32f64" FCVTX_D_ZMPZ
    "fcvtxnt.f32f64" FCVTXNT_D_ZMPZ  "fcvt.bf16f32.v2" BFCVT_S_ZMPZ  "fcvtnt.bf16f32.v2" BFCVTNT_S_ZMPZ
    "fcvtzs" (Unary(Op::FloatToIntSat(Signed, 0)))  "scvtf" (Unary(Op::IntToFloat(Signed)))
    "fcvtzs.i32f16" FCVTZS_H_ZMPZ  "scvtf.f16i32" SCVTF_S_ZMPZ  "fcvtzs.i32f64" FCVTZS_D_ZMPZ
    "scvtf.f64i32" SCVTF_S_ZMPZ  "fcvtzs.i64f16" FCVTZS_H_ZMPZ  "scvtf.f16i64" SCVTF_D_ZMPZ
    "fcvtzs.i64f32" FCVTZS_S_ZMPZ  "scvtf.f32i64" SCVTF_D_ZMPZ  "fcvtzu" (Unary(Op::FloatToIntSat(Unsigned, 0)))
    "ucvtf" (Unary(Op::IntToFloat(Unsigned)))  "fcvtzu.i32f16" FCVTZU_H_ZMPZ  "ucvtf.f16i32" UCVTF_S_ZMPZ
    "fcvtzu.i32f64" FCVTZU_D_ZMPZ  "ucvtf.f64i32" UCVTF_S_ZMPZ  "fcvtzu.i64f16" FCVTZU_H_ZMPZ
    "ucvtf.f16i64" UCVTF_D_ZMPZ  "fcvtzu.i64f32" FCVTZU_S_ZMPZ  "ucvtf.f32i64" UCVTF_D_ZMPZ

    // Reductions and permutations.
    "andv" (Reduce(ANDV_VPZ, Reduction::And))  "orv" (Reduce(ORV_VPZ, Reduction::Or))
    "eorv" (Reduce(EORV_VPZ, Reduction::Xor))  "smaxv" (Reduce(SMAXV_VPZ, Reduction::Max(Signed)))
    "umaxv" (Reduce(UMAXV_VPZ, Reduction::Max(Unsigned)))  "sminv" (Reduce(SMINV_VPZ, Reduction::Min(Signed)))
    "uminv" (Reduce(UMINV_VPZ, Reduction::Min(Unsigned)))  "saddv" (Reduce(SADDV_VPZ, Reduction::Add))
    "uaddv" (Reduce(UADDV_VPZ, Reduction::Add))  "faddv" FADDV_VPZ  "fmaxv" FMAXV_VPZ  "fminv" FMINV_VPZ
    "fmaxnmv" FMAXNMV_VPZ  "fminnmv" FMINNMV_VPZ  "fadda" FADDA_VPZ  "ext" (Own(Extract))  "insr" (Own(Insert))
    "lasta" (Own(LastLane(false)))  "lastb" (Own(LastLane(true)))  "clasta.n" (Own(ConditionalLast(false)))
    "clastb.n" (Own(ConditionalLast(true)))  "punpklo" (Own(MaskHalf(0)))  "punpkhi" (Own(MaskHalf(1)))
    "clasta" CLASTA_ZPZZ  "clastb" CLASTB_ZPZZ  "splice" SPLICE_ZPZZ  "compact" COMPACT_ZPZ  "tbl" TBL_ZZZ
    "tbx" TBX_ZZZ  "tbl2" TBL2_ZZZZ  "rev" (Plain(Op::Reverse))  "zip1" (Plain(Op::Interleave(0)))
    "uzp1" (Plain(Op::Deinterleave(0)))  "zip2" (Plain(Op::Interleave(1)))  "uzp2" (Plain(Op::Deinterleave(1)))
    "trn1" (DataOrMasks(TRN1_ZZZ, TRN1_PPP))  "trn2" (DataOrMasks(TRN2_ZZZ, TRN2_PPP))  "zip1q" (Exact(ZIP1_ZZZ_Q))
    "zip1.b16" (Exact(ZIP1_PPP_H))  "zip1.b32" (Exact(ZIP1_PPP_S))  "zip1.b64" (Exact(ZIP1_PPP_D))
    "zip2q" (Exact(ZIP2_ZZZ_Q))  "zip2.b16" (Exact(ZIP2_PPP_H))  "zip2.b32" (Exact(ZIP2_PPP_S))
    "zip2.b64" (Exact(ZIP2_PPP_D))  "uzp1q" (Exact(UZP1_ZZZ_Q))  "uzp1.b16" (Exact(UZP1_PPP_H))
    "uzp1.b32" (Exact(UZP1_PPP_S))  "uzp1.b64" (Exact(UZP1_PPP_D))  "uzp2q" (Exact(UZP2_ZZZ_Q))
    "uzp2.b16" (Exact(UZP2_PPP_H))  "uzp2.b32" (Exact(UZP2_PPP_S))  "uzp2.b64" (Exact(UZP2_PPP_D))
    "trn1q" (Exact(TRN1_ZZZ_Q))  "trn1.b16" (Exact(TRN1_PPP_H))  "trn1.b32" (Exact(TRN1_PPP_S))
    "trn1.b64" (Exact(TRN1_PPP_D))  "trn2q" (Exact(TRN2_ZZZ_Q))  "trn2.b16" (Exact(TRN2_PPP_H))
    "trn2.b32" (Exact(TRN2_PPP_S))  "trn2.b64" (Exact(TRN2_PPP_D))  "rev.b16" (Exact(REV_PP_H))
    "rev.b32" (Exact(REV_PP_S))  "rev.b64" (Exact(REV_PP_D))  "adrb" (Own(Address(0)))  "adrh" (Own(Address(1)))
    "adrw" (Own(Address(2)))  "adrd" (Own(Address(3)))

    // Masks.
    "cmpeq" (Compare(Cond::Eq))  "cmpne" (Compare(Cond::Ne))  "cmpge" (Compare(Cond::Sge))  "cmpgt" (Compare(Cond::Sgt))
    "cmphi" (Compare(Cond::Ugt))  "cmphs" (Compare(Cond::Uge))  "cmpeq.wide" (CompareWide(CMPEQ_PPZW, Cond::Eq))
    "cmpne.wide" (CompareWide(CMPNE_PPZW, Cond::Ne))  "cmpge.wide" (CompareWide(CMPGE_PPZW, Cond::Sge))
    "cmpgt.wide" (CompareWide(CMPGT_PPZW, Cond::Sgt))  "cmphi.wide" (CompareWide(CMPHI_PPZW, Cond::Ugt))
    "cmphs.wide" (CompareWide(CMPHS_PPZW, Cond::Uge))  "cmple.wide" (CompareWide(CMPLE_PPZW, Cond::Sle))
    "cmplt.wide" (CompareWide(CMPLT_PPZW, Cond::Slt))  "cmplo.wide" (CompareWide(CMPLO_PPZW, Cond::Ult))
    "cmpls.wide" (CompareWide(CMPLS_PPZW, Cond::Ule))  "fcmpeq" (CompareFloats(FCond::Oeq))
    "fcmpne" (CompareFloats(FCond::Une))  "fcmpge" (CompareFloats(FCond::Oge))  "fcmpgt" (CompareFloats(FCond::Ogt))
    "fcmpuo" (CompareFloats(FCond::Uno))  "facge" FACGE_PPZZ  "facgt" FACGT_PPZZ  "match" MATCH_PPZZ
    "nmatch" NMATCH_PPZZ  "and.z" (logic(Op::And, false, false))  "bic.z" (logic(Op::And, true, false))
    "eor.z" (logic(Op::Xor, false, false))  "orr.z" (logic(Op::Or, false, false))  "orn.z" (logic(Op::Or, true, false))
    "nor.z" (logic(Op::Or, false, true))  "nand.z" (logic(Op::And, false, true))  "brka" (Exact(BRKA_PMPP))
    "brka.z" (Exact(BRKA_PPP))  "brkpa.z" (Exact(BRKPA_PPPP))  "brkb" (Exact(BRKB_PMPP))  "brkb.z" (Exact(BRKB_PPP))
    "brkpb.z" (Exact(BRKPB_PPPP))  "brkn.z" (Exact(BRKN_PPPP))  "pfirst" (Exact(PFIRST_PPP))  "rdffr" (Exact(RDFFR_P))
    "rdffr.z" (Exact(RDFFR_PP))  "setffr" (Exact(SETFFR))  "wrffr" (Exact(WRFFR))  "pnext" PNEXT_PPP
    "whilelo" (Plain(Op::LanesBelow(Unsigned)))  "whilelt" (Plain(Op::LanesBelow(Signed)))
    "whilele" (While(WHILELE_W, WHILELE_X))  "whilels" (While(WHILELS_W, WHILELS_X))
    "whilege" (While(WHILEGE_W, WHILEGE_X))  "whilegt" (While(WHILEGT_W, WHILEGT_X))
    "whilehi" (While(WHILEHI_W, WHILEHI_X))  "whilehs" (While(WHILEHS_W, WHILEHS_X))  "whilerw.b" WHILERW_X
    "whilerw.h" WHILERW_X  "whilerw.s" WHILERW_X  "whilerw.d" WHILERW_X  "whilewr.b" WHILEWR_X  "whilewr.h" WHILEWR_X
    "whilewr.s" WHILEWR_X  "whilewr.d" WHILEWR_X  "ptest.any" (Tests(Test::Any))  "ptest.first" (Tests(Test::First))
    "ptest.last" (Tests(Test::Last))

    // Saturating counts.
    "sqincb.n32" (Exact(SQINC_W_B))  "sqincb.n64" (Exact(SQINC_X_B))  "sqinch.n32" (Exact(SQINC_W_H))
    "sqinch.n64" (Exact(SQINC_X_H))  "sqinch" (Exact(SQINC_Z_H))  "sqincw.n32" (Exact(SQINC_W_S))
    "sqincw.n64" (Exact(SQINC_X_S))  "sqincw" (Exact(SQINC_Z_S))  "sqincd.n32" (Exact(SQINC_W_D))
    "sqincd.n64" (Exact(SQINC_X_D))  "sqincd" (Exact(SQINC_Z_D))  "sqincp" SQINCP_Z  "sqincp.n32" SQINCP_W
    "sqincp.n64" SQINCP_X  "sqdecb.n32" (Exact(SQDEC_W_B))  "sqdecb.n64" (Exact(SQDEC_X_B))
    "sqdech.n32" (Exact(SQDEC_W_H))  "sqdech.n64" (Exact(SQDEC_X_H))  "sqdech" (Exact(SQDEC_Z_H))
    "sqdecw.n32" (Exact(SQDEC_W_S))  "sqdecw.n64" (Exact(SQDEC_X_S))  "sqdecw" (Exact(SQDEC_Z_S))
    "sqdecd.n32" (Exact(SQDEC_W_D))  "sqdecd.n64" (Exact(SQDEC_X_D))  "sqdecd" (Exact(SQDEC_Z_D))  "sqdecp" SQDECP_Z
    "sqdecp.n32" SQDECP_W  "sqdecp.n64" SQDECP_X  "uqincb.n32" (Exact(UQINC_W_B))  "uqincb.n64" (Exact(UQINC_X_B))
    "uqinch.n32" (Exact(UQINC_W_H))  "uqinch.n64" (Exact(UQINC_X_H))  "uqinch" (Exact(UQINC_Z_H))
    "uqincw.n32" (Exact(UQINC_W_S))  "uqincw.n64" (Exact(UQINC_X_S))  "uqincw" (Exact(UQINC_Z_S))
    "uqincd.n32" (Exact(UQINC_W_D))  "uqincd.n64" (Exact(UQINC_X_D))  "uqincd" (Exact(UQINC_Z_D))  "uqincp" UQINCP_Z
    "uqincp.n32" UQINCP_W  "uqincp.n64" UQINCP_X  "uqdecb.n32" (Exact(UQDEC_W_B))  "uqdecb.n64" (Exact(UQDEC_X_B))
    "uqdech.n32" (Exact(UQDEC_W_H))  "uqdech.n64" (Exact(UQDEC_X_H))  "uqdech" (Exact(UQDEC_Z_H))
    "uqdecw.n32" (Exact(UQDEC_W_S))  "uqdecw.n64" (Exact(UQDEC_X_S))  "uqdecw" (Exact(UQDEC_Z_S))
    "uqdecd.n32" (Exact(UQDEC_W_D))  "uqdecd.n64" (Exact(UQDEC_X_D))  "uqdecd" (Exact(UQDEC_Z_D))  "uqdecp" UQDECP_Z
    "uqdecp.n32" UQDECP_W  "uqdecp.n64" UQDECP_X

    // Memory.
    "ld1" (Contiguous(Load))  "st1" (Contiguous(Store))  "ldff1" (Contiguous(FirstFault))
    "ldnf1" (Contiguous(NonFault))  "ldnt1" (Contiguous(StreamingLoad))  "stnt1" (Contiguous(StreamingStore))
    "ld1rq" (Contiguous(RepeatQuad))  "ld1ro" (Contiguous(RepeatOcto))  "prf" (Contiguous(Prefetch))
    "ld2.sret" (Interleaved(Load, 2))  "st2" (Interleaved(Store, 2))  "ld3.sret" (Interleaved(Load, 3))
    "st3" (Interleaved(Store, 3))  "ld4.sret" (Interleaved(Load, 4))  "st4" (Interleaved(Store, 4))
    "ld1.gather" (offsets(Load, None))  "ld1.gather.index" (indices(Load, None))
    "ld1.gather.scalar.offset" (FromBases(Load))  "ld1.gather.uxtw" (offsets(Load, Some(Unsigned)))
    "ld1.gather.sxtw" (offsets(Load, Some(Signed)))  "ld1.gather.sxtw.index" (indices(Load, Some(Signed)))
    "ld1.gather.uxtw.index" (indices(Load, Some(Unsigned)))  "ldff1.gather" (offsets(FirstFault, None))
    "ldff1.gather.index" (indices(FirstFault, None))  "ldff1.gather.scalar.offset" (FromBases(FirstFault))
    "ldff1.gather.uxtw" (offsets(FirstFault, Some(Unsigned)))  "ldff1.gather.sxtw" (offsets(FirstFault, Some(Signed)))
    "ldff1.gather.sxtw.index" (indices(FirstFault, Some(Signed)))
    "ldff1.gather.uxtw.index" (indices(FirstFault, Some(Unsigned)))  "st1.scatter" (offsets(Store, None))
    "st1.scatter.index" (indices(Store, None))  "st1.scatter.scalar.offset" (FromBases(Store))
    "st1.scatter.uxtw" (offsets(Store, Some(Unsigned)))  "st1.scatter.sxtw" (offsets(Store, Some(Signed)))
    "st1.scatter.sxtw.index" (indices(Store, Some(Signed)))  "st1.scatter.uxtw.index" (indices(Store, Some(Unsigned)))
    "prfb.gather.index" (indices(Prefetch, None))  "prfb.gather.sxtw.index" (indices(Prefetch, Some(Signed)))
    "prfb.gather.uxtw.index" (indices(Prefetch, Some(Unsigned)))  "prfb.gather.scalar.offset" (FromBases(Prefetch))
    "prfh.gather.index" (indices(Prefetch, None))  "prfh.gather.sxtw.index" (indices(Prefetch, Some(Signed)))
    "prfh.gather.uxtw.index" (indices(Prefetch, Some(Unsigned)))  "prfh.gather.scalar.offset" (FromBases(Prefetch))
    "prfw.gather.index" (indices(Prefetch, None))  "prfw.gather.sxtw.index" (indices(Prefetch, Some(Signed)))
    "prfw.gather.uxtw.index" (indices(Prefetch, Some(Unsigned)))  "prfw.gather.scalar.offset" (FromBases(Prefetch))
    "prfd.gather.index" (indices(Prefetch, None))  "prfd.gather.sxtw.index" (indices(Prefetch, Some(Signed)))
    "prfd.gather.uxtw.index" (indices(Prefetch, Some(Unsigned)))  "prfd.gather.scalar.offset" (FromBases(Prefetch))
};

/// Those that need SVE2 although their operations do not.
pub static SVE2: &[(&str, Form)] = forms! {
    "sqadd" (Merging(Op::AddSat(Signed)))  "sqsub" (Merging(Op::SubSat(Signed)))
    "sqsubr" (Reversed(Op::SubSat(Signed)))  "shadd" (Merging(Op::AverageDown(Signed)))
    "srhadd" (Merging(Op::AverageUp(Signed)))  "uqadd" (Merging(Op::AddSat(Unsigned)))
    "uqsub" (Merging(Op::SubSat(Unsigned)))  "uqsubr" (Reversed(Op::SubSat(Unsigned)))
    "uhadd" (Merging(Op::AverageDown(Unsigned)))  "urhadd" (Merging(Op::AverageUp(Unsigned)))
    "ldnt1.gather" (offsets(StreamingLoad, None))  "ldnt1.gather.index" (indices(StreamingLoad, None))
    "ldnt1.gather.scalar.offset" (FromBases(StreamingLoad))
    "ldnt1.gather.uxtw" (offsets(StreamingLoad, Some(Unsigned)))  "stnt1.scatter" (offsets(StreamingStore, None))
    "stnt1.scatter.index" (indices(StreamingStore, None))  "stnt1.scatter.scalar.offset" (FromBases(StreamingStore))
    "stnt1.scatter.uxtw" (offsets(StreamingStore, Some(Unsigned)))
};
