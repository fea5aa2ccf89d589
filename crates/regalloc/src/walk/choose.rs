//! The walk's two judgements: which free register suits a value, and which value is cheapest to evict.

use cranelift_entity::EntityRef;
use sieve_isa::{PhysReg, RegSet, VReg};

use super::state::Held;
use super::{Walk, indices};
use crate::Analysis;
use crate::order::{Crossing, Point, Span};
use crate::plan::FIRST_USE_COST;
use crate::registers::{narrow, outside, within};
use crate::values::Use;

/// How many of a value's spans and uses a judgement looks at.
const SPANS_AHEAD: usize = 6;
pub const USES_AHEAD: usize = 24;
/// The chance that is given to a use outside the current loop.
const FAR: f32 = 0.01;

/// When a value is next wanted in a register.
struct Need {
    point: Point,
    /// How likely a reload is, for each run of the current block, if the value is in no register.
    chance: f32,
}

impl Walk<'_> {
    /// The register that the current loop or the plan has set aside for a value.
    #[inline]
    pub(super) fn home(&self, value: VReg) -> Option<PhysReg> {
        let home = self.plan.homes[self.webs.leader(value).index()];
        let is_usable =
            |&reg: &PhysReg| home.is_reserved && (!self.is_frameless || self.analysis.file.scratch.contains(reg));
        self.own.expected[value.index()].or(home.reg.filter(is_usable))
    }

    /// The units that cost nothing more to write here.
    #[inline]
    pub(super) fn paid(&self) -> RegSet {
        if self.is_frameless { self.analysis.file.scratch } else { self.plan.paid }
    }

    /// The value's home, if that is not among the `free` registers only because of a stray that can go to its own.
    pub(super) fn home_held_by_stray(&self, value: VReg, free: RegSet) -> Option<PhysReg> {
        let home = self.home(value).filter(|&home| !free.contains(home) && self.own.state.occupied.contains(home))?;
        let held = self.own.state.at(home);
        let own_home = self.home(held.value)?;
        let can_leave = !self.own.state.occupied.overlaps(RegSet::run(own_home, held.width));
        (can_leave && held.width == self.analysis.values[value].width).then_some(home)
    }

    /// What is left of a value's life, as far as is worth looking.
    #[inline]
    fn spans_ahead(&self, value: VReg) -> impl Iterator<Item = Span> {
        let spans = self.analysis.liveness.spans_from(value, self.point).iter().take(SPANS_AHEAD);
        spans.map(|span| Span { start: span.start.max(self.point), end: span.end })
    }

    pub(super) fn calls_ahead(&self, value: VReg) -> Crossing {
        self.spans_ahead(value).map(|span| self.calls_in(span, value)).sum()
    }

    #[inline]
    pub(super) fn calls_in(&self, span: Span, value: VReg) -> Crossing {
        self.analysis.order.calls_in(span, self.analysis.values[value].extent, self.function)
    }

    /// The units in which planned values are born while this one lives.
    #[inline]
    pub(super) fn births_ahead(&self, value: VReg) -> RegSet {
        self.spans_ahead(value).fold(RegSet::EMPTY, |units, span| units | self.plan.births.during(span))
    }

    /// The best of the `free` registers for a value to live in from here on.
    #[inline]
    pub(super) fn choose(&self, value: VReg, mut free: RegSet) -> Option<PhysReg> {
        if free.0 & free.0.wrapping_sub(1) == 0 {
            return free.first();
        }
        if let Some(home) = self.home(value).filter(|&home| free.contains(home)) {
            return Some(home);
        }
        let (file, info) = (&self.analysis.file, &self.analysis.values[value]);
        let width = info.width;
        if info.wanted != info.class {
            narrow(&mut free, file.members(info.wanted));
        }
        let (mut births, mut destroyed) = (self.promised, RegSet::EMPTY);
        for span in self.spans_ahead(value) {
            births |= self.plan.births.during(span);
            destroyed |= self.calls_in(span, value).destroyed;
        }
        // It will be moved on the back edge, and must not be in the way of the others there.
        if let Some(id) = self.current_loop.filter(|_| self.own.expected[value.index()].is_some()) {
            let header = self.analysis.order.loops[id].header;
            let expected = &self.own.saved[indices(&self.own.boundaries[header.index()].expected)];
            births = expected.iter().fold(births, |units, held| units | held.units());
        }
        // Keeping clear of a birth saves a copy, which a register that has to be saved does not always repay.
        if self.frequency < 2.0 || self.is_frameless {
            narrow(&mut free, within(self.paid(), width));
        }
        if !narrow(&mut free, outside(births, width)) {
            let soon = Span { start: self.point, end: self.next_need(value).point.min(self.analysis.order.end) };
            narrow(&mut free, outside(self.plan.births.during(soon), width));
        }
        if !destroyed.is_empty() {
            narrow(&mut free, outside(destroyed, width) & within(self.paid(), width));
        }
        let leader = self.webs.leader(value);
        let partner = self.webs.partner(leader).and_then(|partner| self.plan.homes[partner.index()].reg);
        let home = self.plan.homes[leader.index()];
        let hint = [home.wish, home.reg, info.fixed, partner];
        hint.into_iter().flatten().find(|&reg| free.contains(reg)).or_else(|| file.cheapest(free, width, self.paid()))
    }

    /// A register among `free` that is worth a copy for a value that must leave its own at a call.
    pub(super) fn choose_shelter(&self, held: Held, mut free: RegSet) -> Option<PhysReg> {
        let value = held.value;
        if let Some(home) = self.home(value).filter(|&home| free.contains(home)) {
            return Some(home);
        }
        // A copy is no cheaper than the reload that is all a clean value needs.
        if !held.is_dirty || self.stack.is_stored_at_definition(value) || !self.function.goal.optimises() {
            return None;
        }
        if self.frequency < 2.0 * FIRST_USE_COST {
            free &= within(self.paid(), held.width);
        }
        self.choose(value, free & outside(self.births_ahead(value) | self.promised, held.width))
    }

    /// How often a use wants its value in a register. A phi may be content with memory.
    #[inline]
    fn use_weight(&self, found: &Use) -> f32 {
        let block = &self.analysis.order.blocks[found.rank];
        if found.point == block.span.end { 0.3 * block.frequency } else { block.frequency }
    }

    fn next_need(&self, value: VReg) -> Need {
        let Analysis { order, values, .. } = self.analysis;
        let uses = values.uses_after(value, self.point);
        let next = uses.first().map(|found| found.point);
        if let Some(point) = next.filter(|&point| point < order.blocks[self.rank].span.end) {
            return Need { point, chance: 1.0 };
        }
        let region = self.current_loop.map_or(Span { start: 0, end: order.end }, |id| order.loops[id].span);
        let next_in_region = next.filter(|&point| point <= region.end);
        if self.own.expected[value.index()].is_some() {
            let first = values.uses_after(value, region.start).first().map_or(order.end, |found| found.point);
            let around = region.end + (first.min(2 * region.end - region.start) - region.start);
            return Need { point: next_in_region.unwrap_or(around), chance: 1.0 };
        }
        let ahead = uses.iter().take(USES_AHEAD).take_while(|found| found.point <= region.end);
        let chance = (ahead.map(|found| self.use_weight(found)).sum::<f32>() / self.frequency).clamp(FAR, 1.0);
        Need { point: next.unwrap_or(order.end), chance }
    }

    /// How likely it is that a value in `reg` now saves a reload, before a call takes the register from it.
    pub(super) fn chance_of_use(&self, value: VReg, reg: PhysReg) -> f32 {
        let need = self.next_need(value);
        let end = self.current_loop.map_or(need.point, |id| need.point.min(self.analysis.order.loops[id].span.end));
        let calls = self.calls_in(Span { start: self.point, end }, value);
        let is_exposed = calls.destroyed.overlaps(self.analysis.values[value].units(reg));
        need.chance * if is_exposed { (1.0 - calls.weight / self.frequency).max(0.0) } else { 1.0 }
    }

    /// What evicting a value is expected to cost, discounted by how long its register is then free.
    pub(super) fn eviction_cost(&self, held: Held) -> f32 {
        let need = self.next_need(held.value);
        let store = if held.is_dirty { self.stack.store_cost(held.value, self.frequency, self.analysis) } else { 0.0 };
        let reload = self.analysis.values[held.value].reload_cost() * need.chance;
        (reload + 0.5 * store / self.frequency) / ((need.point.saturating_sub(self.point) + 1) as f32).sqrt()
    }

    /// The candidate whose holders among `contested` are cheapest to evict, and their cost. Those in `spared` go last.
    pub(super) fn choose_victim(
        &self,
        candidates: RegSet,
        width: u8,
        contested: RegSet,
        spared: RegSet,
    ) -> Option<(PhysReg, f32)> {
        let cost = |reg| {
            let holders = self.own.state.holders(RegSet::run(reg, width) & contested);
            holders
                .map(|held| if spared.overlaps(held.units()) { 100.0 } else { self.eviction_cost(held) })
                .sum::<f32>()
        };
        candidates.iter().map(|reg| (reg, cost(reg))).min_by(|one, other| one.1.total_cmp(&other.1))
    }
}
