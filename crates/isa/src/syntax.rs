//! A row's syntax, as the generator stores it: ASCII text with markers for everything else.

use crate::{Kind, Table};

#[derive(Clone, Copy)]
pub(crate) enum Piece {
    Text(u8),
    Operand {
        index: usize,
        kind: &'static Kind,
    },
    /// A part that is left out when each operand in the mask has its default. `rest` follows its end.
    Optional {
        operands: u16,
        rest: &'static [u8],
    },
    /// The predicate's suffix, or `otherwise` for an instruction without one.
    Suffix {
        otherwise: &'static str,
    },
}

impl Table {
    /// Takes the first piece off `syntax`.
    #[inline]
    pub(crate) fn next_piece(&self, syntax: &mut &'static [u8]) -> Option<Piece> {
        let (piece, rest) = match **syntax {
            [0x80, index, low, high, ref rest @ ..] => {
                let kind = &self.kinds[usize::from(u16::from_le_bytes([low, high]))];
                (Piece::Operand { index: index.into(), kind }, rest)
            }
            [0x81, low, high, length, ref rest @ ..] => {
                (Piece::Optional { operands: u16::from_le_bytes([low, high]), rest: &rest[length.into()..] }, rest)
            }
            [0x82, ref rest @ ..] => (Piece::Suffix { otherwise: "" }, rest),
            [0x83, ref rest @ ..] => (Piece::Suffix { otherwise: "s" }, rest),
            [] | [0, ..] => return None,
            [byte, ref rest @ ..] => (Piece::Text(byte), rest),
        };
        *syntax = rest;
        Some(piece)
    }
}
