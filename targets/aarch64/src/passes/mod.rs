//! The passes on machine IR, in their order.

mod expand;
mod extensions;
mod flags;
mod jump_tables;
mod late;
mod sequences;

use std::ops::RangeInclusive;

use sieve_ir::Loc;
use sieve_isa::{Block, Opcode, Operand, RegSet, Table, operands};
use sieve_machine::peephole::{for_each_block, indexing, pairs};
use sieve_machine::{Branches, ClassInfo, Context, FramePointer, Function, Inst, Registers, Target, relax_branches};
use smallvec::SmallVec;

pub use self::sequences::Sequences;
use crate::access::Transfer;
use crate::frame::{self, Attributes, Pointers};
use crate::registers::{CLASSES, FP, INTEGERS, PREDICATES, SCRATCH, VECTORS};
use crate::{Cc, Subtarget, TABLE, feature, op, sve};

impl Target for Subtarget {
    fn table(&self) -> &'static Table {
        &TABLE
    }

    fn classes(&self) -> &'static [ClassInfo] {
        CLASSES
    }

    fn registers(&self, function: &Function, context: &Context) -> Registers {
        let attributes = Attributes::of(context);
        let mut taken = self.reserved | RegSet::of(SCRATCH) | Pointers::of(function, &attributes).registers();
        if matches!(attributes.frame_pointer, FramePointer::Reserved | FramePointer::NonLeaf) {
            taken |= RegSet::of(FP);
        }
        Registers { allocatable: (INTEGERS | VECTORS | PREDICATES) - taken, preferred: RegSet::EMPTY }
    }

    fn before_allocation(&self, function: &mut Function, context: &mut Context) {
        if !function.goal.optimises() {
            return;
        }
        if self.has(feature::SVE) {
            sve::before_allocation(self, function);
        }
        extensions::remove_redundant(function);
        for_each_block(function, |function, insts| {
            flags::merge_comparisons(function, insts);
            pairs::form::<Transfer>(function, insts);
        });
        indexing::before_allocation::<Transfer>(function);
        context.monitor.finished_on("peephole", function);
    }

    fn after_allocation(&self, function: &mut Function, context: &mut Context) {
        let (layout, placement) = frame::plan(self, function, Attributes::of(context));
        if function.refusal.is_some() {
            return;
        }
        expand::run(self, function, &layout);
        if function.goal.optimises() {
            for_each_block(function, |function, insts| {
                // Only now are the distances between slots known.
                if !function.frame.slots.is_empty() {
                    pairs::form::<Transfer>(function, insts);
                }
                indexing::after_allocation::<Transfer>(function, insts);
            });
        }
        if let Some(placement) = placement {
            frame::insert(function, &layout, &placement);
        }
        context.monitor.finished_on("frame", function);
    }

    fn after_layout(&self, function: &mut Function, context: &mut Context) {
        if function.goal.optimises() {
            flags::reuse_across_blocks(function);
        }
        late::run(self, function, Attributes::of(context));
        let offsets = relax_branches(function, self);
        jump_tables::compress(function, &offsets);
        context.monitor.finished_on("relax", function);
    }

    fn jump(&self, function: &mut Function, to: Block, loc: Loc) -> Inst {
        function.build(op::B, &operands![to], loc)
    }

    fn inverted(&self, function: &mut Function, branch: &Inst, to: Block) -> Option<Inst> {
        let mut operands = SmallVec::<[Operand; 3]>::from_slice(function.operands(branch));
        *operands.last_mut()? = to.into();
        let opcode = if branch.opcode == op::B_COND {
            operands[0] = Cc::from_code(operands[0].as_imm()?)?.inverse().into();
            op::B_COND
        } else {
            let opposites = [(op::CBZ, op::CBNZ), (op::CBNZ, op::CBZ), (op::TBZ, op::TBNZ), (op::TBNZ, op::TBZ)];
            opposites.into_iter().find_map(|(one, other)| one.translate(branch.opcode, other))?
        };
        Some(function.build(opcode, &operands, branch.loc))
    }
}

impl Branches for Subtarget {
    fn size(&self, function: &Function, inst: &Inst) -> u32 {
        match (inst.opcode, function.operands(inst)) {
            (Opcode::INLINE_ASM, [Operand::Asm(asm), ..]) => function.asms[*asm].size.unwrap_or(0).next_multiple_of(4),
            (opcode, _) => TABLE.size(opcode),
        }
    }

    fn reach(&self, function: &Function, inst: &Inst) -> Option<RangeInclusive<i64>> {
        let (least, greatest, _) = TABLE.range(inst.opcode, function.operands(inst).len().checked_sub(1)?)?;
        Some(least..=greatest)
    }

    fn widen(&self, _: &mut Function, _: &Inst) -> Option<SmallVec<[Inst; 2]>> {
        None
    }
}
