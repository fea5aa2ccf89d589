//! Selects, and the logic of masks.

use sieve_dag::{Dag, Extend, Flags, Node, Op, Phase};

use super::compare::as_inverse;
use crate::lanes::{has_predicates, is_within, is_zero_outside};

const DEPTH: u32 = 4;

/// `select (not c), a, b` → `select c, b, a`.
pub fn select_on_inverse(dag: &mut Dag, node: Node) -> Option<Node> {
    let [condition, yes, no] = dag.operands(node);
    let opposite = as_inverse(dag, condition)?;
    Some(dag.like(node, dag.ty(node), &[opposite, no, yes]))
}

/// A select between truth values, one of them constant, → logic. One between one and zero → an extension.
pub fn select_of_truths(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([condition, yes, no], ty) = (dag.operands(node), dag.ty(node));
    if dag.phase != Phase::Early || !ty.is_int() || dag.ty(condition) != ty.as_mask() {
        return None;
    }
    match (dag.as_const(yes), dag.as_const(no), ty.lane_bits()) {
        (_, Some(0), 1) => Some(dag.and(condition, yes)),
        (Some(-1), _, 1) => Some(dag.or(condition, no)),
        (Some(0), _, 1) | (_, Some(-1), 1) => {
            let opposite = dag.not(condition);
            Some(if dag.is_zero(yes) { dag.and(opposite, no) } else { dag.or(opposite, yes) })
        }
        (Some(1), Some(0), _) => Some(dag.resize(condition, ty, Extend::Zero)),
        (Some(-1), Some(0), _) => Some(dag.resize(condition, ty, Extend::Sign)),
        _ => None,
    }
}

/// `select mask, x, 0` → `x`, if `x` is zero outside the mask already, as after a masked load.
pub fn select_zeroed_lanes(dag: &mut Dag, node: Node) -> Option<Node> {
    let [mask, value, zero] = dag.operands(node);
    (dag.ty(mask).is_vector() && dag.is_zero(zero) && is_zero_outside(dag, value, mask)).then_some(value)
}

/// `select mask, (ext x), 0` → `ext (select mask, x, 0)`, also under a product, if the wide type takes several registers.
pub fn select_before_extension(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([mask, value, zero], ty) = (dag.operands(node), dag.ty(node));
    let is_split =
        dag.phase == Phase::Early && dag.ty(mask).is_vector() && dag.legal_ty(ty).min_lanes() < ty.min_lanes();
    (is_split && dag.is_zero(zero) && dag.has_one_use(value)).then_some(())?;
    let [factor, other] =
        if dag.op(value) == Op::Mul { dag.operands::<2>(value).map(Some) } else { [Some(value), None] };
    let (extend, narrow) =
        dag.as_ext(factor?).filter(|&(extend, _)| extend != Extend::Any && dag.has_one_use(factor.unwrap_or(value)))?;
    let zero = dag.constant(dag.ty(narrow), 0);
    let narrow = dag.select(mask, narrow, zero);
    let wide = dag.resize(narrow, ty, extend);
    Some(other.map_or(wide, |other| dag.mul(wide, other)))
}

/// A cheaper node that agrees with `value` in the lanes of `mask`.
pub fn in_lanes_of(dag: &mut Dag, value: Node, mask: Node) -> Option<Node> {
    fn simplify(dag: &mut Dag, value: Node, mask: Node, depth: u32) -> Option<Node> {
        if let Some([_, chosen, _]) = dag.as_op(value, Op::Select).filter(|&[own, _, _]| is_within(dag, mask, own)) {
            return Some(chosen);
        }
        // A mask that is confined already serves as well, and may leave the wider one with no other user.
        if let Some([own, yes, no]) =
            dag.as_single(value, Op::Select).filter(|&[own, _, _]| dag.ty(own) == dag.ty(mask))
            && has_predicates(dag, dag.ty(value))
            && let Some(confined) =
                [[mask, own], [own, mask]].iter().find_map(|args| dag.find(Op::And, dag.ty(mask), args))
        {
            return Some(dag.select(confined, yes, no));
        }
        let is_private = dag.has_one_use(value)
            && dag.op(value).is_lanewise()
            && !dag.is_pinned(value)
            && dag.block(value) == Some(dag.cursor.block);
        (depth > 0 && is_private && dag.ty(value).is_vector() && dag.op(value) != Op::Freeze).then_some(())?;
        let mut args = dag.arg_list(value);
        let (index, simpler) =
            (0..args.len()).find_map(|index| Some((index, simplify(dag, args[index], mask, depth - 1)?)))?;
        args[index] = simpler;
        Some(dag.node_with(dag.op(value), dag.ty(value), &args, dag.flags(value) - Flags::INTEGER))
    }
    simplify(dag, value, mask, if dag.ty(mask).is_vector() { DEPTH } else { 0 })
}

/// A select within an arm of another, whose choice the outer one decides, → the arm that it would choose.
pub fn drop_inner_select(dag: &mut Dag, node: Node) -> Option<Node> {
    let [condition, yes, no] = dag.operands(node);
    let inner_no = dag.as_op(no, Op::Select).filter(|&[own, _, _]| own == condition).map(|[_, _, inner]| inner);
    let is_mask = dag.ty(condition).is_mask() || dag.phase == Phase::Early;
    let arms = match inner_no {
        Some(no) => [yes, no],
        None => [is_mask.then(|| in_lanes_of(dag, yes, condition))??, no],
    };
    Some(dag.like(node, dag.ty(node), &[condition, arms[0], arms[1]]))
}

/// `and a, b` → `a`, and `or a, b` → `b`, if `a` lies within `b`.
pub fn absorb_mask(dag: &mut Dag, node: Node) -> Option<Node> {
    let [inner, outer] = dag.commuted(node).into_iter().find(|&[inner, outer]| is_within(dag, inner, outer))?;
    Some(if dag.op(node) == Op::And { inner } else { outer })
}

/// `add x, (select mask, y, 0)` → `select mask, (add x, y), x`, which is one predicated instruction. So for `zext mask`.
pub fn add_under_mask(dag: &mut Dag, node: Node) -> Option<Node> {
    let ty = Some(dag.ty(node)).filter(|&ty| dag.phase == Phase::Typed && has_predicates(dag, ty))?;
    let (sum, mask, addend) =
        dag.commuted(node).into_iter().find_map(|[sum, other]| match (dag.op(other), dag.args(other)) {
            _ if !dag.has_one_use(other) || !dag.operand_ty(other).is_mask() => None,
            (Op::Select, &[mask, addend, zero]) if dag.is_zero(zero) => Some((sum, mask, Some(addend))),
            (Op::Ext(Extend::Zero), &[mask]) => Some((sum, mask, None)),
            _ => None,
        })?;
    let addend = addend.unwrap_or_else(|| dag.constant(ty, 1));
    let added = dag.add(sum, addend);
    Some(dag.select(mask, added, sum))
}
