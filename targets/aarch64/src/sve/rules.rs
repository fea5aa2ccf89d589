//! SVE's own combines.

use sieve_dag::{Dag, Node, Op, Rule, Sign, Ty, rules};

use super::{Access, Own};
use crate::{Subtarget, op};

pub fn rules(_: &Subtarget, op: Op, ty: Ty) -> &'static [Rule] {
    match op {
        _ if !ty.is_scalable() => &[],
        Op::Reinterpret if ty.is_mask() => rules![mask_from_bytes],
        Op::LanesBelow(_) => rules![all_lanes_below],
        Op::And if ty.is_mask() => rules![drop_governing_and],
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

/// The lanes below a constant that no vector is longer than are all of them.
fn all_lanes_below(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, [base, limit]) = (dag.ty(node), dag.operands(node));
    let room = u64::try_from(dag.as_const(limit)?).ok()?.checked_sub(dag.as_const(base)?.try_into().ok()?)?;
    (room >= u64::from(ty.min_lanes() * dag.vscale.max)).then(|| dag.constant(ty, -1))
}

/// A row that zeroes its inactive lanes needs no `and` with the mask that governs it.
fn drop_governing_and(dag: &mut Dag, node: Node) -> Option<Node> {
    let zeroes = |opcode| {
        [op::BRKA_PPP, op::BRKB_PPP, op::BRKPA_PPPP, op::BRKPB_PPPP, op::RDFFR_PP].contains(&opcode)
            || [op::MATCH_PPZZ, op::NMATCH_PPZZ, op::FACGE_PPZZ, op::FACGT_PPZZ]
                .iter()
                .any(|family| family.contains(opcode))
    };
    let is_within = |&[mask, row]: &[Node; 2]| {
        matches!(dag.op(row), Op::Machine(opcode) if zeroes(opcode)) && dag.arg(row, 0) == mask
    };
    dag.commuted(node).into_iter().find(is_within).map(|[_, row]| row)
}
