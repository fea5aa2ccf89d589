//! Sums across a vector. One instruction can mask, extend, multiply and accumulate, where the IR spells each step out
//! in vectors too wide for a register, so they are matched before types are legalised.

use sieve_combine::lanes::is_zero_outside;
use sieve_dag::{Dag, Extend, Node, Op, Sign, Ty};
use sieve_isa::Family;

use super::forms::by_sign;
use super::memory::narrow_wide_load;
use super::nodes::{container_bits, counterpart, lanes_of, machine_under, unpredicated};
use crate::op;

/// Rows, and the ones that also add to their destination.
const ACCUMULATING: [(Family, Family); 19] = [
    (op::MVE_VADDV_S, op::MVE_VADDV_S_A),
    (op::MVE_VADDV_U, op::MVE_VADDV_U_A),
    (op::MVE_VMLA_S_DOT, op::MVE_VMLA_S_DOT_A),
    (op::MVE_VMLA_U_DOT, op::MVE_VMLA_U_DOT_A),
    (op::MVE_VMLA_X_DOT, op::MVE_VMLA_X_DOT_A),
    (op::MVE_VMLS_DOT, op::MVE_VMLS_DOT_A),
    (op::MVE_VMLS_X_DOT, op::MVE_VMLS_X_DOT_A),
    (op::MVE_VADDLV_S, op::MVE_VADDLV_S_A),
    (op::MVE_VADDLV_U, op::MVE_VADDLV_U_A),
    (op::MVE_VMLA_S_LONG, op::MVE_VMLA_S_LONG_A),
    (op::MVE_VMLA_U_LONG, op::MVE_VMLA_U_LONG_A),
    (op::MVE_VMLA_X_LONG, op::MVE_VMLA_X_LONG_A),
    (op::MVE_VMLS_LONG, op::MVE_VMLS_LONG_A),
    (op::MVE_VMLS_X_LONG, op::MVE_VMLS_X_LONG_A),
    (op::MVE_VMLA_S_HIGH, op::MVE_VMLA_S_HIGH_A),
    (op::MVE_VMLA_U_HIGH, op::MVE_VMLA_U_HIGH_A),
    (op::MVE_VMLA_X_HIGH, op::MVE_VMLA_X_HIGH_A),
    (op::MVE_VMLS_HIGH, op::MVE_VMLS_HIGH_A),
    (op::MVE_VMLS_X_HIGH, op::MVE_VMLS_X_HIGH_A),
];

/// Replaces a `Reduce(Add)`, and for a 64-bit sum the addition that uses it. `tail` is the mask of its loop.
pub fn lower_sum(dag: &mut Dag, node: Node, tail: Option<Node>) -> Option<()> {
    let ty = dag.ty(node);
    (matches!(dag.operand_ty(node).fixed_lanes()?, 4 | 8 | 16) && matches!(ty.lane_bits(), 8..=32 | 64))
        .then_some(())?;
    narrow_loads(dag, dag.arg(node, 0), 3);
    dag.set_cursor(node);
    let (mut terms, mut mask) = (dag.arg(node, 0), None);
    if let Some((condition, active)) = as_masked(dag, terms) {
        (mask, terms) = (Some(condition), active);
    }
    // Under tail predication a sum leaves out the inactive lanes. Saying so is what lets the loop be converted.
    let mask =
        mask.or(tail.filter(|&tail| dag.ty(tail) == dag.ty(terms).as_mask() && is_zero_outside(dag, terms, tail)));
    let find = |dag: &mut Dag, sign| {
        Some((sign, factors(dag, terms, sign).or_else(|| Some(vec![in_register(dag, terms, sign)?]))?))
    };
    let products = [Sign::Unsigned, Sign::Signed].into_iter().filter_map(|sign| find(dag, sign));
    let (sign, mut args) = products.min_by_key(|(_, args)| std::cmp::Reverse(args.len()))?;
    let (bits, is_product) = (container_bits(dag.ty(terms)), args.len() == 2);
    let (short, long) = if is_product {
        by_sign(sign, (op::MVE_VMLA_S_DOT, op::MVE_VMLA_S_LONG), (op::MVE_VMLA_U_DOT, op::MVE_VMLA_U_LONG))
    } else {
        by_sign(sign, (op::MVE_VADDV_S, op::MVE_VADDLV_S), (op::MVE_VADDV_U, op::MVE_VADDLV_U))
    };
    // Where there is no long form, the sum cannot overflow 32 bits.
    let Some(mut opcode) = long.get(bits).filter(|_| ty == Ty::I64) else {
        let sum = machine_under(dag, short.of(bits), Ty::I32, &args, mask);
        let sum = dag.resize(sum, ty, sign.into());
        dag.replace(node, sum);
        return Some(());
    };
    let addition = dag.only_user(node).filter(|&user| dag.op(user) == Op::Add && dag.block(user) == dag.block(node));
    if let Some(addition) = addition {
        dag.set_cursor(addition);
        let [_, start] = dag.commuted(addition).into_iter().find(|pair| pair[0] == node)?;
        let high = dag.lshr_imm(start, 32);
        args.splice(0..0, [start, high].map(|half| dag.resize(half, Ty::I32, Extend::Any)));
        opcode = counterpart(opcode, ACCUMULATING)?;
    }
    let halves = machine_under(dag, opcode, Ty::NONE, &args, mask);
    let [low, high] = [0, 1].map(|index| {
        let half = dag.proj(halves, index, Ty::I32);
        dag.resize(half, ty, Extend::Zero)
    });
    let raised = dag.shl_imm(high, 32);
    let sum = dag.or(raised, low);
    dag.replace(addition.unwrap_or(node), sum);
    Some(())
}

/// Takes the extensions out of the loads that are summed or multiplied, since the sum extends for nothing.
fn narrow_loads(dag: &mut Dag, value: Node, depth: u32) {
    if narrow_wide_load(dag, value).is_none() && depth > 0 && matches!(dag.op(value), Op::Ext(_) | Op::Select | Op::Mul)
    {
        (0..dag.args(value).len()).for_each(|index| narrow_loads(dag, dag.arg(value, index), depth - 1));
    }
}

/// `select mask, value, 0`, perhaps extended, or an extended mask.
fn as_masked(dag: &mut Dag, terms: Node) -> Option<(Node, Node)> {
    let (ty, (extend, inner)) = (dag.ty(terms), dag.as_ext(terms).unwrap_or((Extend::Any, terms)));
    if dag.ty(inner).is_mask() {
        return Some((inner, dag.constant(ty, if extend == Extend::Sign { -1 } else { 1 })));
    }
    let [condition, if_true, if_false] = dag.as_op(inner, Op::Select).filter(|args| dag.ty(args[0]).is_mask())?;
    let (mask, active) = match () {
        () if dag.is_zero(if_false) => (condition, if_true),
        () if dag.is_zero(if_true) => (dag.not(condition), if_false),
        () => return None,
    };
    Some((mask, dag.resize(active, ty, extend)))
}

/// A vector that fills a register, and whose lanes extend by `sign` to those of `value`.
fn in_register(dag: &mut Dag, mut value: Node, sign: Sign) -> Option<Node> {
    let ty = lanes_of(container_bits(dag.ty(value)));
    if dag.ty(value).lane_bits() <= ty.lane_bits() {
        return Some(dag.resize(value, ty, sign.into()));
    }
    dag.is_extended(value, ty.lane_bits(), sign.into()).then_some(())?;
    while let Some((extend, source)) = dag.as_ext(value) {
        if dag.ty(source).lane_bits() <= ty.lane_bits() {
            return Some(dag.resize(source, ty, extend));
        }
        value = source;
    }
    match dag.as_splat(value) {
        Some(scalar) => {
            let scalar = dag.resize(scalar, ty.lane(), Extend::Any);
            Some(dag.splat(ty, scalar))
        }
        None => Some(dag.resize(value, ty, Extend::Any)),
    }
}

/// The factors of a product. One that is extended afterwards must not have overflowed.
fn factors(dag: &mut Dag, terms: Node, sign: Sign) -> Option<Vec<Node>> {
    let (extend, product) = dag.as_ext(terms).unwrap_or((Extend::Any, terms));
    let factors: [Node; 2] = dag.as_op(product, Op::Mul)?;
    let bits = dag.ty(product).lane_bits();
    let is_exact = extend == sign.into() && factors.iter().all(|&factor| dag.is_extended(factor, bits / 2, extend));
    (extend == Extend::Any || is_exact).then_some(())?;
    factors.into_iter().map(|factor| in_register(dag, factor, sign)).collect()
}

/// `add x, (vaddv v)` → `vaddva x, v`, and the same for products.
pub fn accumulate_sum(dag: &mut Dag, node: Node) -> Option<Node> {
    let is_near = |sum| dag.has_one_use(sum) && dag.block(sum) == dag.block(node);
    let (sum, start, opcode) = dag.commuted(node).into_iter().find_map(|[sum, start]| match dag.op(sum) {
        Op::Machine(opcode) if is_near(sum) => {
            Some((sum, start, opcode)).filter(|_| counterpart(opcode, ACCUMULATING).is_some())
        }
        _ => None,
    })?;
    let mut args = dag.arg_list(sum);
    args.insert(0, start);
    Some(dag.machine(counterpart(opcode, ACCUMULATING)?, Ty::I32, &args))
}

/// `vaddva x, (abs_diff a, b)` → `vabav x, a, b`.
pub fn sum_absolute_differences(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([start, terms], mask) = (dag.operands(node), dag.args(node).get(2).copied());
    let (Op::AbsDiff(sign), Op::Machine(opcode)) = (dag.op(terms), dag.op(node)) else { return None };
    let (bits, [left, right]) = (dag.ty(terms).lane_bits(), dag.operands(terms));
    (op::MVE_VADDV_U_A.get(bits) == Some(unpredicated(opcode).0)).then_some(())?;
    Some(machine_under(
        dag,
        by_sign(sign, op::MVE_VABAV_S, op::MVE_VABAV_U).of(bits),
        Ty::I32,
        &[start, left, right],
        mask,
    ))
}

/// The row that does not accumulate, and the number of operands that it drops, if those are zero.
pub fn starting_from_zero(dag: &Dag, opcode: sieve_isa::Opcode, args: &[Node]) -> Option<(sieve_isa::Opcode, usize)> {
    let plain = counterpart(opcode, ACCUMULATING.map(|(plain, accumulating)| (accumulating, plain)))?;
    let starts = args.iter().take_while(|&&arg| !dag.ty(arg).is_vector());
    starts.clone().all(|&start| dag.is_zero(start)).then(|| (plain, starts.count()))
}
