//! Writes a module as text that LLVM 22 reads back to the same module.
//!
//! Attribute groups, metadata and unnamed things are numbered in the order in which the text first mentions them, so
//! the output does not depend on ids. Struct types are collected on the way, and their definitions are put in front.

mod attrs;
mod constant;
mod function;
mod global;
mod inst;
mod metadata;

use std::hash::Hash;

use hashbrown::HashMap;
use sieve_ir::*;

use crate::text::is_word_byte;

/// The whole module, with the bodies that [`Module::read_body`] gives.
pub fn print(module: &Module) -> Result<Vec<u8>> {
    let mut printer = Printer::new(module);
    printer.globals()?;
    printer.attr_groups();
    printer.metadata_definitions();
    let rest = std::mem::take(&mut printer.out);
    printer.preamble();
    printer.out.extend(rest);
    printer.error.or(module.metadata.error()).map_or(Ok(printer.out), Err)
}

/// One function with the code in `body`, without the attribute groups and metadata that it refers to.
pub fn print_function(module: &Module, function: Global, body: &Body) -> String {
    let mut printer = Printer::new(module);
    printer.function(function, Some(body));
    String::from_utf8_lossy(&printer.out).into_owned()
}

/// Numbers things in the order in which they are first met.
struct Numbering<T> {
    numbers: HashMap<T, usize>,
    items: Vec<T>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { numbers: HashMap::new(), items: Vec::new() }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn number(&mut self, item: T) -> usize {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() - 1
        })
    }
}

struct Printer<'a> {
    module: &'a Module,
    out: Vec<u8>,
    structs: Numbering<Type>,
    unnamed_structs: Numbering<Type>,
    unnamed_globals: Numbering<Global>,
    groups: Numbering<Attrs>,
    nodes: Numbering<metadata::Numbered>,
    /// The target-neutral intrinsics that are called, by name and function type.
    intrinsics: Numbering<(Vec<u8>, Type)>,
    /// The labels of the functions whose blocks have their addresses taken.
    labels: HashMap<Global, function::Labels>,
    error: Option<Error>,
}

impl<'a> Printer<'a> {
    fn new(module: &'a Module) -> Self {
        let mut unnamed_globals = Numbering::default();
        global::in_order(module)
            .filter(|(_, data)| data.name.is_empty())
            .for_each(|(id, _)| _ = unnamed_globals.number(id));
        Self {
            module,
            out: Vec::new(),
            structs: Numbering::default(),
            unnamed_structs: Numbering::default(),
            unnamed_globals,
            groups: Numbering::default(),
            nodes: Numbering::default(),
            intrinsics: Numbering::default(),
            labels: HashMap::new(),
            error: None,
        }
    }

    #[inline]
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.out.extend_from_slice(text.as_ref());
        self
    }

    fn put_if(&mut self, condition: bool, text: &str) -> &mut Self {
        self.put(if condition { text } else { "" })
    }

    /// A keyword and a space after it, or nothing if the keyword is empty.
    fn word(&mut self, word: &str) -> &mut Self {
        self.put(word).put_if(!word.is_empty(), " ")
    }

    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    /// Prints each item, with commas between them.
    fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T) -> &mut Self,
    ) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            print(self.put_if(index > 0, ", "), item);
        }
        self
    }

    fn string(&mut self, text: &[u8]) -> &mut Self {
        write_string(&mut self.out, text);
        self
    }

    fn name(&mut self, sigil: &str, name: &[u8]) -> &mut Self {
        write_name(&mut self.put(sigil).out, name);
        self
    }
}

fn write_escaped(out: &mut Vec<u8>, text: &[u8], is_plain: impl Fn(usize, u8) -> bool) {
    const HEX: &[u8] = b"0123456789ABCDEF";
    for (index, &byte) in text.iter().enumerate() {
        if is_plain(index, byte) {
            out.push(byte);
        } else {
            out.extend([b'\\', HEX[usize::from(byte >> 4)], HEX[usize::from(byte & 15)]]);
        }
    }
}

fn write_string(out: &mut Vec<u8>, text: &[u8]) {
    out.push(b'"');
    write_escaped(out, text, |_, byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\');
    out.push(b'"');
}

/// In quotes if it would not read back without them.
fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    let is_plain = name.first().is_some_and(|first| !first.is_ascii_digit())
        && name.iter().all(|&byte| is_word_byte(byte) && byte != b'$');
    if is_plain { out.extend_from_slice(name) } else { write_string(out, name) }
}
