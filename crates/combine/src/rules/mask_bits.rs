//! Masks on a target that keeps them as lanes of all ones or zeros, where gathering their bits is costly.

use sieve_dag::{Cond, Dag, Extend, Flags, Node, Op, Phase, Reduction, Ty};

use crate::lanes::has_predicates;

/// The mask whose lanes are the bits of an integer, from the lowest up, with zeros above.
fn as_mask_bits(dag: &Dag, value: Node) -> Option<Node> {
    let bits = dag.as_op(value, Op::Ext(Extend::Zero)).map_or(value, |[narrow]| narrow);
    let [mask] = dag.as_op(bits, Op::Bitcast).filter(|_| dag.phase == Phase::Early && !dag.is_big_endian)?;
    let ty = dag.ty(mask);
    (ty.is_mask() && dag.ty(bits).is_scalar_int() && dag.legal_ty(ty).is_vector() && !has_predicates(dag, ty))
        .then_some(mask)
}

/// Whether each user of a mask's bits asks something that can be asked of the mask.
fn is_only_asked(dag: &Dag, bits: Node) -> bool {
    let is_question = |user: Node| match dag.op(user) {
        Op::Cmp(cond) => cond.is_equality() && matches!(dag.as_const(dag.arg(user, 1)), Some(0 | -1)),
        op => matches!(op, Op::TrailingZeros | Op::Popcount),
    };
    dag.use_count(bits) <= 4 && dag.users(bits).all(is_question)
}

/// `cmp ne (bitcast mask), 0` → `reduce_or mask`, and `cmp eq (bitcast mask), -1` → `reduce_and mask`.
pub fn test_mask_bits(dag: &mut Dag, node: Node) -> Option<Node> {
    let (cond, bits, other) = dag.as_cmp(node).filter(|(cond, ..)| cond.is_equality())?;
    let mask = as_mask_bits(dag, bits).filter(|_| is_only_asked(dag, bits))?;
    let (reduction, holds) = match dag.as_const(other)? {
        0 => (Reduction::Or, Cond::Ne),
        -1 if dag.op(bits) == Op::Bitcast => (Reduction::And, Cond::Eq),
        _ => return None,
    };
    let answer = dag.node(Op::Reduce(reduction), Ty::I1, &[mask]);
    Some(if cond == holds { answer } else { dag.not(answer) })
}

/// `trailing_zeros (bitcast mask)` → `first_lane mask`, and `popcount (bitcast mask)` → `count_lanes mask`.
pub fn count_mask_bits(dag: &mut Dag, node: Node) -> Option<Node> {
    let (bits, ty) = (dag.arg(node, 0), dag.ty(node));
    let inverted = dag.as_not(bits).filter(|&inner| dag.op(inner) == Op::Bitcast);
    let source = inverted.unwrap_or(bits);
    let mask = as_mask_bits(dag, source)?;
    let op = match dag.op(node) {
        Op::Popcount => Op::CountLanes,
        _ if inverted.is_none() && !is_only_asked(dag, bits) => return None,
        _ if dag.op(source) == Op::Bitcast || dag.has(node, Flags::NON_ZERO) => Op::FirstLane,
        _ => return None,
    };
    let mask = if inverted.is_some() { dag.not(mask) } else { mask };
    let count = dag.node(op, Ty::I32, &[mask]);
    Some(dag.resize(count, ty, Extend::Zero))
}

/// `add x, (zext mask)` → `sub x, (sext mask)`, and the reverse for a subtraction.
pub fn add_mask(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, adds) = (dag.ty(node), dag.op(node) == Op::Add);
    let as_term = |[value, term]: [Node; 2]| {
        let [mask] = dag.as_single(term, Op::Ext(Extend::Zero))?;
        dag.ty(mask).is_mask().then_some((value, mask))
    };
    let (value, mask) = dag.commuted(node).into_iter().take(1 + usize::from(adds)).find_map(as_term)?;
    (dag.legal_ty(ty).is_vector() && !has_predicates(dag, ty)).then(|| {
        let negated = dag.resize(mask, ty, Extend::Sign);
        dag.binary(if adds { Op::Sub } else { Op::Add }, value, negated)
    })
}
