//! Comparisons, and branches on them.

use sieve_dag::{Cond, Dag, Extend, Node, Op, Phase, Sign, low_bits};

use crate::lanes::{free_width, narrowed};

/// The truth value or mask of which `node` is the opposite.
pub fn as_inverse(dag: &Dag, node: Node) -> Option<Node> {
    let (value, bits) = dag.as_op_imm(node, Op::Xor)?;
    let ty = dag.ty(node);
    let flips = if ty.is_vector() || ty.lane_bits() == 1 {
        bits == -1 && dag.sign_bits(value) == ty.lane_bits()
    } else {
        bits == 1 && dag.is_boolean(value)
    };
    flips.then_some(value)
}

/// `not (cmp a, b)` → the opposite comparison.
pub fn invert_comparison(dag: &mut Dag, node: Node) -> Option<Node> {
    let compare = as_inverse(dag, node).filter(|&compare| dag.has_one_use(compare) && !dag.is_pinned(compare))?;
    let op = match dag.op(compare) {
        _ if dag.phase == Phase::Legal => return None,
        Op::Cmp(cond) => Op::Cmp(cond.inverse()),
        Op::WideCmp(cond) => Op::WideCmp(cond.inverse()),
        Op::FCmp(cond) if !dag.ty(node).is_vector() => Op::FCmp(cond.inverse()),
        _ => return None,
    };
    let args = dag.arg_list(compare);
    Some(dag.node_with(op, dag.ty(node), &args, dag.flags(compare)))
}

/// A comparison with a constant whose outcome the known bits decide → that outcome.
pub fn decide_comparison(dag: &mut Dag, node: Node) -> Option<Node> {
    let (cond, left, right) = dag.as_cmp(node)?;
    let (constant, greatest, least) = (dag.as_unsigned(right)?, dag.max_value(left)?, dag.known(left).ones);
    if cond.sign() == Some(Sign::Signed) && !(dag.is_non_negative(left) && dag.is_non_negative(right)) {
        return None;
    }
    let can_equal = constant & !greatest == 0 && least & !constant == 0;
    let outcomes = [
        (least < constant, cond.holds_if_less()),
        (can_equal, cond.holds_if_equal()),
        (greatest > constant, cond.holds_if_greater()),
    ];
    let mut possible = outcomes.into_iter().filter(|&(is_possible, _)| is_possible).map(|(_, holds)| holds);
    let holds = possible.next()?;
    possible.all(|other| other == holds).then(|| dag.truth(dag.ty(node), holds))
}

/// `ne truth, 0` → `truth`, and `eq truth, 0` → its opposite, also through an extension.
pub fn compare_truth(dag: &mut Dag, node: Node) -> Option<Node> {
    let (cond, left, _) = dag.as_cmp(node).filter(|&(cond, _, right)| cond.is_equality() && dag.is_zero(right))?;
    let (ty, value) =
        (dag.ty(node), dag.as_ext(left).filter(|&(extend, _)| extend != Extend::Any).map_or(left, |(_, value)| value));
    let is_logic =
        matches!(dag.op(value), Op::Cmp(_) | Op::FCmp(_) | Op::WideCmp(_) | Op::Overflows(..) | Op::Or | Op::Xor)
            || (dag.op(value) == Op::And && !dag.is_constant(dag.arg(value, 1)));
    let is_truth = ty.lane_bits() == 1
        || (is_logic && if ty.is_vector() { dag.sign_bits(value) == ty.lane_bits() } else { dag.is_boolean(value) });
    (dag.ty(value) == ty && is_truth && dag.phase < Phase::Legal)
        .then(|| if cond == Cond::Ne { value } else { dag.invert(value) })
}

/// `eq (sub a, b), 0` and `eq (xor a, b), 0` → `eq a, b`.
pub fn compare_difference(dag: &mut Dag, node: Node) -> Option<Node> {
    let (cond, left, _) = dag.as_cmp(node).filter(|&(cond, _, right)| cond.is_equality() && dag.is_zero(right))?;
    let [one, other] =
        dag.as_single(left, Op::Sub).or(dag.as_single(left, Op::Xor)).filter(|_| dag.phase < Phase::Legal)?;
    Some(dag.node(Op::Cmp(cond), dag.ty(node), &[one, other]))
}

/// A comparison of extended values that would take several registers → one of the narrow values.
pub fn narrow_comparison(dag: &mut Dag, node: Node) -> Option<Node> {
    let (cond, left, right) = dag.as_cmp(node).filter(|_| dag.phase == Phase::Early)?;
    let ((extend, source), wide) = (dag.as_ext(left)?, dag.ty(left));
    let (sign, ty) = (extend.sign()?, dag.ty(source));
    let is_split = dag.legal_ty(wide).min_bits() < wide.min_bits();
    (is_split && ty.lane_bits() >= 8 && free_width(dag, right, sign)? <= ty.lane_bits()).then(|| {
        let right = narrowed(dag, right, ty);
        dag.cmp(if sign == Sign::Unsigned { cond.with_sign(sign) } else { cond }, source, right)
    })
}

/// `(x - low) & mask < count` → `x - low < count`, if `x` is within the mask and the range does not wrap there.
pub fn compare_range_unmasked(dag: &mut Dag, node: Node) -> Option<Node> {
    let (cond, left, right) = dag.as_cmp(node).filter(|(cond, ..)| cond.sign() == Some(Sign::Unsigned))?;
    let (_, sum, bits) = dag.as_low_extension(left).filter(|&(sign, _, bits)| sign == Sign::Unsigned && bits < 32)?;
    let (value, addend) = dag.as_op_imm(sum, Op::Add).filter(|_| dag.has_one_use(left) && !dag.ty(left).is_vector())?;
    let low = addend.wrapping_neg() as u64 & low_bits(bits);
    let last = dag.as_unsigned(right)?.checked_sub(u64::from(cond.holds_if_less() != cond.holds_if_equal()))?;
    (last <= low_bits(bits) - low && dag.is_extended(value, bits, Extend::Zero)).then(|| {
        let offset = dag.add_imm(value, -(low as i64));
        dag.node(Op::Cmp(cond), dag.ty(node), &[offset, right])
    })
}

/// A branch on `not c` → one on `c`, with the successors swapped.
pub fn branch_on_inverse(dag: &mut Dag, node: Node) -> Option<Node> {
    let condition = as_inverse(dag, dag.arg(node, 0))?;
    let block = dag.block(node)?;
    dag.function.blocks[block].succs.swap(0, 1);
    dag.set_arg(node, 0, condition);
    Some(node)
}
