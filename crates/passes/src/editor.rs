//! A body that a pass is changing.
//!
//! The IR has no use lists, so a replacement is only noted, and applied to all operands when the pass ends. Until then,
//! operands must be read through the editor.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use sieve_ir::cfg::{Cfg, Dominators};
use sieve_ir::{ApInt, AttrFlags, Block, Body, Callee, Effects, Global, Inst, InstData, Module, Opcode, Type, Value};
use smallvec::SmallVec;

pub struct Editor<'a> {
    pub module: &'a Module,
    pub function: Global,
    pub body: &'a mut Body,
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub count: &'a mut dyn FnMut(&'static str),
    replaced: SecondaryMap<Value, PackedOption<Value>>,
    uses: SecondaryMap<Value, u32>,
}

impl<'a> Editor<'a> {
    pub fn new(
        module: &'a Module,
        function: Global,
        body: &'a mut Body,
        count: &'a mut dyn FnMut(&'static str),
    ) -> Self {
        let mut uses = SecondaryMap::with_capacity(body.value_bound());
        body.all_insts().flat_map(|inst| body.operands(inst)).for_each(|&value| uses[value] += 1);
        let (cfg, dominators, replaced) = Default::default();
        let mut editor = Editor { module, function, body, cfg, dominators, count, replaced, uses };
        editor.analyse_control();
        editor
    }

    pub fn analyse_control(&mut self) {
        self.cfg.compute(&*self.body);
        self.dominators.compute(&self.cfg);
    }

    pub fn finish(self) {
        let replaced = &self.replaced;
        if !replaced.is_empty() {
            self.body.map_values(|value| resolve(replaced, value));
        }
    }

    /// The reachable instructions, each after those that dominate it.
    pub fn in_order(&self) -> Vec<Inst> {
        self.cfg.reverse_postorder().iter().flat_map(|&block| self.body.insts(Block::from_u32(block))).collect()
    }

    pub fn is_placed(&self, inst: Inst) -> bool {
        self.body.block_of(inst).is_some()
    }

    /// The reachable predecessors, one for each edge.
    pub fn preds(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        self.cfg
            .predecessors(block.as_u32())
            .iter()
            .filter(|&&pred| self.cfg.is_reachable(pred))
            .map(|&pred| Block::from_u32(pred))
    }

    /// Whether the edge closes a cycle, so that an instruction on its two sides may stand for two different values.
    pub fn goes_back(&self, from: Block, to: Block) -> bool {
        self.cfg.rpo_index(from.as_u32()) >= self.cfg.rpo_index(to.as_u32())
    }

    /// Whether `value` is computed before `block` is entered, on every path.
    pub fn is_known_before(&self, value: Value, block: Block) -> bool {
        let home = value.as_inst().map(|inst| self.body.block_of(inst));
        home.is_none_or(|home| {
            home.is_some_and(|home| self.dominators.strictly_dominates(home.as_u32(), block.as_u32()))
        })
    }

    pub fn current(&self, value: Value) -> Value {
        resolve(&self.replaced, value)
    }

    pub fn operand(&self, inst: Inst, index: usize) -> Value {
        self.current(self.body.operand(inst, index))
    }

    pub fn operands(&self, inst: Inst) -> SmallVec<[Value; 4]> {
        self.body.operands(inst).iter().map(|&value| self.current(value)).collect()
    }

    /// The first `N` operands of `value`, if an instruction with this opcode gives it.
    pub fn as_op<const N: usize>(&self, value: Value, opcode: Opcode) -> Option<[Value; N]> {
        self.body.defined_by(value, opcode).map(|inst| std::array::from_fn(|index| self.operand(inst, index)))
    }

    /// What reaches `phi` from `pred`.
    pub fn incoming(&self, phi: Inst, pred: Block) -> Option<Value> {
        self.body.incoming(phi).find(|&(from, _)| from == pred).map(|(_, value)| self.current(value))
    }

    pub fn has_one_use(&self, value: Value) -> bool {
        self.uses[value] == 1
    }

    pub fn int(&mut self, ty: Type, value: &ApInt) -> Value {
        let lane = self.body.consts.apint(value);
        self.body.consts.splat(ty, lane).into()
    }

    pub fn is_zero(&self, value: Value) -> bool {
        value.as_const().is_some_and(|constant| self.body.consts.is_zero(constant))
    }

    pub fn is_all_ones(&self, value: Value) -> bool {
        self.body.as_splat_int(value).is_some_and(|int| int.is_all_ones())
    }

    /// Makes an instruction just before `before`, with its location.
    pub fn insert(&mut self, before: Inst, data: InstData, operands: &[Value]) -> Inst {
        let inst = self.body.create(data.with_loc(self.body[before].loc), &[]);
        self.set_operands(inst, operands);
        self.body.insert_before(before, inst);
        inst
    }

    /// A phi with no operands yet.
    pub fn insert_phi(&mut self, block: Block, ty: Type, preds: &[Block]) -> Inst {
        let detail = self.body.make_targets(preds);
        let phi = self.body.create(InstData::new(Opcode::Phi, ty).with_detail(detail), &[]);
        self.body.prepend(block, phi);
        phi
    }

    /// Places a copy of `inst`, with other operands, just before `before`.
    pub fn insert_copy(&mut self, before: Inst, inst: Inst, operands: &[Value]) -> Inst {
        let copy = self.body.duplicate(inst);
        self.body.set_operands(copy, &[]);
        self.set_operands(copy, operands);
        self.body.insert_before(before, copy);
        copy
    }

    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        let old = self.operands(inst);
        operands.iter().for_each(|&value| self.uses[value] += 1);
        self.body.set_operands(inst, operands);
        self.release(old);
    }

    /// Gives the users of `inst` to `new`, and removes `inst` and whatever only it needed.
    pub fn replace(&mut self, inst: Inst, new: Value) {
        let (old, new) = (Value::from(inst), self.current(new));
        self.uses[new] += std::mem::take(&mut self.uses[old]);
        self.replaced[old] = new.into();
        self.remove(inst);
    }

    /// As [`Editor::replace`], for a pass that keeps no count of uses: nothing else is removed.
    pub fn substitute(&mut self, inst: Inst, new: Value) {
        self.replaced[inst.into()] = self.current(new).into();
        self.body.remove(inst);
    }

    pub fn remove(&mut self, inst: Inst) {
        let operands = self.operands(inst);
        self.body.remove(inst);
        self.release(operands);
    }

    fn release(&mut self, mut values: SmallVec<[Value; 4]>) {
        while let Some(value) = values.pop() {
            self.uses[value] = self.uses[value].saturating_sub(1);
            if let Some(inst) = value.as_inst().filter(|&inst| self.is_dead(inst)) {
                values.extend(self.operands(inst));
                self.body.remove(inst);
            }
        }
    }

    pub fn is_dead(&self, inst: Inst) -> bool {
        self.uses[inst.into()] == 0 && self.is_placed(inst) && !self.has_effect(inst)
    }

    /// Whether control is sure to reach the next instruction.
    pub fn goes_on(&self, inst: Inst) -> bool {
        match self.body.call(inst) {
            Some(call) if matches!(call.callee, Callee::Intrinsic(it) if it.effects() != Effects::Any) => true,
            Some(call) => self.module.call_flags(call).contains(AttrFlags::NO_UNWIND | AttrFlags::WILL_RETURN),
            None => !self.body[inst].is_volatile(),
        }
    }

    /// Whether `inst` must stay although its result is unused.
    pub fn has_effect(&self, inst: Inst) -> bool {
        let data = &self.body[inst];
        match (data.opcode, self.body.call(inst)) {
            (Opcode::Call, Some(call)) => {
                let is_volatile = matches!(call.callee, Callee::Asm(asm) if asm.side_effects);
                is_volatile
                    || self.module.call_memory(call).writes()
                    || !self.goes_on(inst)
                    || self.body.bundles(inst).next().is_some()
            }
            (Opcode::Load, _) => !data.is_simple_access(),
            (
                Opcode::Store
                | Opcode::Fence
                | Opcode::CmpXchg
                | Opcode::AtomicRmw
                | Opcode::VaArg
                | Opcode::LandingPad,
                _,
            ) => true,
            (opcode, _) => opcode.is_terminator(),
        }
    }
}

fn resolve(replaced: &SecondaryMap<Value, PackedOption<Value>>, mut value: Value) -> Value {
    while let Some(new) = replaced[value].expand() {
        value = new;
    }
    value
}
