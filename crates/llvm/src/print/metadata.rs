//! Metadata. A node is numbered when it is first mentioned, and defined when the queue of numbered nodes reaches it.

use sieve_ir::*;

use super::{Printer, write_escaped};
use crate::dwarf::Vocabulary;
use crate::text::is_word_byte;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Numbered {
    Node(Md),
    Location(Location),
}

impl Printer<'_> {
    fn reference(&mut self, node: Numbered) -> &mut Self {
        let number = self.nodes.number(node);
        self.put("!").number(number)
    }

    pub fn location(&mut self, location: &Location) -> &mut Self {
        self.reference(Numbered::Location(*location))
    }

    pub fn node(&mut self, id: Md) -> &mut Self {
        let node = &self.module[id];
        match node.kind {
            MdKind::Value => self.operand(node.operand(0)),
            MdKind::Expression => {
                self.debug_expression(&node.operands.iter().filter_map(MdValue::as_u64).collect::<Vec<_>>())
            }
            _ => self.reference(Numbered::Node(id)),
        }
    }

    /// Each after `separator`.
    pub fn attachments(&mut self, attachments: &[(AttachmentKind, Md)], separator: &str) -> &mut Self {
        let names = &self.module.names;
        attachments.iter().fold(self, |printer, &(kind, node)| {
            printer.put(separator).metadata_name(kind.name(names)).put(" ").node(node)
        })
    }

    fn metadata_name(&mut self, name: &[u8]) -> &mut Self {
        write_escaped(&mut self.put("!").out, name, |index, byte| {
            is_word_byte(byte) && (index > 0 || !byte.is_ascii_digit())
        });
        self
    }

    pub fn metadata_definitions(&mut self) {
        let module = self.module;
        if !module.metadata.named.is_empty() {
            self.paragraph();
        }
        for (name, nodes) in &module.metadata.named {
            self.metadata_name(name).put(" = !{").list(nodes, |printer, &node| printer.node(node)).put("}\n");
        }
        if !self.nodes.items.is_empty() {
            self.paragraph();
        }
        let mut next = 0;
        while let Some(&node) = self.nodes.items.get(next) {
            self.put("!").number(next).put(" = ");
            match node {
                Numbered::Node(id) => self.definition(&module[id]),
                Numbered::Location(location) => self.location_definition(&location),
            };
            self.put("\n");
            next += 1;
        }
    }

    fn definition(&mut self, node: &MdNode) -> &mut Self {
        self.put_if(node.distinct, "distinct ").put("!").put(node.kind.name());
        if node.kind == MdKind::Tuple {
            return self.put("{").list(&node.operands, Self::operand).put("}");
        }
        self.put("(").list(node.fields.iter().zip(&node.operands), |printer, (&field, value)| {
            printer.put(field.name()).put(": ").field(node.kind, field, value)
        });
        self.put(")")
    }

    fn location_definition(&mut self, location: &Location) -> &mut Self {
        self.put("!DILocation(line: ").number(location.line).put(", column: ").number(location.column);
        self.put(", scope: ").node(location.scope);
        if let Some(call) = location.inlined_at {
            self.put(", inlinedAt: ").node(call);
        }
        if location.atom_group != 0 || location.atom_rank != 0 {
            self.put(", atomGroup: ").number(location.atom_group).put(", atomRank: ").number(location.atom_rank);
        }
        self.put_if(location.implicit, ", isImplicitCode: true").put(")")
    }

    fn operand(&mut self, value: &MdValue) -> &mut Self {
        match value {
            MdValue::Null => self.put("null"),
            MdValue::Node(node) => self.node(*node),
            MdValue::String(text) => self.put("!").string(text),
            MdValue::Unsigned(number) => self.number(*number),
            MdValue::Signed(number) => self.number(*number),
            MdValue::Int(value) => self.put("i").number(value.bits()).put(" ").int(value),
            MdValue::Global(global) => {
                self.ty(Type::pointer(self.module[*global].address_space)).put(" ").global(*global)
            }
            MdValue::Const(pool, constant) => self.typed_constant(pool, *constant),
        }
    }

    fn field(&mut self, kind: MdKind, field: Field, value: &MdValue) -> &mut Self {
        // In these a string is one kind of metadata among others, so it keeps its `!`.
        let is_any_metadata =
            field == Field::ExtraData || (kind == MdKind::TemplateValueParameter && field == Field::Value);
        match (value, Vocabulary::of_field(kind, field)) {
            (MdValue::String(text), _) if !is_any_metadata => self.string(text),
            (MdValue::Int(value), _) if matches!(kind, MdKind::Enumerator | MdKind::FixedPointType) => self.int(value),
            (MdValue::Unsigned(number), Some(vocabulary)) => self.put(&*vocabulary.spell(*number)),
            (MdValue::Unsigned(number), _) if is_boolean(field) => {
                self.put(if *number == 0 { "false" } else { "true" })
            }
            _ => self.operand(value),
        }
    }

    pub fn debug_expression(&mut self, mut operations: &[u64]) -> &mut Self {
        self.put("!DIExpression(");
        while let Some(&operation) = operations.split_off_first() {
            self.put(&*Vocabulary::Operation.spell(operation));
            let arguments = operations.split_off(..argument_count(operation).min(operations.len())).unwrap_or_default();
            for (index, &argument) in arguments.iter().enumerate() {
                self.put(", ");
                if operation == CONVERT && index == 1 {
                    self.put(&*Vocabulary::Encoding.spell(argument))
                } else {
                    self.number(argument)
                };
            }
            self.put_if(!operations.is_empty(), ", ");
        }
        self.put(")")
    }
}

const CONVERT: u64 = 0x1001;

/// How many numbers follow a `DW_OP_*`. It only decides which numbers are printed by name.
fn argument_count(operation: u64) -> usize {
    match operation {
        0x1000 | CONVERT | 0x1006 | 0x1007 | 0x92 => 2,
        0x10 | 0x11 | 0x23 | 0x70..=0x90 | 0x94 | 0x1002 | 0x1003 | 0x1005 => 1,
        _ => 0,
    }
}

fn is_boolean(field: Field) -> bool {
    use Field::*;
    field.name().starts_with("is")
        || matches!(
            field,
            DebugInfoForProfiling
                | Defaulted
                | ExportSymbols
                | KeyInstructions
                | PtrAuthAuthenticatesNullValues
                | PtrAuthIsAddressDiscriminated
                | PtrAuthIsaPointer
                | RangesBaseAddress
                | SplitDebugInlining
        )
}
