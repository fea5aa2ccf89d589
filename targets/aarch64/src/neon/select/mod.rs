//! Instruction selection for fixed vectors. A register is asked for only once a match is certain.

mod arithmetic;
mod constant;
mod float;
mod lanes;
mod narrowing;

pub use arithmetic::expand_bit_select;
pub use lanes::select_from_lane;
use sieve_dag::{Node, Op, Ty};
use sieve_isa::{Family, Operand, VReg};
use sieve_select::Selector;
use smallvec::SmallVec;

use super::arranged;
use crate::Subtarget;

type Operands = SmallVec<[Operand; 6]>;

pub fn select(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    use Op::*;
    match s.op(node) {
        Splat | BuildVector if s.is_constant(node) => constant::select(target, s, node),
        Splat | ExtractLane | InsertLane | Concat | ExtractSubvector(_) => lanes::select(s, node),
        Load(_) | Store(_) | LoadInterleaved(..) | StoreInterleaved(..) => lanes::access(target, s, node),
        Trunc | TruncSat(_) | FTrunc | Narrow => narrowing::select(s, node),
        Select if s.operand_ty(node).is_vector() => arithmetic::select_bits(s, node),
        Select | Bitcast => None,
        _ if s.ty(node).is_float() || s.operand_ty(node).is_float() => float::select(s, node),
        _ => arithmetic::select(target, s, node),
    }
}

/// The row of `family` that suits the arrangement of `key`, with these nodes' registers and then these immediates.
fn emit(s: &mut Selector, family: Family, key: Ty, registers: &[Node], immediates: &[i64]) -> Option<VReg> {
    let opcode = arranged(family, key)?;
    let mut operands: Operands = registers.iter().map(|&node| s.reg(node).into()).collect();
    operands.extend(immediates.iter().map(|&immediate| Operand::Imm(immediate)));
    Some(s.value(opcode, &operands))
}

/// The row of `family` that takes the node's own operands.
fn plain(s: &mut Selector, node: Node, family: Family) -> Option<VReg> {
    emit(s, family, s.ty(node), &s.arg_list(node), &[])
}

/// The operands of a `Machine` node, after `leading`, as those of `opcode`.
fn row_operands(s: &mut Selector, node: Node, opcode: sieve_isa::Opcode, leading: Operand) -> Operands {
    let specs = &crate::TABLE.operands(opcode)[2..];
    let rest = s.arg_list(node).into_iter().zip(specs).map(|(arg, spec)| match (spec.register, s.as_const(arg)) {
        (None, Some(immediate)) => Operand::Imm(immediate),
        _ => s.reg(arg).into(),
    });
    [leading].into_iter().chain(rest).collect()
}
