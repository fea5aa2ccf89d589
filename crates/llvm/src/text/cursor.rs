//! A place in the text, and the smallest things that can be read there.
//!
//! A cursor always rests on the first byte of a token, or at the end: whatever consumes a token also skips the spaces
//! and comments after it.

use std::borrow::Cow;

use memchr::{memchr, memchr2, memchr3, memrchr3};
use sieve_ir::{Error, Result};

use crate::show;

/// The bytes of keywords, numbers and unquoted names.
const IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128u8 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

#[inline]
pub fn is_word_byte(byte: u8) -> bool {
    IN_WORD[byte as usize]
}

/// What follows a sigil such as `%` or `@`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Id<'a> {
    Number(u32),
    Name(Cow<'a, [u8]>),
}

impl Id<'_> {
    /// Bytes that tell this id from every other. No name holds a zero byte.
    pub fn key(&self) -> Cow<'_, [u8]> {
        match self {
            Id::Number(number) => format!("\0{number}").into_bytes().into(),
            Id::Name(name) => Cow::Borrowed(name),
        }
    }

    /// Empty for a number.
    pub fn name(&self) -> &[u8] {
        if let Id::Name(name) = self { name } else { &[] }
    }
}

impl std::fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Id::Number(number) => number.fmt(f),
            Id::Name(name) => show(name).fmt(f),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a [u8],
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    /// A cursor on the first token at or after `offset`.
    #[inline]
    pub fn new(text: &'a [u8], offset: usize) -> Self {
        let mut cursor = Self { text, offset };
        cursor.advance(0);
        cursor
    }

    /// The byte `ahead` bytes on, or 0 past the end.
    #[inline]
    pub fn byte(&self, ahead: usize) -> u8 {
        self.text.get(self.offset + ahead).copied().unwrap_or(0)
    }

    #[inline]
    pub fn peek(&self) -> u8 {
        self.byte(0)
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.offset..]
    }

    pub fn at_end(&self) -> bool {
        self.offset >= self.text.len()
    }

    /// Moves past `count` bytes and on to the next token.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.offset += count;
        self.offset += usize::from(self.peek() == b' ');
        if matches!(self.peek(), 1..=b' ' | b';' | b'/') {
            self.skip_trivia();
        }
    }

    fn skip_trivia(&mut self) {
        if let [b'\n', b' ', b' ', b'%' | b'a'..=b'z', ..] = self.rest() {
            self.offset += 3;
            return;
        }
        loop {
            self.offset += match self.peek() {
                b' ' | b'\n' | b'\t' | b'\r' => 1,
                b';' => memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len()),
                b'/' if self.byte(1) == b'*' => match memchr::memmem::find(&self.rest()[2..], b"*/") {
                    Some(length) => length + 4,
                    None => return,
                },
                _ => return,
            };
        }
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(message).at(self.offset)
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Error {
        self.error(format!("expected {what}"))
    }

    #[inline]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    #[cold]
    fn expected_word(&self, word: &str) -> Error {
        self.expected(&format!("'{word}'"))
    }

    #[cold]
    fn expected_byte(&self, byte: u8) -> Error {
        self.expected(&format!("'{}'", byte as char))
    }

    /// Consumes the comma before an item of a list, or else the `close` that ends the list.
    #[inline]
    pub fn next_in_list(&mut self, close: u8, first: &mut bool) -> Result<bool> {
        if self.eat(close) {
            return Ok(false);
        }
        if !std::mem::take(first) && !self.eat(b',') {
            return Err(self.expected(&format!("',' or '{}'", close as char)));
        }
        Ok(true)
    }

    /// The word here, which may be empty. It is not consumed.
    #[inline]
    pub fn word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !is_word_byte(byte)).unwrap_or(rest.len())]
    }

    #[inline]
    pub fn take_word(&mut self) -> &'a [u8] {
        let word = self.word();
        self.advance(word.len());
        word
    }

    /// Whether this keyword is here. A word before a colon is a label or a field's name, never a keyword.
    #[inline(always)]
    pub fn at_word(&self, word: &str) -> bool {
        let ends = |after: &[u8]| after.first().is_none_or(|&next| !is_word_byte(next) && next != b':');
        self.rest().strip_prefix(word.as_bytes()).is_some_and(ends)
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.at_word(word);
        if found {
            self.advance(word.len());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_word(word)) }
    }

    /// Consumes the keyword here if `meaning` knows it.
    #[inline]
    pub fn keyword<T>(&mut self, meaning: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let word = self.word();
        if word.is_empty() || self.byte(word.len()) == b':' {
            return None;
        }
        meaning(word).inspect(|_| self.advance(word.len()))
    }

    /// Consumes a comma if `follows` holds for the token after it.
    #[inline]
    pub fn eat_comma_if(&mut self, follows: impl FnOnce(&mut Self) -> bool) -> bool {
        let mut after = *self;
        let found = after.eat(b',') && follows(&mut after);
        if found {
            *self = after;
        }
        found
    }

    /// Consumes a comma that leads to another operand, not to metadata.
    #[inline]
    pub fn eat_operand_comma(&mut self) -> bool {
        self.eat_comma_if(|after| after.peek() != b'!')
    }

    /// The decimal digits here and their count, if there are some and they fit.
    #[inline]
    pub fn digits(&self) -> Option<(u64, usize)> {
        if !self.peek().is_ascii_digit() {
            return None;
        }
        if let Some(short) = self.rest().first_chunk().and_then(|&bytes| short_number(bytes)) {
            return Some(short);
        }
        let count = self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
        Some((str::from_utf8(&self.rest()[..count]).ok()?.parse().ok()?, count))
    }

    #[inline]
    pub fn number<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let Some((Ok(value), count)) = self.digits().map(|(value, count)| (value.try_into(), count)) else {
            return Err(if self.peek().is_ascii_digit() {
                self.error("number is too large")
            } else {
                self.expected("a number")
            });
        };
        self.advance(count);
        Ok(value)
    }

    /// Consumes exactly `before` and a number, but not what follows, so the cursor may be left between tokens.
    #[inline]
    pub fn number_after<const N: usize>(&mut self, before: &[u8; N]) -> Option<u32> {
        let number =
            (self.rest().first_chunk() == Some(before)).then_some(Self { offset: self.offset + N, ..*self })?;
        let (value, count) = number.digits()?;
        value.try_into().ok().inspect(|_| self.offset = number.offset + count)
    }

    pub fn signed_number(&mut self) -> Result<i64> {
        let value = str::from_utf8(self.word()).ok().and_then(|word| word.parse().ok());
        value.inspect(|_| _ = self.take_word()).ok_or_else(|| self.expected("a 64-bit number"))
    }

    /// The bytes between the quotes here, still escaped. They are not consumed.
    #[inline]
    pub fn quoted(&self) -> Result<&'a [u8]> {
        let inside = self.rest().strip_prefix(b"\"").ok_or_else(|| self.expected("a string"))?;
        Ok(&inside[..memchr(b'"', inside).ok_or_else(|| self.error("the string has no end"))?])
    }

    #[inline]
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        let inside = self.quoted()?;
        self.advance(inside.len() + 2);
        Ok(unescape(inside))
    }

    /// A sigil and the id after it.
    #[inline]
    pub fn id(&mut self, sigil: u8) -> Result<Id<'a>> {
        if self.peek() != sigil {
            return Err(self.expected(&format!("a name that starts with '{}'", sigil as char)));
        }
        self.offset += 1;
        self.bare_id()
    }

    #[inline]
    pub fn bare_id(&mut self) -> Result<Id<'a>> {
        if let Some((number, count)) = self.digits()
            && !is_word_byte(self.byte(count))
            && let Ok(number) = number.try_into()
        {
            self.advance(count);
            return Ok(Id::Number(number));
        }
        self.name()
    }

    fn name(&mut self) -> Result<Id<'a>> {
        let start = *self;
        let name = if self.peek() == b'"' { self.string()? } else { self.take_word().into() };
        if name.is_empty() || (start.peek() == b'"' && name.contains(&0)) {
            return Err(start.expected("a name"));
        }
        Ok(Id::Name(name))
    }

    /// The name after the `!` of an attachment or a named list.
    #[inline]
    pub fn metadata_name(&mut self) -> Cow<'a, [u8]> {
        let Some(rest) = self.rest().get(1..) else { return Cow::default() };
        let plain = Self { offset: self.offset + 1, ..*self }.word();
        if self.byte(1 + plain.len()) != b'\\' {
            self.advance(1 + plain.len());
            return plain.into();
        }
        let name = &rest[..rest.iter().take_while(|&&byte| is_word_byte(byte) || byte == b'\\').count()];
        self.advance(1 + name.len());
        unescape(name)
    }

    /// Whether a word or string with a colon after it is here.
    pub fn at_label(&self) -> bool {
        let length =
            if self.peek() == b'"' { self.quoted().map_or(0, |inside| inside.len() + 2) } else { self.word().len() };
        length > 0 && self.byte(length) == b':'
    }

    /// Skips one token, or a whole bracketed group.
    pub fn skip_item(&mut self) -> Result<()> {
        match self.peek() {
            _ if self.at_end() => return Err(self.error("unexpected end of the input")),
            b'/' => return Err(self.stray_slash()),
            b'(' => return self.skip_group(b'(', b')'),
            b'[' => return self.skip_group(b'[', b']'),
            b'{' => return self.skip_group(b'{', b'}'),
            b'!' if self.byte(1) != b'"' => {
                self.metadata_name();
                return Ok(());
            }
            b'%' | b'@' | b'!' | b'#' | b'^' if is_word_byte(self.byte(1)) || self.byte(1) == b'"' => self.offset += 1,
            b'$' if self.byte(1) == b'"' => self.offset += 1,
            _ => {}
        }
        let length = if self.peek() == b'"' { self.quoted()?.len() + 2 } else { self.word().len().max(1) };
        self.advance(length);
        Ok(())
    }

    /// Searches for brackets and quotes alone, and only then looks back to see whether a comment hides the find.
    fn skip_group(&mut self, open: u8, close: u8) -> Result<()> {
        let start = *self;
        let mut depth = 0usize;
        loop {
            let Some(length) = memchr3(open, close, b'"', self.rest()) else {
                return Err(start.error(format!("this '{}' is never closed", open as char)));
            };
            if length > 0 && self.enter_comment(&self.rest()[..length])? {
                continue;
            }
            self.offset += length;
            match self.peek() {
                b'"' => self.offset += self.quoted()?.len() + 1,
                byte if byte == open => depth += 1,
                _ => depth -= 1,
            }
            self.offset += 1;
            if depth == 0 {
                self.advance(0);
                return Ok(());
            }
        }
    }

    /// Moves on if `passed`, the bytes from here, may end inside a comment, but never into the middle of one.
    fn enter_comment(&mut self, passed: &[u8]) -> Result<bool> {
        let on_last_line = memrchr3(b'\n', b'\r', b';', passed).is_some_and(|last| passed[last] == b';');
        if !on_last_line && memchr(b'/', passed).is_none() {
            return Ok(false);
        }
        let end = self.offset + passed.len();
        while self.offset < end {
            self.offset += memchr2(b';', b'/', &self.text[self.offset..end]).unwrap_or(end - self.offset);
            let before = self.offset;
            self.skip_trivia();
            if self.offset == before && before < end {
                return Err(self.stray_slash());
            }
        }
        Ok(true)
    }

    fn stray_slash(&self) -> Error {
        self.error(if self.byte(1) == b'*' { "the comment has no end" } else { "unexpected '/'" })
    }
}

/// The value and length of the one to seven digits that `bytes` start with, found without a branch for each.
#[inline]
fn short_number(bytes: [u8; 8]) -> Option<(u64, usize)> {
    const EACH: u64 = u64::from_le_bytes([1; 8]);
    let digits = u64::from_le_bytes(bytes) ^ (EACH * 0x30);
    let not_digits = (digits | digits.wrapping_add(EACH * 6)) & (EACH * 0xf0);
    let count = Some(not_digits.trailing_zeros() as usize / 8).filter(|count| (1..8).contains(count))?;
    let singles = digits << (64 - 8 * count);
    let pairs = singles.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32, count))
}

/// Replaces `\\` and `\XX`. Any other backslash stands for itself.
fn unescape(escaped: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', escaped).is_none() {
        return escaped.into();
    }
    let hex = |byte: u8| (byte as char).to_digit(16);
    let mut bytes = Vec::with_capacity(escaped.len());
    let mut rest = escaped;
    loop {
        let (byte, length) = match *rest {
            [] => return bytes.into(),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => {
                hex(high).zip(hex(low)).map_or((b'\\', 1), |(high, low)| ((high * 16 + low) as u8, 3))
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}
