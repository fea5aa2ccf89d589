//! Lanewise operations on data.
//!
//! Most rows overwrite a source, and cost a `movprfx` if that source is still needed. Where the inactive lanes do not
//! matter, the source to overwrite is chosen among the commuted and reversed forms. Under a `Select`, it is the one that
//! the inactive lanes keep.

use sieve_dag::{Flags, Node, Op, Sign};
use sieve_isa::{Family, Opcode, VReg};
use sieve_select::Selector;

use super::{every_lane, everything, fits, lanes, widening};
use crate::sve::forms::{self, Binary};
use crate::sve::{container_bits, is_packed};
use crate::{Subtarget, TABLE, feature, op};

/// A node as one of the kinds of predicated row.
#[derive(Clone, Copy)]
enum Shape {
    Unary(Opcode, Node),
    Binary(Op, Binary, [Node; 2]),
    /// The families that overwrite the addend and a factor, the factors and the addend.
    MultiplyAdd([Family; 2], [Node; 2], Node),
}

fn has_row(t: &Subtarget, opcode: Opcode) -> bool {
    t.has(TABLE.features(opcode))
}

/// The operands of `node`, if it is this operation and the current instruction may take its place.
pub fn folded<const N: usize>(s: &Selector, node: Node, op: Op) -> Option<[Node; N]> {
    s.as_op(node, op).filter(|_| s.can_fold(node))
}

/// `xor value, -1`, likewise.
pub fn folded_not(s: &Selector, node: Node) -> Option<Node> {
    s.as_not(node).filter(|_| s.can_fold(node))
}

pub fn select(t: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let (ty, first) = (s.ty(node), s.arg(node, 0));
    let bits = ty.lane_bits();
    let special = match s.op(node) {
        Op::Select => return Some(choose(t, s, node)),
        Op::Ext(extend) => {
            return Some(emit!(
                s,
                op::CPY_ZPI.of(bits),
                first,
                if extend.sign() == Some(Sign::Signed) { -1 } else { 1 }
            ));
        }
        Op::Dot(..) => return widening::dot(s, node),
        Op::SignExtendLow(low) if !matches!(low, 8 | 16 | 32) => {
            let spare = bits - u32::from(low);
            return Some(emit!(s, op::ASR_ZZI.of(bits), emit!(s, op::LSL_ZZI.of(bits), first, spare), spare));
        }
        Op::FCopySign => return Some(copy_sign(t, s, node)),
        Op::Add | Op::Sub | Op::Or | Op::Xor | Op::FAdd | Op::FSub => with_masked_operand(t, s, node),
        _ => None,
    };
    let special = special.or_else(|| t.has(feature::SVE2).then(|| widening::fused(s, node)).flatten());
    special.or_else(|| with_vscale(s, node)).or_else(|| unmasked(t, s, node))
}

fn shape(s: &Selector, node: Node) -> Option<Shape> {
    let (op, ty) = (s.op(node), s.ty(node));
    if let Some(shape) = multiply_add(s, node) {
        return Some(shape);
    }
    if let Some([a, b]) = (op == Op::FAbs).then(|| folded(s, s.arg(node, 0), Op::FSub)).flatten() {
        return Some(Shape::Binary(op, forms::FLOAT_DISTANCE, [a, b]));
    }
    if let Some(value) = s.as_neg(node) {
        return Some(Shape::Unary(op::NEG_ZMPZ.of(ty.lane_bits()), value));
    }
    if let Some(value) = s.as_not(node) {
        return Some(Shape::Unary(op::NOT_ZMPZ.of(ty.lane_bits()), value));
    }
    if op == Op::And
        && let Some(operands) = s.commuted(node).into_iter().find_map(|[a, b]| Some([a, s.as_not(b)?]))
        && !s.is_constant(operands[0])
    {
        return Some(Shape::Binary(Op::Freeze, forms::AND_NOT, operands));
    }
    match forms::binary(op) {
        Some(forms) => Some(Shape::Binary(op, forms, s.operands(node))),
        None => Some(Shape::Unary(forms::unary(op, ty, s.ty(*s.args(node).first()?))?, s.arg(node, 0))),
    }
}

fn multiply_add(s: &Selector, node: Node) -> Option<Shape> {
    let integer = |[addend, product]: [Node; 2], negates| {
        Some(Shape::MultiplyAdd(forms::multiply_add(false, negates, false), folded(s, product, Op::Mul)?, addend))
    };
    let fused = |fma: Node, negates: bool| {
        let stripped = s.operands(fma).map(|it| s.as_op(it, Op::FNeg).map_or((it, false), |[value]| (value, true)));
        let [(a, minus_a), (b, minus_b), (c, minus_c)] = stripped;
        Shape::MultiplyAdd(forms::multiply_add(true, minus_a ^ minus_b ^ negates, minus_c ^ negates), [a, b], c)
    };
    match s.op(node) {
        Op::Add => s.commuted(node).into_iter().find_map(|operands| integer(operands, false)),
        Op::Sub => integer(s.operands(node), true).filter(|_| s.as_neg(node).is_none()),
        Op::Fma => Some(fused(node, false)),
        // The two differ in the sign of an exact zero.
        Op::FNeg if s.has(node, Flags::NO_SIGNED_ZEROS) => {
            folded::<3>(s, s.arg(node, 0), Op::Fma).map(|_| fused(s.arg(node, 0), true))
        }
        _ => None,
    }
}

/// How well a source suits being overwritten. Users are selected first, so one that is needed already lives on.
fn expendability(s: &Selector, node: Node) -> u8 {
    if s.is_constant(node) {
        return u8::from(s.dag.control.loop_of(s.current_block()).is_none());
    }
    match s.op(node) {
        _ if s.is_needed(node) || !s.is_near(node) => 0,
        Op::Reinterpret => expendability(s, s.arg(node, 0)),
        // It will be hoisted out of the loop.
        Op::Splat if !s.is_near(s.arg(node, 0)) => 0,
        // The result is likely to be its next value.
        Op::Phi => 3,
        _ => 2,
    }
}

fn prefers_second(s: &Selector, [first, second]: [Node; 2]) -> bool {
    expendability(s, second) > expendability(s, first)
}

/// The operands of a commutative row, with the one to overwrite first.
pub fn in_best_order(s: &Selector, [a, b]: [Node; 2]) -> [Node; 2] {
    if prefers_second(s, [a, b]) { [b, a] } else { [a, b] }
}

/// The governing predicate of a node that has no mask. Strict arithmetic must not see what fills a container.
pub fn governing(s: &mut Selector, node: Node) -> VReg {
    if s.is_pinned(node) { every_lane(s, container_bits(s.ty(node))) } else { everything(s) }
}

fn unmasked(t: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let ty = s.ty(node);
    let bits = ty.lane_bits();
    Some(match shape(s, node)? {
        Shape::Unary(opcode, value) if op::NEG_ZMPZ.contains(opcode) => emit!(s, op::SUBR_ZI.of(bits), value, 0),
        Shape::Unary(opcode, value) => emit!(s, opcode, value, governing(s, node), value),
        Shape::MultiplyAdd([accumulating, multiplying], factors, addend) => {
            let [a, b] = in_best_order(s, factors);
            if expendability(s, addend) == 0 && expendability(s, a) > 0 {
                emit!(s, multiplying.of(bits), governing(s, node), a, b, addend)
            } else {
                emit!(s, accumulating.of(bits), governing(s, node), addend, a, b)
            }
        }
        Shape::Binary(op, forms, [a, b]) => {
            let unpredicated = forms.unpredicated.map(|family| family.of(bits));
            let unpredicated =
                unpredicated.filter(|&opcode| has_row(t, opcode) && (is_packed(ty) || !s.is_pinned(node)));
            // In a loop, a constant in a register costs nothing, and a `movprfx` does.
            let keeps_source = unpredicated.is_some() && expendability(s, a) == 0 && expendability(s, b) == 0;
            if let Some((opcode, value, constant)) = immediate(s, op, forms, [a, b]).filter(|_| !keeps_source) {
                emit!(s, opcode, value, constant)
            } else if let Some((opcode, value, constant)) =
                merging_immediate(s, op, forms, [a, b]).filter(|_| !keeps_source)
            {
                emit!(s, opcode, governing(s, node), value, constant)
            } else if let Some(opcode) = unpredicated {
                emit!(s, opcode, a, b)
            } else {
                let (opcode, predicate) = (forms.merging.get(bits)?, governing(s, node));
                either_way(s, opcode, swapped(op, opcode), predicate, [a, b])
            }
        }
    })
}

fn swapped(op: Op, opcode: Opcode) -> Option<Opcode> {
    if op.is_commutative() { Some(opcode) } else { forms::reversed(opcode) }
}

fn either_way(s: &mut Selector, opcode: Opcode, swapped: Option<Opcode>, predicate: VReg, [a, b]: [Node; 2]) -> VReg {
    match swapped.filter(|_| prefers_second(s, [a, b])) {
        Some(swapped) => emit!(s, swapped, predicate, b, a),
        None => emit!(s, opcode, predicate, a, b),
    }
}

pub fn loose(s: &mut Selector, node: Node, opcode: Opcode) -> VReg {
    let [mask, a, b] = s.operands(node);
    let predicate = s.reg(mask);
    either_way(s, opcode, forms::reversed(opcode), predicate, [a, b])
}

fn immediate(s: &Selector, op: Op, forms: Binary, [a, b]: [Node; 2]) -> Option<(Opcode, Node, i64)> {
    let ty = s.ty(a);
    let row = |family: Family, value, constant| {
        Some((family.of(ty.lane_bits()), value, constant)).filter(|it| fits(it.0, it.2))
    };
    let unsigned = |constant: i64| (constant as u64 & ty.lane_mask()) as i64;
    if let (Op::Sub, Some(constant)) = (op, s.as_const(a)) {
        return row(op::SUBR_ZI, b, unsigned(constant));
    }
    let (family, constant) = (forms.immediate?, s.as_const(b)?);
    match op {
        Op::Add => row(family, a, unsigned(constant)).or(row(op::SUB_ZI, a, unsigned(constant.wrapping_neg()))),
        Op::AddSat(Sign::Signed) if constant < 0 => row(op::SQSUB_ZI, a, constant.checked_neg()?),
        Op::SubSat(Sign::Signed) if constant < 0 => row(op::SQADD_ZI, a, constant.checked_neg()?),
        Op::Mul | Op::Min(Sign::Signed) | Op::Max(Sign::Signed) => row(family, a, constant),
        _ => row(family, a, unsigned(constant)),
    }
}

fn merging_immediate(s: &Selector, op: Op, forms: Binary, [a, b]: [Node; 2]) -> Option<(Opcode, Node, i64)> {
    let ty = s.ty(a);
    let bits = ty.lane_bits();
    if let (Op::FSub, Some(constant)) = (op, s.as_const(a)) {
        return Some((op::FSUBR_ZPZI.of(bits), b, forms::float_choice(op, ty, constant)?));
    }
    let (opcode, constant) = (forms.merging_immediate?.of(bits), s.as_const(b)?);
    match op {
        _ if ty.is_int() => fits(opcode, constant).then_some((opcode, a, constant)),
        Op::FAdd if constant < 0 => {
            Some((op::FSUB_ZPZI.of(bits), a, forms::float_choice(op, ty, ty.wrap(constant ^ 1 << (bits - 1)))?))
        }
        _ => Some((opcode, a, forms::float_choice(op, ty, constant)?)),
    }
}

/// The row for `select mask, shape, kept`, if one does that.
fn merged(t: &Subtarget, s: &mut Selector, mask: Node, shape: Shape, kept: Node) -> Option<VReg> {
    let bits = s.ty(kept).lane_bits();
    Some(match shape {
        // A narrowing conversion clears the rest of an active container, and merges whole containers.
        Shape::Unary(opcode, value) => emit!(s, opcode, kept, mask, value),
        Shape::MultiplyAdd([family, _], [a, b], addend) if addend == kept => {
            emit!(s, family.of(bits), mask, kept, a, b)
        }
        Shape::MultiplyAdd([_, family], [a, b], addend) if a == kept || b == kept => {
            emit!(s, family.of(bits), mask, kept, if a == kept { b } else { a }, addend)
        }
        Shape::MultiplyAdd(..) => return None,
        Shape::Binary(op, forms, [a, b]) => {
            let opcode = forms.merging.get(bits).filter(|&opcode| has_row(t, opcode))?;
            match merging_immediate(s, op, forms, [a, b]) {
                Some((opcode, value, constant)) if value == kept => emit!(s, opcode, mask, kept, constant),
                _ if a == kept => emit!(s, opcode, mask, a, b),
                _ if b == kept => emit!(s, swapped(op, opcode)?, mask, b, a),
                _ => return None,
            }
        }
    })
}

fn choose(t: &Subtarget, s: &mut Selector, node: Node) -> VReg {
    let [mask, if_true, if_false] = s.operands(node);
    let ty = s.ty(node);
    if let Some(value) = merge_into(t, s, mask, if_true, if_false) {
        return value;
    }
    let (mask, if_true, if_false) = s.as_not(mask).map_or((mask, if_true, if_false), |mask| (mask, if_false, if_true));
    emit!(s, op::SEL_ZPZZ.of(container_bits(ty)), mask, if_true, if_false)
}

fn merge_into(t: &Subtarget, s: &mut Selector, mask: Node, value: Node, kept: Node) -> Option<VReg> {
    let bits = s.ty(value).lane_bits();
    if let Some(constant) = s.as_const(value) {
        let double = forms::as_double(s.ty(value), constant);
        return match () {
            () if fits(op::CPY_ZPI.of(bits), constant) && s.is_zero(kept) => {
                Some(emit!(s, op::CPY_ZPI.of(bits), mask, constant))
            }
            () if expendability(s, kept) == 0 => None,
            () if fits(op::CPY_ZMPI.of(bits), constant) => Some(emit!(s, op::CPY_ZMPI.of(bits), kept, mask, constant)),
            () => double
                .filter(|&it| fits(op::FCPY_ZMPI.of(bits), it))
                .map(|it| emit!(s, op::FCPY_ZMPI.of(bits), kept, mask, it)),
        };
    }
    if !s.can_fold(value) {
        return None;
    }
    if let Some(scalar) = s.as_splat(value) {
        let is_cheaper = s.is_near(scalar) && expendability(s, kept) > 0;
        return is_cheaper.then(|| lanes::merge_scalar(s, bits, kept, mask, scalar));
    }
    let shape = s.op(value).is_lanewise().then(|| shape(s, value))??;
    // `movprfx` and a merging row are no better than the row and `sel`, unless the row needs no other predicate.
    merged(t, s, mask, shape, kept).or_else(|| match shape {
        Shape::MultiplyAdd(..) => merged(t, s, mask, plain_binary(s, value)?, kept),
        _ => None,
    })
}

fn plain_binary(s: &Selector, node: Node) -> Option<Shape> {
    Some(Shape::Binary(s.op(node), forms::binary(s.op(node))?, s.operands(node)))
}

/// `op a, (select mask, b, identity)` merges into `a`.
fn with_masked_operand(t: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let (op, ty) = (s.op(node), s.ty(node));
    let bits = ty.lane_bits();
    let orders =
        s.commuted(node).into_iter().take(if s.is_pinned(node) { 0 } else { 1 + usize::from(op.is_commutative()) });
    for [kept, other] in orders {
        if let (Op::Add | Op::Sub, Some((extend, mask))) = (op, s.as_ext(other).filter(|_| s.can_fold(other))) {
            let adds_one = (op == Op::Add) != (extend.sign() == Some(Sign::Signed));
            let family = if adds_one { op::ADD_ZPZZ } else { op::SUB_ZPZZ };
            return Some(emit!(s, family.of(bits), mask, kept, emit!(s, op::DUP_ZI.of(bits), 1)));
        }
        let Some([mask, value, identity]) = folded(s, other, Op::Select) else { continue };
        let is_identity = match (op, s.as_const(identity)) {
            (Op::FAdd, Some(constant)) => {
                constant == ty.wrap(1 << (bits - 1)) || (constant == 0 && s.has(node, Flags::NO_SIGNED_ZEROS))
            }
            (_, constant) => constant == Some(0),
        };
        if is_identity {
            let shape = match (op, folded(s, value, Op::Mul)) {
                (Op::Add | Op::Sub, Some(factors)) => {
                    Shape::MultiplyAdd(forms::multiply_add(false, op == Op::Sub, false), factors, kept)
                }
                _ => Shape::Binary(op, forms::binary(op)?, [kept, value]),
            };
            return merged(t, s, mask, shape, kept);
        }
    }
    None
}

/// Adding a multiple of the number of lanes, as an induction variable does.
fn with_vscale(s: &mut Selector, node: Node) -> Option<VReg> {
    let ty = s.ty(node);
    let [value, step] = s.as_op(node, Op::Add)?;
    let Op::VScale(factor) = s.op(s.as_splat(step)?) else { return None };
    let lanes = i64::from(ty.min_lanes());
    let opcode = if factor < 0 { op::DEC_Z } else { op::INC_Z }.get(ty.lane_bits())?;
    let times = (factor / lanes).abs();
    (factor % lanes == 0 && fits(opcode, times) && expendability(s, value) > 0)
        .then(|| emit!(s, opcode, value, super::ALL, times))
}

fn copy_sign(t: &Subtarget, s: &mut Selector, node: Node) -> VReg {
    let [magnitude, sign] = s.operands(node);
    let bits = s.ty(node).lane_bits();
    let (top, rest) = ((1_u64 << (bits - 1)) as i64, sieve_dag::low_bits(bits - 1) as i64);
    if t.has(feature::SVE2) {
        return emit!(s, op::BSL_ZZZZ, magnitude, sign, emit!(s, op::DUPM_ZI.of(bits), rest));
    }
    emit!(s, op::ORR_ZZZ, emit!(s, op::AND_ZI.of(bits), magnitude, rest), emit!(s, op::AND_ZI.of(bits), sign, top))
}
