//! Attributes: a group is the set for one position, and a list gives a function or call its groups.

use hashbrown::HashMap;
use sieve_ir::*;

use super::constants::wide_int;
use super::stream::{Reader, Record, malformed, signed};
use crate::assemble::{alignment, int_type};
use crate::{bail, upgrade};

/// The position of function attributes. That of the result is 0, and those of the parameters follow.
const FUNCTION: u64 = u32::MAX as u64;

#[derive(Clone, Default)]
pub struct AttrList {
    pub function: Attrs,
    pub result: Attrs,
    params: Vec<(usize, Attrs)>,
}

impl AttrList {
    pub const EMPTY: &Self = &Self { function: Attrs::NONE, result: Attrs::NONE, params: Vec::new() };

    /// Sets those of `params` that have attributes.
    #[inline]
    pub fn fill(&self, params: &mut [Attrs]) {
        for &(index, attrs) in self.params.iter().take(params.len()) {
            if let Some(slot) = params.get_mut(index) {
                *slot = attrs;
            }
        }
    }
}

pub fn read(groups: Reader, lists: Reader, types: &[Type], module: &Module) -> Result<Vec<AttrList>> {
    let (mut by_id, operands, mut set) = (HashMap::new(), &mut Vec::new(), AttrSet::default());
    groups.records(operands, |_, mut record| {
        let (id, position) = (record.next()?, record.next()?);
        set.clear();
        while !record.is_empty() {
            read_attr(&mut record, types, &mut set)?;
        }
        if position == FUNCTION {
            upgrade::function_attrs(&mut set);
        }
        by_id.insert(id, (position, module.intern_attrs(&set)));
        Ok(())
    })?;
    let mut all = Vec::new();
    lists.records(operands, |_, record| {
        let mut list = AttrList::default();
        for id in record.0 {
            match *by_id.get(id).ok_or_else(|| malformed("an attribute group is missing"))? {
                (FUNCTION, attrs) => list.function = attrs,
                (0, attrs) => list.result = attrs,
                (position, attrs) => list.params.push((position as usize - 1, attrs)),
            }
        }
        all.push(list);
        Ok(())
    })?;
    Ok(all)
}

fn read_attr(record: &mut Record, types: &[Type], set: &mut AttrSet) -> Result<()> {
    const FLAG: u64 = 0;
    const NUMBER: u64 = 1;
    const KEY: u64 = 3;
    const KEY_AND_VALUE: u64 = 4;
    const TYPE: u64 = 6;
    const RANGE: u64 = 7;
    const RANGE_LIST: u64 = 8;

    let form = record.next()?;
    if form == KEY || form == KEY_AND_VALUE {
        let key = record.terminated_string()?;
        set.insert(Attr::String(key, if form == KEY { Box::default() } else { record.terminated_string()? }));
        return Ok(());
    }
    let key = record.next()?;
    let attr = match form {
        FLAG => return add_flag(key, set),
        NUMBER => numeric_attr(key, record.next()?)?,
        TYPE => Attr::Type(type_attr(key)?, record.pick(types, "type")?),
        RANGE => {
            let bits = record.next()?;
            range(record, bits).map(|(start, end)| Attr::Range(start, end))?
        }
        RANGE_LIST => {
            let (count, bits) = (record.next()?, record.next()?);
            let ranges = (0..count).map(|_| range(record, bits).map(|(start, end)| (start.low_i64(), end.low_i64())));
            Attr::Initializes(ranges.collect::<Result<_>>()?)
        }
        _ => return unknown(key),
    };
    set.insert(attr);
    Ok(())
}

fn unknown<T>(key: u64) -> Result<T> {
    bail!("unknown attribute {key}; Sieve reads the bitcode of LLVM 15 to 22")
}

fn add_flag(key: u64, set: &mut AttrSet) -> Result<()> {
    match key {
        11 => set.insert(Attr::Captures(0)),
        33 => set.insert(Attr::UnwindTable(UnwindTable::Async)),
        45 => upgrade::restrict_memory(set, &[MemoryKind::Argument]),
        49 => upgrade::restrict_memory(set, &[MemoryKind::Inaccessible]),
        50 => upgrade::restrict_memory(set, &[MemoryKind::Argument, MemoryKind::Inaccessible]),
        _ => {
            set.flags |=
                (key < 128).then(|| AttrFlags::from_bits(1 << key)).flatten().map_or_else(|| unknown(key), Ok)?
        }
    }
    Ok(())
}

fn type_attr(key: u64) -> Result<TypeAttr> {
    Ok(match key {
        3 => TypeAttr::ByVal,
        29 => TypeAttr::StructRet,
        38 => TypeAttr::InAlloca,
        65 => TypeAttr::Preallocated,
        69 => TypeAttr::ByRef,
        77 => TypeAttr::ElementType,
        _ => return unknown(key),
    })
}

fn numeric_attr(key: u64, value: u64) -> Result<Attr> {
    let (high, low) = ((value >> 32) as u32, value as u32);
    Ok(match key {
        1 => Attr::Align(alignment(value)?),
        25 => Attr::AlignStack(alignment(value)?),
        33 => Attr::UnwindTable(if value == 1 { UnwindTable::Sync } else { UnwindTable::Async }),
        41 => Attr::Dereferenceable(value),
        42 => Attr::DereferenceableOrNull(value),
        51 => Attr::AllocSize(high, Some(low).filter(|&count| count != u32::MAX)),
        74 => Attr::VscaleRange(high, Some(low).filter(|&max| max != 0)),
        82 => Attr::AllocKind(value as u8),
        86 => Attr::Memory(memory_effects(value)),
        87 => Attr::NoFpClass(value as u16 & 0x3ff),
        102 => Attr::Captures(value as u8),
        _ => return unknown(key),
    })
}

/// The top byte is a version. In version 0, `errno` was part of other memory.
fn memory_effects(encoded: u64) -> MemoryEffects {
    let slots = if encoded >> 56 == 0 { [0, 1, 2, 2, 2, 2] } else { [0, 1, 2, 3, 4, 5] };
    let access = |slot: u32| ModRef::ALL[(encoded >> (2 * slot)) as usize & 3];
    MemoryKind::ALL
        .iter()
        .zip(slots)
        .fold(MemoryEffects::NONE, |effects, (&kind, slot)| effects.with(kind, access(slot)))
}

pub fn range(record: &mut Record, bits: u64) -> Result<(ApInt, ApInt)> {
    let bits = int_type(bits)?.lane_bits();
    if bits <= 64 {
        return Ok((ApInt::from_i64(bits, signed(record.next()?)), ApInt::from_i64(bits, signed(record.next()?))));
    }
    let words = record.next()?;
    Ok((wide_int(bits, record.take(words & 0xffff_ffff)?), wide_int(bits, record.take(words >> 32)?)))
}
