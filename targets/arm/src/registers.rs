//! Register units and classes.
//!
//! The units of the floating-point file are the S registers: a D register covers two and a Q register four.

use sieve_isa::{PhysReg, RegClass, RegSet};

pub const fn r(number: u8) -> PhysReg {
    PhysReg(number)
}

pub const fn s(number: u8) -> PhysReg {
    PhysReg(32 + number)
}

pub const fn d(number: u8) -> PhysReg {
    s(2 * number)
}

pub const fn q(number: u8) -> PhysReg {
    s(4 * number)
}

/// Points at the locals of a frame that is both realigned and dynamic.
pub const BASE: PhysReg = r(6);
pub const FP: PhysReg = r(7);
pub const IP: PhysReg = r(12);
pub const SP: PhysReg = r(13);
pub const LR: PhysReg = r(14);
pub const PC: PhysReg = r(15);
pub const P0: PhysReg = PhysReg(64);
/// Reads as zero, in the instructions of Armv8.1-M that can name it.
pub const ZR: PhysReg = PhysReg(80);

pub const CORE: RegSet = RegSet::run(r(0), 13).union(RegSet::of(LR));
pub const LOW: RegSet = RegSet::run(r(0), 8);
pub const ARGUMENTS: RegSet = RegSet::run(r(0), 4);
pub const FLOATS: RegSet = RegSet::run(s(0), 32);
/// What a call may destroy.
pub const VOLATILE: RegSet =
    ARGUMENTS.union(RegSet::of(IP)).union(RegSet::of(LR)).union(RegSet::run(s(0), 16)).union(RegSet::of(P0));

macro_rules! classes {
    ($($name:ident: $bank:ident $members:expr, $width:literal, in $widest:ident;)*) => {
        #[allow(clippy::upper_case_acronyms)]
        enum Index { $($name),* }

        pub mod class {
            $(pub const $name: super::RegClass = super::RegClass(super::Index::$name as u8);)*
        }

        pub static CLASSES: &[sieve_machine::ClassInfo] = &[$(sieve_machine::ClassInfo {
            name: stringify!($name),
            bank: sieve_machine::Bank::$bank,
            members: $members,
            width: $width,
            extent: sieve_machine::Extent::Low,
            spill_size: sieve_ir::Size::fixed(4 * $width),
            spill_align_log2: 2,
            widest: class::$widest,
        }),*];
    };
}

classes! {
    R: Integer CORE, 1, in R;
    LOW: Integer LOW, 1, in R;
    HIGH: Integer CORE.without(LOW), 1, in R;
    EVEN: Integer RegSet::stepped(r(0), 8, 2), 1, in R;
    ODD: Integer RegSet::stepped(r(1), 6, 2), 1, in R;
    LR: Integer RegSet::of(LR), 1, in R;
    TAIL: Integer ARGUMENTS.union(RegSet::of(IP)), 1, in R;
    S: Vector FLOATS, 1, in S;
    D: Vector RegSet::stepped(s(0), 16, 2), 2, in D;
    Q: Vector RegSet::stepped(s(0), 8, 4), 4, in Q;
    P: Predicate RegSet::of(P0), 1, in P;
}

pub const DWARF_D0: u16 = 256;

/// A register's number in DWARF, when it covers `width` units.
pub fn dwarf_number(reg: PhysReg, width: u8) -> Option<u16> {
    match (u16::from(reg.0), width) {
        (unit @ 0..16, _) => Some(unit),
        (unit @ 32..64, 1) => Some(unit + 32),
        (unit @ 32..64, 2) => Some(DWARF_D0 + (unit - 32) / 2),
        _ => None,
    }
}
