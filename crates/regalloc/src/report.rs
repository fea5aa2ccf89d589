//! Statistics and remarks about the code that allocation added.

use cranelift_entity::SecondaryMap;
use sieve_ir::Loc;
use sieve_isa::Opcode;
use sieve_machine::{Function, Monitor, RemarkKind};

use crate::Analysis;
use crate::order::LoopId;

const COUNTED: [(Opcode, &str, &str); 3] = [
    (Opcode::SPILL, "regalloc.spills", "regalloc.spills-by-frequency"),
    (Opcode::RELOAD, "regalloc.reloads", "regalloc.reloads-by-frequency"),
    (Opcode::COPY, "regalloc.copies", "regalloc.copies-by-frequency"),
];

pub fn report(function: &Function, analysis: &Analysis, monitor: &mut Monitor) {
    if !monitor.is_listening() {
        return;
    }
    let order = &analysis.order;
    let mut in_loops = SecondaryMap::<LoopId, ([u64; 3], Option<Loc>)>::new();
    let mut weighted = [0.0; 3];
    for &block in &function.layout {
        let data = &function.blocks[block];
        // A block on a split edge counts with the block that the edge leads to.
        let rank = order.rank(block).or_else(|| order.rank(data.succs.first()?.to));
        let around = rank.and_then(|rank| order.blocks[rank].innermost.expand());
        for inst in &data.insts {
            let Some(kind) = COUNTED.iter().position(|&(opcode, ..)| opcode == inst.opcode) else { continue };
            monitor.count(COUNTED[kind].1);
            weighted[kind] += f64::from(data.frequency);
            if let Some(id) = around {
                in_loops[id].0[kind] += 1;
                in_loops[id].1.get_or_insert(inst.loc);
            }
        }
    }
    for ((.., name), total) in COUNTED.into_iter().zip(weighted) {
        monitor.add(name, total.min(1e15).round() as u64);
    }
    for &([spills, reloads, copies], loc) in in_loops.values().filter(|(counts, _)| counts[0] + counts[1] > 0) {
        monitor.remark(RemarkKind::Missed, "regalloc", loc.unwrap_or_default(), || {
            format!("{spills} spills, {reloads} reloads and {copies} copies in a loop")
        });
    }
}
