//! Vectors that are put together from scalars.

use sieve_dag::{ANY_LANE, Dag, Node, Nodes, Op};
use smallvec::SmallVec;

use super::filling;
use super::shapes::as_lane;

pub fn lower(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, lanes) = (dag.ty(node), dag.arg_list(node));
    if dag.is_constant(node) {
        return Some(node);
    }
    let count = |wanted: Node| lanes.iter().filter(|&&lane| lane == wanted).count();
    let variables = lanes.iter().copied().filter(|&lane| !matches!(dag.op(lane), Op::Const(_) | Op::Undef));
    let commonest = variables.rev().max_by_key(|&lane| count(lane))?;
    let constants = lanes.iter().filter(|&&lane| matches!(dag.op(lane), Op::Const(_))).count();
    let repeats = count(commonest);
    let (mut vector, done) =
        if let Some(picked) = pick_lanes(dag, node).filter(|(_, done)| done.len() >= repeats.max(constants)) {
            picked
        } else if constants >= repeats {
            let nothing = dag.undef(ty.lane());
            let known: Nodes =
                lanes.iter().map(|&lane| if matches!(dag.op(lane), Op::Const(_)) { lane } else { nothing }).collect();
            (dag.node(Op::BuildVector, ty, &known), known)
        } else if repeats > 1 {
            (dag.splat(ty, commonest), Nodes::from_slice(&[commonest]))
        } else {
            (dag.undef(ty), Nodes::new())
        };
    for (place, lane) in (0..).zip(lanes).filter(|(_, lane)| !done.contains(lane)) {
        vector = dag.insert_lane(vector, lane, place);
    }
    Some(vector)
}

/// A shuffle that supplies the scalars that are lanes of up to two vectors, if they are most, and those scalars.
fn pick_lanes(dag: &mut Dag, node: Node) -> Option<(Node, Nodes)> {
    let ty = dag.ty(node);
    let (mut sources, mut done, mut picks) =
        (Nodes::new(), Nodes::new(), SmallVec::<[Option<(usize, i64)>; 16]>::new());
    for &scalar in dag.args(node) {
        let lane = as_lane(dag, scalar).filter(|_| dag.operand_ty(scalar).lane_bits() >= ty.lane_bits());
        picks.push(lane.filter(|(source, _)| sources.len() < 2 || sources.contains(source)).map(|(source, index)| {
            if !sources.contains(&source) {
                sources.push(source);
            }
            done.push(scalar);
            (usize::from(sources[0] != source), index * i64::from(dag.operand_ty(scalar).lane_bits() / ty.lane_bits()))
        }));
    }
    if done.len() < 2 || 2 * done.len() < picks.len() {
        return None;
    }
    let whole = filling(ty, sources.iter().map(|&source| dag.ty(source).min_bits()).fold(ty.min_bits(), u32::max));
    let length = whole.min_lanes() as usize;
    let mut mask: Vec<i32> = picks
        .iter()
        .map(|pick| pick.map_or(ANY_LANE, |(source, index)| (source * length) as i32 + index as i32))
        .collect();
    mask.resize(length, ANY_LANE);
    let [first, second] = [sources[0], sources[sources.len() - 1]].map(|source| dag.reinterpret(source, whole));
    let shuffled = dag.shuffle(first, second, &mask);
    Some((dag.part(shuffled, ty, 0), done))
}
