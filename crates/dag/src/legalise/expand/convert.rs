//! Conversions between floating-point formats, and to and from integers. Each rounds exactly once: a step through a
//! wider format is either exact, or rounds to odd so that the last step still sees whether anything was lost.

use super::float::{self, exponent_bias, power_of_two, strictness};
use super::integer;
use crate::legalise::refuse;
use crate::{Cond, Dag, Extend, FCond, Kind, Node, Op, Saturation, Sign, Ty};

pub(super) fn expand(dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty, value) = (dag.op(node), dag.ty(node), dag.arg(node, 0));
    let (from, strict) = (dag.ty(value), strictness(dag, node));
    let single = ty.with_lane(Ty::F32);
    if let Some(converted) = convert_at_one_width(dag, node) {
        return Some(converted);
    }
    let operand = match op {
        Op::FExt if from.kind() == Kind::BFloat && ty == single => return Some(widen_bfloat(dag, value)),
        Op::FTrunc if ty.kind() == Kind::BFloat && from == single => return Some(round_to_bfloat(dag, value)),
        Op::FTrunc if ty.lane_bits() == 16 && from.lane() == Ty::F64 && dag.will_be_legal(Op::FAdd, from) => {
            round_to_odd(dag, value)
        }
        Op::FExt | Op::FloatToInt(_) | Op::FloatToIntSat(..) if from.lane_bits() == 16 && ty != single => {
            dag.node_with(Op::FExt, single, &[value], strict)
        }
        Op::IntToFloat(sign) => return int_to_float(dag, node, sign),
        Op::FloatToIntSat(sign, bits) => return Some(saturating(dag, node, sign, bits.into())),
        _ if ty.is_vector() => return None,
        Op::FloatToInt(sign) => return Some(float_to_int(dag, node, sign)),
        _ => {
            let change = if op == Op::FExt { "extend" } else { "trunc" };
            let name = format!("__{change}{}{}2", float::library_mode(from), float::library_mode(ty));
            return Some(dag.call_runtime(name, &[value], ty));
        }
    };
    Some(dag.like(node, ty, &[operand]))
}

/// A vector conversion between lanes of different widths, as one between lanes of the same width and a resizing.
pub(in crate::legalise) fn convert_at_one_width(dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty, value) = (dag.op(node), dag.ty(node), dag.arg(node, 0));
    let (from, strict) = (dag.ty(value), strictness(dag, node));
    let (old, new) = (from.lane_bits(), ty.lane_bits());
    if !ty.is_vector() || old == new || old.max(new) > 64 {
        return None;
    }
    match op {
        Op::IntToFloat(sign) if old < new => {
            let wide = dag.resize(value, ty.as_int(), sign.into());
            Some(dag.like(node, ty, &[wide]))
        }
        // An integer too large to be exact in the wider format overflows half precision either way.
        Op::IntToFloat(_) if ty.lane() == Ty::F16 && old.is_power_of_two() => {
            let wide = dag.like(node, from.with_lane(Ty::float(old)), &[value]);
            Some(dag.node_with(Op::FTrunc, ty, &[wide], strict))
        }
        Op::FloatToInt(_) if new < old => {
            let wide = dag.like(node, from.as_int(), &[value]);
            Some(dag.resize(wide, ty, Extend::Any))
        }
        Op::FloatToIntSat(sign, bits) if new < old && u32::from(bits) == new => {
            let wide = dag.node_with(Op::FloatToIntSat(sign, old as u16), from.as_int(), &[value], strict);
            Some(dag.node(
                Op::TruncSat(if sign == Sign::Signed { Saturation::Signed } else { Saturation::Unsigned }),
                ty,
                &[wide],
            ))
        }
        Op::FloatToInt(_) | Op::FloatToIntSat(..) if new > old && new.is_power_of_two() => {
            let wide = dag.node_with(Op::FExt, ty.with_lane(Ty::float(new)), &[value], strict);
            Some(dag.like(node, ty, &[wide]))
        }
        Op::FExt if new > 2 * old => {
            let halfway = dag.node_with(op, ty.with_lane(Ty::F32), &[value], strict);
            Some(dag.like(node, ty, &[halfway]))
        }
        _ => None,
    }
}

fn widen_bfloat(dag: &mut Dag, value: Node) -> Node {
    let ty = dag.ty(value);
    let bits = dag.bitcast(value, ty.as_int());
    let wide = dag.resize(bits, ty.with_int_lanes(32), Extend::Any);
    let raised = dag.shl_imm(wide, 16);
    dag.bitcast(raised, ty.with_lane(Ty::F32))
}

fn round_to_bfloat(dag: &mut Dag, value: Node) -> Node {
    let ty = dag.ty(value);
    let bits = dag.bitcast(value, ty.as_int());
    let kept = dag.lshr_imm(bits, 16);
    let (is_odd, biased) = (dag.and_imm(kept, 1), dag.add_imm(bits, 0x7fff));
    let (rounded, quiet) = (dag.add(biased, is_odd), dag.or_imm(bits, 1 << 22));
    let magnitude = dag.and_imm(bits, i32::MAX.into());
    let is_nan = dag.cmp_imm(Cond::Ugt, magnitude, f32::INFINITY.to_bits().into());
    let chosen = dag.select(is_nan, quiet, rounded);
    let top = dag.lshr_imm(chosen, 16);
    let narrow = dag.resize(top, ty.with_int_lanes(16), Extend::Any);
    dag.bitcast(narrow, ty.with_lane(Ty::BF16))
}

/// A double as a single: of the two nearest, the one whose last bit is set, unless it is exact.
fn round_to_odd(dag: &mut Dag, value: Node) -> Node {
    let (from, ty) = (dag.ty(value), dag.ty(value).with_lane(Ty::F32));
    let nearest = dag.node(Op::FTrunc, ty, &[value]);
    let back = dag.node(Op::FExt, from, &[nearest]);
    let [exact, rounded] = [value, back].map(|number| dag.unary(Op::FAbs, number));
    let (went_up, is_inexact) = (dag.fcmp(FCond::Olt, exact, rounded), dag.fcmp(FCond::One, exact, rounded));
    let (down, sticky) =
        (dag.resize(went_up, ty.as_int(), Extend::Sign), dag.resize(is_inexact, ty.as_int(), Extend::Zero));
    let bits = dag.bitcast(nearest, ty.as_int());
    let truncated = dag.add(bits, down);
    let odd = dag.or(truncated, sticky);
    dag.bitcast(odd, ty)
}

fn int_to_float(dag: &mut Dag, node: Node, sign: Sign) -> Option<Node> {
    let (ty, value, strict) = (dag.ty(node), dag.arg(node, 0), strictness(dag, node));
    let from = dag.ty(value);
    let bits = from.lane_bits();
    if ty.lane() == Ty::F16 || (ty.lane() == Ty::BF16 && bits <= 64) {
        let is_single = ty.lane() == Ty::F16 || bits <= 24;
        let value = if is_single || bits <= 53 { value } else { fit_double(dag, value, sign) };
        let wide = dag.like(node, ty.with_lane(if is_single { Ty::F32 } else { Ty::F64 }), &[value]);
        return Some(dag.node_with(Op::FTrunc, ty, &[wide], strict));
    }
    if ty.is_vector() {
        return None;
    }
    if bits < 32 || !bits.is_power_of_two() {
        let wide = dag.resize(value, Ty::int(bits.next_power_of_two().max(32)), sign.into());
        return Some(dag.like(node, ty, &[wide]));
    }
    if let Some(mode) = integer::library_mode(dag, from).filter(|_| ty != Ty::BF16) {
        let name = format!("__float{}{mode}{}", if sign == Sign::Signed { "" } else { "un" }, float::library_mode(ty));
        return Some(dag.call_runtime(name, &[value], ty));
    }
    let kept = if ty == Ty::F128 { Ty::I128 } else { Ty::I64 };
    if integer::library_mode(dag, kept).is_none() {
        return Some(refuse(dag, node, &format!("a conversion from {from}")));
    }
    // The leading bits, with one more for whether any other is set, and then a scaling that is exact or overflows.
    let magnitude = if sign == Sign::Signed { dag.unary(Op::Abs, value) } else { value };
    let (room, zeros) = (dag.constant(from, (bits - kept.lane_bits()).into()), dag.unary(Op::LeadingZeros, magnitude));
    let dropped = dag.binary(Op::SubSat(Sign::Unsigned), room, zeros);
    let leading = dag.lshr(magnitude, dropped);
    let back = dag.shl(leading, dropped);
    let is_inexact = dag.cmp(Cond::Ne, back, magnitude);
    let [leading, sticky] = [leading, is_inexact].map(|part| dag.resize(part, kept, Extend::Zero));
    let odd = dag.or(leading, sticky);
    let scaled = dag.node_with(Op::IntToFloat(Sign::Unsigned), ty, &[odd], strict);
    let exponent = dag.binary_imm(Op::Min(Sign::Unsigned), dropped, exponent_bias(ty).into());
    let exponent = dag.resize(exponent, ty.as_int(), Extend::Zero);
    let biased = dag.add_imm(exponent, exponent_bias(ty).into());
    let scale = dag.shl_imm(biased, ty.significand_bits().into());
    let scale = dag.bitcast(scale, ty);
    let result = dag.node_with(Op::FMul, ty, &[scaled, scale], strict);
    if sign == Sign::Unsigned {
        return Some(result);
    }
    let (is_negative, negated) = (dag.cmp_imm(Cond::Slt, value, 0), dag.unary(Op::FNeg, result));
    Some(dag.select(is_negative, negated, result))
}

/// An integer of up to 64 bits, rounded to odd if a double could not hold it.
fn fit_double(dag: &mut Dag, value: Node, sign: Sign) -> Node {
    const DROPPED: i64 = (1 << 12) - 1;
    let low = dag.and_imm(value, DROPPED);
    let sticky = dag.add_imm(low, DROPPED);
    let odd = dag.or(value, sticky);
    let (odd, small) = (dag.and_imm(odd, !DROPPED), dag.extend_low(value, 53, sign.into()));
    let fits = dag.cmp(Cond::Eq, small, value);
    dag.select(fits, value, odd)
}

fn float_to_int(dag: &mut Dag, node: Node, sign: Sign) -> Node {
    let (ty, value) = (dag.ty(node), dag.arg(node, 0));
    let from = dag.ty(value);
    if let Some(mode) = integer::library_mode(dag, ty) {
        let name = format!("__fix{}{}{mode}", if sign == Sign::Signed { "" } else { "uns" }, float::library_mode(from));
        return dag.call_runtime(name, &[value], ty);
    }
    let (bits, fraction) = (dag.bitcast(value, from.as_int()), from.significand_bits());
    let exponent = dag.lshr_imm(bits, fraction.into());
    let exponent = dag.and_imm(exponent, (2 * exponent_bias(from) + 1).into());
    let stored = dag.extend_low(bits, fraction, Extend::Zero);
    let [exponent, stored] = [exponent, stored].map(|part| dag.resize(part, ty, Extend::Zero));
    let one = dag.constant(ty, 1);
    let implicit = dag.shl_imm(one, fraction.into());
    let (significand, up) =
        (dag.or(stored, implicit), dag.add_imm(exponent, -i64::from(exponent_bias(from) + fraction)));
    let down = dag.neg(up);
    let down = dag.binary_imm(Op::Min(Sign::Unsigned), down, (fraction + 1).into());
    let (is_small, small, large) =
        (dag.cmp_imm(Cond::Slt, up, 0), dag.lshr(significand, down), dag.shl(significand, up));
    let magnitude = dag.select(is_small, small, large);
    let (is_negative, negated) = (dag.cmp_imm(Cond::Slt, bits, 0), dag.neg(magnitude));
    dag.select(is_negative, negated, magnitude)
}

fn saturating(dag: &mut Dag, node: Node, sign: Sign, bits: u32) -> Node {
    let (ty, value, flags) = (dag.ty(node), dag.arg(node, 0), strictness(dag, node));
    let (from, whole) = (dag.ty(value), Op::FloatToIntSat(sign, ty.lane_bits() as u16));
    if bits < ty.lane_bits() && dag.is_legal_type(ty) && dag.is_legal_type(from) && dag.target.supports(whole, ty, from)
    {
        let wide = dag.node_with(whole, ty, &[value], flags);
        return integer::clamp(dag, wide, sign, sign, bits);
    }
    let magnitude_bits = bits - u32::from(sign == Sign::Signed);
    let converted = dag.node_with(Op::FloatToInt(sign), ty, &[value], flags);
    let (greatest, bound, zero) =
        (dag.low_ones(ty, magnitude_bits), power_of_two(dag, from, magnitude_bits), dag.constant(ty, 0));
    let is_high = dag.fcmp(FCond::Oge, value, bound);
    let capped = dag.select(is_high, greatest, converted);
    if sign == Sign::Unsigned {
        let floor = dag.constant(from, 0);
        let is_positive = dag.fcmp(FCond::Ogt, value, floor);
        return dag.select(is_positive, capped, zero);
    }
    let (least, floor) = (dag.not(greatest), dag.unary(Op::FNeg, bound));
    let (is_low, is_nan) = (dag.fcmp(FCond::Ole, value, floor), dag.fcmp(FCond::Uno, value, value));
    let clamped = dag.select(is_low, least, capped);
    dag.select(is_nan, zero, clamped)
}
