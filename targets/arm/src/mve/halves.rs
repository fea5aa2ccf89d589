//! Arithmetic between an extension and a truncation, in vectors too wide for a register.
//!
//! Splitting such a vector into its low and high lanes goes through memory. MVE extends and narrows the *even* and the
//! *odd* lanes instead, and lanewise arithmetic does not care which lanes share a register.

use sieve_dag::{Dag, Extend, Node, Nodes, Op, Sign, Ty};

use super::memory::{as_wide_load, narrow_wide_load};
use super::nodes::{VECTOR_BITS, lanes_of, row};
use crate::op;

/// How many nodes may lie between the extensions and the truncation.
const BUDGET: usize = 64;

/// Replaces a truncation to one whole register, or that of a store. Gives the new truncations, which may need the same again.
pub fn split_by_parity(dag: &mut Dag, node: Node) -> Option<[Node; 2]> {
    let (stored, wide) = (dag.op(node).mem(), dag.arg(node, 0));
    let ty = stored.map_or(dag.ty(node), |mem| mem.ty);
    let is_float = ty.is_float();
    let fits = ty.min_bits() == VECTOR_BITS
        && matches!(ty.lane_bits(), 8 | 16)
        && (2 * ty.lane_bits()..=32).contains(&dag.ty(wide).lane_bits());
    (fits && (stored.is_some() || !dag.is_pinned(node)) && (!is_float || dag.is_legal(Op::FAdd, ty))).then_some(())?;
    let mut tree = collect(dag, wide, ty.lane_bits()).filter(|tree| is_worthwhile(dag, node, tree))?;
    tree.iter_mut().for_each(|node| *node = narrow_wide_load(dag, *node).unwrap_or(*node));
    dag.set_cursor(node);
    let doubled = lanes_of(2 * ty.lane_bits());
    let halves = [false, true].map(|is_odd| {
        let half = rebuild(dag, &tree, ty.lane_bits(), is_odd);
        if is_float { half } else { dag.resize(half, doubled, Extend::Any) }
    });
    let joined = if is_float {
        let nothing = dag.undef(ty);
        let evens = row(dag, op::MVE_VCVT_NARROW_B_32, ty, &[nothing, halves[0]]);
        row(dag, op::MVE_VCVT_NARROW_T_32, ty, &[evens, halves[1]])
    } else {
        row(dag, op::MVE_VMOVN_T.of(doubled.lane_bits()), ty, &halves)
    };
    if stored.is_some() {
        dag.set_arg(node, 0, joined)
    } else {
        dag.replace(node, joined)
    }
    Some(halves)
}

fn is_widening(dag: &Dag, node: Node, narrow_bits: u32) -> bool {
    let from = dag.operand_ty(node);
    match dag.op(node) {
        Op::Ext(_) => !from.is_mask() && from.lane_bits() <= narrow_bits,
        Op::FExt => from == Ty::F16.by(8) && dag.ty(node).lane() == Ty::F32 && dag.is_legal(Op::FAdd, from),
        _ => as_wide_load(dag, node).is_some_and(|(_, bits)| bits <= narrow_bits),
    }
}

/// Whether the even lanes come from one vector and the odd lanes from another, as in `vmovnt`.
fn is_interleaving(dag: &Dag, node: Node) -> bool {
    let Op::Shuffle(mask) = dag.op(node) else { return false };
    let half = dag.ty(node).half();
    let interleaved = (0..2 * half.min_lanes()).map(|lane| (lane / 2 + lane % 2 * half.min_lanes()) as i32);
    dag.operand_ty(node) == half && dag.shuffle_lanes(mask).iter().copied().eq(interleaved)
}

/// `shuffle v, <0, 2, 4, ...>` → a truncation of the pairs of `v`, and the same for the odd lanes.
pub fn pick_by_parity(dag: &mut Dag, node: Node) -> Option<Node> {
    let (Op::Shuffle(mask), ty, source) = (dag.op(node), dag.ty(node), dag.arg(node, 0)) else { return None };
    (ty.is_int()
        && matches!(ty.lane_bits(), 8 | 16)
        && dag.ty(source) == lanes_of(ty.lane_bits())
        && ty == dag.ty(source).half())
    .then_some(())?;
    let first = (0..2).find(|&first| {
        dag.shuffle_lanes(mask).iter().copied().eq((first..).step_by(2).take(ty.min_lanes() as usize))
    })?;
    let pairs = dag.reinterpret(source, lanes_of(2 * ty.lane_bits()));
    let lowered = dag.lshr_imm(pairs, i64::from(first) * i64::from(ty.lane_bits()));
    Some(dag.resize(lowered, ty, Extend::Any))
}

/// The nodes under `root`, operands first, if they are lanewise down to extensions, interleavings and splats.
fn collect(dag: &Dag, root: Node, narrow_bits: u32) -> Option<Vec<Node>> {
    let (mut tree, mut pending) = (Vec::new(), vec![root]);
    while let Some(&node) = pending.last() {
        let is_leaf = dag.op(node) == Op::Splat || is_interleaving(dag, node) || is_widening(dag, node, narrow_bits);
        let is_wide = dag.ty(node).lane_bits() > narrow_bits || dag.ty(node).is_mask();
        let is_inner = dag.op(node).is_lanewise() && is_wide && dag.block(node) == dag.block(root);
        let is_strict = dag.op(node).is_lanewise() && dag.is_pinned(node);
        ((is_leaf || is_inner) && !is_strict && tree.len() + pending.len() <= BUDGET).then_some(())?;
        match dag.args(node).iter().find(|&&arg| !is_leaf && dag.ty(arg).is_vector() && !tree.contains(&arg)) {
            Some(&arg) => pending.push(arg),
            None => tree.extend(pending.pop()),
        }
    }
    Some(tree)
}

/// Plain loads and stores widen and narrow either half for nothing, which only a long multiplication beats.
fn is_worthwhile(dag: &Dag, root: Node, tree: &[Node]) -> bool {
    let is_stored =
        !matches!(dag.op(root), Op::MaskedStore(_)) && dag.users(root).all(|user| matches!(dag.op(user), Op::Store(_)));
    let costs_more_in_memory = |&node: &Node| match dag.op(node) {
        Op::Ext(_) => !matches!(dag.op(dag.arg(node, 0)), Op::Load(_)),
        other => matches!(other, Op::Mul | Op::FExt | Op::Shuffle(_) | Op::MaskedLoad(_) | Op::Gather(..)),
    };
    !is_stored || tree.iter().any(costs_more_in_memory)
}

fn rebuild(dag: &mut Dag, tree: &[Node], narrow_bits: u32, is_odd: bool) -> Node {
    let mut rebuilt = Vec::with_capacity(tree.len());
    for &node in tree {
        let ty = dag.ty(node).half();
        rebuilt.push(if is_widening(dag, node, narrow_bits) {
            widen(dag, node, narrow_bits, is_odd)
        } else if is_interleaving(dag, node) {
            dag.arg(node, is_odd.into())
        } else {
            let new = |&arg: &Node| tree.iter().position(|&old| old == arg).map_or(arg, |index| rebuilt[index]);
            let args: Nodes = dag.args(node).iter().map(new).collect();
            dag.like(node, ty, &args)
        });
    }
    rebuilt[tree.len() - 1]
}

fn widen(dag: &mut Dag, node: Node, narrow_bits: u32, is_odd: bool) -> Node {
    let (ty, source) = (dag.ty(node).half(), dag.arg(node, 0));
    let Op::Ext(extend) = dag.op(node) else {
        return row(dag, if is_odd { op::MVE_VCVT_WIDEN_T_32 } else { op::MVE_VCVT_WIDEN_B_32 }, ty, &[source]);
    };
    let whole = dag.resize(source, lanes_of(narrow_bits), extend);
    let pairs = dag.reinterpret(whole, lanes_of(2 * narrow_bits));
    let half = if is_odd {
        dag.binary_imm(Op::Shr(extend.sign().unwrap_or(Sign::Unsigned)), pairs, narrow_bits.into())
    } else {
        dag.extend_low(pairs, narrow_bits, extend)
    };
    dag.resize(half, ty, extend)
}
