//! Table branches, and bringing everything that is addressed from the program counter into range.
//!
//! Sizes here are upper bounds, and so are the distances that follow from them. Everything starts short and only grows.

use std::ops::RangeInclusive;

use cranelift_entity::SecondaryMap;
use sieve_isa::{Block, JumpTable, Opcode, Operand, PoolEntry, Symbol, operands};
use sieve_machine::{Branches, Edge, Function, Inst, Offsets, PoolData, Target, relax_branches};
use sieve_select::Cc;
use smallvec::{SmallVec, smallvec};

use crate::{Arm, TABLE, feature, op};

/// `tbh` reaches twice as far. The rest is left for the literals that are placed later.
const TABLE_REACH: u32 = 60_000;
/// The distance from a branch to the address that it counts from.
const PC_AHEAD: u32 = 4;

/// The size of a constant in the code, with the padding that may come before it.
pub fn literal_bytes(data: &PoolData) -> u32 {
    2 + if let PoolData::Bytes { bytes, .. } = data { bytes.len().next_multiple_of(2) as u32 } else { 4 }
}

pub fn table_of(function: &Function, inst: &Inst) -> Option<JumpTable> {
    match (inst.opcode, function.operands(inst)) {
        (op::TBB | op::TBH, &[.., Operand::Symbol { symbol: Symbol::JumpTable(table), .. }]) => Some(table),
        _ => None,
    }
}

/// The size that an instruction may grow to. A table counts as part of its branch.
pub fn greatest_size(arm: &Arm, function: &Function, inst: &Inst) -> u32 {
    match inst.opcode {
        op::B_N | op::BCC_N if inst.has(sieve_isa::Traits::TERMINATOR) => 4,
        op::CBZ | op::CBNZ => 6,
        op::TBB => 4 + table_of(function, inst).map_or(0, |table| 2 * function.jump_tables[table].targets.len() as u32),
        Opcode::DATA => 0,
        _ => arm.size(function, inst),
    }
}

impl Branches for Arm {
    fn size(&self, function: &Function, inst: &Inst) -> u32 {
        if !inst.opcode.is_shared() {
            return TABLE.size(inst.opcode);
        }
        match (inst.opcode, function.operands(inst)) {
            (Opcode::INLINE_ASM, [Operand::Asm(asm), ..]) => function.asms[*asm].size.unwrap_or(0).next_multiple_of(2),
            (Opcode::DATA, [Operand::Symbol { symbol: Symbol::Pool(entry), .. }]) => {
                literal_bytes(&function.pool[*entry])
            }
            (Opcode::DATA, [Operand::Symbol { symbol: Symbol::JumpTable(table), .. }]) => {
                let table = &function.jump_tables[*table];
                (table.targets.len() as u32 * u32::from(table.entry_bytes)).next_multiple_of(2)
            }
            _ => 0,
        }
    }

    fn reach(&self, function: &Function, inst: &Inst) -> Option<RangeInclusive<i64>> {
        if inst.opcode == op::B {
            return Some(-(1 << 24) + 4..=1 << 24);
        }
        let index = function.operands(inst).iter().position(|operand| operand.as_block().is_some())?;
        TABLE.range(inst.opcode, index).map(|(least, greatest, _)| least..=greatest)
    }

    fn widen(&self, function: &mut Function, inst: &Inst) -> Option<SmallVec<[Inst; 2]>> {
        let mut longer = *inst;
        longer.opcode = match (inst.opcode, function.operands(inst)) {
            (op::B_N, _) => op::B,
            (op::BCC_N, _) => op::BCC,
            (op::CBZ | op::CBNZ, &[value, to]) => {
                let cc = Cc::Eq.inverse_if(inst.opcode == op::CBNZ);
                let test = function.build(op::CMP_RI_N, &operands![value, 0], inst.loc);
                return Some(smallvec![test, function.build(op::BCC_N, &operands![cc, to], inst.loc)]);
            }
            _ => return None,
        };
        Some(smallvec![longer])
    }
}

/// Puts each table after its branch. A table reaches only forward, so a target that is behind or far gets a stepping stone.
pub fn place_tables(arm: &Arm, function: &mut Function) {
    if function.jump_tables.is_empty() {
        return;
    }
    let (mut ends, mut starts, mut address) = (SecondaryMap::<Block, u32>::new(), SecondaryMap::<Block, u32>::new(), 0);
    for &block in &function.layout {
        starts[block] = address;
        address += function.blocks[block].insts.iter().map(|inst| greatest_size(arm, function, inst)).sum::<u32>();
        ends[block] = address;
        // Any successor of a table may get a stepping stone.
        address += function.jump_table_of(block).map_or(0, |_| 4 * function.blocks[block].succs.len() as u32);
    }
    for block in std::mem::take(&mut function.layout) {
        function.layout.push(block);
        let Some(branch) = function.blocks[block].insts.last().copied() else { continue };
        let Some(table) = table_of(function, &branch) else { continue };
        let start = match arm.has(feature::EXECUTE_ONLY) {
            true => (Opcode::LABEL, Symbol::Label(*function.jump_tables[table].base.insert(function.labels.push(())))),
            false => (Opcode::DATA, Symbol::JumpTable(table)),
        };
        let start = function.build(start.0, &operands![start.1], branch.loc);
        append_block(function, [start]);
        let mut stones = hashbrown::HashMap::new();
        for nth in 0..function.blocks[block].succs.len() {
            let edge = function.blocks[block].succs[nth];
            if !(ends[block]..ends[block] + TABLE_REACH).contains(&starts[edge.to]) {
                let jump = arm.jump(function, edge.to, branch.loc);
                let stone = append_block(function, [jump]);
                function.blocks[stone].succs.push(Edge { probability: 1.0, ..edge });
                function.blocks[block].succs[nth].to = stone;
                stones.insert(edge.to, stone);
            }
        }
        let data = &mut function.jump_tables[table];
        data.targets.iter_mut().for_each(|target| *target = *stones.get(target).unwrap_or(target));
        (data.entry_bytes, data.shift) = (1, 1);
    }
}

pub fn append_block(function: &mut Function, insts: impl IntoIterator<Item = Inst>) -> Block {
    let block = function.new_block();
    function.blocks[block].insts.extend(insts);
    function.layout.push(block);
    block
}

pub fn relax(arm: &Arm, function: &mut Function) {
    loop {
        let offsets = relax_branches(function, arm);
        let has_data = !function.pool.is_empty() || !function.jump_tables.is_empty();
        if !has_data || function.refusal.is_some() || !widen_data_references(arm, function, &offsets) {
            return;
        }
    }
}

/// Lengthens the literal loads and table branches that do not reach. Returns whether there were any.
fn widen_data_references(arm: &Arm, function: &mut Function, offsets: &Offsets) -> bool {
    let (mut places, mut has_grown) = (SecondaryMap::<PoolEntry, u32>::new(), false);
    for position in (0..function.layout.len()).rev() {
        let block = function.layout[position];
        let mut address = function.layout.get(position + 1).map_or(offsets.size, |&next| offsets.starts[next]);
        for index in (0..function.blocks[block].insts.len()).rev() {
            let inst = function.blocks[block].insts[index];
            address -= arm.size(function, &inst);
            let longer = match (inst.opcode, function.operands(&inst)) {
                (Opcode::DATA, &[Operand::Symbol { symbol: Symbol::Pool(entry), .. }]) => {
                    places[entry] = address + 2;
                    continue;
                }
                // The load counts from its address rounded down to a word.
                (op::LDR_LITERAL_N | op::ADR_N, &[_, Operand::Symbol { symbol: Symbol::Pool(entry), .. }])
                    if places[entry] + 2 > address + 1024 =>
                {
                    if inst.opcode == op::ADR_N {
                        op::ADR
                    } else {
                        op::LDR_LITERAL
                    }
                }
                (op::TBB, _) => {
                    let Some(table) = table_of(function, &inst).map(|table| &mut function.jump_tables[table]) else {
                        continue;
                    };
                    if table.targets.iter().all(|&target| offsets.starts[target] <= address + PC_AHEAD + 2 * 255) {
                        continue;
                    }
                    table.entry_bytes = 2;
                    op::TBH
                }
                _ => continue,
            };
            function.blocks[block].insts[index].opcode = longer;
            has_grown = true;
        }
    }
    has_grown
}
