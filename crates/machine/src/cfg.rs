//! The control-flow graph.
//!
//! No two edges join the same pair of blocks. Before layout, a block ends in a run of terminators that names every
//! successor, and only the first of them has register operands. A terminator that defines values or can unwind has
//! successors with no other predecessor. An invoke is such a terminator: a call, then a jump to its first successor,
//! where alone its results exist. The second successor starts with `LANDING_PAD`.

use sieve_isa::{Block, Opcode, Operand, Symbol, Traits, operands};
use smallvec::SmallVec;

use crate::{Function, Inst};

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub to: Block,
    /// Where this edge is among the predecessors of `to`, and so among the uses of its phis.
    pub index: u32,
    pub probability: f32,
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub phis: Vec<Inst>,
    pub insts: Vec<Inst>,
    pub preds: SmallVec<[Block; 4]>,
    pub succs: SmallVec<[Edge; 2]>,
    /// How often the block is expected to run for each call of the function.
    pub frequency: f32,
    pub align_log2: u8,
    /// The unwinder enters here. It is the second successor of each of its predecessors, and no operand names it.
    pub is_landing_pad: bool,
    /// A `blockaddress` names it, so it must stay, and no operand of an indirect branch to it does.
    pub is_address_taken: bool,
}

impl BlockData {
    /// The index of the first terminator, or the length if there is none.
    pub fn body_len(&self) -> usize {
        self.insts.len() - self.insts.iter().rev().take_while(|inst| inst.has(Traits::TERMINATOR)).count()
    }

    pub fn successors(&self) -> impl Iterator<Item = Block> + '_ {
        self.succs.iter().map(|edge| edge.to)
    }
}

impl Function {
    pub const ENTRY: Block = Block::FIRST;

    /// A block that is not yet in [`Function::layout`].
    pub fn new_block(&mut self) -> Block {
        let insts = self.spare_lists.pop().unwrap_or_default();
        self.blocks.push(BlockData { insts, ..BlockData::default() })
    }

    /// Adds an edge that must not exist yet. The phis of `to` are the caller's to extend.
    pub fn add_edge(&mut self, from: Block, to: Block, probability: f32) {
        let index = self.blocks[to].preds.len() as u32;
        self.blocks[to].preds.push(from);
        self.blocks[from].succs.push(Edge { to, index, probability });
    }

    /// Puts a new block, holding only a jump, on the edge to the `nth` successor of `from`. It is not added to the
    /// layout. Jump tables are left alone: the builder gives their targets no other predecessor.
    pub fn split_edge(&mut self, from: Block, nth: usize) -> Block {
        let edge = self.blocks[from].succs[nth];
        let middle = self.new_block();
        let loc = self.blocks[from].insts.last().map(|inst| inst.loc).unwrap_or_default();
        let jump = self.build(Opcode::JUMP, &operands![edge.to], loc);
        let frequency = self.blocks[from].frequency * edge.probability;
        let data = &mut self.blocks[middle];
        data.insts.push(jump);
        data.preds.push(from);
        data.succs.push(Edge { probability: 1.0, ..edge });
        data.frequency = frequency;
        self.blocks[edge.to].preds[edge.index as usize] = middle;
        self.blocks[from].succs[nth] = Edge { to: middle, index: 0, ..edge };
        self.retarget_branches(from, edge.to, middle);
        middle
    }

    /// Rewrites the operands of the terminators of `block`, but not the edges.
    pub fn retarget_branches(&mut self, block: Block, old: Block, new: Block) {
        let data = &self.blocks[block];
        for inst in &data.insts[data.body_len()..] {
            for operand in &mut self.operand_pool[inst.operand_range()] {
                if *operand == Operand::Block(old) {
                    *operand = Operand::Block(new);
                }
            }
        }
    }

    /// The block that an instruction names.
    pub fn branch_target(&self, inst: &Inst) -> Option<Block> {
        self.operands(inst).iter().find_map(Operand::as_block)
    }

    /// Derives the predecessors from the successors of the blocks in the layout. There must be no phis.
    pub fn rebuild_predecessors(&mut self) {
        self.blocks.values_mut().for_each(|data| data.preds.clear());
        for &block in &self.layout {
            for nth in 0..self.blocks[block].succs.len() {
                let to = self.blocks[block].succs[nth].to;
                self.blocks[block].succs[nth].index = self.blocks[to].preds.len() as u32;
                self.blocks[to].preds.push(block);
            }
        }
    }

    /// Drops from the layout the blocks that neither control nor an address reaches, and rebuilds the predecessors.
    pub fn remove_unreachable_blocks(&mut self) {
        let mut is_reached = cranelift_entity::SecondaryMap::<Block, bool>::with_capacity(self.blocks.len());
        let mut pending: Vec<Block> =
            self.layout.iter().copied().filter(|&block| self.blocks[block].is_address_taken).collect();
        pending.push(self.layout[0]);
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut is_reached[block], true) {
                pending.extend(self.blocks[block].successors());
            }
        }
        self.layout.retain(|&block| is_reached[block]);
        self.rebuild_predecessors();
    }

    /// Over the numbers of the blocks.
    pub fn dominators(&self) -> sieve_ir::cfg::Dominators {
        let (mut graph, mut dominators) = (sieve_ir::cfg::Cfg::default(), sieve_ir::cfg::Dominators::default());
        graph.compute(self);
        dominators.compute(&graph);
        dominators
    }

    /// Where each block is in the layout.
    pub fn positions(&self) -> cranelift_entity::SecondaryMap<Block, u32> {
        let mut positions = cranelift_entity::SecondaryMap::with_capacity(self.blocks.len());
        (0..).zip(&self.layout).for_each(|(position, &block)| positions[block] = position);
        positions
    }

    /// Whether an allocated block holds nothing that must be unique, such as a label, a call site or a hardware loop's end.
    pub fn is_copyable(&self, block: Block) -> bool {
        let is_copyable = |inst: &Inst| match inst.opcode {
            Opcode::ENTRY | Opcode::LANDING_PAD | Opcode::INLINE_ASM | Opcode::LABEL | Opcode::DATA => false,
            _ if inst.has(Traits::RETURN) => true,
            _ if inst.has(Traits::TERMINATOR) && self.registers(inst).any(|reg| reg.is_def()) => false,
            _ => !inst.has(Traits::CALL) && !inst.traits.contains(Traits::PSEUDO | Traits::SIDE_EFFECTS),
        };
        let data = &self.blocks[block];
        data.insts.iter().all(is_copyable) && !data.is_address_taken && self.jump_table_of(block).is_none()
    }

    /// Adds copies of the instructions of `from` to `to`, which takes on its successors. Predecessors are left stale.
    pub fn append_copy(&mut self, from: Block, to: Block) {
        for index in 0..self.blocks[from].insts.len() {
            let inst = self.blocks[from].insts[index];
            let copy = self.duplicate(&inst);
            self.blocks[to].insts.push(copy);
        }
        self.blocks[to].succs = self.blocks[from].succs.clone();
    }

    /// The jump table that `block` branches through.
    pub fn jump_table_of(&self, block: Block) -> Option<sieve_isa::JumpTable> {
        let data = &self.blocks[block];
        data.insts[data.body_len()..].iter().flat_map(|inst| self.operands(inst)).find_map(|operand| match operand {
            Operand::Symbol { symbol: Symbol::JumpTable(table), .. } => Some(*table),
            _ => None,
        })
    }
}

impl sieve_ir::cfg::Graph for Function {
    fn node_count(&self) -> usize {
        self.blocks.len()
    }

    fn successors(&self, node: u32) -> impl Iterator<Item = u32> {
        self.blocks[Block::from_u32(node)].successors().map(Block::as_u32)
    }
}
