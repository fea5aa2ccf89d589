//! A target with every awkward kind of register, a builder for its functions, and an interpreter.
#![allow(dead_code, reason = "each test program uses a part")]

pub mod run;

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use cranelift_entity::EntityRef;
use sieve_ir::{Loc, Size};
use sieve_isa::*;
use sieve_machine::*;
use smallvec::SmallVec;

pub const CORE: RegClass = RegClass(0);
pub const LOW: RegClass = RegClass(1);
pub const EVEN: RegClass = RegClass(2);
pub const COUNTER: RegClass = RegClass(3);
pub const SINGLE: RegClass = RegClass(4);
pub const DOUBLE: RegClass = RegClass(5);
pub const QUAD: RegClass = RegClass(6);
pub const MASK: RegClass = RegClass(7);

pub const FIRST_VECTOR: PhysReg = PhysReg(64);

const fn class(
    name: &'static str,
    bank: Bank,
    members: RegSet,
    width: u8,
    extent: Extent,
    widest: RegClass,
) -> ClassInfo {
    ClassInfo {
        name,
        bank,
        members,
        width,
        extent,
        spill_size: Size::fixed(4 * width as i64),
        spill_align_log2: 2,
        widest,
    }
}

pub const CLASSES: &[ClassInfo] = &[
    class("core", Bank::Integer, RegSet::run(PhysReg(0), 8), 1, Extent::Full, CORE),
    class("low", Bank::Integer, RegSet::run(PhysReg(0), 4), 1, Extent::Full, CORE),
    class("even", Bank::Integer, RegSet::stepped(PhysReg(0), 4, 2), 1, Extent::Full, CORE),
    class("counter", Bank::Integer, RegSet::of(PhysReg(7)), 1, Extent::Full, CORE),
    class("single", Bank::Vector, RegSet::run(FIRST_VECTOR, 24), 1, Extent::Low, SINGLE),
    class("double", Bank::Vector, RegSet::stepped(FIRST_VECTOR, 12, 2), 2, Extent::Low, DOUBLE),
    class("quad", Bank::Vector, RegSet::stepped(FIRST_VECTOR, 6, 4), 4, Extent::Full, QUAD),
    class("mask", Bank::Predicate, RegSet::of(PhysReg(127)), 1, Extent::Full, MASK),
];

/// A call keeps core registers 4 to 7, and the last eight vector units unless they hold a quad.
pub const CONVENTION: Clobbers = {
    let low = RegSet::run(PhysReg(0), 4).union(RegSet::run(FIRST_VECTOR, 16)).union(RegSet::of(PhysReg(127)));
    Clobbers([low, low, low.union(RegSet::run(FIRST_VECTOR, 24))])
};

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident $number:literal $($traits:ident)*;)*) => {
        $($(#[$doc])* pub const $name: Opcode = Opcode(Opcode::FIRST_ROW + $number);)*
        const ROWS: &[(&str, Traits)] = &[$((stringify!($name), Traits::empty()$(.union(Traits::$traits))*)),*];
    };
}

opcodes! {
    /// Shows its inputs in the trace, and gives new results each time.
    EFFECT 0 SIDE_EFFECTS;
    ADD 1 COMMUTES;
    CONSTANT 2 CHEAP;
    CALL 3 CALL;
    /// Taken or not by its immediate and the length of the trace.
    BRANCH 4 TERMINATOR;
    BRANCH_NOT 5 TERMINATOR;
    GOTO 6 TERMINATOR BARRIER;
    FAR_GOTO 7 TERMINATOR BARRIER;
    RETURN 8 TERMINATOR BARRIER RETURN;
    INVOKE 9 TERMINATOR CALL;
    SWITCH 10 TERMINATOR BARRIER;
    SLOW 11;
}

/// Its rows describe no operands, so each instruction brings its own constraints.
static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let profile = |traits, latency| Profile {
        features: Features::default(),
        traits,
        latency: LatencyClass(latency),
        size: 4,
        has_twin: false,
    };
    let (mut text, mut rows, mut profiles) =
        (String::new(), vec![[0; 16]; Opcode::FIRST_ROW.into()], vec![profile(Traits::empty(), 0)]);
    for &(name, traits) in ROWS {
        let words = [(text.len() << 8 | name.len()) as u32, 0, 0, (profiles.len() as u32) << 16];
        rows.push(words.map(u32::to_le_bytes).as_flattened().try_into().unwrap());
        profiles.push(profile(traits, u8::from(name == "SLOW")));
        text += name;
    }
    let shapes = &[Shape { operands: Span(0), fields: Span(0) }];
    Table {
        rows: rows.leak(),
        text: text.leak(),
        profiles: profiles.leak(),
        shapes,
        latencies: &[1, 4],
        syntax: &[],
        by_mnemonic: &[],
        specs: &[],
        fields: &[],
        kinds: &[],
        register_codes: &[],
        names: &[],
        codecs: &[],
        features: &[],
        cpus: &[],
        suffixes: &[],
        aliases: &[],
        halfwords: false,
    }
});

pub struct Mock;

impl Target for Mock {
    fn table(&self) -> &'static Table {
        &TABLE
    }

    fn classes(&self) -> &'static [ClassInfo] {
        CLASSES
    }

    fn registers(&self, _: &Function, _: &Context) -> Registers {
        Registers { allocatable: RegSet(!0), preferred: RegSet::EMPTY }
    }

    fn after_allocation(&self, _: &mut Function, _: &mut Context) {}

    fn after_layout(&self, function: &mut Function, _: &mut Context) {
        relax_branches(function, self);
    }

    fn jump(&self, function: &mut Function, to: Block, loc: Loc) -> Inst {
        function.build(GOTO, &operands![to], loc)
    }

    fn inverted(&self, function: &mut Function, branch: &Inst, to: Block) -> Option<Inst> {
        let opcode = [(BRANCH, BRANCH_NOT), (BRANCH_NOT, BRANCH)].into_iter().find(|pair| pair.0 == branch.opcode)?.1;
        let mut inverse = function.duplicate(branch);
        inverse.opcode = opcode;
        *function.operands_mut(&inverse).last_mut()? = to.into();
        Some(inverse)
    }

    fn loop_alignment(&self, _: &Function) -> u8 {
        4
    }
}

impl Branches for Mock {
    fn size(&self, _: &Function, inst: &Inst) -> u32 {
        if inst.opcode == FAR_GOTO { 8 } else { 4 }
    }

    fn reach(&self, _: &Function, inst: &Inst) -> Option<RangeInclusive<i64>> {
        match inst.opcode {
            BRANCH | BRANCH_NOT => Some(-64..=64),
            GOTO => Some(-256..=256),
            _ => None,
        }
    }

    fn widen(&self, function: &mut Function, inst: &Inst) -> Option<SmallVec<[Inst; 2]>> {
        let to = function.branch_target(inst).filter(|_| inst.opcode == GOTO)?;
        Some([function.build(FAR_GOTO, &operands![to], inst.loc)].into_iter().collect())
    }
}

/// Runs passes with verification on, and returns what they reported.
pub fn with_context(passes: impl FnOnce(&mut Context)) -> Monitor {
    static MODULE: LazyLock<sieve_ir::Module> = LazyLock::new(sieve_ir::Module::default);
    let mut monitor =
        Monitor::new(Arc::new(MonitorOptions { stats: true, remarks: true, ..MonitorOptions::default() }));
    let options = Options { verify: true, ..Options::default() };
    passes(&mut Context {
        module: &MODULE,
        function: sieve_ir::Global::new(0),
        options: &options,
        monitor: &mut monitor,
    });
    monitor
}

pub struct Builder {
    pub function: Function,
    pub block: Block,
    serial: i64,
}

impl Builder {
    /// A function with blocks of these frequencies, laid out in this order.
    pub fn new<const N: usize>(frequencies: [f32; N]) -> (Builder, [Block; N]) {
        let mut function = Function::new(Mock.table());
        function.may_clobber = CONVENTION;
        let mut builder = Builder { function, block: Block::new(0), serial: 0 };
        let blocks = frequencies.map(|frequency| builder.add_block(frequency));
        (builder, blocks)
    }

    pub fn add_block(&mut self, frequency: f32) -> Block {
        let block = self.function.new_block();
        self.function.blocks[block].frequency = frequency;
        self.function.layout.push(block);
        block
    }

    pub fn at(&mut self, block: Block) -> &mut Builder {
        self.block = block;
        self
    }

    /// An immediate that no other instruction has.
    pub fn serial(&mut self) -> Operand {
        self.serial += 1;
        self.serial.into()
    }

    pub fn push(&mut self, opcode: Opcode, operands: &[Operand]) {
        let inst = self.function.build(opcode, operands, Loc::default());
        let data = &mut self.function.blocks[self.block];
        if opcode == Opcode::PHI { data.phis.push(inst) } else { data.insts.push(inst) }
    }

    pub fn value(&mut self, class: RegClass) -> VReg {
        self.function.new_value(class)
    }

    /// An instruction that defines a new value from `inputs`.
    pub fn define(&mut self, opcode: Opcode, class: RegClass, inputs: &[VReg]) -> VReg {
        let value = self.value(class);
        let mut operands = vec![self.function.write(value).into()];
        operands.extend(inputs.iter().map(|&input| Operand::from(self.function.read(input))));
        operands.push(self.serial());
        self.push(opcode, &operands);
        value
    }

    /// An instruction that shows `inputs` in the trace.
    pub fn show(&mut self, inputs: &[VReg]) {
        let mut operands: Vec<Operand> = inputs.iter().map(|&input| self.function.read(input).into()).collect();
        operands.push(self.serial());
        self.push(EFFECT, &operands);
    }

    pub fn phi(&mut self, result: VReg, arguments: &[VReg]) {
        let mut operands = vec![self.function.write(result).into()];
        operands.extend(arguments.iter().map(|&argument| Operand::from(self.function.read(argument))));
        self.push(Opcode::PHI, &operands);
    }

    /// A call with its arguments in the first core registers, and its result in the first.
    pub fn call(&mut self, arguments: &[VReg]) -> VReg {
        let result = self.value(CORE);
        let mut operands = vec![self.function.write(result).at(PhysReg(0)).into()];
        operands.extend(
            (0..).zip(arguments).map(|(reg, &value)| Operand::from(self.function.read(value).at(PhysReg(reg)))),
        );
        operands.extend([self.function.clobber_set(CONVENTION).into(), self.serial()]);
        self.push(CALL, &operands);
        result
    }

    pub fn jump(&mut self, to: Block) {
        self.function.add_edge(self.block, to, 1.0);
        self.push(Opcode::JUMP, &operands![to]);
    }

    pub fn branch(&mut self, taken: Block, otherwise: Block, probability: f32) {
        self.function.add_edge(self.block, taken, probability);
        self.function.add_edge(self.block, otherwise, 1.0 - probability);
        let serial = self.serial();
        self.push(BRANCH, &[serial, taken.into()]);
        self.push(Opcode::JUMP, &operands![otherwise]);
    }

    pub fn ret(&mut self) {
        self.push(RETURN, &[]);
    }
}

/// How many instructions of a block have one of these opcodes.
pub fn count(function: &Function, block: Block, opcodes: &[Opcode]) -> usize {
    function.blocks[block].insts.iter().filter(|inst| opcodes.contains(&inst.opcode)).count()
}
