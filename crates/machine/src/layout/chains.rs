//! The order of the blocks: edges become fall-throughs in order of what that saves (Pettis and Hansen, 1990).
//!
//! The edge that would close a ring is the cheapest of its loop, so loops come out rotated, with a conditional branch at
//! the bottom. The chains keep their original order, except that cold ones go last.

use std::cmp::Reverse;

use sieve_isa::Block;

use super::{COLD, is_conditional_branch, jump_target};
use crate::Function;

/// What a taken branch costs beyond its instruction, in instructions.
const TAKEN: f32 = 0.3;
/// Neighbours in the original order win ties, which keeps the arms of a diamond between its ends.
const NEIGHBOUR_BONUS: f32 = 1.1;

/// A block by its position in the original layout.
#[derive(Clone, Copy)]
struct Link {
    next: Option<usize>,
    has_previous: bool,
    /// For either end of a chain, the other.
    other_end: usize,
}

pub fn order_blocks(function: &mut Function) {
    let positions = function.positions();
    let mut edges = Vec::with_capacity(2 * function.layout.len());
    for (from, &block) in function.layout.iter().enumerate() {
        savings(
            function,
            block,
            |to| positions[to] as usize <= from,
            |to, saving| {
                let to = positions[to] as usize;
                let saving = if to == from + 1 { NEIGHBOUR_BONUS * saving } else { saving };
                edges.push((Reverse(saving.max(0.0).to_bits()), from, to));
            },
        );
    }
    edges.sort_unstable();

    let count = function.layout.len();
    let mut links: Vec<Link> = (0..count).map(|own| Link { next: None, has_previous: false, other_end: own }).collect();
    for (_, from, to) in edges {
        if links[from].next.is_none() && !links[to].has_previous && to != 0 && links[from].other_end != to {
            let (head, tail) = (links[from].other_end, links[to].other_end);
            (links[from].next, links[to].has_previous) = (Some(to), true);
            (links[head].other_end, links[tail].other_end) = (tail, head);
        }
    }

    let chain = |head: usize| std::iter::successors(Some(head), |&position| links[position].next);
    let is_cold = |position: usize| function.blocks[function.layout[position]].frequency < COLD && position != 0;
    let mut heads: Vec<usize> = (0..count).filter(|&position| !links[position].has_previous).collect();
    heads.sort_by_cached_key(|&head| (!function.goal.is_size() && chain(head).all(is_cold), chain(head).min()));
    function.layout = heads.into_iter().flat_map(chain).map(|position| function.layout[position]).collect();
}

/// Reports each successor that `block` could fall into, with the instructions that this would save.
fn savings(function: &Function, block: Block, is_backward: impl Fn(Block) -> bool, mut report: impl FnMut(Block, f32)) {
    let data = &function.blocks[block];
    let Some(otherwise) = jump_target(function, block) else { return };
    let frequency = |to: Block| {
        let frequency = data.frequency * super::probability(function, block, to);
        if function.goal.is_size() { frequency.sqrt().sqrt() } else { frequency }
    };
    // A branch that defines a register closes a hardware loop, and has no inverse.
    let branch = data.insts.iter().rev().nth(1).filter(|inst| is_conditional_branch(inst));
    let branch = branch.filter(|inst| function.registers(inst).all(|reg| !reg.is_def()));
    let Some(taken) = branch.and_then(|inst| function.branch_target(inst)) else {
        return report(otherwise, (1.0 + TAKEN) * frequency(otherwise));
    };
    // If neither successor follows, a jump runs on the rarer path.
    let jump = frequency(taken).min(frequency(otherwise));
    let is_join = |to: Block| function.blocks[to].preds.len() > 1;
    for (to, other) in [(taken, otherwise), (otherwise, taken)] {
        if is_backward(to) {
            // That would only move the loop's taken branch, and add a jump on entry.
            continue;
        }
        let other_will_do = is_join(to) && !is_join(other);
        report(to, TAKEN * frequency(to) + if other_will_do { 0.0 } else { jump });
    }
}
