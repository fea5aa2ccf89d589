//! A function's body: blocks, the frame around each instruction, and debug records.

use hashbrown::HashMap;
use sieve_ir::*;

use super::Parser;
use super::cursor::Id;
use super::locals::Locals;
use crate::assemble::{InputId, Parts, metadata_argument};
use crate::bail;

/// Buffers and caches that last from one body to the next.
#[derive(Default)]
pub struct Scratch {
    input: InputId,
    pub locals: Locals,
    pub parts: Parts,
    pub attr_set: AttrSet,
    /// The sets that this thread has interned, so that it rarely takes the module's lock.
    pub interned_attrs: HashMap<AttrSet, Attrs>,
    /// The records that wait for the next instruction.
    records: Vec<DebugRecord>,
    debug_values: Vec<Value>,
    operations: Vec<u64>,
    /// The locations read lately, by the number of their node modulo the length.
    locations: [Option<(u32, Location)>; 32],
}

pub struct BodyParser<'a, 'b> {
    pub text: Parser<'a>,
    pub body: &'b mut Body,
    pub scratch: &'b mut Scratch,
}

/// Reads a body, with `text` at the function's parameters.
pub fn read(text: Parser, function: Global, body: &mut Body, scratch: &mut Scratch) -> Result<()> {
    let index = text.index;
    let definition = &index.definitions[function];
    if std::mem::replace(&mut scratch.input, index.input) != index.input {
        scratch.interned_attrs.clear();
        scratch.locations = Default::default();
    }
    scratch.locals.reset(definition.body.len());
    scratch.records.clear();

    let mut parser = BodyParser { text, body, scratch };
    parser.arguments()?;
    parser.text.offset = definition.attachments;
    while !parser.text.eat(b'{') {
        parser.body.function_attachments.push(parser.text.attachment()?);
    }
    loop {
        parser.block()?;
        while parser.text.eat_word("uselistorder") {
            while parser.text.peek() != b'{' && !parser.text.at_end() {
                parser.text.skip_item()?;
            }
            parser.text.skip_item()?;
        }
        if parser.text.peek() == b'}' {
            break;
        }
    }
    parser.scratch.locals.resolve(parser.text.text, parser.body)?;
    index.taken_blocks.mark(function, body).map_err(|error| error.at(definition.parameters))
}

impl<'a> BodyParser<'a, '_> {
    fn arguments(&mut self) -> Result<()> {
        let (Scratch { locals, attr_set, .. }, names) = (&mut *self.scratch, &mut self.body.names);
        let mut count = 0;
        let define = |text: &Parser, ty, _: &AttrSet, id: Option<Id>| {
            let argument = Value::arg(count);
            count += 1;
            if let Some(id) = id.as_ref().filter(|_| text.index.keep_names) {
                names.set_value(argument, id.name());
            }
            locals.define_value(text, id, argument, ty)
        };
        self.text.parameters(attr_set, define).map(drop)
    }

    fn block(&mut self) -> Result<()> {
        let start = self.text.offset;
        let block = self.body.add_block();
        let label = self.text.at_label().then(|| self.text.bare_id()).transpose()?;
        if let Some(label) = &label {
            self.text.expect(b':')?;
            if self.text.index.keep_names {
                self.body.names.set_block(block, label.name());
            }
        }
        self.scratch.locals.define_block(&self.text, label, block).map_err(|error| error.at(start))?;
        loop {
            let start = self.text.offset;
            if self.statement(block).map_err(|error| error.at(start))? {
                return Ok(());
            }
        }
    }

    /// Reads an instruction or a debug record. Tells whether that ends the block.
    #[inline]
    fn statement(&mut self, block: Block) -> Result<bool> {
        let start = self.text.offset;
        let id = match self.text.peek() {
            b'#' => return self.debug_record().map(|()| false),
            b'%' => Some(self.text.id(b'%').and_then(|id| self.text.expect(b'=').map(|()| id))?),
            _ => None,
        };
        self.scratch.parts.clear();
        let Some(data) = self.instruction()? else { return Ok(false) };
        let inst = self.body.create(data, &self.scratch.parts.operands);
        self.body.append(block, inst);
        self.body.set_input_offset(inst, start);
        while self.text.eat(b',') {
            self.attachment(inst)?;
        }
        for record in self.scratch.records.drain(..) {
            self.body.add_record(inst, record);
        }
        if !data.ty.is_void() {
            if let Some(id) = id.as_ref().filter(|_| self.text.index.keep_names) {
                self.body.names.set_value(inst.into(), id.name());
            }
            self.scratch.locals.define_value(&self.text, id, inst.into(), data.ty)?;
        } else if id.is_some() {
            bail!("an instruction without a result cannot have a name");
        }
        Ok(data.opcode.is_terminator())
    }

    #[inline]
    fn attachment(&mut self, inst: Inst) -> Result<()> {
        if self.text.eat_word("!dbg") {
            self.body[inst].loc = self.location()?;
        } else if self.text.peek() == b'!' {
            let (kind, node) = self.text.attachment()?;
            self.body.set_attachment(inst, kind, node);
        } else {
            return Err(self.text.expected("metadata after the comma"));
        }
        Ok(())
    }

    fn location(&mut self) -> Result<Loc> {
        let mut after = self.text.cursor;
        let Some(number) = after.eat(b'!').then(|| after.number::<u32>().ok()).flatten() else {
            return Ok(self.body.add_location(self.text.location()?));
        };
        let cached = &mut self.scratch.locations[number as usize % 32];
        let location = match *cached {
            Some((known, location)) if known == number => location,
            _ => cached.insert((number, self.text.location()?)).1,
        };
        self.text.cursor = after;
        Ok(self.body.add_location(location))
    }

    #[inline]
    pub fn value(&mut self, ty: Type) -> Result<Value> {
        if self.text.peek() == b'%' {
            self.scratch.locals.value(&mut self.text, ty)
        } else if ty == Type::METADATA {
            let value = self.text.metadata_value()?;
            Ok(metadata_argument(self.text.module, &mut self.body.consts, value))
        } else {
            self.text.constant(ty, &mut self.body.consts).map(Value::from)
        }
    }

    pub fn typed_value(&mut self) -> Result<Value> {
        let ty = self.text.ty()?;
        self.value(ty)
    }

    fn debug_record(&mut self) -> Result<()> {
        self.text.offset += 1;
        let Some(kind) = self.text.keyword(RecordKind::from_name) else { bail!("unknown kind of debug record") };
        let mut record = self.record_operands(kind)?;
        self.text.expect(b',')?;
        record.loc = self.location()?;
        self.scratch.records.push(record);
        self.text.expect(b')')
    }

    /// The rest of a call to `llvm.dbg.*`, from its `(`.
    pub fn debug_call(&mut self, kind: RecordKind) -> Result<()> {
        let mut record = self.record_operands(kind)?;
        self.text.expect(b')')?;
        self.text.function_attrs(&mut self.scratch.attr_set)?;
        while self.text.eat_comma_if(|after| after.peek() == b'!') {
            if self.text.eat_word("!dbg") { record.loc = self.location()? } else { _ = self.text.attachment()? }
        }
        self.scratch.records.extend(Some(record).filter(|record| !record.loc.is_none()));
        Ok(())
    }

    /// What a record and the call that it replaced have in common. In the call, each operand starts with `metadata`.
    fn record_operands(&mut self, kind: RecordKind) -> Result<DebugRecord> {
        let next =
            |parser: &mut Self, separator| parser.text.expect(separator).map(|()| _ = parser.text.eat_word("metadata"));
        next(self, b'(')?;
        if kind == RecordKind::Label {
            return Ok(DebugRecord::new(kind, self.text.node()?, Loc::NONE));
        }
        let (values, is_list) = self.debug_values()?;
        next(self, b',')?;
        let mut record = DebugRecord::new(kind, self.text.node()?, Loc::NONE);
        next(self, b',')?;
        (record.values, record.is_list, record.expression) = (values, is_list, self.debug_expression()?);
        if kind == RecordKind::Assign {
            next(self, b',')?;
            record.assign_id = Some(self.text.node()?);
            next(self, b',')?;
            record.address = self.debug_values()?.0;
            next(self, b',')?;
            record.address_expression = self.debug_expression()?;
        }
        Ok(record)
    }

    /// One value, a `DIArgList` of them, or an empty node for none. Tells whether it is a list.
    fn debug_values(&mut self) -> Result<(Span, bool)> {
        self.scratch.debug_values.clear();
        let is_list = self.text.eat_word("!DIArgList");
        if is_list {
            let mut first = true;
            self.text.expect(b'(')?;
            while self.text.next_in_list(b')', &mut first)? {
                self.typed_value().map(|value| self.scratch.debug_values.push(value))?;
            }
        } else if self.text.peek() == b'!' {
            self.text.node()?;
        } else {
            self.typed_value().map(|value| self.scratch.debug_values.push(value))?;
        }
        Ok((self.body.add_debug_values(&self.scratch.debug_values), is_list))
    }

    fn debug_expression(&mut self) -> Result<Span> {
        self.text.debug_expression(&mut self.scratch.operations)?;
        Ok(self.body.add_expression(&self.scratch.operations))
    }
}
