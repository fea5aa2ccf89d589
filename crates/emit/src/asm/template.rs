//! Fills in the operands of an inline assembly statement.

use sieve_isa::Operand;
use sieve_machine::AsmStatement;

use crate::{Error, Format};

/// With a number, the name under which the assembler knows an operand that is a symbol or a label.
pub(crate) const OPERAND_PREFIX: &str = ".Lasm_operand";

/// A statement's text, with gaps for the operands that only a sink can spell.
pub(crate) struct Template<'a> {
    pub text: Vec<u8>,
    /// Each such operand, and where in the text it belongs.
    pub gaps: Vec<(usize, &'a Operand)>,
}

impl<'a> Template<'a> {
    /// `unique` tells this copy of the statement from every other in the module.
    pub fn fill(
        format: &dyn Format,
        statement: &AsmStatement,
        operands: &'a [Operand],
        unique: (u32, u32),
    ) -> Result<Self, Error> {
        let mut filled = Template { text: Vec::with_capacity(statement.template.len()), gaps: Vec::new() };
        // Of the alternatives in `$(a$|b$)`, only the first is wanted.
        let (mut rest, mut alternative) = (&*statement.template, None);
        while let Some(&byte) = rest.split_off_first() {
            let is_wanted = alternative.is_none_or(|alternative| alternative == 0);
            let (length, reference) = match (byte, rest) {
                (b'$', [b'{', inside @ ..]) => {
                    inside.iter().position(|&byte| byte == b'}').map_or((0, rest), |end| (end + 2, &inside[..end]))
                }
                (b'$', [b'0'..=b'9', ..]) => {
                    let digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
                    (digits, &rest[..digits])
                }
                (b'$', _) => (1, rest.get(..1).unwrap_or_default()),
                _ => {
                    filled.text.extend(is_wanted.then_some(byte));
                    continue;
                }
            };
            match reference {
                b"(" => alternative = Some(0),
                b"|" if alternative.is_some() => alternative = alternative.map(|alternative| alternative + 1),
                b")" => alternative = None,
                _ if !is_wanted => {}
                b"$" | b"|" => filled.text.extend(reference),
                b":uid" => filled.text.extend(format!("{}{:06}", unique.0 + 1, unique.1).bytes()),
                b":comment" => filled.text.extend(format.conventions().dialect.comment.bytes()),
                b":private" => filled.text.extend(b".L"),
                _ => filled.operand(format, statement, operands, reference).ok_or_else(|| {
                    let before = &statement.template[..statement.template.len() - rest.len()];
                    let line = before.iter().filter(|&&byte| byte == b'\n').count();
                    let text = String::from_utf8_lossy(&statement.template)
                        .lines()
                        .nth(line)
                        .unwrap_or_default()
                        .trim()
                        .into();
                    let message = format!(
                        "the operand '${{{}}}' does not exist or cannot be written so",
                        reference.escape_ascii()
                    );
                    Error::Assembly { message, line: line + 1, text }
                })?,
            }
            rest = rest.get(length..).unwrap_or_default();
        }
        Ok(filled)
    }

    fn operand(
        &mut self,
        format: &dyn Format,
        statement: &AsmStatement,
        operands: &'a [Operand],
        reference: &[u8],
    ) -> Option<()> {
        let reference = str::from_utf8(reference).ok()?;
        let (number, modifier) = match reference.split_once(':') {
            Some((number, modifier)) => (number, Some(modifier.parse::<char>().ok()?)),
            None => (reference, None),
        };
        let about = statement.operands.get(number.parse::<usize>().ok()?)?;
        let (operands, mut text) = (operands.get(about.index as usize..)?, String::new());
        match (operands.first()?, modifier) {
            (operand @ (Operand::Block(_) | Operand::Symbol { .. }), _) => self.gaps.push((self.text.len(), operand)),
            (Operand::Imm(value), Some('c')) => text = value.to_string(),
            (Operand::Imm(value), Some('n')) => text = value.wrapping_neg().to_string(),
            _ => format.print_asm_operand(operands, about, modifier, &mut text).then_some(())?,
        }
        self.text.extend(text.bytes());
        Some(())
    }

    /// The text before each gap with its operand, and then the text after the last.
    pub fn parts(&self) -> impl Iterator<Item = (&[u8], Option<&'a Operand>)> {
        let ends = self.gaps.iter().map(|&(end, operand)| (end, Some(operand))).chain([(self.text.len(), None)]);
        ends.scan(0, |start, (end, operand)| Some((&self.text[std::mem::replace(start, end)..end], operand)))
    }

    /// The text for the assembler.
    pub fn with_names(&self) -> Vec<u8> {
        let mut text = Vec::with_capacity(self.text.len());
        for (index, (before, operand)) in self.parts().enumerate() {
            text.extend_from_slice(before);
            if operand.is_some() {
                text.extend(format!("{OPERAND_PREFIX}{index}").bytes());
            }
        }
        text
    }
}
