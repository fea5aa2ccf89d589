//! Lowering of comparisons and of the logic on their results.
//!
//! The only logic that P0 has is `vpnot`, and the fact that a predicated comparison clears its inactive lanes. So an
//! `and` repeats one operand's comparisons under the other, an `or` is an `and` of inverses, and only what is left goes
//! through general registers. Operands are lowered before their users, so these functions look at rows.

use sieve_dag::{Cond, Dag, Extend, FCond, Flags, Graph, Node, Op, Reduction, Sign, Ty, low_bits};
use sieve_isa::{Family, Opcode};

use super::nodes::{Scalar, as_scalar, container_bits, imm, lanes_of, machine_under, predicated, unpredicated};
use crate::op;

/// How many comparisons an `and` repeats at most.
const CHAIN_LIMIT: u32 = 4;
const ALL_LANES: i64 = 0xffff;

// The codes of conditions. A condition and its inverse differ in the lowest bit, except for the unsigned ones.
const EQ: i64 = 0;
const NE: i64 = 1;
const CS: i64 = 2;
const HI: i64 = 3;
const GE: i64 = 4;
const LT: i64 = 5;
const GT: i64 = 6;
const LE: i64 = 7;

/// A comparison with a vector, with a scalar and with zero.
type Forms = [Family; 3];
const EQUALITY: Forms = [op::MVE_VCMP_I, op::MVE_VCMP_I_R, op::MVE_VCMP_I_Z];
const UNSIGNED: Forms = [op::MVE_VCMP_U, op::MVE_VCMP_U_R, op::MVE_VCMP_U_Z];
const SIGNED: Forms = [op::MVE_VCMP_S, op::MVE_VCMP_S_R, op::MVE_VCMP_S_Z];
const FLOAT: Forms = [op::MVE_VCMP_F, op::MVE_VCMP_F_R, op::MVE_VCMP_F_Z];

pub fn is_comparison(opcode: Opcode) -> bool {
    [EQUALITY, UNSIGNED, SIGNED, FLOAT].as_flattened().iter().any(|family| family.contains(opcode))
}

/// The row of a comparison or a `vctp`, without its predicate, and whether it has one.
fn as_test(graph: &Graph, mask: Node) -> Option<(Opcode, bool)> {
    let Op::Machine(opcode) = graph.op(mask) else { return None };
    Some(unpredicated(opcode)).filter(|&(plain, _)| is_comparison(plain) || op::MVE_VCTP.contains(plain))
}

fn compare(dag: &mut Dag, [vector, scalar, zero]: Forms, code: i64, left: Node, right: Node) -> Node {
    let (ty, bits, code) = (dag.ty(left).as_mask(), dag.ty(left).lane_bits(), imm(dag, code));
    match as_scalar(dag, right) {
        Some(Scalar::Const(0)) => dag.machine(zero.of(bits), ty, &[code, left]),
        Some(right) => {
            let right = right.node(dag);
            dag.machine(scalar.of(bits), ty, &[code, left, right])
        }
        None => dag.machine(vector.of(bits), ty, &[code, left, right]),
    }
}

pub fn lower_compare(dag: &mut Dag, cond: Cond, left: Node, right: Node) -> Node {
    let code = |cond| match cond {
        Cond::Eq => Some((EQUALITY, EQ)),
        Cond::Ne => Some((EQUALITY, NE)),
        Cond::Uge => Some((UNSIGNED, CS)),
        Cond::Ugt => Some((UNSIGNED, HI)),
        Cond::Sge => Some((SIGNED, GE)),
        Cond::Slt => Some((SIGNED, LT)),
        Cond::Sgt => Some((SIGNED, GT)),
        Cond::Sle => Some((SIGNED, LE)),
        Cond::Ult | Cond::Ule => None,
    };
    compare_either_way(dag, code(cond), code(cond.swapped()), left, right).expect("one order has a condition")
}

/// Takes the order that has a condition, and of two the one that has a scalar on the right.
fn compare_either_way(
    dag: &mut Dag,
    direct: Option<(Forms, i64)>,
    swapped: Option<(Forms, i64)>,
    left: Node,
    right: Node,
) -> Option<Node> {
    match (direct, swapped) {
        (Some((forms, code)), _) if swapped.is_none() || as_scalar(dag, left).is_none() => {
            Some(compare(dag, forms, code, left, right))
        }
        (_, swapped) => swapped.map(|(forms, code)| compare(dag, forms, code, right, left)),
    }
}

/// `lt` and `le` are the inverses of `ge` and `gt`, and so hold for a NaN.
pub fn lower_float_compare(dag: &mut Dag, cond: FCond, left: Node, right: Node, flags: Flags) -> Node {
    let has_no_nans = flags.contains(Flags::NO_NANS);
    let code = |cond| {
        let (code, is_exact) = match cond {
            FCond::Oeq | FCond::Ueq => (EQ, cond == FCond::Oeq),
            FCond::One | FCond::Une => (NE, cond == FCond::Une),
            FCond::Oge | FCond::Uge => (GE, cond == FCond::Oge),
            FCond::Ogt | FCond::Ugt => (GT, cond == FCond::Ogt),
            FCond::Olt | FCond::Ult => (LT, cond == FCond::Ult),
            FCond::Ole | FCond::Ule => (LE, cond == FCond::Ule),
            FCond::Ord | FCond::Uno => return None,
        };
        (is_exact || has_no_nans).then_some((FLOAT, code))
    };
    if let Some(mask) = compare_either_way(dag, code(cond), code(cond.swapped()), left, right) {
        return mask;
    }
    let [one, other] = match cond {
        FCond::One | FCond::Ueq => [(LE, left, right), (LE, right, left)],
        _ => [(EQ, left, left), (EQ, right, right)],
    }
    .map(|(code, left, right)| compare(dag, FLOAT, code, left, right));
    let both = and(dag, one, other);
    if matches!(cond, FCond::Ueq | FCond::Ord) { both } else { not(dag, both) }
}

/// The inverse of `mask`, if that takes no more instructions than `mask` does.
pub fn free_inverse(dag: &mut Dag, mask: Node) -> Option<Node> {
    if dag.op(mask) == Op::Machine(op::MVE_VPNOT) {
        return Some(dag.arg(mask, 0));
    }
    let (opcode, false) = as_test(dag, mask).filter(|&(opcode, _)| is_comparison(opcode))? else { return None };
    let mut args = dag.arg_list(mask);
    let code = dag.as_const(args[0])?;
    if matches!(code, CS | HI) {
        UNSIGNED[0].contains(opcode).then(|| args.swap(1, 2))?;
    }
    args[0] = imm(dag, code ^ 1);
    Some(dag.machine(opcode, dag.ty(mask), &args))
}

fn not(dag: &mut Dag, mask: Node) -> Node {
    free_inverse(dag, mask).unwrap_or_else(|| dag.machine(op::MVE_VPNOT, dag.ty(mask), &[mask]))
}

/// The number of comparisons that make up `mask`, if nothing else does.
fn chain_length(graph: &Graph, mut mask: Node) -> Option<u32> {
    for length in 1..=CHAIN_LIMIT {
        match as_test(graph, mask)? {
            (_, true) => mask = *graph.args(mask).last()?,
            (_, false) => return Some(length),
        }
    }
    None
}

fn repeat_under(dag: &mut Dag, chain: Node, mut mask: Node) -> Node {
    let (opcode, is_predicated) = as_test(dag, chain).expect("a chain of comparisons");
    let mut args = dag.arg_list(chain);
    if is_predicated {
        mask = repeat_under(dag, args.pop().expect("its predicate"), mask);
    }
    args.push(mask);
    dag.machine(predicated(opcode), dag.ty(chain), &args)
}

/// Of two chains it repeats the one that nothing else needs, and keeps a `vctp` first, where tail predication wants it.
fn and(dag: &mut Dag, left: Node, right: Node) -> Node {
    let cost = |chain: Node| {
        let is_tail = as_test(dag, chain).is_some_and(|(opcode, _)| op::MVE_VCTP.contains(opcode));
        chain_length(dag, chain).map(|length| (is_tail, dag.use_count(chain) > 1, length))
    };
    match (cost(left), cost(right)) {
        _ if left == right => left,
        (Some(one), other) if other.is_none_or(|other| one < other) => repeat_under(dag, left, right),
        (_, Some(_)) => repeat_under(dag, right, left),
        _ => through_registers(dag, Op::And, left, right),
    }
}

fn or(dag: &mut Dag, left: Node, right: Node) -> Node {
    for (mask, test) in [(left, right), (right, left)] {
        if let Some(inverse) = free_inverse(dag, test).filter(|&inverse| chain_length(dag, inverse).is_some()) {
            let rest = not(dag, mask);
            let neither = repeat_under(dag, inverse, rest);
            return not(dag, neither);
        }
    }
    through_registers(dag, Op::Or, left, right)
}

fn through_registers(dag: &mut Dag, op: Op, left: Node, right: Node) -> Node {
    let [one, other] = [left, right].map(|mask| bits_of(dag, mask));
    let bits = dag.binary(op, one, other);
    from_bits(dag, bits, dag.ty(left))
}

pub fn lower_logic(dag: &mut Dag, node: Node) -> Node {
    let [left, right] = dag.operands(node);
    match dag.op(node) {
        Op::And => and(dag, left, right),
        Op::Or => or(dag, left, right),
        // Where both sides are needed, `vpnot` becomes the else side of a block.
        _ if dag.is_all_ones(right) && dag.use_count(left) > 1 => dag.machine(op::MVE_VPNOT, dag.ty(left), &[left]),
        _ if dag.is_all_ones(right) => not(dag, left),
        _ => through_registers(dag, Op::Xor, left, right),
    }
}

/// A select between masks, by a mask.
pub fn lower_select(dag: &mut Dag, [condition, if_true, if_false]: [Node; 3]) -> Node {
    let opposite = dag.not(condition);
    let (taken, other) = (dag.and(condition, if_true), dag.and(opposite, if_false));
    dag.or(taken, other)
}

/// The sixteen bits of P0.
pub fn bits_of(dag: &mut Dag, mask: Node) -> Node {
    if let Some(lanes) = dag.as_const(mask) {
        return imm(dag, lanes & ALL_LANES);
    }
    if dag.op(mask) == Op::Machine(op::VMSR_P0) {
        let bits = dag.arg(mask, 0);
        return dag.extend_low(bits, 16, Extend::Zero);
    }
    let bits = dag.machine(op::VMRS_P0, Ty::I32, &[mask]);
    dag.unary(Op::Extended(Sign::Unsigned, 16), bits)
}

pub fn reversed_bits_of(dag: &mut Dag, mask: Node) -> Node {
    let bits = bits_of(dag, mask);
    let reversed = dag.unary(Op::BitReverse, bits);
    dag.lshr_imm(reversed, 16)
}

pub fn from_bits(dag: &mut Dag, bits: Node, ty: Ty) -> Node {
    dag.machine(op::VMSR_P0, ty, &[bits])
}

/// The mask that is everywhere what a scalar truth value is.
pub fn from_condition(dag: &mut Dag, condition: Node, ty: Ty) -> Node {
    let bits = if dag.is_boolean(condition) {
        dag.neg(condition)
    } else {
        let [all, none] = [-1, 0].map(|bits| imm(dag, bits));
        dag.select(condition, all, none)
    };
    from_bits(dag, bits, ty)
}

fn bits_per_lane(mask: Ty) -> u32 {
    container_bits(mask) / 8
}

/// The bits of P0 for one lane that holds the low bit of `scalar`, and zeros.
fn lane_bits(dag: &mut Dag, scalar: Node, ty: Ty, lane: u32) -> Node {
    let scalar = if dag.is_undef(scalar) { imm(dag, 0) } else { super::nodes::word_of(dag, scalar) };
    let bit = dag.extend_low(scalar, 1, Extend::Zero);
    let everywhere = dag.neg(bit);
    dag.and_imm(everywhere, (low_bits(bits_per_lane(ty)) << (lane * bits_per_lane(ty))) as i64)
}

/// Operations that make a mask from scalars, or scalars from a mask.
pub fn lower_lanes(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, first) = (dag.ty(node), dag.arg(node, 0));
    let lane_at = |dag: &Dag, index| Some(dag.as_unsigned(dag.arg(node, index))? as u32 % dag.ty(first).min_lanes());
    let bits = match dag.op(node) {
        Op::Splat if dag.as_const(node).is_some() => return Some(node),
        Op::Splat => {
            let bit = dag.extend_low(first, 1, Extend::Zero);
            dag.neg(bit)
        }
        Op::BuildVector => (0..ty.min_lanes()).fold(imm(dag, 0), |bits, lane| {
            let own = lane_bits(dag, dag.arg(node, lane as usize), ty, lane);
            dag.or(bits, own)
        }),
        Op::InsertLane => {
            let (lane, old, all) = (lane_at(dag, 2)?, bits_of(dag, first), imm(dag, 1));
            let [place, own] = [all, dag.arg(node, 1)].map(|scalar| lane_bits(dag, scalar, ty, lane));
            let others = dag.not(place);
            let kept = dag.and(old, others);
            dag.or(kept, own)
        }
        Op::Reverse => reversed_bits_of(dag, first),
        Op::ExtractLane => {
            let bits = bits_of(dag, first);
            let place = dag.mul_imm(dag.arg(node, 1), bits_per_lane(dag.ty(first)).into());
            let shifted = dag.lshr(bits, place);
            return Some(dag.and_imm(shifted, 1));
        }
        Op::Reduce(reduction @ (Reduction::Or | Reduction::And)) => {
            let bits = bits_of(dag, first);
            return Some(if reduction == Reduction::Or {
                dag.cmp_imm(Cond::Ne, bits, 0)
            } else {
                dag.cmp_imm(Cond::Eq, bits, ALL_LANES)
            });
        }
        Op::FirstLane => {
            let bits = bits_of(dag, first);
            let ended = dag.or_imm(bits, ALL_LANES + 1);
            let place = dag.node_with(Op::TrailingZeros, Ty::I32, &[ended], Flags::NON_ZERO);
            return Some(dag.lshr_imm(place, bits_per_lane(dag.ty(first)).ilog2().into()));
        }
        Op::CountLanes => return Some(count_lanes(dag, first)),
        _ => return None,
    };
    Some(from_bits(dag, bits, ty))
}

/// Adds up ones under the mask. A lane of 64 bits has its one in the low half.
fn count_lanes(dag: &mut Dag, mask: Node) -> Node {
    let bits = container_bits(dag.ty(mask));
    let ones = dag.constant(lanes_of(bits), 1);
    machine_under(dag, op::MVE_VADDV_U.of(bits.min(32)), Ty::I32, &[ones], Some(mask))
}

/// `vctp` takes any unsigned count.
pub fn lower_lanes_below(dag: &mut Dag, sign: Sign, ty: Ty, base: Node, limit: Node) -> Node {
    let count = lanes_left(dag, sign, base, limit);
    dag.machine(op::MVE_VCTP.of(container_bits(ty)), ty, &[count])
}

pub fn lanes_left(dag: &mut Dag, sign: Sign, base: Node, limit: Node) -> Node {
    if sign == Sign::Unsigned {
        return dag.binary(Op::SubSat(sign), limit, base);
    }
    let end = dag.binary(Op::Max(sign), limit, base);
    dag.sub(end, base)
}

/// All ones or all zeros in each lane of a whole vector.
pub fn to_lanes(dag: &mut Dag, mask: Node) -> Node {
    let [ones, zeros] = [-1, 0].map(|bits| dag.constant(lanes_of(container_bits(dag.ty(mask))), bits));
    row_select(dag, mask, ones, zeros)
}

/// A select that no rule turns back into an extension.
pub fn row_select(dag: &mut Dag, mask: Node, if_true: Node, if_false: Node) -> Node {
    dag.machine(op::MVE_VPSEL, dag.ty(if_true), &[if_true, if_false, mask])
}

/// The lanes that are not zero, in a vector whose lanes are all ones or all zeros.
pub fn from_lanes(dag: &mut Dag, lanes: Node) -> Node {
    let (ty, code) = (dag.ty(lanes), imm(dag, NE));
    dag.machine(op::MVE_VCMP_I_Z.of(ty.lane_bits().min(32)), ty.as_mask(), &[code, lanes])
}
