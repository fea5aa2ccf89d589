//! From an opcode and its operands to assembly text.

use std::fmt::Write;

use crate::syntax::Piece;
use crate::{Kind, Opcode, Operand, Table};

impl Table {
    /// Appends `mnemonic<tab>operands`. `other` prints blocks, symbols and whatever else the table cannot.
    pub fn print(
        &self,
        opcode: Opcode,
        predicate: u8,
        operands: &[Operand],
        out: &mut String,
        other: &mut dyn FnMut(&Operand, &mut String),
    ) {
        let mut syntax = self.syntax(opcode);
        while let Some(piece) = self.next_piece(&mut syntax) {
            match piece {
                Piece::Text(byte) => out.push(byte.into()),
                Piece::Suffix { otherwise } if predicate == 0 => out.push_str(otherwise),
                Piece::Suffix { .. } => out.push_str(self.text(self.suffixes[usize::from(predicate)])),
                Piece::Optional { operands: mask, rest } => {
                    let mut inside = self.operands(opcode).iter().zip(operands).enumerate();
                    if inside.all(|(index, (spec, operand))| {
                        mask >> index & 1 == 0 || *operand == Operand::Imm(self.kind(spec).style().default.into())
                    }) {
                        syntax = rest;
                    }
                }
                Piece::Operand { index, kind } => {
                    let operand = &operands[index];
                    if !self.print_operand(kind, operand, out) {
                        // LLVM's assembler takes a shift after a symbol only if the symbol has its `#`.
                        let mut rest = syntax;
                        let mut later = std::iter::from_fn(|| self.next_piece(&mut rest));
                        if out.ends_with('#') && !later.any(|piece| matches!(piece, Piece::Text(b'#'))) {
                            out.pop();
                        }
                        other(operand, out);
                    }
                }
            }
        }
    }

    /// Whether the row's syntax has a place for a predicate.
    pub fn takes_suffix(&self, opcode: Opcode) -> bool {
        let mut syntax = self.syntax(opcode);
        std::iter::from_fn(|| self.next_piece(&mut syntax)).any(|piece| matches!(piece, Piece::Suffix { .. }))
    }

    fn print_operand(&self, kind: &Kind, operand: &Operand, out: &mut String) -> bool {
        match (*kind, *operand) {
            (Kind::Register { names, .. }, _) => {
                let Some(name) = operand.phys().and_then(|reg| self.name_of(names, reg.0.into())) else { return false };
                out.push_str(name);
            }
            (Kind::Enum { names, .. }, Operand::Imm(value)) => match self.name_of(names, value) {
                Some(name) => out.push_str(name),
                None => {
                    out.push('#');
                    print_number(value, kind, out);
                }
            },
            (Kind::Custom { codec, .. }, Operand::Imm(value)) => match self.codecs[usize::from(codec)].text {
                Some(text) => (text.print)(value, out),
                None => print_number(value, kind, out),
            },
            (_, Operand::Imm(value)) => print_number(value, kind, out),
            _ => return false,
        }
        true
    }
}

fn print_number(value: i64, kind: &Kind, out: &mut String) {
    if kind.style().fixup.is_some() && !out.ends_with('#') {
        let _ = write!(out, ".{value:+}");
    } else if kind.style().hex && value != 0 {
        let _ = write!(out, "{value:#x}");
    } else {
        out.push_str(itoa::Buffer::new().format(value));
    }
}
