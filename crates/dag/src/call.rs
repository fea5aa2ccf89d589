//! Both sides of a call: passing arguments and taking results, receiving parameters and returning.

use std::borrow::Cow;

use sieve_ir::Size;
use sieve_isa::{PhysReg, RegOperand, Role, Traits};
use sieve_machine::{AccessBase, SlotKind};
use smallvec::SmallVec;

use crate::{
    Assignment, BindingData, Dag, Extend, Form, Location, Mem, Node, Nodes, Op, Param, ParamRole, Piece, Signature, Ty,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    Plain,
    /// A call that may unwind through this function.
    Unwinding,
    Invoke,
    Tail,
}

/// A call whose results have not been taken yet.
pub struct PendingCall {
    node: Node,
    result_memory: Option<Node>,
}

/// Registers with the values that go into them.
type Outgoing = SmallVec<[(PhysReg, Node); 8]>;

fn by_value(pieces: &[Piece]) -> impl Iterator<Item = &[Piece]> {
    pieces.chunk_by(|one, other| one.value == other.value)
}

fn registers(pieces: &[Piece]) -> impl Iterator<Item = (Ty, PhysReg)> {
    pieces
        .iter()
        .filter_map(|piece| if let Location::Register(reg) = piece.location { Some((piece.ty, reg)) } else { None })
}

/// The offset of each of these values when they are laid end to end, and their total size.
fn pack(params: &[Param]) -> (SmallVec<[Size; 4]>, Size) {
    let mut end = Size::ZERO;
    let offsets = params.iter().map(|param| {
        let bytes = param.ty.min_bits().div_ceil(8).next_power_of_two();
        let aligned = |part: i64| (part as u64).next_multiple_of(bytes.min(16).into()) as i64;
        let start = Size::fixed(aligned(end.fixed)) + Size::scalable(aligned(end.scalable));
        end = start + param.ty.scaled(bytes.into());
        start
    });
    (offsets.collect(), end)
}

impl Dag<'_> {
    /// None if the target refuses the signature.
    pub fn assign(&mut self, signature: &Signature) -> Option<Assignment> {
        let mut assignment = Assignment::default();
        self.target.assign(&self.context, signature, &mut assignment).map_err(|what| self.refuse(what)).ok()?;
        Some(assignment)
    }

    /// A call of the library function that libgcc or libm knows as `name`. With [`Ty::NONE`] there is no result.
    pub fn call_runtime(&mut self, name: impl Into<Cow<'static, str>>, args: &[Node], result: Ty) -> Node {
        match self.call_runtime_for(name, args, Some(result).filter(|&ty| ty != Ty::NONE).as_slice()).first() {
            Some(&value) => value,
            None => self.undef(Ty::NONE),
        }
    }

    /// The same, for a function with any number of results. Narrow integers are the caller's to extend.
    pub fn call_runtime_for(&mut self, name: impl Into<Cow<'static, str>>, args: &[Node], results: &[Ty]) -> Nodes {
        let (name, convention) = self.target.runtime_function(name.into());
        let symbol = self.function.runtime_symbol(name);
        let callee = self.symbol(symbol);
        let params: SmallVec<[Param; 4]> = args.iter().map(|&arg| Param::plain(self.ty(arg), Extend::Any)).collect();
        let returned: SmallVec<[Param; 2]> = results.iter().map(|&ty| Param::plain(ty, Extend::Any)).collect();
        let signature =
            Signature { convention, is_variadic: false, is_own: false, params: &params, results: &returned };
        let Some(assignment) = self.assign(&signature) else {
            return results.iter().map(|&ty| self.undef(ty)).collect();
        };
        let call = self.begin_call(callee, &signature, &assignment, args, CallKind::Plain);
        self.call_results(&call, &signature, &assignment)
    }

    fn fixed_operand(&self, role: Role, ty: Ty, reg: PhysReg) -> RegOperand {
        RegOperand::new(role, self.target.class_of(ty)).at(reg)
    }

    fn binding_for(&self, defs: impl Iterator<Item = (Ty, PhysReg)>, uses: &Outgoing) -> BindingData {
        BindingData {
            defs: defs.map(|(ty, reg)| self.fixed_operand(Role::Def, ty, reg)).collect(),
            uses: uses.iter().map(|&(reg, value)| Some(self.fixed_operand(Role::Use, self.ty(value), reg))).collect(),
            ..BindingData::default()
        }
    }

    /// A node that defines these registers and reads none, and its results.
    pub(crate) fn define_registers(&mut self, op: fn(crate::Binding) -> Op, defs: &[(Ty, PhysReg)]) -> Nodes {
        let binding = self.binding_for(defs.iter().copied(), &Outgoing::new());
        let binding = self.new_binding(binding);
        let tuple = self.node(op(binding), Ty::NONE, &[]);
        defs.iter().enumerate().map(|(index, &(ty, _))| self.proj(tuple, index, ty)).collect()
    }

    fn packed_slot(&mut self, params: &[Param]) -> Node {
        let slot = self.function.frame.new_slot(SlotKind::Local, pack(params).1, self.target.stack_align_log2());
        self.slot(slot)
    }

    fn packed_mem(&self, param: &Param) -> Mem {
        let cap = if param.ty.is_mask() { 1 } else { self.target.stack_align_log2() };
        Mem::new(param.ty, Param::plain(param.ty, Extend::Any).align_log2.min(cap))
    }

    fn store_packed(&mut self, params: &[Param], values: &[Node], base: Node) {
        for ((param, &value), offset) in params.iter().zip(values).zip(pack(params).0) {
            let address = self.offset_address(base, offset);
            self.store(self.packed_mem(param), value, address);
        }
    }

    fn load_packed(&mut self, params: &[Param], base: Node) -> Nodes {
        let values = params.iter().zip(pack(params).0).map(|(param, offset)| {
            let address = self.offset_address(base, offset);
            self.load(self.packed_mem(param), address)
        });
        values.collect()
    }

    /// The pieces of one value that is passed or returned. The stack piece of a `byval` object is its address.
    fn pieces_of(&mut self, pieces: &[Piece], params: &[Param], values: &[Node]) -> Nodes {
        let (first, index) = (pieces[0], pieces[0].value as usize);
        match first.form {
            Form::Indirect(count) => {
                let range = index..index + count as usize;
                let copy = self.packed_slot(&params[range.clone()]);
                self.store_packed(&params[range.clone()], &values[range], copy);
                Nodes::from_slice(&[copy])
            }
            Form::Bytes(_) => {
                pieces.iter().map(|piece| self.byval_piece(piece, &params[index], values[index])).collect()
            }
            form => {
                // A receiver may read a `bool` as a byte, even without `zeroext`.
                let is_bool = params[index].ty == Ty::I1 && params[index].extend == Extend::Any;
                let extend = if is_bool { Extend::Zero } else { params[index].extend };
                self.split_value(values[index], first.ty, pieces.len() as u32, form, extend)
            }
        }
    }

    fn byval_piece(&mut self, piece: &Piece, param: &Param, object: Node) -> Node {
        let (Form::Bytes(offset), ParamRole::ByValue(size)) = (piece.form, param.role) else { return object };
        let address = self.add_imm(object, offset.into());
        if matches!(piece.location, Location::Stack(_)) {
            return address;
        }
        // The last word must not reach past the object.
        let present = Ty::int(piece.ty.min_bits().min(8 * (size - offset)));
        let word = self.load(Mem::new(present, param.align_log2.min(offset.trailing_zeros() as u8)), address);
        let word = self.resize(word, piece.ty, Extend::Any);
        self.shl_imm(word, if self.is_big_endian { (piece.ty.min_bits() - present.min_bits()).into() } else { 0 })
    }

    /// Passes the arguments and makes the call. For a tail call, the arguments must fit where the function's own did.
    pub fn begin_call(
        &mut self,
        callee: Node,
        signature: &Signature,
        assignment: &Assignment,
        args: &[Node],
        kind: CallKind,
    ) -> PendingCall {
        let mut outgoing = Outgoing::new();
        let mut on_stack = SmallVec::<[(&Piece, u32, Node); 4]>::new();
        for pieces in by_value(&assignment.params) {
            for (piece, value) in pieces.iter().zip(self.pieces_of(pieces, signature.params, args)) {
                match piece.location {
                    Location::Register(reg) => outgoing.push((reg, value)),
                    Location::Stack(offset) => on_stack.push((piece, offset, value)),
                }
            }
        }
        // Only now, since computing a piece may take a call of its own.
        for (piece, offset, value) in on_stack {
            self.pass_on_stack(piece, &signature.params[piece.value as usize], offset, value, assignment, kind);
        }
        let result_memory = assignment.result_pointer.map(|reg| {
            let memory = self
                .result_pointer
                .filter(|_| kind == CallKind::Tail)
                .unwrap_or_else(|| self.packed_slot(signature.results));
            outgoing.push((reg, memory));
            memory
        });
        let results = registers(&assignment.results).filter(|_| kind != CallKind::Tail);
        let mut binding = self.binding_for(results, &outgoing);
        if kind != CallKind::Tail {
            binding.clobbers = Some(self.function.clobber_set(assignment.clobbers));
            self.function.frame.has_calls = true;
        }
        binding.traits = match kind {
            CallKind::Plain => Traits::CALL,
            CallKind::Unwinding => Traits::CALL | Traits::MAY_UNWIND,
            CallKind::Invoke => Traits::CALL | Traits::MAY_UNWIND | Traits::TERMINATOR,
            CallKind::Tail => Traits::CALL | Traits::RETURN | Traits::TERMINATOR | Traits::BARRIER,
        };
        let binding = self.new_binding(binding);
        let op = match kind {
            CallKind::Plain | CallKind::Unwinding => Op::Call(binding),
            CallKind::Invoke => Op::Invoke(binding),
            CallKind::Tail => Op::TailCall(binding),
        };
        let operands: SmallVec<[Node; 9]> =
            [callee].into_iter().chain(outgoing.iter().map(|&(_, value)| value)).collect();
        PendingCall { node: self.node(op, Ty::NONE, &operands), result_memory }
    }

    fn pass_on_stack(
        &mut self,
        piece: &Piece,
        param: &Param,
        offset: u32,
        value: Node,
        assignment: &Assignment,
        kind: CallKind,
    ) {
        let bytes = match (piece.form, param.role) {
            (Form::Bytes(start), ParamRole::ByValue(size)) => Some(size - start),
            _ => None,
        };
        if kind == CallKind::Tail && bytes.is_none() && self.is_stack_argument(value, offset) {
            return;
        }
        let align_log2 = self.target.stack_align_log2().min(offset.trailing_zeros() as u8);
        let (address, mem) = if kind == CallKind::Tail {
            let size = bytes.map_or(piece.ty.size(), |bytes| Size::fixed(bytes.into()));
            let slot = self.function.frame.new_slot(SlotKind::Incoming(offset as i32), size, align_log2);
            (self.slot(slot), Mem::new(piece.ty, align_log2))
        } else {
            let slot = self.function.frame.reserve_outgoing(assignment.stack_bytes);
            let (base, start) =
                (self.slot(slot), self.mem_of(AccessBase::Slot(slot), piece.ty, self.target.stack_align_log2()));
            (self.add_imm(base, offset.into()), self.mem_at(start, Size::fixed(offset.into()), piece.ty))
        };
        match bytes {
            Some(bytes) => {
                let Form::Bytes(start) = piece.form else { return };
                let source = Mem::new(Ty::I8, param.align_log2.min(start.trailing_zeros() as u8));
                self.copy_bytes((address, mem), (value, source), bytes.into());
            }
            None => _ = self.store(mem, value, address),
        }
    }

    /// Whether `value` is the function's own argument at this offset, which is then still there.
    fn is_stack_argument(&self, value: Node, offset: u32) -> bool {
        let (Op::Load(mem), true) = (self.op(value), self.received.binary_search(&value).is_ok()) else { return false };
        let is_there = |slot| self.function.frame.slots[slot].kind == SlotKind::Incoming(offset as i32);
        mem.ty == self.ty(value) && matches!(self.op(self.arg(value, 0)), Op::Slot(slot) if is_there(slot))
    }

    /// The results of a call, made at the cursor.
    pub fn call_results(&mut self, call: &PendingCall, signature: &Signature, assignment: &Assignment) -> Nodes {
        if let Some(memory) = call.result_memory {
            return self.load_packed(signature.results, memory);
        }
        let mut next = 0..;
        let values = by_value(&assignment.results).map(|pieces| {
            let parts: Nodes =
                pieces.iter().zip(&mut next).map(|(piece, index)| self.proj(call.node, index, piece.ty)).collect();
            let result = signature.results[pieces[0].value as usize];
            self.join_value(&parts, result.ty, pieces[0].form, result.extend)
        });
        values.collect()
    }

    /// Makes the `Entry` node, and gives the function's parameters. If a tail call may overwrite the arguments on the
    /// stack, they are not `constant`.
    pub(crate) fn receive(&mut self, signature: &Signature, assignment: &Assignment, are_constant: bool) -> Vec<Node> {
        let mut defs: SmallVec<[(Ty, PhysReg); 8]> = registers(&assignment.params).collect();
        defs.extend(assignment.result_pointer.map(|reg| (self.pointer, reg)));
        defs.extend_from_slice(&assignment.unnamed);
        let mut incoming = self.define_registers(Op::Entry, &defs).into_iter();
        let mut values = Vec::with_capacity(signature.params.len());
        for pieces in by_value(&assignment.params) {
            let (first, param) = (pieces[0], signature.params[pieces[0].value as usize]);
            let parts = pieces.iter().map(|piece| match piece.location {
                Location::Register(_) => incoming.next().expect("each register has a result"),
                Location::Stack(offset) => self.receive_from_stack(piece, &param, offset, are_constant),
            });
            let parts: Nodes = parts.collect();
            match first.form {
                Form::Indirect(count) => values
                    .extend(self.load_packed(&signature.params[first.value as usize..][..count as usize], parts[0])),
                Form::Bytes(_) => values.push(self.receive_byval(pieces, &param, &parts)),
                form => values.push(self.join_value(&parts, param.ty, form, param.extend)),
            }
        }
        self.result_pointer = assignment.result_pointer.and_then(|_| incoming.next());
        self.target.enter(self, assignment, incoming.as_slice());
        values
    }

    fn receive_from_stack(&mut self, piece: &Piece, param: &Param, offset: u32, is_constant: bool) -> Node {
        let align_log2 = self.target.stack_align_log2().min(offset.trailing_zeros() as u8);
        let bytes = match (piece.form, param.role) {
            (Form::Bytes(start), ParamRole::ByValue(size)) => Some(Size::fixed((size - start).into())),
            _ => None,
        };
        let slot = self.function.frame.new_slot(
            SlotKind::Incoming(offset as i32),
            bytes.unwrap_or(piece.ty.size()),
            align_log2,
        );
        let address = self.slot(slot);
        if bytes.is_some() {
            return address;
        }
        let mem =
            self.mem_of(if is_constant { AccessBase::Constant } else { AccessBase::Unknown }, piece.ty, align_log2);
        let value = self.load(mem, address);
        self.received.push(value);
        value
    }

    /// The address of a `byval` object, which is put together in a slot of its own if any of it came in registers.
    fn receive_byval(&mut self, pieces: &[Piece], param: &Param, parts: &[Node]) -> Node {
        let ParamRole::ByValue(size) = param.role else { return parts[0] };
        if let (Location::Stack(offset), true) =
            (pieces[0].location, param.align_log2 <= self.target.stack_align_log2())
            && offset.trailing_zeros() >= param.align_log2.into()
        {
            return parts[0];
        }
        let word = self.pointer.min_bits() / 8;
        let align_log2 = param.align_log2.max(word.trailing_zeros() as u8);
        let slot =
            self.function.frame.new_slot(SlotKind::Local, Size::fixed(size.next_multiple_of(word).into()), align_log2);
        let base = self.slot(slot);
        for (piece, &part) in pieces.iter().zip(parts) {
            let Form::Bytes(offset) = piece.form else { continue };
            let (address, mem) = (self.add_imm(base, offset.into()), Mem::new(piece.ty, word.trailing_zeros() as u8));
            match piece.location {
                Location::Register(_) => _ = self.store(mem, part, address),
                Location::Stack(_) => self.copy_bytes((address, mem), (part, mem), (size - offset).into()),
            }
        }
        base
    }

    pub(crate) fn return_values(&mut self, signature: &Signature, assignment: &Assignment, values: &[Node]) {
        if let Some(memory) = self.result_pointer {
            self.store_packed(signature.results, values, memory);
        }
        let mut outgoing = Outgoing::new();
        for pieces in by_value(&assignment.results) {
            let parts = self.pieces_of(pieces, signature.results, values);
            outgoing.extend(registers(pieces).map(|(_, reg)| reg).zip(parts));
        }
        let traits = Traits::RETURN | Traits::TERMINATOR | Traits::BARRIER;
        let binding = BindingData { traits, ..self.binding_for([].into_iter(), &outgoing) };
        let binding = self.new_binding(binding);
        let operands: Nodes = outgoing.iter().map(|&(_, value)| value).collect();
        self.node(Op::Return(binding), Ty::NONE, &operands);
    }
}
