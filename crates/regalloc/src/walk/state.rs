//! What the registers hold at one point.

use cranelift_entity::EntityRef;
use sieve_isa::{PhysReg, RegSet, VReg};

use crate::order::Point;
use crate::refill;

#[derive(Clone, Copy)]
pub struct Held {
    pub value: VReg,
    pub reg: PhysReg,
    pub width: u8,
    /// The value's slot may not hold it, so it must be stored before it leaves the register.
    pub is_dirty: bool,
}

impl Held {
    pub fn units(&self) -> RegSet {
        RegSet::run(self.reg, self.width)
    }
}

pub struct State {
    pub occupied: RegSet,
    /// For each occupied unit.
    units: [Held; 128],
    /// For the first unit of each value, where its current span ends.
    until: [Point; 128],
    regs: Vec<Option<PhysReg>>,
}

impl Default for State {
    fn default() -> State {
        let nothing = Held { value: VReg::new(0), reg: PhysReg(0), width: 1, is_dirty: false };
        State { occupied: RegSet::EMPTY, units: [nothing; 128], until: [0; 128], regs: Vec::new() }
    }
}

impl State {
    pub fn reset(&mut self, values: usize) {
        self.occupied = RegSet::EMPTY;
        refill(&mut self.regs, values, None);
    }

    #[inline]
    pub fn reg_of(&self, value: VReg) -> Option<PhysReg> {
        self.regs[value.index()]
    }

    /// What an occupied unit is part of.
    #[inline]
    pub fn at(&self, unit: PhysReg) -> Held {
        self.units[unit.index()]
    }

    #[inline]
    pub fn until(&self, reg: PhysReg) -> Point {
        self.until[reg.index()]
    }

    pub fn set_until(&mut self, reg: PhysReg, until: Point) {
        self.until[reg.index()] = until;
    }

    #[inline]
    pub fn hold(&mut self, held: Held, until: Point) {
        debug_assert!(!self.occupied.overlaps(held.units()) && self.reg_of(held.value).is_none());
        self.occupied |= held.units();
        self.units[held.reg.index()] = held;
        for unit in 1..held.width {
            self.units[held.reg.plus(unit).index()] = held;
        }
        self.until[held.reg.index()] = until;
        self.regs[held.value.index()] = Some(held.reg);
    }

    pub fn make_dirty(&mut self, reg: PhysReg) {
        let width = usize::from(self.at(reg).width);
        self.units[reg.index()..][..width].iter_mut().for_each(|held| held.is_dirty = true);
    }

    /// Removes the value that an occupied unit is part of.
    #[inline]
    pub fn take(&mut self, unit: PhysReg) -> Held {
        let held = self.at(unit);
        self.occupied -= held.units();
        self.regs[held.value.index()] = None;
        held
    }

    /// Removes every value that touches `units`.
    #[inline]
    pub fn release(&mut self, units: RegSet) {
        while let Some(unit) = (units & self.occupied).first() {
            self.take(unit);
        }
    }

    /// The values that touch `units`.
    #[inline]
    pub fn holders(&self, units: RegSet) -> impl Iterator<Item = Held> {
        let mut rest = units & self.occupied;
        std::iter::from_fn(move || {
            let held = self.at(rest.first()?);
            rest -= held.units();
            Some(held)
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = Held> {
        self.holders(self.occupied)
    }
}
