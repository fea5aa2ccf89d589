//! Constant vectors.

use sieve_dag::{Node, Ty};
use sieve_isa::{Family, Opcode, Operand, Symbol, VReg, operands};
use sieve_machine::PoolData;
use sieve_select::Selector;

use crate::neon::{arranged, filling};
use crate::{Subtarget, TABLE, constant, op, scalar, select};

/// The bits of a constant vector. A lane that may be anything repeats the first that may not.
pub fn bits_of(s: &Selector, node: Node) -> Option<u128> {
    let node = crate::neon::shapes::uncast(s, node);
    let (ty, lanes) = (s.ty(node), s.as_const_lanes(node)?);
    let filler = lanes.iter().find_map(|&lane| lane).unwrap_or(0);
    let bits = lanes
        .iter()
        .rev()
        .fold(0, |bits, lane| bits << ty.lane_bits() | u128::from(lane.unwrap_or(filler) as u64 & ty.lane_mask()));
    Some(if ty.min_bits() == 64 { bits << 64 | bits } else { bits })
}

/// The lane of this type that the bits repeat.
fn repeated(bits: u128, lane: Ty) -> Option<u64> {
    (bits.rotate_left(lane.lane_bits()) == bits).then_some(bits as u64 & lane.lane_mask())
}

/// The row of `family` whose byte and shift make each lane of 32 or 16 bits, in a vector of this size.
pub fn shifted_byte(bits: u128, family: Family, size: u32) -> Option<(Opcode, [Operand; 2])> {
    [Ty::I32, Ty::I16].into_iter().find_map(|ty| {
        let lane = repeated(bits, ty)?;
        let shift = lane.trailing_zeros() % 64 / 8 * 8;
        Some((arranged(family, filling(ty, size))?, operands![u8::try_from(lane >> shift).ok()?, shift]))
    })
}

/// The same for a byte above eight or sixteen ones.
fn byte_above_ones(bits: u128, family: Family) -> Option<(Opcode, [Operand; 2])> {
    let lane = repeated(bits, Ty::I32)?;
    let shift = [8, 16].into_iter().find(|&shift| lane.trailing_ones() >= shift && lane >> shift <= 0xff)?;
    Some((family.of(32), operands![(lane >> shift) as u8, shift]))
}

fn in_one_instruction(target: &Subtarget, s: &mut Selector, bits: u128) -> Option<VReg> {
    let doubleword = repeated(bits, Ty::I64)? as i64;
    if TABLE.accepts(op::MOVI_V_2D, 1, doubleword) {
        return Some(s.value(op::MOVI_V_2D, &operands![doubleword]));
    }
    if let Some(byte) = repeated(bits, Ty::I8) {
        return Some(s.value(op::MOVI_V_16B, &operands![byte as u8]));
    }
    let shifted = shifted_byte(bits, op::MOVI_V, 128).or_else(|| shifted_byte(!bits, op::MVNI_V, 128));
    let with_ones = || byte_above_ones(bits, op::MOVI_ONES).or_else(|| byte_above_ones(!bits, op::MVNI_ONES));
    if let Some((opcode, inputs)) = shifted.or_else(with_ones) {
        return Some(s.value(opcode, &inputs));
    }
    [Ty::F32, Ty::F64, Ty::F16].into_iter().filter(|&ty| scalar::computes_in(target, ty)).find_map(|ty| {
        let double = select::as_double(ty, ty.wrap(repeated(bits, ty)? as i64))
            .filter(|&double| TABLE.accepts(op::FMOV_I_D, 1, double))?;
        Some(s.value(op::FMOV_VI.of(ty.lane_bits()), &operands![double]))
    })
}

/// What repeats is made to fill its register, so that vectors of both sizes can share it.
pub fn select(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let (bits, size) = (bits_of(s, node)?, s.ty(node).min_bits());
    if let Some(value) = in_one_instruction(target, s, bits) {
        return Some(value);
    }
    let lane = [Ty::I16, Ty::I32, Ty::I64].into_iter().find_map(|ty| Some((ty, repeated(bits, ty)?)));
    if let Some((ty, lane)) = lane.filter(|&(_, lane)| constant::cost(lane) <= 2) {
        let scalar = select::constant(s, ty.lane_bits().max(32), lane as i64);
        return Some(s.value(
            if ty.min_bits() == size { op::FMOV_FROM_GPR_D } else { op::DUP_GPR.of(ty.lane_bits()) },
            &operands![scalar],
        ));
    }
    let bytes = bits.to_le_bytes()[..size as usize / 8].into();
    let entry = s.function().pool_entry(PoolData::Bytes { bytes, align_log2: (size / 8).ilog2() as u8 });
    Some(s.value(op::LOAD_POOL.of(size), &operands![Symbol::Pool(entry)]))
}
