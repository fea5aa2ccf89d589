//! The bitstream container: nested blocks of records, some of them abbreviated.
//!
//! Bits past the end read as zero, and each record is checked once against the end of its block. No length is believed
//! unless the block has a bit left for each item, so memory stays in proportion to the input.

use sieve_ir::{Error, Result};

use crate::bail;

/// Literals take no bits, so without a limit a short record could stand for any amount of work.
const MAX_ABBREVIATION_OPERANDS: u64 = 128;
const CHAR6: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

#[cold]
pub fn malformed(what: &str) -> Error {
    Error::new(format!("malformed bitcode: {what}"))
}

#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub position: usize,
}

impl Bits<'_> {
    /// At least the next 57 bits.
    #[inline]
    fn window(&self) -> u64 {
        let start = self.position / 8;
        let word = match self.bytes.get(start..start + 8).and_then(|word| word.first_chunk()) {
            Some(&word) => u64::from_le_bytes(word),
            None => last_word(self.bytes.get(start..).unwrap_or_default()),
        };
        word >> (self.position % 8)
    }

    /// `width` is at most 32.
    #[inline]
    pub fn fixed(&mut self, width: u8) -> u64 {
        let value = self.window() & ((1 << width) - 1);
        self.position += usize::from(width);
        value
    }

    /// A number in chunks of `width` bits, each of whose top bit says that another follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u8) -> u64 {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let chunk = self.fixed(width);
            value |= (chunk & (more - 1)) << shift;
            shift += width - 1;
            if chunk & more == 0 || shift >= 64 {
                return value;
            }
        }
    }

    /// [`Self::variable`] for 6-bit chunks, in which most of a file is written. Up to six chunks need no loop.
    #[inline(always)]
    pub fn variable6(&mut self) -> u64 {
        let window = self.window();
        if window & 0o40 == 0 {
            self.position += 6;
            return window & 0o37;
        }
        let length = (!window & 0o40_40_40_40_40_40).trailing_zeros() + 1;
        if length > 36 {
            return self.variable(6);
        }
        self.position += length as usize;
        let chunks = window & ((1 << length) - 1);
        let pairs = chunks & 0o00_37_00_37_00_37 | (chunks & 0o37_00_37_00_37_00) >> 1;
        pairs & 0x3ff | (pairs >> 2) & 0x3ff << 10 | (pairs >> 4) & 0x3ff << 20
    }

    /// Literals, fixed fields and numbers of one chunk all take the same straight path.
    #[inline(always)]
    fn scalar(&mut self, encoding: Encoding) -> u64 {
        let chunk = self.window() as u32 & encoding.mask;
        if chunk & encoding.more != 0 {
            return if encoding.width == 6 { self.variable6() } else { self.variable(encoding.width) };
        }
        self.position += usize::from(encoding.width);
        u64::from(chunk) | encoding.literal
    }

    /// Appends `count` values.
    #[inline(always)]
    fn repeat(&mut self, count: u64, operands: &mut Vec<u64>, read: impl Fn(&mut Self, usize) -> u64) {
        let mut bits = *self;
        operands.extend((0..count as usize).map(|index| read(&mut bits, index)));
        *self = bits;
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }
}

#[cold]
fn last_word(rest: &[u8]) -> u64 {
    rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[derive(Clone, Copy)]
struct Encoding {
    literal: u64,
    mask: u32,
    /// The bit of a chunk that says that another follows; 0 unless the width is variable.
    more: u32,
    width: u8,
}

impl Encoding {
    fn literal(literal: u64) -> Self {
        Self { literal, mask: 0, more: 0, width: 0 }
    }

    fn field(width: u8, is_variable: bool) -> Self {
        Self { literal: 0, mask: u32::MAX >> (32 - width), more: u32::from(is_variable) << (width - 1), width }
    }
}

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Encoding),
    Char6Array,
    Blob,
}

#[derive(Clone)]
pub struct Abbreviation {
    code: Encoding,
    operands: Box<[Encoding]>,
    tail: Tail,
}

/// The abbreviations that each kind of block starts with.
#[derive(Default)]
pub struct BlockInfo([Vec<Abbreviation>; 32]);

impl BlockInfo {
    pub fn read(bytes: &[u8], extent: Extent) -> Result<Self> {
        let (mut info, empty) = (Self::default(), Self::default());
        let mut block = Reader::new(bytes, extent, &empty);
        let (mut operands, mut subject) = (Vec::new(), None);
        loop {
            let entry = block.next(&mut operands)?;
            let defined = std::mem::take(&mut block.own);
            if let Some(list) = subject.and_then(|id| info.0.get_mut(id as usize)) {
                list.extend(defined);
            }
            match entry {
                Entry::Record(1) => subject = operands.first().copied(),
                Entry::End => return Ok(info),
                _ => {}
            }
        }
    }
}

/// Where a block's contents are, in bits.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub id: u64,
    width: u8,
    pub start: usize,
    pub end: usize,
}

impl Extent {
    /// The top level of a stream that takes these bytes, after its magic number.
    pub fn top_level(bytes: std::ops::Range<usize>) -> Self {
        Self { id: u64::MAX, width: 2, start: (bytes.start + 4) * 8, end: bytes.end * 8 }
    }

    pub fn bits(self) -> usize {
        self.end - self.start
    }
}

pub enum Entry {
    /// By its code.
    Record(u32),
    /// The reader has stepped over it.
    Block(Extent),
    End,
}

/// Reads the entries of one block.
pub struct Reader<'a> {
    pub bits: Bits<'a>,
    extent: Extent,
    /// The abbreviations that come before `own`.
    inherited: &'a [Abbreviation],
    own: Vec<Abbreviation>,
    /// Where the last entry started.
    pub start: usize,
    /// The blob of the last record that had one.
    pub blob: std::ops::Range<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], extent: Extent, info: &'a BlockInfo) -> Self {
        Self::resume(bytes, extent, info.0.get(extent.id as usize).map_or(&[], Vec::as_slice), extent.start)
    }

    /// A reader at `position`, with the abbreviations that an earlier one found.
    pub fn resume(bytes: &'a [u8], extent: Extent, inherited: &'a [Abbreviation], position: usize) -> Self {
        Self { bits: Bits { bytes, position }, extent, inherited, own: Vec::new(), start: position, blob: 0..0 }
    }

    pub fn into_abbreviations(self) -> Vec<Abbreviation> {
        self.inherited.iter().cloned().chain(self.own).collect()
    }

    /// The byte at which the last entry started.
    pub fn offset(&self) -> usize {
        self.start / 8
    }

    pub fn bits_left(&self) -> usize {
        self.extent.end.saturating_sub(self.bits.position)
    }

    /// The next entry. A record's operands replace `operands`.
    #[inline]
    pub fn next(&mut self, operands: &mut Vec<u64>) -> Result<Entry> {
        operands.clear();
        self.next_appending(operands)
    }

    pub fn next_appending(&mut self, operands: &mut Vec<u64>) -> Result<Entry> {
        let entry = self.entry(operands).filter(|_| self.bits.position <= self.extent.end);
        entry.ok_or_else(|| malformed("a record or block is damaged or cut short").at(self.offset()))
    }

    /// Gives each record of the block to `each`, and steps over blocks.
    pub fn records(mut self, operands: &mut Vec<u64>, mut each: impl FnMut(u32, Record) -> Result<()>) -> Result<()> {
        loop {
            match self.next(operands)? {
                Entry::Record(code) => each(code, Record(operands)).map_err(|error| error.at(self.offset()))?,
                Entry::Block(_) => {}
                Entry::End => return Ok(()),
            }
        }
    }

    /// The code of the record here, which is not consumed.
    pub fn peek_code(&self) -> Option<u32> {
        let mut bits = self.bits;
        let code = match bits.fixed(self.extent.width) {
            3 => bits.variable6(),
            id => bits.scalar(self.abbreviation(id)?.code),
        };
        code.try_into().ok()
    }

    #[inline]
    fn abbreviation(&self, id: u64) -> Option<&Abbreviation> {
        let index = (id as usize).checked_sub(4)?;
        self.inherited.get(index).or_else(|| self.own.get(index - self.inherited.len()))
    }

    #[inline]
    fn entry(&mut self, operands: &mut Vec<u64>) -> Option<Entry> {
        loop {
            self.start = self.bits.position;
            let (mut bits, left) = (self.bits, self.bits_left() as u64);
            let length = |bits: &mut Bits| Some(bits.variable6()).filter(|&length| length <= left);
            let code = match bits.fixed(self.extent.width) {
                _ if left == 0 => return None,
                0 => return Some(Entry::End),
                id @ (1 | 2) => {
                    self.bits = bits;
                    if id == 1 {
                        return self.block().map(Entry::Block);
                    }
                    self.define_abbreviation()?;
                    continue;
                }
                3 => {
                    let code = bits.variable6();
                    let count = length(&mut bits)?;
                    bits.repeat(count, operands, |bits, _| bits.variable6());
                    code
                }
                id => {
                    let abbreviation = self.abbreviation(id)?;
                    let code = bits.scalar(abbreviation.code);
                    let fields = &abbreviation.operands[..];
                    bits.repeat(fields.len() as u64, operands, |bits, index| bits.scalar(fields[index]));
                    match abbreviation.tail {
                        Tail::None => {}
                        Tail::Array(element) => {
                            let count = length(&mut bits)?;
                            bits.repeat(count, operands, |bits, _| bits.scalar(element));
                        }
                        Tail::Char6Array => {
                            let count = length(&mut bits)?;
                            bits.repeat(count, operands, |bits, _| CHAR6[bits.fixed(6) as usize].into());
                        }
                        Tail::Blob => {
                            let bytes = length(&mut bits)? as usize;
                            bits.align();
                            self.blob = bits.position / 8..bits.position / 8 + bytes;
                            bits.position += bytes * 8;
                            bits.align();
                        }
                    }
                    code
                }
            };
            self.bits = bits;
            return code.try_into().ok().map(Entry::Record);
        }
    }

    fn block(&mut self) -> Option<Extent> {
        let (id, width) = (self.bits.variable(8), self.bits.variable(4));
        self.bits.align();
        let length = self.bits.fixed(32) as usize * 32;
        let start = self.bits.position;
        self.bits.position += length;
        (2..=32).contains(&width).then_some(Extent { id, width: width as u8, start, end: start + length })
    }

    fn define_abbreviation(&mut self) -> Option<()> {
        let bits = &mut self.bits;
        let count = Some(bits.variable(5)).filter(|&count| count <= MAX_ABBREVIATION_OPERANDS)?;
        let (mut scalars, mut in_array, mut tail) = (Vec::new(), false, Tail::None);
        for left in (0..count).rev() {
            let encoding = match if bits.fixed(1) == 1 { None } else { Some(bits.fixed(3)) } {
                None => Encoding::literal(bits.variable(8)),
                Some(kind @ (1 | 2)) => match bits.variable(5) {
                    0 => Encoding::literal(0),
                    width if (kind..=32).contains(&width) => Encoding::field(width as u8, kind == 2),
                    _ => return None,
                },
                Some(3) if left == 1 => {
                    in_array = true;
                    continue;
                }
                // No record of LLVM's has a lone character.
                Some(4) if in_array => {
                    tail = Tail::Char6Array;
                    continue;
                }
                Some(5) if left == 0 && !in_array => {
                    tail = Tail::Blob;
                    continue;
                }
                Some(_) => return None,
            };
            match in_array {
                true if encoding.width == 0 => return None,
                true => tail = Tail::Array(encoding),
                false => scalars.push(encoding),
            }
        }
        let (&code, operands) = scalars.split_first()?;
        self.own.push(Abbreviation { code, operands: operands.into(), tail });
        Some(())
    }
}

/// The operands of a record that have not been used yet.
#[derive(Clone, Copy)]
pub struct Record<'a>(pub &'a [u64]);

impl<'a> Record<'a> {
    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.0.split_off_first().copied().ok_or_else(|| malformed("a record is too short"))
    }

    /// An operand that older writers leave out, in which case it is zero.
    #[inline]
    pub fn optional(&mut self) -> u64 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    /// The next `N` operands, with zeros for those that are left out.
    #[inline]
    pub fn padded<const N: usize>(&mut self) -> [u64; N] {
        let values = std::array::from_fn(|index| self.0.get(index).copied().unwrap_or(0));
        self.0 = self.0.get(N..).unwrap_or_default();
        values
    }

    /// The entry of `table` that the next operand names.
    #[inline]
    pub fn pick<T: Copy>(&mut self, table: &[T], what: &str) -> Result<T> {
        pick(table, self.next()?, what).copied()
    }

    pub fn take(&mut self, count: u64) -> Result<Record<'a>> {
        self.0.split_off(..count as usize).map(Record).ok_or_else(|| malformed("a record is too short"))
    }

    /// The operands up to a zero, which is consumed too.
    pub fn terminated_string(&mut self) -> Result<Box<[u8]>> {
        let text = self.take(self.0.iter().take_while(|&&byte| byte != 0).count() as u64)?.bytes();
        self.next().map(|_| text.into())
    }

    pub fn bytes(self) -> Vec<u8> {
        self.0.iter().map(|&byte| byte as u8).collect()
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }
}

#[inline]
pub fn pick<'a, T>(table: &'a [T], index: u64, what: &str) -> Result<&'a T> {
    match table.get(index as usize) {
        Some(entry) => Ok(entry),
        None => bail!("malformed bitcode: there is no {what} {index}"),
    }
}

/// The entry that `index` names, counting from 1; `None` for 0.
#[inline]
pub fn pick_optional<'a, T>(table: &'a [T], index: u64, what: &str) -> Result<Option<&'a T>> {
    index.checked_sub(1).map(|index| pick(table, index, what)).transpose()
}

/// A number whose lowest bit is its sign. Minus zero stands for the least number.
#[inline]
pub fn signed(rotated: u64) -> i64 {
    match rotated {
        1 => i64::MIN,
        _ if rotated & 1 == 1 => -((rotated >> 1) as i64),
        _ => (rotated >> 1) as i64,
    }
}
