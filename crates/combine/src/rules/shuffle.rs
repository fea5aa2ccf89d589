//! Moving lanes about: following them back to where they come from.

use sieve_dag::{ANY_LANE, Dag, Extend, Graph, Node, Nodes, Op, Phase};
use smallvec::SmallVec;

const STEPS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Any,
    Scalar(Node),
    Lane(Node, u32),
}

/// One step back from a lane of a vector.
fn step(graph: &Graph, vector: Node, lane: u32) -> Option<Source> {
    let (args, part) = (graph.args(vector), graph.operand_ty(vector).min_lanes());
    let pick = |index: u32| Some(Source::Lane(*args.get((index / part) as usize)?, index % part));
    match graph.op(vector) {
        Op::Undef => Some(Source::Any),
        Op::Splat => Some(Source::Scalar(args[0])),
        Op::BuildVector => args
            .get(lane as usize)
            .map(|&scalar| if graph.is_undef(scalar) { Source::Any } else { Source::Scalar(scalar) }),
        Op::InsertLane => Some(if graph.as_const(args[2])? == lane.into() {
            Source::Scalar(args[1])
        } else {
            Source::Lane(args[0], lane)
        }),
        _ if graph.ty(vector).is_scalable() || graph.operand_ty(vector).is_scalable() => None,
        Op::Shuffle(mask) => {
            u32::try_from(*graph.shuffle_lanes(mask).get(lane as usize)?).map_or(Some(Source::Any), pick)
        }
        Op::Concat => pick(lane),
        Op::ExtractSubvector(start) => pick(start + lane),
        _ => None,
    }
}

fn trace(graph: &Graph, vector: Node, lane: u32) -> Source {
    let next =
        |source: &Source| if let Source::Lane(vector, lane) = *source { step(graph, vector, lane) } else { None };
    std::iter::successors(Some(Source::Lane(vector, lane)), next).take(STEPS).last().unwrap_or(Source::Any)
}

/// `extract_lane` of a lane that was inserted or moved → the scalar, or the lane where it came from.
pub fn trace_lane(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([vector, index], ty) = (dag.operands(node), dag.ty(node));
    let lane = u32::try_from(dag.as_const(index)?)
        .ok()
        .filter(|&lane| lane < dag.ty(vector).min_lanes() && dag.phase < Phase::Legal)?;
    match trace(dag, vector, lane) {
        Source::Any => Some(dag.undef(ty)),
        Source::Scalar(scalar) if dag.ty(scalar) == ty || dag.phase == Phase::Early => {
            Some(dag.resize(scalar, ty, Extend::Any))
        }
        Source::Lane(source, lane) if source != vector => {
            let index = dag.index(lane.into());
            Some(dag.node(Op::ExtractLane, ty, &[source, index]))
        }
        _ => None,
    }
}

/// A chain of `insert_lane` that sets every lane that matters → `build_vector`.
pub fn form_build_vector(dag: &mut Dag, node: Node) -> Option<Node> {
    let ty = dag.ty(node);
    let is_last = dag.only_user(node).is_none_or(|user| dag.op(user) != Op::InsertLane);
    let mut lanes = SmallVec::<[Option<Node>; 16]>::from_elem(
        None,
        ty.fixed_lanes().filter(|_| is_last && dag.phase == Phase::Early)? as usize,
    );
    let mut vector = node;
    while let Some([below, scalar, index]) =
        dag.as_op(vector, Op::InsertLane).filter(|_| vector == node || dag.has_one_use(vector))
    {
        lanes.get_mut(usize::try_from(dag.as_const(index)?).ok()?)?.get_or_insert(scalar);
        vector = below;
    }
    let scalars = (0..).zip(lanes).map(|(lane, scalar)| match (scalar, step(dag, vector, lane)) {
        (Some(scalar), _) => Some(scalar),
        (None, Some(Source::Any)) => Some(dag.undef(ty.lane())),
        (None, Some(Source::Scalar(scalar))) => dag.is_constant(vector).then_some(scalar),
        _ => None,
    });
    let scalars = scalars
        .collect::<Option<Nodes>>()
        .filter(|scalars| scalars.iter().all(|&scalar| dag.ty(scalar) == ty.lane()))?;
    Some(if scalars.iter().all(|&scalar| scalar == scalars[0]) {
        dag.splat(ty, scalars[0])
    } else {
        dag.node(Op::BuildVector, ty, &scalars)
    })
}

/// The vector of which these lanes are an aligned run, and where that starts.
fn as_run(graph: &Graph, sources: &[Source]) -> Option<(Node, u32)> {
    let mut runs =
        (0..).zip(sources).filter(|(_, source)| **source != Source::Any).map(|(index, source)| match *source {
            Source::Lane(vector, lane) => Some((vector, lane.checked_sub(index)?)),
            _ => None,
        });
    let (first, count) = (runs.next()??, sources.len() as u32);
    (runs.all(|run| run == Some(first)) && first.1 % count == 0 && first.1 + count <= graph.ty(first.0).min_lanes())
        .then_some(first)
}

/// A shuffle that comes down to a splat, a constant, a part of a vector or two vectors end to end → that.
pub fn simplify_shuffle(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, Op::Shuffle(mask)) = (dag.ty(node), dag.op(node)) else { return None };
    (dag.phase == Phase::Early).then_some(())?;
    let sources: SmallVec<[Source; 16]> = (0..ty.min_lanes()).map(|lane| trace(dag, node, lane)).collect();
    let mut known = sources.iter().copied().filter(|&source| source != Source::Any);
    match known.next() {
        None => return Some(dag.undef(ty)),
        Some(first @ Source::Scalar(scalar)) if known.all(|source| source == first) => {
            return Some(dag.splat(ty, scalar));
        }
        _ => {}
    }
    let constant = |source: &Source| match *source {
        Source::Scalar(scalar) => dag.as_const(scalar),
        source => (source == Source::Any).then_some(0),
    };
    if let Some(lanes) = sources.iter().map(constant).collect::<Option<Vec<i64>>>() {
        return Some(dag.constant_vector(ty, &lanes));
    }
    if let Some((vector, start)) = as_run(dag, &sources) {
        return Some(dag.node(Op::ExtractSubvector(start), ty, &[vector]));
    }
    let is_in_order = (0..).zip(dag.shuffle_lanes(mask)).all(|(index, &lane)| lane == index || lane == ANY_LANE);
    (is_in_order && ty.min_lanes() == 2 * dag.operand_ty(node).min_lanes())
        .then(|| dag.concat(&dag.operands::<2>(node)))
}

/// A part of a splat → a splat. A part of a part or of a concatenation → a part of the vector behind that.
pub fn extract_from_source(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, vector, Op::ExtractSubvector(start)) = (dag.ty(node), dag.arg(node, 0), dag.op(node)) else { return None };
    let (args, inner) = (dag.args(vector), dag.operand_ty(vector));
    // The index of a scalable part counts in multiples of `vscale`, and that of a fixed one does not.
    let counts_alike = dag.phase == Phase::Early && ty.is_scalable() == dag.ty(vector).is_scalable();
    let (source, start) = match dag.op(vector) {
        Op::Splat if dag.phase == Phase::Early => return Some(dag.splat(ty, args[0])),
        Op::ExtractSubvector(outer) if counts_alike => (args[0], outer + start),
        Op::Concat if counts_alike && inner.min_lanes() % ty.min_lanes() == 0 => {
            (*args.get((start / inner.min_lanes()) as usize)?, start % inner.min_lanes())
        }
        _ => return None,
    };
    (start % ty.min_lanes() == 0).then(|| dag.node(Op::ExtractSubvector(start), ty, &[source]))
}

/// `reverse (op (reverse a), b)` → `op a, (reverse b)`, if that leaves fewer reversals.
pub fn cancel_reverses(dag: &mut Dag, node: Node) -> Option<Node> {
    let (value, ty) = (dag.arg(node, 0), dag.ty(node));
    (dag.phase == Phase::Early && dag.has_one_use(value) && dag.op(value).is_lanewise() && !dag.is_pinned(value))
        .then_some(())?;
    let is_free = |&arg: &Node| {
        matches!(dag.op(arg), Op::Reverse | Op::Splat)
            || !dag.ty(arg).is_vector()
            || dag.find(Op::Reverse, dag.ty(arg), &[arg]).is_some()
    };
    let (args, costly) = (dag.arg_list(value), dag.args(value).iter().filter(|arg| !is_free(arg)).count());
    let cancelled = args.iter().filter(|&&arg| dag.op(arg) == Op::Reverse && dag.has_one_use(arg)).count();
    (costly <= cancelled && cancelled + usize::from(costly == 0) > 0).then(|| {
        let args: Nodes =
            args.iter().map(|&arg| if dag.ty(arg).is_vector() { dag.unary(Op::Reverse, arg) } else { arg }).collect();
        dag.like(value, ty, &args)
    })
}
