//! What the machine passes need to know about a target.

use sieve_ir::Size;
use sieve_isa::{Block, RegClass, RegSet, Table};

use crate::{Context, Function, Inst};

/// Classes that share register units. Pressure is counted for each bank, and a `COPY` stays within one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bank {
    Integer,
    Vector,
    Predicate,
}

/// How much of a register a value fills. A call may preserve the low part of a register and destroy the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Extent {
    Low,
    Middle,
    Full,
}

#[derive(Clone, Copy, Debug)]
pub struct ClassInfo {
    pub name: &'static str,
    pub bank: Bank,
    /// The first unit of each register.
    pub members: RegSet,
    /// The units that a register covers: 1, 2 or 4. Its first unit is a multiple of that.
    pub width: u8,
    pub extent: Extent,
    pub spill_size: Size,
    pub spill_align_log2: u8,
    /// The class of the values that an operand of this class defines: itself, unless it is a subset of another.
    pub widest: RegClass,
}

/// For each [`Extent`], the units in which a value of that extent does not survive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clobbers(pub [RegSet; 3]);

impl Clobbers {
    pub const fn whole(units: RegSet) -> Clobbers {
        Clobbers([units; 3])
    }

    pub const fn of(&self, extent: Extent) -> RegSet {
        self.0[extent as usize]
    }
}

/// The registers that the allocator may use in one function.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    pub allocatable: RegSet,
    /// Units that give shorter encodings, to be tried first.
    pub preferred: RegSet,
}

/// One instruction set with one choice of features.
pub trait Target: Sync {
    fn table(&self) -> &'static Table;

    /// Indexed by [`RegClass`].
    fn classes(&self) -> &'static [ClassInfo];

    fn registers(&self, function: &Function, context: &Context) -> Registers;

    /// Runs the target's own passes on SSA form, after pure instructions have been placed.
    fn before_allocation(&self, _function: &mut Function, _context: &mut Context) {}

    /// Lays out the frame, and replaces slots, copies, spills and reloads by real instructions.
    fn after_allocation(&self, function: &mut Function, context: &mut Context);

    /// Runs the passes that need the final order of blocks. Afterwards every branch is in range and no pseudo is left.
    fn after_layout(&self, function: &mut Function, context: &mut Context);

    /// The power of two to which hot loops are aligned.
    fn loop_alignment(&self, _function: &Function) -> u8 {
        0
    }

    /// An unconditional branch.
    fn jump(&self, function: &mut Function, to: Block, loc: sieve_ir::Loc) -> Inst;

    /// A branch to `to` that is taken exactly when the conditional `branch` is not, if there is one.
    fn inverted(&self, function: &mut Function, branch: &Inst, to: Block) -> Option<Inst>;
}
