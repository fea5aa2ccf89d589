//! The tree of lexical blocks and inlined calls that a function's instructions lie in.

use hashbrown::HashMap;
use sieve_ir::{Field, Location, Md, MdKind, Module};

use super::{Extent, MAX_DEPTH};

/// A block or a subprogram, and the location of the call through which it was inlined.
pub type Key = (Md, Option<Md>);

pub struct Scope {
    pub node: Md,
    pub inlined_at: Option<Md>,
    pub parent: usize,
    pub extents: Vec<Extent>,
}

pub struct Scopes<'a> {
    module: &'a Module,
    pub list: Vec<Scope>,
    known: HashMap<Key, usize>,
    path: Vec<Key>,
}

/// A `DILexicalBlockFile` only changes the file, and is no scope of its own.
pub fn without_file_changes(module: &Module, mut scope: Md) -> Md {
    for _ in 0..MAX_DEPTH {
        let node = &module[scope];
        match node.node(Field::Scope).filter(|_| node.kind == MdKind::LexicalBlockFile) {
            Some(outer) => scope = outer,
            None => break,
        }
    }
    scope
}

impl<'a> Scopes<'a> {
    pub fn new(module: &'a Module, subprogram: Md) -> Self {
        let root = Scope { node: subprogram, inlined_at: None, parent: 0, extents: Vec::new() };
        Scopes { module, list: vec![root], known: HashMap::from([((subprogram, None), 0)]), path: Vec::new() }
    }

    fn key(&self, scope: Md, inlined_at: Option<Md>) -> Key {
        (without_file_changes(self.module, scope), inlined_at)
    }

    /// None if no instruction lies in it.
    pub fn find(&self, scope: Md, inlined_at: Option<Md>) -> Option<usize> {
        self.known.get(&self.key(scope, inlined_at)).copied().filter(|&index| !self.list[index].extents.is_empty())
    }

    /// The index of a location's scope. One that does not lie within the function counts as the function's own.
    pub fn add(&mut self, location: &Location) -> usize {
        let mut key = self.key(location.scope, location.inlined_at);
        self.path.clear();
        let mut parent = loop {
            if let Some(&index) = self.known.get(&key) {
                break index;
            }
            self.path.push(key);
            let node = &self.module[key.0];
            let outer = match node.kind {
                MdKind::LexicalBlock => node.node(Field::Scope).map(|scope| self.key(scope, key.1)),
                MdKind::Subprogram => key
                    .1
                    .and_then(|call| self.module[call].as_location())
                    .map(|call| self.key(call.scope, call.inlined_at)),
                _ => None,
            };
            let Some(outer) = outer.filter(|_| self.path.len() < MAX_DEPTH) else { return 0 };
            key = outer;
        };
        for &(node, inlined_at) in self.path.iter().rev() {
            self.list.push(Scope { node, inlined_at, parent, extents: Vec::new() });
            parent = self.list.len() - 1;
            self.known.insert((node, inlined_at), parent);
        }
        parent
    }

    /// Adds code to a scope and to those around it. The code must come after all that they have.
    pub fn extend(&mut self, mut index: usize, extent: Extent) {
        while index != 0 && !extent.is_empty() {
            let scope = &mut self.list[index];
            match scope.extents.last_mut().filter(|last| last.end == extent.start) {
                Some(last) => last.end = extent.end,
                None => scope.extents.push(extent.clone()),
            }
            index = scope.parent;
        }
    }

    /// Gives the function's own scope all of its code.
    pub fn covering(mut self, size: u32) -> Self {
        self.list[0].extents.push(0..size);
        self
    }
}
