//! Processor features, and the lists of them that `-mattr` and function attributes give.

use std::ops::{BitOr, BitOrAssign};

use crate::{Opcode, Span, Table};

/// A set of the features that a target's table declares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Features(pub u128);

impl Features {
    pub const NONE: Features = Features(0);

    /// Whether all of `wanted` are present.
    #[inline]
    pub const fn has(self, wanted: Features) -> bool {
        self.0 & wanted.0 == wanted.0
    }

    pub const fn union(self, other: Features) -> Features {
        Features(self.0 | other.0)
    }

    pub const fn without(self, other: Features) -> Features {
        Features(self.0 & !other.0)
    }
}

impl BitOr for Features {
    type Output = Features;
    fn bitor(self, other: Features) -> Features {
        self.union(other)
    }
}

impl BitOrAssign for Features {
    fn bitor_assign(&mut self, other: Features) {
        self.0 |= other.0;
    }
}

/// The feature whose bit is its index in the table.
#[derive(Clone, Copy, Debug)]
pub struct Feature {
    pub name: Span,
    /// Itself, and all that it implies.
    pub implied: Features,
}

impl Table {
    /// Turns a feature on with all that it implies, or off with all that imply it. None if the name is unknown.
    pub fn switch_feature(&self, set: Features, name: &str, on: bool) -> Option<Features> {
        let bit = self.features.iter().position(|feature| self.text(feature.name) == name)?;
        if on {
            return Some(set | self.features[bit].implied);
        }
        let dependants = self.features.iter().enumerate().filter(|(_, other)| other.implied.has(Features(1 << bit)));
        Some(dependants.fold(set, |set, (other, _)| set.without(Features(1 << other))))
    }

    pub fn cpu_features(&self, name: &str) -> Option<Features> {
        self.cpus.iter().find(|cpu| self.text(cpu.0) == name).map(|cpu| cpu.1)
    }

    pub fn cpu_names(&self) -> impl Iterator<Item = &'static str> {
        self.cpus.iter().map(|cpu| self.text(cpu.0))
    }

    pub fn feature_names(&self, set: Features) -> impl Iterator<Item = &'static str> {
        let present = self.features.iter().enumerate().filter(move |(bit, _)| set.has(Features(1 << bit)));
        present.map(|(_, feature)| self.text(feature.name))
    }

    /// A feature that the instruction needs and `available` lacks.
    pub fn missing_feature(&self, opcode: Opcode, available: Features) -> Option<&'static str> {
        let missing = self.features(opcode).without(available);
        missing.0.checked_ilog2().map(|bit| self.text(self.features[bit as usize].name))
    }
}
