//! Which operations and addresses SVE has.

use sieve_dag::{AddressMode, Kind, Op, Reduction, Ty};

use super::{GRANULE, is_packed};
use crate::{Subtarget, feature};

pub fn supports(t: &Subtarget, op: Op, result: Ty, operand: Ty) -> bool {
    use Op::*;
    let sve2 = t.has(feature::SVE2);
    let is_ieee = |ty: Ty| ty.kind() == Kind::Float;
    match op {
        Const(_) | Undef | VScale(_) | Splat | Phi | Freeze | Select | Reinterpret | Bitcast | Target(..)
        | Machine(_) => true,
        Load(mem) | Store(mem) if mem.ty.is_mask() => mem.ty.min_lanes() == 16,
        Load(mem) | Store(mem) | MaskedLoad(mem) | MaskedStore(mem) | Gather(_, mem) | Scatter(_, mem) => {
            matches!(mem.ty.lane_bits(), 8 | 16 | 32 | 64)
        }
        LoadInterleaved(count, mem) | StoreInterleaved(count, mem) => (2..=4).contains(&count) && is_packed(mem.ty),
        ExtractLane | InsertLane | Concat | ExtractSubvector(_) | InsertSubvector(_) | Reverse | Splice(_) => true,
        Interleave(_) | Deinterleave(_) | LanesBelow(_) | CountLanes | FirstLane => true,
        And | Or | Xor => true,
        Ext(_) | Trunc => operand.is_mask() != result.is_mask(),
        Reduce(how) if operand.is_mask() => matches!(how, Reduction::Or | Reduction::And),
        _ if operand.is_mask() => false,
        Add | Sub | Mul | MulHigh(_) | Shl | Shr(_) | Min(_) | Max(_) | Abs | AbsDiff(_) | AddSat(_) | SubSat(_) => {
            true
        }
        LeadingZeros | Popcount | ByteSwap | BitReverse | Cmp(_) | Extended(..) | SignExtendLow(_) => true,
        Step | ExtendHalf(..) | Narrow => true,
        Div(_) => result.lane_bits() >= 32,
        AverageDown(_) | AverageUp(_) => sve2,
        Dot(left, right) => result.lane_bits() >= if sve2 { 16 } else { 32 } && (left == right || t.has(feature::I8MM)),
        Reduce(Reduction::Mul | Reduction::FMul) => false,
        Reduce(_) => operand.kind() != Kind::BFloat,
        ReduceInOrder(how) => how == Reduction::FAdd && is_ieee(result),
        FAdd | FSub | FMul | FDiv | Fma | FSqrt | FRound(_) | FNeg | FAbs => is_ieee(result),
        FMin(nans) | FMax(nans) => is_ieee(result) && nans != sieve_dag::Nans::IgnoreAll,
        FCopySign => true,
        FCmp(_) | FloatToInt(_) => is_ieee(operand),
        FloatToIntSat(_, bits) => is_ieee(operand) && u32::from(bits) == result.lane_bits(),
        IntToFloat(_) => is_ieee(result),
        FExt => is_ieee(operand),
        FTrunc => is_ieee(result) || (operand.lane() == Ty::F32 && t.has(feature::BF16)),
        _ => false,
    }
}

pub fn supports_address(_: &Subtarget, access: Op, mode: AddressMode) -> bool {
    let Some(mem) = access.mem() else { return false };
    let is_plain = mode.offset == sieve_ir::Size::ZERO;
    let count = match access {
        Op::Gather(..) | Op::Scatter(..) => return is_plain && mode.scale == 0,
        Op::LoadInterleaved(count, _) | Op::StoreInterleaved(count, _) => count.into(),
        _ => 1,
    };
    let is_whole = matches!(access, Op::Load(_) | Op::Store(_)) && is_packed(mem.ty);
    if mode.scale != 0 {
        return is_plain
            && !mem.ty.is_mask()
            && (mode.scale * 8 == mem.ty.lane_bits().into() || (is_whole && mode.scale == 1));
    }
    let step = count * i64::from(mem.ty.min_bits().clamp(8, GRANULE) / 8);
    let (offset, reach) = (mode.offset.scalable, if is_whole { 256 } else { 8 });
    mode.offset.fixed == 0 && offset % step == 0 && (-reach..reach).contains(&(offset / step))
}
