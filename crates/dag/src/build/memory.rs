//! Addresses, loads, stores and block moves.

use sieve_ir::{self as ir, Align, AttachmentKind, AttrFlags, Intrinsic, Opcode, Size, Type, Value};
use sieve_isa::Symbol;
use sieve_machine::{Access, AccessBase};

use super::Builder;
use crate::block_move::Place;
use crate::{Extend, Flags, Mem, Node, Nodes, Op, Ordering, Sign, Ty};

/// How many `getelementptr`s are followed to find the object behind an address.
const ORIGIN_STEPS: usize = 6;

pub(super) fn lower_ordering(ordering: ir::Ordering, is_volatile: bool) -> Ordering {
    match ordering {
        ir::Ordering::NotAtomic if is_volatile => Ordering::Volatile,
        ir::Ordering::NotAtomic => Ordering::Plain,
        ir::Ordering::Unordered | ir::Ordering::Monotonic => Ordering::Relaxed,
        ir::Ordering::Acquire => Ordering::Acquire,
        ir::Ordering::Release => Ordering::Release,
        ir::Ordering::AcqRel => Ordering::AcquireRelease,
        ir::Ordering::SeqCst => Ordering::Sequential,
    }
}

impl Builder<'_, '_> {
    /// A `getelementptr`: the base, then each scaled index, and the constant part last, where an access can fold it.
    pub(super) fn element_address(&mut self, source: Type, operands: &[Value], flags: ir::Flags, ty: Ty) -> Node {
        let base = self.value(operands[0]);
        let (mut address, constant) =
            if ty.is_vector() { (self.broadcast(base, ty), 0) } else { self.split_offset(base) };
        let (mut offset, mut current) = (Size::fixed(constant), source);
        let no_wrap = if flags.contains(ir::Flags::NUSW) { Flags::NO_SIGNED_WRAP } else { Flags::empty() };
        for (position, &index) in operands[1..].iter().enumerate() {
            let constant = self.body.as_splat_int(index).map(|index| index.low_i64());
            if position > 0 {
                let (outer, field) = (current, constant.unwrap_or(0) as u64);
                current = self.module.types.member(outer, field).unwrap_or(Type::I8);
                if outer.is_struct() {
                    offset += self.module.field_offset(outer, field);
                    continue;
                }
            }
            let stride = self.module.alloc_size(current);
            match constant {
                Some(index) => offset += stride * index,
                None => {
                    let term = self.scaled_index(index, stride, ty, no_wrap);
                    address = self.add(address, term);
                }
            }
        }
        if !ty.is_vector() {
            return self.offset_address(address, offset);
        }
        let offset = self.size(ty.lane(), offset);
        let offset = self.broadcast(offset, ty);
        self.add(address, offset)
    }

    fn broadcast(&mut self, value: Node, ty: Ty) -> Node {
        if self.ty(value) == ty { value } else { self.splat(ty, value) }
    }

    fn scaled_index(&mut self, index: Value, stride: Size, ty: Ty, no_wrap: Flags) -> Node {
        let index = self.value(index);
        let own = self.ty(index).with_lane(ty);
        let index = self.resize(index, own, Extend::Sign);
        let (op, factor) = match stride.as_fixed() {
            Some(bytes) if (bytes as u64).is_power_of_two() => {
                (Op::Shl, self.constant(own, bytes.trailing_zeros().into()))
            }
            _ => {
                let bytes = self.size(own.lane(), stride);
                (Op::Mul, self.broadcast(bytes, own))
            }
        };
        let scaled = self.node_with(op, own, &[index, factor], no_wrap);
        self.broadcast(scaled, ty)
    }

    /// The node of an address, and the description of a plain access to a `ty` there.
    pub(super) fn place(&mut self, pointer: Value, ty: Ty, align: Align) -> Place {
        let address = self.value(pointer);
        let mut mem = Mem::new(ty, align.log2() as u8);
        if !self.goal().optimises() {
            return (address, mem);
        }
        let steps = std::iter::successors(Some(pointer), |&value| {
            Some(self.body.operand(self.body.defined_by(value, Opcode::Gep)?, 0))
        });
        let origin = steps.take(ORIGIN_STEPS).last().unwrap_or(pointer);
        let origin_node = if origin == pointer { address } else { self.value(origin) };
        let object = self.split_offset(origin_node).0;
        let (base, object_align) = match (self.op(object), origin.as_arg()) {
            (_, Some(index))
                if self.module[self.own_function().param_attrs[index as usize]].has(AttrFlags::NO_ALIAS) =>
            {
                (AccessBase::Restrict(index), None)
            }
            (Op::Slot(slot), None) => (AccessBase::Slot(slot), Some(self.function.frame.slots[slot].align_log2)),
            (Op::Symbol(Symbol::Global(index), 0), _)
                if self.module[ir::Global::from_u32(index)].as_variable().is_some() =>
            {
                (
                    AccessBase::Global(index),
                    self.module[ir::Global::from_u32(index)].align.map(|align| align.log2() as u8),
                )
            }
            _ => return (address, mem),
        };
        let (start, offset) = self.split_offset(address);
        let offset = i32::try_from(offset).ok().filter(|_| start == object);
        if let (Some(offset), Some(object_align)) = (offset, object_align) {
            mem.align_log2 = mem.align_log2.max(object_align.min(offset.trailing_zeros() as u8));
        }
        mem.access =
            self.function.accesses.push(Access { base, offset, size: ty.size(), align_log2: mem.align_log2 }).into();
        (address, mem)
    }

    pub(super) fn access(&mut self, inst: ir::Inst, opcode: Opcode, access: ir::Access) {
        if access.ordering.is_atomic() {
            return self.atomic(inst, opcode, access);
        }
        let (data, operands) = (&self.body[inst], self.body.operands(inst));
        let (ty, pointer) =
            if opcode == Opcode::Load { (data.ty, operands[0]) } else { (self.body.type_of(operands[0]), operands[1]) };
        let (address, mut mem) = self.place(pointer, self.lower(ty), access.align);
        mem.ordering = lower_ordering(access.ordering, data.is_volatile());
        match (opcode, ty.is_aggregate()) {
            (Opcode::Load, false) => {
                let value = self.load(mem, address);
                let value = self.with_range(inst, value);
                self.define(inst, value);
            }
            (_, false) => {
                let value = self.value(operands[0]);
                self.store(mem, value, address);
            }
            (_, true) => {
                let stored = (opcode == Opcode::Store).then(|| self.flat(operands[0]));
                let members = self.members(ty).into_iter().enumerate().map(|(index, (member, offset))| {
                    let (address, mem) = (self.offset_address(address, offset), self.mem_at(mem, offset, member));
                    match &stored {
                        Some(values) => self.store(mem, values[index], address),
                        None => self.load(mem, address),
                    }
                });
                let members: Nodes = members.collect();
                if stored.is_none() {
                    self.define_flat(inst, &members);
                }
            }
        }
    }

    /// Marks a loaded `bool` as zero or one. Without `!noundef` another value would be poison, and not impossible.
    fn with_range(&mut self, load: ir::Inst, value: Node) -> Node {
        let is_certain = self.ty(value) == Ty::I8
            && self.goal().optimises()
            && self.body.attachment(load, AttachmentKind::NoUndef).is_some();
        let range = is_certain
            .then(|| self.body.attachment(load, AttachmentKind::Range))
            .flatten()
            .map(|range| &self.module[range]);
        let is_bool = range.is_some_and(|range| range.operands.iter().map(ir::MdValue::as_u64).eq([Some(0), Some(2)]));
        if !is_bool {
            return value;
        }
        // At register width, so that the promise covers the bits that the load clears as well.
        let word = self.resize(value, Ty::I32, Extend::Zero);
        let word = self.unary(Op::Extended(Sign::Unsigned, 1), word);
        self.resize(word, Ty::I8, Extend::Any)
    }

    /// `memcpy`, `memmove` and `memset`. Returns whether the block goes on, which it does not after a tail call.
    pub(super) fn block_move(&mut self, inst: ir::Inst, intrinsic: Intrinsic) -> bool {
        let args = self.body.args(inst);
        let is_volatile = self.body.as_int(args[3]).is_some_and(|flag| !flag.is_zero());
        let is_fill = matches!(intrinsic, Intrinsic::Memset | Intrinsic::MemsetInline);
        let must_inline = matches!(intrinsic, Intrinsic::MemcpyInline | Intrinsic::MemsetInline);
        let [to, from] = [0, usize::from(!is_fill)].map(|index| {
            let (address, mem) =
                self.place(args[index], Ty::I8, self.module.arg_align(self.body, inst, index).unwrap_or(Align::BYTE));
            (address, Mem { ordering: lower_ordering(ir::Ordering::NotAtomic, is_volatile), ..mem })
        });
        let (source, length, pointer) = (self.value(args[1]), self.value(args[2]), self.pointer);
        match self.as_unsigned(length).and_then(|bytes| self.plan_move(bytes, &[to, from], must_inline)) {
            Some(plan) if is_fill => self.fill_planned(to, source, &plan),
            Some(plan) => self.copy_planned(to, from, &plan, intrinsic == Intrinsic::Memmove),
            None if must_inline => self.move_in_loop(to, if is_fill { Err(source) } else { Ok(from) }, length),
            None => {
                let source = if is_fill { self.resize(source, Ty::I32, Extend::Zero) } else { source };
                let length = self.resize(length, pointer, Extend::Zero);
                return self.call_library(inst, intrinsic.stem(), &[to.0, source, length]);
            }
        }
        true
    }

    /// Copies from a place, or fills with a byte, one byte at a time.
    fn move_in_loop(&mut self, to: Place, from: Result<Place, Node>, length: Node) {
        let pointer = self.pointer;
        let length = self.resize(length, pointer, Extend::Zero);
        self.for_each_index(length, |builder, index| {
            let mut byte_of =
                |(base, mem): Place| (builder.add(base, index), Mem { ordering: mem.ordering, ..Mem::new(Ty::I8, 0) });
            let (to, from) = (byte_of(to), from.map(byte_of));
            let byte = from.map_or_else(|byte| byte, |(address, mem)| builder.load(mem, address));
            builder.store(to.1, byte, to.0);
        });
    }
}
