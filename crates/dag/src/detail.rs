//! The flags of a node, and the small types that refine an operation.

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;
use sieve_machine::AccessId;

use crate::{Op, Ty};

bitflags::bitflags! {
    /// Promises that make a result poison when broken, licences for floating point, and a node's place in the chain.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const NO_SIGNED_WRAP = 1 << 0;
        const NO_UNSIGNED_WRAP = 1 << 1;
        /// A division or right shift loses no bits.
        const EXACT = 1 << 2;
        /// The operands of an `Or` share no bit, so it is also an addition.
        const DISJOINT = 1 << 3;
        /// The operand of a zero extension or an unsigned conversion is not negative.
        const NON_NEGATIVE = 1 << 4;
        /// The operand of a count of zeros is not zero.
        const NON_ZERO = 1 << 5;
        const NO_NANS = 1 << 6;
        const NO_INFINITIES = 1 << 7;
        const NO_SIGNED_ZEROS = 1 << 8;
        const RECIPROCAL = 1 << 9;
        const CONTRACT = 1 << 10;
        const REASSOCIATE = 1 << 11;
        /// The node is on the chain: it keeps its order among the pinned nodes, and is never merged with another.
        const PINNED = 1 << 12;
        /// Pinned, and kept although its result is unused. On arithmetic, this is strict floating point.
        const EFFECT = 1 << 13 | 1 << 12;
        /// A strict comparison that raises an exception on a quiet NaN too.
        const SIGNALLING = 1 << 14;
    }
}

impl Flags {
    pub const NO_WRAP: Flags = Flags::NO_SIGNED_WRAP.union(Flags::NO_UNSIGNED_WRAP);
    /// What an integer operation loses when its operands or its width change.
    pub const INTEGER: Flags = Flags::NO_WRAP.union(Flags::EXACT).union(Flags::DISJOINT).union(Flags::NON_NEGATIVE);

    pub fn no_wrap(sign: Sign) -> Flags {
        if sign == Sign::Signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sign {
    Unsigned,
    Signed,
}

/// What goes into the new high bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extend {
    Any,
    Zero,
    Sign,
}

impl From<Sign> for Extend {
    fn from(sign: Sign) -> Extend {
        if sign == Sign::Signed { Extend::Sign } else { Extend::Zero }
    }
}

impl Extend {
    pub fn sign(self) -> Option<Sign> {
        match self {
            Extend::Any => None,
            Extend::Zero => Some(Sign::Unsigned),
            Extend::Sign => Some(Sign::Signed),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Sub,
    Mul,
}

impl Arithmetic {
    pub fn op(self) -> Op {
        match self {
            Arithmetic::Add => Op::Add,
            Arithmetic::Sub => Op::Sub,
            Arithmetic::Mul => Op::Mul,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Saturation {
    Unsigned,
    Signed,
    /// A signed operand, clamped to an unsigned range.
    SignedToUnsigned,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Half {
    Low,
    High,
}

/// What a minimum or maximum does when one operand is a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Nans {
    /// `minnum`: gives the other operand for a quiet NaN.
    Ignore,
    /// `minimumnum`: gives the other operand for a signalling NaN too, and orders −0 below +0.
    IgnoreAll,
    /// `minimum`: gives a NaN, and orders −0 below +0.
    Propagate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    TowardsZero,
    NearestAway,
    NearestEven,
    /// `nearbyint`.
    Current,
    /// `rint`.
    CurrentInexact,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Math {
    Fmod,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Atan2,
    Sinh,
    Cosh,
    Tanh,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Pow,
    /// The second operand is an `i32`, or a vector of them, as for `Ldexp`.
    Powi,
    Ldexp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Add,
    Mul,
    And,
    Or,
    Xor,
    Min(Sign),
    Max(Sign),
    FAdd,
    FMul,
    FMin(Nans),
    FMax(Nans),
}

impl Reduction {
    /// The operation that combines two lanes.
    pub fn op(self) -> Op {
        match self {
            Reduction::Add => Op::Add,
            Reduction::Mul => Op::Mul,
            Reduction::And => Op::And,
            Reduction::Or => Op::Or,
            Reduction::Xor => Op::Xor,
            Reduction::Min(sign) => Op::Min(sign),
            Reduction::Max(sign) => Op::Max(sign),
            Reduction::FAdd => Op::FAdd,
            Reduction::FMul => Op::FMul,
            Reduction::FMin(nans) => Op::FMin(nans),
            Reduction::FMax(nans) => Op::FMax(nans),
        }
    }
}

/// The read-modify-write operations that targets select. The builder turns the others into compare-exchange loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rmw {
    Exchange,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Min(Sign),
    Max(Sign),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    Plain,
    Volatile,
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

impl Ordering {
    pub fn is_atomic(self) -> bool {
        !matches!(self, Ordering::Plain | Ordering::Volatile)
    }

    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcquireRelease | Ordering::Sequential)
    }

    pub fn releases(self) -> bool {
        matches!(self, Ordering::Release | Ordering::AcquireRelease | Ordering::Sequential)
    }
}

/// A memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Mem {
    /// The type in memory. Where its integer lanes are narrower than the value's, a load extends and a store truncates.
    pub ty: Ty,
    pub access: PackedOption<AccessId>,
    /// `Any` for a load that does not extend, and for a store.
    pub extend: Extend,
    /// For a gather or scatter, the alignment of each lane.
    pub align_log2: u8,
    pub ordering: Ordering,
}

impl Mem {
    /// A plain access to memory about which nothing is known.
    pub fn new(ty: Ty, align_log2: u8) -> Mem {
        Mem { ty, access: None.into(), extend: Extend::Any, align_log2, ordering: Ordering::Plain }
    }

    /// Neither volatile nor atomic: it may be removed, split, merged or narrowed.
    pub fn is_simple(self) -> bool {
        self.ordering == Ordering::Plain
    }

    pub fn with_extend(self, extend: Extend) -> Mem {
        Mem { extend, ..self }
    }

    pub fn with_ty(self, ty: Ty) -> Mem {
        Mem { ty, ..self }
    }
}

/// The address of a lane is `base + (extend(low bits of its offset) << shift)`, in pointer-sized arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Indexing {
    /// How many low bits of each offset count: at most the width of the lanes of the offsets.
    pub bits: u8,
    pub sign: Sign,
    pub shift: u8,
}

/// A target's own number for one of its operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetOp(pub u16);

/// The lanes that a shuffle picks: see [`Dag::shuffle_lanes`](crate::Dag::shuffle_lanes).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ShuffleMask(u32);
entity_impl!(ShuffleMask, "mask");

/// The registers of a call or the like: see [`BindingData`](crate::BindingData).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Binding(u32);
entity_impl!(Binding, "binding");
