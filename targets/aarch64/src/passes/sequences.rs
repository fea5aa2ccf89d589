//! Sequences that several passes write.

use sieve_isa::{Opcode, Operand, operands};
use sieve_machine::peephole::Writer;

use crate::{constant, op};

pub trait Sequences {
    /// How many instructions have been written.
    fn position(&self) -> i64;

    /// A branch within the sequence, by this many instructions.
    fn branch_by(&mut self, opcode: Opcode, leading: &[Operand], count: i64);

    fn constant(&mut self, to: impl Into<Operand>, value: u64);
}

impl Sequences for Writer<'_> {
    fn position(&self) -> i64 {
        self.insts.len() as i64
    }

    fn branch_by(&mut self, opcode: Opcode, leading: &[Operand], count: i64) {
        self.inner_branch(opcode, &[leading, &[(4 * count).into()]].concat());
    }

    fn constant(&mut self, to: impl Into<Operand>, value: u64) {
        let (to, start) = (to.into(), constant::start(value));
        let (opcode, immediate) = constant::single(start).expect("a start takes one instruction");
        self.emit(opcode, &[to, immediate.into()]);
        for shift in constant::patches(start, value) {
            let opcode = if (start | value) >> 32 == 0 { op::MOVK_W } else { op::MOVK_X };
            self.emit(opcode, &operands![to, to, (value >> shift & 0xffff) as i64, shift]);
        }
    }
}
