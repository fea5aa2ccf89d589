//! What the IR means, poison included, at any `vscale`. It is the oracle of the tests, so it is plain and not fast.
//!
//! Where LangRef allows several results, the interpreter picks one:
//! - `undef`, a frozen poison and uninitialised memory are [`Interpreter::choice`] in every byte;
//! - a NaN that an operation makes is the positive quiet one;
//! - fast-math flags change no value, though `nnan` and `ninf` make poison; `fmuladd` is fused.
//!
//! Pointers are plain addresses. An access must lie within a live object, but nothing tracks which one a pointer came
//! from. Only little-endian modules run.

mod execute;
mod float;
mod intrinsics;
mod memory;
mod scalar;
mod value;
mod vectors;

use std::rc::Rc;

use hashbrown::HashMap;
use sieve_ir::{Body, Global, Module};

pub use value::Val;

/// Why a run did not return.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error("undefined behaviour: {0}")]
    Undefined(&'static str),
    #[error("the program trapped")]
    Trap,
    #[error("the program ran too long or nested its calls too deeply")]
    Exhausted,
    #[error("the interpreter cannot run {0}")]
    Unsupported(String),
}

type Result<T, E = Fault> = std::result::Result<T, E>;

pub struct Interpreter<'a> {
    module: &'a Module,
    vscale: u32,
    /// How many more instructions may run.
    pub fuel: u64,
    /// The byte that fills a value which may be anything.
    pub choice: u8,
    memory: memory::Memory,
    addresses: HashMap<Global, u64>,
    bodies: HashMap<Global, Rc<Body>>,
    depth: u32,
}

impl<'a> Interpreter<'a> {
    /// The module must have been verified.
    pub fn new(module: &'a Module, vscale: u32) -> Self {
        let (memory, addresses, bodies) = Default::default();
        Interpreter { module, vscale, fuel: 1_000_000, choice: 0, memory, addresses, bodies, depth: 0 }
    }
}

fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Fault::Unsupported(what.to_string()))
}
