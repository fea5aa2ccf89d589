//! Branch relaxation: every branch starts in its shortest form, and grows until its target is in reach.

use std::ops::RangeInclusive;

use cranelift_entity::SecondaryMap;
use sieve_isa::{Block, Operand, Traits};
use smallvec::SmallVec;

use crate::{Edge, Function, Inst, Target};

/// Each growth can push one more branch out of reach. After this many rounds, those that are nearly out grow too.
const EXACT_ROUNDS: u32 = 8;

/// The sizes and ranges of a target's instructions.
pub trait Branches: Target {
    /// In bytes, or an upper bound.
    fn size(&self, function: &Function, inst: &Inst) -> u32;

    /// For a branch, the distances from its own address at which its block operand may lie.
    fn reach(&self, function: &Function, inst: &Inst) -> Option<RangeInclusive<i64>>;

    /// A form of the branch that reaches further. Without one, it is inverted to skip a jump.
    fn widen(&self, function: &mut Function, inst: &Inst) -> Option<SmallVec<[Inst; 2]>>;
}

/// Where each block starts, in a function that is aligned as strictly as any of them.
#[derive(Default)]
pub struct Offsets {
    pub starts: SecondaryMap<Block, u32>,
    pub size: u32,
}

/// A branch, and how far it reaches.
struct Site {
    block: Block,
    index: usize,
    address: u32,
    to: Block,
    reach: RangeInclusive<i64>,
}

fn measure(function: &Function, target: &impl Branches, offsets: &mut Offsets, sites: &mut Vec<Site>) {
    let mut address = 0u32;
    for &block in &function.layout {
        let data = &function.blocks[block];
        address = address.next_multiple_of(1 << data.align_log2);
        offsets.starts[block] = address;
        for (index, inst) in data.insts.iter().enumerate() {
            if inst.has(Traits::TERMINATOR)
                && let Some(to) = function.branch_target(inst)
                && let Some(reach) = target.reach(function, inst)
            {
                sites.push(Site { block, index, address, to, reach });
            }
            address += target.size(function, inst);
        }
    }
    offsets.size = address;
}

/// Brings every branch within reach of its target, or refuses the function.
pub fn relax_branches(function: &mut Function, target: &impl Branches) -> Offsets {
    let (mut offsets, mut sites) = (Offsets::default(), Vec::new());
    for round in 0.. {
        measure(function, target, &mut offsets, &mut sites);
        let margin = if round < EXACT_ROUNDS { 1 } else { 2 };
        let distance = |site: &Site| i64::from(offsets.starts[site.to]) - i64::from(site.address);
        if sites.iter().all(|site| site.reach.contains(&distance(site))) || function.refusal.is_some() {
            break;
        }
        let mut added = SecondaryMap::<Block, SmallVec<[Block; 1]>>::new();
        let mut next = SecondaryMap::<Block, Option<Block>>::new();
        function.layout.windows(2).for_each(|pair| next[pair[0]] = Some(pair[1]));
        // Backwards, so that the indices of the earlier branches of a block stay good.
        for site in sites.drain(..).rev().filter(|site| !site.reach.contains(&(margin * distance(site)))) {
            let follower = added[site.block].last().copied().or(next[site.block]);
            let branch = function.blocks[site.block].insts[site.index];
            if let Some(longer) = target.widen(function, &branch) {
                function.blocks[site.block].insts.splice(site.index..=site.index, longer);
            } else if let Some(rest) = skip_a_jump(function, target, &site, follower) {
                added[site.block].extend(Some(rest).filter(|&rest| Some(rest) != follower));
            } else if !site.reach.contains(&distance(&site)) {
                function.refuse("a function too large for its branches", branch.loc);
            }
        }
        let old = std::mem::take(&mut function.layout);
        function.layout =
            old.iter().flat_map(|block| std::iter::once(block).chain(added[*block].iter().rev())).copied().collect();
        function.rebuild_predecessors();
    }
    offsets
}

/// Inverts a conditional branch so that it skips a jump to its target. Returns the block that it now goes to.
fn skip_a_jump(function: &mut Function, target: &impl Branches, site: &Site, follower: Option<Block>) -> Option<Block> {
    let branch = function.blocks[site.block].insts[site.index];
    if branch.has(Traits::BARRIER) {
        return None;
    }
    let is_last = site.index + 1 == function.blocks[site.block].insts.len();
    let rest = follower.filter(|_| is_last).unwrap_or_else(|| function.new_block());
    let replacement = [target.inverted(function, &branch, rest)?, target.jump(function, site.to, branch.loc)];
    let data = &mut function.blocks[site.block];
    let moved = data.insts.split_off(site.index + 1);
    data.insts.splice(site.index.., replacement);
    if Some(rest) != follower {
        let (frequency, succs) = (data.frequency, data.succs.clone());
        let falls_to = follower.filter(|_| moved.last().is_none_or(|last| !last.has(Traits::BARRIER)));
        let names = |insts: &[Inst], to| insts.iter().any(|inst| function.operands(inst).contains(&Operand::Block(to)));
        let stays = |edge: &Edge| names(&function.blocks[site.block].insts, edge.to);
        let leaves = |edge: &Edge| !stays(edge) || names(&moved, edge.to) || falls_to == Some(edge.to);
        let mut ours: SmallVec<[Edge; 2]> = succs.iter().copied().filter(stays).collect();
        let theirs = succs.iter().copied().filter(leaves).collect();
        let probability = 1.0 - ours.iter().map(|edge| edge.probability).sum::<f32>();
        ours.push(Edge { to: rest, index: 0, probability });
        function.blocks[site.block].succs = ours;
        let data = &mut function.blocks[rest];
        (data.insts, data.succs, data.frequency) = (moved, theirs, frequency * probability);
    }
    Some(rest)
}
