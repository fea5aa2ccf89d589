//! Dominators, loops, the order of blocks and how often each runs.
//!
//! The control-flow graph does not change between building and selection. Every block is reachable, and every loop has
//! a preheader: the header's first predecessor, which has no other successor and is the only way in.

use cranelift_entity::{EntityRef, SecondaryMap};
use sieve_ir::cfg::{Cfg, Dominators, Loop, Loops};
use sieve_isa::Block;
use sieve_machine::Function;

use crate::{Dag, Flags, Node, Op};

/// How many times a loop is taken to go round.
const TRIP_COUNT: f32 = 16.0;
const HOTTEST: f32 = 1e15;

#[derive(Default)]
pub struct Control {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    /// Each loop's blocks, as a range of the layout.
    extents: SecondaryMap<Loop, (u32, u32)>,
}

impl Control {
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.dominators.dominates(dominator.as_u32(), block.as_u32())
    }

    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.dominators.parent(block.as_u32()).map(Block::from_u32)
    }

    pub fn common_dominator(&self, one: Block, other: Block) -> Block {
        Block::from_u32(self.dominators.common_dominator(one.as_u32(), other.as_u32()))
    }

    /// The innermost loop that holds `block`.
    pub fn loop_of(&self, block: Block) -> Option<Loop> {
        self.loops.loop_of(block.as_u32())
    }

    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.loops.contains(id, block.as_u32())
    }

    pub fn header(&self, id: Loop) -> Block {
        Block::from_u32(self.loops.header(id))
    }

    pub fn preheader(&self, id: Loop) -> Block {
        self.immediate_dominator(self.header(id)).expect("the entry block is in no loop")
    }

    /// Orders the blocks so that each loop's are together, and each comes after all but its back edges.
    fn lay_out(&mut self, function: &mut Function) {
        self.extents.clear();
        function.layout.clear();
        function.layout.resize(self.cfg.reverse_postorder().len(), Function::ENTRY);
        let mut next_outside = 0;
        for &node in self.cfg.reverse_postorder() {
            let home = self.loops.loop_of(node);
            if let Some(id) = home.filter(|_| self.loops.is_header(node)) {
                let next = self.loops.parent(id).map_or(&mut next_outside, |parent| &mut self.extents[parent].1);
                let start = std::mem::replace(next, *next + self.loops.nodes(id).len() as u32);
                self.extents[id] = (start, start);
            }
            let next = home.map_or(&mut next_outside, |id| &mut self.extents[id].1);
            function.layout[*next as usize] = Block::from_u32(node);
            *next += 1;
        }
    }

    /// A branch that the builder had no strong opinion on is taken to stay in its loop.
    fn favour_staying(&self, function: &mut Function, block: Block) {
        let Some(id) = self.loop_of(block) else { return };
        if let [one, other] = &mut function.blocks[block].succs[..]
            && (0.25..=0.75).contains(&one.probability)
            && self.contains(id, one.to) != self.contains(id, other.to)
        {
            one.probability = if self.contains(id, one.to) { 1.0 - 1.0 / TRIP_COUNT } else { 1.0 / TRIP_COUNT };
            other.probability = 1.0 - one.probability;
        }
    }

    /// Spreads one call's worth of flow over the blocks. What leaves a loop is scaled to what entered it.
    fn estimate_frequencies(&self, function: &mut Function) {
        function.blocks.values_mut().for_each(|block| block.frequency = 0.0);
        function.blocks[Function::ENTRY].frequency = 1.0;
        let mut open: Vec<(Loop, f32, usize)> = Vec::new();
        let mut leaving: Vec<(Block, f32)> = Vec::new();
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            self.favour_staying(function, block);
            let (home, inflow) = (self.loop_of(block), function.blocks[block].frequency.max(f32::MIN_POSITIVE.sqrt()));
            let is_header = self.loops.is_header(block.as_u32());
            open.extend(home.filter(|_| is_header).map(|id| (id, inflow, leaving.len())));
            let frequency = if is_header { (inflow * TRIP_COUNT).min(HOTTEST) } else { inflow };
            function.blocks[block].frequency = frequency;
            for nth in 0..function.blocks[block].succs.len() {
                let edge = function.blocks[block].succs[nth];
                self.send(function, &mut leaving, home, block, (edge.to, frequency * edge.probability));
            }
            while let Some((id, entered, start)) = open.pop_if(|(id, ..)| self.extents[*id].1 as usize == position + 1)
            {
                let exits = leaving.split_off(start);
                let total: f32 = exits.iter().map(|&(_, flow)| flow).sum::<f32>().max(entered / TRIP_COUNT);
                for (to, flow) in exits {
                    self.send(function, &mut leaving, self.loops.parent(id), block, (to, entered * (flow / total)));
                }
            }
        }
    }

    fn send(
        &self,
        function: &mut Function,
        leaving: &mut Vec<(Block, f32)>,
        within: Option<Loop>,
        from: Block,
        (to, flow): (Block, f32),
    ) {
        match within {
            Some(id) if !self.contains(id, to) => leaving.push((to, flow)),
            _ if self.dominates(to, from) => {}
            _ => function.blocks[to].frequency += flow,
        }
    }
}

impl Dag<'_> {
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        self.control.dominates(dominator, block)
    }

    /// The blocks of a loop in layout order, those of inner loops included.
    pub fn loop_blocks(&self, id: Loop) -> &[Block] {
        let (start, end) = self.control.extents[id];
        &self.function.layout[start as usize..end as usize]
    }

    /// The source of a loop's back edge, if it has only one. It is the header's second predecessor.
    pub fn latch(&self, id: Loop) -> Option<Block> {
        match self.function.blocks[self.control.header(id)].preds[..] {
            [_, latch] => Some(latch),
            _ => None,
        }
    }

    /// Whether `node` is computed outside the loop.
    pub fn is_outside(&self, id: Loop, node: Node) -> bool {
        self.block(node).is_none_or(|home| !self.control.contains(id, home))
    }

    /// Analyses the finished graph, and merges the equal nodes of which one turns out to dominate the other.
    pub(crate) fn analyse_control(&mut self) {
        let control = &mut self.control;
        control.cfg.compute(&*self.function);
        control.dominators.compute(&control.cfg);
        control.loops.compute(&control.cfg, &control.dominators);
        control.lay_out(self.function);
        control.estimate_frequencies(self.function);
        self.knows_dominators = true;
        for index in 0..self.twins.len() {
            let (node, twin) = (self.twins[index].0, self.resolve(self.twins[index].1));
            if self.goal().optimises() && self.is_live(node) && self.is_live(twin) && node != twin {
                self.merge_if_dominated(node, twin);
            }
        }
    }

    /// Removes what no effect depends on, including phis that only feed each other.
    pub fn remove_dead_cycles(&mut self) {
        let nodes = (0..self.node_count()).map(Node::new);
        let mut pending: Vec<Node> =
            nodes.clone().filter(|&node| self.has(node, Flags::EFFECT) && self.is_live(node)).collect();
        let mut is_needed = vec![false; self.node_count()];
        pending.iter().for_each(|node| is_needed[node.index()] = true);
        while let Some(node) = pending.pop() {
            pending.extend(self.args(node).iter().filter(|arg| !std::mem::replace(&mut is_needed[arg.index()], true)));
        }
        for node in nodes {
            if !is_needed[node.index()]
                && !matches!(self.op(node), Op::Dead | Op::Replaced(_))
                && !self.op(node).is_leaf()
            {
                self.erase(node);
            }
        }
    }
}
