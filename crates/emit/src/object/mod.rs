//! ELF objects: each piece is assembled alone, and then all are joined and written out.

mod elf;
mod fixup;
mod frames;
mod join;
mod piece;

pub(crate) use join::join;
pub(crate) use piece::{ObjectPiece, ObjectSink};
