//! Making, replacing and removing nodes, with the use lists, the blocks' lists and the table of existing nodes kept up.

use cranelift_entity::EntityRef;
use sieve_ir::Loc;
use sieve_isa::Block;
use smallvec::SmallVec;

use crate::graph::{NodeData, Place, Use, UseLink};
use crate::{Cursor, Dag, Flags, Graph, Node, Op, Ty};

/// The distance between the orders of nodes that are appended to a block.
const ORDER_STEP: u64 = 1 << 32;

fn hash(op: Op, ty: Ty, args: &[Node]) -> u32 {
    use std::hash::{Hash, Hasher};
    let mut mixer = Mixer(0);
    op.hash(&mut mixer);
    ty.hash(&mut mixer);
    args.iter().for_each(|arg| mixer.write_u32(arg.as_u32()));
    (mixer.finish() >> 32) as u32
}

/// One multiplication for each field: a node is a handful of small integers.
struct Mixer(u64);

impl std::hash::Hasher for Mixer {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u16(&mut self, word: u16) {
        self.write_u64(word.into());
    }

    fn write_u32(&mut self, word: u32) {
        self.write_u64(word.into());
    }

    fn write_usize(&mut self, word: usize) {
        self.write_u64(word as u64);
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

/// The table takes its bucket from the low bits and its tag from the high ones.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Graph {
    fn link_use(&mut self, link: Use) {
        let place = &mut self.places[self.operands[link.index()]];
        let next = std::mem::replace(&mut place.first_use, link.into());
        place.use_count += 1;
        self.links[link].previous = None.into();
        self.links[link].next = next;
        if let Some(next) = next.expand() {
            self.links[next].previous = link.into();
        }
    }

    fn unlink_use(&mut self, link: Use) {
        let UseLink { previous, next, .. } = self.links[link];
        let place = &mut self.places[self.operands[link.index()]];
        place.use_count -= 1;
        match previous.expand() {
            Some(previous) => self.links[previous].next = next,
            None => place.first_use = next,
        }
        if let Some(next) = next.expand() {
            self.links[next].previous = previous;
        }
    }

    fn attach_operands(&mut self, node: Node, args: &[Node]) {
        self.nodes[node].first = self.operands.len() as u32;
        self.nodes[node].count = args.len() as u32;
        for &arg in args {
            debug_assert!(self.is_live(arg), "{arg} is used after it was replaced or removed");
            self.operands.push(arg);
            let link = self.links.push(UseLink { user: node, previous: None.into(), next: None.into() });
            self.link_use(link);
        }
    }

    fn detach_operands(&mut self, node: Node) {
        let NodeData { first, count, .. } = self.nodes[node];
        (first..first + count).for_each(|link| self.unlink_use(Use::from_u32(link)));
        self.nodes[node].count = 0;
    }

    fn insert_at(&mut self, node: Node, cursor: Cursor) {
        let Cursor { block, before } = cursor;
        let previous = before.map_or(self.last(block), |before| self.previous(before));
        let floor = previous.map_or(0, |previous| self.places[previous].order);
        let room = before.map_or(64 * ORDER_STEP, |before| self.places[before].order - floor);
        let place = &mut self.places[node];
        (place.block, place.previous, place.next) = (block.into(), previous.into(), before.into());
        // Nodes come in runs before one cursor, so most of the room is left for those that follow.
        place.order = floor + (room / 64).max(1);
        *previous.map_or(&mut self.ends[block].first, |previous| &mut self.places[previous].next) = node.into();
        *before.map_or(&mut self.ends[block].last, |before| &mut self.places[before].previous) = node.into();
        if room < 2 {
            self.spread_orders_after(node);
        }
    }

    /// Spaces the following nodes evenly. The more of them it takes, the wider the gaps must be, so that renumbering many
    /// makes room for long (Dietz and Sleator, 1987).
    fn spread_orders_after(&mut self, mut node: Node) {
        let floor = self.places[node].order;
        let (mut count, mut end) = (1, self.next(node));
        let room = |end: Node| self.places[end].order.saturating_sub(floor);
        while let Some(crowded) = end.filter(|&end| room(end) / count < count << 12) {
            (count, end) = (count + 1, self.next(crowded));
        }
        let step = end.map_or(ORDER_STEP, |end| room(end) / count);
        for nth in 1..count {
            node = self.next(node).expect("the nodes were counted");
            self.places[node].order = floor + nth * step;
        }
    }

    fn take_out_of_block(&mut self, node: Node) {
        let Place { block, previous, next, .. } = self.places[node];
        let Some(block) = block.expand() else { return };
        *previous.expand().map_or(&mut self.ends[block].first, |previous| &mut self.places[previous].next) = next;
        *next.expand().map_or(&mut self.ends[block].last, |next| &mut self.places[next].previous) = previous;
    }

    fn push_node(&mut self, op: Op, ty: Ty, args: &[Node], flags: Flags, loc: Loc) -> Node {
        let node = self.nodes.push(NodeData { op, ty, first: 0, count: 0, flags, is_dirty: false, is_stale: false });
        let (block, previous, next, first_use) = (None.into(), None.into(), None.into(), None.into());
        self.places.push(Place { block, previous, next, first_use, use_count: 0, loc, order: 0 });
        self.facts.push(Default::default());
        self.attach_operands(node, args);
        node
    }

    fn find_existing(&self, hash: u32, op: Op, ty: Ty, args: &[Node], other_than: Option<Node>) -> Option<Node> {
        let matches = |&(node, known): &(Node, u32)| {
            known == hash
                && self.op(node) == op
                && self.ty(node) == ty
                && self.args(node) == args
                && Some(node) != other_than
        };
        self.existing.find(spread(hash), matches).map(|&(node, _)| node)
    }

    /// Of equal nodes in different blocks only the latest is kept, so that a lookup never wades through them.
    fn remember(&mut self, node: Node, hash: u32, instead_of: Option<Node>) {
        match instead_of.and_then(|old| self.existing.find_mut(spread(hash), |&entry| entry == (old, hash))) {
            Some(entry) => entry.0 = node,
            None => drop(self.existing.insert_unique(spread(hash), (node, hash), |&(_, hash)| spread(hash))),
        }
    }

    /// Asks the combiner to look at the node again.
    #[inline]
    pub fn touch(&mut self, node: Node) {
        if !std::mem::replace(&mut self.nodes[node].is_dirty, true) {
            self.dirtied.push(node);
        }
    }

    /// Moves the nodes that were touched since the last call to `list`, newest first.
    pub fn drain_touched(&mut self, list: &mut Vec<Node>) {
        list.extend(self.dirtied.drain(..).rev());
    }

    /// Whether the node was touched since the last call for it.
    pub fn take_touch(&mut self, node: Node) -> bool {
        std::mem::take(&mut self.nodes[node].is_dirty)
    }

    /// Whether the node's operation or operands have changed since it was last merged with its equals.
    pub fn is_stale(&self, node: Node) -> bool {
        self.nodes[node].is_stale
    }

    fn note_change(&mut self, node: Node) {
        self.nodes[node].is_stale = true;
        self.facts[node.index()].take();
        self.touch(node);
    }

    /// Changes one operand. The node's value must stay the same, or its users must not care. The old operand is left
    /// for the combiner to remove.
    pub fn set_arg(&mut self, node: Node, index: usize, new: Node) {
        let link = Use::new(self.nodes[node].first as usize + index);
        let old = self.operands[link.index()];
        self.unlink_use(link);
        self.operands[link.index()] = new;
        self.link_use(link);
        self.note_change(node);
        self.touch(old);
    }

    /// Gives a node new operands, as [`Graph::set_arg`] does one.
    pub fn set_args(&mut self, node: Node, args: &[Node]) {
        (0..self.args(node).len()).for_each(|index| self.touch(self.arg(node, index)));
        self.detach_operands(node);
        self.attach_operands(node, args);
        self.note_change(node);
    }

    /// Changes the operation in place, for all users at once and at the same point in the chain. The new value must be
    /// one that the old operation allowed.
    pub fn refine(&mut self, node: Node, op: Op) {
        self.nodes[node].op = op;
        self.note_change(node);
        let mut link = self.places[node].first_use;
        while let Some(UseLink { user, next, .. }) = link.expand().map(|link| self.links[link]) {
            self.note_change(user);
            link = next;
        }
    }

    pub fn set_flags(&mut self, node: Node, flags: Flags) {
        self.nodes[node].flags = flags;
    }

    /// Moves every user of `old` to `new` and takes `old` out of the graph. Its operands stay, even if unused.
    pub fn substitute(&mut self, old: Node, new: Node) {
        debug_assert!(old != new && self.is_live(new));
        self.detach_operands(old);
        while let Some(link) = self.places[old].first_use.expand() {
            self.unlink_use(link);
            self.operands[link.index()] = new;
            self.link_use(link);
            self.note_change(self.links[link].user);
        }
        self.take_out_of_block(old);
        self.nodes[old].op = Op::Replaced(new);
    }

    /// Takes a node out of the graph. Any users that it still has must be taken out too. Its operands stay.
    pub fn erase(&mut self, node: Node) {
        self.detach_operands(node);
        self.take_out_of_block(node);
        self.nodes[node].op = Op::Dead;
    }

    /// Whether nothing needs the node.
    pub fn is_unused(&self, node: Node) -> bool {
        self.use_count(node) == 0 && !self.has(node, Flags::EFFECT) && self.is_live(node) && !self.op(node).is_leaf()
    }

    /// Removes those of the nodes that nothing needs, and then their operands likewise.
    pub(crate) fn remove_unused(&mut self, nodes: &[Node]) {
        let mut pending = SmallVec::<[Node; 16]>::from_slice(nodes);
        while let Some(node) = pending.pop() {
            if self.is_unused(node) {
                pending.extend_from_slice(self.args(node));
                self.erase(node);
            } else if let Some(user) = self.only_user(node).filter(|_| self.is_live(node) && !self.op(node).is_leaf()) {
                // Many rules ask for an operand with one use.
                self.touch(user);
            }
        }
    }
}

impl Dag<'_> {
    /// The node with exactly this operation and these operands, at the cursor: an existing one if that can serve.
    pub(crate) fn intern(&mut self, op: Op, ty: Ty, args: &[Node], flags: Flags) -> Node {
        let flags = flags | op.ordering_flags();
        if flags.contains(Flags::PINNED) {
            return self.place_new(op, ty, args, flags);
        }
        let hash = hash(op, ty, args);
        let twin = self.find_existing(hash, op, ty, args, None);
        if let Some(twin) = twin.filter(|&twin| self.make_available(twin)) {
            self.graph.nodes[twin].flags &= flags;
            return twin;
        }
        let node = if op.is_leaf() {
            self.graph.push_node(op, ty, &[], flags, Loc::default())
        } else {
            self.place_new(op, ty, args, flags)
        };
        self.graph.remember(node, hash, twin);
        if let (Some(twin), false) = (twin, self.knows_dominators) {
            self.graph.twins.push((node, twin));
        }
        node
    }

    fn place_new(&mut self, op: Op, ty: Ty, args: &[Node], flags: Flags) -> Node {
        let node = self.graph.push_node(op, ty, args, flags, self.loc);
        self.graph.insert_at(node, self.cursor);
        self.graph.touch(node);
        node
    }

    /// A phi at the start of `block`. It has no operands until [`Graph::set_args`] gives it them.
    pub fn phi(&mut self, block: Block, ty: Ty) -> Node {
        let node = self.graph.push_node(Op::Phi, ty, &[], Flags::empty(), self.loc);
        let before = self.first(block);
        self.graph.insert_at(node, Cursor { block, before });
        self.graph.touch(node);
        node
    }

    /// Whether a node made at the cursor may use `node`.
    pub fn is_available(&self, node: Node) -> bool {
        match self.block(node) {
            None => true,
            Some(home) if home == self.cursor.block => {
                self.cursor.before.is_none_or(|before| self.precedes(node, before))
            }
            Some(home) => self.knows_dominators && self.dominates(home, self.cursor.block),
        }
    }

    /// Whether a node made just before `user` may use `node`.
    pub fn is_available_at(&self, node: Node, user: Node) -> bool {
        match (self.block(node), self.block(user)) {
            (Some(home), Some(block)) if home == block => self.precedes(node, user),
            (Some(home), Some(block)) => self.dominates(home, block),
            (home, _) => home.is_none(),
        }
    }

    /// Moves a pure node up to the cursor if that is needed, and possible without leaving its users behind.
    fn make_available(&mut self, node: Node) -> bool {
        if self.is_available(node) || Some(node) == self.cursor.before {
            return true;
        }
        let is_later_here = self.block(node) == Some(self.cursor.block);
        if is_later_here {
            self.move_to_cursor(node);
        }
        is_later_here
    }

    /// The caller sees to it that the node's operands are available at the cursor, and that its users come after.
    pub fn move_to_cursor(&mut self, node: Node) {
        if Some(node) != self.cursor.before {
            self.graph.take_out_of_block(node);
            self.graph.insert_at(node, self.cursor);
        }
    }

    /// An existing pure node that a node made at the cursor could use.
    pub fn find(&self, op: Op, ty: Ty, args: &[Node]) -> Option<Node> {
        self.find_existing(hash(op, ty, args), op, ty, args, None).filter(|&node| self.is_available(node))
    }

    /// Moves every user of `old` to `new`, and removes `old` and whatever only it needed. A pinned node's replacement
    /// is made with the cursor at the old one, so that it takes over its place in the chain.
    pub fn replace(&mut self, old: Node, new: Node) {
        self.step_past(old);
        let args = self.arg_list(old);
        self.graph.substitute(old, new);
        self.graph.remove_unused(&args);
    }

    /// Removes a node that has no users, and whatever only it needed.
    pub fn remove(&mut self, node: Node) {
        self.step_past(node);
        let args = self.arg_list(node);
        self.graph.erase(node);
        self.graph.remove_unused(&args);
    }

    fn step_past(&mut self, node: Node) {
        if self.cursor.before == Some(node) {
            self.cursor.before = self.next(node);
        }
    }

    /// If the node's operands changed so that it now equals another, merges the two. Returns whether `node` is gone.
    pub fn merge_with_equal(&mut self, node: Node) -> bool {
        let NodeData { op, ty, is_stale, .. } = self.nodes[node];
        self.graph.nodes[node].is_stale = false;
        if !is_stale || op == Op::Phi || self.is_pinned(node) {
            return false;
        }
        let hash = hash(op, ty, self.args(node));
        let twin = self.find_existing(hash, op, ty, self.args(node), Some(node)).filter(|&twin| !self.is_pinned(twin));
        if twin.is_some_and(|twin| self.merge_if_dominated(node, twin)) {
            return true;
        }
        self.graph.remember(node, hash, twin);
        if let Some(twin) = twin.filter(|&twin| self.block(twin) == self.block(node)) {
            self.merge_if_dominated(twin, node);
        }
        false
    }

    pub(crate) fn merge_if_dominated(&mut self, node: Node, twin: Node) -> bool {
        let can_merge = self.is_available_at(twin, node);
        if can_merge {
            self.graph.nodes[twin].flags = self.flags(twin) & self.flags(node);
            self.replace(node, twin);
        }
        can_merge
    }
}
