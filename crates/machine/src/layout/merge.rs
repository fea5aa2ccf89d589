//! Tail merging: blocks that end alike and go to the same place share one copy of their ending.
//!
//! Blocks are grouped by a hash of their last instructions. The most frequent of a group keeps its code, and the others
//! jump into it. That costs no time when it is the block that would fall into the common successor anyway.

use std::hash::{BuildHasher, Hash, Hasher};

use cranelift_entity::SecondaryMap;
use sieve_isa::{Block, Opcode, Operand, RegOperand, Traits, operands};
use smallvec::smallvec;

use super::{COLD, plain_successor, thread};
use crate::{Edge, Function, Inst};

/// How many instructions before the terminator must match.
const SHORTEST_TAIL: usize = 2;

/// Returns how many blocks lost their tails.
pub fn merge_tails(function: &mut Function) -> u64 {
    let mut keyed = Vec::new();
    for (position, &block) in function.layout.iter().enumerate() {
        let data = &function.blocks[block];
        let successor = plain_successor(function, block);
        let is_exit = data.succs.is_empty() && data.body_len() + 1 == data.insts.len();
        if is_exit || successor.is_some_and(|to| function.blocks[to].preds.len() > 1) {
            let mut hasher = foldhash::fast::FixedState::default().build_hasher();
            for inst in data.insts.iter().rev().take(SHORTEST_TAIL + 1) {
                inst.opcode.hash(&mut hasher);
                function.operands(inst).iter().for_each(|operand| physical(operand).hash(&mut hasher));
            }
            keyed.push((hasher.finish(), position, block));
        }
    }
    keyed.sort_unstable();
    let mut groups: Vec<_> = keyed.chunk_by(|one, other| one.0 == other.0).filter(|group| group.len() > 1).collect();
    if groups.is_empty() {
        return 0;
    }
    groups.sort_unstable_by_key(|group| group[0].1);

    // For each block, its most frequent edge from a block that could fall into it.
    let mut hottest = SecondaryMap::<Block, f32>::new();
    for &block in &function.layout {
        let data = &function.blocks[block];
        for edge in &data.succs {
            let worth = if data.succs.len() == 1 { 1.0 } else { 0.25 };
            hottest[edge.to] = hottest[edge.to].max(worth * data.frequency * edge.probability);
        }
    }
    let mut merger = Merger { followers: SecondaryMap::new(), replaced: SecondaryMap::new(), count: 0 };
    for group in groups {
        let members: Vec<Block> = group.iter().map(|&(.., block)| block).collect();
        merger.merge_group(function, &members, &hottest);
    }
    if merger.count > 0 {
        let old = std::mem::take(&mut function.layout);
        let with_followers = |block: Block| std::iter::once(block).chain(merger.followers[block].iter().rev().copied());
        function.layout = old.into_iter().flat_map(with_followers).collect();
        thread::redirect(function, &merger.replaced);
    }
    merger.count
}

struct Merger {
    /// The blocks that have been split off the end of each block, the last first.
    followers: SecondaryMap<Block, Vec<Block>>,
    /// Landing pads that are the same as another.
    replaced: SecondaryMap<Block, Option<Block>>,
    count: u64,
}

impl Merger {
    fn merge_group(&mut self, function: &mut Function, members: &[Block], hottest: &SecondaryMap<Block, f32>) {
        let frequency = |function: &Function, block: Block| function.blocks[block].frequency;
        let by_frequency =
            |one: &&Block, other: &&Block| frequency(function, **one).total_cmp(&frequency(function, **other));
        let keeper = *members.iter().max_by(by_frequency).expect("a group has members");
        let total: f32 = members.iter().map(|&member| frequency(function, member)).sum();
        let is_free = plain_successor(function, keeper).is_some_and(|to| total >= hottest[to]);

        let mut tails = Vec::new();
        for &member in members.iter().filter(|&&member| member != keeper) {
            let (ours, theirs) = (&function.blocks[keeper], &function.blocks[member]);
            let length = common_tail(function, &ours.insts, &theirs.insts);
            let is_whole = length == theirs.insts.len();
            if is_whole && length == ours.insts.len() && ours.is_landing_pad && theirs.is_landing_pad {
                self.replaced[member] = Some(keeper);
                tails.push((length, member));
            } else if theirs.is_landing_pad && is_whole || ours.is_landing_pad && length == ours.insts.len() {
                continue;
            } else if length > SHORTEST_TAIL || is_whole && length > 1 {
                let is_cheap = theirs.frequency < COLD || function.goal.is_size();
                tails.extend(
                    (is_free || is_cheap || is_whole && length == ours.insts.len()).then_some((length, member)),
                );
            }
        }
        tails.sort_unstable();

        // The keeper is cut from its end backwards. `shared` starts its last `split` instructions.
        let (mut shared, mut split) = (keeper, 0);
        let original = function.blocks[keeper].insts.clone();
        let mut accesses: Vec<_> = original.iter().map(|inst| inst.access).collect();
        for &(length, member) in &tails {
            for (access, theirs) in
                accesses.iter_mut().rev().zip(function.blocks[member].insts.iter().rev()).take(length)
            {
                *access = access.expand().filter(|_| *access == theirs.access).into();
            }
        }
        function.blocks[keeper].insts.iter_mut().zip(accesses).for_each(|(inst, access)| inst.access = access);
        let mut arriving =
            frequency(function, keeper) + tails.iter().map(|tail| frequency(function, tail.1)).sum::<f32>();
        for (length, member) in tails {
            if length > split {
                shared = if length == original.len() && keeper != function.layout[0] {
                    keeper
                } else {
                    self.split(function, keeper, original.len() - length)
                };
                split = length;
                function.blocks[shared].frequency = arriving;
            }
            arriving -= frequency(function, member);
            self.count += 1;
            if self.replaced[member].is_none() {
                let kept = function.blocks[member].insts.len() - length;
                end_with_jump(function, member, kept, shared);
            }
        }
    }

    /// Moves the instructions of a block from `at` on into a new block.
    fn split(&mut self, function: &mut Function, block: Block, at: usize) -> Block {
        let tail = function.new_block();
        function.blocks[tail].insts = function.blocks[block].insts[at..].to_vec();
        function.blocks[tail].succs = function.blocks[block].succs.clone();
        end_with_jump(function, block, at, tail);
        self.followers[block].push(tail);
        tail
    }
}

fn end_with_jump(function: &mut Function, block: Block, kept: usize, to: Block) {
    let jump = function.build(Opcode::JUMP, &operands![to], function.blocks[block].insts[kept].loc);
    let data = &mut function.blocks[block];
    data.insts.splice(kept.., [jump]);
    data.succs = smallvec![Edge { to, index: 0, probability: 1.0 }];
}

/// The operand without the value that it held before allocation.
fn physical(operand: &Operand) -> Operand {
    match *operand {
        Operand::Reg(reg) => Operand::Reg(RegOperand { value: None.into(), ..reg }),
        other => other,
    }
}

/// How many instructions at the ends of two blocks are the same, and can be parted from those before them.
fn common_tail(function: &Function, ours: &[Inst], theirs: &[Inst]) -> usize {
    let is_same = |(one, other): &(&Inst, &Inst)| {
        (one.opcode, one.traits, one.predicate) == (other.opcode, other.traits, other.predicate)
            && function.operands(one).iter().map(physical).eq(function.operands(other).iter().map(physical))
    };
    let mut length = ours.iter().rev().zip(theirs.iter().rev()).take_while(is_same).count();
    let is_glued = |insts: &[Inst], length| insts.iter().rev().nth(length).is_some_and(|inst| inst.has(Traits::GLUED));
    while length > 0 && (is_glued(ours, length) || is_glued(theirs, length)) {
        length -= 1;
    }
    length
}
