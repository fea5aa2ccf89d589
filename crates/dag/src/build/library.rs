//! Functions of the C library that are worth building in line.

use sieve_ir::{self as ir, Align, AttrFlags, Opcode};
use sieve_machine::Goal;

use super::Builder;
use crate::{Extend, FCond, Op, Ty};

impl Builder<'_, '_> {
    /// Builds a call in line if its callee and arguments allow. Returns whether it did.
    pub(super) fn known_function(&mut self, inst: ir::Inst, global: ir::Global) -> bool {
        let data = &self.module[global];
        let build = match &*data.name {
            b"bcmp" => Self::compare_memory,
            b"memcmp" if self.goal().optimises() && self.is_only_tested(inst) => Self::compare_memory,
            b"sqrt" | b"sqrtf" => Self::square_root,
            _ => return false,
        };
        let is_banned = |key: &[u8]| key == b"no-builtins" || key.strip_prefix(b"no-builtin-") == Some(&data.name);
        let is_builtin = self.body.call(inst).is_some_and(|call| {
            !self.module.call_flags(call).intersects(AttrFlags::NO_BUILTIN | AttrFlags::STRICT_FP)
                && call.tail != ir::TailKind::MustTail
        });
        self.goal().optimises()
            && data.is_declaration()
            && is_builtin
            && !self.own_attrs().strings().any(|(key, _)| is_banned(key))
            && build(self, inst).is_some()
    }

    /// Whether all that matters about the result of `inst` is whether it is zero.
    fn is_only_tested(&mut self, inst: ir::Inst) -> bool {
        let body = self.body;
        let is_test = |user: ir::Inst| {
            body[user].int_predicate().is_some_and(|it| it.is_equality())
                && body.as_int(body.operand(user, 1)).is_some_and(|it| it.is_zero())
        };
        let others = || body.all_insts().filter(|&user| !is_test(user)).flat_map(|user| body.operands(user));
        !self
            .fully_used
            .get_or_insert_with(|| others().filter_map(|&value| body.defined_by(value, Opcode::Call)).collect())
            .contains(&inst)
            && body[inst].opcode == Opcode::Call
    }

    fn compare_memory(&mut self, inst: ir::Inst) -> Option<()> {
        let (&[one, other, length], result) = (self.body.args(inst), self.lower(self.body[inst].ty)) else {
            return None;
        };
        let is_well_typed =
            result.is_scalar_int() && self.body.type_of(one).is_ptr() && self.body.type_of(other).is_ptr();
        let length = self.body.as_int(length)?.to_u64().filter(|_| is_well_typed)?;
        let places = [one, other].map(|pointer| self.place(pointer, Ty::I8, Align::BYTE));
        let differs = self.compare_bytes(places, length)?;
        let differs = self.resize(differs, result, Extend::Zero);
        self.define(inst, differs);
        Some(())
    }

    /// The instruction gives the result. The library is called only for a NaN, so that it can set `errno`.
    fn square_root(&mut self, inst: ir::Inst) -> Option<()> {
        let (&[operand], ty) = (self.body.args(inst), self.lower(self.body[inst].ty)) else { return None };
        let name = [(Ty::F32, "sqrtf"), (Ty::F64, "sqrt")].into_iter().find(|&(own, _)| own == ty)?.1;
        let is_own_type = self.body.type_of(operand) == self.body[inst].ty
            && *self.module[self.body.call(inst)?.global()?].name == *name.as_bytes();
        (is_own_type && self.goal() == Goal::Speed && self.is_legal(Op::FSqrt, ty)).then_some(())?;
        let operand = self.value(operand);
        let root = self.unary(Op::FSqrt, operand);
        let is_number = self.fcmp(FCond::Ord, root, root);
        let [done, slow] = self.fork(is_number, 1.0 - super::branch::RARE);
        self.switch_to(slow);
        let library = self.call_runtime(name, &[operand], ty);
        self.jump(done);
        self.switch_to(done);
        let result = self.phi_of(done, &[root, library]);
        self.define(inst, result);
        Some(())
    }
}
