//! Coalescing: values that would save a copy by sharing a register, and never live at once, form a *web*.
//!
//! Nothing is renamed. A web only shares a home register, and its values of one class share a stack slot.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use sieve_isa::VReg;

use crate::order::Span;
use crate::values::Affinity;
use crate::{Analysis, refill};

/// No web grows beyond this many spans, which bounds the cost of each merge.
const MOST_SPANS: usize = 600;

/// The spans of a web of several values.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Merged(u32);
entity_impl!(Merged);

/// Disjoint sets of values, each known by one of them.
#[derive(Default)]
struct Partition(Vec<VReg>);

impl Partition {
    fn reset(&mut self, len: usize) {
        self.0.clear();
        self.0.extend((0..len).map(VReg::new));
    }

    fn find(&mut self, mut value: VReg) -> VReg {
        while self.0[value.index()] != value {
            let grandparent = self.0[self.0[value.index()].index()];
            self.0[value.index()] = grandparent;
            value = grandparent;
        }
        value
    }

    fn join(&mut self, one: VReg, other: VReg) {
        let (one, other) = (self.find(one), self.find(other));
        self.0[other.index()] = one;
    }

    /// Afterwards each of `values` points straight at its leader.
    fn flatten(&mut self, values: impl Iterator<Item = VReg>) {
        for value in values {
            self.0[value.index()] = self.find(value);
        }
    }
}

#[derive(Default)]
pub struct Webs {
    registers: Partition,
    slots: Partition,
    merged_of: Vec<PackedOption<Merged>>,
    merged: PrimaryMap<Merged, Vec<Span>>,
    spare: Vec<Vec<Span>>,
    /// For each leader, the value outside the web that it has most reason to share a register with.
    partners: Vec<PackedOption<VReg>>,
    by_weight: Vec<Affinity>,
}

impl Webs {
    /// The value that stands for the web of `value`.
    #[inline]
    pub fn leader(&self, value: VReg) -> VReg {
        self.registers.0[value.index()]
    }

    /// The value that stands for those which share a stack slot with `value`.
    #[inline]
    pub fn slot_leader(&self, value: VReg) -> VReg {
        self.slots.0[value.index()]
    }

    #[inline]
    pub fn is_merged(&self, leader: VReg) -> bool {
        self.merged_of[leader.index()].is_some()
    }

    #[inline]
    pub fn partner(&self, leader: VReg) -> Option<VReg> {
        self.partners[leader.index()].expand()
    }

    pub fn spans<'a>(&'a self, leader: VReg, analysis: &'a Analysis) -> &'a [Span] {
        self.merged_of[leader.index()].expand().map_or_else(|| analysis.liveness.spans(leader), |id| &self.merged[id])
    }

    pub fn compute(&mut self, analysis: &Analysis, coalesces: bool) {
        let values = &analysis.values;
        self.registers.reset(values.len());
        self.slots.reset(values.len());
        refill(&mut self.merged_of, values.len(), None.into());
        refill(&mut self.partners, values.len(), None.into());
        self.spare.extend(self.merged.values_mut().map(std::mem::take).filter(|spans| spans.capacity() > 0));
        self.merged.clear();
        if !coalesces {
            return;
        }
        let mut affinities = std::mem::take(&mut self.by_weight);
        affinities.clear();
        affinities.extend(&values.affinities);
        affinities.sort_by_key(|pair| std::cmp::Reverse(pair.weight.to_bits()));
        for &Affinity { result, source, .. } in &affinities {
            if self.merge(result, source, analysis) && values[result].class == values[source].class {
                self.slots.join(result, source);
            }
        }
        for partition in [&mut self.registers, &mut self.slots] {
            partition.flatten(affinities.iter().flat_map(|pair| [pair.result, pair.source]));
        }
        for pair in affinities.iter().rev() {
            let (result, source) = (self.leader(pair.result), self.leader(pair.source));
            if result != source {
                self.partners[result.index()] = source.into();
                self.partners[source.index()] = result.into();
            }
        }
        self.by_weight = affinities;
    }

    /// Puts two values in one web if they can be, and says whether they are.
    fn merge(&mut self, one: VReg, other: VReg, analysis: &Analysis) -> bool {
        let (one, other) = (self.registers.find(one), self.registers.find(other));
        if one == other {
            return true;
        }
        if analysis.values[one].width != analysis.values[other].width {
            return false;
        }
        let mut union = self.spare.pop().unwrap_or_default();
        let (ours, theirs) = (self.spans(one, analysis), self.spans(other, analysis));
        if ours.len() + theirs.len() > MOST_SPANS || !unite(ours, theirs, &mut union) {
            self.spare.push(union);
            return false;
        }
        for leader in [one, other] {
            let old = self.merged_of[leader.index()].take();
            self.spare.extend(old.map(|id| std::mem::take(&mut self.merged[id])));
        }
        self.merged_of[one.index()] = self.merged.push(union).into();
        self.registers.join(one, other);
        true
    }
}

/// Merges two sorted lists into `union`, unless they overlap.
fn unite<'a>(mut ours: &'a [Span], mut theirs: &'a [Span], union: &mut Vec<Span>) -> bool {
    union.clear();
    loop {
        if ours.first().is_none_or(|next| theirs.first().is_some_and(|other| other.start < next.start)) {
            std::mem::swap(&mut ours, &mut theirs);
        }
        let Some(&next) = ours.split_off_first() else { return true };
        match union.last_mut() {
            Some(last) if next.start < last.end => return false,
            Some(last) if next.start == last.end => last.end = next.end,
            _ => union.push(next),
        }
    }
}
