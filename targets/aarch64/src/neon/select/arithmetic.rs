//! Integer arithmetic, logic and comparisons.

use sieve_dag::{Cond, Extend, Half, Node, Op, Sign, Ty};
use sieve_isa::{Family, Opcode, Operand, VReg, operands};
use sieve_select::Selector;

use super::{constant, emit, plain, row_operands};
use crate::neon::shapes::{HalfOf, as_lengthened, as_repeated_lane, half_of, sign_of, uncast};
use crate::neon::{arranged, bytes_of, filling};
use crate::{Subtarget, feature, op};

fn by_sign(sign: Sign, unsigned: Family, signed: Family) -> Family {
    if sign == Sign::Signed { signed } else { unsigned }
}

pub fn select(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    use Op::*;
    let (op, ty) = (s.op(node), s.ty(node));
    let family = match op {
        Add | Sub => return add_or_subtract(s, node, op == Add),
        Or if s.as_add(node).is_some()
            && let Some(value) = fold_into_sum(s, node, true) =>
        {
            return Some(value);
        }
        And | Or | Xor => return logic(target, s, node),
        Mul => return multiply(s, [op::MUL_V, op::MUL_E], None, node),
        Shl | Shr(_) => return shift(s, node),
        Cmp(cond) => return compare(s, node, cond),
        Ext(_) | ExtendHalf(..) => return lengthen(s, node),
        AddSat(Sign::Signed) | SubSat(Sign::Signed) if let Some(value) = doubling_accumulate(s, node) => {
            return Some(value);
        }
        Abs => match s.as_op(s.arg(node, 0), Sub).and_then(|terms| long_operands(s, terms)) {
            Some((sign, halves)) => return long(s, by_sign(sign, op::UABDL_V, op::SABDL_V), ty, None, halves),
            None => op::ABS_V,
        },
        AddSat(sign) => by_sign(sign, op::UQADD_V, op::SQADD_V),
        SubSat(sign) => by_sign(sign, op::UQSUB_V, op::SQSUB_V),
        Min(sign) => by_sign(sign, op::UMIN_V, op::SMIN_V),
        Max(sign) => by_sign(sign, op::UMAX_V, op::SMAX_V),
        AbsDiff(sign) => by_sign(sign, op::UABD_V, op::SABD_V),
        AverageDown(sign) => by_sign(sign, op::UHADD_V, op::SHADD_V),
        AverageUp(sign) => by_sign(sign, op::URHADD_V, op::SRHADD_V),
        LeadingZeros => op::CLZ_V,
        _ => return None,
    };
    plain(s, node, family)
}

/// The arrangement by which a row that gives a `wide` from this half is known.
fn narrow_key(wide: Ty, is_high: bool) -> Ty {
    filling(wide.lane().half(), if is_high { 128 } else { 64 })
}

/// Two operands that extend, in the same way, the same halves of their registers.
fn long_operands(s: &Selector, [left, right]: [Node; 2]) -> Option<(Sign, [HalfOf; 2])> {
    let [(one, a), (other, b)] = [as_lengthened(s, left)?, as_lengthened(s, right)?];
    let extend = if one == Extend::Any { other } else { one };
    ((other == extend || other == Extend::Any) && a.is_high == b.is_high).then_some((sign_of(extend), [a, b]))
}

fn long(s: &mut Selector, family: Family, ty: Ty, sums: Option<Node>, [a, b]: [HalfOf; 2]) -> Option<VReg> {
    let registers = [sums.unwrap_or(a.source), a.source, b.source];
    emit(s, family, narrow_key(ty, a.is_high), &registers[usize::from(sums.is_none())..], &[])
}

/// An extension of a distance that nothing else needs, or whose other half is extended too.
fn as_long_distance(s: &Selector, node: Node) -> Option<(Sign, [HalfOf; 2])> {
    let (extend, HalfOf { source, is_high }) = as_lengthened(s, node)?;
    let Op::AbsDiff(sign) = s.op(source) else { return None };
    let is_whole = s.ty(source).min_bits() == 128;
    let halves = s
        .operands(source)
        .map(|operand| if is_whole { HalfOf { source: operand, is_high } } else { half_of(s, operand) });
    let is_only_extended = s.use_count(source) <= 2 && s.users(source).all(|user| as_lengthened(s, user).is_some());
    let halves = if halves[0].is_high == halves[1].is_high {
        halves
    } else {
        s.operands(source).map(|source| HalfOf { source, is_high })
    };
    let fits = 2 * s.ty(source).lane_bits() == s.ty(node).lane_bits();
    (extend != Extend::Sign && is_only_extended && fits && s.is_near(source)).then_some((sign, halves))
}

fn lengthen(s: &mut Selector, node: Node) -> Option<VReg> {
    let (ty, value) = (s.ty(node), s.arg(node, 0));
    if let Some((sign, halves)) = as_long_distance(s, node) {
        return long(s, by_sign(sign, op::UABDL_V, op::SABDL_V), ty, None, halves);
    }
    let (extend, half) = match (as_lengthened(s, node), s.op(node)) {
        (Some(lengthened), _) => lengthened,
        (None, Op::ExtendHalf(extend, Half::Low)) => (extend, HalfOf { source: value, is_high: false }),
        (None, Op::ExtendHalf(Extend::Any, Half::High)) => {
            return emit(s, op::ZIP2_V, s.ty(value), &[value, value], &[]);
        }
        (None, Op::ExtendHalf(extend, Half::High)) => {
            let whole = emit(s, by_sign(sign_of(extend), op::USHLL_I, op::SSHLL_I), s.ty(value), &[value], &[0])?;
            return Some(s.value(op::MOV_SCALAR_D, &operands![whole, 1]));
        }
        _ => return None,
    };
    emit(s, by_sign(sign_of(extend), op::USHLL_I, op::SSHLL_I), narrow_key(ty, half.is_high), &[half.source], &[0])
}

fn shift(s: &mut Selector, node: Node) -> Option<VReg> {
    let (op, ty) = (s.op(node), s.ty(node));
    let (value, amount) = s.as_shift(node, op)?;
    let (half_width, distance) = (ty.lane_bits() / 2, [i64::from(amount)]);
    match (op, as_lengthened(s, value)) {
        _ if amount == 0 => Some(s.reg(value)),
        (Op::Shr(Sign::Signed), _) if amount + 1 == ty.lane_bits() => emit(s, op::CMLT_Z, ty, &[value], &[]),
        (Op::Shr(sign), _) => emit(s, by_sign(sign, op::USHR_I, op::SSHR_I), ty, &[value], &distance),
        (_, Some((_, half))) if amount == half_width => {
            emit(s, op::SHLL_V, narrow_key(ty, half.is_high), &[half.source], &[])
        }
        (_, Some((extend, half))) if amount < half_width => emit(
            s,
            by_sign(sign_of(extend), op::USHLL_I, op::SSHLL_I),
            narrow_key(ty, half.is_high),
            &[half.source],
            &distance,
        ),
        _ if amount == 1 => emit(s, op::ADD_V, ty, &[value, value], &[]),
        _ => emit(s, op::SHL_I, ty, &[value], &distance),
    }
}

/// A product, added to `sums` if there are any. The families are the plain one and the one by lane.
pub fn multiply(s: &mut Selector, [whole, by_lane]: [Family; 2], sums: Option<Node>, product: Node) -> Option<VReg> {
    multiply_factors(s, [whole, by_lane], sums, s.operands(product))
}

pub fn multiply_factors(
    s: &mut Selector,
    [whole, by_lane]: [Family; 2],
    sums: Option<Node>,
    [a, b]: [Node; 2],
) -> Option<VReg> {
    let (ty, skipped) = (s.ty(a), usize::from(sums.is_none()));
    let lane = [(a, b), (b, a)].into_iter().find_map(|(other, factor)| Some((other, as_repeated_lane(s, factor)?)));
    match lane.filter(|_| arranged(by_lane, ty).is_some()) {
        Some((other, (vector, index))) => {
            emit(s, by_lane, ty, &[sums.unwrap_or(a), other, vector][skipped..], &[index])
        }
        None => emit(s, whole, ty, &[sums.unwrap_or(a), a, b][skipped..], &[]),
    }
}

/// Rows, with those that add their result to a vector and those that subtract it.
const ACCUMULATING: [(Family, Family, Option<Family>); 8] = [
    (op::UMULL_V, op::UMLAL_V, Some(op::UMLSL_V)),
    (op::SMULL_V, op::SMLAL_V, Some(op::SMLSL_V)),
    (op::UMULL_E, op::UMLAL_E, Some(op::UMLSL_E)),
    (op::SMULL_E, op::SMLAL_E, Some(op::SMLSL_E)),
    (op::UADDLP_V, op::UADALP_V, None),
    (op::SADDLP_V, op::SADALP_V, None),
    (op::URSHR_I, op::URSRA_I, None),
    (op::SRSHR_I, op::SRSRA_I, None),
];

/// The same, with saturation.
const DOUBLING: [(Family, Family, Option<Family>); 2] =
    [(op::SQDMULL_V, op::SQDMLAL_V, Some(op::SQDMLSL_V)), (op::SQDMULL_E, op::SQDMLAL_E, Some(op::SQDMLSL_E))];

fn accumulate_row(
    s: &mut Selector,
    table: &[(Family, Family, Option<Family>)],
    sums: Node,
    term: Node,
    adds: bool,
) -> Option<VReg> {
    let Op::Machine(opcode) = s.op(term) else { return None };
    let fused = table
        .iter()
        .find_map(|&(plain, adding, subtracting)| plain.translate(opcode, if adds { adding } else { subtracting? }))?;
    let sums = s.reg(sums);
    let operands = row_operands(s, term, fused, sums.into());
    Some(s.value(fused, &operands))
}

/// The ways to see a sum or difference as something and a term that only it needs.
fn foldable_terms(s: &Selector, node: Node, adds: bool) -> impl Iterator<Item = [Node; 2]> + use<> {
    s.commuted(node)
        .map(|[sums, term]| Some([sums, term]).filter(|_| s.can_fold(term)))
        .into_iter()
        .take(1 + usize::from(adds))
        .flatten()
}

fn doubling_accumulate(s: &mut Selector, node: Node) -> Option<VReg> {
    let adds = matches!(s.op(node), Op::AddSat(_));
    foldable_terms(s, node, adds).find_map(|[sums, term]| accumulate_row(s, &DOUBLING, sums, term, adds))
}

fn fold_into_sum(s: &mut Selector, node: Node, adds: bool) -> Option<VReg> {
    let ty = s.ty(node);
    // An accumulator is overwritten, so a constant one would have to be copied first.
    let terms = foldable_terms(s, node, adds);
    terms.into_iter().find_map(|[sums, term]| match s.op(term) {
        Op::Mul => multiply(s, if adds { [op::MLA_V, op::MLA_E] } else { [op::MLS_V, op::MLS_E] }, Some(sums), term),
        Op::Machine(_) => accumulate_row(s, &ACCUMULATING, sums, term, adds),
        _ if !adds || s.is_constant(sums) => None,
        Op::Shr(sign) => {
            let (value, amount) = s.as_shift(term, Op::Shr(sign)).filter(|shift| shift.1 > 0)?;
            emit(s, by_sign(sign, op::USRA_I, op::SSRA_I), ty, &[sums, value], &[amount.into()])
        }
        Op::AbsDiff(sign) => {
            emit(s, by_sign(sign, op::UABA_V, op::SABA_V), ty, &[sums, s.arg(term, 0), s.arg(term, 1)], &[])
        }
        _ => {
            let as_difference = || long_operands(s, s.as_op(s.as_op::<1>(term, Op::Abs)?[0], Op::Sub)?);
            let (sign, halves) = as_long_distance(s, term).or_else(as_difference)?;
            long(s, by_sign(sign, op::UABAL_V, op::SABAL_V), ty, Some(sums), halves)
        }
    })
}

fn add_or_subtract(s: &mut Selector, node: Node, adds: bool) -> Option<VReg> {
    let ty = s.ty(node);
    if let Some(value) = s.as_neg(node) {
        return emit(s, op::NEG_V, ty, &[value], &[]);
    }
    if let Some(value) = fold_into_sum(s, node, adds) {
        return Some(value);
    }
    if let Some((sign, halves)) = long_operands(s, s.operands(node)) {
        let family =
            if adds { by_sign(sign, op::UADDL_V, op::SADDL_V) } else { by_sign(sign, op::USUBL_V, op::SSUBL_V) };
        return long(s, family, ty, None, halves);
    }
    let orders = s.commuted(node).into_iter().take(1 + usize::from(adds));
    let Some((wide, (extend, half))) =
        orders.into_iter().find_map(|[wide, narrow]| Some((wide, as_lengthened(s, narrow)?)))
    else {
        return plain(s, node, if adds { op::ADD_V } else { op::SUB_V });
    };
    let sign = sign_of(extend);
    let family = if adds { by_sign(sign, op::UADDW_V, op::SADDW_V) } else { by_sign(sign, op::USUBW_V, op::SSUBW_V) };
    emit(s, family, narrow_key(ty, half.is_high), &[wide, half.source], &[])
}

fn compare(s: &mut Selector, node: Node, cond: Cond) -> Option<VReg> {
    let (ty, [left, right]) = (s.ty(node), s.operands(node));
    let with_zero = match (cond, s.as_const(right)) {
        (Cond::Eq, Some(0)) => Some(op::CMEQ_Z),
        (Cond::Sgt, Some(0)) | (Cond::Sge, Some(1)) => Some(op::CMGT_Z),
        (Cond::Sge, Some(0)) | (Cond::Sgt, Some(-1)) => Some(op::CMGE_Z),
        (Cond::Slt, Some(0)) | (Cond::Sle, Some(-1)) => Some(op::CMLT_Z),
        (Cond::Sle, Some(0)) | (Cond::Slt, Some(1)) => Some(op::CMLE_Z),
        _ => None,
    };
    if let Some(family) = with_zero {
        return emit(s, family, ty, &[left], &[]);
    }
    let family = match (cond.sign(), cond.holds_if_equal()) {
        (None, holds) => holds.then_some(op::CMEQ_V)?,
        (Some(sign), true) => by_sign(sign, op::CMHS_V, op::CMGE_V),
        (Some(sign), false) => by_sign(sign, op::CMHI_V, op::CMGT_V),
    };
    emit(s, family, ty, &if cond.holds_if_less() { [right, left] } else { [left, right] }, &[])
}

fn as_not(s: &Selector, node: Node) -> Option<Node> {
    s.as_not(uncast(s, node))
}

/// `mask, if_set, if_clear`, for logic that takes each bit from one of two values.
fn as_bit_select(s: &Selector, node: Node) -> Option<[Node; 3]> {
    let and =
        |node| Some(uncast(s, node)).filter(|&and| s.op(and) == Op::And && s.can_fold(and)).map(|and| s.commuted(and));
    let is_inverse = |mask, other| {
        as_not(s, other).is_some_and(|inner| uncast(s, inner) == uncast(s, mask))
            || constant::bits_of(s, mask).zip(constant::bits_of(s, other)).is_some_and(|(one, other)| one == !other)
    };
    s.commuted(node).into_iter().find_map(|[left, right]| {
        and(left)?.into_iter().find_map(|[first, second]| match s.op(node) {
            Op::Or => and(right)?
                .into_iter()
                .find(|&[_, other]| is_inverse(second, other))
                .map(|[kept, _]| [second, first, kept]),
            // `((a ^ b) & mask) ^ b`
            _ => {
                let differing = Some(first).filter(|&xor| s.op(xor) == Op::Xor && s.can_fold(xor))?;
                s.commuted(differing)
                    .into_iter()
                    .find(|&[_, kept]| kept == right)
                    .map(|[taken, kept]| [second, taken, kept])
            }
        })
    })
}

/// `kept, value` and the row and distance, for an `or` that fills the bits a shift leaves with those of another value.
fn as_shift_insert(s: &Selector, node: Node) -> Option<(Family, [Node; 2], i64)> {
    let lane = s.ty(node).lane_mask();
    s.commuted(node).into_iter().find_map(|[masked, shifted]| {
        let (kept, mask) = s.as_op_imm(masked, Op::And).filter(|_| s.can_fold(masked) && s.can_fold(shifted))?;
        let left = s.as_shift(shifted, Op::Shl).map(|(value, by)| (op::SLI_I, value, by, lane << by));
        let right =
            || s.as_shift(shifted, Op::Shr(Sign::Unsigned)).map(|(value, by)| (op::SRI_I, value, by, lane >> by));
        let (family, value, distance, filled) = left.or_else(right)?;
        ((mask as u64 ^ filled) & lane == lane && distance > 0).then_some((family, [kept, value], distance.into()))
    })
}

fn logic(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let (op, ty, [left, right]) = (s.op(node), s.ty(node), s.operands(node));
    let bytes = bytes_of(ty);
    if let Some(value) = s.as_not(node) {
        return emit(s, op::MVN_V, bytes, &[value], &[]);
    }
    if op != Op::And
        && let Some(operands) = as_bit_select(s, node)
    {
        return emit(s, op::SELECT_BITS, bytes, &operands, &[]);
    }
    if op == Op::Or
        && let Some((family, operands, distance)) = as_shift_insert(s, node)
    {
        return emit(s, family, ty, &operands, &[distance]);
    }
    if op == Op::Xor {
        let third = foldable_terms(s, node, true).find_map(|[value, inner]| match s.op(inner) {
            Op::Xor if s.as_not(inner).is_none() => Some((op::EOR3_V, [value, s.arg(inner, 0), s.arg(inner, 1)])),
            Op::And => {
                s.commuted(inner).into_iter().find_map(|[kept, not]| Some((op::BCAX_V, [value, kept, as_not(s, not)?])))
            }
            _ => None,
        });
        return match third.filter(|_| target.has(feature::SHA3) && ty.min_bits() == 128) {
            Some((family, operands)) => emit(s, family, bytes, &operands, &[]),
            None => emit(s, op::EOR_V, bytes, &[left, right], &[]),
        };
    }
    let (whole, inverting, immediate) =
        if op == Op::And { (op::AND_V, op::BIC_V, op::BIC_I) } else { (op::ORR_V, op::ORN_V, op::ORR_I) };
    if let Some([value, inverted]) =
        s.commuted(node).into_iter().find_map(|[value, not]| Some([value, as_not(s, not)?]))
    {
        return emit(s, inverting, bytes, &[value, inverted], &[]);
    }
    let changed =
        constant::bits_of(s, right).filter(|_| s.can_fold(left)).map(|bits| if op == Op::And { !bits } else { bits });
    if let Some((opcode, [byte, shift])) =
        changed.and_then(|bits| constant::shifted_byte(bits, immediate, ty.min_bits()))
    {
        let value = s.reg(left);
        return Some(s.value(opcode, &[value.into(), byte, shift]));
    }
    emit(s, whole, bytes, &[left, right], &[])
}

pub fn select_bits(s: &mut Selector, node: Node) -> Option<VReg> {
    let [mask, if_set, if_clear] = s.operands(node);
    let operands = as_not(s, mask).map_or([mask, if_set, if_clear], |inverse| [inverse, if_clear, if_set]);
    emit(s, op::SELECT_BITS, bytes_of(s.ty(node)), &operands, &[])
}

/// Emits `SELECT_BITS` as the instruction that overwrites whichever operand is in the result's register.
pub fn expand_bit_select(
    opcode: Opcode,
    [to, mask, if_set, if_clear]: [Operand; 4],
    mut emit: impl FnMut(Opcode, &[Operand]),
) {
    let sized = |family| op::SELECT_BITS.translate(opcode, family).expect("each comes in both sizes");
    match to.phys() {
        reg if reg == if_clear.phys() => emit(sized(op::BIT_V), &[to, to, if_set, mask]),
        reg if reg == if_set.phys() => emit(sized(op::BIF_V), &[to, to, if_clear, mask]),
        reg => {
            if reg != mask.phys() {
                emit(op::MOV_V_16B, &[to, mask]);
            }
            emit(sized(op::BSL_V), &[to, to, if_set, if_clear]);
        }
    }
}
