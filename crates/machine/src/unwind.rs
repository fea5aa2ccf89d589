//! How to find the caller's frame and registers, as it changes through a function.

use sieve_ir::Size;

/// A change that takes effect at an `UNWIND` instruction. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnwindOp {
    /// The canonical frame address is this register plus the offset.
    FrameAddress { register: u16, offset: Size },
    /// The caller's value of the register is stored this far from the canonical frame address.
    Saved { register: u16, offset: Size },
    /// The register holds the caller's value again.
    Restored { register: u16 },
    /// The return address becomes signed, or stops being so.
    ToggleSigned,
}
