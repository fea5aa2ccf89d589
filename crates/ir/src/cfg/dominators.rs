//! The dominator tree, by the algorithm of Lengauer and Tarjan (1979) with path compression.
//!
//! A subtree is an interval of the tree's preorder, which makes a dominance test one comparison. Each node also has a
//! jump pointer (Myers, 1983), which makes the search for a common dominator logarithmic.

use super::{Cfg, Lists, NONE, reset};

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: u32,
    jump: u32,
    depth: u32,
    /// The place in the tree's preorder.
    first: u32,
    /// The nodes of the subtree; 0 if this one is unreachable.
    size: u32,
}

/// The state of one node during the computation. All fields are places in the search's preorder.
#[derive(Clone, Copy, Debug)]
struct Work {
    semi: u32,
    ancestor: u32,
    /// The node with the least `semi` on the path to `ancestor`.
    best: u32,
    dominator: u32,
    bucket: u32,
    next_in_bucket: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Dominators {
    nodes: Vec<TreeNode>,
    children: Lists,
    preorder: Vec<u32>,
    work: Vec<Work>,
    path: Vec<u32>,
}

impl Dominators {
    pub fn compute(&mut self, cfg: &Cfg) {
        self.find_dominators(cfg);
        reset(&mut self.nodes, cfg.node_count(), TreeNode { parent: NONE, jump: NONE, depth: 0, first: NONE, size: 0 });
        for (&node, work) in cfg.preorder.iter().zip(&self.work).skip(1) {
            self.nodes[node as usize].parent = cfg.preorder[work.dominator as usize];
        }
        self.number_tree(cfg);
    }

    fn find_dominators(&mut self, cfg: &Cfg) {
        let count = cfg.preorder.len() as u32;
        self.work.clear();
        let fresh = |n| Work { semi: n, ancestor: NONE, best: n, dominator: 0, bucket: NONE, next_in_bucket: NONE };
        self.work.extend((0..count).map(fresh));
        for node in (1..count).rev() {
            let parent = cfg.search_parent[node as usize];
            let mut semi = parent;
            for &predecessor in cfg.predecessors(cfg.preorder[node as usize]) {
                let from = cfg.preorder_index[predecessor as usize];
                if from != NONE {
                    let best = self.evaluate(from);
                    semi = semi.min(self.work[best as usize].semi);
                }
            }
            let next_in_bucket = std::mem::replace(&mut self.work[semi as usize].bucket, node);
            let work = &mut self.work[node as usize];
            (work.semi, work.ancestor, work.next_in_bucket) = (semi, parent, next_in_bucket);

            let mut waiting = std::mem::replace(&mut self.work[parent as usize].bucket, NONE);
            while waiting != NONE {
                let best = self.evaluate(waiting);
                self.work[waiting as usize].dominator =
                    if self.work[best as usize].semi < parent { best } else { parent };
                waiting = self.work[waiting as usize].next_in_bucket;
            }
        }
        for node in 1..count as usize {
            let Work { dominator, semi, .. } = self.work[node];
            if dominator != semi {
                self.work[node].dominator = self.work[dominator as usize].dominator;
            }
        }
    }

    /// The node with the least semidominator on the path from `node` up to the root of its part of the forest.
    #[inline]
    fn evaluate(&mut self, node: u32) -> u32 {
        let mut top = node;
        while let Some(above) = self.work.get(self.work[top as usize].ancestor as usize)
            && above.ancestor != NONE
        {
            self.path.push(top);
            top = self.work[top as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let Work { best, ancestor, .. } = self.work[top as usize];
            if self.work[best as usize].semi < self.work[self.work[below as usize].best as usize].semi {
                self.work[below as usize].best = best;
            }
            self.work[below as usize].ancestor = ancestor;
            top = below;
        }
        self.work[node as usize].best
    }

    fn number_tree(&mut self, cfg: &Cfg) {
        let order = cfg.reverse_postorder();
        let nodes = &mut self.nodes;
        self.children.group(nodes.len(), order.iter().skip(1).map(|&node| (nodes[node as usize].parent, node)));
        for &node in order.iter().rev() {
            nodes[node as usize].size += 1;
            let TreeNode { parent, size, .. } = nodes[node as usize];
            match nodes.get_mut(parent as usize) {
                Some(parent) => parent.size += size,
                None => (nodes[node as usize].first, nodes[node as usize].jump) = (0, node),
            }
        }
        reset(&mut self.preorder, order.len(), 0);
        for &node in order {
            let TreeNode { jump, depth, first, .. } = nodes[node as usize];
            self.preorder[first as usize] = node;
            let landing = nodes[jump as usize];
            let doubles = depth - landing.depth == landing.depth - nodes[landing.jump as usize].depth;
            let mut next = first + 1;
            for &child in self.children.get(node) {
                let child = &mut nodes[child as usize];
                (child.first, child.depth, child.jump) = (next, depth + 1, if doubles { landing.jump } else { node });
                next += child.size;
            }
        }
    }

    /// The immediate dominator; `None` for the entry and for unreachable nodes.
    #[inline]
    pub fn parent(&self, node: u32) -> Option<u32> {
        Some(self.nodes[node as usize].parent).filter(|&parent| parent != NONE)
    }

    /// The nodes that `node` immediately dominates, in reverse postorder.
    #[inline]
    pub fn children(&self, node: u32) -> &[u32] {
        self.children.get(node)
    }

    /// The distance from the entry in the tree.
    #[inline]
    pub fn depth(&self, node: u32) -> u32 {
        self.nodes[node as usize].depth
    }

    /// The reachable nodes, each followed by all that it dominates.
    #[inline]
    pub fn preorder(&self) -> &[u32] {
        &self.preorder
    }

    /// A node's place in [`Self::preorder`]; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn preorder_index(&self, node: u32) -> u32 {
        self.nodes[node as usize].first
    }

    /// The nodes that a reachable `node` dominates, itself first.
    pub fn subtree(&self, node: u32) -> &[u32] {
        let TreeNode { first, size, .. } = self.nodes[node as usize];
        &self.preorder[first as usize..][..size as usize]
    }

    /// Whether every path to `node` passes through `dominator`. A node dominates itself. False if either is
    /// unreachable.
    #[inline]
    pub fn dominates(&self, dominator: u32, node: u32) -> bool {
        let TreeNode { first, size, .. } = self.nodes[dominator as usize];
        self.nodes[node as usize].first.wrapping_sub(first) < size
    }

    #[inline]
    pub fn strictly_dominates(&self, dominator: u32, node: u32) -> bool {
        dominator != node && self.dominates(dominator, node)
    }

    /// The nearest node that dominates two reachable nodes.
    #[inline]
    pub fn common_dominator(&self, mut node: u32, other: u32) -> u32 {
        while !self.dominates(node, other) {
            let TreeNode { parent, jump, .. } = self.nodes[node as usize];
            node = if self.dominates(jump, other) || jump == node { parent } else { jump };
        }
        node
    }
}
