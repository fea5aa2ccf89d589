//! MVE's own combines.

use sieve_dag::{Dag, Extend, Graph, Node, Op, Phase, Rule, Sign, Ty, low_bits, rules};
use sieve_isa::Family;

use super::forms::as_rounding;
use super::halves::pick_by_parity;
use super::lower::convert_halves;
use super::memory::{narrow_offsets, reverse_by_offsets};
use super::nodes::{ROW, as_row, container_bits, counterpart, imm, lanes_of, register_of, reversal, row, unpredicated};
use super::sums::{accumulate_sum, sum_absolute_differences};
use crate::{Arm, feature, op};

pub fn rules(arm: &Arm, op: Op, ty: Ty) -> &'static [Rule] {
    match op {
        _ if !arm.has(feature::MVE) => &[],
        Op::Add if ty == Ty::I32 => rules![accumulate_sum],
        Op::SignExtendLow(_) if ty == Ty::I32 => rules![extract_signed_lane],
        Op::Machine(opcode) if op::MVE_VADDV_U_A.contains(unpredicated(opcode).0) => rules![sum_absolute_differences],
        Op::Machine(op::VMSR_P0) => rules![keep_mask_in_predicate],
        Op::Popcount if !ty.is_vector() => rules![count_mask_lanes],
        Op::Gather(..) | Op::Scatter(..) => rules![narrow_gather_offsets],
        Op::Store(_) => rules![store_low_bits],
        Op::MaskedStore(_) => rules![store_low_bits, gather_reversed],
        _ if !ty.is_vector() => &[],
        Op::Reverse | Op::Shuffle(_) => rules![gather_reversed, pick_by_parity],
        Op::Or if ty.is_mask() => rules![factor_common_mask],
        Op::FExt | Op::FTrunc => rules![convert_halves_in_words],
        Op::Min(_) | Op::Max(_) => rules![clamp_by_narrowing],
        Op::Target(ROW, _) => rules![merge_narrowing],
        _ => &[],
    }
}

fn narrow_gather_offsets(dag: &mut Dag, node: Node) -> Option<Node> {
    (dag.phase == Phase::Early).then(|| narrow_offsets(dag, node))?
}

fn gather_reversed(dag: &mut Dag, node: Node) -> Option<Node> {
    (dag.phase == Phase::Early).then(|| reverse_by_offsets(dag, node))?
}

fn convert_halves_in_words(dag: &mut Dag, node: Node) -> Option<Node> {
    (dag.phase == Phase::Early).then(|| convert_halves(dag, node))?
}

/// `or (and m, a), (and m, b)` → `and m, (or a, b)`, which stays in P0.
fn factor_common_mask(dag: &mut Dag, node: Node) -> Option<Node> {
    let [left, right] = dag.operands(node).map(|side| (dag.op(side) == Op::And).then(|| dag.commuted(side)));
    let mut pairs = left?.into_iter().flat_map(|left| right.into_iter().flatten().map(move |right| (left, right)));
    let ([common, one], [_, other]) = pairs.find(|(left, right)| left[0] == right[0])?;
    let either = dag.or(one, other);
    Some(dag.and(common, either))
}

/// `popcount (bitcast mask)` → `count_lanes mask`.
fn count_mask_lanes(dag: &mut Dag, node: Node) -> Option<Node> {
    let bits = dag.as_op(dag.arg(node, 0), Op::Ext(Extend::Zero)).map_or(dag.arg(node, 0), |[narrow]| narrow);
    let [mask] =
        dag.as_op(bits, Op::Bitcast).filter(|&[mask]| dag.ty(mask).is_mask() && dag.is_legal_type(dag.ty(mask)))?;
    let count = dag.node(Op::CountLanes, Ty::I32, &[mask]);
    Some(dag.resize(count, dag.ty(node), Extend::Zero))
}

/// `sign_extend_low (vmov.u lane)` → `vmov.s lane`.
fn extract_signed_lane(dag: &mut Dag, node: Node) -> Option<Node> {
    let (_, value, bits) = dag.as_low_extension(node)?;
    let [lane] = dag.as_single(value, Op::Extended(Sign::Unsigned, bits as u16))?;
    let args: [Node; 2] = dag.as_op(lane, Op::Machine(op::MVE_EXTRACT_U.get(bits)?))?;
    Some(dag.machine(op::MVE_EXTRACT_S.get(bits)?, Ty::I32, &args))
}

/// Intrinsics pass masks as 16-bit integers. This undoes the trip through a general register, logic included.
fn keep_mask_in_predicate(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, bits) = (dag.ty(node), low_half_source(dag, dag.arg(node, 0)));
    as_mask(dag, bits, ty, 3).or_else(|| {
        (bits != dag.arg(node, 0) && dag.ty(bits) == Ty::I32).then(|| dag.machine(op::VMSR_P0, ty, &[bits]))
    })
}

/// The earliest node that has the same low 16 bits, and no other width than 16 or 32.
fn low_half_source(graph: &Graph, mut bits: Node) -> Node {
    loop {
        let keeps_low_half = match graph.op(bits) {
            Op::Ext(_) | Op::Trunc | Op::Extended(..) => matches!(graph.operand_ty(bits), Ty::I16 | Ty::I32),
            _ => graph.as_low_extension(bits).is_some_and(|(_, _, kept)| kept >= 16),
        };
        if !keeps_low_half {
            return bits;
        }
        bits = graph.arg(bits, 0);
    }
}

fn as_mask(dag: &mut Dag, bits: Node, ty: Ty, depth: u32) -> Option<Node> {
    let bits = low_half_source(dag, bits);
    match dag.op(bits) {
        Op::Machine(op::VMRS_P0) => {
            let mask = dag.arg(bits, 0);
            Some(dag.reinterpret(mask, ty))
        }
        Op::Const(value) if matches!(value as u16, 0 | u16::MAX) => Some(dag.truth(ty, value as u16 != 0)),
        logic @ (Op::And | Op::Or | Op::Xor) if dag.phase < Phase::Legal && depth > 0 => {
            let [left, right] = dag.operands(bits).map(|operand| as_mask(dag, operand, ty, depth - 1));
            Some(dag.binary(logic, left?, right?))
        }
        _ => None,
    }
}

/// The value that `node` clamps, how that is signed, whether the range is, and the range's width.
fn as_clamp(graph: &Graph, node: Node) -> Option<(Node, Sign, Sign, u32)> {
    let signed = Sign::Signed;
    let bounds = |outer, inner| {
        let (middle, outer) = graph.as_op_imm(node, outer)?;
        graph
            .as_op_imm(middle, inner)
            .filter(|_| graph.has_one_use(middle))
            .map(|(value, inner)| (value, outer.min(inner), outer.max(inner), inner < outer))
    };
    let both = bounds(Op::Min(signed), Op::Max(signed)).filter(|found| found.3);
    let both = both.or_else(|| bounds(Op::Max(signed), Op::Min(signed)).filter(|found| !found.3));
    let both =
        both.or_else(|| bounds(Op::Min(Sign::Unsigned), Op::Max(signed)).filter(|found| found.3 && found.1 == 0));
    let (value, from, low, high) = match both {
        Some((value, low, high, _)) => (value, signed, low, high),
        None => graph.as_op_imm(node, Op::Min(Sign::Unsigned)).map(|(value, high)| (value, Sign::Unsigned, 0, high))?,
    };
    let bits = (high > 0 && high as u64 == low_bits(high.count_ones())).then(|| high.count_ones())?;
    if low == 0 {
        Some((value, from, Sign::Unsigned, bits))
    } else {
        (low == -high - 1).then_some((value, from, signed, bits + 1))
    }
}

/// One saturating step to half the width of `bits`, into the bottom halves. It absorbs a shift.
fn narrow_saturating(dag: &mut Dag, value: Node, bits: u32, from: Sign, to: Sign) -> Node {
    let [plain, shifting, rounding] = match (from, to) {
        (Sign::Unsigned, _) => [op::MVE_VQMOVN_U_B, op::MVE_VQSHRN_U_B, op::MVE_VQRSHRN_U_B],
        (_, Sign::Signed) => [op::MVE_VQMOVN_S_B, op::MVE_VQSHRN_S_B, op::MVE_VQRSHRN_S_B],
        (_, Sign::Unsigned) => [op::MVE_VQMOVUN_B, op::MVE_VQSHRUN_B, op::MVE_VQRSHRUN_B],
    };
    let (ty, tops) = (dag.ty(value), dag.undef(dag.ty(value)));
    let Some((source, amount)) = dag.as_shift(value, Op::Shr(from)).filter(|shift| (1..=bits / 2).contains(&shift.1))
    else {
        return row(dag, plain.of(bits), ty, &[tops, value]);
    };
    let (family, source) =
        as_rounding(dag, source, from, amount).map_or((shifting, source), |source| (rounding, source));
    let amount = imm(dag, amount);
    row(dag, family.of(bits), ty, &[tops, source, amount])
}

/// A clamp to the range of a narrower lane is a saturating narrow, which needs no constants.
fn clamp_by_narrowing(dag: &mut Dag, node: Node) -> Option<Node> {
    let ty = Some(dag.ty(node)).filter(|&ty| dag.has_legal_types() && ty.lane_bits() <= 32)?;
    let (value, from, to, bits) = as_clamp(dag, node).filter(|clamp| matches!(clamp.3, 8 | 16))?;
    let is_truncated =
        |user| dag.op(user).mem().is_some_and(|mem| mem.ty.lane_bits() <= bits) || as_row(dag, user).is_some();
    let is_one_step = 2 * bits == ty.lane_bits();
    (dag.users(node).all(is_truncated) || (is_one_step && from == Sign::Signed)).then_some(())?;
    let mut narrowed = narrow_saturating(dag, value, ty.lane_bits(), from, to);
    if !is_one_step {
        narrowed = narrow_saturating(dag, narrowed, (4 * bits == ty.lane_bits()).then_some(2 * bits)?, to, to);
    }
    Some(dag.extend_low(narrowed, bits, to.into()))
}

/// `value` without an extension of at least `bits` low bits.
fn without_extension(graph: &Graph, value: Node, bits: u32) -> Node {
    graph.as_low_extension(value).filter(|extension| extension.2 >= bits).map_or(value, |extension| extension.1)
}

/// A truncating store does not need its value extended.
fn store_low_bits(dag: &mut Dag, node: Node) -> Option<Node> {
    let (value, mem) = (dag.arg(node, 0), dag.op(node).mem().filter(|mem| mem.ty.is_vector())?);
    let source = Some(without_extension(dag, value, mem.ty.lane_bits())).filter(|&source| source != value)?;
    dag.set_arg(node, 0, source);
    Some(node)
}

/// Rows that narrow into the bottom halves, and those that narrow into the top halves.
const TOPS: [(Family, Family); 9] = [
    (op::MVE_VQMOVN_S_B, op::MVE_VQMOVN_S_T),
    (op::MVE_VQMOVN_U_B, op::MVE_VQMOVN_U_T),
    (op::MVE_VQMOVUN_B, op::MVE_VQMOVUN_T),
    (op::MVE_VQSHRN_S_B, op::MVE_VQSHRN_S_T),
    (op::MVE_VQSHRN_U_B, op::MVE_VQSHRN_U_T),
    (op::MVE_VQSHRUN_B, op::MVE_VQSHRUN_T),
    (op::MVE_VQRSHRN_S_B, op::MVE_VQRSHRN_S_T),
    (op::MVE_VQRSHRN_U_B, op::MVE_VQRSHRN_U_T),
    (op::MVE_VQRSHRUN_B, op::MVE_VQRSHRUN_T),
];

/// `vmovnt` reads only the bottom halves of its operands, and most of what makes those can write the top halves itself.
fn merge_narrowing(dag: &mut Dag, node: Node) -> Option<Node> {
    let (opcode, ty) = (as_row(dag, node)?, dag.ty(node));
    let bits = [16, 32].into_iter().find(|&bits| op::MVE_VMOVN_T.of(bits) == opcode)?;
    let old: [Node; 2] = dag.operands(node);
    let [evens, odds] = old.map(|half| match register_of(dag, half) {
        source if dag.ty(source) == lanes_of(bits) && without_extension(dag, source, bits / 2) != source => {
            dag.arg(source, 0)
        }
        _ => half,
    });
    let top = as_row(dag, odds)
        .and_then(|bottom| counterpart(bottom, TOPS))
        .filter(|&top| TOPS.iter().any(|pair| pair.1.get(bits) == Some(top)));
    if let Some(top) = top {
        let mut args = dag.arg_list(odds);
        args[0] = evens;
        return Some(row(dag, top, ty, &args));
    }
    let swapped = register_of(dag, odds);
    if as_row(dag, swapped) == reversal(bits, bits / 2) {
        return Some(row(dag, op::MVE_VMOVN_B.of(bits), ty, &[dag.arg(swapped, 0), evens]));
    }
    if let Op::Shr(sign) = dag.op(odds)
        && let Some((source, amount)) =
            dag.as_shift(odds, Op::Shr(sign)).filter(|shift| (1..=bits / 2).contains(&shift.1))
        && container_bits(dag.ty(odds)) == bits
    {
        // The bits that survive are the same whether or not the addition wraps.
        let rounded = dag.as_op_imm(source, Op::Add).filter(|sum| sum.1 == 1 << (amount - 1));
        let (family, source) = rounded.map_or((op::MVE_VSHRN_T, source), |sum| (op::MVE_VRSHRN_T, sum.0));
        let amount = imm(dag, amount);
        return Some(row(dag, family.of(bits), ty, &[evens, source, amount]));
    }
    ([evens, odds] != old).then(|| row(dag, opcode, ty, &[evens, odds]))
}
