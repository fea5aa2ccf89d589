//! From the IR to the DAG.
//!
//! Blocks are built in reverse post-order, and only those that a built branch reaches. An IR value becomes one node, or
//! for an aggregate one for each scalar or vector in it. The builder also shapes the control-flow graph for later
//! phases: it joins straight-line blocks, gives loops preheaders, and lowers switches.

mod asm;
mod atomic;
mod blocks;
mod branch;
mod calls;
mod constant;
mod division;
mod exceptions;
mod float;
mod instruction;
mod intrinsic;
mod library;
mod lifetimes;
mod memory;
mod stack;
mod switch;
mod values;
mod vector;

use std::ops::{Deref, DerefMut};

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use hashbrown::HashMap;
use sieve_ir::cfg::Cfg;
use sieve_ir::{self as ir, AttrSet, Body, Module};
use sieve_isa::{Block, Slot};

use crate::{Assignment, Dag, Node, Param, Signature, TargetIntrinsic, VScale};

#[derive(Default)]
pub struct Buffers {
    cfg: Cfg,
    /// For each IR value, its node, or for an aggregate the index of its first node in `members`.
    values: Vec<u32>,
    members: Vec<Node>,
    blocks: SecondaryMap<ir::Block, blocks::BlockState>,
    /// The IR block whose edges leave each DAG block.
    origins: SecondaryMap<Block, PackedOption<ir::Block>>,
    phi_inputs: SecondaryMap<ir::Block, PackedOption<ir::Value>>,
    /// The exception and the selector that each of an invoke's landing blocks receives.
    landings: HashMap<Block, [Node; 2]>,
    intrinsic_ids: HashMap<ir::Name, Option<TargetIntrinsic>>,
}

/// The function's own side of its calling convention.
struct Convention {
    params: Vec<Param>,
    results: Vec<Param>,
    assignment: Assignment,
    /// No tail call writes to the arguments on the stack.
    keeps_stack_arguments: bool,
}

/// Dereferences to the DAG.
struct Builder<'a, 'dag> {
    dag: &'a mut Dag<'dag>,
    module: &'dag Module,
    body: &'a Body,
    buffers: &'a mut Buffers,
    convention: &'a Convention,
    /// The IR block being built.
    source: ir::Block,
    guard: Option<Slot>,
    has_indirect_jump: bool,
    /// Whether every cycle is a loop, once someone has asked.
    is_reducible: Option<bool>,
    /// The instructions that are used other than by a test for zero, once someone has asked.
    fully_used: Option<hashbrown::HashSet<ir::Inst>>,
    /// The group of each `alloca` that may share its slot, and the slot of each group.
    groups: HashMap<ir::Inst, usize>,
    shared_slots: HashMap<usize, Slot>,
}

impl<'dag> Deref for Builder<'_, 'dag> {
    type Target = Dag<'dag>;

    #[inline]
    fn deref(&self) -> &Dag<'dag> {
        self.dag
    }
}

impl DerefMut for Builder<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.dag
    }
}

impl Convention {
    fn signature<'a>(&'a self, function: &ir::Function) -> Signature<'a> {
        let (convention, is_variadic) = (function.conv, function.signature.variadic);
        Signature { convention, is_variadic, is_own: true, params: &self.params, results: &self.results }
    }
}

/// Builds `body`, which has been verified, into an empty DAG.
pub fn build(dag: &mut Dag, body: &Body, buffers: &mut Buffers) {
    let module = dag.context.module;
    if let Some((min, max)) = module[module[dag.context.function].attrs].vscale_range() {
        dag.vscale = VScale { min: min.max(1), max: max.unwrap_or(VScale::ANY.max) };
    }
    dag.cursor.block = dag.function.new_block();
    let Some(convention) = calls::own_convention(dag, body) else { return };
    dag.function.may_clobber = convention.assignment.clobbers;
    buffers.reset(body);
    let groups =
        dag.goal().optimises().then(|| lifetimes::groups(module, body, &buffers.cfg)).flatten().unwrap_or_default();
    let mut builder = Builder {
        dag,
        module,
        body,
        buffers,
        convention: &convention,
        source: body.entry(),
        guard: None,
        has_indirect_jump: false,
        is_reducible: None,
        fully_used: None,
        groups,
        shared_slots: HashMap::new(),
    };
    builder.receive_parameters();
    builder.protect_stack();
    builder.build_blocks();
    if !dag.is_refused() {
        dag.analyse_control();
    }
}

impl Buffers {
    fn reset(&mut self, body: &Body) {
        self.cfg.compute(body);
        self.values.clear();
        self.values.resize(body.value_bound(), values::UNBUILT);
        self.members.clear();
        self.blocks.clear();
        self.origins.clear();
        self.landings.clear();
        self.intrinsic_ids.clear();
    }
}

impl<'dag> Builder<'_, 'dag> {
    fn own_function(&self) -> &'dag ir::Function {
        self.module.function(self.context.function)
    }

    fn own_attrs(&self) -> &'dag AttrSet {
        &self.module[self.module[self.context.function].attrs]
    }
}
