//! What is known about whole lanes: which masks lie within which, where a vector is zero, and how narrow it could be.

use sieve_dag::{Dag, Extend, Graph, Node, Nodes, Op, Sign, Ty};

const DEPTH: u32 = 5;

/// Whether every lane of `inner` is a lane of `outer`.
pub fn is_within(graph: &Graph, inner: Node, outer: Node) -> bool {
    fn within(graph: &Graph, inner: Node, outer: Node, depth: u32) -> bool {
        if inner == outer || graph.is_all_ones(outer) || graph.is_zero(inner) {
            return true;
        }
        let Some(depth) = depth.checked_sub(1) else { return false };
        let (ours, theirs) = (graph.args(inner), graph.args(outer));
        match (graph.op(inner), graph.op(outer)) {
            (_, Op::And) => theirs.iter().all(|&part| within(graph, inner, part, depth)),
            (Op::And, _) => ours.iter().any(|&part| within(graph, part, outer, depth)),
            (Op::Or, _) => ours.iter().all(|&part| within(graph, part, outer, depth)),
            (_, Op::Or) => theirs.iter().any(|&part| within(graph, inner, part, depth)),
            (op @ (Op::Reverse | Op::ExtractSubvector(_)), other)
                if op == other && graph.ty(ours[0]) == graph.ty(theirs[0]) =>
            {
                within(graph, ours[0], theirs[0], depth)
            }
            _ => false,
        }
    }
    graph.ty(inner) == graph.ty(outer) && within(graph, inner, outer, DEPTH - 1)
}

/// Whether every bit of `value` is zero in the lanes that `mask` leaves out.
pub fn is_zero_outside(graph: &Graph, value: Node, mask: Node) -> bool {
    fn zero(graph: &Graph, value: Node, mask: Node, depth: u32) -> bool {
        let args = graph.args(value);
        let arg = |index: usize| zero(graph, args[index], mask, depth - 1);
        match graph.op(value) {
            _ if graph.is_zero(value) => true,
            _ if depth == 0 => false,
            _ if graph.ty(value).is_mask() => is_within(graph, value, mask),
            Op::MaskedLoad(_) | Op::Gather(..) => is_within(graph, args[args.len() - 1], mask),
            Op::Proj(_) => graph.load_mask(args[0]).is_some_and(|own| is_within(graph, own, mask)),
            Op::Ext(Extend::Zero | Extend::Sign) | Op::Trunc | Op::TruncSat(_) | Op::SignExtendLow(_) | Op::Abs => {
                arg(0)
            }
            Op::Shl | Op::Shr(_) | Op::IntToFloat(_) | Op::FAbs | Op::FExt | Op::Popcount => arg(0),
            Op::Mul | Op::MulHigh(_) | Op::And => arg(0) || arg(1),
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Min(_) | Op::Max(_) | Op::AbsDiff(_) => arg(0) && arg(1),
            Op::Select => (is_within(graph, args[0], mask) || arg(1)) && arg(2),
            _ => false,
        }
    }
    zero(graph, value, mask, DEPTH)
}

/// The fewest bits from which `value` is plainly extended with this sign: those of an extension's operand, a constant or
/// a splat. Narrowing such a value costs nothing in a loop.
pub fn free_width(graph: &Graph, value: Node, sign: Sign) -> Option<u32> {
    match graph.op(value) {
        Op::Ext(extend) => match (extend.sign()?, sign, graph.operand_ty(value).lane_bits()) {
            (own, wanted, bits) if own == wanted => Some(bits),
            (Sign::Unsigned, _, bits) if graph.is_non_negative(graph.arg(value, 0)) => Some(bits),
            (Sign::Unsigned, _, bits) => Some(bits + 1),
            (Sign::Signed, _, bits) => graph.is_non_negative(value).then_some(bits),
        },
        Op::Splat | Op::Const(_) | Op::BuildVector
            if graph.op(value) != Op::BuildVector || graph.is_constant(value) =>
        {
            Some(match sign {
                Sign::Unsigned => 64 - graph.max_value(value)?.leading_zeros(),
                Sign::Signed => graph.ty(value).lane_bits() + 1 - graph.sign_bits(value),
            })
        }
        _ => None,
    }
}

/// The low bits of each lane of `value`, looking through an extension or a splat.
pub fn narrowed(dag: &mut Dag, value: Node, ty: Ty) -> Node {
    match (dag.op(value), dag.args(value)) {
        (Op::Ext(extend), &[source]) => dag.resize(source, ty, extend),
        (Op::Splat, &[scalar]) if !dag.is_constant(value) => {
            let scalar = dag.resize(scalar, dag.scalar_ty(ty), Extend::Any);
            dag.splat(ty, scalar)
        }
        _ => dag.resize(value, ty, Extend::Any),
    }
}

/// The sign with which both values are freely extended from the narrowest lanes, and the type of those.
pub fn common_narrow(graph: &Graph, values: [Node; 2]) -> Option<(Sign, Ty)> {
    let ty = graph.ty(values[0]);
    let width = |sign| {
        Some((
            sign,
            free_width(graph, values[0], sign)?.max(free_width(graph, values[1], sign)?).max(8).next_power_of_two(),
        ))
    };
    let (sign, bits) = [Sign::Unsigned, Sign::Signed].into_iter().filter_map(width).min_by_key(|&(_, bits)| bits)?;
    (bits < ty.lane_bits()).then(|| (sign, ty.with_int_lanes(bits)))
}

/// Whether the target has masks in registers of their own, and so operations that leave inactive lanes alone.
pub fn has_predicates(dag: &Dag, ty: Ty) -> bool {
    ty.is_vector() && dag.legal_ty(ty.as_mask()).is_mask()
}

/// The lanewise nodes that `root` depends on, down to the leaves and with operands first, if nothing else uses any but
/// the leaves.
pub fn private_region(graph: &Graph, root: Node, is_leaf: impl Fn(Node) -> bool) -> Option<Nodes> {
    const LIMIT: usize = 64;
    let (mut nodes, mut pending) = (Nodes::new(), Nodes::from_slice(graph.args(root)));
    while let Some(&node) = pending.last() {
        let is_inner = graph.op(node).is_lanewise() && graph.block(node) == graph.block(root) && !graph.is_pinned(node);
        if !graph.ty(node).is_vector() || !(is_inner || is_leaf(node)) || nodes.len() + pending.len() > LIMIT {
            return None;
        }
        match graph.args(node).iter().find(|arg| !is_leaf(node) && !nodes.contains(arg)) {
            Some(&arg) => pending.push(arg),
            None => nodes.extend(pending.pop()),
        }
    }
    let is_private =
        |&node: &Node| is_leaf(node) || graph.users(node).all(|user| user == root || nodes.contains(&user));
    nodes.iter().all(is_private).then_some(nodes)
}
