//! Which vector types fit a register, and which operations MVE has for them.
//!
//! Every 128-bit vector is a legal type, since the calling convention passes it in a register, even where MVE can do
//! little but move it. A mask has 2 to 16 lanes, which share the sixteen bits of P0 equally.

use sieve_dag::{AddressMode, Extend, Kind, Mem, Nans, Op, Reduction, Rounding, Ty, TypeAction};
use sieve_ir::Size;

use super::nodes::{VECTOR_BITS, container_bits};
use crate::{Arm, feature};

pub fn type_action(arm: &Arm, ty: Ty) -> TypeAction {
    let (lanes, bits) = (ty.min_lanes(), ty.lane_bits());
    match () {
        () if lanes == 1 => TypeAction::Scalarise,
        () if !lanes.is_power_of_two() => TypeAction::Widen(ty.with_lanes(lanes.next_power_of_two())),
        () if lanes > 16 || !arm.has(feature::MVE) || ty.kind() == Kind::BFloat => TypeAction::Split,
        () if ty.is_mask() => TypeAction::Legal,
        () if !bits.is_power_of_two() || bits < 8 => {
            TypeAction::Promote(ty.with_int_lanes(bits.next_power_of_two().max(8)))
        }
        () if ty.min_bits() > VECTOR_BITS => TypeAction::Split,
        () if ty.min_bits() == VECTOR_BITS => TypeAction::Legal,
        () if ty.is_float() => TypeAction::Widen(ty.with_lanes(VECTOR_BITS / bits)),
        () => TypeAction::Promote(ty.with_int_lanes(container_bits(ty))),
    }
}

pub fn supports(arm: &Arm, op: Op, result: Ty, operand: Ty) -> bool {
    use Op::*;
    if let Some(mem) = op.mem() {
        let value = if matches!(op, LoadInterleaved(..)) {
            mem.ty
        } else if op.is_load() {
            result
        } else {
            operand
        };
        return arm.has(feature::MVE) && supports_access(op, mem, value);
    }
    let is_int = |ty: Ty| ty.is_int() && (8..=32).contains(&ty.lane_bits());
    let is_float = |ty: Ty| ty.is_float() && ty.lane_bits() <= 32 && arm.has(feature::MVE_FP);
    let keeps_width = result.lane_bits() == operand.lane_bits();
    match op {
        Undef | Phi | Proj(_) | Freeze | Extended(..) | Reinterpret | Machine(_) | Target(..) => true,
        And | Or | Xor | Select | Splat | BuildVector | Shuffle(_) | Reverse | LanesBelow(_) | CountLanes
        | FirstLane => true,
        Bitcast => result.is_vector() && operand.is_vector() && !result.is_mask() && !operand.is_mask(),
        Add | Sub | Mul | MulHigh(_) | Shl | Shr(_) | Min(_) | Max(_) | Abs | AbsDiff(_) | AverageDown(_) => {
            is_int(result)
        }
        AverageUp(_) | AddSat(_) | SubSat(_) | ShlSat(_) | LeadingZeros | BitReverse | SignExtendLow(_) => {
            is_int(result)
        }
        ByteSwap | ExtendHalf(..) | Narrow => !result.is_mask() && !operand.is_mask(),
        Cmp(_) | Reduce(Reduction::Add | Reduction::Min(_) | Reduction::Max(_)) => is_int(operand),
        Reduce(Reduction::And | Reduction::Or) => operand.is_mask(),
        FAdd | FSub | FMul | Fma | FMin(Nans::Ignore) | FMax(Nans::Ignore) => is_float(result),
        FNeg | FAbs => is_float(result),
        FRound(rounding) => is_float(result) && rounding != Rounding::Current,
        FCmp(_) => is_float(operand),
        IntToFloat(_) => is_float(result) && keeps_width,
        FloatToInt(_) => is_float(operand) && keeps_width,
        FloatToIntSat(_, bits) => is_float(operand) && keeps_width && u32::from(bits) == result.lane_bits(),
        _ => false,
    }
}

pub fn is_aligned(mem: Mem) -> bool {
    8 << mem.align_log2.min(2) >= mem.ty.lane_bits().min(32)
}

fn supports_access(op: Op, mem: Mem, value: Ty) -> bool {
    let is_whole = mem.ty.lane_bits() == value.lane_bits();
    let is_plain =
        !mem.ordering.is_atomic() && mem.ty.min_lanes() == value.min_lanes() && value.min_bits() == VECTOR_BITS;
    let fits = is_whole
        || (value.is_int() && value.lane_bits() <= 32 && matches!(mem.ty.lane_bits(), 8 | 16) && is_aligned(mem));
    is_plain
        && fits
        && match op {
            Op::Load(_) | Op::Store(_) | Op::MaskedLoad(_) | Op::MaskedStore(_) => true,
            Op::Gather(indexing, _) | Op::Scatter(indexing, _) => {
                let reaches = value.lane_bits() >= 32
                    || (u32::from(indexing.bits) <= value.lane_bits() && has_scale(mem, indexing.shift));
                reaches && is_aligned(mem)
            }
            Op::LoadInterleaved(count, _) | Op::StoreInterleaved(count, _) => {
                matches!(count, 2 | 4) && is_whole && value.lane_bits() <= 32 && is_aligned(mem)
            }
            _ => false,
        }
}

/// Whether a gather or scatter can shift its offsets left by this much.
pub fn has_scale(mem: Mem, shift: u8) -> bool {
    shift == 0 || 8 << shift.min(4) == mem.ty.lane_bits()
}

pub fn supports_address(arm: &Arm, access: Op, mode: AddressMode) -> bool {
    mode.scale == 0 && (mode.offset == Size::ZERO || !arm.has(feature::MVE) || has_offset(access, mode.offset))
}

pub fn supports_post_increment(arm: &Arm, access: Op, step: Size) -> bool {
    match access {
        _ if !arm.has(feature::MVE) => false,
        Op::LoadInterleaved(count, _) | Op::StoreInterleaved(count, _) => step == Size::fixed(16 * i64::from(count)),
        _ => has_offset(access, step),
    }
}

/// Seven bits and a sign, in units of a lane in memory.
fn has_offset(access: Op, offset: Size) -> bool {
    let (Op::Load(mem) | Op::Store(mem) | Op::MaskedLoad(mem) | Op::MaskedStore(mem)) = access else { return false };
    let unit = i64::from(mem.ty.lane_bits().div_ceil(8).min(4));
    offset.as_fixed().is_some_and(|offset| offset % unit == 0 && (-127..=127).contains(&(offset / unit)))
}

/// Whether a load fills the high bits of its lanes with the sign.
pub fn extends_sign(mem: Mem, value: Ty) -> bool {
    mem.extend == Extend::Sign && mem.ty.lane_bits() < value.lane_bits()
}
