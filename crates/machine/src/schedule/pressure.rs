//! Scheduling of SSA form, to spare the allocator spills and copies.
//!
//! The order of the source is kept unless one of two things is wrong with it. More values may be live than there are
//! registers. Or a value may be read after the instruction that would like to overwrite it: one that is tied to it, or
//! the one that computes a loop's next value of it. One cheap scan finds the blocks where either happens.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use sieve_isa::{Block, Link, Opcode, Operand, VReg};
use smallvec::SmallVec;

use super::graph::{Members, members, ordered_by_effects, runs};
use crate::{ClassInfo, Function, Inst};

type Pressure = [i32; 3];

#[derive(Clone, Copy, Default)]
struct Value {
    /// The uses that the scan has not passed. Those by phis are never passed.
    uses_left: u32,
    /// The frequency of its block. In a block that runs more often, it outlives its last use.
    frequency: f32,
    /// The phi whose next value this is.
    next_of: PackedOption<VReg>,
    /// The last block that counted it, and the last in which something wanted its register.
    seen_in: PackedOption<Block>,
    overwritten_in: PackedOption<Block>,
    /// Its index among the values of the run that is being scheduled, if that entry names it.
    local: u32,
}

/// A value that a run reads or defines.
struct Local {
    value: VReg,
    bank: usize,
    width: i32,
    definer: Members,
    readers: Members,
    outlives_run: bool,
}

/// The dependences of a run.
struct Run {
    locals: Vec<Local>,
    /// For each instruction, its values, and the instructions that must come before it.
    operands: Vec<SmallVec<[u32; 4]>>,
    earlier: Vec<Members>,
}

#[derive(Default)]
pub struct PressureScheduler {
    values: Vec<Value>,
}

impl PressureScheduler {
    /// `capacity` is the number of units in each bank. Returns how many runs were reordered.
    pub fn run(&mut self, function: &mut Function, classes: &[ClassInfo], capacity: Pressure) -> u64 {
        self.count_uses(function);
        let mut reordered = 0;
        for position in 0..function.layout.len() {
            let block = function.layout[position];
            if !self.scan(function, classes, block, capacity) {
                continue;
            }
            // Backwards, giving the uses back, so that each run sees what is left after it.
            let mut end = function.blocks[block].insts.len();
            for range in runs(&function.blocks[block].insts).into_iter().rev() {
                self.pass(function, block, range.end..end, 1);
                end = range.end;
                reordered += u64::from(self.reorder(function, classes, block, range, capacity));
            }
            self.pass(function, block, end..function.blocks[block].insts.len(), -1);
        }
        reordered
    }

    fn count_uses(&mut self, function: &Function) {
        self.values.clear();
        self.values.resize(function.classes.len(), Value::default());
        for &block in &function.layout {
            let data = &function.blocks[block];
            for inst in data.phis.iter().chain(&data.insts) {
                for operand in function.registers(inst) {
                    let Some(value) = operand.value.expand() else { continue };
                    let entry = &mut self.values[value.index()];
                    if operand.is_def() {
                        entry.frequency = data.frequency;
                    } else {
                        entry.uses_left += 1;
                    }
                }
            }
            for phi in &data.phis {
                let result = function.defs(phi).next();
                function.uses(phi).for_each(|argument| self.values[argument.index()].next_of = result.into());
            }
        }
    }

    fn pass(&mut self, function: &Function, block: Block, range: Range<usize>, step: i32) {
        for value in function.blocks[block].insts[range].iter().flat_map(|inst| function.uses(inst)) {
            let left = &mut self.values[value.index()].uses_left;
            *left = left.wrapping_add_signed(step);
        }
    }

    fn outlives(&self, value: VReg, frequency: f32) -> bool {
        let entry = &self.values[value.index()];
        entry.uses_left > 0 || frequency > 1.5 * entry.frequency
    }

    /// Passes the uses of a block, and says whether its order may be worth changing.
    fn scan(&mut self, function: &Function, classes: &[ClassInfo], block: Block, capacity: Pressure) -> bool {
        let data = &function.blocks[block];
        let (mut level, mut peak, mut reads_late) = ([0; 3], [0; 3], false);
        for inst in &data.insts {
            // Uses first: they come last among the operands.
            for operand in function.operands(inst).iter().rev().filter_map(Operand::as_reg) {
                let Some(value) = operand.value.expand() else { continue };
                let class = &classes[function.classes[value].index()];
                let (bank, width) = (class.bank as usize, i32::from(class.width));
                let entry = &mut self.values[value.index()];
                if std::mem::replace(&mut entry.seen_in, block.into()) != block.into() {
                    level[bank] += width;
                    // A value from elsewhere has been live since the block began.
                    peak[bank] = if operand.is_def() { peak[bank].max(level[bank]) } else { peak[bank] + width };
                }
                if operand.is_def() {
                    if let Some(phi) = entry.next_of.expand() {
                        self.values[phi.index()].overwritten_in = block.into();
                    }
                    continue;
                }
                entry.uses_left -= 1;
                let was_overwritten = entry.overwritten_in == block.into();
                if matches!(operand.link, Link::Tied(_) | Link::Prefixed(_)) {
                    entry.overwritten_in = block.into();
                }
                if !self.outlives(value, data.frequency) {
                    level[bank] -= width;
                    reads_late |= was_overwritten;
                }
            }
        }
        reads_late || (0..3).any(|bank| peak[bank] > capacity[bank])
    }

    fn reorder(
        &mut self,
        function: &mut Function,
        classes: &[ClassInfo],
        block: Block,
        range: Range<usize>,
        capacity: Pressure,
    ) -> bool {
        let insts = function.blocks[block].insts[range.clone()].to_vec();
        let mut run = self.describe(function, classes, &insts, function.blocks[block].frequency);
        let original: Vec<usize> = (0..insts.len()).collect();
        let excess = run.excess(&original, capacity);
        let copies_saved = self.read_before_overwriting(function, &insts, &mut run);
        if excess == 0 && copies_saved == 0 {
            return false;
        }
        let orders =
            [Manner::Source, Manner::WhenFull, Manner::DepthFirst].into_iter().take(if excess > 0 { 3 } else { 2 });
        let best = orders.map(|manner| run.schedule(manner, capacity)).min_by_key(|order| run.excess(order, capacity));
        let Some(best) = best.filter(|best| run.excess(best, capacity) < excess + copies_saved) else { return false };
        function.blocks[block].insts.splice(range, best.into_iter().map(|index| insts[index]));
        true
    }

    fn describe(&mut self, function: &Function, classes: &[ClassInfo], insts: &[Inst], frequency: f32) -> Run {
        let mut run = Run { locals: Vec::new(), operands: Vec::new(), earlier: ordered_by_effects(function, insts) };
        // The registers that the allocator does not manage count as one, which may be read in any order.
        let (mut unmanaged_reads, mut unmanaged_writes): (Members, Members) = (0, 0);
        // So do the classes of one register, whose values the target has already put one after another.
        let (mut lone_reads, mut lone_writes): (Members, Members) = (0, 0);
        for (index, inst) in insts.iter().enumerate() {
            let mut operands = SmallVec::new();
            for operand in function.operands(inst) {
                let (value, is_def) = match operand {
                    Operand::Reg(reg) => (reg.value.expand(), reg.is_def()),
                    Operand::Clobbers(_) => (None, true),
                    _ => continue,
                };
                let Some(value) = value else {
                    run.earlier[index] |= (unmanaged_writes | if is_def { unmanaged_reads } else { 0 }) & !(1 << index);
                    *(if is_def { &mut unmanaged_writes } else { &mut unmanaged_reads }) |= 1 << index;
                    continue;
                };
                if classes[function.classes[value].index()].members.len() == 1 {
                    run.earlier[index] |= (lone_writes | if is_def { lone_reads } else { 0 }) & !(1 << index);
                    *(if is_def { &mut lone_writes } else { &mut lone_reads }) |= 1 << index;
                }
                let id = self.local(value, &run).unwrap_or_else(|| {
                    let class = &classes[function.classes[value].index()];
                    let width = if inst.opcode == Opcode::UNDEF { 0 } else { class.width.into() };
                    let outlives_run = self.outlives(value, frequency);
                    self.values[value.index()].local = run.locals.len() as u32;
                    run.locals.push(Local {
                        value,
                        bank: class.bank as usize,
                        width,
                        definer: 0,
                        readers: 0,
                        outlives_run,
                    });
                    run.locals.len() - 1
                });
                let local = &mut run.locals[id];
                if is_def {
                    local.definer = 1 << index;
                } else {
                    local.readers |= 1 << index;
                    run.earlier[index] |= local.definer;
                }
                if !operands.contains(&(id as u32)) {
                    operands.push(id as u32);
                }
            }
            run.operands.push(operands);
        }
        run
    }

    fn local(&self, value: VReg, run: &Run) -> Option<usize> {
        let id = self.values[value.index()].local as usize;
        run.locals.get(id).is_some_and(|local| local.value == value).then_some(id)
    }

    /// Makes each instruction that would overwrite a value wait for its other readers, where that closes no cycle.
    /// Returns how many had a reader after them.
    fn read_before_overwriting(&self, function: &Function, insts: &[Inst], run: &mut Run) -> i32 {
        let mut ancestors = run.earlier.clone();
        for index in 0..insts.len() {
            ancestors[index] = members(run.earlier[index]).fold(ancestors[index], |set, other| set | ancestors[other]);
        }
        let mut saved = 0;
        for (index, inst) in insts.iter().enumerate().rev() {
            for operand in function.registers(inst) {
                let Some(value) = operand.value.expand() else { continue };
                let overwritten = match operand.link {
                    _ if operand.is_def() => self.values[value.index()].next_of.expand(),
                    Link::Tied(_) | Link::Prefixed(_) => Some(value),
                    _ => None,
                };
                let Some(local) = overwritten.and_then(|old| self.local(old, run)).map(|id| &run.locals[id]) else {
                    continue;
                };
                let readers = local.readers & !(1 << index);
                if local.outlives_run || members(readers).any(|reader| ancestors[reader] >> index & 1 != 0) {
                    continue;
                }
                saved += i32::from(readers >> index != 0);
                run.earlier[index] |= readers;
                let added = members(readers).fold(readers, |set, reader| set | ancestors[reader]);
                for (other, set) in ancestors.iter_mut().enumerate() {
                    *set |= if other == index || *set >> index & 1 != 0 { added } else { 0 };
                }
            }
        }
        saved
    }
}

/// How the next instruction is picked, from the end of the run backwards.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    /// The latest in the source.
    Source,
    /// The same, until a bank is full: then the one that frees most of it.
    WhenFull,
    /// The one that frees most, and then the one whose result was wanted last.
    DepthFirst,
}

impl Run {
    fn at_end(&self) -> Pressure {
        let mut level = [0; 3];
        self.locals.iter().filter(|local| local.outlives_run).for_each(|local| level[local.bank] += local.width);
        level
    }

    /// How the pressure changes from after an instruction to before it, if `later` are the ones after it.
    fn change(&self, index: usize, later: Members) -> Pressure {
        let mut change = [0; 3];
        for local in self.operands[index].iter().map(|&id| &self.locals[id as usize]) {
            let is_live = local.outlives_run || local.readers & later != 0;
            change[local.bank] +=
                local.width * if local.definer == 1 << index { -i32::from(is_live) } else { i32::from(!is_live) };
        }
        change
    }

    /// The units that rise above the capacity, which is about how many must be spilled.
    fn excess(&self, order: &[usize], capacity: Pressure) -> i32 {
        let (mut level, mut later, mut excess) = (self.at_end(), 0, 0);
        for &index in order.iter().rev() {
            for (bank, change) in self.change(index, later).into_iter().enumerate() {
                excess += (level[bank] + change - capacity[bank].max(level[bank])).max(0);
                level[bank] += change;
            }
            later |= 1 << index;
        }
        excess
    }

    fn schedule(&self, manner: Manner, capacity: Pressure) -> Vec<usize> {
        let count = self.earlier.len();
        let mut followers = vec![0 as Members; count];
        for (index, &earlier) in self.earlier.iter().enumerate() {
            members(earlier).for_each(|other| followers[other] |= 1 << index);
        }
        let (mut level, mut later, mut order) = (self.at_end(), 0 as Members, Vec::with_capacity(count));
        let mut ready =
            (0..count).filter(|&index| followers[index] == 0).fold(0 as Members, |set, index| set | 1 << index);
        let mut ready_since = vec![0; count];
        while ready != 0 {
            let growth = |index: usize| -> i32 {
                let change = self.change(index, later);
                let counts =
                    |bank: usize| manner == Manner::DepthFirst || level[bank] + change[bank].max(1) >= capacity[bank];
                (0..3).filter(|&bank| counts(bank)).map(|bank| change[bank]).sum()
            };
            let index = match manner {
                Manner::Source => Some(ready.ilog2() as usize),
                Manner::WhenFull => members(ready).max_by_key(|&index| (-growth(index), index)),
                Manner::DepthFirst => {
                    members(ready).max_by_key(|&index| (-growth(index).min(0), ready_since[index], index))
                }
            };
            let index = index.expect("one is ready");
            let change = self.change(index, later);
            level = std::array::from_fn(|bank| level[bank] + change[bank]);
            (later, ready) = (later | 1 << index, ready & !(1 << index));
            order.push(index);
            for other in members(self.earlier[index]).filter(|&other| followers[other] & !later == 0) {
                ready |= 1 << other;
                ready_since[other] = order.len();
            }
        }
        order.reverse();
        order
    }
}
