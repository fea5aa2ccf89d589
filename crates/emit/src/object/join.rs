//! Joins the pieces of a module, in their order, into sections and symbols, and turns what is left of their fix-ups
//! into relocations.

use std::hash::BuildHasher;

use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use hashbrown::{DefaultHashBuilder, HashTable};
use object::elf::{self, RelocationType, SymbolBind, SymbolType};
use sieve_ir::Global;
use sieve_isa::Modifier;

use super::fixup::Field;
use super::frames::{Common, FrameSection};
use super::piece::{Fact, ObjectPiece, Part, Place};
use crate::sink::Names;
use crate::{Error, Format, MAX_OBJECT_BYTES, Mark, Reach, Section, Sym, Unit, Unwinding, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SectionId(u32);
entity_impl!(SectionId);

/// Also the index of the symbol's name.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SymbolId(u32);
entity_impl!(SymbolId);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Address {
    Symbol(SymbolId),
    At(SectionId, u64),
}

/// A [`Value`] in the names of the whole module.
#[derive(Clone, Copy)]
pub struct Sum {
    plus: Option<Address>,
    minus: Option<Address>,
    addend: i64,
    shift: u8,
    modifier: Modifier,
}

#[derive(Clone, Copy, Default)]
pub enum Definition {
    #[default]
    Undefined,
    At(SectionId, u64),
    Absolute(i64),
    Common {
        align_log2: u8,
    },
    /// Only an alias of an undefined symbol stays one. It is replaced by that symbol wherever it is used.
    Alias(Sum),
}

#[derive(Clone, Default)]
pub struct Symbol {
    pub definition: Definition,
    pub binding: Option<SymbolBind>,
    pub kind: SymbolType,
    pub other: u8,
    pub size: u64,
}

pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationType,
    /// An address in a section stands for the section's own symbol.
    pub target: Address,
    pub addend: i64,
}

pub struct Output {
    pub part: Part,
    pub linked_to: Option<Address>,
    pub signature: Option<SymbolId>,
    pub relocations: Vec<Relocation>,
}

pub struct Object<'a> {
    pub unit: &'a Unit<'a>,
    pub sections: PrimaryMap<SectionId, Output>,
    pub symbols: PrimaryMap<SymbolId, Symbol>,
    names: Names,
    format: &'a dyn Format,
    globals: SecondaryMap<Global, Option<SymbolId>>,
    symbols_by_name: HashTable<(SymbolId, u32)>,
    sections_by_identity: HashTable<SectionId>,
    hasher: DefaultHashBuilder,
    sizes: Vec<(SymbolId, Sum)>,
    /// Each versioned name, with the symbol that it stands for.
    versions: Vec<(SymbolId, SymbolId)>,
    /// Each alias of a whole symbol, with that symbol, whose size it has unless it is given one.
    namesakes: Vec<(SymbolId, SymbolId)>,
    fixups: Vec<(SectionId, u64, Field, Sum)>,
}

pub fn join(unit: &Unit, format: &dyn Format, pieces: Vec<ObjectPiece>) -> Result<Vec<u8>, Error> {
    let mut object = Object {
        unit,
        format,
        sections: PrimaryMap::new(),
        symbols: PrimaryMap::new(),
        names: Names::default(),
        globals: SecondaryMap::new(),
        symbols_by_name: HashTable::with_capacity(pieces.len() * 2),
        sections_by_identity: HashTable::new(),
        hasher: DefaultHashBuilder::default(),
        sizes: Vec::new(),
        versions: Vec::new(),
        namesakes: Vec::new(),
        fixups: Vec::with_capacity(pieces.iter().map(|piece| piece.fixups.len() + piece.frames.closed.len()).sum()),
    };
    let has_frames = pieces.iter().any(|piece| !piece.frames.closed.is_empty());
    let is_debug = has_frames && unit.frames_are_for_debugging();
    let debug_start = is_debug.then(|| Address::Symbol(object.intern(b".Ldebug_frame")));
    let mut frames = FrameSection::new(&unit.conventions, debug_start);
    let mut starts = Vec::new();
    for piece in pieces {
        object.add_piece(piece, &mut starts, &mut frames)?;
    }
    if has_frames {
        object.add_frames(frames, debug_start)?;
    }
    object.resolve_versions()?;
    object.resolve_aliases()?;
    for (symbol, size) in std::mem::take(&mut object.sizes) {
        let size =
            object.fold(size).as_constant().ok_or_else(|| object.error("the size of", symbol, "is not a constant"))?;
        object.symbols[symbol].size = size as u64;
    }
    for (alias, base) in std::mem::take(&mut object.namesakes) {
        if object.symbols[alias].size == 0 {
            object.symbols[alias].size = object.symbols[base].size;
        }
    }
    for (section, offset, field, sum) in std::mem::take(&mut object.fixups) {
        object.resolve_fixup(section, offset, field, sum)?;
    }
    super::elf::write(&object)
}

impl Sum {
    fn as_constant(&self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.addend >> self.shift)
    }
}

impl Object<'_> {
    pub fn name(&self, symbol: SymbolId) -> &[u8] {
        self.names.get(symbol.0)
    }

    /// Whether the symbol stays out of the symbol table unless a relocation needs it.
    pub fn is_temporary(&self, symbol: SymbolId) -> bool {
        self.name(symbol).starts_with(b".L") && self.symbols[symbol].binding.is_none()
    }

    pub fn is_local(&self, symbol: SymbolId) -> bool {
        let Symbol { binding, definition, .. } = self.symbols[symbol];
        matches!(definition, Definition::At(..) | Definition::Absolute(_))
            && binding.is_none_or(|bind| bind == elf::STB_LOCAL)
    }

    /// What a symbol's value has in addition to its offset.
    pub fn mode_bit(&self, symbol: SymbolId) -> u8 {
        let is_function = [elf::STT_FUNC, elf::STT_GNU_IFUNC].contains(&self.symbols[symbol].kind);
        if is_function { self.unit.conventions.function_bit } else { 0 }
    }

    pub fn place(&self, address: Address) -> Option<(SectionId, u64)> {
        match address {
            Address::At(section, offset) => Some((section, offset)),
            Address::Symbol(symbol) => match self.symbols[symbol].definition {
                Definition::At(section, offset) => Some((section, offset)),
                _ => None,
            },
        }
    }

    fn error(&self, before: &str, symbol: SymbolId, after: &str) -> Error {
        Error::Object(format!("{before} '{}' {after}", String::from_utf8_lossy(self.name(symbol))))
    }

    fn intern(&mut self, name: &[u8]) -> SymbolId {
        // The table keeps half of each hash, so that growing it reads no names.
        let widen = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let (hash, names) = (self.hasher.hash_one(name) as u32, &self.names);
        let is_same = |&(symbol, other): &(SymbolId, u32)| other == hash && names.get(symbol.0) == name;
        let entry = self.symbols_by_name.entry(widen(hash), is_same, |entry| widen(entry.1));
        let symbol = entry.or_insert((self.symbols.next_key(), hash)).get().0;
        if symbol == self.symbols.next_key() { self.new_symbol(name) } else { symbol }
    }

    fn new_symbol(&mut self, name: &[u8]) -> SymbolId {
        self.names.add(&[name]);
        self.symbols.push(Symbol::default())
    }

    fn add_piece(
        &mut self,
        mut piece: ObjectPiece,
        starts: &mut Vec<(SectionId, u64)>,
        frames: &mut FrameSection<Address>,
    ) -> Result<(), Error> {
        starts.clear();
        let first_new = self.sections.len();
        for part in std::mem::take(&mut piece.parts) {
            starts.push(self.add_part(part)?);
        }
        let (piece, starts) = (&piece, &starts[..]);
        for section in (first_new..self.sections.len()).map(SectionId::new) {
            if let Some(symbol) = self.sections[section].part.section.linked_to {
                self.sections[section].linked_to = Some(self.address(piece, starts, symbol)?);
            }
        }
        for (symbol, fact) in &piece.facts {
            let Address::Symbol(symbol) = self.address(piece, starts, *symbol)? else { continue };
            let data = &mut self.symbols[symbol];
            match *fact {
                Fact::Mark(Mark::Global) => {
                    data.binding = data.binding.filter(|old| *old == elf::STB_WEAK).or(Some(elf::STB_GLOBAL))
                }
                Fact::Mark(Mark::Weak) => data.binding = Some(elf::STB_WEAK),
                Fact::Mark(Mark::Local) => data.binding = Some(elf::STB_LOCAL),
                Fact::Mark(Mark::Visibility(visibility)) => data.other = data.other & !3 | visibility.0,
                Fact::Mark(Mark::Type(kind)) => data.kind = kind,
                Fact::Mark(Mark::Flag) => data.other |= self.unit.conventions.symbol_flag.map_or(0, |flag| flag.1),
                Fact::Mark(Mark::VersionOf(original)) => {
                    if let Address::Symbol(original) = self.address(piece, starts, original)? {
                        self.versions.push((symbol, original));
                    }
                }
                Fact::Label(place) => {
                    let (section, offset) = locate(starts, place);
                    self.define(symbol, Definition::At(section, offset))?;
                }
                Fact::Size(size) => {
                    let size = self.sum(piece, starts, size)?;
                    self.sizes.push((symbol, size));
                }
                Fact::Alias(value) => {
                    let value = self.sum(piece, starts, value)?;
                    self.define(symbol, Definition::Alias(value))?;
                }
                Fact::Common { size, align_log2 } => self.add_common(symbol, size, align_log2)?,
            }
        }
        for fixup in &piece.fixups {
            let ((section, offset), sum) = (locate(starts, fixup.place), self.sum(piece, starts, fixup.value)?);
            self.fixups.push((section, offset, fixup.field, sum));
        }
        for frame in &piece.frames.closed {
            let Common { personality, handler_encoding, is_signal_frame, has_key_b } = frame.common;
            let mut address = |symbol| self.address(piece, starts, symbol);
            let personality = personality.map(|(encoding, routine)| Ok((encoding, address(routine)?))).transpose()?;
            let handlers = frame.handlers.map(address).transpose()?;
            let common = Common { personality, handler_encoding, is_signal_frame, has_key_b };
            let (section, offset) = locate(starts, frame.start);
            let program = &piece.frames.programs[frame.program.clone()];
            frames.add(common, (Address::At(section, 0), offset), frame.length, handlers, program);
        }
        Ok(())
    }

    /// Returns where the part now starts.
    fn add_part(&mut self, part: Part) -> Result<(SectionId, u64), Error> {
        let (sections, hasher) = (&self.sections, &self.hasher);
        let entry = self.sections_by_identity.entry(
            hasher.hash_one(part.section.identity()),
            |&id| sections[id].part.section.identity() == part.section.identity(),
            |&id| hasher.hash_one(sections[id].part.section.identity()),
        );
        let id = *entry.or_insert(sections.next_key()).get();
        if id == sections.next_key() {
            let signature = part.section.group.as_ref().map(|group| self.intern(&group.signature));
            return Ok((self.sections.push(Output { part, linked_to: None, signature, relocations: Vec::new() }), 0));
        }
        let whole = &mut self.sections[id].part;
        let start = whole.size.checked_next_multiple_of(1 << part.align_log2);
        let start = start.filter(|&start| start <= MAX_OBJECT_BYTES || part.bytes.is_empty());
        let start = start.filter(|start| start.checked_add(part.size).is_some());
        let start = start.ok_or_else(|| Error::section_too_large(&part.section))?;
        if !part.bytes.is_empty() {
            whole.bytes.resize(start as usize, 0);
            if whole.mapping.last().is_some_and(|last| last.1) {
                let conventions = &self.unit.conventions;
                let (nop, size) = conventions.nop;
                let nop = conventions.table.bytes(nop, size, conventions.big_endian);
                let padding = whole.bytes[whole.size as usize..].rchunks_exact_mut(size.into());
                padding.for_each(|place| place.copy_from_slice(&nop[..size.into()]));
            }
            whole.bytes.extend_from_slice(&part.bytes);
        }
        let continues = whole.mapping.last().zip(part.mapping.first()).is_some_and(|(old, new)| old.1 == new.1);
        whole
            .mapping
            .extend(part.mapping[continues.into()..].iter().map(|&(offset, is_code)| (start + offset, is_code)));
        whole.size = start + part.size;
        whole.align_log2 = whole.align_log2.max(part.align_log2);
        whole.section.flags |= part.section.flags;
        Ok((id, start))
    }

    fn add_data(
        &mut self,
        section: Section,
        bytes: Vec<u8>,
        size: u64,
        align_log2: u8,
    ) -> Result<(SectionId, u64), Error> {
        self.add_part(Part { section, bytes, size, align_log2, mapping: Vec::new() })
    }

    fn add_common(&mut self, symbol: SymbolId, size: u64, align_log2: u8) -> Result<(), Error> {
        (self.symbols[symbol].size, self.symbols[symbol].kind) = (size, elf::STT_OBJECT);
        if self.symbols[symbol].binding != Some(elf::STB_LOCAL) {
            return self.define(symbol, Definition::Common { align_log2 });
        }
        let (section, offset) = self.add_data(Section::standard(".bss"), Vec::new(), size, align_log2)?;
        self.define(symbol, Definition::At(section, offset))
    }

    fn add_frames(&mut self, frames: FrameSection<Address>, debug_start: Option<Address>) -> Result<(), Error> {
        let section = match debug_start {
            Some(_) => Section::standard(".debug_frame"),
            None => Section::new(&b".eh_frame"[..], elf::SHT_PROGBITS, elf::SHF_ALLOC),
        };
        let (size, align_log2) = (frames.bytes.len() as u64, self.unit.conventions.pointer_bytes.ilog2() as u8);
        let (section, start) = self.add_data(section, frames.bytes, size, align_log2)?;
        if let Some(Address::Symbol(symbol)) = debug_start {
            self.define(symbol, Definition::At(section, start))?;
        }
        for ((offset, bytes, is_relative, target), addend) in frames.pointers {
            let offset = start + offset as u64;
            let minus = is_relative.then_some(Address::At(section, offset));
            let sum = Sum { plus: Some(target), minus, addend, shift: 0, modifier: Modifier::NONE };
            self.fixups.push((section, offset, Field::Data(bytes), sum));
        }
        Ok(())
    }

    fn define(&mut self, symbol: SymbolId, definition: Definition) -> Result<(), Error> {
        match (std::mem::replace(&mut self.symbols[symbol].definition, definition), definition) {
            (Definition::Undefined, _) | (Definition::Alias(_), Definition::Alias(_)) => {}
            _ => return Err(self.error("the symbol", symbol, "is defined twice")),
        }
        if matches!(definition, Definition::At(section, _) if self.sections[section].part.section.has(elf::SHF_TLS)) {
            self.symbols[symbol].kind = elf::STT_TLS;
        }
        Ok(())
    }

    fn address(&mut self, piece: &ObjectPiece, starts: &[(SectionId, u64)], symbol: Sym) -> Result<Address, Error> {
        Ok(match symbol {
            Sym::Global(global) => {
                let symbol = self.globals[global].unwrap_or_else(|| self.intern(self.unit.name(global)));
                Address::Symbol(*self.globals[global].insert(symbol))
            }
            Sym::Named(index) => Address::Symbol(self.intern(piece.names.get(index))),
            Sym::Local(..) => {
                let place =
                    piece.place_of(symbol).ok_or_else(|| Error::Internal(format!("{symbol:?} has no place")))?;
                let (section, offset) = locate(starts, place);
                Address::At(section, offset)
            }
        })
    }

    fn sum(&mut self, piece: &ObjectPiece, starts: &[(SectionId, u64)], value: Value) -> Result<Sum, Error> {
        let mut address = |symbol: Option<Sym>| symbol.map(|symbol| self.address(piece, starts, symbol)).transpose();
        let Value { plus, minus, addend, shift, modifier } = value;
        Ok(Sum { plus: address(plus)?, minus: address(minus)?, addend, shift, modifier })
    }

    /// A version of a definition is another name for it, and references to an undefined symbol go to its version.
    fn resolve_versions(&mut self) -> Result<(), Error> {
        for (versioned, original) in std::mem::take(&mut self.versions) {
            let Symbol { definition, binding, other, .. } = self.symbols[original];
            (self.symbols[versioned].binding, self.symbols[versioned].other) = (binding, other);
            let (alias, base) =
                if matches!(definition, Definition::Undefined) { (original, versioned) } else { (versioned, original) };
            let sum =
                Sum { plus: Some(Address::Symbol(base)), minus: None, addend: 0, shift: 0, modifier: Modifier::NONE };
            self.define(alias, Definition::Alias(sum))?;
        }
        Ok(())
    }

    /// Gives each alias a definition of its own, those that it depends on first.
    fn resolve_aliases(&mut self) -> Result<(), Error> {
        let mut is_started: SecondaryMap<SymbolId, bool> = SecondaryMap::new();
        let mut is_done = is_started.clone();
        let is_alias = |symbol: &Symbol| matches!(symbol.definition, Definition::Alias(_));
        let mut pending: Vec<SymbolId> =
            self.symbols.keys().filter(|&symbol| is_alias(&self.symbols[symbol])).collect();
        while let Some(&symbol) = pending.last() {
            let (Definition::Alias(sum), false) = (self.symbols[symbol].definition, is_done[symbol]) else {
                pending.pop();
                continue;
            };
            is_started[symbol] = true;
            let waiting_for = [sum.plus, sum.minus].into_iter().find_map(|address| match address {
                Some(Address::Symbol(other)) if is_alias(&self.symbols[other]) && !is_done[other] => Some(other),
                _ => None,
            });
            match waiting_for {
                Some(other) if is_started[other] => {
                    return Err(self.error("the symbol", other, "is defined by itself"));
                }
                Some(other) => pending.push(other),
                None => {
                    self.resolve_alias(symbol, self.fold(sum))?;
                    is_done[symbol] = true;
                }
            }
        }
        Ok(())
    }

    fn resolve_alias(&mut self, symbol: SymbolId, sum: Sum) -> Result<(), Error> {
        self.symbols[symbol].definition = match (sum.as_constant(), sum.plus.and_then(|plus| self.place(plus))) {
            (Some(constant), _) => Definition::Absolute(constant),
            _ if sum.minus.is_some() || sum.shift > 0 => {
                return Err(self.error("the value of", symbol, "is not an address"));
            }
            (_, Some((section, offset))) => Definition::At(section, offset.wrapping_add_signed(sum.addend)),
            _ => Definition::Alias(sum),
        };
        if let Some(Address::Symbol(base)) = sum.plus {
            self.namesakes.extend((sum.addend == 0).then_some((symbol, base)));
            let base_kind = self.symbols[base].kind;
            if self.symbols[symbol].kind == elf::STT_NOTYPE || base_kind == elf::STT_TLS {
                self.symbols[symbol].kind = base_kind;
            }
        }
        Ok(())
    }

    /// Replaces aliases and absolute symbols by their values, and a difference within one section by its distance.
    fn fold(&self, mut sum: Sum) -> Sum {
        for (term, sign) in [(&mut sum.plus, 1), (&mut sum.minus, -1)] {
            let Some(Address::Symbol(symbol)) = *term else { continue };
            let (address, constant) = match self.symbols[symbol].definition {
                Definition::Absolute(value) => (None, value),
                Definition::Alias(alias) => (alias.plus, alias.addend),
                _ => continue,
            };
            *term = address;
            sum.addend = sum.addend.wrapping_add(constant.wrapping_mul(sign));
        }
        let places = sum.plus.zip(sum.minus).and_then(|(plus, minus)| self.place(plus).zip(self.place(minus)));
        if let Some((plus, minus)) = places.filter(|(plus, minus)| plus.0 == minus.0 && sum.modifier == Modifier::NONE)
        {
            let bit = if let Some(Address::Symbol(symbol)) = sum.plus { self.mode_bit(symbol) } else { 0 };
            sum.addend = sum.addend.wrapping_add(plus.1.wrapping_sub(minus.1) as i64) | i64::from(bit);
            (sum.plus, sum.minus) = (None, None);
        }
        sum
    }

    fn resolve_fixup(&mut self, section: SectionId, offset: u64, field: Field, sum: Sum) -> Result<(), Error> {
        let (sum, format) = (self.fold(sum), self.format);
        let fill = |object: &mut Self, value| {
            field.fill(
                format,
                object.sections[section].part.bytes.get_mut(offset as usize..).unwrap_or_default(),
                value,
            )
        };
        if let Some(constant) = sum.as_constant() {
            return fill(self, constant);
        }
        if let (Field::Instruction { kind, .. }, Some(plus), None) = (field, sum.plus, sum.minus)
            && let Some((_, to)) = self.place(plus).filter(|place| place.0 == section)
            && !matches!(plus, Address::Symbol(symbol) if !self.is_local(symbol) || self.symbols[symbol].kind == elf::STT_GNU_IFUNC)
            && let Some(distance) =
                format.distance(kind, sum.modifier, offset as i64, (to as i64).wrapping_add(sum.addend))
            && fill(self, distance).is_ok()
        {
            return Ok(());
        }
        let inexpressible = |object: &Self| match sum.plus {
            Some(Address::Symbol(symbol)) => {
                object.error("no relocation can express this use of", symbol, "in an object")
            }
            _ => Error::Object("no relocation can express this use of a label in an object".into()),
        };
        let base = sum
            .minus
            .map(|minus| self.place(minus).filter(|base| base.0 == section).ok_or_else(|| inexpressible(self)));
        let base = base.transpose()?;
        let kind = field.relocation(format, base.is_some(), sum.modifier).filter(|_| sum.shift == 0);
        let (kind, plus) = kind.zip(sum.plus).ok_or_else(|| inexpressible(self))?;
        let addend = sum.addend.wrapping_add(base.map_or(0, |base| offset.wrapping_sub(base.1) as i64));
        let (target, addend) = self.relocation_target(plus, addend, field, sum.modifier)?;
        if !self.unit.conventions.explicit_addends {
            let stored = match field {
                Field::Instruction { kind, .. } => format.stored_addend(kind, sum.modifier, addend),
                _ => Some(addend),
            };
            let stored = stored.ok_or_else(|| inexpressible(self))?;
            fill(self, stored)?;
        }
        self.sections[section].relocations.push(Relocation { offset, kind, target, addend });
        Ok(())
    }

    /// A temporary becomes its section and an offset, unless the linker would then misread it or the addend might not fit.
    fn relocation_target(
        &mut self,
        plus: Address,
        addend: i64,
        field: Field,
        modifier: Modifier,
    ) -> Result<(Address, i64), Error> {
        let conventions = &self.unit.conventions;
        let reach = conventions.modifiers[usize::from(modifier.0)].reach;
        let is_plain =
            !matches!(plus, Address::Symbol(symbol) if !self.is_temporary(symbol) || self.mode_bit(symbol) != 0);
        if let Some((section, offset)) = self.place(plus)
            && is_plain
            && reach == Reach::Address
            && (conventions.explicit_addends || matches!(field, Field::Data(_)))
            && (addend == 0 || !self.sections[section].part.section.is_merged_and_loaded())
        {
            return Ok((Address::At(section, 0), addend.wrapping_add_unsigned(offset)));
        }
        let symbol = match plus {
            Address::Symbol(symbol) => symbol,
            Address::At(section, offset) => {
                let symbol = self.new_symbol(format!(".Llocal{}", self.symbols.len()).as_bytes());
                self.define(symbol, Definition::At(section, offset))?;
                symbol
            }
        };
        if self.is_temporary(symbol) && self.place(plus).is_none() {
            return Err(self.error("the label", symbol, "is not defined"));
        }
        if reach == Reach::ThreadLocal {
            self.symbols[symbol].kind = elf::STT_TLS;
        }
        Ok((Address::Symbol(symbol), addend))
    }
}

fn locate(starts: &[(SectionId, u64)], place: Place) -> (SectionId, u64) {
    let (section, start) = starts[place.part as usize];
    (section, start + place.offset)
}

impl Unit<'_> {
    /// Whether frames go to `.debug_frame`, because no unwinder will read them.
    pub(crate) fn frames_are_for_debugging(&self) -> bool {
        self.conventions.unwinding != Unwinding::Dwarf
    }
}
