//! Masks: comparisons, logic, permutations and tests.

use sieve_dag::{Cond, FCond, Flags, Node, Op, Sign};
use sieve_isa::{Family, Opcode, VReg, operands};
use sieve_select::Selector;

use super::arithmetic::{folded, folded_not, governing};
use super::{as_vscale, every_lane, everything, fits};
use crate::op::{self, *};
use crate::sve::{Own, Test, container_bits, is_packed};
use crate::{Cc, Subtarget};

/// How far [`is_clean`] looks.
const CLEAN_DEPTH: u32 = 5;
/// How deep a tree of `and` is taken apart.
const CHAIN_DEPTH: u32 = 3;

pub fn select(s: &mut Selector, node: Node) -> Option<VReg> {
    let (ty, first) = (s.ty(node), s.arg(node, 0));
    let bits = container_bits(ty);
    let pair = |s: &mut Selector, family: Family| {
        let &[a, b] = s.args(node) else { return None };
        Some(emit!(s, family.of(bits), a, b))
    };
    Some(match s.op(node) {
        op if Own::of(op) == Some(Own::ToBytes) => clean(s, first),
        Op::Splat => match s.as_const(node) {
            Some(0) => s.value(PFALSE, &[]),
            Some(_) => everything(s),
            None => {
                let limit = emit!(s, op::SBFX_X, first, 0, 1);
                emit!(s, WHILELO_X.of(bits), sieve_isa::Operand::from(crate::registers::ZR), limit)
            }
        },
        Op::Cmp(_) | Op::FCmp(_) | Op::Trunc => {
            let all = governing(s, node);
            compare(s, all, node)
        }
        Op::And | Op::Or | Op::Xor => logic(s, node),
        Op::Select => emit!(s, SEL_PPPP, first, s.arg(node, 1), s.arg(node, 2)),
        Op::LanesBelow(sign) => lanes_below(s, node, sign),
        Op::Reverse => emit!(s, REV_PP.of(bits), first),
        Op::Interleave(part) => pair(s, [ZIP1_PPP, ZIP2_PPP][usize::from(part)])?,
        Op::Deinterleave(part) => pair(s, [UZP1_PPP, UZP2_PPP][usize::from(part)])?,
        Op::Concat => pair(s, UZP1_PPP)?,
        Op::ExtractSubvector(start) if s.ty(first).min_lanes() == 2 * ty.min_lanes() => {
            emit!(s, if start == 0 { PUNPKLO_PP } else { PUNPKHI_PP }, first)
        }
        _ => return None,
    })
}

fn lanes_below(s: &mut Selector, node: Node, sign: Sign) -> VReg {
    let (ty, [base, limit]) = (s.ty(node), s.operands(node));
    let (bits, lanes) = (container_bits(ty), i64::from(ty.min_lanes()));
    if s.is_zero(base) {
        if as_vscale(s, limit).is_some_and(|factor| (lanes..1 << 20).contains(&factor)) {
            return every_lane(s, bits);
        }
        // A pattern selects nothing from a vector that is too short for it.
        match s.as_const(limit).filter(|&count| count <= lanes * i64::from(s.dag.vscale.min)) {
            Some(count @ 1..=8) => return emit!(s, PTRUE.of(bits), count),
            Some(count @ (16 | 32 | 64 | 128 | 256)) => return emit!(s, PTRUE.of(bits), count.trailing_zeros() + 5),
            _ => {}
        }
    }
    let families = if s.ty(base).lane_bits() == 64 { [WHILELO_X, WHILELT_X] } else { [WHILELO_W, WHILELT_W] };
    emit!(
        s,
        families[sign as usize].of(bits),
        crate::select::reg_or_zero(s, base),
        crate::select::reg_or_zero(s, limit)
    )
}

/// The lanes of `within` in which a comparison holds, or a truncation leaves a one.
fn compare(s: &mut Selector, within: VReg, node: Node) -> VReg {
    let left = s.arg(node, 0);
    let bits = s.ty(left).lane_bits();
    match s.op(node) {
        Op::Cmp(cond) => compare_integers(s, within, cond, s.operands(node)),
        Op::FCmp(cond) => compare_floats(s, within, cond, node),
        _ if s.is_boolean(left) || s.sign_bits(left) == bits => emit!(s, CMPNE_PPZI.of(bits), within, left, 0),
        _ => emit!(s, CMPNE_PPZI.of(bits), within, emit!(s, AND_ZI.of(bits), left, 1), 0),
    }
}

fn compare_integers(s: &mut Selector, within: VReg, cond: Cond, [left, right]: [Node; 2]) -> VReg {
    let bits = s.ty(left).lane_bits();
    let families = |cond| match cond {
        Cond::Eq => [CMPEQ_PPZZ, CMPEQ_PPZI],
        Cond::Ne => [CMPNE_PPZZ, CMPNE_PPZI],
        Cond::Ugt => [CMPHI_PPZZ, CMPHI_PPZI],
        Cond::Uge => [CMPHS_PPZZ, CMPHS_PPZI],
        Cond::Ult => [CMPLO_PPZZ, CMPLO_PPZI],
        Cond::Ule => [CMPLS_PPZZ, CMPLS_PPZI],
        Cond::Sgt => [CMPGT_PPZZ, CMPGT_PPZI],
        Cond::Sge => [CMPGE_PPZZ, CMPGE_PPZI],
        Cond::Slt => [CMPLT_PPZZ, CMPLT_PPZI],
        Cond::Sle => [CMPLE_PPZZ, CMPLE_PPZI],
    };
    let constant =
        if cond.sign() == Some(Sign::Unsigned) { s.as_unsigned(right).map(|it| it as i64) } else { s.as_const(right) };
    if let Some(constant) = constant {
        // `x < 128` is `x <= 127`, which fits.
        let nearby = (!cond.is_equality() && !cond.holds_if_equal())
            .then(|| (cond.toggle_equal(), constant.saturating_add(if cond.holds_if_less() { -1 } else { 1 })));
        let mut rows =
            [Some((cond, constant)), nearby].into_iter().flatten().map(|(cond, it)| (families(cond)[1].of(bits), it));
        if let Some((opcode, constant)) = rows.find(|&(opcode, constant)| fits(opcode, constant)) {
            return emit!(s, opcode, within, left, constant);
        }
    }
    if cond.holds_if_less() && !cond.is_equality() {
        return emit!(s, families(cond.swapped())[0].of(bits), within, right, left);
    }
    emit!(s, families(cond)[0].of(bits), within, left, right)
}

fn compare_floats(s: &mut Selector, within: VReg, cond: FCond, node: Node) -> VReg {
    let [left, right] = s.operands(node);
    let bits = s.ty(left).lane_bits();
    let cond = match cond {
        FCond::One | FCond::Une if s.has(node, Flags::NO_NANS) => FCond::Une,
        _ if s.has(node, Flags::NO_NANS) => cond.ordered(),
        _ => cond,
    };
    let (general, with_zero, absolute) = match cond {
        FCond::Oeq => (FCMEQ_PPZZ, Some(FCMEQ_PPZ0), None),
        FCond::Une => (FCMNE_PPZZ, Some(FCMNE_PPZ0), None),
        FCond::Ogt => (FCMGT_PPZZ, Some(FCMGT_PPZ0), Some(FACGT_PPZZ)),
        FCond::Oge => (FCMGE_PPZZ, Some(FCMGE_PPZ0), Some(FACGE_PPZZ)),
        FCond::Olt => (FCMGT_PPZZ, Some(FCMLT_PPZ0), Some(FACGT_PPZZ)),
        FCond::Ole => (FCMGE_PPZZ, Some(FCMLE_PPZ0), Some(FACGE_PPZZ)),
        FCond::Uno => (FCMUO_PPZZ, None, None),
        FCond::One | FCond::Ueq => {
            let halves = [FCond::Uno, FCond::Oeq].map(|cond| compare_floats(s, within, cond, node));
            return emit!(s, if cond == FCond::One { NOR_PPPP } else { ORR_PPPP }, within, halves[0], halves[1]);
        }
        _ => return emit!(s, NOT_PPP, within, compare_floats(s, within, cond.inverse(), node)),
    };
    if let Some(family) = with_zero.filter(|_| s.is_zero(right)) {
        return emit!(s, family.of(bits), within, left);
    }
    let magnitude =
        |it| s.as_op(it, Op::FAbs).map(|[value]| value).or(s.as_const(it).is_some_and(|bits| bits >= 0).then_some(it));
    let (family, left, right) = match (absolute, magnitude(left), magnitude(right)) {
        (Some(family), Some(left), Some(right)) => (family, left, right),
        _ if cond == FCond::Uno && s.is_zero(right) => (general, left, left),
        _ => (general, left, right),
    };
    let [left, right] = if matches!(cond, FCond::Olt | FCond::Ole) { [right, left] } else { [left, right] };
    emit!(s, family.of(bits), within, left, right)
}

/// How many comparisons a tree of `and` has that can go under the rest of it.
fn chained_compares(s: &Selector, node: Node, depth: u32) -> u32 {
    match s.op(node) {
        _ if !s.can_fold(node) => 0,
        Op::Cmp(_) | Op::FCmp(_) | Op::Trunc => 1,
        Op::And if depth > 0 => s.args(node).iter().map(|&arg| chained_compares(s, arg, depth - 1)).sum(),
        _ => 0,
    }
}

/// `and within, node`.
fn governed(s: &mut Selector, within: VReg, node: Node, depth: u32) -> VReg {
    match s.op(node) {
        _ if !s.can_fold(node) => emit!(s, MOV_PPP, within, node),
        Op::Cmp(_) | Op::FCmp(_) | Op::Trunc => compare(s, within, node),
        Op::And if depth > 0 && chained_compares(s, node, depth) > 0 => {
            s.operands::<2>(node).into_iter().fold(within, |within, part| governed(s, within, part, depth - 1))
        }
        Op::And | Op::Or | Op::Xor => match logic_row(s, node) {
            (NOT_PPP, [a, _]) => emit!(s, NOT_PPP, within, a),
            (opcode, [a, b]) => emit!(s, opcode, within, a, b),
        },
        _ => emit!(s, MOV_PPP, within, node),
    }
}

/// Comparisons and predicate logic have a governing operand, which gives one `and` for nothing.
fn logic(s: &mut Selector, node: Node) -> VReg {
    if s.op(node) == Op::And {
        let gain = |it| match s.op(it) {
            Op::Cmp(_) | Op::FCmp(_) | Op::Trunc if s.can_fold(it) => 2,
            Op::And | Op::Or | Op::Xor if s.can_fold(it) => 1 + 2 * chained_compares(s, it, CHAIN_DEPTH).min(1),
            _ => 0,
        };
        let [a, b] = s.operands(node);
        let [outer, inner] = if gain(a) > gain(b) { [b, a] } else { [a, b] };
        if gain(inner) > 0 {
            let within = s.reg(outer);
            return governed(s, within, inner, CHAIN_DEPTH);
        }
    }
    match logic_row(s, node) {
        (NOT_PPP, [a, _]) => emit!(s, NOT_PPP, everything(s), a),
        (opcode @ (AND_PPPP | BIC_PPPP), [a, b]) => emit!(s, opcode, a, a, b),
        (ORR_PPPP, [a, b]) => emit!(s, SEL_PPPP, a, a, b),
        (opcode, [a, b]) => emit!(s, opcode, everything(s), a, b),
    }
}

fn logic_row(s: &Selector, node: Node) -> (Opcode, [Node; 2]) {
    if let Some(value) = s.as_not(node) {
        let both = folded(s, value, Op::And).map(|operands| (NAND_PPPP, operands));
        return both.or(folded(s, value, Op::Or).map(|operands| (NOR_PPPP, operands))).unwrap_or((NOT_PPP, [value; 2]));
    }
    let [a, b] = s.operands(node);
    let [plain, one_inverted, both_inverted] = match s.op(node) {
        Op::And => [AND_PPPP, BIC_PPPP, NOR_PPPP],
        Op::Or => [ORR_PPPP, ORN_PPPP, NAND_PPPP],
        _ => return (EOR_PPPP, [a, b]),
    };
    match (folded_not(s, a), s.as_not(b)) {
        (Some(a), Some(b)) => (both_inverted, [a, b]),
        (Some(a), None) => (one_inverted, [b, a]),
        (None, Some(b)) => (one_inverted, [a, b]),
        (None, None) => (plain, [a, b]),
    }
}

/// Whether the register of a mask has no padding set. A phi that is being asked about counts as clean.
fn is_clean(s: &Selector, mask: Node, phi: Option<Node>, depth: u32) -> bool {
    let operand =
        |&it: &Node| depth > 0 && is_clean(s, it, if s.op(mask) == Op::Phi { Some(mask) } else { phi }, depth - 1);
    match s.op(mask) {
        _ if s.ty(mask).min_lanes() == 16 || phi == Some(mask) => true,
        Op::Cmp(_) | Op::Trunc | Op::LanesBelow(_) | Op::Machine(_) => true,
        Op::FCmp(cond) => {
            is_packed(s.operand_ty(mask))
                && matches!(
                    cond,
                    FCond::Oeq | FCond::Ogt | FCond::Oge | FCond::Olt | FCond::Ole | FCond::Une | FCond::Uno
                )
        }
        Op::Splat => !s.is_all_ones(mask),
        Op::And => s.args(mask).iter().any(operand),
        Op::Or | Op::Xor | Op::Reverse | Op::ExtractSubvector(_) | Op::Freeze => s.args(mask).iter().all(operand),
        Op::Phi => s.args(mask).len() <= 4 && s.args(mask).iter().all(operand),
        _ => false,
    }
}

/// The register of a mask, with no padding set.
pub fn clean(s: &mut Selector, mask: Node) -> VReg {
    let bits = container_bits(s.ty(mask));
    if s.is_all_ones(mask) {
        every_lane(s, bits)
    } else if is_clean(s, mask, None, CLEAN_DEPTH) {
        s.reg(mask)
    } else {
        emit!(s, MOV_PPP, every_lane(s, bits), mask)
    }
}

/// Sets the flags for a test of a mask, or for its comparison with zero.
pub fn condition(_: &Subtarget, s: &mut Selector, node: Node) -> Option<Cc> {
    match s.as_cmp(node) {
        Some((Cond::Ne, value, zero)) if s.is_zero(zero) => test(s, value),
        Some((Cond::Eq, value, zero)) if s.is_zero(zero) => test(s, value).map(Cc::inverse),
        _ => test(s, node),
    }
}

pub fn test(s: &mut Selector, node: Node) -> Option<Cc> {
    let Own::Test(test) = Own::of(s.op(node))? else { return None };
    let [within, mask] = s.operands(node);
    let asks_for_any = test == Test::Any && is_clean(s, mask, None, CLEAN_DEPTH);
    let [within, mask] = match (asks_for_any, s.is_all_ones(within)) {
        (true, true) => [s.reg(mask); 2],
        (true, false) => s.regs(node),
        (false, true) if test == Test::First => [everything(s), s.reg(mask)],
        (false, _) => [clean(s, within), s.reg(mask)],
    };
    // The extra operand tells `flags` which of them matter.
    s.emit(PTEST, &operands![within, mask, test as u8]);
    Some([Cc::Ne, Cc::Mi, Cc::Lo][test as usize])
}
