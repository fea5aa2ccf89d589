//! Sums over lanes, in which it does not matter which lane a term goes to.

use sieve_dag::{Dag, Extend, Node, Op, Phase, Reduction, Sign, Ty};

use crate::lanes::{common_narrow, narrowed};

/// The factors of which `terms` is the product, or None for a factor of one, and the dot product that sums them.
fn as_dot(dag: &Dag, terms: Node, sums: Ty) -> Option<(Op, Ty, Node, Option<Node>)> {
    let (signs, narrow, factors) = match (dag.op(terms), dag.args(terms)) {
        (Op::Ext(extend), &[source]) => ([extend.sign()?; 2], dag.ty(source), (terms, None)),
        (Op::Mul, &[left, right]) => match (dag.as_ext(left), dag.as_ext(right)) {
            (Some((one, a)), Some((other, b))) if dag.ty(a) == dag.ty(b) => {
                ([one.sign()?, other.sign()?], dag.ty(a), (left, Some(right)))
            }
            _ => common_narrow(dag, [left, right]).map(|(sign, narrow)| ([sign; 2], narrow, (left, Some(right))))?,
        },
        _ => return None,
    };
    let (op, piece) = (Op::Dot(signs[0], signs[1]), dag.legal_ty(narrow));
    let is_whole = narrow.lane_bits() >= 8 && piece.lane() == narrow.lane() && piece.min_bits() == sums.min_bits();
    (is_whole
        && dag.is_legal_type(sums)
        && dag.target.supports(op, sums, sums)
        && (sums.is_scalable() || 4 * narrow.lane_bits() == sums.lane_bits()))
    .then_some((op, narrow, factors.0, factors.1))
}

/// `partial_sum sums, (mul (ext a), (ext b))` → `dot sums, a, b`. An extension alone is a product with one.
pub fn form_dot_product(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([sums, terms], ty) = (dag.operands(node), dag.ty(node));
    let (op, narrow, left, right) = as_dot(dag, terms, ty).filter(|_| dag.phase == Phase::Early)?;
    let left = narrowed(dag, left, narrow);
    let right = match right {
        Some(right) => narrowed(dag, right, narrow),
        None => dag.constant(narrow, 1),
    };
    Some(dag.node(op, ty, &[sums, left, right]))
}

/// `reduce_add terms` → a reduction of one register of partial sums, if a dot product makes those.
pub fn reduce_through_dot_product(dag: &mut Dag, node: Node) -> Option<Node> {
    let [terms] = dag.as_op(node, Op::Reduce(Reduction::Add)).filter(|_| dag.phase == Phase::Early)?;
    let sums = dag.legal_ty(dag.ty(terms));
    as_dot(dag, terms, sums).filter(|&(.., right)| right.is_some() && sums.lane() == dag.ty(terms).lane())?;
    let zero = dag.constant(sums, 0);
    let partial = dag.node(Op::PartialSum, sums, &[zero, terms]);
    Some(dag.like(node, dag.ty(node), &[partial]))
}

/// A loop's accumulator that takes several registers and is only ever summed → one register of partial sums.
pub fn narrow_accumulator(dag: &mut Dag, node: Node) -> Option<Node> {
    let (wide, &[start, next]) = (dag.ty(node), dag.args(node)) else { return None };
    let sums = (dag.phase == Phase::Early && wide.is_vector() && wide.is_int()).then(|| dag.legal_ty(wide))?;
    let is_split = sums.lane() == wide.lane()
        && sums.is_vector()
        && sums.min_lanes() < wide.min_lanes()
        && wide.min_lanes() % sums.min_lanes() == 0;
    (is_split
        && dag.op(next) == Op::Add
        && dag.only_user(node) == Some(next)
        && dag.use_count(next) == 2
        && dag.is_zero(start))
    .then_some(())?;
    let total = dag.users(next).find(|&user| dag.op(user) == Op::Reduce(Reduction::Add))?;
    let [_, terms] = dag.commuted(next).into_iter().find(|&[own, _]| own == node)?;
    let is_extended =
        |value: Node| matches!(dag.op(value), Op::Ext(Extend::Zero | Extend::Sign) | Op::Mul | Op::Abs | Op::Select);
    (is_extended(terms) && dag.target.supports(Op::Dot(Sign::Unsigned, Sign::Unsigned), sums, sums)).then_some(())?;
    let phi = dag.phi(dag.block(node)?, sums);
    let (zero, partial) =
        (dag.at(start, |dag| dag.constant(sums, 0)), dag.at(next, |dag| dag.node(Op::PartialSum, sums, &[phi, terms])));
    dag.set_args(phi, &[zero, partial]);
    dag.set_arg(total, 0, partial);
    dag.set_args(node, &[start, start]);
    Some(node)
}
