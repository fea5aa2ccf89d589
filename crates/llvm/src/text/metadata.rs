//! Metadata nodes, and the locations and expressions that a body keeps for itself.

use sieve_ir::*;

use super::Parser;
use crate::assemble::{NodeParts, metadata_constant};
use crate::{bail, dwarf, show};

impl Parser<'_> {
    /// A reference to a node, or a node written in place.
    #[inline]
    pub fn node(&mut self) -> Result<Md> {
        if !self.at_node_number() {
            return self.nested(Self::node_definition).map(|node| self.module.metadata.add(node));
        }
        let start = self.cursor;
        self.offset += 1;
        let number = self.number()?;
        self.index.find_node(number).ok_or_else(|| start.error(format!("use of undefined metadata '!{number}'")))
    }

    #[inline]
    fn at_node_number(&self) -> bool {
        self.peek() == b'!' && self.byte(1).is_ascii_digit()
    }

    /// Runs `parse` on the text of the node here, whether that is in place or elsewhere.
    #[inline]
    fn in_node<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if !self.at_node_number() {
            return self.located(parse);
        }
        let node = self.node()?;
        self.at(self.index.node_offset(node)?).located(parse)
    }

    /// `!name !node`.
    pub fn attachment(&mut self) -> Result<(AttachmentKind, Md)> {
        let kind = AttachmentKind::from_name(&self.metadata_name(), &self.module.names);
        Ok((kind, self.node()?))
    }

    pub fn named_metadata(&mut self) -> Result<(Box<[u8]>, Vec<Md>)> {
        let name = self.metadata_name();
        let mut nodes = Vec::new();
        b"=!{".iter().try_for_each(|&byte| self.expect(byte))?;
        self.list(b'}', |parser| parser.node().map(|node| nodes.push(node)))?;
        Ok((name.into(), nodes))
    }

    pub fn node_definition(&mut self) -> Result<MdNode> {
        let distinct = self.eat_word("distinct");
        self.expect(b'!')?;
        let mut node = NodeParts::default();
        let NodeParts { fields, operands } = &mut node;
        let name = self.take_word();
        let Some(kind) = MdKind::from_name(name).filter(|&kind| kind != MdKind::Value) else {
            bail!("unknown kind of metadata '!{}'", show(name));
        };
        match kind {
            MdKind::Tuple => {
                self.expect(b'{')?;
                self.list(b'}', |parser| parser.metadata_value().map(|value| operands.push(value)))?;
            }
            MdKind::Expression => self.operations(|operation| operands.push(MdValue::Unsigned(operation)))?,
            _ => {
                self.fields(|parser, field| {
                    fields.push(field);
                    parser.field_value().map(|value| operands.push(value))
                })?;
                add_defaults(kind, &mut node);
            }
        }
        Ok(node.finish(kind, distinct))
    }

    /// A tuple's operand, or what follows the word `metadata`.
    pub fn metadata_value(&mut self) -> Result<MdValue> {
        if self.peek() == b'!' && self.byte(1) == b'"' {
            self.offset += 1;
            return Ok(MdValue::String(self.string()?.into()));
        }
        if self.peek() == b'!' || self.at_word("distinct") {
            return self.node().map(MdValue::Node);
        }
        if self.eat_word("null") {
            return Ok(MdValue::Null);
        }
        let ty = self.ty()?;
        if ty.is_int() && matches!(self.peek(), b'0'..=b'9' | b'-') {
            return self.int_literal(ty.lane_bits()).map(MdValue::Int);
        }
        let mut pool = ConstPool::default();
        self.constant(ty, &mut pool).map(|constant| metadata_constant(&pool, constant))
    }

    /// Parses `(name: value, ...)`, leaving each value to `value`.
    #[inline]
    fn fields(&mut self, mut value: impl FnMut(&mut Self, Field) -> Result<()>) -> Result<()> {
        self.expect(b'(')?;
        self.list(b')', |parser| {
            let name = parser.word();
            let field =
                Field::from_name(name).ok_or_else(|| parser.error(format!("unknown field '{}'", show(name))))?;
            parser.advance(name.len());
            parser.expect(b':')?;
            value(parser, field)
        })
    }

    fn field_value(&mut self) -> Result<MdValue> {
        match self.peek() {
            b'"' => Ok(MdValue::String(self.string()?.into())),
            b'-' | b'0'..=b'9' if self.digits().is_none() => {
                let value = self.int_literal(129)?;
                Ok(value.to_i64().map_or(MdValue::Int(value), MdValue::Signed))
            }
            b'A'..=b'Z' | b'0'..=b'9' => {
                let mut all = self.symbolic_number()?;
                while self.eat(b'|') {
                    all |= self.symbolic_number()?;
                }
                Ok(MdValue::Unsigned(all))
            }
            _ if self.eat_word("true") => Ok(MdValue::Unsigned(1)),
            _ if self.eat_word("false") => Ok(MdValue::Unsigned(0)),
            _ => self.metadata_value(),
        }
    }

    fn symbolic_number(&mut self) -> Result<u64> {
        if self.peek().is_ascii_digit() {
            return self.number();
        }
        self.keyword(dwarf::number).ok_or_else(|| self.error(format!("unknown constant '{}'", show(self.word()))))
    }

    fn operations(&mut self, mut each: impl FnMut(u64)) -> Result<()> {
        self.expect(b'(')?;
        self.list(b')', |parser| parser.symbolic_number().map(&mut each))
    }

    /// Replaces `operations` with those of a `DIExpression`.
    pub fn debug_expression(&mut self, operations: &mut Vec<u64>) -> Result<()> {
        operations.clear();
        self.in_node(|parser| {
            parser.expect_word("!DIExpression")?;
            parser.operations(|operation| operations.push(operation))
        })
    }

    pub fn location(&mut self) -> Result<Location> {
        self.in_node(|parser| match parser.printed_location() {
            Some(location) => Ok(location),
            None => {
                parser.node_definition()?.as_location().ok_or_else(|| Error::new("expected a DILocation with a scope"))
            }
        })
    }

    /// A location exactly as LLVM prints it, read without making a node: nearly every instruction has one of its own.
    #[inline]
    fn printed_location(&mut self) -> Option<Location> {
        let mut cursor = self.cursor;
        let line = cursor.number_after(b"!DILocation(line: ")?;
        let column = cursor.number_after(b", column: ").unwrap_or(0) as u16;
        let scope = self.index.find_node(cursor.number_after(b", scope: !")?)?;
        let inlined_at =
            cursor.number_after(b", inlinedAt: !").map_or(Some(None), |call| self.index.find_node(call).map(Some))?;
        let atom_group = cursor.number_after(b", atomGroup: ").unwrap_or(0);
        let atom_rank = cursor.number_after(b", atomRank: ").unwrap_or(0) as u8;
        cursor.eat(b')').then(|| self.cursor = cursor)?;
        Some(Location { line, column, scope, inlined_at, implicit: false, atom_group, atom_rank })
    }
}

/// Adds the fields that text leaves out although they are not zero, so that a node is the same from text and bitcode.
fn add_defaults(kind: MdKind, NodeParts { fields, operands }: &mut NodeParts) {
    let tag = |tag: gimli::DwTag| (Field::Tag, tag.0.into());
    let (field, value) = match kind {
        MdKind::BasicType | MdKind::FixedPointType => tag(gimli::DW_TAG_base_type),
        MdKind::StringType => tag(gimli::DW_TAG_string_type),
        MdKind::TemplateValueParameter => tag(gimli::DW_TAG_template_value_parameter),
        MdKind::MacroFile => (Field::Type, 3),
        MdKind::GlobalVariable => (Field::IsDefinition, 1),
        MdKind::CompileUnit => (Field::SplitDebugInlining, 1),
        MdKind::Subprogram if !fields.contains(&Field::SpFlags) => {
            let mut take = |field, default| match fields.iter().position(|&found| found == field) {
                Some(index) => (fields.remove(index), operands.remove(index)).1.as_u64().unwrap_or(default),
                None => default,
            };
            let separate = [
                (Field::Virtuality, 0, 0),
                (Field::IsLocal, 2, 0),
                (Field::IsDefinition, 3, 1),
                (Field::IsOptimized, 4, 0),
            ];
            (
                Field::SpFlags,
                separate.into_iter().fold(0, |flags, (field, bit, default)| flags | take(field, default) << bit),
            )
        }
        _ => return,
    };
    if !fields.contains(&field) {
        fields.push(field);
        operands.push(MdValue::Unsigned(value));
    }
}
