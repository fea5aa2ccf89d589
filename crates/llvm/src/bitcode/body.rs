//! A function's block: its values, the frame around each instruction, and debug information.
//!
//! Values are numbered: the module's, then the arguments, the function's constants, and the instructions' results. A
//! module's value is copied into the body's pool when first used. A use of a later value stands as an argument that no
//! function has until the block ends. Types that records state are believed, since the verifier checks them all.

use sieve_ir::*;

use super::constants::{Constants, Item, Scope};
use super::metadata::FunctionMetadata;
use super::nodes::{self, code as node_code};
use super::stream::{Entry, Extent, Record, malformed, pick};
use super::{Context, block};
use crate::assemble::{InputId, Parts};

const FIRST_ASM: u32 = 1 << 28;
const FIRST_PLACEHOLDER: u32 = 1 << 29;

mod code {
    pub const DECLARE_BLOCKS: u32 = 1;
    pub const SAME_LOCATION: u32 = 33;
    pub const LOCATION: u32 = 35;
    pub const BUNDLE: u32 = 55;
    pub const BLOCK_ADDRESS_USERS: u32 = 60;
    pub const DEBUG_VALUE: u32 = 61;
    pub const DEBUG_DECLARE: u32 = 62;
    pub const DEBUG_ASSIGN: u32 = 63;
    pub const DEBUG_SIMPLE_VALUE: u32 = 64;
    pub const DEBUG_LABEL: u32 = 65;
    pub const DEBUG_DECLARE_VALUE: u32 = 66;
}

/// Buffers and caches that last from one body to the next.
#[derive(Default)]
pub struct Scratch {
    input: InputId,
    /// Counts the bodies read, so that `imported` needs no clearing.
    generation: u32,
    /// For each of the module's values, the generation that last used it and what it was there.
    imported: Vec<(u32, Value)>,
    /// The values after the module's.
    values: Vec<Value>,
    asm: Vec<InlineAsm>,
    /// What each instruction record became. A call to `llvm.dbg.*` became no instruction.
    insts: Vec<Option<Inst>>,
    constants: Constants,
    pub metadata: FunctionMetadata,
    pub parts: Parts,
    pub bundles: Vec<Bundle>,
    pub bundle_operands: Vec<Value>,
    /// The records made from calls, which wait for the next instruction.
    pub waiting: Vec<DebugRecord>,
    record: Vec<u64>,
    node_record: Vec<u64>,
}

pub struct BodyReader<'a, 'b> {
    pub context: Context<'a>,
    pub body: &'b mut Body,
    pub scratch: &'b mut Scratch,
    /// The block that instructions go into.
    block: u32,
    /// The last location that a record gave.
    location: Option<Location>,
    /// The instruction that has it. The debug records before it come later in the input, but are numbered first.
    located: Option<Inst>,
    has_placeholders: bool,
}

pub fn read(context: Context, function: Global, body: &mut Body, scratch: &mut Scratch) -> Result<()> {
    let (tables, extent) = (context.tables, context.tables.bodies[function]);
    if std::mem::replace(&mut scratch.input, tables.input) != tables.input || scratch.generation == u32::MAX {
        scratch.imported = vec![(0, Value::arg(0)); tables.values.len()];
        scratch.generation = 0;
    }
    scratch.generation += 1;
    scratch.values.clear();
    scratch.values.extend((0..body.params.len() as u32).map(Value::arg));
    scratch.asm.clear();
    scratch.insts.clear();
    scratch.metadata.clear();
    scratch.bundles.clear();
    scratch.bundle_operands.clear();
    scratch.waiting.clear();

    let mut operands = std::mem::take(&mut scratch.record);
    let mut reader =
        BodyReader { context, body, scratch, block: 0, location: None, located: None, has_placeholders: false };
    let mut entries = context.reader(extent);
    loop {
        let step = match entries.next(&mut operands)? {
            Entry::Record(code) => reader.record(code, Record(&operands), entries.offset(), extent),
            Entry::Block(inner) => reader.inner_block(inner, &mut operands),
            Entry::End => break,
        };
        step.map_err(|error| error.at(entries.offset()))?;
    }
    reader.finish(function, &mut operands).map_err(|error| error.at(entries.offset()))?;
    scratch.record = operands;
    Ok(())
}

impl BodyReader<'_, '_> {
    fn finish(&mut self, function: Global, operands: &mut Vec<u64>) -> Result<()> {
        if self.block == 0 || self.block as usize != self.body.block_bound() {
            return Err(malformed("a function's blocks are not all there"));
        }
        self.add_last_location();
        if self.has_placeholders {
            let (values, mut all_defined) = (&self.scratch.values, true);
            self.body.map_values(|value| {
                let Some(index) = value.as_arg().and_then(|index| index.checked_sub(FIRST_PLACEHOLDER)) else {
                    return value;
                };
                let defined = values.get(index as usize).filter(|defined| defined.as_inst().is_some());
                all_defined &= defined.is_some();
                defined.copied().unwrap_or(value)
            });
            if !all_defined {
                return Err(malformed("a value is never defined"));
            }
        }
        self.scratch.metadata.finish(self.context, operands)?;
        self.context.tables.taken_blocks.mark(function, self.body)
    }

    /// The id that the next result will have.
    #[inline]
    pub fn next_id(&self) -> u32 {
        (self.scratch.imported.len() + self.scratch.values.len()) as u32
    }

    /// The id that an operand names by its distance back.
    #[inline]
    pub fn absolute(&self, distance: u64) -> u32 {
        self.next_id().wrapping_sub(distance as u32)
    }

    #[inline]
    pub fn value(&mut self, id: u32) -> Result<Value> {
        let Some(local) = id.checked_sub(self.scratch.imported.len() as u32) else {
            let (generation, value) = &mut self.scratch.imported[id as usize];
            if std::mem::replace(generation, self.scratch.generation) != self.scratch.generation {
                let constant = self.context.tables.values[id as usize].constant;
                *value = self.body.consts.import(&self.context.module.consts, constant).into();
            }
            return Ok(*value);
        };
        match self.scratch.values.get(local as usize) {
            Some(value) if value.as_arg().is_some_and(|index| index >= FIRST_ASM) => {
                Err(malformed("inline assembly is used as a value"))
            }
            Some(&value) => Ok(value),
            None if local >= FIRST_ASM => Err(malformed("a value is never defined")),
            None => {
                self.has_placeholders = true;
                Ok(Value::arg(FIRST_PLACEHOLDER + local))
            }
        }
    }

    pub fn inline_asm(&self, id: u32) -> Option<InlineAsm> {
        let value = self.scratch.values.get((id as usize).checked_sub(self.scratch.imported.len())?)?;
        self.scratch.asm.get(value.as_arg()?.checked_sub(FIRST_ASM)? as usize).copied()
    }

    fn inner_block(&mut self, extent: Extent, operands: &mut Vec<u64>) -> Result<()> {
        let context = self.context;
        match extent.id {
            block::CONSTANTS => self.constants(extent),
            block::METADATA => self.scratch.metadata.read(context, extent),
            block::ATTACHMENTS => context.reader(extent).records(operands, |_, record| self.attachments(record)),
            block::VALUE_NAMES if context.tables.keep_names => {
                context.reader(extent).records(operands, |code, mut record| {
                    let (id, name) = (record.next()?, record.bytes());
                    if code == 1 {
                        let local = id.wrapping_sub(context.tables.values.len() as u64);
                        let value = *pick(&self.scratch.values, local, "value")?;
                        if self.body.try_type_of(value).is_some() {
                            self.body.names.set_value(value, &name);
                        }
                    } else {
                        let block = *pick(self.body.blocks(), id, "block")?;
                        self.body.names.set_block(block, &name);
                    }
                    Ok(())
                })
            }
            _ => Ok(()),
        }
    }

    fn constants(&mut self, extent: Extent) -> Result<()> {
        let (Context { module, tables, .. }, first) = (self.context, self.next_id().into());
        let pool = &mut self.body.consts;
        let mut scope =
            Scope { module, types: &tables.types, outer: &tables.values, is_module_block: false, first, pool };
        let Scratch { constants, values, asm, .. } = self.scratch;
        constants.read(self.context.reader(extent), &mut scope)?;
        values.extend(constants.items.iter().map(|item| match *item {
            Item::Done(slot) => slot.constant.into(),
            Item::Asm(text) => {
                asm.push(text);
                Value::arg(FIRST_ASM + asm.len() as u32 - 1)
            }
            Item::Pending { .. } => unreachable!("reading a block resolves its constants"),
        }));
        Ok(())
    }

    /// Pairs of a kind and a node, after an instruction's number unless they are the function's.
    fn attachments(&mut self, mut record: Record) -> Result<()> {
        let owner = (record.0.len() % 2 == 1).then(|| record.pick(&self.scratch.insts, "instruction")).transpose()?;
        while !record.is_empty() {
            let (kind, node) = (self.context.tables.attachment_kind(record.next()?)?, self.node(record.next()?)?);
            match owner {
                None => self.body.function_attachments.push((kind, node)),
                Some(Some(inst)) => self.body.set_attachment(inst, kind, node),
                Some(None) => {}
            }
        }
        Ok(())
    }

    #[inline]
    fn node(&mut self, id: u64) -> Result<Md> {
        self.scratch.metadata.node(self.context, id)
    }

    #[inline]
    fn record(&mut self, code: u32, mut record: Record, offset: usize, extent: Extent) -> Result<()> {
        match code {
            code::DECLARE_BLOCKS => {
                let count = Some(record.next()?)
                    .filter(|&count| count <= extent.bits() as u64 / 2 && self.body.block_bound() == 0);
                (0..count.ok_or_else(|| malformed("the number of blocks is wrong"))?)
                    .for_each(|_| _ = self.body.add_block());
            }
            code::LOCATION | code::SAME_LOCATION => {
                if code == code::LOCATION {
                    self.location = Some(nodes::location(record, 1, |id| self.node(id))?);
                }
                match (self.scratch.insts.last(), self.scratch.waiting.last_mut(), self.location) {
                    (Some(&Some(inst)), ..) => self.located = Some(inst),
                    (_, Some(record), Some(location)) => record.loc = self.body.add_location(location),
                    _ => return Err(malformed("a location follows no instruction")),
                }
            }
            code::BUNDLE => self.bundle(record)?,
            code::BLOCK_ADDRESS_USERS => {}
            code::DEBUG_VALUE..=code::DEBUG_DECLARE_VALUE => self.debug_record(code, record)?,
            _ => {
                self.add_last_location();
                self.scratch.parts.clear();
                let data = self.instruction(code, record)?;
                let inst = data.map(|data| self.place(data, offset)).transpose()?;
                self.scratch.insts.push(inst);
            }
        }
        Ok(())
    }

    #[inline]
    fn add_last_location(&mut self) {
        if let (Some(inst), Some(location)) = (self.located.take(), self.location) {
            self.body[inst].loc = self.body.add_location(location);
        }
    }

    #[inline]
    fn place(&mut self, data: InstData, offset: usize) -> Result<Inst> {
        let block = *pick(self.body.blocks(), self.block.into(), "block")?;
        let inst = self.body.create(data, &self.scratch.parts.operands);
        self.body.append(block, inst);
        self.body.set_input_offset(inst, offset);
        if !self.scratch.waiting.is_empty() {
            self.scratch
                .waiting
                .drain(..)
                .filter(|record| !record.loc.is_none())
                .for_each(|record| self.body.add_record(inst, record));
        }
        if !data.ty.is_void() {
            self.scratch.values.push(inst.into());
        }
        self.block += u32::from(data.opcode.is_terminator());
        Ok(inst)
    }

    /// In bitcode a debug record comes after the instruction that it is before.
    fn debug_record(&mut self, code: u32, mut record: Record) -> Result<()> {
        let Some(&Some(inst)) = self.scratch.insts.last() else {
            return Err(malformed("a debug record follows no instruction"));
        };
        let [location, variable, expression, value, assign_id, address_expression, address] = record.padded();
        let kind = match code {
            code::DEBUG_DECLARE => RecordKind::Declare,
            code::DEBUG_ASSIGN => RecordKind::Assign,
            code::DEBUG_LABEL => RecordKind::Label,
            code::DEBUG_DECLARE_VALUE => RecordKind::DeclareValue,
            _ => RecordKind::Value,
        };
        let mut made = if code == code::DEBUG_SIMPLE_VALUE {
            let value = self.value(self.absolute(value))?;
            let mut made = DebugRecord::new(kind, self.node(variable)?, Loc::NONE);
            (made.values, made.expression) = (self.body.add_debug_values(&[value]), self.expression(expression)?);
            made
        } else {
            self.make_record(kind, [value, variable, expression, assign_id, address, address_expression])?
        };
        made.loc = self.location_node(location)?;
        self.body.add_record(inst, made);
        Ok(())
    }

    /// A record without its location, from metadata ids in the order of the arguments of `llvm.dbg.assign`.
    pub fn make_record(&mut self, kind: RecordKind, ids: [u64; 6]) -> Result<DebugRecord> {
        let [value, variable, expression, assign_id, address, address_expression] = ids;
        let mut record = DebugRecord::new(kind, self.node(variable)?, Loc::NONE);
        if kind != RecordKind::Label {
            ((record.values, record.is_list), record.expression) =
                (self.debug_values(value)?, self.expression(expression)?);
        }
        if kind == RecordKind::Assign {
            record.assign_id = Some(self.node(assign_id)?);
            (record.address, record.address_expression) =
                (self.debug_values(address)?.0, self.expression(address_expression)?);
        }
        Ok(record)
    }

    /// Loads the metadata record `id` into `node_record`, and gives its code.
    fn load(&mut self, id: u64) -> Result<u32> {
        self.scratch.metadata.record(self.context, id, &mut self.scratch.node_record)
    }

    fn location_node(&mut self, id: u64) -> Result<Loc> {
        let (node_code::LOCATION, Scratch { metadata, node_record, .. }) = (self.load(id)?, &mut *self.scratch) else {
            return Err(malformed("a debug record has no location"));
        };
        let fields = Record(node_record.get(1..).unwrap_or_default());
        Ok(self.body.add_location(nodes::location(fields, 0, |id| metadata.node(self.context, id))?))
    }

    fn expression(&mut self, id: u64) -> Result<Span> {
        match (self.load(id)?, &self.scratch.node_record[..]) {
            (node_code::EXPRESSION, [_, operations @ ..]) => Ok(self.body.add_expression(operations)),
            _ => Err(malformed("a debug record has no expression")),
        }
    }

    /// One value, a list of them, or any other node for none. Tells whether it is a list.
    fn debug_values(&mut self, id: u64) -> Result<(Span, bool)> {
        let code = self.load(id)?;
        let ids: smallvec::SmallVec<[u64; 4]> = match code {
            node_code::ARG_LIST => self.scratch.node_record[..].into(),
            node_code::VALUE => [id][..].into(),
            _ => return Ok((Span::default(), false)),
        };
        let mut values = smallvec::SmallVec::<[Value; 4]>::new();
        for id in ids {
            let (node_code::VALUE, &[_, value]) = (self.load(id)?, &self.scratch.node_record[..]) else {
                return Err(malformed("a debug record's value is damaged"));
            };
            values.push(self.value(value as u32)?);
        }
        Ok((self.body.add_debug_values(&values), code == node_code::ARG_LIST))
    }
}
