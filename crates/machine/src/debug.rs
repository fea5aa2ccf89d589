//! Where the source's variables are. This is a list beside the code, so that it cannot change the code.

use sieve_ir::{Loc, RecordId};
use sieve_isa::{Block, Slot, VReg};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DebugOperand {
    Unknown,
    /// Whichever register or spill slot holds this value. It may have no definition left.
    Value(VReg),
    Constant(i64),
    /// The address of a slot, plus an offset.
    Slot(Slot, i32),
}

/// What one of the body's debug records says, in the order of the code within each block.
#[derive(Clone, Copy, Debug)]
pub struct DebugValue {
    pub record: RecordId,
    pub block: Block,
    /// The location of the IR instruction after the record. Locations are numbered in the order of the input.
    pub before: Loc,
    pub operand: DebugOperand,
}
