//! Moves of lanes and halves, between registers and to and from memory.

use sieve_dag::{Extend, Node, Op, Sign, Ty};
use sieve_isa::{Family, Operand, VReg, operands};
use sieve_select::Selector;

use super::{Operands, emit, narrowing};
use crate::neon::arranged;
use crate::neon::shapes::{as_lane, half_of, in_vector_register, uncast};
use crate::select::{load_vector, reg_or_zero, store_vector};
use crate::{Subtarget, class, op, scalar};

pub fn select(s: &mut Selector, node: Node) -> Option<VReg> {
    let (ty, first) = (s.ty(node), s.arg(node, 0));
    match s.op(node) {
        Op::Splat => splat(s, ty, first),
        Op::InsertLane => insert(s, node),
        Op::ExtractLane => {
            let (vector, index) = as_lane(s, node)?;
            Some(extract(s, vector, index, s.ty(first).lane_bits(), ty.is_float()))
        }
        Op::Concat => concat(s, first, s.arg(node, 1)),
        Op::ExtractSubvector(start) => Some(extract(s, first, (start != 0).into(), 64, true)),
        _ => None,
    }
}

/// A lane, in the low bits of a vector register or zero-extended in a general one.
fn extract(s: &mut Selector, vector: Node, index: i64, bits: u32, stays_in_vector: bool) -> VReg {
    let vector = s.reg(vector);
    match (index, stays_in_vector) {
        (0, true) => vector,
        (0, false) if bits >= 32 => s.value(op::FMOV_TO_GPR.of(bits), &operands![vector]),
        (_, true) => s.value(op::MOV_SCALAR.of(bits), &operands![vector, index]),
        (_, false) => s.value(op::MOV_FROM_LANE.get(bits).unwrap_or(op::UMOV.of(bits)), &operands![vector, index]),
    }
}

/// The address of a load of exactly this many bits that the current instruction may do itself.
fn folded_load(s: &mut Selector, value: Node, bits: u32, needs_bare_address: bool) -> Option<Node> {
    let Op::Load(mem) = s.op(value) else { return None };
    let address = s.arg(value, 0);
    let is_suitable = mem.ty.min_bits() == bits && (mem.ty == s.ty(value) || !mem.ty.is_vector());
    (is_suitable && (!needs_bare_address || is_bare(s, address)) && s.fold_load(value)).then_some(address)
}

/// Whether an address is in a register anyway, so that nothing is gained by an address mode.
fn is_bare(s: &Selector, address: Node) -> bool {
    s.is_needed(address) || !(s.op(address).is_leaf() || (s.as_add(address).is_some() && s.is_near(address)))
}

/// A scalar in a lane of a vector register, if it is there or can be loaded there.
fn as_vector_lane(s: &mut Selector, scalar: Node, bits: u32) -> Option<(VReg, i64)> {
    match (folded_load(s, scalar, bits, false), in_vector_register(s, scalar, bits)) {
        (Some(address), _) => Some((load_vector(s, bits, address), 0)),
        (_, Some((vector, index))) => Some((s.reg(vector), index)),
        _ => (s.ty(scalar).is_float()).then(|| (s.reg(scalar), 0)),
    }
}

fn splat(s: &mut Selector, ty: Ty, scalar: Node) -> Option<VReg> {
    let bits = ty.lane_bits();
    if ty.min_lanes() == 1 {
        return first_lane(s, scalar, bits);
    }
    if let Some(address) = folded_load(s, scalar, bits, true) {
        return emit(s, op::LD1R, ty, &[address], &[]);
    }
    match as_vector_lane(s, scalar, bits) {
        Some((vector, index)) => Some(s.value(arranged(op::DUP_E, ty)?, &operands![vector, index])),
        None => emit(s, op::DUP_GPR, ty, &[scalar], &[]),
    }
}

/// A register with the scalar in its first lane, and anything in the others.
fn first_lane(s: &mut Selector, scalar: Node, bits: u32) -> Option<VReg> {
    Some(match as_vector_lane(s, scalar, bits) {
        Some((vector, 0)) => vector,
        Some((vector, index)) => s.value(op::MOV_SCALAR.of(bits), &operands![vector, index]),
        None => {
            let value = reg_or_zero(s, scalar);
            s.value(op::FMOV_FROM_GPR.of(bits.max(32)), &[value])
        }
    })
}

fn insert(s: &mut Selector, node: Node) -> Option<VReg> {
    let ([vector, scalar, index], bits) = (s.operands(node), s.ty(node).lane_bits());
    let index = s.as_const(index)?;
    if index == 0 && (s.is_undef(vector) || s.ty(node).min_lanes() == 1) {
        return first_lane(s, scalar, bits);
    }
    if index == 0
        && s.is_zero(vector)
        && let Some(address) = folded_load(s, scalar, bits, false)
    {
        let value = load_vector(s, bits, address);
        return Some(with_zeros_above(s, value));
    }
    insert_into(s, vector, scalar, bits, index)
}

/// The instruction that defines `value` clears the rest of its register, which a copy or a spill must keep.
fn with_zeros_above(s: &mut Selector, value: VReg) -> VReg {
    s.function().classes[value] = class::V128;
    value
}

fn insert_into(s: &mut Selector, vector: Node, scalar: Node, bits: u32, index: i64) -> Option<VReg> {
    let (family, source): (Family, Operands) = if let Some(address) = folded_load(s, scalar, bits, true) {
        (op::LD1_LANE, operands![s.reg(address)][..].into())
    } else if !s.is_zero(scalar)
        && let Some((source, lane)) = as_vector_lane(s, scalar, bits)
    {
        (op::MOV_LANE, operands![source, lane][..].into())
    } else {
        (
            op::MOV_TO_LANE,
            [if s.is_zero(scalar) { crate::registers::ZR.into() } else { Operand::from(s.reg(scalar)) }][..].into(),
        )
    };
    let operands: Operands = operands![s.reg(vector), index].into_iter().chain(source).collect();
    Some(s.value(family.of(bits), &operands))
}

fn concat(s: &mut Selector, low: Node, high: Node) -> Option<VReg> {
    let doublewords = Ty::I64.by(2);
    let [a, b] = [low, high].map(|half| half_of(s, half));
    if s.is_undef(high) {
        return Some(s.reg(low));
    }
    if s.is_zero(high)
        && let Some(address) = folded_load(s, low, 64, false)
    {
        let value = load_vector(s, 64, address);
        return Some(with_zeros_above(s, value));
    }
    if let Some(second) = narrowing::foldable(s, high) {
        return match narrowing::foldable(s, low) {
            Some(first) => narrowing::pair(s, &first, &second),
            None => {
                let first = s.reg(low);
                second.emit(s, Some(first))
            }
        };
    }
    if let Some(address) = folded_load(s, high, 64, true) {
        let inputs = operands![s.reg(low), 1, s.reg(address)];
        return Some(s.value(op::LD1_LANE_D, &inputs));
    }
    match (a.is_high, b.is_high) {
        _ if a == b || s.is_undef(low) => emit(s, op::DUP_E, doublewords, &[b.source], &[b.is_high.into()]),
        (false, false) => emit(s, op::ZIP1_V, doublewords, &[a.source, b.source], &[]),
        (true, true) => emit(s, op::ZIP2_V, doublewords, &[a.source, b.source], &[]),
        (true, false) => emit(s, op::EXT_V, Ty::I8.by(16), &[a.source, b.source], &[8]),
        (false, true) => {
            let inputs = operands![s.reg(b.source), 0, s.reg(a.source), 0];
            Some(s.value(op::MOV_LANE_D, &inputs))
        }
    }
}

/// The accesses that are not one `ldr` or `str`.
pub fn access(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let (op, mem) = (s.op(node), s.op(node).mem()?);
    let [loads, stores] = match mem.ty.min_lanes() {
        1 => [[op::LD1X1, op::LD1X2, op::LD1X3, op::LD1X4], [op::ST1X1, op::ST1X2, op::ST1X3, op::ST1X4]],
        _ => [[op::LD1X1, op::LD2, op::LD3, op::LD4], [op::ST1X1, op::ST2, op::ST3, op::ST4]],
    };
    let count = match op {
        Op::LoadInterleaved(count, _) | Op::StoreInterleaved(count, _) => usize::from(count),
        _ if scalar::is_accessible(target, mem) => return None,
        _ => 1,
    };
    let opcode = arranged(*(if op.is_load() { &loads } else { &stores }).get(count - 1)?, mem.ty)?;
    // There is no masked form.
    let args = Some(s.arg_list(node)).filter(|args| Some(args.len() - 1) == op.address_index())?;
    let inputs: Operands = args.into_iter().map(|arg| s.reg(arg).into()).collect();
    let values = s.values(opcode, &inputs);
    s.define_results(node, &values)
}

/// A scalar operation that can read a lane where it is. Gives whether it was selected, and then its value.
#[inline]
pub fn select_from_lane(s: &mut Selector, node: Node) -> Option<Option<VReg>> {
    let is_lane = |&operand: &Node| matches!(s.op(operand), Op::ExtractLane | Op::Ext(_) | Op::FNeg);
    if !s.args(node).iter().take(2).any(is_lane) {
        return None;
    }
    match s.op(node) {
        Op::Store(mem) if !mem.ordering.releases() => store_lane(s, node, mem.ty.min_bits()).map(|()| None),
        Op::And | Op::SignExtendLow(_) | Op::Ext(_) => extend_lane(s, node).map(Some),
        Op::FMul | Op::Fma => multiply_by_lane(s, node).map(Some),
        Op::FAdd => add_pair(s, node).map(Some),
        Op::Bitcast | Op::IntToFloat(_) if s.operand_ty(node).lane_bits() == s.ty(node).lane_bits() => {
            let (lane, ty) = (s.arg(node, 0), s.ty(node));
            let (vector, index) =
                as_lane(s, lane).filter(|_| s.operand_ty(lane).lane_bits() == ty.lane_bits() && !ty.is_vector())?;
            let value = extract(s, vector, index, ty.lane_bits(), ty.is_float());
            let Op::IntToFloat(sign) = s.op(node) else { return Some(Some(value)) };
            Some(Some(s.value(
                if sign == Sign::Signed { op::SCVTF_SC } else { op::UCVTF_SC }.of(ty.lane_bits()),
                &operands![value],
            )))
        }
        _ => None,
    }
}

fn store_lane(s: &mut Selector, node: Node, bits: u32) -> Option<()> {
    let [value, address] = s.operands(node);
    let (vector, index) =
        in_vector_register(s, value, bits).filter(|_| as_lane(s, value).is_some() && !s.is_needed(value))?;
    if index != 0 && is_bare(s, address) {
        let inputs = operands![s.reg(vector), index, s.reg(address)];
        s.emit(op::ST1_LANE.of(bits), &inputs);
    } else {
        let lane = extract(s, vector, index, bits, true);
        store_vector(s, bits, lane, address);
    }
    Some(())
}

fn extend_lane(s: &mut Selector, node: Node) -> Option<VReg> {
    let (sign, value, bits) = match s.as_ext(node) {
        Some((extend, word)) => {
            s.as_low_extension(word).filter(|low| Extend::from(low.0) == extend).or(Some((extend.sign()?, word, 32)))?
        }
        None => s.as_low_extension(node)?,
    };
    let lane = s.as_ext(value).filter(|_| bits <= 32).map_or(value, |(_, word)| word);
    as_lane(s, lane).filter(|_| [8, 16, 32].contains(&bits) && s.is_near(lane))?;
    let (vector, index) = in_vector_register(s, lane, bits)?;
    if sign == Sign::Unsigned {
        return Some(extract(s, vector, index, bits, false));
    }
    let opcode = if s.ty(node) == Ty::I64 { op::SMOV_X } else { op::SMOV_W }.get(bits)?;
    let vector = s.reg(vector);
    Some(s.value(opcode, &operands![vector, index]))
}

fn multiply_by_lane(s: &mut Selector, node: Node) -> Option<VReg> {
    let is_fused = s.op(node) == Op::Fma;
    let unnegated =
        |factor| s.as_op(factor, Op::FNeg).filter(|_| is_fused).map_or((factor, false), |[inner]| (inner, true));
    let [(a, one), (b, other)] = s.operands(node).map(unnegated);
    let in_lane =
        |(other, factor)| Some((other, as_lane(s, factor).filter(|&(_, index)| index != 0 && !s.is_needed(factor))?));
    let (other_factor, (vector, index)) = [(a, b), (b, a)].into_iter().find_map(in_lane)?;
    let family = if !is_fused {
        op::FMUL_SE
    } else if one == other {
        op::FMLA_SE
    } else {
        op::FMLS_SE
    };
    let registers = s.args(node).get(2).copied().into_iter().chain([other_factor, vector]);
    let mut inputs: Operands = registers.map(|register| s.reg(register).into()).collect();
    inputs.push(index.into());
    Some(s.value(family.of(s.ty(node).lane_bits()), &inputs))
}

/// The sum of the first two lanes of one vector.
fn add_pair(s: &mut Selector, node: Node) -> Option<VReg> {
    let [(vector, one), (other_vector, other)] = [as_lane(s, s.arg(node, 0))?, as_lane(s, s.arg(node, 1))?];
    (uncast(s, vector) == uncast(s, other_vector) && (one, other) == (0, 1)).then(|| {
        let vector = s.reg(vector);
        s.value(arranged(op::FADDV_V, s.ty(node).by(2)).unwrap_or(op::FADDP_SC_H), &operands![vector])
    })
}
