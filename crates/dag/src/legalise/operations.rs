//! The walk that legalises operations: the target lowers a node or says that it supports it, or else it is expanded.

use sieve_isa::Block;

use super::{Legaliser, expand};
use crate::{Dag, Node, Op, Phase};

impl Legaliser {
    /// Leaves only nodes that the target can select. Types are legal, and stay so.
    pub fn operations(&mut self, dag: &mut Dag) {
        self.begin(dag);
        for index in 0..dag.function.layout.len() {
            let block = dag.function.layout[index];
            let mut next = dag.first(block);
            while let Some(node) = next.filter(|_| !dag.is_refused()) {
                // Removing a phi can take a later node with it.
                next = if dag.is_live(node) { self.visit(dag, block, node) } else { dag.first(block) };
            }
        }
    }

    /// Gives the node to visit next.
    fn visit(&mut self, dag: &mut Dag, block: Block, node: Node) -> Option<Node> {
        let (after, next) = (dag.previous(node), dag.next(node));
        if dag.is_unused(node) {
            dag.remove(node);
            return next;
        }
        if matches!(dag.op(node), Op::Phi | Op::Proj(_) | Op::Extended(..) | Op::Freeze | Op::Jump) {
            return next;
        }
        dag.set_cursor(node);
        let new = dag
            .target
            .lower(dag, node)
            .or_else(|| if is_supported(dag, node) { None } else { expand::expand(dag, node) });
        if !dag.is_live(node) || after.is_some_and(|after| !dag.is_live(after)) {
            return dag.first(block);
        }
        let new = new.unwrap_or(node);
        if new == node && dag.previous(node) == after {
            return dag.next(node);
        }
        dag.phase = Phase::Early;
        self.walk(dag, block, after, Some(node));
        dag.phase = Phase::Typed;
        self.bury(dag);
        if !self.may_go_on(dag) {
            return None;
        }
        let new = dag.resolve(new);
        if new != node {
            debug_assert_eq!(dag.ty(new), dag.ty(node), "{:?} changed its type", dag.op(node));
            self.orphans.extend_from_slice(dag.args(node));
            dag.substitute(node, new);
        }
        let resume = after.map_or(dag.first(block), |after| dag.next(after));
        // What was made in vain goes when it is visited, and must not take `resume` with it before that.
        let first_new = resume.unwrap_or(node);
        self.orphans.retain(|&orphan| {
            dag.is_live(orphan) && (dag.block(orphan) != Some(block) || dag.precedes(orphan, first_new))
        });
        dag.remove_unused(&self.orphans);
        self.orphans.clear();
        resume
    }
}

fn is_supported(dag: &Dag, node: Node) -> bool {
    let (op, operand) = (dag.op(node), dag.operand_ty(node));
    match op {
        Op::Machine(_) | Op::Target(..) | Op::Call(_) | Op::Branch | Op::Return(_) | Op::Reinterpret => true,
        Op::ExtractLane | Op::InsertLane if operand.is_fixed_vector() && !has_lane_in_range(dag, node) => false,
        Op::ReduceInOrder(_) => dag.target.supports(op, dag.ty(node), dag.ty(dag.arg(node, 1))),
        _ => dag.target.supports(op, dag.ty(node), operand),
    }
}

fn has_lane_in_range(dag: &Dag, node: Node) -> bool {
    let index = dag.args(node).last().and_then(|&index| dag.as_unsigned(index));
    index.is_some_and(|index| index < dag.operand_ty(node).min_lanes().into())
}
