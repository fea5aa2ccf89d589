//! Seeded random functions that mix every constraint with any control flow, irreducible loops included.

use fastrand::Rng;
use sieve_isa::*;
use sieve_machine::{Function, Goal, JumpTableData};

use crate::mock::*;

const VALUE_CLASSES: [RegClass; 8] = [CORE, CORE, CORE, CORE, SINGLE, DOUBLE, QUAD, MASK];

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Branches,
    Invoke,
    Switch,
}

struct Generator {
    builder: Builder,
    rng: Rng,
    /// The values that are defined on every path to the current instruction.
    available: Vec<VReg>,
    /// How far back operands are picked, which sets the pressure.
    window: usize,
}

pub fn generate(seed: u64) -> Function {
    let mut rng = Rng::with_seed(seed);
    let (mut builder, _) = Builder::new([]);
    let endings = shape(&mut builder, &mut rng);
    let goal = [Goal::Speed, Goal::Speed, Goal::Speed, Goal::Size, Goal::CompileTime][rng.usize(..5)];
    (builder.function.goal, builder.function.frame.returns_twice) = (goal, rng.u8(..10) == 0);
    let dominators = builder.function.dominators();
    let window = [2, 4, 12, 40][rng.usize(..4)];
    let mut generator = Generator { builder, rng, available: Vec::new(), window };

    let layout = generator.builder.function.layout.clone();
    let mut at_end: Vec<Vec<VReg>> = Vec::new();
    let mut phis = Vec::new();
    let mut results = Vec::new();
    for (index, &block) in layout.iter().enumerate() {
        generator.available =
            dominators.parent(index as u32).map_or(Vec::new(), |parent| at_end[parent as usize].clone());
        generator.builder.at(block);
        let data = &generator.builder.function.blocks[block];
        if index == 0 || data.is_landing_pad {
            generator.arrive(if index == 0 { Opcode::ENTRY } else { Opcode::LANDING_PAD });
            results.clear();
        } else {
            generator.available.append(&mut results);
            for _ in 0..generator.rng.usize(..=generator.window.min(12)) / 2 {
                let class = generator.class();
                let value = generator.builder.value(class);
                generator.available.push(value);
                phis.push((block, value));
            }
        }
        for _ in 0..generator.rng.usize(..16).saturating_sub(3) {
            generator.instruction();
        }
        results = generator.end(endings[index]);
        at_end.push(generator.available.clone());
    }
    for (block, value) in phis {
        let (class, preds) =
            (generator.builder.function.classes[value], generator.builder.function.blocks[block].preds.clone());
        let arguments = preds.iter().map(|pred| {
            generator.available = at_end[pred.as_u32() as usize].clone();
            generator.pick(class)
        });
        let arguments: Vec<VReg> = arguments.collect();
        generator.builder.at(block).phi(value, &arguments);
    }
    generator.builder.function
}

/// Makes the blocks and edges. An invoke or a switch is followed by a block for each of its successors.
fn shape(builder: &mut Builder, rng: &mut Rng) -> Vec<Ending> {
    let (mut endings, mut nodes) = (Vec::new(), Vec::new());
    for _ in 0..rng.usize(1..14) {
        let ending = [Ending::Invoke, Ending::Switch].get(rng.usize(..12)).copied().unwrap_or(Ending::Branches);
        let frequency = if nodes.is_empty() { 1.0 } else { 8f32.powi(rng.i32(-2..3)) };
        let head = builder.add_block(frequency);
        endings.push(ending);
        let mut exits = vec![head];
        if ending != Ending::Branches {
            exits = vec![builder.add_block(frequency / 2.0), builder.add_block(frequency / 2.0)];
            exits.iter().for_each(|&exit| builder.function.add_edge(head, exit, 0.5));
            builder.function.blocks[exits[1]].is_landing_pad = ending == Ending::Invoke;
            endings.extend([Ending::Branches; 2]);
        }
        nodes.push((head, exits));
    }
    for (index, (_, exits)) in nodes.iter().enumerate() {
        for &exit in exits {
            let next = nodes.get(index + 1).map(|node| node.0);
            let must_continue = next.is_some_and(|next| builder.function.blocks[next].preds.is_empty());
            let mut targets: Vec<Block> = next.filter(|_| must_continue || rng.bool()).into_iter().collect();
            if nodes.len() > 1 && rng.u8(..4) > 0 {
                targets.push(nodes[rng.usize(1..nodes.len())].0);
            }
            targets.dedup();
            rng.shuffle(&mut targets);
            let probability = if targets.len() == 1 { 1.0 } else { rng.f32() };
            for (&to, probability) in targets.iter().zip([probability, 1.0 - probability]) {
                builder.function.add_edge(exit, to, probability);
            }
        }
    }
    endings
}

impl Generator {
    fn class(&mut self) -> RegClass {
        VALUE_CLASSES[self.rng.usize(..VALUE_CLASSES.len())]
    }

    fn pick(&mut self, class: RegClass) -> VReg {
        let classes = &self.builder.function.classes;
        let recent: Vec<VReg> =
            self.available.iter().rev().copied().filter(|&value| classes[value] == class).take(self.window).collect();
        recent[self.rng.usize(..recent.len())]
    }

    fn read(&mut self, class: RegClass) -> RegOperand {
        RegOperand::new(Role::Use, class).holding(self.pick(CLASSES[class.index()].widest))
    }

    fn write(&mut self, role: Role, class: RegClass) -> RegOperand {
        RegOperand::new(role, class).holding(self.builder.value(CLASSES[class.index()].widest))
    }

    fn push(&mut self, opcode: Opcode, registers: &[RegOperand], more: &[Operand]) {
        let mut operands: Vec<Operand> = registers.iter().map(|&reg| reg.into()).collect();
        if !opcode.is_shared() {
            operands.push(self.builder.serial());
        }
        operands.extend(more);
        self.builder.push(opcode, &operands);
        self.available.extend(registers.iter().filter(|reg| reg.is_def()).map(|reg| reg.value.unwrap()));
    }

    fn arrive(&mut self, opcode: Opcode) {
        let fixed = [(CORE, 0), (CORE, 1), (SINGLE, 64), (DOUBLE, 66), (QUAD, 68), (MASK, 127)];
        let defs = fixed.map(|(class, reg)| self.write(Role::Def, class).at(PhysReg(reg)));
        self.push(opcode, &defs, &[]);
    }

    fn call(&mut self, opcode: Opcode) {
        let mut operands =
            vec![self.write(Role::Def, CORE).at(PhysReg(0)), self.write(Role::Def, DOUBLE).at(FIRST_VECTOR)];
        for (class, reg) in
            [(CORE, 0), (CORE, 1), (CORE, 2), (CORE, 3), (SINGLE, 65), (DOUBLE, 66), (QUAD, 68), (QUAD, 72)]
        {
            if self.rng.bool() {
                operands.push(self.read(class).at(PhysReg(reg)));
            }
        }
        if self.rng.bool() {
            operands.push(self.read(CORE));
        }
        let clobbers = self.builder.function.clobber_set(CONVENTION);
        self.push(opcode, &operands, &[clobbers.into()]);
    }

    fn list(&mut self, class: RegClass) {
        let length = self.rng.u8(2..=4);
        let follows = |lane| if lane == 0 { Link::None } else { Link::Follows };
        let (has_defs, has_uses) = [(true, false), (false, true), (true, true)][self.rng.usize(..3)];
        let ties_all = self.rng.bool();
        let mut operands = Vec::new();
        for lane in (0..length).filter(|_| has_defs) {
            operands.push(self.write(Role::Def, class).linked(follows(lane)));
        }
        for lane in (0..length).filter(|_| has_uses) {
            let link = if has_defs && (ties_all || lane == 0) { Link::Tied(lane) } else { follows(lane) };
            operands.push(self.read(class).linked(link));
        }
        operands.push(self.read(CORE));
        self.push(EFFECT, &operands, &[]);
    }

    fn instruction(&mut self) {
        let (class, other) = (self.class(), self.class());
        // The one mask register cannot hold two values.
        let other = if other == MASK && class == MASK { CORE } else { other };
        let roomy = if class == MASK { CORE } else { class };
        let [narrow, also_narrow] = [(); 2].map(|()| [LOW, EVEN, CORE][self.rng.usize(..3)]);
        let tie = if self.rng.bool() { Link::Tied(0) } else { Link::Prefixed(0) };
        let def = self.write(Role::Def, class);
        let (opcode, operands) = match self.rng.u8(..16) {
            0 => return self.call(CALL),
            1 => return self.list(roomy),
            2 => (Opcode::COPY, vec![def, self.read(class)]),
            3 => (CONSTANT, vec![def]),
            4 if self.rng.bool() => (Opcode::UNDEF, vec![def]),
            4 | 5 => (CONSTANT, vec![def, self.read(class).linked(if self.rng.bool() { tie } else { Link::None })]),
            6 => (ADD, vec![self.write(Role::Def, roomy), self.read(roomy).linked(tie), self.read(roomy)]),
            7 => (EFFECT, vec![def, self.read(class).linked(tie), self.read(other)]),
            8 => (EFFECT, vec![self.write(Role::EarlyDef, roomy), self.read(roomy), self.read(other)]),
            9 => (EFFECT, vec![self.write(Role::EarlyDef, roomy), self.read(roomy).linked(tie), self.read(roomy)]),
            10 => (EFFECT, vec![self.write(Role::Def, narrow), self.read(also_narrow), self.read(narrow)]),
            11 => (
                EFFECT,
                vec![self.write(Role::Def, COUNTER), self.read(COUNTER).linked(Link::Tied(0)), self.read(narrow)],
            ),
            12 => (
                EFFECT,
                vec![def, self.write(Role::Def, other), self.read(other).linked(Link::Tied(1)), self.read(class)],
            ),
            13 => (SLOW, vec![def, self.read(other)]),
            _ => (EFFECT, vec![def, self.read(class), self.read(other), self.read(CORE)]),
        };
        // Most are pure, so that the scheduler has something to move.
        let opcode = if opcode == EFFECT && self.rng.u8(..3) > 0 { SLOW } else { opcode };
        self.push(opcode, &operands, &[]);
    }

    /// Ends the block. Returns the values that exist only in its first successor.
    fn end(&mut self, ending: Ending) -> Vec<VReg> {
        let targets: Vec<Block> = self.builder.function.blocks[self.builder.block].successors().collect();
        let known = self.available.len();
        let (value, narrow) = (self.read(CORE), self.read(LOW));
        match (ending, &targets[..]) {
            (Ending::Invoke, _) => self.call(INVOKE),
            (Ending::Switch, _) => {
                let data = JumpTableData { targets: targets.clone(), entry_bytes: 4, shift: 0, base: None };
                let table = self.builder.function.jump_tables.push(data);
                self.push(SWITCH, &[value], &[Symbol::JumpTable(table).into()]);
            }
            (_, []) => self.push(RETURN, &[value.at(PhysReg(0))], &[]),
            (_, &[taken, _]) => {
                self.push(EFFECT, &[], &[]);
                self.push(BRANCH, &[narrow], &[taken.into()]);
            }
            _ => {}
        }
        let otherwise = if ending == Ending::Invoke { targets.first() } else { targets.last() };
        if let Some(&to) = otherwise.filter(|_| ending != Ending::Switch) {
            self.builder.push(Opcode::JUMP, &operands![to]);
        }
        self.available.split_off(known)
    }
}
