//! Sums and other reductions across the lanes of a vector.

use sieve_dag::legalise::expand;
use sieve_dag::{Cond, Dag, Extend, Flags, Nans, Node, Nodes, Op, Reduction, Sign, Ty};

use super::{arranged, filling, row, support};
use crate::{Subtarget, op};

/// How many registers of narrow lanes are summed in lanes twice as wide. Bytes allow no more.
const MAX_PARTS: u32 = 128;

pub fn lower(target: &Subtarget, dag: &mut Dag, node: Node, reduction: Reduction) -> Option<Node> {
    use {Reduction::*, Sign::*};
    let (ty, mut vector) = (dag.ty(node), dag.arg(node, 0));
    let mut from = dag.ty(vector);
    if from.min_lanes() == 1 {
        return Some(first(dag, vector, ty));
    }
    let is_mask = from.is_int() && dag.sign_bits(vector) == from.lane_bits();
    let (across, pairwise) = match reduction {
        Add if let Some(sum) = sum_of_extended(target, dag, node) => return Some(sum),
        Or | And | Max(Unsigned) | Min(Unsigned) if is_mask && is_only_tested(dag, node) => {
            return test_mask(dag, vector, matches!(reduction, Or | Max(_)), ty);
        }
        Or | And | Max(Unsigned) | Min(Unsigned) if is_mask => {
            from = filling(Ty::int(from.lane_bits().min(32)), from.min_bits());
            vector = dag.bitcast(vector, from);
            let is_any = matches!(reduction, Or | Max(_));
            if ty == Ty::I64 {
                let word = dag.node(Op::Reduce(reduction), Ty::I32, &[vector]);
                return Some(dag.resize(word, ty, Extend::Sign));
            }
            if is_any { (op::UMAXV_V, op::UMAXP_V) } else { (op::UMINV_V, op::UMINP_V) }
        }
        _ if !support::natively(target, dag.op(node), ty, from) => return None,
        And | Or | Xor => return Some(fold_bits(dag, node, reduction.op())),
        Add => (op::ADDV_V, op::ADDP_V),
        Max(Unsigned) => (op::UMAXV_V, op::UMAXP_V),
        Min(Unsigned) => (op::UMINV_V, op::UMINP_V),
        Max(Signed) => (op::SMAXV_V, op::SMAXP_V),
        Min(Signed) => (op::SMINV_V, op::SMINP_V),
        FAdd => return add_floats(dag, vector),
        FMax(nans) => {
            return row(dag, if nans == Nans::Propagate { op::FMAXV_V } else { op::FMAXNMV_V }, from, ty, &[vector]);
        }
        FMin(nans) => {
            return row(dag, if nans == Nans::Propagate { op::FMINV_V } else { op::FMINNMV_V }, from, ty, &[vector]);
        }
        Mul | FMul => return None,
    };
    let total = row(dag, across, from, filling(from, 64), &[vector])
        .or_else(|| row(dag, pairwise, from, from, &[vector, vector]))?;
    Some(first(dag, total, ty))
}

/// Whether only the lowest bit of a result is looked at.
fn is_only_tested(dag: &Dag, node: Node) -> bool {
    dag.use_count(node) <= 4 && dag.users(node).all(|user| dag.as_op_imm(user, Op::And) == Some((node, 1)))
}

/// Whether any lane of a mask is set, or all are. One pairwise step is quicker than a reduction across the register.
fn test_mask(dag: &mut Dag, mut mask: Node, is_any: bool, ty: Ty) -> Option<Node> {
    if dag.ty(mask).min_bits() == 128 {
        let folded = dag.machine(if is_any { op::UMAXP_V_4S } else { op::UMINP_V_4S }, Ty::I32.by(4), &[mask, mask]);
        mask = dag.part(folded, Ty::I32.by(2), 0);
    }
    let bits = dag.bitcast(mask, Ty::I64);
    let truth = if is_any { dag.cmp_imm(Cond::Ne, bits, 0) } else { dag.cmp_imm(Cond::Eq, bits, -1) };
    Some(dag.resize(truth, ty, Extend::Zero))
}

/// An operation on the even and the odd lanes of the same two vectors.
pub fn pairwise(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, terms) = (dag.ty(node), dag.operands::<2>(node));
    let [even, odd] = if ty.min_lanes() == 2 { [op::ZIP1_V, op::ZIP2_V] } else { [op::UZP1_V, op::UZP2_V] }
        .map(|family| arranged(family, ty));
    let [even, odd] = [Op::Machine(even?), Op::Machine(odd?)];
    let ops = terms.map(|term| dag.op(term));
    ((ops == [even, odd] || ops == [odd, even]) && dag.args(terms[0]) == dag.args(terms[1]) && !dag.is_pinned(node))
        .then_some(())?;
    let family = match dag.op(node) {
        Op::Add => op::ADDP_V,
        Op::FAdd => op::FADDP_V,
        Op::Min(Sign::Signed) => op::SMINP_V,
        Op::Max(Sign::Signed) => op::SMAXP_V,
        Op::Min(Sign::Unsigned) => op::UMINP_V,
        _ => op::UMAXP_V,
    };
    row(dag, family, ty, ty, &dag.arg_list(terms[0]))
}

/// Each lane that is set is minus one.
pub fn count_lanes(dag: &mut Dag, node: Node) -> Option<Node> {
    let mask = dag.arg(node, 0);
    let sum = dag.node(Op::Reduce(Reduction::Add), dag.ty(mask).lane(), &[mask]);
    let sum = dag.resize(sum, dag.ty(node), Extend::Sign);
    Some(dag.neg(sum))
}

fn first(dag: &mut Dag, vector: Node, ty: Ty) -> Node {
    let lane = dag.extract_lane(vector, 0);
    expand::fit(dag, lane, ty)
}

pub fn add_floats(dag: &mut Dag, mut vector: Node) -> Option<Node> {
    let ty = dag.ty(vector);
    for _ in 1..ty.min_lanes().ilog2() {
        vector = row(dag, op::FADDP_V, ty, ty, &[vector, vector])?;
    }
    let last = arranged(op::FADDV_V, ty.with_lanes(2)).unwrap_or(op::FADDP_SC_H);
    Some(dag.machine(last, ty.lane(), &[vector]))
}

/// Logic is folded in a general register, where each step is one instruction.
fn fold_bits(dag: &mut Dag, node: Node, op: Op) -> Node {
    let (mut vector, from) = (dag.arg(node, 0), dag.operand_ty(node));
    if from.min_bits() == 128 {
        let [low, high] = [0, 1].map(|nth| dag.part(vector, from.half(), nth));
        vector = dag.binary(op, low, high);
    }
    let mut bits = dag.bitcast(vector, Ty::I64);
    for distance in [32, 16, 8].into_iter().filter(|&distance| distance >= from.lane_bits()) {
        let high = dag.lshr_imm(bits, distance.into());
        bits = dag.binary(op, bits, high);
    }
    expand::fit(dag, bits, dag.ty(node))
}

/// Adds neighbouring lanes into lanes twice as wide, until they have this many bits.
pub fn add_neighbours(dag: &mut Dag, mut vector: Node, sign: Sign, bits: u32) -> Option<Node> {
    while dag.ty(vector).lane_bits() < bits {
        let ty = dag.ty(vector);
        let wider = filling(Ty::int(2 * ty.lane_bits()), ty.min_bits());
        vector = row(dag, if sign == Sign::Signed { op::SADDLP_V } else { op::UADDLP_V }, ty, wider, &[vector])?;
    }
    Some(vector)
}

/// The registers of a vector of ordinary lanes, if it fills them.
fn registers(dag: &mut Dag, vector: Node) -> Option<Nodes> {
    let ty = dag.ty(vector);
    let part = filling(ty, ty.min_bits().clamp(64, 128).max(ty.lane_bits()));
    let is_whole = ty.min_bits().is_multiple_of(part.min_bits())
        && ty.lane_bits() < 64
        && dag.is_legal_type(part)
        && ty.min_bits() <= 128 * MAX_PARTS;
    is_whole.then(|| (0..ty.min_bits() / part.min_bits()).map(|nth| dag.part(vector, part, nth)).collect())
}

fn as_extended(dag: &Dag, vector: Node) -> Option<(Sign, Node)> {
    let (extend, source) = dag.as_ext(vector)?;
    Some((extend.sign()?, source)).filter(|_| dag.ty(source).lane_bits() >= 8)
}

/// The sum of extended lanes, or of their products, without extending them all first.
pub fn sum_of_extended(target: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, vector) = (dag.ty(node), dag.arg(node, 0));
    let lane = dag.ty(vector).lane();
    if let Some((op, factors)) = as_dot(target, dag, vector).filter(|_| lane == Ty::I32 && dag.op(vector) == Op::Mul) {
        let zero = dag.constant(filling(lane, dag.ty(factors[0]).min_bits().min(128)), 0);
        let sums = dag.node(op, dag.ty(zero), &[zero, factors[0], factors[1]]);
        return Some(dag.like(node, ty, &[sums]));
    }
    let (sign, source) = as_extended(dag, vector).filter(|_| lane.lane_bits().is_power_of_two())?;
    let (parts, bits) = (registers(dag, source)?, 2 * dag.ty(source).lane_bits());
    let total = if let [whole] = parts[..] {
        long_sum(dag, whole, sign)?
    } else {
        let pairs: Nodes = parts.iter().map(|&part| add_neighbours(dag, part, sign, bits)).collect::<Option<_>>()?;
        let sums = pairs.into_iter().reduce(|sums, more| dag.add(sums, more))?;
        if bits < lane.lane_bits().min(64) {
            long_sum(dag, sums, sign)?
        } else {
            dag.node(Op::Reduce(Reduction::Add), Ty::int(bits), &[sums])
        }
    };
    Some(dag.resize(total, ty, sign.into()))
}

/// The sum of the lanes of one register, in twice their width.
pub fn long_sum(dag: &mut Dag, vector: Node, sign: Sign) -> Option<Node> {
    let (from, bits) = (dag.ty(vector), 2 * dag.ty(vector).lane_bits());
    let family = if sign == Sign::Signed { op::SADDLV_V } else { op::UADDLV_V };
    let total = match from.min_lanes() {
        _ if bits > 64 => return None,
        2 => add_neighbours(dag, vector, sign, bits)?,
        _ => row(dag, family, from, filling(Ty::int(bits), 64), &[vector])?,
    };
    Some(expand::lane(dag, total, 0))
}

/// Terms that are bytes, or products of bytes, as a dot product that the target has.
fn as_dot(target: &Subtarget, dag: &mut Dag, terms: Node) -> Option<(Op, [Node; 2])> {
    let [(first, a), (second, b)] = match dag.as_op::<2>(terms, Op::Mul) {
        Some([left, right]) => [as_extended(dag, left)?, as_extended(dag, right)?],
        None => {
            let (sign, bytes) = as_extended(dag, terms)?;
            [(sign, bytes), (sign, dag.constant(dag.ty(bytes), 1))]
        }
    };
    let ty = dag.ty(a);
    let is_bytes = ty == dag.ty(b) && ty.lane() == Ty::I8 && (ty.min_lanes() == 8 || ty.min_lanes().is_multiple_of(16));
    (is_bytes && support::has_dot(target, first, second)).then_some((Op::Dot(first, second), [a, b]))
}

pub fn partial_sum(target: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, [sums, terms]) = (dag.ty(node), dag.operands(node));
    if !dag.is_legal_type(ty) || !ty.is_int() {
        return None;
    }
    let Op::Dot(first, second) = dag.op(node) else {
        if let Some((op, [a, b])) = as_dot(target, dag, terms).filter(|_| ty.lane_bits() >= 32) {
            return Some(dag.node(op, ty, &[sums, a, b]));
        }
        let (sign, source) = as_extended(dag, terms)?;
        let parts = registers(dag, source).filter(|parts| dag.ty(parts[0]).min_bits() == ty.min_bits())?;
        return parts.into_iter().try_fold(sums, |sums, part| {
            let pairs = add_neighbours(dag, part, sign, ty.lane_bits())?;
            Some(dag.add(sums, pairs))
        });
    };
    let factors = [registers(dag, terms), registers(dag, dag.arg(node, 2))];
    let fits = |parts: &Nodes| dag.ty(parts[0]) == filling(Ty::I8, ty.min_bits()) && ty.lane_bits() >= 32;
    let ([Some(left), Some(right)], true) =
        (&factors, factors.iter().flatten().all(fits) && support::has_dot(target, first, second))
    else {
        return expand::expand(dag, node);
    };
    let (family, left, right) = match (first, second) {
        (Sign::Signed, Sign::Signed) => (op::SDOT_V, left, right),
        (Sign::Unsigned, Sign::Unsigned) => (op::UDOT_V, left, right),
        (Sign::Unsigned, Sign::Signed) => (op::USDOT_V, left, right),
        (Sign::Signed, Sign::Unsigned) => (op::USDOT_V, right, left),
    };
    let words = filling(Ty::I32, ty.min_bits());
    let start = if ty == words { sums } else { dag.constant(words, 0) };
    let total =
        left.iter().zip(right).try_fold(start, |sums, (&a, &b)| row(dag, family, words, words, &[sums, a, b]))?;
    if ty == words {
        return Some(total);
    }
    // So few products of bytes cannot overflow a signed word.
    let pairs = add_neighbours(dag, total, Sign::Signed, 64)?;
    Some(dag.add(sums, pairs))
}

/// The mask is squeezed into a general register, whose trailing zeros are counted.
pub fn first_lane(dag: &mut Dag, node: Node) -> Option<Node> {
    let (mut mask, from) = (dag.arg(node, 0), dag.operand_ty(node));
    if from.min_bits() == 128 {
        let args = [mask, dag.index(4)];
        mask = dag.machine(op::SHRN_I_8B, Ty::I8.by(8), &args);
    }
    let bits = dag.bitcast(mask, Ty::I64);
    let zeros = dag.node_with(Op::TrailingZeros, Ty::I64, &[bits], dag.flags(node) & Flags::NON_ZERO);
    let index = dag.lshr_imm(zeros, (64 / from.min_lanes()).ilog2().into());
    Some(expand::fit(dag, index, dag.ty(node)))
}
