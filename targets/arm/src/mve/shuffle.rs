//! Shuffles. MVE has no general one, so this picks among reversals, moves between the halves of lanes, moves of whole
//! words, and last a gather from the stack.

use sieve_dag::{ANY_LANE, Dag, Extend, Half, Indexing, Mem, Node, Op, Sign, Ty};
use sieve_ir::Size;
use smallvec::SmallVec;

use super::nodes::{container_bits, imm, lanes_of, row};
use super::{lanes, masks};
use crate::op;

type Picks = SmallVec<[i32; 16]>;

/// A gather takes about as long as this many moves of a lane through a general register.
const GATHER_COST: usize = 4;

pub fn lower(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, args) = (dag.ty(node), dag.arg_list(node));
    let (count, ways) = (ty.min_lanes() as i32, args.len() as i32);
    let picks: Picks = match dag.op(node) {
        _ if dag.operand_ty(node) != ty => return None,
        Op::Shuffle(mask) => dag.shuffle_lanes(mask).into(),
        Op::Reverse => (0..count).rev().collect(),
        Op::Splice(start) => (0..count).map(|lane| lane + if start < 0 { count + start } else { start }).collect(),
        Op::Interleave(part) => {
            (0..count).map(|lane| lane + i32::from(part) * count).map(|at| at % ways * count + at / ways).collect()
        }
        Op::Deinterleave(first) => (0..count).map(|lane| i32::from(first) + lane * ways).collect(),
        _ => return None,
    };
    if ty.is_mask() {
        let sources: SmallVec<[Node; 4]> = args.iter().map(|&mask| masks::to_lanes(dag, mask)).collect();
        let shuffled = shuffle(dag, &sources, &picks);
        return Some(masks::from_lanes(dag, shuffled));
    }
    let shuffled = shuffle(dag, &args, &picks);
    Some(dag.reinterpret(shuffled, ty))
}

/// Picks from the sources end to end. The result fills a register, with lanes of any size.
fn shuffle(dag: &mut Dag, sources: &[Node], picks: &[i32]) -> Node {
    let (count, ty) = (picks.len() as i32, lanes_of(128 / picks.len() as u32));
    let sources: SmallVec<[Node; 4]> = sources.iter().map(|&source| dag.reinterpret(source, ty)).collect();
    let pick = |&pick: &i32| {
        (pick != ANY_LANE)
            .then(|| (sources[(pick / count) as usize], pick % count))
            .filter(|pick| !dag.is_undef(pick.0))
    };
    let shuffle = Shuffle { ty, lanes: picks.iter().map(pick).collect() };
    let shuffled = shuffle.lower(dag);
    dag.reinterpret(shuffled, ty)
}

/// For each lane that matters, a vector and the lane of it.
struct Shuffle {
    ty: Ty,
    lanes: SmallVec<[Option<(Node, i32)>; 16]>,
}

impl Shuffle {
    fn wanted(&self) -> impl Iterator<Item = (i32, Node, i32)> + Clone {
        (0..).zip(&self.lanes).filter_map(|(to, lane)| lane.map(|(source, from)| (to, source, from)))
    }

    /// The one vector from which the lanes that `place` gives a position take that position.
    fn source(&self, dag: &mut Dag, place: impl Fn(i32) -> Option<i32>) -> Option<Node> {
        let lanes = self.wanted().filter_map(|(to, source, from)| Some((source, from == place(to)?)));
        let mut only = None;
        for (source, is_there) in lanes {
            (is_there && *only.get_or_insert(source) == source).then_some(())?;
        }
        Some(only.unwrap_or_else(|| dag.undef(self.ty)))
    }

    fn lower(&self, dag: &mut Dag) -> Node {
        if let Some(same) = self.source(dag, Some) {
            return same;
        }
        if let Some(wider) = self.in_wider_lanes() {
            return wider.lower(dag);
        }
        self.reversal(dag)
            .or_else(|| self.between_halves(dag))
            .or_else(|| self.splat(dag))
            .unwrap_or_else(|| self.lane_by_lane(dag))
    }

    fn in_wider_lanes(&self) -> Option<Shuffle> {
        let pair = |pair: &[Option<(Node, i32)>]| match (pair[0], pair[1].map(|(source, from)| (source, from - 1))) {
            (Some(low), Some(high)) if low != high => None,
            (low, high) => {
                low.or(high).map_or(Some(None), |(source, from)| (from % 2 == 0).then_some(Some((source, from / 2))))
            }
        };
        let lanes = self.lanes.chunks(2).map(pair).collect::<Option<_>>().filter(|_| self.ty.lane_bits() < 64)?;
        Some(Shuffle { ty: lanes_of(2 * self.ty.lane_bits()), lanes })
    }

    fn reversal(&self, dag: &mut Dag) -> Option<Node> {
        let bits = self.ty.lane_bits();
        let mut groups = [16, 32, 64, 128].into_iter().filter(|&group| group > bits && (group < 128 || bits < 32));
        let (group, source) =
            groups.find_map(|group| Some((group, self.source(dag, |to| Some(to ^ (group / bits - 1) as i32))?)))?;
        let source = dag.reinterpret(source, self.ty);
        let reversed = lanes::reverse_within(dag, source, group.min(64))?;
        Some(if group == 128 { shuffle(dag, &[reversed], &[1, 0]) } else { reversed })
    }

    /// The even lanes from the bottom or top halves of one vector's pairs, and the odd lanes from those of another.
    fn between_halves(&self, dag: &mut Dag) -> Option<Node> {
        let (bits, wide) = (self.ty.lane_bits(), 2 * self.ty.lane_bits());
        let mut side = |parity: i32| {
            (0..2)
                .find_map(|moved| Some((self.source(dag, |to| (to % 2 == parity).then_some(to ^ moved))?, moved == 1)))
        };
        let ((evens, evens_move), (odds, odds_move)) = (side(0).filter(|_| wide <= 32)?, side(1)?);
        let amount = imm(dag, bits);
        Some(match (evens_move, odds_move) {
            (false, false) => row(dag, op::MVE_VMOVN_B.of(wide), self.ty, &[odds, evens]),
            (false, true) => row(dag, op::MVE_VMOVN_T.of(wide), self.ty, &[evens, odds]),
            (true, false) => row(dag, op::MVE_VSHRN_B.of(wide), self.ty, &[odds, evens, amount]),
            (true, true) => {
                let lowered = row(dag, op::MVE_VSHR_U.of(wide), self.ty, &[evens, amount]);
                row(dag, op::MVE_VMOVN_T.of(wide), self.ty, &[lowered, odds])
            }
        })
    }

    fn splat(&self, dag: &mut Dag) -> Option<Node> {
        let (_, _, from) = self.wanted().next().filter(|_| self.ty.lane_bits() <= 32 && self.wanted().count() > 2)?;
        let source = self.source(dag, |_| Some(from))?;
        let source = dag.reinterpret(source, self.ty);
        let scalar = dag.extract_lane(source, from as u32);
        Some(dag.splat(self.ty, scalar))
    }

    /// Starts from the vector that has the most lanes in place, and moves the others.
    fn lane_by_lane(&self, dag: &mut Dag) -> Node {
        let staying = self.wanted().filter(|&(to, _, from)| to == from).map(|lane| lane.1);
        let start = staying.clone().max_by_key(|&source| staying.clone().filter(|&other| other == source).count());
        let moves = self.wanted().filter(|&(to, source, from)| to != from || Some(source) != start);
        let bits = self.ty.lane_bits();
        if bits < 32 && moves.clone().count() > 1 {
            if let Some(blend) = self.blend(dag, start) {
                return blend;
            }
            if moves.clone().count() > GATHER_COST {
                return self.gather(dag);
            }
        }
        let start = start.unwrap_or_else(|| dag.undef(self.ty));
        moves.fold(dag.reinterpret(start, self.ty), |vector, (to, source, from)| {
            if bits >= 32 {
                return lanes::copy_lane(dag, bits, vector, to as u32, source, from as u32);
            }
            let source = dag.reinterpret(source, self.ty);
            let scalar = dag.extract_lane(source, from as u32);
            lanes::write_lane(dag, vector, scalar, to as u32)
        })
    }

    fn blend(&self, dag: &mut Dag, first: Option<Node>) -> Option<Node> {
        let is_first = |to: i32| self.lanes[to as usize] == first.map(|first| (first, to));
        let second = self.source(dag, |to| (!is_first(to)).then_some(to))?;
        let lanes: SmallVec<[i64; 16]> = (0..self.lanes.len() as i32).map(|to| -i64::from(is_first(to))).collect();
        let mask = dag.constant_vector(self.ty.as_mask(), &lanes);
        Some(masks::row_select(dag, mask, first?, second))
    }

    fn gather(&self, dag: &mut Dag) -> Node {
        let mut sources = SmallVec::<[Node; 4]>::new();
        let mut offsets = SmallVec::<[Option<i64>; 16]>::from_elem(Some(0), self.lanes.len());
        for (to, source, from) in self.wanted() {
            let nth = sources.iter().position(|&known| known == source).unwrap_or(sources.len());
            sources.extend((nth == sources.len()).then_some(source));
            offsets[to as usize] =
                Some(self.ty.wrap(16 * nth as i64 + i64::from(from) * i64::from(self.ty.lane_bits() / 8)));
        }
        let (mem, base) = dag.temporary(self.ty.with_lanes(self.ty.min_lanes() * sources.len() as u32));
        for (offset, source) in (0..).step_by(16).zip(sources) {
            let (part, address) = (dag.mem_at(mem, Size::fixed(offset), self.ty), dag.add_imm(base, offset));
            let source = dag.reinterpret(source, self.ty);
            dag.store(part, source, address);
        }
        let indexing = Indexing { bits: self.ty.lane_bits() as u8, sign: Sign::Unsigned, shift: 0 };
        let args = [base, lanes::constant(dag, self.ty, &offsets), dag.truth(self.ty.as_mask(), true)];
        dag.node(Op::Gather(indexing, Mem { ty: self.ty, ..mem }), self.ty, &args)
    }
}

/// Joins or splits masks, by way of vectors.
pub fn regroup_mask(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, from) = (dag.ty(node), dag.operand_ty(node));
    let mut parts: SmallVec<[Node; 8]> = dag.arg_list(node).iter().map(|&mask| masks::to_lanes(dag, mask)).collect();
    let mut bits = container_bits(from);
    while bits > container_bits(ty) {
        bits /= 2;
        parts = parts.chunks(2).map(|pair| dag.node(Op::Narrow, lanes_of(bits), pair)).collect();
    }
    while let (Op::ExtractSubvector(start), true) = (dag.op(node), bits < container_bits(ty)) {
        bits *= 2;
        let half = if start & lanes_of(bits).min_lanes() == 0 { Half::Low } else { Half::High };
        parts[0] = dag.node(Op::ExtendHalf(Extend::Sign, half), lanes_of(bits), &parts);
    }
    Some(masks::from_lanes(dag, parts[0]))
}

/// The even words of two vectors.
pub fn even_words(dag: &mut Dag, sources: [Node; 2]) -> Node {
    shuffle(dag, &sources, &[0, 2, 4, 6])
}

/// Two words as two lanes of 64 bits, with the words of `tops` above them.
pub fn widen_words(dag: &mut Dag, words: Node, tops: Node, first: i32) -> Node {
    shuffle(dag, &[words, tops], &[first, first + 4, first + 1, first + 5])
}
