//! Sieve's AArch64 target: A64, NEON, SVE and SVE2.
//!
//! [`AArch64`] implements the traits of each phase. Scalar code is handled here; nodes that involve fixed vectors go
//! to `neon`, and those that involve scalable ones to `sve`.

mod abi;
mod access;
mod atomic;
pub mod codec;
mod constant;
mod format;
mod frame;
mod inline_asm;
mod intrinsics;
mod lowering;
mod modifier;
mod neon;
mod passes;
pub mod registers;
mod scalar;
mod select;
mod subtarget;
mod sve;

pub use registers::class;
pub(crate) use sieve_select::Cc;
pub use subtarget::Subtarget as AArch64;
pub(crate) use subtarget::{State, Subtarget, features_of};

include!(concat!(env!("OUT_DIR"), "/table.rs"));
