//! Predecessors, dominators and loops, for any graph whose nodes are dense `u32` indices.
//!
//! Each analysis is a value whose `compute` can be called again, keeping its buffers. None recurses, and each takes
//! close to linear time. Nodes that the entry does not reach are in no order, tree or loop.
//!
//! ```text
//! cfg.compute(&graph);
//! dominators.compute(&cfg);
//! loops.compute(&cfg, &dominators);
//! ```

mod dominators;
mod loops;

pub use dominators::Dominators;
pub use loops::{Loop, Loops};

/// The absence of a node.
const NONE: u32 = u32::MAX;

pub trait Graph {
    /// Every node is below this.
    fn node_count(&self) -> usize;

    fn entry(&self) -> u32 {
        0
    }

    /// One for each edge, so a node may be given twice.
    fn successors(&self, node: u32) -> impl Iterator<Item = u32>;
}

/// Makes `table` hold `len` copies of `value`.
fn reset<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}

/// A list of nodes for each node, in one array.
#[derive(Clone, Debug, Default)]
struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    #[inline]
    fn get(&self, node: u32) -> &[u32] {
        &self.items[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    /// Groups `(owner, item)` pairs by owner, keeping their order.
    fn group(&mut self, owners: usize, pairs: impl Iterator<Item = (u32, u32)> + Clone) {
        // Counts go two places up, so that filling the lists moves each start down into its own place.
        reset(&mut self.starts, owners + 2, 0);
        pairs.clone().for_each(|(owner, _)| self.starts[owner as usize + 2] += 1);
        for index in 2..owners + 2 {
            self.starts[index] += self.starts[index - 1];
        }
        reset(&mut self.items, self.starts[owners + 1] as usize, 0);
        pairs.for_each(|(owner, item)| {
            let next = &mut self.starts[owner as usize + 1];
            self.items[*next as usize] = item;
            *next += 1;
        });
    }
}

/// A graph's edges in both directions, and its depth-first orders.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    successors: Lists,
    predecessors: Lists,
    reverse_postorder: Vec<u32>,
    rpo_index: Vec<u32>,
    preorder: Vec<u32>,
    preorder_index: Vec<u32>,
    /// For each entry of `preorder`, the place there of its parent in the search.
    search_parent: Vec<u32>,
    stack: Vec<(u32, u32)>,
}

impl Cfg {
    pub fn compute(&mut self, graph: &impl Graph) {
        let count = graph.node_count();
        let successors = &mut self.successors;
        reset(&mut successors.starts, 1, 0);
        successors.items.clear();
        for node in 0..count as u32 {
            successors.items.extend(graph.successors(node));
            successors.starts.push(successors.items.len() as u32);
        }
        let edges = (0..count as u32).flat_map(|from| self.successors.get(from).iter().map(move |&to| (to, from)));
        self.predecessors.group(count, edges);
        self.search(count, graph.entry());
    }

    /// Successors are searched last to first, so that the reverse postorder has them first to last.
    fn search(&mut self, count: usize, entry: u32) {
        reset(&mut self.preorder_index, count, NONE);
        reset(&mut self.rpo_index, count, NONE);
        self.preorder.clear();
        self.search_parent.clear();
        self.reverse_postorder.clear();
        if count > 0 {
            self.enter(entry, 0);
        }
        while let Some((node, left)) = self.stack.last_mut() {
            let node = *node;
            if *left == 0 {
                self.reverse_postorder.push(node);
                self.stack.pop();
                continue;
            }
            *left -= 1;
            let next = self.successors.get(node)[*left as usize];
            if self.preorder_index[next as usize] == NONE {
                self.enter(next, self.preorder_index[node as usize]);
            }
        }
        self.reverse_postorder.reverse();
        for (index, &node) in self.reverse_postorder.iter().enumerate() {
            self.rpo_index[node as usize] = index as u32;
        }
    }

    fn enter(&mut self, node: u32, parent: u32) {
        self.preorder_index[node as usize] = self.preorder.len() as u32;
        self.preorder.push(node);
        self.search_parent.push(parent);
        self.stack.push((node, self.successors.get(node).len() as u32));
    }

    #[inline]
    pub fn node_count(&self) -> usize {
        self.rpo_index.len()
    }

    #[inline]
    pub fn successors(&self, node: u32) -> &[u32] {
        self.successors.get(node)
    }

    /// One for each edge, in increasing order, unreachable nodes included.
    #[inline]
    pub fn predecessors(&self, node: u32) -> &[u32] {
        self.predecessors.get(node)
    }

    /// The reachable nodes, each before its successors except along edges that close a cycle.
    #[inline]
    pub fn reverse_postorder(&self) -> &[u32] {
        &self.reverse_postorder
    }

    /// A node's place in [`Self::reverse_postorder`]; `u32::MAX` if it is unreachable.
    #[inline]
    pub fn rpo_index(&self, node: u32) -> u32 {
        self.rpo_index[node as usize]
    }

    #[inline]
    pub fn is_reachable(&self, node: u32) -> bool {
        self.rpo_index(node) != NONE
    }
}
