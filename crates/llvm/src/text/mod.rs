//! The reader of LLVM's text.
//!
//! Text refers forwards freely: attribute groups and metadata follow the code that uses them. So the input is first
//! split into its top-level statements ([`index`]), skipping bodies and metadata at the speed of `memchr`. Then the
//! globals are parsed ([`global`]). Bodies ([`body`]) and metadata nodes ([`metadata`]) are parsed when asked for.
//!
//! There is no token stream: each [`Parser`] method looks at the bytes under a [`Cursor`].

mod attrs;
mod body;
mod call;
mod constant;
mod cursor;
mod global;
mod index;
mod inst;
mod locals;
mod metadata;
mod types;

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use cursor::Cursor;
pub use cursor::is_word_byte;
use index::Index;
use sieve_ir::limits::MAX_NESTING;
use sieve_ir::{Body, Global, Md, MdNode, Module, Result, Source};

use crate::assemble::too_deep;
use crate::{Input, ReadOptions};

pub fn open(input: Input, options: &ReadOptions) -> Result<Module> {
    let text = (*input).as_ref();
    let mut module = Module::default();
    let (mut index, statements) = Index::build(text, &mut module)?;
    index.keep_names = options.keep_names;
    options.choose_layout(&mut module);
    global::read_statements(text, &statements, &mut index, &mut module)?;
    module.source = Some(Arc::new(Text { input, index }));
    Ok(module)
}

struct Text {
    input: Input,
    index: Index,
}

impl Text {
    fn parser<'a>(&'a self, module: &'a Module, offset: usize) -> Parser<'a> {
        Parser::new((*self.input).as_ref(), offset, &self.index, module)
    }
}

impl Source for Text {
    fn read_body(&self, module: &Module, function: Global, body: &mut Body) -> Result<()> {
        let parser = self.parser(module, self.index.definitions[function].parameters);
        body.with_scratch(|body, scratch| body::read(parser, function, body, scratch))
    }

    fn read_node(&self, module: &Module, node: Md) -> Result<MdNode> {
        self.parser(module, self.index.node_offset(node)?).located(Parser::node_definition)
    }

    fn text(&self) -> Option<&[u8]> {
        Some((*self.input).as_ref())
    }
}

/// A cursor that knows what the module's names mean.
#[derive(Clone)]
struct Parser<'a> {
    cursor: Cursor<'a>,
    index: &'a Index,
    module: &'a Module,
    depth: u32,
}

impl<'a> Parser<'a> {
    fn new(text: &'a [u8], offset: usize, index: &'a Index, module: &'a Module) -> Self {
        Self { cursor: Cursor::new(text, offset), index, module, depth: 0 }
    }

    /// A parser for another part of the text.
    fn at(&self, offset: usize) -> Self {
        Self { cursor: Cursor::new(self.text, offset), ..self.clone() }
    }

    /// Runs `parse`, and places an error that has no place at where it started.
    #[inline]
    fn located<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let start = self.offset;
        parse(self).map_err(|error| error.at(start))
    }

    /// Runs `parse` one level deeper. Every recursion goes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(too_deep().at(self.offset));
        }
        self.depth += 1;
        let result = self.located(parse);
        self.depth -= 1;
        result
    }

    /// Parses `item, item, ... close`.
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut first = true;
        while self.next_in_list(close, &mut first)? {
            item(self)?;
        }
        Ok(())
    }

    /// Parses `(inner)`.
    fn parenthesised<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(b'(')?;
        let result = inner(self)?;
        self.expect(b')').map(|()| result)
    }
}

impl<'a> Deref for Parser<'a> {
    type Target = Cursor<'a>;

    #[inline]
    fn deref(&self) -> &Cursor<'a> {
        &self.cursor
    }
}

impl DerefMut for Parser<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.cursor
    }
}
