//! The spans in which each value lives, and the pressure in each loop.
//!
//! Values that leave their block are solved 64 at a time, in the order of their definitions, with one word for each
//! block. A batch touches only the blocks that its values span, and only changes from block to block are recorded, so
//! neither many blocks nor many values cost their product.

use std::collections::BinaryHeap;
use std::ops::Range;

use cranelift_entity::EntityRef;
use sieve_isa::{Block, VReg};
use sieve_machine::Function;

use crate::order::{Loop, LoopId, Order, Point, Rank, Span};
use crate::values::{Kind, Values};
use crate::{Analysis, refill};

/// A value with more spans than this is taken to live through its remaining holes.
const MOST_SPANS: usize = 512;
/// A block that runs less often than this, for each run of its loop's header, adds nothing to the loop's pressure.
const USUAL_PATH: f32 = 0.45;

/// For one batch and one block, a bit for each value.
#[derive(Clone, Copy, Default)]
struct Flow {
    defined: u64,
    used: u64,
    live_in: u64,
    live_out: u64,
}

/// Values of one batch that live through a loop.
struct Invariants {
    of: LoopId,
    batch: u32,
    bits: u64,
}

#[derive(Default)]
pub struct Liveness {
    ranges: Vec<Range<u32>>,
    spans: Vec<Span>,
    globals: Vec<VReg>,
    invariants: Vec<Invariants>,
    flows: Vec<Flow>,
    worklist: BinaryHeap<Rank>,
    batch_spans: Vec<Vec<Span>>,
    pressure: Vec<[i32; 3]>,
}

fn bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

impl Liveness {
    /// In order, and apart from each other. An undefined value has none.
    #[inline]
    pub fn spans(&self, value: VReg) -> &[Span] {
        let range = &self.ranges[value.index()];
        &self.spans[range.start as usize..range.end as usize]
    }

    /// The spans that end after `point`.
    #[inline]
    pub fn spans_from(&self, value: VReg, point: Point) -> &[Span] {
        let spans = self.spans(value);
        &spans[spans.partition_point(|span| span.end <= point)..]
    }

    /// Where the value next stops being live, if it is live at `point`.
    #[inline]
    pub fn live_until(&self, value: VReg, point: Point) -> Option<Point> {
        self.spans_from(value, point).first().filter(|span| span.start <= point).map(|span| span.end)
    }

    /// The values that are defined before a loop and live in it, the latest first.
    pub fn invariants(&self, id: LoopId) -> impl Iterator<Item = VReg> {
        let end = self.invariants.partition_point(|entry| entry.of.index() <= id.index());
        let entries = self.invariants[..end].iter().rev().take_while(move |entry| entry.of == id);
        entries.flat_map(|entry| bits(entry.bits).map(|bit| self.globals[entry.batch as usize * 64 + bit]))
    }

    pub fn compute(&mut self, function: &Function, order: &mut Order, values: &Values) {
        refill(&mut self.ranges, function.classes.len(), 0..0);
        self.spans.clear();
        self.globals.clear();
        self.invariants.clear();
        for &value in &values.defined {
            let info = &values[value];
            match values.uses(value).last() {
                _ if info.kind == Kind::Undefined => {}
                Some(last) if last.rank != info.def_rank => self.globals.push(value),
                last => {
                    let index = self.spans.len() as u32;
                    self.ranges[value.index()] = index..index + 1;
                    self.spans.push(Span { start: info.def, end: last.map_or(info.def + 1, |last| last.point) });
                }
            }
        }
        refill(&mut self.flows, order.blocks.len(), Flow::default());
        self.batch_spans.resize_with(64, Vec::new);
        for batch in 0..self.globals.len().div_ceil(64) {
            let members = batch * 64..self.globals.len().min(batch * 64 + 64);
            let ranks = self.solve(order, values, members.clone());
            self.record(order, values, members, ranks);
        }
        if !order.loops.is_empty() {
            self.invariants.sort_unstable_by_key(|entry| (entry.of.index(), entry.batch));
            self.measure_loops(order, values);
        }
    }

    /// Fills in the flows of a batch, and returns the blocks that it touched.
    fn solve(&mut self, order: &Order, values: &Values, members: Range<usize>) -> Range<usize> {
        let mut touched = values[self.globals[members.start]].def_rank.index()..0;
        for (bit, &value) in self.globals[members].iter().enumerate() {
            let def_rank = values[value].def_rank;
            self.flows[def_rank.index()].defined |= 1 << bit;
            for found in values.uses(value).iter().filter(|found| found.rank != def_rank) {
                let flow = &mut self.flows[found.rank.index()];
                if flow.used == 0 {
                    self.worklist.push(found.rank);
                }
                flow.used |= 1 << bit;
            }
        }
        while let Some(rank) = self.worklist.pop() {
            touched = touched.start.min(rank.index())..touched.end.max(rank.index() + 1);
            let flow = &mut self.flows[rank.index()];
            let live_in = (flow.used | flow.live_out) & !flow.defined;
            if live_in == flow.live_in {
                continue;
            }
            flow.live_in = live_in;
            for pred in order.arrivals(rank).iter().filter_map(|arrival| arrival.from) {
                let live_out = &mut self.flows[pred.index()].live_out;
                if live_in & !*live_out != 0 {
                    *live_out |= live_in;
                    self.worklist.push(pred);
                }
            }
        }
        touched
    }

    /// Turns the flows of a batch into spans, and clears them.
    fn record(&mut self, order: &Order, values: &Values, members: Range<usize>, ranks: Range<usize>) {
        let batch = (members.start / 64) as u32;
        let members = &self.globals[members];
        // The values whose last span is still open, and those whose span will never close again.
        let (mut open, mut saturated) = (0u64, 0u64);
        let mut end = 0;
        for rank in ranks.map(Rank::new) {
            let flow = std::mem::take(&mut self.flows[rank.index()]);
            let block = order.blocks[rank].span;
            end = block.end;
            if let Some(of) = order.loop_headed_by(rank).filter(|_| flow.live_in != 0) {
                self.invariants.push(Invariants { of, batch, bits: flow.live_in });
            }
            let present = flow.live_in | flow.defined | saturated;
            for bit in bits(open & !present) {
                close(&mut self.batch_spans[bit], block.start);
            }
            for bit in bits(present & !open) {
                let start = if flow.live_in >> bit & 1 != 0 { block.start } else { values[members[bit]].def };
                let spans = &mut self.batch_spans[bit];
                match spans.last_mut() {
                    Some(last) if last.end == start => {}
                    _ => spans.push(Span { start, end: start }),
                }
                saturated |= u64::from(spans.len() >= MOST_SPANS) << bit;
            }
            open = present & (flow.live_out | saturated);
            for bit in bits(present & !open) {
                let uses = values.uses(members[bit]);
                let last = uses[..uses.partition_point(|found| found.rank <= rank)].last();
                close(&mut self.batch_spans[bit], last.map_or(block.end, |last| last.point));
            }
        }
        for bit in bits(open) {
            close(&mut self.batch_spans[bit], end);
        }
        for (value, spans) in members.iter().zip(&mut self.batch_spans) {
            let first = self.spans.len() as u32;
            self.spans.append(spans);
            self.ranges[value.index()] = first..self.spans.len() as u32;
        }
    }

    fn measure_loops(&mut self, order: &mut Order, values: &Values) {
        refill(&mut self.pressure, order.end as usize + 1, [0; 3]);
        for &value in &values.defined {
            let (bank, width) = (values[value].bank as usize, i32::from(values[value].width));
            let range = &self.ranges[value.index()];
            for span in &self.spans[range.start as usize..range.end as usize] {
                self.pressure[span.start as usize][bank] += width;
                self.pressure[span.end as usize][bank] -= width;
            }
        }
        let mut level = [0; 3];
        for entry in &mut self.pressure {
            level = std::array::from_fn(|bank| level[bank] + entry[bank]);
            *entry = level;
        }
        // Backwards, so that a loop has its peak by the time its header hands it to the loop around it.
        for (rank, info) in order.blocks.iter().rev() {
            let Some(id) = info.innermost.expand() else { continue };
            let is_usual = |around: &Loop| info.frequency >= USUAL_PATH * order.blocks[around.header].frequency;
            let around = &mut order.loops[id];
            if is_usual(around) {
                (info.span.start..info.span.end)
                    .rev()
                    .for_each(|point| raise(around, self.pressure[point as usize], point));
            }
            if around.header == rank {
                let (peak, end, at_header) =
                    (around.extra_pressure, around.span.end, self.pressure[info.span.start as usize]);
                around.extra_pressure = std::array::from_fn(|bank| peak[bank] - at_header[bank]);
                if let Some(parent) = around.parent.expand().filter(|&parent| is_usual(&order.loops[parent])) {
                    raise(&mut order.loops[parent], peak, end);
                }
            }
        }
    }
}

fn raise(around: &mut Loop, pressure: [i32; 3], point: Point) {
    for (bank, level) in pressure.into_iter().enumerate() {
        if level >= around.extra_pressure[bank] {
            (around.extra_pressure[bank], around.peak[bank]) = (level, point);
        }
    }
}

fn close(spans: &mut [Span], end: Point) {
    spans.last_mut().expect("an open span").end = end;
}

impl Analysis {
    /// Whether a value is live after the phis of a block. For a block that the allocator made, it may be.
    pub fn is_live_in(&self, value: VReg, block: Block) -> bool {
        let Some(rank) = self.order.rank(block) else { return true };
        self.liveness.live_until(value, self.order.blocks[rank].span.start).is_some()
    }
}
