//! Calls and parameters: from the IR's types and attributes to signatures, and the choice of tail calls.

use sieve_ir::{
    self as ir, AttrFlags, AttrSet, Body, Callee, Intrinsic, Module, Opcode, TailKind, Type, TypeAttr, Value,
};

use super::values::{flatten, too_many_members};
use super::{Builder, Convention};
use crate::{Assignment, CallKind, Dag, Extend, Form, Node, Nodes, Op, Param, ParamRole, Signature};

const REFUSED_PARAMETERS: AttrFlags = AttrFlags::SWIFT_ASYNC.union(AttrFlags::SWIFT_ERROR).union(AttrFlags::SWIFT_SELF);

/// Appends the members of one parameter or result.
fn describe(
    module: &Module,
    ty: Type,
    attrs: &[&AttrSet],
    is_unnamed: bool,
    params: &mut Vec<Param>,
) -> Result<(), String> {
    let flags = attrs.iter().fold(AttrFlags::empty(), |all, attrs| all | attrs.flags);
    let type_attr = |kind| attrs.iter().find_map(|attrs| attrs.type_attr(kind)).filter(|_| ty.is_ptr());
    if let Some(name) = (flags & REFUSED_PARAMETERS).keywords().next() {
        return Err(format!("the parameter attribute `{name}`"));
    }
    if type_attr(TypeAttr::InAlloca).or(type_attr(TypeAttr::Preallocated)).is_some() {
        return Err("an `inalloca` or `preallocated` parameter".into());
    }
    if ty.is_target() {
        return Err(format!("a parameter of type `{}`", module.types.display(ty)));
    }
    let (role, align) = match type_attr(TypeAttr::ByVal) {
        Some(object) => {
            let size = module.alloc_size(object).as_fixed().and_then(|size| i32::try_from(size).ok());
            let align = attrs.iter().find_map(|attrs| attrs.align()).unwrap_or(module.align_of(object));
            (ParamRole::ByValue(size.ok_or("a `byval` parameter of that size")? as u32), align)
        }
        None if type_attr(TypeAttr::StructRet).is_some() => (ParamRole::StructReturn, module.align_of(ty)),
        None => (if flags.contains(AttrFlags::NEST) { ParamRole::Nest } else { ParamRole::Plain }, module.align_of(ty)),
    };
    let extend = match () {
        () if flags.contains(AttrFlags::SIGN_EXT) => Extend::Sign,
        () if flags.contains(AttrFlags::ZERO_EXT) => Extend::Zero,
        () => Extend::Any,
    };
    let stack_align_log2 = attrs.iter().find_map(|attrs| attrs.align_stack()).map(|align| align.log2() as u8);
    let members = flatten(module, ty).ok_or_else(too_many_members)?;
    params.extend(members.iter().enumerate().map(|(index, &(member, _))| Param {
        ty: member,
        extend,
        role,
        is_unnamed,
        members: if index == 0 { members.len() as u32 } else { 0 },
        is_array: ty.is_array(),
        align_log2: align.log2() as u8,
        stack_align_log2,
    }));
    Ok(())
}

pub(super) fn own_convention(dag: &mut Dag, body: &Body) -> Option<Convention> {
    let module = dag.context.module;
    let function = module.function(dag.context.function);
    let (mut params, mut results) = (Vec::new(), Vec::new());
    let described = (function.signature.params.iter().zip(&function.param_attrs))
        .try_for_each(|(&ty, &attrs)| describe(module, ty, &[&module[attrs]], false, &mut params))
        .and_then(|()| {
            describe(module, function.signature.result, &[&module[function.result_attrs]], false, &mut results)
        });
    described.map_err(|what| dag.refuse(what)).ok()?;
    let keeps_stack_arguments = body.all_calls().all(|call| call.tail != TailKind::MustTail);
    let mut convention = Convention { params, results, assignment: Assignment::default(), keeps_stack_arguments };
    convention.assignment = dag.assign(&convention.signature(function))?;
    Some(convention)
}

impl Builder<'_, '_> {
    pub(super) fn receive_parameters(&mut self) {
        let convention = self.convention;
        let values = self.dag.receive(
            &convention.signature(self.own_function()),
            &convention.assignment,
            convention.keeps_stack_arguments,
        );
        let mut rest = &values[..];
        for (index, &ty) in (0..).zip(&self.body.params) {
            let count = super::values::member_count(self.module, ty) as usize;
            self.define_flat(Value::arg(index), rest.split_off(..count).unwrap_or_default());
        }
    }

    /// Builds any kind of call. Returns whether the block goes on after it.
    pub(super) fn call(&mut self, inst: ir::Inst) -> bool {
        let Some(call) = self.body.call(inst) else { return true };
        let is_hint = call.callee == Callee::Intrinsic(Intrinsic::Assume);
        if let Some((bundle, _)) = self.body.bundles(inst).next().filter(|_| !is_hint) {
            let tag = String::from_utf8_lossy(&self.module.names[bundle.tag]).into_owned();
            self.refuse(format!("the operand bundle \"{tag}\""));
            return false;
        }
        let goes_on = match call.callee {
            Callee::Intrinsic(intrinsic) => self.intrinsic(inst, intrinsic),
            Callee::Asm(asm) => return self.inline_asm(inst, asm),
            Callee::Direct(global) if self.known_function(inst, global) => true,
            Callee::Direct(_) | Callee::Indirect => return self.call_function(inst, call),
        };
        // What was built in line cannot unwind.
        if goes_on && self.body[inst].opcode != Opcode::Call {
            self.jump_or_continue(self.body.targets(inst)[0]);
            return false;
        }
        goes_on
    }

    fn call_function(&mut self, inst: ir::Inst, call: &ir::Call) -> bool {
        let (module, body) = (self.module, self.body);
        let (mut params, mut results, mut args) = (Vec::with_capacity(body.args(inst).len()), Vec::new(), Nodes::new());
        let mut described = describe(module, body[inst].ty, &module.result_attrs(call), false, &mut results);
        for (index, &arg) in body.args(inst).iter().enumerate() {
            let is_unnamed = call.fixed_args.is_some_and(|named| index >= named as usize);
            described = described.and_then(|()| {
                describe(module, body.type_of(arg), &module.arg_attrs(body, inst, index), is_unnamed, &mut params)
            });
            args.extend(self.flat(arg));
        }
        if let Some(name) =
            self.target.refused_call_attributes().iter().find(|name| module[call.attrs].string(name).is_some())
        {
            described = Err(format!("the attribute \"{name}\" on this target"));
        }
        let signature = Signature {
            convention: call.conv,
            is_variadic: call.fixed_args.is_some(),
            is_own: false,
            params: &params,
            results: &results,
        };
        let Some(assignment) = described.map_err(|what| self.refuse(what)).ok().and_then(|()| self.assign(&signature))
        else {
            return false;
        };
        let callee = match call.callee {
            Callee::Direct(global) => self.address_of(global),
            _ => self.value(body.indirect_callee(inst).expect("a call is direct or indirect")),
        };
        let flags = module.call_flags(call);
        self.function.frame.returns_twice |= flags.contains(AttrFlags::RETURNS_TWICE);
        let kind = match body[inst].opcode {
            Opcode::Invoke => CallKind::Invoke,
            _ if self.is_tail_call(inst, callee, &signature, &assignment) => CallKind::Tail,
            _ if call.tail == TailKind::MustTail => {
                self.refuse("a `musttail` call with these parameters");
                return false;
            }
            _ if flags.contains(AttrFlags::NO_UNWIND) => CallKind::Plain,
            _ => CallKind::Unwinding,
        };
        self.finish_call(inst, callee, &signature, &assignment, &args, kind)
    }

    fn finish_call(
        &mut self,
        inst: ir::Inst,
        callee: Node,
        signature: &Signature,
        assignment: &Assignment,
        args: &[Node],
        kind: CallKind,
    ) -> bool {
        if kind == CallKind::Tail {
            self.check_stack();
        }
        let pending = self.begin_call(callee, signature, assignment, args, kind);
        let take_results = |builder: &mut Self| {
            let values = builder.call_results(&pending, signature, assignment);
            builder.define_flat(inst, &values);
        };
        match kind {
            CallKind::Tail => {}
            CallKind::Invoke => {
                let (targets, normal) = (self.body.targets(inst), self.function.new_block());
                self.edge_to(normal, 1.0);
                self.unwind_to(targets[1]);
                self.switch_to(normal);
                take_results(self);
                self.jump_or_continue(targets[0]);
            }
            CallKind::Plain | CallKind::Unwinding => take_results(self),
        }
        matches!(kind, CallKind::Plain | CallKind::Unwinding)
    }

    /// Calls a library function without a result in place of an intrinsic. Returns whether the block goes on.
    pub(super) fn call_library(&mut self, inst: ir::Inst, name: &'static str, args: &[Node]) -> bool {
        let (name, convention) = self.target.runtime_function(name.into());
        let symbol = self.function.runtime_symbol(name);
        let callee = self.symbol(symbol);
        let params: Vec<Param> = args.iter().map(|&arg| Param::plain(self.ty(arg), Extend::Any)).collect();
        let signature = Signature { convention, is_variadic: false, is_own: false, params: &params, results: &[] };
        let Some(assignment) = self.assign(&signature) else { return false };
        let kind =
            if self.is_tail_call(inst, callee, &signature, &assignment) { CallKind::Tail } else { CallKind::Plain };
        self.finish_call(inst, callee, &signature, &assignment, args, kind)
    }

    /// If nothing but a return follows `inst`, perhaps through a phi, the value that is returned.
    fn returned_after(&self, inst: ir::Inst) -> Option<Option<Value>> {
        let body = self.body;
        let matters = |&inst: &ir::Inst| {
            body[inst].opcode != Opcode::Phi
                && !matches!(body.intrinsic(inst), Some(Intrinsic::LifetimeEnd | Intrinsic::Assume))
        };
        let mut next = std::iter::successors(body.next_inst(inst), |&inst| body.next_inst(inst)).find(matters)?;
        if let (Opcode::Br, &[target]) = (body[next].opcode, body.targets(next)) {
            next = body.insts(target).take(8).find(matters)?;
        }
        let returned = (body[next].opcode == Opcode::Ret).then(|| body.operands(next).first().copied())?;
        let phi = returned
            .and_then(|value| body.defined_by(value, Opcode::Phi))
            .filter(|&phi| body.block_of(phi) == body.block_of(next));
        match phi.filter(|_| body.block_of(next) != Some(self.source)) {
            Some(phi) => Some(Some(body.incoming(phi).take(64).find(|&(pred, _)| pred == self.source)?.1)),
            None => Some(returned),
        }
    }

    fn is_tail_call(&self, inst: ir::Inst, callee: Node, signature: &Signature, assignment: &Assignment) -> bool {
        let own = &self.convention.assignment;
        let is_required = match self.body.call(inst).map(|call| call.tail) {
            Some(TailKind::MustTail) => true,
            Some(TailKind::Tail)
                if self.goal().optimises() && self.own_attrs().string("disable-tail-calls") != Some("true") =>
            {
                false
            }
            _ => return false,
        };
        let returns_alike = match self.returned_after(inst) {
            None => false,
            Some(None) => assignment.result_pointer.is_none(),
            Some(Some(value)) => {
                let extends = self
                    .convention
                    .results
                    .iter()
                    .zip(signature.results)
                    .all(|(own, its)| own.extend == Extend::Any || own.extend == its.extend);
                let places = |assignment: &Assignment| {
                    (
                        assignment.result_pointer,
                        assignment.results.iter().map(|piece| (piece.ty, piece.location)).collect::<Vec<_>>(),
                    )
                };
                value == inst.into() && extends && places(own) == places(assignment)
            }
        };
        let has_copies = assignment.params.iter().any(|piece| matches!(piece.form, Form::Indirect(_) | Form::Bytes(_)));
        let fits_stack = assignment.stack_bytes == 0
            || (!self.convention.keeps_stack_arguments && assignment.stack_bytes <= own.stack_bytes);
        let preserves_enough = own
            .clobbers
            .0
            .iter()
            .zip(assignment.clobbers.0)
            .all(|(&allowed, destroyed)| (destroyed - allowed).is_empty());
        // A required call from a variadic function would have to pass on the unnamed arguments.
        let forwards = is_required && self.own_function().signature.variadic;
        let is_weak = matches!(self.op(callee), Op::Symbol(sieve_isa::Symbol::Global(index), _)
            if self.module[ir::Global::from_u32(index)].linkage == ir::Linkage::ExternWeak);
        returns_alike
            && !has_copies
            && fits_stack
            && preserves_enough
            && !forwards
            && (is_required || !(is_weak || self.function.frame.returns_twice || self.guard.is_some()))
            && self.target.allows_tail_call(self, callee, assignment)
    }

    /// clang and rustc expand `va_arg` themselves, since the instruction cannot describe every C type.
    pub(super) fn variadic_argument(&mut self, inst: ir::Inst) {
        let what = format!("the `va_arg` instruction for `{}`", self.module.types.display(self.body[inst].ty));
        self.refuse(what);
    }
}
