//! A function's blocks, the names of its values, and its debug records.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use hashbrown::HashSet;
use sieve_ir::*;

use super::{Printer, write_name};

/// How each value and block is spelled after its `%`: by its name, made unique, or else by the next number.
#[derive(Default)]
pub struct Labels {
    text: Vec<u8>,
    values: SecondaryMap<Value, Range<u32>>,
    blocks: SecondaryMap<Block, Range<u32>>,
}

impl Labels {
    pub fn new(body: &Body) -> Self {
        let mut labels = Self::default();
        let (mut taken, mut next_number, mut next_suffix) = (HashSet::<std::borrow::Cow<[u8]>>::new(), 0u32, 0u32);
        let mut spell = |name| {
            let (name, start): (&[u8], _) = (name, labels.text.len() as u32);
            if name.is_empty() {
                labels.text.extend_from_slice(itoa::Buffer::new().format(next_number).as_bytes());
                next_number += 1;
            } else {
                let mut unique = std::borrow::Cow::Borrowed(name);
                while !taken.insert(unique.clone()) {
                    next_suffix += 1;
                    unique = [name, format!(".{next_suffix}").as_bytes()].concat().into();
                }
                write_name(&mut labels.text, &unique);
            }
            start..labels.text.len() as u32
        };
        for argument in (0..body.params.len() as u32).map(Value::arg) {
            labels.values[argument] = spell(body.names.value(argument));
        }
        for &block in body.blocks() {
            labels.blocks[block] = spell(body.names.block(block));
            for value in body.insts(block).filter(|&inst| !body[inst].ty.is_void()).map(Value::from) {
                labels.values[value] = spell(body.names.value(value));
            }
        }
        labels
    }

    fn get(&self, span: &Range<u32>) -> &[u8] {
        &self.text[span.start as usize..span.end as usize]
    }

    /// Empty for a value that has been removed.
    pub fn value(&self, value: Value) -> &[u8] {
        self.get(&self.values[value])
    }

    pub fn block(&self, block: Block) -> &[u8] {
        self.get(&self.blocks[block])
    }
}

/// The function being printed.
#[derive(Clone, Copy)]
pub struct Code<'a> {
    pub body: &'a Body,
    pub labels: &'a Labels,
}

impl Printer<'_> {
    pub fn blocks(&mut self, body: &Body, labels: &Labels) -> &mut Self {
        let code = Code { body, labels };
        for &block in body.blocks() {
            if block != body.entry() || !body.names.block(block).is_empty() {
                self.put_if(block != body.entry(), "\n").put(labels.block(block)).put(":\n");
            }
            for inst in body.insts(block) {
                body.records_before(inst).for_each(|record| self.debug_record(code, body.record(record)));
                self.put("  ");
                if !body[inst].ty.is_void() {
                    self.value(code, inst.into()).put(" = ");
                }
                self.instruction(code, inst);
                if let Some(location) = body.location(body[inst].loc) {
                    self.put(", !dbg ").location(location);
                }
                self.attachments(body.attachments(inst), ", ").put("\n");
            }
        }
        self
    }

    /// A value that has been removed is poison: debug records may still mention one.
    pub fn value(&mut self, code: Code, value: Value) -> &mut Self {
        match (value.as_const(), code.labels.value(value)) {
            (Some(constant), _) => self.constant(&code.body.consts, constant),
            (_, []) => self.put("poison"),
            (_, label) => self.put("%").put(label),
        }
    }

    pub fn typed_value(&mut self, code: Code, value: Value) -> &mut Self {
        self.ty(code.body.type_of(value)).put(" ").value(code, value)
    }

    pub fn typed_values(&mut self, code: Code, values: &[Value]) -> &mut Self {
        self.list(values, |printer, &value| printer.typed_value(code, value))
    }

    fn debug_record(&mut self, code: Code, record: &DebugRecord) {
        let Some(location) = code.body.location(record.loc) else { return };
        self.put("    #").put(record.kind.name()).put("(");
        if record.kind == RecordKind::Label {
            self.node(record.variable);
        } else {
            self.debug_values(code, record.values, record.is_list).put(", ").node(record.variable).put(", ");
            self.debug_expression(code.body.expression(record.expression));
        }
        if let Some(assign_id) = record.assign_id {
            self.put(", ").node(assign_id).put(", ").debug_values(code, record.address, false).put(", ");
            self.debug_expression(code.body.expression(record.address_expression));
        }
        self.put(", ").location(location).put(")\n");
    }

    fn debug_values(&mut self, code: Code, values: Span, is_list: bool) -> &mut Self {
        match code.body.debug_values(values) {
            values if is_list => self.put("!DIArgList(").typed_values(code, values).put(")"),
            [] => self.put("!{}"),
            values => self.typed_values(code, values),
        }
    }
}
