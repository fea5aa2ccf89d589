//! Integers that take two registers, or two of something that is split again.

use super::{Legaliser, Outcome, action, expand};
use crate::{Cond, Dag, Extend, Flags, Node, Nodes, Op, Sign, Ty, TypeAction};

type Pair = [Node; 2];

impl Legaliser {
    pub(super) fn split_int(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        let ty = dag.ty(node);
        if ty.is_scalar_int() && action(dag, ty) == TypeAction::Split {
            if let Some([low, high]) = self.split_result(dag, node) {
                return Outcome::Halves(low, high);
            }
        } else if let Some(new) = self.split_operands(dag, node) {
            return Outcome::Same(new);
        }
        Outcome::Same(expand::surely(dag, node))
    }

    fn split_result(&mut self, dag: &mut Dag, node: Node) -> Option<Pair> {
        use Op::*;
        let (op, half, first) = (dag.op(node), dag.ty(node).half(), dag.arg(node, 0));
        let bits = half.lane_bits();
        match op {
            Ext(extend) if dag.ty(first).lane_bits() <= bits => {
                let low = self.extended(dag, first, half, extend);
                return Some([low, high_half(dag, low, extend)]);
            }
            Trunc => {
                let is_split = action(dag, dag.ty(first)) == TypeAction::Split;
                let source = if is_split { self.halves(dag, first)[0] } else { self.converted(dag, first) };
                let value = dag.resize(source, dag.ty(node), Extend::Any);
                return Some(self.halves(dag, value));
            }
            Ext(extend) => {
                let value = self.extended(dag, first, dag.ty(node), extend);
                return Some(self.halves(dag, value));
            }
            Select => {
                let condition = self.promoted(dag, first, Extend::Zero);
                let [a, b] = [1, 2].map(|index| self.halves(dag, dag.arg(node, index)));
                return Some([0, 1].map(|part| dag.select(condition, a[part], b[part])));
            }
            CountLanes | FirstLane => return Some([dag.like(node, half, &[first]), dag.constant(half, 0)]),
            ExtractLane => return extract_halves(dag, node),
            And | Or | Xor | Add | Sub | Mul | Shl | Shr(_) | FunnelShl | FunnelShr | Div(_) | Rem(_) => {}
            Freeze | Extended(..) | SignExtendLow(_) | ByteSwap | BitReverse | Popcount | LeadingZeros
            | TrailingZeros => {}
            _ => return None,
        }
        let a = self.halves(dag, first);
        let b = dag.args(node).get(1).copied().map_or(a, |second| self.halves(dag, second));
        let zero = dag.constant(half, 0);
        Some(match op {
            And | Or | Xor => [0, 1].map(|part| dag.like(node, half, &[a[part], b[part]])),
            Freeze => a.map(|part| dag.unary(op, part)),
            ByteSwap | BitReverse => [a[1], a[0]].map(|part| dag.unary(op, part)),
            Add | Sub => add_or_subtract(dag, op, a, b),
            Mul => multiply(dag, a, b),
            Shl | Shr(_) => shift(dag, op, a, b[0]),
            FunnelShl | FunnelShr => {
                let [amount, _] = self.halves(dag, dag.arg(node, 2));
                funnel_shift(dag, op, [b[0], b[1], a[0], a[1]], amount)
            }
            Div(sign) | Rem(sign) if dag.is_zero(a[1]) && dag.is_zero(b[1]) => {
                [dag.binary(if op == Div(sign) { Div(Sign::Unsigned) } else { Rem(Sign::Unsigned) }, a[0], b[0]), zero]
            }
            Extended(_, kept) | SignExtendLow(kept) if u32::from(kept) <= bits => {
                let low = dag.unary(op, a[0]);
                [low, high_half(dag, low, if let Extended(sign, _) = op { sign.into() } else { Extend::Sign })]
            }
            Extended(sign, kept) => [a[0], dag.unary(Extended(sign, kept - bits as u16), a[1])],
            SignExtendLow(kept) => [a[0], dag.unary(SignExtendLow(kept - bits as u16), a[1])],
            Popcount => {
                let [low, high] = a.map(|part| dag.unary(op, part));
                [dag.add(low, high), zero]
            }
            LeadingZeros | TrailingZeros => {
                let [near, far] = if op == LeadingZeros { [a[1], a[0]] } else { a };
                let (within, beyond) =
                    (dag.node_with(op, half, &[near], Flags::NON_ZERO), dag.like(node, half, &[far]));
                let (beyond, is_empty) = (dag.add_imm(beyond, bits.into()), dag.cmp(Cond::Eq, near, zero));
                [dag.select(is_empty, beyond, within), zero]
            }
            _ => return None,
        })
    }

    fn split_operands(&mut self, dag: &mut Dag, node: Node) -> Option<Node> {
        let (op, ty, first) = (dag.op(node), dag.ty(node), dag.arg(node, 0));
        match op {
            Op::Trunc => {
                let [low, _] = self.halves(dag, first);
                Some(dag.resize(low, ty, Extend::Any))
            }
            Op::Cmp(cond) => {
                let (a, b) = (self.halves(dag, first), self.halves(dag, dag.arg(node, 1)));
                Some(compare(dag, cond, a, b, ty))
            }
            Op::IntToFloat(sign) => match self.halves(dag, first) {
                [low, high] if dag.is_zero(high) => Some(dag.node_with(
                    Op::IntToFloat(Sign::Unsigned),
                    ty,
                    &[low],
                    dag.flags(node) - Flags::NON_NEGATIVE,
                )),
                pair if sign == Sign::Signed && is_sign_extended(dag, pair) => Some(dag.like(node, ty, &pair[..1])),
                _ => None,
            },
            Op::Splat | Op::BuildVector | Op::InsertLane => self.insert_halves(dag, node),
            _ => None,
        }
    }

    /// Puts scalars that take two registers into a vector, through a view of it with twice the lanes.
    fn insert_halves(&mut self, dag: &mut Dag, node: Node) -> Option<Node> {
        let (op, ty) = (dag.op(node), dag.ty(node));
        let mut args = dag.arg_list(node);
        let scalars = if op == Op::InsertLane { 1..2 } else { 0..args.len() };
        if args[scalars.clone()].iter().any(|&scalar| dag.ty(scalar).lane_bits() > ty.lane_bits()) {
            args[scalars].iter_mut().for_each(|scalar| *scalar = expand::fit(dag, *scalar, ty.lane()));
            return Some(dag.like(node, ty, &args));
        }
        let view = ty.lane().half().by(2 * ty.fixed_lanes()?);
        let words: Nodes = args[scalars].iter().flat_map(|&scalar| self.words(dag, scalar)).collect();
        let vector = if op == Op::InsertLane {
            let vector = dag.bitcast(args[0], view);
            let places = word_indices(dag, args[2]);
            (0..2).fold(vector, |vector, nth| dag.node(op, view, &[vector, words[nth], places[nth]]))
        } else {
            let lanes: Nodes = words.iter().copied().cycle().take(view.min_lanes() as usize).collect();
            dag.node(Op::BuildVector, view, &lanes)
        };
        Some(dag.bitcast(vector, ty))
    }

    /// The halves of a value in the order that they have in memory.
    pub(super) fn words(&self, dag: &mut Dag, value: Node) -> Pair {
        let [low, high] = self.halves(dag, value);
        if dag.is_big_endian && !dag.ty(value).is_vector() { [high, low] } else { [low, high] }
    }
}

fn word_indices(dag: &mut Dag, lane: Node) -> Pair {
    let first = dag.shl_imm(lane, 1);
    [first, dag.add_imm(first, 1)]
}

fn extract_halves(dag: &mut Dag, node: Node) -> Option<Pair> {
    let ([vector, index], half) = (dag.operands(node), dag.ty(node).half());
    let from = dag.ty(vector);
    if from.lane_bits() <= half.lane_bits() {
        return Some([dag.like(node, half, &[vector, index]), dag.undef(half)]);
    }
    let view = dag.bitcast(vector, from.with_lanes(2 * from.min_lanes()).with_lane(half));
    let [first, second] = word_indices(dag, index).map(|place| dag.like(node, half, &[view, place]));
    Some(if dag.is_big_endian { [second, first] } else { [first, second] })
}

/// The high half of an integer that is this extension of its low half.
pub(super) fn high_half(dag: &mut Dag, low: Node, extend: Extend) -> Node {
    let ty = dag.ty(low);
    match extend {
        Extend::Any => dag.undef(ty),
        Extend::Zero => dag.constant(ty, 0),
        Extend::Sign => dag.ashr_imm(low, (ty.lane_bits() - 1).into()),
    }
}

fn is_sign_extended(dag: &Dag, [low, high]: Pair) -> bool {
    match (dag.as_const(low), dag.as_const(high)) {
        (Some(low), Some(high)) => low >> 63 == high,
        _ => dag.as_shift(high, Op::Shr(Sign::Signed)) == Some((low, dag.ty(low).lane_bits() - 1)),
    }
}

fn add_or_subtract(dag: &mut Dag, op: Op, a: Pair, b: Pair) -> Pair {
    let (half, wide) = (dag.ty(a[0]), if op == Op::Add { Op::WideAdd } else { Op::WideSub });
    let has_no_carry = dag.is_zero(b[0]) || (op == Op::Add && dag.is_zero(a[0]));
    if !has_no_carry && dag.is_legal(wide, half) {
        return dag.tuple(wide, half, &[a[0], a[1], b[0], b[1]]);
    }
    let [low, high] = [0, 1].map(|part| dag.binary(op, a[part], b[part]));
    if has_no_carry {
        return [low, high];
    }
    let carry = if op == Op::Add { dag.cmp(Cond::Ult, low, a[0]) } else { dag.cmp(Cond::Ult, a[0], b[0]) };
    let carry = dag.resize(carry, half, Extend::Zero);
    [low, dag.binary(op, high, carry)]
}

fn multiply(dag: &mut Dag, a: Pair, b: Pair) -> Pair {
    let half = dag.ty(a[0]);
    let is_unsigned = dag.is_zero(a[1]) && dag.is_zero(b[1]);
    let sign = if !is_unsigned && is_sign_extended(dag, a) && is_sign_extended(dag, b) {
        Sign::Signed
    } else {
        Sign::Unsigned
    };
    let [low, mut high] = if dag.is_legal(Op::WideMul(sign), half) && !dag.is_zero(a[0]) && !dag.is_zero(b[0]) {
        dag.tuple(Op::WideMul(sign), half, &[a[0], b[0]])
    } else {
        [Op::Mul, Op::MulHigh(sign)].map(|op| dag.binary(op, a[0], b[0]))
    };
    if sign == Sign::Unsigned {
        for (left, right) in [(a[0], b[1]), (a[1], b[0])] {
            let cross = dag.mul(left, right);
            high = dag.add(high, cross);
        }
    }
    [low, high]
}

fn shift(dag: &mut Dag, op: Op, [low, high]: Pair, amount: Node) -> Pair {
    let half = dag.ty(low);
    let bits = i64::from(half.lane_bits());
    // Bits leave `source` for the other half, and `fill` takes their place.
    let (source, funnel, wide, extend) = match op {
        Op::Shr(sign) => (high, Op::FunnelShr, Op::WideShr(sign), sign.into()),
        _ => (low, Op::FunnelShl, Op::WideShl, Extend::Zero),
    };
    let (near, far) = (dag.and_imm(amount, bits - 1), dag.and_imm(amount, bits));
    let is_far =
        dag.as_const(far).map(|far| far != 0).or_else(|| dag.max_value(far).filter(|&most| most == 0).map(|_| false));
    if is_far.is_none() && dag.is_legal(wide, half) {
        return dag.tuple(wide, half, &[low, high, amount]);
    }
    let (shifted, fill) = (dag.binary(op, source, near), high_half(dag, source, extend));
    let joined = if is_far == Some(true) { shifted } else { join(dag, funnel, high, low, near) };
    let is_far = is_far.map(|holds| dag.truth(Ty::I1, holds)).unwrap_or_else(|| dag.cmp_imm(Cond::Ne, far, 0));
    let (own, other) = (dag.select(is_far, fill, shifted), dag.select(is_far, shifted, joined));
    if op == Op::Shl { [own, other] } else { [other, own] }
}

/// A funnel shift, as plain shifts where constants will fold them away.
fn join(dag: &mut Dag, op: Op, high: Node, low: Node, amount: Node) -> Node {
    let ty = dag.ty(amount);
    let Some(amount) = dag.as_const(amount).map(|amount| amount & i64::from(ty.lane_bits() - 1)) else {
        return dag.node(op, ty, &[high, low, amount]);
    };
    let (folds, amount) = (amount == 0 || dag.is_constant(high) || dag.is_constant(low), dag.constant(ty, amount));
    if folds { expand::funnel_shift(dag, op, high, low, amount) } else { dag.node(op, ty, &[high, low, amount]) }
}

/// `words` are the halves of both operands, least significant first.
fn funnel_shift(dag: &mut Dag, op: Op, words: [Node; 4], amount: Node) -> Pair {
    let half = dag.ty(amount);
    let far = dag.and_imm(amount, half.lane_bits().into());
    let takes_low = dag.cmp_imm(if op == Op::FunnelShl { Cond::Ne } else { Cond::Eq }, far, 0);
    let window = [0, 1, 2].map(|index| dag.select(takes_low, words[index], words[index + 1]));
    [0, 1].map(|part| join(dag, op, window[part + 1], window[part], amount))
}

fn compare(dag: &mut Dag, cond: Cond, a: Pair, b: Pair, truth: Ty) -> Node {
    let half = dag.ty(a[0]);
    let cmp = |dag: &mut Dag, cond, left, right| dag.node(Op::Cmp(cond), truth, &[left, right]);
    let is_uniform = b[0] == b[1] && (dag.is_zero(b[0]) || dag.is_all_ones(b[0]));
    let is_low_idle = match cond {
        Cond::Ult | Cond::Slt | Cond::Uge | Cond::Sge => dag.is_zero(b[0]),
        Cond::Ule | Cond::Sle | Cond::Ugt | Cond::Sgt => dag.is_all_ones(b[0]),
        Cond::Eq | Cond::Ne => a[0] == b[0],
    };
    if is_low_idle {
        return cmp(dag, cond, a[1], b[1]);
    }
    if a[1] == b[1] {
        return cmp(dag, cond.with_sign(Sign::Unsigned), a[0], b[0]);
    }
    if cond.is_equality() && is_uniform {
        let merged = dag.binary(if dag.is_zero(b[0]) { Op::Or } else { Op::And }, a[0], a[1]);
        return cmp(dag, cond, merged, b[0]);
    }
    if dag.is_legal_type(half) && dag.target.supports(Op::WideCmp(cond), truth, half) {
        return dag.node(Op::WideCmp(cond), truth, &[a[0], a[1], b[0], b[1]]);
    }
    if cond.is_equality() {
        let [low, high] = [0, 1].map(|part| dag.xor(a[part], b[part]));
        let (difference, zero) = (dag.or(low, high), dag.constant(half, 0));
        return cmp(dag, cond, difference, zero);
    }
    let (is_tied, by_low) = (cmp(dag, Cond::Eq, a[1], b[1]), cmp(dag, cond.with_sign(Sign::Unsigned), a[0], b[0]));
    let by_high = cmp(dag, cond, a[1], b[1]);
    dag.select(is_tied, by_low, by_high)
}
