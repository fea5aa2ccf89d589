//! One scan of the code, for what each value is, where it is used, and which registers it would like.

use std::ops::{Index, Range};

use cranelift_entity::EntityRef;
use sieve_isa::{Link, Opcode, Operand, PhysReg, RegClass, RegOperand, RegSet, Role, Traits, VReg};
use sieve_machine::{AccessBase, Bank, Extent, Function, Inst};

use crate::order::{Order, Point, Rank};
use crate::registers::RegisterFile;

/// The most instructions that making a value again may take.
const LONGEST_RECIPE: u8 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// Any bits will do, so it needs no register and is never moved.
    Undefined,
    /// It is never stored: this many instructions make it again.
    Remade(u8),
}

#[derive(Clone)]
pub struct Value {
    pub kind: Kind,
    pub class: RegClass,
    /// The smallest class that one of its operands asks for.
    pub wanted: RegClass,
    pub width: u8,
    pub bank: Bank,
    pub extent: Extent,
    pub def: Point,
    pub def_rank: Rank,
    /// The register of its most frequent fixed operand.
    pub fixed: Option<PhysReg>,
    pub fixed_weight: f32,
    /// The frequencies of its uses, phis apart.
    pub weight: f32,
    /// It is made where it is wanted, as part of a parallel move, and never at its definition.
    pub is_deferred: bool,
    /// Some operand reads it from whichever register it is in.
    is_read_in_place: bool,
    uses: Range<u32>,
    recipe: u32,
}

impl Value {
    pub fn is_unused(&self) -> bool {
        self.uses.is_empty()
    }

    pub fn units(&self, reg: PhysReg) -> RegSet {
        RegSet::run(reg, self.width)
    }

    /// What bringing it back costs, where a reload costs one.
    pub fn reload_cost(&self) -> f32 {
        if let Kind::Remade(steps) = self.kind { 0.7 * f32::from(steps) } else { 1.0 }
    }
}

/// A phi reads its argument at the end of the predecessor.
#[derive(Clone, Copy, Default)]
pub struct Use {
    pub point: Point,
    pub rank: Rank,
}

/// Two values that cost a copy, this often, unless they share a register.
#[derive(Clone, Copy)]
pub struct Affinity {
    pub result: VReg,
    pub source: VReg,
    pub weight: f32,
}

/// A value that should be in the register after another's.
#[derive(Clone, Copy)]
pub struct Neighbours {
    pub before: VReg,
    pub after: VReg,
}

#[derive(Default)]
pub struct Values {
    values: Vec<Value>,
    /// Every value that the code defines, in the order of the definitions, except those that are deferred.
    pub defined: Vec<VReg>,
    pub affinities: Vec<Affinity>,
    pub neighbours: Vec<Neighbours>,
    /// The argument registers of each indirect call, at the point before it: its target should be elsewhere.
    pub crowded: Vec<(Point, RegSet)>,
    /// The units that calls destroy. A function that must preserve one saves it in any case.
    pub destroyed_by_calls: RegSet,
    uses: Vec<Use>,
    unsorted_uses: Vec<(VReg, Use)>,
    recipes: Vec<Inst>,
}

impl Index<VReg> for Values {
    type Output = Value;
    #[inline]
    fn index(&self, value: VReg) -> &Value {
        &self.values[value.index()]
    }
}

/// Turns the phis of blocks with one predecessor into copies, so that only joins need moves on their edges.
pub fn simplify(function: &mut Function) {
    for &block in &function.layout {
        let data = &mut function.blocks[block];
        if data.preds.len() == 1 && !data.phis.is_empty() {
            let at = usize::from(data.insts.first().is_some_and(|inst| inst.opcode == Opcode::LANDING_PAD));
            data.phis.iter_mut().for_each(|phi| phi.opcode = Opcode::COPY);
            data.insts.splice(at..at, data.phis.drain(..));
        }
    }
}

/// The phi's result, and its argument from the predecessor at `index`.
#[inline]
pub fn phi_pair(function: &Function, phi: &Inst, index: usize) -> (VReg, VReg) {
    let operands = function.operands(phi);
    operands[0].value().zip(operands[1 + index].value()).expect("the operands of a phi are values")
}

/// The operand that may change places with the tied use at `index`.
pub fn commutes_with(inst: &Inst, operands: &[Operand], index: usize, file: &RegisterFile) -> Option<usize> {
    if !inst.has(Traits::COMMUTES) {
        return None;
    }
    let bank = file.info(operands[index].as_reg()?.class).bank;
    let is_data = |reg: &RegOperand| !reg.is_def() && file.info(reg.class).bank == bank;
    let mut uses = (0..operands.len()).filter(|&at| operands[at].as_reg().is_some_and(is_data));
    let (first, second) = (uses.next()?, uses.next()?);
    let other = if index == first { second } else { (index == second).then_some(first)? };
    operands[other].as_reg().is_some_and(|reg| reg.value.is_some() && reg.reg.is_none()).then_some(other)
}

impl Values {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// In order.
    #[inline]
    pub fn uses(&self, value: VReg) -> &[Use] {
        let range = &self[value].uses;
        &self.uses[range.start as usize..range.end as usize]
    }

    #[inline]
    pub fn uses_after(&self, value: VReg, point: Point) -> &[Use] {
        let uses = self.uses(value);
        &uses[uses.partition_point(|found| found.point <= point)..]
    }

    /// The definition of a value that is [`Kind::Remade`].
    pub fn recipe(&self, value: VReg) -> Inst {
        self.recipes[self[value].recipe as usize]
    }

    pub fn compute(&mut self, function: &Function, order: &mut Order, file: &RegisterFile) {
        self.values.clear();
        self.values.extend(function.classes.values().map(|&class| {
            let info = file.info(class);
            Value {
                kind: Kind::Plain,
                class,
                wanted: class,
                width: info.width,
                bank: info.bank,
                extent: info.extent,
                def: 0,
                def_rank: Rank::default(),
                fixed: None,
                fixed_weight: 0.0,
                weight: 0.0,
                is_deferred: false,
                is_read_in_place: false,
                uses: 0..0,
                recipe: 0,
            }
        }));
        self.defined.clear();
        self.affinities.clear();
        self.neighbours.clear();
        self.unsorted_uses.clear();
        self.recipes.clear();
        self.crowded.clear();
        self.destroyed_by_calls = RegSet::EMPTY;
        for rank in order.blocks.keys() {
            self.scan_block(function, order, file, rank);
        }
        self.sort_uses();
        self.defer_constants(function, order);
    }

    /// A constant that only phis and fixed operands read would be copied to them at best.
    fn defer_constants(&mut self, function: &Function, order: &Order) {
        for recipe in &self.recipes {
            let Some(value) = function.defs(recipe).next().filter(|&value| !self[value].is_read_in_place) else {
                continue;
            };
            let is_trivial = self[value].kind == Kind::Remade(1) && !recipe.has(Traits::LOADS | Traits::PSEUDO);
            let frequency = |rank: Rank| order.blocks[rank].frequency;
            self.values[value.index()].is_deferred = is_trivial
                || matches!(self.uses(value), [only] if frequency(only.rank) <= frequency(self[value].def_rank))
                    && self[value].kind == Kind::Remade(1);
        }
        let values = &self.values;
        self.defined.retain(|value| !values[value.index()].is_deferred);
        self.affinities.retain(|pair| {
            !values[pair.source.index()].is_deferred && values[pair.source.index()].kind != Kind::Undefined
        });
    }

    fn scan_block(&mut self, function: &Function, order: &mut Order, file: &RegisterFile, rank: Rank) {
        let (span, frequency) = (order.blocks[rank].span, order.blocks[rank].frequency);
        let data = &function.blocks[order.blocks[rank].block];
        for phi in &data.phis {
            self.define(phi_pair(function, phi, 0).0, Use { point: span.start, rank });
        }
        for (point, inst) in (span.start + 1..).zip(&data.insts) {
            let here = Use { point, rank };
            let operands = function.operands(inst);
            for (index, operand) in operands.iter().enumerate() {
                match operand {
                    Operand::Reg(reg) => {
                        let Some(value) = reg.value.expand() else { continue };
                        self.scan_operand(value, reg, here, frequency, file);
                        if reg.link != Link::None {
                            self.scan_link(inst, operands, index, frequency, file);
                        }
                    }
                    Operand::Clobbers(set) if !inst.has(Traits::RETURN) => {
                        order.add_call(point, *set, frequency);
                        self.destroyed_by_calls |= function.clobbers[*set].of(Extent::Low);
                    }
                    _ => {}
                }
            }
            let inputs = || function.registers(inst).filter(|reg| !reg.is_def());
            if inst.has(Traits::CALL) && inputs().any(|reg| reg.reg.is_none()) {
                let fixed = inputs().filter_map(|reg| reg.reg).fold(RegSet::EMPTY, |set, reg| set | RegSet::of(reg));
                self.crowded.push((point - 1, fixed));
            }
            if inst.opcode == Opcode::COPY {
                self.relate(&operands[0], &operands[1], frequency);
            } else if inst.has(Traits::CHEAP | Traits::LOADS) {
                self.classify(function, inst, file);
            }
        }
        for edge in &data.succs {
            // A copy on a critical edge may cost a branch as well.
            let weight = frequency * edge.probability * if data.succs.len() > 1 { 1.5 } else { 1.0 };
            for phi in &function.blocks[edge.to].phis {
                let (result, source) = phi_pair(function, phi, edge.index as usize);
                self.add_use(source, Use { point: span.end, rank });
                self.affinities.push(Affinity { result, source, weight });
            }
        }
    }

    #[inline]
    fn define(&mut self, value: VReg, here: Use) {
        let info = &mut self.values[value.index()];
        (info.def, info.def_rank) = (here.point, here.rank);
        self.defined.push(value);
    }

    #[inline]
    fn add_use(&mut self, value: VReg, here: Use) {
        self.values[value.index()].uses.end += 1;
        self.unsorted_uses.push((value, here));
    }

    #[inline]
    fn scan_operand(&mut self, value: VReg, reg: &RegOperand, here: Use, frequency: f32, file: &RegisterFile) {
        if reg.is_def() {
            self.define(value, here);
        } else {
            self.add_use(value, here);
            let info = &mut self.values[value.index()];
            info.weight += frequency;
            info.is_read_in_place |= reg.reg.is_none();
        }
        let info = &mut self.values[value.index()];
        if reg.reg.is_some() {
            if reg.reg == info.fixed {
                info.fixed_weight += frequency;
            } else if frequency > info.fixed_weight {
                (info.fixed, info.fixed_weight) = (reg.reg, frequency);
            }
        } else if reg.class != info.wanted {
            let (offered, known) = (file.members(reg.class), file.members(info.wanted));
            if (offered - known).is_empty() && !offered.is_empty() {
                info.wanted = reg.class;
            }
        }
    }

    fn scan_link(&mut self, inst: &Inst, operands: &[Operand], index: usize, frequency: f32, file: &RegisterFile) {
        match operands[index].as_reg().map(|reg| reg.link) {
            Some(Link::Tied(def) | Link::Prefixed(def)) => {
                let def = &operands[usize::from(def)];
                self.relate(def, &operands[index], frequency * 0.99);
                if let Some(other) = commutes_with(inst, operands, index, file) {
                    self.relate(def, &operands[other], frequency * 0.98);
                }
            }
            Some(Link::Follows) => {
                let pair = operands[index - 1].value().zip(operands[index].value());
                self.neighbours.extend(pair.map(|(before, after)| Neighbours { before, after }));
            }
            _ => {}
        }
    }

    fn relate(&mut self, result: &Operand, source: &Operand, weight: f32) {
        let pair = result.value().zip(source.value());
        self.affinities.extend(pair.map(|(result, source)| Affinity { result, source, weight }));
    }

    /// Notes a definition that need not be kept: it makes the same value in any register, anywhere.
    fn classify(&mut self, function: &Function, inst: &Inst, file: &RegisterFile) {
        let [Operand::Reg(def), rest @ ..] = function.operands(inst) else { return };
        let Some(value) = def.value.expand().filter(|_| def.role == Role::Def) else { return };
        if inst.opcode == Opcode::UNDEF {
            self.values[value.index()].kind = Kind::Undefined;
            return;
        }
        let reads_constant =
            || inst.access.expand().is_some_and(|id| function.accesses[id].base == AccessBase::Constant);
        let members = file.members(self[value].class);
        if !(inst.traits - Traits::LOADS).is_pure()
            || inst.has(Traits::LOADS) && !reads_constant()
            || def.reg.is_some()
            || !(members - file.members(def.class)).is_empty()
        {
            return;
        }
        let mut steps = 1;
        for operand in rest {
            match operand {
                Operand::Reg(reg) if reg.is_def() => return,
                Operand::Reg(reg) => {
                    let Some(input) = reg.value.expand() else { continue };
                    // The one input is made first, in the same register.
                    let Kind::Remade(before) = self[input].kind else { return };
                    let fits = self[input].class == self[value].class && (members - file.members(reg.class)).is_empty();
                    if steps > 1 || before >= LONGEST_RECIPE || !fits || reg.reg.is_some() || inst.has(Traits::LOADS) {
                        return;
                    }
                    steps += before;
                }
                Operand::Clobbers(_) => return,
                _ => {}
            }
        }
        let info = &mut self.values[value.index()];
        (info.kind, info.recipe) = (Kind::Remade(steps), self.recipes.len() as u32);
        self.recipes.push(*inst);
    }

    /// A counting sort by value. Until now, each value's range ends at its number of uses.
    fn sort_uses(&mut self) {
        let mut start = 0;
        for info in &mut self.values {
            let count = info.uses.end;
            info.uses = start..start;
            start += count;
        }
        self.uses.resize(start as usize, Use::default());
        for &(value, found) in &self.unsorted_uses {
            let end = &mut self.values[value.index()].uses.end;
            self.uses[*end as usize] = found;
            *end += 1;
        }
    }
}
