//! Stack frames.
//!
//! From the canonical frame address down:
//!
//! ```text
//! locals, if they are few      one `stp` then allocates the whole frame
//! saved registers              with the frame record lowest, where x29 points
//! saved scalable registers
//! scalable locals
//! other locals and spills      realigned if they need it; x19 points below them if there are also dynamic objects
//! dynamic objects
//! outgoing arguments           where sp points
//! ```

mod layout;
mod prologue;
mod slots;

use sieve_ir::AttrFlags;
use sieve_isa::{Opcode, PhysReg, RegSet, Traits};
use sieve_machine::peephole::Writer;
use sieve_machine::{Context, FramePlacement, FramePointer, Function, place_frame};

pub use self::layout::Layout;
pub use self::slots::{add_offset, resolve_slot};
use crate::Subtarget;
use crate::registers::{CLASSES, FP, SP, x};

/// Addresses the locals of a frame that is realigned and also grows.
pub const BASE_POINTER: PhysReg = x(19);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signing {
    Never,
    /// If the return address is stored.
    NonLeaf,
    Always,
}

/// What a function's attributes ask of its frame.
#[derive(Clone, Copy)]
pub struct Attributes {
    pub frame_pointer: FramePointer,
    pub is_naked: bool,
    /// Touch the stack at least this often as it grows.
    pub probe_interval: Option<i64>,
    pub signing: Signing,
    pub signs_with_key_b: bool,
    /// Put `bti` wherever an indirect branch may land.
    pub marks_targets: bool,
    pub align_log2: u8,
}

impl Attributes {
    pub fn of(context: &Context) -> Attributes {
        let attributes = context.attributes();
        let mut found = Attributes {
            frame_pointer: context.frame_pointer(),
            is_naked: attributes.has(AttrFlags::NAKED),
            probe_interval: None,
            signing: Signing::Never,
            signs_with_key_b: false,
            marks_targets: false,
            align_log2: attributes.align_stack().map_or(0, |align| align.log2() as u8),
        };
        for attribute in attributes.strings() {
            match attribute {
                (b"probe-stack", _) => {
                    let bytes = attributes.string("stack-probe-size").and_then(|bytes| bytes.parse().ok());
                    // Probing more often than was asked is harmless, and this much fits an immediate.
                    found.probe_interval = Some(bytes.unwrap_or(4096_i64).clamp(16, 4096) & !15);
                }
                (b"sign-return-address", b"non-leaf") => found.signing = Signing::NonLeaf,
                (b"sign-return-address", b"all") => found.signing = Signing::Always,
                (b"sign-return-address-key", key) => found.signs_with_key_b = key == b"b_key",
                (b"branch-target-enforcement", value) => found.marks_targets = value != b"false",
                _ => {}
            }
        }
        found
    }
}

/// The choices that are made before allocation, because they take registers away from it.
#[derive(Clone, Copy)]
pub struct Pointers {
    pub has_frame_record: bool,
    pub has_base: bool,
    /// The alignment of the stack pointer, which is beyond the usual if it is more than 4.
    pub align_log2: u8,
}

impl Pointers {
    pub fn of(function: &Function, attributes: &Attributes) -> Pointers {
        let frame = &function.frame;
        let align_log2 = frame.slots.values().map(|slot| slot.align_log2).fold(attributes.align_log2.max(4), u8::max);
        let is_asked = match attributes.frame_pointer {
            FramePointer::All => true,
            FramePointer::NonLeaf | FramePointer::NonLeafNoReserve => frame.has_calls,
            FramePointer::None | FramePointer::Reserved => false,
        };
        let has_frame_record = is_asked || frame.needs_frame_record || frame.has_dynamic_allocas || align_log2 > 4;
        Pointers { has_frame_record, has_base: frame.has_dynamic_allocas && align_log2 > 4, align_log2 }
    }

    pub fn registers(self) -> RegSet {
        RegSet::run(FP, self.has_frame_record.into()) | RegSet::run(BASE_POINTER, self.has_base.into())
    }
}

/// Lays out the frame, and finds where it is made and destroyed.
pub fn plan(target: &Subtarget, function: &mut Function, attributes: Attributes) -> (Layout, Option<FramePlacement>) {
    let layout = Layout::new(target, function, attributes);
    if attributes.is_naked || layout.is_empty() {
        return (layout, None);
    }
    // Every path signs the return address if all registers count as the frame's.
    let units =
        if attributes.signing == Signing::Always { RegSet(u128::MAX) } else { layout.saved_units() | RegSet::of(SP) };
    let placement = place_frame(function, CLASSES, units);
    (layout, Some(placement))
}

pub fn insert(function: &mut Function, layout: &Layout, placement: &FramePlacement) {
    let mut out = Writer::new(function);
    out.traits = Traits::FRAME;
    for &block in &placement.epilogues {
        let data = &out.function.blocks[block];
        let at = data.body_len();
        out.loc = data.insts[at].loc;
        layout.epilogue(&mut out);
        out.insert_into(block, at);
    }
    for &block in &placement.prologues {
        out.loc = Default::default();
        layout.prologue(&mut out);
        let at = out.function.blocks[block].insts.iter().take_while(|inst| inst.opcode == Opcode::ENTRY).count();
        out.insert_into(block, at);
    }
}
