//! Tables that grow through a shared reference, so that threads reading bodies can add to one module.
//!
//! Looking an id up takes no lock. Interning takes one, so the readers cache what they intern.

use std::borrow::{Borrow, Cow};
use std::hash::{BuildHasher, Hash};
use std::ops::Index;
use std::sync::{Mutex, PoisonError};

use hashbrown::{DefaultHashBuilder, HashTable};

pub(crate) struct Interner<T> {
    items: boxcar::Vec<T>,
    ids: Mutex<HashTable<(u64, u32)>>,
    hasher: DefaultHashBuilder,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: boxcar::Vec::new(), ids: Mutex::default(), hasher: DefaultHashBuilder::default() }
    }
}

impl<T> Interner<T> {
    pub fn intern<K: Hash + Eq + ?Sized>(&self, key: &K, make: impl FnOnce() -> T) -> u32
    where
        T: Borrow<K>,
    {
        let hash = self.hasher.hash_one(key);
        let mut ids = self.ids.lock().unwrap_or_else(PoisonError::into_inner);
        let entry = ids.entry(hash, |&(_, id)| self.get(id).borrow() == key, |&(hash, _)| hash);
        entry.or_insert_with(|| (hash, self.items.push(make()) as u32)).get().1
    }

    #[inline]
    pub fn get(&self, id: u32) -> &T {
        &self.items[id as usize]
    }
}

/// An interned string of bytes: an intrinsic's name, a section, a string attribute.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(u32);
cranelift_entity::entity_impl!(Name);

impl Name {
    pub const EMPTY: Self = Self(0);

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }
}

/// The strings of a module. `names[name]` gives the bytes.
pub struct Names(Interner<Box<[u8]>>);

impl Default for Names {
    fn default() -> Self {
        let names = Self(Interner::default());
        names.intern("");
        names
    }
}

impl Names {
    pub fn intern(&self, text: impl AsRef<[u8]>) -> Name {
        let text = text.as_ref();
        Name(self.0.intern(text, || text.into()))
    }

    /// The name as text, for messages and for names that are known to be ASCII.
    pub fn text(&self, name: Name) -> Cow<'_, str> {
        String::from_utf8_lossy(&self[name])
    }
}

impl Index<Name> for Names {
    type Output = [u8];

    fn index(&self, name: Name) -> &[u8] {
        self.0.get(name.0)
    }
}
