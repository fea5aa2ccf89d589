//! Which register holds each SSA value, over which stretch of the code.
//!
//! Operands keep their values after allocation. A definition says what a register holds from then on, and a use says
//! what it has held since it was last written. What holds at the end of every predecessor holds at the start of a block.

use cranelift_entity::{EntitySet, SecondaryMap};
use sieve_isa::{Block, PhysReg, RegClass, RegSet, Traits, VReg};
use sieve_machine::{DebugOperand, operand_units, written_units};
use smallvec::SmallVec;

use super::{Extent, Placed};

pub struct Home {
    pub value: VReg,
    pub extent: Extent,
    /// Its DWARF number.
    pub register: u16,
}

#[derive(Clone, Copy)]
struct Held {
    value: VReg,
    reg: PhysReg,
    class: RegClass,
    units: RegSet,
    since: u32,
}

type Contents = SmallVec<[Held; 4]>;

/// Sorted by value and then by offset. The homes of one value do not overlap.
pub fn find(placed: &Placed) -> Vec<Home> {
    let code = placed.code;
    let mut wanted = EntitySet::new();
    for debug in &code.debug_values {
        if let DebugOperand::Value(value) = debug.operand {
            wanted.insert(value);
        }
    }
    if wanted.is_empty() {
        return Vec::new();
    }
    // A block's entry only ever loses values, so each block is visited at most once for each register.
    let mut entries: SecondaryMap<Block, Option<Contents>> = SecondaryMap::new();
    entries[code.layout[0]] = Some(Contents::new());
    let mut pending = std::collections::BTreeSet::from([0]);
    while let Some(position) = pending.pop_first() {
        let block = code.layout[position as usize];
        let exit = walk(placed, &wanted, block, entries[block].clone().unwrap_or_default(), &mut |_, _| {});
        for next in placed.successors(block) {
            let before = entries[next].as_ref().map(Contents::len);
            let entry = entries[next].get_or_insert_with(|| exit.clone());
            entry.retain(|held| exit.iter().any(|other| (other.value, other.reg) == (held.value, held.reg)));
            if before != Some(entry.len()) {
                pending.extend(placed.positions[next].map(|(position, _)| position));
            }
        }
    }

    let mut homes = Vec::new();
    let mut record = |held: &Held, end: u32| {
        let register = placed.format.dwarf_register(held.reg, held.class).filter(|_| held.since < end);
        homes.extend(register.map(|register| Home { value: held.value, extent: held.since..end, register }));
    };
    for &block in &code.layout {
        let exit = walk(placed, &wanted, block, entries[block].take().unwrap_or_default(), &mut record);
        exit.iter().for_each(|held| record(held, placed.extent_of(block).end));
    }
    homes.sort_by_key(|home| (home.value, home.extent.start));
    homes.dedup_by(|next, last| {
        if next.value != last.value || next.extent.start > last.extent.end {
            return false;
        }
        next.extent.start = last.extent.end;
        if next.register == last.register {
            last.extent.end = last.extent.end.max(next.extent.end);
        }
        next.register == last.register || next.extent.is_empty()
    });
    homes
}

/// Returns the contents at the end of the block. `ended` is told of each value that is overwritten, and where.
fn walk(
    placed: &Placed,
    wanted: &EntitySet<VReg>,
    block: Block,
    mut contents: Contents,
    ended: &mut dyn FnMut(&Held, u32),
) -> Contents {
    let (code, start) = (placed.code, placed.extent_of(block).start);
    contents.iter_mut().for_each(|held| held.since = start);
    let mut written_at = [start; 128];
    for (inst, extent) in placed.instructions(block) {
        let operands = || {
            code.registers(inst).filter_map(|operand| {
                Some((operand, operand.value.expand().filter(|&value| wanted.contains(value))?, operand.reg?))
            })
        };
        for (operand, value, reg) in operands().filter(|(operand, ..)| !operand.is_def()) {
            if !contents.iter().any(|held| (held.value, held.reg) == (value, reg)) {
                let units = operand_units(placed.classes, operand);
                let since = units.iter().map(|unit| written_at[unit.index()]).max().unwrap_or(start);
                contents.push(Held { value, reg, class: operand.class, units, since });
            }
        }
        let written = written_units(code, placed.classes, inst);
        written.iter().for_each(|unit| written_at[unit.index()] = extent.end);
        // For a frame that has made a call, a debugger looks one byte before the return address.
        let end = extent.end - u32::from(inst.has(Traits::CALL) && !extent.is_empty());
        contents.iter().filter(|held| held.units.overlaps(written)).for_each(|held| ended(held, end));
        contents.retain(|held| !held.units.overlaps(written));
        for (operand, value, reg) in operands().filter(|(operand, ..)| operand.is_def()) {
            contents.push(Held {
                value,
                reg,
                class: operand.class,
                units: operand_units(placed.classes, operand),
                since: extent.end,
            });
        }
    }
    contents
}
