//! Scalar floating point, and moves between the register banks.

use sieve_dag::{Extend, Flags, Nans, Node, Op, Rounding, Sign, Ty};
use sieve_isa::{Family, Operand, Symbol, VReg, operands};
use sieve_machine::PoolData;
use sieve_select::Selector;

use super::arithmetic::plain;
use super::{load_vector, reg_or_zero};
use crate::{Subtarget, TABLE, constant, feature, op, scalar};

pub fn select(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let (ty, from) = (s.ty(node), s.operand_ty(node));
    Some(match s.op(node) {
        Op::Const(bits) => constant(target, s, ty, bits),
        Op::FAdd => plain::<2>(s, node, op::FADD_RR),
        Op::FSub => plain::<2>(s, node, op::FSUB_RR),
        Op::FMul => product(s, node, false),
        Op::FDiv => plain::<2>(s, node, op::FDIV_RR),
        Op::Fma => fused(s, node, false),
        Op::FNeg => match (s.op(s.arg(node, 0)), s.arg(node, 0)) {
            (Op::FMul, inner) if s.can_fold(inner) => product(s, inner, true),
            (Op::Fma, inner) if s.can_fold(inner) && s.has(node, Flags::NO_SIGNED_ZEROS) => fused(s, inner, true),
            _ => plain::<1>(s, node, op::FNEG_R),
        },
        Op::FAbs => match s.arg(node, 0) {
            inner if s.op(inner) == Op::FSub && s.can_fold(inner) && ty != Ty::F16 && target.has(feature::NEON) => {
                plain::<2>(s, inner, op::FABD_RR)
            }
            _ => plain::<1>(s, node, op::FABS_R),
        },
        Op::FSqrt => plain::<1>(s, node, op::FSQRT_R),
        Op::FMin(nans) => plain::<2>(s, node, if nans == Nans::Propagate { op::FMIN_RR } else { op::FMINNM_RR }),
        Op::FMax(nans) => plain::<2>(s, node, if nans == Nans::Propagate { op::FMAX_RR } else { op::FMAXNM_RR }),
        Op::FRound(rounding) => plain::<1>(s, node, round(rounding)),
        Op::FCopySign => {
            let [magnitude, sign] = s.regs(node);
            let mask = constant(target, s, Ty::F64, (ty.lane_mask() >> 1) as i64);
            s.value(op::MERGE_BITS, &operands![magnitude, sign, mask])
        }
        Op::FExt | Op::FTrunc => {
            let opcode = match ty {
                Ty::BF16 => op::BFCVT_R,
                Ty::F16 => op::FCVT_TO_H.get(from.lane_bits())?,
                Ty::F32 => op::FCVT_TO_S.get(from.lane_bits())?,
                _ => op::FCVT_TO_D.get(from.lane_bits())?,
            };
            let value = s.regs::<1>(node).map(Operand::from);
            s.value(opcode, &value)
        }
        Op::IntToFloat(sign) => from_integer(target, s, node, sign),
        Op::FloatToInt(sign) | Op::FloatToIntSat(sign, _) => to_integer(s, node, sign),
        Op::Bitcast => match (from.is_scalar_int(), ty.is_scalar_int()) {
            (true, false) => {
                let value = reg_or_zero(s, s.arg(node, 0));
                s.value(op::FMOV_FROM_GPR.get(from.lane_bits())?, &[value])
            }
            (false, true) => plain::<1>(s, node, op::FMOV_TO_GPR),
            _ => s.reg(s.arg(node, 0)),
        },
        _ => return None,
    })
}

fn round(rounding: Rounding) -> Family {
    match rounding {
        Rounding::Down => op::FRINTM_R,
        Rounding::Up => op::FRINTP_R,
        Rounding::TowardsZero => op::FRINTZ_R,
        Rounding::NearestAway => op::FRINTA_R,
        Rounding::NearestEven => op::FRINTN_R,
        Rounding::Current => op::FRINTI_R,
        Rounding::CurrentInexact => op::FRINTX_R,
    }
}

/// The bits of a normal number as those of a double.
pub fn as_double(ty: Ty, bits: i64) -> Option<i64> {
    match ty {
        Ty::F64 => Some(bits),
        Ty::F32 => Some(f64::from(f32::from_bits(bits as u32)).to_bits() as i64),
        Ty::F16 if (1..31).contains(&(bits >> 10 & 31)) => {
            Some(bits & i64::MIN | ((bits & 0x7fff) + (1008 << 10)) << 42)
        }
        _ => None,
    }
}

fn constant(target: &Subtarget, s: &mut Selector, ty: Ty, value: i64) -> VReg {
    let (bits, pattern) = (ty.lane_bits(), value as u64 & ty.lane_mask());
    if value == 0 && target.has(feature::NEON) {
        return s.value(op::FLOAT_ZERO.of(bits), &[]);
    }
    let short = as_double(ty, value)
        .filter(|&double| scalar::computes_in(target, ty) && TABLE.accepts(op::FMOV_I_D, 1, double));
    if let Some(double) = short {
        return s.value(op::FMOV_I.of(bits), &operands![double]);
    }
    if bits <= 64 && constant::single(pattern).is_some() {
        return s.value(op::FMOV_BITS.of(bits), &operands![pattern as i64]);
    }
    let bytes = i128::from(value).to_le_bytes()[..bits as usize / 8].into();
    let entry = s.function().pool_entry(PoolData::Bytes { bytes, align_log2: (bits / 8).trailing_zeros() as u8 });
    s.value(op::LOAD_POOL.of(bits), &operands![Symbol::Pool(entry)])
}

/// A register that holds `node` or its negation, and whether it is the negation.
fn unnegated(s: &mut Selector, node: Node) -> (VReg, bool) {
    match s.as_op(node, Op::FNeg).filter(|_| s.is_near(node)) {
        Some([inner]) => (s.reg(inner), true),
        None => (s.reg(node), false),
    }
}

fn product(s: &mut Selector, node: Node, negates: bool) -> VReg {
    // Under a directed rounding mode, it matters whether the sign changes before or after rounding.
    if s.is_pinned(node) {
        return plain::<2>(s, node, op::FMUL_RR);
    }
    let [(left, one), (right, other)] = s.operands(node).map(|factor| unnegated(s, factor));
    let family = if negates ^ one ^ other { op::FNMUL_RR } else { op::FMUL_RR };
    s.value(family.of(s.ty(node).lane_bits()), &operands![left, right])
}

fn fused(s: &mut Selector, node: Node, negates: bool) -> VReg {
    let [(left, one), (right, other), (addend, subtracts)] = s.operands(node).map(|operand| unnegated(s, operand));
    let family = match (negates ^ one ^ other, negates ^ subtracts) {
        (false, false) => op::FMADD_RRR,
        (true, false) => op::FMSUB_RRR,
        (false, true) => op::FNMSUB_RRR,
        (true, true) => op::FNMADD_RRR,
    };
    s.value(family.of(s.ty(node).lane_bits()), &operands![left, right, addend])
}

fn from_integer(target: &Subtarget, s: &mut Selector, node: Node, sign: Sign) -> VReg {
    let (value, bits) = (s.arg(node, 0), s.ty(node).lane_bits());
    let (width, is_signed) = (s.ty(value).lane_bits(), sign == Sign::Signed);
    if let Some(in_place) = if is_signed { op::SCVTF_IN_PLACE } else { op::UCVTF_IN_PLACE }.get(bits)
        && target.has(feature::NEON)
        && let Some(vector) = integer_in_vector(s, value, bits, sign)
    {
        return s.value(in_place, &operands![vector]);
    }
    let families = [[op::UCVTF_W, op::UCVTF_X], [op::SCVTF_W, op::SCVTF_X]];
    let value = s.reg(value);
    s.value(families[usize::from(is_signed)][usize::from(width == 64)].of(bits), &operands![value])
}

/// An integer of `bits` bits that can be had in a vector register without passing through a general one.
fn integer_in_vector(s: &mut Selector, value: Node, bits: u32, sign: Sign) -> Option<VReg> {
    let width = s.ty(value).lane_bits();
    match s.op(value) {
        Op::Load(mem) => {
            let loaded = mem.ty.lane_bits();
            let is_whole = loaded == width && (width == bits || width < bits && sign == Sign::Unsigned);
            let is_zero_extended = loaded < width && loaded < bits && mem.extend == Extend::Zero;
            if !(is_whole || is_zero_extended) || !s.fold_load(value) {
                return None;
            }
            // The load clears the rest of the register, but a copy or a spill in its own class would not keep that.
            let narrow = load_vector(s, loaded, s.arg(value, 0));
            let class = if bits == 32 { crate::class::F32 } else { crate::class::F64 };
            s.function().classes[narrow] = class;
            Some(narrow)
        }
        Op::FloatToInt(sign) if width == bits && s.can_fold(value) && s.operand_ty(value) == Ty::float(bits) => {
            Some(plain::<1>(s, value, if sign == Sign::Signed { op::FCVTZS_IN_PLACE } else { op::FCVTZU_IN_PLACE }))
        }
        _ => None,
    }
}

fn to_integer(s: &mut Selector, node: Node, sign: Sign) -> VReg {
    use op::*;
    let value = s.arg(node, 0);
    let (from, width) = (s.ty(value), s.ty(node).lane_bits());
    let variant = usize::from(sign == Sign::Signed) * 2 + usize::from(width == 64);
    let may_fold = s.can_fold(value) && !s.is_pinned(node);
    if let Some((scaled, factor)) = s.as_op_imm(value, Op::FMul).filter(|_| may_fold && from != Ty::F16)
        && let Some(double) = as_double(from, factor).filter(|double| double << 12 == 0)
        && (1..=i64::from(width)).contains(&((double >> 52) - 1023))
    {
        let family = [FCVTZU_FIXED_W, FCVTZU_FIXED_X, FCVTZS_FIXED_W, FCVTZS_FIXED_X][variant];
        let scaled = s.reg(scaled);
        return s.value(family.of(from.lane_bits()), &operands![scaled, (double >> 52) - 1023]);
    }
    let (families, value) = match s.op(value) {
        Op::FRound(Rounding::Down) if may_fold => ([FCVTMU_W, FCVTMU_X, FCVTMS_W, FCVTMS_X], s.arg(value, 0)),
        Op::FRound(Rounding::Up) if may_fold => ([FCVTPU_W, FCVTPU_X, FCVTPS_W, FCVTPS_X], s.arg(value, 0)),
        Op::FRound(Rounding::NearestAway) if may_fold => ([FCVTAU_W, FCVTAU_X, FCVTAS_W, FCVTAS_X], s.arg(value, 0)),
        Op::FRound(Rounding::NearestEven) if may_fold => ([FCVTNU_W, FCVTNU_X, FCVTNS_W, FCVTNS_X], s.arg(value, 0)),
        _ => ([FCVTZU_W, FCVTZU_X, FCVTZS_W, FCVTZS_X], value),
    };
    let value = s.reg(value);
    s.value(families[variant].of(from.lane_bits()), &operands![value])
}
