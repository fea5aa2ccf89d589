//! The DAG combiner, its target-neutral rules, and loop strength reduction.
//!
//! The combiner visits each node that is new or has changed, operands before users, and tries the rules for its
//! operation: the shared ones, then the target's. Some rules would hide a shape from those of a node's users, so they
//! wait until nothing else applies.

pub mod lanes;
mod rules;
mod strength;

use sieve_dag::{Dag, Node, Rule};

/// How many rewrites a run may make for each node. Rules that undo one another would otherwise never end.
const FUEL_PER_NODE: usize = 16;

#[derive(Default)]
pub struct Combiner {
    /// The next node is last.
    pending: Vec<Node>,
    deferred: Vec<Node>,
    fuel: usize,
    strength: strength::Reducer,
}

impl Combiner {
    /// Returns whether any rule applied.
    pub fn run(&mut self, dag: &mut Dag) -> bool {
        let fuel = FUEL_PER_NODE * dag.node_count() + 256;
        self.fuel = fuel;
        self.drain(dag);
        for index in 0.. {
            let Some(&node) = self.deferred.get(index) else { break };
            if dag.is_live(node) {
                dag.set_cursor(node);
                self.apply(dag, node, rules::deferred(dag.op(node)));
                self.drain(dag);
            }
        }
        self.deferred.clear();
        assert!(self.fuel > 0 || !dag.context.options.verify, "rules undo one another\n{dag}");
        self.fuel != fuel
    }

    /// The same, after a change of phase. Some rules for vectors wait for a phase, so those nodes are all seen again.
    pub fn run_again(&mut self, dag: &mut Dag) -> bool {
        for node in (0..dag.node_count() as u32).map(Node::from_u32) {
            if dag.ty(node).is_vector() && dag.is_live(node) {
                dag.touch(node);
            }
        }
        self.run(dag)
    }

    /// Rewrites the addresses and the exit test of each loop in terms of the cheapest induction variables.
    pub fn reduce_strength(&mut self, dag: &mut Dag) {
        if !dag.control.loops.is_empty() && dag.context.monitor.is_enabled("reduce_strength") {
            self.strength.run(dag);
            self.run(dag);
        }
    }

    fn drain(&mut self, dag: &mut Dag) {
        dag.drain_touched(&mut self.pending);
        while let Some(node) = self.pending.pop() {
            if dag.take_touch(node) && dag.is_live(node) && !dag.op(node).is_leaf() {
                self.visit(dag, node);
                dag.drain_touched(&mut self.pending);
            }
        }
    }

    fn visit(&mut self, dag: &mut Dag, node: Node) {
        if dag.is_unused(node) {
            return dag.remove(node);
        }
        dag.set_cursor(node);
        let (op, ty) = (dag.op(node), dag.ty(node));
        if dag.is_stale(node) && !dag.is_pinned(node) {
            let args = dag.arg_list(node);
            if let Some(folded) = dag.fold(op, ty, &args, dag.flags(node)).filter(|&folded| folded != node) {
                return dag.replace(node, folded);
            }
            if dag.merge_with_equal(node) {
                return;
            }
        }
        // Strict floating point stays as it is.
        if op.is_lanewise() && dag.is_pinned(node) {
            return;
        }
        if !self.apply(dag, node, rules::shared(op, ty))
            && !self.apply(dag, node, dag.target.rules(op, ty))
            && !rules::deferred(op).is_empty()
        {
            self.deferred.push(node);
        }
    }

    /// Applies the first of the rules that matches.
    fn apply(&mut self, dag: &mut Dag, node: Node, rules: &[Rule]) -> bool {
        for rule in rules {
            if self.fuel == 0 || !dag.context.monitor.is_enabled(rule.name) {
                continue;
            }
            let Some(new) = (rule.apply)(dag, node) else { continue };
            self.fuel -= 1;
            dag.context.monitor.count(rule.name);
            if new != node && dag.is_live(node) {
                debug_assert_eq!(dag.ty(new), dag.ty(node), "{} changes the type of {}", rule.name, dag.describe(node));
                dag.replace(node, new);
            }
            return true;
        }
        false
    }
}
