//! Scheduling for the Cortex-M55, which also suits the other cores: all of them issue in order.
//!
//! A vector instruction holds its unit for two cycles, and the next instruction starts after one if it needs another
//! unit. So loads, integer work and multiplications are best taken in turns.

use sieve_machine::{Context, Function, Goal, Inst, Issue, Predicate, schedule_for_latency};

use crate::registers::CLASSES;
use crate::{TABLE, latency};

/// How often a block must run, for each call of its function, to be worth the time.
const HOT: f32 = 4.0;

#[derive(Clone, Copy)]
enum Unit {
    Scalar,
    Memory,
    VectorInteger,
    Multiplier,
}

fn issue(_: &Function, inst: &Inst) -> Issue {
    let (unit, busy) = match TABLE.latency_class(inst.opcode) {
        latency::MVE_LOAD | latency::MVE_STORE => (Unit::Memory, 2),
        latency::MVE_ALU => (Unit::VectorInteger, 2),
        latency::MVE_MULTIPLY | latency::MVE_REDUCE | latency::MVE_ACROSS | latency::MVE_COMPARE => {
            (Unit::Multiplier, 2)
        }
        latency::FLOAT | latency::FLOAT_FUSED | latency::MVE_TRANSFER => (Unit::Multiplier, 1),
        _ => (Unit::Scalar, 1),
    };
    Issue { unit: unit as u8, busy, latency: TABLE.latency(inst.opcode) }
}

/// VPT blocks are whole by now. IT blocks are not, and a block with one is left alone so as not to break it up.
pub fn run(function: &mut Function, context: &mut Context) {
    for position in 0..if function.goal == Goal::Speed { function.layout.len() } else { 0 } {
        let block = function.layout[position];
        let is_conditional =
            |inst: &Inst| inst.predicate != Predicate::ALWAYS && TABLE.untwinned(inst.opcode).is_none();
        if function.blocks[block].frequency >= HOT && !function.blocks[block].insts.iter().any(is_conditional) {
            context.monitor.add("thumb.cycles-scheduled", schedule_for_latency(function, CLASSES, block, issue).into());
        }
    }
}
