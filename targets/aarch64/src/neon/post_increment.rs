//! The forms of the loads and stores of structures that also move their base register on.

use sieve_isa::Opcode;

use crate::{TABLE, op};

/// For an access that takes only a base register: the row that then adds `step` to it, as a last operand.
pub fn with_increment(opcode: Opcode, step: i64) -> Option<Opcode> {
    let rank = opcode.0.checked_sub(op::LD1X1_8B.0).filter(|_| opcode <= op::ST4_LANE_D)?;
    let updating = Opcode(opcode.0 + 1);
    (rank % 3 == 0 && TABLE.accepts(updating, TABLE.operands(updating).len() - 1, step)).then_some(updating)
}
