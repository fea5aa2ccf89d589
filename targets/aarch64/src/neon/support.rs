//! Which operations on fixed vectors are selected or lowered here, and which are left to the shared expansions.

use sieve_dag::{AddressMode, Cond, FCond, Mem, Nans, Op, Reduction, Sign, Ty};

use crate::{Subtarget, feature, scalar, sve};

pub fn supports(target: &Subtarget, op: Op, result: Ty, operand: Ty) -> bool {
    natively(target, op, result, operand)
        || (target.has(feature::SVE) && sve::fixed::supports(target, op, result, operand))
}

pub fn natively(target: &Subtarget, op: Op, result: Ty, operand: Ty) -> bool {
    use Op::*;
    let computes = |ty: Ty| scalar::computes_in(target, ty.lane());
    let (lane, from) = (result.lane_bits(), operand.lane_bits());
    match op {
        Add | Sub | And | Or | Xor | Shl | Shr(_) | Abs | AddSat(_) | SubSat(_) | SignExtendLow(_) | Select
        | Bitcast => true,
        Popcount | ByteSwap | BitReverse | FCopySign | FNeg | FAbs | Freeze | Extended(..) | Reinterpret => true,
        Mul | MulHigh(_) | Min(_) | Max(_) | AbsDiff(_) | AverageDown(_) | AverageUp(_) | LeadingZeros => lane < 64,
        Cmp(cond) => cond != Cond::Ne,
        FCmp(cond) => {
            computes(operand) && matches!(cond, FCond::Oeq | FCond::Ogt | FCond::Oge | FCond::Olt | FCond::Ole)
        }
        Ext(_) | ExtendHalf(..) => lane == 2 * from,
        Trunc | TruncSat(_) | Narrow => from == 2 * lane,
        FExt => lane == 2 * from,
        FTrunc => from == 2 * lane && (result.lane() != Ty::BF16 || target.has(feature::BF16)),
        IntToFloat(_) => lane == from && computes(result),
        FloatToInt(_) => lane == from && computes(operand),
        FloatToIntSat(_, bits) => lane == from && u32::from(bits) == lane && computes(operand),
        FAdd | FSub | FMul | FDiv | Fma | FSqrt | FRound(_) => computes(result),
        FMin(nans) | FMax(nans) => nans != Nans::IgnoreAll && computes(result),
        Splat | BuildVector | ExtractLane | InsertLane | Shuffle(_) | Concat | ExtractSubvector(_)
        | InsertSubvector(_) => true,
        Reverse | Splice(_) | Interleave(_) | Deinterleave(_) | FirstLane | CountLanes => true,
        Reduce(reduction) => match reduction {
            Reduction::Add | Reduction::And | Reduction::Or | Reduction::Xor => true,
            Reduction::Min(_) | Reduction::Max(_) => from < 64,
            Reduction::FMin(Nans::IgnoreAll) | Reduction::FMax(Nans::IgnoreAll) | Reduction::Mul | Reduction::FMul => {
                false
            }
            Reduction::FAdd | Reduction::FMin(_) | Reduction::FMax(_) => computes(operand),
        },
        Dot(first, second) => lane == 32 && has_dot(target, first, second),
        // Only what has no register of its own is extended on loading, or truncated on storing.
        Load(mem) => is_accessible(target, mem) && (mem.ty == result || result.min_bits() == 64),
        Store(mem) => is_accessible(target, mem) && (mem.ty == operand || operand.min_bits() == 64),
        LoadInterleaved(2..=4, mem) | StoreInterleaved(2..=4, mem) => are_lanes_aligned(target, mem),
        _ => false,
    }
}

pub fn has_dot(target: &Subtarget, first: Sign, second: Sign) -> bool {
    target.has(if first == second { feature::DOTPROD } else { feature::I8MM })
}

fn is_accessible(target: &Subtarget, mem: Mem) -> bool {
    scalar::is_accessible(target, mem) || (mem.ty.min_bits() >= 64 && are_lanes_aligned(target, mem))
}

fn are_lanes_aligned(target: &Subtarget, mem: Mem) -> bool {
    scalar::is_accessible(target, mem.with_ty(mem.ty.lane()))
}

pub fn supports_address(_: &Subtarget, _: Op, mode: AddressMode) -> bool {
    mode == AddressMode::default()
}
