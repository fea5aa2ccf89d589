//! SVE's own combines.

use sieve_dag::{Dag, Node, Op, Rule, Sign, Ty, rules};

use super::{Access, Own};
use crate::Subtarget;

pub fn rules(_: &Subtarget, op: Op, ty: Ty) -> &'static [Rule] {
    match op {
        _ if !ty.is_scalable() => &[],
        Op::Reinterpret if ty.is_mask() => rules![mask_from_bytes],
        Op::SignExtendLow(_) => rules![sign_extend_special_load],
        _ => &[],
    }
}

/// A mask with lanes at least as wide sees none of the padding that `ToBytes` cleared.
pub fn narrowed_mask(dag: &mut Dag, bytes: Node, ty: Ty) -> Option<Node> {
    let source = match dag.as_op(bytes, Own::ToBytes.op()) {
        Some([source]) if dag.ty(source).min_lanes() >= ty.min_lanes() => source,
        _ if dag.as_const(bytes).is_some() && dag.ty(bytes).min_lanes() >= ty.min_lanes() => bytes,
        _ => return None,
    };
    Some(match dag.as_const(source) {
        Some(constant) => dag.constant(ty, constant),
        None => dag.reinterpret(source, ty),
    })
}

fn mask_from_bytes(dag: &mut Dag, node: Node) -> Option<Node> {
    narrowed_mask(dag, dag.arg(node, 0), dag.ty(node))
}

/// The sign extension of a first-faulting or streaming load that nothing else reads.
fn sign_extend_special_load(dag: &mut Dag, node: Node) -> Option<Node> {
    let (Op::SignExtendLow(bits), extended) = (dag.op(node), dag.arg(node, 0)) else { return None };
    let [load] = dag.as_single(extended, Op::Extended(Sign::Unsigned, bits))?;
    let Own::Access(access) = Own::of(dag.op(load)).filter(|_| dag.has_one_use(load))? else { return None };
    (u16::from(access.bits) == bits).then(|| {
        dag.refine(load, Own::Access(Access { sign: Sign::Signed, ..access }).op());
        dag.unary(Op::Extended(Sign::Signed, bits), load)
    })
}
