//! Instruction tables at run time: operands, encoding, printing and parsing.

mod opcode;
mod operand;
mod reg;

pub use opcode::{Opcode, Traits};
pub use operand::*;
pub use reg::{PhysReg, RegClass, RegSet, VReg};
