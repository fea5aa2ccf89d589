//! The registers of one function, as masks.
//!
//! Two kinds of set appear throughout: sets of *units*, and sets of *registers*, which hold only each one's first unit.

use sieve_isa::{PhysReg, RegClass, RegSet};
use sieve_machine::{ClassInfo, Extent, Function, Registers};

#[derive(Default)]
pub struct RegisterFile {
    pub classes: &'static [ClassInfo],
    pub allocatable: RegSet,
    pub preferred: RegSet,
    /// The units that the function may write without saving them.
    pub scratch: RegSet,
    /// The allocatable registers of each class.
    members: Vec<RegSet>,
    /// How many units each bank has.
    pub capacity: [i32; 3],
}

impl RegisterFile {
    pub fn reset(&mut self, function: &Function, classes: &'static [ClassInfo], registers: Registers) {
        self.classes = classes;
        self.allocatable = registers.allocatable;
        self.preferred = registers.preferred;
        self.scratch = function.may_clobber.of(Extent::Low);
        self.members.clear();
        self.members.extend(classes.iter().map(|class| class.members & within(registers.allocatable, class.width)));
        let mut banks = [RegSet::EMPTY; 3];
        for (class, members) in classes.iter().zip(&self.members) {
            banks[class.bank as usize] |= RegSet(members.0 * ((1 << class.width) - 1));
        }
        self.capacity = banks.map(|units| units.len() as i32);
    }

    #[inline]
    pub fn members(&self, class: RegClass) -> RegSet {
        self.members[class.index()]
    }

    #[inline]
    pub fn info(&self, class: RegClass) -> &'static ClassInfo {
        &self.classes[class.index()]
    }

    /// The best of registers that are otherwise equal: one that is `paid` for already, and has a short encoding.
    #[inline]
    pub fn cheapest(&self, mut candidates: RegSet, width: u8, paid: RegSet) -> Option<PhysReg> {
        narrow(&mut candidates, within(paid, width));
        narrow(&mut candidates, self.preferred);
        narrow(&mut candidates, within(self.scratch, width));
        candidates.first()
    }
}

/// The registers of this width that lie wholly in `units`.
#[inline]
pub fn within(units: RegSet, width: u8) -> RegSet {
    if width == 1 {
        return units;
    }
    let pairs = units.0 & units.0 >> 1;
    RegSet(if width == 2 { pairs } else { pairs & pairs >> 2 })
}

/// The registers of this width that touch none of `units`.
#[inline]
pub fn outside(units: RegSet, width: u8) -> RegSet {
    within(RegSet(!units.0), width)
}

/// Keeps only the `better` candidates, if there are any, and says whether there were.
#[inline]
pub fn narrow(candidates: &mut RegSet, better: RegSet) -> bool {
    let found = candidates.overlaps(better);
    if found {
        *candidates &= better;
    }
    found
}
