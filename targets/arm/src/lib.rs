//! Sieve's Arm M-profile target: Thumb-2, VFP and MVE.
//!
//! | Step | Module |
//! |---|---|
//! | Legal types and operations, calls, intrinsics | `lower` |
//! | Instruction selection, of 32-bit encodings only | `select` |
//! | Prologues, epilogues and stack slots | `frame` |
//! | IT blocks, 16-bit encodings, literal pools, branches | `passes` |
//! | Relocations, build attributes and unwind tables | `format` |
//! | Everything about vectors and low-overhead loops | `mve` |

pub mod codec;
mod format;
mod frame;
mod lower;
mod mve;
mod passes;
pub mod registers;
mod select;
mod subtarget;

pub use registers::class;
pub use subtarget::Arm;

include!(concat!(env!("OUT_DIR"), "/table.rs"));

/// What the phases tell one another about a function.
#[derive(Default)]
struct State {
    /// How many argument registers the prologue of a variadic function pushes.
    unnamed_registers: u8,
    /// Where its unnamed arguments start, from the stack pointer on entry.
    unnamed_offset: i32,
    /// It asks for its return address, which it finds on the stack.
    saves_link_register: bool,
    /// The alignment that the prologue gives the stack, although no object may need it.
    forced_align_log2: u8,
    prologue: Vec<frame::Step>,
}
