//! The verifier of machine IR in SSA form: everything that the allocator relies on.

use cranelift_entity::SecondaryMap;
use sieve_isa::{Block, Link, Opcode, Operand, RegOperand, Traits, VReg};

use crate::{ClassInfo, Function, Inst, Target};

type Verdict = Result<(), String>;

fn require(condition: bool, fault: &str) -> Verdict {
    if condition { Ok(()) } else { Err(fault.to_owned()) }
}

struct Verifier<'a> {
    function: &'a Function,
    classes: &'a [ClassInfo],
    positions: SecondaryMap<Block, Option<usize>>,
    dominators: sieve_ir::cfg::Dominators,
    /// The block of each definition, and its index there, counting the phis as zero.
    definitions: SecondaryMap<VReg, Option<(Block, usize)>>,
}

/// Returns the first fault, with its block and instruction.
pub fn verify_ssa(function: &Function, target: &dyn Target) -> Verdict {
    let mut verifier = Verifier {
        function,
        classes: target.classes(),
        positions: SecondaryMap::new(),
        dominators: function.dominators(),
        definitions: SecondaryMap::new(),
    };
    for (position, &block) in function.layout.iter().enumerate() {
        require(verifier.positions[block].replace(position).is_none(), &format!("{block} is in the layout twice"))?;
        for (index, inst) in numbered(function, block) {
            for value in function.defs(inst) {
                if verifier.definitions[value].replace((block, index)).is_some() {
                    return Err(format!("{block}: {value} is defined twice"));
                }
            }
        }
    }
    for &block in &function.layout {
        verifier.check_edges(block).map_err(|fault| format!("{block}: {fault}"))?;
        for (index, inst) in numbered(function, block) {
            verifier
                .check_inst(block, index, inst)
                .map_err(|fault| format!("{block}: {}: {fault}", function.display(inst)))?;
        }
    }
    Ok(())
}

fn numbered(function: &Function, block: Block) -> impl Iterator<Item = (usize, &Inst)> {
    let data = &function.blocks[block];
    data.phis.iter().map(|phi| (0, phi)).chain((1..).zip(&data.insts))
}

impl Verifier<'_> {
    fn check_edges(&self, block: Block) -> Verdict {
        let function = self.function;
        let data = &function.blocks[block];
        let position = self.positions[block];
        require(
            position == Some(0)
                || data.preds.iter().any(|&pred| self.positions[pred].is_some_and(|at| Some(at) < position)),
            "no predecessor comes before it",
        )?;
        require(position != Some(0) || data.preds.is_empty(), "the entry block has a predecessor")?;
        require(
            data.insts.last().is_some_and(|inst| inst.has(Traits::BARRIER | Traits::RETURN)),
            "control runs off its end",
        )?;
        require(!data.is_landing_pad || data.preds.len() == 1, "a landing pad has several predecessors")?;
        let terminators = &data.insts[data.body_len()..];
        let owns_successors =
            terminators[..1.min(terminators.len())].iter().any(|inst| function.defs(inst).next().is_some());
        for edge in &data.succs {
            let preds = &function.blocks[edge.to].preds;
            require(self.positions[edge.to].is_some(), "a successor is not in the layout")?;
            require(preds.get(edge.index as usize) == Some(&block), "an edge has the wrong index")?;
            require(!owns_successors || preds.len() == 1, "its terminator defines a value, and a successor is a join")?;
        }
        let mut named = terminators.iter().flat_map(|inst| function.operands(inst)).filter_map(Operand::as_block);
        require(
            named.all(|to| data.successors().any(|known| known == to)),
            "it branches to a block that is no successor",
        )
    }

    fn check_inst(&self, block: Block, index: usize, inst: &Inst) -> Verdict {
        let function = self.function;
        let (data, operands) = (&function.blocks[block], function.operands(inst));
        require((inst.opcode == Opcode::PHI) == (index == 0), "phis and other instructions are mixed")?;
        require(index == 1 || !matches!(inst.opcode, Opcode::ENTRY | Opcode::LANDING_PAD), "it must come first")?;
        if inst.has(Traits::TERMINATOR) {
            let body = data.body_len();
            require(index > body, "a terminator is in the middle of its block")?;
            let has_values = operands.iter().any(|operand| operand.value().is_some());
            require(index == body + 1 || !has_values, "only the first terminator may have values")?;
        }
        if inst.opcode == Opcode::PHI {
            return self.check_phi(block, operands);
        }
        for (at, operand) in operands.iter().enumerate() {
            let Operand::Reg(operand) = operand else { continue };
            let Some(value) = operand.value.expand() else {
                require(operand.reg.is_some(), "an operand has neither a value nor a register")?;
                continue;
            };
            let (own, asked) = (self.class_of(value), &self.classes[operand.class.index()]);
            if operand.reg.is_none() {
                require(
                    own.bank == asked.bank && own.members.overlaps(asked.members),
                    "a value is in the wrong class",
                )?;
                require(own.width >= asked.width, "an operand is wider than its value")?;
            }
            if !operand.is_def() {
                self.check_available(value, block, index)?;
            }
            check_link(operands, at, operand)?;
        }
        if let (Opcode::COPY, Some(to), Some(from)) =
            (inst.opcode, function.defs(inst).next(), function.uses(inst).next())
        {
            require(self.class_of(to).bank == self.class_of(from).bank, "a copy changes banks")?;
        }
        Ok(())
    }

    fn check_phi(&self, block: Block, operands: &[Operand]) -> Verdict {
        let preds = &self.function.blocks[block].preds;
        require(operands.len() == preds.len() + 1, "it needs one argument for each predecessor")?;
        let shape = |value| (self.class_of(value).bank, self.class_of(value).spill_size);
        let result = operands[0].value().ok_or("it defines no value")?;
        for (&pred, operand) in preds.iter().zip(&operands[1..]).filter(|&(&pred, _)| self.positions[pred].is_some()) {
            let argument = operand.value().ok_or("an argument is no value")?;
            require(shape(argument) == shape(result), "an argument has another size or bank")?;
            self.check_available(argument, pred, usize::MAX)?;
        }
        Ok(())
    }

    fn class_of(&self, value: VReg) -> &ClassInfo {
        &self.classes[self.function.classes[value].index()]
    }

    fn check_available(&self, value: VReg, block: Block, index: usize) -> Verdict {
        match self.definitions[value] {
            Some((home, at))
                if if home == block {
                    at < index
                } else {
                    self.dominators.dominates(home.as_u32(), block.as_u32())
                } =>
            {
                Ok(())
            }
            Some(_) => Err(format!("the definition of {value} does not dominate this use")),
            None => Err(format!("{value} is never defined")),
        }
    }
}

fn check_link(operands: &[Operand], index: usize, operand: &RegOperand) -> Verdict {
    let with_value = |index: usize| operands.get(index).and_then(Operand::as_reg).filter(|reg| reg.value.is_some());
    match operand.link {
        Link::None => Ok(()),
        Link::Tied(def) | Link::Prefixed(def) => {
            let is_sound =
                !operand.is_def() && usize::from(def) < index && with_value(def.into()).is_some_and(RegOperand::is_def);
            require(is_sound, "a tie must join a use to an earlier definition")
        }
        Link::Follows => {
            let before = index.checked_sub(1).and_then(with_value);
            require(
                before.is_some_and(|before| before.is_def() == operand.is_def()),
                "a list mixes uses and definitions",
            )
        }
    }
}
