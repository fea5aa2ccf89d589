//! Rewrites within a block that every load-store architecture wants, and the tools for a target's own.

pub mod indexing;
pub mod pairs;
mod writer;

use sieve_isa::{Opcode, Operand, PhysReg};

pub use self::writer::Writer;
use crate::{Function, Inst};

/// How many instructions a pass looks through to find a partner for one.
pub const WINDOW: usize = 20;

/// A target's kinds of load and store whose operands are one or two registers, a base, an offset and perhaps a mask.
pub trait OffsetAccess: Copy {
    const STACK_POINTER: PhysReg;

    fn of(opcode: Opcode) -> Option<Self>;

    /// For a row that adds or subtracts an immediate: its sign, and whether it is as wide as a pointer.
    fn increment(opcode: Opcode) -> Option<(i64, bool)>;

    /// The size of one register's part.
    fn bytes(self) -> i64;

    fn is_pair(self) -> bool;

    /// The same access to two registers, if there is one and `other` is the same access.
    fn paired_with(self, other: Self) -> Option<Self>;

    /// The alignment that a pair needs.
    fn pair_align_log2(self) -> u8 {
        0
    }

    /// The row for this access at another offset.
    fn at(self, offset: i64) -> Option<Opcode>;

    /// The row that adds `step` to the base, before the access or after it.
    fn updating(self, is_before: bool, step: i64) -> Option<Opcode>;

    /// For an access that has no offset and whose last operand is its base: the row that then adds `step` to that.
    fn stepping(_opcode: Opcode, _step: i64) -> Option<Opcode> {
        None
    }

    /// Whether the access is slower with a write-back than beside an addition, given that its base also serves a load.
    fn is_slow_to_update(self, _is_base_loaded_from: bool) -> bool {
        false
    }

    fn total_bytes(self) -> i64 {
        self.bytes() << u8::from(self.is_pair())
    }

    /// The index of the base. The offset comes next.
    fn base_index(self) -> usize {
        1 + usize::from(self.is_pair())
    }
}

pub fn for_each_block(function: &mut Function, mut rewrite: impl FnMut(&mut Function, &mut Vec<Inst>)) {
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        rewrite(function, &mut insts);
        function.blocks[block].insts = insts;
    }
}

/// Whether two operands mean the same: by their registers once they have them, and by their values before.
#[inline]
pub fn same(one: &Operand, other: &Operand) -> bool {
    match (one, other) {
        (Operand::Reg(one), Operand::Reg(other)) => match (one.reg, other.reg) {
            (Some(one), Some(other)) => one == other,
            _ => one.value == other.value,
        },
        _ => one == other,
    }
}

pub fn all_same(one: &[Operand], other: &[Operand]) -> bool {
    one.len() == other.len() && one.iter().zip(other).all(|(one, other)| same(one, other))
}

/// Whether an instruction reads or writes a register. What a call clobbers does not count.
pub fn touches(function: &Function, inst: &Inst, register: &Operand) -> bool {
    function.operands(inst).iter().any(|operand| same(operand, register))
}

pub fn writes(function: &Function, inst: &Inst, register: &Operand) -> bool {
    function
        .operands(inst)
        .iter()
        .any(|operand| operand.as_reg().is_some_and(|reg| reg.is_def()) && same(operand, register))
}

/// Stands for an instruction that has been merged into another, until [`sweep`] drops it.
pub fn erase(function: &mut Function, inst: &mut Inst) {
    *inst = function.build(Opcode::UNDEF, &[], inst.loc);
}

pub fn sweep(insts: &mut Vec<Inst>) {
    insts.retain(|inst| inst.opcode != Opcode::UNDEF || !inst.operand_range().is_empty());
}
