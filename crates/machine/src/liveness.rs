//! Which physical registers, and whether the flags, are live after allocation.
//!
//! Only operands count: a call or a return names the registers that it reads. A reserved register such as the stack
//! pointer is not always named, so a search for a free register must keep to those that are allocatable.

use cranelift_entity::SecondaryMap;
use sieve_isa::{Block, Operand, RegOperand, RegSet, Traits};

use crate::{ClassInfo, Extent, Function, Inst, Predicate};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Live {
    pub regs: RegSet,
    pub flags: bool,
}

/// The units of an operand that has its register.
#[inline]
pub fn operand_units(classes: &[ClassInfo], operand: &RegOperand) -> RegSet {
    operand.reg.map_or(RegSet::EMPTY, |reg| RegSet::run(reg, classes[operand.class.index()].width))
}

pub fn read_units(function: &Function, classes: &[ClassInfo], inst: &Inst) -> RegSet {
    Effect::of(function, classes, inst).reads.regs
}

/// The units of an instruction's results, and those that it clobbers even in part.
pub fn written_units(function: &Function, classes: &[ClassInfo], inst: &Inst) -> RegSet {
    function.operands(inst).iter().fold(RegSet::EMPTY, |units, operand| match operand {
        Operand::Reg(reg) if reg.is_def() => units | operand_units(classes, reg),
        Operand::Clobbers(set) => units | function.clobbers[*set].of(Extent::Full),
        _ => units,
    })
}

/// What some code reads before it writes it, and what it is sure to overwrite.
#[derive(Clone, Copy, Default)]
struct Effect {
    reads: Live,
    kills: Live,
}

impl Effect {
    #[inline]
    fn of(function: &Function, classes: &[ClassInfo], inst: &Inst) -> Effect {
        let mut reads = Live { regs: RegSet::EMPTY, flags: inst.has(Traits::READS_FLAGS) };
        let mut kills = Live { regs: RegSet::EMPTY, flags: inst.has(Traits::WRITES_FLAGS) };
        for operand in function.operands(inst) {
            match operand {
                Operand::Reg(reg) if reg.is_def() => kills.regs |= operand_units(classes, reg),
                Operand::Reg(reg) => reads.regs |= operand_units(classes, reg),
                Operand::Clobbers(set) => kills.regs |= function.clobbers[*set].of(Extent::Low),
                _ => {}
            }
        }
        if inst.predicate != Predicate::ALWAYS {
            (reads.flags, kills) = (true, Live::default());
        }
        Effect { reads, kills }
    }

    #[inline]
    fn before(self, after: Live) -> Live {
        Live { regs: after.regs - self.kills.regs, flags: after.flags && !self.kills.flags }.union(self.reads)
    }
}

impl Live {
    /// Turns what is live after an instruction into what is live before it.
    #[inline]
    pub fn step_back(&mut self, function: &Function, classes: &[ClassInfo], inst: &Inst) {
        *self = Effect::of(function, classes, inst).before(*self);
    }

    fn union(self, other: Live) -> Live {
        Live { regs: self.regs | other.regs, flags: self.flags || other.flags }
    }
}

#[derive(Clone, Copy, Default)]
struct BlockFlow {
    effect: Effect,
    live_in: Live,
    live_out: Live,
    is_queued: bool,
}

pub struct Liveness {
    blocks: SecondaryMap<Block, BlockFlow>,
}

impl Liveness {
    /// The registers that the function must preserve are live where it returns.
    pub fn new(function: &Function, classes: &[ClassInfo]) -> Liveness {
        Liveness::with_exit(function, classes, RegSet(!function.may_clobber.of(Extent::Low).0))
    }

    /// For code without its frame: only what a return names, and `at_exit`, is live there.
    pub fn with_exit(function: &Function, classes: &[ClassInfo], at_exit: RegSet) -> Liveness {
        let mut blocks = SecondaryMap::<Block, BlockFlow>::with_capacity(function.blocks.len());
        for &block in &function.layout {
            let mut flow = BlockFlow { is_queued: true, ..BlockFlow::default() };
            for inst in function.blocks[block].insts.iter().rev() {
                if inst.has(Traits::RETURN) {
                    flow.live_out.regs = at_exit;
                }
                let effect = Effect::of(function, classes, inst);
                flow.effect =
                    Effect { reads: effect.before(flow.effect.reads), kills: effect.kills.union(flow.effect.kills) };
            }
            blocks[block] = flow;
        }
        let mut worklist = function.layout.clone();
        while let Some(block) = worklist.pop() {
            let flow = &mut blocks[block];
            (flow.is_queued, flow.live_in) = (false, flow.effect.before(flow.live_out));
            let live_in = flow.live_in;
            for &pred in &function.blocks[block].preds {
                let flow = &mut blocks[pred];
                let live_out = flow.live_out.union(live_in);
                if std::mem::replace(&mut flow.live_out, live_out) != live_out
                    && !std::mem::replace(&mut flow.is_queued, true)
                {
                    worklist.push(pred);
                }
            }
        }
        Liveness { blocks }
    }

    pub fn live_in(&self, block: Block) -> Live {
        self.blocks[block].live_in
    }

    pub fn live_out(&self, block: Block) -> Live {
        self.blocks[block].live_out
    }
}

/// Removes the instructions that only write `allocatable` registers which nothing reads. The frame must not exist yet.
pub fn remove_dead_code(function: &mut Function, classes: &[ClassInfo], allocatable: RegSet) {
    let liveness = Liveness::with_exit(function, classes, RegSet::EMPTY);
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let (mut live, mut kept) = (liveness.live_out(block), insts.len());
        for index in (0..insts.len()).rev() {
            let inst = insts[index];
            let effect = Effect::of(function, classes, &inst);
            let is_dead = !inst.has(Traits::EFFECTS | Traits::WRITES_FLAGS | Traits::GLUED)
                && !effect.kills.regs.is_empty()
                && !effect.kills.regs.overlaps(live.regs | RegSet(!allocatable.0));
            if !is_dead {
                live = effect.before(live);
                kept -= 1;
                insts[kept] = inst;
            }
        }
        insts.drain(..kept);
        function.blocks[block].insts = insts;
    }
}
