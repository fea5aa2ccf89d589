//! Writes sequences of instructions once registers are known.

use cranelift_entity::packed_option::PackedOption;
use sieve_ir::Loc;
use sieve_isa::{Block, Opcode, Operand, Traits, operands};
use sieve_machine::{AccessId, Function, Inst, UnwindOp};

use crate::{constant, op};

pub struct Writer<'a> {
    pub function: &'a mut Function,
    pub insts: Vec<Inst>,
    /// What each new instruction is given.
    pub loc: Loc,
    pub traits: Traits,
    access: PackedOption<AccessId>,
}

impl<'a> Writer<'a> {
    pub fn new(function: &'a mut Function) -> Self {
        Writer { function, insts: Vec::new(), loc: Loc::default(), traits: Traits::empty(), access: None.into() }
    }

    /// Calls `rewrite` for each instruction of the function, to write what takes its place.
    pub fn rewrite_all(&mut self, mut rewrite: impl FnMut(&mut Writer, Inst)) {
        for position in 0..self.function.layout.len() {
            let block = self.function.layout[position];
            let mut old = std::mem::take(&mut self.function.blocks[block].insts);
            for inst in old.drain(..) {
                (self.loc, self.access) = (inst.loc, inst.access);
                self.traits = if inst.opcode.is_shared() { Traits::empty() } else { inst.traits & (Traits::FRAME | Traits::SIDE_EFFECTS) };
                rewrite(self, inst);
            }
            self.function.blocks[block].insts = std::mem::replace(&mut self.insts, old);
        }
    }

    /// Moves what has been written into a block.
    pub fn insert_into(&mut self, block: Block, index: usize) {
        self.function.blocks[block].insts.splice(index..index, self.insts.drain(..));
    }

    pub fn operands<const N: usize>(&self, inst: &Inst) -> [Operand; N] {
        *self.function.operands(inst).first_chunk().expect("the instruction has its operands")
    }

    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        let mut inst = self.function.build(opcode, operands, self.loc).with(self.traits);
        if inst.has(Traits::LOADS | Traits::STORES) {
            inst.access = self.access;
        }
        self.insts.push(inst);
    }

    pub fn position(&self) -> i64 {
        self.insts.len() as i64
    }

    /// A branch within the sequence, by this many instructions. It does not end the block.
    pub fn branch_by(&mut self, opcode: Opcode, leading: &[Operand], count: i64) {
        self.emit(opcode, &[leading, &[(4 * count).into()]].concat());
        if let Some(branch) = self.insts.last_mut() {
            branch.traits = branch.traits & Traits::READS_FLAGS | Traits::SIDE_EFFECTS;
        }
    }

    pub fn unwind(&mut self, change: UnwindOp) {
        self.function.unwind_ops.push(change);
        self.emit(Opcode::UNWIND, &operands![self.function.unwind_ops.len() as i64 - 1]);
    }

    pub fn constant(&mut self, to: impl Into<Operand>, value: u64) {
        let (to, start) = (to.into(), constant::start(value));
        let (opcode, immediate) = constant::single(start).expect("a start takes one instruction");
        self.emit(opcode, &[to, immediate.into()]);
        for shift in constant::patches(start, value) {
            let opcode = if (start | value) >> 32 == 0 { op::MOVK_W } else { op::MOVK_X };
            self.emit(opcode, &operands![to, to, (value >> shift & 0xffff) as i64, shift]);
        }
    }
}
