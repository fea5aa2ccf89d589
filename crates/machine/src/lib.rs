//! Machine IR, and the passes on it that every target shares.
//!
//! A [`Function`] is in SSA form from selection to allocation. Its control-flow graph, frame and pools exist earlier:
//! the DAG is built on them, and selection only fills in the instructions.

mod cfg;
mod context;
mod debug;
mod frame;
mod function;
mod inst;
mod monitor;
mod pools;
mod print;
mod target;
mod unwind;

pub use cfg::{BlockData, Edge};
pub use context::{Context, FramePointer, Goal, Options, RelocationModel};
pub use debug::{DebugOperand, DebugValue};
pub use frame::{Frame, SlotData, SlotKind};
pub use function::Function;
pub use inst::{Access, AccessBase, AccessId, Inst, Predicate};
pub use monitor::{Monitor, MonitorOptions, Remark, RemarkKind};
pub use pools::{AsmOperand, AsmStatement, CallSite, ExceptionTypes, JumpTableData, PoolData};
pub use target::{Bank, ClassInfo, Clobbers, Extent, Registers, Target};
pub use unwind::UnwindOp;
