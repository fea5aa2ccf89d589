//! A module: its globals, and the tables that its functions share.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::attrs::AttrSets;
use crate::{
    Attrs, Body, Comdat, ComdatData, Const, ConstPool, DataLayout, Error, Function, FunctionBody, Global, GlobalData,
    GlobalKind, Md, MdNode, Metadata, Names, Result, Signature, Type, Types, Variable,
};

/// The input that a module was read from, which still holds its bodies and metadata.
pub trait Source: Send + Sync {
    /// Fills an empty `body` with that of a function that is [`FunctionBody::Unread`].
    fn read_body(&self, module: &Module, function: Global, body: &mut Body) -> Result<()>;

    /// Reads a node that [`Metadata::reserve`] left empty.
    fn read_node(&self, module: &Module, node: Md) -> Result<MdNode>;

    /// The whole input, if it is text.
    fn text(&self) -> Option<&[u8]>;
}

/// Indexed by [`Global`], [`Attrs`] and [`Md`].
#[derive(Default)]
pub struct Module {
    pub source_filename: Vec<u8>,
    /// Empty if the module names no target.
    pub triple: String,
    pub layout: DataLayout,
    /// Module-level assembly, each line ending in a newline.
    pub asm: Vec<u8>,
    pub types: Types,
    pub names: Names,
    /// Initialisers, aliasees and personalities.
    pub consts: ConstPool,
    pub comdats: PrimaryMap<Comdat, ComdatData>,
    pub metadata: Metadata,
    pub source: Option<Arc<dyn Source>>,
    pub(crate) attrs: AttrSets,
    globals: PrimaryMap<Global, GlobalData>,
    by_name: HashTable<(u64, Global)>,
    hasher: DefaultHashBuilder,
}

impl Module {
    /// Adds a global, unless another has its name.
    pub fn add_global(&mut self, data: GlobalData) -> Result<Global> {
        if !data.name.is_empty() {
            let hash = self.hasher.hash_one(&*data.name);
            if self.find_hashed(hash, &data.name).is_some() {
                return Err(Error::new(format!("redefinition of '@{}'", data.display_name())));
            }
            self.by_name.insert_unique(hash, (hash, self.globals.next_key()), |&(hash, _)| hash);
        }
        Ok(self.globals.push(data))
    }

    /// Declares an external function. [`Self::set_body`] makes it a definition.
    pub fn add_function(&mut self, name: impl AsRef<[u8]>, result: Type, params: &[Type]) -> Result<Global> {
        let function = Function {
            signature: Signature { result, params: params.into(), variadic: false },
            param_attrs: vec![Attrs::NONE; params.len()].into(),
            ..Function::default()
        };
        self.add_global(GlobalData::new(
            name,
            self.types.function(result, params, false),
            GlobalKind::Function(function),
        ))
    }

    /// Defines a variable whose initialiser is in [`Self::consts`].
    pub fn add_variable(&mut self, name: impl AsRef<[u8]>, init: Const) -> Result<Global> {
        let variable = Variable { init: Some(init), ..Variable::default() };
        self.add_global(GlobalData::new(name, self.consts.type_of(init), GlobalKind::Variable(variable)))
    }

    #[inline]
    pub fn find_global(&self, name: impl AsRef<[u8]>) -> Option<Global> {
        self.find_hashed(self.hasher.hash_one(name.as_ref()), name.as_ref())
    }

    #[inline]
    fn find_hashed(&self, hash: u64, name: &[u8]) -> Option<Global> {
        let same = |&(old, global): &(u64, Global)| old == hash && *self.globals[global].name == *name;
        self.by_name.find(hash, same).map(|&(_, global)| global)
    }

    pub fn global_count(&self) -> usize {
        self.globals.len()
    }

    pub fn globals(&self) -> impl Iterator<Item = (Global, &GlobalData)> {
        self.globals.iter()
    }

    /// The functions that have a body, `available_externally` ones included.
    pub fn definitions(&self) -> impl Iterator<Item = Global> {
        self.globals().filter(|(_, data)| data.as_function().is_some() && !data.is_declaration()).map(|(id, _)| id)
    }

    /// A global that is known to be a function.
    #[inline]
    pub fn function(&self, function: Global) -> &Function {
        self[function].as_function().expect("the global is a function")
    }

    /// Replaces what `body` holds with the code of `function`. It is not verified.
    pub fn read_body(&self, function: Global, body: &mut Body) -> Result<()> {
        match (&self.function(function).body, &self.source) {
            (FunctionBody::InMemory(stored), _) => {
                body.clone_from(stored);
                Ok(())
            }
            (FunctionBody::Unread { .. }, Some(source)) => {
                body.clear();
                body.params.extend_from_slice(&self.function(function).signature.params);
                source.read_body(self, function, body)
            }
            _ => Err(Error::new(format!("'@{}' has no body", self[function].display_name()))),
        }
    }

    /// Makes `body` the code of `function`.
    pub fn set_body(&mut self, function: Global, body: Body) {
        self[function].as_function_mut().expect("the global is a function").body = FunctionBody::InMemory(body.into());
    }

    /// The input, if it was text: what an [`Error::offset`] points into.
    pub fn source_text(&self) -> Option<&[u8]> {
        self.source.as_ref()?.text()
    }
}

impl Index<Global> for Module {
    type Output = GlobalData;

    #[inline]
    fn index(&self, global: Global) -> &GlobalData {
        &self.globals[global]
    }
}

/// The name must not change.
impl IndexMut<Global> for Module {
    fn index_mut(&mut self, global: Global) -> &mut GlobalData {
        &mut self.globals[global]
    }
}
