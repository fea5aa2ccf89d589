//! Vectors made from scalars, and scalars taken from vectors.

use sieve_dag::{Dag, Node, Op, Sign, Ty, low_bits};
use sieve_machine::AccessBase;
use smallvec::SmallVec;

use super::nodes::{from_word, imm, lanes_of, row, word_of};
use crate::op;

pub fn lower(dag: &mut Dag, node: Node) -> Option<Node> {
    let lane_at =
        |dag: &Dag, index| Some(dag.as_unsigned(dag.arg(node, index))? as u32 % dag.operand_ty(node).min_lanes());
    match dag.op(node) {
        Op::ExtractLane => Some(read_lane(dag, dag.arg(node, 0), lane_at(dag, 1)?, dag.ty(node))),
        Op::InsertLane => Some(write_lane(dag, dag.arg(node, 0), dag.arg(node, 1), lane_at(dag, 2)?)),
        Op::Step => steps(dag, dag.ty(node), dag.arg(node, 0), dag.as_const(dag.arg(node, 1))?),
        _ => Some(match dag.as_const_lanes(node) {
            Some(lanes) => constant(dag, dag.ty(node), &lanes),
            None => build(dag, node),
        }),
    }
}

/// Lanes of 32 and 64 bits are floating-point registers, and so are the even lanes of halves.
fn read_lane(dag: &mut Dag, vector: Node, lane: u32, ty: Ty) -> Node {
    let bits = dag.ty(vector).lane_bits();
    if ty.is_int() {
        let lane = imm(dag, lane);
        let word = dag.machine(op::MVE_EXTRACT_U.of(bits), ty, &[vector, lane]);
        return dag.unary(Op::Extended(Sign::Unsigned, bits as u16), word);
    }
    if lane == 0 && dag.use_count(vector) <= 1 {
        return dag.reinterpret(vector, ty);
    }
    if bits == 16 && lane % 2 == 1 {
        let word = read_lane(dag, vector, lane, Ty::I32);
        return from_word(dag, word, ty);
    }
    let register = imm(dag, if bits == 16 { lane / 2 } else { lane });
    dag.machine(op::MVE_READ_LANE.of(bits.max(32)), ty, &[vector, register])
}

/// The vector and the lane of 32 or 64 bits that `scalar` was read from.
fn as_read_lane(dag: &mut Dag, mut scalar: Node) -> Option<(Node, Node)> {
    if let Op::Extended(..) = dag.op(scalar) {
        scalar = dag.arg(scalar, 0);
    }
    match dag.op(scalar) {
        Op::Machine(op::MVE_EXTRACT_U_32 | op::MVE_READ_LANE_32 | op::MVE_READ_LANE_64) => {
            Some((dag.arg(scalar, 0), dag.arg(scalar, 1)))
        }
        Op::Reinterpret if dag.operand_ty(scalar).is_vector() => Some((dag.arg(scalar, 0), imm(dag, 0))),
        _ => None,
    }
}

pub fn write_lane(dag: &mut Dag, vector: Node, scalar: Node, lane: u32) -> Node {
    let (ty, to) = (dag.ty(vector), imm(dag, lane));
    let bits = ty.lane_bits();
    if let Some((source, from)) = as_read_lane(dag, scalar).filter(|_| bits >= 32) {
        return copy_lane(dag, bits, vector, lane, source, dag.as_const(from).unwrap_or(0) as u32);
    }
    let is_in_float_register = dag.ty(scalar).is_float() && (bits == 64 || dag.as_const(scalar).is_none());
    if is_in_float_register && lane == 0 && dag.is_undef(vector) {
        return dag.reinterpret(scalar, ty);
    }
    if is_in_float_register && bits >= 32 {
        return dag.machine(op::MVE_WRITE_LANE.of(bits), ty, &[vector, to, scalar]);
    }
    let word = word_of(dag, scalar);
    dag.machine(op::MVE_INSERT.of(bits), ty, &[vector, to, word])
}

pub fn copy_lane(dag: &mut Dag, bits: u32, vector: Node, to: u32, source: Node, from: u32) -> Node {
    let [to, from] = [to, from].map(|lane| imm(dag, lane));
    dag.machine(op::MVE_COPY_LANE.of(bits), dag.ty(vector), &[vector, to, source, from])
}

/// Starts from a splat of the commonest scalar, or from the constant lanes, and writes the others.
fn build(dag: &mut Dag, node: Node) -> Node {
    let ty = dag.ty(node);
    let mut scalars: SmallVec<[Option<Node>; 16]> =
        dag.args(node).iter().map(|&lane| (!dag.is_undef(lane)).then_some(lane)).collect();
    let count = |scalar: Node| scalars.iter().filter(|&&other| other == Some(scalar)).count();
    let commonest =
        scalars.iter().flatten().copied().max_by_key(|&scalar| count(scalar)).filter(|&scalar| count(scalar) > 1);
    let constants: SmallVec<[Option<i64>; 16]> = scalars.iter().map(|&scalar| dag.as_const(scalar?)).collect();
    let mut vector = dag.undef(ty);
    if constants.iter().flatten().count() > commonest.map_or(0, count).max(2) {
        vector = constant(dag, ty, &constants);
        scalars
            .iter_mut()
            .zip(constants)
            .for_each(|(scalar, constant)| *scalar = scalar.filter(|_| constant.is_none()));
    } else if let Some(commonest) = commonest {
        vector = dag.splat(ty, commonest);
        scalars.iter_mut().for_each(|scalar| *scalar = scalar.filter(|&scalar| scalar != commonest));
    }
    for (first, opcode) in
        [op::MVE_INSERT_EVEN, op::MVE_INSERT_ODD].into_iter().enumerate().filter(|_| ty.lane_bits() == 32)
    {
        let mut in_core = |lane: usize| {
            scalars[lane].filter(|&scalar| dag.ty(scalar).is_int() && as_read_lane(dag, scalar).is_none())
        };
        if let (Some(low), Some(high)) = (in_core(first), in_core(first + 2)) {
            vector = dag.machine(opcode, ty, &[vector, low, high]);
            (scalars[first], scalars[first + 2]) = (None, None);
        }
    }
    (0..)
        .zip(scalars)
        .fold(vector, |vector, (lane, scalar)| scalar.map_or(vector, |scalar| write_lane(dag, vector, scalar, lane)))
}

pub fn constant(dag: &mut Dag, ty: Ty, lanes: &[Option<i64>]) -> Node {
    repeating(dag, ty, lanes).or_else(|| ascending(dag, ty, lanes)).unwrap_or_else(|| {
        let bytes = ty.lane_bits() as usize / 8;
        let mut pool = SmallVec::<[u8; 16]>::new();
        for lane in lanes.iter().map(|lane| lane.unwrap_or(0)) {
            pool.extend((0..bytes as u32).map(|nth| (lane >> (8 * dag.significance(nth, bytes as u32))) as u8));
        }
        let (mem, address) = (dag.mem_of(AccessBase::Constant, ty, 2), dag.pool_address(&pool, 2));
        dag.load(mem, address)
    })
}

/// A splat of wider lanes.
fn repeating(dag: &mut Dag, ty: Ty, lanes: &[Option<i64>]) -> Option<Node> {
    let bits = ty.lane_bits();
    let pattern = |width: u32| {
        let period = (width / bits) as usize;
        (0..period).try_fold(0, |pattern, place| {
            let mut values = lanes.iter().skip(place).step_by(period).flatten();
            let first = values.next().copied().unwrap_or(0);
            values
                .all(|&value| value == first)
                .then_some(pattern | (first & low_bits(bits) as i64) << (bits as usize * place))
        })
    };
    let is_short = |&(width, pattern): &(u32, i64)| {
        width < 64 || bits == 64 || super::forms::immediate_form(width, pattern).is_some()
    };
    let widths = [8, 16, 32, 64].into_iter().filter(|&width| width >= bits);
    let (width, pattern) = widths.filter_map(|width| Some((width, pattern(width)?))).find(is_short)?;
    let splat = dag.constant(lanes_of(width), pattern);
    Some(dag.reinterpret(splat, ty))
}

/// `vidup` also writes its scalar, which keeps it from being hoisted out of a loop as a load is.
fn ascending(dag: &mut Dag, ty: Ty, lanes: &[Option<i64>]) -> Option<Node> {
    let (start, second) =
        (lanes[0]?, lanes[1].filter(|_| dag.control.loop_of(dag.cursor.block).is_none() && ty.lane_bits() <= 32)?);
    let is_linear =
        (0..).zip(lanes).all(|(index, lane)| lane.is_none_or(|lane| lane == ty.wrap(start + index * (second - start))));
    let first = imm(dag, start);
    steps(dag, ty, first, is_linear.then_some(second - start)?)
}

fn steps(dag: &mut Dag, ty: Ty, start: Node, step: i64) -> Option<Node> {
    let family = if step > 0 { op::MVE_VIDUP } else { op::MVE_VDDUP };
    let opcode = family.get(ty.lane_bits()).filter(|_| matches!(step.unsigned_abs(), 1 | 2 | 4 | 8))?;
    let args = [word_of(dag, start), imm(dag, step.abs())];
    let results = dag.machine(opcode, Ty::NONE, &args);
    Some(dag.proj(results, 0, ty))
}

/// The lanes of `vector` in reverse order within each group of `group_bits`.
pub fn reverse_within(dag: &mut Dag, vector: Node, group_bits: u32) -> Option<Node> {
    let ty = dag.ty(vector);
    Some(row(dag, super::nodes::reversal(group_bits, ty.lane_bits())?, ty, &[vector]))
}
