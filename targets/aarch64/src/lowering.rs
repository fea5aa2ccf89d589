//! What the DAG asks of the target, sent on to the scalar, NEON or SVE code.

use sieve_dag::{
    AddressMode, AsmConstraint, Assignment, Dag, Graph, IntrinsicCall, Lowering, Node, Nodes, Op, Rule, Signature,
    TargetIntrinsic, Ty, TypeAction, VScale,
};
use sieve_ir::{AttrFlags, Size};
use sieve_isa::{PhysReg, RegClass, RegSet};
use sieve_machine::Context;

use crate::registers::{LR, x};
use crate::{State, Subtarget, abi, class, feature, inline_asm, intrinsics, neon, scalar, sve};

/// Which part of the target deals with a type, a node or an intrinsic. The greatest claim wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Scalar,
    Neon,
    Sve,
}

impl Part {
    fn numbered(number: u32) -> Part {
        [Part::Scalar, Part::Neon, Part::Sve][number as usize]
    }

    #[inline]
    pub fn of_type(ty: Ty) -> Part {
        match (ty.is_vector(), ty.is_scalable()) {
            (false, _) => Part::Scalar,
            (true, false) => Part::Neon,
            (true, true) => Part::Sve,
        }
    }

    #[inline]
    fn of_op(op: Op, ty: Ty) -> Part {
        match op {
            Op::VScale(_) => Part::Sve,
            Op::Target(op, _) => Part::numbered(u32::from(op.0) >> 8),
            _ => Part::of_type(op.mem().map_or(ty, |mem| mem.ty)).max(Part::of_type(ty)),
        }
    }

    #[inline]
    pub fn of(graph: &Graph, node: Node) -> Part {
        let own = Part::of_op(graph.op(node), graph.ty(node));
        graph.args(node).iter().take(4).fold(own, |part, &arg| part.max(Part::of_type(graph.ty(arg))))
    }
}

/// Calls the function of this name in the module for a [`Part`].
macro_rules! dispatch {
    ($part:expr, $function:ident($($arg:expr),*)) => {
        match $part {
            Part::Scalar => scalar::$function($($arg),*),
            Part::Neon => neon::$function($($arg),*),
            Part::Sve => sve::$function($($arg),*),
        }
    };
}

/// An intrinsic's id has its [`Part`] above this many bits.
const INTRINSIC_BITS: u32 = 24;

/// Function attributes that ask for something which Sieve does not do, by the start of their names.
const REFUSED_ATTRIBUTES: [&str; 8] = [
    "aarch64_pstate_sm_",
    "aarch64_new_z",
    "aarch64_in_z",
    "aarch64_out_z",
    "aarch64_inout_z",
    "aarch64-jump-table-hardening",
    "branch-protection-pauth-lr",
    "ptrauth-",
];

impl Lowering for Subtarget {
    #[inline]
    fn type_action(&self, ty: Ty) -> TypeAction {
        dispatch!(Part::of_type(ty), type_action(self, ty))
    }

    fn class_of(&self, ty: Ty) -> RegClass {
        match ty.min_bits() {
            _ if ty.is_scalar_int() => class::X,
            _ if ty.is_scalable() && ty.is_mask() => class::P,
            _ if ty.is_scalable() => class::Z,
            ..=16 => class::F16,
            17..=32 => class::F32,
            33..=64 => class::F64,
            _ => class::V128,
        }
    }

    fn truth_ty(&self, ty: Ty) -> Ty {
        dispatch!(Part::of_type(ty), truth_ty(self, ty))
    }

    fn stack_align_log2(&self) -> u8 {
        4
    }

    fn vscale(&self) -> VScale {
        VScale { min: self.vector_bits.0 / 128, max: self.vector_bits.1 / 128 }
    }

    fn supports(&self, op: Op, result: Ty, operand: Ty) -> bool {
        dispatch!(Part::of_op(op, result).max(Part::of_type(operand)), supports(self, op, result, operand))
    }

    fn lower(&self, dag: &mut Dag, node: Node) -> Option<Node> {
        dispatch!(Part::of(dag, node), lower(self, dag, node))
    }

    fn lower_illegal(&self, dag: &mut Dag, node: Node) -> Option<Node> {
        dispatch!(Part::of(dag, node), lower_illegal(self, dag, node))
    }

    fn rules(&self, op: Op, ty: Ty) -> &'static [Rule] {
        match Part::of_op(op, ty) {
            // A scalar may come from vectors.
            Part::Scalar => {
                let parts = [scalar::rules, sve::rules, neon::rules].into_iter();
                parts.map(|rules| rules(self, op, ty)).find(|rules| !rules.is_empty()).unwrap_or_default()
            }
            part => dispatch!(part, rules(self, op, ty)),
        }
    }

    fn prepare(&self, dag: &mut Dag) {
        if self.has(feature::NEON) {
            neon::prepare(self, dag);
        }
        if self.has(feature::SVE) {
            sve::prepare(self, dag);
        }
    }

    fn finish(&self, dag: &mut Dag) {
        if self.has(feature::SVE) {
            sve::finish(self, dag);
        }
    }

    fn supports_address(&self, access: Op, mode: AddressMode) -> bool {
        match (Part::of_op(access, Ty::NONE), access) {
            (Part::Neon, Op::Load(_) | Op::Store(_)) => scalar::supports_address(self, access, mode),
            (part, _) => dispatch!(part, supports_address(self, access, mode)),
        }
    }

    fn supports_post_increment(&self, access: Op, step: Size) -> bool {
        if let Op::LoadInterleaved(count, mem) | Op::StoreInterleaved(count, mem) = access {
            return step == Size::fixed(i64::from(count) * i64::from(mem.ty.min_bits() / 8)) && !mem.ty.is_scalable();
        }
        let (Op::Load(mem) | Op::Store(mem)) = access else { return false };
        let is_small = step.as_fixed().is_some_and(|step| (-256..256).contains(&step));
        is_small && !mem.ty.is_scalable() && !mem.ordering.is_atomic()
    }

    fn block_move(&self, dag: &Dag, align_log2: u8) -> (&'static [Ty], u32) {
        const TYPES: [Ty; 5] = [Ty::I8.by(16), Ty::I64, Ty::I32, Ty::I16, Ty::I8];
        let attributes = dag.context.attributes();
        let may_use_vectors = self.has(feature::NEON) && !attributes.has(AttrFlags::NO_IMPLICIT_FLOAT);
        let too_wide = if self.has(feature::STRICT_ALIGN) { 4 - usize::from(align_log2.min(4)) } else { 0 };
        (&TYPES[too_wide.max(usize::from(!may_use_vectors))..], if dag.goal().is_size() { 4 } else { 16 })
    }

    fn max_atomic_bits(&self) -> u32 {
        128
    }

    fn assign(&self, _: &Context, signature: &Signature, out: &mut Assignment) -> Result<(), String> {
        abi::assign(self, signature, out)
    }

    fn enter(&self, dag: &mut Dag, assignment: &Assignment, unnamed: &[Node]) {
        let module = dag.context.module;
        for (name, value) in module[module[dag.context.function].attrs].strings() {
            if value != b"false" && REFUSED_ATTRIBUTES.iter().any(|refused| name.starts_with(refused.as_bytes())) {
                dag.refuse(format!("the attribute '{}'", name.escape_ascii()));
            }
        }
        // A function needs its own return address, although its callers expect to lose theirs.
        dag.function.may_clobber.0 = assignment.clobbers.0.map(|units| units - RegSet::of(LR));
        let is_variadic = module.function(dag.context.function).signature.variadic;
        let var_args = is_variadic.then(|| abi::save_unnamed(dag, unnamed));
        *dag.function.state_mut() =
            State { features: self.features, incoming_bytes: assignment.stack_bytes, var_args, ..State::default() };
    }

    fn allows_tail_call(&self, dag: &Dag, _: Node, assignment: &Assignment) -> bool {
        abi::allows_tail_call(dag, assignment)
    }

    fn min_jump_table_cases(&self) -> usize {
        7
    }

    fn has_conditional_compare(&self) -> bool {
        true
    }

    fn exception_registers(&self) -> [PhysReg; 2] {
        [x(0), x(1)]
    }

    fn intrinsic_id(&self, name: &str) -> Option<TargetIntrinsic> {
        let name = name.strip_prefix("llvm.aarch64.")?;
        let (part, id) = match name.strip_prefix("sve.") {
            Some(name) => (Part::Sve, sve::intrinsic_id(name)?),
            None => intrinsics::id(name)
                .map(|id| (Part::Scalar, id))
                .or_else(|| Some((Part::Neon, neon::intrinsic_id(name)?)))?,
        };
        Some(TargetIntrinsic((part as u32) << INTRINSIC_BITS | id))
    }

    fn intrinsic(&self, dag: &mut Dag, call: &IntrinsicCall) -> Result<Nodes, String> {
        let Some(TargetIntrinsic(id)) = call.id else { return intrinsics::neutral(self, dag, call) };
        let own = id & ((1 << INTRINSIC_BITS) - 1);
        match Part::numbered(id >> INTRINSIC_BITS) {
            Part::Scalar => intrinsics::acle(self, dag, own, call),
            Part::Neon => neon::intrinsic(self, dag, own, call),
            Part::Sve => sve::intrinsic(self, dag, own, call),
        }
    }

    fn asm_constraint(&self, code: &str, ty: Ty) -> Option<AsmConstraint> {
        inline_asm::constraint(self, code, ty)
    }

    fn asm_condition(&self, code: &str, operand: usize) -> Option<String> {
        let condition = code.strip_prefix("{@cc")?.strip_suffix('}').filter(|name| name.len() == 2)?;
        Some(format!("\n\tcset ${{{operand}:w}}, {condition}"))
    }

    fn asm_clobber(&self, name: &str) -> Option<RegSet> {
        inline_asm::clobber(name)
    }
}
