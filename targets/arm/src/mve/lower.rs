//! Lowering of vector operations on legal types, into nodes that selection has a form for or into rows.

use sieve_dag::legalise::expand::by_lanes;
use sieve_dag::{Dag, Extend, Nans, Node, Op, Reduction, Sign, Ty};

use super::forms::by_sign;
use super::nodes::{FLOAT_SPLAT, bitcast_in_register, from_word, imm, lanes_of, row, word_of};
use super::{lanes, masks, memory, shuffle};
use crate::op;

pub fn lower(dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty, from) = (dag.op(node), dag.ty(node), dag.operand_ty(node));
    let is_supported = dag.target.supports(op, ty, from);
    match op {
        Op::Machine(_) | Op::Target(..) | Op::Reinterpret => Some(node),
        _ if op.mem().is_some() => memory::lower(dag, node),
        // MVE ignores the rounding mode and flushes denormals, which strict floating point may not.
        _ if op.is_lanewise() && dag.is_pinned(node) => Some(by_lanes(dag, node)),
        Op::Cmp(cond) if is_supported => Some(masks::lower_compare(dag, cond, dag.arg(node, 0), dag.arg(node, 1))),
        Op::FCmp(cond) if is_supported => {
            Some(masks::lower_float_compare(dag, cond, dag.arg(node, 0), dag.arg(node, 1), dag.flags(node)))
        }
        Op::And | Op::Or | Op::Xor if ty.is_mask() => Some(masks::lower_logic(dag, node)),
        Op::LanesBelow(sign) => Some(masks::lower_lanes_below(dag, sign, ty, dag.arg(node, 0), dag.arg(node, 1))),
        Op::Select => select(dag, dag.operands(node)),
        Op::Ext(extend) if from.is_mask() => {
            let [set, clear] = [if extend == Extend::Zero { 1 } else { -1 }, 0].map(|bits| dag.constant(ty, bits));
            Some(masks::row_select(dag, dag.arg(node, 0), set, clear))
        }
        Op::Trunc if ty.is_mask() => {
            let lanes =
                dag.extend_low(dag.arg(node, 0), 1, if from.lane_bits() == 64 { Extend::Sign } else { Extend::Zero });
            Some(masks::from_lanes(dag, lanes))
        }
        Op::Shuffle(_) | Op::Splice(_) | Op::Interleave(_) | Op::Deinterleave(_) => shuffle::lower(dag, node),
        Op::Reverse if !ty.is_mask() => shuffle::lower(dag, node),
        Op::Concat | Op::ExtractSubvector(_) if ty.is_mask() => shuffle::regroup_mask(dag, node),
        _ if ty.is_mask() || from.is_mask() => masks::lower_lanes(dag, node),
        Op::Bitcast if is_supported && ty.lane_bits() != from.lane_bits() => {
            Some(bitcast_in_register(dag, dag.arg(node, 0), ty))
        }
        Op::Splat => Some(splat(dag, node)),
        Op::BuildVector | Op::Step | Op::InsertLane | Op::ExtractLane => lanes::lower(dag, node),
        Op::ExtendHalf(extend, half) => memory::extend_half(dag, node, extend, half),
        Op::Narrow => memory::narrow(dag, dag.operands(node)),
        Op::Reduce(reduction) => reduce(dag, reduction, dag.arg(node, 0), ty),
        Op::Shr(sign) if is_supported && dag.as_const(dag.arg(node, 1)).is_none() => {
            Some(shift_right(dag, sign, dag.operands(node)))
        }
        _ => None,
    }
}

fn select(dag: &mut Dag, [condition, if_true, if_false]: [Node; 3]) -> Option<Node> {
    let ty = dag.ty(if_true);
    if !dag.ty(condition).is_vector() {
        let mask = masks::from_condition(dag, condition, ty.as_mask());
        return Some(dag.select(mask, if_true, if_false));
    }
    ty.is_mask().then(|| masks::lower_select(dag, [condition, if_true, if_false]))
}

fn splat(dag: &mut Dag, node: Node) -> Node {
    let (ty, scalar) = (dag.ty(node), dag.arg(node, 0));
    if dag.as_const(node).is_some() || dag.ty(scalar) == Ty::I32 {
        return node;
    }
    if ty.lane_bits() == 64 {
        let low = dag.reinterpret(scalar, ty);
        return lanes::write_lane(dag, low, scalar, 1);
    }
    let bits = load_as_word(dag, scalar).unwrap_or_else(|| word_of(dag, scalar));
    dag.node(Op::Target(FLOAT_SPLAT, 0), ty, &[bits])
}

/// A float that is loaded only to be a splat goes straight to a general register.
fn load_as_word(dag: &mut Dag, load: Node) -> Option<Node> {
    let Op::Load(mem) = dag.op(load) else { return None };
    let (op, address) = (Op::Load(mem.with_ty(mem.ty.as_int())), dag.arg(load, 0));
    (mem.is_simple() && dag.has_one_use(load) && super::legal::is_aligned(mem))
        .then(|| dag.at(load, |dag| dag.node(op, Ty::I32, &[address])))
}

/// A shift left by a negative amount.
fn shift_right(dag: &mut Dag, sign: Sign, [value, amount]: [Node; 2]) -> Node {
    let ty = dag.ty(value);
    let negated = match dag.as_splat(amount) {
        Some(scalar) => {
            let negated = dag.neg(scalar);
            dag.splat(ty, negated)
        }
        None => dag.neg(amount),
    };
    row(dag, by_sign(sign, op::MVE_VSHL_S, op::MVE_VSHL_U).of(ty.lane_bits()), ty, &[value, negated])
}

fn reduce(dag: &mut Dag, reduction: Reduction, vector: Node, ty: Ty) -> Option<Node> {
    let from = dag.ty(vector);
    let (bits, greatest) = (from.lane_bits(), from.lane_mask() as i64);
    let quiet_nan = if bits == 16 { 0x7e00 } else { 0x7fc0_0000 };
    let (family, start) = match reduction {
        Reduction::Add => return Some(dag.machine(op::MVE_VADDV_U.get(bits)?, ty, &[vector])),
        Reduction::Min(sign) => by_sign(sign, (op::MVE_VMINV_S, greatest >> 1), (op::MVE_VMINV_U, greatest)),
        Reduction::Max(sign) => by_sign(sign, (op::MVE_VMAXV_S, (greatest >> 1) + 1), (op::MVE_VMAXV_U, 0)),
        Reduction::FMin(Nans::Ignore) if dag.is_legal(Op::FAdd, from) => (op::MVE_VMINNMV, quiet_nan),
        Reduction::FMax(Nans::Ignore) if dag.is_legal(Op::FAdd, from) => (op::MVE_VMAXNMV, quiet_nan),
        _ => return fold_in_pairs(dag, reduction.op(), vector),
    };
    let start = imm(dag, start);
    let result = dag.machine(family.get(bits)?, Ty::I32, &[start, vector]);
    Some(from_word(dag, result, ty))
}

/// Combines neighbouring lanes until each word has one value, and then the four words as scalars.
fn fold_in_pairs(dag: &mut Dag, op: Op, mut vector: Node) -> Option<Node> {
    let ty = Some(dag.ty(vector)).filter(|&ty| ty.lane_bits() <= 32 && dag.is_legal(op, ty))?;
    let mut step = 1;
    while step < ty.min_lanes() / 4 {
        let lanes: Vec<i32> = (0..ty.min_lanes()).map(|lane| (lane ^ step) as i32).collect();
        let swapped = dag.shuffle(vector, vector, &lanes);
        (vector, step) = (dag.binary(op, vector, swapped), step * 2);
    }
    let [one, other] = [0, 2].map(|word| {
        let [left, right] = [word, word + 1].map(|word| dag.extract_lane(vector, word * step));
        dag.binary(op, left, right)
    });
    Some(dag.binary(op, one, other))
}

/// Four halves are converted in the bottom halves of four words, where widening loads and narrowing stores have them.
pub fn convert_halves(dag: &mut Dag, node: Node) -> Option<Node> {
    let (halves, singles, value) = (Ty::F16.by(4), Ty::F32.by(4), dag.arg(node, 0));
    let types = (dag.is_legal(Op::FAdd, singles) && !dag.is_pinned(node)).then(|| [dag.ty(value), dag.ty(node)])?;
    if types == [halves, singles] {
        let bits = dag.bitcast(value, halves.as_int());
        let words = dag.resize(bits, lanes_of(32), Extend::Any);
        return Some(row(dag, op::MVE_VCVT_WIDEN_B_32, singles, &[words]));
    }
    (types == [singles, halves]).then(|| {
        let tops = dag.undef(lanes_of(32));
        let words = row(dag, op::MVE_VCVT_NARROW_B_32, lanes_of(32), &[tops, value]);
        let bits = dag.resize(words, halves.as_int(), Extend::Any);
        dag.bitcast(bits, halves)
    })
}

/// A mask's lanes as the bits of an integer: the sum of a power of two for each lane that is set.
pub fn mask_to_integer(dag: &mut Dag, node: Node) -> Option<Node> {
    let (mask, ty) = (dag.arg(node, 0), dag.ty(node));
    let count =
        Some(dag.ty(mask)).filter(|&from| from.is_mask() && ty.is_scalar_int() && dag.is_legal_type(from))?.min_lanes();
    let bits = match count {
        2 => return None,
        16 if dag.is_big_endian => masks::reversed_bits_of(dag, mask),
        16 => masks::bits_of(dag, mask),
        _ => {
            let (vector, bits) = weights(dag, count);
            super::nodes::machine_under(dag, op::MVE_VADDV_U.of(bits), Ty::I32, &[vector], Some(mask))
        }
    };
    Some(dag.resize(bits, ty, Extend::Any))
}

/// The reverse of [`mask_to_integer`].
pub fn integer_to_mask(dag: &mut Dag, node: Node) -> Option<Node> {
    let (integer, ty) = (dag.arg(node, 0), dag.ty(node));
    let count = (ty.is_mask() && dag.ty(integer).is_scalar_int() && dag.is_legal_type(ty))
        .then(|| ty.min_lanes())
        .filter(|&count| count > 2)?;
    let word = dag.resize(integer, Ty::I32, Extend::Any);
    if count == 16 {
        let mask = masks::from_bits(dag, word, ty);
        return Some(if dag.is_big_endian { dag.unary(Op::Reverse, mask) } else { mask });
    }
    let (vector, bits) = weights(dag, count);
    let everywhere = dag.splat(lanes_of(bits), word);
    let own = dag.and(everywhere, vector);
    Some(masks::from_lanes(dag, own))
}

fn weights(dag: &mut Dag, count: u32) -> (Node, u32) {
    let weights: Vec<i64> = (0..count).map(|lane| 1 << dag.significance(lane, count)).collect();
    let bits = super::nodes::VECTOR_BITS / count;
    (dag.constant_vector(lanes_of(bits), &weights), bits)
}
