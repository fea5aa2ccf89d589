//! Instructions: an opcode, flags, a type, operands in the body's pool, and one [`Detail`].

use crate::keywords::keywords;
use crate::{Align, CallId, FloatPredicate, IntPredicate, Loc, Span, Type};

keywords! {
    /// Operands are in LLVM's order. Blocks are not operands: see [`Body::targets`](crate::Body::targets).
    Opcode {
        /// `[]` or `[value]`.
        Ret = "ret",
        /// `[]` with one target, or `[condition]` with targets `[then, else]`.
        Br = "br",
        /// `[value, cases...]` with targets `[default, cases...]`.
        Switch = "switch",
        /// `[address]` with the possible targets.
        IndirectBr = "indirectbr",
        /// A call with targets `[normal, unwind]`.
        Invoke = "invoke",
        /// A call of inline assembly with targets `[fallthrough, indirect...]`.
        CallBr = "callbr",
        /// `[exception]`.
        Resume = "resume",
        Unreachable = "unreachable",

        Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr", And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
        FNeg = "fneg",

        Trunc = "trunc", ZExt = "zext", SExt = "sext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        FpTrunc = "fptrunc", FpExt = "fpext",
        PtrToInt = "ptrtoint", IntToPtr = "inttoptr", Bitcast = "bitcast", AddrSpaceCast = "addrspacecast",
        /// A `ptrtoint` that does not expose the pointer's provenance.
        PtrToAddr = "ptrtoaddr",

        /// `[count]`, with [`Detail::Alloca`].
        Alloca = "alloca",
        /// `[address]`, with [`Detail::Access`], as for the next four.
        Load = "load",
        /// `[value, address]`.
        Store = "store",
        Fence = "fence",
        /// `[address, expected, new]`, giving `{old, succeeded}`.
        CmpXchg = "cmpxchg",
        /// `[address, value]`.
        AtomicRmw = "atomicrmw",
        /// `[base, indices...]`, with [`Detail::Gep`].
        Gep = "getelementptr",

        /// `[left, right]`, with [`Detail::ICmp`].
        ICmp = "icmp",
        /// `[left, right]`, with [`Detail::FCmp`].
        FCmp = "fcmp",
        /// One operand for each of its targets, which are the predecessors: one entry for each edge.
        Phi = "phi",
        /// `[condition, then, else]`.
        Select = "select",
        Freeze = "freeze",
        /// `[arguments..., bundle operands..., address if indirect]`, with [`Detail::Call`].
        Call = "call",
        /// `[va_list address]`.
        VaArg = "va_arg",
        /// The clauses, each a constant: an array is a `filter`, anything else a `catch`. With [`Detail::LandingPad`].
        LandingPad = "landingpad",

        /// `[vector, index]`.
        ExtractElement = "extractelement",
        /// `[vector, lane, index]`.
        InsertElement = "insertelement",
        /// `[first, second]`, with the mask as its indices. A scalable mask is all 0 or all [`POISON_LANE`].
        ShuffleVector = "shufflevector",
        /// `[aggregate]`, with indices.
        ExtractValue = "extractvalue",
        /// `[aggregate, member]`, with indices.
        InsertValue = "insertvalue",
    }
}

/// The entry of a shuffle mask that selects poison.
pub const POISON_LANE: u32 = u32::MAX;

impl Opcode {
    #[inline]
    const fn is_between(self, first: Self, last: Self) -> bool {
        first as u8 <= self as u8 && self as u8 <= last as u8
    }

    #[inline]
    pub const fn is_terminator(self) -> bool {
        self.is_between(Self::Ret, Self::Unreachable)
    }

    #[inline]
    pub const fn is_binary(self) -> bool {
        self.is_between(Self::Add, Self::FRem)
    }

    #[inline]
    pub const fn is_int_binary(self) -> bool {
        self.is_between(Self::Add, Self::Xor)
    }

    #[inline]
    pub const fn is_float_binary(self) -> bool {
        self.is_between(Self::FAdd, Self::FRem)
    }

    /// An integer division or remainder, which is undefined for some operands.
    #[inline]
    pub const fn is_division(self) -> bool {
        self.is_between(Self::UDiv, Self::SRem)
    }

    #[inline]
    pub const fn is_shift(self) -> bool {
        self.is_between(Self::Shl, Self::AShr)
    }

    #[inline]
    pub const fn is_cast(self) -> bool {
        self.is_between(Self::Trunc, Self::PtrToAddr)
    }

    /// `call`, `invoke` or `callbr`.
    #[inline]
    pub const fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::Invoke | Self::CallBr)
    }

    #[inline]
    pub const fn is_commutative(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::FAdd | Self::FMul)
    }

    /// The flags that an instruction with this opcode may carry.
    pub const fn allowed_flags(self) -> Flags {
        use Opcode::*;
        match self {
            Add | Sub | Mul | Shl | Trunc => Flags::NO_WRAP,
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt | UiToFp => Flags::NNEG,
            ICmp => Flags::SAMESIGN,
            Gep => Flags::INBOUNDS.union(Flags::NUSW).union(Flags::NUW),
            Load | Store | CmpXchg | AtomicRmw => Flags::VOLATILE,
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FpTrunc | FpExt | FCmp | Phi | Select | Call => Flags::FAST,
            _ => Flags::empty(),
        }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NUW = 1;
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const SAMESIGN = 1 << 5;
        /// Always comes with [`Self::NUSW`].
        const INBOUNDS = 1 << 6;
        const NUSW = 1 << 7;
        const REASSOC = 1 << 8;
        const NNAN = 1 << 9;
        const NINF = 1 << 10;
        const NSZ = 1 << 11;
        const ARCP = 1 << 12;
        const CONTRACT = 1 << 13;
        const AFN = 1 << 14;
        const VOLATILE = 1 << 15;

        const NO_WRAP = Self::NUW.bits() | Self::NSW.bits();
        /// Every fast-math flag.
        const FAST = 0x7f << 8;
        /// The flags that make a result poison when they do not hold.
        const POISONING = 0xff | Self::NNAN.bits() | Self::NINF.bits();
    }
}

keywords! {
    /// From weakest to strongest, except that `Acquire` and `Release` do not compare.
    #[derive(Default)]
    Ordering {
        #[default]
        NotAtomic = "",
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }
}

impl Ordering {
    pub const fn is_atomic(self) -> bool {
        !matches!(self, Self::NotAtomic)
    }

    pub const fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub const fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }

    /// The weakest ordering that is as strong as both.
    pub fn join(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::Acquire, Self::Release) => Self::AcqRel,
            (_, stronger) => stronger,
        }
    }
}

keywords! {
    /// The operation of an `atomicrmw`, in the order of the bitcode numbers.
    #[derive(Default)]
    AtomicOp {
        #[default]
        Xchg = "xchg",
        Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin",
        UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap", USubCond = "usub_cond", USubSat = "usub_sat",
        FMaximum = "fmaximum", FMinimum = "fminimum",
    }
}

impl AtomicOp {
    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMax | Self::FMin | Self::FMaximum | Self::FMinimum)
    }
}

/// How a load, store, fence or atomic operation touches memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub align: Align,
    pub ordering: Ordering,
    /// `syncscope("singlethread")`: ordered only against signal handlers.
    pub single_thread: bool,
    /// For `cmpxchg`: the ordering when the comparison fails.
    pub failure: Ordering,
    /// For `cmpxchg`: it may fail for no reason.
    pub weak: bool,
    /// For `atomicrmw`.
    pub op: AtomicOp,
}

impl Access {
    pub fn plain(align: Align) -> Self {
        Self { align, ..Self::default() }
    }
}

/// What an instruction has besides its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Detail {
    #[default]
    None,
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Access(Access),
    Alloca {
        ty: Type,
        align: Align,
    },
    /// The source element type.
    Gep(Type),
    /// Read with [`Body::targets`](crate::Body::targets).
    Targets(Span),
    /// Read with [`Body::indices`](crate::Body::indices).
    Indices(Span),
    /// Read with [`Body::call`](crate::Body::call).
    Call(CallId),
    LandingPad {
        cleanup: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct InstData {
    pub opcode: Opcode,
    pub flags: Flags,
    /// The type of the result, which may be void.
    pub ty: Type,
    pub detail: Detail,
    pub loc: Loc,
    pub(crate) operands: Span,
}

const _: () = assert!(size_of::<InstData>() == 32);

impl InstData {
    #[inline]
    pub fn new(opcode: Opcode, ty: Type) -> Self {
        Self { opcode, flags: Flags::empty(), ty, detail: Detail::None, loc: Loc::NONE, operands: Span::default() }
    }

    #[inline]
    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    #[inline]
    pub fn with_detail(self, detail: Detail) -> Self {
        Self { detail, ..self }
    }

    #[inline]
    pub fn with_loc(self, loc: Loc) -> Self {
        Self { loc, ..self }
    }

    #[inline]
    pub fn int_predicate(&self) -> Option<IntPredicate> {
        if let Detail::ICmp(predicate) = self.detail { Some(predicate) } else { None }
    }

    #[inline]
    pub fn float_predicate(&self) -> Option<FloatPredicate> {
        if let Detail::FCmp(predicate) = self.detail { Some(predicate) } else { None }
    }

    #[inline]
    pub fn access(&self) -> Option<Access> {
        if let Detail::Access(access) = self.detail { Some(access) } else { None }
    }

    #[inline]
    pub fn is_volatile(&self) -> bool {
        self.flags.contains(Flags::VOLATILE)
    }

    /// A load or store that is neither volatile nor atomic.
    #[inline]
    pub fn is_simple_access(&self) -> bool {
        !self.is_volatile() && self.access().is_some_and(|access| !access.ordering.is_atomic())
    }
}
