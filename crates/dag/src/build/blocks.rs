//! The walk over the IR's blocks, the edges between DAG blocks, and phis.

use cranelift_entity::packed_option::PackedOption;
use sieve_ir::{self as ir, Opcode};
use sieve_isa::Block;

use super::Builder;
use crate::{Cond, Cursor, Node, Nodes, Op, Ty};

#[derive(Clone, Copy, Default)]
pub(super) struct BlockState {
    /// Where edges from earlier blocks go. For the target of a back edge, this is its preheader.
    entry: PackedOption<Block>,
    /// Where back edges go, once the block has been reached.
    header: PackedOption<Block>,
    /// `entry` is the open block of its only predecessor, which this block carries on.
    continues: bool,
    /// It leads only to a trap, a throw or a cold call.
    pub is_cold: bool,
    pub has_address: bool,
    /// Nothing had reached it when its turn came.
    was_passed: bool,
}

impl Builder<'_, '_> {
    pub(super) fn build_blocks(&mut self) {
        self.mark_cold_blocks();
        self.buffers.blocks[self.source].entry = self.cursor.block.into();
        self.buffers.blocks[self.source].continues = true;
        let mut headers = Vec::new();
        for position in 0..self.buffers.cfg.reverse_postorder().len() {
            self.source = ir::Block::from_u32(self.buffers.cfg.reverse_postorder()[position]);
            if self.buffers.blocks[self.source].entry.is_some() && !self.is_refused() {
                self.open_block(&mut headers);
                self.build_instructions();
            } else {
                self.buffers.blocks[self.source].was_passed = true;
            }
        }
        for (block, phis) in headers {
            if !self.is_refused() {
                self.close_header(block, &phis);
            }
        }
        self.take_remaining_addresses();
    }

    /// Gives an address to each block that a `blockaddress` names but the first `indirectbr` does not reach.
    fn take_remaining_addresses(&mut self) {
        let body = self.body;
        for &source in body.blocks().iter().filter(|&&source| body[source].address_taken) {
            let state = self.buffers.blocks[source];
            if !state.has_address {
                self.take_address(source, state.entry.expand().unwrap_or(sieve_machine::Function::ENTRY));
            }
        }
    }

    fn build_instructions(&mut self) {
        let (body, has_records) = (self.body, self.body.has_debug_records());
        for inst in body.insts(self.source).skip_while(|&inst| body[inst].opcode == Opcode::Phi) {
            self.loc = body[inst].loc;
            if has_records {
                self.note_debug_records(inst);
            }
            if !self.instruction(inst) || self.is_refused() {
                break;
            }
        }
    }

    pub(super) fn switch_to(&mut self, block: Block) {
        self.cursor = Cursor { block, before: None };
    }

    /// Gives the phis of the IR block their values, or their nodes if it is the target of a back edge.
    fn open_block(&mut self, headers: &mut Vec<(ir::Block, Nodes)>) {
        let (body, source, state) = (self.body, self.source, self.buffers.blocks[self.source]);
        let entry = state.entry.unwrap();
        self.switch_to(entry);
        self.loc = body.first_inst(source).map(|first| body[first].loc).unwrap_or_default();
        let merged: Vec<Nodes> = body.phis(source).map(|phi| self.merge(phi, entry, state.continues)).collect();
        self.receive_exception(entry);
        let position = self.buffers.cfg.rpo_index(source.as_u32());
        let is_later =
            |&pred: &u32| self.buffers.cfg.is_reachable(pred) && self.buffers.cfg.rpo_index(pred) >= position;
        if !self.buffers.cfg.predecessors(source.as_u32()).iter().any(is_later) {
            return body.phis(source).zip(merged).for_each(|(phi, nodes)| self.define_flat(phi, &nodes));
        }
        let header = self.jump_to_new_block();
        self.buffers.blocks[source].header = header.into();
        let mut all = Nodes::new();
        for (phi, first_values) in body.phis(source).zip(merged) {
            let start = all.len();
            all.extend(first_values.iter().map(|&first| self.phi_of(header, &[first])));
            self.define_flat(phi, &all[start..]);
        }
        headers.push((source, all));
    }

    pub(super) fn phi_of(&mut self, block: Block, values: &[Node]) -> Node {
        let phi = self.dag.phi(block, self.ty(values[0]));
        self.set_args(phi, values);
        phi
    }

    /// The values that reach an IR phi from these DAG blocks, each made at the end of its block.
    fn inputs_from(&mut self, phi: ir::Inst, block: Block, skipped: usize) -> Vec<Nodes> {
        for (pred, value) in self.body.incoming(phi) {
            self.buffers.phi_inputs[pred] = value.into();
        }
        let inputs = (skipped..self.function.blocks[block].preds.len()).map(|index| {
            let pred = self.function.blocks[block].preds[index];
            let value = self.buffers.phi_inputs[self.buffers.origins[pred].unwrap()].unwrap();
            let saved = self.cursor;
            self.cursor = Cursor { block: pred, before: Some(self.terminator(pred)) };
            let nodes = self.flat(value);
            self.cursor = saved;
            nodes
        });
        inputs.collect()
    }

    /// The value of an IR phi over the edges that have been built so far.
    fn merge(&mut self, phi: ir::Inst, block: Block, continues: bool) -> Nodes {
        if continues {
            return self.flat(self.body.operand(phi, 0));
        }
        let inputs = self.inputs_from(phi, block, 0);
        let members = (0..inputs[0].len()).map(|member| {
            let values: Nodes = inputs.iter().filter_map(|nodes| nodes.get(member).copied()).collect();
            if values.iter().all(|&value| value == values[0]) { values[0] } else { self.phi_of(block, &values) }
        });
        members.collect()
    }

    fn close_header(&mut self, source: ir::Block, mut phis: &[Node]) {
        let header = self.buffers.blocks[source].header.unwrap();
        for phi in self.body.phis(source) {
            let inputs = self.inputs_from(phi, header, 1);
            let count = super::values::member_count(self.module, self.body[phi].ty) as usize;
            for (member, &node) in phis.split_off(..count).unwrap_or_default().iter().enumerate() {
                let values: Nodes =
                    [self.arg(node, 0)].into_iter().chain(inputs.iter().map(|nodes| nodes[member])).collect();
                self.set_args(node, &values);
            }
        }
    }

    /// The DAG block that an edge to `target` leads to.
    pub(super) fn block_for(&mut self, target: ir::Block) -> Block {
        if self.buffers.blocks[target].was_passed {
            self.refuse("a cycle with several entries, one of which is the unwind edge of a call that cannot unwind");
        }
        let state = &mut self.buffers.blocks[target];
        let block = state.header.expand().or(state.entry.expand()).unwrap_or_else(|| self.dag.function.new_block());
        state.entry = state.entry.expand().or(Some(block)).into();
        block
    }

    /// Adds an edge from the current block, which must not have it yet.
    pub(super) fn edge_to(&mut self, to: Block, probability: f32) {
        let from = self.cursor.block;
        self.buffers.origins[from] = self.source.into();
        self.function.add_edge(from, to, probability);
    }

    pub(super) fn jump(&mut self, to: Block) {
        self.edge_to(to, 1.0);
        self.node(Op::Jump, Ty::NONE, &[]);
    }

    /// Ends the IR block with a jump, or leaves the DAG block open for a target that nothing else reaches.
    pub(super) fn jump_or_continue(&mut self, target: ir::Block) {
        if self.buffers.cfg.predecessors(target.as_u32()).len() == 1 && !self.body[target].address_taken {
            let state = &mut self.buffers.blocks[target];
            (state.entry, state.continues) = (self.dag.cursor.block.into(), true);
        } else {
            let to = self.block_for(target);
            self.jump(to);
        }
    }

    pub(super) fn jump_to_new_block(&mut self) -> Block {
        let block = self.function.new_block();
        self.jump(block);
        self.switch_to(block);
        block
    }

    pub(super) fn branch(&mut self, condition: Node, targets: [Block; 2], probability: f32) {
        if targets[0] == targets[1] {
            return self.jump(targets[0]);
        }
        self.edge_to(targets[0], probability);
        self.edge_to(targets[1], 1.0 - probability);
        self.node(Op::Branch, Ty::NONE, &[condition]);
    }

    /// Branches to two new blocks, the first if `condition` holds.
    pub(super) fn fork(&mut self, condition: Node, probability: f32) -> [Block; 2] {
        let targets = [self.function.new_block(), self.function.new_block()];
        self.branch(condition, targets, probability);
        targets
    }

    /// Adds an edge through a block of its own, which `fill` may add to. The cursor stays where it is.
    pub(super) fn edge_through_block(
        &mut self,
        target: ir::Block,
        probability: f32,
        fill: impl FnOnce(&mut Self),
    ) -> Block {
        let (saved, middle) = (self.cursor, self.function.new_block());
        self.edge_to(middle, probability);
        self.switch_to(middle);
        fill(self);
        let to = self.block_for(target);
        self.jump(to);
        self.cursor = saved;
        middle
    }

    /// A loop that runs at least once. `step` turns the state into the next state and whether to go round again. The
    /// cursor ends up after the loop.
    pub(super) fn repeat(&mut self, first: Node, step: impl FnOnce(&mut Self, Node) -> (Node, Node)) {
        let header = self.jump_to_new_block();
        let state = self.phi_of(header, &[first]);
        let (next, again) = step(self, state);
        let exit = self.function.new_block();
        self.branch(again, [header, exit], 0.5);
        self.set_args(state, &[first, next]);
        self.switch_to(exit);
    }

    /// A loop over the indices below `count`, which may be zero.
    pub(super) fn for_each_index(&mut self, count: Node, each: impl FnOnce(&mut Self, Node)) {
        let has_any = self.cmp_imm(Cond::Ne, count, 0);
        let [some, done] = self.fork(has_any, 0.5);
        self.switch_to(some);
        let zero = self.dag.constant(self.ty(count), 0);
        self.repeat(zero, |builder, index| {
            each(builder, index);
            let next = builder.add_imm(index, 1);
            (next, builder.cmp(Cond::Ne, next, count))
        });
        self.jump(done);
        self.switch_to(done);
    }
}
