//! Removes the copies, reloads and constants that put a value in a register which still holds it.
//!
//! The walk keeps each value in one register, and forgets the ones that it was copied from or evicted from. This pass
//! remembers them, from a block into the successors that have no other predecessor.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use sieve_isa::{Block, Opcode, Operand, PhysReg, RegSet, VReg};
use sieve_machine::{Function, Inst, operand_units};

use crate::Analysis;
use crate::values::Kind;

/// How many blocks are remembered for successors that do not follow them.
const MOST_WAITING: usize = 8;

/// The value that was last written to each unit.
#[derive(Clone)]
struct Contents {
    values: [PackedOption<VReg>; 128],
    /// The units that have not been written since their value arrived.
    intact: RegSet,
}

impl Contents {
    fn holds(&self, value: VReg, reg: PhysReg, units: RegSet) -> bool {
        let is_whole =
            self.values[reg.index()..][..units.len() as usize].iter().all(|held| held.expand() == Some(value));
        is_whole && (units - self.intact).is_empty()
    }

    /// Returns false for an instruction that changes nothing.
    fn step(&mut self, function: &Function, analysis: &Analysis, inst: &Inst) -> bool {
        let operands = function.operands(inst);
        if let Some(def) = operands.first().and_then(Operand::as_reg).filter(|def| def.is_def())
            && let Some((value, reg)) = def.value.expand().zip(def.reg)
            && (matches!(inst.opcode, Opcode::COPY | Opcode::RELOAD) || analysis.values[value].kind == Kind::Remade(1))
            && analysis.is_added(inst)
            && self.holds(value, reg, analysis.values[value].units(reg))
        {
            return false;
        }
        // Definitions come first among the operands, and take effect last.
        for operand in operands.iter().rev() {
            match operand {
                Operand::Clobbers(set) => self.intact -= function.clobbers[*set].of(sieve_machine::Extent::Full),
                Operand::Reg(def) if def.is_def() => match def.value.expand().zip(def.reg) {
                    Some((value, reg)) => {
                        self.values[reg.index()..][..analysis.values[value].width.into()].fill(value.into());
                        self.intact |= analysis.values[value].units(reg) & analysis.file.allocatable;
                    }
                    None => self.intact -= operand_units(analysis.file.classes, def),
                },
                _ => {}
            }
        }
        true
    }
}

/// Returns how many instructions went.
pub fn remove_repeated_moves(function: &mut Function, analysis: &Analysis) -> u64 {
    let mut contents = Contents { values: [None.into(); 128], intact: RegSet::EMPTY };
    // What blocks left behind for successors further on, the latest last.
    let mut waiting: Vec<(Block, Contents)> = Vec::new();
    let mut heirs = SecondaryMap::<Block, u32>::new();
    let (mut removed, mut previous) = (0, None);
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        match function.blocks[block].preds[..] {
            [pred] if Some(pred) == previous => {}
            [pred] if let Some(index) = waiting.iter().rposition(|(from, _)| *from == pred) => {
                contents.clone_from(&waiting[index].1);
                heirs[pred] -= 1;
                if heirs[pred] == 0 {
                    waiting.remove(index);
                }
            }
            _ => contents.intact = RegSet::EMPTY,
        }
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let before = insts.len();
        insts.retain(|inst| contents.step(function, analysis, inst));
        removed += (before - insts.len()) as u64;
        function.blocks[block].insts = insts;

        let next = function.layout.get(position + 1).copied();
        let later =
            function.blocks[block].successors().filter(|&to| Some(to) != next && function.blocks[to].preds.len() == 1);
        heirs[block] = later.count() as u32;
        if heirs[block] > 0 {
            if waiting.len() == MOST_WAITING {
                waiting.remove(0);
            }
            waiting.push((block, contents.clone()));
        }
        previous = Some(block);
    }
    removed
}
