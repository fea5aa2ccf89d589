//! A function in machine IR.

use std::any::Any;
use std::borrow::Cow;

use cranelift_entity::PrimaryMap;
use sieve_ir::Loc;
use sieve_isa::{
    Asm, Block, BlockAddress, ClobberSet, JumpTable, Label, Opcode, Operand, PoolEntry, RegClass, RegOperand, Role,
    Runtime, Table, VReg,
};

use crate::{
    Access, AccessId, AsmStatement, BlockData, CallSite, Clobbers, Frame, Goal, Inst, JumpTableData, PoolData,
    Predicate, UnwindOp,
};

pub struct Function {
    pub table: &'static Table,
    pub goal: Goal,
    pub blocks: PrimaryMap<Block, BlockData>,
    /// The blocks in use. Selection leaves them in reverse post-order, with each loop's blocks together.
    pub layout: Vec<Block>,
    pub operand_pool: Vec<Operand>,
    /// The widest class that can hold each value: it gives the size of its copies and spills.
    pub classes: PrimaryMap<VReg, RegClass>,
    pub accesses: PrimaryMap<AccessId, Access>,
    pub frame: Frame,
    /// What this function's own convention lets it destroy. The rest it must save if it writes it.
    pub may_clobber: Clobbers,
    pub clobbers: PrimaryMap<ClobberSet, Clobbers>,
    pub pool: PrimaryMap<PoolEntry, PoolData>,
    pub jump_tables: PrimaryMap<JumpTable, JumpTableData>,
    pub runtime: PrimaryMap<Runtime, Cow<'static, str>>,
    pub asms: PrimaryMap<Asm, AsmStatement>,
    pub labels: PrimaryMap<Label, ()>,
    /// The function and the IR block of each `blockaddress` that the code mentions.
    pub block_addresses: PrimaryMap<BlockAddress, (sieve_ir::Global, sieve_ir::Block)>,
    /// Where the address of each of this function's own IR blocks points, if it is taken.
    pub taken_addresses: Vec<(sieve_ir::Block, Block)>,
    /// The handlers of each block that ends in an invoke.
    pub call_sites: Vec<CallSite>,
    /// The type infos and filters that [`CallSite::actions`] refer to.
    pub exception_types: crate::pools::ExceptionTypes,
    pub unwind_ops: Vec<UnwindOp>,
    pub debug_values: Vec<crate::DebugValue>,
    /// The first thing that was found to be unsupported. The pipeline stops after the phase that sets it.
    pub refusal: Option<(String, Loc)>,
    target_state: Option<Box<dyn Any + Send>>,
    pub(crate) spare_lists: Vec<Vec<Inst>>,
}

impl Function {
    pub fn new(table: &'static Table) -> Function {
        Function {
            table,
            goal: Goal::Speed,
            blocks: PrimaryMap::new(),
            layout: Vec::new(),
            operand_pool: Vec::new(),
            classes: PrimaryMap::new(),
            accesses: PrimaryMap::new(),
            frame: Frame::default(),
            may_clobber: Clobbers::default(),
            clobbers: PrimaryMap::new(),
            pool: PrimaryMap::new(),
            jump_tables: PrimaryMap::new(),
            runtime: PrimaryMap::new(),
            asms: PrimaryMap::new(),
            labels: PrimaryMap::new(),
            block_addresses: PrimaryMap::new(),
            taken_addresses: Vec::new(),
            call_sites: Vec::new(),
            exception_types: Default::default(),
            unwind_ops: Vec::new(),
            debug_values: Vec::new(),
            refusal: None,
            target_state: None,
            spare_lists: Vec::new(),
        }
    }

    /// Empties the function, and keeps its large buffers for the next one.
    pub fn clear(&mut self) {
        let mut old = std::mem::replace(self, Function::new(self.table));
        old.spare_lists.extend(old.blocks.values_mut().map(|block| {
            block.insts.clear();
            std::mem::take(&mut block.insts)
        }));
        macro_rules! reuse {
            ($($field:ident),*) => { $(old.$field.clear(); self.$field = old.$field;)* };
        }
        reuse!(blocks, layout, operand_pool, classes, accesses);
        self.spare_lists = old.spare_lists;
    }

    pub fn new_value(&mut self, class: RegClass) -> VReg {
        self.classes.push(class)
    }

    pub fn operands(&self, inst: &Inst) -> &[Operand] {
        &self.operand_pool[inst.operand_range()]
    }

    pub fn operands_mut(&mut self, inst: &Inst) -> &mut [Operand] {
        &mut self.operand_pool[inst.operand_range()]
    }

    pub fn registers(&self, inst: &Inst) -> impl Iterator<Item = &RegOperand> {
        self.operands(inst).iter().filter_map(Operand::as_reg)
    }

    /// The values that `inst` defines.
    pub fn defs(&self, inst: &Inst) -> impl Iterator<Item = VReg> {
        self.registers(inst).filter(|reg| reg.is_def()).filter_map(|reg| reg.value.expand())
    }

    /// The values that `inst` reads.
    pub fn uses(&self, inst: &Inst) -> impl Iterator<Item = VReg> {
        self.registers(inst).filter(|reg| !reg.is_def()).filter_map(|reg| reg.value.expand())
    }

    /// Makes an instruction, but puts it in no block. Each register operand that the row describes takes its
    /// constraints from there. Any further operands, and all those of a shared opcode, are kept as given.
    pub fn build(&mut self, opcode: Opcode, operands: &[Operand], loc: Loc) -> Inst {
        let first = self.operand_pool.len();
        self.operand_pool.extend_from_slice(operands);
        let traits = if opcode.is_shared() {
            opcode.shared_traits()
        } else {
            let specs = self.table.operands(opcode);
            debug_assert!(specs.len() <= operands.len(), "too few operands for {}", self.table.name(opcode));
            for (operand, spec) in self.operand_pool[first..].iter_mut().zip(specs) {
                if let (Operand::Reg(given), Some(blank)) = (operand, spec.register()) {
                    *given = RegOperand { value: given.value, reg: given.reg.or(blank.reg), ..blank };
                }
            }
            self.table.traits(opcode)
        };
        let (first, count) = (first as u32, operands.len() as u32);
        Inst { opcode, traits, predicate: Predicate::ALWAYS, loc, access: None.into(), first, count }
    }

    /// The same instruction with operands of its own.
    pub fn duplicate(&mut self, inst: &Inst) -> Inst {
        let first = self.operand_pool.len() as u32;
        self.operand_pool.extend_from_within(inst.operand_range());
        Inst { first, ..*inst }
    }

    /// An operand that reads `value` from any register of its class.
    pub fn read(&self, value: VReg) -> RegOperand {
        RegOperand::new(Role::Use, self.classes[value]).holding(value)
    }

    /// An operand that defines `value` in any register of its class.
    pub fn write(&self, value: VReg) -> RegOperand {
        RegOperand::new(Role::Def, self.classes[value]).holding(value)
    }

    pub fn build_copy(&mut self, to: VReg, from: VReg, loc: Loc) -> Inst {
        self.build(Opcode::COPY, &[self.write(to).into(), self.read(from).into()], loc)
    }

    /// Whether two instructions may touch the same bytes, judged by their accesses alone.
    pub fn may_overlap(&self, one: &Inst, other: &Inst) -> bool {
        match (one.access.expand(), other.access.expand()) {
            (Some(one), Some(other)) => self.accesses[one].may_overlap(&self.accesses[other]),
            _ => true,
        }
    }

    /// Records that the function needs something that Sieve cannot do, named as a user would know it.
    pub fn refuse(&mut self, what: impl Into<String>, loc: Loc) {
        self.refusal.get_or_insert_with(|| (what.into(), loc));
    }

    /// What the target remembers about this function between phases. It must always ask for the same type.
    pub fn state_mut<T: Any + Default + Send>(&mut self) -> &mut T {
        let state = self.target_state.get_or_insert_with(|| Box::new(T::default()));
        state.downcast_mut().expect("a target has one type of state")
    }

    pub fn state<T: Any>(&self) -> Option<&T> {
        self.target_state.as_ref()?.downcast_ref()
    }
}
