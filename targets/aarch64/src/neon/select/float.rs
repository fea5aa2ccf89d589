//! Floating-point arithmetic, comparisons and conversions.

use sieve_dag::{FCond, Nans, Node, Op, Rounding, Sign, Ty};
use sieve_isa::{Family, Operand, VReg};
use sieve_select::Selector;

use super::arithmetic::{multiply, multiply_factors};
use super::{Operands, emit, plain};
use crate::neon::shapes::half_of;
use crate::neon::{arranged, filling};
use crate::{op, select};

pub fn select(s: &mut Selector, node: Node) -> Option<VReg> {
    use Op::*;
    let (ty, first) = (s.ty(node), s.arg(node, 0));
    let family = match s.op(node) {
        FMul => return multiply(s, [op::FMUL_V, op::FMUL_E], None, node),
        Fma => {
            let [(a, one), (b, other)] =
                s.operands(node).map(|factor| s.as_op(factor, FNeg).map_or((factor, false), |[inner]| (inner, true)));
            let families = if one == other { [op::FMLA_V, op::FMLA_E] } else { [op::FMLS_V, op::FMLS_E] };
            return multiply_factors(s, families, Some(s.arg(node, 2)), [a, b]);
        }
        FAbs if s.op(first) == FSub && s.can_fold(first) => return plain(s, first, op::FABD_V),
        FCmp(cond) => return compare(s, node, cond),
        FExt => {
            let half = half_of(s, first);
            return emit(
                s,
                op::FCVTL_V,
                filling(s.ty(first), if half.is_high { 128 } else { 64 }),
                &[half.source],
                &[],
            );
        }
        IntToFloat(Sign::Signed) => return emit_sized(s, [op::SCVTF_V, op::SCVTF_SC], ty, &[first], &[]),
        IntToFloat(Sign::Unsigned) => return emit_sized(s, [op::UCVTF_V, op::UCVTF_SC], ty, &[first], &[]),
        FloatToInt(sign) | FloatToIntSat(sign, _) => return to_integer(s, node, sign),
        FAdd => op::FADD_V,
        FSub => op::FSUB_V,
        FDiv => op::FDIV_V,
        FNeg => op::FNEG_V,
        FAbs => op::FABS_V,
        FSqrt => op::FSQRT_V,
        FMin(Nans::Propagate) => op::FMIN_V,
        FMax(Nans::Propagate) => op::FMAX_V,
        FMin(_) => op::FMINNM_V,
        FMax(_) => op::FMAXNM_V,
        FRound(Rounding::Down) => op::FRINTM_V,
        FRound(Rounding::Up) => op::FRINTP_V,
        FRound(Rounding::TowardsZero) => op::FRINTZ_V,
        FRound(Rounding::NearestAway) => op::FRINTA_V,
        FRound(Rounding::NearestEven) => op::FRINTN_V,
        FRound(Rounding::Current) => op::FRINTI_V,
        FRound(Rounding::CurrentInexact) => op::FRINTX_V,
        _ => return None,
    };
    plain(s, node, family)
}

/// As [`emit`], with the scalar family for a vector of one lane.
fn emit_sized(
    s: &mut Selector,
    [vector, scalar]: [Family; 2],
    ty: Ty,
    registers: &[Node],
    immediates: &[i64],
) -> Option<VReg> {
    let opcode = arranged(vector, ty).or(scalar.get(ty.min_bits()))?;
    let mut operands: Operands = registers.iter().map(|&node| s.reg(node).into()).collect();
    operands.extend(immediates.iter().map(|&immediate| Operand::Imm(immediate)));
    Some(s.value(opcode, &operands))
}

fn compare(s: &mut Selector, node: Node, cond: FCond) -> Option<VReg> {
    let (ty, [left, right]) = (s.ty(node), s.operands(node));
    let (with_zero, plain, absolute) = match cond {
        FCond::Oeq => ([op::FCMEQ_Z, op::FCMEQ_SZ], [op::FCMEQ_V, op::FCMEQ_SC], None),
        FCond::Ogt => ([op::FCMGT_Z, op::FCMGT_SZ], [op::FCMGT_V, op::FCMGT_SC], Some([op::FACGT_V, op::FACGT_SC])),
        FCond::Oge => ([op::FCMGE_Z, op::FCMGE_SZ], [op::FCMGE_V, op::FCMGE_SC], Some([op::FACGE_V, op::FACGE_SC])),
        FCond::Olt => ([op::FCMLT_Z, op::FCMLT_SZ], [op::FCMGT_V, op::FCMGT_SC], Some([op::FACGT_V, op::FACGT_SC])),
        FCond::Ole => ([op::FCMLE_Z, op::FCMLE_SZ], [op::FCMGE_V, op::FCMGE_SC], Some([op::FACGE_V, op::FACGE_SC])),
        _ => return None,
    };
    if s.is_zero(right) {
        return emit_sized(s, with_zero, ty, &[left], &[]);
    }
    let operands = if matches!(cond, FCond::Olt | FCond::Ole) { [right, left] } else { [left, right] };
    // A constant that is not negative is its own magnitude.
    let magnitude = |value| {
        s.as_op(value, Op::FAbs).map(|[inner]| inner).or(s.as_const(value).filter(|&bits| bits >= 0).map(|_| value))
    };
    match (absolute, operands.map(magnitude)) {
        (Some(families), [Some(a), Some(b)]) => emit_sized(s, families, ty, &[a, b], &[]),
        _ => emit_sized(s, plain, ty, &operands, &[]),
    }
}

fn to_integer(s: &mut Selector, node: Node, sign: Sign) -> Option<VReg> {
    use op::*;
    let (ty, value, signed) = (s.ty(node), s.arg(node, 0), usize::from(sign == Sign::Signed));
    let may_fold = s.can_fold(value) && !s.is_pinned(node);
    let lane = s.ty(value).lane();
    if let Some((scaled, factor)) = s.as_op_imm(value, Op::FMul).filter(|_| may_fold && lane != Ty::F16)
        && let Some(double) = select::as_double(lane, factor).filter(|double| double << 12 == 0)
        && (1..=i64::from(ty.lane_bits())).contains(&((double >> 52) - 1023))
    {
        return emit_sized(
            s,
            [[FCVTZU_I, FCVTZU_SI], [FCVTZS_I, FCVTZS_SI]][signed],
            ty,
            &[scaled],
            &[(double >> 52) - 1023],
        );
    }
    let rounding = match s.op(value) {
        Op::FRound(Rounding::Down) => Some([FCVTMU_V, FCVTMS_V]),
        Op::FRound(Rounding::Up) => Some([FCVTPU_V, FCVTPS_V]),
        Op::FRound(Rounding::NearestAway) => Some([FCVTAU_V, FCVTAS_V]),
        Op::FRound(Rounding::NearestEven) => Some([FCVTNU_V, FCVTNS_V]),
        Op::FRound(Rounding::TowardsZero) => Some([FCVTZU_V, FCVTZS_V]),
        _ => None,
    };
    match rounding.filter(|_| may_fold) {
        Some(families) => emit(s, families[signed], ty, &[s.arg(value, 0)], &[]),
        None => emit_sized(s, [[FCVTZU_V, FCVTZU_SC], [FCVTZS_V, FCVTZS_SC]][signed], ty, &[value], &[]),
    }
}
