//! From an opcode and its operands to bits.

use crate::{FixupKind, Link, Opcode, Operand, Table, Traits};

/// The most operands that a row has.
pub(crate) const MAX_OPERANDS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded {
    /// As the manual draws them: the first halfword of a 32-bit Thumb instruction is the high one.
    pub bits: u32,
    pub size: u8,
    /// The operand that holds a block or a symbol. Its field is zero.
    pub fixup: Option<Fixup>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    pub operand: u8,
    pub kind: FixupKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EncodeError {
    #[error("{name} has no encoding")]
    Pseudo { name: &'static str },
    #[error("operand {index} of {name} is missing or of the wrong kind")]
    Operand { name: &'static str, index: usize },
    #[error("{value} is out of range for operand {index} of {name}")]
    Range { name: &'static str, index: usize, value: i64 },
}

impl Table {
    /// Operands after the row's own are ignored.
    pub fn encode(&self, opcode: Opcode, operands: &[Operand]) -> Result<Encoded, EncodeError> {
        let name = || self.name(opcode);
        if opcode.is_shared() || self.traits(opcode).contains(Traits::PSEUDO) {
            return Err(EncodeError::Pseudo { name: name() });
        }
        let mut codes = [0; MAX_OPERANDS];
        let mut fixup = None;
        for (index, spec) in self.operands(opcode).iter().enumerate() {
            let kind = self.kind(spec);
            let wrong = || EncodeError::Operand { name: name(), index };
            codes[index] = match *operands.get(index).ok_or_else(wrong)? {
                // The definition has the field. A prefix has already moved the value there.
                Operand::Reg(_) if matches!(spec.link, Link::Prefixed(_)) => 0,
                Operand::Reg(operand) => {
                    if let Link::Tied(def) = spec.link
                        && operands[usize::from(def)].phys() != operand.reg
                    {
                        return Err(wrong());
                    }
                    operand.reg.and_then(|reg| self.register_code(kind, reg)).ok_or_else(wrong)?
                }
                Operand::Imm(value) => {
                    self.immediate_code(kind, value).ok_or_else(|| EncodeError::Range { name: name(), index, value })?
                }
                Operand::Block(_) | Operand::Symbol { .. } => {
                    fixup = Some(Fixup { operand: index as u8, kind: kind.style().fixup.ok_or_else(wrong)? });
                    0
                }
                Operand::Slot(_) | Operand::Clobbers(_) | Operand::Asm(_) => return Err(wrong()),
            };
        }
        let mut bits = self.fixed_bits(opcode);
        for field in self.fields(opcode) {
            let first = codes[usize::from(field.operand)];
            let mut code = if field.negated { first.wrapping_neg() } else { first }.wrapping_add(field.bias as u32);
            if let Some(second) = field.second.map(usize::from) {
                code = code.wrapping_add(codes[second]);
                if code >> field.width != 0 {
                    return Err(EncodeError::Range { name: name(), index: second, value: codes[second].into() });
                }
            }
            bits |= (code >> field.from & low_bits(field.width)) << field.to;
        }
        Ok(Encoded { bits, size: self.size(opcode) as u8, fixup })
    }

    /// Replaces the immediate at `index` in encoded bits: for a label, by its distance from the instruction.
    pub fn patch(&self, opcode: Opcode, index: usize, bits: u32, value: i64) -> Result<u32, EncodeError> {
        let code = self.immediate_code(self.kind(&self.operands(opcode)[index]), value);
        let code = code.ok_or_else(|| EncodeError::Range { name: self.name(opcode), index, value })?;
        let fields = self.fields(opcode).iter().filter(|field| usize::from(field.operand) == index);
        Ok(fields.fold(bits, |bits, field| {
            let mask = low_bits(field.width);
            bits & !(mask << field.to) | (code >> field.from & mask) << field.to
        }))
    }

    /// An instruction as it lies in memory, in the first `size` bytes.
    #[inline]
    pub fn bytes(&self, bits: u32, size: u8, big_endian: bool) -> [u8; 4] {
        match (self.halfwords, big_endian, size) {
            (true, true, 2) => (bits << 16).to_be_bytes(),
            (true, true, _) => bits.to_be_bytes(),
            (true, false, 4) => bits.rotate_left(16).to_le_bytes(),
            _ => bits.to_le_bytes(),
        }
    }
}

fn low_bits(width: u8) -> u32 {
    u32::MAX >> (32 - width)
}
