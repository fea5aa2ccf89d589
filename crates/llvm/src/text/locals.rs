//! The names of one function's values and blocks, which may be used before they are defined.
//!
//! Each name has a slot. A use that comes first stands for its slot until [`Locals::resolve`]: a value as an argument
//! that no function has, and a block, always, as the block with the slot's number.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::{DefaultHashBuilder, HashTable};
use sieve_ir::*;

use super::Parser;
use super::cursor::{Cursor, Id};
use crate::bail;

const FIRST_PLACEHOLDER: u32 = 1 << 29;
const NO_SLOT: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Slot {
    /// [`Type::LABEL`] for a block.
    ty: Type,
    meaning: Meaning,
}

#[derive(Clone, Copy)]
enum Meaning {
    /// Only used so far, first at this offset.
    Expected(u32),
    Value(Value),
    Block(Block),
}

#[derive(Default)]
pub struct Locals {
    slots: Vec<Slot>,
    numbered: Vec<u32>,
    /// Numbers may skip. Those from here up are looked up as names, which keeps `numbered` in proportion.
    number_limit: usize,
    named: HashTable<(u64, Range<u32>, u32)>,
    name_bytes: Vec<u8>,
    hasher: DefaultHashBuilder,
    next_number: u32,
    undefined: usize,
    has_placeholders: bool,
}

impl Locals {
    pub fn reset(&mut self, body_bytes: usize) {
        if self.named.capacity() > 256 + body_bytes {
            self.named = HashTable::new();
        }
        self.named.clear();
        self.slots.clear();
        self.numbered.clear();
        self.name_bytes.clear();
        (self.number_limit, self.next_number, self.undefined, self.has_placeholders) = (body_bytes, 0, 0, false);
    }

    /// The slot of `id`, and whether it is new, in which case it holds `fresh`.
    #[inline]
    fn slot(&mut self, id: &Id, fresh: Slot) -> (u32, bool) {
        let next = self.slots.len() as u32;
        let slot = match *id {
            Id::Number(number) if (number as usize) < self.number_limit => {
                if number as usize >= self.numbered.len() {
                    self.numbered.resize(number as usize + 64, NO_SLOT);
                }
                let slot = &mut self.numbered[number as usize];
                *slot = next.min(*slot);
                *slot
            }
            _ => self.named_slot(&id.key(), next),
        };
        if slot == next {
            self.slots.push(fresh);
        }
        (slot, slot == next)
    }

    fn named_slot(&mut self, name: &[u8], next: u32) -> u32 {
        let hash = self.hasher.hash_one(name);
        let bytes = &mut self.name_bytes;
        let same = |(old, span, _): &(u64, Range<u32>, u32)| {
            *old == hash && bytes[span.start as usize..span.end as usize] == *name
        };
        let entry = self.named.entry(hash, same, |entry| entry.0).or_insert_with(|| {
            let start = bytes.len() as u32;
            bytes.extend_from_slice(name);
            (hash, start..bytes.len() as u32, next)
        });
        entry.get().2
    }

    /// Reads a use of a name that should have type `ty`.
    #[inline]
    fn mention(&mut self, parser: &mut Parser, ty: Type) -> Result<u32> {
        let start = parser.offset;
        let id = parser.id(b'%')?;
        let (slot, is_new) = self.slot(&id, Slot { ty, meaning: Meaning::Expected(start as u32) });
        self.undefined += usize::from(is_new);
        let found = self.slots[slot as usize].ty;
        if found == ty { Ok(slot) } else { Err(parser.mismatch(&format!("'%{id}'"), found, ty).at(start)) }
    }

    #[inline]
    pub fn value(&mut self, parser: &mut Parser, ty: Type) -> Result<Value> {
        if ty == Type::LABEL {
            return Err(parser.error("a label is not a value"));
        }
        let slot = self.mention(parser, ty)?;
        if let Meaning::Value(value) = self.slots[slot as usize].meaning {
            return Ok(value);
        }
        self.has_placeholders = true;
        Ok(Value::arg(FIRST_PLACEHOLDER + slot))
    }

    #[inline]
    pub fn block(&mut self, parser: &mut Parser) -> Result<Block> {
        self.mention(parser, Type::LABEL).map(Block::from_u32)
    }

    #[inline]
    pub fn define_value(&mut self, parser: &Parser, id: Option<Id>, value: Value, ty: Type) -> Result<()> {
        self.define(parser, id, Slot { ty, meaning: Meaning::Value(value) })
    }

    pub fn define_block(&mut self, parser: &Parser, id: Option<Id>, block: Block) -> Result<()> {
        self.define(parser, id, Slot { ty: Type::LABEL, meaning: Meaning::Block(block) })
    }

    /// A definition without a name takes the next number.
    #[inline]
    fn define(&mut self, parser: &Parser, id: Option<Id>, defined: Slot) -> Result<()> {
        let id = id.unwrap_or(Id::Number(self.next_number));
        if let Id::Number(number) = id {
            if number < self.next_number {
                bail!("'%{id}' is out of order: the next number is {} or greater", self.next_number);
            }
            self.next_number = number.saturating_add(1);
        }
        let (slot, is_new) = self.slot(&id, defined);
        if !is_new {
            let used = std::mem::replace(&mut self.slots[slot as usize], defined);
            let Meaning::Expected(offset) = used.meaning else { bail!("redefinition of '%{id}'") };
            if used.ty != defined.ty {
                return Err(parser.mismatch(&format!("'%{id}'"), defined.ty, used.ty).at(offset as usize));
            }
            self.undefined -= 1;
        }
        Ok(())
    }

    /// Replaces the stand-ins, once the whole body has been read.
    pub fn resolve(&self, text: &[u8], body: &mut Body) -> Result<()> {
        for slot in self.slots.iter().take_while(|_| self.undefined > 0) {
            if let Meaning::Expected(offset) = slot.meaning {
                let mention = Cursor::new(text, offset as usize);
                return Err(mention.error(format!("use of undefined value '%{}'", { mention }.id(b'%')?)));
            }
        }
        for target in body.all_targets_mut() {
            if let Meaning::Block(block) = self.slots[target.as_u32() as usize].meaning {
                *target = block;
            }
        }
        if self.has_placeholders {
            body.map_values(|value| {
                let slot = value.as_arg().and_then(|index| index.checked_sub(FIRST_PLACEHOLDER));
                if let Some(Meaning::Value(defined)) = slot.map(|slot| self.slots[slot as usize].meaning) {
                    defined
                } else {
                    value
                }
            });
        }
        Ok(())
    }
}
