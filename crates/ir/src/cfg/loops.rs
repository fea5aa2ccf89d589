//! Natural loops and how they nest.
//!
//! A loop is a header with the nodes that reach one of its back edges, which come from nodes that it dominates. A cycle
//! with several entries is no loop; [`Loops::is_reducible`] tells whether there is one.
//!
//! Loops are found from the inside out, and a finished loop is stepped over through a union-find, so each edge is seen
//! once however deep the nest. They are numbered in preorder, so containment is one comparison.

use cranelift_entity::entity_impl;

use super::{Cfg, Dominators, Lists, NONE, reset};

/// A loop's id is below those of the loops in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

#[derive(Clone, Copy, Debug, Default)]
struct LoopData {
    header: u32,
    parent: u32,
    depth: u32,
    /// This loop and all the loops in it.
    size: u32,
}

/// A loop in the order of discovery.
#[derive(Clone, Copy, Debug)]
struct Found {
    data: LoopData,
    /// An enclosing loop, or itself if none is known yet.
    outer: u32,
    id: u32,
    next_child_id: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Loops {
    loops: Vec<LoopData>,
    innermost: Vec<u32>,
    members: Lists,
    irreducible: bool,
    found: Vec<Found>,
    pending: Vec<u32>,
}

impl Loops {
    pub fn compute(&mut self, cfg: &Cfg, dominators: &Dominators) {
        reset(&mut self.innermost, cfg.node_count(), NONE);
        self.found.clear();
        self.irreducible = false;
        for &header in cfg.reverse_postorder().iter().rev() {
            for &from in cfg.predecessors(header) {
                if dominators.dominates(header, from) {
                    self.pending.push(from);
                } else if cfg.is_reachable(from) && cfg.rpo_index(from) > cfg.rpo_index(header) {
                    self.irreducible = true;
                }
            }
            if !self.pending.is_empty() {
                self.collect(cfg, header);
            }
        }
        self.number(cfg);
    }

    /// Walks backwards from the latches in `pending` to the header.
    fn collect(&mut self, cfg: &Cfg, header: u32) {
        let this = self.found.len() as u32;
        let data = LoopData { header, parent: NONE, depth: 1, size: 1 };
        self.found.push(Found { data, outer: this, id: 0, next_child_id: 0 });
        self.innermost[header as usize] = this;
        while let Some(mut node) = self.pending.pop() {
            if self.innermost[node as usize] == NONE {
                self.innermost[node as usize] = this;
            } else {
                let inner = self.outermost_found(self.innermost[node as usize]);
                if inner == this {
                    continue;
                }
                let inner = &mut self.found[inner as usize];
                (inner.outer, inner.data.parent, node) = (this, this, inner.data.header);
                self.found[this as usize].data.size += inner.data.size;
            }
            self.pending.extend(cfg.predecessors(node).iter().filter(|&&from| cfg.is_reachable(from)));
        }
    }

    fn outermost_found(&mut self, mut index: u32) -> u32 {
        while self.found[index as usize].outer != index {
            let above = self.found[self.found[index as usize].outer as usize].outer;
            self.found[index as usize].outer = above;
            index = above;
        }
        index
    }

    fn number(&mut self, cfg: &Cfg) {
        reset(&mut self.loops, self.found.len(), LoopData::default());
        if self.found.is_empty() {
            return;
        }
        let mut next_root_id = 0;
        for index in (0..self.found.len()).rev() {
            let mut data = self.found[index].data;
            let next_id = match self.found.get_mut(data.parent as usize) {
                Some(parent) => {
                    (data.parent, data.depth) = (parent.id, self.loops[parent.id as usize].depth + 1);
                    &mut parent.next_child_id
                }
                None => &mut next_root_id,
            };
            let id = std::mem::replace(next_id, *next_id + data.size);
            (self.found[index].id, self.found[index].next_child_id) = (id, id + 1);
            self.loops[id as usize] = data;
        }
        for innermost in self.innermost.iter_mut().filter(|innermost| **innermost != NONE) {
            *innermost = self.found[*innermost as usize].id;
        }
        let members = cfg.reverse_postorder().iter().map(|&node| (self.innermost[node as usize], node));
        self.members.group(self.loops.len(), members.filter(|&(owner, _)| owner != NONE));
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.loops.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.loops.is_empty()
    }

    /// Whether every cycle is a loop.
    pub fn is_reducible(&self) -> bool {
        !self.irreducible
    }

    /// Every loop, each before those in it.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Loop> + use<> {
        (0..self.loops.len() as u32).map(Loop)
    }

    /// The innermost loop that holds `node`.
    #[inline]
    pub fn loop_of(&self, node: u32) -> Option<Loop> {
        Some(self.innermost[node as usize]).filter(|&id| id != NONE).map(Loop)
    }

    /// How many loops hold `node`.
    #[inline]
    pub fn depth_of(&self, node: u32) -> u32 {
        self.loop_of(node).map_or(0, |id| self.depth(id))
    }

    #[inline]
    pub fn is_header(&self, node: u32) -> bool {
        self.loop_of(node).is_some_and(|id| self.header(id) == node)
    }

    #[inline]
    pub fn header(&self, id: Loop) -> u32 {
        self.loops[id.0 as usize].header
    }

    #[inline]
    pub fn parent(&self, id: Loop) -> Option<Loop> {
        Some(self.loops[id.0 as usize].parent).filter(|&parent| parent != NONE).map(Loop)
    }

    /// 1 for an outermost loop.
    #[inline]
    pub fn depth(&self, id: Loop) -> u32 {
        self.loops[id.0 as usize].depth
    }

    #[inline]
    pub fn is_innermost(&self, id: Loop) -> bool {
        self.loops[id.0 as usize].size == 1
    }

    /// Whether `inner` is `outer` or is nested in it.
    #[inline]
    pub fn encloses(&self, outer: Loop, inner: Loop) -> bool {
        inner.0.wrapping_sub(outer.0) < self.loops[outer.0 as usize].size
    }

    #[inline]
    pub fn contains(&self, id: Loop, node: u32) -> bool {
        self.loop_of(node).is_some_and(|inner| self.encloses(id, inner))
    }

    /// The nodes of the loop that are in no inner loop, in reverse postorder, so the header is first.
    #[inline]
    pub fn own_nodes(&self, id: Loop) -> &[u32] {
        self.members.get(id.0)
    }

    /// All the nodes of the loop: its own, then those of each inner loop.
    pub fn nodes(&self, id: Loop) -> &[u32] {
        let (starts, end) = (&self.members.starts, id.0 + self.loops[id.0 as usize].size);
        &self.members.items[starts[id.0 as usize] as usize..starts[end as usize] as usize]
    }

    /// The sources of the back edges.
    pub fn latches(&self, cfg: &Cfg, id: Loop) -> impl Iterator<Item = u32> {
        cfg.predecessors(self.header(id)).iter().copied().filter(move |&from| self.contains(id, from))
    }

    /// The sources of the edges into the loop.
    pub fn entries(&self, cfg: &Cfg, id: Loop) -> impl Iterator<Item = u32> {
        let predecessors = cfg.predecessors(self.header(id)).iter().copied();
        predecessors.filter(move |&from| cfg.is_reachable(from) && !self.contains(id, from))
    }

    /// The edges that leave the loop, as source and target.
    pub fn exits(&self, cfg: &Cfg, id: Loop) -> impl Iterator<Item = (u32, u32)> {
        let edges = self.nodes(id).iter().flat_map(|&from| cfg.successors(from).iter().map(move |&to| (from, to)));
        edges.filter(move |&(_, to)| !self.contains(id, to))
    }
}
