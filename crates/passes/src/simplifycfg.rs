//! Resolves constant branches, removes unreachable blocks, and joins a block to its only predecessor.

use sieve_ir::{AttachmentKind, Block, Inst, InstData, Opcode};

use crate::editor::Editor;

pub fn run(editor: &mut Editor) {
    for block in editor.body.blocks().to_vec() {
        resolve_branch(editor, block);
    }
    editor.analyse_control();
    remove_unreachable(editor);
    editor.analyse_control();
    for block in editor.cfg.reverse_postorder().to_vec() {
        while join_successor(editor, Block::from_u32(block)).is_some() {}
    }
    let is_empty: Vec<bool> = (0..editor.body.block_bound())
        .map(|block| editor.body.first_inst(Block::from_u32(block as u32)).is_none())
        .collect();
    editor.body.retain_blocks(|block| !is_empty[block.as_u32() as usize]);
}

/// Takes one edge from `pred` out of the phis of `block`.
fn forget_edge(editor: &mut Editor, pred: Block, block: Block) {
    for phi in editor.body.phis(block).collect::<Vec<Inst>>() {
        if let Some(index) = editor.body.targets(phi).iter().rposition(|&from| from == pred) {
            editor.body.remove_incoming(phi, index);
        }
    }
}

fn resolve_branch(editor: &mut Editor, block: Block) -> Option<()> {
    let branch = editor.body.terminator(block);
    let (operands, mut targets) = (editor.operands(branch), editor.body.targets(branch).to_vec());
    let taken = match (editor.body[branch].opcode, editor.body.as_int(*operands.first()?)) {
        (Opcode::Br | Opcode::Switch, _) if targets.iter().all(|&target| target == targets[0]) => 0,
        (Opcode::Br, Some(condition)) => usize::from(condition.is_zero()),
        (Opcode::Switch, Some(_)) => operands.iter().rposition(|&key| key == operands[0])?,
        _ => return None,
    };
    let target = targets.swap_remove(taken);
    targets.into_iter().for_each(|dropped| forget_edge(editor, block, dropped));
    let (detail, hints) = (editor.body.make_targets(&[target]), editor.body.attachment(branch, AttachmentKind::Loop));
    editor.body.replace(branch, InstData::new(Opcode::Br, sieve_ir::Type::VOID).with_detail(detail), &[]);
    hints.into_iter().for_each(|hints| editor.body.set_attachment(branch, AttachmentKind::Loop, hints));
    (editor.count)("resolve_branch");
    Some(())
}

/// An unreachable block whose address is taken stays, with nothing in it but `unreachable`.
fn remove_unreachable(editor: &mut Editor) {
    for block in editor.body.blocks().to_vec() {
        if !editor.cfg.is_reachable(block.as_u32()) {
            editor.body.successors(block).to_vec().into_iter().for_each(|next| forget_edge(editor, block, next));
            editor.body.insts(block).collect::<Vec<Inst>>().into_iter().for_each(|inst| editor.body.unlink(inst));
            if editor.body[block].address_taken {
                let end = editor.body.create(InstData::new(Opcode::Unreachable, sieve_ir::Type::VOID), &[]);
                editor.body.append(block, end);
            }
            (editor.count)("drop_unreachable_block");
        }
    }
}

/// Moves the instructions of the block's only successor into it, and leaves that one empty.
fn join_successor(editor: &mut Editor, block: Block) -> Option<()> {
    let jump = editor.body.last_inst(block).filter(|&jump| editor.body[jump].opcode == Opcode::Br)?;
    let &[next] = editor.body.targets(jump) else { return None };
    (next != block && editor.cfg.predecessors(next.as_u32()).len() == 1 && !editor.body[next].address_taken)
        .then_some(())?;
    for phi in editor.body.phis(next).collect::<Vec<Inst>>() {
        editor.substitute(phi, editor.operand(phi, 0));
    }
    while let Some(inst) = editor.body.first_inst(next) {
        editor.body.unlink(inst);
        editor.body.append(block, inst);
    }
    editor.body.remove(jump);
    let mut successors = editor.body.successors(block).to_vec();
    successors.dedup();
    for phi in successors.into_iter().flat_map(|after| editor.body.phis(after)).collect::<Vec<Inst>>() {
        editor.body.targets_mut(phi).iter_mut().filter(|from| **from == next).for_each(|from| *from = block);
    }
    (editor.count)("join_blocks");
    Some(())
}
