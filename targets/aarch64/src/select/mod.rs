//! Instruction selection for scalars.
//!
//! Matching looks at nodes only. A register is asked for once a match is certain, since asking makes its node needed.

mod arithmetic;
mod bitfield;
mod choice;
mod condition;
mod float;
mod memory;
mod operand;
mod symbol;

use sieve_dag::{Node, Op, Ordering};
use sieve_isa::{Opcode, Operand, PhysReg, Symbol, Traits, VReg, operands};
use sieve_machine::Extent;
use sieve_select::{Select, Selector};

pub use self::condition::condition;
pub use self::float::as_double;
pub use self::memory::{base, load_vector, store_vector};
pub use self::operand::{constant, extension_code, reg_or_zero};
pub use self::symbol::needs_descriptor;
use crate::frame::Attributes;
use crate::lowering::Part;
use crate::registers::{SP, x};
use crate::{Subtarget, atomic, neon, op, scalar, sve};

const BARRIER_INNER: i64 = 11;
const BARRIER_INNER_LOADS: i64 = 9;

impl Select for Subtarget {
    fn select(&self, s: &mut Selector, node: Node) -> Option<VReg> {
        match Part::of(s, node) {
            Part::Scalar => neon::select_from_lane(s, node).unwrap_or_else(|| select_scalar(self, s, node)),
            Part::Sve => sve::select(self, s, node),
            Part::Neon => {
                let emitted = s.emitted();
                let value = neon::select(self, s, node);
                let is_shared = matches!(s.op(node), Op::Load(_) | Op::Store(_) | Op::Bitcast | Op::Select);
                if value.is_none() && s.emitted() == emitted && is_shared {
                    select_scalar(self, s, node)
                } else {
                    value
                }
            }
        }
    }

    fn call(&self, s: &mut Selector, callee: Node, is_tail: bool) -> (Opcode, Operand) {
        if let Op::Symbol(symbol @ (Symbol::Global(_) | Symbol::Runtime(_)), 0) = s.op(callee)
            && !symbol::is_bound_eagerly(&s.dag.context, symbol)
        {
            return (if is_tail { op::TAIL_B } else { op::BL }, symbol.into());
        }
        let address = s.reg(callee);
        if !is_tail {
            return (op::BLR, address.into());
        }
        // `bti c` accepts a branch only through x16 or x17, and the epilogue must not restore the register.
        let needs_x17 =
            Attributes::of(&s.dag.context).marks_targets || !s.function().may_clobber.of(Extent::Low).contains(x(9));
        let mut operand = Operand::from(address);
        if let Some(register) = operand.as_reg_mut().filter(|_| needs_x17) {
            register.reg = Some(x(17));
        }
        (op::TAIL_BR, operand)
    }

    fn return_opcode(&self) -> Opcode {
        op::RET
    }
}

fn select_scalar(target: &Subtarget, s: &mut Selector, node: Node) -> Option<VReg> {
    let ty = s.ty(node);
    match s.op(node) {
        Op::Const(value) if ty.is_int() => Some(constant(s, ty.lane_bits(), value)),
        Op::Symbol(symbol, addend) => Some(symbol::address(s, symbol, addend)),
        Op::Slot(slot) => Some(s.value(op::ADD_RI_X, &operands![slot, 0])),
        Op::Load(mem) => memory::load(target, s, node, mem),
        Op::Store(mem) => memory::store(s, node, mem),
        Op::AtomicRmw(..) | Op::CompareExchange(_) => atomic::select(target, s, node),
        Op::Target(scalar::ATOMIC_PAIR, how) => atomic::select_pair(s, node, how),
        Op::ThreadLocal(index) => Some(symbol::thread_local(s, index)),
        Op::Target(scalar::THREAD_LOCAL, index) => Some(symbol::thread_local(s, index as u32)),
        Op::Target(scalar::READ_REGISTER, unit) => Some(read_register(s, PhysReg(unit as u8))),
        Op::StackSave => Some(read_register(s, SP)),
        Op::StackAlloc(align_log2) => Some(allocate(s, node, align_log2)),
        Op::Select => choice::select(target, s, node),
        Op::Cmp(_) | Op::FCmp(_) | Op::WideCmp(_) | Op::Overflows(..) => Some(choice::truth_value(target, s, node)),
        Op::Branch | Op::JumpTable(_) | Op::IndirectJump | Op::Fence(_) | Op::StackRestore | Op::Target(..) => {
            select_effect(target, s, node);
            None
        }
        _ if ty.is_float() || ty.is_vector() || !s.operand_ty(node).is_scalar_int() => float::select(target, s, node),
        _ => arithmetic::select(target, s, node),
    }
}

fn select_effect(target: &Subtarget, s: &mut Selector, node: Node) {
    match s.op(node) {
        Op::Branch => condition::branch(target, s, s.arg(node, 0)),
        Op::JumpTable(table) => {
            let (symbol, [index]) = (Symbol::JumpTable(table), s.regs(node));
            let start = s.value(op::MOV_ADDRESS, &operands![symbol]);
            let address = s.value(op::TABLE_TARGET, &operands![start, index, symbol]);
            s.emit(op::BR, &operands![address, symbol]);
        }
        Op::IndirectJump => {
            let [address] = s.regs(node);
            s.emit(op::BR, &operands![address]);
        }
        Op::Fence(ordering) => {
            s.emit(
                op::DMB,
                &operands![if ordering == Ordering::Acquire { BARRIER_INNER_LOADS } else { BARRIER_INNER }],
            );
        }
        Op::StackRestore => write_register(s, SP, node),
        Op::Target(scalar::WRITE_REGISTER, unit) => write_register(s, PhysReg(unit as u8), node),
        _ => drop(s.cannot_select(node)),
    }
}

fn read_register(s: &mut Selector, reg: PhysReg) -> VReg {
    let value = s.value(if reg == SP { op::MOV_FROM_SP } else { op::MOV_RR_X }, &operands![reg]);
    s.last_inst().traits = Traits::SIDE_EFFECTS;
    value
}

fn write_register(s: &mut Selector, reg: PhysReg, node: Node) {
    let [value] = s.regs(node);
    s.emit(if reg == SP { op::MOV_TO_SP } else { op::MOV_RR_X }, &operands![reg, value]).traits = Traits::SIDE_EFFECTS;
}

/// The new object takes the place of the outgoing arguments, which move down below it.
fn allocate(s: &mut Selector, node: Node, align_log2: u8) -> VReg {
    let outgoing = i64::from(s.function().frame.outgoing_bytes().next_multiple_of(16));
    let [bytes] = s.regs(node);
    let stack = read_register(s, SP);
    let end = operand::add_constant(s, 64, stack, outgoing);
    let mut object = s.value(op::SUB_RR_X, &operands![end, bytes]);
    if align_log2 > 4 {
        object = s.value(op::AND_RI_X, &operands![object, -1_i64 << align_log2]);
    }
    let stack = operand::add_constant(s, 64, object, -outgoing);
    match Attributes::of(&s.dag.context).probe_interval {
        Some(page) => s.emit(op::PROBE_DOWN_TO, &operands![stack, page]),
        None => s.emit(op::MOV_TO_SP, &operands![SP, stack]),
    };
    object
}
