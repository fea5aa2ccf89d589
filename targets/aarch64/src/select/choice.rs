//! Conditional selects.

use sieve_dag::{Node, Op};
use sieve_isa::{Family, VReg, operands};
use sieve_select::Selector;

use super::condition::{condition, own_flags};
use super::reg_or_zero;
use crate::registers::ZR;
use crate::{Cc, Subtarget, op, scalar};

/// A comparison, or a combination of them, as zero or one.
pub fn truth_value(target: &Subtarget, s: &mut Selector, node: Node) -> VReg {
    let cc = own_flags(target, s, node).expect("the node sets flags");
    s.value(op::CSET_W, &operands![cc])
}

pub fn select(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let (ty, [truth, if_true, if_false]) = (s.ty(node), s.operands(node));
    if s.ty(truth).is_vector() {
        return None;
    }
    let cc = condition(target, s, truth);
    if ty.is_scalar_int() {
        return Some(choose(s, cc, if_true, if_false));
    }
    let [if_true, if_false] = [if_true, if_false].map(|arm| s.reg(arm));
    Some(match ty.min_bits() {
        128 => s.value(op::SELECT_Q, &operands![if_false, if_true, cc]),
        16 if !scalar::computes_in(target, ty) => s.value(op::FCSEL_S, &operands![if_true, if_false, cc]),
        bits => s.value(op::FCSEL.of(bits), &operands![if_true, if_false, cc]),
    })
}

/// The select that makes `arm` as it picks it, and what it makes it from: None for zero.
fn as_modified(s: &Selector, arm: Node, other: Node) -> Option<(Family, Option<Node>)> {
    let ty = s.ty(arm);
    match (s.as_const(arm), s.as_const(other)) {
        (Some(1), _) => Some((op::CSINC, None)),
        (Some(-1), _) => Some((op::CSINV, None)),
        (Some(0), _) => None,
        (Some(value), Some(other_value)) => {
            let made = [
                (op::CSINC, other_value.wrapping_add(1)),
                (op::CSINV, !other_value),
                (op::CSNEG, other_value.wrapping_neg()),
            ];
            made.into_iter().find(|made| ty.wrap(made.1) == value).map(|made| (made.0, Some(other)))
        }
        _ if !s.can_fold(arm) => None,
        _ => {
            let incremented =
                s.as_add(arm).filter(|&[_, one]| s.as_const(one) == Some(1)).map(|[value, _]| (op::CSINC, value));
            let found = incremented
                .or(s.as_not(arm).map(|value| (op::CSINV, value)))
                .or(s.as_neg(arm).map(|value| (op::CSNEG, value)));
            found.filter(|found| !matches!(s.op(found.1), Op::Slot(_))).map(|(family, value)| (family, Some(value)))
        }
    }
}

/// Picks between two integers, by flags that are already set.
pub fn choose(s: &mut Selector, cc: Cc, if_true: Node, if_false: Node) -> VReg {
    let bits = s.ty(if_true).lane_bits();
    for (cc, kept, other) in [(cc, if_true, if_false), (cc.inverse(), if_false, if_true)] {
        let Some((family, source)) = as_modified(s, other, kept) else { continue };
        if source.is_none() && s.is_zero(kept) {
            return s.value(if family == op::CSINC { op::CSET } else { op::CSETM }.of(bits), &operands![cc.inverse()]);
        }
        let kept = reg_or_zero(s, kept);
        let source = source.map_or(ZR.into(), |source| reg_or_zero(s, source));
        return s.value(family.of(bits), &operands![kept, source, cc]);
    }
    let [if_true, if_false] = [if_true, if_false].map(|arm| reg_or_zero(s, arm));
    s.value(op::CSEL.of(bits), &operands![if_true, if_false, cc])
}
