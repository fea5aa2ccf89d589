//! Vector arithmetic that C widened, done again in the lanes that it needs.

use sieve_dag::{Dag, Extend, Node, Op, Phase, Saturation, Sign, Ty, low_bits};

use crate::lanes::{common_narrow, free_width, narrowed};

fn early_vector(dag: &Dag, node: Node) -> Option<Ty> {
    Some(dag.ty(node)).filter(|ty| dag.phase == Phase::Early && ty.is_vector() && ty.lane_bits() >= 8)
}

fn is_split(dag: &Dag, ty: Ty) -> bool {
    dag.legal_ty(ty).min_lanes() < ty.min_lanes()
}

/// Whether the target does `op` on lanes of exactly this width.
fn has_own_lanes(dag: &Dag, op: Op, ty: Ty) -> bool {
    dag.legal_ty(ty).lane() == ty.lane() && dag.will_be_legal(op, ty)
}

fn in_narrow_lanes(dag: &mut Dag, op: Op, values: [Node; 2], narrow: Ty, (wide, extend): (Ty, Extend)) -> Node {
    let [left, right] = values.map(|value| narrowed(dag, value, narrow));
    let result = dag.binary(op, left, right);
    dag.resize(result, wide, extend)
}

/// `abs (sub (ext a), (ext b))` → `zext (abs_diff a, b)`.
pub fn form_absolute_difference(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, difference) = (early_vector(dag, node)?, dag.arg(node, 0));
    let values = dag.as_single(difference, Op::Sub)?;
    let exact = dag.has(difference, sieve_dag::Flags::NO_SIGNED_WRAP).then_some((Sign::Signed, ty));
    let (sign, narrow) = common_narrow(dag, values).or(exact)?;
    dag.will_be_legal(Op::AbsDiff(sign), narrow)
        .then(|| in_narrow_lanes(dag, Op::AbsDiff(sign), values, narrow, (ty, Extend::Zero)))
}

/// `min (ext a), (ext b)` → `ext (min a, b)`, and so for `max`.
pub fn narrow_min_max(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, values) = (early_vector(dag, node)?, dag.operands(node));
    let (sign, narrow) = common_narrow(dag, values).filter(|_| is_split(dag, ty))?;
    let op = match (dag.op(node), sign) {
        (Op::Min(_), Sign::Unsigned) => Op::Min(sign),
        (_, Sign::Unsigned) => Op::Max(sign),
        (op, Sign::Signed) => op,
    };
    Some(in_narrow_lanes(dag, op, values, narrow, (ty, sign.into())))
}

/// A product of narrow values that fits half the lane → the product in those lanes, extended.
pub fn narrow_product(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, values) = (early_vector(dag, node)?, dag.operands(node));
    let (sign, source) = common_narrow(dag, values).filter(|_| is_split(dag, ty))?;
    let narrow = source.with_int_lanes(2 * source.lane_bits());
    // Sums of products have instructions of their own, which want the whole extension.
    let is_summed = dag
        .users(node)
        .take(4)
        .any(|user| matches!(dag.op(user), Op::PartialSum | Op::Reduce(_) | Op::Select | Op::Add));
    (narrow.lane_bits() < ty.lane_bits() && !is_summed)
        .then(|| in_narrow_lanes(dag, Op::Mul, values, narrow, (ty, sign.into())))
}

/// Whether every user of `node` looks only at its low `bits`.
fn is_only_truncated(dag: &Dag, node: Node, bits: u32) -> bool {
    dag.users(node).take(4).all(|user| dag.op(user) == Op::Trunc && dag.ty(user).lane_bits() <= bits)
        && dag.use_count(node) <= 4
}

/// `shr (mul (ext a), (ext b)), width + k` → `ext (shr (mul_high a, b), k)`.
pub fn form_multiply_high(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, Op::Shr(shift_sign)) = (early_vector(dag, node)?, dag.op(node)) else { return None };
    let (product, amount) = dag.as_shift(node, dag.op(node))?;
    let values = dag.as_single(product, Op::Mul)?;
    let (sign, narrow) = common_narrow(dag, values)?;
    let bits = narrow.lane_bits();
    let fills_alike = sign == shift_sign
        || (sign == Sign::Unsigned && ty.lane_bits() > 2 * bits)
        || is_only_truncated(dag, node, ty.lane_bits() - amount);
    ((bits..2 * bits).contains(&amount)
        && ty.lane_bits() >= 2 * bits
        && fills_alike
        && has_own_lanes(dag, Op::MulHigh(sign), narrow))
    .then(|| {
        let high = in_narrow_lanes(dag, Op::MulHigh(sign), values, narrow, (narrow, Extend::Any));
        let shifted = dag.binary_imm(Op::Shr(sign), high, (amount - bits).into());
        dag.resize(shifted, ty, sign.into())
    })
}

/// `shr (add (ext a), (ext b)), 1` → `ext (average a, b)`, rounding up if one is added too.
pub fn form_average(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, Op::Shr(shift_sign)) = (early_vector(dag, node)?, dag.op(node)) else { return None };
    let (sum, _) = dag
        .as_shift(node, dag.op(node))
        .filter(|&(sum, amount)| amount == 1 && dag.as_single::<2>(sum, Op::Add).is_some())?;
    let plus_one =
        |value: Node| dag.as_op_imm(value, Op::Add).filter(|&(_, constant)| constant == 1).map(|(value, _)| value);
    let rounded = plus_one(sum).and_then(|inner| dag.as_op(inner, Op::Add));
    let rounded =
        rounded.or_else(|| dag.commuted(sum).into_iter().find_map(|[one, other]| Some([plus_one(one)?, other])));
    let values = rounded.unwrap_or(dag.operands(sum));
    let (sign, narrow) = common_narrow(dag, values).filter(|(_, narrow)| ty.lane_bits() >= narrow.lane_bits() + 2)?;
    let op = if rounded.is_some() { Op::AverageUp(sign) } else { Op::AverageDown(sign) };
    let fills_alike = sign == shift_sign || sign == Sign::Unsigned || is_only_truncated(dag, node, ty.lane_bits() - 1);
    (fills_alike && dag.will_be_legal(op, narrow)).then(|| in_narrow_lanes(dag, op, values, narrow, (ty, sign.into())))
}

/// The value that `clamped` limits to the range of `bits` bits, and which range that is.
fn as_clamp(dag: &Dag, clamped: Node, bits: u32) -> Option<(Node, Saturation)> {
    let (most, signed_most) = (low_bits(bits) as i64, low_bits(bits - 1) as i64);
    let bounded = |value: Node, op: Op, bound: i64| {
        dag.as_op_imm(value, op).filter(|&(_, own)| own == bound).map(|(inner, _)| inner)
    };
    let between = |least: i64, most: i64| {
        let (min, max) = (Op::Min(Sign::Signed), Op::Max(Sign::Signed));
        (bounded(clamped, min, most).and_then(|inner| bounded(inner, max, least)))
            .or_else(|| bounded(bounded(clamped, max, least)?, min, most))
    };
    match bounded(clamped, Op::Min(Sign::Unsigned), most) {
        Some(inner) => Some(
            bounded(inner, Op::Max(Sign::Signed), 0)
                .map_or((inner, Saturation::Unsigned), |value| (value, Saturation::SignedToUnsigned)),
        ),
        None => (between(-signed_most - 1, signed_most).map(|value| (value, Saturation::Signed)))
            .or_else(|| Some((between(0, most)?, Saturation::SignedToUnsigned))),
    }
}

/// `trunc (clamp x)` → a saturating truncation, or a saturating sum or difference if `x` is one of extended values.
pub fn form_saturating_truncation(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, clamped) = (early_vector(dag, node).filter(|ty| ty.lane_bits() < 64)?, dag.arg(node, 0));
    let (value, saturation) = as_clamp(dag, clamped, ty.lane_bits()).filter(|_| dag.has_one_use(clamped))?;
    let sign = if saturation == Saturation::Signed { Sign::Signed } else { Sign::Unsigned };
    let exact = match dag.op(value) {
        Op::Add => Some(Op::AddSat(sign)),
        Op::Sub if saturation != Saturation::Unsigned => Some(Op::SubSat(sign)),
        _ => None,
    };
    let fits = |arg: &Node| free_width(dag, *arg, sign).is_some_and(|bits| bits <= ty.lane_bits());
    if let Some(op) =
        exact.filter(|_| dag.args(value).iter().all(fits) && dag.ty(value).lane_bits() >= ty.lane_bits() + 2)
    {
        return Some(in_narrow_lanes(dag, op, dag.operands(value), ty, (ty, Extend::Any)));
    }
    let (op, wide) = (Op::TruncSat(saturation), dag.legal_ty(dag.ty(value)));
    let step = wide.with_int_lanes(wide.lane_bits() / 2);
    (wide.is_vector() && dag.is_legal_type(step) && dag.target.supports(op, step, wide))
        .then(|| dag.node(op, ty, &[value]))
}

/// `trunc (op a, b)` → `op (trunc a), (trunc b)`, where the operands are free to narrow or lead to ones that are.
pub fn narrow_arithmetic(dag: &mut Dag, node: Node) -> Option<Node> {
    fn is_free(dag: &Dag, value: Node, bits: u32, depth: u32) -> bool {
        let all = |range: std::ops::RangeFrom<usize>| {
            dag.args(value)[range].iter().all(|&arg| is_free(dag, arg, bits, depth - 1))
        };
        match dag.op(value) {
            Op::Ext(_) => dag.operand_ty(value).lane_bits() <= bits,
            Op::Splat | Op::Const(_) => true,
            _ if depth == 0 || !dag.has_one_use(value) => dag.is_constant(value),
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => all(0..),
            Op::Shl => dag.as_shift(value, Op::Shl).is_some_and(|(_, amount)| amount < bits) && all(0..),
            Op::Select => all(1..),
            _ => dag.is_constant(value),
        }
    }
    let (ty, value) = (dag.ty(node), dag.arg(node, 0));
    let (op, wide) = (dag.op(value), dag.ty(value));
    let is_costly = dag.phase == Phase::Early && ty.lane_bits() >= 8 && dag.legal_ty(wide).min_bits() < wide.min_bits();
    (is_costly && op.is_lanewise() && !matches!(op, Op::Ext(_)) && is_free(dag, value, ty.lane_bits(), 4)).then(|| {
        let mut args = dag.arg_list(value);
        args.iter_mut().skip(usize::from(op == Op::Select)).for_each(|arg| *arg = narrowed(dag, *arg, ty));
        dag.node(op, ty, &args)
    })
}

/// `mul d, d` with `d = sub (ext a), (ext b)` → the square of `abs_diff a, b`, whose factors are still narrow.
pub fn square_absolute_difference(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, [difference, other]) = (early_vector(dag, node)?, dag.operands(node));
    let values = dag.as_op(difference, Op::Sub).filter(|_| difference == other && dag.use_count(difference) == 2)?;
    let (sign, narrow) =
        common_narrow(dag, values).filter(|&(sign, narrow)| dag.will_be_legal(Op::AbsDiff(sign), narrow))?;
    let distance = in_narrow_lanes(dag, Op::AbsDiff(sign), values, narrow, (ty, Extend::Zero));
    Some(dag.mul(distance, distance))
}

/// `sub (max a, b), (min a, b)` → `abs_diff a, b`.
pub fn subtract_extremes(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, [greater, less]) = (early_vector(dag, node)?, dag.operands(node));
    let Op::Max(sign) = dag.op(greater) else { return None };
    let [a, b] = dag.as_op(less, Op::Min(sign))?;
    let is_same = dag.commuted(greater).contains(&[a, b]);
    (is_same && dag.will_be_legal(Op::AbsDiff(sign), ty)).then(|| dag.binary(Op::AbsDiff(sign), a, b))
}
