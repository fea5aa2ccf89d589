//! The objects in a stack frame.

use cranelift_entity::PrimaryMap;
use sieve_ir::Size;
use sieve_isa::Slot;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotKind {
    /// An `alloca`, or a temporary of the code generator.
    Local,
    /// A local that holds an array or whose address escapes, in a function with a stack protector.
    Protected,
    /// The stack protector's canary.
    Guard,
    Spill,
    /// At this offset from the stack pointer on entry: an argument that was passed in memory, or one of a tail call.
    Incoming(i32),
    /// The arguments of calls. It is always at the stack pointer, below any dynamic allocation.
    Outgoing,
}

#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    pub kind: SlotKind,
    pub size: Size,
    pub align_log2: u8,
    /// Set when the frame is laid out: the distance from the canonical frame address, or, in a frame that is
    /// realigned, from the base that [`Frame::debug_base`] names.
    pub offset: Size,
}

#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub slots: PrimaryMap<Slot, SlotData>,
    outgoing: Option<Slot>,
    /// Calls other than tail calls.
    pub has_calls: bool,
    /// The stack pointer moves by amounts that are not known when compiling.
    pub has_dynamic_allocas: bool,
    /// The function asks for its own frame address, or for a caller's.
    pub needs_frame_record: bool,
    /// It calls a `returns_twice` function, so no two values may share a slot.
    pub returns_twice: bool,
    /// The DWARF register that the offsets of locals count from, when that is not the canonical frame address.
    pub debug_base: Option<u16>,
}

impl Frame {
    pub fn new_slot(&mut self, kind: SlotKind, size: Size, align_log2: u8) -> Slot {
        self.slots.push(SlotData { kind, size, align_log2, offset: Size::ZERO })
    }

    /// The slot for outgoing arguments, grown to hold `bytes`.
    pub fn reserve_outgoing(&mut self, bytes: u32) -> Slot {
        let size = Size::fixed(bytes.max(self.outgoing_bytes()).into());
        let slot = self.outgoing.unwrap_or_else(|| self.new_slot(SlotKind::Outgoing, size, 0));
        self.slots[slot].size = size;
        *self.outgoing.insert(slot)
    }

    pub fn outgoing_bytes(&self) -> u32 {
        self.outgoing.and_then(|slot| self.slots[slot].size.as_fixed()).unwrap_or(0) as u32
    }
}
