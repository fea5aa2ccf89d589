//! The first pass: splits the text into top-level statements and notes where each name is defined.
//!
//! A statement runs until the next one starts, which is at a top-level keyword or at a name with `=` after it. Line
//! breaks mean nothing, though a metadata node that fills exactly one line is skipped faster.

use std::sync::OnceLock;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use memchr::memchr3;
use sieve_ir::*;

use super::cursor::{Cursor, Id};
use crate::assemble::{InputId, TakenBlocks};
use crate::bail;

/// What parsing any part of the text needs to know about the rest.
#[derive(Default)]
pub struct Index {
    pub input: InputId,
    pub keep_names: bool,
    pub types: HashMap<Box<[u8]>, NamedType>,
    pub numbered_globals: HashMap<u32, Global>,
    pub comdats: HashMap<Box<[u8]>, Comdat>,
    pub attr_groups: HashMap<u32, Attrs>,
    pub definitions: SecondaryMap<Global, Definition>,
    pub taken_blocks: TakenBlocks,
    /// Where each node's definition goes on after its `=`. A node's id is its place here.
    node_offsets: Vec<u32>,
    /// The ids of the nodes whose number is not their id.
    renumbered_nodes: HashMap<u32, Md>,
    /// How many nodes, from the first, have their id as their number.
    nodes_in_order: u32,
}

pub struct NamedType {
    /// Just after the word `type`.
    pub offset: usize,
    pub ty: OnceLock<Type>,
}

/// The parts of a function definition that are read with its body.
#[derive(Clone, Default)]
pub struct Definition {
    /// The `(` of the header.
    pub parameters: usize,
    /// The header's metadata attachments, or else the `{`.
    pub attachments: usize,
    /// From the `{` to the next statement.
    pub body: std::ops::Range<usize>,
    /// The block that each label names; built when a `blockaddress` asks.
    pub labels: OnceLock<Box<HashMap<Box<[u8]>, Block>>>,
}

/// In the order in which they are parsed, which is also how globals are numbered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Type,
    AttrGroup,
    Variable,
    Function,
    Alias,
    NamedMetadata,
}

/// A statement that is parsed once every name is known.
pub struct Statement<'a> {
    pub kind: Kind,
    pub span: std::ops::Range<usize>,
    pub id: Option<Id<'a>>,
    /// The last `{`, which in a definition opens the body.
    last_brace: usize,
}

impl Index {
    /// Also gives `module` its target, assembly and comdats, and a placeholder for each global.
    pub fn build<'a>(text: &'a [u8], module: &mut Module) -> Result<(Self, Vec<Statement<'a>>)> {
        let mut index = Self { input: InputId::unique(), ..Self::default() };
        let mut statements = Vec::new();
        let mut cursor = Cursor::new(text, if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 });
        while !cursor.at_end() {
            let start = cursor.offset;
            statements.extend(index.statement(&mut cursor, module).map_err(|error| error.at(start))?);
        }
        statements.sort_by_key(|statement| statement.kind);
        for statement in statements.iter().filter(|statement| (Kind::Variable..=Kind::Alias).contains(&statement.kind))
        {
            index.declare_global(statement, module).map_err(|error| error.at(statement.span.start))?;
        }
        module.metadata.reserve(index.node_offsets.len());
        Ok((index, statements))
    }

    fn statement<'a>(&mut self, cursor: &mut Cursor<'a>, module: &mut Module) -> Result<Option<Statement<'a>>> {
        let start = cursor.offset;
        let (kind, id) = match cursor.peek() {
            b'!' if cursor.byte(1).is_ascii_digit() => return self.node(cursor).map(|()| None),
            b'!' => {
                cursor.metadata_name();
                cursor.expect(b'=')?;
                (Kind::NamedMetadata, None)
            }
            b'@' => {
                let id = cursor.id(b'@')?;
                cursor.expect(b'=')?;
                (Kind::Variable, Some(id))
            }
            b'%' => {
                let id = cursor.id(b'%')?;
                cursor.expect(b'=')?;
                cursor.expect_word("type")?;
                let named = NamedType { offset: cursor.offset, ty: OnceLock::new() };
                if self.types.insert(id.key().into(), named).is_some() {
                    bail!("redefinition of type '%{id}'");
                }
                (Kind::Type, None)
            }
            b'$' => return self.comdat(cursor, module).map(|()| None),
            // The summary of a ThinLTO module says nothing about its code.
            b'^' => {
                cursor.id(b'^')?;
                cursor.expect(b'=')?;
                return skip_statement(cursor, Kind::Type, None).map(|_| None);
            }
            _ => match cursor.take_word() {
                b"define" | b"declare" => (Kind::Function, None),
                b"attributes" => {
                    cursor.id(b'#')?;
                    cursor.expect(b'=')?;
                    (Kind::AttrGroup, None)
                }
                b"uselistorder" | b"uselistorder_bb" => return skip_statement(cursor, Kind::Type, None).map(|_| None),
                word => return property(word, cursor, module).map(|()| None),
            },
        };
        let statement = skip_statement(cursor, kind, id)?;
        Ok(Some(Statement { span: start..cursor.offset, ..statement }))
    }

    fn comdat(&mut self, cursor: &mut Cursor, module: &mut Module) -> Result<()> {
        let id = cursor.id(b'$')?;
        cursor.expect(b'=')?;
        cursor.expect_word("comdat")?;
        let kind = cursor.keyword(ComdatKind::from_name).ok_or_else(|| cursor.expected("a comdat selection kind"))?;
        let comdat = module.comdats.push(ComdatData { name: id.name().into(), kind });
        if self.comdats.insert(id.key().into(), comdat).is_some() {
            bail!("redefinition of comdat '${id}'");
        }
        Ok(())
    }

    #[inline]
    fn node(&mut self, cursor: &mut Cursor) -> Result<()> {
        cursor.offset += 1;
        let number: u32 = cursor.number()?;
        cursor.expect(b'=')?;
        let id = Md::from_u32(self.node_offsets.len() as u32);
        self.node_offsets.push(cursor.offset as u32);
        if number == id.as_u32() && number == self.nodes_in_order {
            self.nodes_in_order += 1;
        } else if number < self.nodes_in_order || self.renumbered_nodes.insert(number, id).is_some() {
            bail!("redefinition of metadata '!{number}'");
        }
        // With no `=` or `@`, the line holds no other statement.
        let rest = cursor.rest();
        if let Some(end) = memchr3(b'\n', b'=', b'@', rest)
            && rest[end] == b'\n'
            && matches!(rest[..end].trim_ascii_end().last(), Some(b')' | b'}'))
            && starts_node_definition(&rest[end + 1..])
        {
            cursor.offset += end + 1;
            return Ok(());
        }
        cursor.eat_word("distinct");
        cursor.expect(b'!')?;
        cursor.take_word();
        if matches!(cursor.peek(), b'(' | b'{') { cursor.skip_item() } else { Err(cursor.expected("a metadata node")) }
    }

    fn declare_global(&mut self, statement: &Statement, module: &mut Module) -> Result<()> {
        let Some(id) = &statement.id else { bail!("expected a function name") };
        let placeholder = GlobalKind::Variable(Variable::default());
        let global = module.add_global(GlobalData::new(id.name(), Type::VOID, placeholder))?;
        if let Id::Number(number) = *id
            && self.numbered_globals.insert(number, global).is_some()
        {
            bail!("redefinition of '@{id}'");
        }
        if statement.kind == Kind::Function && statement.last_brace != 0 {
            self.definitions[global].body = statement.last_brace..statement.span.end;
        }
        Ok(())
    }

    #[inline]
    pub fn find_node(&self, number: u32) -> Option<Md> {
        if number < self.nodes_in_order {
            Some(Md::from_u32(number))
        } else {
            self.renumbered_nodes.get(&number).copied()
        }
    }

    #[inline]
    pub fn node_offset(&self, node: Md) -> Result<usize> {
        let offset = self.node_offsets.get(node.as_u32() as usize);
        offset.map(|&offset| offset as usize).ok_or_else(|| Error::new("use of undefined metadata"))
    }
}

#[inline]
fn starts_node_definition(line: &[u8]) -> bool {
    let Some(number) = line.strip_prefix(b"!") else { return false };
    number[number.iter().take_while(|byte| byte.is_ascii_digit()).count()..].starts_with(b" =")
}

/// `source_filename`, `target` or `module asm`.
fn property(word: &[u8], cursor: &mut Cursor, module: &mut Module) -> Result<()> {
    let second = cursor.take_word();
    let mut value = || cursor.expect(b'=').and_then(|()| cursor.string());
    match (word, second) {
        (b"source_filename", b"") => module.source_filename = value()?.into(),
        (b"target", b"triple") => module.triple = String::from_utf8_lossy(&value()?).into(),
        (b"target", b"datalayout") => module.layout = DataLayout::parse(&String::from_utf8_lossy(&value()?))?,
        (b"module", b"asm") => {
            module.asm.extend_from_slice(&cursor.string()?);
            if module.asm.last().is_some_and(|&last| last != b'\n') {
                module.asm.push(b'\n');
            }
        }
        _ => bail!("expected a top-level entity, such as 'define' or a global"),
    }
    Ok(())
}

/// Moves to the next statement, noting on the way a function's name and whether a variable is really an alias.
fn skip_statement<'a>(cursor: &mut Cursor<'a>, mut kind: Kind, mut id: Option<Id<'a>>) -> Result<Statement<'a>> {
    let mut last_brace = 0;
    while !cursor.at_end() {
        let item = *cursor;
        cursor.skip_item()?;
        let starts_statement = match item.peek() {
            b'@' | b'%' | b'!' | b'$' | b'^' if cursor.peek() == b'=' => true,
            b'@' if kind == Kind::Function && id.is_none() => {
                id = Some({ item }.id(b'@')?);
                false
            }
            _ if cursor.peek() == b':' => false,
            b'{' => {
                last_brace = item.offset;
                false
            }
            _ => match item.word() {
                b"define" | b"declare" | b"attributes" | b"source_filename" | b"module" => true,
                b"uselistorder" | b"uselistorder_bb" => true,
                b"target" => cursor.peek() != b'(',
                b"alias" | b"ifunc" if kind == Kind::Variable => {
                    kind = Kind::Alias;
                    false
                }
                _ => false,
            },
        };
        if starts_statement {
            *cursor = item;
            break;
        }
    }
    Ok(Statement { kind, span: 0..0, id, last_brace })
}
