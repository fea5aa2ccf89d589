//! Attributes, calling conventions and instruction flags.

use sieve_ir::*;

use super::Parser;
use crate::assemble::alignment;
use crate::spelling::{ALLOC_KINDS, CAPTURES, FLAGS, FLOAT_CLASSES, look_up};
use crate::{bail, upgrade};

impl Parser<'_> {
    /// The flags here that `opcode` may carry.
    #[inline]
    pub fn flags(&mut self, opcode: Opcode) -> Flags {
        let (mut flags, allowed) = (Flags::empty(), opcode.allowed_flags());
        // Most often a type is next, and its first two bytes show that.
        while !allowed.is_empty()
            && !matches!((self.peek(), self.byte(1)), (b'i', b'0'..=b'9') | (b'p' | b'<' | b'%' | b'[' | b'{', _))
            && let Some(&(name, flag)) = FLAGS.iter().find(|&&(name, flag)| {
                allowed.contains(flag) && name.as_bytes()[0] == self.peek() && self.at_word(name)
            })
        {
            self.advance(name.len());
            flags |= flag;
        }
        flags
    }

    #[inline]
    pub fn call_conv(&mut self) -> Result<CallConv> {
        if matches!((self.peek(), self.byte(1)), (b'i' | b'v' | b'n' | b'<' | b'{', _) | (b'p', b't')) {
            return Ok(CallConv::C);
        }
        if self.rest().starts_with(b"cc") && self.byte(2) != b'c' {
            self.advance(2);
            return self.number().map(CallConv);
        }
        Ok(self.keyword(CallConv::from_name).unwrap_or_default())
    }

    pub fn alignment(&mut self) -> Result<Align> {
        self.located(|parser| alignment(parser.number()?))
    }

    /// Adds the attributes of a parameter or result to `set`.
    #[inline]
    pub fn attrs(&mut self, set: &mut AttrSet) -> Result<()> {
        while matches!(self.peek(), b'a'..=b'z' | b'"') && self.located(|parser| parser.attr(set))? {}
        Ok(())
    }

    /// Function attributes, which may name groups. `set` is a buffer.
    #[inline]
    pub fn function_attrs(&mut self, set: &mut AttrSet) -> Result<Attrs> {
        set.clear();
        let mut group = Attrs::NONE;
        loop {
            self.attrs(set)?;
            if self.peek() != b'#' || !self.byte(1).is_ascii_digit() {
                break;
            }
            self.offset += 1;
            if group != Attrs::NONE {
                set.merge(&self.module[group]);
            }
            // LLVM reads a group that is never defined as empty.
            group = self.index.attr_groups.get(&self.number::<u32>()?).copied().unwrap_or_default();
        }
        if set.is_empty() {
            return Ok(group);
        }
        set.merge(&self.module[group]);
        upgrade::function_attrs(set);
        Ok(self.module.intern_attrs(set))
    }

    /// Reads one attribute, if one is here.
    fn attr(&mut self, set: &mut AttrSet) -> Result<bool> {
        if self.peek() == b'"' {
            if self.at_label() {
                return Ok(false);
            }
            let key = self.string()?;
            let value = if self.eat(b'=') { self.string()? } else { Default::default() };
            set.insert(Attr::String(key.into(), value.into()));
            return Ok(true);
        }
        let start = self.cursor;
        let word = self.take_word();
        let is_label = start.byte(word.len()) == b':';
        if !is_label && let Some(flag) = AttrFlags::from_keyword(word) {
            set.flags |= flag;
            return Ok(true);
        }
        match word {
            _ if is_label => self.cursor = start,
            b"argmemonly" => upgrade::restrict_memory(set, &[MemoryKind::Argument]),
            b"inaccessiblememonly" => upgrade::restrict_memory(set, &[MemoryKind::Inaccessible]),
            b"inaccessiblemem_or_argmemonly" => {
                upgrade::restrict_memory(set, &[MemoryKind::Argument, MemoryKind::Inaccessible])
            }
            _ => match self.valued_attr(word)? {
                Some(attr) => set.insert(attr),
                None => self.cursor = start,
            },
        }
        Ok(self.offset != start.offset)
    }

    /// What follows the attribute `word`; `None` if there is no such attribute.
    fn valued_attr(&mut self, word: &[u8]) -> Result<Option<Attr>> {
        let number_pair = |parser: &mut Self| {
            let first = parser.number()?;
            Ok((first, parser.eat(b',').then(|| parser.number()).transpose()?))
        };
        let any_alignment = |parser: &mut Self| {
            parser.eat(b'=');
            if parser.peek() == b'(' { parser.parenthesised(Self::alignment) } else { parser.alignment() }
        };
        Ok(Some(match word {
            b"align" => Attr::Align(any_alignment(self)?),
            b"alignstack" => Attr::AlignStack(any_alignment(self)?),
            b"dereferenceable" => Attr::Dereferenceable(self.parenthesised(|parser| parser.number())?),
            b"dereferenceable_or_null" => Attr::DereferenceableOrNull(self.parenthesised(|parser| parser.number())?),
            b"nocapture" => Attr::Captures(0),
            b"captures" => self.captures()?,
            b"memory" => self.memory()?,
            b"range" => self.parenthesised(Self::range)?,
            b"allocsize" => self.parenthesised(number_pair).map(|(size, count)| Attr::AllocSize(size, count))?,
            b"vscale_range" => {
                let (min, max) = self.parenthesised(number_pair)?;
                Attr::VscaleRange(min, Some(max.unwrap_or(min)).filter(|&max| max != 0))
            }
            b"uwtable" if self.peek() != b'(' => Attr::UnwindTable(UnwindTable::Async),
            b"uwtable" => {
                let kinds = [("sync", UnwindTable::Sync), ("async", UnwindTable::Async)];
                Attr::UnwindTable(self.parenthesised(|parser| parser.one_of(&kinds))?)
            }
            b"allockind" => {
                let kinds = self.parenthesised(|parser| parser.string())?;
                let kinds =
                    kinds.split(|&byte| byte == b',').try_fold(0, |all, kind| Some(all | look_up(ALLOC_KINDS, kind)?));
                Attr::AllocKind(kinds.ok_or_else(|| Error::new("unknown allockind"))? as u8)
            }
            b"nofpclass" => {
                self.expect(b'(')?;
                let mut classes = 0;
                while !self.eat(b')') {
                    classes |= if self.peek().is_ascii_digit() { self.number()? } else { self.one_of(FLOAT_CLASSES)? };
                }
                Attr::NoFpClass(classes as u16 & 0x3ff)
            }
            b"initializes" => {
                let mut ranges = Vec::new();
                self.expect(b'(')?;
                self.list(b')', |parser| parser.parenthesised(Self::signed_pair).map(|range| ranges.push(range)))?;
                Attr::Initializes(ranges.into())
            }
            _ => match TypeAttr::from_name(word) {
                Some(kind) => Attr::Type(kind, self.parenthesised(Self::ty)?),
                None => return Ok(None),
            },
        }))
    }

    fn one_of<T: Copy>(&mut self, table: &[(&str, T)]) -> Result<T> {
        let names = || table.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
        self.keyword(|word| look_up(table, word)).ok_or_else(|| self.expected(&format!("one of {}", names())))
    }

    fn range(&mut self) -> Result<Attr> {
        let Some(bits) = self.ty()?.int_bits() else { bail!("a range has an integer type") };
        let start = self.int_literal(bits)?;
        self.expect(b',')?;
        Ok(Attr::Range(start, self.int_literal(bits)?))
    }

    fn captures(&mut self) -> Result<Attr> {
        let (mut elsewhere, mut in_result) = (0, None);
        self.expect(b'(')?;
        self.list(b')', |parser| {
            if parser.word() == b"ret" {
                parser.take_word();
                parser.expect(b':')?;
                in_result = Some(0);
            }
            *in_result.as_mut().unwrap_or(&mut elsewhere) |= parser.one_of(CAPTURES)? as u8;
            Ok(())
        })?;
        Ok(Attr::Captures(elsewhere << 4 | in_result.unwrap_or(elsewhere)))
    }

    fn memory(&mut self) -> Result<Attr> {
        let mut effects = MemoryEffects::NONE;
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let kind = MemoryKind::from_name(parser.word());
            if kind.is_some() {
                parser.take_word();
                parser.expect(b':')?;
            }
            let access = parser.keyword(ModRef::from_name).ok_or_else(|| parser.expected("a kind of access"))?;
            effects = kind.map_or(MemoryEffects::all(access), |kind| effects.with(kind, access));
            Ok(())
        })?;
        Ok(Attr::Memory(effects))
    }
}
