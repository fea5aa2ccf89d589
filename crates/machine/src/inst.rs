//! One machine instruction.

use std::ops::Range;

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;
use sieve_ir::{Loc, Size};
use sieve_isa::{Opcode, Slot, Traits};

/// The condition of an instruction inside a predication block. The target gives the numbers their meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Predicate(pub u8);

impl Predicate {
    pub const ALWAYS: Predicate = Predicate(0);
}

/// Instructions are stored by value in their block. The operands lie in the function's pool, definitions first, so
/// two copies of an `Inst` share them: use [`Function::duplicate`](crate::Function::duplicate) for one of its own.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub opcode: Opcode,
    pub traits: Traits,
    pub predicate: Predicate,
    pub loc: Loc,
    /// What a load or store touches. Without it, that may be anything.
    pub access: PackedOption<AccessId>,
    pub(crate) first: u32,
    pub(crate) count: u32,
}

const _: () = assert!(size_of::<Inst>() == 24);

impl Inst {
    /// Where the operands lie in [`Function::operand_pool`](crate::Function::operand_pool).
    pub fn operand_range(&self) -> Range<usize> {
        self.first as usize..(self.first + self.count) as usize
    }

    /// Whether it has any of these traits.
    pub fn has(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    pub fn with(mut self, traits: Traits) -> Inst {
        self.traits |= traits;
        self
    }

    /// Takes over the source location and the memory access of the instruction that it replaces.
    pub fn in_place_of(self, old: &Inst) -> Inst {
        Inst { loc: old.loc, access: old.access, ..self.with(old.traits & (Traits::FRAME | Traits::SIDE_EFFECTS)) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct AccessId(u32);
entity_impl!(AccessId, "access");

/// The object that an address points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AccessBase {
    Unknown,
    Slot(Slot),
    Global(u32),
    /// The `noalias` parameter with this index.
    Restrict(u32),
    /// Memory that nothing writes while the function runs, and that can be read at any point in it.
    Constant,
}

/// What is known about a memory access, for those who would reorder or merge it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    pub base: AccessBase,
    /// The distance in bytes from the start of the object.
    pub offset: Option<i32>,
    /// An upper bound on the bytes touched from there on. A gather or scatter has no offset.
    pub size: Size,
    pub align_log2: u8,
}

impl Access {
    pub fn may_overlap(&self, other: &Access) -> bool {
        match (self.base, other.base) {
            (AccessBase::Constant, _) | (_, AccessBase::Constant) => false,
            (AccessBase::Unknown, _) | (_, AccessBase::Unknown) => true,
            (ours, theirs) if ours != theirs => false,
            _ => !(self.ends_before(other) || other.ends_before(self)),
        }
    }

    fn ends_before(&self, other: &Access) -> bool {
        match (self.offset, other.offset, self.size.as_fixed()) {
            (Some(start), Some(next), Some(size)) => i64::from(start) + size <= i64::from(next),
            _ => false,
        }
    }
}
