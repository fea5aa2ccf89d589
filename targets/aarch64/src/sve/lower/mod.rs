//! Rewrites operations that SVE has in a roundabout way into those that it selects.

mod lanes;
mod memory;

use sieve_dag::{Cond, Dag, Extend, Half, Kind, Node, Nodes, Op, Reduction, Sign, Ty};

use super::{GRANULE, Test, all_lanes, containers, is_packed, packed, test};
use crate::{Subtarget, feature, op};

pub fn lower(t: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty) = (dag.op(node), dag.ty(node));
    let &first = dag.args(node).first()?;
    let from = dag.ty(first);
    match op {
        Op::Gather(..) | Op::Scatter(..) => memory::scattered(dag, node),
        Op::Select if !from.is_vector() => {
            let holds = dag.cmp_imm(Cond::Ne, first, 0);
            let mask = dag.splat(ty.as_mask(), holds);
            Some(dag.select(mask, dag.arg(node, 1), dag.arg(node, 2)))
        }
        Op::Select if ty.is_mask() && dag.is_zero(dag.arg(node, 2)) => Some(dag.and(first, dag.arg(node, 1))),
        Op::Select if ty.is_mask() && dag.is_all_ones(dag.arg(node, 1)) => Some(dag.or(first, dag.arg(node, 2))),
        Op::ExtractLane | Op::Reduce(_) if from.is_mask() => from_mask(dag, node),
        Op::Bitcast => bitcast(dag, first, ty),
        Op::Step if ty.is_mask() => {
            let wide = dag.like(node, containers(ty), &dag.arg_list(node));
            Some(dag.node(Op::Trunc, ty, &[wide]))
        }
        Op::Add | Op::Sub if ty.is_mask() => Some(dag.xor(first, dag.arg(node, 1))),
        Op::Div(sign) if ty.lane_bits() < 32 => Some(in_halves(dag, node, sign)),
        Op::Dot(left, right) => dot(t, dag, node, [left, right]),
        Op::Reduce(how @ (Reduction::Mul | Reduction::FMul)) => Some(product(dag, node, how)),
        Op::FloatToIntSat(sign, bits) if u32::from(bits) < ty.lane_bits() && from.kind() == Kind::Float => {
            let wide = dag.node(Op::FloatToIntSat(sign, ty.lane_bits() as u16), ty, &[first]);
            let top = sieve_dag::low_bits(u32::from(bits) - sign as u32) as i64;
            let capped = dag.binary_imm(Op::Min(sign), wide, top);
            Some(if sign == Sign::Signed { dag.binary_imm(Op::Max(sign), capped, !top) } else { capped })
        }
        Op::Select | Op::Freeze | Op::And | Op::Or | Op::Xor | Op::Ext(_) | Op::Trunc | Op::FCopySign => None,
        _ if op.is_lanewise() && from.is_mask() => Some(in_containers(dag, node)),
        _ if op.is_lanewise() && (from.kind() == Kind::BFloat || ty.kind() == Kind::BFloat) => {
            brain_float(t, dag, node)
        }
        _ => lanes::lower(dag, node),
    }
}

/// Tests of masks are made before their truth values are promoted, so that nothing has to mask those again.
pub fn lower_illegal(_: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, &first) = (dag.ty(node), dag.args(node).first()?);
    let from = dag.ty(first);
    match dag.op(node) {
        Op::ExtractLane | Op::Reduce(_) if from.is_mask() && dag.is_legal_type(from) => from_mask(dag, node),
        Op::Bitcast => bitcast(dag, first, ty),
        _ => None,
    }
}

fn from_mask(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, mask) = (dag.ty(node), dag.arg(node, 0));
    let (lanes, all) = (dag.ty(mask), all_lanes(dag, dag.ty(mask)));
    Some(match dag.op(node) {
        Op::ExtractLane => {
            let index = dag.arg(node, 1);
            let (base, offset) = dag.split_offset(index);
            if dag.is_zero(index) {
                test(dag, Test::First, all, mask, ty)
            } else if offset == -1 && dag.op(base) == Op::VScale(lanes.min_lanes().into()) {
                test(dag, Test::Last, all, mask, ty)
            } else {
                let bounds = [dag.index(0), dag.add_imm(index, 1)];
                let up_to = dag.node(Op::LanesBelow(Sign::Unsigned), lanes, &bounds);
                test(dag, Test::Last, up_to, mask, ty)
            }
        }
        Op::Reduce(Reduction::Or | Reduction::Max(Sign::Unsigned) | Reduction::Min(Sign::Signed)) => {
            test(dag, Test::Any, all, mask, ty)
        }
        Op::Reduce(Reduction::Add | Reduction::Xor) => {
            let count = dag.node(Op::CountLanes, Ty::I32, &[mask]);
            dag.resize(count, ty, Extend::Any)
        }
        _ => {
            let others = dag.not(mask);
            let any = test(dag, Test::Any, all, others, ty);
            dag.invert(any)
        }
    })
}

/// Arithmetic on masks, done on the integers that they extend to.
fn in_containers(dag: &mut Dag, node: Node) -> Node {
    let (op, ty) = (dag.op(node), dag.ty(node));
    let is_signed = match op {
        Op::Cmp(cond) => cond.sign() == Some(Sign::Signed),
        Op::IntToFloat(sign) | Op::Min(sign) | Op::Max(sign) | Op::Div(sign) | Op::Rem(sign) => sign == Sign::Signed,
        _ => false,
    };
    let args = dag.arg_list(node);
    match op {
        Op::AddSat(_) => return dag.or(args[0], args[1]),
        Op::SubSat(_) => {
            let others = dag.not(args[1]);
            return dag.and(args[0], others);
        }
        Op::LeadingZeros | Op::TrailingZeros => return dag.not(args[0]),
        Op::BitReverse | Op::FunnelShl => return args[0],
        Op::FunnelShr => return args[1],
        _ => {}
    }
    let extend = if is_signed { Extend::Sign } else { Extend::Zero };
    let args: Nodes = args.iter().map(|&mask| dag.resize(mask, containers(ty), extend)).collect();
    if matches!(op, Op::Cmp(_) | Op::IntToFloat(_)) {
        return dag.like(node, ty, &args);
    }
    let wide = dag.node(op, containers(ty), &args);
    dag.node(Op::Trunc, ty, &[wide])
}

/// The operation in lanes of twice the width.
fn in_halves(dag: &mut Dag, node: Node, sign: Sign) -> Node {
    let halves = [Half::Low, Half::High].map(|half| {
        let args: Nodes = dag.arg_list(node).iter().map(|&arg| extend_half(dag, arg, sign.into(), half)).collect();
        dag.node(dag.op(node), dag.ty(args[0]), &args)
    });
    dag.node(Op::Narrow, dag.ty(node), &halves)
}

fn extend_half(dag: &mut Dag, value: Node, extend: Extend, half: Half) -> Node {
    let wide = containers(dag.ty(value).half());
    match dag.as_const(value) {
        Some(constant) if extend == Extend::Sign => dag.constant(wide, constant),
        Some(constant) => dag.constant(wide, constant & dag.ty(value).lane_mask() as i64),
        None => dag.node(Op::ExtendHalf(extend, half), wide, &[value]),
    }
}

/// Multiplies even lanes by odd ones until one is left, however long the vector is.
fn product(dag: &mut Dag, node: Node, how: Reduction) -> Node {
    let mut vector = dag.arg(node, 0);
    let ty = dag.ty(vector);
    let one = dag.reduction_identity(how, ty);
    for _ in 0..(ty.min_lanes() * dag.vscale.max).next_power_of_two().trailing_zeros() {
        let [even, odd] = [0, 1].map(|part| dag.node(Op::Deinterleave(part), ty, &[vector, one]));
        vector = dag.binary(how.op(), even, odd);
    }
    let first = dag.index(0);
    dag.node(Op::ExtractLane, dag.ty(node), &[vector, first])
}

/// Widens the factors, or sums in two steps, until one row fits.
fn dot(t: &Subtarget, dag: &mut Dag, node: Node, signs: [Sign; 2]) -> Option<Node> {
    let (ty, [sums, a, b]) = (dag.ty(node), dag.operands(node));
    let (narrow, is_mixed) = (dag.ty(a).lane_bits(), signs[0] != signs[1]);
    match ty.lane_bits() / narrow {
        4 if !is_mixed || (narrow == 8 && t.has(feature::I8MM)) => return Some(node),
        2 if !is_mixed && t.has(feature::SVE2) => return Some(node),
        1 => {
            let product = dag.mul(a, b);
            return Some(dag.add(sums, product));
        }
        8 => {
            let (words, sign) =
                (packed(Ty::I32), if signs.contains(&Sign::Signed) { Sign::Signed } else { Sign::Unsigned });
            let (zero, one) = (dag.constant(words, 0), dag.constant(words, 1));
            let partial = dag.like(node, words, &[zero, a, b]);
            return Some(dag.node(Op::Dot(sign, sign), ty, &[sums, partial, one]));
        }
        _ => {}
    }
    Some([Half::Low, Half::High].into_iter().fold(sums, |sums, half| {
        let [a, b] = [(a, signs[0]), (b, signs[1])].map(|(factor, sign)| extend_half(dag, factor, sign.into(), half));
        let sign = if is_mixed { Sign::Signed } else { signs[0] };
        dag.node(Op::Dot(sign, sign), ty, &[sums, a, b])
    }))
}

/// `bfloat` has conversions to and from `float` and nothing else.
fn brain_float(t: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty, first) = (dag.op(node), dag.ty(node), dag.arg(node, 0));
    let (from, floats) = (dag.ty(first), ty.with_lane(Ty::F32));
    if let Op::FNeg | Op::FAbs = op {
        let bits = dag.reinterpret(first, packed(Ty::I16));
        let changed = if op == Op::FNeg { dag.xor_imm(bits, 0x8000) } else { dag.and_imm(bits, 0x7fff) };
        return Some(dag.reinterpret(changed, ty));
    }
    if ty.min_lanes() == 8 {
        if ty.is_int() && !ty.is_mask() || from.is_int() {
            return None;
        }
        let halves = [0, 1].map(|nth| {
            let args: Nodes = dag.arg_list(node).iter().map(|&arg| dag.part(arg, from.half(), nth)).collect();
            dag.like(node, ty.half(), &args)
        });
        return Some(dag.concat(&halves));
    }
    Some(match op {
        Op::FExt => {
            let bits = dag.reinterpret(first, packed(Ty::I32));
            let bits = dag.shl_imm(bits, 16);
            let widened = dag.reinterpret(bits, floats);
            dag.node(Op::FExt, ty, &[widened])
        }
        // Rounding to odd first keeps the second rounding right.
        Op::FTrunc if from.lane() == Ty::F64 && t.has(feature::SVE2) => {
            let all = all_lanes(dag, ty);
            let odd = dag.machine(op::FCVTX_D_ZMPZ_S, floats, &[first, all, first]);
            dag.like(node, ty, &[odd])
        }
        Op::FTrunc if from.lane() != Ty::F32 || t.has(feature::BF16) => return None,
        Op::FTrunc => {
            let bits = dag.reinterpret(first, containers(from));
            let high = dag.lshr_imm(bits, 16);
            let (odd, biased) = (dag.and_imm(high, 1), dag.add_imm(bits, 0x7fff));
            let (rounded, quiet) = (dag.add(biased, odd), dag.or_imm(bits, 0x40_0000));
            let is_nan = dag.fcmp(sieve_dag::FCond::Uno, first, first);
            let chosen = dag.select(is_nan, quiet, rounded);
            let result = dag.lshr_imm(chosen, 16);
            dag.reinterpret(result, ty)
        }
        _ => {
            let args: Nodes = dag
                .arg_list(node)
                .iter()
                .map(|&arg| if from.is_float() { dag.node(Op::FExt, floats, &[arg]) } else { arg })
                .collect();
            let wide = dag.like(node, if ty.is_float() { floats } else { ty }, &args);
            if ty.is_float() { dag.node(Op::FTrunc, ty, &[wide]) } else { wide }
        }
    })
}

/// A cast between types of at most one register. Packed little-endian ones are the same register.
fn bitcast(dag: &mut Dag, value: Node, to: Ty) -> Option<Node> {
    let from = dag.ty(value);
    let is_plain = |ty: Ty| {
        ty.is_scalable() && matches!(ty.min_lanes(), 2 | 4 | 8 | 16) && matches!(ty.lane_bits(), 8 | 16 | 32 | 64)
    };
    let swaps_bytes = dag.is_big_endian && from.lane_bits() != to.lane_bits();
    if !is_plain(from) || !is_plain(to) || from.min_bits() > GRANULE || (is_packed(from) && !swaps_bytes) {
        return None;
    }
    let mut bits = if from.is_int() {
        dag.resize(value, containers(from), Extend::Any)
    } else {
        dag.reinterpret(value, containers(from))
    };
    if from.lane_bits() != to.lane_bits() {
        bits = lanes::pack(dag, bits, from.lane_bits());
        for lane in [from, to].map(|ty| Ty::int(ty.lane_bits())) {
            bits = dag.reinterpret(bits, packed(lane));
            if swaps_bytes && lane != Ty::I8 {
                bits = dag.unary(Op::ByteSwap, bits);
            }
        }
        bits = lanes::spread(dag, bits, containers(to));
    }
    Some(if to.is_int() { dag.resize(bits, to, Extend::Any) } else { dag.reinterpret(bits, to) })
}
