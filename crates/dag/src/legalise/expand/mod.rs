//! Operations written in terms of simpler ones.
//!
//! An expansion is made at the cursor and has the type of the node. Inside, it may use any type and operation, so a
//! target may call one from [`Lowering::lower`](crate::Lowering::lower) or `lower_illegal`, but not from a later phase.

mod convert;
mod float;
mod integer;
mod lanes;
mod memory;
mod stack;
mod vector;

pub(super) use convert::convert_at_one_width;
pub use float::power_of_two;
pub use integer::{clamp, funnel_shift};
pub(crate) use integer::{division_step, magnitudes, signed_result};
pub use lanes::{first_lanes, fit, lane, pad};
pub(super) use memory::{odd_access, short_vector_access};
pub use memory::{pool_load, without_resizing};
pub use stack::bitcast_through_stack;
pub(super) use vector::insert_by_concat;

use crate::{Dag, Extend, Node, Op, Phase, Ty};

/// Runs `make` with constructors that give truth values and lanes their exact types.
fn with_any_types<T>(dag: &mut Dag, make: impl FnOnce(&mut Dag) -> T) -> T {
    let phase = std::mem::replace(&mut dag.phase, Phase::Early);
    let made = make(dag);
    dag.phase = phase;
    made
}

/// The shared expansion of a node. A vector operation always has one; a basic scalar operation has none.
pub fn expand(dag: &mut Dag, node: Node) -> Option<Node> {
    with_any_types(dag, |dag| {
        let (op, ty) = (dag.op(node), dag.ty(node));
        let last = dag.args(node).last().map_or(Ty::NONE, |&last| dag.ty(last));
        let has_vectors = ty.is_vector() || dag.operand_ty(node).is_vector() || last.is_vector();
        let expansion = match op {
            _ if op.mem().is_some() => return memory::expand(dag, node),
            Op::Bitcast => return Some(vector::bitcast(dag, node)),
            Op::FExt | Op::FTrunc | Op::IntToFloat(_) | Op::FloatToInt(_) | Op::FloatToIntSat(..) => {
                convert::expand(dag, node)
            }
            Op::Select | Op::Ext(_) | Op::Trunc if has_vectors => vector::expand(dag, node),
            _ if op.is_lanewise() && dag.operand_ty(node).is_float() => float::expand(dag, node),
            _ if op.is_lanewise() => integer::expand(dag, node),
            _ if op.is_terminator() || ty == Ty::NONE || !has_vectors => return None,
            _ => vector::expand(dag, node),
        };
        expansion.filter(|&new| new != node).or_else(|| has_vectors.then(|| lanes::by_lanes(dag, node)))
    })
}

/// The last resort for a vector operation: a fixed vector lane by lane, and a scalable one through the stack.
pub fn by_lanes(dag: &mut Dag, node: Node) -> Node {
    with_any_types(dag, |dag| lanes::by_lanes(dag, node))
}

/// The expansion of a node that cannot stay as it is.
pub(super) fn surely(dag: &mut Dag, node: Node) -> Node {
    expand(dag, node).unwrap_or_else(|| super::refuse(dag, node, &format!("the operation {:?}", dag.op(node))))
}

/// An `i1`, or a vector of them, in the form that the result of `node` has.
fn as_truth(dag: &mut Dag, truth: Node, node: Node) -> Node {
    let ty = dag.ty(node);
    dag.resize(truth, ty, if ty.is_vector() { Extend::Sign } else { Extend::Zero })
}
