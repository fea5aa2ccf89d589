//! Dot products, and SVE2's rows that do the work of several nodes.
//!
//! A widening row reads the even or the odd lanes of a narrow vector. Seen as wide lanes, those are the low halves,
//! extended in place, and the high halves, shifted down.

use sieve_dag::{Node, Op, Sign, low_bits};
use sieve_isa::{Family, VReg};
use sieve_select::Selector;

use super::arithmetic::{folded, folded_not, in_best_order};
use super::{everything, fits};
use crate::feature;
use crate::op::*;

/// The families of a widening operation: unsigned and then signed, each for the even and then the odd lanes.
type Widening = [[Family; 2]; 2];

const MULTIPLY: Widening = [[UMULLB_ZZZ, UMULLT_ZZZ], [SMULLB_ZZZ, SMULLT_ZZZ]];
const MULTIPLY_ADD: Widening = [[UMLALB_ZZZ, UMLALT_ZZZ], [SMLALB_ZZZ, SMLALT_ZZZ]];
const MULTIPLY_SUBTRACT: Widening = [[UMLSLB_ZZZ, UMLSLT_ZZZ], [SMLSLB_ZZZ, SMLSLT_ZZZ]];
const ADD_BOTH: Widening = [[UADDLB_ZZZ, UADDLT_ZZZ], [SADDLB_ZZZ, SADDLT_ZZZ]];
const SUBTRACT_BOTH: Widening = [[USUBLB_ZZZ, USUBLT_ZZZ], [SSUBLB_ZZZ, SSUBLT_ZZZ]];
const ADD_ONE: Widening = [[UADDWB_ZZZ, UADDWT_ZZZ], [SADDWB_ZZZ, SADDWT_ZZZ]];
const SUBTRACT_ONE: Widening = [[USUBWB_ZZZ, USUBWT_ZZZ], [SSUBWB_ZZZ, SSUBWT_ZZZ]];
const DISTANCE: Widening = [[UABDLB_ZZZ, UABDLT_ZZZ], [SABDLB_ZZZ, SABDLT_ZZZ]];
const DISTANCE_ADD: Widening = [[UABALB_ZZZ, UABALT_ZZZ], [SABALB_ZZZ, SABALT_ZZZ]];
const SHIFT: Widening = [[USHLLB_ZZI, USHLLT_ZZI], [SSHLLB_ZZI, SSHLLT_ZZI]];

/// How one half of each lane is extended over the whole.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Part {
    sign: Sign,
    is_high: bool,
}

impl Part {
    fn of(self, families: Widening) -> Family {
        families[usize::from(self.sign == Sign::Signed)][usize::from(self.is_high)]
    }
}

fn as_part(s: &Selector, node: Node) -> Option<(Part, Node)> {
    let half = s.ty(node).lane_bits() / 2;
    let (sign, value, bits, is_high) = match s.op(node) {
        Op::Shr(sign) => s.as_shift(node, Op::Shr(sign)).map(|(value, bits)| (sign, value, bits, true))?,
        _ => s.as_low_extension(node).map(|(sign, value, bits)| (sign, value, bits, false))?,
    };
    (bits == half && half >= 8).then_some((Part { sign, is_high }, value))
}

/// A source of a widening row: a register, or a constant for each narrow lane.
#[derive(Clone, Copy)]
enum Narrow {
    Node(Node),
    Constant(i64),
}

fn as_same_part(s: &Selector, node: Node, part: Part) -> Option<Narrow> {
    let half = s.ty(node).lane_bits() / 2;
    match as_part(s, node) {
        Some((other, value)) if other == part => Some(Narrow::Node(value)),
        _ if !s.is_extended(node, half, part.sign.into()) => None,
        _ if part.is_high => s.as_const(node).map(Narrow::Constant),
        _ => Some(Narrow::Node(node)),
    }
}

/// The narrow sources, if both operands of `node` are the same part.
fn as_parts(s: &Selector, node: Node) -> Option<(Part, [Narrow; 2])> {
    let [a, b] = s.operands(node);
    [a, b]
        .into_iter()
        .filter_map(|it| as_part(s, it))
        .find_map(|(part, _)| Some((part, [as_same_part(s, a, part)?, as_same_part(s, b, part)?])))
}

fn narrow_regs(s: &mut Selector, bits: u32, sources: [Narrow; 2]) -> [VReg; 2] {
    sources.map(|source| match source {
        Narrow::Node(node) => s.reg(node),
        Narrow::Constant(value) => super::lanes::constant(s, sieve_dag::Ty::int(bits / 2), value),
    })
}

/// One SVE2 row for `node` and some of its operands.
pub fn fused(s: &mut Selector, node: Node) -> Option<VReg> {
    let bits = s.ty(node).lane_bits();
    let both = |s: &mut Selector, families: Widening, distance: Option<Sign>| {
        let (part, sources) =
            as_parts(s, node).filter(|it| distance != Some(Sign::Unsigned) || it.0.sign == Sign::Unsigned)?;
        let [a, b] = narrow_regs(s, bits, sources);
        Some(emit!(s, part.of(families).of(bits), a, b))
    };
    match s.op(node) {
        Op::Mul => both(s, MULTIPLY, None),
        Op::AbsDiff(sign) => both(s, DISTANCE, Some(sign)),
        Op::Add => {
            let orders = s.commuted(node);
            let sum = orders.into_iter().find_map(|operands| accumulate(s, operands, false));
            sum.or_else(|| both(s, ADD_BOTH, None))
                .or_else(|| orders.into_iter().find_map(|operands| add_part(s, operands, false)))
        }
        Op::Sub => {
            let operands = s.operands(node);
            accumulate(s, operands, true)
                .or_else(|| both(s, SUBTRACT_BOTH, None))
                .or_else(|| add_part(s, operands, true))
        }
        Op::Shl => {
            let (value, amount) = s.as_shift(node, Op::Shl).filter(|&(_, amount)| amount < bits / 2)?;
            let (part, value) = as_part(s, value)?;
            Some(emit!(s, part.of(SHIFT).of(bits), value, amount))
        }
        // Unlike `and` and `sxt`, this leaves its source alone.
        Op::And | Op::SignExtendLow(_) => {
            let (part, value) = as_part(s, node).filter(|&(_, value)| s.is_needed(value))?;
            Some(emit!(s, part.of(SHIFT).of(bits), value, 0))
        }
        Op::Xor => s.commuted(node).into_iter().find_map(|operands| exclusive(s, operands)),
        Op::Or => s.commuted(node).into_iter().find_map(|operands| inclusive(s, operands)),
        _ => None,
    }
}

fn accumulate(s: &mut Selector, [sum, term]: [Node; 2], subtracts: bool) -> Option<VReg> {
    let bits = s.ty(sum).lane_bits();
    if !s.can_fold(term) {
        return None;
    }
    let parts = |s: &Selector| as_parts(s, term);
    match (s.op(term), subtracts) {
        (Op::Mul, _) => {
            let (part, sources) = parts(s)?;
            let [a, b] = narrow_regs(s, bits, sources);
            Some(emit!(s, part.of(if subtracts { MULTIPLY_SUBTRACT } else { MULTIPLY_ADD }).of(bits), sum, a, b))
        }
        (Op::AbsDiff(sign), false) => match parts(s).filter(|it| sign == Sign::Signed || it.0.sign == sign) {
            Some((part, sources)) => {
                let [a, b] = narrow_regs(s, bits, sources);
                Some(emit!(s, part.of(DISTANCE_ADD).of(bits), sum, a, b))
            }
            None => {
                let [a, b] = s.operands(term);
                Some(emit!(s, if sign == Sign::Signed { SABA_ZZZ } else { UABA_ZZZ }.of(bits), sum, a, b))
            }
        },
        (Op::Shr(sign), false) if as_part(s, term).is_none() && !s.is_needed(sum) && !s.is_constant(sum) => {
            let (value, amount) = s.as_shift(term, Op::Shr(sign)).filter(|&(_, amount)| amount > 0)?;
            Some(emit!(s, if sign == Sign::Signed { SSRA_ZZI } else { USRA_ZZI }.of(bits), sum, value, amount))
        }
        _ => None,
    }
}

fn add_part(s: &mut Selector, [sum, term]: [Node; 2], subtracts: bool) -> Option<VReg> {
    let (part, value) = as_part(s, term).filter(|_| folded::<2>(s, sum, Op::Mul).is_none() || s.can_fold(term))?;
    Some(emit!(s, part.of(if subtracts { SUBTRACT_ONE } else { ADD_ONE }).of(s.ty(sum).lane_bits()), sum, value))
}

fn exclusive(s: &mut Selector, [a, other]: [Node; 2]) -> Option<VReg> {
    if s.is_constant(a) {
        return None;
    }
    if let Some([b, c]) = folded(s, other, Op::Xor).filter(|&[_, c]| !s.is_constant(c)) {
        let [a, b] = in_best_order(s, [a, b]);
        let [a, c] = in_best_order(s, [a, c]);
        return Some(emit!(s, EOR3_ZZZZ, a, b, c));
    }
    folded::<2>(s, other, Op::And)?;
    for [b, c] in s.commuted(other) {
        if let Some(c) = folded_not(s, c) {
            return Some(emit!(s, BCAX_ZZZZ, a, b, c));
        }
        if let Some([x, y]) = folded(s, c, Op::Xor).filter(|pair| pair.contains(&a)) {
            return Some(emit!(s, BSL_ZZZZ, if x == a { y } else { x }, a, b));
        }
    }
    None
}

fn inclusive(s: &mut Selector, [left, right]: [Node; 2]) -> Option<VReg> {
    let bits = s.ty(left).lane_bits();
    let [value, kept] = folded(s, left, Op::And)?;
    if let Some((inserted, amount)) = s.as_shift(right, Op::Shl).filter(|_| s.can_fold(right)) {
        return (s.as_unsigned(kept) == Some(low_bits(amount)))
            .then(|| emit!(s, SLI_ZZI.of(bits), value, inserted, amount));
    }
    folded::<2>(s, right, Op::And)?;
    let pairs = s.commuted(left).into_iter().flat_map(|one| s.commuted(right).map(|other| (one, other)));
    let ([a, mask], [b, _]) = pairs.into_iter().find(|&([_, mask], [_, other])| s.as_not(other) == Some(mask))?;
    Some(emit!(s, BSL_ZZZZ, a, b, mask))
}

/// `value` for a user that reads only the low half of each lane, with a clamp to that half done in one row.
pub fn low_halves(s: &mut Selector, value: Node) -> VReg {
    let has_rows = crate::features_of(s.dag).has(feature::SVE2);
    match as_narrowing(s, value).filter(|it| has_rows && it.saves_work) {
        Some(narrowing) => narrowing.emit(s, None),
        None => s.reg(value),
    }
}

/// The rows that put a clamped or shifted lane into the even and the odd lanes of a narrower vector.
pub struct Narrowing {
    families: [Family; 2],
    source: Node,
    shift: Option<u32>,
    saves_work: bool,
}

impl Narrowing {
    /// Into the even lanes, or into the odd lanes beside these.
    pub fn emit(&self, s: &mut Selector, even: Option<VReg>) -> VReg {
        let opcode = self.families[usize::from(even.is_some())].of(s.ty(self.source).lane_bits() / 2);
        let inputs = [even.map(Into::into), Some(s.reg(self.source).into()), self.shift.map(Into::into)];
        s.value(opcode, &inputs.into_iter().flatten().collect::<smallvec::SmallVec<[_; 3]>>())
    }
}

pub fn as_narrowing(s: &Selector, value: Node) -> Option<Narrowing> {
    let half = s.ty(value).lane_bits() / 2;
    let bound = |node: Node, op, limit: i64| {
        folded(s, node, op).filter(|&[_, it]| s.as_const(it) == Some(limit)).map(|[it, _]| it)
    };
    let clamp = |low, high| {
        let (min, max) = (Op::Min(Sign::Signed), Op::Max(Sign::Signed));
        bound(value, min, high).and_then(|it| bound(it, max, low)).or_else(|| bound(bound(value, max, low)?, min, high))
    };
    let top = low_bits(half) as i64;
    let unsigned = bound(value, Op::Min(Sign::Unsigned), top);
    let from_signed = clamp(0, top).or_else(|| bound(unsigned?, Op::Max(Sign::Signed), 0));
    let (source, sign, plain, shifting, rounding) = if half < 8 {
        return None;
    } else if let Some(source) = clamp(-(top >> 1) - 1, top >> 1) {
        (
            source,
            Some(Sign::Signed),
            Some([SQXTNB_ZZ, SQXTNT_ZZ]),
            [SQSHRNB_ZZI, SQSHRNT_ZZI],
            [SQRSHRNB_ZZI, SQRSHRNT_ZZI],
        )
    } else if let Some(source) = from_signed {
        (
            source,
            Some(Sign::Signed),
            Some([SQXTUNB_ZZ, SQXTUNT_ZZ]),
            [SQSHRUNB_ZZI, SQSHRUNT_ZZI],
            [SQRSHRUNB_ZZI, SQRSHRUNT_ZZI],
        )
    } else if let Some(source) = unsigned {
        (
            source,
            Some(Sign::Unsigned),
            Some([UQXTNB_ZZ, UQXTNT_ZZ]),
            [UQSHRNB_ZZI, UQSHRNT_ZZI],
            [UQRSHRNB_ZZI, UQRSHRNT_ZZI],
        )
    } else {
        (value, None, None, [SHRNB_ZZI, SHRNT_ZZI], [RSHRNB_ZZI, RSHRNT_ZZI])
    };
    let shifted = match s.op(source) {
        op @ Op::Shr(own) if sign.is_none_or(|sign| sign == own) && s.can_fold(source) => s.as_shift(source, op),
        _ => None,
    };
    let Some((source, amount)) = shifted.filter(|&(_, amount)| fits(shifting[0].of(half), amount.into())) else {
        return Some(Narrowing { families: plain?, source, shift: None, saves_work: true });
    };
    // The row adds without wrapping, which only shows in the bits that a clamp looks at.
    let is_exact = sign.is_none_or(|sign| s.has(source, sieve_dag::Flags::no_wrap(sign)));
    Some(match bound(source, Op::Add, 1 << (amount - 1)).filter(|_| is_exact) {
        Some(source) => Narrowing { families: rounding, source, shift: Some(amount), saves_work: true },
        None => Narrowing { families: shifting, source, shift: Some(amount), saves_work: sign.is_some() },
    })
}

/// The factors have a half or a quarter of the width of the sums.
pub fn dot(s: &mut Selector, node: Node) -> Option<VReg> {
    let Op::Dot(left, right) = s.op(node) else { return None };
    let [sums, a, b] = s.operands(node);
    let bits = s.ty(node).lane_bits();
    if bits == 4 * s.ty(a).lane_bits() {
        return Some(match (left, right) {
            (Sign::Signed, Sign::Signed) => emit!(s, SDOT_ZZZ.of(bits), sums, a, b),
            (Sign::Unsigned, Sign::Unsigned) => emit!(s, UDOT_ZZZ.of(bits), sums, a, b),
            (Sign::Unsigned, Sign::Signed) => emit!(s, USDOT_ZZZ.get(bits)?, sums, a, b),
            (Sign::Signed, Sign::Unsigned) => emit!(s, USDOT_ZZZ.get(bits)?, sums, b, a),
        });
    }
    let is_sum = s.as_const(b) == Some(1);
    let (families, [a, b]) = match s.op(a) {
        Op::AbsDiff(sign) if is_sum && left == Sign::Unsigned && s.can_fold(a) => {
            (DISTANCE_ADD[sign as usize], s.operands(a))
        }
        _ if is_sum => {
            let family = if left == Sign::Signed { SADALP_ZPZZ } else { UADALP_ZPZZ };
            return Some(emit!(s, family.of(bits), everything(s), sums, a));
        }
        _ => (MULTIPLY_ADD[left as usize], [a, b]),
    };
    Some(emit!(s, families[1].of(bits), emit!(s, families[0].of(bits), sums, a, b), a, b))
}
