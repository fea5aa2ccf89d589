//! Chains of extensions, truncations and bitcasts.

use sieve_dag::{Dag, Extend, Node, Op, Phase};

use crate::lanes::narrowed;

/// Vector conversions become single steps when types are legalised, and must stay so.
fn may_convert(dag: &Dag, node: Node) -> bool {
    dag.phase == Phase::Early || !dag.ty(node).is_vector()
}

/// `ext (ext x)` → `ext x`.
pub fn merge_extensions(dag: &mut Dag, node: Node) -> Option<Node> {
    let ((outer, inner_node), ty) = (dag.as_ext(node).filter(|_| may_convert(dag, node))?, dag.ty(node));
    let (inner, value) = dag.as_ext(inner_node)?;
    (outer == inner || outer == Extend::Any || inner == Extend::Zero).then(|| dag.resize(value, ty, inner))
}

/// `ext (trunc x)` → `x` extended within its own register.
pub fn extend_truncation(dag: &mut Dag, node: Node) -> Option<Node> {
    let ((extend, narrow), ty) = (dag.as_ext(node).filter(|_| may_convert(dag, node))?, dag.ty(node));
    let ([value], bits) = (dag.as_op(narrow, Op::Trunc)?, dag.ty(narrow).lane_bits());
    if dag.is_extended(value, bits, extend) {
        return Some(dag.resize(value, ty, extend));
    }
    // A truncation of a scalar to a legal type is free, and an extension from there often is.
    let is_cheaper =
        dag.ty(value) == ty && dag.phase == Phase::Early && ty.is_vector() && bits > 1 && dag.has_one_use(narrow);
    is_cheaper.then(|| dag.extend_low(value, bits, extend))
}

/// `trunc (trunc x)` and `trunc (ext x)` → one conversion.
pub fn merge_truncations(dag: &mut Dag, node: Node) -> Option<Node> {
    let inner = Some(dag.arg(node, 0)).filter(|_| may_convert(dag, node))?;
    let extend = match dag.op(inner) {
        Op::Trunc => Extend::Any,
        Op::Ext(extend) => extend,
        _ => return None,
    };
    Some(dag.resize(dag.arg(inner, 0), dag.ty(node), extend))
}

/// A conversion of a splat → a splat of the conversion.
pub fn cast_splat(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, vector) = (dag.ty(node), dag.arg(node, 0));
    let scalar = dag.as_splat(vector).filter(|_| dag.phase == Phase::Early && !ty.is_mask())?;
    let Op::Ext(extend) = dag.op(node) else { return Some(narrowed(dag, vector, ty)) };
    let scalar = dag.resize(scalar, dag.ty(vector).lane(), Extend::Any);
    let scalar = dag.resize(scalar, ty.lane(), extend);
    Some(dag.splat(ty, scalar))
}

/// `bitcast (bitcast x)` → `bitcast x`.
pub fn merge_bitcasts(dag: &mut Dag, node: Node) -> Option<Node> {
    let [value] = dag.as_op(dag.arg(node, 0), Op::Bitcast).filter(|_| dag.phase == Phase::Early)?;
    Some(dag.bitcast(value, dag.ty(node)))
}
