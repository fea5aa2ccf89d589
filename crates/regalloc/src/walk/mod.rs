//! The walk through the blocks that gives every operand its register.
//!
//! At each point a live value is in at most one register, and unless it is *dirty* its slot holds it too. A block
//! with one predecessor carries on from it. A join or a loop header chooses what to start with ([`entry`]), and
//! when all blocks are done, moves on the edges make each predecessor agree ([`edges`]).

mod choose;
mod constraints;
mod edges;
mod entry;
mod state;

use std::ops::Range;

use cranelift_entity::EntityRef;
use sieve_ir::Loc;
use sieve_isa::{Link, Opcode, Operand, PhysReg, RegSet, Role, Traits, VReg};
use sieve_machine::{Function, Inst};

use crate::moves::{Move, Place, Resolver, Site};
use crate::order::{LoopId, Point, Rank};
use crate::plan::Plan;
use crate::registers::{narrow, outside};
use crate::stack::Stack;
use crate::values::{Kind, commutes_with};
use crate::webs::Webs;
use crate::{Analysis, is_identity_copy, refill};
use state::{Held, State};

/// Where a block's states lie in [`Buffers::saved`].
#[derive(Clone, Default)]
struct Boundaries {
    /// Kept only for joins.
    entry: Range<u32>,
    exit: Range<u32>,
    /// For a loop header, what its back edges must deliver in registers.
    expected: Range<u32>,
}

#[derive(Default)]
pub struct Buffers {
    state: State,
    resolver: Resolver,
    saved: Vec<Held>,
    boundaries: Vec<Boundaries>,
    /// For each value, the register in which the header of the current loop wants it.
    expected: Vec<Option<PhysReg>>,
    /// Values that could not be defined in their homes, and go there before the block ends.
    strays: Vec<VReg>,
    code: Vec<Inst>,
    entry: entry::Scratch,
    constraints: constraints::Scratch,
}

struct Walk<'a> {
    function: &'a mut Function,
    analysis: &'a Analysis,
    webs: &'a Webs,
    plan: &'a mut Plan,
    stack: &'a mut Stack,
    own: &'a mut Buffers,
    rank: Rank,
    point: Point,
    frequency: f32,
    is_frameless: bool,
    /// The loop that [`Buffers::expected`] describes.
    current_loop: Option<LoopId>,
    /// The homes of strays, which others should leave free.
    promised: RegSet,
}

/// Returns whether any value was made again instead of being kept.
pub fn run(
    function: &mut Function,
    analysis: &Analysis,
    webs: &Webs,
    plan: &mut Plan,
    stack: &mut Stack,
    own: &mut Buffers,
    keeps_identity_copies: bool,
) -> bool {
    own.state.reset(analysis.values.len());
    own.resolver.reset();
    own.saved.clear();
    refill(&mut own.boundaries, analysis.order.blocks.len(), Boundaries::default());
    refill(&mut own.expected, analysis.values.len(), None);
    let (rank, promised) = (Rank::default(), RegSet::EMPTY);
    let mut walk = Walk {
        function,
        analysis,
        webs,
        plan,
        stack,
        own,
        rank,
        point: 0,
        frequency: 1.0,
        is_frameless: false,
        current_loop: None,
        promised,
    };
    for rank in analysis.order.blocks.keys() {
        walk.block(rank, keeps_identity_copies);
    }
    if walk.function.refusal.is_none() {
        walk.resolve_edges();
    }
    walk.own.resolver.has_remade
}

impl Walk<'_> {
    fn block(&mut self, rank: Rank, keeps_identity_copies: bool) {
        let info = &self.analysis.order.blocks[rank];
        (self.rank, self.point, self.frequency) = (rank, info.span.start, info.frequency);
        self.promised = RegSet::EMPTY;
        self.own.strays.clear();
        self.is_frameless = info.is_frameless;
        self.enter();
        let order = &self.analysis.order;
        if !info.is_frameless
            && order
                .arrivals(rank)
                .first()
                .and_then(|arrival| arrival.from)
                .is_some_and(|from| order.blocks[from].is_frameless)
        {
            self.own.strays.extend(self.own.state.iter().map(|held| held.value));
        }

        let body_end = info.span.start + self.function.blocks[info.block].body_len() as Point;
        let mut insts = std::mem::take(&mut self.function.blocks[info.block].insts);
        for inst in insts.drain(..) {
            if self.point == body_end && !info.is_frameless {
                self.send_strays_home(inst.loc);
            }
            self.point += 1;
            if inst.opcode == Opcode::UNDEF
                || inst.has(Traits::CHEAP | Traits::LOADS)
                    && self.function.defs(&inst).any(|value| self.analysis.values[value].is_deferred)
            {
                continue;
            }
            if inst.has(Traits::COMMUTES) {
                self.commute(&inst);
            }
            if inst.opcode != Opcode::JUMP && !self.assign_simply(&inst) {
                self.satisfy(&inst);
            }
            if keeps_identity_copies || !is_identity_copy(&inst, &self.function.operand_pool) {
                self.own.code.push(inst);
            }
        }
        self.function.blocks[info.block].insts = std::mem::replace(&mut self.own.code, insts);
        self.own.boundaries[rank.index()].exit = self.save_state();
    }

    /// Ties the definition to whichever of two commuting operands saves a copy.
    fn commute(&mut self, inst: &Inst) {
        let operands = self.function.operands(inst);
        let linked = operands.iter().enumerate().find_map(|(index, operand)| match operand.as_reg()?.link {
            Link::Tied(def) | Link::Prefixed(def) => Some((index, operands[usize::from(def)].value()?)),
            _ => None,
        });
        let Some((tied, result)) = linked else { return };
        let Some(other) = commutes_with(inst, operands, tied, &self.analysis.file) else { return };
        let (Some(tied_value), Some(other_value)) = (operands[tied].value(), operands[other].value()) else { return };
        let home = self.home(result);
        let merit = |value: VReg| match self.own.state.reg_of(value) {
            Some(reg) if self.own.state.until(reg) > self.point => 0,
            Some(reg) if Some(reg) == home => 3,
            Some(_) => 2,
            None => 1,
        };
        if merit(other_value) > merit(tied_value) {
            let operands = self.function.operands_mut(inst);
            for (index, value) in [(tied, other_value), (other, tied_value)] {
                operands[index].as_reg_mut().expect("a register operand").value = value.into();
            }
        }
    }

    /// Handles the usual instruction: its operands are in registers that will do, and one is free for its result.
    /// Otherwise it changes nothing and returns false.
    #[inline]
    fn assign_simply(&mut self, inst: &Inst) -> bool {
        let Analysis { values, file, .. } = self.analysis;
        let state = &self.own.state;
        let (mut def, mut tied, mut dying) = (None, None, RegSet::EMPTY);
        for operand in self.function.operands(inst) {
            let operand = match operand {
                Operand::Reg(operand) => operand,
                Operand::Clobbers(_) => return false,
                _ => continue,
            };
            let Some(value) = operand.value.expand() else {
                if operand.reg.is_none_or(|reg| file.allocatable.contains(reg)) {
                    return false;
                }
                continue;
            };
            if operand.reg.is_some() || operand.link == Link::Follows {
                return false;
            }
            match operand.role {
                Role::Def if def.is_none() => def = Some((value, operand.class)),
                Role::Use => {
                    let Some(reg) = state.reg_of(value).filter(|&reg| file.members(operand.class).contains(reg)) else {
                        return false;
                    };
                    let dies = state.until(reg) <= self.point;
                    if dies {
                        dying |= values[value].units(reg);
                    }
                    if operand.link != Link::None && (!dies || tied.replace(reg).is_some()) {
                        return false;
                    }
                }
                _ => return false,
            }
        }
        if !(state.occupied - file.allocatable).is_empty() {
            return false;
        }

        let mut result = None;
        if let Some((value, class)) = def {
            let info = &values[value];
            let mut free = file.members(class) & file.members(info.class) & outside(state.occupied - dying, info.width);
            if let Some(reg) = tied {
                free &= RegSet::of(reg);
            } else if !self.own.strays.is_empty() && self.home_held_by_stray(value, free).is_some()
                || info.wanted != info.class && !free.overlaps(file.members(info.wanted))
            {
                // Another value may have to make way.
                return false;
            } else if inst.opcode == Opcode::COPY && self.home(value).is_none_or(|home| !free.contains(home)) {
                let source = self.function.operands(inst)[1].value().and_then(|source| state.reg_of(source));
                narrow(&mut free, source.map_or(RegSet::EMPTY, RegSet::of));
            }
            result = self.choose(value, free);
            if result.is_none() {
                return false;
            }
        }

        for operand in self.function.operands_mut(inst).iter_mut().filter_map(Operand::as_reg_mut) {
            if let Some(value) = operand.value.expand() {
                operand.reg = if operand.is_def() { result } else { self.own.state.reg_of(value) };
            }
        }
        self.own.state.release(dying);
        if let (Some((value, _)), Some(reg)) = (def, result) {
            self.define(value, reg);
        }
        true
    }

    /// Notes that the current instruction or a phi has put a new value in a register.
    #[inline]
    fn define(&mut self, value: VReg, reg: PhysReg) {
        let info = &self.analysis.values[value];
        self.plan.paid |= info.units(reg);
        if info.is_unused() {
            return;
        }
        let until = self.analysis.liveness.spans(value)[0].end;
        self.own.state.hold(Held { value, reg, width: info.width, is_dirty: info.kind == Kind::Plain }, until);
        let home = &mut self.plan.homes[self.webs.leader(value).index()];
        match home.reg {
            Some(home_reg) if home_reg == reg => {}
            // Where one register is as good as another, the rest of the web follows.
            Some(home_reg)
                if home.is_reserved
                    && (home.is_firm || self.analysis.file.scratch.contains(reg) && home.outlasts_calls) =>
            {
                self.promised |= info.units(home_reg);
                self.own.strays.push(value);
            }
            Some(_) if home.is_reserved && (info.fixed == Some(reg) || info.width > 1) => self.own.strays.push(value),
            _ => home.reg = Some(reg),
        }
    }

    /// Puts a value that is live at the current point in a free register.
    #[inline]
    fn hold(&mut self, value: VReg, reg: PhysReg, is_dirty: bool, until: Point) {
        let info = &self.analysis.values[value];
        self.plan.paid |= info.units(reg);
        self.own.state.hold(Held { value, reg, width: info.width, is_dirty }, until);
    }

    /// Moves strays that have calls ahead of them to their homes: once here, instead of on every later path.
    fn send_strays_home(&mut self, loc: Loc) {
        while let Some(value) = self.own.strays.pop() {
            let home = self.plan.homes[self.webs.leader(value).index()];
            let (Some(from), Some(to)) = (self.own.state.reg_of(value), home.reg) else { continue };
            let units = self.analysis.values[value].units(to);
            if home.outlasts_calls
                && !self.own.state.occupied.overlaps(units)
                && self.calls_ahead(value).destroyed.overlaps(self.analysis.values[value].units(from))
            {
                let until = self.own.state.until(from);
                let held = self.own.state.take(from);
                self.hold(value, to, held.is_dirty, until);
                self.add_move(value, Some(from), to);
                self.flush_moves(loc, RegSet::EMPTY);
            }
        }
    }

    /// Where a move finds a value that is in this register, or in none.
    fn source(&mut self, value: VReg, reg: Option<PhysReg>) -> Option<Place> {
        let values = &self.analysis.values;
        match (values[value].kind, reg) {
            // As cheap as a copy, and it may leave the first definition without a use.
            (Kind::Remade(1), Some(_)) if !values.recipe(value).has(Traits::LOADS | Traits::PSEUDO) => None,
            (_, Some(reg)) => Some(Place::Reg(reg)),
            (Kind::Remade(_), None) => None,
            _ => Some(Place::Slot(self.stack.slot(value, self.function, self.analysis))),
        }
    }

    fn add_move(&mut self, value: VReg, from: Option<PhysReg>, to: PhysReg) {
        if from != Some(to) && self.analysis.values[value].kind != Kind::Undefined {
            let from = self.source(value, from);
            self.own.resolver.moves.push(Move { value, from, to: Place::Reg(to) });
        }
    }

    /// Makes sure that the slot of a dirty value holds it.
    fn add_store(&mut self, value: VReg, from: PhysReg) {
        if self.stack.needs_store(value, self.frequency, self.analysis) {
            let to = Place::Slot(self.stack.slot(value, self.function, self.analysis));
            self.own.resolver.moves.push(Move { value, from: Some(Place::Reg(from)), to });
        }
    }

    /// Emits the moves that have been added. Besides the values held now, they must leave `inputs` intact.
    fn flush_moves(&mut self, loc: Loc, inputs: RegSet) {
        if !self.own.resolver.moves.is_empty() {
            let (live_after, paid) = (self.own.state.occupied | inputs, self.paid());
            let Buffers { resolver, code, .. } = &mut *self.own;
            let mut site = Site { function: self.function, analysis: self.analysis, code, loc, live_after, paid };
            resolver.resolve(&mut site, std::iter::empty());
        }
    }

    fn save_state(&mut self) -> Range<u32> {
        let start = self.own.saved.len() as u32;
        self.own.saved.extend(self.own.state.iter());
        start..self.own.saved.len() as u32
    }
}

fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}
