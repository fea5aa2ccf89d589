//! Integer algebra. The mid-level optimiser has done most of it, so these rules mend what building and legalising make.

use sieve_dag::{Dag, Extend, Flags, Node, Op, Phase, Sign};

/// Whether `node` is a loop's next value of a phi. Going round it would keep the old value alive beside the new.
fn feeds_phi(dag: &Dag, node: Node) -> bool {
    dag.users(node).take(8).any(|user| dag.op(user) == Op::Phi)
}

/// `op (op x, c1), c2` → `op x, (op c1, c2)`.
pub fn merge_constants(dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, [inner, outer]) = (dag.op(node), dag.operands(node));
    dag.as_const(outer)?;
    let [value, constant] = if op == Op::Add { dag.as_add(inner)? } else { dag.as_op(inner, op)? };
    let merged = sieve_dag::evaluate_binary(op, dag.ty(node), dag.as_const(constant)?, dag.as_const(outer)?)?;
    (dag.has_one_use(inner) || !(feeds_phi(dag, inner) || feeds_phi(dag, node)))
        .then(|| dag.binary_imm(op, value, merged))
}

/// `add x, (neg y)` → `sub x, y`.
pub fn add_negated(dag: &mut Dag, node: Node) -> Option<Node> {
    let (value, negated) =
        dag.commuted(node).into_iter().find_map(|[value, other]| Some((value, dag.as_neg(other)?)))?;
    Some(dag.sub(value, negated))
}

/// `add (add x, offset), y` → `add (add x, y), offset`, so that an access can fold the offset and share the rest.
pub fn move_offset_outwards(dag: &mut Dag, node: Node) -> Option<Node> {
    let is_offset = |node: Node| matches!(dag.op(node), Op::Const(_) | Op::VScale(_));
    let is_address =
        |(user, index): (Node, usize)| dag.op(user).address_index() == Some(index) || dag.op(user) == Op::Add;
    let ([base, offset], other) = dag.commuted(node).into_iter().find_map(|[inner, other]| {
        let parts =
            dag.as_add(inner).filter(|&[base, offset]| is_offset(offset) && !matches!(dag.op(base), Op::Slot(_)))?;
        (dag.has_one_use(inner) && dag.block(inner) == dag.block(node) && !is_offset(other)).then_some((parts, other))
    })?;
    (dag.ty(node) == dag.pointer && dag.uses(node).take(8).all(is_address)).then(|| {
        let sum = dag.add(base, other);
        dag.add(sum, offset)
    })
}

/// `shl (add x, c), k` → `add (shl x, k), c << k` in an address, if `x` is shifted by `k` anyway.
pub fn shift_offset_outwards(dag: &mut Dag, node: Node) -> Option<Node> {
    let [sum, amount] = dag.operands(node);
    let [value, constant] =
        dag.as_add(sum).filter(|&[_, constant]| dag.is_constant(constant) && dag.is_constant(amount))?;
    let is_in_address = dag.users(node).take(8).all(|user| dag.op(user) == Op::Add);
    let shifted =
        dag.find(Op::Shl, dag.ty(node), &[value, amount]).filter(|_| is_in_address && !feeds_phi(dag, sum))?;
    let offset = dag.shl(constant, amount);
    let flags = dag.flags(shifted) - Flags::INTEGER;
    dag.set_flags(shifted, flags);
    Some(dag.add(shifted, offset))
}

/// `sub x, c` → `add x, -c`.
pub fn subtract_constant(dag: &mut Dag, node: Node) -> Option<Node> {
    let (value, constant) = dag.as_op_imm(node, Op::Sub).filter(|_| dag.phase < Phase::Legal)?;
    Some(dag.add_imm(value, constant.checked_neg()?))
}

/// `sub x, (neg y)` → `add x, y`, and `sub (add x, y), y` → `x`.
pub fn subtract_negated(dag: &mut Dag, node: Node) -> Option<Node> {
    let [left, right] = dag.operands(node);
    match (dag.as_neg(right), dag.as_add(left)) {
        (Some(negated), _) => Some(dag.add(left, negated)),
        (_, Some([one, other])) => (one == right).then_some(other).or((other == right).then_some(one)),
        _ => None,
    }
}

/// `mul x, 2^k` → `shl x, k`, and the same negated.
pub fn multiply_by_power_of_two(dag: &mut Dag, node: Node) -> Option<Node> {
    let (value, factor) = dag.as_op_imm(node, Op::Mul).filter(|_| dag.may_make(Op::Shl, dag.ty(node)))?;
    let magnitude = Some(factor.unsigned_abs()).filter(|magnitude| magnitude.is_power_of_two())?;
    let shifted = dag.shl_imm(value, magnitude.trailing_zeros().into());
    Some(if factor < 0 { dag.neg(shifted) } else { shifted })
}

/// Two shifts one way → one. A shift right and back by one amount, or left and back, → a mask.
pub fn merge_shifts(dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty) = (dag.op(node), dag.ty(node));
    let (inner, second) = dag.as_shift(node, op)?;
    let inner_op = Some(dag.op(inner)).filter(|op| matches!(op, Op::Shl | Op::Shr(_)))?;
    let (value, first) = dag.as_shift(inner, inner_op)?;
    let (total, top) = (first + second, ty.lane_bits() - 1);
    match (inner_op, op) {
        _ if inner_op == op && (total <= top || op == Op::Shr(Sign::Signed)) => {
            Some(dag.binary_imm(op, value, total.min(top).into()))
        }
        _ if inner_op == op => Some(dag.constant(ty, 0)),
        (Op::Shr(_), Op::Shl) if dag.has(inner, Flags::EXACT) && second >= first => {
            Some(dag.shl_imm(value, (second - first).into()))
        }
        _ if first != second || top >= 64 || !dag.has_one_use(inner) || ty.is_vector() => None,
        (Op::Shr(_), Op::Shl) => Some(dag.and_imm(value, -1 << first)),
        (Op::Shl, Op::Shr(Sign::Unsigned)) => Some(dag.and_imm(value, (ty.lane_mask() >> first) as i64)),
        _ => None,
    }
}

/// `ashr (shl x, k), k` → a sign extension within the register.
pub fn shifts_to_extension(dag: &mut Dag, node: Node) -> Option<Node> {
    let (shifted, amount) = dag.as_shift(node, Op::Shr(Sign::Signed)).filter(|_| dag.phase < Phase::Legal)?;
    let (value, _) = dag.as_shift(shifted, Op::Shl).filter(|&(_, left)| left == amount)?;
    let (ty, bits) = (dag.ty(node), dag.ty(node).lane_bits() - amount);
    (matches!(bits, 8 | 16 | 32) && dag.is_legal(Op::SignExtendLow(bits as u16), ty))
        .then(|| dag.extend_low(value, bits, Extend::Sign))
}

/// `or (shl x, k), (lshr x, width - k)` → a rotation.
pub fn form_rotate(dag: &mut Dag, node: Node) -> Option<Node> {
    let ty = dag.ty(node);
    let (value, right) = dag.commuted(node).into_iter().find_map(|[high, low]| {
        let ((one, left), (other, right)) = (dag.as_shift(high, Op::Shl)?, dag.as_shift(low, Op::Shr(Sign::Unsigned))?);
        (one == other && left + right == ty.lane_bits()).then_some((one, right))
    })?;
    (!ty.is_vector() && dag.phase < Phase::Legal && dag.is_legal(Op::FunnelShr, ty)).then(|| {
        let amount = dag.constant(ty, right.into());
        dag.node(Op::FunnelShr, ty, &[value, value, amount])
    })
}

/// A phi of one value and itself → that value.
pub fn drop_trivial_phi(dag: &mut Dag, node: Node) -> Option<Node> {
    let mut others = dag.args(node).iter().copied().filter(|&arg| arg != node);
    let first = others.next()?;
    (others.all(|other| other == first) && dag.is_available_at(first, node)).then_some(first)
}
