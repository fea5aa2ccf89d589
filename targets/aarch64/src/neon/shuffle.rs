//! Shuffles: one permuting instruction if there is one at any lane size, then two for short vectors, and else a table.

use sieve_dag::{ANY_LANE, Dag, Node, Op, Ty};
use sieve_isa::Family;
use smallvec::SmallVec;

use super::shapes::half_of;
use super::{bytes_of, filling, row};
use crate::op;

/// For each lane, an index into two vectors end to end.
type Lanes = SmallVec<[i32; 16]>;

/// One instruction that rearranges the lanes of two vectors.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Permute {
    Keep,
    Repeat(i32),
    /// Reverses each group of this many lanes.
    Reverse(i32),
    Zip(i32),
    Unzip(i32),
    Transpose(i32),
    /// The lanes from this one on.
    Extract(i32),
    /// Replaces a lane of the first vector with one of the second.
    Insert {
        place: i32,
        lane: i32,
    },
}

impl Permute {
    /// Which lane of the operands, each of this length, goes to `place`.
    fn source(self, length: i32, place: i32) -> i32 {
        match self {
            Permute::Repeat(lane) => lane,
            Permute::Reverse(group) => place ^ (group - 1),
            Permute::Zip(half) => place % 2 * length + (half * length + place) / 2,
            Permute::Unzip(parity) => 2 * place + parity,
            Permute::Transpose(parity) => place % 2 * length + (place & !1) + parity,
            Permute::Extract(start) => start + place,
            Permute::Insert { place: changed, lane } if changed == place => length + lane,
            Permute::Keep | Permute::Insert { .. } => place,
        }
    }

    /// All that need no particular lane.
    fn regular(length: i32, lane_bits: u32) -> impl Iterator<Item = Permute> {
        let reversals = [2, 4, 8].into_iter().filter(move |&group| group <= length && group as u32 * lane_bits <= 64);
        let pairs = (0..2).flat_map(|nth| [Permute::Zip(nth), Permute::Unzip(nth), Permute::Transpose(nth)]);
        reversals.map(Permute::Reverse).chain(pairs).chain((1..length).map(Permute::Extract))
    }

    fn make(self, dag: &mut Dag, view: Ty, ty: Ty, [first, second]: [Node; 2]) -> Option<Node> {
        let lane = |dag: &mut Dag, vector: Node, lane: i32| {
            let half = half_of(dag, vector);
            [half.source, dag.index(i64::from(lane) + if half.is_high { view.min_lanes().into() } else { 0 })]
        };
        let pair = |families: [Family; 2], nth: i32| families[nth as usize];
        let family = match self {
            Permute::Keep => return Some(dag.bitcast(first, ty)),
            Permute::Repeat(index) => {
                let args = lane(dag, first, index);
                let copies = row(dag, op::DUP_E, view, view, &args)?;
                return Some(dag.bitcast(copies, ty));
            }
            Permute::Reverse(group) => return row(dag, reversal(group as u32 * view.lane_bits())?, view, ty, &[first]),
            Permute::Extract(start) => {
                let bytes = dag.index(i64::from(start) * i64::from(view.lane_bits() / 8));
                return row(dag, op::EXT_V, bytes_of(view), ty, &[first, second, bytes]);
            }
            Permute::Insert { place, lane: index } => {
                let [target, source] = [first, second].map(|vector| dag.bitcast(vector, view));
                let scalar = dag.extract_lane(source, index as u32);
                let inserted = dag.insert_lane(target, scalar, place as u32);
                return Some(dag.bitcast(inserted, ty));
            }
            Permute::Zip(nth) => pair([op::ZIP1_V, op::ZIP2_V], nth),
            Permute::Unzip(nth) => pair([op::UZP1_V, op::UZP2_V], nth),
            Permute::Transpose(nth) => pair([op::TRN1_V, op::TRN2_V], nth),
        };
        row(dag, family, view, ty, &[first, second])
    }
}

/// The instruction that reverses the lanes within each group of this many bits.
pub fn reversal(bits: u32) -> Option<Family> {
    [(16, op::REV16_V), (32, op::REV32_V), (64, op::REV64_V)]
        .into_iter()
        .find(|&(group, _)| group == bits)
        .map(|(_, family)| family)
}

/// An instruction, and which of the vectors at hand are its operands.
type Move = (Permute, [usize; 2]);

/// What a vector holds after a move, given what those at hand do.
fn outcome((permute, operands): Move, at_hand: &[Lanes], place: i32) -> i32 {
    let length = at_hand[0].len() as i32;
    let source = permute.source(length, place);
    at_hand[operands[usize::from(source >= length)]][(source & (length - 1)) as usize]
}

/// One instruction that gives `wanted` from one of these pairs of the vectors at hand.
fn find_move(wanted: &[i32], lane_bits: u32, at_hand: &[Lanes], pairs: &[[usize; 2]]) -> Option<Move> {
    let length = wanted.len() as i32;
    let defined = || (0..).zip(wanted).filter(|&(_, &lane)| lane != ANY_LANE);
    let gives = |&step: &Move| defined().all(|(place, &lane)| outcome(step, at_hand, place) == lane);
    let position =
        |vector: usize, lane: i32| at_hand[vector].iter().position(|&held| held == lane).map(|index| index as i32);
    let (_, &some_lane) = defined().next()?;
    let whole = pairs.iter().flat_map(|&pair| {
        [Some(Permute::Keep), position(pair[0], some_lane).map(Permute::Repeat)].map(|permute| Some((permute?, pair)))
    });
    let regular =
        pairs.iter().flat_map(|&pair| Permute::regular(length, lane_bits).map(move |permute| (permute, pair)));
    let insertions = pairs.iter().filter_map(|&pair| {
        let (place, &lane) = defined().find(|&(place, &lane)| at_hand[pair[0]][place as usize] != lane)?;
        Some((Permute::Insert { place, lane: position(pair[1], lane)? }, pair))
    });
    whole.flatten().chain(regular).chain(insertions).find(gives)
}

const OPERAND_PAIRS: [[usize; 2]; 4] = [[0, 0], [1, 1], [0, 1], [1, 0]];
/// Those that involve the result of a first instruction.
const LATER_PAIRS: [[usize; 2]; 5] = [[2, 2], [2, 0], [2, 1], [0, 2], [1, 2]];

fn operands_at_hand(length: i32) -> [Lanes; 3] {
    [(0..length).collect(), (length..2 * length).collect(), Lanes::new()]
}

fn find_two_moves(wanted: &[i32], lane_bits: u32) -> Option<[Move; 2]> {
    let length = wanted.len() as i32;
    let mut at_hand = operands_at_hand(length);
    let is_used = |&vector: &usize| wanted.iter().any(|&lane| lane != ANY_LANE && (lane / length) as usize == vector);
    let pairs = OPERAND_PAIRS.into_iter().filter(|pair| pair.iter().all(is_used));
    let later: SmallVec<[[usize; 2]; 5]> =
        LATER_PAIRS.into_iter().filter(|pair| pair.iter().all(|vector| *vector == 2 || is_used(vector))).collect();
    let firsts = pairs.flat_map(|pair| {
        let insertions =
            (0..).zip(wanted).filter(move |&(_, &lane)| lane != ANY_LANE && (lane / length) as usize == pair[1]);
        let insertions = insertions.map(move |(place, &lane)| Permute::Insert { place, lane: lane % length });
        let repeats = (0..length).filter(move |_| pair[0] == pair[1]).map(Permute::Repeat);
        Permute::regular(length, lane_bits).chain(repeats).chain(insertions).map(move |permute| (permute, pair))
    });
    for first in firsts {
        at_hand[2] = (0..length).map(|place| outcome(first, &at_hand, place)).collect();
        if let Some(second) = find_move(wanted, lane_bits, &at_hand, &later) {
            return Some([first, second]);
        }
    }
    None
}

/// The same shuffle of lanes twice as wide, if it keeps them whole.
fn in_pairs(lanes: &[i32]) -> Option<Lanes> {
    let pair = |pair: &[i32]| match (pair[0], pair[1]) {
        (ANY_LANE, ANY_LANE) => Some(ANY_LANE),
        (ANY_LANE, high) => (high % 2 == 1).then_some(high / 2),
        (low, high) => (low % 2 == 0 && (high == ANY_LANE || high == low + 1)).then_some(low / 2),
    };
    lanes.chunks(2).map(pair).collect()
}

pub fn lower(dag: &mut Dag, node: Node) -> Option<Node> {
    let (Op::Shuffle(mask), ty, sources) = (dag.op(node), dag.ty(node), dag.operands::<2>(node)) else { return None };
    let length = ty.min_lanes() as i32;
    let simplified = |&lane: &i32| match lane {
        _ if lane == ANY_LANE || dag.is_undef(sources[(lane / length) as usize]) => ANY_LANE,
        _ if sources[0] == sources[1] => lane % length,
        _ => lane,
    };
    let lanes: Lanes = dag.shuffle_lanes(mask).iter().map(simplified).collect();
    if lanes.iter().all(|&lane| lane == ANY_LANE) {
        return Some(dag.undef(ty));
    }
    let widen = |(view, lanes): &(Ty, Lanes)| {
        (view.lane_bits() < 64 && lanes.len() > 1).then_some(())?;
        Some((filling(Ty::int(2 * view.lane_bits()), ty.min_bits()), in_pairs(lanes)?))
    };
    let views: SmallVec<[(Ty, Lanes); 4]> = std::iter::successors(Some((ty, lanes)), widen).collect();
    let single = |(view, lanes): &(Ty, Lanes)| {
        Some((*view, find_move(lanes, view.lane_bits(), &operands_at_hand(lanes.len() as i32), &OPERAND_PAIRS)?))
    };
    // An insertion overwrites its operand, and so may take a copy as well.
    let singles =
        views.iter().filter_map(single).min_by_key(|(_, (permute, _))| matches!(permute, Permute::Insert { .. }));
    if let Some((view, (permute, operands))) = singles {
        return permute.make(dag, view, ty, operands.map(|index| sources[index]));
    }
    let (view, widest) = &views[views.len() - 1];
    let is_reversal =
        (0..).zip(widest).all(|(place, &lane)| lane == ANY_LANE || lane == widest.len() as i32 - 1 - place);
    let moves = match widest.len() as i32 {
        length if is_reversal => Some([(Permute::Reverse(length / 2), [0, 0]), (Permute::Extract(length / 2), [2, 2])]),
        ..=4 if !sources.iter().any(|&source| dag.is_zero(source)) => find_two_moves(widest, view.lane_bits()),
        _ => None,
    };
    let Some([first, second]) = moves else { return by_table(dag, ty, sources, &views[0].1) };
    let halfway = first.0.make(dag, *view, ty, first.1.map(|index| sources[index]))?;
    second.0.make(dag, *view, ty, second.1.map(|index| [sources[0], sources[1], halfway][index]))
}

fn by_table(dag: &mut Dag, ty: Ty, sources: [Node; 2], lanes: &[i32]) -> Option<Node> {
    let (length, width) = (lanes.len() as i32, (ty.lane_bits() / 8) as i32);
    if (0..).zip(lanes).all(|(place, &lane)| lane == ANY_LANE || lane % length == place) {
        let choices: Vec<i64> = lanes.iter().map(|&lane| -i64::from(lane < length)).collect();
        let mask = dag.constant_vector(ty.as_int(), &choices);
        return Some(dag.select(mask, sources[0], sources[1]));
    }
    // An index beyond the table gives zero, so a vector of zeros need not be in it.
    let is_needed = |&vector: &i32| {
        lanes.iter().any(|&lane| lane != ANY_LANE && lane / length == vector) && !dag.is_zero(sources[vector as usize])
    };
    let needed: SmallVec<[i32; 2]> = (0..2).filter(is_needed).collect();
    let start = |lane: i32| {
        Some(
            (needed.iter().position(|&vector| lane != ANY_LANE && vector == lane / length)? as i32 * length
                + lane % length)
                * width,
        )
    };
    let indices: Vec<i64> = lanes
        .iter()
        .flat_map(|&lane| (0..width).map(move |byte| start(lane).map_or(-1, |start| (start + byte).into())))
        .collect();
    let indices = dag.constant_vector(bytes_of(ty), &indices);
    match needed[..] {
        [] => Some(dag.constant(ty, 0)),
        [only] => row(dag, op::TBL1_V, bytes_of(ty), ty, &[sources[only as usize], indices]),
        _ if ty.min_bits() == 64 => {
            let table = dag.concat(&sources);
            row(dag, op::TBL1_V, bytes_of(ty), ty, &[table, indices])
        }
        _ => row(dag, op::TBL2_V, bytes_of(ty), ty, &[sources[0], sources[1], indices]),
    }
}
