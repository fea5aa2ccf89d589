//! The one interface behind which objects and assembly are written.
//!
//! Its operations are those of an assembler. A sink collects one *piece* of the output, such as a function, and knows
//! nothing of other pieces, so each can be written on a thread of its own.

use std::fmt;

use object::elf::{SymbolType, SymbolVisibility};
use sieve_ir::Global;
use sieve_isa::{Modifier, Opcode, Operand};

use crate::{Cfi, Error, Section};

/// A symbol, as one piece knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sym {
    Global(Global),
    /// From [`Sink::named`]. It is the same symbol as any other of that name in the module.
    Named(u32),
    /// A label that only this piece can name.
    Local(Local, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Local {
    Block,
    Pool,
    JumpTable,
    Label,
    /// From [`Sink::temporary`].
    Temporary,
    /// The start of the function's code. Its number is zero, as is that of the next two.
    Begin,
    End,
    Handlers,
}

impl Local {
    pub(crate) const COUNT: usize = Local::Handlers as usize + 1;
}

impl Sym {
    pub const BEGIN: Sym = Sym::Local(Local::Begin, 0);
    pub const END: Sym = Sym::Local(Local::End, 0);
    pub(crate) const HANDLERS: Sym = Sym::Local(Local::Handlers, 0);
}

/// `(plus - minus + addend) >> shift`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Value {
    pub plus: Option<Sym>,
    pub minus: Option<Sym>,
    pub addend: i64,
    pub shift: u8,
    pub modifier: Modifier,
}

impl Value {
    pub fn constant(addend: i64) -> Value {
        Value { addend, ..Value::default() }
    }

    pub fn between(from: Sym, to: Sym) -> Value {
        Value { minus: Some(from), ..to.into() }
    }

    pub fn modified(self, modifier: Modifier) -> Value {
        Value { modifier, ..self }
    }

    pub fn offset(self, bytes: i64) -> Value {
        Value { addend: self.addend.wrapping_add(bytes), ..self }
    }

    /// None if no one relocation could express it.
    pub(crate) fn sum(mut self, mut other: Value) -> Option<Value> {
        if self.plus == other.minus && self.modifier == Modifier::NONE {
            (self.plus, other.minus) = (None, None);
        }
        if self.minus == other.plus && other.modifier == Modifier::NONE {
            (self.minus, other.plus) = (None, None);
        }
        let is_simple = self.plus.and(other.plus).is_none() && self.minus.and(other.minus).is_none();
        (is_simple && self.shift == 0 && other.shift == 0).then(|| Value {
            plus: self.plus.or(other.plus),
            minus: self.minus.or(other.minus),
            addend: self.addend.wrapping_add(other.addend),
            shift: 0,
            modifier: Modifier(self.modifier.0.max(other.modifier.0)),
        })
    }

    pub(crate) fn negated(self) -> Option<Value> {
        let negated = Value { plus: self.minus, minus: self.plus, addend: self.addend.wrapping_neg(), ..self };
        (self.shift == 0 && self.modifier == Modifier::NONE).then_some(negated)
    }

    pub fn as_constant(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.addend >> self.shift)
    }
}

impl From<Sym> for Value {
    fn from(symbol: Sym) -> Value {
        Value { plus: Some(symbol), ..Value::default() }
    }
}

/// Something that the linker is told about a symbol.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Global,
    Weak,
    Local,
    Visibility(SymbolVisibility),
    Type(SymbolType),
    /// [`Conventions::symbol_flag`](crate::Conventions::symbol_flag).
    Flag,
    /// The symbol's name is that of another with a version, as in `name@V1`, and it stands for that other.
    VersionOf(Sym),
}

pub trait Sink {
    /// Whether this is assembly text and not an object.
    fn is_text(&self) -> bool;

    /// Writes a line of assembly after a tab. An object ignores it.
    fn directive(&mut self, text: fmt::Arguments);

    /// Writes assembly as it is. An object ignores it.
    fn verbatim(&mut self, text: &[u8]);

    /// Writes a value as an operand would spell it. An object ignores it.
    fn spell(&mut self, value: Value);

    /// A name that starts with `.L` stays out of the symbol table.
    fn named(&mut self, name: &[u8]) -> Sym;

    fn temporary(&mut self) -> Sym;

    fn section(&mut self, section: &Section);

    /// Pads with no-ops in a section of code, and with zeroes elsewhere.
    fn align(&mut self, log2: u8);

    fn label(&mut self, symbol: Sym);

    fn mark(&mut self, symbol: Sym, mark: Mark);

    fn size(&mut self, symbol: Sym, size: Value);

    fn alias(&mut self, symbol: Sym, value: Value);

    fn common(&mut self, symbol: Sym, size: u64, align_log2: u8);

    fn bytes(&mut self, bytes: &[u8]);

    fn zeroes(&mut self, count: u64);

    /// The low 1, 2, 4 or 8 bytes of `value`, in the target's byte order.
    fn integer(&mut self, value: u64, bytes: u8);

    fn value(&mut self, value: Value, bytes: u8);

    /// A constant or a distance within one section, as an unsigned LEB128 number.
    fn uleb(&mut self, value: Value);

    /// `reference` is what the row's block or symbol operand stands for, if it has one.
    fn instruction(&mut self, opcode: Opcode, predicate: u8, operands: &[Operand], reference: Option<Value>);

    /// An instruction of `size` bytes, given by its bits.
    fn encoded(&mut self, bits: u32, size: u8);

    fn cfi(&mut self, cfi: Cfi);

    /// Makes the linker keep `symbol` for the sake of the current section, through a relocation that changes nothing.
    fn depend_on(&mut self, symbol: Sym);

    /// The offset in this piece's part of the current section. Assembly text has none.
    fn offset(&self) -> Option<u64>;

    /// Records an error. The first one is reported when the piece is finished.
    fn fail(&mut self, error: Error);
}

impl dyn Sink + '_ {
    /// Defines a new temporary label here.
    pub fn here(&mut self) -> Sym {
        let label = self.temporary();
        self.label(label);
        label
    }
}

/// Byte strings, known by the order in which they were added.
#[derive(Default)]
pub(crate) struct Names {
    bytes: Vec<u8>,
    ends: Vec<u32>,
}

impl Names {
    pub fn add(&mut self, parts: &[&[u8]]) -> u32 {
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.ends.push(self.bytes.len() as u32);
        self.ends.len() as u32 - 1
    }

    pub fn get(&self, index: u32) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.bytes[start as usize..self.ends[index as usize] as usize]
    }
}
