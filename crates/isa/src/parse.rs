//! From the text of one instruction to an opcode and its operands.
//!
//! The text is matched against the syntax of each row that has its mnemonic. Case and spacing do not matter, and `#`
//! is optional. Matching backtracks, but only as deep as a row's syntax is long.

use smallvec::SmallVec;

use crate::encode::MAX_OPERANDS;
use crate::syntax::Piece;
use crate::{Features, Kind, Link, Opcode, Operand, PhysReg, RegOperand, Span, Table};

#[derive(Clone, Debug)]
pub struct Parsed {
    pub opcode: Opcode,
    pub predicate: u8,
    pub operands: SmallVec<[Operand; 6]>,
}

/// In order of how near the text came to being an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum ParseError {
    #[error("unknown instruction")]
    Mnemonic,
    #[error("invalid operands")]
    Operands,
    #[error("immediate {0} is out of range")]
    Range(i64),
    #[error("the instruction needs the feature `{0}`")]
    Feature(&'static str),
}

struct Matcher<'a> {
    table: &'a Table,
    expression: &'a mut dyn FnMut(&str) -> Option<Operand>,
    operands: [Option<Operand>; MAX_OPERANDS],
    predicate: u8,
    nearest: ParseError,
}

impl Table {
    /// The first row, in the table's order, that reads `text` and that `choose` accepts. `expression` turns the text of
    /// an immediate or a label into an `Imm`, a `Symbol` or a `Block`, and may be called many times.
    pub fn parse(
        &self,
        text: &str,
        features: Features,
        expression: &mut dyn FnMut(&str) -> Option<Operand>,
        choose: &mut dyn FnMut(&Parsed) -> bool,
    ) -> Result<Parsed, ParseError> {
        let (text, size) = self.without_width(text.trim());
        let operands = [None; MAX_OPERANDS];
        let mut matcher = Matcher { table: self, expression, operands, predicate: 0, nearest: ParseError::Mnemonic };
        let mnemonic = word(&text).0.to_ascii_lowercase();
        // A suffix may follow the letters that a row starts with.
        for length in (1..=mnemonic.len().min(32)).rev() {
            for opcode in self.starting_with(&mnemonic.as_bytes()[..length]) {
                (matcher.operands, matcher.predicate) = (operands, 0);
                if size.is_some_and(|size| size != self.size(opcode)) || !matcher.rest(self.syntax(opcode), &text) {
                    continue;
                }
                let Some(parsed) = matcher.complete(opcode) else { continue };
                match self.missing_feature(opcode, features) {
                    Some(feature) => matcher.nearest = matcher.nearest.max(ParseError::Feature(feature)),
                    None if choose(&parsed) => return Ok(parsed),
                    None => {}
                }
            }
        }
        Err(matcher.nearest)
    }

    /// Whether the parser knows this row.
    pub fn is_parsed(&self, opcode: Opcode) -> bool {
        self.starting_with(self.stem(opcode)).any(|known| known == opcode)
    }

    /// The register after `before`, in the list that the operand at `index` belongs to.
    pub fn following(&self, opcode: Opcode, index: usize, before: PhysReg) -> Option<PhysReg> {
        let specs = self.operands(opcode);
        let code = (self.register_code(self.kind(&specs[index - 1]), before)? + 1) % 32;
        let kind = self.kind(&specs[index]);
        (0..128).map(PhysReg).find(|&reg| self.register_code(kind, reg) == Some(code))
    }

    /// The register that a name such as `w3` or `lr` stands for, and the first kind of operand that spells it so.
    pub fn register_named(&self, name: &str) -> Option<(PhysReg, u16)> {
        self.kinds.iter().zip(0..).find_map(|(kind, index)| match *kind {
            Kind::Register { names, .. } => Some((self.register_among(names, name)?, index)),
            _ => None,
        })
    }

    fn register_among(&self, names: Span, name: &str) -> Option<PhysReg> {
        let usual = self.unaliased(name);
        let is_meant = |known: &str| known.eq_ignore_ascii_case(name) || known.eq_ignore_ascii_case(usual);
        self.names(names).iter().find(|known| is_meant(self.text(known.0))).map(|known| PhysReg(known.1 as u8))
    }

    fn unaliased<'a>(&self, name: &'a str) -> &'a str {
        let alias = self.aliases.iter().find(|alias| self.text(alias.0).eq_ignore_ascii_case(name));
        alias.map_or(name, |alias| self.text(alias.1))
    }

    fn stem(&self, opcode: Opcode) -> &'static [u8] {
        self.syntax(opcode).split(|byte| !byte.is_ascii_alphanumeric()).next().unwrap_or_default()
    }

    fn starting_with(&self, stem: &[u8]) -> impl Iterator<Item = Opcode> {
        let opcode = |entry: &[u8; 2]| Opcode(u16::from_le_bytes(*entry));
        let first = self.by_mnemonic.partition_point(|entry| self.stem(opcode(entry)) < stem);
        self.by_mnemonic[first..].iter().map(opcode).take_while(move |&opcode| self.stem(opcode) == stem)
    }

    /// Takes `.w` or `.n` off the mnemonic, and gives the size that it asks for.
    fn without_width(&self, text: &str) -> (String, Option<u32>) {
        let (mnemonic, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
        match mnemonic.rsplit_once('.') {
            Some((bare, "w" | "W")) if self.halfwords => (format!("{bare}{rest}"), Some(4)),
            Some((bare, "n" | "N")) if self.halfwords => (format!("{bare}{rest}"), Some(2)),
            _ => (text.into(), None),
        }
    }
}

impl Matcher<'_> {
    /// Whether all of `text` matches all of `syntax`.
    fn rest(&mut self, mut syntax: &'static [u8], mut text: &str) -> bool {
        let mut lacks_hash = false;
        loop {
            if self.table.halfwords && syntax.starts_with(b".w") && syntax.get(2).is_some_and(|&next| next <= b'\t') {
                syntax = &syntax[2..];
            }
            let Some(piece) = self.table.next_piece(&mut syntax) else { return text.trim_start().is_empty() };
            match piece {
                Piece::Text(b'\t') if text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '.') => {
                    return false;
                }
                Piece::Text(b'\t') => {
                    self.nearest = self.nearest.max(ParseError::Operands);
                    text = text.trim_start();
                }
                Piece::Text(b' ') => text = text.trim_start(),
                Piece::Text(b'#') => {
                    text = text.trim_start();
                    lacks_hash = !text.starts_with('#');
                    text = text.trim_start_matches('#');
                }
                Piece::Text(byte) => {
                    let spaced = !byte.is_ascii_alphanumeric() && byte != b'.';
                    let start = if spaced { text.trim_start() } else { text };
                    let Some(after) = start.strip_prefix(|c: char| c.eq_ignore_ascii_case(&byte.into())) else {
                        return false;
                    };
                    text = if spaced { after.trim_start() } else { after };
                }
                Piece::Optional { rest, .. } => {
                    let before = self.operands;
                    if self.rest(syntax, text) {
                        return true;
                    }
                    (self.operands, syntax) = (before, rest);
                }
                Piece::Suffix { otherwise } => return self.suffix(otherwise, syntax, text),
                Piece::Operand { index, kind } => return self.operand(index, kind, lacks_hash, syntax, text),
            }
        }
    }

    fn suffix(&mut self, otherwise: &'static str, syntax: &'static [u8], text: &str) -> bool {
        let table = self.table;
        let before = self.operands;
        (0..table.suffixes.len().max(1)).any(|predicate| {
            let usual = if predicate == 0 { otherwise } else { table.text(table.suffixes[predicate]) };
            let others = table.aliases.iter().filter(|alias| table.text(alias.1) == usual);
            others.map(|alias| table.text(alias.0)).chain([usual]).any(|spelling| {
                (self.operands, self.predicate) = (before, predicate as u8);
                strip_word(text, spelling).is_some_and(|after| self.rest(syntax, after))
            })
        })
    }

    fn operand(&mut self, index: usize, kind: &Kind, lacks_hash: bool, syntax: &'static [u8], text: &str) -> bool {
        let table = self.table;
        match *kind {
            Kind::Register { names, .. } => {
                let (name, after) = word(text);
                return table
                    .register_among(names, name)
                    .is_some_and(|reg| self.then(index, reg.into(), syntax, after));
            }
            Kind::Enum { names, numbers, .. } => {
                let named = table.names(names).iter().any(|&(name, value)| {
                    strip_word(text, table.text(name))
                        .is_some_and(|after| self.then(index, value.into(), syntax, after))
                });
                if named || numbers == 0 {
                    return named;
                }
            }
            Kind::Range { .. } | Kind::Custom { .. } => {}
        }
        let (own, after) = text.split_at(operand_length(text));
        let own = own.trim_start_matches('#').trim();
        let custom = match *kind {
            Kind::Custom { codec, .. } => table.codecs[usize::from(codec)].text,
            _ => None,
        };
        let operand = match custom.and_then(|custom| (custom.parse)(&own.to_ascii_lowercase())) {
            Some(value) => Some(Operand::Imm(value)),
            None if own.is_empty() || lacks_hash && table.register_named(word(own).0).is_some() => None,
            None => (self.expression)(own),
        };
        match operand {
            Some(Operand::Imm(value)) if table.immediate_code(kind, value).is_none() => {
                self.nearest = self.nearest.max(ParseError::Range(value));
                false
            }
            Some(operand @ Operand::Imm(_)) => self.then(index, operand, syntax, after),
            Some(operand) => kind.style().fixup.is_some() && self.then(index, operand, syntax, after),
            None => false,
        }
    }

    /// Gives an operand its value, which a second mention must repeat, and matches what follows.
    fn then(&mut self, index: usize, operand: Operand, syntax: &'static [u8], text: &str) -> bool {
        let before = self.operands;
        let matches = *self.operands[index].get_or_insert(operand) == operand && self.rest(syntax, text);
        if !matches {
            self.operands = before;
        }
        matches
    }

    /// Fills in the operands that the text does not show, and checks fixed registers and lists.
    fn complete(&self, opcode: Opcode) -> Option<Parsed> {
        let table = self.table;
        let mut operands = SmallVec::<[Operand; 6]>::new();
        for (index, spec) in table.operands(opcode).iter().enumerate() {
            let (kind, given) = (table.kind(spec), self.operands[index]);
            let (Some(blank), &Kind::Register { names, .. }) = (spec.register(), kind) else {
                operands.push(given.unwrap_or(kind.style().default.into()));
                continue;
            };
            let required = match spec.link {
                Link::Tied(def) | Link::Prefixed(def) => operands[usize::from(def)].phys(),
                Link::Follows => Some(table.following(opcode, index, operands[index - 1].phys()?)?),
                Link::None => spec.fixed,
            };
            let reg =
                given.and_then(|given| given.phys()).or(required).unwrap_or(PhysReg(table.names(names)[0].1 as u8));
            if required.is_some_and(|required| required != reg) {
                return None;
            }
            operands.push(RegOperand::at(blank, reg).into());
        }
        table.encode(opcode, &operands).ok()?;
        Some(Parsed { opcode, predicate: self.predicate, operands })
    }
}

fn word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()))
}

fn strip_word<'a>(text: &'a str, word: &str) -> Option<&'a str> {
    text.split_at_checked(word.len()).filter(|(start, _)| start.eq_ignore_ascii_case(word)).map(|(_, rest)| rest)
}

/// The length of the text up to a comma or a closing bracket that is not in quotes or brackets of its own.
fn operand_length(text: &str) -> usize {
    let (mut depth, mut quoted) = (0_usize, false);
    let end = text.bytes().position(|byte| {
        match byte {
            b'"' => quoted = !quoted,
            _ if quoted => {}
            b',' | b']' | b'}' if depth == 0 => return true,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        false
    });
    end.unwrap_or(text.len())
}
