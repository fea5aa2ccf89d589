//! The two forms of a jump table.
//!
//! Words that count from the table itself take two instructions to use. Bytes or halfwords that count instructions from
//! the first target take three, and are used unless the table is in a loop.

use cranelift_entity::SecondaryMap;
use sieve_isa::{JumpTable, Opcode, Operand, Symbol, operands};
use sieve_machine::peephole::Writer;
use sieve_machine::{Branches, Function, Inst, Offsets};

use crate::registers::SCRATCH;
use crate::{Subtarget, op};

/// In a function of this size, even with every branch relaxed, `adr` reaches any target and a halfword spans them all.
const SMALL_FUNCTION_BYTES: u32 = 1 << 16;
/// How often a table must be used for each call, for its speed to count for more than its size.
const HOT: f32 = 1.5;

pub struct Choice {
    is_compressed: SecondaryMap<JumpTable, bool>,
}

fn table_of(operand: Operand) -> JumpTable {
    let Operand::Symbol { symbol: Symbol::JumpTable(table), .. } = operand else { unreachable!("a jump table") };
    table
}

impl Choice {
    pub fn new(target: &Subtarget, function: &Function) -> Choice {
        let mut is_compressed = SecondaryMap::new();
        let blocks = || function.layout.iter().map(|&block| (block, &function.blocks[block]));
        let size = || {
            blocks().flat_map(|(_, data)| &data.insts).map(|inst| u64::from(target.size(function, inst))).sum::<u64>()
        };
        if !function.jump_tables.is_empty() && size() < SMALL_FUNCTION_BYTES.into() {
            for (block, data) in blocks() {
                if let Some(table) = function.jump_table_of(block) {
                    is_compressed[table] = data.frequency < HOT || function.goal.is_size();
                }
            }
        }
        Choice { is_compressed }
    }

    pub fn expand(&self, out: &mut Writer, inst: Inst) {
        let [to, start, index, symbol] = out.operands(&inst);
        if self.is_compressed[table_of(symbol)] {
            return out.insts.push(inst);
        }
        let data = &mut out.function.jump_tables[table_of(symbol)];
        (data.entry_bytes, data.shift, data.base) = (4, 0, None);
        out.emit(op::LDRSX_RO_W, &operands![SCRATCH, start, index, 2]);
        out.emit(op::ADD_RR_X, &operands![to, start, SCRATCH]);
    }
}

/// Expands the look-ups that are left, now that the distances are known.
pub fn compress(function: &mut Function, offsets: &Offsets) {
    if function.jump_tables.is_empty() {
        return;
    }
    let (mut out, mut labels) = (Writer::new(function), Vec::new());
    out.rewrite_all(|out, inst| {
        if inst.opcode != op::TABLE_TARGET {
            return out.insts.push(inst);
        }
        let [to, start, index, symbol] = out.operands(&inst);
        let data = &mut out.function.jump_tables[table_of(symbol)];
        // Of blocks at one address, any will do.
        let first =
            data.targets.iter().copied().min_by_key(|&block| offsets.starts[block]).expect("a table has targets");
        let span = data.targets.iter().map(|&block| offsets.starts[block] - offsets.starts[first]).max().unwrap_or(0);
        // Inline assembly may be shorter than was assumed, and padding then longer.
        let is_tiny = span / 4 + 16 * u32::from(!out.function.asms.is_empty()) <= 0xff;
        (data.entry_bytes, data.shift) = (if is_tiny { 1 } else { 2 }, 2);
        let base = *data.base.get_or_insert_with(|| {
            labels.push((first, out.function.labels.push(())));
            labels[labels.len() - 1].1
        });
        out.emit(op::ADR, &operands![SCRATCH, Symbol::Label(base)]);
        out.emit(if is_tiny { op::LDR_RO_B } else { op::LDR_RO_H }, &operands![to, start, index, u8::from(!is_tiny)]);
        out.emit(op::ADD_RS_X, &operands![to, SCRATCH, to, 0, 2]);
    });
    for (block, label) in labels {
        out.emit(Opcode::LABEL, &operands![Symbol::Label(label)]);
        out.insert_into(block, 0);
    }
}
