//! Writes sequences of instructions once registers are known.

use cranelift_entity::packed_option::PackedOption;
use sieve_ir::Loc;
use sieve_isa::{Block, Opcode, Operand, Traits, operands};

use crate::{AccessId, Function, Inst, UnwindOp};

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
                self.traits = if inst.opcode.is_shared() {
                    Traits::empty()
                } else {
                    inst.traits & (Traits::FRAME | Traits::SIDE_EFFECTS)
                };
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

    /// The instruction that was written last.
    pub fn last(&mut self) -> &mut Inst {
        self.insts.last_mut().expect("an instruction was written")
    }

    /// A branch within the sequence. It does not end the block.
    pub fn inner_branch(&mut self, opcode: Opcode, operands: &[Operand]) {
        self.emit(opcode, operands);
        let branch = self.last();
        branch.traits = branch.traits & Traits::READS_FLAGS | Traits::SIDE_EFFECTS;
    }

    pub fn unwind(&mut self, change: UnwindOp) {
        self.function.unwind_ops.push(change);
        self.emit(Opcode::UNWIND, &operands![self.function.unwind_ops.len() as i64 - 1]);
    }
}
