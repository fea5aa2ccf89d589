//! Rewrites of vectors that are wider than a register, made while their extensions can still be seen whole.
//!
//! They come after the shared combines, whose patterns they would hide.

use cranelift_entity::EntityRef;
use sieve_dag::{Dag, Node, Op, Reduction};

use super::{reduce, widening};
use crate::Subtarget;

pub fn prepare(target: &Subtarget, dag: &mut Dag) {
    let (mut sums, mut arithmetic) = (Vec::new(), Vec::new());
    for node in (0..dag.node_count()).map(Node::new) {
        match dag.op(node) {
            Op::Reduce(Reduction::Add) | Op::PartialSum if dag.operand_ty(node).is_fixed_vector() => sums.push(node),
            Op::Add | Op::Sub | Op::Mul if dag.ty(node).is_fixed_vector() => arithmetic.push(node),
            _ => {}
        }
    }
    for node in sums.into_iter().chain(arithmetic) {
        if !dag.is_live(node) {
            continue;
        }
        dag.set_cursor(node);
        let better = match dag.op(node) {
            Op::Reduce(_) => reduce::sum_of_extended(target, dag, node),
            Op::PartialSum => reduce::partial_sum(target, dag, node),
            _ => widening::compute_narrower(dag, node),
        };
        if let Some(better) = better.filter(|&better| better != node) {
            dag.replace(node, better);
        }
    }
}
