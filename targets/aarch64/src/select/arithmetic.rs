//! Integer arithmetic, logic, shifts and extensions.

use sieve_dag::{Cond, Extend, Node, Op, Sign, Ty, low_bits};
use sieve_isa::{Family, Operand, VReg, operands};
use sieve_select::Selector;

use super::operand::{self, ASR, Forms, LSL, Second, add_constant, as_shifted, is_in_loop};
use super::{bitfield, choice, condition, constant, reg_or_zero};
use crate::lowering::Part;
use crate::registers::ZR;
use crate::{Cc, Subtarget, feature, op, sve};

pub fn select(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let (op, bits) = (s.op(node), s.ty(node).lane_bits());
    if matches!(op, Op::Add | Op::Sub)
        && s.args(node).iter().any(|&arg| Part::of(s, arg) == Part::Sve)
        && let Some(value) = sve::select(target, s, node)
    {
        return Some(value);
    }
    let by_sign = |sign, signed: Family, unsigned: Family| if sign == Sign::Signed { signed } else { unsigned };
    Some(match op {
        Op::Add => add(target, s, node),
        Op::Sub => subtract(target, s, node),
        Op::Mul => multiply(s, node),
        Op::MulHigh(sign) => high_product(s, node, sign),
        Op::Div(sign) => plain::<2>(s, node, by_sign(sign, op::SDIV_RR, op::UDIV_RR)),
        Op::And | Op::Or | Op::Xor => logic(target, s, node),
        Op::Shl | Op::Shr(_) => bitfield::extract(s, node).unwrap_or_else(|| shift(s, node)),
        Op::FunnelShl | Op::FunnelShr => funnel(s, node),
        Op::Ext(Extend::Any) | Op::Trunc | Op::Bitcast => s.reg(s.arg(node, 0)),
        Op::Ext(Extend::Zero) => zero_extend(s, node),
        Op::Ext(Extend::Sign) | Op::SignExtendLow(_) => bitfield::extract(s, node)?,
        Op::Min(sign) if target.has(feature::CSSC) => plain::<2>(s, node, by_sign(sign, op::SMIN_RR, op::UMIN_RR)),
        Op::Max(sign) if target.has(feature::CSSC) => plain::<2>(s, node, by_sign(sign, op::SMAX_RR, op::UMAX_RR)),
        Op::Min(sign) => extreme(s, node, Cond::less(sign)),
        Op::Max(sign) => extreme(s, node, Cond::greater(sign)),
        Op::Abs => {
            let [value] = s.regs(node);
            s.emit(op::CMP_RI.of(bits), &operands![value, 0]);
            s.value(op::CNEG.of(bits), &operands![value, Cc::Mi])
        }
        Op::AbsDiff(sign) => {
            let difference = operand::SUBS.emit(s, s.arg(node, 0), s.arg(node, 1))[0];
            s.value(op::CNEG.of(bits), &operands![difference, Cc::from(Cond::less(sign))])
        }
        Op::AddSat(sign) => saturate(s, node, operand::ADDS, sign),
        Op::SubSat(sign) => saturate(s, node, operand::SUBS, sign),
        Op::LeadingZeros => plain::<1>(s, node, op::CLZ_R),
        Op::TrailingZeros => {
            let reversed = plain::<1>(s, node, op::RBIT_R);
            s.value(op::CLZ_R.of(bits), &operands![reversed])
        }
        Op::Popcount if target.has(feature::CSSC) => plain::<1>(s, node, op::CNT_R),
        Op::Popcount => {
            // Either move clears the rest of the vector.
            let vector = plain::<1>(s, node, op::FMOV_TO_VECTOR);
            let counts = s.value(op::COUNT_BYTES, &operands![vector]);
            let sum = s.value(op::SUM_BYTES, &operands![counts]);
            s.value(op::FMOV_TO_GPR_S, &operands![sum])
        }
        Op::ByteSwap => plain::<1>(s, node, op::REV_R),
        Op::BitReverse => plain::<1>(s, node, op::RBIT_R),
        Op::WideAdd => return wide(s, node, operand::ADDS, op::ADC),
        Op::WideSub => return wide(s, node, operand::SUBS, op::SBC),
        _ => return None,
    })
}

/// One instruction on the node's first `N` operands.
pub fn plain<const N: usize>(s: &mut Selector, node: Node, family: Family) -> VReg {
    let inputs = s.regs::<N>(node).map(Operand::from);
    s.value(family.of(s.ty(node).lane_bits()), &inputs)
}

fn add(target: &Subtarget, s: &mut Selector, node: Node) -> VReg {
    let (bits, [left, right]) = (s.ty(node).lane_bits(), s.operands(node));
    for [one, other] in s.commuted(node) {
        if let Some(truth) = condition::as_foldable_truth(s, one) {
            let cc = condition(target, s, truth);
            let other = s.reg(other);
            return s.value(op::CINC.of(bits), &operands![other, cc]);
        }
    }
    if let Some(addend) = s.as_const(right) {
        match s.op(left) {
            Op::Slot(slot) if (0..0x1000).contains(&addend) => return s.value(op::ADD_RI_X, &operands![slot, addend]),
            Op::Symbol(symbol, offset) if s.has_one_use(left) && (0..1 << 20).contains(&addend) => {
                if let Some(offset) = offset.checked_add(addend as i32) {
                    return super::symbol::address(s, symbol, offset);
                }
            }
            _ => {}
        }
        if operand::ADD.accepts(bits, addend.wrapping_abs()) || !is_foldable_product(s, left) {
            let left = s.reg(left);
            return add_constant(s, bits, left, addend);
        }
    }
    for [product, addend] in s.commuted(node) {
        if is_foldable_product(s, product) {
            return multiply_add(s, product, Some(addend), false);
        }
    }
    operand::ADD.emit_commuted(s, left, right)[0]
}

fn subtract(target: &Subtarget, s: &mut Selector, node: Node) -> VReg {
    let (bits, [left, right]) = (s.ty(node).lane_bits(), s.operands(node));
    if is_foldable_product(s, right) {
        return multiply_add(s, right, Some(left).filter(|&left| !s.is_zero(left)), true);
    }
    if let Some(subtrahend) = s.as_const(right) {
        let left = s.reg(left);
        return add_constant(s, bits, left, s.ty(node).wrap(subtrahend.wrapping_neg()));
    }
    if !s.is_zero(left) {
        return operand::SUB.emit(s, left, right)[0];
    }
    if let Some(truth) = condition::as_foldable_truth(s, right) {
        let cc = condition(target, s, truth);
        return s.value(op::CSETM.of(bits), &operands![cc]);
    }
    unary(s, right, op::NEG_RR, op::NEG_RS, false)
}

fn unary(s: &mut Selector, value: Node, plain: Family, shifted: Family, may_rotate: bool) -> VReg {
    let bits = s.ty(value).lane_bits();
    if let Some(Second::Shifted(source, kind, amount)) = as_shifted(s, value, may_rotate) {
        let source = s.reg(source);
        return s.value(shifted.of(bits), &operands![source, kind, amount]);
    }
    let value = s.reg(value);
    s.value(plain.of(bits), &operands![value])
}

fn is_foldable_product(s: &Selector, node: Node) -> bool {
    s.op(node) == Op::Mul && s.can_fold(node)
}

/// The node whose low 32 bits give a 64-bit node when they are extended.
fn as_word(s: &Selector, node: Node, sign: Sign) -> Option<Node> {
    match operand::as_extension(s, node) {
        Some((source, found, 32)) if found == sign => Some(source),
        _ => s.is_extended(node, 32, sign.into()).then_some(node),
    }
}

fn multiply_add(s: &mut Selector, product: Node, addend: Option<Node>, negates: bool) -> VReg {
    let (bits, [left, right]) = (s.ty(product).lane_bits(), s.operands(product));
    let long = |sign| Some((sign, [as_word(s, left, sign)?, as_word(s, right, sign)?]));
    let (opcodes, factors) = match (bits == 64).then(|| long(Sign::Unsigned).or_else(|| long(Sign::Signed))).flatten() {
        Some((Sign::Signed, words)) => ([op::SMULL, op::SMNEGL, op::SMADDL, op::SMSUBL], words),
        Some((Sign::Unsigned, words)) => ([op::UMULL, op::UMNEGL, op::UMADDL, op::UMSUBL], words),
        None => ([op::MUL, op::MNEG, op::MADD, op::MSUB].map(|family| family.of(bits)), [left, right]),
    };
    let is_long = opcodes[0] != op::MUL.of(bits);
    let [left, right] = factors.map(|factor| match s.as_const(factor) {
        Some(value) if is_long => constant(s, 32, value),
        _ => s.reg(factor),
    });
    let opcode = opcodes[usize::from(negates) + 2 * usize::from(addend.is_some())];
    match addend.map(|addend| s.reg(addend)) {
        Some(addend) => s.value(opcode, &operands![left, right, addend]),
        None => s.value(opcode, &operands![left, right]),
    }
}

fn multiply(s: &mut Selector, node: Node) -> VReg {
    let [left, right] = s.operands(node);
    let extends = operand::as_extension(s, left).is_some() && s.can_fold(left);
    let by_shifts = s.as_const(right).filter(|_| !extends).and_then(|factor| multiply_by_shifts(s, left, factor));
    by_shifts.unwrap_or_else(|| multiply_add(s, node, None, false))
}

/// One instruction always pays. Two do outside a loop, where the constant would take one as well.
fn multiply_by_shifts(s: &mut Selector, value: Node, factor: i64) -> Option<VReg> {
    let bits = s.ty(value).lane_bits();
    let log2 = |number: i64| {
        (number > 0 && number.count_ones() == 1).then(|| number.trailing_zeros()).filter(|&log| log < bits)
    };
    let step = |factor: i64| {
        let sum = log2(factor.wrapping_sub(1)).map(|amount| (op::ADD_RS.of(bits), amount));
        sum.or_else(|| log2(1_i64.wrapping_sub(factor)).map(|amount| (op::SUB_RS.of(bits), amount)))
    };
    let apply =
        |s: &mut Selector, value: VReg, (opcode, amount)| s.value(opcode, &operands![value, value, LSL, amount]);
    if let Some(step) = step(factor) {
        let value = s.reg(value);
        return Some(apply(s, value, step));
    }
    if let Some(amount) = log2(factor.wrapping_neg()) {
        let value = s.reg(value);
        return Some(s.value(op::NEG_RS.of(bits), &operands![value, LSL, amount]));
    }
    if is_in_loop(s) || factor == 0 {
        return None;
    }
    if let Some(amount) = log2(factor.wrapping_add(1)) {
        let value = s.reg(value);
        let shifted = s.value(op::LSL_RI.of(bits), &operands![value, amount]);
        return Some(s.value(op::SUB_RR.of(bits), &operands![shifted, value]));
    }
    let zeros = factor.trailing_zeros();
    let step = step(factor >> zeros)?;
    let value = s.reg(value);
    let odd = apply(s, value, step);
    Some(s.value(op::LSL_RI.of(bits), &operands![odd, zeros]))
}

fn high_product(s: &mut Selector, node: Node, sign: Sign) -> VReg {
    let factors = s.regs::<2>(node).map(Operand::from);
    if s.ty(node) == Ty::I64 {
        return s.value(if sign == Sign::Signed { op::SMULH } else { op::UMULH }, &factors);
    }
    let product = s.value(if sign == Sign::Signed { op::SMULL } else { op::UMULL }, &factors);
    s.value(op::LSR_RI_X, &operands![product, 32])
}

fn logic(target: &Subtarget, s: &mut Selector, node: Node) -> VReg {
    let (op, [left, right]) = (s.op(node), s.operands(node));
    if condition::is_compound(s, node) {
        return choice::truth_value(target, s, node);
    }
    for [value, other] in s.commuted(node).into_iter().filter(|_| op != Op::Xor) {
        if let Some(truth) =
            condition::as_foldable_truth(s, other).filter(|_| s.is_boolean(value) && s.as_const(value).is_none())
        {
            let (cc, value) = (condition(target, s, truth), s.reg(value));
            let (opcode, cc) = if op == Op::And { (op::CSEL_W, cc) } else { (op::CSINC_W, cc.inverse()) };
            return s.value(opcode, &operands![value, ZR, cc]);
        }
    }
    let special = match op {
        Op::And if s.as_const(right).is_some() => bitfield::extract(s, node).or_else(|| mask(s, node)),
        Op::Or => bitfield::insert(s, node).or_else(|| disjoint_sum(target, s, node)),
        Op::Xor if s.is_all_ones(right) => Some(match s.as_op(left, Op::Xor).filter(|_| s.can_fold(left)) {
            Some([one, other]) if s.as_const(other).is_none() => operand::EON.emit_commuted(s, one, other)[0],
            _ => unary(s, left, op::MVN_RR, op::MVN_RS, true),
        }),
        _ => None,
    };
    if let Some(value) = special {
        return value;
    }
    let (forms, inverting) = match op {
        Op::And => (operand::AND, operand::BIC),
        Op::Or => (operand::ORR, operand::ORN),
        _ => (operand::EOR, operand::EON),
    };
    if let Some(mask) = s.as_const(right).and_then(|mask| encodable_where_stored(s, node, mask)) {
        let left = s.reg(left);
        return s.value(forms.immediate.of(32), &operands![left, mask]);
    }
    for [one, other] in s.commuted(node) {
        if let Some(inverted) = s.as_not(other).filter(|_| operand::is_worth_folding(s, other)) {
            return inverting.emit(s, one, inverted)[0];
        }
    }
    forms.emit_commuted(s, left, right)[0]
}

/// A logical immediate with the same low bits as `mask`, if all users of `node` store only those.
fn encodable_where_stored(s: &Selector, node: Node, mask: i64) -> Option<i64> {
    if operand::AND.accepts(s.ty(node).lane_bits(), mask) || s.use_count(node) > 4 {
        return None;
    }
    let stored = |(user, index)| {
        s.op(user).mem().filter(|_| matches!(s.op(user), Op::Store(_)) && index == 0).map(|mem| mem.ty.min_bits())
    };
    let bits = s
        .uses(node)
        .try_fold(0, |widest, user| Some(stored(user)?.max(widest)))
        .filter(|&bits| matches!(bits, 8 | 16))?;
    let repeated = (mask as u64 & low_bits(bits)) * (0xffff_ffff / low_bits(bits));
    Some(repeated as i64).filter(|&mask| operand::AND.accepts(32, mask))
}

/// An `or` that is better done as the addition that it is.
fn disjoint_sum(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let ([left, right], bits) = (s.as_add(node)?, s.ty(node).lane_bits());
    let is_better = match s.as_const(right) {
        Some(value) => {
            matches!(s.op(left), Op::Slot(_)) || !operand::ORR.accepts(bits, value) && operand::ADD.accepts(bits, value)
        }
        None => [left, right].iter().any(|&side| {
            matches!(operand::ADD.second(s, side), Second::Extended(..))
                || condition::as_foldable_truth(s, side).is_some()
        }),
    };
    is_better.then(|| add(target, s, node))
}

/// An `and` with a constant that does not encode, by one that differs only where the operand is zero, or by two.
fn mask(s: &mut Selector, node: Node) -> Option<VReg> {
    let (ty, [value, right]) = (s.ty(node), s.operands(node));
    let (bits, mask) = (ty.lane_bits(), s.as_unsigned(right)?);
    let encodes = |mask: u64| operand::AND.accepts(bits, mask as i64);
    if encodes(mask) || mask == 0 {
        return None;
    }
    let zeros = s.known(value).zeros & ty.lane_mask();
    let span = low_bits(mask.ilog2() + 1) & !low_bits(mask.trailing_zeros());
    let masks = match [mask | zeros, mask & !zeros, mask | zeros & span].into_iter().find(|&mask| encodes(mask)) {
        Some(only) => [Some(only), None],
        None if crate::constant::single(mask).is_none() && !is_in_loop(s) => {
            let holes = (mask | !span) & ty.lane_mask();
            (encodes(span) && encodes(holes)).then_some([Some(span), Some(holes)])?
        }
        None => return None,
    };
    let value = s.reg(value);
    Some(
        masks
            .into_iter()
            .flatten()
            .fold(value, |value, mask| s.value(op::AND_RI.of(bits), &operands![value, mask as i64])),
    )
}

fn zero_extend(s: &mut Selector, node: Node) -> VReg {
    let word = s.arg(node, 0);
    if s.op(word) == Op::Trunc
        && let Some(field) = bitfield::extract(s, node)
    {
        return field;
    }
    // Wherever the word's own instruction has cleared the high half, a later pass drops this one.
    let word = s.reg(word);
    s.value(op::MOV_RR_W, &operands![word])
}

/// A register whose low bits are the amount of a shift, which is all that the instruction reads.
fn shift_amount(s: &mut Selector, mut amount: Node, bits: u32) -> VReg {
    let low = i64::from(bits - 1);
    for _ in 0..4 {
        amount = match (s.op(amount), s.args(amount)) {
            (Op::Ext(_) | Op::Trunc, &[inner]) if s.ty(inner).is_scalar_int() => inner,
            (Op::And, &[inner, mask]) if s.as_const(mask).is_some_and(|mask| mask & low == low) => inner,
            (Op::Add | Op::Or | Op::Xor, &[inner, other])
                if s.as_const(other).is_some_and(|other| other & low == 0) =>
            {
                inner
            }
            (Op::Sub, &[minuend, inner]) if s.can_fold(amount) => {
                let opcode = match s.as_const(minuend).map(|minuend| minuend & low) {
                    Some(0) => op::NEG_RR_W,
                    Some(rest) if rest == low => op::MVN_RR_W,
                    _ => break,
                };
                let inner = s.reg(inner);
                return s.value(opcode, &operands![inner]);
            }
            _ => break,
        };
    }
    s.reg(amount)
}

fn shift(s: &mut Selector, node: Node) -> VReg {
    let (bits, [value, amount]) = (s.ty(node).lane_bits(), s.operands(node));
    let family = match s.op(node) {
        Op::Shl => op::LSL_RR,
        Op::Shr(Sign::Unsigned) => op::LSR_RR,
        _ => op::ASR_RR,
    };
    let inputs = operands![s.reg(value), shift_amount(s, amount, bits)];
    s.value(family.of(bits), &inputs)
}

fn funnel(s: &mut Selector, node: Node) -> VReg {
    let (bits, is_left, amount) = (s.ty(node).lane_bits(), s.op(node) == Op::FunnelShl, s.arg(node, 2));
    let ([high, low], rotates) = (s.regs(node), s.arg(node, 0) == s.arg(node, 1));
    if let Some(amount) = s.as_const(amount).map(|amount| amount as u32 % bits) {
        return match (if is_left { bits - amount } else { amount }, rotates) {
            (0, _) => low,
            (right, _) if right == bits => high,
            (right, true) => s.value(op::ROR_RI.of(bits), &operands![low, right]),
            (right, false) => s.value(op::EXTR.of(bits), &operands![high, low, right]),
        };
    }
    let amount = shift_amount(s, amount, bits);
    if rotates {
        let right = if is_left { s.value(op::NEG_RR_W, &operands![amount]) } else { amount };
        return s.value(op::ROR_RR.of(bits), &operands![low, right]);
    }
    // The other half moves by one and then by the rest, since it cannot move by the whole width at once.
    let (main, other, [along, first, back]) = if is_left {
        (high, low, [op::LSL_RR, op::LSR_RI, op::LSR_RR])
    } else {
        (low, high, [op::LSR_RR, op::LSL_RI, op::LSL_RR])
    };
    let main = s.value(along.of(bits), &operands![main, amount]);
    let other = s.value(first.of(bits), &operands![other, 1]);
    let rest = s.value(op::MVN_RR_W, &operands![amount]);
    let other = s.value(back.of(bits), &operands![other, rest]);
    s.value(op::ORR_RR.of(bits), &operands![main, other])
}

/// The left operand if `keeps_left` holds between the two, and otherwise the right.
fn extreme(s: &mut Selector, node: Node, keeps_left: Cond) -> VReg {
    let (bits, [left, right]) = (s.ty(node).lane_bits(), s.operands(node));
    if s.is_zero(right) && keeps_left.sign() == Some(Sign::Signed) {
        let (family, value) = (if keeps_left == Cond::Slt { op::AND_RS } else { op::BIC_RS }, s.reg(left));
        return s.value(family.of(bits), &operands![value, value, ASR, bits - 1]);
    }
    let cc = condition::compare(s, keeps_left, left, right);
    choice::choose(s, cc, left, right)
}

fn saturate(s: &mut Selector, node: Node, forms: Forms, sign: Sign) -> VReg {
    let bits = s.ty(node).lane_bits();
    let wrapped = forms.emit(s, s.arg(node, 0), s.arg(node, 1))[0];
    match s.op(node) {
        _ if sign == Sign::Signed => {
            let least = constant(s, bits, i64::MIN >> (64 - bits));
            let limit = s.value(op::EOR_RS.of(bits), &operands![least, wrapped, ASR, bits - 1]);
            s.value(op::CSEL.of(bits), &operands![limit, wrapped, Cc::Vs])
        }
        Op::AddSat(_) => s.value(op::CSINV.of(bits), &operands![wrapped, ZR, Cc::Lo]),
        _ => s.value(op::CSEL.of(bits), &operands![ZR, wrapped, Cc::Lo]),
    }
}

fn wide(s: &mut Selector, node: Node, low_forms: Forms, with_carry: Family) -> Option<VReg> {
    let [left_low, left_high, right_low, right_high] = s.operands(node);
    let highs = [left_high, right_high].map(|high| reg_or_zero(s, high));
    let low = low_forms.emit(s, left_low, right_low)[0];
    let high = s.value(with_carry.of(s.ty(left_low).lane_bits()), &highs);
    s.define_results(node, &[low, high])
}
