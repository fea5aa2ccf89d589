//! Global value numbering: an instruction that an equal one dominates is replaced by it.

use hashbrown::HashMap;
use sieve_ir::{Callee, Detail, Effects, Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use crate::alias::Aliases;
use crate::editor::Editor;
use crate::simplify::simplified;

#[derive(PartialEq, Eq, Hash)]
struct Expression {
    opcode: Opcode,
    ty: Type,
    detail: Detail,
    callee: Option<Callee>,
    indices: SmallVec<[u32; 2]>,
    operands: SmallVec<[Value; 4]>,
}

fn expression(editor: &Editor, inst: Inst) -> Option<Expression> {
    let (data, mut operands) = (editor.body[inst], editor.operands(inst));
    let mut expression = Expression {
        opcode: data.opcode,
        ty: data.ty,
        detail: Detail::None,
        callee: None,
        indices: SmallVec::new(),
        operands: SmallVec::new(),
    };
    match (data.opcode, data.detail) {
        (Opcode::Phi | Opcode::Load | Opcode::Alloca, _) => return None,
        _ if editor.has_effect(inst) => return None,
        (_, Detail::Call(_)) => {
            // An attribute such as `range` could make one call poison where the other is not.
            let call = editor.body.call(inst).filter(|call| call.result_attrs == sieve_ir::Attrs::NONE)?;
            let is_plain = editor.body.arg_attrs(inst).iter().all(|&attrs| attrs == sieve_ir::Attrs::NONE)
                && editor.body.attachments(inst).is_empty();
            editor.body.intrinsic(inst).filter(|intrinsic| intrinsic.effects() == Effects::Pure && is_plain)?;
            expression.callee = Some(call.callee);
        }
        (_, Detail::Indices(_)) => expression.indices = editor.body.indices(inst).into(),
        (_, detail) => expression.detail = detail,
    }
    if data.opcode.is_commutative() {
        operands.sort_unstable();
    }
    Some(Expression { operands, ..expression })
}

pub fn run(editor: &mut Editor, forwards_loads: bool) {
    let aliases = forwards_loads.then(|| Aliases::new(editor));
    // In the dominator tree's preorder, an instruction that does not dominate this one dominates no later one either.
    let blocks = editor.dominators.preorder().iter().map(|&block| sieve_ir::Block::from_u32(block));
    let order: Vec<Inst> = blocks.flat_map(|block| editor.body.insts(block)).collect();
    let mut known: HashMap<Expression, Inst> = HashMap::new();
    for inst in order {
        if !editor.is_placed(inst)
            || aliases.as_ref().is_some_and(|aliases| crate::loads::forward(editor, aliases, inst).is_some())
        {
            continue;
        }
        if let Some(value) = simplified(editor, inst) {
            editor.replace(inst, value);
        } else if let Some(expression) = expression(editor, inst) {
            let leader = known.entry(expression).or_insert(inst);
            let blocks = editor.body.block_of(*leader).zip(editor.body.block_of(inst));
            if *leader != inst
                && blocks.is_some_and(|(home, block)| editor.dominators.dominates(home.as_u32(), block.as_u32()))
            {
                editor.body[*leader].flags = editor.body[*leader].flags & editor.body[inst].flags;
                editor.replace(inst, (*leader).into());
                (editor.count)("merge_equal_values");
            } else {
                *leader = inst;
            }
        }
    }
}
