//! Sieve's AArch64 target: A64, NEON, SVE and SVE2.

pub mod codec;
pub mod registers;

pub use registers::class;

include!(concat!(env!("OUT_DIR"), "/table.rs"));
