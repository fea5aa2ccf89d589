//! Register units and classes.
//!
//! `w0` and `x0` are one unit, and so are `b0`, `h0`, `s0`, `d0`, `q0`, `v0` and `z0`. A 32-bit integer lives in an `X`
//! register whose high half means nothing. The stack pointer and the zero register are units that are never allocated.

use sieve_ir::Size;
use sieve_isa::{PhysReg, RegClass, RegSet};
use sieve_machine::{Bank, ClassInfo, Extent};

pub const fn x(number: u8) -> PhysReg {
    PhysReg(number)
}

pub const fn v(number: u8) -> PhysReg {
    PhysReg(32 + number)
}

pub const fn p(number: u8) -> PhysReg {
    PhysReg(64 + number)
}

/// Never allocated, so that code made after allocation can use it from one instruction to the next.
pub const SCRATCH: PhysReg = x(16);
pub const FP: PhysReg = x(29);
pub const LR: PhysReg = x(30);
pub const SP: PhysReg = PhysReg(31);
pub const ZR: PhysReg = PhysReg(80);

pub const INTEGERS: RegSet = RegSet::run(x(0), 31);
pub const VECTORS: RegSet = RegSet::run(v(0), 32);
pub const PREDICATES: RegSet = RegSet::run(p(0), 16);

/// The size of a `Z` register, and of a `P` register.
pub const VECTOR_SIZE: Size = Size::scalable(16);
pub const PREDICATE_SIZE: Size = Size::scalable(2);

macro_rules! classes {
    ($($name:ident: $bank:ident $extent:ident $members:expr, $size:expr, $align:literal, in $widest:ident;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { $($name),* }

        pub mod class {
            $(pub const $name: super::RegClass = super::RegClass(super::Index::$name as u8);)*
        }

        pub static CLASSES: &[ClassInfo] = &[$(ClassInfo {
            name: stringify!($name),
            bank: Bank::$bank,
            members: $members,
            width: 1,
            extent: Extent::$extent,
            spill_size: $size,
            spill_align_log2: $align,
            widest: class::$widest,
        }),*];
    };
}

classes! {
    X: Integer Low INTEGERS, Size::fixed(8), 3, in X;
    X_EVEN: Integer Low RegSet::stepped(x(0), 15, 2), Size::fixed(8), 3, in X;
    X_TAIL: Integer Low RegSet::run(x(0), 18), Size::fixed(8), 3, in X;
    F16: Vector Low VECTORS, Size::fixed(2), 1, in F16;
    F32: Vector Low VECTORS, Size::fixed(4), 2, in F32;
    F64: Vector Low VECTORS, Size::fixed(8), 3, in F64;
    F64_LOW16: Vector Low RegSet::run(v(0), 16), Size::fixed(8), 3, in F64;
    V128: Vector Middle VECTORS, Size::fixed(16), 4, in V128;
    V128_LOW16: Vector Middle RegSet::run(v(0), 16), Size::fixed(16), 4, in V128;
    Z: Vector Full VECTORS, VECTOR_SIZE, 4, in Z;
    Z_LOW16: Vector Full RegSet::run(v(0), 16), VECTOR_SIZE, 4, in Z;
    Z_LOW8: Vector Full RegSet::run(v(0), 8), VECTOR_SIZE, 4, in Z;
    P: Predicate Full PREDICATES, PREDICATE_SIZE, 1, in P;
    P_LOW8: Predicate Full RegSet::run(p(0), 8), PREDICATE_SIZE, 1, in P;
    P_HIGH8: Predicate Full RegSet::run(p(8), 8), PREDICATE_SIZE, 1, in P;
}

/// The register's number in DWARF. A vector register is described by its low 64 bits, which are all that unwinding restores.
pub fn dwarf_number(reg: PhysReg) -> u16 {
    match u16::from(reg.0) {
        unit @ 0..32 => unit,
        unit @ 32..64 => unit + 32,
        unit => unit - 16,
    }
}
