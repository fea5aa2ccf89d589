//! Which debug record holds for a variable, over which stretch of the code.
//!
//! A record holds until the next one, and into a block if it holds at the end of each predecessor that has any.

use cranelift_entity::SecondaryMap;
use sieve_isa::Block;

use super::{Extent, Placed};

/// How many blocks may be visited for each instruction of the function. After that, records hold only in their blocks.
const VISITS_PER_INSTRUCTION: usize = 32;

/// The index of a debug value, or none where the variable is not known.
pub type Binding = Option<u32>;

#[derive(Clone, Copy)]
pub struct Change {
    pub block: Block,
    /// None if it happens on only some of the ways into the block.
    pub offset: Option<u32>,
    pub binding: Binding,
}

#[derive(Clone, Copy, Default)]
struct Flow {
    entry: Option<Binding>,
    last_change: Option<Binding>,
}

pub struct Solver<'a> {
    placed: &'a Placed<'a>,
    flows: SecondaryMap<Block, Flow>,
    visited: Vec<Block>,
    budget: usize,
}

impl<'a> Solver<'a> {
    pub fn new(placed: &'a Placed<'a>) -> Self {
        Solver {
            placed,
            flows: SecondaryMap::new(),
            visited: Vec::new(),
            budget: placed.offsets.len() * VISITS_PER_INSTRUCTION,
        }
    }

    /// Gives the stretches in order. `changes` are in the order of the code within each block, and control is not
    /// followed out of `span`. `is_same` says whether two debug values mean the same.
    pub fn solve(
        &mut self,
        changes: &mut [Change],
        span: Extent,
        is_same: impl Fn(u32, u32) -> bool,
    ) -> Vec<(Extent, u32)> {
        let placed = self.placed;
        let position = |block: Block| placed.positions[block].map(|(position, _)| position);
        changes.sort_by_key(|change| (position(change.block), change.offset.is_some()));
        for change in changes.iter_mut() {
            change.binding = change.offset.and(change.binding);
            if self.flows[change.block].last_change.replace(change.binding).is_none() {
                self.visited.push(change.block);
            }
        }
        if !self.propagate(span, is_same) {
            self.visited.iter().for_each(|&block| self.flows[block].entry = None);
        }

        self.visited.sort_unstable_by_key(|&block| position(block));
        let mut changes = changes.iter().peekable();
        let mut stretches: Vec<(Extent, u32)> = Vec::new();
        let mut add =
            |extent: Extent, binding: Binding| match (stretches.last_mut(), binding.filter(|_| !extent.is_empty())) {
                (Some(last), Some(index)) if (last.0.end, last.1) == (extent.start, index) => last.0.end = extent.end,
                (_, Some(index)) => stretches.push((extent, index)),
                (_, None) => {}
            };
        for block in self.visited.drain(..) {
            let (Extent { mut start, end }, mut binding) =
                (placed.extent_of(block), std::mem::take(&mut self.flows[block]).entry.flatten());
            while let Some(change) = changes.next_if(|change| change.block == block) {
                let offset = change.offset.unwrap_or(start);
                add(start..offset, binding);
                (start, binding) = (offset, change.binding);
            }
            add(start..end, binding);
        }
        stretches
    }

    /// Returns false if the budget ran out.
    fn propagate(&mut self, span: Extent, is_same: impl Fn(u32, u32) -> bool) -> bool {
        let (placed, mut pending) = (self.placed, self.visited.clone());
        while let Some(block) = pending.pop() {
            let exit = self.flows[block].last_change.or(self.flows[block].entry).flatten();
            for next in placed.successors(block) {
                let Some(left) = self.budget.checked_sub(1) else { return false };
                self.budget = left;
                let (extent, flow) = (placed.extent_of(next), &mut self.flows[next]);
                let entry = flow
                    .entry
                    .map_or(exit, |old| old.zip(exit).filter(|&(old, new)| is_same(old, new)).map(|(old, _)| old));
                if extent.end < span.start || extent.start > span.end || flow.entry == Some(entry) {
                    continue;
                }
                if flow.last_change.is_none() {
                    self.visited.extend(flow.entry.is_none().then_some(next));
                    pending.push(next);
                }
                flow.entry = Some(entry);
            }
        }
        true
    }
}
