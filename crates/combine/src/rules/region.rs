//! Whole computations that fit narrower lanes than they were written in.

use sieve_dag::{Dag, Extend, Flags, Node, Nodes, Op, Phase, Reduction, Sign, Ty};

use crate::lanes::{free_width, narrowed, private_region};

fn is_split(dag: &Dag, ty: Ty) -> bool {
    dag.phase == Phase::Early
        && ty.is_vector()
        && dag.legal_ty(ty).is_vector()
        && dag.legal_ty(ty).min_lanes() < ty.min_lanes()
}

/// The fewest bits in which `node` computes the low bits of its result from those of its operands.
fn needed_bits(dag: &Dag, node: Node) -> Option<u32> {
    let exact = |sign| {
        let bits = |&arg: &Node| match sign {
            Sign::Signed => Some(dag.ty(arg).lane_bits() + 1 - dag.sign_bits(arg)),
            Sign::Unsigned => Some(64 - dag.max_value(arg)?.leading_zeros()),
        };
        dag.args(node).iter().try_fold(0, |most, arg| Some(bits(arg)?.max(most)))
    };
    let past_amount = || dag.as_shift(node, dag.op(node)).map(|(_, amount)| amount + 1);
    match dag.op(node) {
        Op::Splat | Op::Ext(_) | Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select => Some(0),
        Op::Shl => past_amount(),
        Op::Shr(sign) => Some(exact(sign)?.max(past_amount()?)),
        Op::Min(sign) | Op::Max(sign) | Op::AbsDiff(sign) => exact(sign),
        Op::Abs => exact(Sign::Signed),
        Op::Cmp(cond) => exact(cond.sign().unwrap_or(Sign::Signed)),
        _ => None,
    }
}

/// `trunc` of arithmetic on extended values → the same arithmetic in the narrowest lanes that hold every step of it.
pub fn narrow_region(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, wide) = (dag.ty(node), dag.operand_ty(node));
    (is_split(dag, wide) && ty.lane_bits() >= 8 && wide.lane_bits() <= 64).then_some(())?;
    let is_leaf =
        |it: Node| matches!(dag.op(it), Op::Splat | Op::Ext(_)) || (dag.ty(it).is_mask() && dag.operand_ty(it) != wide);
    let nodes = private_region(dag, node, is_leaf).filter(|nodes| nodes.len() > 1)?;
    let needs = |&it: &Node| match dag.op(it) {
        Op::Ext(_) => Some(dag.operand_ty(it).lane_bits()),
        _ if is_leaf(it) => Some(0),
        _ => needed_bits(dag, it),
    };
    let bits = nodes.iter().try_fold(ty.lane_bits(), |most, it| Some(needs(it)?.max(most)))?.next_power_of_two();
    let leaves: Nodes = nodes.iter().copied().filter(|&it| is_leaf(it)).collect();
    let narrow = Some(wide.with_int_lanes(bits)).filter(|_| bits < wide.lane_bits())?;
    let mut made = Nodes::new();
    for &old in &nodes {
        let is_mask = dag.ty(old).is_mask();
        made.push(match (leaves.contains(&old), is_mask) {
            (true, true) => old,
            (true, false) => narrowed(dag, old, narrow),
            (false, _) => {
                let args: Option<Nodes> =
                    dag.args(old).iter().map(|arg| Some(made[nodes.iter().position(|it| it == arg)?])).collect();
                dag.node_with(
                    dag.op(old),
                    if is_mask { dag.ty(old) } else { narrow },
                    &args?,
                    dag.flags(old) - Flags::INTEGER,
                )
            }
        });
    }
    Some(dag.resize(*made.last()?, ty, Extend::Any))
}

/// A running minimum or maximum of extended values, which is only reduced afterwards, → one of the values themselves.
pub fn narrow_extreme(dag: &mut Dag, node: Node) -> Option<Node> {
    let (wide, &[start, next]) = (dag.ty(node), dag.args(node)) else { return None };
    (wide.is_int() && is_split(dag, wide) && dag.is_constant(start) && dag.use_count(next) == 2).then_some(())?;
    let (mask, step) = match dag.as_op(next, Op::Select) {
        Some([mask, step, kept]) if kept == node && dag.has_one_use(step) => (Some(mask), step),
        _ => (None, next),
    };
    let (op @ (Op::Min(own) | Op::Max(own)), true) =
        (dag.op(step), dag.use_count(node) == 1 + u32::from(mask.is_some()))
    else {
        return None;
    };
    let [_, value] = dag.commuted(step).into_iter().find(|&[phi, _]| phi == node)?;
    let total = dag.users(next).find(|&user| matches!(dag.op(user), Op::Reduce(how) if how.op() == op))?;
    let (extend, source) = dag.as_ext(value)?;
    let (sign, narrow) = (extend.sign().filter(|&sign| sign == own || sign == Sign::Unsigned)?, dag.ty(source));
    (narrow.lane_bits() >= 8 && free_width(dag, start, sign)? <= narrow.lane_bits()).then_some(())?;
    let how = if op == Op::Min(own) { Reduction::Min(sign) } else { Reduction::Max(sign) };
    let (first, phi) = (dag.at(start, |dag| narrowed(dag, start, narrow)), dag.phi(dag.block(node)?, narrow));
    let updated = dag.at(next, |dag| {
        let extreme = dag.binary(how.op(), phi, source);
        mask.map_or(extreme, |mask| dag.select(mask, extreme, phi))
    });
    dag.set_args(phi, &[first, updated]);
    let result = dag.at(total, |dag| {
        let reduced = dag.node(Op::Reduce(how), narrow.lane(), &[updated]);
        dag.resize(reduced, wide.lane(), extend)
    });
    dag.set_args(node, &[start, start]);
    dag.replace(total, result);
    Some(node)
}
