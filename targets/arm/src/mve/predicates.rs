//! Keeps the demand for the one predicate register at one value, before allocation.
//!
//! A mask that only its own block reads is computed right before its first use, where the comparison can become a
//! `vpt`. If another mask has taken P0 since, a short computation is repeated, which costs less than a spill and a reload.

use hashbrown::HashMap;
use sieve_isa::{Block, Opcode, Operand, Traits, VReg, operands};
use sieve_machine::{Function, Inst};

use super::masks::is_comparison;
use super::nodes::unpredicated;
use crate::{class, op};

/// How many instructions are repeated for one use, not counting a `vctp`, which tail predication removes.
const REPEAT_LIMIT: u32 = 2;
/// How many instructions that lead to a mask may wait for its first use.
const DEFER_LIMIT: u32 = 8;

#[derive(Clone, Copy)]
struct Mask {
    recipe: Inst,
    home: Block,
    is_local: bool,
    /// The instructions from a mask without a recipe, or from none, up to this one.
    depth: u32,
    is_computed: bool,
}

struct Planner<'a> {
    function: &'a mut Function,
    masks: HashMap<VReg, Mask>,
    block: Block,
    code: Vec<Inst>,
    /// The mask that P0 holds, and the value that it is there.
    current: Option<(VReg, VReg)>,
}

/// The index of the operand of `inst` that reads or writes P0, and its value.
fn predicate(function: &Function, inst: &Inst, is_def: bool) -> Option<(usize, VReg)> {
    let is_wanted =
        |operand: &Operand| operand.as_reg().is_some_and(|reg| reg.class == class::P && reg.is_def() == is_def);
    let index = function.operands(inst).iter().position(is_wanted)?;
    Some((index, function.operands(inst)[index].value()?))
}

fn is_tail(opcode: Opcode) -> bool {
    op::MVE_VCTP.contains(unpredicated(opcode).0)
}

pub fn place_predicates(function: &mut Function) {
    if !function.classes.values().any(|&class| class == class::P) {
        return;
    }
    let masks = survey(function);
    let mut planner = Planner { function, masks, block: Function::ENTRY, code: Vec::new(), current: None };
    for position in 0..planner.function.layout.len() {
        planner.rewrite(planner.function.layout[position]);
    }
}

fn survey(function: &Function) -> HashMap<VReg, Mask> {
    let mut masks = HashMap::<VReg, Mask>::new();
    for &home in &function.layout {
        for inst in &function.blocks[home].insts {
            let input = predicate(function, inst, false).and_then(|(_, value)| masks.get_mut(&value));
            let depth = 1 + input.map_or(0, |input| {
                input.is_local &= input.home == home;
                input.depth
            });
            let plain = unpredicated(inst.opcode).0;
            let is_recipe = is_comparison(plain) || is_tail(plain) || matches!(plain, op::MVE_VPNOT | op::VMSR_P0);
            if let Some((_, value)) = predicate(function, inst, true)
                .filter(|_| is_recipe && depth <= DEFER_LIMIT && !inst.has(Traits::EFFECTS))
            {
                masks.insert(value, Mask { recipe: *inst, home, is_local: true, depth, is_computed: false });
            }
        }
    }
    for value in function.blocks.values().flat_map(|block| &block.phis).flat_map(|phi| function.uses(phi)) {
        masks.entry(value).and_modify(|mask| mask.is_local = false);
    }
    masks
}

impl Planner<'_> {
    fn rewrite(&mut self, block: Block) {
        (self.block, self.current) = (block, None);
        let mut insts = std::mem::take(&mut self.function.blocks[block].insts);
        for inst in insts.drain(..) {
            let defined = predicate(self.function, &inst, true).map(|(_, value)| value);
            match defined.and_then(|value| Some((value, self.masks.get(&value)?.is_local))) {
                Some((_, true)) => {}
                Some((value, false)) => drop(self.compute(value)),
                None => {
                    self.emit(inst);
                    self.current =
                        defined.map(|value| (value, value)).or(self.current.filter(|_| !inst.has(Traits::CALL)));
                }
            }
        }
        self.function.blocks[block].insts = std::mem::replace(&mut self.code, insts);
    }

    fn emit(&mut self, inst: Inst) {
        if let Some((index, wanted)) = predicate(self.function, &inst, false) {
            let value = self.provide(wanted);
            self.set(&inst, index, value);
        }
        self.code.push(inst);
    }

    fn set(&mut self, inst: &Inst, index: usize, value: VReg) {
        if let Operand::Reg(operand) = &mut self.function.operands_mut(inst)[index] {
            operand.value = value.into();
        }
    }

    /// A value equal to `wanted` that is in P0, or that the allocator will have to reload.
    fn provide(&mut self, wanted: VReg) -> VReg {
        let value = match (self.current, self.masks.get(&wanted).copied()) {
            (Some((held, value)), _) if held == wanted => value,
            (Some((held, value)), _)
                if self.inverse_of(held) == Some(wanted)
                    && !self.masks.get(&wanted).is_some_and(|mask| is_tail(mask.recipe.opcode)) =>
            {
                let (inverse, loc) = (self.function.new_value(class::P), self.masks[&held].recipe.loc);
                self.code.push(self.function.build(op::MVE_VPNOT, &operands![inverse, value], loc));
                inverse
            }
            (_, Some(mask)) if !mask.is_computed || self.cost(wanted) <= REPEAT_LIMIT => self.compute(wanted),
            _ => wanted,
        };
        self.current = Some((wanted, value));
        value
    }

    fn inverse_of(&self, mask: VReg) -> Option<VReg> {
        let recipe = self.masks.get(&mask).map(|mask| mask.recipe).filter(|recipe| recipe.opcode == op::MVE_VPNOT)?;
        predicate(self.function, &recipe, false).map(|(_, value)| value)
    }

    /// The instructions that computing a mask again would take. One from another block may still be in P0.
    fn cost(&self, wanted: VReg) -> u32 {
        let is_repeatable =
            |mask: &&Mask| mask.home == self.block || (is_tail(mask.recipe.opcode) && self.current.is_some());
        match self.masks.get(&wanted).filter(is_repeatable) {
            _ if self.current.is_some_and(|(held, _)| held == wanted) => 0,
            Some(mask) => {
                u32::from(!is_tail(mask.recipe.opcode))
                    + predicate(self.function, &mask.recipe, false).map_or(0, |(_, input)| self.cost(input))
            }
            None => REPEAT_LIMIT + 1,
        }
    }

    /// The first computation of a mask defines its own value.
    fn compute(&mut self, wanted: VReg) -> VReg {
        let mask = self.masks[&wanted];
        let value = if !mask.is_computed { wanted } else { self.function.new_value(class::P) };
        let inst = self.function.duplicate(&mask.recipe);
        self.set(&inst, 0, value);
        self.emit(inst);
        self.masks.insert(wanted, Mask { is_computed: true, ..mask });
        self.current = Some((wanted, value));
        value
    }
}
