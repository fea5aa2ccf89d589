//! Register allocation on SSA form, and its checker.
//!
//! The allocator looks ahead, and then decides in one walk:
//!
//! 1. [`order`] numbers the instructions and finds the loops, and [`values`] and [`liveness`] give each value its uses
//!    and the spans in which it lives.
//! 2. [`webs`] joins values that a phi, a tie or a copy would like in one register.
//! 3. [`plan`] reserves a *home* register for the webs that care which one they get, the most valuable first.
//! 4. [`walk`] goes through the blocks in order and gives every operand its register. It evicts a value only when
//!    nothing is free, and repairs every constraint and edge by a parallel move ([`moves`]).
//! 5. [`stack`] puts each value's stores where they run least often.
//!
//! The first three steps only advise. The walk is correct whatever they say, as long as no live value is thought dead.

mod check;
mod liveness;
mod moves;
mod order;
mod plan;
mod registers;
mod report;
mod stack;
mod tidy;
mod timeline;
mod values;
mod walk;
mod webs;

use sieve_isa::{Opcode, Operand};
use sieve_machine::{Context, Function, Inst, PressureScheduler, Target};

pub use check::Checker;

/// What is known about a function before any register is chosen.
#[derive(Default)]
struct Analysis {
    file: registers::RegisterFile,
    order: order::Order,
    values: values::Values,
    liveness: liveness::Liveness,
    /// The length of the operand pool before allocation.
    original_operands: usize,
}

impl Analysis {
    /// Whether the allocator made this instruction.
    fn is_added(&self, inst: &Inst) -> bool {
        inst.operand_range().start >= self.original_operands && !inst.operand_range().is_empty()
    }
}

/// The allocator's buffers, to be kept from one function to the next.
#[derive(Default)]
pub struct Allocator {
    scheduler: PressureScheduler,
    analysis: Analysis,
    webs: webs::Webs,
    plan: plan::Plan,
    stack: stack::Stack,
    buffers: walk::Buffers,
}

impl Allocator {
    /// Gives every register operand its register, and removes the phis. It adds only `COPY`, `SPILL`, `RELOAD`, `JUMP`
    /// and duplicates of cheap instructions. What cannot be allocated is refused through the function.
    ///
    /// # Panics
    ///
    /// If the options ask for verification, and the checker finds a fault.
    pub fn allocate(&mut self, function: &mut Function, target: &dyn Target, context: &mut Context) {
        let Allocator { scheduler, analysis, webs, plan, stack, buffers } = self;
        values::simplify(function);
        analysis.file.reset(function, target.classes(), target.registers(function, context));
        if function.goal.optimises() && context.monitor.is_enabled("schedule") {
            let reordered = scheduler.run(function, target.classes(), analysis.file.capacity);
            context.monitor.add("schedule.runs-reordered", reordered);
            context.monitor.finished_on("schedule", function);
        }
        let checker = context.options.verify.then(|| Checker::new(function, target.classes()));
        analysis.original_operands = function.operand_pool.len();
        analysis.order.compute(function);
        analysis.values.compute(function, &mut analysis.order, &analysis.file);
        if !analysis.values.destroyed_by_calls.is_empty() {
            analysis.order.find_frameless_blocks(function, target.classes());
        }
        analysis.liveness.compute(function, &mut analysis.order, &analysis.values);
        webs.compute(analysis, function.goal.optimises());
        plan.compute(analysis, webs, function);
        stack.reset(function, analysis, webs);

        let keeps_identity_copies = checker.is_some();
        let remade = walk::run(function, analysis, webs, plan, stack, buffers, keeps_identity_copies);
        if function.refusal.is_some() {
            return;
        }
        stack.move_stores_to_definitions(function, analysis);

        let tidied = if function.goal.optimises() { tidy::remove_repeated_moves(function, analysis) } else { 0 };
        context.monitor.add("regalloc.repeated-moves", tidied);

        if let Some(checker) = checker {
            // A constant may be reused from a register in which it lingers beyond its spans.
            let is_constant = |value| matches!(analysis.values[value].kind, values::Kind::Remade(_));
            if let Err(fault) =
                checker.check_where(function, |value, block| is_constant(value) || analysis.is_live_in(value, block))
            {
                panic!("faulty register allocation: {fault}");
            }
            remove_identity_copies(function);
        }
        if remade && function.goal.optimises() {
            sieve_machine::remove_dead_code(function, target.classes(), analysis.file.allocatable);
        }
        report::report(function, analysis, context.monitor);
        context.monitor.finished_on("regalloc", function);
    }
}

fn is_identity_copy(inst: &Inst, pool: &[Operand]) -> bool {
    inst.opcode == Opcode::COPY && matches!(&pool[inst.operand_range()], [to, from] if to.phys() == from.phys())
}

fn remove_identity_copies(function: &mut Function) {
    for data in function.blocks.values_mut() {
        data.insts.retain(|inst| !is_identity_copy(inst, &function.operand_pool));
    }
}

/// Empties a side table and fills it anew, keeping its memory.
fn refill<T: Clone>(table: &mut Vec<T>, len: usize, fill: T) {
    table.clear();
    table.resize(len, fill);
}
