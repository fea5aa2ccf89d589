//! Registers.
//!
//! A target numbers its register *units*, at most 128 of them. A physical register is known by its first unit, and its
//! class says how many units it covers, so overlapping registers need no table of aliases.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Sub, SubAssign};

use cranelift_entity::entity_impl;

/// An SSA value that needs a register.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VReg(u32);
entity_impl!(VReg, "%");

/// The first unit of a physical register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhysReg(pub u8);

impl PhysReg {
    pub const fn plus(self, units: u8) -> PhysReg {
        PhysReg(self.0 + units)
    }

    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// An index into a target's list of register classes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegClass(pub u8);

impl RegClass {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// A set of register units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegSet(pub u128);

impl RegSet {
    pub const EMPTY: RegSet = RegSet(0);

    pub const fn of(unit: PhysReg) -> RegSet {
        RegSet(1 << unit.0)
    }

    /// `count` consecutive units.
    pub const fn run(first: PhysReg, count: u8) -> RegSet {
        RegSet(((1 << count) - 1) << first.0)
    }

    /// `count` units that lie `step` apart.
    pub const fn stepped(first: PhysReg, count: u8, step: u8) -> RegSet {
        let (mut bits, mut index) = (0, 0);
        while index < count {
            bits |= 1 << (first.0 + index * step);
            index += 1;
        }
        RegSet(bits)
    }

    pub const fn union(self, other: RegSet) -> RegSet {
        RegSet(self.0 | other.0)
    }

    pub const fn without(self, other: RegSet) -> RegSet {
        RegSet(self.0 & !other.0)
    }

    pub const fn contains(self, unit: PhysReg) -> bool {
        self.0 >> unit.0 & 1 != 0
    }

    pub const fn overlaps(self, other: RegSet) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn first(self) -> Option<PhysReg> {
        (!self.is_empty()).then(|| PhysReg(self.0.trailing_zeros() as u8))
    }

    pub fn last(self) -> Option<PhysReg> {
        (!self.is_empty()).then(|| PhysReg(127 - self.0.leading_zeros() as u8))
    }

    /// The units in ascending order.
    pub fn iter(mut self) -> impl Iterator<Item = PhysReg> {
        std::iter::from_fn(move || {
            let unit = self.first()?;
            self.0 &= self.0 - 1;
            Some(unit)
        })
    }
}

impl BitOr for RegSet {
    type Output = RegSet;
    fn bitor(self, other: RegSet) -> RegSet {
        self.union(other)
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = RegSet;
    fn sub(self, other: RegSet) -> RegSet {
        self.without(other)
    }
}

impl BitOrAssign for RegSet {
    fn bitor_assign(&mut self, other: RegSet) {
        *self = *self | other;
    }
}

impl BitAndAssign for RegSet {
    fn bitand_assign(&mut self, other: RegSet) {
        *self = *self & other;
    }
}

impl SubAssign for RegSet {
    fn sub_assign(&mut self, other: RegSet) {
        *self = *self - other;
    }
}
