//! Attributes of functions, parameters, results and call sites, interned as sets.

use std::ops::Index;

use crate::intern::Interner;
use crate::keywords::keywords;
use crate::{Align, ApInt, Body, Call, Callee, Effects, Inst, Module, Type};

/// An interned [`AttrSet`]: `module[attrs]`.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Attrs(u32);
cranelift_entity::entity_impl!(Attrs, "attrs");

impl Attrs {
    pub const NONE: Self = Self(0);
}

macro_rules! attr_flags {
    ($($name:ident = $code:literal $text:literal,)*) => {
        bitflags::bitflags! {
            /// The attributes that have no value. A flag's bit is its number in bitcode.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct AttrFlags: u128 {
                $(const $name = 1 << $code;)*
            }
        }

        impl AttrFlags {
            #[inline]
            pub fn from_keyword(word: &[u8]) -> Option<Self> {
                $(const $name: &[u8] = $text.as_bytes();)*
                match word {
                    $($name => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// The spelling of each flag that is set.
            pub fn keywords(self) -> impl Iterator<Item = &'static str> {
                const ALL: &[(AttrFlags, &str)] = &[$((AttrFlags::$name, $text),)*];
                ALL.iter().take_while(move |_| !self.is_empty()).filter(move |row| self.contains(row.0)).map(|row| row.1)
            }
        }
    };
}

attr_flags! {
    ALLOC_ALIGN = 80 "allocalign",
    ALLOC_PTR = 81 "allocptr",
    ALWAYS_INLINE = 2 "alwaysinline",
    BUILTIN = 35 "builtin",
    COLD = 36 "cold",
    CONVERGENT = 43 "convergent",
    CORO_ONLY_DESTROY_WHEN_COMPLETE = 90 "coro_only_destroy_when_complete",
    CORO_ELIDE_SAFE = 98 "coro_elide_safe",
    DEAD_ON_RETURN = 103 "dead_on_return",
    DEAD_ON_UNWIND = 91 "dead_on_unwind",
    DISABLE_SANITIZER_INSTRUMENTATION = 78 "disable_sanitizer_instrumentation",
    FN_RET_THUNK_EXTERN = 84 "fn_ret_thunk_extern",
    HOT = 72 "hot",
    HYBRID_PATCHABLE = 95 "hybrid_patchable",
    IMM_ARG = 60 "immarg",
    IN_REG = 5 "inreg",
    INLINE_HINT = 4 "inlinehint",
    JUMP_TABLE = 40 "jumptable",
    MIN_SIZE = 6 "minsize",
    MUST_PROGRESS = 70 "mustprogress",
    NAKED = 7 "naked",
    NEST = 8 "nest",
    NO_ALIAS = 9 "noalias",
    NO_BUILTIN = 10 "nobuiltin",
    NO_CALLBACK = 71 "nocallback",
    NO_CF_CHECK = 56 "nocf_check",
    NO_CREATE_UNDEF_OR_POISON = 105 "nocreateundeforpoison",
    NO_DIVERGENCE_SOURCE = 100 "nodivergencesource",
    NO_DUPLICATE = 12 "noduplicate",
    NO_EXT = 99 "noext",
    NO_FREE = 62 "nofree",
    NO_IMPLICIT_FLOAT = 13 "noimplicitfloat",
    NO_INLINE = 14 "noinline",
    NO_MERGE = 66 "nomerge",
    NO_PROFILE = 73 "noprofile",
    NO_RECURSE = 48 "norecurse",
    NO_RED_ZONE = 16 "noredzone",
    NO_RETURN = 17 "noreturn",
    NO_SANITIZE_BOUNDS = 79 "nosanitize_bounds",
    NO_SANITIZE_COVERAGE = 76 "nosanitize_coverage",
    NO_SYNC = 63 "nosync",
    NO_UNDEF = 68 "noundef",
    NO_UNWIND = 18 "nounwind",
    NON_LAZY_BIND = 15 "nonlazybind",
    NON_NULL = 39 "nonnull",
    NULL_POINTER_IS_VALID = 67 "null_pointer_is_valid",
    OPT_FOR_FUZZING = 57 "optforfuzzing",
    OPT_DEBUG = 88 "optdebug",
    OPT_SIZE = 19 "optsize",
    OPT_NONE = 37 "optnone",
    PRESPLIT_COROUTINE = 83 "presplitcoroutine",
    READ_NONE = 20 "readnone",
    READ_ONLY = 21 "readonly",
    RETURNED = 22 "returned",
    RETURNS_TWICE = 23 "returns_twice",
    SIGN_EXT = 24 "signext",
    SAFE_STACK = 44 "safestack",
    SANITIZE_ADDRESS = 30 "sanitize_address",
    SANITIZE_ALLOC_TOKEN = 104 "sanitize_alloc_token",
    SANITIZE_HWADDRESS = 55 "sanitize_hwaddress",
    SANITIZE_MEMTAG = 64 "sanitize_memtag",
    SANITIZE_MEMORY = 32 "sanitize_memory",
    SANITIZE_NUMERICAL_STABILITY = 93 "sanitize_numerical_stability",
    SANITIZE_REALTIME = 96 "sanitize_realtime",
    SANITIZE_REALTIME_BLOCKING = 97 "sanitize_realtime_blocking",
    SANITIZE_THREAD = 31 "sanitize_thread",
    SANITIZE_TYPE = 101 "sanitize_type",
    SHADOW_CALL_STACK = 58 "shadowcallstack",
    SKIP_PROFILE = 85 "skipprofile",
    SPECULATABLE = 53 "speculatable",
    SPECULATIVE_LOAD_HARDENING = 59 "speculative_load_hardening",
    SSP = 26 "ssp",
    SSP_REQ = 27 "sspreq",
    SSP_STRONG = 28 "sspstrong",
    STRICT_FP = 54 "strictfp",
    SWIFT_ASYNC = 75 "swiftasync",
    SWIFT_ERROR = 47 "swifterror",
    SWIFT_SELF = 46 "swiftself",
    WILL_RETURN = 61 "willreturn",
    WRITABLE = 89 "writable",
    WRITE_ONLY = 52 "writeonly",
    ZERO_EXT = 34 "zeroext",
}

keywords! {
    /// The attributes whose value is a type.
    TypeAttr {
        ByRef = "byref",
        ByVal = "byval",
        ElementType = "elementtype",
        InAlloca = "inalloca",
        Preallocated = "preallocated",
        StructRet = "sret",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum UnwindTable {
    Sync,
    Async,
}

keywords! {
    /// As a number: 1 for reading, 2 for writing.
    ModRef {
        None = "none",
        Read = "read",
        Write = "write",
        ReadWrite = "readwrite",
    }
}

impl ModRef {
    pub const fn reads(self) -> bool {
        self as u8 & 1 != 0
    }

    pub const fn writes(self) -> bool {
        self as u8 & 2 != 0
    }
}

keywords! {
    /// The kinds of memory that the `memory` attribute tells apart.
    MemoryKind {
        Argument = "argmem",
        Inaccessible = "inaccessiblemem",
        Errno = "errnomem",
        Other = "",
        Target0 = "target_mem0",
        Target1 = "target_mem1",
    }
}

/// A [`ModRef`] for each [`MemoryKind`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryEffects(u16);

impl MemoryEffects {
    pub const NONE: Self = Self::all(ModRef::None);
    pub const ANY: Self = Self::all(ModRef::ReadWrite);

    pub const fn all(access: ModRef) -> Self {
        Self(0x555 * access as u16)
    }

    pub const fn only(kind: MemoryKind, access: ModRef) -> Self {
        Self::NONE.with(kind, access)
    }

    pub const fn with(self, kind: MemoryKind, access: ModRef) -> Self {
        Self(self.0 & !(3 << (2 * kind as u16)) | (access as u16) << (2 * kind as u16))
    }

    pub const fn get(self, kind: MemoryKind) -> ModRef {
        ModRef::ALL[(self.0 >> (2 * kind as u16)) as usize & 3]
    }

    pub const fn intersect(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn reads(self) -> bool {
        self.0 & Self::all(ModRef::Read).0 != 0
    }

    pub const fn writes(self) -> bool {
        self.0 & Self::all(ModRef::Write).0 != 0
    }
}

/// An attribute with a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    Type(TypeAttr, Type),
    Align(Align),
    /// Bits from 0: alloc, realloc, free, uninitialized, zeroed, aligned.
    AllocKind(u8),
    /// The parameters that give the element size and count.
    AllocSize(u32, Option<u32>),
    /// What escapes other than through the result in bits 4 to 7, and through it in bits 0 to 3. Each is 1 for
    /// whether the address is null, 3 for the address, 4 for provenance to read, and 12 for all provenance.
    Captures(u8),
    Dereferenceable(u64),
    DereferenceableOrNull(u64),
    Memory(MemoryEffects),
    /// The classes that the value is not in, as for `llvm.is.fpclass`.
    NoFpClass(u16),
    AlignStack(Align),
    UnwindTable(UnwindTable),
    /// The least `vscale`, and the greatest if there is one.
    VscaleRange(u32, Option<u32>),
    /// The value is in `start..end`, which may wrap.
    Range(ApInt, ApInt),
    /// The byte ranges that are written before they are read.
    Initializes(Box<[(i64, i64)]>),
    /// A key and a value, which may be empty.
    String(Box<[u8]>, Box<[u8]>),
}

impl Attr {
    /// A set holds one attribute for each key, in this order.
    fn key(&self) -> (u8, &[u8]) {
        let rank = match self {
            Self::Type(kind, _) => *kind as u8,
            Self::Align(_) => 10,
            Self::AllocKind(_) => 11,
            Self::AllocSize(..) => 12,
            Self::Captures(_) => 13,
            Self::Dereferenceable(_) => 14,
            Self::DereferenceableOrNull(_) => 15,
            Self::Memory(_) => 16,
            Self::NoFpClass(_) => 17,
            Self::AlignStack(_) => 18,
            Self::UnwindTable(_) => 19,
            Self::VscaleRange(..) => 20,
            Self::Range(..) => 21,
            Self::Initializes(_) => 22,
            Self::String(key, _) => return (u8::MAX, key),
        };
        (rank, &[])
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct AttrSet {
    pub flags: AttrFlags,
    valued: Vec<Attr>,
}

/// Finds the attribute that matches a pattern.
macro_rules! find {
    ($set:expr, $pattern:pat $(if $guard:expr)? => $value:expr) => {
        $set.valued.iter().find_map(|attr| match attr {
            $pattern $(if $guard)? => Some($value),
            _ => None,
        })
    };
}

impl AttrSet {
    pub fn with_flags(mut self, flags: AttrFlags) -> Self {
        self.flags |= flags;
        self
    }

    pub fn with(mut self, attr: Attr) -> Self {
        self.insert(attr);
        self
    }

    /// Adds an attribute, in place of any other of its kind.
    pub fn insert(&mut self, attr: Attr) {
        match self.valued.binary_search_by(|old| old.key().cmp(&attr.key())) {
            Ok(index) => self.valued[index] = attr,
            Err(index) => self.valued.insert(index, attr),
        }
    }

    /// Adds all of `other`, whose values win.
    pub fn merge(&mut self, other: &Self) {
        self.flags |= other.flags;
        other.valued.iter().for_each(|attr| self.insert(attr.clone()));
    }

    pub fn retain(&mut self, keep: impl FnMut(&Attr) -> bool) {
        self.valued.retain(keep);
    }

    pub fn clear(&mut self) {
        self.flags = AttrFlags::empty();
        self.valued.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.flags.is_empty() && self.valued.is_empty()
    }

    /// Whether any of `flags` is set.
    #[inline]
    pub fn has(&self, flags: AttrFlags) -> bool {
        self.flags.intersects(flags)
    }

    pub fn valued(&self) -> &[Attr] {
        &self.valued
    }

    pub fn type_attr(&self, kind: TypeAttr) -> Option<Type> {
        find!(self, Attr::Type(found, ty) if *found == kind => *ty)
    }

    pub fn byval(&self) -> Option<Type> {
        self.type_attr(TypeAttr::ByVal)
    }

    pub fn sret(&self) -> Option<Type> {
        self.type_attr(TypeAttr::StructRet)
    }

    pub fn align(&self) -> Option<Align> {
        find!(self, Attr::Align(align) => *align)
    }

    pub fn align_stack(&self) -> Option<Align> {
        find!(self, Attr::AlignStack(align) => *align)
    }

    /// The bytes that can be read through the pointer; 0 if nothing is known.
    pub fn dereferenceable(&self) -> u64 {
        find!(self, Attr::Dereferenceable(bytes) => *bytes).unwrap_or(0)
    }

    /// The pointer does not escape.
    pub fn captures_nothing(&self) -> bool {
        self.valued.contains(&Attr::Captures(0))
    }

    pub fn range(&self) -> Option<(&ApInt, &ApInt)> {
        find!(self, Attr::Range(start, end) => (start, end))
    }

    pub fn memory(&self) -> MemoryEffects {
        find!(self, Attr::Memory(effects) => *effects).unwrap_or(MemoryEffects::ANY)
    }

    pub fn unwind_table(&self) -> Option<UnwindTable> {
        find!(self, Attr::UnwindTable(kind) => *kind)
    }

    pub fn vscale_range(&self) -> Option<(u32, Option<u32>)> {
        find!(self, Attr::VscaleRange(min, max) => (*min, *max))
    }

    /// The value of a string attribute: empty if it has none, or is not UTF-8.
    pub fn string(&self, key: &str) -> Option<&str> {
        find!(self, Attr::String(found, value) if **found == *key.as_bytes() => str::from_utf8(value).unwrap_or(""))
    }

    /// Each string attribute's key and value.
    pub fn strings(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        self.valued
            .iter()
            .filter_map(|attr| if let Attr::String(key, value) = attr { Some((&**key, &**value)) } else { None })
    }
}

pub(crate) struct AttrSets(Interner<AttrSet>);

impl Default for AttrSets {
    fn default() -> Self {
        let sets = Interner::default();
        sets.intern(&AttrSet::default(), AttrSet::default);
        Self(sets)
    }
}

impl Index<Attrs> for Module {
    type Output = AttrSet;

    #[inline]
    fn index(&self, attrs: Attrs) -> &AttrSet {
        self.attrs.0.get(attrs.0)
    }
}

impl Module {
    pub fn intern_attrs(&self, set: &AttrSet) -> Attrs {
        if set.is_empty() { Attrs::NONE } else { Attrs(self.attrs.0.intern(set, || set.clone())) }
    }

    /// The function attributes of a call: the site's and the callee's.
    pub fn call_flags(&self, call: &Call) -> AttrFlags {
        self[call.attrs].flags | call.global().map_or(AttrFlags::empty(), |callee| self[self[callee].attrs].flags)
    }

    /// What a call may do to memory, from its attributes and the callee's, or from what the intrinsic is.
    pub fn call_memory(&self, call: &Call) -> MemoryEffects {
        let arguments = |access| MemoryEffects::only(MemoryKind::Argument, access);
        let known = match call.callee {
            Callee::Intrinsic(intrinsic) => match intrinsic.effects() {
                Effects::Pure | Effects::Partial => MemoryEffects::NONE,
                Effects::Reads => arguments(ModRef::Read),
                Effects::Writes => arguments(ModRef::Write),
                Effects::Updates => arguments(ModRef::ReadWrite),
                Effects::State => MemoryEffects::only(MemoryKind::Inaccessible, ModRef::ReadWrite),
                Effects::Any => MemoryEffects::ANY,
            },
            _ => MemoryEffects::ANY,
        };
        let declared = call.global().map_or(MemoryEffects::ANY, |callee| self[self[callee].attrs].memory());
        known.intersect(declared).intersect(self[call.attrs].memory())
    }

    /// The attributes of a call's argument: the site's, then the callee's.
    pub fn arg_attrs(&self, body: &Body, call: Inst, index: usize) -> [&AttrSet; 2] {
        let callee = body.call(call).and_then(|call| self[call.global()?].as_function());
        let declared = callee.and_then(|callee| callee.param_attrs.get(index).copied());
        [&self[body.arg_attrs(call)[index]], &self[declared.unwrap_or_default()]]
    }

    /// The `align` of a call's argument, which is how memory intrinsics state their alignment.
    pub fn arg_align(&self, body: &Body, call: Inst, index: usize) -> Option<Align> {
        self.arg_attrs(body, call, index).into_iter().find_map(AttrSet::align)
    }

    /// The attributes of a call's result: the site's, then the callee's.
    pub fn result_attrs(&self, call: &Call) -> [&AttrSet; 2] {
        let declared = call.global().and_then(|callee| self[callee].as_function()).map(|callee| callee.result_attrs);
        [&self[call.result_attrs], &self[declared.unwrap_or_default()]]
    }
}
