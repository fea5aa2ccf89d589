//! Removes the instructions on which no effect depends, including phis that only feed each other.

use cranelift_entity::EntitySet;
use sieve_ir::Inst;

use crate::editor::Editor;

pub fn run(editor: &mut Editor) {
    let (mut pending, others): (Vec<Inst>, Vec<Inst>) =
        editor.body.all_insts().partition(|&inst| editor.has_effect(inst));
    let mut needed = EntitySet::new();
    while let Some(inst) = pending.pop() {
        pending.extend(
            editor.operands(inst).iter().filter_map(|value| value.as_inst()).filter(|&operand| needed.insert(operand)),
        );
    }
    for inst in others.into_iter().filter(|&inst| !needed.contains(inst)) {
        editor.body.remove(inst);
        (editor.count)("drop_dead_code");
    }
}
