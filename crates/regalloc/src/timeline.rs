//! Sets of register units along the points of a function, in trees that answer for every register at once.

use sieve_isa::RegSet;

use crate::order::{Point, Span};
use crate::refill;

/// Units marked at single points. The leaves are the second half of the array, and node `n` is the union of nodes
/// `2n` and `2n + 1`.
#[derive(Default)]
pub struct Marks {
    nodes: Vec<RegSet>,
}

/// Visits the nodes that make up `span`, in a tree with this many leaves.
#[inline]
fn for_nodes(leaves: usize, span: Span, mut visit: impl FnMut(usize)) {
    let (mut low, mut high) = (leaves + span.start as usize, leaves + span.end as usize);
    while low < high {
        if low % 2 == 1 {
            visit(low);
        }
        if high % 2 == 1 {
            visit(high - 1);
        }
        (low, high) = (low.div_ceil(2), high / 2);
    }
}

impl Marks {
    pub fn reset(&mut self, points: Point) {
        refill(&mut self.nodes, 2 * points as usize, RegSet::EMPTY);
    }

    pub fn mark(&mut self, point: Point, units: RegSet) {
        let mut node = self.nodes.len() / 2 + point as usize;
        while node > 0 && !(units - self.nodes[node]).is_empty() {
            self.nodes[node] |= units;
            node /= 2;
        }
    }

    #[inline]
    pub fn during(&self, span: Span) -> RegSet {
        let mut units = RegSet::EMPTY;
        for_nodes(self.nodes.len() / 2, span, |node| units |= self.nodes[node]);
        units
    }
}

/// Units reserved through spans. Two spans overlap exactly when one holds the start of the other.
#[derive(Default)]
pub struct Reservations {
    starts: Marks,
    /// The units reserved at every leaf below each node.
    covers: Vec<RegSet>,
}

impl Reservations {
    pub fn reset(&mut self, points: Point) {
        self.starts.reset(points);
        refill(&mut self.covers, 2 * points as usize, RegSet::EMPTY);
    }

    pub fn reserve(&mut self, spans: &[Span], units: RegSet) {
        for &span in spans {
            self.starts.mark(span.start, units);
            for_nodes(self.covers.len() / 2, span, |node| self.covers[node] |= units);
        }
    }

    pub fn during(&self, spans: &[Span]) -> RegSet {
        let mut units = RegSet::EMPTY;
        for &span in spans {
            units |= self.starts.during(span);
            let mut node = self.covers.len() / 2 + span.start as usize;
            while node > 0 {
                units |= self.covers[node];
                node /= 2;
            }
        }
        units
    }
}

#[cfg(test)]
mod tests {
    use sieve_isa::PhysReg;

    use super::*;

    #[test]
    fn reservations_meet_exactly_the_spans_that_overlap() {
        let points = 11;
        let spans = || (0..points).flat_map(|start| (start + 1..=points).map(move |end| Span { start, end }));
        let mut timeline = Reservations::default();
        for reserved in spans() {
            timeline.reset(points);
            timeline.reserve(&[reserved], RegSet::of(PhysReg(70)));
            for asked in spans() {
                let overlap = asked.start < reserved.end && reserved.start < asked.end;
                assert_eq!(timeline.during(&[asked]).contains(PhysReg(70)), overlap, "{reserved:?} {asked:?}");
            }
        }
    }
}
