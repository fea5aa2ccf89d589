//! What is in the registers when a block starts.
//!
//! A join follows its most frequent predecessor, so that moves and reloads fall on the rarer edges. A loop header
//! gives registers to what the loop uses most and leaves room for the loop's own values, so that the spilling is done
//! before the loop.

use cranelift_entity::EntityRef;
use sieve_isa::{PhysReg, RegSet, VReg};

use super::choose::USES_AHEAD;
use super::state::Held;
use super::{Walk, indices};
use crate::Analysis;
use crate::order::{Arrival, LoopId, Rank, Span};
use crate::registers::{narrow, outside, within};
use crate::values::{Kind, phi_pair};

/// How many values in memory a loop header considers loading, and how many back edges it tells where to deliver.
const MOST_INVARIANTS: usize = 256;
const MOST_LATCHES: usize = 32;

/// A value that may start the block in a register.
#[derive(Clone, Copy)]
struct Candidate {
    value: VReg,
    /// Where it, or a phi's argument, arrives from the most frequent predecessor.
    arrives_in: Option<PhysReg>,
    is_phi: bool,
    is_dirty: bool,
    /// At a join, the share of arrivals that would have to load it. At a loop, what a register saves.
    weight: f32,
    /// At a join, the share of arrivals that would have to store it, and the share that has it in its home.
    unstored: f32,
    at_home: f32,
}

impl Candidate {
    fn new(value: VReg, arrives_in: Option<PhysReg>, is_phi: bool, is_dirty: bool) -> Candidate {
        Candidate { value, arrives_in, is_phi, is_dirty, weight: 0.0, unstored: 0.0, at_home: 0.0 }
    }
}

#[derive(Default)]
pub struct Scratch {
    candidates: Vec<Candidate>,
}

impl Walk<'_> {
    pub(super) fn enter(&mut self) {
        let (order, rank) = (&self.analysis.order, self.rank);
        let arrivals = order.arrivals(rank);
        let heads = order.loop_headed_by(rank);
        if heads.is_none() {
            self.expect(order.blocks[rank].innermost.expand());
        }
        let base = self.main_arrival();
        self.resume(base.and_then(|index| arrivals[index].from));
        if arrivals.len() < 2 {
            self.drop_dead();
            self.expect(order.blocks[rank].innermost.expand());
            return;
        }

        let mut candidates = std::mem::take(&mut self.own.entry.candidates);
        let block = order.blocks[rank].block;
        for phi in &self.function.blocks[block].phis {
            let (value, argument) = phi_pair(self.function, phi, base.unwrap_or(0));
            if !self.analysis.values[value].is_unused() {
                candidates.push(Candidate::new(value, self.own.state.reg_of(argument), true, heads.is_some()));
            }
        }
        self.drop_dead();
        let present = self.tally(&mut candidates);
        match heads {
            Some(id) => self.enter_loop(id, &mut candidates),
            None => self.enter_join(&present, &mut candidates),
        }
        for phi in candidates.drain(..).filter(|candidate| candidate.is_phi) {
            self.stack.phis.extend(self.own.state.reg_of(phi.value).map(|reg| (block, phi.value, reg)));
        }
        self.own.entry.candidates = candidates;
        self.own.boundaries[rank.index()].entry = self.save_state();
        if let Some(id) = heads {
            self.record_expectations(id);
        }
    }

    /// The edges from blocks that have been walked, with their indices and what moves on them would cost.
    fn earlier_arrivals(&self) -> impl Iterator<Item = (usize, Rank, f32)> {
        let order = &self.analysis.order;
        order.arrivals(self.rank).iter().enumerate().filter_map(move |(index, &Arrival { from, frequency, .. })| {
            let from = from.filter(|&from| from < self.rank)?;
            let is_critical = self.function.blocks[order.blocks[from].block].succs.len() > 1;
            Some((index, from, if is_critical { 1.25 * frequency } else { frequency }))
        })
    }

    fn main_arrival(&self) -> Option<usize> {
        // After an epilogue, values must be in the registers that the paths without a frame use.
        let key = |&(_, from, cost): &(usize, Rank, f32)| {
            (self.is_frameless && self.analysis.order.blocks[from].is_frameless, cost.to_bits())
        };
        self.earlier_arrivals().max_by_key(key).map(|(index, ..)| index)
    }

    /// Restores the state in which a block ended.
    fn resume(&mut self, from: Option<Rank>) {
        if from.is_some_and(|from| from.index() + 1 == self.rank.index()) {
            return;
        }
        let exit = from.map_or(0..0, |from| indices(&self.own.boundaries[from.index()].exit));
        self.own.state.release(self.own.state.occupied);
        for &held in &self.own.saved[exit] {
            self.own.state.hold(held, 0);
        }
    }

    fn drop_dead(&mut self) {
        let state = &mut self.own.state;
        let mut rest = state.occupied;
        while let Some(reg) = rest.first() {
            let held = state.at(reg);
            rest -= held.units();
            if state.until(reg) <= self.point {
                match self.analysis.liveness.live_until(held.value, self.point) {
                    Some(until) => state.set_until(reg, until),
                    None => _ = state.take(reg),
                }
            }
        }
    }

    /// Compares the earlier predecessors. Returns, for each register held now, the share of arrivals that lack its value.
    fn tally(&mut self, phis: &mut [Candidate]) -> [f32; 128] {
        let values = &self.analysis.values;
        let total: f32 = self.earlier_arrivals().map(|(.., cost)| cost).sum();
        let (mut missing, mut dirty) = ([0.0; 128], RegSet::EMPTY);
        let data = &self.function.blocks[self.analysis.order.blocks[self.rank].block];
        for (index, from, cost) in self.earlier_arrivals() {
            let share = cost / total;
            let exit = &self.own.saved[indices(&self.own.boundaries[from.index()].exit)];
            let mut absent = self.own.state.occupied;
            for held in exit {
                if let Some(reg) = self.own.state.reg_of(held.value) {
                    absent -= RegSet::run(reg, held.width);
                    dirty |= RegSet(u128::from(held.is_dirty) << reg.0);
                }
            }
            absent.iter().for_each(|unit| missing[unit.index()] += share);

            let pairs = data.phis.iter().map(|phi| phi_pair(self.function, phi, index));
            for (phi, (_, argument)) in phis.iter_mut().zip(pairs.filter(|&(phi, _)| !values[phi].is_unused())) {
                let (held, kind) = (exit.iter().find(|held| held.value == argument), values[argument].kind);
                let is_dirty = held.is_some_and(|held| held.is_dirty) && !self.stack.is_stored_at_definition(argument);
                let is_stored = kind == Kind::Plain && !is_dirty && self.stack.share_a_slot(phi.value, argument);
                if !is_stored && kind != Kind::Undefined {
                    phi.unstored += share;
                    phi.is_dirty = true;
                } else if held.is_none() && kind == Kind::Plain {
                    phi.weight += share;
                }
                if held.is_some_and(|held| Some(held.reg) == self.home(phi.value)) {
                    phi.at_home += share;
                }
            }
        }
        dirty.iter().for_each(|reg| self.own.state.make_dirty(reg));
        missing
    }

    fn enter_join(&mut self, missing: &[f32; 128], phis: &mut [Candidate]) {
        let Analysis { file, values, .. } = self.analysis;
        let doubtful = self.own.state.iter().filter(|held| missing[held.reg.index()] > 0.0);
        let dropped = doubtful.filter(|held| missing[held.reg.index()] >= self.chance_of_use(held.value, held.reg));
        self.own.state.release(dropped.fold(RegSet::EMPTY, |units, held| units | held.units()));

        // The phis that can stay where they arrive go first, so that no other takes their register.
        for is_last_round in [false, true] {
            for phi in phis.iter().filter(|phi| phi.is_phi) {
                let (value, info) = (phi.value, &values[phi.value]);
                if self.own.state.reg_of(value).is_some() {
                    continue;
                }
                let occupied = self.own.state.occupied;
                let free = file.members(info.class) & outside(occupied, info.width);
                let arrives_in = phi.arrives_in.filter(|&reg| free.contains(reg));
                // A phi that is away from its home usually pays for that later.
                let home = self.home(value).filter(|&home| free.contains(home));
                let outlasts_calls = self.plan.homes[self.webs.leader(value).index()].outlasts_calls;
                let goes_home = phi.at_home > 0.2 || outlasts_calls || self.own.expected[value.index()].is_some();
                let fixed = info
                    .fixed
                    .filter(|&reg| home.is_none() && free.contains(reg) && info.fixed_weight >= 0.9 * self.frequency);
                let mut reg = home.filter(|_| goes_home).or(fixed).or(arrives_in);
                if is_last_round && reg.is_none() {
                    reg = self.choose(value, free).or_else(|| {
                        let held = Held { value, reg: PhysReg(0), width: info.width, is_dirty: phi.is_dirty };
                        let victim =
                            self.choose_victim(file.members(info.class), info.width, occupied, RegSet::EMPTY)?;
                        (victim.1 < self.eviction_cost(held)).then_some(victim.0)
                    });
                }
                let is_worth = |&reg: &PhysReg| {
                    phi.weight == 0.0 || phi.weight < self.chance_of_use(value, reg) + 0.5 * phi.unstored
                };
                if let Some(reg) = reg.filter(is_worth) {
                    self.own.state.release(info.units(reg));
                    self.start_phi(phi, reg);
                }
            }
        }
    }

    fn start_phi(&mut self, phi: &Candidate, reg: PhysReg) {
        self.define(phi.value, reg);
        if !phi.is_dirty {
            let until = self.own.state.until(reg);
            self.own.state.take(reg);
            self.hold(phi.value, reg, false, until);
        }
    }

    /// The frequencies of the uses in `span` that want a value in a register: all but those by the phis of plain joins.
    fn real_uses(&self, value: VReg, span: Span) -> impl Iterator<Item = f32> {
        let order = &self.analysis.order;
        let uses = self.analysis.values.uses_after(value, span.start).iter().take(USES_AHEAD);
        uses.take_while(move |found| found.point <= span.end).filter_map(move |found| {
            let block = &order.blocks[found.rank];
            let enters_loop =
                || found.point < span.end && order.loop_headed_by(Rank::new(found.rank.index() + 1)).is_some();
            (found.point < block.span.end || enters_loop()).then_some(block.frequency)
        })
    }

    fn weight_in(&self, value: VReg, span: Span) -> f32 {
        self.real_uses(value, span).sum()
    }

    /// The arguments that each phi of the current block gets from its back edges.
    fn carried(&self) -> impl Iterator<Item = (VReg, VReg)> {
        let order = &self.analysis.order;
        let phis = &self.function.blocks[order.blocks[self.rank].block].phis;
        let arrivals = order.arrivals(self.rank).iter().enumerate();
        let latches = arrivals.filter(|(_, arrival)| arrival.from >= Some(self.rank)).take(MOST_LATCHES);
        latches.flat_map(move |(index, _)| phis.iter().map(move |phi| phi_pair(self.function, phi, index)))
    }

    fn enter_loop(&mut self, id: LoopId, candidates: &mut Vec<Candidate>) {
        let Analysis { order, values, liveness, .. } = self.analysis;
        let span = order.loops[id].span;
        let entering: f32 = self.earlier_arrivals().map(|(index, ..)| order.arrivals(self.rank)[index].frequency).sum();
        // In memory, a phi would be stored as often as it is loaded.
        let mut carried = self.carried().filter(|&(phi, _)| !values[phi].is_unused());
        for phi in candidates.iter_mut() {
            let next = carried.next().map_or(0.0, |(_, next)| {
                let block = &order.blocks[values[next].def_rank];
                let is_computed = values[next].def > span.start && values[next].def != block.span.start;
                self.weight_in(next, span) + if is_computed { block.frequency } else { 0.0 }
            });
            phi.weight = next + 1.5 * self.weight_in(phi.value, span) + 0.5 * entering;
        }
        drop(carried);
        for held in self.own.state.iter() {
            let weight = self.weight_in(held.value, span) * values[held.value].reload_cost();
            // Among the values that the loop leaves alone, those that are needed soonest after it stay.
            let weight = weight.max(0.01 * entering * self.eviction_cost(held));
            candidates.push(Candidate { weight, ..Candidate::new(held.value, Some(held.reg), false, held.is_dirty) });
        }
        for value in
            liveness.invariants(id).take(MOST_INVARIANTS).filter(|&value| self.own.state.reg_of(value).is_none())
        {
            let weight = self.weight_in(value, span);
            if weight > 1.5 * entering {
                let weight = weight * values[value].reload_cost();
                candidates.push(Candidate { weight, ..Candidate::new(value, None, false, false) });
            }
        }
        candidates.sort_by(|one, other| other.weight.total_cmp(&one.weight));

        self.make_room(id, candidates);

        self.own.state.release(self.own.state.occupied);
        self.expect(None);
        let births = self.plan.births.during(span);
        for index in 0..candidates.len() {
            let candidate = candidates[index];
            let Some(reg) = self.choose_for_loop(&candidate, &candidates[index + 1..], span, births, entering) else {
                continue;
            };
            if candidate.is_phi {
                let home = &mut self.plan.homes[self.webs.leader(candidate.value).index()];
                (home.reg, home.is_reserved) = (Some(reg), true);
                self.define(candidate.value, reg);
            } else {
                let until = liveness.live_until(candidate.value, self.point).unwrap_or(0);
                self.hold(candidate.value, reg, candidate.is_dirty, until);
            }
        }
    }

    /// Leaves in memory enough of the candidates for the loop's own values to fit.
    fn make_room(&self, id: LoopId, candidates: &mut Vec<Candidate>) {
        let Analysis { order, values, file, .. } = self.analysis;
        let around = &order.loops[id];
        let mut excess: [i32; 3] = std::array::from_fn(|bank| around.extra_pressure[bank] - file.capacity[bank]);
        for candidate in candidates.iter() {
            excess[values[candidate.value].bank as usize] += i32::from(values[candidate.value].width);
        }
        if excess.iter().all(|&units| units <= 0) {
            return;
        }
        let is_used_before_peak = |value: VReg| {
            let peak = around.peak[values[value].bank as usize];
            let mut early = self.real_uses(value, Span { start: around.span.start, end: peak });
            early.any(|frequency| frequency >= 0.3 * self.frequency)
        };
        // The others are better evicted inside the loop, and only where that is needed.
        for candidate in candidates.iter_mut().rev() {
            let info = &values[candidate.value];
            let may_go = || {
                if candidate.is_phi {
                    !is_used_before_peak(candidate.value)
                } else {
                    candidate.weight < 2.9 * self.frequency
                }
            };
            if excess[info.bank as usize] > 0 && may_go() {
                excess[info.bank as usize] -= i32::from(info.width);
                candidate.weight = -1.0;
            }
        }
        candidates.retain(|candidate| candidate.weight >= 0.0);
    }

    /// The register for a value throughout a loop. The `later` candidates are worth less.
    fn choose_for_loop(
        &self,
        candidate: &Candidate,
        later: &[Candidate],
        span: Span,
        births: RegSet,
        entering: f32,
    ) -> Option<PhysReg> {
        let Analysis { values, file, liveness, .. } = self.analysis;
        let (value, info) = (candidate.value, &values[candidate.value]);
        let width = info.width;
        let mut free = file.members(info.class) & outside(self.own.state.occupied, width);
        if free.is_empty() {
            return None;
        }
        let leader = self.webs.leader(value);
        let spans = if candidate.is_phi { self.webs.spans(leader, self.analysis) } else { liveness.spans(value) };
        let inside = spans[spans.partition_point(|own| own.end <= span.start)..].iter().take(USES_AHEAD);
        let inside = inside.map(|own| Span { start: own.start.max(span.start), end: own.end.min(span.end) });
        let calls: crate::order::Crossing = inside.map(|own| self.calls_in(own, value)).sum();
        let survivors = outside(calls.destroyed, width);
        if calls.weight * info.reload_cost() >= 0.75 * candidate.weight {
            free &= survivors;
        }
        let is_used = candidate.is_phi || candidate.weight > entering;
        if is_used {
            narrow(&mut free, file.members(info.wanted));
        }
        let is_needed_in = |&reg: &PhysReg| free.contains(reg) && info.fixed_weight >= 0.5 * self.frequency;
        if let Some(reg) = info.fixed.filter(is_needed_in).filter(|_| candidate.is_phi && calls.destroyed.is_empty()) {
            return Some(reg);
        }
        let home = self.home(value).map_or(RegSet::EMPTY, RegSet::of);
        let arrives_in = candidate.arrives_in.map_or(RegSet::EMPTY, RegSet::of);
        let claims =
            || later.iter().take(128).filter_map(|other| Some((other, values[other.value].units(other.arrives_in?))));
        // A move to a register that survives the loop's calls must save more than it costs. Taking the register of a
        // value that the loop uses would only pass the cost on.
        if 2.0 * calls.weight > entering {
            let needed = claims()
                .filter(|(other, _)| other.weight > entering)
                .fold(RegSet::EMPTY, |all, (_, units)| all | units);
            let shelters = survivors & (outside(needed, width) | arrives_in);
            let is_worth_saving = calls.weight > 1.0 && is_used;
            narrow(&mut free, if is_worth_saving { shelters } else { shelters & within(self.paid(), width) });
        }
        if (free & home).overlaps(arrives_in) {
            return candidate.arrives_in;
        }
        // Those who are born in the loop can make do with another register, unless their home is firm or there is none.
        let claimed = claims().fold(RegSet::EMPTY, |all, (_, units)| all | units);
        let quiet = outside(births, width) | home;
        let has_spare = (free & quiet).overlaps(outside(claimed, width) & within(self.paid(), width));
        let is_clear =
            narrow(&mut free, if has_spare { outside(births & self.plan.firm, width) | home } else { quiet });
        if !is_clear && !is_used {
            return None;
        }
        let is_firm = self.plan.homes[leader.index()].is_firm;
        if free.overlaps(arrives_in) && !candidate.is_phi {
            return candidate.arrives_in;
        }
        if is_firm {
            narrow(&mut free, home);
        }
        // Leave the others where they are, or else take from the one that is worth least.
        if !narrow(&mut free, outside(claimed, width) & within(self.paid(), width)) {
            for (_, units) in claims() {
                narrow(&mut free, outside(units, width));
            }
        }
        for better in [home, quiet, arrives_in] {
            narrow(&mut free, better);
        }
        if !is_used {
            free &= within(self.paid(), width);
        }
        file.cheapest(free, width, self.paid()).filter(|_| is_used || candidate.is_dirty)
    }

    /// Notes where the back edges of a loop must deliver its invariants and the arguments of its phis.
    fn record_expectations(&mut self, id: LoopId) {
        let (values, head) = (&self.analysis.values, self.point);
        let mut saved = std::mem::take(&mut self.own.saved);
        let start = saved.len();
        saved.extend(self.own.state.iter().filter(|held| values[held.value].def != head));
        let invariants = saved.len();
        for (phi, value) in self.carried().filter(|&(_, next)| values[next].def >= head) {
            saved.extend(self.own.state.reg_of(phi).map(|reg| Held { value, ..self.own.state.at(reg) }));
        }
        for held in &saved[invariants..] {
            self.plan.births.mark(values[held.value].def, held.units());
        }
        self.own.boundaries[self.rank.index()].expected = start as u32..saved.len() as u32;
        self.own.saved = saved;
        self.expect(Some(id));
    }

    /// Makes this the current loop.
    pub(super) fn expect(&mut self, current: Option<LoopId>) {
        if current == self.current_loop {
            return;
        }
        for (id, is_current) in [(self.current_loop, false), (current, true)] {
            let Some(id) = id else { continue };
            let header = self.analysis.order.loops[id].header;
            for held in &self.own.saved[indices(&self.own.boundaries[header.index()].expected)] {
                self.own.expected[held.value.index()] = is_current.then_some(held.reg);
            }
        }
        self.current_loop = current;
    }
}
