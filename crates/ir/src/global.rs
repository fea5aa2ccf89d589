//! Functions, variables, aliases and ifuncs: everything that has a symbol.

use cranelift_entity::entity_impl;

use crate::keywords::keywords;
use crate::{Align, AttachmentKind, Attrs, Body, CallConv, Const, Intrinsic, Md, Name, Signature, Type};

/// Numbered variables first, then functions, then aliases and ifuncs, each in the order of the input.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Global(u32);
entity_impl!(Global, "global");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Comdat(u32);
entity_impl!(Comdat, "comdat");

keywords! {
    #[derive(Default)]
    Linkage {
        #[default]
        External = "external",
        Private = "private",
        Internal = "internal",
        AvailableExternally = "available_externally",
        LinkOnce = "linkonce",
        LinkOnceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Common = "common",
        Appending = "appending",
        ExternWeak = "extern_weak",
    }
}

impl Linkage {
    /// Invisible outside the object.
    pub const fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Internal)
    }

    /// The symbol has weak binding.
    pub const fn is_weak(self) -> bool {
        matches!(self, Self::LinkOnce | Self::LinkOnceOdr | Self::Weak | Self::WeakOdr | Self::ExternWeak)
    }

    /// The linker may choose a definition that behaves differently.
    pub const fn is_interposable(self) -> bool {
        matches!(self, Self::LinkOnce | Self::Weak | Self::Common | Self::ExternWeak)
    }
}

keywords! {
    #[derive(Default)]
    Visibility {
        #[default]
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

keywords! {
    #[derive(Default)]
    UnnamedAddr {
        #[default]
        None = "",
        Global = "unnamed_addr",
        Local = "local_unnamed_addr",
    }
}

keywords! {
    /// From the most general to the cheapest.
    TlsModel {
        GeneralDynamic = "",
        LocalDynamic = "localdynamic",
        InitialExec = "initialexec",
        LocalExec = "localexec",
    }
}

keywords! {
    ComdatKind {
        Any = "any",
        ExactMatch = "exactmatch",
        Largest = "largest",
        NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }
}

#[derive(Clone, Debug)]
pub struct ComdatData {
    pub name: Box<[u8]>,
    pub kind: ComdatKind,
}

/// Its constants are in the module's pool.
#[derive(Clone)]
pub struct GlobalData {
    /// Empty for an unnamed global such as `@0`. A leading byte 1 means "do not mangle".
    pub name: Box<[u8]>,
    pub kind: GlobalKind,
    /// What is at the address: a variable's type, or a function type.
    pub value_type: Type,
    pub address_space: u32,
    pub linkage: Linkage,
    pub visibility: Visibility,
    /// Stated in the input, or implied by the linkage or visibility.
    pub dso_local: bool,
    pub unnamed_addr: UnnamedAddr,
    pub tls: Option<TlsModel>,
    pub align: Option<Align>,
    pub section: Option<Name>,
    pub comdat: Option<Comdat>,
    /// A variable's attributes, or a function's function attributes.
    pub attrs: Attrs,
    /// The metadata of a variable or declaration. A function definition's is in its [`Body`].
    pub attachments: Vec<(AttachmentKind, Md)>,
    /// The byte of the input that defines it, or 0.
    pub offset: usize,
}

#[derive(Clone)]
pub enum GlobalKind {
    Variable(Variable),
    Function(Function),
    /// The aliasee: a global, or an expression of one.
    Alias(Const),
    /// The resolver.
    Ifunc(Const),
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Variable {
    /// `None` for a declaration.
    pub init: Option<Const>,
    pub is_constant: bool,
    pub externally_initialized: bool,
    /// `no_sanitize_address`, `no_sanitize_hwaddress`, `sanitize_memtag` and `sanitize_address_dyninit`, from bit 0.
    pub sanitizers: u8,
    pub code_model: Option<Name>,
}

#[derive(Clone, Default)]
pub struct Function {
    pub signature: Signature,
    pub conv: CallConv,
    pub result_attrs: Attrs,
    /// One for each parameter.
    pub param_attrs: Box<[Attrs]>,
    pub personality: Option<Const>,
    /// Data before the entry point.
    pub prefix: Option<Const>,
    /// Data at the entry point, before the code.
    pub prologue: Option<Const>,
    pub gc: Option<Name>,
    /// `Some` for a declaration whose name starts with `llvm.`, which has no symbol.
    pub intrinsic: Option<Intrinsic>,
    pub body: FunctionBody,
}

#[derive(Clone, Default)]
pub enum FunctionBody {
    #[default]
    Declaration,
    /// Still in the input, where it takes about `bytes`.
    Unread {
        bytes: usize,
    },
    InMemory(Box<Body>),
}

impl GlobalData {
    /// An external global with default properties.
    pub fn new(name: impl AsRef<[u8]>, value_type: Type, kind: GlobalKind) -> Self {
        Self {
            name: name.as_ref().into(),
            kind,
            value_type,
            address_space: 0,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_addr: UnnamedAddr::None,
            tls: None,
            align: None,
            section: None,
            comdat: None,
            attrs: Attrs::NONE,
            attachments: Vec::new(),
            offset: 0,
        }
    }

    /// The name, for messages.
    pub fn display_name(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.name)
    }

    #[inline]
    pub fn as_function(&self) -> Option<&Function> {
        if let GlobalKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    pub fn as_function_mut(&mut self) -> Option<&mut Function> {
        if let GlobalKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    pub fn as_variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// It has no body or initialiser in this module.
    pub fn is_declaration(&self) -> bool {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.init.is_none(),
            GlobalKind::Function(function) => matches!(function.body, FunctionBody::Declaration),
            GlobalKind::Alias(_) | GlobalKind::Ifunc(_) => false,
        }
    }

    /// The object file defines it.
    pub fn is_emitted(&self) -> bool {
        !self.is_declaration() && self.linkage != Linkage::AvailableExternally
    }

    /// Its linkage or visibility makes it `dso_local` without saying so.
    pub fn implies_dso_local(&self) -> bool {
        self.linkage.is_local() || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }
}
