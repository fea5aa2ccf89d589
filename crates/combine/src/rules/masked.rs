//! Masked loads and stores.

use sieve_dag::{Dag, Node, Op, Phase, Ty};

use super::compare::as_inverse;
use super::memory::WINDOW;
use super::select::in_lanes_of;

/// An access to all lanes → a plain one. An access to none → zeros, or nothing.
pub fn resolve_constant_mask(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, mem, args) = (dag.ty(node), dag.op(node).mem()?, dag.arg_list(node));
    let (&mask, args) = args.split_last().filter(|_| dag.phase == Phase::Early)?;
    match (dag.as_const(mask)?, ty == Ty::NONE) {
        (0, false) => Some(dag.constant(ty, 0)),
        (0, true) => {
            dag.remove(node);
            Some(node)
        }
        (_, is_store) => Some(dag.node(if is_store { Op::Store(mem) } else { Op::Load(mem) }, ty, args)),
    }
}

/// A masked store needs its value in the active lanes only.
pub fn store_active_lanes(dag: &mut Dag, node: Node) -> Option<Node> {
    let [value, _, mask] = dag.operands(node);
    let simpler = in_lanes_of(dag, value, mask)?;
    dag.set_arg(node, 0, simpler);
    Some(node)
}

/// The lanes that are in exactly one of two masks, if none is in both. None inside means all lanes.
fn exclusive_union(dag: &Dag, one: Node, other: Node) -> Option<Option<Node>> {
    let are_opposite = |one: Node, other: Node| {
        let are_inverse_tests =
            dag.as_cmp(one).zip(dag.as_cmp(other)).is_some_and(|((cond, a, b), its)| (cond.inverse(), a, b) == its);
        as_inverse(dag, one) == Some(other) || as_inverse(dag, other) == Some(one) || are_inverse_tests
    };
    if are_opposite(one, other) {
        return Some(None);
    }
    (dag.op(one) == Op::And && dag.op(other) == Op::And).then_some(())?;
    let shared = |[common, rest]: [Node; 2]| {
        dag.commuted(other)
            .iter()
            .any(|&[its, its_rest]| its == common && are_opposite(rest, its_rest))
            .then_some(common)
    };
    dag.commuted(one).into_iter().find_map(shared).map(Some)
}

/// Two stores to one address under opposite masks → one store of a select.
pub fn merge_opposite_stores(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([value, address, mask], mem) = (dag.operands(node), dag.op(node).mem()?);
    let earlier = dag.chain_before(node, WINDOW).next().filter(|_| dag.phase == Phase::Early)?;
    let Op::MaskedStore(its_mem) = dag.op(earlier) else { return None };
    let [its_value, its_address, its_mask] = dag.operands(earlier);
    let is_alike = its_address == address && its_mem.ty == mem.ty && dag.ty(its_value) == dag.ty(value);
    let union = exclusive_union(dag, its_mask, mask).filter(|_| is_alike)?;
    let (both, union) =
        (dag.select(its_mask, its_value, value), union.unwrap_or_else(|| dag.truth(dag.ty(mask), true)));
    let store = dag.node(Op::MaskedStore(mem), Ty::NONE, &[both, address, union]);
    dag.remove(earlier);
    Some(store)
}
