//! Integer operations, on scalars and on lanes alike.

use super::as_truth;
use crate::legalise::refuse;
use crate::{Arithmetic, Cond, Dag, Extend, Flags, Node, Op, Saturation, Sign, Ty};

/// The widest lanes that are divided in line, a bit at a time. A wide scalar is divided by a loop that the builder makes.
const MAX_DIVISION_BITS: u32 = 256;

pub(super) fn expand(dag: &mut Dag, node: Node) -> Option<Node> {
    use Op::*;
    let (op, ty, args) = (dag.op(node), dag.operand_ty(node), dag.arg_list(node));
    let (a, b, bits) = (args[0], args[args.len().min(2) - 1], ty.lane_bits());
    if bits == 1
        && let Some(logic) = on_single_bits(dag, node, a, b)
    {
        return Some(logic);
    }
    Some(match op {
        Min(sign) | Max(sign) => {
            let is_first = dag.cmp(if op == Min(sign) { Cond::less(sign) } else { Cond::greater(sign) }, a, b);
            dag.select(is_first, a, b)
        }
        Abs => {
            let signs = signs_of(dag, a);
            let flipped = dag.xor(a, signs);
            dag.sub(flipped, signs)
        }
        AbsDiff(sign) => {
            let (is_greater, down, up) = (dag.cmp(Cond::greater(sign), a, b), dag.sub(a, b), dag.sub(b, a));
            dag.select(is_greater, down, up)
        }
        AverageDown(sign) | AverageUp(sign) => {
            let (common, adjust) = if op == AverageDown(sign) { (And, Add) } else { (Or, Sub) };
            let (common, differing) = (dag.binary(common, a, b), dag.xor(a, b));
            let half = dag.binary_imm(Shr(sign), differing, 1);
            dag.binary(adjust, common, half)
        }
        AddSat(sign) => saturate(dag, Arithmetic::Add, sign, a, b),
        SubSat(sign) => saturate(dag, Arithmetic::Sub, sign, a, b),
        ShlSat(sign) => {
            let shifted = dag.shl(a, b);
            let (back, limit) = (dag.binary(Shr(sign), shifted, b), limit_towards(dag, a, sign));
            let is_exact = dag.cmp(Cond::Eq, back, a);
            dag.select(is_exact, shifted, limit)
        }
        Overflows(arithmetic, sign) => {
            let overflows = overflows(dag, arithmetic, sign, a, b);
            as_truth(dag, overflows, node)
        }
        MulHigh(sign) if !ty.is_fixed_vector() || bits < 64 => multiply_high(dag, sign, a, b),
        Div(_) | Rem(_) => return divide(dag, node),
        FunnelShl | FunnelShr => funnel_shift(dag, op, a, b, args[2]),
        SignExtendLow(kept) => {
            let spare = i64::from(bits - u32::from(kept));
            let top = dag.shl_imm(a, spare);
            dag.ashr_imm(top, spare)
        }
        TruncSat(saturation) => {
            let sign_if = |is_signed| if is_signed { Sign::Signed } else { Sign::Unsigned };
            let (from, to) = (sign_if(saturation != Saturation::Unsigned), sign_if(saturation == Saturation::Signed));
            let clamped = clamp(dag, a, from, to, dag.ty(node).lane_bits());
            dag.resize(clamped, dag.ty(node), Extend::Any)
        }
        Cmp(cond) if ty.is_vector() => {
            let mask = compare_otherwise(dag, node, cond, a, b)?;
            as_truth(dag, mask, node)
        }
        LeadingZeros | TrailingZeros | Popcount | ByteSwap | BitReverse if bits <= 64 => count_or_reverse(dag, node, a),
        _ => return None,
    })
}

/// With one bit, all arithmetic is logic.
fn on_single_bits(dag: &mut Dag, node: Node, a: Node, b: Node) -> Option<Node> {
    use {Op::*, Sign::*};
    let and_not = |dag: &mut Dag, kept, cleared| {
        let inverse = dag.not(cleared);
        dag.and(kept, inverse)
    };
    let logic = match dag.op(node) {
        Add | Sub | AbsDiff(_) | Cmp(Cond::Ne) => dag.xor(a, b),
        Mul | Min(Unsigned) | Max(Signed) | AverageDown(Unsigned) | AverageUp(Signed) => dag.and(a, b),
        Overflows(Arithmetic::Add, _) | Overflows(Arithmetic::Mul, Signed) => dag.and(a, b),
        Max(Unsigned) | Min(Signed) | AddSat(_) | AverageUp(Unsigned) | AverageDown(Signed) => dag.or(a, b),
        SubSat(_) | Cmp(Cond::Ugt | Cond::Slt) => and_not(dag, a, b),
        Overflows(Arithmetic::Sub, _) | Cmp(Cond::Ult | Cond::Sgt) => and_not(dag, b, a),
        Div(_) | Shl | Shr(_) | ShlSat(_) | Abs | Popcount | BitReverse | FunnelShl => a,
        FunnelShr => b,
        Rem(_) | MulHigh(_) | Overflows(..) => dag.constant(dag.ty(a), 0),
        LeadingZeros | TrailingZeros => dag.not(a),
        Cmp(cond) => {
            let opposite = dag.cmp(cond.inverse(), a, b);
            dag.not(opposite)
        }
        _ => return None,
    };
    Some(as_truth(dag, logic, node))
}

/// The same comparison by way of a condition that the target has.
fn compare_otherwise(dag: &mut Dag, node: Node, cond: Cond, a: Node, b: Node) -> Option<Node> {
    let has =
        |dag: &Dag, cond| dag.is_legal_type(dag.ty(a)) && dag.target.supports(Op::Cmp(cond), dag.ty(node), dag.ty(a));
    // A constant would be moved back to the right.
    let may_swap = !dag.is_constant(b);
    [(cond.swapped(), true, false), (cond.inverse(), false, true), (cond.inverse().swapped(), true, true)]
        .into_iter()
        .find(|&(cond, is_swapped, _)| has(dag, cond) && (may_swap || !is_swapped))
        .map(|(cond, is_swapped, is_inverted)| {
            let mask = if is_swapped { dag.cmp(cond, b, a) } else { dag.cmp(cond, a, b) };
            if is_inverted { dag.not(mask) } else { mask }
        })
}

/// All ones where `value` is negative, and otherwise zero.
fn signs_of(dag: &mut Dag, value: Node) -> Node {
    dag.ashr_imm(value, (dag.ty(value).lane_bits() - 1).into())
}

/// The greatest value, or for a negative signed `value` the least.
fn limit_towards(dag: &mut Dag, value: Node, sign: Sign) -> Node {
    let ty = dag.ty(value);
    if sign == Sign::Unsigned {
        return dag.constant(ty, -1);
    }
    let (signs, greatest) = (signs_of(dag, value), dag.low_ones(ty, ty.lane_bits() - 1));
    dag.xor(signs, greatest)
}

/// Clamps `value`, read with the sign `from`, to the range of an integer of fewer bits with the sign `to`.
pub fn clamp(dag: &mut Dag, value: Node, from: Sign, to: Sign, bits: u32) -> Node {
    let ty = dag.ty(value);
    let greatest = dag.low_ones(ty, bits - u32::from(to == Sign::Signed));
    let capped = dag.binary(Op::Min(from), value, greatest);
    if from == Sign::Unsigned {
        return capped;
    }
    let least = if to == Sign::Signed { dag.not(greatest) } else { dag.constant(ty, 0) };
    dag.binary(Op::Max(from), capped, least)
}

fn saturate(dag: &mut Dag, arithmetic: Arithmetic, sign: Sign, a: Node, b: Node) -> Node {
    let wrapped = dag.binary(arithmetic.op(), a, b);
    let overflows = dag.node(Op::Overflows(arithmetic, sign), dag.ty(a).as_mask(), &[a, b]);
    let is_floor = (arithmetic, sign) == (Arithmetic::Sub, Sign::Unsigned);
    let limit = if is_floor { dag.constant(dag.ty(a), 0) } else { limit_towards(dag, a, sign) };
    dag.select(overflows, limit, wrapped)
}

fn overflows(dag: &mut Dag, arithmetic: Arithmetic, sign: Sign, a: Node, b: Node) -> Node {
    let wrapped = dag.binary(arithmetic.op(), a, b);
    match (arithmetic, sign) {
        (Arithmetic::Add, Sign::Unsigned) => dag.cmp(Cond::Ult, wrapped, a),
        (Arithmetic::Sub, Sign::Unsigned) => dag.cmp(Cond::Ult, a, b),
        (Arithmetic::Mul, _) => {
            let high = dag.binary(Op::MulHigh(sign), a, b);
            let expected = if sign == Sign::Signed { signs_of(dag, wrapped) } else { dag.constant(dag.ty(a), 0) };
            dag.cmp(Cond::Ne, high, expected)
        }
        _ => {
            let other = if arithmetic == Arithmetic::Add { dag.xor(wrapped, b) } else { dag.xor(a, b) };
            let changed = dag.xor(wrapped, a);
            let both = dag.and(changed, other);
            dag.cmp_imm(Cond::Slt, both, 0)
        }
    }
}

fn multiply_high(dag: &mut Dag, sign: Sign, a: Node, b: Node) -> Node {
    let ty = dag.ty(a);
    let (bits, doubled) = (ty.lane_bits(), ty.with_int_lanes(2 * ty.lane_bits()));
    if dag.is_legal(Op::WideMul(sign), ty) && !ty.is_vector() {
        return dag.tuple::<2>(Op::WideMul(sign), ty, &[a, b])[1];
    }
    if dag.legal_ty(doubled).lane_bits() >= 2 * bits {
        let [a, b] = [a, b].map(|value| dag.resize(value, doubled, sign.into()));
        let product = dag.mul(a, b);
        let high = dag.lshr_imm(product, bits.into());
        return dag.resize(high, ty, Extend::Any);
    }
    // Long multiplication of two digits by two. No partial sum overflows.
    let digit = i64::from(bits / 2);
    let digits = |dag: &mut Dag, value| (dag.extend_low(value, bits / 2, Extend::Zero), dag.lshr_imm(value, digit));
    let multiply_add = |dag: &mut Dag, left, right, carry| {
        let product = dag.mul(left, right);
        dag.add(product, carry)
    };
    let ((a_low, a_high), (b_low, b_high)) = (digits(dag, a), digits(dag, b));
    let lowest = dag.mul(a_low, b_low);
    let carry = dag.lshr_imm(lowest, digit);
    let first = multiply_add(dag, a_high, b_low, carry);
    let (first_low, first_high) = digits(dag, first);
    let second = multiply_add(dag, a_low, b_high, first_low);
    let (top, carry) = (multiply_add(dag, a_high, b_high, first_high), dag.lshr_imm(second, digit));
    let mut high = dag.add(top, carry);
    if sign == Sign::Signed {
        for (one, other) in [(a, b), (b, a)] {
            let signs = signs_of(dag, one);
            let excess = dag.and(signs, other);
            high = dag.sub(high, excess);
        }
    }
    high
}

/// The letters by which libgcc knows an integer of this width, if it has functions for it.
pub(super) fn library_mode(dag: &Dag, ty: Ty) -> Option<&'static str> {
    match ty.lane_bits() {
        32 => Some("si"),
        64 => Some("di"),
        128 if dag.pointer == Ty::I64 => Some("ti"),
        _ => None,
    }
}

fn divide(dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty, [a, b]) = (dag.op(node), dag.ty(node), dag.operands(node));
    let (Op::Div(sign) | Op::Rem(sign)) = op else { return None };
    let is_remainder = op == Op::Rem(sign);
    if is_remainder && (ty.is_scalable() || dag.is_legal(Op::Div(sign), ty)) {
        let quotient = dag.binary(Op::Div(sign), a, b);
        let multiple = dag.mul(quotient, b);
        return Some(dag.sub(a, multiple));
    }
    if ty.is_vector() {
        let words = ty.with_int_lanes(32);
        return (ty.lane_bits() < 32 && dag.will_be_legal(Op::Div(sign), words)).then(|| {
            let [a, b] = [a, b].map(|value| dag.resize(value, words, sign.into()));
            let wide = dag.binary(op, a, b);
            dag.resize(wide, ty, Extend::Any)
        });
    }
    if let Some(mode) = library_mode(dag, ty) {
        let name = format!(
            "__{}{}{mode}3",
            if sign == Sign::Signed { "" } else { "u" },
            if is_remainder { "mod" } else { "div" }
        );
        return Some(dag.call_runtime(name, &[a, b], ty));
    }
    if ty.lane_bits() > MAX_DIVISION_BITS {
        return Some(refuse(dag, node, &format!("a division of lanes of more than {MAX_DIVISION_BITS} bits")));
    }
    let [dividend, divisor] = magnitudes(dag, op, [a, b]);
    let start = [dividend, dag.constant(ty, 0)];
    let end = (0..ty.lane_bits()).fold(start, |state, _| division_step(dag, state, divisor));
    Some(signed_result(dag, op, [a, b], end))
}

fn is_signed_division(op: Op) -> bool {
    matches!(op, Op::Div(Sign::Signed) | Op::Rem(Sign::Signed))
}

/// The operands of a division, without their signs.
pub(crate) fn magnitudes(dag: &mut Dag, op: Op, operands: [Node; 2]) -> [Node; 2] {
    operands.map(|value| if is_signed_division(op) { dag.unary(Op::Abs, value) } else { value })
}

/// One bit of an unsigned division. The quotient is shifted in as the dividend is shifted out.
pub(crate) fn division_step(dag: &mut Dag, [quotient, remainder]: [Node; 2], divisor: Node) -> [Node; 2] {
    let (ty, one) = (dag.ty(divisor), dag.constant(dag.ty(divisor), 1));
    let doubled = dag.node(Op::FunnelShl, ty, &[remainder, quotient, one]);
    let (fits, reduced) = (dag.cmp(Cond::Uge, doubled, divisor), dag.sub(doubled, divisor));
    let (shifted, digit) = (dag.shl(quotient, one), dag.resize(fits, ty, Extend::Zero));
    [dag.or(shifted, digit), dag.select(fits, reduced, doubled)]
}

/// The result of a division, from the quotient and the remainder of the magnitudes.
pub(crate) fn signed_result(dag: &mut Dag, op: Op, [a, b]: [Node; 2], [quotient, remainder]: [Node; 2]) -> Node {
    let is_remainder = matches!(op, Op::Rem(_));
    let magnitude = if is_remainder { remainder } else { quotient };
    if !is_signed_division(op) {
        return magnitude;
    }
    let signed = if is_remainder { a } else { dag.xor(a, b) };
    let signs = signs_of(dag, signed);
    let flipped = dag.xor(magnitude, signs);
    dag.sub(flipped, signs)
}

/// `FunnelShl` or `FunnelShr` as two shifts.
pub fn funnel_shift(dag: &mut Dag, op: Op, high: Node, low: Node, amount: Node) -> Node {
    let (ty, bits) = (dag.ty(high), i64::from(dag.ty(high).lane_bits()));
    let right = Op::Shr(Sign::Unsigned);
    let ((near, near_op), (far, far_op)) =
        if op == Op::FunnelShl { ((high, Op::Shl), (low, right)) } else { ((low, right), (high, Op::Shl)) };
    let is_power = bits.count_ones() == 1;
    let amount =
        if is_power { dag.and_imm(amount, bits - 1) } else { dag.binary_imm(Op::Rem(Sign::Unsigned), amount, bits) };
    let rest = match dag.as_unsigned(amount) {
        Some(0) => return near,
        Some(amount) => dag.binary_imm(far_op, far, bits - amount as i64),
        None => {
            // In two steps, since a shift by the whole width is poison.
            let (once, most) = (dag.binary_imm(far_op, far, 1), dag.constant(ty, bits - 1));
            let remaining = if is_power { dag.xor(amount, most) } else { dag.sub(most, amount) };
            dag.binary(far_op, once, remaining)
        }
    };
    let kept = dag.binary(near_op, near, amount);
    dag.node_with(Op::Or, ty, &[kept, rest], Flags::DISJOINT)
}

/// Ones in the low half of each group of twice this many bits.
fn alternating(width: u32) -> i64 {
    (u64::MAX / ((1 << width) + 1)) as i64
}

fn count_or_reverse(dag: &mut Dag, node: Node, mut value: Node) -> Node {
    let (op, ty) = (dag.op(node), dag.ty(node));
    let bits = ty.lane_bits();
    let widths = |range: std::ops::Range<u32>| (0..6).map(|log| 1 << log).filter(move |width| range.contains(width));
    match op {
        Op::TrailingZeros if dag.is_legal(Op::BitReverse, ty) && dag.is_legal(Op::LeadingZeros, ty) => {
            let reversed = dag.unary(Op::BitReverse, value);
            dag.node_with(Op::LeadingZeros, ty, &[reversed], dag.flags(node))
        }
        Op::TrailingZeros => {
            let (below, inverse) = (dag.add_imm(value, -1), dag.not(value));
            let trailing = dag.and(below, inverse);
            if !dag.is_legal(Op::LeadingZeros, ty) {
                return dag.unary(Op::Popcount, trailing);
            }
            let (width, others) = (dag.constant(ty, bits.into()), dag.unary(Op::LeadingZeros, trailing));
            dag.sub(width, others)
        }
        Op::LeadingZeros => {
            for width in widths(1..bits) {
                let shifted = dag.lshr_imm(value, width.into());
                value = dag.or(value, shifted);
            }
            let leading = dag.not(value);
            dag.unary(Op::Popcount, leading)
        }
        Op::Popcount => {
            let odd = dag.lshr_imm(value, 1);
            let odd = dag.and_imm(odd, alternating(1));
            let pairs = dag.sub(value, odd);
            let high = dag.lshr_imm(pairs, 2);
            let [low, high] = [pairs, high].map(|part| dag.and_imm(part, alternating(2)));
            let nibbles = dag.add(low, high);
            let high = dag.lshr_imm(nibbles, 4);
            let bytes = dag.add(nibbles, high);
            let bytes = dag.and_imm(bytes, alternating(4));
            let sums = dag.mul_imm(bytes, (u64::MAX / 0xff) as i64);
            dag.lshr_imm(sums, (bits - 8).into())
        }
        _ => {
            let groups = if op == Op::ByteSwap { 8..bits } else { 1..8 };
            if op == Op::BitReverse && bits > 8 {
                value = dag.unary(Op::ByteSwap, value);
            }
            for width in widths(groups) {
                let high = dag.lshr_imm(value, width.into());
                let [low, high] = [value, high].map(|part| dag.and_imm(part, alternating(width)));
                let raised = dag.shl_imm(low, width.into());
                value = dag.or(raised, high);
            }
            value
        }
    }
}
