//! The SelectionDAG: one graph of hash-consed nodes for a whole function.
//!
//! | To | See |
//! |---|---|
//! | Learn what nodes compute | [`Op`], [`Ty`], [`Flags`] |
//! | Look at nodes | [`Graph`]: operands, users, patterns and known bits |
//! | Make and replace nodes | [`Dag`], at its [`Cursor`] |
//! | Describe a target | [`Lowering`], [`Assignment`], [`Rule`] |
//!
//! A node whose promise is broken, such as a shift by too much or an addition that wraps despite its flag, has an
//! arbitrary value, which may differ between its users unless it is frozen. Unlike poison in the IR, that does not spread
//! through an operation that ignores it: zero and anything is zero. No rule may assume more.

mod abi;
mod block_move;
pub mod build;
mod call;
mod cond;
mod control;
mod dag;
mod detail;
mod edit;
mod fold;
mod graph;
mod known;
pub mod legalise;
mod lowering;
mod make;
mod op;
mod pattern;
mod print;
mod rule;
mod ty;
mod verify;

pub use abi::{Assignment, BindingData, Form, Location, Param, ParamRole, Piece, Signature, register_pieces};
pub use call::{CallKind, PendingCall};
pub use cond::{Cond, FCond};
pub use control::Control;
pub use dag::{Cursor, Dag, Phase, Storage, VScale};
pub use detail::*;
pub use fold::{evaluate_binary, evaluate_unary};
pub use graph::{ANY_LANE, Graph, Node, Nodes};
pub use known::Known;
pub use lowering::{AddressMode, AsmConstraint, IntrinsicCall, Lowering, StackGuard, TargetIntrinsic, TypeAction};
pub use op::Op;
pub use rule::Rule;
pub use ty::{Kind, Ty, low_bits};
