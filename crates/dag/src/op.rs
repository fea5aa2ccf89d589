//! What nodes compute.
//!
//! An operation applies to scalars and, lane by lane, to vectors. Operands have the type of the result unless the
//! comment says otherwise. Once types are legal, three things loosen:
//!
//! - A scalar truth value is an integer of the narrowest legal width. Comparisons give zero or one, and conditions test
//!   for non-zero.
//! - On a target without mask registers, a mask is an integer vector whose lanes are all zeros or all ones, and has the
//!   lane width of the data that it comes from or governs.
//! - A scalar that goes into an integer lane may be wider than the lane and is truncated. One that comes out of a lane
//!   or a reduction may be wider too, and its high bits are arbitrary.

use sieve_isa::{Asm, JumpTable, Opcode, Slot, Symbol};

use crate::detail::*;
use crate::{Cond, FCond, Node};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Leaves. They belong to no block, and each exists once.
    /// A scalar of any width, sign-extended from 64 bits. For a float, its bits in the same form.
    Const(i64),
    /// `undef` or `poison`: any bits, and not necessarily the same at each use.
    Undef,
    /// The address of a symbol, plus an offset. For a thread-local variable, see [`Op::ThreadLocal`].
    Symbol(Symbol, i32),
    Slot(Slot),
    /// `vscale` times a constant.
    VScale(i64),

    // Integers.
    Add,
    Sub,
    Mul,
    /// The high half of the double-width product.
    MulHigh(Sign),
    /// In a vector, a lane that divides by zero or overflows gets an arbitrary value, and does not trap.
    Div(Sign),
    Rem(Sign),
    And,
    Or,
    Xor,
    /// The result is poison if the amount is not less than the width, as for the right shifts.
    Shl,
    Shr(Sign),
    /// `high, low, amount`, with the amount taken modulo the width. A rotation has the same node for both halves.
    FunnelShl,
    FunnelShr,
    Min(Sign),
    Max(Sign),
    /// Wraps for the least value.
    Abs,
    /// The distance between two numbers, as an unsigned number.
    AbsDiff(Sign),
    /// `(a + b) >> 1` without overflow, and `(a + b + 1) >> 1`.
    AverageDown(Sign),
    AverageUp(Sign),
    AddSat(Sign),
    SubSat(Sign),
    ShlSat(Sign),
    /// The width for zero, unless the node has [`Flags::NON_ZERO`].
    LeadingZeros,
    TrailingZeros,
    Popcount,
    ByteSwap,
    BitReverse,
    /// A truth value: whether the operation on the two operands overflows. The wrapped result is a node of its own.
    Overflows(Arithmetic, Sign),
    /// Gives a truth value or a mask.
    Cmp(Cond),
    /// `condition, if_true, if_false`. For vectors the condition is a mask or a scalar.
    Select,
    /// Nothing is known about the result, except that it is the same at every use.
    Freeze,
    /// The operand, with the promise that it is this extension of its low bits.
    Extended(Sign, u16),

    // Double-width integers, which only the type legaliser makes, and only if the target has them.
    /// `a_low, a_high, b_low, b_high`, giving `low, high`.
    WideAdd,
    WideSub,
    /// `a, b`, giving `low, high`.
    WideMul(Sign),
    /// `low, high, amount`, giving `low, high`.
    WideShl,
    WideShr(Sign),
    /// `a_low, a_high, b_low, b_high`, giving a truth value.
    WideCmp(Cond),

    // Conversions. The number of lanes stays the same, except in the first two.
    /// As in the IR: the same bytes in memory.
    Bitcast,
    /// The same register seen as another legal type of its bank. Bits that the operand does not cover are arbitrary.
    Reinterpret,
    Ext(Extend),
    Trunc,
    /// Narrows each lane, after clamping it to the result's range.
    TruncSat(Saturation),
    /// Copies the top one of this many low bits into all those above. For zeros, `And` serves.
    SignExtendLow(u16),
    FExt,
    FTrunc,
    IntToFloat(Sign),
    /// Rounds towards zero. The result is poison if it is out of range.
    FloatToInt(Sign),
    /// Clamps to the range of an integer of this many bits, which may be narrower than the result. A NaN gives zero.
    FloatToIntSat(Sign, u16),

    // Floating point.
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// `a * b + c`, rounded once.
    Fma,
    FNeg,
    FAbs,
    FSqrt,
    /// `magnitude, sign`.
    FCopySign,
    FMin(Nans),
    FMax(Nans),
    FRound(Rounding),
    FCmp(FCond),
    /// A function of the C maths library.
    Math(Math),

    // Vectors. In a scalable vector a constant lane index is multiplied by `vscale` only where the comment says so.
    Splat,
    /// One scalar for each lane.
    BuildVector,
    /// `start, step`, both scalars: lane `i` is `start + i * step`.
    Step,
    /// `vector, index`. The index is pointer-sized, and one that is out of range gives poison.
    ExtractLane,
    /// `vector, scalar, index`.
    InsertLane,
    /// `a, b`, fixed vectors of one type. Before types are legal, the result may have another length.
    Shuffle(ShuffleMask),
    /// Any number of vectors of one type, end to end.
    Concat,
    /// From this lane on, times `vscale` if the result is scalable.
    ExtractSubvector(u32),
    /// `vector, subvector`: at this lane, times `vscale` if the subvector is scalable.
    InsertSubvector(u32),
    Reverse,
    /// `a, b`: the lanes of `a:b` from this one on. A negative start counts back from the end of `a`.
    Splice(i32),
    /// Interleaves the lanes of its `n` operands, and gives this `n`th part of that. For two: `zip1`, `zip2`.
    Interleave(u8),
    /// Puts its `n` operands end to end, and gives every `n`th lane from this one on. For two: `uzp1`, `uzp2`.
    Deinterleave(u8),
    /// One half of the operand's lanes, each extended to twice its width.
    ExtendHalf(Extend, Half),
    /// `low, high`: both vectors end to end, each lane truncated to half its width.
    Narrow,
    /// `base, limit`, both scalars: the mask of the lanes `i` for which `base + i < limit`, without wrapping.
    LanesBelow(Sign),
    /// Combines the lanes in any order.
    Reduce(Reduction),
    /// `start, vector`: combines the lanes from first to last. Only for `FAdd` and `FMul`.
    ReduceInOrder(Reduction),
    /// `sums, vector`: adds each lane of a longer vector to some lane of `sums`, which one being left open.
    PartialSum,
    /// `sums, a, b`: a partial sum of the products of the lanes of `a` and `b`, each extended to the width of the sums.
    Dot(Sign, Sign),
    /// `mask`, giving a scalar: the number of lanes that are set.
    CountLanes,
    /// `mask`, giving a scalar: the index of the first lane that is set, or the number of lanes.
    FirstLane,

    // Memory. All of these are pinned.
    /// `address`.
    Load(Mem),
    /// `value, address`.
    Store(Mem),
    /// `address, mask`. The whole of each inactive lane is zero: a pass-through is a `Select` of its own.
    MaskedLoad(Mem),
    /// `value, address, mask`.
    MaskedStore(Mem),
    /// `base, offsets, mask`, with inactive lanes zero. See [`Indexing`].
    Gather(Indexing, Mem),
    /// `value, base, offsets, mask`, from the first lane to the last.
    Scatter(Indexing, Mem),
    /// `address` and perhaps `mask`, giving this many vectors, each of the access's type. Only made for legal types.
    LoadInterleaved(u8, Mem),
    /// That many values, `address` and perhaps `mask`.
    StoreInterleaved(u8, Mem),
    /// `value, address`, giving the old value. Bits above the access's type are arbitrary, in operands too.
    AtomicRmw(Rmw, Mem),
    /// `expected, new, address`, giving the old value. It never fails spuriously.
    CompareExchange(Mem),
    Fence(Ordering),
    /// This thread's address of the global with this index. Pinned, since the target may need a call.
    ThreadLocal(u32),
    /// `bytes`, a multiple of the stack's alignment: allocates them, aligned to this power of two, above the outgoing
    /// arguments, and gives their address.
    StackAlloc(u8),
    StackSave,
    /// `stack_pointer`.
    StackRestore,

    // Values that arrive or leave in particular registers.
    /// Gives the arguments that are passed in registers.
    Entry(Binding),
    LandingPad(Binding),
    /// `callee, argument...`, giving the results.
    Call(Binding),
    InlineAsm(Asm, Binding),
    /// One result of a node that has several. It lives in the same block, or after a terminator in its first successor.
    Proj(u16),
    /// One operand for each predecessor, in their order.
    Phi,

    // Terminators. The successors are those of the block.
    Jump,
    /// `condition`: to the first successor if it holds, and otherwise to the second.
    Branch,
    /// `index`, pointer-sized and within the table.
    JumpTable(JumpTable),
    /// `address`.
    IndirectJump,
    Return(Binding),
    /// As `Call`.
    TailCall(Binding),
    Invoke(Binding),
    AsmGoto(Asm, Binding),
    Unreachable,

    /// Exactly one row of the target's table, on legal types. The operands are the row's, without its definitions;
    /// an immediate is a `Const`. A row that defines several registers gives several results.
    Machine(Opcode),
    /// An operation that only the target knows, on legal types, with a constant of its choosing.
    Target(TargetOp, i64),

    /// The node is gone, and this one took over its users.
    Replaced(Node),
    Dead,
}

const _: () = assert!(size_of::<Op>() == 16);

impl Op {
    pub fn is_leaf(self) -> bool {
        matches!(self, Op::Const(_) | Op::Undef | Op::Symbol(..) | Op::Slot(_) | Op::VScale(_))
    }

    pub fn is_terminator(self) -> bool {
        use Op::*;
        matches!(
            self,
            Jump | Branch
                | JumpTable(_)
                | IndirectJump
                | Return(_)
                | TailCall(_)
                | Invoke(_)
                | AsmGoto(..)
                | Unreachable
        )
    }

    /// Whether the first two operands may be swapped.
    pub fn is_commutative(self) -> bool {
        use Op::*;
        match self {
            Add | Mul | MulHigh(_) | And | Or | Xor | Min(_) | Max(_) | AbsDiff(_) | AverageDown(_) | AverageUp(_) => {
                true
            }
            AddSat(_) | WideMul(_) | FAdd | FMul | Fma | FMin(_) | FMax(_) => true,
            Overflows(arithmetic, _) => arithmetic != Arithmetic::Sub,
            _ => false,
        }
    }

    /// Whether each lane of the result depends on the same lane of each vector operand, and on no other.
    #[rustfmt::skip]
    pub fn is_lanewise(self) -> bool {
        use Op::*;
        matches!(
            self,
            Add | Sub | Mul | MulHigh(_) | Div(_) | Rem(_) | And | Or | Xor | Shl | Shr(_) | FunnelShl
            | FunnelShr | Min(_) | Max(_) | Abs | AbsDiff(_) | AverageDown(_) | AverageUp(_) | AddSat(_)
            | SubSat(_) | ShlSat(_) | LeadingZeros | TrailingZeros | Popcount | ByteSwap | BitReverse
            | Overflows(..) | Cmp(_) | Select | Freeze | Extended(..) | Ext(_) | Trunc | TruncSat(_)
            | SignExtendLow(_) | FExt | FTrunc | IntToFloat(_) | FloatToInt(_) | FloatToIntSat(..) | FAdd | FSub
            | FMul | FDiv | Fma | FNeg | FAbs | FSqrt | FCopySign | FMin(_) | FMax(_) | FRound(_) | FCmp(_)
            | Math(_)
        )
    }

    pub fn mem(mut self) -> Option<Mem> {
        self.mem_mut().copied()
    }

    pub fn mem_mut(&mut self) -> Option<&mut Mem> {
        use Op::*;
        match self {
            Load(mem) | Store(mem) | MaskedLoad(mem) | MaskedStore(mem) | Gather(_, mem) | Scatter(_, mem) => Some(mem),
            LoadInterleaved(_, mem) | StoreInterleaved(_, mem) | AtomicRmw(_, mem) | CompareExchange(mem) => Some(mem),
            _ => None,
        }
    }

    /// The same kind of access, described by `mem`.
    pub fn with_mem(mut self, mem: Mem) -> Op {
        if let Some(old) = self.mem_mut() {
            *old = mem;
        }
        self
    }

    /// Which operand of an access is its address, or the base of a gather or scatter.
    pub fn address_index(self) -> Option<usize> {
        match self {
            Op::Load(_) | Op::MaskedLoad(_) | Op::Gather(..) | Op::LoadInterleaved(..) => Some(0),
            Op::Store(_) | Op::MaskedStore(_) | Op::Scatter(..) | Op::AtomicRmw(..) => Some(1),
            Op::CompareExchange(_) => Some(2),
            Op::StoreInterleaved(count, _) => Some(count.into()),
            _ => None,
        }
    }

    /// Whether it reads memory and does nothing else.
    pub fn is_load(self) -> bool {
        matches!(self, Op::Load(_) | Op::MaskedLoad(_) | Op::Gather(..) | Op::LoadInterleaved(..))
    }

    /// The flags that every node of this operation has.
    pub(crate) fn ordering_flags(self) -> Flags {
        use Op::*;
        match self {
            Load(mem) | MaskedLoad(mem) | Gather(_, mem) | LoadInterleaved(_, mem) if mem.is_simple() => Flags::PINNED,
            ThreadLocal(_) | StackSave => Flags::PINNED,
            Fence(_) | StackAlloc(_) | StackRestore | Entry(_) | LandingPad(_) | Call(_) | InlineAsm(..) => {
                Flags::EFFECT
            }
            _ if self.is_terminator() || self.mem().is_some() => Flags::EFFECT,
            _ => Flags::empty(),
        }
    }
}
