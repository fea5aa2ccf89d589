//! List scheduling of allocated code, for a core that issues one instruction in each cycle, in order.

use sieve_isa::{Block, PhysReg, RegSet};

use super::graph::{Members, members, ordered_by_effects, runs};
use crate::{ClassInfo, Function, Inst, read_units, written_units};

/// How an instruction passes through the core.
#[derive(Clone, Copy, Debug)]
pub struct Issue {
    /// Its execution unit, below eight.
    pub unit: u8,
    /// The cycles until that unit takes another instruction.
    pub busy: u32,
    /// The cycles until its results can be used.
    pub latency: u32,
}

#[derive(Clone, Copy)]
struct Node {
    issue: Issue,
    reads: RegSet,
    writes: RegSet,
}

/// When each register and execution unit is next ready.
#[derive(Clone)]
struct Core {
    cycle: u32,
    registers: [u32; 128],
    units: [u32; 8],
}

impl Core {
    const IDLE: Core = Core { cycle: 0, registers: [0; 128], units: [0; 8] };

    fn start(&self, node: &Node) -> u32 {
        let operands = node.reads.iter().map(|unit: PhysReg| self.registers[unit.index()]);
        operands.fold(self.cycle.max(self.units[usize::from(node.issue.unit)]), u32::max)
    }

    fn issue(&mut self, node: &Node) {
        let start = self.start(node);
        node.writes.iter().for_each(|unit| self.registers[unit.index()] = start + node.issue.latency);
        self.units[usize::from(node.issue.unit)] = start + node.issue.busy;
        self.cycle = start + 1;
    }

    fn after<'a>(&self, nodes: impl Iterator<Item = &'a Node>) -> Core {
        let mut core = self.clone();
        nodes.for_each(|node| core.issue(node));
        core
    }
}

/// Reorders a block to fill the cycles in which the core would wait. Returns the cycles saved.
pub fn schedule_for_latency(
    function: &mut Function,
    classes: &[ClassInfo],
    block: Block,
    issue: impl Fn(&Function, &Inst) -> Issue,
) -> u32 {
    let is_loop = function.blocks[block].successors().any(|to| to == block);
    let mut saved = 0;
    for range in runs(&function.blocks[block].insts) {
        let run = function.blocks[block].insts[range.clone()].to_vec();
        let node = |inst| Node {
            issue: issue(function, inst),
            reads: read_units(function, classes, inst),
            writes: written_units(function, classes, inst),
        };
        let nodes: Vec<Node> = run.iter().map(node).collect();
        // The body of a loop also waits for its own previous iteration.
        let repeats = if is_loop && range.start == 0 { 2 } else { 1 };
        let cycles =
            |order: &[usize]| Core::IDLE.after((0..repeats).flat_map(|_| order).map(|&index| &nodes[index])).cycle;
        let mut best: Vec<usize> = (0..run.len()).collect();
        let before = cycles(&best);
        if before == repeats * run.len() as u32 {
            continue;
        }
        let earlier = dependences(function, &run, &nodes);
        for weighs_units in [false, true] {
            let start =
                if repeats > 1 { Core::IDLE.after(best.iter().map(|&index| &nodes[index])) } else { Core::IDLE };
            let order = list_schedule(&nodes, &earlier, start, weighs_units);
            if cycles(&order) < cycles(&best) {
                best = order;
            }
        }
        saved += (before - cycles(&best)) / repeats;
        function.blocks[block].insts.splice(range, best.into_iter().map(|index| run[index]));
    }
    saved
}

fn dependences(function: &Function, run: &[Inst], nodes: &[Node]) -> Vec<Members> {
    let mut earlier = ordered_by_effects(function, run);
    for (index, node) in nodes.iter().enumerate() {
        for (other, before) in nodes[..index].iter().enumerate() {
            let clashes = before.writes.overlaps(node.reads | node.writes) || before.reads.overlaps(node.writes);
            earlier[index] |= Members::from(clashes) << other;
        }
    }
    earlier
}

/// Takes the instruction that can start first. Ties go to the longest path to the end, and with `weighs_units` first to
/// the unit with the most work left, which saves the other instructions for the gaps that it will leave.
fn list_schedule(nodes: &[Node], earlier: &[Members], mut core: Core, weighs_units: bool) -> Vec<usize> {
    let (mut heights, mut work) = (vec![0; nodes.len()], [0; 8]);
    for (index, node) in nodes.iter().enumerate().rev() {
        work[usize::from(node.issue.unit)] += if weighs_units { node.issue.busy - 1 } else { 0 };
        for other in members(earlier[index]) {
            let before = &nodes[other];
            let data = if before.writes.overlaps(node.reads) { before.issue.latency } else { 1 };
            let unit = if before.issue.unit == node.issue.unit { before.issue.busy } else { 1 };
            heights[other] = heights[other].max(heights[index] + data.max(unit));
        }
    }
    let mut waiting = Members::MAX >> (Members::BITS as usize - nodes.len());
    let pick = || {
        let ready = members(waiting).filter(|&index| earlier[index] & waiting == 0);
        let urgency = |index: usize| (work[usize::from(nodes[index].issue.unit)], heights[index]);
        let index = ready.min_by_key(|&index| (core.start(&nodes[index]), std::cmp::Reverse(urgency(index))))?;
        let issue = nodes[index].issue;
        work[usize::from(issue.unit)] = work[usize::from(issue.unit)].saturating_sub(issue.busy - 1);
        core.issue(&nodes[index]);
        waiting &= !(1 << index);
        Some(index)
    };
    std::iter::from_fn(pick).collect()
}
