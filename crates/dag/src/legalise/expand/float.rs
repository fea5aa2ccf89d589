//! Floating-point arithmetic: on the bits, in a wider format, or by a call of the library.

use super::as_truth;
use crate::{Cond, Dag, FCond, Flags, Kind, Math, Nans, Node, Op, Rounding, Ty};

pub(super) fn exponent_bias(ty: Ty) -> u32 {
    (1 << (ty.lane_bits() - ty.significand_bits() - 2)) - 1
}

/// Two to this power, or infinity if that is too large.
pub fn power_of_two(dag: &mut Dag, ty: Ty, exponent: u32) -> Node {
    let biased = dag.constant(ty.as_int(), (exponent_bias(ty) + exponent.min(exponent_bias(ty) + 1)).into());
    let bits = dag.shl_imm(biased, ty.significand_bits().into());
    dag.bitcast(bits, ty)
}

/// The letters by which libgcc knows a format.
pub(super) fn library_mode(ty: Ty) -> &'static str {
    match (ty.kind(), ty.lane_bits()) {
        (Kind::BFloat, _) => "bf",
        (_, 16) => "hf",
        (_, 32) => "sf",
        (_, 64) => "df",
        _ => "tf",
    }
}

/// The flags that the steps of an expansion take over: those of strict floating point.
pub(super) fn strictness(dag: &Dag, node: Node) -> Flags {
    dag.flags(node) & Flags::EFFECT
}

pub(super) fn expand(dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty, args) = (dag.op(node), dag.operand_ty(node), dag.arg_list(node));
    match op {
        Op::FNeg | Op::FAbs | Op::FCopySign => Some(change_sign(dag, op, &args)),
        Op::Select | Op::Freeze => None,
        Op::FCmp(cond)
            if dag.is_legal_type(ty)
                && let Some(truth) = compare_otherwise(dag, node, cond) =>
        {
            Some(as_truth(dag, truth, node))
        }
        _ if ty.lane_bits() == 16 => Some(in_wider_format(dag, node)),
        Op::FMin(nans) | Op::FMax(nans) if nans != Nans::Ignore || has_comparison(dag, ty, FCond::Ogt) => {
            Some(extremum(dag, node, nans))
        }
        _ if ty.is_vector() => None,
        Op::FCmp(cond) => {
            let truth = compare_by_call(dag, cond, args[0], args[1]);
            Some(as_truth(dag, truth, node))
        }
        _ => Some(dag.call_runtime(function_name(dag, op, ty)?, &args, ty)),
    }
}

fn change_sign(dag: &mut Dag, op: Op, args: &[Node]) -> Node {
    let (ty, integer) = (dag.ty(args[0]), dag.ty(args[0]).as_int());
    let (bits, magnitude_bits) = (dag.bitcast(args[0], integer), dag.low_ones(integer, ty.lane_bits() - 1));
    let sign_bit = dag.not(magnitude_bits);
    let mut changed = if op == Op::FNeg { dag.xor(bits, sign_bit) } else { dag.and(bits, magnitude_bits) };
    if let Some(&donor) = args.get(1) {
        let donor = dag.bitcast(donor, integer);
        let sign = dag.and(donor, sign_bit);
        changed = dag.or(changed, sign);
    }
    dag.bitcast(changed, ty)
}

/// A format with more than twice the precision gives the same result after rounding again. A fused operation needs more.
fn in_wider_format(dag: &mut Dag, node: Node) -> Node {
    let (op, ty, strict) = (dag.op(node), dag.operand_ty(node), strictness(dag, node));
    let wide = ty.with_lane(if op == Op::Fma { Ty::F64 } else { Ty::F32 });
    let mut args = dag.arg_list(node);
    for arg in &mut args {
        if dag.ty(*arg).is_float() {
            *arg =
                if dag.is_zero(*arg) { dag.constant(wide, 0) } else { dag.node_with(Op::FExt, wide, &[*arg], strict) };
        }
    }
    if matches!(op, Op::FCmp(_)) {
        let truth = dag.like(node, wide.as_mask(), &args);
        return as_truth(dag, truth, node);
    }
    let result = dag.like(node, wide, &args);
    dag.node_with(Op::FTrunc, ty, &[result], strict)
}

fn has_comparison(dag: &Dag, ty: Ty, cond: FCond) -> bool {
    dag.is_legal_type(ty) && dag.target.supports(Op::FCmp(cond), dag.target.truth_ty(ty), ty)
}

/// The same comparison by way of conditions that the target has.
fn compare_otherwise(dag: &mut Dag, node: Node, cond: FCond) -> Option<Node> {
    let (ty, [a, b], flags) = (dag.operand_ty(node), dag.operands(node), dag.flags(node));
    let compare = |dag: &mut Dag, cond, args: [Node; 2]| dag.node_with(Op::FCmp(cond), ty.as_mask(), &args, flags);
    has_comparison(dag, ty, FCond::Ogt).then_some(())?;
    Some(match cond {
        _ if has_comparison(dag, ty, cond.swapped()) && !dag.is_constant(b) => compare(dag, cond.swapped(), [b, a]),
        _ if cond.holds_if_unordered() => {
            let opposite = compare(dag, cond.inverse(), [a, b]);
            dag.not(opposite)
        }
        FCond::One => {
            let [less, greater] = [FCond::Olt, FCond::Ogt].map(|cond| compare(dag, cond, [a, b]));
            dag.or(less, greater)
        }
        FCond::Ord => {
            let is_number = dag.as_const(b) == Some(0);
            let [first, second] =
                [a, if is_number { a } else { b }].map(|value| compare(dag, FCond::Oeq, [value, value]));
            dag.and(first, second)
        }
        _ => return None,
    })
}

fn compare_by_call(dag: &mut Dag, cond: FCond, a: Node, b: Node) -> Node {
    let (name, holds) = match cond {
        FCond::Oeq => ("eq", Cond::Eq),
        FCond::Ogt => ("gt", Cond::Sgt),
        FCond::Oge => ("ge", Cond::Sge),
        FCond::Olt => ("lt", Cond::Slt),
        FCond::Ole => ("le", Cond::Sle),
        FCond::Uno => ("unord", Cond::Ne),
        FCond::Ueq => {
            let [equal, unordered] = [FCond::Oeq, FCond::Uno].map(|cond| compare_by_call(dag, cond, a, b));
            return dag.or(equal, unordered);
        }
        _ => {
            let opposite = compare_by_call(dag, cond.inverse(), a, b);
            return dag.not(opposite);
        }
    };
    let order = dag.call_runtime(format!("__{name}{}2", library_mode(dag.ty(a))), &[a, b], Ty::I32);
    dag.cmp_imm(holds, order, 0)
}

fn extremum(dag: &mut Dag, node: Node, nans: Nans) -> Node {
    let (ty, [a, b], is_min) = (dag.ty(node), dag.operands(node), dag.op(node) == Op::FMin(nans));
    let is_first = dag.fcmp(if is_min { FCond::Olt } else { FCond::Ogt }, a, b);
    let mut result = dag.select(is_first, a, b);
    if !dag.has(node, Flags::NO_SIGNED_ZEROS) {
        // Equal numbers differ at most in the sign of zero.
        let [a_bits, b_bits] = [a, b].map(|value| dag.bitcast(value, ty.as_int()));
        let merged = dag.binary(if is_min { Op::Or } else { Op::And }, a_bits, b_bits);
        let (is_equal, merged) = (dag.fcmp(FCond::Oeq, a, b), dag.bitcast(merged, ty));
        result = dag.select(is_equal, merged, result);
    }
    if dag.has(node, Flags::NO_NANS) {
        return result;
    }
    if nans != Nans::Propagate {
        let is_nan = dag.fcmp(FCond::Uno, b, b);
        result = dag.select(is_nan, a, result);
    }
    let (one, other) = if nans == Nans::Propagate { (a, b) } else { (result, result) };
    let (is_nan, quiet) = (dag.fcmp(FCond::Uno, one, other), dag.binary(Op::FAdd, one, other));
    dag.select(is_nan, quiet, result)
}

fn function_name(dag: &Dag, op: Op, ty: Ty) -> Option<String> {
    let helper = |name: &str, operands: u8| Some(format!("__{name}{}{operands}", library_mode(ty)));
    let name = match op {
        Op::FAdd => return helper("add", 3),
        Op::FSub => return helper("sub", 3),
        Op::FMul => return helper("mul", 3),
        Op::FDiv => return helper("div", 3),
        Op::Math(Math::Powi) => return helper("powi", 2),
        Op::Math(function) => &format!("{function:?}").to_ascii_lowercase(),
        Op::Fma => "fma",
        Op::FSqrt => "sqrt",
        Op::FMin(_) => "fmin",
        Op::FMax(_) => "fmax",
        Op::FRound(Rounding::Down) => "floor",
        Op::FRound(Rounding::Up) => "ceil",
        Op::FRound(Rounding::TowardsZero) => "trunc",
        Op::FRound(Rounding::NearestAway) => "round",
        Op::FRound(Rounding::NearestEven) => "roundeven",
        Op::FRound(Rounding::Current) => "nearbyint",
        Op::FRound(Rounding::CurrentInexact) => "rint",
        _ => return None,
    };
    let suffix = match ty.lane_bits() {
        32 => "f",
        64 => "",
        // Only where pointers are long is `long double` this wide.
        _ if dag.pointer == Ty::I64 => "l",
        _ => "f128",
    };
    Some(format!("{name}{suffix}"))
}
