//! Kinds of operand: which values each takes, and the number that encodes each value.

use crate::{PhysReg, Span, Table};

/// How an address is patched into an instruction. With a modifier, it decides the relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FixupKind(pub u8);

/// What all immediates have, however they are encoded.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// The value of an operand that the text leaves out.
    pub default: i32,
    pub hex: bool,
    pub fixup: Option<FixupKind>,
}

/// How a value of a range, less its bias and divided by its step, becomes a field.
#[derive(Clone, Copy, Debug)]
pub enum Sign {
    Plain,
    Negated,
    /// The magnitude, with this bit set unless the value is negative.
    UpBit(u8),
}

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Register {
        codes: u16,
        names: Span,
    },
    Range {
        min: i64,
        max: i64,
        step: u32,
        bias: i32,
        sign: Sign,
        style: Style,
    },
    /// Values below `numbers` that have no name are written as numbers.
    Enum {
        names: Span,
        numbers: u32,
        style: Style,
    },
    Custom {
        codec: u8,
        style: Style,
    },
}

impl Kind {
    pub(crate) fn style(&self) -> Style {
        match *self {
            Kind::Register { .. } => Style { default: 0, hex: false, fixup: None },
            Kind::Range { style, .. } | Kind::Enum { style, .. } | Kind::Custom { style, .. } => style,
        }
    }
}

/// An immediate that a target encodes with code of its own.
#[derive(Clone, Copy)]
pub struct Codec {
    pub encode: fn(i64) -> Option<u32>,
    /// Makes a likely value from random bits, for tests. One that does not encode is drawn again.
    pub sample: fn(u64) -> i64,
    /// For a value that is not written as an integer.
    pub text: Option<CodecText>,
}

#[derive(Clone, Copy)]
pub struct CodecText {
    pub print: fn(i64, &mut String),
    /// Reads one whole operand, in lower case. Text in braces counts as one operand.
    pub parse: fn(&str) -> Option<i64>,
}

impl Table {
    #[inline]
    pub(crate) fn register_code(&self, kind: &Kind, reg: PhysReg) -> Option<u32> {
        let Kind::Register { codes, .. } = *kind else { return None };
        let code = *self.register_codes[usize::from(codes)].get(reg.index())?;
        (code != u8::MAX).then_some(code.into())
    }

    #[inline]
    pub(crate) fn immediate_code(&self, kind: &Kind, value: i64) -> Option<u32> {
        match *kind {
            Kind::Register { .. } => None,
            Kind::Range { min, max, step, bias, sign, .. } => {
                if value < min || value > max {
                    return None;
                }
                let offset = value.wrapping_sub(bias.into());
                let steps = if step == 1 { offset } else { offset / i64::from(step) };
                (steps * i64::from(step) == offset).then(|| match sign {
                    Sign::Plain => steps as u32,
                    Sign::Negated => steps.wrapping_neg() as u32,
                    Sign::UpBit(bit) => steps.unsigned_abs() as u32 | u32::from(steps >= 0) << bit,
                })
            }
            Kind::Enum { names, numbers, .. } => {
                ((0..numbers.into()).contains(&value) || self.name_of(names, value).is_some()).then_some(value as u32)
            }
            Kind::Custom { codec, .. } => (self.codecs[usize::from(codec)].encode)(value),
        }
    }

    /// The first spelling of a register's unit or an enumerator's value.
    pub(crate) fn name_of(&self, names: Span, value: i64) -> Option<&'static str> {
        let found = self.names(names).iter().find(|name| i64::from(name.1) == value)?;
        Some(self.text(found.0))
    }
}
