//! Stack allocations, and the protector that guards them.

use sieve_ir::{self as ir, Align, AttrFlags, Detail, Size, Type};
use sieve_isa::Slot;
use sieve_machine::SlotKind;

use super::Builder;
use crate::{Cond, Extend, Mem, Node, Op, Ordering, StackGuard, Ty};

const DEFAULT_PROTECTED_BYTES: i64 = 8;
const MAX_FRAME_OBJECT_BYTES: i64 = 1 << 30;

impl Builder<'_, '_> {
    /// The size of an `alloca` that has a place in the frame.
    fn static_size(&self, inst: ir::Inst, ty: Type) -> Option<Size> {
        let count = self.body.as_int(self.body.operand(inst, 0))?.to_u64().filter(|&count| count < 1 << 31)?;
        let each = self.module.alloc_size(ty);
        let fits = each.fixed.max(each.scalable).saturating_mul(count as i64) <= MAX_FRAME_OBJECT_BYTES;
        (fits && self.body.block_of(inst) == Some(self.body.entry())).then(|| each * count as i64)
    }

    pub(super) fn alloca(&mut self, inst: ir::Inst, ty: Type, align: Align) -> Node {
        let (pointer, stack_align) = (self.pointer, Align::from_log2(self.target.stack_align_log2().into()));
        if let Some(size) = self.static_size(inst, ty) {
            // A word's alignment costs next to nothing, and lets block moves use whole registers.
            let word = Align::from_log2((pointer.min_bits() / 8).trailing_zeros());
            let align = if size.fixed >= word.bytes() as i64 { align.max(word) } else { align };
            let kind = if self.guard.is_some() && self.holds_array(ty, 0, true) {
                SlotKind::Protected
            } else {
                SlotKind::Local
            };
            let slot =
                self.slot_for(inst, kind, if size.is_zero() { Size::fixed(1) } else { size }, align.log2() as u8);
            return self.slot(slot);
        }
        self.function.frame.has_dynamic_allocas = true;
        let [count] = self.inputs(inst);
        let count = self.resize(count, pointer, Extend::Zero);
        let each = self.dag.size(pointer, self.module.alloc_size(ty));
        let bytes = self.mul(count, each);
        let padded = self.add_imm(bytes, stack_align.bytes() as i64 - 1);
        let bytes = self.and_imm(padded, -(stack_align.bytes() as i64));
        self.node(Op::StackAlloc(align.max(stack_align).log2() as u8), pointer, &[bytes])
    }

    /// A new slot, or that of the local's group, grown to hold it.
    fn slot_for(&mut self, alloca: ir::Inst, kind: SlotKind, size: Size, align_log2: u8) -> Slot {
        let frame = &mut self.dag.function.frame;
        let Some(&group) = self.groups.get(&alloca) else { return frame.new_slot(kind, size, align_log2) };
        let slot = *self.shared_slots.entry(group).or_insert_with(|| frame.new_slot(kind, size, align_log2));
        let data = &mut frame.slots[slot];
        (data.size.fixed, data.align_log2) = (data.size.fixed.max(size.fixed), data.align_log2.max(align_log2));
        if kind == SlotKind::Protected {
            data.kind = kind;
        }
        slot
    }

    /// Whether the type has an array of at least this many bytes in it: of any element, or of characters only.
    fn holds_array(&self, ty: Type, bytes: i64, any_element: bool) -> bool {
        match self.module.types.as_array(ty) {
            Some((element, _)) => (any_element || element == Type::I8) && self.module.alloc_size(ty).fixed >= bytes,
            None => self.module.types.fields(ty).iter().any(|&field| self.holds_array(field, bytes, any_element)),
        }
    }

    fn needs_protector(&self) -> bool {
        let attrs = self.own_attrs();
        if attrs.has(AttrFlags::NAKED)
            || !attrs.has(AttrFlags::SSP | AttrFlags::SSP_STRONG)
            || attrs.has(AttrFlags::SSP_REQ)
        {
            return attrs.has(AttrFlags::SSP_REQ) && !attrs.has(AttrFlags::NAKED);
        }
        let threshold = attrs
            .string("stack-protector-buffer-size")
            .and_then(|size| size.parse().ok())
            .unwrap_or(DEFAULT_PROTECTED_BYTES);
        let is_alloca = |value: ir::Value| self.body.defined_by(value, ir::Opcode::Alloca).is_some();
        self.body.all_insts().any(|inst| match (self.body[inst].detail, attrs.has(AttrFlags::SSP_STRONG)) {
            (Detail::Alloca { ty, .. }, is_strong) => {
                let is_counted = !self.body.as_int(self.body.operand(inst, 0)).is_some_and(|count| count.is_one());
                is_counted || self.holds_array(ty, if is_strong { 0 } else { threshold }, is_strong)
            }
            (_, false) => false,
            // The strong protector also covers any local whose address is used for more than a load or a store.
            (_, true) => match (self.body[inst].opcode, self.body.intrinsic(inst)) {
                (ir::Opcode::Load, _) | (_, Some(ir::Intrinsic::LifetimeStart | ir::Intrinsic::LifetimeEnd)) => false,
                (ir::Opcode::Store, _) => is_alloca(self.body.operand(inst, 0)),
                _ => self.body.operands(inst).iter().any(|&operand| is_alloca(operand)),
            },
        })
    }

    /// Volatile, so that the canary is read again and never kept in a register or a spill slot.
    fn canary_mem(&self) -> Mem {
        Mem {
            ordering: Ordering::Volatile,
            ..Mem::new(self.pointer, (self.pointer.min_bits() / 8).trailing_zeros() as u8)
        }
    }

    pub(super) fn load_canary(&mut self) -> Node {
        let address = match self.dag.target.stack_guard(self.dag) {
            StackGuard::At(address) => address,
            StackGuard::Global => {
                let name = self.module.flag("stack-protector-guard-symbol").and_then(ir::MdValue::as_str);
                let symbol = self.function.runtime_symbol(name.unwrap_or("__stack_chk_guard").to_string());
                self.symbol(symbol)
            }
        };
        self.dag.load(self.canary_mem(), address)
    }

    pub(super) fn protect_stack(&mut self) {
        if self.needs_protector() {
            let mem = self.canary_mem();
            let slot = self.function.frame.new_slot(SlotKind::Guard, mem.ty.size(), mem.align_log2);
            let (canary, address) = (self.load_canary(), self.slot(slot));
            self.store(mem, canary, address);
            self.guard = Some(slot);
        }
    }

    /// Before the function leaves its frame: goes on in a new block if the canary is intact.
    pub(super) fn check_stack(&mut self) {
        let Some(slot) = self.guard else { return };
        let (expected, address) = (self.load_canary(), self.slot(slot));
        let found = self.dag.load(self.canary_mem(), address);
        let is_intact = self.cmp(Cond::Eq, found, expected);
        let [intact, smashed] = self.fork(is_intact, 1.0 - super::branch::RARE);
        self.switch_to(smashed);
        self.call_runtime("__stack_chk_fail", &[], Ty::NONE);
        self.node(Op::Unreachable, Ty::NONE, &[]);
        self.switch_to(intact);
    }
}
