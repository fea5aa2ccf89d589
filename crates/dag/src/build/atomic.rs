//! Atomic accesses: nodes for what the target selects, compare-exchange loops for other operations, and libatomic for
//! what is too wide or misaligned.

use sieve_ir::{self as ir, AtomicOp, Opcode};

use super::Builder;
use super::memory::lower_ordering;
use crate::{Cond, Mem, Nans, Node, Op, Ordering, Rmw, Sign, Ty};

fn native(op: AtomicOp) -> Option<Rmw> {
    Some(match op {
        AtomicOp::Xchg => Rmw::Exchange,
        AtomicOp::Add => Rmw::Add,
        AtomicOp::Sub => Rmw::Sub,
        AtomicOp::And => Rmw::And,
        AtomicOp::Nand => Rmw::Nand,
        AtomicOp::Or => Rmw::Or,
        AtomicOp::Xor => Rmw::Xor,
        AtomicOp::Max => Rmw::Max(Sign::Signed),
        AtomicOp::Min => Rmw::Min(Sign::Signed),
        AtomicOp::UMax => Rmw::Max(Sign::Unsigned),
        AtomicOp::UMin => Rmw::Min(Sign::Unsigned),
        _ => return None,
    })
}

impl Builder<'_, '_> {
    pub(super) fn atomic(&mut self, inst: ir::Inst, opcode: Opcode, access: ir::Access) {
        let ordering = lower_ordering(
            if opcode == Opcode::CmpXchg { access.ordering.join(access.failure) } else { access.ordering },
            false,
        );
        if opcode == Opcode::Fence {
            // A fence against signal handlers only has to keep the compiler from moving accesses.
            return if access.single_thread {
                self.compiler_barrier()
            } else {
                _ = self.node(Op::Fence(ordering), Ty::NONE, &[])
            };
        }
        let operands = self.body.operands(inst);
        let address = self.value(operands[usize::from(opcode == Opcode::Store)]);
        let value = (opcode != Opcode::Load).then(|| self.value(operands[usize::from(opcode != Opcode::Store)]));
        let ty = value.map_or(self.lower(self.body[inst].ty), |value| self.ty(value));
        if ty.is_scalable() || ty.min_bits() < 8 || !ty.min_bits().is_power_of_two() {
            return self.refuse(format!("an atomic access to `{ty}`"));
        }
        let mem = Mem { ordering, ..Mem::new(Ty::int(ty.min_bits()), access.align.log2() as u8) };
        let bits = value.map(|value| self.bitcast(value, mem.ty));
        let old = match (opcode, bits) {
            (_, None) => self.atomic_load(mem, address),
            (Opcode::Store, Some(bits)) if self.is_lock_free(mem) => {
                self.store(mem, bits, address);
                return;
            }
            (Opcode::Store, Some(bits)) => {
                let source = self.in_temporary(bits).1;
                self.call_libatomic("__atomic_store", mem, &[address, source], Ty::NONE);
                return;
            }
            (Opcode::CmpXchg, Some(expected)) => {
                let new = self.value(operands[2]);
                let old = self.compare_exchange(mem, expected, new, address);
                let succeeded = self.cmp(Cond::Eq, old, expected);
                return self.define_flat(inst, &[old, succeeded]);
            }
            (_, Some(bits)) => match native(access.op)
                .filter(|_| self.is_lock_free(mem) && mem.ty.min_bits() <= self.pointer.min_bits())
            {
                Some(rmw) => self.node(Op::AtomicRmw(rmw, mem), mem.ty, &[bits, address]),
                None => self.update_in_loop(mem, address, access.op, value.unwrap_or(bits)),
            },
        };
        let old = self.bitcast(old, ty);
        self.define(inst, old);
    }

    fn is_lock_free(&self, mem: Mem) -> bool {
        mem.ty.min_bits() <= self.target.max_atomic_bits() && 8u64 << mem.align_log2 >= mem.ty.min_bits().into()
    }

    fn in_temporary(&mut self, value: Node) -> (Mem, Node) {
        let (mem, address) = self.dag.temporary(self.ty(value));
        self.store(mem, value, address);
        (mem, address)
    }

    /// Calls one of the functions that take a size, pointers and C's number for the ordering.
    fn call_libatomic(&mut self, name: &'static str, mem: Mem, pointers: &[Node], result: Ty) -> Node {
        let number = |ordering| match ordering {
            Ordering::Acquire => 2,
            Ordering::Release => 3,
            Ordering::AcquireRelease => 4,
            Ordering::Sequential => 5,
            _ => 0,
        };
        let mut args = vec![self.index(mem.ty.size().fixed)];
        args.extend_from_slice(pointers);
        args.push(self.constant(Ty::I32, number(mem.ordering)));
        if result != Ty::NONE {
            let on_failure = match mem.ordering {
                Ordering::Release => Ordering::Relaxed,
                Ordering::AcquireRelease => Ordering::Acquire,
                other => other,
            };
            args.push(self.constant(Ty::I32, number(on_failure)));
        }
        self.call_runtime(name, &args, result)
    }

    fn atomic_load(&mut self, mem: Mem, address: Node) -> Node {
        if self.is_lock_free(mem) {
            return self.load(mem, address);
        }
        let (local, result) = self.temporary(mem.ty);
        self.call_libatomic("__atomic_load", mem, &[address, result], Ty::NONE);
        self.load(local, result)
    }

    fn compare_exchange(&mut self, mem: Mem, expected: Node, new: Node, address: Node) -> Node {
        if self.is_lock_free(mem) {
            return self.node(Op::CompareExchange(mem), mem.ty, &[expected, new, address]);
        }
        let ((local, found), (_, new)) = (self.in_temporary(expected), self.in_temporary(new));
        self.call_libatomic("__atomic_compare_exchange", mem, &[address, found, new], Ty::I32);
        self.load(local, found)
    }

    /// The first guess at the old value is a plain load: if that tears, the exchange fails and corrects it.
    fn update_in_loop(&mut self, mem: Mem, address: Node, op: AtomicOp, operand: Node) -> Node {
        let guess = self.load(Mem { ordering: Ordering::Volatile, ..mem }, address);
        let mut found = guess;
        self.repeat(guess, |builder, expected| {
            let old = builder.dag.bitcast(expected, builder.ty(operand));
            let new = builder.updated(op, old, operand);
            let new = builder.bitcast(new, mem.ty);
            found = builder.compare_exchange(mem, expected, new, address);
            (found, builder.cmp(Cond::Ne, found, expected))
        });
        found
    }

    fn updated(&mut self, op: AtomicOp, old: Node, operand: Node) -> Node {
        let simple = match (native(op), op) {
            (Some(Rmw::Exchange), _) => return operand,
            (Some(Rmw::Add), _) => Op::Add,
            (Some(Rmw::Sub), _) | (_, AtomicOp::USubCond) => Op::Sub,
            (Some(Rmw::And | Rmw::Nand), _) => Op::And,
            (Some(Rmw::Or), _) => Op::Or,
            (Some(Rmw::Xor), _) => Op::Xor,
            (Some(Rmw::Min(sign)), _) => Op::Min(sign),
            (Some(Rmw::Max(sign)), _) => Op::Max(sign),
            (_, AtomicOp::FAdd) => Op::FAdd,
            (_, AtomicOp::FSub) => Op::FSub,
            (_, AtomicOp::FMax) => Op::FMax(Nans::Ignore),
            (_, AtomicOp::FMin) => Op::FMin(Nans::Ignore),
            (_, AtomicOp::FMaximum) => Op::FMax(Nans::Propagate),
            (_, AtomicOp::FMinimum) => Op::FMin(Nans::Propagate),
            (_, AtomicOp::USubSat) => Op::SubSat(Sign::Unsigned),
            (_, AtomicOp::UIncWrap) => {
                let (wraps, next, zero) =
                    (self.cmp(Cond::Uge, old, operand), self.add_imm(old, 1), self.dag.constant(self.ty(old), 0));
                return self.select(wraps, zero, next);
            }
            _ => {
                // Zero less one is the greatest value, so one comparison covers both reasons to wrap.
                let next = self.add_imm(old, -1);
                let wraps = self.cmp(Cond::Uge, next, operand);
                return self.select(wraps, operand, next);
            }
        };
        let result = self.binary(simple, old, operand);
        match op {
            AtomicOp::Nand => self.not(result),
            AtomicOp::USubCond => {
                let fits = self.cmp(Cond::Uge, old, operand);
                self.select(fits, result, old)
            }
            _ => result,
        }
    }
}
