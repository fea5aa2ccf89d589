//! The sink that assembles one piece of an object.
//!
//! A piece has one *part* in each section that it writes to. A part is later placed at a multiple of its largest
//! alignment, so offsets within it are final. What local labels alone decide is filled in here, on the piece's thread.

use std::fmt;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use sieve_isa::{Opcode, Operand};

use super::fixup::{Field, PADDED_ULEB, store};
use super::frames::Frames;
use crate::sink::Names;
use crate::{Cfi, Conventions, Error, Format, Local, MAX_OBJECT_BYTES, Mark, Section, Sink, Sym, Value, leb};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub part: u32,
    pub offset: u64,
}

pub struct Part {
    pub section: Section,
    /// The contents, but for any zeroes at the end.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub align_log2: u8,
    /// Where instructions (true) and data begin, in a section of code.
    pub mapping: Vec<(u64, bool)>,
}

pub struct Fixup {
    pub place: Place,
    pub field: Field,
    pub value: Value,
}

pub enum Fact {
    Label(Place),
    Mark(Mark),
    Size(Value),
    Alias(Value),
    Common { size: u64, align_log2: u8 },
}

#[derive(Default)]
pub struct ObjectPiece {
    pub(super) parts: Vec<Part>,
    pub(super) fixups: Vec<Fixup>,
    pub(super) facts: Vec<(Sym, Fact)>,
    pub(super) names: Names,
    pub(super) frames: Frames,
    locals: [Vec<Option<Place>>; Local::COUNT],
}

impl ObjectPiece {
    pub(super) fn place_of(&self, symbol: Sym) -> Option<Place> {
        let Sym::Local(kind, index) = symbol else { return None };
        *self.locals[kind as usize].get(index as usize)?
    }

    /// The value, if it is a constant or the distance between two local labels of one part.
    fn evaluate(&self, value: &Value) -> Option<i64> {
        value.as_constant().or_else(|| {
            let (plus, minus) = (self.place_of(value.plus?)?, self.place_of(value.minus?)?);
            let distance = plus.offset as i64 - minus.offset as i64;
            (plus.part == minus.part).then_some(distance.wrapping_add(value.addend) >> value.shift)
        })
    }
}

pub struct ObjectSink<'a> {
    format: &'a dyn Format,
    conventions: &'a Conventions,
    piece: ObjectPiece,
    current: usize,
    by_identity: HashTable<usize>,
    hasher: DefaultHashBuilder,
    error: Option<Error>,
}

impl<'a> ObjectSink<'a> {
    /// The first thing written must be a section.
    pub fn new(format: &'a dyn Format) -> Self {
        let (piece, by_identity, hasher) = Default::default();
        ObjectSink { format, conventions: format.conventions(), piece, current: 0, by_identity, hasher, error: None }
    }

    pub fn finish(mut self) -> Result<ObjectPiece, Error> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.piece.frames.check_closed()?;
        for fixup in std::mem::take(&mut self.piece.fixups) {
            match self.local_value(&fixup) {
                Some(value) => {
                    let bytes = &mut self.piece.parts[fixup.place.part as usize].bytes;
                    fixup.field.fill(self.format, &mut bytes[fixup.place.offset as usize..], value)?;
                }
                None => self.piece.fixups.push(fixup),
            }
        }
        Ok(self.piece)
    }

    fn local_value(&self, Fixup { place, field, value }: &Fixup) -> Option<i64> {
        match *field {
            Field::Instruction { kind, .. } if value.minus.is_none() => {
                let target = self.piece.place_of(value.plus?).filter(|target| target.part == place.part)?;
                let to = (target.offset as i64).wrapping_add(value.addend);
                self.format.distance(kind, value.modifier, place.offset as i64, to)
            }
            _ => self.piece.evaluate(value),
        }
    }

    fn place(&self) -> Place {
        Place { part: self.current as u32, offset: self.piece.parts[self.current].size }
    }

    fn wait(&mut self, field: Field, value: Value) {
        self.piece.fixups.push(Fixup { place: self.place(), field, value });
    }

    /// Accounts for `count` more bytes of instructions or of data.
    #[inline]
    fn grow(&mut self, count: u64, is_code: bool) -> &mut Part {
        let part = &mut self.piece.parts[self.current];
        if part.mapping.last().is_none_or(|last| last.1 != is_code) && (is_code || part.section.is_code()) {
            part.mapping.push((part.size, is_code));
        }
        part.size = part.size.saturating_add(count);
        part
    }

    #[inline]
    fn append(&mut self, bytes: &[u8], is_code: bool) {
        let start = self.piece.parts[self.current].size;
        if start > MAX_OBJECT_BYTES {
            return self.fail(Error::section_too_large(&self.piece.parts[self.current].section));
        }
        let part = self.grow(bytes.len() as u64, is_code);
        if part.bytes.len() as u64 != start {
            part.bytes.resize(start as usize, 0);
        }
        part.bytes.extend_from_slice(bytes);
    }
}

impl Sink for ObjectSink<'_> {
    fn is_text(&self) -> bool {
        false
    }

    fn directive(&mut self, _text: fmt::Arguments) {}

    fn verbatim(&mut self, _text: &[u8]) {}

    fn spell(&mut self, _value: Value) {}

    fn named(&mut self, name: &[u8]) -> Sym {
        Sym::Named(self.piece.names.add(&[name]))
    }

    fn temporary(&mut self) -> Sym {
        let temporaries = &mut self.piece.locals[Local::Temporary as usize];
        temporaries.push(None);
        Sym::Local(Local::Temporary, temporaries.len() as u32 - 1)
    }

    fn section(&mut self, section: &Section) {
        let (parts, hasher) = (&mut self.piece.parts, &self.hasher);
        let entry = self.by_identity.entry(
            hasher.hash_one(section.identity()),
            |&index| parts[index].section.identity() == section.identity(),
            |&index| hasher.hash_one(parts[index].section.identity()),
        );
        self.current = *entry.or_insert(parts.len()).get();
        if self.current == parts.len() {
            parts.push(Part {
                section: section.clone(),
                bytes: Vec::new(),
                size: 0,
                align_log2: 0,
                mapping: Vec::new(),
            });
        }
    }

    fn align(&mut self, log2: u8) {
        let part = &mut self.piece.parts[self.current];
        part.align_log2 = part.align_log2.max(log2);
        let padding = part.size.wrapping_neg() & ((1 << log2) - 1);
        if !part.section.is_code() || padding > MAX_OBJECT_BYTES {
            return self.zeroes(padding);
        }
        let (nop, size) = self.conventions.nop;
        self.zeroes(padding % u64::from(size));
        (0..padding / u64::from(size)).for_each(|_| self.encoded(nop, size));
    }

    fn label(&mut self, symbol: Sym) {
        let place = self.place();
        let Sym::Local(kind, index) = symbol else { return self.piece.facts.push((symbol, Fact::Label(place))) };
        let (places, index) = (&mut self.piece.locals[kind as usize], index as usize);
        if places.len() <= index {
            places.resize(index + 1, None);
        }
        places[index] = Some(place);
    }

    fn mark(&mut self, symbol: Sym, mark: Mark) {
        self.piece.facts.push((symbol, Fact::Mark(mark)));
    }

    fn size(&mut self, symbol: Sym, size: Value) {
        self.piece.facts.push((symbol, Fact::Size(size)));
    }

    fn alias(&mut self, symbol: Sym, value: Value) {
        self.piece.facts.push((symbol, Fact::Alias(value)));
    }

    fn common(&mut self, symbol: Sym, size: u64, align_log2: u8) {
        self.piece.facts.push((symbol, Fact::Common { size, align_log2 }));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.append(bytes, false);
        }
    }

    fn zeroes(&mut self, count: u64) {
        if count > 0 {
            self.grow(count, false);
        }
    }

    fn integer(&mut self, value: u64, bytes: u8) {
        let place = &mut [0; 8][..bytes.into()];
        store(place, value, self.conventions.big_endian);
        self.append(place, false);
    }

    fn value(&mut self, value: Value, bytes: u8) {
        self.wait(Field::Data(bytes), value);
        self.integer(0, bytes);
    }

    fn uleb(&mut self, value: Value) {
        match self.piece.evaluate(&value) {
            Some(known) => self.append(gimli::leb128::write::Leb128::unsigned(known as u64).bytes(), false),
            None => {
                self.wait(Field::Uleb, value);
                let mut room = [0; PADDED_ULEB];
                leb::padded(&mut room, 0);
                self.append(&room, false);
            }
        }
    }

    fn instruction(&mut self, opcode: Opcode, _predicate: u8, operands: &[Operand], reference: Option<Value>) {
        let encoded = match self.conventions.table.encode(opcode, operands) {
            Ok(encoded) => encoded,
            Err(error) => return self.fail(Error::Internal(error.to_string())),
        };
        if let (Some(fixup), Some(value)) = (encoded.fixup, reference) {
            self.wait(
                Field::Instruction { opcode, operand: fixup.operand, kind: fixup.kind, bits: encoded.bits },
                value,
            );
        }
        self.encoded(encoded.bits, encoded.size);
    }

    #[inline]
    fn encoded(&mut self, bits: u32, size: u8) {
        let bytes = self.conventions.table.bytes(bits, size, self.conventions.big_endian);
        // The usual size is a constant here, which makes the copy one store.
        if size == 4 { self.append(&bytes, true) } else { self.append(&bytes[..size.into()], true) }
    }

    fn cfi(&mut self, cfi: Cfi) {
        let place = self.place();
        if let Err(error) = self.piece.frames.record(cfi, place, self.conventions) {
            self.fail(error);
        }
    }

    fn depend_on(&mut self, symbol: Sym) {
        self.wait(Field::Nothing, symbol.into());
    }

    fn offset(&self) -> Option<u64> {
        Some(self.place().offset)
    }

    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }
}
