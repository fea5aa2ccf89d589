//! Recognisers for the operands that NEON's instructions can take in place of a whole register.

use sieve_dag::{Extend, Graph, Half, Node, Op, Sign};

use crate::op;

/// A 64-bit vector that is one half of the register that holds `source`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HalfOf {
    pub source: Node,
    pub is_high: bool,
}

/// The node whose register holds the same bits.
pub fn uncast(graph: &Graph, mut node: Node) -> Node {
    while graph.op(node) == Op::Bitcast && graph.operand_ty(node).is_vector() {
        node = graph.arg(node, 0);
    }
    node
}

pub fn half_of(graph: &Graph, node: Node) -> HalfOf {
    let inner = uncast(graph, node);
    match graph.op(inner) {
        Op::ExtractSubvector(start)
            if graph.operand_ty(inner).is_fixed_vector() && start % graph.ty(inner).min_lanes() == 0 =>
        {
            HalfOf { source: graph.arg(inner, 0), is_high: start != 0 }
        }
        _ => HalfOf { source: node, is_high: false },
    }
}

/// A 128-bit vector that extends each lane of half a register.
pub fn as_lengthened(graph: &Graph, node: Node) -> Option<(Extend, HalfOf)> {
    match graph.op(node) {
        Op::Ext(extend) if graph.operand_ty(node).min_bits() == 64 => {
            Some((extend, half_of(graph, graph.arg(node, 0))))
        }
        Op::ExtendHalf(extend, half) if graph.ty(node).min_bits() == 128 => {
            Some((extend, HalfOf { source: graph.arg(node, 0), is_high: half == Half::High }))
        }
        _ => None,
    }
}

/// An extension whose high bits do not matter is done without sign.
pub fn sign_of(extend: Extend) -> Sign {
    extend.sign().unwrap_or(Sign::Unsigned)
}

/// A lane that is picked by a constant: the node whose register holds it, and its index there.
pub fn as_lane(graph: &Graph, scalar: Node) -> Option<(Node, i64)> {
    let [vector, index] = graph.as_op(scalar, Op::ExtractLane)?;
    let (ty, half) = (graph.ty(vector), half_of(graph, vector));
    let index =
        graph.as_const(index).filter(|index| ty.is_fixed_vector() && (0..ty.min_lanes().into()).contains(index))?;
    Some((half.source, index + if half.is_high { ty.min_lanes().into() } else { 0 }))
}

/// A scalar of this many bits that is already in a vector register, as a lane there.
pub fn in_vector_register(graph: &Graph, scalar: Node, bits: u32) -> Option<(Node, i64)> {
    match graph.op(scalar) {
        Op::Const(_) | Op::Undef => None,
        Op::ExtractLane if let Some((vector, index)) = as_lane(graph, scalar) => {
            let width = graph.operand_ty(scalar).lane_bits();
            (width >= bits).then(|| (vector, index * i64::from(width / bits)))
        }
        _ if graph.ty(scalar).is_float() => Some((scalar, 0)),
        Op::Bitcast => Some((graph.arg(scalar, 0), 0)).filter(|&(inner, _)| !graph.ty(inner).is_scalar_int()),
        Op::Trunc if graph.op(graph.arg(scalar, 0)) != Op::Trunc => {
            in_vector_register(graph, graph.arg(scalar, 0), bits)
        }
        _ => None,
    }
}

/// A vector whose lanes are all copies of one lane of a vector register.
pub fn as_repeated_lane(graph: &Graph, node: Node) -> Option<(Node, i64)> {
    let (bits, node) = (graph.ty(node).lane_bits(), uncast(graph, half_of(graph, node).source));
    match graph.op(node) {
        _ if graph.ty(node).lane_bits() != bits => None,
        Op::Splat => in_vector_register(graph, graph.arg(node, 0), bits),
        Op::Machine(opcode) if op::DUP_E.contains(opcode) => {
            Some((graph.arg(node, 0), graph.as_const(graph.arg(node, 1))?))
        }
        _ => None,
    }
}
