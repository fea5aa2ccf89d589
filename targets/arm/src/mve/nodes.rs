//! The nodes that only MVE has, and the shapes that its lowering, rules and selection all ask about.

use sieve_dag::{Dag, Extend, Graph, Node, Op, TargetOp, Ty};
use sieve_isa::{Family, Opcode};

use crate::{TABLE, op};

/// An unpredicated row that gives one vector, with the opcode as its constant. Unlike an `Op::Machine`, it can still
/// take a scalar in place of a splat, and a predicate from the select that uses it.
pub const ROW: TargetOp = TargetOp(0x100);
/// A splat of a float, given by its bits in an `i32`: vector instructions take their scalars from general registers.
pub const FLOAT_SPLAT: TargetOp = TargetOp(0x101);
/// A loop's count less the constant. It is opaque, so that nothing rewrites the count in terms of another variable.
pub const COUNT_DOWN: TargetOp = TargetOp(0x102);
/// The first value of a count of elements.
pub const COUNT_START: TargetOp = TargetOp(0x103);

pub const VECTOR_BITS: u32 = 128;

/// The integer vector that fills a register with lanes of this width.
pub const fn lanes_of(bits: u32) -> Ty {
    Ty::int(bits).by(VECTOR_BITS / bits)
}

/// The width of the lanes that a legal mask governs, or that a promoted vector ends up with.
pub const fn container_bits(ty: Ty) -> u32 {
    VECTOR_BITS / ty.min_lanes()
}

pub fn row(dag: &mut Dag, opcode: Opcode, ty: Ty, args: &[Node]) -> Node {
    dag.node(Op::Target(ROW, opcode.0.into()), ty, args)
}

pub fn as_row(graph: &Graph, node: Node) -> Option<Opcode> {
    if let Op::Target(ROW, opcode) = graph.op(node) { Some(Opcode(opcode as u16)) } else { None }
}

pub fn imm(dag: &mut Dag, value: impl Into<i64>) -> Node {
    dag.constant(Ty::I32, value.into())
}

pub fn predicated(opcode: Opcode) -> Opcode {
    TABLE.twin(opcode).expect("the row has a predicated form")
}

/// The row without its predicate, and whether it had one.
pub fn unpredicated(opcode: Opcode) -> (Opcode, bool) {
    TABLE.untwinned(opcode).map_or((opcode, false), |plain| (plain, true))
}

/// The counterpart of `opcode`, predicated if that is, by a list of pairs of families.
pub fn counterpart(opcode: Opcode, pairs: impl IntoIterator<Item = (Family, Family)>) -> Option<Opcode> {
    let (plain, is_predicated) = unpredicated(opcode);
    let other = pairs.into_iter().find_map(|(from, to)| from.translate(plain, to))?;
    if is_predicated { TABLE.twin(other) } else { Some(other) }
}

/// A row, under `mask` if there is one.
pub fn machine_under(dag: &mut Dag, opcode: Opcode, ty: Ty, args: &[Node], mask: Option<Node>) -> Node {
    match mask.filter(|&mask| !dag.is_all_ones(mask)) {
        Some(mask) => dag.machine(predicated(opcode), ty, &[args, &[mask]].concat()),
        None => dag.machine(opcode, ty, args),
    }
}

/// What every lane of a vector holds.
#[derive(Clone, Copy)]
pub enum Scalar {
    Const(i64),
    /// An `i32`.
    Value(Node),
}

pub fn as_scalar(graph: &Graph, vector: Node) -> Option<Scalar> {
    let ty = graph.ty(vector);
    match graph.op(vector) {
        _ if ty.lane_bits() > 32 => None,
        Op::Splat => match graph.as_unsigned(vector) {
            Some(bits) => Some(Scalar::Const(bits as i64)),
            None => Some(Scalar::Value(graph.arg(vector, 0))).filter(|_| graph.operand_ty(vector) == Ty::I32),
        },
        Op::Target(FLOAT_SPLAT, _) => Some(Scalar::Value(graph.arg(vector, 0))),
        _ => None,
    }
}

impl Scalar {
    pub fn node(self, dag: &mut Dag) -> Node {
        match self {
            Scalar::Const(bits) => imm(dag, bits),
            Scalar::Value(node) => node,
        }
    }
}

/// The bits of a scalar of at most 32 bits, in the low part of an `i32`.
pub fn word_of(dag: &mut Dag, scalar: Node) -> Node {
    let ty = dag.ty(scalar);
    match dag.as_const(scalar) {
        Some(bits) => imm(dag, bits),
        None if ty == Ty::F16 && dag.has_legal_types() => dag.machine(op::VMOV_RS, Ty::I32, &[scalar]),
        None => {
            let bits = dag.bitcast(scalar, ty.as_int());
            dag.resize(bits, Ty::I32, Extend::Any)
        }
    }
}

/// The reverse of [`word_of`].
pub fn from_word(dag: &mut Dag, word: Node, ty: Ty) -> Node {
    if ty == Ty::F16 && dag.has_legal_types() {
        return dag.machine(op::VMOV_SR, ty, &[word]);
    }
    let bits = dag.resize(word, ty.as_int(), Extend::Any);
    dag.bitcast(bits, ty)
}

/// `value` without the reinterpretations around it.
pub fn register_of(graph: &Graph, mut value: Node) -> Node {
    let keeps_bits = |node| match graph.op(node) {
        Op::Reinterpret => true,
        Op::Bitcast => graph.ty(node).lane_bits() == graph.operand_ty(node).lane_bits(),
        _ => false,
    };
    while keeps_bits(value) && graph.operand_ty(value).is_vector() {
        value = graph.arg(value, 0);
    }
    value
}

/// Reverses the order of the parts of `part_bits` within each group of `group_bits`.
pub fn reversal(group_bits: u32, part_bits: u32) -> Option<Opcode> {
    match group_bits {
        16 => op::MVE_VREV16.get(part_bits),
        32 => op::MVE_VREV32.get(part_bits),
        64 => op::MVE_VREV64.get(part_bits),
        _ => None,
    }
}

/// A bitcast between two vectors that each fill a register.
pub fn bitcast_in_register(dag: &mut Dag, value: Node, ty: Ty) -> Node {
    let (from, to) = (dag.ty(value).lane_bits(), ty.lane_bits());
    match reversal(from.max(to), from.min(to)).filter(|_| dag.is_big_endian) {
        Some(opcode) => row(dag, opcode, ty, &[value]),
        None => dag.reinterpret(value, ty),
    }
}
