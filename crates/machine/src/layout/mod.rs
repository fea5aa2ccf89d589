//! Block layout: the order of the blocks, and the branches between them.
//!
//! It takes allocated code in which every block names all its successors. Afterwards a block falls into the next unless
//! it ends in a barrier, no `JUMP` is left, and the flags may be live across an edge.

mod chains;
mod duplicate;
mod merge;
mod thread;

use sieve_isa::{Block, Opcode, Traits};

use crate::{Context, Function, Goal, Target};

/// A block that runs less often than this, for each call of the function, is laid out for size and out of the way.
const COLD: f32 = 0.02;

pub fn lay_out_blocks(function: &mut Function, target: &dyn Target, context: &mut Context) {
    if function.layout.len() > 1 {
        thread::skip_empty_blocks(function);
        if function.goal.optimises() {
            let merged = merge::merge_tails(function);
            context.monitor.add("layout.tails-merged", merged);
            if merged > 0 {
                thread::skip_empty_blocks(function);
            }
            chains::order_blocks(function);
        }
        if function.goal == Goal::Speed {
            context.monitor.add("layout.tails-duplicated", duplicate::duplicate_tails(function));
        }
    }
    for position in 0..function.layout.len() {
        finish_branches(function, target, function.layout[position], function.layout.get(position + 1).copied());
    }
    if function.goal == Goal::Speed {
        align_loops(function, target.loop_alignment(function));
    }
    context.monitor.finished_on("layout", function);
}

/// Where the final `JUMP` of a block goes.
fn jump_target(function: &Function, block: Block) -> Option<Block> {
    function.branch_target(function.blocks[block].insts.last().filter(|inst| inst.opcode == Opcode::JUMP)?)
}

/// The block's only successor, if a `JUMP` to it is the only terminator.
fn plain_successor(function: &Function, block: Block) -> Option<Block> {
    let data = &function.blocks[block];
    jump_target(function, block).filter(|_| data.succs.len() == 1 && data.body_len() + 1 == data.insts.len())
}

fn probability(function: &Function, from: Block, to: Block) -> f32 {
    function.blocks[from].succs.iter().find(|edge| edge.to == to).map_or(0.0, |edge| edge.probability)
}

/// Drops the final `JUMP` or makes it the target's own, inverting the branch before it if that is better.
fn finish_branches(function: &mut Function, target: &dyn Target, block: Block, next: Option<Block>) {
    let Some(mut otherwise) = jump_target(function, block) else { return };
    let insts = &mut function.blocks[block].insts;
    let jump = insts.pop().expect("the block ends in a jump");
    let branch = insts.last().copied().filter(is_conditional_branch);
    if let Some(branch) = branch.filter(|_| Some(otherwise) != next)
        && let Some(taken) = function.branch_target(&branch)
        && (Some(taken) == next || probability(function, block, otherwise) > probability(function, block, taken))
        && let Some(inverted) = target.inverted(function, &branch, otherwise)
    {
        *function.blocks[block].insts.last_mut().expect("the branch") = inverted;
        otherwise = taken;
    }
    if Some(otherwise) != next {
        let jump = target.jump(function, otherwise, jump.loc);
        function.blocks[block].insts.push(jump);
    }
}

fn is_conditional_branch(inst: &crate::Inst) -> bool {
    inst.has(Traits::TERMINATOR)
        && !inst.has(Traits::CALL | Traits::BARRIER | Traits::RETURN)
        && !inst.opcode.is_shared()
}

/// Aligns the hot blocks that a backward branch enters far more often than the block before does.
fn align_loops(function: &mut Function, align_log2: u8) {
    if align_log2 == 0 || function.layout.len() < 2 {
        return;
    }
    let positions = function.positions();
    for position in 1..function.layout.len() {
        let (before, block) = (function.layout[position - 1], function.layout[position]);
        let data = &function.blocks[block];
        let arriving = |pred: Block| function.blocks[pred].frequency * probability(function, pred, block);
        let backward = data.preds.iter().filter(|&&pred| positions[pred] >= positions[block]);
        let falls_in = function.blocks[before].insts.last().is_none_or(|last| !last.has(Traits::BARRIER));
        if data.frequency >= 2.0
            && backward.map(|&pred| arriving(pred)).sum::<f32>() >= 0.5 * data.frequency
            && (!falls_in || arriving(before) <= 0.2 * data.frequency)
        {
            function.blocks[block].align_log2 = align_log2.max(data.align_log2);
        }
    }
}
