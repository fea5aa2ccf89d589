//! The moves on the edges into joins, which replace the phis.
//!
//! They go at the end of the predecessor if it has no other successor, or if they disturb nothing on its other paths
//! and running them there is cheaper than a branch. Otherwise the edge gets a block of its own.

use cranelift_entity::EntityRef;
use sieve_isa::{Block, RegSet, VReg};

use super::{Buffers, Walk, indices};
use crate::moves::{Move, Place, Site};
use crate::order::{Arrival, Rank};
use crate::values::{Kind, phi_pair};

/// A block on a split edge, and where it goes in the layout.
struct Split {
    /// It comes before the block with this index.
    before: usize,
    /// Back edges stay with their loop, ahead of the edges that enter the next block.
    is_forward: bool,
    block: Block,
}

impl Walk<'_> {
    pub(super) fn resolve_edges(&mut self) {
        let order = &self.analysis.order;
        self.expect(None);
        let mut splits = Vec::new();
        // For each block, the registers that moves ahead of its branch have taken.
        let mut taken = Vec::new();
        for (rank, info) in order.blocks.iter().filter(|&(rank, _)| order.arrivals(rank).len() > 1) {
            (self.rank, self.point) = (rank, info.span.start);
            let entry = indices(&self.own.boundaries[rank.index()].entry);
            let mut live_after = RegSet::EMPTY;
            for held in &self.own.saved[entry.clone()] {
                self.own.expected[held.value.index()] = Some(held.reg);
                live_after |= held.units();
            }
            for (index, arrival) in order.arrivals(rank).iter().enumerate() {
                let Some(from) = arrival.from else { continue };
                (self.frequency, self.is_frameless) = (arrival.frequency, order.blocks[from].is_frameless);
                self.add_edge_moves(from, index);
                if !self.own.resolver.moves.is_empty() {
                    taken.resize(order.blocks.len(), RegSet::EMPTY);
                    splits.extend(self.place_edge_moves(from, arrival, live_after, &mut taken[from.index()]));
                }
            }
            for held in &self.own.saved[entry] {
                self.own.expected[held.value.index()] = None;
            }
            self.function.blocks[info.block].phis.clear();
        }
        if !splits.is_empty() {
            splits.sort_by_key(|split| (split.before, split.is_forward));
            let mut splits = splits.into_iter().peekable();
            self.function.layout.clear();
            for (rank, info) in &order.blocks {
                let due = std::iter::from_fn(|| splits.next_if(|split| split.before == rank.index()));
                self.function.layout.extend(due.map(|split| split.block).chain([info.block]));
            }
            self.function.layout.extend(splits.map(|split| split.block));
        }
    }

    /// Adds the moves from the end of `from`, the predecessor at `index`, to the start of the current block.
    fn add_edge_moves(&mut self, from: Rank, index: usize) {
        let (values, head) = (&self.analysis.values, self.point);
        let exit = indices(&self.own.boundaries[from.index()].exit);
        let entry = indices(&self.own.boundaries[self.rank.index()].entry);
        self.own.state.release(self.own.state.occupied);
        for &held in &self.own.saved[exit.clone()] {
            self.own.state.hold(held, 0);
        }
        let (mut clean, mut dirty_phis) = (RegSet::EMPTY, RegSet::EMPTY);
        for position in entry {
            let wanted = self.own.saved[position];
            let reg = self.own.state.reg_of(wanted.value);
            if values[wanted.value].def == head {
                dirty_phis |= RegSet(u128::from(wanted.is_dirty) << wanted.reg.0);
            } else {
                self.add_move(wanted.value, reg, wanted.reg);
                clean |= RegSet(u128::from(!wanted.is_dirty) << wanted.reg.0);
            }
        }
        for position in exit {
            let held = self.own.saved[position];
            if held.is_dirty && values[held.value].def != head {
                let must_be_stored = match self.own.expected[held.value.index()] {
                    Some(reg) => clean.contains(reg),
                    None => self.analysis.liveness.live_until(held.value, head).is_some(),
                };
                if must_be_stored {
                    self.add_store(held.value, held.reg);
                }
            }
        }
        let block = self.analysis.order.blocks[self.rank].block;
        for position in 0..self.function.blocks[block].phis.len() {
            let (phi, argument) = phi_pair(self.function, &self.function.blocks[block].phis[position], index);
            if values[phi].is_unused() || values[argument].kind == Kind::Undefined {
                continue;
            }
            let to = self.own.expected[phi.index()];
            if let Some(to) = to {
                self.add_move(argument, self.own.state.reg_of(argument), to);
            }
            if !to.is_some_and(|to| dirty_phis.contains(to)) {
                self.add_phi_store(phi, argument);
            }
        }
    }

    /// Makes the slot of a phi hold its argument.
    fn add_phi_store(&mut self, phi: VReg, value: VReg) {
        let reg = self.own.state.reg_of(value);
        if self.analysis.values[value].kind == Kind::Plain && self.stack.share_a_slot(phi, value) {
            if let Some(reg) = reg.filter(|&reg| self.own.state.at(reg).is_dirty) {
                self.add_store(value, reg);
            }
            return;
        }
        let from = reg.map(Place::Reg).or_else(|| self.source(value, None));
        let to = Place::Slot(self.stack.slot(phi, self.function, self.analysis));
        if from != Some(to) {
            self.own.resolver.moves.push(Move { value, from, to });
        }
    }

    fn place_edge_moves(
        &mut self,
        from: Rank,
        arrival: &Arrival,
        mut live_after: RegSet,
        taken: &mut RegSet,
    ) -> Option<Split> {
        let mut block = self.analysis.order.blocks[from].block;
        let data = &self.function.blocks[block];
        let terminators = &data.insts[data.body_len()..];
        let mut read = RegSet::EMPTY;
        for operand in terminators.iter().flat_map(|inst| self.function.registers(inst)) {
            read |=
                operand.reg.map_or(RegSet::EMPTY, |reg| RegSet::run(reg, self.analysis.file.info(operand.class).width));
        }
        let mut split = None;
        if data.succs.len() > 1 || !read.is_empty() {
            let busy = self.own.state.occupied | read | *taken;
            match self.written_ahead_of_branch(from, arrival).filter(|written| !written.overlaps(busy)) {
                Some(written) => {
                    *taken |= written;
                    live_after |= busy;
                }
                None => {
                    block = self.function.split_edge(block, arrival.nth as usize);
                    let is_forward = from < self.rank;
                    let before = if is_forward { self.rank.index() } else { from.index() + 1 };
                    split = Some(Split { before, is_forward, block });
                }
            }
        }
        let paid = self.paid();
        let Buffers { resolver, code, state, .. } = &mut *self.own;
        let at = self.function.blocks[block].body_len();
        let loc = self.function.blocks[block].insts.last().map(|inst| inst.loc).unwrap_or_default();

        let mut site = Site { function: self.function, analysis: self.analysis, code, loc, live_after, paid };
        resolver.resolve(&mut site, state.iter().map(|held| (held.value, held.reg)));
        self.function.blocks[block].insts.splice(at..at, code.drain(..));
        split
    }

    /// The registers that the pending moves write, if they write nothing else and are best made before the branch.
    fn written_ahead_of_branch(&self, from: Rank, arrival: &Arrival) -> Option<RegSet> {
        let moves = &self.own.resolver.moves;
        let count = moves.len() as f32;
        let blocks = &self.analysis.order.blocks;
        if blocks[from].is_frameless && !blocks[self.rank].is_frameless {
            return None;
        }
        let everywhere = count * self.analysis.order.blocks[from].frequency;
        if everywhere > 1.05 * (count + 1.0) * arrival.frequency && !self.function.goal.is_size() {
            return None;
        }
        moves.iter().try_fold(RegSet::EMPTY, |written, step| match step.to {
            Place::Reg(reg) => Some(written | self.analysis.values[step.value].units(reg)),
            Place::Slot(_) => None,
        })
    }
}
