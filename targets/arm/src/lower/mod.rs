//! What the DAG needs to know about Thumb. Whatever involves a vector is passed on to [`mve`].

mod abi;
mod asm;
mod intrinsics;
mod operations;
mod rules;
mod runtime;

use std::borrow::Cow;

use sieve_dag::{
    AddressMode, AsmConstraint, Assignment, Dag, IntrinsicCall, Lowering, Node, Nodes, Op, Rule, Signature,
    TargetIntrinsic, Ty, TypeAction,
};
use sieve_ir::{CallConv, Size};
use sieve_isa::{PhysReg, RegClass, RegSet};
use sieve_machine::{Context, Goal};

use crate::registers::r;
use crate::{Arm, class, feature, mve};

impl Arm {
    /// Whether values of a scalar floating-point type are kept in floating-point registers.
    fn holds_float(&self, ty: Ty) -> bool {
        match ty {
            Ty::F16 => self.has(feature::FPREGS | feature::FP16),
            Ty::F32 => self.has(feature::FPREGS),
            Ty::F64 => self.has(feature::VFP2),
            _ => false,
        }
    }
}

fn is_vector_access(access: Op) -> bool {
    access.mem().is_some_and(|mem| mem.ty.is_vector())
}

impl Lowering for Arm {
    fn type_action(&self, ty: Ty) -> TypeAction {
        match ty.lane_bits() {
            _ if ty.is_vector() => mve::type_action(self, ty),
            _ if self.holds_float(ty) => TypeAction::Legal,
            _ if ty.is_float() => TypeAction::Soften,
            32 => TypeAction::Legal,
            bits if bits > 32 && bits.is_power_of_two() => TypeAction::Split,
            bits => TypeAction::Promote(Ty::int(bits.next_power_of_two().max(32))),
        }
    }

    fn class_of(&self, ty: Ty) -> RegClass {
        match ty {
            _ if ty.is_vector() => mve::class_of(ty),
            Ty::F64 => class::D,
            _ if ty.is_float() => class::S,
            _ => class::R,
        }
    }

    fn truth_ty(&self, ty: Ty) -> Ty {
        if ty.is_vector() { ty.as_mask() } else { Ty::I32 }
    }

    fn stack_align_log2(&self) -> u8 {
        3
    }

    fn supports(&self, op: Op, result: Ty, operand: Ty) -> bool {
        if result.is_vector() || operand.is_vector() || is_vector_access(op) {
            return mve::supports(self, op, result, operand);
        }
        operations::supports(self, op, result, operand)
    }

    fn lower(&self, dag: &mut Dag, node: Node) -> Option<Node> {
        if mve::owns(dag, node) { mve::lower(dag, node) } else { operations::lower(self, dag, node) }
    }

    fn lower_illegal(&self, dag: &mut Dag, node: Node) -> Option<Node> {
        if mve::owns(dag, node) { mve::lower_illegal(dag, node) } else { operations::lower_illegal(self, dag, node) }
    }

    fn rules(&self, op: Op, ty: Ty) -> &'static [Rule] {
        match mve::rules(self, op, ty) {
            [] => rules::scalar_rules(self, op, ty),
            vector_rules => vector_rules,
        }
    }

    fn prepare(&self, dag: &mut Dag) {
        mve::prepare(self, dag);
    }

    fn finish(&self, dag: &mut Dag) {
        mve::finish(dag);
    }

    fn supports_address(&self, access: Op, mode: AddressMode) -> bool {
        if is_vector_access(access) {
            return mve::supports_address(self, access, mode);
        }
        let (Op::Load(mem) | Op::Store(mem), Some(offset)) = (access, mode.offset.as_fixed()) else {
            return mode == AddressMode::default();
        };
        match mem.ty {
            Ty::F16 if self.holds_float(Ty::F16) => mode.scale == 0 && offset % 2 == 0 && offset.abs() <= 510,
            ty if self.holds_float(ty) || ty.lane_bits() > 32 => {
                mode.scale == 0 && offset % 4 == 0 && offset.abs() <= 1016
            }
            _ if mode.scale == 0 => (-255..4096).contains(&offset),
            _ => offset == 0 && matches!(mode.scale, 1 | 2 | 4 | 8),
        }
    }

    fn supports_post_increment(&self, access: Op, step: Size) -> bool {
        if is_vector_access(access) {
            return mve::supports_post_increment(self, access, step);
        }
        let (Op::Load(mem) | Op::Store(mem), Some(step)) = (access, step.as_fixed()) else { return false };
        match mem.ty {
            ty if self.holds_float(ty) => ty != Ty::F16 && Size::fixed(step) == ty.size(),
            _ => mem.is_simple() && step.abs() <= 255,
        }
    }

    fn block_move(&self, dag: &Dag, align_log2: u8) -> (&'static [Ty], u32) {
        const TYPES: [Ty; 4] = [Ty::I8.by(16), Ty::I32, Ty::I16, Ty::I8];
        let widest = match align_log2 {
            _ if self.has(feature::MVE) && dag.goal().optimises() && !dag.has_legal_types() => 0,
            0 | 1 if self.has(feature::STRICT_ALIGN) => 3 - usize::from(align_log2),
            _ => 1,
        };
        if widest == 0 && align_log2 < 2 && self.has(feature::STRICT_ALIGN) {
            return (const { &[TYPES[0], Ty::I8] }, 6);
        }
        let limit = match dag.goal() {
            Goal::Speed => 8,
            Goal::MinSize => 2,
            _ => 4,
        };
        (&TYPES[widest..], limit)
    }

    /// `tbh` must reach past its table, and past a jump for each entry.
    fn max_jump_table_entries(&self) -> u32 {
        1 << 13
    }

    fn max_atomic_bits(&self) -> u32 {
        32
    }

    fn assign(&self, _context: &Context, signature: &Signature, out: &mut Assignment) -> Result<(), String> {
        abi::assign(self, signature, out)
    }

    fn enter(&self, dag: &mut Dag, assignment: &Assignment, _unnamed: &[Node]) {
        abi::enter(dag, assignment);
    }

    fn refused_call_attributes(&self) -> &'static [&'static str] {
        &["cmse_nonsecure_call"]
    }

    fn allows_tail_call(&self, dag: &Dag, callee: Node, assignment: &Assignment) -> bool {
        abi::allows_tail_call(dag, callee, assignment)
    }

    fn exception_registers(&self) -> [PhysReg; 2] {
        [r(0), r(1)]
    }

    fn runtime_function(&self, name: Cow<'static, str>) -> (Cow<'static, str>, CallConv) {
        runtime::function(name)
    }

    fn intrinsic_id(&self, name: &str) -> Option<TargetIntrinsic> {
        mve::intrinsic_id(name).or_else(|| intrinsics::id(name))
    }

    fn intrinsic(&self, dag: &mut Dag, call: &IntrinsicCall) -> Result<Nodes, String> {
        match call.id {
            Some(id) if id.0 < intrinsics::FIRST_ID => mve::intrinsic(self, dag, call, id),
            _ => intrinsics::build(self, dag, call),
        }
    }

    fn asm_constraint(&self, code: &str, ty: Ty) -> Option<AsmConstraint> {
        asm::constraint(self, code, ty)
    }

    fn asm_clobber(&self, name: &str) -> Option<RegSet> {
        asm::clobber(name)
    }
}
