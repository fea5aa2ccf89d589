//! Floating point. Only a contraction, which its flags allow, changes a result.

use sieve_dag::{Dag, Flags, Node, Op, Phase};

/// `fadd (fmul a, b), c` → `fma a, b, c`, if both may be contracted. So for a subtraction.
pub fn fuse_multiply_add(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, flags, is_sub) = (dag.ty(node), dag.flags(node), dag.op(node) == Op::FSub);
    (flags.contains(Flags::CONTRACT) && dag.phase < Phase::Legal && dag.is_legal(Op::Fma, ty)).then_some(())?;
    let is_product = |value: Node| {
        dag.as_single::<2>(value, Op::FMul).is_some()
            && dag.has(value, Flags::CONTRACT)
            && dag.block(value) == dag.block(node)
    };
    // Every target subtracts a product in one instruction, and not all subtract an addend.
    let side = [usize::from(is_sub), usize::from(!is_sub)].into_iter().find(|&side| is_product(dag.arg(node, side)))?;
    let ([mut left, right], mut addend) = (dag.operands(dag.arg(node, side)), dag.arg(node, 1 - side));
    if is_sub {
        let negated = if side == 0 { &mut addend } else { &mut left };
        *negated = dag.unary(Op::FNeg, *negated);
    }
    Some(dag.node_with(Op::Fma, ty, &[left, right, addend], flags))
}

/// `fadd x, (fneg y)` → `fsub x, y`, and `fsub x, (fneg y)` → `fadd x, y`.
pub fn add_negated_float(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([left, right], ty) = (dag.operands(node), dag.ty(node));
    let [negated] = dag.as_op(right, Op::FNeg).filter(|_| dag.phase == Phase::Early)?;
    Some(dag.node_with(
        if dag.op(node) == Op::FAdd { Op::FSub } else { Op::FAdd },
        ty,
        &[left, negated],
        dag.flags(node),
    ))
}

/// `fmul x, 2.0` → `fadd x, x`. In every format, two has the top bit of the exponent and no other.
pub fn double_by_adding(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([value, factor], ty) = (dag.operands(node), dag.ty(node));
    (dag.phase == Phase::Early && dag.as_power_of_two(factor)? == ty.lane_bits() - 2)
        .then(|| dag.node_with(Op::FAdd, ty, &[value, value], dag.flags(node)))
}

/// `fneg (fneg x)` → `x`.
pub fn cancel_negations(dag: &mut Dag, node: Node) -> Option<Node> {
    dag.as_op(dag.arg(node, 0), Op::FNeg).map(|[value]| value)
}
