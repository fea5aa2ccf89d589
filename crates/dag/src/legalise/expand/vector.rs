//! Vector operations in terms of other vector operations.

use super::lanes::{self, fit, lane};
use super::{as_truth, memory, stack};
use crate::legalise::{bitcast, masks, remake};
use crate::{Cond, Dag, Extend, Half, Node, Nodes, Op, Reduction, Sign, Ty};

pub(super) fn expand(dag: &mut Dag, node: Node) -> Option<Node> {
    use Op::*;
    let (op, ty, from, args) = (dag.op(node), dag.ty(node), dag.operand_ty(node), dag.arg_list(node));
    Some(match op {
        Select => return select(dag, node),
        Ext(extend) if from.is_mask() => {
            let (set, clear) = (dag.constant(ty, if extend == Extend::Zero { 1 } else { -1 }), dag.constant(ty, 0));
            dag.is_legal_type(ty).then(|| dag.select(args[0], set, clear))?
        }
        Trunc if ty.is_mask() => {
            let bit = dag.and_imm(args[0], 1);
            dag.cmp_imm(Cond::Ne, bit, 0)
        }
        Ext(_) | Trunc => return None,
        Step => step(dag, node)?,
        LanesBelow(sign) => {
            let mask = lanes_below(dag, sign, ty, args[0], args[1]);
            as_truth(dag, mask, node)
        }
        CountLanes | FirstLane => count_lanes(dag, node),
        PartialSum => {
            let add = if ty.is_float() { FAdd } else { Add };
            let part = ty.with_lane(dag.ty(args[1]));
            (0..dag.ty(args[1]).min_lanes() / ty.min_lanes()).fold(args[0], |sums, nth| {
                let terms = dag.part(args[1], part, nth);
                let terms = dag.resize(terms, ty, Extend::Any);
                dag.node_with(add, ty, &[sums, terms], dag.flags(node))
            })
        }
        Dot(first, second) => {
            let wide = dag.ty(args[1]).with_lane(ty);
            let (a, b) = (dag.resize(args[1], wide, first.into()), dag.resize(args[2], wide, second.into()));
            let products = dag.mul(a, b);
            dag.node(PartialSum, ty, &[args[0], products])
        }
        _ if (ty.is_mask() || from.is_mask()) && dag.is_legal_type(if ty.is_mask() { ty } else { from }) => {
            on_lanes(dag, node)
        }
        Reduce(reduction) => reduce_by_halving(dag, node, reduction)?,
        ExtendHalf(extend, half) if !dag.is_legal_type(from) || !dag.is_legal_type(ty) => {
            let part = dag.part(args[0], from.half(), (half == Half::High).into());
            dag.resize(part, ty, extend)
        }
        Narrow if !dag.is_legal_type(from) || !dag.is_legal_type(ty) => {
            let halves = [args[0], args[1]].map(|part| dag.resize(part, ty.half(), Extend::Any));
            dag.concat(&halves)
        }
        Concat if args.len() > 2 && args.len() % 2 == 0 => {
            let halves = [&args[..args.len() / 2], &args[args.len() / 2..]].map(|parts| dag.concat(parts));
            dag.concat(&halves)
        }
        InsertSubvector(start)
            if is_aligned_part(ty, dag.ty(args[1]), start) && dag.target.supports(Concat, ty, dag.ty(args[1])) =>
        {
            insert_by_concat(dag, args[0], args[1], start)
        }
        Interleave(nth) | Deinterleave(nth) if args.len() > 2 && args.len() % 2 == 0 => {
            in_two_rounds(dag, op, nth.into(), &args)
        }
        Interleave(_) | Deinterleave(_) | Reverse | Splice(_) if !ty.is_scalable() => as_shuffles(dag, node)?,
        Splat | BuildVector if !ty.is_scalable() => build(dag, node),
        InsertLane
            if ty.is_scalable()
                || (ty.lane_bits() >= 8
                    && dag.as_const(args[2]).is_none()
                    && dag.is_legal(Cmp(Cond::Eq), ty.as_int())) =>
        {
            let indices = lane_indices(dag, ty);
            let index = fit(dag, args[2], dag.ty(indices).lane());
            let (index, copies) = (dag.splat(dag.ty(indices), index), dag.splat(ty, args[1]));
            let is_here = dag.cmp(Cond::Eq, indices, index);
            dag.select(is_here, copies, args[0])
        }
        _ => return None,
    })
}

pub(super) fn bitcast(dag: &mut Dag, node: Node) -> Node {
    let (ty, value) = (dag.ty(node), dag.arg(node, 0));
    if (ty.is_mask() || dag.ty(value).is_mask()) && !ty.is_scalable() {
        return bitcast::by_pieces(dag, value, ty);
    }
    stack::bitcast_through_stack(dag, value, ty)
}

fn is_aligned_part(whole: Ty, part: Ty, start: u32) -> bool {
    whole.is_scalable() == part.is_scalable()
        && start.is_multiple_of(part.min_lanes())
        && whole.min_lanes().is_multiple_of(part.min_lanes())
}

/// `vector` with one of its aligned parts replaced.
pub(in crate::legalise) fn insert_by_concat(dag: &mut Dag, vector: Node, part: Node, start: u32) -> Node {
    let (ty, count) = (dag.ty(part), dag.ty(part).min_lanes());
    let parts = (0..dag.ty(vector).min_lanes() / count)
        .map(|nth| if nth * count == start { part } else { dag.part(vector, ty, nth) });
    let parts: Nodes = parts.collect();
    dag.concat(&parts)
}

/// Each lane's own index, in lanes as wide as those of `ty` if that is enough.
pub(super) fn lane_indices(dag: &mut Dag, ty: Ty) -> Node {
    let most = ty.min_lanes() * if ty.is_scalable() { dag.vscale.max } else { 1 };
    let needed = (most + 1).next_power_of_two().ilog2().next_power_of_two();
    let indices = ty.with_int_lanes(dag.legal_ty(ty).lane_bits().min(64).max(needed).max(8));
    let (zero, one) = (dag.constant(indices.lane(), 0), dag.constant(indices.lane(), 1));
    dag.node(Op::Step, indices, &[zero, one])
}

fn select(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, [condition, if_true, if_false]) = (dag.ty(node), dag.operands(node));
    if !dag.ty(condition).is_vector() {
        let holds = if dag.ty(condition) == Ty::I1 { condition } else { dag.cmp_imm(Cond::Ne, condition, 0) };
        let lanes = if dag.is_legal_type(ty.as_mask()) { ty.as_mask() } else { ty.as_int() };
        let holds = dag.resize(holds, lanes.lane(), Extend::Sign);
        let mask = dag.splat(lanes, holds);
        return Some(remake(dag, node, ty, &[mask, if_true, if_false]));
    }
    (dag.ty(condition) == ty.as_int()).then(|| {
        let [set, clear] = [if_true, if_false].map(|value| dag.bitcast(value, ty.as_int()));
        let inverse = dag.not(condition);
        let (set, clear) = (dag.and(set, condition), dag.and(clear, inverse));
        let merged = dag.or(set, clear);
        dag.bitcast(merged, ty)
    })
}

/// An operation on mask registers, done on vectors with a lane for each bit.
fn on_lanes(dag: &mut Dag, node: Node) -> Node {
    let (op, ty, mut args) = (dag.op(node), dag.ty(node), dag.arg_list(node));
    let longest = args.iter().map(|&arg| dag.ty(arg)).chain([ty]).map(Ty::min_lanes).max().unwrap_or(1);
    let lane = Ty::int((128 / longest.next_power_of_two()).clamp(8, dag.pointer.lane_bits()));
    let scalars = if op == Op::InsertLane {
        1..2
    } else if op == Op::ExtractLane {
        0..0
    } else {
        0..args.len()
    };
    for (index, arg) in args.iter_mut().enumerate() {
        if dag.ty(*arg).is_mask() || scalars.contains(&index) {
            let bits = dag.resize(*arg, dag.ty(*arg).as_mask(), Extend::Any);
            *arg = dag.resize(bits, dag.ty(*arg).with_lane(lane), Extend::Sign);
        }
    }
    let op = if let Op::Reduce(reduction) = op { Op::Reduce(masks::reduction_of_mask(reduction)) } else { op };
    let lanes = dag.node(op, ty.with_lane(lane), &args);
    if ty.is_vector() { dag.cmp_imm(Cond::Ne, lanes, 0) } else { fit(dag, lanes, ty) }
}

fn step(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, [start, stride]) = (dag.ty(node), dag.operands(node));
    if ty.is_mask() {
        let [start, stride] = [start, stride].map(|scalar| fit(dag, scalar, Ty::I8));
        let bytes = dag.node(Op::Step, ty.with_int_lanes(8), &[start, stride]);
        return Some(dag.resize(bytes, ty, Extend::Any));
    }
    let indices: Vec<i64> = (0..ty.fixed_lanes()?.into()).collect();
    let (indices, start, stride) = (dag.constant_vector(ty, &indices), dag.splat(ty, start), dag.splat(ty, stride));
    let distances = dag.mul(stride, indices);
    Some(dag.add(distances, start))
}

fn lanes_below(dag: &mut Dag, sign: Sign, ty: Ty, base: Node, limit: Node) -> Node {
    let scalar = dag.ty(base);
    let (is_open, distance, zero) =
        (dag.cmp(Cond::less(sign), base, limit), dag.sub(limit, base), dag.constant(scalar, 0));
    let remaining = dag.select(is_open, distance, zero);
    let remaining = dag.resize(remaining, Ty::int(scalar.lane_bits().max(32)), Extend::Zero);
    let lanes = dag.size(dag.ty(remaining), ty.lane_count());
    let count = dag.binary(Op::Min(Sign::Unsigned), remaining, lanes);
    let op = Op::LanesBelow(Sign::Unsigned);
    if scalar != dag.pointer && dag.is_legal_type(ty) && dag.target.supports(op, ty, dag.pointer) {
        let (zero, count) = (dag.index(0), dag.resize(count, dag.pointer, Extend::Zero));
        return dag.node(op, ty, &[zero, count]);
    }
    let indices = lane_indices(dag, ty);
    let count = dag.resize(count, dag.ty(indices).lane(), Extend::Zero);
    let counts = dag.splat(dag.ty(indices), count);
    dag.cmp(Cond::Ult, indices, counts)
}

fn count_lanes(dag: &mut Dag, node: Node) -> Node {
    let from = dag.operand_ty(node);
    let (mask, indices) = (dag.resize(dag.arg(node, 0), from.as_mask(), Extend::Any), lane_indices(dag, from));
    let ty = dag.ty(indices);
    let (reduction, terms) = if dag.op(node) == Op::CountLanes {
        (Reduction::Add, dag.resize(mask, ty, Extend::Zero))
    } else {
        let length = dag.size(ty.lane(), from.lane_count());
        let lengths = dag.splat(ty, length);
        (Reduction::Min(Sign::Unsigned), dag.select(mask, indices, lengths))
    };
    let count = dag.node(Op::Reduce(reduction), ty.lane(), &[terms]);
    dag.resize(count, dag.ty(node), Extend::Zero)
}

fn reduce_by_halving(dag: &mut Dag, node: Node, reduction: Reduction) -> Option<Node> {
    let (ty, mut vector, flags) = (dag.ty(node), dag.arg(node, 0), dag.flags(node));
    let from = dag.ty(vector);
    if from.is_scalable() {
        // Each round halves the lanes that matter, until the longest vector has one left.
        let filler = dag.reduction_identity(reduction, from);
        for _ in 0..(from.min_lanes() * dag.vscale.max).next_power_of_two().ilog2() {
            let halves = [0, 1].map(|nth| dag.node(Op::Deinterleave(nth), from, &[vector, filler]));
            vector = dag.node_with(reduction.op(), from, &halves, flags);
        }
        let total = lane(dag, vector, 0);
        return Some(fit(dag, total, ty));
    }
    (from.min_lanes() > 2 && dag.is_legal(reduction.op(), from.half())).then(|| {
        let halves = [0, 1].map(|nth| dag.part(vector, from.half(), nth));
        let merged = dag.node_with(reduction.op(), from.half(), &halves, flags);
        dag.like(node, ty, &[merged])
    })
}

/// An interleaving of an even number of vectors, or its reverse, by way of those of two and of half as many.
fn in_two_rounds(dag: &mut Dag, op: Op, nth: usize, args: &[Node]) -> Node {
    let ty = dag.ty(args[0]);
    if matches!(op, Op::Interleave(_)) {
        let halves = [0, 1].map(|parity| {
            let every_other: Nodes = args.iter().copied().skip(parity).step_by(2).collect();
            dag.node(Op::Interleave((nth / 2) as u8), ty, &every_other)
        });
        return dag.node(Op::Interleave((nth % 2) as u8), ty, &halves);
    }
    let every_other: Nodes = args.chunks(2).map(|pair| dag.node(Op::Deinterleave((nth % 2) as u8), ty, pair)).collect();
    dag.node(Op::Deinterleave((nth / 2) as u8), ty, &every_other)
}

/// A permutation of fixed vectors as one shuffle for each operand after the first.
fn as_shuffles(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, args) = (dag.ty(node), dag.arg_list(node));
    let length = ty.min_lanes() as i32;
    let sources: Vec<i32> =
        (0..ty.min_lanes()).map(|place| lanes::source_lane(dag, node, place)).collect::<Option<_>>()?;
    let second = args.get(1).copied().unwrap_or_else(|| dag.undef(ty));
    let lanes: Vec<i32> =
        sources.iter().map(|&source| if source < 2 * length { source } else { crate::ANY_LANE }).collect();
    let mut result = dag.shuffle(args[0], second, &lanes);
    for (nth, &operand) in (2..).zip(args.iter().skip(2)) {
        let pick =
            |(place, &source): (i32, &i32)| if source / length == nth { length + source % length } else { place };
        result = dag.shuffle(result, operand, &(0..).zip(&sources).map(pick).collect::<Vec<_>>());
    }
    Some(result)
}

fn build(dag: &mut Dag, node: Node) -> Node {
    let (ty, args) = (dag.ty(node), dag.arg_list(node));
    if dag.is_constant(node) && dag.is_legal_type(ty) {
        return memory::pool_load(dag, node);
    }
    let scalars = (0..ty.min_lanes()).zip(args.into_iter().cycle());
    scalars.fold(dag.undef(ty), |vector, (place, scalar)| dag.insert_lane(vector, scalar, place))
}
