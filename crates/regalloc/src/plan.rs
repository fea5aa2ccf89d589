//! Home registers.
//!
//! A walk in program order would choose registers before it knows what they are needed for. So the webs that care get
//! a *home* first, for their whole life and in order of what they stand to lose: register lists, then those with a fixed
//! operand, then those that cross calls, meet at phis or need a small class. No two homes clash. Everything else takes
//! what is free when the walk reaches it, and keeps away from registers in which a planned value is about to be born.

use cranelift_entity::EntityRef;
use sieve_isa::{PhysReg, RegClass, RegSet, VReg};
use sieve_machine::Function;
use smallvec::SmallVec;

use crate::order::Crossing;
use crate::registers::{narrow, outside, within};
use crate::timeline::{Marks, Reservations};
use crate::values::Kind;
use crate::webs::Webs;
use crate::{Analysis, refill};

/// What a web must save, in instructions for each call of the function, to be worth one more callee-saved register.
pub const FIRST_USE_COST: f32 = 0.4;

#[derive(Clone, Copy, Default)]
pub struct Home {
    pub reg: Option<PhysReg>,
    /// Otherwise the register is only where a member of the web was last put.
    pub is_reserved: bool,
    /// A fixed register that the web could not have for its whole life.
    pub wish: Option<PhysReg>,
    /// No other register would do as well.
    pub is_firm: bool,
    /// It was chosen to survive calls.
    pub outlasts_calls: bool,
}

/// The wishes of a web's members, added up.
#[derive(Clone, Copy)]
struct Request {
    leader: VReg,
    wanted: RegClass,
    fixed: Option<PhysReg>,
    fixed_weight: f32,
    /// What it would cost to keep the web in memory.
    spill_cost: f32,
    /// What each call that it crosses would cost in a register that calls destroy.
    call_cost: f32,
    crossing: Crossing,
    /// Larger goes first.
    priority: u32,
}

impl Request {
    /// What a register that survives calls saves.
    fn benefit(&self) -> f32 {
        self.spill_cost.min(self.call_cost * self.crossing.weight)
    }

    /// Whether that makes up for the copies to or from its fixed register.
    fn needs_shelter(&self) -> bool {
        self.benefit() > 0.0 && self.benefit() >= self.fixed_weight
    }
}

#[derive(Default)]
pub struct Plan {
    /// Indexed by the leaders of webs.
    pub homes: Vec<Home>,
    /// Where values with a reserved home are defined.
    pub births: Marks,
    /// The homes that no other register could replace: those of lists, fixed operands and small classes.
    pub firm: RegSet,
    /// The units that cost nothing more to write.
    pub paid: RegSet,
    reservations: Reservations,
    requests: Vec<Request>,
    request_of: Vec<u32>,
    queue: Vec<(u32, u32)>,
}

const NO_REQUEST: u32 = u32::MAX;

impl Plan {
    pub fn compute(&mut self, analysis: &Analysis, webs: &Webs, function: &Function) {
        let Analysis { values, order, file, .. } = analysis;
        refill(&mut self.homes, values.len(), Home::default());
        self.births.reset(order.end);
        self.firm = RegSet::EMPTY;
        self.paid = file.scratch | values.destroyed_by_calls;
        if !function.goal.optimises() {
            return;
        }
        self.reservations.reset(order.end);
        self.gather(analysis, webs, function);
        self.place_lists(analysis, webs, function);

        self.queue.clear();
        self.queue.extend((0..).zip(&self.requests).map(|(index, request)| (!request.priority, index)));
        self.queue.sort_unstable();
        for position in 0..self.queue.len() {
            let request = self.requests[self.queue[position].1 as usize];
            self.homes[request.leader.index()].wish = request.fixed;
            if self.homes[request.leader.index()].reg.is_none()
                && let Some(reg) = self.choose(&request, analysis, webs)
            {
                let is_firm = Some(reg) == request.fixed
                    || request.wanted != values[request.leader].class && file.members(request.wanted).len() < 4;
                self.reserve(request.leader, reg, request.crossing, is_firm, analysis, webs);
            }
        }
        values.crowded.iter().for_each(|&(point, units)| self.births.mark(point, units));
        for &value in &values.defined {
            if let Some(reg) = self.homes[webs.leader(value).index()].reg {
                self.births.mark(values[value].def, values[value].units(reg));
            }
        }
    }

    fn gather(&mut self, analysis: &Analysis, webs: &Webs, function: &Function) {
        let Analysis { values, order, file, liveness, .. } = analysis;
        self.requests.clear();
        refill(&mut self.request_of, values.len(), NO_REQUEST);
        for &value in &values.defined {
            let (info, leader) = (&values[value], webs.leader(value));
            if info.kind == Kind::Undefined || info.is_unused() {
                continue;
            }
            let spans = liveness.spans(value);
            let crossing: Crossing = spans.iter().map(|&span| order.calls_in(span, info.extent, function)).sum();
            let is_picky =
                info.wanted != info.class && 2 * file.members(info.wanted).len() <= file.members(info.class).len();
            if !(webs.is_merged(leader) || info.fixed.is_some() || is_picky || !crossing.destroyed.is_empty()) {
                continue;
            }
            let index = &mut self.request_of[leader.index()];
            if *index == NO_REQUEST {
                *index = self.requests.len() as u32;
                self.requests.push(Request {
                    leader,
                    wanted: info.wanted,
                    fixed: None,
                    fixed_weight: 0.0,
                    spill_cost: 0.0,
                    call_cost: 0.0,
                    crossing: Crossing::default(),
                    priority: 0,
                });
            }
            let request = &mut self.requests[*index as usize];
            request.crossing = [request.crossing, crossing].into_iter().sum();
            if (file.members(info.wanted) - file.members(request.wanted)).is_empty() {
                request.wanted = info.wanted;
            }
            if info.fixed_weight > request.fixed_weight {
                (request.fixed, request.fixed_weight) = (info.fixed, info.fixed_weight);
            }
            let block = &order.blocks[info.def_rank];
            let is_phi = info.def == block.span.start;
            let (cost, call_cost) = match info.kind {
                // Made again, it needs no copy into a fixed register, and its first definition may go.
                Kind::Remade(_) if !webs.is_merged(leader) => {
                    (info.reload_cost() * (info.weight - info.fixed_weight - block.frequency), info.reload_cost())
                }
                _ => (info.weight + if is_phi { 0.0 } else { block.frequency }, 2.0),
            };
            request.spill_cost += cost;
            request.call_cost = request.call_cost.max(call_cost);
        }
        for request in &mut self.requests {
            let length: u32 = webs.spans(request.leader, analysis).iter().map(|span| span.end - span.start).sum();
            let needs_shelter = request.needs_shelter();
            request.priority = if request.fixed.is_some() && !needs_shelter {
                1 << 31 | request.fixed_weight.to_bits()
            } else {
                let stake = if needs_shelter { request.benefit() } else { request.spill_cost.max(0.0) };
                (stake / (length as f32 + 25.0).sqrt()).to_bits()
            };
        }
    }

    fn choose(&self, request: &Request, analysis: &Analysis, webs: &Webs) -> Option<PhysReg> {
        let (file, info) = (&analysis.file, &analysis.values[request.leader]);
        let taken = self.reservations.during(webs.spans(request.leader, analysis));
        let free = file.members(info.class) & outside(taken, info.width);
        let mut candidates = free & file.members(request.wanted);
        let paid = within(self.paid, info.width);
        let benefit = request.benefit();
        let fixed = request.fixed.filter(|&reg| free.contains(reg));
        let survivors = outside(request.crossing.destroyed, info.width);
        if fixed.is_some_and(|reg| survivors.contains(reg)) {
            return fixed;
        }
        // Some of its members may still find the register free.
        if request.fixed.is_some() && request.crossing.destroyed.is_empty() && request.wanted == info.class {
            return None;
        }
        let affordable = if benefit >= FIRST_USE_COST { survivors } else { survivors & paid };
        let wants_shelter = request.needs_shelter() || fixed.is_none() && benefit > 0.0;
        if !(request.crossing.destroyed.is_empty() || wants_shelter && narrow(&mut candidates, affordable)) {
            // A home that calls destroy is worth having only if they are rarer than the uses.
            if 2.0 * request.crossing.weight >= request.spill_cost.max(request.fixed_weight) {
                return None;
            }
            if fixed.is_some() {
                return fixed;
            }
        }
        let partner = webs.partner(request.leader).and_then(|partner| self.homes[partner.index()].reg);
        let hint = [fixed, partner].into_iter().flatten().find(|&reg| candidates.contains(reg));
        hint.or_else(|| file.cheapest(candidates, info.width, self.paid))
    }

    fn reserve(
        &mut self,
        leader: VReg,
        reg: PhysReg,
        crossing: Crossing,
        is_firm: bool,
        analysis: &Analysis,
        webs: &Webs,
    ) {
        let units = analysis.values[leader].units(reg);
        self.reservations.reserve(webs.spans(leader, analysis), units);
        self.paid |= units;
        if is_firm {
            self.firm |= units;
        }
        let outlasts_calls = !crossing.destroyed.is_empty() && !crossing.destroyed.overlaps(units);
        self.homes[leader.index()] = Home { reg: Some(reg), is_reserved: true, wish: None, is_firm, outlasts_calls };
    }

    /// Gives the members of each register list consecutive homes, the lists in the hottest blocks first.
    fn place_lists(&mut self, analysis: &Analysis, webs: &Webs, function: &Function) {
        let Analysis { values, order, .. } = analysis;
        let mut lists: Vec<SmallVec<[VReg; 4]>> = (values.neighbours.chunk_by(|one, next| one.after == next.before))
            .flat_map(|run| run.chunks(3))
            .map(|run| std::iter::once(run[0].before).chain(run.iter().map(|pair| pair.after)).collect())
            .collect();
        lists.sort_by_key(|list| {
            list.iter().map(|&value| !order.blocks[values[value].def_rank].frequency.to_bits()).min()
        });
        for list in &lists {
            self.place_list(list, analysis, webs, function);
        }
    }

    fn place_list(&mut self, list: &[VReg], analysis: &Analysis, webs: &Webs, function: &Function) {
        let Analysis { values, order, file, .. } = analysis;
        let info = &values[list[0]];
        let offset = |lane: usize| lane as u8 * info.width;
        let mut bases = (0..list.len())
            .fold(file.members(info.class), |bases, lane| bases & RegSet(file.members(info.class).0 >> offset(lane)));
        let mut homeless = SmallVec::<[(usize, VReg, RegSet, Crossing); 4]>::new();
        for (lane, &value) in list.iter().enumerate() {
            let leader = webs.leader(value);
            if let Some(home) = self.homes[leader.index()].reg {
                narrow(&mut bases, RegSet(RegSet::of(home).0 >> offset(lane)));
            } else if homeless.iter().all(|entry| entry.1 != leader) {
                let spans = webs.spans(leader, analysis);
                let crossing: Crossing = spans.iter().map(|&span| order.calls_in(span, info.extent, function)).sum();
                let free = file.members(values[value].wanted) & outside(self.reservations.during(spans), info.width);
                homeless.push((lane, leader, free, crossing));
            }
        }
        for &(lane, _, free, _) in &homeless {
            narrow(&mut bases, RegSet(free.0 >> offset(lane)));
        }
        for lane in 0..list.len() {
            narrow(&mut bases, RegSet(within(self.paid, info.width).0 >> offset(lane)));
        }
        let Some(base) = bases.first() else { return };
        for (lane, leader, free, crossing) in homeless {
            if free.contains(base.plus(offset(lane))) {
                self.reserve(leader, base.plus(offset(lane)), crossing, true, analysis, webs);
            }
        }
    }
}
