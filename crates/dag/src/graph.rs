//! The storage of the DAG, and the questions that can be asked of it.
//!
//! Every node but a leaf has a home block and a place in that block's list, after its operands. The pinned nodes of a
//! list are the block's chain. A pure node keeps the place where the program computed it, which is a good schedule for
//! register pressure; whether it is hoisted or sunk is decided after selection, when it is known what needs a register.

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, PrimaryMap, SecondaryMap, entity_impl};
use hashbrown::{HashMap, HashTable};
use sieve_ir::Loc;
use sieve_isa::Block;
use smallvec::SmallVec;

use crate::known::Facts;
use crate::{Binding, BindingData, Flags, Op, ShuffleMask, Ty};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "n");

/// One operand of one node.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Use(u32);
entity_impl!(Use, "use");

pub type Nodes = SmallVec<[Node; 4]>;

/// A shuffle's choice for a lane whose value does not matter.
pub const ANY_LANE: i32 = -1;

/// What a node computes.
#[derive(Clone, Copy)]
pub(crate) struct NodeData {
    pub op: Op,
    pub ty: Ty,
    pub first: u32,
    pub count: u32,
    pub flags: Flags,
    /// It is new or has changed since the combiner last saw it.
    pub is_dirty: bool,
    /// Its operands have changed since it was entered in the table of existing nodes.
    pub is_stale: bool,
}

/// Where a node is, and who uses it.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub block: PackedOption<Block>,
    pub previous: PackedOption<Node>,
    pub next: PackedOption<Node>,
    pub first_use: PackedOption<Use>,
    pub use_count: u32,
    pub loc: Loc,
    /// Increases along the block's list.
    pub order: u64,
}

const _: () = assert!(size_of::<NodeData>() == 32 && size_of::<Place>() == 32);

#[derive(Clone, Copy)]
pub(crate) struct UseLink {
    pub user: Node,
    pub previous: PackedOption<Use>,
    pub next: PackedOption<Use>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct BlockEnds {
    pub first: PackedOption<Node>,
    pub last: PackedOption<Node>,
}

/// It is cleared and reused from one function to the next.
#[derive(Default)]
pub struct Graph {
    pub(crate) nodes: PrimaryMap<Node, NodeData>,
    pub(crate) places: PrimaryMap<Node, Place>,
    pub(crate) facts: Vec<std::cell::Cell<Facts>>,
    pub(crate) operands: Vec<Node>,
    pub(crate) links: PrimaryMap<Use, UseLink>,
    pub(crate) ends: SecondaryMap<Block, BlockEnds>,
    /// Pure nodes with their hashes. An entry may be out of date, so a match is always checked against the node.
    pub(crate) existing: HashTable<(Node, u32)>,
    /// Nodes made before dominators were known, each with an equal node in another block.
    pub(crate) twins: Vec<(Node, Node)>,
    /// The nodes that became dirty, oldest first.
    pub(crate) dirtied: Vec<Node>,
    pub(crate) shuffles: PrimaryMap<ShuffleMask, Box<[i32]>>,
    pub(crate) shuffle_ids: HashMap<Box<[i32]>, ShuffleMask>,
    /// The node of each of the function's debug values. It is no use, and may be gone.
    pub debug_nodes: Vec<Option<Node>>,
    pub(crate) bindings: PrimaryMap<Binding, BindingData>,
}

impl Graph {
    pub(crate) fn clear(&mut self) {
        // Clearing a table takes time in proportion to its capacity, which one large function must not set for all.
        if self.existing.capacity() > 8 * self.existing.len().max(512) {
            self.existing = HashTable::with_capacity(1024);
        }
        self.existing.clear();
        self.nodes.clear();
        self.places.clear();
        self.facts.clear();
        self.operands.clear();
        self.links.clear();
        self.ends.clear();
        self.twins.clear();
        self.dirtied.clear();
        self.shuffles.clear();
        self.shuffle_ids.clear();
        self.bindings.clear();
        self.debug_nodes.clear();
    }

    /// One more than the highest index of a node, for side tables.
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn op(&self, node: Node) -> Op {
        self.nodes[node].op
    }

    #[inline]
    pub fn ty(&self, node: Node) -> Ty {
        self.nodes[node].ty
    }

    #[inline]
    pub fn flags(&self, node: Node) -> Flags {
        self.nodes[node].flags
    }

    /// Whether the node has all of these flags.
    #[inline]
    pub fn has(&self, node: Node, flags: Flags) -> bool {
        self.flags(node).contains(flags)
    }

    #[inline]
    pub fn is_pinned(&self, node: Node) -> bool {
        self.has(node, Flags::PINNED)
    }

    #[inline]
    pub fn args(&self, node: Node) -> &[Node] {
        let data = &self.nodes[node];
        &self.operands[data.first as usize..][..data.count as usize]
    }

    #[inline]
    pub fn arg(&self, node: Node, index: usize) -> Node {
        self.args(node)[index]
    }

    /// The first `N` operands: `let [a, b] = dag.operands(node)`.
    #[inline]
    pub fn operands<const N: usize>(&self, node: Node) -> [Node; N] {
        *self.args(node).first_chunk().expect("the operation has that many operands")
    }

    /// A copy of the operands, to hold while making nodes.
    pub fn arg_list(&self, node: Node) -> Nodes {
        Nodes::from_slice(self.args(node))
    }

    /// The type of the first operand, or [`Ty::NONE`].
    #[inline]
    pub fn operand_ty(&self, node: Node) -> Ty {
        self.args(node).first().map_or(Ty::NONE, |&first| self.ty(first))
    }

    pub fn loc(&self, node: Node) -> Loc {
        self.places[node].loc
    }

    /// None for a leaf.
    #[inline]
    pub fn block(&self, node: Node) -> Option<Block> {
        self.places[node].block.expand()
    }

    /// Whether the node has been neither replaced nor removed.
    #[inline]
    pub fn is_live(&self, node: Node) -> bool {
        !matches!(self.op(node), Op::Replaced(_) | Op::Dead)
    }

    /// The node that now stands for `node`.
    #[inline]
    pub fn resolve(&self, mut node: Node) -> Node {
        while let Op::Replaced(new) = self.op(node) {
            node = new;
        }
        node
    }

    #[inline]
    pub fn use_count(&self, node: Node) -> u32 {
        self.places[node].use_count
    }

    #[inline]
    pub fn has_one_use(&self, node: Node) -> bool {
        self.use_count(node) == 1
    }

    /// Each user, with the index of the operand that is `node`. A leaf may have very many: bound any search.
    pub fn uses(&self, node: Node) -> impl Iterator<Item = (Node, usize)> + '_ {
        std::iter::successors(self.places[node].first_use.expand(), |&link| self.links[link].next.expand()).map(
            |link| {
                let user = self.links[link].user;
                (user, link.index() - self.nodes[user].first as usize)
            },
        )
    }

    /// Each user, once for each use.
    pub fn users(&self, node: Node) -> impl Iterator<Item = Node> + '_ {
        self.uses(node).map(|(user, _)| user)
    }

    pub fn only_user(&self, node: Node) -> Option<Node> {
        self.users(node).next().filter(|_| self.has_one_use(node))
    }

    /// The node that picks this result of `tuple`, if the result is used.
    pub fn find_proj(&self, tuple: Node, index: usize) -> Option<Node> {
        self.users(tuple).find(|&user| self.op(user) == Op::Proj(index as u16))
    }

    pub fn first(&self, block: Block) -> Option<Node> {
        self.ends[block].first.expand()
    }

    pub fn last(&self, block: Block) -> Option<Node> {
        self.ends[block].last.expand()
    }

    pub fn terminator(&self, block: Block) -> Node {
        self.last(block).expect("a finished block has a terminator")
    }

    #[inline]
    pub fn next(&self, node: Node) -> Option<Node> {
        self.places[node].next.expand()
    }

    #[inline]
    pub fn previous(&self, node: Node) -> Option<Node> {
        self.places[node].previous.expand()
    }

    /// The nodes of a block in order: phis first, the terminator last.
    pub fn nodes_in(&self, block: Block) -> impl Iterator<Item = Node> + '_ {
        std::iter::successors(self.first(block), |&node| self.next(node))
    }

    pub fn phis(&self, block: Block) -> impl Iterator<Item = Node> + '_ {
        self.nodes_in(block).take_while(|&node| self.op(node) == Op::Phi)
    }

    /// The pinned nodes among the `budget` nodes before `node` in its block, nearest first.
    pub fn chain_before(&self, node: Node, budget: usize) -> impl Iterator<Item = Node> + '_ {
        std::iter::successors(self.previous(node), |&node| self.previous(node))
            .take(budget)
            .filter(|&node| self.is_pinned(node))
    }

    /// Whether `one` comes before `other`, both being in the same block.
    #[inline]
    pub fn precedes(&self, one: Node, other: Node) -> bool {
        self.places[one].order < self.places[other].order
    }

    /// For each lane of the result, an index into both operands end to end, or [`ANY_LANE`].
    pub fn shuffle_lanes(&self, mask: ShuffleMask) -> &[i32] {
        &self.shuffles[mask]
    }

    pub fn binding(&self, binding: Binding) -> &BindingData {
        &self.bindings[binding]
    }
}
