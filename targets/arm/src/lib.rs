//! Sieve's Arm M-profile target: Thumb-2, VFP and MVE.

pub mod codec;
pub mod registers;

pub use registers::class;

include!(concat!(env!("OUT_DIR"), "/table.rs"));
