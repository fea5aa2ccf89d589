//! Metadata blocks. Ids count a block's strings, then its values and nodes, and a function's follow the module's.
//!
//! The module's nodes stay in the input, and an [`Md`] is a node's place among them. A function's nodes cannot, as they
//! mean nothing without its block: those that the body reaches are added to the module, and the rest are dropped.

use std::ops::Range;

use sieve_ir::*;

use super::nodes::{self, code};
use super::stream::{Abbreviation, Bits, Entry, Extent, Reader, Record, malformed, pick};
use super::{Context, Tables};
use crate::assemble::metadata_constant;

/// Where the strings of a block are in the input: each ends where the next starts.
#[derive(Default)]
struct Strings(Vec<u32>);

impl Strings {
    /// The blob holds the lengths, and from the second operand on, the bytes.
    fn read(&mut self, bytes: &[u8], blob: Range<usize>, mut record: Record) -> Result<()> {
        let [count, split] = record.padded().map(|number| number as usize);
        let damaged = || malformed("the metadata strings are damaged");
        let lengths =
            bytes[blob.clone()].get(..split).filter(|_| count / 2 <= split && self.0.is_empty()).ok_or_else(damaged)?;
        let (mut lengths, mut end) = (Bits { bytes: lengths, position: 0 }, blob.start + split);
        self.0.push(end as u32);
        for _ in 0..count {
            end = end.checked_add(lengths.variable6() as usize).filter(|&end| end <= blob.end).ok_or_else(damaged)?;
            self.0.push(end as u32);
        }
        Ok(())
    }

    #[inline]
    fn len(&self) -> u64 {
        self.0.len().saturating_sub(1) as u64
    }

    fn get(&self, bytes: &[u8], index: u64) -> MdValue {
        MdValue::String(bytes[self.0[index as usize] as usize..self.0[index as usize + 1] as usize].into())
    }
}

#[derive(Default)]
pub struct ModuleMetadata {
    extent: Extent,
    abbreviations: Vec<Abbreviation>,
    strings: Strings,
    /// The bit at which each value or node starts.
    positions: Vec<usize>,
}

impl ModuleMetadata {
    #[inline]
    fn len(&self) -> u64 {
        self.strings.len() + self.positions.len() as u64
    }

    /// The node with this id. If it is really a value, reading it will say so.
    #[inline]
    fn node(&self, id: u64) -> Result<Md> {
        let index = id.wrapping_sub(self.strings.len());
        pick(&self.positions, index, "metadata node").map(|_| Md::from_u32(index as u32))
    }
}

pub fn read_module_block(bytes: &[u8], extent: Extent, tables: &mut Tables, module: &mut Module) -> Result<()> {
    let mut found = ModuleMetadata { extent, ..ModuleMetadata::default() };
    let mut reader = Reader::new(bytes, extent, &tables.info);
    let (mut operands, mut name, mut first_record) = (Vec::new(), Vec::new(), 0);
    loop {
        let code = match reader.next(&mut operands)? {
            Entry::Record(code) => code,
            Entry::Block(_) => continue,
            Entry::End => break,
        };
        let (mut record, offset) = (Record(&operands), reader.offset());
        let mut apply = || {
            match code {
                code::STRINGS => found.strings.read(bytes, reader.blob.clone(), record)?,
                code::INDEX_OFFSET => {
                    let [low, high] = record.padded();
                    first_record = reader.bits.position;
                    reader.bits.position += ((high << 32 | low) as usize).min(reader.bits_left());
                }
                code::INDEX => found.positions.extend(record.0.iter().map(|&step| {
                    first_record = first_record.saturating_add(step as usize).min(extent.end);
                    first_record
                })),
                code::NAME => name = record.bytes(),
                code::NAMED_LIST => {
                    let nodes = record.0.iter().map(|&id| found.node(id)).collect::<Result<_>>()?;
                    module.metadata.named.push((std::mem::take(&mut name).into(), nodes));
                }
                code::GLOBAL_ATTACHMENT => {
                    let global = Some(record.next()?).filter(|&id| id < module.global_count() as u64);
                    let global =
                        Global::from_u32(global.ok_or_else(|| malformed("an attachment has no global"))? as u32);
                    while !record.is_empty() {
                        module[global]
                            .attachments
                            .push((tables.attachment_kind(record.next()?)?, found.node(record.next()?)?));
                    }
                }
                _ => found.positions.push(reader.start),
            }
            Ok(())
        };
        apply().map_err(|error: Error| error.at(offset))?;
    }
    found.abbreviations = reader.into_abbreviations();
    module.metadata.reserve(found.positions.len());
    tables.metadata = found;
    Ok(())
}

impl Tables {
    #[inline]
    pub fn attachment_kind(&self, id: u64) -> Result<AttachmentKind> {
        self.attachment_kinds.get(&id).copied().ok_or_else(|| malformed("unknown kind of attachment"))
    }
}

impl<'a> Context<'a> {
    fn reader_at_node(self, node: Md) -> Result<Reader<'a>> {
        let ModuleMetadata { extent, abbreviations, positions, .. } = &self.tables.metadata;
        Ok(Reader::resume(self.bytes, *extent, abbreviations, *pick(positions, node.as_u32().into(), "metadata node")?))
    }

    fn module_record(self, node: Md, operands: &mut Vec<u64>) -> Result<u32> {
        let Entry::Record(code) = self.reader_at_node(node)?.next(operands)? else {
            return Err(malformed("the metadata index is damaged"));
        };
        Ok(code)
    }

    pub fn module_node(self, node: Md) -> Result<MdNode> {
        let (mut operands, offset) = (Vec::with_capacity(32), self.reader_at_node(node)?.offset());
        let code = self.module_record(node, &mut operands).map_err(|error| error.at(offset))?;
        nodes::build(code, Record(&operands), &mut |id| self.module_operand(id)).map_err(|error| error.at(offset))
    }

    fn module_operand(self, id: u64) -> Result<MdValue> {
        let metadata = &self.tables.metadata;
        if id < metadata.strings.len() {
            return Ok(metadata.strings.get(self.bytes, id));
        }
        let node = metadata.node(id)?;
        if self.reader_at_node(node)?.peek_code() != Some(code::VALUE) {
            return Ok(MdValue::Node(node));
        }
        let mut operands = Vec::new();
        self.module_record(node, &mut operands)?;
        self.constant_operand(Record(&operands))
    }

    /// The constant of a `[type, value]` record.
    fn constant_operand(self, record: Record) -> Result<MdValue> {
        let &[_, id] = record.0 else { return Err(malformed("a metadata value is damaged")) };
        Ok(metadata_constant(&self.module.consts, pick(&self.tables.values, id, "constant")?.constant))
    }
}

struct LocalRecord {
    code: u32,
    operands: Range<u32>,
    node: Option<Md>,
}

/// A function's metadata, and through it the module's.
#[derive(Default)]
pub struct FunctionMetadata {
    strings: Strings,
    records: Vec<LocalRecord>,
    operands: Vec<u64>,
    /// The records that have been given an id but no node yet.
    wanted: Vec<(usize, Md)>,
}

impl FunctionMetadata {
    pub fn clear(&mut self) {
        self.strings.0.clear();
        self.records.clear();
        self.operands.clear();
        self.wanted.clear();
    }

    pub fn read(&mut self, context: Context, extent: Extent) -> Result<()> {
        let mut reader = context.reader(extent);
        loop {
            let start = self.operands.len();
            match reader.next_appending(&mut self.operands)? {
                Entry::Record(code::STRINGS) => {
                    self.strings.read(context.bytes, reader.blob.clone(), Record(&self.operands[start..]))?
                }
                Entry::Record(code) => {
                    self.records.push(LocalRecord {
                        code,
                        operands: start as u32..self.operands.len() as u32,
                        node: None,
                    });
                }
                Entry::Block(_) => {}
                Entry::End => return Ok(()),
            }
        }
    }

    /// The place among the function's records of an id that is not the module's.
    #[inline]
    fn local_index(&self, context: Context, id: u64) -> Result<Option<usize>> {
        let Some(local) = id.checked_sub(context.tables.metadata.len()) else { return Ok(None) };
        let index = local.wrapping_sub(self.strings.len());
        pick(&self.records, index, "metadata node").map(|_| Some(index as usize))
    }

    fn local_record(&self, index: usize) -> Record<'_> {
        let Range { start, end } = self.records[index].operands;
        Record(&self.operands[start as usize..end as usize])
    }

    /// Copies the record with this id into `operands`, and gives its code.
    #[inline]
    pub fn record(&self, context: Context, id: u64, operands: &mut Vec<u64>) -> Result<u32> {
        let Some(index) = self.local_index(context, id)? else {
            return context.module_record(context.tables.metadata.node(id)?, operands);
        };
        operands.clear();
        operands.extend_from_slice(self.local_record(index).0);
        Ok(self.records[index].code)
    }

    /// The id of a node, which is not usable until [`Self::finish`].
    #[inline]
    pub fn node(&mut self, context: Context, id: u64) -> Result<Md> {
        let Some(index) = self.local_index(context, id)? else { return context.tables.metadata.node(id) };
        Ok(*self.records[index].node.get_or_insert_with(|| {
            let node = context.module.metadata.add_forward();
            self.wanted.push((index, node));
            node
        }))
    }

    /// A string, constant or node.
    pub fn operand(&mut self, context: Context, id: u64) -> Result<MdValue> {
        match id.checked_sub(context.tables.metadata.len()) {
            None => context.module_operand(id),
            Some(local) if local < self.strings.len() => Ok(self.strings.get(context.bytes, local)),
            Some(_) => match self.local_index(context, id)? {
                Some(index) if self.records[index].code == code::VALUE => {
                    context.constant_operand(self.local_record(index))
                }
                _ => self.node(context, id).map(MdValue::Node),
            },
        }
    }

    /// Builds the nodes that have been asked for, and those that they refer to. `operands` is a buffer.
    pub fn finish(&mut self, context: Context, operands: &mut Vec<u64>) -> Result<()> {
        while let Some((index, id)) = self.wanted.pop() {
            operands.clear();
            operands.extend_from_slice(self.local_record(index).0);
            let node = nodes::build(self.records[index].code, Record(operands), &mut |id| self.operand(context, id))?;
            context.module.metadata.define(id, node);
        }
        Ok(())
    }
}
