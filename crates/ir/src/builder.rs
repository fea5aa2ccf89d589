//! Makes a function one instruction at a time.
//!
//! The builder works out each result's type and checks nothing: mistakes are for the [`Verifier`] to report.
//!
//! ```
//! use sieve_ir::{Builder, IntPredicate, Module, Type, Verifier};
//!
//! let mut module = Module::default();
//! let max = module.add_function("max", Type::I32, &[Type::I32, Type::I32])?;
//!
//! let mut builder = Builder::new(&module, max);
//! let (a, b) = (builder.arg(0), builder.arg(1));
//! let greater = builder.icmp(IntPredicate::Sgt, a, b);
//! let result = builder.select(greater, a, b);
//! builder.ret(result);
//!
//! let body = builder.finish();
//! Verifier::default().verify_body(&module, max, &body)?;
//! module.set_body(max, body);
//! # Ok::<(), sieve_ir::Error>(())
//! ```

use smallvec::SmallVec;

use crate::*;

pub struct Builder<'a> {
    module: &'a Module,
    body: Body,
    block: Block,
    loc: Loc,
}

/// Defines a method for each binary operator.
macro_rules! binary {
    ($($method:ident $opcode:ident,)*) => {
        $(pub fn $method(&mut self, left: Value, right: Value) -> Value {
            self.binary(Opcode::$opcode, left, right)
        })*
    };
}

/// Defines a method for each cast.
macro_rules! casts {
    ($($method:ident $opcode:ident,)*) => {
        $(pub fn $method(&mut self, value: Value, to: Type) -> Value {
            self.cast(Opcode::$opcode, value, to)
        })*
    };
}

impl<'a> Builder<'a> {
    /// Starts the body of `function`, in its entry block.
    pub fn new(module: &'a Module, function: Global) -> Self {
        let mut body = Body::default();
        body.params.extend_from_slice(&module.function(function).signature.params);
        Self { module, block: body.add_block(), body, loc: Loc::NONE }
    }

    /// The body, for [`Module::set_body`].
    pub fn finish(self) -> Body {
        self.body
    }

    /// The body so far, for whatever the builder has no method for.
    pub fn body(&mut self) -> &mut Body {
        &mut self.body
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.body.type_of(value)
    }

    pub fn add_block(&mut self) -> Block {
        self.body.add_block()
    }

    /// The block at whose end instructions go.
    pub fn block(&self) -> Block {
        self.block
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    /// The source location of the instructions that follow.
    pub fn set_location(&mut self, location: Option<Location>) {
        self.loc = location.map_or(Loc::NONE, |location| self.body.add_location(location));
    }

    /// Names a value in printed IR, and gives it back.
    pub fn named(&mut self, name: &str, value: Value) -> Value {
        self.body.names.set_value(value, name.as_bytes());
        value
    }

    /// Adds flags to the instruction that gives `value`, and gives it back.
    pub fn flagged(&mut self, flags: Flags, value: Value) -> Value {
        if let Some(inst) = value.as_inst() {
            self.body[inst].flags |= flags;
        }
        value
    }

    pub fn arg(&self, index: u32) -> Value {
        Value::arg(index)
    }

    /// An integer, or a vector with it in every lane.
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.body.consts.int(ty, value).into()
    }

    /// The nearest float, or a vector with it in every lane.
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        let (bits, _) = ty.float_kind().expect("a float constant has a float type").round(value.to_bits());
        self.body.consts.float(ty, bits).into()
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        self.body.consts.zero(ty).into()
    }

    pub fn poison(&mut self, ty: Type) -> Value {
        self.body.consts.poison(ty).into()
    }

    pub fn address_of(&mut self, global: Global) -> Value {
        self.body.consts.global(global).into()
    }

    /// Appends any instruction.
    pub fn push(&mut self, data: InstData, operands: &[Value]) -> Inst {
        let inst = self.body.create(data.with_loc(self.loc), operands);
        self.body.append(self.block, inst);
        inst
    }

    fn make(&mut self, opcode: Opcode, ty: Type, detail: Detail, operands: &[Value]) -> Value {
        self.push(InstData::new(opcode, ty).with_detail(detail), operands).into()
    }

    pub fn binary(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.make(opcode, self.type_of(left), Detail::None, &[left, right])
    }

    binary! {
        add Add, sub Sub, mul Mul, udiv UDiv, sdiv SDiv, urem URem, srem SRem, shl Shl, lshr LShr, ashr AShr,
        and And, or Or, xor Xor, fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv, frem FRem,
    }

    pub fn cast(&mut self, opcode: Opcode, value: Value, to: Type) -> Value {
        self.make(opcode, to, Detail::None, &[value])
    }

    casts! {
        trunc Trunc, zext ZExt, sext SExt, fptoui FpToUi, fptosi FpToSi, uitofp UiToFp, sitofp SiToFp,
        fptrunc FpTrunc, fpext FpExt, ptrtoint PtrToInt, inttoptr IntToPtr, bitcast Bitcast,
    }

    pub fn fneg(&mut self, value: Value) -> Value {
        self.make(Opcode::FNeg, self.type_of(value), Detail::None, &[value])
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.make(Opcode::Freeze, self.type_of(value), Detail::None, &[value])
    }

    pub fn icmp(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.make(Opcode::ICmp, self.type_of(left).mask_type(), Detail::ICmp(predicate), &[left, right])
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, left: Value, right: Value) -> Value {
        self.make(Opcode::FCmp, self.type_of(left).mask_type(), Detail::FCmp(predicate), &[left, right])
    }

    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.make(Opcode::Select, self.type_of(then), Detail::None, &[condition, then, otherwise])
    }

    /// A phi with the entries that are known so far. [`Self::add_incoming`] gives it the others.
    pub fn phi(&mut self, ty: Type, incoming: &[(Block, Value)]) -> Value {
        let (blocks, values): (SmallVec<[Block; 4]>, SmallVec<[Value; 4]>) = incoming.iter().copied().unzip();
        let detail = self.body.make_targets(&blocks);
        self.make(Opcode::Phi, ty, detail, &values)
    }

    pub fn add_incoming(&mut self, phi: Value, from: Block, value: Value) {
        let phi = self.body.defined_by(phi, Opcode::Phi).expect("only a phi has incoming values");
        self.body.add_incoming(phi, from, value);
    }

    /// A stack slot. Made in the entry block, it is part of the frame.
    pub fn alloca(&mut self, ty: Type) -> Value {
        let one = self.int(Type::I32, 1);
        self.make(Opcode::Alloca, Type::PTR, Detail::Alloca { ty, align: self.module.preferred_align(ty) }, &[one])
    }

    /// A load with the type's own alignment.
    pub fn load(&mut self, ty: Type, address: Value) -> Value {
        self.load_with(Access::plain(self.module.align_of(ty)), ty, address)
    }

    pub fn load_with(&mut self, access: Access, ty: Type, address: Value) -> Value {
        self.make(Opcode::Load, ty, Detail::Access(access), &[address])
    }

    /// A store with the type's own alignment.
    pub fn store(&mut self, value: Value, address: Value) {
        self.store_with(Access::plain(self.module.align_of(self.type_of(value))), value, address);
    }

    pub fn store_with(&mut self, access: Access, value: Value, address: Value) {
        self.make(Opcode::Store, Type::VOID, Detail::Access(access), &[value, address]);
    }

    /// `getelementptr`.
    pub fn gep(&mut self, source: Type, base: Value, indices: &[Value]) -> Value {
        let operands: SmallVec<[Value; 4]> = [base].iter().chain(indices).copied().collect();
        let ty = indices.iter().fold(self.type_of(base), |ty, &index| ty.indexed_by(self.type_of(index)));
        self.make(Opcode::Gep, ty, Detail::Gep(source), &operands)
    }

    pub fn extract_element(&mut self, vector: Value, index: Value) -> Value {
        self.make(Opcode::ExtractElement, self.type_of(vector).lane_type(), Detail::None, &[vector, index])
    }

    pub fn insert_element(&mut self, vector: Value, lane: Value, index: Value) -> Value {
        self.make(Opcode::InsertElement, self.type_of(vector), Detail::None, &[vector, lane, index])
    }

    pub fn shuffle(&mut self, first: Value, second: Value, mask: &[u32]) -> Value {
        let detail = self.body.make_indices(mask);
        self.make(Opcode::ShuffleVector, self.type_of(first).with_lanes(mask.len() as u32), detail, &[first, second])
    }

    /// A vector of type `ty` with `lane` in every lane.
    pub fn splat(&mut self, ty: Type, lane: Value) -> Value {
        let (poison, zero) = (self.poison(ty), self.int(Type::I64, 0));
        let first = self.insert_element(poison, lane, zero);
        self.shuffle(first, poison, &vec![0; ty.lanes() as usize])
    }

    pub fn extract_value(&mut self, aggregate: Value, path: &[u32]) -> Value {
        let ty = self.module.types.member_at(self.type_of(aggregate), path).unwrap_or_default();
        let detail = self.body.make_indices(path);
        self.make(Opcode::ExtractValue, ty, detail, &[aggregate])
    }

    pub fn insert_value(&mut self, aggregate: Value, member: Value, path: &[u32]) -> Value {
        let detail = self.body.make_indices(path);
        self.make(Opcode::InsertValue, self.type_of(aggregate), detail, &[aggregate, member])
    }

    fn make_call(&mut self, call: Call, result: Type, arg_attrs: &[Attrs], operands: &[Value]) -> Value {
        let detail = self.body.make_call(call, arg_attrs, &[], &[]);
        self.make(Opcode::Call, result, detail, operands)
    }

    /// A call with the convention and the parameter attributes that `function` declares.
    pub fn call(&mut self, function: Global, args: &[Value]) -> Value {
        let Function { signature, conv, result_attrs, param_attrs, .. } = self.module.function(function);
        let fixed_args = signature.variadic.then_some(signature.params.len() as u32);
        let call = Call { conv: *conv, result_attrs: *result_attrs, fixed_args, ..Call::new(Callee::Direct(function)) };
        let mut attrs = param_attrs.to_vec();
        attrs.resize(args.len(), Attrs::NONE);
        self.make_call(call, signature.result, &attrs, args)
    }

    pub fn call_indirect(&mut self, result: Type, address: Value, args: &[Value]) -> Value {
        self.make_call(
            Call::new(Callee::Indirect),
            result,
            &vec![Attrs::NONE; args.len()],
            &[args, &[address]].concat(),
        )
    }

    /// A call of an intrinsic, which needs no declaration.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, result: Type, args: &[Value]) -> Value {
        self.make_call(Call::new(Callee::Intrinsic(intrinsic)), result, &vec![Attrs::NONE; args.len()], args)
    }

    fn aligned(&self, align: Align) -> Attrs {
        self.module.intern_attrs(&AttrSet::default().with(Attr::Align(align)))
    }

    /// Loads the lanes that `mask` selects, and takes the others from `passthru`. A vector of addresses gathers.
    pub fn masked_load(&mut self, address: Value, align: Align, mask: Value, passthru: Value) -> Value {
        let intrinsic = if self.type_of(address).is_vector() { Intrinsic::MaskedGather } else { Intrinsic::MaskedLoad };
        let attrs = [self.aligned(align), Attrs::NONE, Attrs::NONE];
        self.make_call(
            Call::new(Callee::Intrinsic(intrinsic)),
            self.type_of(passthru),
            &attrs,
            &[address, mask, passthru],
        )
    }

    /// Stores the lanes that `mask` selects. A vector of addresses scatters.
    pub fn masked_store(&mut self, value: Value, address: Value, align: Align, mask: Value) {
        let intrinsic =
            if self.type_of(address).is_vector() { Intrinsic::MaskedScatter } else { Intrinsic::MaskedStore };
        let attrs = [Attrs::NONE, self.aligned(align), Attrs::NONE];
        self.make_call(Call::new(Callee::Intrinsic(intrinsic)), Type::VOID, &attrs, &[value, address, mask]);
    }

    fn terminate(&mut self, opcode: Opcode, operands: &[Value], targets: &[Block]) {
        let detail = self.body.make_targets(targets);
        self.make(opcode, Type::VOID, detail, operands);
    }

    /// Returns a value, or nothing for `None`.
    pub fn ret(&mut self, value: impl Into<Option<Value>>) {
        self.terminate(Opcode::Ret, value.into().as_slice(), &[]);
    }

    pub fn jump(&mut self, target: Block) {
        self.terminate(Opcode::Br, &[], &[target]);
    }

    pub fn branch(&mut self, condition: Value, then: Block, otherwise: Block) {
        self.terminate(Opcode::Br, &[condition], &[then, otherwise]);
    }

    pub fn switch(&mut self, value: Value, default: Block, cases: &[(i64, Block)]) {
        let ty = self.type_of(value);
        let cases = cases.iter().map(|&(case, target)| (self.int(ty, case), target));
        let (operands, targets): (Vec<_>, Vec<_>) = [(value, default)].into_iter().chain(cases).unzip();
        self.terminate(Opcode::Switch, &operands, &targets);
    }

    pub fn unreachable(&mut self) {
        self.terminate(Opcode::Unreachable, &[], &[]);
    }
}
