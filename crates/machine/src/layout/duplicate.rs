//! Replaces a jump to a short block by a copy of that block, where the jump runs often enough to be worth the bytes.

use sieve_isa::{Block, Opcode};

use super::{jump_target, plain_successor, probability};
use crate::Function;

const MAX_COMPUTED_TARGETS: usize = 512;

/// The most instructions that are copied to save a jump of this frequency.
fn allowance(frequency: f32) -> usize {
    match frequency {
        ..0.1 => 1,
        ..2.0 => 3,
        _ => 4,
    }
}

/// Returns how many copies it made.
pub fn duplicate_tails(function: &mut Function) -> u64 {
    let mut count = 0;
    for position in 0..function.layout.len() {
        let (block, next) = (function.layout[position], function.layout.get(position + 1).copied());
        let Some(tail) = plain_successor(function, block).filter(|&tail| Some(tail) != next && tail != block) else {
            continue;
        };
        let frequency = function.blocks[block].frequency;
        let needs_jump =
            jump_target(function, tail).is_some() && function.blocks[tail].successors().all(|to| Some(to) != next);
        // With a jump still to come, the copy helps only when its own branch is usually taken.
        let saved = if needs_jump { 1.0 - rarest_exit(function, tail) } else { 1.0 };
        if copied_size(function, tail).is_none_or(|size| size + usize::from(needs_jump) > allowance(frequency * saved))
            || saved < 0.6
        {
            continue;
        }
        function.blocks[block].insts.pop();
        function.append_copy(tail, block);
        function.blocks[tail].frequency = (function.blocks[tail].frequency - frequency).max(0.0);
        count += 1;
    }
    if count > 0 {
        function.remove_unreachable_blocks();
    }
    count
}

fn rarest_exit(function: &Function, block: Block) -> f32 {
    function.blocks[block].successors().take(2).map(|to| probability(function, block, to)).fold(1.0, f32::min)
}

/// The number of real instructions in a block, if it is short and may be copied.
fn copied_size(function: &Function, block: Block) -> Option<usize> {
    let data = &function.blocks[block];
    let is_real = |opcode| !matches!(opcode, Opcode::JUMP | Opcode::UNREACHABLE | Opcode::UNWIND);
    // A copy of a computed `goto` is predicted on its own.
    let is_computed =
        data.succs.len() <= MAX_COMPUTED_TARGETS && data.successors().all(|to| function.blocks[to].is_address_taken);
    let may_copy = data.insts.len() <= 16 && (data.succs.len() <= 2 || is_computed) && function.is_copyable(block);
    may_copy.then(|| data.insts.iter().filter(|inst| is_real(inst.opcode)).count())
}
