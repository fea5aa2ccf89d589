//! Operations on fixed vectors that take several instructions, or whose instruction depends on their operands' values.

use sieve_dag::legalise::expand;
use sieve_dag::{Cond, Dag, Extend, Half, Kind, Mem, Node, Op, Reduction, Sign, Ty};

use super::{build, bytes_of, filling, reduce, row, shuffle, support, widening};
use crate::{Subtarget, feature, op, scalar, sve};

pub fn lower(target: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty, from) = (dag.op(node), dag.ty(node), dag.operand_ty(node));
    let is_native = support::natively(target, op, ty, from);
    let lowered = match op {
        Op::Machine(opcode) => widening::choose_variant(dag, node, opcode),
        Op::Add | Op::FAdd | Op::Min(_) | Op::Max(_) if is_native && ty.min_lanes() > 1 => reduce::pairwise(dag, node),
        Op::Mul => widening::long_product(dag, node),
        Op::Reduce(reduction) => reduce::lower(target, dag, node, reduction),
        Op::PartialSum | Op::Dot(..) => reduce::partial_sum(target, dag, node),
        Op::Cmp(Cond::Ne) => test_bits(dag, node),
        Op::FunnelShl | Op::FunnelShr => funnel_shift(target, dag, node),
        _ if is_native => lower_native(target, dag, node),
        _ => None,
    };
    if lowered.is_some() || is_native {
        return lowered;
    }
    let with_sve = if target.has(feature::SVE) { sve::fixed::lower(target, dag, node) } else { None };
    with_sve.or_else(|| if op == Op::Mul { widening::multiply_doublewords(dag, node) } else { None })
}

fn lower_native(target: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    use Op::*;
    let (op, ty, from) = (dag.op(node), dag.ty(node), dag.operand_ty(node));
    let first = *dag.args(node).first()?;
    match op {
        Load(mem) if mem.ty != ty => Some(load_short(dag, node, mem)),
        Store(mem) if mem.ty != from => store_short(dag, node, mem),
        Shuffle(_) => shuffle::lower(dag, node),
        BuildVector => build::lower(dag, node),
        InsertSubvector(start) if start % dag.ty(dag.arg(node, 1)).min_lanes() != 0 => {
            Some(expand::by_lanes(dag, node))
        }
        ExtractSubvector(start) if start % ty.min_lanes() != 0 => {
            let lanes: Vec<i32> = (start as i32..).take(from.min_lanes() as usize).collect();
            let moved = dag.shuffle(first, first, &lanes);
            Some(dag.part(moved, ty, 0))
        }
        InsertSubvector(_) | Reverse | Splice(_) | Interleave(_) | Deinterleave(_) | MulHigh(_) => {
            expand::expand(dag, node)
        }
        CountLanes => reduce::count_lanes(dag, node),
        FirstLane => reduce::first_lane(dag, node),
        Select if from.is_vector() => select_constant(dag, node),
        Shl | Shr(_) if dag.as_shift(node, op).is_none() => {
            let amount = if op == Shl { dag.arg(node, 1) } else { negated(dag, dag.arg(node, 1)) };
            row(dag, if op == Shr(Sign::Signed) { op::SSHL_V } else { op::USHL_V }, ty, ty, &[first, amount])
        }
        SignExtendLow(_) => expand::expand(dag, node),
        Popcount => {
            let counts = row(dag, op::CNT_V, bytes_of(ty), bytes_of(ty), &[first])?;
            reduce::add_neighbours(dag, counts, Sign::Unsigned, ty.lane_bits())
        }
        ByteSwap | BitReverse => {
            let bytes = if op == BitReverse { row(dag, op::RBIT_V, bytes_of(ty), ty, &[first])? } else { first };
            shuffle::reversal(ty.lane_bits()).map_or(Some(bytes), |family| row(dag, family, bytes_of(ty), ty, &[bytes]))
        }
        FCopySign => {
            let magnitude = dag.low_ones(ty.as_int(), ty.lane_bits() - 1);
            row(dag, op::SELECT_BITS, bytes_of(ty), ty, &[magnitude, first, dag.arg(node, 1)])
        }
        FNeg | FAbs if !scalar::computes_in(target, ty.lane()) => expand::expand(dag, node),
        FExt if from.kind() == Kind::BFloat => row(dag, op::SHLL_V, from, ty, &[first]),
        FCmp(_) if dag.is_pinned(node) && ty.min_lanes() > 1 => Some(expand::by_lanes(dag, node)),
        FAdd | FSub | FMul | FDiv | Fma | FNeg | FAbs | FSqrt | FRound(_) | FMin(_) | FMax(_)
            if ty.min_lanes() == 1 =>
        {
            Some(expand::by_lanes(dag, node))
        }
        _ => None,
    }
}

fn negated(dag: &mut Dag, value: Node) -> Node {
    dag.as_neg(value).unwrap_or_else(|| dag.neg(value))
}

/// `cmp ne (and a, b), 0` is one instruction.
fn test_bits(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, [value, other]) = (dag.ty(node), dag.operands(node));
    let masked = dag.is_zero(other).then(|| dag.as_op(value, Op::And).unwrap_or([value; 2]))?;
    let mask = row(dag, op::CMTST_V, ty, ty, &masked)?;
    Some(dag.unary(Op::Extended(Sign::Signed, 1), mask))
}

/// A choice between a value and zeros, or ones, is plain logic.
fn select_constant(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, [mask, if_set, if_clear]) = (dag.ty(node), dag.operands(node));
    let (op, value, is_inverted) = match (dag.as_const(if_set), dag.as_const(if_clear)) {
        (_, Some(0)) => (Op::And, if_set, false),
        (Some(0), _) => (Op::And, if_clear, true),
        (Some(-1), _) => (Op::Or, if_clear, false),
        (_, Some(-1)) => (Op::Or, if_set, true),
        _ => return None,
    };
    let mask = if is_inverted { dag.as_not(mask).unwrap_or_else(|| dag.not(mask)) } else { mask };
    let bits = dag.bitcast(value, ty.as_int());
    let merged = dag.binary(op, mask, bits);
    Some(dag.bitcast(merged, ty))
}

/// By a constant: a reversal of halves, `xar`, or a shift and an insertion.
fn funnel_shift(target: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, [high, low, amount]) = (dag.ty(node), dag.operands(node));
    let bits = i64::from(ty.lane_bits());
    let amount = dag.as_const(amount).map(|amount| amount & (bits - 1)).filter(|&amount| amount != 0)?;
    let right = if dag.op(node) == Op::FunnelShr { amount } else { bits - amount };
    let distance = dag.index(right);
    if high == low
        && 2 * right == bits
        && let Some(family) = shuffle::reversal(ty.lane_bits())
    {
        return row(dag, family, filling(ty.lane().half(), ty.min_bits()), ty, &[low]);
    }
    if high == low && ty == Ty::I64.by(2) && target.has(feature::SHA3) {
        let [one, other] = dag.as_op(low, Op::Xor).unwrap_or_else(|| [low, dag.constant(ty, 0)]);
        return Some(dag.machine(op::XAR_V_2D, ty, &[one, other, distance]));
    }
    let raised = dag.shl_imm(high, bits - right);
    row(dag, op::SRI_I, ty, ty, &[raised, low, distance])
}

/// Less than a vector is loaded as a float, into the low bits of its register.
fn load_short(dag: &mut Dag, node: Node, mem: Mem) -> Node {
    let ty = dag.ty(node);
    let scalar = dag.load(mem.with_ty(Ty::float(mem.ty.min_bits())).with_extend(Extend::Any), dag.arg(node, 0));
    let mut vector = dag.reinterpret(scalar, filling(mem.ty, 64));
    while dag.ty(vector) != ty {
        let longer = dag.ty(vector).with_int_lanes(2 * dag.ty(vector).lane_bits());
        let extended = dag.resize(vector, longer, mem.extend);
        vector = dag.part(extended, longer.half(), 0);
    }
    vector
}

fn store_short(dag: &mut Dag, node: Node, mem: Mem) -> Option<Node> {
    let [mut vector, address] = dag.operands(node);
    while dag.ty(vector).lane() != mem.ty.lane() {
        let narrower = filling(dag.ty(vector).lane().half(), 64);
        vector = row(dag, op::UZP1_V, narrower, narrower, &[vector, vector])?;
    }
    let scalar = dag.reinterpret(vector, Ty::float(mem.ty.min_bits()));
    Some(dag.store(mem.with_ty(dag.ty(scalar)), scalar, address))
}

pub fn lower_illegal(target: &Subtarget, dag: &mut Dag, node: Node) -> Option<Node> {
    if !target.has(feature::NEON) {
        return None;
    }
    match dag.op(node) {
        Op::PartialSum | Op::Dot(..) => reduce::partial_sum(target, dag, node),
        Op::Bitcast if dag.operand_ty(node) == Ty::I1.by(16) && dag.ty(node) == Ty::I16 => Some(mask_bits(dag, node)),
        Op::FTrunc
            if dag.operand_ty(node) == Ty::F64.by(4) && dag.ty(node) == Ty::F16.by(4) && !dag.is_pinned(node) =>
        {
            let halves = [Half::Low, Half::High].map(|half| {
                let doubles = dag.part(dag.arg(node, 0), Ty::F64.by(2), half as u32);
                dag.machine(op::FCVTXN_V_2S, Ty::F32.by(2), &[doubles])
            });
            let odd = dag.concat(&halves);
            Some(dag.like(node, dag.ty(node), &[odd]))
        }
        _ => None,
    }
}

/// Each byte keeps its own bit of eight, and the two halves are summed side by side.
fn mask_bits(dag: &mut Dag, node: Node) -> Node {
    let bytes = Ty::I8.by(16);
    let weights = dag.constant_vector(bytes, &std::array::from_fn::<_, 16, _>(|lane| 1 << (lane % 8)));
    let mask = dag.resize(dag.arg(node, 0), bytes, Extend::Sign);
    let bits = dag.and(mask, weights);
    let args = [bits, bits, dag.index(8)];
    let high = dag.machine(op::EXT_V_16B, bytes, &args);
    let pairs = dag.machine(op::ZIP1_V_16B, Ty::I16.by(8), &[bits, high]);
    dag.node(Op::Reduce(Reduction::Add), Ty::I16, &[pairs])
}
