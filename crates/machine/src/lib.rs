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
mod layout;
mod liveness;
mod monitor;
pub mod peephole;
mod pools;
mod print;
mod relax;
mod schedule;
mod shrink_wrap;
mod subtarget;
mod target;
mod unwind;
mod verify;

pub use cfg::{BlockData, Edge};
pub use context::{Context, FramePointer, Goal, Options, RelocationModel};
pub use debug::{DebugOperand, DebugValue};
pub use frame::{Frame, SlotData, SlotKind};
pub use function::Function;
pub use inst::{Access, AccessBase, AccessId, Inst, Predicate};
pub use layout::lay_out_blocks;
pub use liveness::{Live, Liveness, operand_units, read_units, remove_dead_code, written_units};
pub use monitor::{Monitor, MonitorOptions, Remark, RemarkKind};
pub use pools::{AsmOperand, AsmStatement, CallSite, ExceptionTypes, JumpTableData, PoolData};
pub use relax::{Branches, Offsets, relax_branches};
pub use schedule::{Issue, PressureScheduler, schedule_for_latency};
pub use shrink_wrap::{FramePlacement, blocks_with_frame, place_frame};
pub use subtarget::{Architecture, FloatAbi, Request, Subtarget};
pub use target::{Bank, ClassInfo, Clobbers, Extent, Registers, Target};
pub use unwind::UnwindOp;
pub use verify::verify_ssa;
