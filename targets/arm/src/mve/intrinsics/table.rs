//! What each `llvm.arm.mve.*` intrinsic takes, and what it becomes.

use sieve_dag::Sign::{Signed, Unsigned};
use sieve_dag::{Nans, Op, Rounding};
use sieve_isa::{Family, Opcode};

use super::special::{self, Special};
use crate::op::*;

/// What an intrinsic becomes. Its flags, read as a binary number, pick from a list.
#[derive(Clone, Copy)]
pub enum Meaning {
    /// An ordinary operation on vectors of the result's type.
    Ops(&'static [Op]),
    /// A row, in the size of the widest lane.
    Rows(&'static [Family]),
    Row(Opcode),
    /// The first for integers and the second for floats, by the first vector operand.
    ByKind(&'static Meaning, &'static Meaning),
    Special(Special),
}

use Meaning::{ByKind, Ops, Row, Rows, Special as By};

/// A combination of flags that means nothing.
const NONE: Family = Family([0; 8]);

/// The name without its leading `v`, `.predicated` and types, and a letter for each argument of the predicated form:
///
/// | Letter | Argument |
/// |---|---|
/// | `v`, `a` | A vector. The inactive lanes of the result come from `a` |
/// | `r`, `p`, `s` | An `i32`; a mask; a float, which the instruction takes and gives in a general register |
/// | `i`, `q`, `o` | An immediate; one that counts quarter turns; one that picks 90 or 270 degrees |
/// | `f`, `k` | A flag; a constant for a special case to read |
/// | `m`, `x` | Only in the predicated form: the mask, and the inactive lanes |
pub const INTRINSICS: &[(&str, &str, Meaning)] = &[
    ("abav", "frvvm", Rows(&[MVE_VABAV_S, MVE_VABAV_U])),
    ("abd", "vvfmx", ByKind(&Ops(&[Op::AbsDiff(Signed), Op::AbsDiff(Unsigned)]), &Rows(&[MVE_VABD_F; 2]))),
    ("abs", "vmx", ByKind(&Ops(&[Op::Abs]), &Ops(&[Op::FAbs]))),
    ("adc", "xvvrm", By(special::add_with_carry)),
    ("add", "vvmx", ByKind(&Ops(&[Op::Add]), &Ops(&[Op::FAdd]))),
    ("addlv", "vfm", By(special::sum)),
    ("addv", "vfm", By(special::sum)),
    ("and", "vvmx", Ops(&[Op::And])),
    ("asrl", "rrr", By(special::long_shift_right)),
    ("bic", "vvmx", Row(MVE_VBIC)),
    ("brsr", "xvrm", Rows(&[MVE_VBRSR])),
    ("caddq", "foxvvm", ByKind(&Rows(&[MVE_VHCADD, MVE_VCADD]), &Rows(&[NONE, MVE_VCADD_F]))),
    ("cls", "vmx", Rows(&[MVE_VCLS])),
    ("clz", "vmx", Ops(&[Op::LeadingZeros])),
    ("cmlaq", "qavvm", Rows(&[MVE_VCMLA])),
    ("cmp.eq", "vv", Ops(&[Op::FCmp(sieve_dag::FCond::Oeq)])),
    ("cmp.ge", "vv", Ops(&[Op::FCmp(sieve_dag::FCond::Oge)])),
    ("cmp.gt", "vv", Ops(&[Op::FCmp(sieve_dag::FCond::Ogt)])),
    ("cmp.le", "vv", Ops(&[Op::FCmp(sieve_dag::FCond::Ule)])),
    ("cmp.lt", "vv", Ops(&[Op::FCmp(sieve_dag::FCond::Ult)])),
    ("cmp.ne", "vv", Ops(&[Op::FCmp(sieve_dag::FCond::Une)])),
    ("cmulq", "qxvvm", Rows(&[MVE_VCMUL])),
    ("ctp16", "r", By(special::tail_mask)),
    ("ctp32", "r", By(special::tail_mask)),
    ("ctp64", "r", By(special::tail_mask)),
    ("ctp8", "r", By(special::tail_mask)),
    (
        "cvt.fix",
        "fxvim",
        ByKind(
            &Rows(&[MVE_VCVT_FROM_FIXED_S, MVE_VCVT_FROM_FIXED_U]),
            &Rows(&[MVE_VCVT_TO_FIXED_S, MVE_VCVT_TO_FIXED_U]),
        ),
    ),
    ("cvt.fp.int", "vfmx", ByKind(&Rows(&[MVE_VCVT_FROM_S, MVE_VCVT_FROM_U]), &Rows(&[MVE_VCVT_TO_S, MVE_VCVT_TO_U]))),
    ("cvt.int.fp", "vf", Rows(&[MVE_VCVT_TO_S, MVE_VCVT_TO_U])),
    ("cvt.narrow", "avfm", Rows(&[MVE_VCVT_NARROW_B, MVE_VCVT_NARROW_T])),
    ("cvt.widen", "xvfm", Rows(&[MVE_VCVT_WIDEN_B, MVE_VCVT_WIDEN_T])),
    ("cvta", "fxvm", Rows(&[MVE_VCVTA_S, MVE_VCVTA_U])),
    ("cvtm", "fxvm", Rows(&[MVE_VCVTM_S, MVE_VCVTM_U])),
    ("cvtn", "fxvm", Rows(&[MVE_VCVTN_S, MVE_VCVTN_U])),
    ("cvtp", "fxvm", Rows(&[MVE_VCVTP_S, MVE_VCVTP_U])),
    ("ddup", "xrim", Rows(&[MVE_VDDUP])),
    ("dwdup", "xrrim", Rows(&[MVE_VDWDUP])),
    ("eor", "vvmx", Ops(&[Op::Xor])),
    ("fma", "vvam", Ops(&[Op::Fma])),
    ("hadd", "vvfmx", Ops(&[Op::AverageDown(Signed), Op::AverageDown(Unsigned)])),
    ("hsub", "vvfmx", Rows(&[MVE_VHSUB_S, MVE_VHSUB_U])),
    ("idup", "xrim", Rows(&[MVE_VIDUP])),
    ("iwdup", "xrrim", Rows(&[MVE_VIWDUP])),
    ("ld2q", "r", By(special::load_interleaved)),
    ("ld4q", "r", By(special::load_interleaved)),
    ("ldr.gather.base", "vkm", By(special::at_addresses)),
    ("ldr.gather.base.wb", "vim", Rows(&[MVE_GATHER_AT_PRE])),
    ("ldr.gather.offset", "rvkkfm", By(special::at_offsets)),
    ("lsll", "rrr", By(special::long_shift_left)),
    ("max", "vvfmx", ByKind(&Ops(&[Op::Max(Signed), Op::Max(Unsigned)]), &Rows(&[MVE_VMAXNM_F; 2]))),
    ("maxa", "avm", Rows(&[MVE_VMAXA])),
    ("maxav", "rvm", Rows(&[MVE_VMAXAV])),
    ("maxnm", "vv", Ops(&[Op::FMax(Nans::Ignore)])),
    ("maxnma", "avm", Rows(&[MVE_VMAXNMA])),
    ("maxnmav", "svm", Rows(&[MVE_VMAXNMAV])),
    ("maxnmv", "svm", Rows(&[MVE_VMAXNMV])),
    ("maxv", "rvfm", Rows(&[MVE_VMAXV_S, MVE_VMAXV_U])),
    ("min", "vvfmx", ByKind(&Ops(&[Op::Min(Signed), Op::Min(Unsigned)]), &Rows(&[MVE_VMINNM_F; 2]))),
    ("mina", "avm", Rows(&[MVE_VMINA])),
    ("minav", "rvm", Rows(&[MVE_VMINAV])),
    ("minnm", "vv", Ops(&[Op::FMin(Nans::Ignore)])),
    ("minnma", "avm", Rows(&[MVE_VMINNMA])),
    ("minnmav", "svm", Rows(&[MVE_VMINNMAV])),
    ("minnmv", "svm", Rows(&[MVE_VMINNMV])),
    ("minv", "rvfm", Rows(&[MVE_VMINV_S, MVE_VMINV_U])),
    ("mla.n", "avrm", Rows(&[MVE_VMLA])),
    ("mlas.n", "avrm", Rows(&[MVE_VMLAS])),
    // The flags: unsigned, subtracting, exchanging.
    (
        "mldava",
        "fffrvvm",
        Rows(&[MVE_VMLA_S_DOT_A, MVE_VMLA_X_DOT_A, MVE_VMLS_DOT_A, MVE_VMLS_X_DOT_A, MVE_VMLA_U_DOT_A]),
    ),
    (
        "mlldava",
        "fffrrvvm",
        Rows(&[MVE_VMLA_S_LONG_A, MVE_VMLA_X_LONG_A, MVE_VMLS_LONG_A, MVE_VMLS_X_LONG_A, MVE_VMLA_U_LONG_A]),
    ),
    ("movl", "vffmx", Rows(&[MVE_VMOVL_S_B, MVE_VMOVL_S_T, MVE_VMOVL_U_B, MVE_VMOVL_U_T])),
    ("movn", "avfm", Rows(&[MVE_VMOVN_B, MVE_VMOVN_T])),
    ("mul", "vvmx", ByKind(&Ops(&[Op::Mul]), &Ops(&[Op::FMul]))),
    ("mulh", "vvfmx", Ops(&[Op::MulHigh(Signed), Op::MulHigh(Unsigned)])),
    ("mull", "vvff", LONG_MULTIPLY),
    ("mull.int", "vvffmx", LONG_MULTIPLY),
    ("mull.poly", "vvfmx", Rows(&[MVE_VMULL_POLY_B, MVE_VMULL_POLY_T])),
    ("mvn", "vmx", Row(MVE_VMVN)),
    ("neg", "vmx", ByKind(&Rows(&[MVE_VNEG]), &Ops(&[Op::FNeg]))),
    ("orn", "vvmx", Row(MVE_VORN)),
    ("orr", "vvmx", Ops(&[Op::Or])),
    ("pred.i2v", "r", By(special::mask_from_bits)),
    ("pred.v2i", "p", By(special::bits_of_mask)),
    ("qabs", "vmx", Rows(&[MVE_VQABS])),
    ("qadd", "vvfmx", Ops(&[Op::AddSat(Signed), Op::AddSat(Unsigned)])),
    // The flags: exchanging, rounding, subtracting.
    (
        "qdmlad",
        "avvfffm",
        Rows(&[
            MVE_VQDMLADH,
            MVE_VQDMLSDH,
            MVE_VQRDMLADH,
            MVE_VQRDMLSDH,
            MVE_VQDMLADHX,
            MVE_VQDMLSDHX,
            MVE_VQRDMLADHX,
            MVE_VQRDMLSDHX,
        ]),
    ),
    ("qdmlah", "avrm", Rows(&[MVE_VQDMLAH])),
    ("qdmlash", "avrm", Rows(&[MVE_VQDMLASH])),
    ("qdmulh", "vvmx", Rows(&[MVE_VQDMULH])),
    ("qdmull", "vvfmx", Rows(&[MVE_VQDMULL_B, MVE_VQDMULL_T])),
    // The flags: unsigned result, unsigned operand, top.
    (
        "qmovn",
        "avfffm",
        Rows(&[
            MVE_VQMOVN_S_B,
            MVE_VQMOVN_S_T,
            NONE,
            NONE,
            MVE_VQMOVUN_B,
            MVE_VQMOVUN_T,
            MVE_VQMOVN_U_B,
            MVE_VQMOVN_U_T,
        ]),
    ),
    ("qneg", "vmx", Rows(&[MVE_VQNEG])),
    ("qrdmlah", "avrm", Rows(&[MVE_VQRDMLAH])),
    ("qrdmlash", "avrm", Rows(&[MVE_VQRDMLASH])),
    ("qrdmulh", "vvmx", Rows(&[MVE_VQRDMULH])),
    ("qshl.imm", "vifmx", Rows(&[MVE_VQSHL_S_I, MVE_VQSHL_U_I])),
    ("qshlu.imm", "vimx", Rows(&[MVE_VQSHLU_I])),
    ("qsub", "vvfmx", Ops(&[Op::SubSat(Signed), Op::SubSat(Unsigned)])),
    ("rev", "vkmx", By(special::reverse)),
    ("rhadd", "vvfmx", Ops(&[Op::AverageUp(Signed), Op::AverageUp(Unsigned)])),
    ("rinta", "vmx", Ops(&[Op::FRound(Rounding::NearestAway)])),
    ("rintm", "vmx", Ops(&[Op::FRound(Rounding::Down)])),
    ("rintn", "vmx", Ops(&[Op::FRound(Rounding::NearestEven)])),
    ("rintp", "vmx", Ops(&[Op::FRound(Rounding::Up)])),
    ("rintx", "vmx", Ops(&[Op::FRound(Rounding::CurrentInexact)])),
    ("rintz", "vmx", Ops(&[Op::FRound(Rounding::TowardsZero)])),
    (
        "rmlldavha",
        "fffrrvvm",
        Rows(&[MVE_VMLA_S_HIGH_A, MVE_VMLA_X_HIGH_A, MVE_VMLS_HIGH_A, MVE_VMLS_X_HIGH_A, MVE_VMLA_U_HIGH_A]),
    ),
    ("rmulh", "vvfmx", Rows(&[MVE_VRMULH_S, MVE_VRMULH_U])),
    ("rshr.imm", "vifmx", Rows(&[MVE_VRSHR_S, MVE_VRSHR_U])),
    ("sbc", "xvvrm", By(special::subtract_with_carry)),
    ("shl.imm", "vkmx", By(special::shift_left)),
    // The flags: saturating, rounding, unsigned.
    (
        "shl.scalar",
        "arfffm",
        Rows(&[
            MVE_VSHL_S_R,
            MVE_VSHL_U_R,
            MVE_VRSHL_S_R,
            MVE_VRSHL_U_R,
            MVE_VQSHL_S_R,
            MVE_VQSHL_U_R,
            MVE_VQRSHL_S_R,
            MVE_VQRSHL_U_R,
        ]),
    ),
    (
        "shl.vector",
        "vvfffmx",
        Rows(&[MVE_VSHL_S, MVE_VSHL_U, MVE_VRSHL_S, MVE_VRSHL_U, MVE_VQSHL_S, MVE_VQSHL_U, MVE_VQRSHL_S, MVE_VQRSHL_U]),
    ),
    ("shlc", "vrim", By(special::shift_with_carry)),
    ("shll.imm", "vkffmx", By(special::shift_left_long)),
    ("shr.imm", "vkfmx", By(special::shift_right)),
    ("shrn", "avifffffm", By(special::shift_right_narrow)),
    ("sli", "avim", Rows(&[MVE_VSLI])),
    ("sqrshr", "rr", Row(SQRSHR)),
    ("sqrshrl", "rrri", Row(SQRSHRL)),
    ("sqshl", "ri", Row(SQSHL)),
    ("sqshll", "rri", Row(SQSHLL)),
    ("sri", "avim", Rows(&[MVE_VSRI])),
    ("srshr", "ri", Row(SRSHR)),
    ("srshrl", "rri", Row(SRSHRL)),
    ("st2q", "rvvk", By(special::store_interleaved)),
    ("st4q", "rvvvvk", By(special::store_interleaved)),
    ("str.scatter.base", "vkvm", By(special::at_addresses)),
    ("str.scatter.base.wb", "vivm", By(special::scatter_and_advance)),
    ("str.scatter.offset", "rvvkkm", By(special::at_offsets)),
    ("sub", "vvmx", ByKind(&Ops(&[Op::Sub]), &Ops(&[Op::FSub]))),
    ("uqrshl", "rr", Row(UQRSHL)),
    ("uqrshll", "rrri", Row(UQRSHLL)),
    ("uqshl", "ri", Row(UQSHL)),
    ("uqshll", "rri", Row(UQSHLL)),
    ("urshr", "ri", Row(URSHR)),
    ("urshrl", "rri", Row(URSHRL)),
];

const LONG_MULTIPLY: Meaning = Rows(&[MVE_VMULL_S_B, MVE_VMULL_S_T, MVE_VMULL_U_B, MVE_VMULL_U_T]);

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_sorted_for_binary_search() {
        assert!(super::INTRINSICS.is_sorted_by(|one, other| one.0 < other.0));
    }
}
