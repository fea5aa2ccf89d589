//! The names of sets of bits, for the text reader and the printer.

use sieve_ir::Flags;

/// The names in `captures(...)`, each before those that it includes.
pub const CAPTURES: &[(&str, u64)] =
    &[("address", 3), ("address_is_null", 1), ("provenance", 12), ("read_provenance", 4), ("none", 0)];

/// The names in `nofpclass(...)`, each before those that it includes.
pub const FLOAT_CLASSES: &[(&str, u64)] = &[
    ("all", 0x3ff),
    ("nan", 3),
    ("snan", 1),
    ("qnan", 2),
    ("inf", 0x204),
    ("ninf", 4),
    ("pinf", 0x200),
    ("zero", 0x60),
    ("nzero", 0x20),
    ("pzero", 0x40),
    ("sub", 0x90),
    ("nsub", 0x10),
    ("psub", 0x80),
    ("norm", 0x108),
    ("nnorm", 8),
    ("pnorm", 0x100),
];

pub const ALLOC_KINDS: &[(&str, u64)] =
    &[("alloc", 1), ("realloc", 2), ("free", 4), ("uninitialized", 8), ("zeroed", 16), ("aligned", 32)];

/// In the order in which they are printed. `fast` and `inbounds` come before the flags that they include.
pub const FLAGS: &[(&str, Flags)] = &[
    ("fast", Flags::FAST),
    ("reassoc", Flags::REASSOC),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
    ("inbounds", Flags::INBOUNDS.union(Flags::NUSW)),
    ("nusw", Flags::NUSW),
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("samesign", Flags::SAMESIGN),
    ("volatile", Flags::VOLATILE),
];

/// In the order of the bits of a variable's `sanitizers`.
pub const SANITIZERS: &[(&str, u64)] = &[
    ("no_sanitize_address", 1),
    ("no_sanitize_hwaddress", 2),
    ("sanitize_memtag", 4),
    ("sanitize_address_dyninit", 8),
];

pub fn look_up<T: Copy>(table: &[(&str, T)], word: &[u8]) -> Option<T> {
    table.iter().find(|(name, _)| name.as_bytes() == word).map(|&(_, value)| value)
}

/// The fewest names that make up `bits`, and any bits that have no name.
pub fn split<T: AsRef<str>>(table: &[(T, u64)], mut bits: u64) -> (Vec<&str>, u64) {
    let mut take = |set: u64| {
        let is_present = set != 0 && bits & set == set;
        bits &= if is_present { !set } else { u64::MAX };
        is_present
    };
    let names = table.iter().filter(|(_, set)| take(*set)).map(|(name, _)| name.as_ref()).collect();
    (names, bits)
}
