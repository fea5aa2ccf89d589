//! NEON: fixed vectors of 64 and 128 bits.
//!
//! A mask is an integer vector whose lanes are all ones or all zeros. A 64-bit vector is the low half of its register, so
//! taking a low half, or padding one, costs nothing. Lowering turns shuffles, reductions and long multiplications into
//! rows; selection folds what depends on a node having one user, such as accumulations and narrowing shifts.

mod build;
mod intrinsics;
mod lower;
mod post_increment;
mod prepare;
mod reduce;
mod select;
mod shapes;
mod shuffle;
mod support;
mod widening;

pub use intrinsics::{intrinsic, intrinsic_id};
pub use lower::{lower, lower_illegal};
pub use post_increment::with_increment;
pub use prepare::prepare;
pub use select::{expand_bit_select, select, select_from_lane};
use sieve_dag::{Dag, Node, Op, Rule, Ty, TypeAction};
use sieve_isa::{Family, Opcode};
pub use support::{supports, supports_address};

use crate::{Subtarget, feature};

pub fn type_action(target: &Subtarget, ty: Ty) -> TypeAction {
    let (lanes, lane, bits) = (ty.min_lanes(), ty.lane_bits(), ty.min_bits());
    let has_registers = target.has(feature::NEON) && lane <= 64;
    match lanes {
        1 if has_registers && lane == 64 => TypeAction::Legal,
        1 if has_registers && ty.is_mask() => TypeAction::MaskToLanes(ty.with_int_lanes(64)),
        1 => TypeAction::Scalarise,
        _ if !lanes.is_power_of_two() => TypeAction::Widen(ty.with_lanes(lanes.next_power_of_two())),
        _ if !has_registers => TypeAction::Split,
        _ if ty.is_mask() => TypeAction::MaskToLanes(ty.with_int_lanes((64 / lanes).max(8))),
        _ if lane < 8 || !lane.is_power_of_two() || (bits < 64 && ty.is_int()) => {
            TypeAction::Promote(ty.with_int_lanes(lane.next_power_of_two().max(8).max(64 / lanes)))
        }
        _ if bits < 64 => TypeAction::Widen(ty.with_lanes(64 / lane)),
        _ if bits <= 128 => TypeAction::Legal,
        _ if target.has(feature::SVE) && bits <= target.vector_bits.0 => TypeAction::Widen(ty.by_scalable(128 / lane)),
        _ => TypeAction::Split,
    }
}

pub fn truth_ty(_: &Subtarget, ty: Ty) -> Ty {
    ty.as_int()
}

pub fn rules(_: &Subtarget, _: Op, _: Ty) -> &'static [Rule] {
    &[]
}

/// The variant of a family for the arrangement of `ty`.
fn arranged(family: Family, ty: Ty) -> Option<Opcode> {
    family.vector(ty.lane_bits(), ty.min_bits())
}

/// The vector of these lanes that has this many bits.
fn filling(lane: Ty, bits: u32) -> Ty {
    lane.by(bits / lane.lane_bits())
}

/// The bytes of the register that holds a `ty`.
fn bytes_of(ty: Ty) -> Ty {
    filling(Ty::I8, ty.min_bits())
}

/// The row of `family` that suits the arrangement of `key`, as a node of type `ty`.
fn row(dag: &mut Dag, family: Family, key: Ty, ty: Ty, args: &[Node]) -> Option<Node> {
    Some(dag.machine(arranged(family, key)?, ty, args))
}
