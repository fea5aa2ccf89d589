//! The walk that turns nodes into machine instructions.
//!
//! Blocks and their nodes are visited last to first, so every user comes before what it uses. A node is selected only
//! if it has an effect or a user asked for its register; one that all its users fold into themselves costs nothing.
//! Constants and other nodes that depend on no value are selected afresh at each use, and merged again afterwards.

use std::ops::Deref;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use sieve_dag::{Binding, Dag, Flags, Graph, Node, Op};
use sieve_ir::{Loc, Size};
use sieve_isa::{Block, Opcode, Operand, RegClass, RegOperand, Role, Symbol, Traits, VReg, operands};
use sieve_machine::{Access, AccessBase, AccessId, DebugOperand, Function, Inst};
use smallvec::SmallVec;

use crate::Select;

/// Marks a value that stands for the result of the node with the remaining bits, until that node has been selected.
const PENDING: u32 = 1 << 31;
const FOLDING_WINDOW: usize = 16;

type Operands = SmallVec<[Operand; 8]>;

#[derive(Clone, Copy, Default)]
struct State {
    is_needed: bool,
    result: PackedOption<VReg>,
}

#[derive(Default)]
pub(crate) struct Buffers {
    states: Vec<State>,
    /// The instructions of the current block, last first, and then those of the current node in order.
    insts: Vec<Inst>,
}

/// Dereferences to the [`Graph`].
pub struct Selector<'a, 'dag> {
    pub dag: &'a mut Dag<'dag>,
    target: &'a dyn Select,
    buffers: &'a mut Buffers,
    block: Block,
    node: Option<Node>,
    loc: Loc,
    /// What the current node's loads and stores touch, and the traits that its instructions gain.
    access: PackedOption<AccessId>,
    extra_traits: Traits,
    constant_access: Option<AccessId>,
}

impl Deref for Selector<'_, '_> {
    type Target = Graph;

    #[inline]
    fn deref(&self) -> &Graph {
        self.dag
    }
}

pub(crate) fn select_function(dag: &mut Dag, target: &dyn Select, buffers: &mut Buffers) {
    buffers.states.clear();
    buffers.states.resize(dag.node_count(), State::default());
    let (block, loc, access, extra_traits) = (Function::ENTRY, Loc::default(), None.into(), Traits::empty());
    let mut selector =
        Selector { dag, target, buffers, block, node: None, loc, access, extra_traits, constant_access: None };
    selector.make_phis();
    for index in (0..selector.dag.function.layout.len()).rev() {
        selector.select_block(selector.dag.function.layout[index]);
    }
    if !selector.dag.is_refused() {
        selector.resolve_pending();
        selector.locate_debug_values();
    }
}

impl Selector<'_, '_> {
    pub fn function(&mut self) -> &mut Function {
        self.dag.function
    }

    /// The block being selected.
    pub fn current_block(&self) -> Block {
        self.block
    }

    /// The `nth` successor of the block being selected.
    pub fn successor(&self, nth: usize) -> Block {
        self.dag.function.blocks[self.block].succs[nth].to
    }

    /// The value that holds `node`. It may be a stand-in: ask [`Selector::class`], not the function, for its class.
    pub fn reg(&mut self, node: Node) -> VReg {
        if self.is_floating(node) {
            let saved = (self.access, self.extra_traits);
            self.access = None.into();
            self.extra_traits &= Traits::ANCHORED;
            let value = self.select_node(node);
            (self.access, self.extra_traits) = saved;
            return value.unwrap_or_else(|| self.pending(node));
        }
        self.pending(node)
    }

    /// The values that hold the first `N` operands of `node`.
    pub fn regs<const N: usize>(&mut self, node: Node) -> [VReg; N] {
        self.operands(node).map(|operand| self.reg(operand))
    }

    fn pending(&mut self, node: Node) -> VReg {
        self.buffers.states[node.index()].is_needed = true;
        VReg::from_u32(PENDING | node.as_u32())
    }

    fn is_floating(&self, node: Node) -> bool {
        self.op(node).is_leaf() || (self.op(node) == Op::Splat && self.as_const(node).is_some())
    }

    /// Whether a user that was already selected asked for the register of `node`.
    pub fn is_needed(&self, node: Node) -> bool {
        self.buffers.states[node.index()].is_needed
    }

    pub fn class(&self, value: VReg) -> RegClass {
        match value.as_u32() {
            bits if bits & PENDING != 0 => self.target.class_of(self.ty(Node::from_u32(bits & !PENDING))),
            _ => self.dag.function.classes[value],
        }
    }

    pub fn new_value(&mut self, class: RegClass) -> VReg {
        self.dag.function.new_value(class)
    }

    /// Whether doing the work of the pure `node` as part of the current instruction saves it, without moving it into
    /// a hotter place.
    pub fn can_fold(&self, node: Node) -> bool {
        self.has_one_use(node) && !self.is_pinned(node) && self.is_near(node)
    }

    /// Whether `node` is in the current block, or at least in the same loop.
    pub fn is_near(&self, node: Node) -> bool {
        self.block(node).is_none_or(|home| {
            home == self.block || self.dag.control.loop_of(home) == self.dag.control.loop_of(self.block)
        })
    }

    /// Whether the current instruction may do the work of `load`: it has no other user, and nothing is written between
    /// the two. If so, the instructions emitted from now on count as that access.
    pub fn fold_load(&mut self, load: Node) -> bool {
        let Some(node) = self.node.filter(|_| self.has_one_use(load) && !self.has(load, Flags::EFFECT)) else {
            return false;
        };
        let stop =
            self.chain_before(node, FOLDING_WINDOW).find(|&other| other == load || self.has(other, Flags::EFFECT));
        if stop == Some(load) {
            self.access = self.op(load).mem().and_then(|mem| mem.access.expand()).into();
        }
        stop == Some(load)
    }

    /// Emits an instruction with all its operands, definitions first.
    pub fn emit(&mut self, opcode: Opcode, operands: &[Operand]) -> &mut Inst {
        let mut inst = self.dag.function.build(opcode, operands, self.loc).with(self.extra_traits);
        if inst.has(Traits::LOADS | Traits::STORES) {
            let reads_pool =
                operands.iter().any(|operand| matches!(operand, Operand::Symbol { symbol: Symbol::Pool(_), .. }));
            inst.access = if reads_pool { self.constant_access().into() } else { self.access };
        }
        self.buffers.insts.push(inst);
        self.last_inst()
    }

    /// How many instructions the block has so far, to tell whether a step emitted any.
    pub fn emitted(&self) -> usize {
        self.buffers.insts.len()
    }

    pub fn last_inst(&mut self) -> &mut Inst {
        self.buffers.insts.last_mut().expect("an instruction was emitted")
    }

    /// The access of a load from the constant pool or the GOT, which may be hoisted, merged and repeated.
    pub fn constant_access(&mut self) -> AccessId {
        let access = Access { base: AccessBase::Constant, offset: None, size: Size::ZERO, align_log2: 0 };
        *self.constant_access.get_or_insert_with(|| self.dag.function.accesses.push(access))
    }

    /// Emits an instruction given only its inputs, and gives a new value for each of the row's definitions.
    pub fn values(&mut self, opcode: Opcode, inputs: &[Operand]) -> SmallVec<[VReg; 4]> {
        let specs = self.dag.function.table.operands(opcode).iter();
        let defs = specs.map_while(|spec| spec.register().filter(RegOperand::is_def));
        let values: SmallVec<[VReg; 4]> =
            defs.map(|def| self.new_value(self.target.classes()[def.class.index()].widest)).collect();
        let mut operands: Operands = values.iter().map(|&value| value.into()).collect();
        operands.extend_from_slice(inputs);
        self.emit(opcode, &operands);
        values
    }

    /// [`Selector::values`], for a row whose first definition is the one that matters.
    pub fn value(&mut self, opcode: Opcode, inputs: &[Operand]) -> VReg {
        self.values(opcode, inputs)[0]
    }

    /// A value of another class in the same bank, with the same low bits.
    pub fn copy(&mut self, from: VReg, class: RegClass) -> VReg {
        let to = self.new_value(class);
        let source = RegOperand::new(Role::Use, self.class(from)).holding(from);
        self.emit(Opcode::COPY, &operands![self.dag.function.write(to), source]);
        to
    }

    pub fn undef(&mut self, class: RegClass) -> VReg {
        let value = self.new_value(class);
        self.emit(Opcode::UNDEF, &operands![self.dag.function.write(value)]);
        value
    }

    pub fn jump(&mut self, to: Block) {
        self.emit(Opcode::JUMP, &operands![to]);
    }

    /// Gives the results of a node that has several, or its one result back.
    pub fn define_results(&mut self, node: Node, values: &[VReg]) -> Option<VReg> {
        for user in self.dag.users(node) {
            if let Op::Proj(index) = self.dag.op(user) {
                self.buffers.states[user.index()].result = values.get(usize::from(index)).copied().into();
            }
        }
        values.first().copied()
    }

    /// Refuses the function because the target has no instruction for `node`.
    pub fn cannot_select(&mut self, node: Node) -> Option<VReg> {
        let what = format!("the operation `{}` on this target", self.describe(node));
        self.dag.function.refuse(what, self.loc);
        None
    }

    fn make_phis(&mut self) {
        for index in 0..self.dag.function.layout.len() {
            let block = self.dag.function.layout[index];
            let mut next = self.first(block);
            while let Some(phi) = next.filter(|&node| self.op(node) == Op::Phi) {
                let (class, loc) = (self.target.class_of(self.ty(phi)), self.dag.loc(phi));
                let value = self.new_value(class);
                let mut operands =
                    Operands::from_elem(RegOperand::new(Role::Use, class).into(), self.args(phi).len() + 1);
                operands[0] = self.dag.function.write(value).into();
                let inst = self.dag.function.build(Opcode::PHI, &operands, loc);
                self.dag.function.blocks[block].phis.push(inst);
                self.buffers.states[phi.index()].result = value.into();
                next = self.next(phi);
            }
        }
    }

    fn select_block(&mut self, block: Block) {
        self.block = block;
        self.buffers.insts = std::mem::take(&mut self.dag.function.blocks[block].insts);
        self.buffers.insts.clear();
        let mut next = self.last(block);
        while let Some(node) = next.filter(|&node| self.op(node) != Op::Phi) {
            next = self.previous(node);
            if self.is_needed(node) || self.has(node, Flags::EFFECT) {
                self.select_in_place(node);
            }
        }
        self.buffers.insts.reverse();
        self.dag.function.blocks[block].insts = std::mem::take(&mut self.buffers.insts);
    }

    fn select_in_place(&mut self, node: Node) {
        let (start, op) = (self.buffers.insts.len(), self.op(node));
        (self.node, self.loc) = (Some(node), self.dag.loc(node));
        if op.is_terminator() {
            self.feed_phis();
        }
        let mem = op.mem();
        self.access = mem.and_then(|mem| mem.access.expand()).into();
        let is_strict = mem.map_or(op.is_lanewise() && self.is_pinned(node), |mem| !mem.is_simple());
        self.extra_traits = if is_strict { Traits::SIDE_EFFECTS } else { Traits::empty() };
        if let Some(value) = self.select_node(node) {
            self.buffers.states[node.index()].result = value.into();
        }
        self.buffers.insts[start..].reverse();
    }

    /// The register of a value that is about to be copied. A constant is made right there, as that costs no more.
    fn reg_for_copy(&mut self, node: Node) -> VReg {
        let start = self.buffers.insts.len();
        let value = self.reg(node);
        if let [inst] = &mut self.buffers.insts[start..]
            && inst.has(Traits::CHEAP)
            && self.dag.function.table.size(inst.opcode) as usize <= 4
        {
            inst.traits |= Traits::ANCHORED;
        }
        value
    }

    fn feed_phis(&mut self) {
        self.extra_traits = Traits::empty();
        for nth in 0..self.dag.function.blocks[self.block].succs.len() {
            let edge = self.dag.function.blocks[self.block].succs[nth];
            let mut node = self.first(edge.to);
            for index in 0..self.dag.function.blocks[edge.to].phis.len() {
                let phi = node.expect("each machine phi has its node");
                let value = self.reg_for_copy(self.arg(phi, edge.index as usize));
                let position =
                    self.dag.function.blocks[edge.to].phis[index].operand_range().start + 1 + edge.index as usize;
                if let Operand::Reg(operand) = &mut self.dag.function.operand_pool[position] {
                    operand.value = value.into();
                }
                node = self.next(phi);
            }
        }
    }

    fn select_node(&mut self, node: Node) -> Option<VReg> {
        match self.op(node) {
            Op::Undef => return Some(self.undef(self.target.class_of(self.ty(node)))),
            Op::Freeze | Op::Extended(..) => return Some(self.reg(self.arg(node, 0))),
            Op::Reinterpret if self.shares_register(node) => return Some(self.reg(self.arg(node, 0))),
            Op::Machine(opcode) => return self.select_row(node, opcode),
            Op::Proj(_) => _ = self.pending(self.arg(node, 0)),
            Op::Jump => self.jump(self.successor(0)),
            Op::Unreachable => _ = self.emit(Opcode::UNREACHABLE, &[]),
            Op::Entry(binding) => self.emit_bound(node, binding, Opcode::ENTRY, &[], 0),
            Op::LandingPad(binding) => self.emit_bound(node, binding, Opcode::LANDING_PAD, &[], 0),
            Op::Return(binding) => self.emit_bound(node, binding, self.target.return_opcode(), &[], 0),
            Op::Call(binding) | Op::Invoke(binding) | Op::TailCall(binding) => {
                let (opcode, callee) =
                    self.target.call(self, self.arg(node, 0), matches!(self.op(node), Op::TailCall(_)));
                self.emit_bound(node, binding, opcode, &[callee], 1);
            }
            Op::InlineAsm(asm, binding) | Op::AsmGoto(asm, binding) => {
                self.emit_bound(node, binding, Opcode::INLINE_ASM, &[Operand::Asm(asm)], 0);
            }
            _ => {
                let start = self.buffers.insts.len();
                let value = self.target.select(self, node);
                let is_missing = self.ty(node) != sieve_dag::Ty::NONE && value.is_none();
                let is_dropped = self.op(node).mem().is_some() && value.is_none() && self.buffers.insts.len() == start;
                return if is_missing || is_dropped { self.cannot_select(node) } else { value };
            }
        }
        if matches!(self.op(node), Op::Invoke(_) | Op::AsmGoto(..)) {
            self.jump(self.successor(0));
        }
        None
    }

    fn shares_register(&self, reinterpret: Node) -> bool {
        let [to, from] = [self.ty(reinterpret), self.operand_ty(reinterpret)]
            .map(|ty| &self.target.classes()[self.target.class_of(ty).index()]);
        to.bank == from.bank && to.width == from.width
    }

    /// A constant or a symbol as an operand of its own.
    fn immediate(&self, node: Node) -> Operand {
        match self.op(node) {
            Op::Symbol(symbol, addend) => Operand::Symbol { symbol, addend, modifier: Default::default() },
            _ => Operand::Imm(self.as_const(node).expect("an immediate operand is a constant")),
        }
    }

    fn select_row(&mut self, node: Node, opcode: Opcode) -> Option<VReg> {
        let specs = self.dag.function.table.operands(opcode).iter();
        let inputs =
            specs.map(|spec| spec.register()).filter(|spec| !spec.is_some_and(|spec| spec.is_def())).enumerate();
        let inputs = inputs.map(|(index, spec)| match spec {
            Some(_) => self.reg(self.arg(node, index)).into(),
            None => self.immediate(self.arg(node, index)),
        });
        let inputs: Operands = inputs.collect();
        let values = self.values(opcode, &inputs);
        self.define_results(node, &values)
    }

    /// Emits `leading`, then the binding's definitions, its uses, any labels, and its clobbers.
    fn emit_bound(&mut self, node: Node, binding: Binding, opcode: Opcode, leading: &[Operand], skipped: usize) {
        let mut operands = Operands::from_slice(leading);
        let mut results = SmallVec::<[VReg; 4]>::new();
        for index in 0..self.binding(binding).defs.len() {
            let def = self.binding(binding).defs[index];
            results.push(self.new_value(self.target.classes()[def.class.index()].widest));
            operands.push(def.holding(results[index]).into());
        }
        for index in 0..self.binding(binding).uses.len() {
            let arg = self.arg(node, skipped + index);
            operands.push(match self.binding(binding).uses[index] {
                Some(register) => register.holding(self.reg_for_copy(arg)).into(),
                None => self.immediate(arg),
            });
        }
        if matches!(self.op(node), Op::AsmGoto(..)) {
            operands.extend(self.dag.function.blocks[self.block].successors().skip(1).map(Operand::Block));
        }
        operands.extend(self.binding(binding).clobbers.map(Operand::Clobbers));
        let traits = self.binding(binding).traits;
        self.emit(opcode, &operands).traits |= traits;
        self.define_results(node, &results);
    }

    fn resolve_pending(&mut self) {
        for index in 0..self.dag.function.operand_pool.len() {
            let Some(value) =
                self.dag.function.operand_pool[index].value().filter(|value| value.as_u32() & PENDING != 0)
            else {
                continue;
            };
            let resolved = self.resolved(value);
            if let Operand::Reg(operand) = &mut self.dag.function.operand_pool[index] {
                operand.value = resolved.into();
            }
        }
        self.resize_phi_arguments();
    }

    /// A value that was reinterpreted still has its own class, but a phi's arguments must all have the phi's size.
    fn resize_phi_arguments(&mut self) {
        let (function, classes) = (&mut *self.dag.function, self.target.classes());
        for block in function.blocks.keys() {
            for index in 0..function.blocks[block].phis.len() {
                let phi = function.blocks[block].phis[index];
                let class = function.classes[function.defs(&phi).next().expect("a phi has a result")];
                for (nth, position) in phi.operand_range().skip(1).enumerate() {
                    let is_unlike = |&value: &VReg| {
                        classes[function.classes[value].index()].spill_size != classes[class.index()].spill_size
                    };
                    let Some(argument) = function.operand_pool[position].value().filter(is_unlike) else { continue };
                    let (resized, pred) = (function.new_value(class), function.blocks[block].preds[nth]);
                    let (copy, end) =
                        (function.build_copy(resized, argument, phi.loc), function.blocks[pred].body_len());
                    function.blocks[pred].insts.insert(end, copy);
                    function.operand_pool[position] = function.read(resized).into();
                }
            }
        }
    }

    fn locate_debug_values(&mut self) {
        for index in 0..self.debug_nodes.len() {
            let Some(node) = self.debug_nodes[index].map(|node| self.resolve(node)) else { continue };
            let (base, offset) = self.split_offset(node);
            self.dag.function.debug_values[index].operand = match (self.op(base), i32::try_from(offset)) {
                (Op::Const(value), _) => DebugOperand::Constant(value),
                (Op::Slot(slot), Ok(offset)) => DebugOperand::Slot(slot, offset),
                _ if self.buffers.states[node.index()].result.is_none() => DebugOperand::Unknown,
                _ => DebugOperand::Value(self.resolved(VReg::from_u32(PENDING | node.as_u32()))),
            };
        }
    }

    fn resolved(&mut self, pending: VReg) -> VReg {
        let index = |value: VReg| (value.as_u32() & !PENDING) as usize;
        let mut value = pending;
        while value.as_u32() & PENDING != 0 {
            value = self.buffers.states[index(value)].result.expect("a needed node was selected and gave its result");
        }
        self.buffers.states[index(pending)].result = value.into();
        value
    }
}
