//! Instruction selection for scalars.
//!
//! It makes 32-bit encodings that leave the flags alone wherever there is a choice. So the allocator may put a copy or a
//! constant anywhere, and `passes::narrow` later takes the short encodings that the flags and registers allow.

/// Emits a row from its inputs, which may be nodes, and gives its first result.
macro_rules! make {
    ($thumb:expr, $opcode:expr $(, $input:expr)* $(,)?) => {{
        let (opcode, inputs) = ($opcode, [$(crate::select::Input::from($input)),*]);
        $thumb.make_all(opcode, &inputs)[0]
    }};
}

/// The same, giving all of its results, if there are any.
macro_rules! make_all {
    ($thumb:expr, $opcode:expr $(, $input:expr)* $(,)?) => {{
        let (opcode, inputs) = ($opcode, [$(crate::select::Input::from($input)),*]);
        $thumb.make_all(opcode, &inputs)
    }};
}

mod bits;
mod choice;
mod compare;
mod constant;
mod float;
mod integer;
mod memory;
mod wide;

use std::ops::{Deref, DerefMut};

use sieve_dag::{Node, Op};
use sieve_isa::{Opcode, Operand, Symbol, Traits, VReg, operands};
use sieve_select::{Select, Selector};
use smallvec::SmallVec;

use crate::registers::{PC, SP};
use crate::{Arm, class, feature, mve, op};

/// An operand, or a node that is to be in a register.
#[derive(Clone, Copy)]
enum Input {
    Node(Node),
    Operand(Operand),
}

impl From<Node> for Input {
    fn from(node: Node) -> Input {
        Input::Node(node)
    }
}

macro_rules! inputs_from {
    ($($from:ty),*) => {$(
        impl From<$from> for Input {
            fn from(operand: $from) -> Input {
                Input::Operand(operand.into())
            }
        }
    )*};
}

inputs_from!(Operand, VReg, sieve_isa::PhysReg, sieve_isa::Slot, Symbol, sieve_select::Cc, i64, i32, u32, u8);

/// Dereferences to the shared [`Selector`].
struct Thumb<'s, 'a, 'dag> {
    arm: &'s Arm,
    selector: &'s mut Selector<'a, 'dag>,
}

impl<'a, 'dag> Deref for Thumb<'_, 'a, 'dag> {
    type Target = Selector<'a, 'dag>;

    fn deref(&self) -> &Self::Target {
        self.selector
    }
}

impl DerefMut for Thumb<'_, '_, '_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.selector
    }
}

impl Select for Arm {
    fn select(&self, selector: &mut Selector, node: Node) -> Option<VReg> {
        if mve::owns(selector, node) { mve::select(selector, node) } else { Thumb { arm: self, selector }.select(node) }
    }

    fn call(&self, selector: &mut Selector, callee: Node, is_tail: bool) -> (Opcode, Operand) {
        match selector.op(callee) {
            Op::Symbol(symbol @ (Symbol::Global(_) | Symbol::Runtime(_)), 0) if !self.has(feature::LONG_CALLS) => {
                (if is_tail { op::B } else { op::BL }, symbol.into())
            }
            _ => (if is_tail { op::BX_TAIL } else { op::BLX }, selector.reg(callee).into()),
        }
    }

    fn return_opcode(&self) -> Opcode {
        op::RETURN
    }
}

impl Thumb<'_, '_, '_> {
    fn operand(&mut self, input: Input) -> Operand {
        match input {
            Input::Node(node) => self.reg(node).into(),
            Input::Operand(operand) => operand,
        }
    }

    fn make_all(&mut self, opcode: Opcode, inputs: &[Input]) -> SmallVec<[VReg; 4]> {
        let operands: SmallVec<[Operand; 8]> = inputs.iter().map(|&input| self.operand(input)).collect();
        self.values(opcode, &operands)
    }

    /// The bits of an integer constant.
    fn as_word(&self, node: Node) -> Option<u32> {
        self.as_const(node).map(|value| value as u32)
    }

    fn select(&mut self, node: Node) -> Option<VReg> {
        use Op::*;
        match self.op(node) {
            Const(bits) => Some(self.constant(self.ty(node), bits)),
            Symbol(symbol, addend) => Some(self.symbol_address(symbol, addend)),
            Slot(slot) => Some(make!(self, op::SLOT_ADDRESS, slot, 0)),
            Select => Some(self.choose(node)),
            Cmp(_) | FCmp(_) | WideCmp(_) | Overflows(..) => Some(self.truth(node)),
            WideAdd | WideSub | WideMul(_) | WideShl | WideShr(_) => {
                let words = self.wide(node);
                self.define_results(node, &words)
            }
            Load(_) | Store(_) | AtomicRmw(..) | CompareExchange(_) | Fence(_) => self.memory(node),
            StackAlloc(_) | StackSave | StackRestore => self.stack(node),
            Branch | JumpTable(_) | IndirectJump => {
                self.terminator(node);
                None
            }
            _ if self.ty(node).is_float() || self.operand_ty(node).is_float() => self.float(node),
            _ => self.integer(node),
        }
    }

    fn terminator(&mut self, node: Node) {
        let operand = self.arg(node, 0);
        match self.op(node) {
            Op::Branch => {
                let (cc, taken, otherwise) = (self.test(operand), self.successor(0), self.successor(1));
                self.emit(op::BCC_N, &operands![cc, taken]);
                self.jump(otherwise);
            }
            Op::JumpTable(table) => {
                let (index, table) = (self.reg(operand), Symbol::JumpTable(table));
                let base = if self.arm.has(feature::EXECUTE_ONLY) {
                    make!(self, op::MOV32, table).into()
                } else {
                    Operand::from(PC)
                };
                self.emit(op::TBB, &operands![base, index, table]);
            }
            _ => drop(make_all!(self, op::MOV_PC, operand)),
        }
    }

    fn stack(&mut self, node: Node) -> Option<VReg> {
        let op = self.op(node);
        if op == Op::StackRestore {
            let [value] = self.regs(node);
            self.set_stack_pointer(value);
            return None;
        }
        let top = make!(self, op::MOV_R_N, SP);
        self.last_inst().traits |= Traits::SIDE_EFFECTS;
        let Op::StackAlloc(align_log2) = op else { return Some(top) };
        // The new object takes over the old room for outgoing arguments, which moves below it.
        let outgoing = self.function().frame.outgoing_bytes().next_multiple_of(8) as i32;
        let end = self.add_constant(top, outgoing);
        let mut object = make!(self, op::SUB_RR, end, self.arg(node, 0));
        if align_log2 > 3 {
            object = make!(self, op::BFC, object, 0, align_log2.min(31));
        }
        let bottom = self.add_constant(object, -outgoing);
        self.set_stack_pointer(bottom);
        Some(object)
    }

    fn set_stack_pointer(&mut self, value: VReg) {
        debug_assert_eq!(self.class(value), class::R);
        self.emit(op::MOV_R_N, &operands![SP, value]).traits |= Traits::SIDE_EFFECTS;
    }
}
