//! Arithmetic that widens its lanes and narrows them again is done on the even and the odd lanes.
//!
//! Those stay where they are in the register, so SVE2's widening and narrowing rows can read and write them directly,
//! whereas the low and the high half have to be unpacked and packed.

use sieve_combine::lanes::private_region;
use sieve_dag::{Dag, Extend, Node, Nodes, Op, Sign};

use super::{Own, containers, is_packed};

/// `trunc`, computed from its even and odd lanes, if all that it depends on at twice its width is lanewise.
pub fn weave(dag: &mut Dag, trunc: Node) -> Option<Node> {
    let (ty, root) = (dag.ty(trunc), dag.arg(trunc, 0));
    if !ty.is_scalable() || !is_packed(ty) || dag.ty(root).lane_bits() != 2 * ty.lane_bits() || ty.lane_bits() == 64 {
        return None;
    }
    let is_leaf = |node| dag.op(node) == Op::Splat || (dag.as_ext(node).is_some() && dag.operand_ty(node) == ty);
    let fits = |&node: &Node| dag.ty(node).is_mask() || dag.ty(node).lane_bits() == 2 * ty.lane_bits();
    let nodes = private_region(dag, trunc, is_leaf).filter(|nodes| nodes.iter().all(fits))?;
    let halves = [false, true].map(|is_odd| {
        let mut made = Nodes::new();
        for &node in &nodes {
            let made_for = |arg: &Node| made[nodes.iter().position(|it| it == arg).expect("operands come first")];
            let half = dag.ty(node).half();
            let new = match dag.op(node) {
                Op::Splat => dag.splat(half, dag.arg(node, 0)),
                Op::Ext(extend) if dag.operand_ty(node) == ty => alternate_lanes(dag, dag.arg(node, 0), extend, is_odd),
                _ => {
                    let args: Nodes = dag.args(node).iter().map(made_for).collect();
                    dag.like(node, half, &args)
                }
            };
            made.push(new);
        }
        made[made.len() - 1]
    });
    Some(dag.node(Own::Weave.op(), ty, &halves))
}

fn alternate_lanes(dag: &mut Dag, narrow: Node, extend: Extend, is_odd: bool) -> Node {
    let ty = dag.ty(narrow);
    let pairs = dag.reinterpret(narrow, containers(ty.half()));
    if is_odd {
        dag.binary_imm(Op::Shr(extend.sign().unwrap_or(Sign::Unsigned)), pairs, ty.lane_bits().into())
    } else {
        dag.extend_low(pairs, ty.lane_bits(), extend)
    }
}
