//! Shrink-wrapping: where the frame is set up and taken down, so that paths which do not need it go without.
//!
//! A *region* is all that one block dominates. The prologue goes at the top of that block, which is in no loop, and an
//! epilogue on every way out. Nothing that needs the frame may come after a way out.

use cranelift_entity::{EntityRef, SecondaryMap};
use sieve_ir::cfg::Dominators;
use sieve_isa::{Block, Opcode, Operand, RegSet, Traits, operands};
use smallvec::{SmallVec, smallvec};

use crate::{ClassInfo, Edge, Function, Goal, Inst, SlotKind, operand_units};

/// What the bytes of one more prologue or epilogue weigh, against running one on every call.
const SIZE_COST: f32 = 0.1;
/// The largest share of calls that may need the frame, if they are to pay with copies for the others.
const WORTH_COPIES: f32 = 0.7;
const MOST_PROLOGUES: usize = 3;
/// A shared return block of at most this many instructions is copied, so that the epilogue comes right before a return.
const SHORT_RETURN: usize = 3;

pub struct FramePlacement {
    /// The prologue goes at the start of each of these blocks. Only `sp`, saved registers and a reserved scratch register
    /// may be written there, unless [`Liveness`](crate::Liveness) shows that another is free.
    pub prologues: SmallVec<[Block; 1]>,
    /// An epilogue goes before the terminators of each of these. They end in a return, a tail call or a `JUMP`.
    pub epilogues: SmallVec<[Block; 2]>,
}

/// Chooses the places for a function's prologue and epilogues, and adds blocks for them where needed. `frame_units` are
/// the registers that the prologue saves, and the stack pointer. Slots must still be operands.
pub fn place_frame(function: &mut Function, classes: &[ClassInfo], frame_units: RegSet) -> FramePlacement {
    if let Some(regions) = Search::new(function, classes, frame_units).and_then(|search| search.best()) {
        return regions.add_epilogue_blocks(function);
    }
    let epilogues = function.layout.iter().copied().filter(|&block| returns(function, block)).collect();
    FramePlacement { prologues: smallvec![function.layout[0]], epilogues }
}

/// Before allocation: the blocks that would have the frame if the others kept to registers that need no saving. None if
/// the paths without it would be too rare to matter.
pub fn blocks_with_frame(function: &Function, classes: &[ClassInfo]) -> Option<Vec<Block>> {
    let search = Search::new(function, classes, RegSet::EMPTY)?;
    let heads = search.best()?.heads;
    let frequency: f32 = heads.iter().map(|&head| function.blocks[head].frequency).sum();
    let inside = heads.iter().flat_map(|head| search.dominators.subtree(head.as_u32()));
    (frequency <= WORTH_COPIES * function.blocks[function.layout[0]].frequency)
        .then(|| inside.copied().map(block).collect())
}

fn returns(function: &Function, block: Block) -> bool {
    function.blocks[block].insts.last().is_some_and(|inst| inst.has(Traits::RETURN))
}

fn needs_frame(function: &Function, classes: &[ClassInfo], inst: &Inst, frame_units: RegSet) -> bool {
    let leaves = inst.has(Traits::RETURN);
    inst.has(Traits::CALL) && !leaves
        || inst.opcode == Opcode::INLINE_ASM
        || function.operands(inst).iter().any(|operand| match operand {
            Operand::Slot(_) => true,
            Operand::Clobbers(_) => !leaves,
            // A return names the link register, which the epilogue restores for it.
            Operand::Reg(reg) => (reg.value.is_some() || !leaves) && operand_units(classes, reg).overlaps(frame_units),
            _ => false,
        })
}

struct Search<'a> {
    function: &'a Function,
    dominators: Dominators,
    needy: SecondaryMap<Block, bool>,
    /// Blocks from which one that needs the frame, or that may use a pointer into it, can be reached.
    leads_to_need: SecondaryMap<Block, bool>,
    can_host: SecondaryMap<Block, bool>,
}

struct Regions {
    heads: SmallVec<[Block; 1]>,
    returns: SmallVec<[Block; 2]>,
    /// The edges that leave a region, as target and source.
    exits: Vec<(Block, Block)>,
    cost: f32,
}

impl<'a> Search<'a> {
    /// None if it is plain that the frame goes at the entry.
    fn new(function: &'a Function, classes: &[ClassInfo], frame_units: RegSet) -> Option<Search<'a>> {
        let frame = &function.frame;
        let is_fixed = frame.returns_twice || frame.has_dynamic_allocas || frame.needs_frame_record;
        let needs = |block: Block| {
            function.blocks[block].insts.iter().any(|inst| needs_frame(function, classes, inst, frame_units))
        };
        if is_fixed || !matches!(function.goal, Goal::Speed | Goal::Size) || needs(function.layout[0]) {
            return None;
        }
        let mut needy = SecondaryMap::new();
        function.layout.iter().for_each(|&block| needy[block] = needs(block));
        function.layout.iter().find(|&&block| needy[block])?;
        let has_locals =
            function.frame.slots.values().any(|slot| matches!(slot.kind, SlotKind::Local | SlotKind::Protected));
        let touches_memory =
            |block: Block| function.blocks[block].insts.iter().any(|inst| inst.has(Traits::LOADS | Traits::STORES));
        let mut leads_to_need = SecondaryMap::new();
        let mut pending: Vec<Block> = function.layout.clone();
        pending.retain(|&block| needy[block] || has_locals && touches_memory(block));
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut leads_to_need[block], true) {
                pending.extend(&function.blocks[block].preds);
            }
        }
        // Whatever the order, a block on a cycle lies between the ends of an edge that goes backward.
        let (positions, mut can_host, mut covered_until) = (function.positions(), SecondaryMap::new(), None);
        for &block in &function.layout {
            let data = &function.blocks[block];
            covered_until = data.preds.iter().map(|&pred| Some(positions[pred])).fold(covered_until, Option::max);
            can_host[block] = covered_until < Some(positions[block]) && !data.is_address_taken && !data.is_landing_pad;
        }
        Some(Search { function, dominators: function.dominators(), needy, leads_to_need, can_host })
    }

    fn best(&self) -> Option<Regions> {
        let whole = self.function.blocks[self.function.layout[0]].frequency * 0.95 + 2.0 * SIZE_COST;
        let choices =
            [self.several_heads(), self.one_head()].into_iter().flatten().filter_map(|heads| self.regions(heads));
        choices.filter(|regions| regions.cost < whole).min_by(|one, other| one.cost.total_cmp(&other.cost))
    }

    fn one_head(&self) -> Option<SmallVec<[Block; 1]>> {
        // The first and the last in the tree's order have the same common dominator as all of them.
        let mut needy = self.dominators.preorder().iter().copied().filter(|&node| self.needy[block(node)]);
        let first = needy.next()?;
        let common = self.dominators.common_dominator(first, needy.next_back().unwrap_or(first));
        let mut above = std::iter::successors(Some(common), |&node| self.dominators.parent(node)).map(block);
        above.find(|&head| self.can_host[head]).map(|head| smallvec![head])
    }

    /// The cheapest set of subtrees that holds every needy block.
    fn several_heads(&self) -> Option<SmallVec<[Block; 1]>> {
        let (mut costs, mut is_head) = (SecondaryMap::<Block, f32>::new(), SecondaryMap::<Block, bool>::new());
        for &node in self.dominators.preorder().iter().rev() {
            let own = block(node);
            let below = if self.needy[own] { f32::INFINITY } else { costs[own] };
            let here =
                if self.can_host[own] { self.function.blocks[own].frequency + 2.0 * SIZE_COST } else { f32::INFINITY };
            is_head[own] = here < below;
            if let Some(parent) = self.dominators.parent(node) {
                costs[block(parent)] += here.min(below);
            }
        }
        let (mut heads, mut rest) = (SmallVec::new(), self.dominators.preorder());
        while let Some(&node) = rest.first() {
            let is_head = is_head[block(node)];
            heads.extend(is_head.then(|| block(node)));
            rest = &rest[if is_head { self.dominators.subtree(node).len() } else { 1 }..];
        }
        (self.function.goal == Goal::Speed && (2..=MOST_PROLOGUES).contains(&heads.len())).then_some(heads)
    }

    fn regions(&self, heads: SmallVec<[Block; 1]>) -> Option<Regions> {
        let mut regions = Regions { heads: heads.clone(), returns: SmallVec::new(), exits: Vec::new(), cost: 0.0 };
        for head in heads {
            regions.cost += self.function.blocks[head].frequency + SIZE_COST;
            for inside in self.dominators.subtree(head.as_u32()).iter().copied().map(block) {
                regions.returns.extend(returns(self.function, inside).then_some(inside));
                let data = &self.function.blocks[inside];
                for to in data.successors().filter(|to| !self.dominators.dominates(head.as_u32(), to.as_u32())) {
                    let is_named =
                        data.insts[data.body_len()..].iter().any(|inst| self.function.branch_target(inst) == Some(to));
                    if self.leads_to_need[to] || !is_named {
                        return None;
                    }
                    regions.exits.push((to, inside));
                }
            }
        }
        regions.exits.sort_unstable();
        let targets = regions.exits.chunk_by(|one, other| one.0 == other.0).count();
        regions.cost += SIZE_COST * (targets + usize::from(!regions.returns.is_empty())) as f32;
        Some(regions)
    }
}

fn block(node: u32) -> Block {
    Block::new(node as usize)
}

impl Regions {
    /// Gives the edges that leave for one block an epilogue block to share.
    fn add_epilogue_blocks(self, function: &mut Function) -> FramePlacement {
        let mut epilogues = self.returns;
        for edges in self.exits.chunk_by(|one, other| one.0 == other.0) {
            let (to, epilogue) = (edges[0].0, function.new_block());
            let mut frequency = 0.0;
            for &(_, from) in edges {
                function.retarget_branches(from, to, epilogue);
                let data = &mut function.blocks[from];
                for edge in data.succs.iter_mut().filter(|edge| edge.to == to) {
                    edge.to = epilogue;
                    frequency += data.frequency * edge.probability;
                }
            }
            if returns(function, to) && function.blocks[to].insts.len() <= SHORT_RETURN && function.is_copyable(to) {
                function.append_copy(to, epilogue);
                function.blocks[to].frequency = (function.blocks[to].frequency - frequency).max(0.0);
            } else {
                let jump = function.build(Opcode::JUMP, &operands![to], function.blocks[to].insts[0].loc);
                function.blocks[epilogue].insts.push(jump);
                function.blocks[epilogue].succs.push(Edge { to, index: 0, probability: 1.0 });
            }
            function.blocks[epilogue].frequency = frequency;
            let position = function.layout.iter().position(|&own| own == to).expect("a successor is in the layout");
            function.layout.insert(position, epilogue);
            epilogues.push(epilogue);
        }
        function.remove_unreachable_blocks();
        FramePlacement { prologues: self.heads, epilogues }
    }
}
