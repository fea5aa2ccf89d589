//! Spill slots, and where each value is stored.
//!
//! A value never changes, so its slot stays good once it is written. The walk stores a value wherever it leaves its
//! register. When those stores together run as often as the definition, one store there replaces them all.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use sieve_ir::{Loc, Size};
use sieve_isa::{Block, Opcode, Operand, PhysReg, Slot, Traits, VReg};
use sieve_machine::{ClassInfo, Function, Inst, SlotKind};

use crate::order::{Point, Span};
use crate::webs::Webs;
use crate::{Analysis, refill};

#[derive(Clone, Copy, Default)]
struct Stored {
    /// The value whose entry holds the slot.
    owner: PackedOption<VReg>,
    slot: PackedOption<Slot>,
    /// How often the value is stored so far.
    frequency: f32,
    at_definition: bool,
}

/// The slots of one size, by the point from which each is free.
struct Pool {
    size: Size,
    slots: BinaryHeap<Reverse<(Point, Slot)>>,
}

#[derive(Default)]
pub struct Stack {
    values: Vec<Stored>,
    /// For each owner, from the first to the last point at which its slot may be needed.
    hulls: Vec<Span>,
    pools: Vec<Pool>,
    shares_slots: bool,
    any_at_definition: bool,

    /// The phis that are in a register at the head of their block.
    pub phis: Vec<(Block, VReg, PhysReg)>,
    buffer: Vec<Inst>,
}

pub fn new_slot(function: &mut Function, class: &ClassInfo) -> Slot {
    function.frame.new_slot(SlotKind::Spill, class.spill_size, class.spill_align_log2)
}

pub fn build_spill(function: &mut Function, value: VReg, reg: PhysReg, slot: Slot, loc: Loc) -> Inst {
    function.build(Opcode::SPILL, &[function.read(value).at(reg).into(), slot.into()], loc)
}

pub fn build_reload(function: &mut Function, value: VReg, reg: PhysReg, slot: Slot, loc: Loc) -> Inst {
    function.build(Opcode::RELOAD, &[function.write(value).at(reg).into(), slot.into()], loc)
}

impl Stack {
    pub fn reset(&mut self, function: &Function, analysis: &Analysis, webs: &Webs) {
        refill(&mut self.values, analysis.values.len(), Stored::default());
        self.hulls.clear();
        self.pools.clear();
        self.phis.clear();
        // After a second return, a slot must still hold what it held at the first.
        self.shares_slots = !function.frame.returns_twice;
        self.any_at_definition = false;

        for &value in &analysis.values.defined {
            self.values[value.index()].owner = if self.shares_slots { webs.slot_leader(value) } else { value }.into();
        }
    }

    fn owner(&self, value: VReg) -> VReg {
        self.values[value.index()].owner.expand().unwrap_or(value)
    }

    pub fn share_a_slot(&self, one: VReg, other: VReg) -> bool {
        self.owner(one) == self.owner(other)
    }

    pub fn slot(&mut self, value: VReg, function: &mut Function, analysis: &Analysis) -> Slot {
        let owner = self.owner(value);
        if let Some(slot) = self.values[owner.index()].slot.expand() {
            return slot;
        }
        if self.hulls.is_empty() {
            self.find_hulls(analysis);
        }
        let (class, hull) = (analysis.file.info(analysis.values[value].class), self.hulls[owner.index()]);
        let pool = self.pools.iter().position(|pool| pool.size == class.spill_size).unwrap_or_else(|| {
            self.pools.push(Pool { size: class.spill_size, slots: BinaryHeap::new() });
            self.pools.len() - 1
        });
        let slots = &mut self.pools[pool].slots;
        let slot = match slots.peek() {
            Some(&Reverse((free_from, slot))) if self.shares_slots && free_from <= hull.start => {
                slots.pop();
                let align = &mut function.frame.slots[slot].align_log2;
                *align = class.spill_align_log2.max(*align);
                slot
            }
            _ => new_slot(function, class),
        };
        slots.push(Reverse((hull.end, slot)));
        self.values[owner.index()].slot = slot.into();
        slot
    }

    fn find_hulls(&mut self, analysis: &Analysis) {
        refill(&mut self.hulls, self.values.len(), Span { start: Point::MAX, end: 0 });
        for &value in &analysis.values.defined {
            let spans = analysis.liveness.spans(value);
            if let Some((first, last)) = spans.first().zip(spans.last()) {
                let owner = self.owner(value);
                let hull = &mut self.hulls[owner.index()];
                *hull = Span { start: hull.start.min(first.start), end: hull.end.max(last.end) };
            }
        }
    }

    /// Whether the value's slot is good wherever the value lives.
    #[inline]
    pub fn is_stored_at_definition(&self, value: VReg) -> bool {
        self.values[value.index()].at_definition
    }

    /// What one more store of the value at this frequency would add.
    pub fn store_cost(&self, value: VReg, frequency: f32, analysis: &Analysis) -> f32 {
        let at_definition = analysis.order.blocks[analysis.values[value].def_rank].frequency;
        (at_definition - self.values[value.index()].frequency).clamp(0.0, frequency)
    }

    /// Notes that the value's slot must be good at a place with this frequency. Returns whether to store it there.
    pub fn needs_store(&mut self, value: VReg, frequency: f32, analysis: &Analysis) -> bool {
        let stored = &mut self.values[value.index()];
        stored.frequency += frequency;
        let definition = &analysis.order.blocks[analysis.values[value].def_rank];
        // A store outside the frame would bring the prologue with it.
        stored.at_definition =
            stored.frequency >= definition.frequency * if definition.is_frameless { 3.0 } else { 0.85 };
        self.any_at_definition |= stored.at_definition;
        !stored.at_definition
    }

    /// Adds the stores at definitions, and removes those that they make needless.
    pub fn move_stores_to_definitions(&mut self, function: &mut Function, analysis: &Analysis) {
        if !self.any_at_definition {
            return;
        }
        let mut heads = std::mem::take(&mut self.phis);
        heads.retain(|&(_, value, _)| self.is_stored_at_definition(value));
        for position in 0..function.layout.len() {
            self.rewrite_block(function.layout[position], &mut heads, function, analysis);
        }
        heads.sort_by_key(|&(block, ..)| block);
        for stores in heads.chunk_by(|one, other| one.0 == other.0) {
            let block = stores[0].0;
            let first = function.blocks[block].insts.first().copied();
            for &(_, value, reg) in stores {
                let slot = self.slot(value, function, analysis);
                self.buffer.push(build_spill(
                    function,
                    value,
                    reg,
                    slot,
                    first.map(|inst| inst.loc).unwrap_or_default(),
                ));
            }
            let at = usize::from(first.is_some_and(|inst| inst.opcode == Opcode::LANDING_PAD));
            function.blocks[block].insts.splice(at..at, self.buffer.drain(..));
        }
        self.phis = heads;
    }

    /// What a terminator defines is stored at the heads of its successors, which are added to `heads`.
    fn rewrite_block(
        &mut self,
        block: Block,
        heads: &mut Vec<(Block, VReg, PhysReg)>,
        function: &mut Function,
        analysis: &Analysis,
    ) {
        let mut old = std::mem::take(&mut function.blocks[block].insts);
        for inst in old.drain(..) {
            if analysis.is_added(&inst) {
                if !self.is_needless_store(&inst, function) {
                    self.buffer.push(inst);
                }
                continue;
            }
            self.buffer.push(inst);
            for index in inst.operand_range() {
                let Operand::Reg(def) = function.operand_pool[index] else { continue };
                let Some((value, reg)) = def.value.expand().zip(def.reg) else { continue };
                if !def.is_def() || !self.is_stored_at_definition(value) {
                    continue;
                }
                if inst.has(Traits::TERMINATOR) {
                    let reached = function.blocks[block].successors().filter(|&to| analysis.is_live_in(value, to));
                    heads.extend(reached.map(|to| (to, value, reg)));
                } else {
                    let slot = self.slot(value, function, analysis);
                    self.buffer.push(build_spill(function, value, reg, slot, inst.loc));
                }
            }
        }
        function.blocks[block].insts = std::mem::replace(&mut self.buffer, old);
    }

    fn is_needless_store(&self, inst: &Inst, function: &Function) -> bool {
        let (Opcode::SPILL, [stored, Operand::Slot(slot)]) = (inst.opcode, function.operands(inst)) else {
            return false;
        };
        stored.value().is_some_and(|value| {
            self.is_stored_at_definition(value) && self.values[self.owner(value).index()].slot.expand() == Some(*slot)
        })
    }
}
