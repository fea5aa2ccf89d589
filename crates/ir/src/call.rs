//! What `call`, `invoke` and `callbr` have besides their operands.
//!
//! A call has no function type of its own: its operands and result give one, which need not be the callee's.

use crate::keywords::keywords;
use crate::{Attrs, Global, Intrinsic, Name, Span};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallId(u32);
cranelift_entity::entity_impl!(CallId, "call");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A function, alias or ifunc.
    Direct(Global),
    /// The address is the last operand.
    Indirect,
    Intrinsic(Intrinsic),
    Asm(InlineAsm),
}

/// Both strings are in the module's [`Names`](crate::Names).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub text: Name,
    pub constraints: Name,
    pub side_effects: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwinds: bool,
}

keywords! {
    #[derive(Default)]
    TailKind {
        #[default]
        None = "",
        Tail = "tail",
        MustTail = "musttail",
        NoTail = "notail",
    }
}

/// An operand bundle such as `"align"(ptr %p, i64 16)`, which owns the call's next `len` operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bundle {
    pub tag: Name,
    pub len: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Call {
    pub callee: Callee,
    pub conv: CallConv,
    pub tail: TailKind,
    /// For a variadic call, how many arguments come before the `...`.
    pub fixed_args: Option<u32>,
    pub attrs: Attrs,
    pub result_attrs: Attrs,
    /// For an intrinsic, the module's declaration of it, if there is one.
    pub declaration: Option<Global>,
    /// For an [`Intrinsic::Target`], the whole name, with its type suffixes.
    pub spelling: Name,
    /// One for each argument.
    pub(crate) arg_attrs: Span,
    pub(crate) bundles: Span,
    pub(crate) targets: Span,
}

impl Call {
    pub fn new(callee: Callee) -> Self {
        Self {
            callee,
            conv: CallConv::C,
            tail: TailKind::None,
            fixed_args: None,
            attrs: Attrs::NONE,
            result_attrs: Attrs::NONE,
            declaration: None,
            spelling: Name::EMPTY,
            arg_attrs: Span::default(),
            bundles: Span::default(),
            targets: Span::default(),
        }
    }

    #[inline]
    pub fn arg_count(&self) -> usize {
        self.arg_attrs.len()
    }

    /// The global that is called, or that declares the intrinsic.
    #[inline]
    pub fn global(&self) -> Option<Global> {
        if let Callee::Direct(global) = self.callee { Some(global) } else { self.declaration }
    }
}

/// A calling convention, by LLVM's number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct CallConv(pub u16);

macro_rules! conventions {
    ($($name:ident = $number:literal $text:literal,)*) => {
        impl CallConv {
            $(pub const $name: Self = Self($number);)*
            const NAMED: &[(Self, &str)] = &[$((Self::$name, $text),)*];
        }
    };
}

conventions! {
    C = 0 "ccc",
    FAST = 8 "fastcc",
    COLD = 9 "coldcc",
    GHC = 10 "ghccc",
    ANY_REG = 13 "anyregcc",
    PRESERVE_MOST = 14 "preserve_mostcc",
    PRESERVE_ALL = 15 "preserve_allcc",
    SWIFT = 16 "swiftcc",
    CXX_FAST_TLS = 17 "cxx_fast_tlscc",
    TAIL = 18 "tailcc",
    CFGUARD_CHECK = 19 "cfguard_checkcc",
    SWIFT_TAIL = 20 "swifttailcc",
    PRESERVE_NONE = 21 "preserve_nonecc",
    ARM_APCS = 66 "arm_apcscc",
    ARM_AAPCS = 67 "arm_aapcscc",
    ARM_AAPCS_VFP = 68 "arm_aapcs_vfpcc",
    X86_64_SYSV = 78 "x86_64_sysvcc",
    WIN64 = 79 "win64cc",
    AARCH64_VECTOR = 97 "aarch64_vector_pcs",
    AARCH64_SVE_VECTOR = 98 "aarch64_sve_vector_pcs",
    AARCH64_SME_FROM_X0 = 102 "aarch64_sme_preservemost_from_x0",
    AARCH64_SME_FROM_X2 = 103 "aarch64_sme_preservemost_from_x2",
    GRAAL = 107 "graalcc",
    AARCH64_SME_FROM_X1 = 111 "aarch64_sme_preservemost_from_x1",
}

impl CallConv {
    pub fn from_name(name: &[u8]) -> Option<Self> {
        Self::NAMED.iter().find(|(_, text)| text.as_bytes() == name).map(|&(conv, _)| conv)
    }
}

impl std::fmt::Display for CallConv {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match Self::NAMED.iter().find(|(conv, _)| conv == self) {
            Some((_, text)) => f.write_str(text),
            None => write!(f, "cc {}", self.0),
        }
    }
}
