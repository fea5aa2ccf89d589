//! Operations on 64- and 128-bit vectors that NEON lacks, done in the first lanes of an SVE register.

use sieve_dag::{Cond, Dag, Extend, Kind, Node, Nodes, Op, Reduction, Ty};

use super::{GRANULE, first_lanes, packed};
use crate::{Subtarget, feature};

pub fn supports(t: &Subtarget, op: Op, result: Ty, operand: Ty) -> bool {
    t.has(feature::SVE)
        && match op {
            Op::MaskedLoad(mem) | Op::MaskedStore(mem) | Op::Gather(_, mem) | Op::Scatter(_, mem) => {
                matches!(mem.ty.lane_bits(), 8 | 16 | 32 | 64)
            }
            Op::Mul | Op::Min(_) | Op::Max(_) | Op::AbsDiff(_) | Op::LeadingZeros => result.lane_bits() == 64,
            Op::MulHigh(_) | Op::Div(_) => true,
            Op::Reduce(Reduction::Min(_) | Reduction::Max(_)) => operand.lane_bits() == 64,
            _ => false,
        }
}

pub fn lower(t: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty) = (dag.op(node), dag.ty(node));
    if !supports(t, op, ty, dag.ty(*dag.args(node).first()?)) {
        return None;
    }
    if op.mem().is_some() {
        return access(dag, node);
    }
    let mut args: Nodes = dag.arg_list(node).iter().map(|&arg| scalable(dag, arg)).collect();
    if let Op::Reduce(how) = op {
        let (lanes, whole) = (dag.operand_ty(node).min_lanes(), dag.ty(args[0]));
        let (live, identity) = (first_lanes(dag, whole, lanes), dag.reduction_identity(how, whole));
        args[0] = dag.select(live, args[0], identity);
        return Some(dag.like(node, ty, &args));
    }
    let result = dag.like(node, dag.ty(args[0]), &args);
    Some(dag.reinterpret(result, ty))
}

fn scalable(dag: &mut Dag, vector: Node) -> Node {
    let ty = packed(dag.ty(vector).lane());
    match dag.as_splat(vector) {
        Some(scalar) => dag.splat(ty, scalar),
        None => dag.reinterpret(vector, ty),
    }
}

/// A predicate for the lanes that are set in a vector of all-ones and all-zeros lanes, and for none beyond them.
fn predicate(dag: &mut Dag, mask: Node) -> Node {
    let ty = dag.ty(mask);
    let live = first_lanes(dag, packed(ty.lane()), ty.min_lanes());
    let set = match dag.op(mask) {
        _ if dag.is_all_ones(mask) => return live,
        Op::Cmp(_) | Op::FCmp(_)
            if dag.has_one_use(mask) && !dag.is_pinned(mask) && dag.operand_ty(mask).kind() != Kind::BFloat =>
        {
            let args = dag.operands::<2>(mask).map(|arg| scalable(dag, arg));
            dag.like(mask, dag.ty(live), &args)
        }
        _ => {
            let lanes = scalable(dag, mask);
            dag.cmp_imm(Cond::Ne, lanes, 0)
        }
    };
    dag.and(live, set)
}

fn access(dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, mut args) = (dag.op(node), dag.arg_list(node));
    let (mem, last) = (op.mem()?, args.len() - 1);
    let ty = if op.is_load() { dag.ty(node) } else { dag.ty(args[0]) };
    // Data and offsets must have lanes of one width.
    let offsets = matches!(op, Op::Gather(..) | Op::Scatter(..)).then_some(last - 1);
    let wide = ty.with_int_lanes(offsets.map_or(0, |at| dag.ty(args[at]).lane_bits()).max(ty.lane_bits()));
    let widened = |dag: &mut Dag, value: Node| {
        let bits = dag.reinterpret(value, dag.ty(value).as_int());
        let bits = dag.resize(bits, wide, Extend::Any);
        scalable(dag, bits)
    };
    for at in offsets.into_iter().chain((!op.is_load()).then_some(0)) {
        args[at] = widened(dag, args[at]);
    }
    let mask = dag.resize(args[last], wide, Extend::Sign);
    args[last] = predicate(dag, mask);
    let op = op.with_mem(mem.with_ty(Ty::int(mem.ty.lane_bits()).by_scalable(GRANULE / wide.lane_bits())));
    if !op.is_load() {
        return Some(dag.node(op, Ty::NONE, &args));
    }
    let loaded = dag.node(op, packed(wide.lane()), &args);
    let loaded = dag.reinterpret(loaded, wide);
    let loaded = dag.resize(loaded, ty.as_int(), Extend::Any);
    Some(dag.reinterpret(loaded, ty))
}
