//! Rules that follow from which bits are known, and from which bits are used.

use sieve_dag::{Dag, Extend, Flags, Node, Op, Sign, low_bits};

const DEPTH: u32 = 4;

/// A value all of whose bits are known → a constant.
pub fn known_constant(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, known) = (dag.ty(node), dag.known(node));
    (dag.max_value(node)? == known.ones).then(|| dag.constant(ty, known.ones as i64))
}

/// `and x, y` → `x`, if `y` has every bit that `x` may have.
pub fn drop_redundant_and(dag: &mut Dag, node: Node) -> Option<Node> {
    let [value, mask] = dag.operands(node);
    (dag.max_value(value)? & !dag.known(mask).ones == 0).then_some(value)
}

/// An extension within the register of a value that is so extended already → that value.
pub fn drop_redundant_extension(dag: &mut Dag, node: Node) -> Option<Node> {
    let (sign, bits) = match dag.op(node) {
        Op::Extended(sign, bits) => (sign, bits),
        Op::SignExtendLow(bits) => (Sign::Signed, bits),
        _ => return None,
    };
    Some(dag.arg(node, 0)).filter(|&value| dag.is_extended(value, bits.into(), sign.into()))
}

/// The bits of its first operand that the `used` bits of a node depend on, if that is simple to say.
fn used_of_operand(dag: &Dag, node: Node, used: u64) -> Option<u64> {
    let (op, ty) = (dag.op(node), dag.ty(node));
    let sign_bit = |bits: u32| if used & !low_bits(bits) != 0 { 1 << (bits - 1) } else { 0 };
    Some(match op {
        Op::And => used & dag.as_unsigned(dag.arg(node, 1))?,
        Op::Or => used & !dag.known(dag.arg(node, 1)).ones,
        Op::Trunc => used,
        Op::Shl => used >> dag.as_shift(node, op)?.1,
        Op::Shr(sign) => {
            let amount = dag.as_shift(node, op)?.1;
            let fill = sign == Sign::Signed && used & !low_bits(ty.lane_bits() - amount) != 0;
            (used << amount | u64::from(fill) << (ty.lane_bits() - 1)) & ty.lane_mask()
        }
        Op::SignExtendLow(bits) => used & low_bits(bits.into()) | sign_bit(bits.into()),
        _ => return None,
    })
}

/// Simplifies the first operand of a node that ignores some of its bits.
pub fn drop_unused_bits(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, mut args) = (dag.ty(node), dag.arg_list(node));
    let all = (dag.ty(args[0]).lane_bits() <= 64).then(|| dag.ty(args[0]).lane_mask())?;
    let used = used_of_operand(dag, node, ty.lane_mask()).filter(|&used| used != all)?;
    args[0] = with_only(dag, args[0], used)?;
    Some(rebuilt(dag, node, &args))
}

fn rebuilt(dag: &mut Dag, node: Node, args: &[Node]) -> Node {
    dag.node_with(dag.op(node), dag.ty(node), args, dag.flags(node) - Flags::INTEGER)
}

/// A cheaper node that agrees with `value` on the `used` bits.
pub fn with_only(dag: &mut Dag, value: Node, used: u64) -> Option<Node> {
    simplify(dag, value, used, DEPTH)
}

/// An operand of `value` that agrees with it on the `used` bits.
fn bypass(dag: &Dag, value: Node, used: u64) -> Option<Node> {
    let changed = match dag.op(value) {
        Op::And => !dag.known(dag.arg(value, 1)).ones,
        Op::Or | Op::Xor if dag.max_value(dag.arg(value, 0))? & used == 0 => return Some(dag.arg(value, 1)),
        Op::Or | Op::Xor => dag.max_value(dag.arg(value, 1))?,
        Op::Add | Op::Sub => !low_bits(dag.as_const(dag.arg(value, 1))?.trailing_zeros()),
        Op::SignExtendLow(bits) => !low_bits(bits.into()),
        _ => return None,
    };
    (changed & used == 0).then(|| dag.arg(value, 0))
}

fn simplify(dag: &mut Dag, value: Node, used: u64, depth: u32) -> Option<Node> {
    let ty = dag.ty(value);
    if depth == 0 || !ty.is_int() || ty.lane_bits() > 64 || dag.is_pinned(value) {
        return None;
    }
    // Going round a value that is needed anyway saves nothing, and keeps its operand alive for longer.
    let is_private = dag.has_one_use(value);
    let is_here = dag.block(value) == Some(dag.cursor.block);
    if let Some(operand) = bypass(dag, value, used).filter(|_| is_private || is_here) {
        return Some(if is_private { simplify(dag, operand, used, depth - 1).unwrap_or(operand) } else { operand });
    }
    if !is_private || !is_here {
        return None;
    }
    let mut args = dag.arg_list(value);
    let (range, needed) = match dag.op(value) {
        Op::Ext(Extend::Zero | Extend::Sign)
            if used & !dag.ty(args[0]).lane_mask() == 0 && dag.has_legal_types() && !ty.is_vector() =>
        {
            return Some(dag.resize(args[0], ty, Extend::Any));
        }
        Op::Ext(_) if used & !dag.ty(args[0]).lane_mask() == 0 => (0..1, used),
        Op::And if !dag.is_constant(args[1]) => (0..2, used),
        Op::Or | Op::Xor => (0..2, used),
        Op::Add | Op::Sub | Op::Mul => (0..2, low_bits(64 - used.leading_zeros())),
        Op::Select => (1..3, used),
        _ => (0..1, used_of_operand(dag, value, used)?),
    };
    let mut has_changed = false;
    for arg in &mut args[range] {
        if let Some(simpler) = simplify(dag, *arg, needed, depth - 1) {
            (*arg, has_changed) = (simpler, true);
        }
    }
    has_changed.then(|| rebuilt(dag, value, &args))
}
