//! Places constants among the instructions, in range of their users.
//!
//! One walk goes through the code as if every branch had its longest form, and collects constants until they must be
//! written. A place that control never reaches is free. If none comes in time, the code jumps over the constants.

use cranelift_entity::SecondaryMap;
use sieve_isa::{Block, Opcode, Operand, PoolEntry, Symbol, Traits, operands};
use sieve_machine::{Function, Inst, PoolData};

use super::branches::{append_block, greatest_size, literal_bytes};
use crate::registers::LOW;
use crate::{Arm, feature, op};

/// How far the short load and `vldr` reach, and how far the long one does, less a margin for alignment.
const NEAR: u32 = 1012;
const FAR: u32 = 4084;
/// The size of the jump over constants.
const JUMP_BYTES: u32 = 4;
/// Beyond this size a conditional branch may turn into two instructions, half as long again.
const HUGE_FUNCTION: u32 = 900_000;

/// The latest copy of a constant.
#[derive(Clone, Copy)]
struct Instance {
    entry: PoolEntry,
    /// None while it waits to be written.
    address: Option<u32>,
}

struct Placer<'a> {
    arm: &'a Arm,
    copies: SecondaryMap<PoolEntry, Option<Instance>>,
    /// The originals of the constants that wait.
    waiting: Vec<PoolEntry>,
    waiting_bytes: u32,
    /// The addresses by which they must all be written, and by which the short loads would like them to be.
    deadline: u32,
    wish: u32,
    address: u32,
    is_huge: bool,
}

/// The constant that an instruction reads relative to the program counter, and how far it reaches.
fn literal_of(function: &Function, inst: &Inst) -> Option<(PoolEntry, u32)> {
    let reach = match inst.opcode {
        op::LDR_LITERAL | op::ADR => FAR,
        op::VLDR_LITERAL_32 | op::VLDR_LITERAL_64 => NEAR,
        _ => return None,
    };
    let Operand::Symbol { symbol: Symbol::Pool(entry), .. } = function.operands(inst)[1] else { return None };
    Some((entry, reach))
}

fn ends_flow(function: &Function, block: Block) -> bool {
    function.blocks[block].insts.last().is_some_and(|last| match last.opcode {
        Opcode::DATA => true,
        op::TBB => false,
        _ => last.has(Traits::BARRIER),
    })
}

pub fn place(arm: &Arm, function: &mut Function) {
    if function.pool.is_empty() {
        return;
    }
    let (deadline, wish) = (u32::MAX, u32::MAX);
    let mut placer = Placer {
        arm,
        copies: SecondaryMap::new(),
        waiting: Vec::new(),
        waiting_bytes: 0,
        deadline,
        wish,
        address: 0,
        is_huge: false,
    };
    let layout = std::mem::take(&mut function.layout);
    // For each block, the bytes from its start to the next free place.
    let (mut runs, mut total) = (vec![0; layout.len() + 1], 0);
    for (position, &block) in layout.iter().enumerate().rev() {
        let own: u32 = function.blocks[block].insts.iter().map(|inst| placer.room_for(function, inst)).sum();
        runs[position] = own + if ends_flow(function, block) { 0 } else { runs[position + 1] };
        total += own;
    }
    placer.is_huge = total > HUGE_FUNCTION;
    let mut may_split = true;
    for (position, &block) in layout.iter().enumerate() {
        function.layout.push(block);
        placer.walk(function, block, may_split);
        may_split = function.blocks[block]
            .insts
            .last()
            .map_or(may_split, |last| !last.has(Traits::GLUED) && last.opcode != op::TBB);
        let is_due =
            ends_flow(function, block) && placer.address + runs[position + 1] + placer.waiting_bytes > placer.wish;
        if !placer.waiting.is_empty() && (is_due || position + 1 == layout.len()) {
            let data = placer.flush(function);
            append_block(function, data);
        }
    }
}

impl Placer<'_> {
    fn size(&self, function: &Function, inst: &Inst) -> u32 {
        greatest_size(self.arm, function, inst) + if self.is_huge && inst.has(Traits::TERMINATOR) { 4 } else { 0 }
    }

    /// The size of an instruction and of its constant.
    fn room_for(&self, function: &Function, inst: &Inst) -> u32 {
        self.size(function, inst)
            + literal_of(function, inst).map_or(0, |(entry, _)| literal_bytes(&function.pool[entry]))
    }

    fn walk(&mut self, function: &mut Function, block: Block, mut may_split: bool) {
        let old = std::mem::take(&mut function.blocks[block].insts);
        let mut insts = Vec::with_capacity(old.len());
        for unit in old.chunk_by(|before, _| before.has(Traits::GLUED | Traits::TERMINATOR)) {
            let room: u32 = unit.iter().map(|inst| self.room_for(function, inst)).sum();
            // A load that this unit adds must reach past all that waits already.
            let is_crowded = self.waiting_bytes + room + JUMP_BYTES > NEAR;
            let is_late = self.address + room + JUMP_BYTES + self.waiting_bytes > self.deadline;
            if may_split
                && !self.waiting.is_empty()
                && (is_late || is_crowded && unit.iter().any(|inst| literal_of(function, inst).is_some()))
            {
                self.jump_over_constants(function, &mut insts, &unit[0]);
            }
            for inst in unit {
                insts.push(self.refer(function, *inst));
                self.address += self.size(function, inst);
            }
            may_split = true;
        }
        function.blocks[block].insts = insts;
    }

    fn jump_over_constants(&mut self, function: &mut Function, insts: &mut Vec<Inst>, next: &Inst) {
        let after = operands![Symbol::Label(function.labels.push(()))];
        let mut jump = function.build(op::B_N, &after, next.loc);
        jump.traits = Traits::SIDE_EFFECTS;
        insts.push(jump);
        self.address += JUMP_BYTES;
        insts.extend(self.flush(function));
        insts.push(function.build(Opcode::LABEL, &after, next.loc));
    }

    /// Points a load at a copy of its constant that it reaches: an earlier one, or one that is still to be written.
    fn refer(&mut self, function: &mut Function, mut inst: Inst) -> Inst {
        let Some((original, reach)) = literal_of(function, &inst) else { return inst };
        if self.arm.has(feature::EXECUTE_ONLY) {
            function.refuse("position-independent or thread-local data in execute-only code", inst.loc);
        }
        let copy =
            self.copies[original].filter(|copy| copy.address.is_none_or(|address| self.address - address < reach));
        let copy = copy.unwrap_or_else(|| self.enqueue(function, original));
        let register = function.operands(&inst)[0];
        if copy.address.is_none() {
            self.deadline = self.deadline.min(self.address + reach);
            self.wish = self.wish.min(self.address + reach);
            if reach == FAR && register.phys().is_some_and(|reg| LOW.contains(reg)) {
                self.wish = self.wish.min(self.address + NEAR);
                inst.opcode = if inst.opcode == op::ADR { op::ADR_N } else { op::LDR_LITERAL_N };
            }
        }
        // Duplicated code may share its operands.
        let inst = function.duplicate(&inst);
        function.operands_mut(&inst)[1] = Symbol::Pool(copy.entry).into();
        inst
    }

    fn enqueue(&mut self, function: &mut Function, original: PoolEntry) -> Instance {
        let mut data = function.pool[original].clone();
        if let PoolData::Bytes { bytes, align_log2 } = &mut data {
            bytes.resize(bytes.len().next_multiple_of(4), 0);
            *align_log2 = 2;
        }
        self.waiting.push(original);
        self.waiting_bytes += literal_bytes(&data);
        *self.copies[original].insert(Instance { entry: function.pool.push(data), address: None })
    }

    fn flush(&mut self, function: &mut Function) -> Vec<Inst> {
        let mut data = Vec::with_capacity(self.waiting.len());
        for original in self.waiting.drain(..) {
            let copy = self.copies[original].as_mut().expect("a waiting constant has a copy");
            copy.address = Some(self.address);
            self.address += literal_bytes(&function.pool[copy.entry]);
            data.push(function.build(Opcode::DATA, &operands![Symbol::Pool(copy.entry)], Default::default()));
        }
        (self.waiting_bytes, self.deadline, self.wish) = (0, u32::MAX, u32::MAX);
        data
    }
}
