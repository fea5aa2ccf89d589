//! Terminators, and how likely each of their edges is.

use sieve_ir::{self as ir, AttachmentKind, AttrFlags, Opcode};
use sieve_isa::{Block, Symbol};

use super::Builder;
use crate::{Cond, Node, Op, Ty};

/// The probability of an edge to a cold block.
pub(super) const RARE: f32 = 1.0 / 4096.0;
/// The probability that a value equals zero or another pointer, or is negative.
const UNUSUAL: f32 = 0.375;
/// How deep a tree of `&&` and `||` is turned into branches.
const SPLIT_DEPTH: u32 = 4;

impl Builder<'_, '_> {
    /// Visits successors first, so that a block that leads only to cold blocks is cold too.
    pub(super) fn mark_cold_blocks(&mut self) {
        let (body, module) = (self.body, self.module);
        let is_cold_call = |call: &ir::Call| module.call_flags(call).contains(AttrFlags::COLD);
        let has_cold_calls = self.goal().optimises() && body.all_calls().any(is_cold_call);
        for position in (0..self.buffers.cfg.reverse_postorder().len()).rev() {
            let block = ir::Block::from_u32(self.buffers.cfg.reverse_postorder()[position]);
            let successors = body.successors(block);
            let leads_to_cold = match body[body.terminator(block)].opcode {
                Opcode::Unreachable | Opcode::Resume => true,
                Opcode::Invoke => self.buffers.blocks[successors[0]].is_cold,
                _ => !successors.is_empty() && successors.iter().all(|&next| self.buffers.blocks[next].is_cold),
            };
            self.buffers.blocks[block].is_cold = leads_to_cold
                || (has_cold_calls && body.insts(block).any(|inst| body.call(inst).is_some_and(is_cold_call)));
        }
    }

    /// The probability of each of a terminator's edges, if a profile or a cold target tells.
    pub(super) fn edge_probabilities(&self, inst: ir::Inst) -> Option<smallvec::SmallVec<[f32; 4]>> {
        let targets = self.body.targets(inst);
        let profile = self.body.attachment(inst, AttachmentKind::Prof).filter(|_| self.goal().optimises());
        let mut weights: smallvec::SmallVec<[f32; 4]> =
            match profile.and_then(|profile| self.module.branch_weights(profile)) {
                Some(weights) => weights.map(|weight| weight.max(1) as f32).collect(),
                None if targets.iter().any(|&target| self.buffers.blocks[target].is_cold) => {
                    targets.iter().map(|&target| if self.buffers.blocks[target].is_cold { RARE } else { 1.0 }).collect()
                }
                None => return None,
            };
        let total: f32 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        (weights.len() == targets.len()).then_some(weights)
    }

    fn guess_probability(&self, condition: ir::Value) -> f32 {
        let Some(compare) = self.body.defined_by(condition, Opcode::ICmp) else { return 0.5 };
        let right = self.body.operand(compare, 1);
        let constant = self.body.as_int(right).and_then(|constant| constant.to_i64());
        let is_special = self.body.type_of(right).is_ptr() || matches!(constant, Some(0 | -1));
        match (self.body[compare].int_predicate().map(super::instruction::lower_predicate), constant) {
            (Some(Cond::Eq), _) if is_special => UNUSUAL,
            (Some(Cond::Ne), _) if is_special => 1.0 - UNUSUAL,
            (Some(Cond::Slt), Some(0 | 1)) => UNUSUAL,
            (Some(Cond::Sgt), Some(0 | -1)) => 1.0 - UNUSUAL,
            _ => 0.5,
        }
    }

    /// Whether an edge that is never taken may be left out. In a cycle with several entries it may not: a block that was
    /// passed over could still be reached from a later one.
    pub(super) fn may_drop_edges(&mut self) -> bool {
        let cfg = &self.buffers.cfg;
        *self.is_reducible.get_or_insert_with(|| {
            let (mut dominators, mut loops) = (ir::cfg::Dominators::default(), ir::cfg::Loops::default());
            dominators.compute(cfg);
            loops.compute(cfg, &dominators);
            loops.is_reducible()
        })
    }

    /// The constant that a branch or switch tests, if its other edges may be left out.
    pub(super) fn decided(&mut self, value: Node) -> Option<i64> {
        self.as_const(value).or(self.is_undef(value).then_some(0)).filter(|_| self.may_drop_edges())
    }

    pub(super) fn terminate(&mut self, inst: ir::Inst) {
        let (operands, targets) = (self.body.operands(inst), self.body.targets(inst));
        match (self.body[inst].opcode, operands.first()) {
            (Opcode::Ret, value) => {
                let values = value.map(|&value| self.flat(value)).unwrap_or_default();
                self.check_stack();
                if !self.is_refused() {
                    self.dag.return_values(
                        &self.convention.signature(self.own_function()),
                        &self.convention.assignment,
                        &values,
                    );
                }
            }
            (Opcode::Br, None) => self.jump_or_continue(targets[0]),
            (Opcode::Br, Some(&value)) => {
                let condition = self.value(value);
                if let Some(constant) = self.decided(condition) {
                    return self.jump_or_continue(targets[usize::from(constant == 0)]);
                }
                let probability =
                    self.edge_probabilities(inst).map_or_else(|| self.guess_probability(value), |each| each[0]);
                let blocks = [self.block_for(targets[0]), self.block_for(targets[1])];
                let depth =
                    if self.body.attachment(inst, AttachmentKind::Unpredictable).is_none() && self.goal().optimises() {
                        SPLIT_DEPTH
                    } else {
                        0
                    };
                self.branch_on_parts(condition, blocks, probability, depth);
            }
            (Opcode::Switch, _) => self.switch(inst),
            (Opcode::IndirectBr, Some(&address)) if !targets.is_empty() => self.indirect_branch(address, targets),
            (Opcode::Resume, Some(&exception)) => self.resume(exception),
            _ => _ = self.node(Op::Unreachable, Ty::NONE, &[]),
        }
    }

    /// `a && b` or `a || b`, and whether it is the former.
    fn as_logical(&self, condition: Node) -> Option<(bool, Node, Node)> {
        match (self.op(condition), self.args(condition)) {
            (Op::And, &[first, second]) => Some((true, first, second)),
            (Op::Or, &[first, second]) => Some((false, first, second)),
            (Op::Select, &[first, second, no]) if self.is_zero(no) => Some((true, first, second)),
            (Op::Select, &[first, yes, second]) if self.is_all_ones(yes) => Some((false, first, second)),
            _ => None,
        }
    }

    /// Branches on each part of a condition in turn, where that is cheaper than combining the parts.
    fn branch_on_parts(&mut self, condition: Node, [yes, no]: [Block; 2], probability: f32, depth: u32) {
        let is_private = |node: Node| self.use_count(node) <= u32::from(depth < SPLIT_DEPTH);
        let parts = self.as_logical(condition).filter(|_| depth > 0 && yes != no && is_private(condition));
        let chains =
            |node: Node| self.as_cmp(node).is_some_and(|(cond, _, right)| !(self.is_zero(right) && cond.is_equality()));
        let is_lane = |node: Node| self.op(node) == Op::ExtractLane;
        let stays_whole = |first, second| {
            (self.target.has_conditional_compare() && chains(first) && chains(second))
                || (is_lane(first) && is_lane(second))
        };
        let Some((is_and, first, second)) = parts.filter(|&(_, first, second)| !stays_whole(first, second)) else {
            return self.branch(condition, [yes, no], probability);
        };
        let rest = self.function.new_block();
        // Each part takes half of the blame for the early way out.
        let early = if is_and { 1.0 - probability } else { probability } / 2.0;
        let (targets, chance) = if is_and { ([rest, no], 1.0 - early) } else { ([yes, rest], early) };
        self.branch_on_parts(first, targets, chance, depth - 1);
        self.switch_to(rest);
        let late = early / (1.0 - early);
        self.branch_on_parts(second, [yes, no], if is_and { 1.0 - late } else { late }, depth - 1);
    }

    /// The address of a block leads to a block of its own on the edge from the function's first `indirectbr`, so that
    /// the edge can hold moves. Any later one compares the address with those of its targets.
    fn indirect_branch(&mut self, address: ir::Value, targets: &[ir::Block]) {
        let address = self.value(address);
        let mut targets = targets.to_vec();
        targets.sort_unstable();
        targets.dedup();
        if !std::mem::replace(&mut self.has_indirect_jump, true) {
            self.node(Op::IndirectJump, Ty::NONE, &[address]);
            for &target in &targets {
                let block = self.edge_through_block(target, 1.0 / targets.len() as f32, |_| {});
                self.take_address(target, block);
            }
            return;
        }
        for (index, &target) in targets.iter().enumerate() {
            let own = self.dag.function.block_addresses.push((self.dag.context.function, target));
            let own = self.symbol(Symbol::BlockAddress(own));
            let is_target = self.cmp(Cond::Eq, address, own);
            let (to, next) = (self.block_for(target), self.function.new_block());
            self.branch(is_target, [to, next], 1.0 / (targets.len() - index + 1) as f32);
            self.switch_to(next);
        }
        self.node(Op::Unreachable, Ty::NONE, &[]);
    }

    pub(super) fn take_address(&mut self, source: ir::Block, block: Block) {
        self.buffers.blocks[source].has_address = true;
        self.function.blocks[block].is_address_taken = true;
        self.function.taken_addresses.push((source, block));
    }
}
