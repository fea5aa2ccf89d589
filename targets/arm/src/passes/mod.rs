//! The passes on machine IR, in their order.

mod access;
mod branches;
pub mod exclusive;
mod expand;
mod flags;
mod lane_pairs;
mod lists;
mod literals;
mod narrow;
mod predicate;
mod schedule;

use sieve_ir::Loc;
use sieve_isa::{Block, Opcode, RegSet, Table, operands};
use sieve_machine::peephole::{for_each_block, indexing, pairs};
use sieve_machine::{ClassInfo, Context, Function, Inst, Registers, Target};
use sieve_select::Cc;

pub use self::access::{AccessRows, Transfer};
use crate::codec::is_modified;
use crate::frame::{Layout, Shape};
use crate::registers::{CLASSES, FLOATS, LOW, P0};
use crate::{Arm, TABLE, feature, mve, op};

/// The row and the immediate that make a constant in one instruction.
pub fn single_move(value: u32) -> Option<(Opcode, u32)> {
    match value {
        _ if is_modified(value) => Some((op::MOV_I, value)),
        _ if is_modified(!value) => Some((op::MVN_I, !value)),
        _ => (value <= 0xffff).then_some((op::MOVW, value)),
    }
}

/// The row and the immediate that add a constant in one instruction.
pub fn single_add(value: i32) -> Option<(Opcode, u32)> {
    let (rows, other) =
        if value < 0 { ([op::SUB_RI, op::SUBW], op::ADD_RI) } else { ([op::ADD_RI, op::ADDW], op::SUB_RI) };
    match value.unsigned_abs() {
        magnitude if is_modified(magnitude) => Some((rows[0], magnitude)),
        magnitude @ 0..4096 => Some((rows[1], magnitude)),
        magnitude => is_modified(magnitude.wrapping_neg()).then_some((other, magnitude.wrapping_neg())),
    }
}

impl Target for Arm {
    fn table(&self) -> &'static Table {
        &TABLE
    }

    fn classes(&self) -> &'static [ClassInfo] {
        CLASSES
    }

    fn registers(&self, function: &Function, context: &Context) -> Registers {
        let others = if self.has(feature::FPREGS) { FLOATS | RegSet::of(P0) } else { RegSet::EMPTY };
        Registers { allocatable: Shape::of(function, context).allocatable(self) | others, preferred: LOW }
    }

    fn before_allocation(&self, function: &mut Function, context: &mut Context) {
        if function.goal.optimises() {
            for_each_block(function, |function, insts| {
                flags::drop_repeated_comparisons(function, insts);
                pairs::form::<Transfer>(function, insts);
            });
            indexing::before_allocation::<Transfer>(function);
            for_each_block(function, flags::fold_comparisons);
        }
        mve::before_allocation(function);
        context.monitor.finished_on("peephole", function);
    }

    fn after_allocation(&self, function: &mut Function, context: &mut Context) {
        let layout = Layout::plan(self, function, context);
        if function.refusal.is_some() {
            return;
        }
        expand::run(function);
        layout.apply(self, function);
        if function.goal.optimises() {
            for_each_block(function, |function, insts| {
                pairs::form::<Transfer>(function, insts);
                indexing::after_allocation::<Transfer>(function, insts);
                flags::fold_comparisons(function, insts);
                lists::form(function, insts);
                lane_pairs::form(function, insts);
            });
            context.monitor.add("thumb.branches-predicated", predicate::convert_branches(function));
        }
        context.monitor.finished_on("frame", function);
    }

    fn after_layout(&self, function: &mut Function, context: &mut Context) {
        mve::finish_loops(self, function, context);
        mve::form_blocks(function);
        schedule::run(function, context);
        if function.goal.optimises() {
            flags::reuse_across_blocks(function);
        }
        narrow::run(function);
        exclusive::expand(function);
        for_each_block(function, predicate::open_blocks);
        branches::place_tables(self, function);
        literals::place(self, function);
        branches::relax(self, function);
        context.monitor.finished_on("relax", function);
    }

    fn jump(&self, function: &mut Function, to: Block, loc: Loc) -> Inst {
        function.build(op::B_N, &operands![to], loc)
    }

    fn inverted(&self, function: &mut Function, branch: &Inst, to: Block) -> Option<Inst> {
        let cc =
            matches!(branch.opcode, op::BCC_N | op::BCC).then(|| Cc::from_operand(&function.operands(branch)[0]))?;
        Some(function.build(op::BCC_N, &operands![cc.inverse(), to], branch.loc))
    }
}
