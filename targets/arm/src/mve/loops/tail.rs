//! The proof that a loop's final instructions do the same under tail predication.
//!
//! Between `dlstp` and `letp`, the hardware masks *every* vector instruction, copies, spills and reloads included, as if
//! by `vctp lr`. That makes a difference only in the last iteration, so one backward walk from the loop's exit settles
//! it. The walk keeps the set of registers and spill slots whose inactive lanes are *observed*, and requires that
//! whatever writes one of those was already predicated by a part of the tail mask. A copy, spill or reload that is not
//! can be replaced by floating-point moves, which the hardware leaves alone.

use sieve_isa::{Link, Opcode, Operand, RegSet, Slot, Traits};
use sieve_machine::{AccessBase, Function, Inst, SlotKind};
use sieve_machine::{operand_units, read_units, written_units};
use smallvec::SmallVec;

use crate::mve::nodes::{VECTOR_BITS, unpredicated};
use crate::registers::{CLASSES, FLOATS, LR, P0};
use crate::{TABLE, latency, op};

const PREDICATE: RegSet = RegSet::of(P0);
const VECTORS: RegSet = FLOATS.union(PREDICATE);

/// What becomes of one instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Keep,
    Remove,
    /// Its predicate is the tail mask, which the hardware now supplies.
    Unpredicate,
    /// It must move every lane.
    Unmask,
}

/// How P0 relates to the tail mask.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mask {
    Tail,
    WithinTail,
    Other,
}

/// What holds where the loop ends.
pub struct Exit<'a> {
    /// The registers that the code after the loop reads.
    pub observed: RegSet,
    /// Whether that code, or the next iteration, reads P0.
    pub reads_predicate: bool,
    pub is_read_elsewhere: &'a dyn Fn(Slot) -> bool,
}

pub fn spill_slot(function: &Function, inst: &Inst) -> Option<Slot> {
    let AccessBase::Slot(slot) = function.accesses[inst.access.expand()?].base else { return None };
    (function.frame.slots[slot].kind == SlotKind::Spill).then_some(slot)
}

pub fn is_masked_by_hardware(opcode: Opcode) -> bool {
    TABLE.twin(unpredicated(opcode).0).is_some() || matches!(opcode, op::MVE_VPSEL | op::MVE_VPNOT)
}

/// Whether `inst` is `vctp lr` for lanes of this size, predicated or not.
pub fn is_tail_test(function: &Function, inst: &Inst, lane_bits: u32) -> bool {
    op::MVE_VCTP.get(lane_bits) == Some(unpredicated(inst.opcode).0) && function.operands(inst)[1].phys() == Some(LR)
}

/// The size of the pieces that an instruction must write whole. A row's name ends in that of its widest lane.
fn granule_bits(opcode: Opcode) -> u32 {
    let has_no_lanes =
        [op::MVE_VMOV_I, op::MVE_VMVN_I, op::MVE_VMOV_F_I, op::MVE_VORR_I, op::MVE_VBIC_I, op::MVE_VDUP, op::MVE_VLDR];
    match () {
        () if has_no_lanes.iter().any(|family| family.contains(opcode)) => 8,
        () if op::MVE_VREV16.contains(opcode) => 16,
        () if op::MVE_VREV32.contains(opcode) => 32,
        () => TABLE.name(opcode).rsplit('_').next().and_then(|size| size.parse().ok()).unwrap_or(8),
    }
}

/// What P0 holds before each instruction.
fn track_predicate(function: &Function, body: &[Inst], lane_bits: u32) -> Vec<Mask> {
    let (mut mask, mut spilled) = (Mask::Other, SmallVec::<[(Slot, Mask); 4]>::new());
    let step = |inst: &Inst| {
        let (before, is_predicated, slot) = (mask, unpredicated(inst.opcode).1, spill_slot(function, inst));
        if let Some(slot) = slot.filter(|_| inst.has(Traits::STORES)) {
            spilled.push((slot, if inst.opcode == op::VSTR_P0 { mask } else { Mask::Other }));
        }
        mask = match () {
            () if !written_units(function, CLASSES, inst).overlaps(PREDICATE) => mask,
            () if is_tail_test(function, inst, lane_bits) => {
                if is_predicated {
                    Mask::WithinTail
                } else {
                    Mask::Tail
                }
            }
            () if is_predicated && mask != Mask::Other => Mask::WithinTail,
            () => spilled.iter().rfind(|spill| Some(spill.0) == slot).map_or(Mask::Other, |spill| spill.1),
        };
        before
    };
    body.iter().map(step).collect()
}

struct Proof<'a> {
    function: &'a Function,
    lane_bits: u32,
    exit: &'a Exit<'a>,
    observed: RegSet,
    /// Whether each slot that the walk has met is observed.
    slots: SmallVec<[(Slot, bool); 8]>,
    is_predicate_read: bool,
}

/// What to do to each instruction of `body`, or the instruction that prevents it and why. The first iteration
/// starts at `entered_at`.
pub fn prove(
    function: &Function,
    body: &[Inst],
    entered_at: usize,
    lanes: u32,
    exit: &Exit,
) -> Result<Vec<Change>, (Inst, &'static str)> {
    let (lane_bits, observed) = (VECTOR_BITS / lanes, exit.observed & VECTORS);
    let mut proof =
        Proof { function, lane_bits, exit, observed, slots: SmallVec::new(), is_predicate_read: exit.reads_predicate };
    let (skipped, rest) = body.split_at(entered_at);
    let masks = [skipped, rest].map(|part| track_predicate(function, part, lane_bits)).concat();
    let changes =
        body.iter().zip(masks).rev().map(|(inst, mask)| proof.step(inst, mask).map_err(|reason| (*inst, reason)));
    let mut changes = changes.collect::<Result<Vec<_>, _>>()?;
    changes.reverse();
    Ok(changes)
}

impl Proof<'_> {
    fn step(&mut self, inst: &Inst, mask: Mask) -> Result<Change, &'static str> {
        let (reads, writes) = (read_units(self.function, CLASSES, inst), written_units(self.function, CLASSES, inst));
        let (plain, is_predicated) = unpredicated(inst.opcode);
        let change = match () {
            () if writes.contains(LR) => return Err("overwrites the loop's count"),
            () if inst.has(Traits::CALL) || inst.opcode == Opcode::INLINE_ASM => {
                return Err("may run vector instructions of its own");
            }
            () if !is_masked_by_hardware(plain) => self.exact(inst, reads, writes),
            () if is_tail_test(self.function, inst, self.lane_bits) => self.tail_test(is_predicated),
            () if is_predicated && mask != Mask::Other => {
                self.same_lanes(inst, writes);
                if mask == Mask::Tail { Change::Unpredicate } else { Change::Keep }
            }
            () => self.fewer_lanes(inst, reads, writes)?,
        };
        if change != Change::Remove {
            let is_read = reads.contains(P0) && change != Change::Unpredicate;
            self.is_predicate_read = is_read || (self.is_predicate_read && !writes.contains(P0));
        }
        Ok(change)
    }

    /// An instruction that reads and writes every lane, as before.
    fn exact(&mut self, inst: &Inst, reads: RegSet, writes: RegSet) -> Change {
        self.observed = ((self.observed - writes) | reads) & VECTORS;
        self.slots.extend(spill_slot(self.function, inst).filter(|_| inst.has(Traits::LOADS)).map(|slot| (slot, true)));
        Change::Keep
    }

    fn tail_test(&mut self, is_predicated: bool) -> Change {
        let is_needed = if is_predicated { self.observed.contains(P0) } else { self.is_predicate_read };
        self.observed -= PREDICATE;
        if is_needed { Change::Keep } else { Change::Remove }
    }

    /// An instruction whose predicate already leaves out the inactive lanes. Where it merges, those pass through it.
    fn same_lanes(&mut self, inst: &Inst, writes: RegSet) {
        let merged = self.inputs(inst, |link| matches!(link, Link::Tied(_)));
        self.observed -= writes - merged;
        self.observe_neighbours(inst);
    }

    /// An instruction that will no longer write the inactive lanes.
    fn fewer_lanes(&mut self, inst: &Inst, reads: RegSet, writes: RegSet) -> Result<Change, &'static str> {
        let (plain, slot) = (unpredicated(inst.opcode).0, spill_slot(self.function, inst));
        let class = TABLE.latency_class(plain);
        if inst.has(Traits::SIDE_EFFECTS) {
            return Err("has effects in every lane");
        }
        if let Some(slot) = slot.filter(|_| inst.opcode == op::MVE_VSTR_32) {
            let known = self.slots.iter().rfind(|known| known.0 == slot);
            let is_observed = known.map_or_else(|| (self.exit.is_read_elsewhere)(slot), |known| known.1);
            self.slots.push((slot, false));
            return Ok(if is_observed { self.unmask(inst, reads, writes) } else { Change::Keep });
        }
        match () {
            () if inst.has(Traits::STORES) => Err("stores lanes that the tail mask leaves out"),
            () if (class == latency::MVE_REDUCE || class == latency::MVE_ACROSS) && !(writes - VECTORS).is_empty() => {
                Err("combines lanes that the tail mask leaves out")
            }
            () if !writes.overlaps(self.observed) && granule_bits(plain) > self.lane_bits => {
                Err("has wider lanes than the tail mask")
            }
            () if !writes.overlaps(self.observed) => {
                self.observe_neighbours(inst);
                Ok(Change::Keep)
            }
            () if inst.opcode == op::MVE_VMOV || (inst.opcode == op::MVE_VLDR_32 && slot.is_some()) => {
                Ok(self.unmask(inst, reads, writes))
            }
            () => Err("writes inactive lanes that are read later"),
        }
    }

    fn unmask(&mut self, inst: &Inst, reads: RegSet, writes: RegSet) -> Change {
        self.exact(inst, reads, writes);
        Change::Unmask
    }

    /// The active lanes of some instructions depend on inactive lanes of their inputs.
    fn observe_neighbours(&mut self, inst: &Inst) {
        let plain = unpredicated(inst.opcode).0;
        let is_wide = granule_bits(plain) > self.lane_bits;
        if is_wide || TABLE.latency_class(plain) == latency::MVE_ACROSS {
            self.observed |= self.inputs(inst, |link| is_wide || plain == op::MVE_VSHLC || link == Link::None);
        }
    }

    /// The vectors that `inst` reads with such a link.
    fn inputs(&self, inst: &Inst, is_wanted: impl Fn(Link) -> bool) -> RegSet {
        let uses = self
            .function
            .operands(inst)
            .iter()
            .filter_map(Operand::as_reg)
            .filter(|reg| !reg.is_def() && is_wanted(reg.link));
        uses.fold(RegSet::EMPTY, |units, reg| units | operand_units(CLASSES, reg)) & FLOATS
    }
}
