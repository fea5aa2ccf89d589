//! Instruction tables at run time: operands, encoding, printing and parsing.

mod encode;
mod features;
pub mod float8;
mod kind;
mod opcode;
mod operand;
mod parse;
mod print;
mod reg;
mod syntax;
mod table;

pub use encode::{EncodeError, Encoded, Fixup};
pub use features::{Feature, Features};
pub use kind::{Codec, CodecText, FixupKind, Kind, Sign, Style};
pub use opcode::{Opcode, Traits};
pub use operand::*;
pub use parse::{ParseError, Parsed};
pub use reg::{PhysReg, RegClass, RegSet, VReg};
pub use table::{Family, Field, LatencyClass, OperandSpec, Profile, Shape, Span, Table};
