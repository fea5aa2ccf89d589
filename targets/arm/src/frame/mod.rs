//! The stack frame. From the caller's stack pointer down:
//!
//! ```text
//! unnamed argument registers
//! lr, r7 (the frame record, which r7 points at), r6 to r4
//! r11 to r8 (above r7 if there is no frame record)
//! d15 to d8
//! padding, if the stack is realigned
//! the stack protector's canary, and the arrays that it protects
//! other locals and spills, the smallest last
//! outgoing arguments
//! ```
//!
//! Locals are reached from the stack pointer. If that moves, r6 keeps the value that the prologue left.

mod prologue;
mod slots;

use cranelift_entity::EntitySet;
use sieve_ir::{AttrFlags, Size};
use sieve_isa::{Operand, PhysReg, RegSet, Slot, Traits};
use sieve_machine::{
    Context, FramePlacement, FramePointer, Function, SlotKind, place_frame, read_units, written_units,
};

pub use self::prologue::{Step, double_list};
pub use self::slots::add_offset;
use crate::registers::{ARGUMENTS, BASE, CLASSES, CORE, FLOATS, FP, LOW, LR, SP, VOLATILE, r};
use crate::{Arm, State, feature};

const STACK_ALIGN_LOG2: u8 = 3;
/// Holds the stack pointer's next value while that is computed.
const STACK_TEMPORARY: PhysReg = r(4);
const LARGEST_FRAME: i64 = 1 << 30;
const PAGE_BYTES: i64 = 4096;

/// What is known about a frame before allocation.
#[derive(Clone, Copy)]
pub struct Shape {
    has_record: bool,
    keeps_frame_pointer: bool,
    has_base: bool,
    realign_log2: Option<u8>,
}

impl Shape {
    pub fn of(function: &Function, context: &Context) -> Shape {
        let frame = &function.frame;
        let forced = function.state::<State>().map_or(0, |state| state.forced_align_log2);
        let needed = frame.slots.values().map(|slot| slot.align_log2).max().filter(|&align| align > STACK_ALIGN_LOG2);
        let realign_log2 = needed.max(Some(forced).filter(|&forced| forced >= STACK_ALIGN_LOG2));
        let policy = context.frame_pointer();
        let is_asked = match policy {
            FramePointer::None | FramePointer::Reserved => false,
            FramePointer::NonLeaf | FramePointer::NonLeafNoReserve => frame.has_calls,
            FramePointer::All => true,
        };
        let has_record = is_asked || frame.needs_frame_record || frame.has_dynamic_allocas || realign_log2.is_some();
        let keeps_frame_pointer = has_record || matches!(policy, FramePointer::Reserved | FramePointer::NonLeaf);
        Shape { has_record, keeps_frame_pointer, has_base: frame.has_dynamic_allocas, realign_log2 }
    }

    /// The core registers that the allocator may use.
    pub fn allocatable(self, arm: &Arm) -> RegSet {
        let taken = [(FP, self.keeps_frame_pointer), (BASE, self.has_base), (r(9), arm.has(feature::RESERVE_R9))];
        taken.into_iter().fold(CORE, |free, (reg, is_taken)| if is_taken { free - RegSet::of(reg) } else { free })
    }

    /// The registers that the frame itself writes.
    fn own_registers(self) -> RegSet {
        let moves_freely = self.has_base || self.realign_log2.is_some();
        let own =
            [(FP, self.has_record), (LR, self.has_record), (BASE, self.has_base), (STACK_TEMPORARY, moves_freely)];
        own.into_iter().filter(|own| own.1).fold(RegSet::EMPTY, |set, own| set | RegSet::of(own.0))
    }
}

pub struct Layout {
    shape: Shape,
    unnamed: RegSet,
    core: RegSet,
    /// Whole D registers in a row.
    floats: RegSet,
    /// Argument registers that are pushed and popped only to move the stack pointer.
    padding: RegSet,
    /// The bytes below the saved registers, padding included.
    locals: i64,
    placement: Option<FramePlacement>,
}

impl Layout {
    fn saved_bytes(&self) -> i64 {
        4 * i64::from((self.unnamed | self.core | self.floats).len())
    }

    /// The distance from the frame record up to the caller's stack pointer.
    fn record_depth(&self) -> i64 {
        8 + 4 * i64::from(self.unnamed.len())
    }

    /// Decides what to save, where every slot is, and where the prologue goes.
    pub fn plan(arm: &Arm, function: &mut Function, context: &Context) -> Layout {
        let shape = Shape::of(function, context);
        let (written, used) = survey(function);
        let state = function.state_mut::<State>();
        let unnamed = RegSet::run(r(4 - state.unnamed_registers), state.unnamed_registers);
        let link = if state.saves_link_register { RegSet::of(LR) } else { RegSet::EMPTY };
        let to_save = (written | shape.own_registers() | link) - (VOLATILE - RegSet::of(LR));
        let floats = (to_save & FLOATS).first().zip((to_save & FLOATS).last());
        let floats = floats.map_or(RegSet::EMPTY, |(first, last)| {
            RegSet::run(PhysReg(first.0 & !1), (last.0 | 1) + 1 - (first.0 & !1))
        });
        let mut layout =
            Layout { shape, unnamed, core: to_save & CORE, floats, padding: RegSet::EMPTY, locals: 0, placement: None };
        if context.attributes().has(AttrFlags::NAKED) {
            return Layout { unnamed: RegSet::EMPTY, core: RegSet::EMPTY, floats: RegSet::EMPTY, ..layout };
        }
        if written.overlaps(shape.own_registers() & (RegSet::of(FP) | RegSet::of(BASE))) {
            function.refuse("inline assembly that writes the frame pointer or the base pointer", Default::default());
        }
        layout.place_slots(function, &used, shape.allocatable(arm));
        if context.attributes().string("probe-stack").is_some() && (layout.locals > PAGE_BYTES || shape.has_base) {
            function.refuse("stack probes on this target", Default::default());
        }
        if layout.saved_bytes() + layout.locals > 0 {
            // This keeps the prologue at the entry, where the registers are as the caller left them.
            function.frame.needs_frame_record |= !(unnamed | link).is_empty() || shape.realign_log2.is_some();
            layout.placement = Some(place_frame(function, CLASSES, layout.core | layout.floats | RegSet::of(SP)));
            layout.choose_padding(function);
        }
        layout
    }

    fn place_slots(&mut self, function: &mut Function, used: &EntitySet<Slot>, allocatable: RegSet) {
        let frame = &mut function.frame;
        let size = |size: Size| size.as_fixed().unwrap_or(LARGEST_FRAME).min(LARGEST_FRAME);
        let rank = |kind| match kind {
            SlotKind::Incoming(_) | SlotKind::Outgoing => None,
            SlotKind::Spill | SlotKind::Local => Some(0),
            SlotKind::Protected => Some(1),
            SlotKind::Guard => Some(2),
        };
        let mut locals: Vec<Slot> = used.iter().filter(|&slot| rank(frame.slots[slot].kind).is_some()).collect();
        locals.sort_by_key(|&slot| (rank(frame.slots[slot].kind), size(frame.slots[slot].size)));
        let mut end = i64::from(frame.outgoing_bytes().next_multiple_of(if self.shape.has_base { 8 } else { 4 }));
        let mut align = if frame.has_calls || self.shape.has_base { 8 } else { 4 };
        for &slot in &locals {
            let data = &mut frame.slots[slot];
            // Whole words can be moved by the short instructions, and in pairs.
            let own_align = 1_u64 << data.align_log2.max(if size(data.size) >= 4 { 2 } else { 0 });
            data.offset = Size::fixed((end as u64).next_multiple_of(own_align) as i64);
            (end, align) = (size(data.offset) + size(data.size), align.max(own_align.min(8)));
        }
        let spare = ((LOW - ARGUMENTS) & allocatable) - self.core;
        if let Some(spare) = spare
            .first()
            .filter(|_| !self.core.is_empty() && end == 0 && !(self.saved_bytes() as u64).is_multiple_of(align))
        {
            self.core |= RegSet::of(spare);
        }
        self.locals = ((self.saved_bytes() + end) as u64).next_multiple_of(align) as i64 - self.saved_bytes();
        let depth = self.depth();
        for (slot, data) in frame.slots.iter_mut() {
            data.offset = match data.kind {
                SlotKind::Incoming(offset) => Size::fixed(offset.into()),
                _ if used.contains(slot) => data.offset - Size::fixed(depth),
                _ => Size::fixed(-depth),
            };
        }
        frame.debug_base = self.shape.realign_log2.map(|_| self.locals_base().0.into());
        if end >= LARGEST_FRAME {
            function.refuse("a stack frame of 1 GiB or more, or of scalable size", Default::default());
        }
    }

    /// How far the base of the locals is below the point that their offsets count from.
    fn depth(&self) -> i64 {
        if self.shape.realign_log2.is_some() { 0 } else { self.saved_bytes() + self.locals }
    }

    fn locals_base(&self) -> PhysReg {
        if self.shape.has_base { BASE } else { SP }
    }

    /// Lets `push` and `pop` move the stack pointer, if the locals are tiny and no result is in the way.
    fn choose_padding(&mut self, function: &Function) {
        let is_one_push = !self.core.is_empty() && self.floats.is_empty() && !self.shape.has_record;
        let Some(placement) = self.placement.as_ref().filter(|_| is_one_push && self.locals <= 8) else { return };
        let padding = RegSet::run(r(4 - self.locals as u8 / 4), self.locals as u8 / 4);
        let mut exits = placement.epilogues.iter().filter_map(|&block| function.blocks[block].insts.last());
        if exits.all(|exit| exit.has(Traits::RETURN) && !read_units(function, CLASSES, exit).overlaps(padding)) {
            self.padding = padding;
        }
    }

    /// Adds the prologues and epilogues, and replaces slots by addresses.
    pub fn apply(&self, arm: &Arm, function: &mut Function) {
        if let Some(placement) = &self.placement {
            prologue::insert(function, self, placement);
        }
        if !function.frame.slots.is_empty() {
            slots::resolve(function, self, self.shape.allocatable(arm));
        }
    }
}

/// The registers that the code writes, and the slots that it names.
fn survey(function: &Function) -> (RegSet, EntitySet<Slot>) {
    let (mut written, mut used) = (RegSet::EMPTY, EntitySet::new());
    for inst in function.layout.iter().flat_map(|&block| &function.blocks[block].insts) {
        written |= written_units(function, CLASSES, inst);
        used.extend(
            function
                .operands(inst)
                .iter()
                .filter_map(|operand| if let Operand::Slot(slot) = operand { Some(*slot) } else { None }),
        );
    }
    (written, used)
}
