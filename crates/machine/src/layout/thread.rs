//! Sends branches and jump tables straight past blocks that hold only a jump, and drops what nothing reaches.

use cranelift_entity::SecondaryMap;
use sieve_isa::{Block, Operand, Traits};

use super::{is_conditional_branch, plain_successor};
use crate::Function;

pub fn skip_empty_blocks(function: &mut Function) {
    let forward = final_destinations(function);
    if forward.values().any(Option::is_some) {
        redirect(function, &forward);
    }
}

/// For each block that can be skipped, the first block after it that cannot.
fn final_destinations(function: &Function) -> SecondaryMap<Block, Option<Block>> {
    let skip = |block: Block| {
        let data = &function.blocks[block];
        let may_go =
            data.insts.len() == 1 && !data.is_address_taken && !data.is_landing_pad && block != function.layout[0];
        if may_go { plain_successor(function, block) } else { None }
    };
    let mut forward = SecondaryMap::<Block, Option<Block>>::new();
    let mut path = Vec::new();
    for &start in &function.layout {
        let mut block = start;
        // A block on the path points at itself, so that a ring of empty blocks ends the search and keeps one of them.
        while let Some(next) = skip(block).filter(|_| forward[block].is_none()) {
            forward[block] = Some(block);
            path.push(block);
            block = next;
        }
        let end = forward[block].unwrap_or(block);
        path.drain(..).for_each(|skipped| forward[skipped] = Some(end));
    }
    forward
}

/// Replaces each block that has an entry in `forward`, wherever it is a successor.
pub fn redirect(function: &mut Function, forward: &SecondaryMap<Block, Option<Block>>) {
    let resolve = |block: &mut Block| *block = forward[*block].unwrap_or(*block);
    function.jump_tables.values_mut().flat_map(|table| &mut table.targets).for_each(resolve);
    let mut edge_to = SecondaryMap::<Block, Option<(Block, usize)>>::new();
    for &block in &function.layout {
        let data = &mut function.blocks[block];
        if data.successors().all(|to| forward[to].is_none()) {
            continue;
        }
        for inst in &data.insts[data.body_len()..] {
            for operand in &mut function.operand_pool[inst.operand_range()] {
                if let Operand::Block(to) = operand {
                    resolve(to);
                }
            }
        }
        for mut edge in std::mem::take(&mut data.succs) {
            resolve(&mut edge.to);
            match edge_to[edge.to] {
                Some((from, nth)) if from == block => data.succs[nth].probability += edge.probability,
                _ => {
                    edge_to[edge.to] = Some((block, data.succs.len()));
                    data.succs.push(edge);
                }
            }
        }
        // A branch that goes where the jump after it goes decides nothing.
        while let [.., branch, jump] = data.insts[..] {
            let operands = &function.operand_pool[branch.operand_range()];
            let has_effect =
                branch.has(Traits::SIDE_EFFECTS) || operands.iter().filter_map(Operand::as_reg).any(|reg| reg.is_def());
            let target = operands.iter().find_map(Operand::as_block);
            let otherwise = function.operand_pool[jump.operand_range()].iter().find_map(Operand::as_block);
            if !is_conditional_branch(&branch) || has_effect || target.is_none() || target != otherwise {
                break;
            }
            data.insts.remove(data.insts.len() - 2);
        }
    }
    function.remove_unreachable_blocks();
}
