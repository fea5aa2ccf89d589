//! Scalars that come from vectors or from their length: counts, lanes and reductions.

use sieve_dag::{Nans, Node, Op, Reduction, Sign, Ty};
use sieve_isa::{Opcode, Operand, VReg};
use sieve_select::Selector;

use super::arithmetic::folded;
use super::{ALL, as_vscale, every_lane, everything, fits, lanes, masks};
use crate::op::{self, *};
use crate::registers::ZR;
use crate::sve::{container_bits, is_packed};

pub fn select(s: &mut Selector, node: Node) -> Option<VReg> {
    match s.op(node) {
        Op::VScale(factor) => Some(vscale(s, factor)),
        Op::Add | Op::Sub => add_count(s, node),
        Op::ExtractLane => Some(extract(s, node)),
        Op::Reduce(how) => reduce(s, node, how),
        Op::ReduceInOrder(_) => {
            let (within, vector) = reduced_lanes(s, Reduction::FAdd, s.arg(node, 1));
            Some(emit!(s, FADDA_VPZ.get(s.ty(node).lane_bits())?, within, s.arg(node, 0), vector))
        }
        Op::CountLanes => {
            let mask = s.arg(node, 0);
            let [a, b] = counted_pair(s, mask).unwrap_or([mask; 2]);
            Some(emit!(s, CNTP.of(container_bits(s.ty(mask))), a, b))
        }
        Op::FirstLane => {
            let mask = s.arg(node, 0);
            let bits = container_bits(s.ty(mask));
            let before = emit!(s, BRKB_PPP, every_lane(s, bits), mask);
            Some(emit!(s, CNTP.of(bits), before, before))
        }
        _ => {
            let cc = masks::test(s, node)?;
            Some(emit!(s, op::CSET_W, Operand::from(cc)))
        }
    }
}

/// The operands of an `and` that `cntp` does for nothing, and that no comparison would.
fn counted_pair(s: &Selector, mask: Node) -> Option<[Node; 2]> {
    folded(s, mask, Op::And).filter(|pair| !pair.iter().any(|&it| matches!(s.op(it), Op::Cmp(_) | Op::FCmp(_))))
}

/// The lane width and multiplier with which a count of lanes is `factor` times `vscale`.
fn as_count(factor: i64) -> Option<(u32, i64)> {
    let counts = [8, 16, 32, 64].into_iter().map(|bits| (bits, i64::from(128 / bits)));
    counts
        .filter(|&(_, lanes)| factor % lanes == 0)
        .map(|(bits, lanes)| (bits, factor / lanes))
        .find(|it| (1..=16).contains(&it.1))
}

/// The operand with which `opcode` means `factor` times `vscale`, if it counts in these units.
fn in_units(opcode: Opcode, unit: i64, factor: i64) -> Option<i64> {
    (factor % unit == 0 && fits(opcode, factor / unit)).then_some(factor / unit)
}

fn vscale(s: &mut Selector, factor: i64) -> VReg {
    if let Some(vectors) = in_units(RDVL, 16, factor) {
        emit!(s, RDVL, vectors)
    } else if let Some((bits, times)) = as_count(factor) {
        emit!(s, CNT_X.of(bits), ALL, times)
    } else if let Some(vectors) = factor.checked_mul(16).and_then(|bytes| in_units(RDVL, 16, bytes)) {
        emit!(s, op::ASR_RI_X, emit!(s, RDVL, vectors), 4)
    } else if factor % 2 == 0 {
        emit!(s, op::MUL_X, emit!(s, CNT_X_D, ALL, 1), lanes::integer(s, 64, factor / 2))
    } else {
        emit!(s, op::MUL_X, vscale(s, 1), lanes::integer(s, 64, factor))
    }
}

/// A register plus or minus a multiple of `vscale`, or the number of lanes in a mask.
fn add_count(s: &mut Selector, node: Node) -> Option<VReg> {
    let subtracts = s.op(node) == Op::Sub;
    let mut orders = s.commuted(node).into_iter().take(if subtracts { 1 } else { 2 });
    orders.find_map(|[value, count]| {
        if let Some([mask]) = folded(s, count, Op::CountLanes).filter(|&[mask]| counted_pair(s, mask).is_none()) {
            let family = if subtracts { DECP_X } else { INCP_X };
            return Some(emit!(s, family.of(container_bits(s.ty(mask))), value, mask));
        }
        let Op::VScale(factor) = s.op(count) else { return None };
        let factor = if subtracts { factor.checked_neg()? } else { factor };
        // `inc` is the quickest, but it overwrites its source.
        if let Some((bits, times)) = as_count(factor.checked_abs()?)
            .filter(|_| !s.is_needed(value) && s.is_near(value) && !s.op(value).is_leaf())
        {
            return Some(emit!(s, if factor < 0 { DEC_X } else { INC_X }.of(bits), value, ALL, times));
        }
        let mut rows = [(ADDVL, 16), (ADDPL, 2)].into_iter();
        rows.find_map(|(opcode, unit)| Some((opcode, in_units(opcode, unit, factor)?)))
            .map(|(opcode, count)| emit!(s, opcode, value, count))
    })
}

/// The first lane of a register as a scalar of type `ty`.
fn first_lane(s: &mut Selector, vector: VReg, ty: Ty) -> VReg {
    if ty.is_float() {
        s.copy(vector, s.dag.target.class_of(ty))
    } else {
        emit!(s, op::FMOV_TO_GPR.of(ty.lane_bits()), vector)
    }
}

fn extract(s: &mut Selector, node: Node) -> VReg {
    let (ty, [vector, index]) = (s.ty(node), s.operands(node));
    let (lanes, bits) = (s.ty(vector).min_lanes(), container_bits(s.ty(vector)));
    if let Some(index) = s.as_const(index).filter(|&index| fits(DUP_ZZX.of(bits), index)) {
        let moved = if index == 0 { s.reg(vector) } else { emit!(s, DUP_ZZX.of(bits), vector, index) };
        return first_lane(s, moved, ty);
    }
    let (base, offset) = s.split_offset(index);
    let up_to = if offset == -1 && as_vscale(s, base) == Some(lanes.into()) {
        everything(s)
    } else {
        emit!(s, WHILELS_X.of(bits), Operand::from(ZR), index)
    };
    if ty.is_int() {
        return emit!(s, LASTB_RPZ.of(bits), up_to, vector);
    }
    let container = emit!(s, LASTB_VPZ.of(bits), up_to, vector);
    if is_packed(s.ty(vector)) { container } else { first_lane(s, container, ty) }
}

/// The predicate and the vector for a reduction, which absorbs a `Select` of its identity.
fn reduced_lanes(s: &mut Selector, how: Reduction, vector: Node) -> (VReg, Node) {
    let ty = s.ty(vector);
    let least = ty.wrap(1 << (ty.lane_bits() - 1));
    let identity = match how {
        Reduction::Add | Reduction::Or | Reduction::Xor | Reduction::Max(Sign::Unsigned) => Some(0),
        Reduction::And | Reduction::Min(Sign::Unsigned) => Some(-1),
        Reduction::Max(Sign::Signed) | Reduction::FAdd => Some(least),
        Reduction::Min(Sign::Signed) => Some(!least),
        _ => None,
    };
    match folded(s, vector, Op::Select).filter(|&[_, _, other]| identity.is_some() && s.as_const(other) == identity) {
        Some([mask, value, _]) if is_packed(ty) => (s.reg(mask), value),
        Some([mask, value, _]) => (masks::clean(s, mask), value),
        None => (all_containers(s, ty), vector),
    }
}

fn all_containers(s: &mut Selector, ty: Ty) -> VReg {
    if is_packed(ty) { everything(s) } else { every_lane(s, container_bits(ty)) }
}

fn reduce(s: &mut Selector, node: Node, how: Reduction) -> Option<VReg> {
    let (ty, vector) = (s.ty(node), s.arg(node, 0));
    let family = match how {
        Reduction::Add => UADDV_VPZ,
        Reduction::And => ANDV_VPZ,
        Reduction::Or => ORV_VPZ,
        Reduction::Xor => EORV_VPZ,
        Reduction::Min(sign) => [UMINV_VPZ, SMINV_VPZ][sign as usize],
        Reduction::Max(sign) => [UMAXV_VPZ, SMAXV_VPZ][sign as usize],
        Reduction::FAdd => FADDV_VPZ,
        Reduction::FMin(Nans::Propagate) => FMINV_VPZ,
        Reduction::FMax(Nans::Propagate) => FMAXV_VPZ,
        Reduction::FMin(_) => FMINNMV_VPZ,
        Reduction::FMax(_) => FMAXNMV_VPZ,
        Reduction::Mul | Reduction::FMul => return None,
    };
    let opcode = family.get(s.ty(vector).lane_bits()).filter(|_| !s.ty(vector).is_mask())?;
    // `faddv` adds +0 for an inactive lane, which turns a sum of −0 into +0.
    let (within, vector) = if how == Reduction::FAdd && !s.has(node, sieve_dag::Flags::NO_SIGNED_ZEROS) {
        (all_containers(s, s.ty(vector)), vector)
    } else {
        reduced_lanes(s, how, vector)
    };
    let result = emit!(s, opcode, within, vector);
    Some(if ty.is_float() { result } else { first_lane(s, result, ty) })
}
