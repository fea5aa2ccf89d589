//! Instruction selection for scalable types.

/// Emits a row and gives its result. An input that is a node stands for its register.
macro_rules! emit {
    ($s:expr, $opcode:expr $(, $input:expr)* $(,)?) => {{
        let opcode = $opcode;
        let inputs = [$({
            let input = $input;
            $crate::sve::select::Input::operand(input, $s)
        }),*];
        $s.value(opcode, &inputs)
    }};
}

mod arithmetic;

mod lanes;
mod masks;
mod memory;
mod scalars;
mod widening;

pub use masks::condition;
use sieve_dag::{Node, Op};
use sieve_isa::{Operand, VReg};
use sieve_select::Selector;

use super::{ALL, Own};
use crate::{Subtarget, op};

pub fn select(t: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let (op, ty) = (s.op(node), s.ty(node));
    match Own::of(op) {
        Some(Own::Access(access)) => memory::special(s, node, access),
        Some(Own::Loose(opcode)) => Some(arithmetic::loose(s, node, opcode)),
        _ if op.mem().is_some() => memory::select(s, node),
        _ if ty.is_mask() => masks::select(s, node),
        _ if !ty.is_vector() => scalars::select(s, node),
        _ if op.is_lanewise() || matches!(op, Op::Dot(..)) => arithmetic::select(t, s, node),
        _ => lanes::select(t, s, node),
    }
}

trait Input {
    fn operand(self, s: &mut Selector) -> Operand;
}

impl Input for Node {
    fn operand(self, s: &mut Selector) -> Operand {
        s.reg(self).into()
    }
}

macro_rules! plain_inputs {
    ($($type:ty)*) => {$(
        impl Input for $type {
            fn operand(self, _: &mut Selector) -> Operand {
                self.into()
            }
        }
    )*};
}

plain_inputs!(VReg Operand i64 u32 i32);

/// A predicate with every bit set, which governs lanes of any size.
fn everything(s: &mut Selector) -> VReg {
    every_lane(s, 8)
}

/// A clean mask of all the lanes of this width.
fn every_lane(s: &mut Selector, bits: u32) -> VReg {
    emit!(s, op::PTRUE.of(bits), ALL)
}

/// `VScale(factor)`, or a constant that equals one because `vscale` is known.
fn as_vscale(s: &Selector, node: Node) -> Option<i64> {
    match s.op(node) {
        Op::VScale(factor) => Some(factor),
        Op::Const(value) => {
            s.dag.vscale.exact().map(i64::from).filter(|vscale| value % vscale == 0).map(|vscale| value / vscale)
        }
        _ => None,
    }
}

/// Whether the immediate fits the last operand of the row.
fn fits(opcode: sieve_isa::Opcode, value: i64) -> bool {
    crate::TABLE.accepts(opcode, crate::TABLE.operands(opcode).len() - 1, value)
}
