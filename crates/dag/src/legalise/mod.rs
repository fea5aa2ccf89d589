//! Legalisation: first every type is made to fit a register, and then every operation is made one that the target has.
//!
//! Both halves walk the blocks in order and apply one small step to each node that needs it. A step makes its nodes at
//! the cursor, and the walk visits those next, so a step may use any type or operation that is closer to legal than
//! its own. What has no better step is done lane by lane, or through the stack, or is refused by name.

mod accesses;
mod bitcast;
pub mod expand;
mod masks;
mod operations;
mod promote;
mod shuffle;
mod split_int;
mod split_vector;
mod subvector;
mod types;
mod widen;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::{Dag, Extend, Flags, Node, Nodes, Op, Ty, TypeAction};

/// How many nodes legalisation may make in one function, besides a multiple of those that it was given.
const NODE_LIMIT: usize = 1 << 22;

/// Its buffers are reused from one function to the next.
#[derive(Default)]
pub struct Legaliser {
    /// What stands for each node of an illegal type: one node, or a low and a high half.
    parts: SecondaryMap<Node, [PackedOption<Node>; 2]>,
    /// The nodes that have parts. Each stays in the graph until its users have been visited.
    retired: Vec<Node>,
    /// The retired phis, each before its own parts. Those get their operands last.
    phis: Vec<types::RetiredPhi>,
    /// Nodes that may have lost their last user.
    orphans: Vec<Node>,
    node_limit: usize,
}

impl Legaliser {
    fn begin(&mut self, dag: &Dag) {
        self.parts.clear();
        self.retired.clear();
        self.phis.clear();
        self.orphans.clear();
        self.node_limit = NODE_LIMIT + 64 * dag.node_count();
    }

    fn may_go_on(&self, dag: &mut Dag) -> bool {
        if dag.node_count() > self.node_limit && !dag.is_refused() {
            dag.refuse("a function whose integers or vectors come to millions of register-sized operations");
        }
        !dag.is_refused()
    }
}

/// What one step makes of a node.
#[derive(Clone, Copy)]
enum Outcome {
    /// A node of the same type, which takes over the users.
    Same(Node),
    /// The value in the type that its action names.
    Converted(Node),
    Halves(Node, Node),
}

#[inline]
fn action(dag: &Dag, ty: Ty) -> TypeAction {
    if ty == Ty::NONE || ty == dag.pointer {
        return TypeAction::Legal;
    }
    match dag.target.type_action(ty) {
        // A wider float would round differently, so only the bits are promoted.
        TypeAction::Promote(_) if ty.is_float() => TypeAction::Soften,
        action => action,
    }
}

fn action_of(dag: &Dag, node: Node) -> TypeAction {
    action(dag, dag.ty(node))
}

fn is_comparison(op: Op) -> bool {
    matches!(op, Op::Cmp(_) | Op::FCmp(_) | Op::Overflows(..))
}

/// Which operand says what lanes the operation applies to.
fn mask_index(op: Op) -> Option<usize> {
    match op {
        Op::Select => Some(0),
        Op::MaskedLoad(_) => Some(1),
        Op::MaskedStore(_) | Op::Gather(..) => Some(2),
        Op::Scatter(..) => Some(3),
        _ => None,
    }
}

/// The type that a mask of type `current` must have to go with `data`.
fn mask_ty(dag: &Dag, data: Ty, current: Ty) -> Ty {
    match () {
        () if data.is_mask() => data,
        () if dag.is_legal_type(data) => dag.target.truth_ty(data),
        () if current.is_mask() => current,
        () => data.as_int(),
    }
}

/// Makes a node, converting any mask that it takes or gives to the form that goes with its data.
fn make(dag: &mut Dag, op: Op, ty: Ty, args: &[Node], flags: Flags) -> Node {
    if is_comparison(op) && ty.is_vector() {
        let mask = dag.node_with(op, mask_ty(dag, dag.ty(args[0]), ty), args, flags);
        return dag.resize(mask, ty, Extend::Sign);
    }
    let Some(index) = mask_index(op).filter(|&index| dag.ty(args[index]).is_vector()) else {
        return dag.node_with(op, ty, args, flags);
    };
    let data = if ty == Ty::NONE { dag.ty(args[0]) } else { ty };
    let mut args = Nodes::from_slice(args);
    args[index] = dag.resize(args[index], mask_ty(dag, data, dag.ty(args[index])), Extend::Sign);
    dag.node_with(op, ty, &args, flags)
}

/// As [`make`], with the operation and flags of `old`.
fn remake(dag: &mut Dag, old: Node, ty: Ty, args: &[Node]) -> Node {
    make(dag, dag.op(old), ty, args, dag.flags(old))
}

/// Refuses the function because of `node`, and gives a placeholder for it.
fn refuse(dag: &mut Dag, node: Node, what: &str) -> Node {
    let ty = if dag.ty(node) == Ty::NONE { dag.operand_ty(node) } else { dag.ty(node) };
    dag.refuse(format!("{what}, with the type {ty}"));
    dag.undef(dag.ty(node))
}
