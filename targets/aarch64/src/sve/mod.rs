//! SVE and SVE2.
//!
//! A legal type has 2, 4, 8 or 16 lanes for each 128 bits, and each lane has a *container* of the matching size. Integers
//! fill their containers, since narrower ones are promoted. A float may be *unpacked*: it lies in the low part of its
//! container, and the rest is arbitrary.
//!
//! A mask has a bit for each byte of the container, and only the lowest counts. The others are *padding*, which is
//! arbitrary, so one `ptrue p.b` serves for every lane size. The few instructions that see padding get a mask that is
//! *clean*: known to have none set.

pub mod fixed;
mod flags;
mod forms;
mod intrinsics;
mod lower;
mod passes;
mod rules;
mod select;
mod support;
mod weave;

pub use flags::before_allocation;
pub use intrinsics::{intrinsic, intrinsic_id};
pub use lower::{lower, lower_illegal};
pub use passes::{finish, prepare};
pub use rules::rules;
pub use select::{condition, select};
use sieve_dag::{Dag, Indexing, Node, Op, Sign, TargetOp, Ty, TypeAction};
use sieve_isa::Opcode;
pub use support::{supports, supports_address};

use crate::Subtarget;

/// The bits that a vector has for each unit of `vscale`.
const GRANULE: u32 = 128;
/// The pattern that selects every lane.
const ALL: i64 = 31;

pub fn type_action(_: &Subtarget, ty: Ty) -> TypeAction {
    let (lanes, bits) = (ty.min_lanes(), ty.lane_bits());
    match lanes {
        _ if ty.is_int() && !ty.is_mask() && (bits < 8 || !bits.is_power_of_two()) => {
            TypeAction::Promote(ty.with_int_lanes(bits.next_power_of_two().max(8)))
        }
        _ if lanes == 1 || !lanes.is_power_of_two() => {
            TypeAction::Widen(ty.with_lanes(lanes.next_power_of_two().max(2)))
        }
        _ if lanes > 16 || ty.min_bits() > GRANULE => TypeAction::Split,
        _ if ty.is_int() && !ty.is_mask() && ty.min_bits() < GRANULE => TypeAction::Promote(containers(ty)),
        _ => TypeAction::Legal,
    }
}

pub fn truth_ty(_: &Subtarget, ty: Ty) -> Ty {
    ty.as_mask()
}

fn container_bits(ty: Ty) -> u32 {
    GRANULE / ty.min_lanes()
}

/// The integer vector whose lanes are the containers of `ty`.
fn containers(ty: Ty) -> Ty {
    ty.with_int_lanes(container_bits(ty))
}

/// The vector that such lanes fill.
fn packed(lane: Ty) -> Ty {
    lane.by_scalable(GRANULE / lane.lane_bits())
}

fn is_packed(ty: Ty) -> bool {
    ty.min_bits() == GRANULE
}

fn all_lanes(dag: &mut Dag, ty: Ty) -> Node {
    dag.constant(ty.as_mask(), -1)
}

/// The mask of the first `count` lanes of `ty`.
fn first_lanes(dag: &mut Dag, ty: Ty, count: u32) -> Node {
    let bounds = [dag.index(0), dag.index(count.into())];
    dag.node(Op::LanesBelow(Sign::Unsigned), ty.as_mask(), &bounds)
}

/// The operations that only SVE has, apart from those that are one row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Own {
    /// `mask`: the same register as a mask of bytes, with the padding cleared.
    ToBytes,
    /// `governing, mask`, giving a truth value.
    Test(Test),
    /// `governing, a, b`: a merging row whose inactive lanes are arbitrary, so that its reversed form serves too.
    Loose(Opcode),
    /// The operands of a masked load, masked store, gather or scatter. A prefetch has its operation in place of a value.
    Access(Access),
    /// `even, odd`: the low halves of their lanes, in turn.
    Weave,
}

/// Which of the governed lanes a test asks about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Test {
    Any,
    First,
    Last,
}

/// An access that the shared operations cannot express.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Access {
    kind: AccessKind,
    /// The width of a lane in memory, and how a load extends it.
    bits: u8,
    sign: Sign,
    indexing: Option<Indexing>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum AccessKind {
    Load,
    Store,
    FirstFault,
    NonFault,
    StreamingLoad,
    StreamingStore,
    /// Repeats 128 or 256 bits.
    RepeatQuad,
    RepeatOcto,
    Prefetch,
}

impl Own {
    const FIRST: u16 = 0x200;

    fn op(self) -> Op {
        let (number, constant) = match self {
            Own::ToBytes => (0, 0),
            Own::Weave => (4, 0),
            Own::Test(test) => (1, test as i64),
            Own::Loose(opcode) => (2, opcode.0.into()),
            Own::Access(Access { kind, bits, sign, indexing }) => {
                let by = indexing.unwrap_or(Indexing { bits: 0, sign, shift: 0 });
                (3, i64::from_le_bytes([kind as u8, bits, sign as u8, by.bits, by.sign as u8, by.shift, 0, 0]))
            }
        };
        Op::Target(TargetOp(Own::FIRST + number), constant)
    }

    fn of(op: Op) -> Option<Own> {
        use AccessKind::*;
        let Op::Target(TargetOp(number), constant) = op else { return None };
        Some(match number.checked_sub(Own::FIRST)? {
            0 => Own::ToBytes,
            1 => Own::Test([Test::Any, Test::First, Test::Last][constant as usize]),
            2 => Own::Loose(Opcode(constant as u16)),
            3 => {
                let [kind, bits, sign, index_bits, index_sign, shift, ..] = constant.to_le_bytes();
                let kinds = [
                    Load,
                    Store,
                    FirstFault,
                    NonFault,
                    StreamingLoad,
                    StreamingStore,
                    RepeatQuad,
                    RepeatOcto,
                    Prefetch,
                ];
                let [sign, index_sign] =
                    [sign, index_sign].map(|sign| [Sign::Unsigned, Sign::Signed][usize::from(sign)]);
                let indexing = (index_bits != 0).then_some(Indexing { bits: index_bits, sign: index_sign, shift });
                Own::Access(Access { kind: kinds[usize::from(kind)], bits, sign, indexing })
            }
            4 => Own::Weave,
            _ => return None,
        })
    }
}

/// A truth value of type `ty`: the outcome of a test of `mask` in the lanes of `governing`.
fn test(dag: &mut Dag, test: Test, governing: Node, mask: Node, ty: Ty) -> Node {
    let args = [dag.node(Own::Test(test).op(), Ty::I32, &[governing, mask]), dag.constant(Ty::I32, 0)];
    dag.node(Op::Cmp(sieve_dag::Cond::Ne), ty, &args)
}
