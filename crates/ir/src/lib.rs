//! Sieve's intermediate representation: LLVM IR in flat arrays.
//!
//! A [`Module`] holds what functions share: [`Types`], the [`DataLayout`], globals and their initialisers, attribute
//! sets and metadata. It does not hold the code. [`Module::read_body`] fills a [`Body`] on demand, on any thread, through
//! `&Module`; a body is compiled, cleared and used again, so memory follows the largest function.
//!
//! | To find | Ask |
//! |---|---|
//! | What a [`Type`] is | The id itself, for scalars and vectors; [`Module::types`] for arrays, structs and functions |
//! | Sizes and offsets | [`Module::alloc_size`], [`Module::align_of`], [`Module::field_offset`]; each is a [`Size`] |
//! | The code | [`Body::blocks`], [`Body::insts`], `body[inst]`, [`Body::operands`], [`Body::targets`] |
//! | What a [`Value`] is | [`Value::kind`], [`Body::type_of`], [`Body::constant`]; a global is a constant |
//! | What a call calls | [`Body::call`], [`Body::intrinsic`], [`Body::args`] |
//! | Attributes | `module[attrs]`, [`Module::call_flags`], [`Module::arg_attrs`] |
//! | Metadata | [`Body::attachment`], `module[md]`, which parses the node on first use |
//! | How to make IR | [`Builder`]; [`Verifier`] checks it |
//! | Dominators and loops | [`cfg`], for any graph with dense indices |
//!
//! [`Opcode`] documents each instruction's operands. There are no use lists: a pass that wants them builds them.
//!
//! Ids interned through `&Module` ([`Name`], [`Attrs`], aggregate [`Type`]s, [`Md`]) are numbered in the order in
//! which threads happen to ask, so output must never depend on their order.

mod apint;
mod attrs;
mod body;
mod builder;
mod call;
pub mod cfg;
mod constant;
mod debug;
mod edit;
mod error;
mod global;
mod inst;
mod intern;
mod intrinsic;
mod keywords;
mod layout;
pub mod limits;
mod metadata;
mod module;
mod predicate;
mod size;
mod types;
mod value;
mod verify;

pub use apint::ApInt;
pub use attrs::{Attr, AttrFlags, AttrSet, Attrs, MemoryEffects, MemoryKind, ModRef, TypeAttr, UnwindTable};
pub use body::{BlockData, Body, LocalNames};
pub use builder::Builder;
pub use call::{Bundle, Call, CallConv, CallId, Callee, InlineAsm, TailKind};
pub use constant::{Const, ConstExpr, ConstPool, Constant};
pub use debug::{DebugRecord, Loc, Location, RecordId, RecordKind};
pub use error::{Error, Result};
pub use global::{
    Comdat, ComdatData, ComdatKind, Function, FunctionBody, Global, GlobalData, GlobalKind, Linkage, TlsModel,
    UnnamedAddr, Variable, Visibility,
};
pub use inst::{Access, AtomicOp, Detail, Flags, InstData, Opcode, Ordering, POISON_LANE};
pub use intern::{Name, Names};
pub use intrinsic::{Effects, Intrinsic, Operation};
pub use layout::DataLayout;
pub use metadata::{AttachmentKind, Field, Md, MdKind, MdNode, MdValue, Metadata};
pub use module::{Module, Source};
pub use predicate::{FloatPredicate, IntPredicate};
pub use size::{Align, Size};
pub use types::{FloatKind, Signature, StructType, Type, TypeData, TypeExtent, Types};
pub use value::{Block, Inst, Span, Value, ValueKind};
pub use verify::{Verifier, verify_all, verify_expression, verify_module};
