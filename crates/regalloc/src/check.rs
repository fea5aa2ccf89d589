//! The symbolic checker: it proves that an allocation means what the SSA form meant.
//!
//! It tracks which values each register and slot holds on every path, and requires each of the original instructions
//! to find its operands where it looks for them, under its original constraints. It shares no reasoning with the
//! allocator.

use std::collections::BTreeSet;

use cranelift_entity::{EntityRef, SecondaryMap};
use sieve_isa::{Block, Link, Opcode, Operand, PhysReg, RegOperand, RegSet, Role, Slot, Traits, VReg};
use sieve_machine::{ClassInfo, Extent, Function, Inst};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Reg(PhysReg),
    Slot(Slot),
    /// The value has no particular bits on this path, so every place holds it.
    Anywhere,
}

/// Which places hold which values.
#[derive(Clone, Default, PartialEq)]
struct Facts(BTreeSet<(Place, VReg)>);

impl Facts {
    fn holds(&self, place: Place, value: VReg) -> bool {
        self.0.contains(&(place, value)) || self.0.contains(&(Place::Anywhere, value))
    }

    fn between(&self, first: Place, last: Place) -> impl Iterator<Item = (Place, VReg)> {
        self.0.range((first, VReg::new(0))..=(last, VReg::new(u32::MAX as usize - 1))).copied()
    }

    fn values_in(&self, place: Place) -> Vec<VReg> {
        self.between(place, place).map(|(_, value)| value).collect()
    }

    fn meet(&self, other: &Facts) -> Facts {
        let ours = self.0.iter().filter(|&&(place, value)| other.holds(place, value));
        Facts(ours.chain(other.0.iter().filter(|&&(place, value)| self.holds(place, value))).copied().collect())
    }
}

/// A function as it was before allocation.
pub struct Checker {
    classes: &'static [ClassInfo],
    operands: Vec<Operand>,
    phis: SecondaryMap<Block, Vec<Inst>>,
    insts: SecondaryMap<Block, Vec<Inst>>,
    definitions: SecondaryMap<VReg, Option<Inst>>,
}

type Verdict = Result<(), String>;

fn require(condition: bool, fault: &str) -> Verdict {
    if condition { Ok(()) } else { Err(fault.to_owned()) }
}

/// Whether an instruction may be left out, or made again elsewhere. Only its results would be missed.
fn is_optional(inst: &Inst) -> bool {
    (inst.traits - Traits::LOADS).is_pure()
}

impl Checker {
    pub fn new(function: &Function, classes: &'static [ClassInfo]) -> Checker {
        let (mut phis, mut insts, mut definitions) = (SecondaryMap::new(), SecondaryMap::new(), SecondaryMap::new());
        for &block in &function.layout {
            let data = &function.blocks[block];
            phis[block] = data.phis.clone();
            insts[block] = data.insts.iter().filter(|inst| inst.opcode != Opcode::UNDEF).copied().collect();
            for inst in &data.insts {
                function.defs(inst).for_each(|value| definitions[value] = Some(*inst));
            }
        }
        Checker { classes, operands: function.operand_pool.clone(), phis, insts, definitions }
    }

    /// Checks the allocated function, in which the original copies must all still be present.
    pub fn check(&self, function: &Function) -> Verdict {
        self.check_where(function, |_, _| true)
    }

    /// Forgets the values that `is_live_in` rejects, for speed. A wrong answer from it can only cause a false alarm.
    pub(crate) fn check_where(&self, function: &Function, is_live_in: impl Fn(VReg, Block) -> bool) -> Verdict {
        let mut position = SecondaryMap::<Block, usize>::new();
        function.layout.iter().enumerate().for_each(|(index, &block)| position[block] = index);
        let mut entries = SecondaryMap::<Block, Option<Facts>>::new();
        entries[function.layout[0]] = Some(Facts::default());
        // Facts only shrink, so a fault that shows on an early visit is a real one.
        let mut pending = BTreeSet::from([0]);
        while let Some(index) = pending.pop_first() {
            let block = function.layout[index];
            let mut facts = entries[block].clone().unwrap_or_default();
            self.check_block(function, block, &mut facts).map_err(|fault| format!("{block}: {fault}"))?;
            for edge in &function.blocks[block].succs {
                let mut arriving = self.through_phis(&facts, edge.to, edge.index as usize);
                arriving.0.retain(|&(_, value)| is_live_in(value, edge.to));
                let met = entries[edge.to].as_ref().map(|known| known.meet(&arriving)).unwrap_or(arriving);
                if entries[edge.to].as_ref() != Some(&met) {
                    entries[edge.to] = Some(met);
                    pending.insert(position[edge.to]);
                }
            }
        }
        Ok(())
    }

    fn is_undefined(&self, value: VReg) -> bool {
        self.definitions[value].is_some_and(|inst| inst.opcode == Opcode::UNDEF)
    }

    fn through_phis(&self, facts: &Facts, block: Block, index: usize) -> Facts {
        let pair = |phi: &Inst| {
            let operands = &self.operands[phi.operand_range()];
            operands[1 + index].value().zip(operands[0].value())
        };
        let pairs: BTreeSet<(VReg, VReg)> = self.phis[block].iter().filter_map(pair).collect();
        let results: BTreeSet<VReg> = pairs.iter().map(|&(_, result)| result).collect();
        let mut after = Facts(facts.0.iter().filter(|(_, value)| !results.contains(value)).copied().collect());
        for &(place, value) in &facts.0 {
            let fed = pairs.range((value, VReg::new(0))..).take_while(|pair| pair.0 == value);
            after.0.extend(fed.map(|&(_, result)| (place, result)));
        }
        let undefined = pairs.iter().filter(|&&(argument, _)| self.is_undefined(argument));
        after.0.extend(undefined.map(|&(_, result)| (Place::Anywhere, result)));
        after
    }

    fn check_block(&self, function: &Function, block: Block, facts: &mut Facts) -> Verdict {
        let data = &function.blocks[block];
        require(data.phis.is_empty(), "a phi is left")?;
        let mut originals = self.insts[block].iter().peekable();
        let mut has_ended = false;
        for (index, inst) in data.insts.iter().enumerate() {
            let is_same = |old: &&Inst| old.opcode == inst.opcode && old.operand_range() == inst.operand_range();
            if inst.operand_range().end <= self.operands.len() {
                while originals.next_if(|old| !is_same(old) && is_optional(old)).is_some() {}
            }
            let verdict = if originals.next_if(is_same).is_some() {
                let comes_first = matches!(inst.opcode, Opcode::ENTRY | Opcode::LANDING_PAD);
                require(index == 0 || !comes_first, "it must come first").and_then(|()| self.run(function, inst, facts))
            } else {
                require(!has_ended, "it follows a terminator").and_then(|()| self.run_added(function, inst, facts))
            };
            verdict.map_err(|fault| format!("{}: {fault}", function.display(inst)))?;
            has_ended |= inst.has(Traits::TERMINATOR);
        }
        require(originals.next().is_none(), "an instruction is missing")
    }

    fn class_of(&self, function: &Function, value: VReg) -> &ClassInfo {
        &self.classes[function.classes[value].index()]
    }

    fn units(&self, function: &Function, operand: &RegOperand) -> RegSet {
        let class = operand.value.expand().map_or(operand.class, |value| function.classes[value]);
        operand.reg.map_or(RegSet::EMPTY, |reg| RegSet::run(reg, self.classes[class.index()].width))
    }

    /// Forgets the values in registers that touch the units which `destroyed` gives for their extent.
    fn destroy(&self, function: &Function, facts: &mut Facts, destroyed: impl Fn(Extent) -> RegSet) {
        let all = destroyed(Extent::Full);
        let Some((first, last)) = all.first().zip(all.last()) else { return };
        let near: Vec<_> = facts.between(Place::Reg(PhysReg(first.0 & !3)), Place::Reg(last)).collect();
        for (place, value) in near {
            let class = self.class_of(function, value);
            if matches!(place, Place::Reg(reg) if destroyed(class.extent).overlaps(RegSet::run(reg, class.width))) {
                facts.0.remove(&(place, value));
            }
        }
    }

    /// Checks and runs an instruction that reads and writes the values that it names.
    fn run(&self, function: &Function, inst: &Inst, facts: &mut Facts) -> Verdict {
        let is_original = inst.operand_range().end <= self.operands.len();
        self.check_constraints(function, inst, is_original.then(|| &self.operands[inst.operand_range()]))?;
        for operand in function.registers(inst).filter(|operand| !operand.is_def()) {
            if let Some((value, reg)) = operand.value.expand().zip(operand.reg)
                && !facts.holds(Place::Reg(reg), value)
                && !self.is_undefined(value)
            {
                return Err(format!("register {} does not hold {value}", reg.0));
            }
        }
        for operand in function.operands(inst) {
            if let Operand::Clobbers(set) = operand {
                self.destroy(function, facts, |extent| function.clobbers[*set].of(extent));
            }
        }
        for operand in function.registers(inst).filter(|operand| operand.is_def()) {
            self.destroy(function, facts, |_| self.units(function, operand));
            facts.0.extend(operand.reg.map(Place::Reg).zip(operand.value.expand()));
        }
        Ok(())
    }

    fn check_constraints(&self, function: &Function, inst: &Inst, before: Option<&[Operand]>) -> Verdict {
        let operands = function.operands(inst);
        if let Some(before) = before {
            let sorted = |operands: &[Operand]| {
                let mut values: Vec<_> = operands.iter().map(Operand::value).collect();
                if inst.has(Traits::COMMUTES) {
                    values.sort();
                }
                values
            };
            require(sorted(before) == sorted(operands), "its values have changed")?;
        }
        let registers = || operands.iter().enumerate().filter_map(|(index, operand)| Some((index, operand.as_reg()?)));
        for (index, operand) in registers().filter(|(_, operand)| operand.value.is_some()) {
            let reg = operand.reg.ok_or("an operand has no register")?;
            match before.and_then(|before| before[index].phys()) {
                Some(fixed) => require(reg == fixed, "a fixed operand has moved")?,
                None => require(
                    self.classes[operand.class.index()].members.contains(reg),
                    "a register is not in its class",
                )?,
            }
            let units = self.units(function, operand);
            let sharing =
                || registers().filter(|&(at, other)| at != index && self.units(function, other).overlaps(units));
            if operand.is_def() {
                require(sharing().all(|(_, other)| !other.is_def()), "two results overlap")?;
                let is_tied = |other: &RegOperand| matches!(other.link, Link::Tied(def) | Link::Prefixed(def) if usize::from(def) == index);
                let is_shared = sharing().any(|(_, other)| !is_tied(other) && other.link != Link::Follows);
                require(operand.role != Role::EarlyDef || !is_shared, "an early result overlaps an input")?;
            }
            match operand.link {
                Link::None => {}
                Link::Tied(def) => require(operands[usize::from(def)].phys() == Some(reg), "a tie is broken")?,
                Link::Prefixed(def) => {
                    let result = operands[usize::from(def)].phys();
                    let is_lost =
                        |other: &RegOperand| !other.is_def() && other.reg == result && other.value != operand.value;
                    let is_sound = result == Some(reg) || !registers().any(|(_, other)| is_lost(other));
                    require(is_sound, "the prefix overwrites an input")?;
                }
                Link::Follows => {
                    let expected = operands[index - 1].phys().map(|before| before.plus(units.len() as u8));
                    require(expected == Some(reg), "a list is not consecutive")?;
                }
            }
        }
        Ok(())
    }

    /// Checks and runs an instruction that the allocator added.
    fn run_added(&self, function: &Function, inst: &Inst, facts: &mut Facts) -> Verdict {
        let place = |operand: &Operand| match *operand {
            Operand::Slot(slot) => Some(Place::Slot(slot)),
            _ => operand.phys().map(Place::Reg),
        };
        let (to, from) = match (inst.opcode, function.operands(inst)) {
            (Opcode::JUMP, _) => return Ok(()),
            (Opcode::COPY | Opcode::RELOAD, [to, from]) | (Opcode::SPILL, [from, to]) => (to, from),
            (_, operands) => {
                let original = function.defs(inst).next().and_then(|value| self.definitions[value]);
                let original = original.filter(|original| original.opcode == inst.opcode).ok_or("it is unknown")?;
                let mut pairs = operands.iter().zip(&self.operands[original.operand_range()]);
                let is_same = pairs.all(|(new, old)| new == old || new.value().is_some() && new.value() == old.value());
                require(is_same && is_optional(&original), "it does not make the same value")?;
                return self.run(function, inst, facts);
            }
        };
        self.check_constraints(function, inst, None).or_else(|fault| require(inst.opcode == Opcode::COPY, &fault))?;
        let moved = function.registers(inst).next().ok_or("it names no register")?;
        let class = &self.classes[moved.class.index()];
        let (destination, source) = place(to).zip(place(from)).ok_or("an operand has no place")?;
        for place in [source, destination] {
            if let Place::Slot(slot) = place {
                require(function.frame.slots[slot].size == class.spill_size, "the slot has another size")?;
            }
        }
        let mut values = facts.values_in(source);
        values.retain(|&value| self.class_of(function, value).spill_size == class.spill_size);
        match destination {
            Place::Reg(reg) => self.destroy(function, facts, |_| RegSet::run(reg, class.width)),
            _ => facts.values_in(destination).into_iter().for_each(|old| _ = facts.0.remove(&(destination, old))),
        }
        facts.0.extend(values.into_iter().map(|value| (destination, value)));
        Ok(())
    }
}
