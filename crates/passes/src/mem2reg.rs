//! Turns the `alloca`s that are only loaded and stored into SSA values (Cytron et al., 1991).

use cranelift_entity::SecondaryMap;
use hashbrown::{HashMap, HashSet};
use sieve_ir::{Block, DebugRecord, Detail, Inst, Intrinsic, Opcode, RecordKind, Type, Value};

use crate::editor::Editor;

struct Variable {
    alloca: Inst,
    ty: Type,
    /// The blocks that store to it.
    blocks: Vec<Block>,
    declarations: Vec<DebugRecord>,
    /// Its values along the path from the root of the dominator tree, each with the block that sets it.
    values: Vec<(Block, Value)>,
}

pub fn run(editor: &mut Editor) {
    let mut variables = promotable(editor);
    let index: HashMap<Value, usize> =
        variables.iter().enumerate().map(|(index, variable)| (variable.alloca.into(), index)).collect();
    for inst in editor.body.all_insts() {
        let records = editor.body.records_before(inst).map(|record| editor.body.record(record));
        for record in records.filter(|record| record.kind == RecordKind::Declare) {
            editor
                .body
                .debug_values(record.values)
                .iter()
                .filter_map(|value| index.get(value))
                .for_each(|&at| variables[at].declarations.push(*record));
        }
    }
    let phis = place_phis(editor, &variables);
    let mut inputs: HashMap<(Inst, Block), Value> = HashMap::new();
    let unreachable = editor.body.blocks().iter().copied().filter(|block| !editor.cfg.is_reachable(block.as_u32()));
    let blocks: Vec<Block> =
        editor.dominators.preorder().iter().map(|&block| Block::from_u32(block)).chain(unreachable).collect();
    for block in blocks {
        phis[block].iter().for_each(|&(at, phi)| variables[at].set(editor, block, phi.into(), None));
        for inst in editor.body.insts(block).collect::<Vec<Inst>>() {
            let Some(&at) = editor.body.operands(inst).last().and_then(|pointer| index.get(pointer)) else { continue };
            match editor.body[inst].opcode {
                Opcode::Load => {
                    let value = variables[at].get(editor, block);
                    editor.substitute(inst, value);
                    continue;
                }
                Opcode::Store => variables[at].set(editor, block, editor.operand(inst, 0), Some(inst)),
                _ => {}
            }
            editor.body.remove(inst);
        }
        for next in editor.body.successors(block).to_vec() {
            inputs.extend(phis[next].iter().map(|&(at, phi)| ((phi, block), variables[at].get(editor, block))));
        }
    }
    for &(_, phi) in phis.values().flatten() {
        let values: Vec<Value> = editor.body.targets(phi).iter().map(|&pred| inputs[&(phi, pred)]).collect();
        editor.body.set_operands(phi, &values);
    }
    for variable in variables {
        editor.body.remove(variable.alloca);
        (editor.count)("promote_alloca");
    }
    crate::dce::run(editor);
}

impl Variable {
    /// Drops the values of blocks that the walk has left for good.
    fn forget_others(&mut self, editor: &Editor, block: Block) {
        while self
            .values
            .pop_if(|(home, _)| *home != block && !editor.dominators.dominates(home.as_u32(), block.as_u32()))
            .is_some()
        {}
    }

    fn get(&mut self, editor: &mut Editor, block: Block) -> Value {
        self.forget_others(editor, block);
        let known = self.values.last().map(|&(_, value)| value).filter(|_| editor.cfg.is_reachable(block.as_u32()));
        known.unwrap_or_else(|| editor.body.consts.undef(self.ty).into())
    }

    /// A debugger is told at the store, or for a phi at the start of the block.
    fn set(&mut self, editor: &mut Editor, block: Block, value: Value, store: Option<Inst>) {
        self.forget_others(editor, block);
        self.values.push((block, value));
        for declaration in &self.declarations {
            let first = || {
                editor
                    .body
                    .insts(block)
                    .find(|&inst| !matches!(editor.body[inst].opcode, Opcode::Phi | Opcode::LandingPad))
            };
            let Some(place) = store.or_else(first) else { continue };
            let mut record = DebugRecord::new(RecordKind::Value, declaration.variable, declaration.loc);
            (record.values, record.expression) = (editor.body.add_debug_values(&[value]), declaration.expression);
            editor.body.add_record(place, record);
        }
    }
}

fn promotable(editor: &Editor) -> Vec<Variable> {
    let body = &*editor.body;
    let mut variables: HashMap<Value, Variable> = HashMap::new();
    for alloca in body.insts(body.entry()) {
        if let Detail::Alloca { ty, .. } = body[alloca].detail
            && body.as_int(body.operand(alloca, 0)).is_some_and(|count| count.is_one())
        {
            variables.insert(
                alloca.into(),
                Variable { alloca, ty, blocks: Vec::new(), declarations: Vec::new(), values: Vec::new() },
            );
        }
    }
    for inst in body.all_insts() {
        for (position, operand) in body.operands(inst).iter().enumerate() {
            let Some(variable) = variables.get_mut(operand) else { continue };
            match (body[inst].opcode, position, body[inst].is_simple_access()) {
                (Opcode::Load, _, true) if body[inst].ty == variable.ty => {}
                (Opcode::Store, 1, true) if body.type_of(body.operand(inst, 0)) == variable.ty => {
                    variable.blocks.extend(body.block_of(inst))
                }
                (Opcode::Call, ..)
                    if matches!(body.intrinsic(inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) => {}
                _ => _ = variables.remove(operand),
            }
        }
    }
    let mut variables: Vec<Variable> = variables.into_values().collect();
    variables.sort_by_key(|variable| variable.alloca);
    variables
}

/// Puts a phi for each variable on the iterated dominance frontier of its stores.
fn place_phis(editor: &mut Editor, variables: &[Variable]) -> SecondaryMap<Block, Vec<(usize, Inst)>> {
    let mut frontiers: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    for &node in editor.cfg.reverse_postorder() {
        let (block, parent) = (Block::from_u32(node), editor.dominators.parent(node));
        for pred in editor.preds(block) {
            let way_up = std::iter::successors(Some(pred.as_u32()), |&node| editor.dominators.parent(node));
            for runner in way_up.take_while(|&runner| Some(runner) != parent).map(Block::from_u32) {
                if frontiers[runner].last() == Some(&block) {
                    break;
                }
                frontiers[runner].push(block);
            }
        }
    }
    let mut phis: SecondaryMap<Block, Vec<(usize, Inst)>> = SecondaryMap::new();
    for (index, variable) in variables.iter().enumerate() {
        let (mut pending, mut seen) = (variable.blocks.clone(), HashSet::new());
        pending.dedup();
        while let Some(block) = pending.pop() {
            for &join in frontiers[block].iter().filter(|&&join| seen.insert(join)) {
                let preds: Vec<Block> =
                    editor.cfg.predecessors(join.as_u32()).iter().map(|&pred| Block::from_u32(pred)).collect();
                phis[join].push((index, editor.insert_phi(join, variable.ty, &preds)));
                pending.push(join);
            }
        }
    }
    phis
}
