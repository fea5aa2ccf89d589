//! Writes a module as an ELF object or as assembly.
//!
//! A [`Unit`] stands for one module's output. [`Unit::function`] turns a function's machine code into a [`Piece`], on
//! any thread, and [`Unit::finish`] adds the data and joins the pieces in the module's order. All that objects and
//! assembly have in common is written once, to a [`Sink`]; a target describes itself through [`Format`].

mod asm;
mod cfi;
mod data;
mod debug;
mod format;
mod function;
mod globals;
mod handlers;
mod inline;
mod leb;
mod object;
mod placement;
mod section;
mod sink;
mod text;
mod unit;

pub use cfi::Cfi;
pub use format::{Conventions, Dialect, Format, FrameConventions, ModifierInfo, Reach, Unwinding};
pub use function::Emitted;
pub use section::{Group, Section};
pub use sink::{Local, Mark, Sink, Sym, Value};
pub use unit::{Compiled, Options, Piece, Unit};

/// The most bytes that an object file may have. Zeroes in `.bss` do not count.
pub const MAX_OBJECT_BYTES: u64 = 1 << 31;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Valid input that Sieve cannot write.
    #[error("{0}")]
    Unsupported(String),
    /// Input that no object can hold, such as a symbol that is defined twice.
    #[error("{0}")]
    Object(String),
    /// A fault in inline or module assembly.
    #[error("line {line} of assembly, '{}': {message}", .text.replace('\t', " ").escape_debug())]
    Assembly { message: String, line: usize, text: String },
    /// A fault of the compiler's own.
    #[error("{0}")]
    Internal(String),
}

impl Error {
    fn section_too_large(section: &Section) -> Error {
        Error::Object(format!("the section '{}' is too large for an object file", section.name.escape_ascii()))
    }
}
