//! Fixed vectors a lane at a time.

use super::{memory, stack, vector};
use crate::legalise::{is_comparison, refuse};
use crate::{ANY_LANE, Dag, Extend, Half, Node, Nodes, Op, Sign, Ty};

/// One lane, in its own type.
pub fn lane(dag: &mut Dag, vector: Node, index: u32) -> Node {
    let index = dag.index(index.into());
    dag.node(Op::ExtractLane, dag.ty(vector).lane(), &[vector, index])
}

/// A scalar that goes into or comes out of a lane, as a `ty`.
pub fn fit(dag: &mut Dag, scalar: Node, ty: Ty) -> Node {
    dag.resize(scalar, ty, Extend::Any)
}

/// `value` in the first lanes of a `ty`.
pub fn pad(dag: &mut Dag, value: Node, ty: Ty) -> Node {
    let nothing = dag.undef(ty);
    dag.node(Op::InsertSubvector(0), ty, &[nothing, value])
}

/// The mask of those lanes of `shape` that a padded `ty` takes up.
pub fn first_lanes(dag: &mut Dag, ty: Ty, shape: Ty) -> Node {
    let mask = shape.as_mask();
    if !shape.is_scalable() {
        let lanes: Vec<i64> = (0..shape.min_lanes()).map(|lane| -i64::from(lane < ty.min_lanes())).collect();
        return dag.constant_vector(mask, &lanes);
    }
    if !ty.is_scalable() && dag.vscale.max * shape.min_lanes() == ty.min_lanes() {
        return dag.truth(mask, true);
    }
    let (zero, count) = (dag.index(0), dag.size(dag.pointer, ty.lane_count()));
    dag.node(Op::LanesBelow(Sign::Unsigned), mask, &[zero, count])
}

/// For an operation on fixed vectors that only moves lanes: which lane of its operands, end to end, goes to `place`.
pub(super) fn source_lane(dag: &Dag, node: Node, place: u32) -> Option<i32> {
    let (length, operands) = (dag.operand_ty(node).min_lanes(), dag.args(node).len() as u32);
    Some(match dag.op(node) {
        Op::Shuffle(mask) => return Some(dag.shuffle_lanes(mask)[place as usize]),
        Op::Concat | Op::Narrow | Op::ExtendHalf(_, Half::Low) => place,
        Op::ExtendHalf(_, Half::High) => place + length / 2,
        Op::ExtractSubvector(start) => start + place,
        Op::InsertSubvector(start) => match place.checked_sub(start) {
            Some(within) if within < dag.ty(dag.arg(node, 1)).min_lanes() => length + within,
            _ => place,
        },
        Op::Reverse => length - 1 - place,
        Op::Splice(start) => place + if start < 0 { length.wrapping_add_signed(start) } else { start as u32 },
        Op::Interleave(nth) => {
            let place = u32::from(nth) * length + place;
            place % operands * length + place / operands
        }
        Op::Deinterleave(nth) => place * operands + u32::from(nth),
        _ => return None,
    } as i32)
}

pub(super) fn by_lanes(dag: &mut Dag, node: Node) -> Node {
    let (op, ty, args) = (dag.op(node), dag.ty(node), dag.arg_list(node));
    let is_short_extract = matches!(op, Op::ExtractSubvector(start) if !ty.is_scalable() && start + ty.min_lanes() <= dag.operand_ty(node).min_lanes());
    if (ty.is_scalable() || args.iter().any(|&arg| dag.ty(arg).is_scalable())) && !is_short_extract {
        return stack::expand(dag, node)
            .unwrap_or_else(|| refuse(dag, node, &format!("the operation {} on a scalable vector", name(op))));
    }
    match op {
        _ if op.mem().is_some() => return memory::by_lanes(dag, node),
        Op::Reduce(reduction) | Op::ReduceInOrder(reduction) => {
            let vector = args[args.len() - 1];
            let (mut terms, flags) = (Nodes::from_slice(&args[..args.len() - 1]), dag.flags(node));
            terms.extend((0..dag.ty(vector).min_lanes()).map(|index| lane(dag, vector, index)));
            let total =
                terms.into_iter().reduce(|sum, term| dag.node_with(reduction.op(), dag.ty(term), &[sum, term], flags));
            return fit(dag, total.unwrap_or(vector), ty);
        }
        _ if op.is_lanewise() || source_lane(dag, node, 0).is_some() => {}
        _ => {
            let expansion = vector::expand(dag, node).or_else(|| stack::expand(dag, node));
            return expansion.unwrap_or_else(|| refuse(dag, node, &format!("the operation {}", name(op))));
        }
    }
    let lanes = (0..ty.min_lanes())
        .map(|place| if op.is_lanewise() { compute_lane(dag, node, place) } else { move_lane(dag, node, place) });
    let lanes: Nodes = lanes.collect();
    dag.node(Op::BuildVector, ty, &lanes)
}

/// The operation's name, without the details of an access.
fn name(op: Op) -> String {
    let text = format!("{op:?}");
    if op.mem().is_some() { text.split('(').next().unwrap_or_default().to_owned() } else { text }
}

fn compute_lane(dag: &mut Dag, node: Node, place: u32) -> Node {
    let (op, ty, mut args) = (dag.op(node), dag.ty(node).lane(), dag.arg_list(node));
    for (index, arg) in args.iter_mut().enumerate() {
        if dag.ty(*arg).is_vector() {
            let scalar = lane(dag, *arg, place);
            *arg = if (op, index) == (Op::Select, 0) { fit(dag, scalar, Ty::I1) } else { scalar };
        }
    }
    if is_comparison(op) {
        let truth = dag.like(node, Ty::I1, &args);
        return dag.resize(truth, ty, Extend::Sign);
    }
    dag.like(node, ty, &args)
}

fn move_lane(dag: &mut Dag, node: Node, place: u32) -> Node {
    let (ty, length) = (dag.ty(node).lane(), dag.operand_ty(node).min_lanes());
    let source = source_lane(dag, node, place).filter(|&source| source != ANY_LANE).map(|source| source as u32);
    let Some((&vector, source)) =
        source.and_then(|source| dag.args(node).get((source / length) as usize).zip(Some(source)))
    else {
        return dag.undef(ty);
    };
    let scalar = lane(dag, vector, source % length);
    dag.resize(scalar, ty, if let Op::ExtendHalf(extend, _) = dag.op(node) { extend } else { Extend::Any })
}
