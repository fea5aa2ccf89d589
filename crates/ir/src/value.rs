//! The ids of the things in a function body.

use std::fmt;
use std::ops::Range;

use cranelift_entity::packed_option::ReservedValue;
use cranelift_entity::{EntityRef, entity_impl};

use crate::Const;

/// A basic block. The readers number blocks in the order of the input, so the entry is 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Block(u32);
entity_impl!(Block, "block");

/// An instruction. The readers number instructions in the order of the input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Inst(u32);
entity_impl!(Inst, "inst");

/// An instruction's result, an argument, or a constant of the body's pool.
///
/// The three kinds are interleaved, so a value indexes a `SecondaryMap`, or a slice of
/// [`Body::value_bound`](crate::Body::value_bound) entries, directly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Inst(Inst),
    Arg(u32),
    Const(Const),
}

impl Value {
    pub(crate) const TAG_BITS: u32 = 2;
    const CONST: u32 = 1;
    const ARG: u32 = 2;

    #[inline]
    pub const fn arg(index: u32) -> Self {
        Self(index << Self::TAG_BITS | Self::ARG)
    }

    #[inline]
    pub fn kind(self) -> ValueKind {
        let index = self.0 >> Self::TAG_BITS;
        match self.0 & ((1 << Self::TAG_BITS) - 1) {
            0 => ValueKind::Inst(Inst(index)),
            Self::CONST => ValueKind::Const(Const::from_u32(index)),
            _ => ValueKind::Arg(index),
        }
    }

    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        if let ValueKind::Inst(inst) = self.kind() { Some(inst) } else { None }
    }

    #[inline]
    pub fn as_const(self) -> Option<Const> {
        if let ValueKind::Const(constant) = self.kind() { Some(constant) } else { None }
    }

    #[inline]
    pub fn as_arg(self) -> Option<u32> {
        if let ValueKind::Arg(index) = self.kind() { Some(index) } else { None }
    }

    #[inline]
    pub fn is_const(self) -> bool {
        self.as_const().is_some()
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self(inst.0 << Self::TAG_BITS)
    }
}

impl From<Const> for Value {
    #[inline]
    fn from(constant: Const) -> Self {
        Self(constant.as_u32() << Self::TAG_BITS | Self::CONST)
    }
}

impl EntityRef for Value {
    #[inline]
    fn new(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

impl ReservedValue for Value {
    #[inline]
    fn reserved_value() -> Self {
        Self(u32::MAX)
    }

    #[inline]
    fn is_reserved_value(&self) -> bool {
        self.0 == u32::MAX
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            ValueKind::Inst(inst) => write!(f, "{inst}"),
            ValueKind::Arg(index) => write!(f, "arg{index}"),
            ValueKind::Const(constant) => write!(f, "{constant}"),
        }
    }
}

/// A run of entries in one of a body's pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    start: u32,
    len: u32,
}

impl Span {
    #[inline]
    pub(crate) fn push<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Self {
        let span = Self { start: pool.len() as u32, len: items.len() as u32 };
        pool.extend_from_slice(items);
        span
    }

    /// Replaces the entries, in place if the new ones fit.
    pub(crate) fn assign<T: Copy>(&mut self, pool: &mut Vec<T>, items: &[T]) {
        if items.len() > self.len() {
            *self = Self::push(pool, items);
        } else {
            self.len = items.len() as u32;
            pool[self.range()].copy_from_slice(items);
        }
    }

    #[inline]
    pub(crate) fn duplicate<T: Copy>(self, pool: &mut Vec<T>) -> Self {
        let start = pool.len() as u32;
        pool.extend_from_within(self.range());
        Self { start, ..self }
    }

    /// Adds an entry. The run moves to the end of the pool unless it is there already.
    pub(crate) fn append<T: Copy>(&mut self, pool: &mut Vec<T>, item: T) {
        if self.range().end != pool.len() {
            *self = self.duplicate(pool);
        }
        pool.push(item);
        self.len += 1;
    }

    /// Drops an entry, keeping the order of the rest.
    pub(crate) fn remove<T: Copy>(&mut self, pool: &mut [T], index: usize) {
        pool[self.range()].copy_within(index + 1.., index);
        self.len -= 1;
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    #[inline]
    pub fn len(self) -> usize {
        self.len as usize
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }
}
