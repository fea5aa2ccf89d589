//! The function as a line of points, with its loops and calls.
//!
//! Each block has one point for its phis and then one for each instruction. The layout is in reverse post-order with
//! each loop's blocks together, so a loop is a span of points, and an edge that does not go forward closes one.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use sieve_isa::{Block, ClobberSet, RegSet};
use sieve_machine::{ClassInfo, Extent, Function, blocks_with_frame};

use crate::refill;

/// The moment after an instruction has read its operands and written its results.
pub type Point = u32;

/// A value with this span is defined or arrives at `start`, and is last read at `end` or leaves its block there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: Point,
    pub end: Point,
}

/// A block's place in the layout.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank(u32);
entity_impl!(Rank);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct LoopId(u32);
entity_impl!(LoopId);

pub struct BlockInfo {
    pub block: Block,
    pub span: Span,
    pub frequency: f32,
    pub innermost: PackedOption<LoopId>,
    /// It can run before the prologue or after an epilogue, as long as it needs no slot and no callee-saved register.
    pub is_frameless: bool,
    /// Where the block's predecessors start in `Order::arrivals`.
    first_arrival: u32,
}

pub struct Loop {
    pub header: Rank,
    pub last: Rank,
    pub span: Span,
    pub parent: PackedOption<LoopId>,
    /// For each bank, the most units that the loop's usual paths need beyond those that are live at its header.
    pub extra_pressure: [i32; 3],
    /// For each bank, where that peak is, or the end of the inner loop that holds it.
    pub peak: [Point; 3],
}

/// An edge, seen from its end.
#[derive(Clone, Copy, Default)]
pub struct Arrival {
    /// None if the predecessor is not in the layout.
    pub from: Option<Rank>,
    /// Which successor of the predecessor this is.
    pub nth: u32,
    pub frequency: f32,
}

/// An instruction that destroys registers.
struct Call {
    clobbers: ClobberSet,
    /// The frequencies of all earlier calls.
    weight_before: f64,
    /// The first of the run of calls with the same clobbers that ends here.
    run_start: u32,
}

/// A span that holds more changes of convention than this is judged by its last ones.
const CONVENTION_BUDGET: usize = 4;

/// Below this frequency, an instruction costs more in bytes than in time.
const COLD: f32 = 0.02;

/// What an instruction costs at this frequency. Where size matters, a cold one counts nearly as much as a hot one.
fn weigh(frequency: f32, function: &Function) -> f32 {
    let frequency = if frequency > 1e-8 { frequency.min(1e12) } else { 1e-8 };
    match frequency {
        _ if function.goal.is_size() => frequency.sqrt().sqrt(),
        ..COLD => COLD * (frequency / COLD).sqrt().sqrt(),
        _ => frequency,
    }
}

#[derive(Default)]
pub struct Order {
    pub blocks: PrimaryMap<Rank, BlockInfo>,
    pub loops: PrimaryMap<LoopId, Loop>,
    pub end: Point,
    ranks: Vec<PackedOption<Rank>>,
    arrivals: Vec<Arrival>,
    calls: Vec<Call>,
    call_weight: f64,
    /// For each point up to the last call, how many calls lie at or before it.
    calls_until: Vec<u32>,
}

impl Order {
    pub fn compute(&mut self, function: &Function) {
        self.blocks.clear();
        self.loops.clear();
        self.calls.clear();
        self.calls_until.clear();
        self.call_weight = 0.0;
        refill(&mut self.ranks, function.blocks.len(), None.into());
        let (mut start, mut first_arrival) = (0, 0);
        for &block in &function.layout {
            let data = &function.blocks[block];
            let span = Span { start, end: start + 1 + data.insts.len() as Point };
            let frequency = weigh(data.frequency, function);
            let info = BlockInfo { block, span, frequency, innermost: None.into(), is_frameless: false, first_arrival };
            self.ranks[block.index()] = self.blocks.push(info).into();
            start = span.end;
            first_arrival += data.preds.len() as u32;
        }
        self.end = start;

        refill(&mut self.arrivals, first_arrival as usize, Arrival::default());
        let mut has_loops = false;
        for (rank, info) in &self.blocks {
            for (nth, edge) in function.blocks[info.block].succs.iter().enumerate() {
                let to = self.ranks[edge.to.index()].expect("a successor is in the layout");
                let frequency = weigh(function.blocks[info.block].frequency * edge.probability, function);
                self.arrivals[(self.blocks[to].first_arrival + edge.index) as usize] =
                    Arrival { from: Some(rank), nth: nth as u32, frequency };
                has_loops |= to <= rank;
            }
        }
        if has_loops {
            self.find_loops();
        }
    }

    fn find_loops(&mut self) {
        let mut current: Option<LoopId> = None;
        for rank in self.blocks.keys() {
            let latch = self.arrivals(rank).iter().filter_map(|arrival| arrival.from).max();
            if let Some(last) = latch.filter(|&last| last >= rank) {
                let span = self.blocks[rank].span;
                let found =
                    Loop { header: rank, last, span, parent: current.into(), extra_pressure: [0; 3], peak: [0; 3] };
                current = Some(self.loops.push(found));
            }
            self.blocks[rank].innermost = current.into();
            // A loop stays open until those inside it have closed.
            while let Some(closed) = current.map(|id| &mut self.loops[id]).filter(|open| open.last <= rank) {
                closed.last = rank;
                closed.span.end = self.blocks[rank].span.end;
                current = closed.parent.expand();
            }
        }
    }

    pub fn find_frameless_blocks(&mut self, function: &Function, classes: &[ClassInfo]) {
        let Some(framed) = blocks_with_frame(function, classes) else { return };
        self.blocks.values_mut().for_each(|info| info.is_frameless = true);
        for rank in framed.into_iter().filter_map(|block| self.ranks[block.index()].expand()) {
            self.blocks[rank].is_frameless = false;
        }
    }

    pub fn rank(&self, block: Block) -> Option<Rank> {
        self.ranks.get(block.index())?.expand()
    }

    /// In the order of the block's predecessors.
    pub fn arrivals(&self, rank: Rank) -> &[Arrival] {
        let next = self.blocks.get(Rank::new(rank.index() + 1));
        let end = next.map_or(self.arrivals.len(), |next| next.first_arrival as usize);
        &self.arrivals[self.blocks[rank].first_arrival as usize..end]
    }

    pub fn loop_headed_by(&self, rank: Rank) -> Option<LoopId> {
        self.blocks[rank].innermost.expand().filter(|&id| self.loops[id].header == rank)
    }

    /// Calls must be added in order.
    pub fn add_call(&mut self, point: Point, clobbers: ClobberSet, frequency: f32) {
        let index = self.calls.len() as u32;
        let run = self.calls.last().filter(|last| last.clobbers == clobbers);
        let run_start = run.map_or(index, |last| last.run_start);
        self.calls.push(Call { clobbers, weight_before: self.call_weight, run_start });
        self.call_weight += f64::from(frequency);
        self.calls_until.resize(point as usize, index);
    }

    /// How often a value that lives through `span` meets a call, and the units in which it would not survive.
    #[inline]
    pub fn calls_in(&self, span: Span, extent: Extent, function: &Function) -> Crossing {
        let until = |point: Point| self.calls_until.get(point as usize).map_or(self.calls.len(), |&n| n as usize);
        let (first, mut end) = (until(span.start), until(span.end.saturating_sub(1)));
        let mut crossing = Crossing::default();
        if first >= end {
            return crossing;
        }
        let weight_to_end = self.calls.get(end).map_or(self.call_weight, |call| call.weight_before);
        crossing.weight = (weight_to_end - self.calls[first].weight_before) as f32;
        for _ in 0..CONVENTION_BUDGET {
            let call = &self.calls[end - 1];
            crossing.destroyed |= function.clobbers[call.clobbers].of(extent);
            end = call.run_start as usize;
            if end <= first {
                break;
            }
        }
        crossing
    }
}

/// The calls that something lives across.
#[derive(Clone, Copy, Default)]
pub struct Crossing {
    pub weight: f32,
    pub destroyed: RegSet,
}

impl std::iter::Sum for Crossing {
    fn sum<I: Iterator<Item = Crossing>>(parts: I) -> Crossing {
        parts.fold(Crossing::default(), |all, part| Crossing {
            weight: all.weight + part.weight,
            destroyed: all.destroyed | part.destroyed,
        })
    }
}
