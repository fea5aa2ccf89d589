//! An instruction with any constraints: fixed registers, ties, lists, early definitions, clobbers, or no room.
//!
//! Operands that must be together form a *group*. The groups are placed one by one, the most constrained first, and
//! push aside whatever is in their way. Then every value that lives on and has lost its register finds another or goes
//! to memory, and one parallel move before the instruction makes it all true.

use cranelift_entity::EntityRef;
use sieve_isa::{Link, Opcode, Operand, PhysReg, RegOperand, RegSet, Role, VReg};
use sieve_machine::{Clobbers, Extent, Inst};
use smallvec::SmallVec;

use super::Walk;
use super::state::Held;
use crate::order::Point;
use crate::registers::{narrow, outside, within};
use crate::values::Kind;

/// An operand, by its index in the function's pool.
#[derive(Clone, Copy)]
struct Member {
    operand: usize,
    value: VReg,
}

/// One register of a group: an input, a result, or both when they are tied.
#[derive(Clone, Copy, Default)]
struct Lane {
    input: Option<Member>,
    output: Option<Member>,
    is_early: bool,
}

struct Group {
    lanes: SmallVec<[Lane; 1]>,
    /// The registers that the first lane may have.
    allowed: RegSet,
    width: u8,
    is_fixed: bool,
}

/// A value that the instruction reads or that it pushed aside, as it was before.
#[derive(Clone, Copy)]
struct Touched {
    value: VReg,
    origin: Option<PhysReg>,
    is_dirty: bool,
    /// At most the current point if the value dies here.
    until: Point,
}

#[derive(Default)]
pub struct Scratch {
    groups: Vec<Group>,
    /// For each operand, its group and lane.
    lanes: Vec<(usize, usize)>,
    touched: Vec<Touched>,
    /// The registers in which the instruction reads values.
    placed: Vec<(VReg, PhysReg)>,
    results: Vec<(VReg, PhysReg)>,
    homeless: Vec<(f32, Touched)>,
    /// Units that are read for a value, read for any bits, written, and written early.
    inputs: RegSet,
    undefined: RegSet,
    outputs: RegSet,
    early: RegSet,
    /// The units in which the inputs arrive.
    origins: RegSet,
    clobbers: Clobbers,
}

impl Scratch {
    fn touched(&self, value: VReg) -> Option<Touched> {
        self.touched.iter().find(|touched| touched.value == value).copied()
    }

    /// The units in which a value of this extent does not outlive the instruction.
    fn doomed(&self, extent: Extent) -> RegSet {
        self.outputs | self.clobbers.of(extent)
    }
}

impl Walk<'_> {
    pub(super) fn satisfy(&mut self, inst: &Inst) {
        let mut scratch = std::mem::take(&mut self.own.constraints);
        self.gather(inst, &mut scratch);
        let mut groups = std::mem::take(&mut scratch.groups);
        groups.sort_by_key(|group| {
            let size = group.lanes.len() * usize::from(group.width);
            let is_result = group.lanes[0].input.is_none();
            (!group.is_fixed, group.allowed.len() > 1, is_result, std::cmp::Reverse(size), group.allowed.len())
        });
        let mut fits = true;
        for group in groups.drain(..) {
            match self.choose_base(inst, &group, &scratch) {
                Some(base) => self.place(&group, base, &mut scratch),
                None => fits = false,
            }
        }
        scratch.groups = groups;
        if !fits {
            let what = if inst.opcode == Opcode::INLINE_ASM { "inline assembly" } else { "an instruction" };
            self.function.refuse(format!("{what} that needs more registers than there are"), inst.loc);
        }
        self.rehouse(&mut scratch);
        self.add_moves(&scratch);
        self.flush_moves(inst.loc, scratch.inputs);
        for &(value, reg) in &scratch.results {
            self.define(value, reg);
        }
        self.own.constraints = scratch;
    }

    fn gather(&self, inst: &Inst, scratch: &mut Scratch) {
        let file = &self.analysis.file;
        scratch.lanes.clear();
        scratch.touched.clear();
        scratch.placed.clear();
        scratch.results.clear();
        [scratch.inputs, scratch.undefined, scratch.outputs, scratch.early, scratch.origins] = [RegSet::EMPTY; 5];
        let mut clobbers = Clobbers::default();
        for index in inst.operand_range() {
            let mut place = (usize::MAX, 0);
            match &self.function.operand_pool[index] {
                Operand::Reg(operand) => match (operand.value.expand(), operand.reg) {
                    (Some(value), _) => place = self.add_member(Member { operand: index, value }, operand, scratch),
                    (None, Some(reg)) if operand.is_def() => {
                        let units = RegSet::run(reg, file.info(operand.class).width) & file.allocatable;
                        clobbers.0.iter_mut().for_each(|destroyed| *destroyed |= units);
                        if operand.role == Role::EarlyDef {
                            scratch.early |= units;
                        }
                    }
                    (None, _) => {}
                },
                Operand::Clobbers(set) => {
                    let more = self.function.clobbers[*set];
                    clobbers = Clobbers(std::array::from_fn(|extent| clobbers.0[extent] | more.0[extent]));
                }
                _ => {}
            }
            scratch.lanes.push(place);
        }
        // The statement may destroy its clobbers at any time.
        if inst.opcode == Opcode::INLINE_ASM {
            for group in scratch.groups.iter_mut().filter(|group| !group.is_fixed) {
                group.allowed &= outside(clobbers.of(Extent::Full), group.width);
            }
        }
        // A value may arrive in a reserved register, but it cannot stay there.
        scratch.clobbers = Clobbers(clobbers.0.map(|destroyed| destroyed | RegSet(!file.allocatable.0)));
    }

    /// Puts an operand in its group, and returns the group and the lane.
    fn add_member(&self, member: Member, operand: &RegOperand, scratch: &mut Scratch) -> (usize, usize) {
        let (file, info) = (&self.analysis.file, &self.analysis.values[member.value]);
        let mut stays = false;
        if !operand.is_def() {
            let touched = scratch.touched(member.value).unwrap_or_else(|| {
                let touched = self.describe(member.value);
                scratch.origins |= touched.origin.map_or(RegSet::EMPTY, |reg| info.units(reg));
                scratch.touched.push(touched);
                touched
            });
            stays = touched.origin.is_some() && touched.until > self.point;
        }
        let known = |index: usize| scratch.lanes.get(index).copied().filter(|&(group, _)| group != usize::MAX);
        let joined = match operand.link {
            Link::None => None,
            // The prefix is the copy. It writes the result before the other operands are read.
            Link::Prefixed(def) if stays && file.members(operand.class).len() > 1 => {
                if let Some((group, lane)) = known(def.into()) {
                    scratch.groups[group].lanes[lane].is_early = true;
                }
                None
            }
            Link::Tied(def) | Link::Prefixed(def) => known(def.into()),
            Link::Follows => known(scratch.lanes.len() - 1).map(|(group, lane)| (group, lane + 1)),
        };
        let (index, lane) = joined.unwrap_or_else(|| {
            scratch.groups.push(Group {
                lanes: SmallVec::new(),
                allowed: RegSet(!0),
                width: info.width,
                is_fixed: false,
            });
            (scratch.groups.len() - 1, 0)
        });
        let group = &mut scratch.groups[index];
        if lane == group.lanes.len() {
            group.lanes.push(Lane::default());
        }
        group.width = group.width.max(info.width);
        let offset = lane as u8 * group.width;
        if let Some(reg) = operand.reg {
            (group.allowed, group.is_fixed) = (RegSet(RegSet::of(reg).0 >> offset), true);
        } else if !group.is_fixed {
            group.allowed &= RegSet((file.members(operand.class) & file.members(info.class)).0 >> offset);
        }
        let slot = &mut group.lanes[lane];
        *(if operand.is_def() { &mut slot.output } else { &mut slot.input }) = Some(member);
        slot.is_early |= operand.role == Role::EarlyDef;
        (index, lane)
    }

    fn describe(&self, value: VReg) -> Touched {
        let state = &self.own.state;
        match state.reg_of(value) {
            Some(reg) => {
                Touched { value, origin: Some(reg), is_dirty: state.at(reg).is_dirty, until: state.until(reg) }
            }
            None => {
                let until = self.analysis.liveness.live_until(value, self.point).unwrap_or(0);
                Touched { value, origin: None, is_dirty: false, until }
            }
        }
    }

    fn is_undefined(&self, member: Member) -> bool {
        self.analysis.values[member.value].kind == Kind::Undefined
    }

    /// The registers that a lane can have, given the operands that are placed already.
    fn possible(&self, lane: &Lane, width: u8, scratch: &Scratch) -> RegSet {
        let mut possible = RegSet(!0);
        if let Some(input) = lane.input {
            if !self.is_undefined(input) {
                let same = scratch.placed.iter().filter(|&&(value, _)| value == input.value);
                possible = same.fold(outside(scratch.inputs, width), |set, &(_, reg)| set | RegSet::of(reg));
            }
            possible &= outside(scratch.early, width);
        }
        if lane.output.is_some() {
            possible &= outside(scratch.outputs, width);
        }
        if lane.is_early {
            possible &= outside(scratch.inputs | scratch.undefined, width);
        }
        possible
    }

    /// The occupied units whose values are needed after the instruction.
    fn surviving(&self, scratch: &Scratch) -> RegSet {
        let state = &self.own.state;
        let dying = scratch.touched.iter().filter(|touched| touched.until <= self.point);
        dying.fold(state.occupied, |units, touched| match state.reg_of(touched.value) {
            Some(reg) => units - state.at(reg).units(),
            None => units,
        })
    }

    fn choose_base(&self, inst: &Inst, group: &Group, scratch: &Scratch) -> Option<PhysReg> {
        let width = group.width;
        let lanes = group.lanes.iter().zip((0..).step_by(width.into()));
        let mut bases = lanes.fold(group.allowed, |set, (lane, offset): (_, u8)| {
            set & RegSet(self.possible(lane, width, scratch).0 >> offset)
        });
        if bases.len() <= 1 {
            return bases.first();
        }
        let [lane] = group.lanes[..] else { return self.choose_list_base(group, bases, scratch) };
        let occupied = self.own.state.occupied;
        let input =
            lane.input.filter(|&input| !self.is_undefined(input)).and_then(|input| scratch.touched(input.value));
        let origin = input.and_then(|input| input.origin).filter(|&reg| bases.contains(reg));

        let Some(output) = lane.output else {
            let Some(input) = input else { return self.analysis.file.cheapest(bases, width, self.paid()) };
            let shared = scratch.placed.iter().find(|&&(value, reg)| value == input.value && bases.contains(reg));
            if let Some(reg) = origin.or(shared.map(|&(_, reg)| reg)) {
                return Some(reg);
            }
            let mut free = bases & outside(occupied, width);
            if input.until > self.point {
                narrow(&mut free, outside(scratch.outputs, width));
            }
            let victim = || Some(self.choose_victim(bases, width, occupied, scratch.origins)?.0);
            return self.choose(input.value, free).or_else(victim);
        };

        if origin.is_some() && input.is_some_and(|input| input.until <= self.point) {
            return origin;
        }
        // A tied input is written before the instruction, so the other inputs are in its way even if they die.
        let contested = if input.is_some() { occupied } else { self.surviving(scratch) };
        let mut free = bases & outside(contested, width);
        if let Some(home) = self.home_held_by_stray(output.value, free).filter(|&home| bases.contains(home)) {
            return Some(home);
        }
        if let Some(reg) = self.make_way_in_class(output.value, bases, free, contested).filter(|_| input.is_none()) {
            return Some(reg);
        }
        if inst.opcode == Opcode::COPY && self.home(output.value).is_none_or(|home| !free.contains(home)) {
            narrow(&mut free, scratch.inputs);
        }
        self.choose(output.value, free).or_else(|| {
            // What a call destroys is lost in any case.
            narrow(&mut bases, within(scratch.clobbers.of(Extent::Low), width));
            let own = origin.map_or(RegSet::EMPTY, |reg| RegSet::run(reg, width));
            let spared = if input.is_some() { scratch.origins - own } else { RegSet::EMPTY };
            Some(self.choose_victim(bases, width, contested, spared)?.0)
        })
    }

    /// If only registers outside the class that a new value's uses want are free, one inside it whose holder is needed
    /// later and can move out.
    fn make_way_in_class(&self, value: VReg, bases: RegSet, free: RegSet, contested: RegSet) -> Option<PhysReg> {
        let info = &self.analysis.values[value];
        let wanted = bases & self.analysis.file.members(info.wanted);
        if free.is_empty() || free.overlaps(wanted) {
            return None;
        }
        let (reg, cost) = self.choose_victim(wanted, info.width, contested, RegSet::EMPTY)?;
        (cost < self.eviction_cost(Held { value, reg, width: info.width, is_dirty: true })).then_some(reg)
    }

    /// The first register of the list that needs the fewest moves, now and later.
    fn choose_list_base(&self, group: &Group, bases: RegSet, scratch: &Scratch) -> Option<PhysReg> {
        let (state, surviving) = (&self.own.state, self.surviving(scratch));
        let births: SmallVec<[RegSet; 4]> = (group.lanes.iter())
            .map(|lane| lane.output.map_or(RegSet::EMPTY, |output| self.births_ahead(output.value)))
            .collect();
        let cost = |base: PhysReg| {
            let mut cost = 0.0;
            for (index, lane) in group.lanes.iter().enumerate() {
                let reg = base.plus(index as u8 * group.width);
                let units = RegSet::run(reg, group.width);
                let input = lane.input.filter(|&input| !self.is_undefined(input));
                let mut contested = if lane.output.is_some() { surviving } else { RegSet::EMPTY };
                if let Some(input) = input.filter(|input| state.reg_of(input.value) != Some(reg)) {
                    cost += if state.reg_of(input.value).is_some() { 1.0 } else { 0.0 };
                    contested |= surviving | (state.occupied - scratch.origins);
                }
                cost += state.holders(units & contested).map(|held| 1.2 + self.eviction_cost(held)).sum::<f32>();
                if let Some(output) = lane.output {
                    cost += match self.home(output.value) {
                        Some(home) if home == reg => 0.0,
                        Some(_) => 0.8,
                        None => 0.7 * f32::from(births[index].overlaps(units)),
                    };
                }
                cost += 0.1 * f32::from(!(units - self.paid()).is_empty());
            }
            cost
        };
        bases.iter().map(|base| (base, cost(base))).min_by(|one, other| one.1.total_cmp(&other.1)).map(|best| best.0)
    }

    fn place(&mut self, group: &Group, base: PhysReg, scratch: &mut Scratch) {
        for (index, lane) in group.lanes.iter().enumerate() {
            let reg = base.plus(index as u8 * group.width);
            for member in [lane.input, lane.output].into_iter().flatten() {
                self.function.operand_pool[member.operand].as_reg_mut().expect("a register operand").reg = Some(reg);
            }
            match lane.input {
                Some(input) if self.is_undefined(input) => scratch.undefined |= RegSet::run(reg, group.width),
                Some(input) => self.place_input(input.value, reg, scratch),
                None => {}
            }
            if let Some(output) = lane.output {
                let units = self.analysis.values[output.value].units(reg);
                scratch.outputs |= units;
                if lane.is_early {
                    scratch.early |= units;
                }
                scratch.results.push((output.value, reg));
            }
        }
    }

    fn place_input(&mut self, value: VReg, reg: PhysReg, scratch: &mut Scratch) {
        if scratch.placed.contains(&(value, reg)) {
            return;
        }
        let units = self.analysis.values[value].units(reg);
        scratch.placed.push((value, reg));
        scratch.inputs |= units;
        self.plan.paid |= units;
        if self.own.state.reg_of(value) != Some(reg) {
            self.push_aside(units, scratch);
        }
        if self.own.state.reg_of(value).is_none() {
            let touched = scratch.touched(value).expect("every input is described");
            self.hold(value, reg, touched.is_dirty, touched.until);
        }
    }

    /// Takes the values in `units` out of their registers.
    fn push_aside(&mut self, units: RegSet, scratch: &mut Scratch) {
        while let Some(unit) = (units & self.own.state.occupied).first() {
            // An input is described already, and only inputs are where they were or where they were placed.
            if !(scratch.origins | scratch.inputs).contains(unit)
                || scratch.touched(self.own.state.at(unit).value).is_none()
            {
                scratch.touched.push(self.describe(self.own.state.at(unit).value));
            }
            self.own.state.take(unit);
        }
    }

    /// Leaves in the state exactly the values that outlive the instruction in a register.
    fn rehouse(&mut self, scratch: &mut Scratch) {
        let values = &self.analysis.values;
        self.own.state.release(self.own.state.occupied - self.surviving(scratch));
        for unit in (self.own.state.occupied & scratch.doomed(Extent::Full)).iter() {
            let held = self.own.state.at(unit);
            if self.own.state.occupied.contains(unit) && scratch.doomed(values[held.value].extent).contains(unit) {
                self.push_aside(RegSet::of(unit), scratch);
            }
        }
        self.adopt_copies(scratch);

        let mut homeless = std::mem::take(&mut scratch.homeless);
        for &touched in &scratch.touched {
            if touched.until > self.point && self.own.state.reg_of(touched.value).is_none() {
                let has_home = self.plan.homes[self.webs.leader(touched.value).index()].outlasts_calls;
                homeless.push((if has_home { f32::MAX } else { values[touched.value].weight }, touched));
            }
        }
        homeless.sort_by(|one, other| other.0.total_cmp(&one.0));
        let mut settled = scratch.inputs | scratch.origins;
        for (_, touched) in homeless.drain(..) {
            if let Some(reg) = self.find_room(touched, settled, scratch) {
                let units = values[touched.value].units(reg);
                self.push_aside(units, scratch);
                self.hold(touched.value, reg, touched.is_dirty, touched.until);
                settled |= units;
            }
        }
        scratch.homeless = homeless;
    }

    /// Lets a value stay in a register that the instruction reads it from, if it has no other or that one suits it better.
    fn adopt_copies(&mut self, scratch: &Scratch) {
        for &(value, reg) in &scratch.placed {
            let (info, current) = (&self.analysis.values[value], self.own.state.reg_of(value));
            if current == Some(reg) || scratch.doomed(info.extent).overlaps(info.units(reg)) {
                continue;
            }
            let Some(touched) = scratch.touched(value).filter(|touched| touched.until > self.point) else { continue };
            if let Some(current) = current {
                let wanted = self.analysis.file.members(info.wanted);
                if wanted.contains(current) || !wanted.contains(reg) || self.home(value) == Some(current) {
                    continue;
                }
                self.own.state.take(current);
            }
            self.hold(value, reg, touched.is_dirty, touched.until);
        }
    }

    /// A register for a value that has lost its own. The values in `settled` are not evicted for it.
    fn find_room(&self, touched: Touched, settled: RegSet, scratch: &Scratch) -> Option<PhysReg> {
        let (value, state) = (touched.value, &self.own.state);
        let info = &self.analysis.values[value];
        let width = info.width;
        let safe =
            self.analysis.file.members(info.class) & outside(scratch.inputs | scratch.doomed(info.extent), width);
        let free = safe & outside(state.occupied, width);
        // A value that was loaded for this instruction alone can be loaded again when it is next needed.
        let held = Held { value, reg: touched.origin?, width, is_dirty: touched.is_dirty };
        let is_call = scratch.clobbers.of(info.extent).overlaps(self.analysis.file.members(info.class));
        if !is_call {
            let is_worth_a_copy = info.kind == Kind::Plain || self.home(value).is_some();
            // The register that an input has just left would close a cycle, which takes one more copy.
            let open = Some(free & outside(scratch.origins, width)).filter(|open| !open.is_empty());
            return self.choose(value, open.unwrap_or(free)).filter(|_| is_worth_a_copy);
        }
        self.choose_shelter(held, free).or_else(|| {
            // The plan found this register better spent on this value than on whatever has taken it.
            let home = self.home(value).filter(|&home| safe.contains(home) && !settled.overlaps(info.units(home)))?;
            let cost: f32 = state.holders(info.units(home)).map(|other| self.eviction_cost(other)).sum();
            (2.0 * cost < self.eviction_cost(held)).then_some(home)
        })
    }

    fn add_moves(&mut self, scratch: &Scratch) {
        for &(value, reg) in &scratch.placed {
            self.add_move(value, scratch.touched(value).and_then(|touched| touched.origin), reg);
        }
        for touched in &scratch.touched {
            let Some(origin) = touched.origin.filter(|_| touched.until > self.point) else { continue };
            match self.own.state.reg_of(touched.value) {
                Some(reg) if scratch.inputs.contains(reg) => {}
                Some(reg) => self.add_move(touched.value, Some(origin), reg),
                None if touched.is_dirty => self.add_store(touched.value, origin),
                None => {}
            }
        }
    }
}
