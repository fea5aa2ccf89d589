//! Multiplications and other arithmetic whose operands are narrower than their results.

use sieve_dag::{Dag, Extend, Node, Nodes, Op, Sign, Ty};
use sieve_isa::{Family, Opcode};

use super::shapes::{HalfOf, as_lane, as_lengthened, as_repeated_lane, half_of, uncast};
use super::{arranged, filling, row};
use crate::{TABLE, op};

/// Arithmetic on extended lanes is done in the narrowest lanes that hold its result, where it takes fewer registers.
pub fn compute_narrower(dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, ty, operands) = (dag.op(node), dag.ty(node), dag.operands::<2>(node));
    let source_bits = |value| match dag.as_ext(value) {
        Some((_, source)) => Some(dag.ty(source).lane_bits()),
        None => (dag.op(value) == Op::Splat || dag.is_constant(value)).then_some(0),
    };
    let widest = source_bits(operands[0])?.max(source_bits(operands[1])?);
    let widths = [16, 32].into_iter().filter(|&bits| widest >= 8 && bits > widest && bits < ty.lane_bits());
    let mut choices = widths.flat_map(|bits| [(bits, Extend::Zero), (bits, Extend::Sign)]);
    let (bits, extend) =
        choices.find(|&(bits, extend)| dag.is_extended(node, bits, extend) && bits * ty.min_lanes() >= 64)?;
    let narrow = ty.with_int_lanes(bits);
    let [left, right] = operands.map(|value| match (dag.as_ext(value), dag.as_splat(value)) {
        (Some((extend, source)), _) => dag.resize(source, narrow, extend),
        (_, Some(scalar)) => {
            let scalar = dag.resize(scalar, narrow.lane(), Extend::Any);
            dag.splat(narrow, scalar)
        }
        _ => dag.resize(value, narrow, Extend::Any),
    });
    let exact = dag.binary(op, left, right);
    Some(dag.resize(exact, ty, extend))
}

/// Whether the narrow form of a factor is at hand.
fn is_free_to_narrow(dag: &Dag, factor: Node) -> bool {
    as_lengthened(dag, factor).is_some() || matches!(dag.op(factor), Op::Splat) || dag.is_constant(factor)
}

/// The low half of each lane of a factor.
fn narrowed(dag: &mut Dag, factor: Node) -> Node {
    let ty = dag.ty(factor);
    let narrow = ty.with_lane(ty.lane().half());
    if let Some((_, HalfOf { source, is_high })) = as_lengthened(dag, factor) {
        let source = dag.bitcast(source, filling(narrow, dag.ty(source).min_bits()));
        return dag.part(source, narrow, is_high.into());
    }
    match (dag.as_splat(factor), dag.as_low_extension(factor)) {
        (Some(scalar), _) => {
            let scalar =
                dag.as_low_extension(scalar).filter(|low| low.2 >= narrow.lane_bits()).map_or(scalar, |low| low.1);
            let scalar = dag.resize(scalar, dag.scalar_ty(narrow), Extend::Any);
            dag.splat(narrow, scalar)
        }
        (_, Some((_, value, bits))) if bits >= narrow.lane_bits() => dag.resize(value, narrow, Extend::Any),
        _ => dag.resize(factor, narrow, Extend::Any),
    }
}

/// A product of factors that fit half their lanes, as `umull` or `smull`.
pub fn long_product(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, factors) = (dag.ty(node), dag.operands::<2>(node));
    let half = ty.lane_bits() / 2;
    if ty.min_bits() != 128 || half < 8 {
        return None;
    }
    let fits = |factor, sign: Sign| {
        matches!(as_lengthened(dag, factor), Some((Extend::Any, _))) || dag.is_extended(factor, half, sign.into())
    };
    let sign =
        [Sign::Unsigned, Sign::Signed].into_iter().find(|&sign| factors.iter().all(|&factor| fits(factor, sign)))?;
    let gain: i32 = factors
        .iter()
        .map(|&factor| match () {
            () if as_lengthened(dag, factor).is_some() => 1,
            () if is_free_to_narrow(dag, factor) || dag.as_low_extension(factor).is_some() => 0,
            () => -1,
        })
        .sum();
    // Any other way to multiply doublewords takes several instructions.
    if gain <= 0 && half < 32 {
        return None;
    }
    let factors = factors.map(|factor| narrowed(dag, factor));
    row(dag, if sign == Sign::Signed { op::SMULL_V } else { op::UMULL_V }, dag.ty(factors[0]), ty, &factors)
}

/// The product of the low words, plus both cross products moved up.
pub fn multiply_doublewords(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, [left, right]) = (dag.ty(node), dag.operands(node));
    if ty.min_lanes() != 2 {
        return None;
    }
    let words = Ty::I32.by(4);
    let (swapped, other) = (dag.machine(op::REV64_V_4S, words, &[right]), dag.bitcast(left, words));
    let cross = dag.mul(other, swapped);
    let sums = dag.machine(op::UADDLP_V_4S, ty, &[cross]);
    let (high, lows) = (dag.shl_imm(sums, 32), [left, right].map(|factor| narrowed(dag, factor)));
    let low = dag.machine(op::UMULL_V_2S, ty, &lows);
    Some(dag.add(high, low))
}

/// Rows that can take one lane in place of their last vector, and whether their last two operands commute.
const BY_LANE: [(Family, Family, bool); 21] = [
    (op::UMULL_V, op::UMULL_E, true),
    (op::SMULL_V, op::SMULL_E, true),
    (op::SQDMULL_V, op::SQDMULL_E, true),
    (op::SQDMULH_V, op::SQDMULH_E, true),
    (op::SQRDMULH_V, op::SQRDMULH_E, true),
    (op::SQRDMLAH_V, op::SQRDMLAH_E, true),
    (op::SQRDMLSH_V, op::SQRDMLSH_E, true),
    (op::FMULX_V, op::FMULX_E, true),
    (op::SQDMULL_SC, op::SQDMULL_SE, true),
    (op::SQDMULH_SC, op::SQDMULH_SE, true),
    (op::SQRDMULH_SC, op::SQRDMULH_SE, true),
    (op::SQRDMLAH_SC, op::SQRDMLAH_SE, true),
    (op::SQRDMLSH_SC, op::SQRDMLSH_SE, true),
    (op::FMULX_SC, op::FMULX_SE, true),
    (op::BFMLALB_V, op::BFMLALB_E, false),
    (op::BFMLALT_V, op::BFMLALT_E, false),
    (op::FMLAL_V, op::FMLAL_E, false),
    (op::FMLSL_V, op::FMLSL_E, false),
    (op::FMLAL2_V, op::FMLAL2_E, false),
    (op::FMLSL2_V, op::FMLSL2_E, false),
    (op::PMULL_V, Family([0; 8]), true),
];

/// Those that take a lane of 32 bits, whatever the type of their vectors.
const BY_WORD: [(Family, Family, bool); 4] = [
    (op::SDOT_V, op::SDOT_E, true),
    (op::UDOT_V, op::UDOT_E, true),
    (op::USDOT_V, op::USDOT_E, false),
    (op::BFDOT_V, op::BFDOT_E, false),
];

/// The form of a multiplying row that reads its factors where they are: in one lane, or in high halves.
pub fn choose_variant(dag: &mut Dag, node: Node, opcode: Opcode) -> Option<Node> {
    if let Some(by_lane) = with_group_of_lanes(dag, node, opcode) {
        return Some(by_lane);
    }
    let index = BY_LANE.iter().chain(&BY_WORD).position(|(family, ..)| family.contains(opcode))?;
    let (family, by_lane, commutes) = *BY_LANE.iter().chain(&BY_WORD).nth(index)?;
    let (ty, mut args) = (dag.ty(node), dag.arg_list(node));
    let (first, last) = (args.len() - 2, args.len() - 1);
    let factor = dag.ty(args[last]);
    let lane_of = |dag: &Dag, value: Node| match dag.ty(value).is_vector() {
        _ if index >= BY_LANE.len() => as_repeated_group(dag, value, 32),
        true => as_repeated_lane(dag, value),
        false => as_lane(dag, value),
    };
    if commutes && lane_of(dag, args[last]).is_none() && lane_of(dag, args[first]).is_some() {
        args.swap(first, last);
    }
    let lane = lane_of(dag, args[last]).filter(|_| family.translate(opcode, by_lane).is_some());
    let is_long = factor.is_vector() && ty.min_bits() == 2 * factor.min_bits() && args.len() == 2;
    let factors = first..=if lane.is_some() { first } else { last };
    let mut chosen = opcode;
    if is_long && let Some(wholes) = as_high_halves(dag, &args[factors.clone()]) {
        args[factors].copy_from_slice(&wholes);
        chosen = arranged(family, filling(factor, 128))?;
    }
    if let Some((vector, index)) = lane {
        args[last] = vector;
        args.push(dag.index(index));
        chosen = family.translate(chosen, by_lane)?;
    }
    (chosen != opcode).then(|| dag.machine(chosen, ty, &args))
}

/// The forms by lane that do not simply replace their last operand.
fn with_group_of_lanes(dag: &mut Dag, node: Node, opcode: Opcode) -> Option<Node> {
    let (ty, mut args) = (dag.ty(node), dag.arg_list(node));
    let (chosen, bits) = match op::FCMLA_V.translate(opcode, op::FCMLA_E) {
        Some(chosen) => (chosen, 2 * ty.lane_bits()),
        None => {
            let chosen = op::USDOT_V.translate(opcode, op::SUDOT_E)?;
            args.swap(1, 2);
            (chosen, 32)
        }
    };
    let (vector, index) =
        as_repeated_group(dag, args[2], bits).filter(|&(_, index)| TABLE.accepts(chosen, 4, index))?;
    args[2] = vector;
    args.insert(3, dag.index(index));
    Some(dag.machine(chosen, ty, &args))
}

/// A vector that repeats this many bits of a register, whatever its own lanes are.
fn as_repeated_group(dag: &Dag, value: Node, bits: u32) -> Option<(Node, i64)> {
    let source = uncast(dag, value);
    as_repeated_lane(dag, source).filter(|_| dag.ty(source).lane_bits() == bits)
}

/// Whole registers whose high halves are these vectors, if some are high halves and the rest are splats.
fn as_high_halves(dag: &mut Dag, halves: &[Node]) -> Option<Nodes> {
    let is_high = |&half: &Node| half_of(dag, half).is_high;
    if !halves.iter().any(is_high) || !halves.iter().all(|half| is_high(half) || dag.op(*half) == Op::Splat) {
        return None;
    }
    let wholes = halves.iter().map(|&half| match dag.as_splat(half) {
        Some(scalar) => dag.splat(filling(dag.ty(half), 128), scalar),
        None => half_of(dag, half).source,
    });
    Some(wholes.collect())
}
