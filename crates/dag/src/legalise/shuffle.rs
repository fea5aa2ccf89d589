//! Shuffles whose types are illegal, or whose result has another length than their operands.

use smallvec::SmallVec;

use super::{Legaliser, Outcome, action, expand};
use crate::{ANY_LANE, Dag, Extend, Node, Nodes, Op, Ty, TypeAction};

pub(super) type Lanes = SmallVec<[i32; 32]>;

impl Legaliser {
    pub(super) fn shuffle(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        let (Op::Shuffle(mask), sources) = (dag.op(node), dag.operands::<2>(node)) else { return Outcome::Same(node) };
        let (ty, from) = (dag.ty(node), dag.operand_ty(node));
        let length = from.min_lanes() as i32;
        let is_undefined = |lane: i32| lane == ANY_LANE || dag.is_undef(sources[(lane / length) as usize]);
        let mut lanes: Lanes =
            dag.shuffle_lanes(mask).iter().map(|&lane| if is_undefined(lane) { ANY_LANE } else { lane }).collect();
        if let Some(simpler) = without_shuffle(dag, sources, &lanes, ty) {
            return Outcome::Same(simpler);
        }
        Outcome::Same(match (action(dag, ty), action(dag, from)) {
            (TypeAction::Scalarise, _) | (_, TypeAction::Scalarise) => expand::by_lanes(dag, node),
            (TypeAction::Soften, _) | (_, TypeAction::Soften) => {
                let [first, second] = sources.map(|source| self.as_integer(dag, source));
                let bits = dag.shuffle(first, second, &lanes);
                return self.deliver_bits(dag, node, bits);
            }
            (TypeAction::Widen(to), _) if !to.is_scalable() => {
                lanes.resize(to.min_lanes() as usize, ANY_LANE);
                return Outcome::Converted(self.shuffle_padded(dag, sources, &lanes));
            }
            (TypeAction::Split | TypeAction::Widen(_), _) => {
                let (low, high) = lanes.split_at(lanes.len() / 2);
                let halves = [low, high].map(|lanes| dag.shuffle(sources[0], sources[1], lanes));
                return self.deliver_halves(dag, node, halves);
            }
            (_, TypeAction::Widen(to)) if !to.is_scalable() => self.shuffle_padded(dag, sources, &lanes),
            (_, TypeAction::Split | TypeAction::Widen(_)) => {
                let parts = [self.halves(dag, sources[0]), self.halves(dag, sources[1])].concat();
                shuffle_parts(dag, &parts, &lanes)
            }
            (_, TypeAction::Legal) if lanes.len() < length as usize => {
                lanes.resize(length as usize, ANY_LANE);
                let whole = dag.shuffle(sources[0], sources[1], &lanes);
                dag.part(whole, ty, 0)
            }
            (TypeAction::Promote(to), _) | (_, TypeAction::Promote(to)) => {
                let [first, second] = sources.map(|source| self.extended(dag, source, from.with_lane(to), Extend::Any));
                let wide = dag.shuffle(first, second, &lanes);
                return self.deliver(dag, node, wide);
            }
            _ => {
                let uses_second = lanes.iter().any(|&lane| lane >= length);
                let mut parts = Nodes::from_slice(&sources[..1 + usize::from(uses_second)]);
                parts.resize(lanes.len() / length as usize, dag.undef(from));
                let (whole, nothing) = (dag.concat(&parts), dag.undef(ty));
                dag.shuffle(whole, nothing, &lanes)
            }
        })
    }

    /// The same shuffle, of operands that have been widened if that is their action.
    fn shuffle_padded(&self, dag: &mut Dag, sources: [Node; 2], lanes: &[i32]) -> Node {
        let from = dag.ty(sources[0]);
        let to = match action(dag, from) {
            TypeAction::Widen(to) if !to.is_scalable() => to,
            _ => return dag.shuffle(sources[0], sources[1], lanes),
        };
        let (length, spare) = (from.min_lanes() as i32, (to.min_lanes() - from.min_lanes()) as i32);
        let lanes: Lanes = lanes.iter().map(|&lane| if lane >= length { lane + spare } else { lane }).collect();
        let [first, second] = sources.map(|source| self.converted(dag, source));
        dag.shuffle(first, second, &lanes)
    }
}

/// The value of a shuffle that takes nothing, or one operand as it is, or an aligned part of one.
fn without_shuffle(dag: &mut Dag, sources: [Node; 2], lanes: &[i32], ty: Ty) -> Option<Node> {
    let (count, length) = (lanes.len() as i32, dag.ty(sources[0]).min_lanes() as i32);
    let mut starts = (0..).zip(lanes).filter(|&(_, &lane)| lane != ANY_LANE).map(|(place, &lane)| lane - place);
    let Some(start) = starts.next() else { return Some(dag.undef(ty)) };
    let is_whole = count == length
        || (count.count_ones() == 1 && length.count_ones() == 1 && count < length && dag.is_legal_type(ty));
    (is_whole && start >= 0 && start % count == 0 && starts.all(|other| other == start))
        .then(|| dag.part(sources[(start / length) as usize], ty, (start % length / count) as u32))
}

/// Picks `lanes` from up to four vectors that lie end to end.
fn shuffle_parts(dag: &mut Dag, parts: &[Node], lanes: &[i32]) -> Node {
    let length = dag.ty(parts[0]).min_lanes() as i32;
    let is_used = |part: &i32| lanes.iter().any(|&lane| lane != ANY_LANE && lane / length == *part);
    let used: SmallVec<[i32; 4]> = (0..parts.len() as i32).filter(is_used).collect();
    let from_pair = |pair: &[i32]| {
        let renumber = |&lane: &i32| match pair.iter().position(|&part| lane != ANY_LANE && part == lane / length) {
            Some(position) => position as i32 * length + lane % length,
            None => ANY_LANE,
        };
        let second = pair.get(1).map_or_else(|| dag.undef(dag.ty(parts[0])), |&part| parts[part as usize]);
        dag.shuffle(parts[pair[0] as usize], second, &lanes.iter().map(renumber).collect::<Lanes>())
    };
    let picks: Nodes = used.chunks(2).map(from_pair).collect();
    let [first, second] = picks[..] else { return picks[0] };
    let count = lanes.len() as i32;
    let blend = (0..).zip(lanes).map(|(place, &lane)| match lane {
        ANY_LANE => ANY_LANE,
        _ if lane / length >= used[2] => place + count,
        _ => place,
    });
    dag.shuffle(first, second, &blend.collect::<Lanes>())
}

/// `vector` with `count` lanes from `start` on replaced by the first lanes of `source`, which has the same type.
pub(super) fn blend(dag: &mut Dag, vector: Node, source: Node, start: u32, count: u32) -> Node {
    let length = dag.ty(vector).min_lanes();
    let pick = |lane: u32| (if (start..start + count).contains(&lane) { length + lane - start } else { lane }) as i32;
    dag.shuffle(vector, source, &(0..length).map(pick).collect::<Lanes>())
}
