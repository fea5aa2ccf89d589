//! A target's instruction table, as `sieve-isa-gen` lays it out.
//!
//! A row is sixteen bytes of offsets into flat arrays, and rows share their shapes and profiles, so a table of
//! thousands of rows needs no work at start-up and a handful of relocations. The fields are public for the generated
//! code alone.

use crate::{Codec, Feature, Features, FixupKind, Kind, Link, Opcode, PhysReg, RegClass, RegOperand, Role, Traits};

/// A group of instructions that take the same time and the same execution units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LatencyClass(pub u8);

/// A run of entries in one of the table's arrays, or of bytes in its text.
#[derive(Clone, Copy, Debug)]
pub struct Span(pub u32);

impl Span {
    pub(crate) fn range(self) -> std::ops::Range<usize> {
        let start = (self.0 >> 8) as usize;
        start..start + (self.0 & 0xff) as usize
    }
}

/// What a row expects of one operand.
#[derive(Clone, Copy, Debug)]
pub struct OperandSpec {
    pub kind: u16,
    pub register: Option<(Role, RegClass)>,
    pub link: Link,
    pub fixed: Option<PhysReg>,
}

impl OperandSpec {
    /// The blank constraints of a register operand.
    #[inline]
    pub fn register(&self) -> Option<RegOperand> {
        let (role, class) = self.register?;
        Some(RegOperand { value: None.into(), reg: self.fixed, class, role, link: self.link })
    }
}

/// Bits `from..from + width` of `±operand + second + bias`, placed at bit `to`.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub operand: u8,
    pub second: Option<u8>,
    pub negated: bool,
    pub bias: i16,
    pub from: u8,
    pub width: u8,
    pub to: u8,
}

/// The operands of a row, and where they go in its encoding.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub operands: Span,
    pub fields: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Profile {
    pub features: Features,
    pub traits: Traits,
    pub latency: LatencyClass,
    pub size: u8,
    /// The next row is this one's predicated twin.
    pub has_twin: bool,
}

pub struct Table {
    /// Name, syntax offset and fixed bits in 32 bits each, then shape and profile in 16 bits each.
    pub rows: &'static [[u8; 16]],
    pub text: &'static str,
    pub syntax: &'static [u8],
    /// The rows that the parser knows, as little-endian opcodes sorted by mnemonic.
    pub by_mnemonic: &'static [[u8; 2]],
    pub shapes: &'static [Shape],
    pub profiles: &'static [Profile],
    pub specs: &'static [OperandSpec],
    pub fields: &'static [Field],
    pub kinds: &'static [Kind],
    /// For each kind of register, the number that encodes each unit.
    pub register_codes: &'static [[u8; 128]],
    /// The spellings of registers and enumerators, with their units or values.
    pub names: &'static [(Span, i32)],
    pub codecs: &'static [Codec],
    pub features: &'static [Feature],
    pub cpus: &'static [(Span, Features)],
    pub latencies: &'static [u8],
    /// The suffix for each value of an instruction's predicate.
    pub suffixes: &'static [Span],
    /// Other spellings of registers, and the usual ones.
    pub aliases: &'static [(Span, Span)],
    /// A 32-bit instruction is two halfwords, the high one first.
    pub halfwords: bool,
}

impl Table {
    #[inline]
    fn word(&self, opcode: Opcode, index: usize) -> u32 {
        u32::from_le_bytes(self.rows[usize::from(opcode.0)].as_chunks().0[index])
    }

    #[inline]
    fn profile(&self, opcode: Opcode) -> &'static Profile {
        &self.profiles[(self.word(opcode, 3) >> 16) as usize]
    }

    #[inline]
    fn shape(&self, opcode: Opcode) -> &'static Shape {
        &self.shapes[(self.word(opcode, 3) & 0xffff) as usize]
    }

    pub(crate) fn text(&self, span: Span) -> &'static str {
        &self.text[span.range()]
    }

    /// The spellings of a kind's registers or enumerators, with their units or values.
    pub fn names(&self, names: Span) -> &'static [(Span, i32)] {
        &self.names[names.range()]
    }

    pub(crate) fn syntax(&self, opcode: Opcode) -> &'static [u8] {
        &self.syntax[self.word(opcode, 1) as usize..]
    }

    pub(crate) fn fixed_bits(&self, opcode: Opcode) -> u32 {
        self.word(opcode, 2)
    }

    pub(crate) fn fields(&self, opcode: Opcode) -> &'static [Field] {
        &self.fields[self.shape(opcode).fields.range()]
    }

    pub(crate) fn kind(&self, spec: &OperandSpec) -> &'static Kind {
        &self.kinds[usize::from(spec.kind)]
    }

    /// The target's own opcodes.
    pub fn opcodes(&self) -> impl Iterator<Item = Opcode> + use<> {
        (Opcode::FIRST_ROW..self.rows.len() as u16).map(Opcode)
    }

    pub fn name(&self, opcode: Opcode) -> &'static str {
        opcode.shared_name().unwrap_or_else(|| self.text(Span(self.word(opcode, 0))))
    }

    #[inline]
    pub fn traits(&self, opcode: Opcode) -> Traits {
        if opcode.is_shared() { opcode.shared_traits() } else { self.profile(opcode).traits }
    }

    /// In bytes. Zero for the shared opcodes.
    #[inline]
    pub fn size(&self, opcode: Opcode) -> u32 {
        self.profile(opcode).size.into()
    }

    #[inline]
    pub fn latency_class(&self, opcode: Opcode) -> LatencyClass {
        self.profile(opcode).latency
    }

    /// The cycles that the table gives the opcode's latency class.
    #[inline]
    pub fn latency(&self, opcode: Opcode) -> u32 {
        self.latencies[usize::from(self.latency_class(opcode).0)].into()
    }

    /// The features that the instruction needs, all of them.
    #[inline]
    pub fn features(&self, opcode: Opcode) -> Features {
        self.profile(opcode).features
    }

    /// Definitions first. An instruction may carry further operands, as a call does, which the table ignores.
    #[inline]
    pub fn operands(&self, opcode: Opcode) -> &'static [OperandSpec] {
        &self.specs[self.shape(opcode).operands.range()]
    }

    /// The predicated form of an instruction, which has the same operands and then some more.
    pub fn twin(&self, opcode: Opcode) -> Option<Opcode> {
        self.profile(opcode).has_twin.then(|| Opcode(opcode.0 + 1))
    }

    /// The inverse of [`Table::twin`].
    pub fn untwinned(&self, opcode: Opcode) -> Option<Opcode> {
        let before = Opcode(opcode.0.checked_sub(1)?);
        self.profile(before).has_twin.then_some(before)
    }

    /// Whether an immediate, or a label's distance from the instruction, fits the operand at `index`.
    #[inline]
    pub fn accepts(&self, opcode: Opcode, index: usize, value: i64) -> bool {
        self.operands(opcode).get(index).is_some_and(|spec| self.immediate_code(self.kind(spec), value).is_some())
    }

    /// Whether the operand at `index` can name a register, such as the stack pointer or the zero register.
    #[inline]
    pub fn accepts_register(&self, opcode: Opcode, index: usize, reg: PhysReg) -> bool {
        self.operands(opcode).get(index).is_some_and(|spec| self.register_code(self.kind(spec), reg).is_some())
    }

    /// The least and greatest value of an operand that is a plain range, and the step between its values.
    pub fn range(&self, opcode: Opcode, index: usize) -> Option<(i64, i64, i64)> {
        match *self.kind(self.operands(opcode).get(index)?) {
            Kind::Range { min, max, step, .. } => Some((min, max, step.into())),
            _ => None,
        }
    }

    /// How a symbol or a block is patched into the operand at `index`, if it may hold one.
    pub fn fixup(&self, opcode: Opcode, index: usize) -> Option<FixupKind> {
        self.kind(self.operands(opcode).get(index)?).style().fixup
    }
}

/// The variants of one instruction, by the size of a lane or a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Family(pub [u16; 8]);

impl Family {
    const fn slot(self, slot: u32) -> Option<Opcode> {
        if slot < 8 && self.0[slot as usize] != 0 { Some(Opcode(self.0[slot as usize])) } else { None }
    }

    /// The variant for lanes or a scalar of 8, 16, 32, 64 or 128 bits.
    #[inline]
    pub const fn get(self, bits: u32) -> Option<Opcode> {
        if bits.is_power_of_two() && bits <= 128 { self.slot(bits.trailing_zeros().wrapping_sub(3)) } else { None }
    }

    /// As [`Family::get`], for a variant that must exist.
    #[inline]
    #[track_caller]
    pub const fn of(self, bits: u32) -> Opcode {
        self.get(bits).expect("the family has a variant of this size")
    }

    /// The variant for a vector of 64 or 128 bits in all.
    #[inline]
    pub const fn vector(self, lane_bits: u32, total_bits: u32) -> Option<Opcode> {
        match (total_bits, lane_bits) {
            (64, 8 | 16 | 32 | 64) => self.slot(lane_bits.trailing_zeros() + 1),
            (128, _) => self.get(lane_bits),
            _ => None,
        }
    }

    pub fn contains(self, opcode: Opcode) -> bool {
        !opcode.is_shared() && self.0.contains(&opcode.0)
    }

    /// The variant of `other` that has the size which `opcode` has in this family.
    pub fn translate(self, opcode: Opcode, other: Family) -> Option<Opcode> {
        other.slot(self.0.iter().position(|&variant| variant != 0 && variant == opcode.0)? as u32)
    }
}
