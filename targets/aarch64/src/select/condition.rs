//! From a truth value to flags, and to branches.
//!
//! The flags are set afresh for each reader. A later pass removes the comparisons that repeat the one before.

use sieve_dag::{Arithmetic, Cond, Extend, FCond, Flags, Node, Op, Sign, Ty};
use sieve_isa::{Operand, operands};
use sieve_select::Selector;

use super::operand::{ASR, CMN, CMP, TST, extension_code};
use super::reg_or_zero;
use crate::lowering::Part;
use crate::registers::ZR;
use crate::{Cc, Subtarget, op, sve};

/// The most comparisons in one chain of `ccmp`.
const CHAIN_LIMIT: u32 = 6;

/// Whether to compare again here, and not to test a result that is kept in a register.
fn may_repeat(s: &Selector, node: Node) -> bool {
    // A comparison with an immediate costs no more than a test of its result, and keeps no more values alive.
    let is_cheap = s
        .as_cmp(node)
        .and_then(|(_, _, right)| s.as_const(right))
        .is_some_and(|value| CMP.accepts(64, value.wrapping_abs()));
    let is_local = s.dag.block(node) == Some(s.current_block());
    !s.is_pinned(node) && (is_local || is_cheap || s.can_fold(node))
}

fn is_comparison(s: &Selector, node: Node) -> bool {
    matches!(s.op(node), Op::Cmp(_) | Op::FCmp(_) | Op::WideCmp(_) | Op::Overflows(..)) && !s.ty(node).is_vector()
}

/// Whether a conditional compare can do the work of `node`.
fn is_chainable(s: &Selector, node: Node) -> bool {
    let is_simple = match s.op(node) {
        Op::Cmp(_) => true,
        Op::FCmp(cond) => Cc::of_float(cond).is_some(),
        _ => false,
    };
    is_simple && !s.ty(node).is_vector() && may_repeat(s, node)
}

/// For an `and` or `or` of truth values: the one to test first, and the comparison that depends on it.
fn as_chain(s: &Selector, node: Node, budget: u32) -> Option<(Node, Node)> {
    if budget == 0 || !matches!(s.op(node), Op::And | Op::Or) {
        return None;
    }
    // A conditional compare has neither shifted operands nor large immediates, so the plainer comparison goes last.
    let is_plain = |last: Node| {
        s.as_const(s.arg(last, 1)).is_some_and(|value| (-31..32).contains(&value)) && s.op(s.arg(last, 0)) != Op::And
    };
    let is_first = |first: Node| {
        is_comparison(s, first) && may_repeat(s, first)
            || s.can_fold(first) && as_chain(s, first, budget - 1).is_some()
            || s.is_boolean(first) && s.as_const(first).is_none() && budget > CHAIN_LIMIT
    };
    let orders = s.commuted(node).into_iter().filter(|&[first, last]| is_chainable(s, last) && is_first(first));
    orders.max_by_key(|&[_, last]| is_plain(last)).map(|[first, last]| (first, last))
}

/// Whether `node` joins or inverts comparisons, so that its value is best taken from the flags.
pub fn is_compound(s: &Selector, node: Node) -> bool {
    as_inversion(s, node).is_some_and(|inner| is_comparison(s, inner) && s.can_fold(inner))
        || as_chain(s, node, CHAIN_LIMIT).is_some()
}

fn as_inversion(s: &Selector, node: Node) -> Option<Node> {
    s.as_op_imm(node, Op::Xor).filter(|&(inner, one)| one == 1 && s.is_boolean(inner)).map(|(inner, _)| inner)
}

/// The comparison behind a zero or one that nothing else needs.
pub fn as_foldable_truth(s: &Selector, node: Node) -> Option<Node> {
    let inner =
        s.as_ext(node).filter(|&(extend, _)| extend != Extend::Any && s.can_fold(node)).map_or(node, |ext| ext.1);
    let is_foldable = is_comparison(s, inner) && may_repeat(s, inner) && !s.is_needed(inner)
        || s.can_fold(inner) && is_compound(s, inner);
    is_foldable.then_some(inner)
}

/// Looks through inversions, and through comparisons of truth values with zero.
fn strip(s: &Selector, mut truth: Node) -> (Node, bool) {
    let mut is_inverted = false;
    for _ in 0..4 {
        let (inner, inverts) = match (as_inversion(s, truth), s.as_cmp(truth)) {
            (Some(inner), _) => (inner, true),
            (_, Some((cond @ (Cond::Eq | Cond::Ne), left, right))) if s.is_zero(right) && may_repeat(s, truth) => {
                (left, cond == Cond::Eq)
            }
            _ => match s.as_ext(truth) {
                Some((Extend::Zero | Extend::Sign, inner)) => (inner, false),
                _ => break,
            },
        };
        (truth, is_inverted) = (inner, is_inverted ^ inverts);
    }
    (truth, is_inverted)
}

/// Sets the flags, and gives the condition that holds if `truth` is not zero.
pub fn condition(target: &Subtarget, s: &mut Selector, truth: Node) -> Cc {
    let (truth, is_inverted) = strip(s, truth);
    let flags = if may_repeat(s, truth) { own_flags(target, s, truth) } else { None };
    flags.unwrap_or_else(|| test(s, truth)).inverse_if(is_inverted)
}

/// The flags of a node that is a comparison, or a combination of them.
pub fn own_flags(target: &Subtarget, s: &mut Selector, node: Node) -> Option<Cc> {
    let is_vector = |node| Part::of(s, node) == Part::Sve;
    if (is_vector(node) || s.as_cmp(node).is_some_and(|(_, left, _)| is_vector(left)))
        && let Some(cc) = sve::condition(target, s, node)
    {
        return Some(cc);
    }
    Some(match s.op(node) {
        Op::Cmp(cond) => compare(s, cond, s.arg(node, 0), s.arg(node, 1)),
        Op::FCmp(cond) => compare_floats(s, node, cond),
        Op::WideCmp(cond) => compare_wide(s, node, cond),
        Op::Overflows(arithmetic, sign) => overflow(s, node, arithmetic, sign),
        Op::Xor => {
            let inner = as_inversion(s, node)?;
            condition(target, s, inner).inverse()
        }
        _ => {
            let (first, last) = as_chain(s, node, CHAIN_LIMIT + 1)?;
            let is_or = s.op(node) == Op::Or;
            let goes_on = condition(target, s, first).inverse_if(is_or);
            compare_if(s, last, goes_on, is_or)
        }
    })
}

fn test(s: &mut Selector, value: Node) -> Cc {
    compare_with_zero(s, value);
    Cc::Ne
}

/// Sets N and Z from `value`, and clears V.
fn compare_with_zero(s: &mut Selector, value: Node) {
    let bits = s.ty(value).lane_bits();
    let Some([left, right]) = s.as_op(value, Op::And).filter(|_| s.is_near(value)) else {
        let value = s.reg(value);
        s.emit(op::CMP_RI.of(bits), &operands![value, 0]);
        return;
    };
    let inverted = s
        .commuted(value)
        .into_iter()
        .find_map(|[one, other]| Some([one, s.as_not(other).filter(|_| s.can_fold(other))?]));
    match inverted.filter(|_| s.has_one_use(value)) {
        Some(operands) => {
            let [one, other] = operands.map(|operand| s.reg(operand));
            s.emit(op::BICS_RR.of(bits), &operands![ZR, one, other]);
        }
        None => drop(TST.emit_commuted(s, left, right)),
    }
}

/// The same test with the constant one further or nearer, if that does not wrap.
fn adjusted(ty: Ty, cond: Cond, value: i64) -> Option<(Cond, i64)> {
    let step = if cond.holds_if_less() == cond.holds_if_equal() { 1 } else { -1 };
    let moved = ty.wrap(value.wrapping_add(step));
    let is_in_order = Cond::less(cond.sign()?).holds(value, moved) == (step == 1);
    is_in_order.then(|| (cond.toggle_equal(), moved))
}

/// A condition and a constant with the meaning of the given ones, where the constant or its negation `fits`.
fn fitted(ty: Ty, cond: Cond, value: i64, fits: impl Fn(i64) -> bool) -> Option<(Cond, i64)> {
    [Some((cond, value)), adjusted(ty, cond, value)]
        .into_iter()
        .flatten()
        .find(|&(_, value)| fits(value.wrapping_abs()))
}

pub fn compare(s: &mut Selector, cond: Cond, left: Node, right: Node) -> Cc {
    let (ty, bits) = (s.ty(left), s.ty(left).lane_bits());
    if let Some(value) = s.as_const(right) {
        let against_zero =
            fitted(ty, cond, value, |value| value == 0).filter(|(cond, _)| cond.sign() != Some(Sign::Unsigned));
        if let Some((cond, _)) = against_zero {
            compare_with_zero(s, left);
            // These hold after a flag-setting addition too.
            return match cond {
                Cond::Slt => Cc::Mi,
                Cond::Sge => Cc::Pl,
                _ => cond.into(),
            };
        }
        if let Some((cond, value)) = fitted(ty, cond, value, |value| CMP.accepts(bits, value)) {
            let left = s.reg(left);
            s.emit(if value < 0 { op::CMN_RI } else { op::CMP_RI }.of(bits), &operands![left, value.abs()]);
            return cond.into();
        }
    }
    for (one, other) in [(left, right), (right, left)] {
        if let Some(negated) = s.as_neg(other).filter(|_| cond.is_equality() && s.can_fold(other)) {
            CMN.emit_commuted(s, one, negated);
            return cond.into();
        }
    }
    let swaps = CMP.prefers_swapped(s, left, right);
    let (cond, left, right) = if swaps { (cond.swapped(), right, left) } else { (cond, left, right) };
    CMP.emit(s, left, right);
    cond.into()
}

/// Makes the comparison `node` if `goes_on` holds, and otherwise gives it the outcome `otherwise`.
fn compare_if(s: &mut Selector, node: Node, goes_on: Cc, otherwise: bool) -> Cc {
    let [left, right] = s.operands(node);
    let (ty, bits) = (s.ty(left), s.ty(left).lane_bits());
    let (family, cc, right): (_, Cc, Operand) = match s.op(node) {
        Op::Cmp(cond) => match s
            .as_const(right)
            .and_then(|value| fitted(ty, cond, value, |value| (0..32).contains(&value)))
        {
            Some((cond, value)) => (if value < 0 { op::CCMN_RI } else { op::CCMP_RI }, cond.into(), value.abs().into()),
            None => (op::CCMP_RR, cond.into(), s.reg(right).into()),
        },
        Op::FCmp(cond) => (op::FCCMP, Cc::of_float(cond).expect("the comparison is chainable"), s.reg(right).into()),
        _ => unreachable!("only comparisons are chained"),
    };
    let left = s.reg(left);
    s.emit(family.of(bits), &operands![left, right, cc.inverse_if(!otherwise).satisfying_flags(), goes_on]);
    cc
}

fn compare_floats(s: &mut Selector, node: Node, cond: FCond) -> Cc {
    let [left, right] = s.operands(node);
    let (bits, left) = (s.ty(left).lane_bits(), s.reg(left));
    let [plain, with_zero] =
        if s.has(node, Flags::SIGNALLING) { [op::FCMPE_RR, op::FCMPE_ZERO] } else { [op::FCMP_RR, op::FCMP_ZERO] };
    let cc = Cc::of_float(cond).or_else(|| s.has(node, Flags::NO_NANS).then(|| Cc::Ne.inverse_if(cond == FCond::Ueq)));
    if s.is_zero(right)
        && let Some(cc) = cc
    {
        s.emit(with_zero.of(bits), &operands![left]);
        return cc;
    }
    let right = s.reg(right);
    s.emit(plain.of(bits), &operands![left, right]);
    cc.unwrap_or_else(|| {
        // Equal operands count as unordered.
        s.emit(op::FCCMP.of(bits), &operands![left, right, Cc::Vs.satisfying_flags(), Cc::Ne]);
        Cc::Vc.inverse_if(cond == FCond::Ueq)
    })
}

fn compare_wide(s: &mut Selector, node: Node, cond: Cond) -> Cc {
    let [a, b, c, d] = s.operands(node);
    // A subtraction with borrow tells "less" from "not less", but not whether the two are equal.
    let swaps = !cond.is_equality() && cond.holds_if_greater() != cond.holds_if_equal();
    let (cond, [left_low, left_high, right_low, right_high]) =
        if swaps { (cond.swapped(), [c, d, a, b]) } else { (cond, [a, b, c, d]) };
    let [left_high, right_high] = [left_high, right_high].map(|high| reg_or_zero(s, high));
    CMP.emit(s, left_low, right_low);
    if cond.is_equality() {
        s.emit(op::CCMP_RR_X, &operands![left_high, right_high, Cc::Ne.satisfying_flags(), Cc::Eq]);
    } else {
        s.emit(op::SBCS_X, &operands![ZR, left_high, right_high]);
    }
    cond.into()
}

fn overflow(s: &mut Selector, node: Node, arithmetic: Arithmetic, sign: Sign) -> Cc {
    let [left, right] = s.operands(node);
    let is_signed = sign == Sign::Signed;
    match arithmetic {
        Arithmetic::Add => {
            match s.as_const(right).filter(|&value| value < 0 && CMP.accepts(64, value.wrapping_neg())) {
                Some(value) => {
                    let inputs = operands![s.reg(left), -value];
                    s.emit(op::CMP_RI.of(s.ty(left).lane_bits()), &inputs);
                }
                None => drop(CMN.emit_commuted(s, left, right)),
            }
            if is_signed { Cc::Vs } else { Cc::Hs }
        }
        Arithmetic::Sub => {
            CMP.emit(s, left, right);
            if is_signed { Cc::Vs } else { Cc::Lo }
        }
        Arithmetic::Mul => {
            let factors = s.regs::<2>(node).map(Operand::from);
            let long = if s.ty(left) == Ty::I32 { [op::UMULL, op::SMULL] } else { [op::UMULH, op::SMULH] };
            let product = s.value(long[usize::from(is_signed)], &factors);
            match (s.ty(left), sign) {
                (Ty::I32, Sign::Unsigned) => s.emit(op::TST_RI_X, &operands![product, -1_i64 << 32]),
                (Ty::I32, _) => {
                    s.emit(op::CMP_RX_X, &operands![product, product, extension_code(sign, 32).expect("a word"), 0])
                }
                (_, Sign::Unsigned) => s.emit(op::CMP_RI_X, &operands![product, 0]),
                _ => {
                    let low = s.value(op::MUL_X, &factors);
                    s.emit(op::CMP_RS_X, &operands![product, low, ASR, 63])
                }
            };
            Cc::Ne
        }
    }
}

/// The one bit that decides `truth`, and whether `truth` holds when it is clear.
fn as_bit_test(s: &Selector, truth: Node) -> Option<(Node, u32, bool)> {
    let (mut value, mut bit, mut is_inverted) = match s.as_cmp(truth).filter(|_| may_repeat(s, truth)) {
        Some((cond, left, right)) => match fitted(s.ty(left), cond, s.as_const(right)?, |value| value == 0)? {
            (cond @ (Cond::Slt | Cond::Sge), _) => (left, s.ty(left).lane_bits() - 1, cond == Cond::Sge),
            _ => return None,
        },
        None => {
            let [value, mask] = s.as_op(truth, Op::And).filter(|_| s.is_near(truth))?;
            (value, s.as_power_of_two(mask)?, false)
        }
    };
    for _ in 0..4 {
        if !s.can_fold(value) || !s.operand_ty(value).is_scalar_int() {
            break;
        }
        let (op, top) = (s.op(value), s.operand_ty(value).lane_bits() - 1);
        let constant = s.args(value).get(1).and_then(|&operand| s.as_unsigned(operand));
        bit = match (op, constant) {
            (Op::Trunc | Op::Ext(_), _) if bit <= top => bit,
            (Op::Ext(Extend::Sign), _) => top,
            (Op::SignExtendLow(low), _) => bit.min(u32::from(low) - 1),
            (Op::Shl, Some(amount)) if amount <= bit.into() => bit - amount as u32,
            (Op::Shr(_), Some(amount)) if amount <= (top - bit).into() => bit + amount as u32,
            (Op::And, Some(mask)) if mask >> bit & 1 != 0 => bit,
            (Op::Xor, Some(mask)) => {
                is_inverted ^= mask >> bit & 1 != 0;
                bit
            }
            _ => break,
        };
        value = s.arg(value, 0);
    }
    Some((value, bit, is_inverted))
}

pub fn branch(target: &Subtarget, s: &mut Selector, truth: Node) {
    let ((truth, is_inverted), taken) = (strip(s, truth), s.successor(0));
    let flags = |s: &mut Selector| {
        let is_mask = s.op(truth) == Op::And && s.can_fold(truth);
        // A branch can test a result that was made outside its loop without any comparison.
        let own = if may_repeat(s, truth) && s.is_near(truth) { own_flags(target, s, truth) } else { None };
        own.or_else(|| is_mask.then(|| test(s, truth)))
    };
    if let Some((value, bit, is_clear)) = as_bit_test(s, truth) {
        let (family, value) = (if is_clear != is_inverted { op::TBZ } else { op::TBNZ }, s.reg(value));
        s.emit(family.of(if bit < 32 { 32 } else { 64 }), &operands![value, bit, taken]);
    } else if let Some(cc) = flags(s) {
        s.emit(op::B_COND, &operands![cc.inverse_if(is_inverted), taken]);
    } else {
        let (bits, value) = (s.ty(truth).lane_bits(), s.reg(truth));
        s.emit(if is_inverted { op::CBZ } else { op::CBNZ }.of(bits), &operands![value, taken]);
    }
    s.jump(s.successor(1));
}
