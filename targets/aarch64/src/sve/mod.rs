//! Vectors.

use sieve_dag::{AddressMode, Dag, IntrinsicCall, Node, Nodes, Op, Rule, Ty, TypeAction};
use sieve_isa::VReg;
use sieve_select::Selector;

use crate::Subtarget;

pub fn type_action(_: &Subtarget, ty: Ty) -> TypeAction {
    match ty.min_lanes() {
        1 => TypeAction::Scalarise,
        lanes if lanes.is_power_of_two() => TypeAction::Split,
        lanes => TypeAction::Widen(ty.with_lanes(lanes.next_power_of_two())),
    }
}
pub fn truth_ty(_: &Subtarget, ty: Ty) -> Ty { ty.as_int() }
pub fn supports(_: &Subtarget, _: Op, _: Ty, _: Ty) -> bool { false }
pub fn lower(_: &Subtarget, _: &mut Dag, _: Node) -> Option<Node> { None }
pub fn lower_illegal(_: &Subtarget, _: &mut Dag, _: Node) -> Option<Node> { None }
pub fn rules(_: &Subtarget, _: Op, _: Ty) -> &'static [Rule] { &[] }
pub fn supports_address(_: &Subtarget, _: Op, mode: AddressMode) -> bool { mode == AddressMode::default() }
pub fn intrinsic_id(_: &str) -> Option<u32> { None }
pub fn intrinsic(_: &Subtarget, _: &mut Dag, _: u32, call: &IntrinsicCall) -> Result<Nodes, String> { Err(format!("the intrinsic '{}'", call.name)) }
pub fn select(_: &Subtarget, _: &mut Selector, _: Node) -> Option<VReg> { None }
pub fn prepare(_: &Subtarget, _: &mut Dag) {}
pub fn finish(_: &Subtarget, _: &mut Dag) {}
pub fn condition(_: &Subtarget, _: &mut Selector, _: Node) -> Option<crate::Cc> { None }
pub fn before_allocation(_: &Subtarget, _: &mut sieve_machine::Function) {}
