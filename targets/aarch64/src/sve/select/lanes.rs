//! Broadcasts, sequences and permutations of data.

use sieve_dag::{Extend, Half, Node, Op, Ty};
use sieve_isa::{Family, VReg};
use sieve_select::Selector;

use super::{fits, memory, widening};
use crate::sve::{container_bits, forms};
use crate::{Subtarget, feature, op};

pub fn select(t: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let (ty, first) = (s.ty(node), s.arg(node, 0));
    let bits = container_bits(ty);
    Some(match s.op(node) {
        Op::Splat => splat(s, node),
        Op::Step => step(s, node),
        Op::Bitcast => s.reg(first),
        Op::Reverse => emit!(s, op::REV_ZZ.of(bits), first),
        Op::Interleave(part) => pair(s, [op::ZIP1_ZZZ, op::ZIP2_ZZZ][usize::from(part)], node)?,
        Op::Deinterleave(part) => pair(s, [op::UZP1_ZZZ, op::UZP2_ZZZ][usize::from(part)], node)?,
        Op::Concat => pair(s, op::UZP1_ZZZ, node)?,
        Op::Narrow => narrow(s, node),
        Op::ExtendHalf(extend, half) => unpack(s, bits, extend, half, first),
        Op::ExtractSubvector(start) if s.ty(first).min_lanes() == 2 * ty.min_lanes() => {
            unpack(s, bits, Extend::Any, if start == 0 { Half::Low } else { Half::High }, first)
        }
        Op::Splice(start @ 0..) => emit!(s, op::EXT_ZZI, first, s.arg(node, 1), start * bits as i32 / 8),
        _ => return interleaved_halves(t, s, node),
    })
}

fn pair(s: &mut Selector, family: Family, node: Node) -> Option<VReg> {
    let &[a, b] = s.args(node) else { return None };
    // An undefined source would take a register of its own.
    let [a, b] = if s.is_undef(b) {
        [a, a]
    } else if s.is_undef(a) {
        [b, b]
    } else {
        [a, b]
    };
    Some(emit!(s, family.of(container_bits(s.ty(node))), a, b))
}

fn narrow(s: &mut Selector, node: Node) -> VReg {
    let [low, high] = s.operands(node);
    let bits = s.ty(node).lane_bits();
    let high = if s.is_undef(high) { low } else { high };
    let top_halves = |it: Node| match s.op(it) {
        op @ Op::Shr(_) => s.as_shift(it, op).filter(|&(_, amount)| amount == bits).map(|(value, _)| value),
        _ => None,
    };
    match (top_halves(low), top_halves(high)) {
        (Some(low), Some(high)) => emit!(s, op::UZP2_ZZZ.of(bits), low, high),
        _ => emit!(s, op::UZP1_ZZZ.of(bits), widening::low_halves(s, low), widening::low_halves(s, high)),
    }
}

fn interleaved_halves(t: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    if crate::sve::Own::of(s.op(node)) != Some(crate::sve::Own::Weave) {
        return None;
    }
    let [even, odd] = s.operands(node);
    let even = widening::low_halves(s, even);
    Some(match widening::as_narrowing(s, odd).filter(|_| t.has(feature::SVE2)) {
        Some(narrowing) => narrowing.emit(s, Some(even)),
        None => emit!(s, op::TRN1_ZZZ.of(s.ty(node).lane_bits()), even, odd),
    })
}

fn unpack(s: &mut Selector, bits: u32, extend: Extend, half: Half, value: Node) -> VReg {
    let family = match (extend, half) {
        (Extend::Sign, Half::Low) => op::SUNPKLO_ZZ,
        (Extend::Sign, Half::High) => op::SUNPKHI_ZZ,
        (_, Half::Low) => op::UUNPKLO_ZZ,
        (_, Half::High) => op::UUNPKHI_ZZ,
    };
    emit!(s, family.of(bits), value)
}

/// A vector with the bits of `value` in each lane.
pub fn constant(s: &mut Selector, lane: Ty, value: i64) -> VReg {
    let (bits, value) = (lane.lane_bits(), lane.wrap(value));
    let raw = (value as u64 & lane.lane_mask()) as i64;
    // The same bits may be a small number in narrower lanes.
    let repeats = |&narrow: &u32| {
        narrow <= bits
            && (0..bits / narrow)
                .all(|nth| Ty::int(narrow).wrap(value >> (nth * narrow)) == Ty::int(narrow).wrap(value))
    };
    let mut as_small =
        [8, 16, 32, 64].into_iter().filter(repeats).map(|narrow| (op::DUP_ZI.of(narrow), Ty::int(narrow).wrap(value)));
    if let Some((opcode, value)) = as_small.find(|&(opcode, value)| fits(opcode, value)) {
        emit!(s, opcode, value)
    } else if let Some(double) = forms::as_double(lane, value).filter(|&double| fits(op::FDUP_ZI.of(bits), double)) {
        emit!(s, op::FDUP_ZI.of(bits), double)
    } else if fits(op::DUPM_ZI.of(bits), raw) {
        emit!(s, op::DUPM_ZI.of(bits), raw)
    } else {
        emit!(s, op::DUP_ZR.of(bits), integer(s, bits, raw))
    }
}

/// A number in an integer register.
pub fn integer(s: &mut Selector, bits: u32, value: i64) -> VReg {
    let constant = s.dag.constant(Ty::int(bits.max(32)), value);
    s.reg(constant)
}

fn splat(s: &mut Selector, node: Node) -> VReg {
    let (ty, scalar) = (s.ty(node), s.arg(node, 0));
    let bits = ty.lane_bits();
    if let Some(value) = s.as_const(node) {
        return constant(s, ty.lane(), value);
    }
    if let Some(value) = memory::broadcast(s, ty, scalar) {
        return value;
    }
    if let Some([vector, index]) = s.as_op(scalar, Op::ExtractLane)
        && s.ty(vector).lane_bits() == bits
        && (!s.ty(vector).is_scalable() || crate::sve::is_packed(s.ty(vector)))
        && let Some(index) = s.as_const(index).filter(|&index| fits(op::DUP_ZZX.of(bits), index))
    {
        return emit!(s, op::DUP_ZZX.of(bits), vector, index);
    }
    emit!(s, if ty.is_float() { op::DUP_ZV } else { op::DUP_ZR }.of(bits), scalar)
}

pub fn merge_scalar(s: &mut Selector, bits: u32, kept: Node, mask: Node, scalar: Node) -> VReg {
    emit!(s, if s.ty(scalar).is_float() { op::CPY_ZMPV } else { op::CPY_ZMPR }.of(bits), kept, mask, scalar)
}

fn step(s: &mut Selector, node: Node) -> VReg {
    let (ty, [start, step]) = (s.ty(node), s.operands(node));
    let small = |it| s.as_const(it).map(|value| ty.wrap(value)).filter(|value| (-16..16).contains(value));
    let bits = ty.lane_bits();
    match (small(start), small(step)) {
        (Some(start), Some(step)) => emit!(s, op::INDEX_II.of(bits), start, step),
        (Some(start), None) => emit!(s, op::INDEX_IR.of(bits), start, step),
        (None, Some(step)) => emit!(s, op::INDEX_RI.of(bits), start, step),
        (None, None) => emit!(s, op::INDEX_RR.of(bits), start, step),
    }
}
