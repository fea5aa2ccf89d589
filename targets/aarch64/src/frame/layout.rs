//! Which registers a function saves, and where everything lies in its frame.

use cranelift_entity::SecondaryMap;
use sieve_ir::Size;
use sieve_isa::{Operand, PhysReg, RegSet, Slot, Traits};
use sieve_machine::{Extent, Function, SlotKind};
use smallvec::SmallVec;

use super::{Attributes, BASE_POINTER, Pointers, Signing};
use crate::registers::{FP, INTEGERS, LR, PREDICATES, SP, VECTORS, dwarf_number};
use crate::{State, Subtarget};

/// A larger frame is refused. Offsets within this one cannot overflow.
const MAX_FRAME_BYTES: i64 = 1 << 40;

/// One register or two, saved by one instruction.
#[derive(Clone, Copy)]
pub struct Save {
    pub first: PhysReg,
    pub second: Option<PhysReg>,
    /// The size of each register.
    pub bytes: i64,
    /// From the frame record's place.
    pub offset: i64,
}

pub struct Layout {
    pub attributes: Attributes,
    pub pointers: Pointers,
    pub grows: bool,
    pub saves: SmallVec<[Save; 8]>,
    pub scalable_saves: RegSet,
    /// The bytes from the lowest saved register to the canonical frame address.
    pub upper: i64,
    /// Times `vscale`, the bytes of saved scalable registers, and of scalable locals.
    pub scalable_save_bytes: i64,
    pub scalable_local_bytes: i64,
    /// The bytes below those, apart from padding for alignment and dynamic objects.
    pub lower: i64,
    scalable_guard: bool,
}

/// For each [`Extent`], the units in which the function destroys a value of that extent; and the slots that it uses.
fn survey(function: &Function) -> ([RegSet; 3], SecondaryMap<Slot, bool>) {
    let (mut defined, mut clobbered, mut is_used) = (RegSet::EMPTY, [RegSet::EMPTY; 3], SecondaryMap::new());
    for inst in function.layout.iter().flat_map(|&block| &function.blocks[block].insts) {
        for operand in function.operands(inst) {
            match *operand {
                Operand::Reg(operand) if operand.is_def() => defined |= operand.reg.map_or(RegSet::EMPTY, RegSet::of),
                Operand::Clobbers(set) if !inst.has(Traits::RETURN) => {
                    clobbered.iter_mut().zip(function.clobbers[set].0).for_each(|(all, units)| *all |= units);
                }
                Operand::Slot(slot) => is_used[slot] = true,
                _ => {}
            }
        }
    }
    (clobbered.map(|units| units | defined), is_used)
}

impl Layout {
    pub fn new(target: &Subtarget, function: &mut Function, attributes: Attributes) -> Layout {
        let pointers = Pointers::of(function, &attributes);
        let (destroyed, is_used) = survey(function);
        let mut forced =
            function.state::<State>().map_or(RegSet::EMPTY, |state| state.forced_saves) | pointers.registers();
        if pointers.has_frame_record {
            forced |= RegSet::of(LR);
        }
        let [low, middle, full] =
            [Extent::Low, Extent::Middle, Extent::Full].map(|extent| function.may_clobber.of(extent));
        let destroyed = destroyed.map(|units| (units | forced) - target.reserved);
        let mut layout = Layout {
            attributes,
            pointers,
            grows: function.frame.has_dynamic_allocas,
            saves: SmallVec::new(),
            scalable_saves: (destroyed[2] & (VECTORS | PREDICATES)) - full,
            upper: 0,
            scalable_save_bytes: 0,
            scalable_local_bytes: 0,
            lower: 0,
            scalable_guard: function
                .frame
                .slots
                .values()
                .any(|slot| slot.kind == SlotKind::Protected && slot.size.is_scalable()),
        };
        let record = if pointers.has_frame_record { RegSet::run(FP, 2) } else { RegSet::EMPTY };
        layout.save(record, 8);
        // Quadwords come after the integers, since their offsets reach twice as far.
        layout.save((destroyed[0] & INTEGERS) - low - record, 8);
        layout.save((destroyed[1] & VECTORS & full) - middle, 16);
        layout.save((destroyed[0] & VECTORS & middle) - low, 8);
        let predicates = i64::from((layout.scalable_saves & PREDICATES).len());
        layout.scalable_save_bytes =
            round_up(2 * predicates, 4) + 16 * i64::from((layout.scalable_saves & VECTORS).len());
        layout.place_slots(function, &is_used);
        layout
    }

    fn save(&mut self, units: RegSet, bytes: i64) {
        let mut units = units.iter();
        while let Some(first) = units.next() {
            let second = units.next();
            self.upper = round_up(self.upper, bytes.ilog2() as u8);
            self.saves.push(Save { first, second, bytes, offset: self.upper });
            self.upper += bytes << u8::from(second.is_some());
        }
    }

    fn is_scalable(&self, function: &Function, slot: Slot) -> bool {
        let data = &function.frame.slots[slot];
        data.size.is_scalable() || data.kind == SlotKind::Guard && self.scalable_guard
    }

    fn place_slots(&mut self, function: &mut Function, is_used: &SecondaryMap<Slot, bool>) {
        let keeps_all = !function.goal.optimises();
        let mut order: Vec<Slot> = Vec::new();
        for (slot, data) in &mut function.frame.slots {
            match data.kind {
                SlotKind::Incoming(offset) => data.offset = Size::fixed(offset.into()),
                _ if is_used[slot] || keeps_all || data.kind == SlotKind::Outgoing => order.push(slot),
                _ => {}
            }
        }
        // Lowest first: small objects stay within reach of sp, and an overflowing array meets the canary.
        order.sort_by_key(|&slot| {
            let data = &function.frame.slots[slot];
            let bytes = data.size.at_vscale(1);
            match data.kind {
                SlotKind::Outgoing => (0, 0),
                SlotKind::Spill => (1, -bytes),
                SlotKind::Protected => (3, bytes),
                SlotKind::Guard => (4, 0),
                _ => (2, bytes.max(16)),
            }
        });
        let (scalable, fixed): (Vec<Slot>, Vec<Slot>) =
            order.iter().partition(|&&slot| self.is_scalable(function, slot));
        if scalable.iter().any(|&slot| function.frame.slots[slot].align_log2 > 4) {
            function.refuse("a scalable object that is aligned to more than 16 bytes", Default::default());
        }
        self.scalable_local_bytes = round_up(stack(function, &scalable, 0), 4);
        let scalable_bytes = self.scalable_save_bytes + self.scalable_local_bytes;

        let reach = self.saves.first().map_or(0, |save| if save.second.is_some() { 504 } else { 255 });
        let is_plain = |&slot: &Slot| matches!(function.frame.slots[slot].kind, SlotKind::Local | SlotKind::Spill);
        let goes_above = !self.is_realigned()
            && fixed.iter().all(is_plain)
            && (scalable_bytes == 0 || self.pointers.has_frame_record)
            && round_up(stack(function, &fixed, self.upper), 4) <= reach;
        let end = round_up(stack(function, &fixed, if goes_above { self.upper } else { 0 }), 4);
        (self.upper, self.lower) = if goes_above { (end, 0) } else { (round_up(self.upper, 4), end) };
        if self.lower >= MAX_FRAME_BYTES || scalable_bytes >= MAX_FRAME_BYTES {
            function.refuse("a stack frame of a terabyte or more", Default::default());
        }

        for &slot in &scalable {
            let offset = &mut function.frame.slots[slot].offset;
            *offset = Size { fixed: -self.upper, scalable: offset.fixed - scalable_bytes };
        }
        if self.is_realigned() {
            function.frame.debug_base = Some(dwarf_number(self.aligned_base()));
        } else {
            let bottom = if goes_above { Size::fixed(self.upper) } else { self.total() };
            fixed.iter().for_each(|&slot| function.frame.slots[slot].offset -= bottom);
        }
    }

    pub fn is_realigned(&self) -> bool {
        self.pointers.align_log2 > 4
    }

    fn aligned_base(&self) -> PhysReg {
        if self.pointers.has_base { BASE_POINTER } else { SP }
    }

    pub fn total(&self) -> Size {
        Size { fixed: self.upper + self.lower, scalable: self.scalable_save_bytes + self.scalable_local_bytes }
    }

    pub fn saved_units(&self) -> RegSet {
        let saved = self.saves.iter().flat_map(|save| [Some(save.first), save.second]).flatten();
        saved.fold(self.scalable_saves, |units, reg| units | RegSet::of(reg))
    }

    pub fn signs(&self) -> bool {
        match self.attributes.signing {
            Signing::Never => false,
            Signing::NonLeaf => self.saved_units().contains(LR),
            Signing::Always => true,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.total().is_zero() && !self.signs()
    }

    /// The registers from which a slot can be reached, and its distance from each.
    pub fn bases(&self, function: &Function, slot: Slot) -> SmallVec<[(PhysReg, Size); 2]> {
        let data = &function.frame.slots[slot];
        let mut bases = SmallVec::new();
        if data.kind == SlotKind::Outgoing {
            bases.push((SP, Size::ZERO));
        } else if self.is_realigned()
            && !matches!(data.kind, SlotKind::Incoming(_))
            && !self.is_scalable(function, slot)
        {
            bases.push((self.aligned_base(), data.offset));
        } else {
            bases.extend((!self.grows && !self.is_realigned()).then(|| (SP, data.offset + self.total())));
            bases.extend(self.pointers.has_frame_record.then(|| (FP, data.offset + Size::fixed(self.upper))));
        }
        bases
    }
}

fn round_up(bytes: i64, align_log2: u8) -> i64 {
    (bytes + (1 << align_log2) - 1) >> align_log2 << align_log2
}

/// Puts slots one above the other from `start` on, as if `vscale` were one, and gives their end.
fn stack(function: &mut Function, slots: &[Slot], start: i64) -> i64 {
    slots.iter().fold(start, |end, &slot| {
        let data = &mut function.frame.slots[slot];
        data.offset = Size::fixed(round_up(end, data.align_log2));
        let bytes = if data.kind == SlotKind::Outgoing { round_up(data.size.fixed, 4) } else { data.size.at_vscale(1) };
        (data.offset.fixed + (bytes as u64).min(MAX_FRAME_BYTES as u64) as i64).min(MAX_FRAME_BYTES)
    })
}
