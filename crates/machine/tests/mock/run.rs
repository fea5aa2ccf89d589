//! Runs a function of the mock target, on its values or on its registers, and gives a trace to compare.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::*;

/// None stands for bits that are not defined.
pub type Bits = Option<u64>;

const LONGEST_TRACE: usize = 400;
const MOST_BLOCKS: usize = 2000;

fn hash(what: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    what.hash(&mut hasher);
    hasher.finish()
}

struct Machine<'a> {
    function: &'a Function,
    is_allocated: bool,
    values: HashMap<VReg, Bits>,
    /// What each unit holds, and which part of it.
    units: [(Bits, u8, Extent); 128],
    slots: HashMap<Slot, Bits>,
    trace: Vec<Bits>,
}

impl Machine<'_> {
    fn read(&self, operand: &RegOperand) -> Bits {
        if !self.is_allocated {
            return self.values[&operand.value.unwrap()];
        }
        let first = operand.reg.unwrap().index();
        let bits = self.units[first].0;
        let is_whole = (0..CLASSES[operand.class.index()].width).all(|part| {
            let (held, held_part, _) = self.units[first + usize::from(part)];
            (held, held_part) == (bits, part)
        });
        bits.filter(|_| is_whole)
    }

    fn write(&mut self, operand: &RegOperand, bits: Bits) {
        if !self.is_allocated {
            self.values.insert(operand.value.unwrap(), bits);
            return;
        }
        let class = &CLASSES[operand.class.index()];
        (0..class.width)
            .for_each(|part| self.units[operand.reg.unwrap().plus(part).index()] = (bits, part, class.extent));
    }

    /// Returns where control goes, if not to the next instruction.
    fn step(&mut self, block: Block, inst: &Inst) -> Option<Block> {
        let function = self.function;
        let operands = function.operands(inst);
        let serial = operands.iter().find_map(Operand::as_imm);
        let slot =
            operands.iter().find_map(|operand| if let Operand::Slot(slot) = operand { Some(*slot) } else { None });
        let inputs: Vec<Bits> =
            function.registers(inst).filter(|reg| !reg.is_def()).map(|reg| self.read(reg)).collect();
        let fresh = hash((serial, self.trace.len()));
        let result = match inst.opcode {
            Opcode::JUMP | GOTO | FAR_GOTO => return function.branch_target(inst),
            Opcode::COPY => inputs[0],
            Opcode::UNDEF => None,
            Opcode::SPILL => self.slots.insert(slot.unwrap(), inputs[0]).flatten(),
            Opcode::RELOAD => self.slots.get(&slot.unwrap()).copied().flatten(),
            ADD | CONSTANT | SLOW => {
                inputs.iter().try_fold(hash(serial), |sum, input| Some(sum.wrapping_add(hash((*input)?))))
            }
            Opcode::ENTRY | Opcode::LANDING_PAD => Some(fresh),
            // A branch may be dropped when both its ways are the same, so it leaves no mark of its own.
            BRANCH | BRANCH_NOT => {
                let is_taken = (hash((fresh, inputs.is_empty())) % 5 < 2) == (inst.opcode == BRANCH);
                return function.branch_target(inst).filter(|_| is_taken);
            }
            _ => {
                self.trace.push(Some(fresh));
                self.trace.extend(inputs);
                Some(fresh)
            }
        };
        for operand in operands {
            if let Operand::Clobbers(set) = operand {
                for (unit, held) in (0..).map(PhysReg).zip(&mut self.units) {
                    held.0 = held.0.filter(|_| !function.clobbers[*set].of(held.2).contains(unit));
                }
            }
        }
        for (index, def) in (0..).zip(function.registers(inst).filter(|reg| reg.is_def())) {
            self.write(def, result.map(|bits| bits.wrapping_add(index)));
        }
        match inst.opcode {
            INVOKE if fresh.is_multiple_of(3) => {
                function.blocks[block].successors().find(|&to| function.blocks[to].is_landing_pad)
            }
            SWITCH => {
                let targets = &function.jump_tables[function.jump_table_of(block).unwrap()].targets;
                Some(targets[fresh as usize % targets.len()])
            }
            _ => None,
        }
    }
}

/// What the function shows until it returns or has run long enough.
pub fn trace(function: &Function, is_allocated: bool) -> Vec<Bits> {
    let units = [(None, 0, Extent::Full); 128];
    let mut machine =
        Machine { function, is_allocated, values: HashMap::new(), units, slots: HashMap::new(), trace: Vec::new() };
    let mut block = function.layout[0];
    for _ in 0..MOST_BLOCKS {
        let insts = &function.blocks[block].insts;
        let jump = insts.iter().find_map(|inst| machine.step(block, inst));
        if jump.is_none() && insts.last().is_some_and(|last| last.opcode == RETURN)
            || machine.trace.len() > LONGEST_TRACE
        {
            break;
        }
        let next =
            jump.unwrap_or_else(|| function.layout[function.layout.iter().position(|&own| own == block).unwrap() + 1]);
        let edge = function.blocks[block].succs.iter().find(|edge| edge.to == next).expect("control follows an edge");
        assert_eq!(function.blocks[next].preds[edge.index as usize], block);
        let operand = |phi: &Inst, index: usize| *function.operands(phi)[index].as_reg().unwrap();
        let phis = function.blocks[next].phis.iter();
        let arrived: Vec<_> =
            phis.map(|phi| (operand(phi, 0), machine.read(&operand(phi, 1 + edge.index as usize)))).collect();
        arrived.iter().for_each(|(result, bits)| machine.write(result, *bits));
        block = next;
    }
    machine.trace.truncate(LONGEST_TRACE);
    machine.trace
}

/// Whether `after` shows what `before` does, wherever that is defined.
pub fn refines(after: &[Bits], before: &[Bits]) -> bool {
    after.len() == before.len() && after.iter().zip(before).all(|(after, before)| before.is_none() || after == before)
}
