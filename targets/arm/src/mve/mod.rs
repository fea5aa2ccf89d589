//! MVE, the M-profile vector extension, and the low-overhead loops that it builds on.
//!
//! The rest of the target hands over every node that involves a vector. `docs/arm-mve.md` gives the whole picture.

mod blocks;
mod forms;
mod halves;
mod intrinsics;
mod lanes;
mod legal;
mod loops;
mod lower;
mod masks;
mod memory;
mod nodes;
mod peephole;
mod predicates;
mod rules;
mod select;
mod shuffle;
mod sums;

use hashbrown::HashMap;
use sieve_dag::{Dag, Graph, Node, Op, Reduction, Ty};
use sieve_isa::{Block, RegClass};
use sieve_machine::{Context, Function};

pub use self::blocks::form_blocks;
pub use self::intrinsics::{intrinsic, intrinsic_id};
pub use self::legal::{supports, supports_address, supports_post_increment, type_action};
pub use self::lower::lower;
pub use self::rules::rules;
pub use self::select::select;
use crate::{Arm, class, feature};

pub fn class_of(ty: Ty) -> RegClass {
    if ty.is_mask() { class::P } else { class::Q }
}

/// Whether this module lowers and selects `node`.
pub fn owns(graph: &Graph, node: Node) -> bool {
    match graph.op(node) {
        Op::Target(own, _) => own.0 >= nodes::ROW.0,
        Op::LoadInterleaved(..) => true,
        _ => graph.ty(node).is_vector() || graph.operand_ty(node).is_vector(),
    }
}

pub fn lower_illegal(dag: &mut Dag, node: Node) -> Option<Node> {
    match dag.op(node) {
        Op::Bitcast => lower::mask_to_integer(dag, node).or_else(|| lower::integer_to_mask(dag, node)),
        Op::FExt | Op::FTrunc => lower::convert_halves(dag, node),
        Op::Gather(..) | Op::Scatter(..) => memory::narrow_offsets(dag, node),
        _ => None,
    }
}

/// Counts loops, and matches the operations on over-wide vectors that legalisation would take apart.
pub fn prepare(arm: &Arm, dag: &mut Dag) {
    let loops = if arm.has(feature::LOB) { loops::innermost_loops(dag) } else { Vec::new() };
    let tails = loops.iter().filter_map(|&id| Some((dag.control.header(id), loops::count_down(dag, id)?)));
    let tails: HashMap<Block, Node> = tails.collect();
    if !arm.has(feature::MVE) {
        return;
    }
    loops.into_iter().for_each(|id| loops::carry_offsets(dag, id));
    let is_root = |dag: &Dag, node| {
        matches!(dag.op(node), Op::Trunc | Op::FTrunc | Op::Store(_) | Op::MaskedStore(_) | Op::Reduce(Reduction::Add))
            && dag.operand_ty(node).is_fixed_vector()
    };
    let mut roots: Vec<Node> =
        dag.function.layout.iter().flat_map(|&block| dag.nodes_in(block)).filter(|&node| is_root(dag, node)).collect();
    while let Some(node) = roots.pop() {
        match dag.op(node) {
            _ if !is_root(dag, node) => {}
            Op::Reduce(_) => {
                let tail = dag.block(node).and_then(|block| tails.get(&block)).copied();
                sums::lower_sum(dag, node, tail.filter(|&tail| dag.is_live(tail) && dag.precedes(tail, node)));
            }
            _ => roots.extend(halves::split_by_parity(dag, node).into_iter().flatten()),
        }
    }
}

pub fn finish(dag: &mut Dag) {
    loops::release_counts(dag);
}

pub fn before_allocation(function: &mut Function) {
    loops::pin_counts(function);
    predicates::place_predicates(function);
}

pub fn finish_loops(arm: &Arm, function: &mut Function, context: &mut Context) {
    if arm.has(feature::MVE) {
        peephole::run(function);
    }
    loops::finish_loops(function, context, arm.big_endian);
}
