//! Checks that IR is well formed, so that nothing after it has to.
//!
//! In a body that passes:
//! - every block ends in its only terminator, phis come first, and nothing branches to the entry;
//! - a phi has one entry for each edge, and entries for one predecessor agree;
//! - in reachable blocks each definition dominates its uses; in unreachable ones values may form cycles;
//! - the unwind target of an `invoke` starts with a `landingpad`, which nothing else reaches;
//! - every operand has the type that its instruction needs, and whatever is in memory has a size;
//! - a target-neutral intrinsic has the arguments that its signature gives, constants included.
//!
//! It runs on every function that is compiled, so it is one walk, with a dominator tree if there are several blocks.
//! Metadata is not checked, and neither are the arguments of target intrinsics.

mod call;
mod global;
mod types;

pub use global::{verify_expression, verify_module};

use crate::cfg::{Cfg, Dominators};
use crate::limits::MAX_VALUE_MEMBERS;
use crate::{Block, Body, Error, Global, Inst, Module, Opcode, Result, Type, Value};

/// Returns an error with a formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::Error::new(format!($($message)*)));
        }
    };
}
use require;

/// Checks a module's globals, then reads and checks each body.
pub fn verify_all(module: &Module) -> Result<()> {
    verify_module(module)?;
    let (mut body, mut verifier) = (Body::default(), Verifier::default());
    module.definitions().try_for_each(|function| {
        module.read_body(function, &mut body)?;
        verifier.verify_body(module, function, &body)
    })
}

/// Buffers for verifying one body after another.
#[derive(Default)]
pub struct Verifier {
    cfg: Cfg,
    dominators: Dominators,
    /// The instructions that the walk has passed.
    seen: Vec<bool>,
    /// For each block, the last phi that named it and the value that it gave.
    entries: Vec<Option<(Inst, Value)>>,
    sorted: Vec<u32>,
    operand_types: Vec<Type>,
    calls: call::Checked,
}

impl Verifier {
    /// Checks `body` as the code of `function`.
    pub fn verify_body(&mut self, module: &Module, function: Global, body: &Body) -> Result<()> {
        self.check(module, function, body).map_err(|(error, inst)| {
            let data = &module[function];
            let message = format!("{} (in '@{}')", error.message(), data.display_name());
            let offset =
                inst.and_then(|inst| body.input_offset(inst)).or(Some(data.offset).filter(|_| module.source.is_some()));
            offset.into_iter().fold(Error::new(message), Error::at)
        })
    }

    /// The edges of the body that passed last.
    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// The dominators of the body that passed last.
    pub fn dominators(&self) -> &Dominators {
        &self.dominators
    }

    fn check(&mut self, module: &Module, function: Global, body: &Body) -> Result<(), (Error, Option<Inst>)> {
        check_outline(module, function, body).map_err(|error| (error, None))?;
        self.cfg.compute(body);
        self.dominators.compute(&self.cfg);
        self.seen.clear();
        self.seen.resize(body.inst_bound(), false);
        self.entries.clear();
        self.entries.resize(body.block_bound(), None);
        for &block in body.blocks() {
            let mut in_phis = true;
            for inst in body.insts(block) {
                let at_start = in_phis;
                in_phis &= body[inst].opcode == Opcode::Phi;
                self.check_operands(body, block, inst)
                    .and_then(|()| {
                        self.operand_types.iter().chain([&body[inst].ty]).try_for_each(|&ty| check_members(module, ty))
                    })
                    .and_then(|()| self.check_types(module, function, body, inst))
                    .and_then(|()| self.check_place(body, block, inst, at_start))
                    .map_err(|error| (error, Some(inst)))?;
                self.seen[inst.as_u32() as usize] = true;
            }
        }
        Ok(())
    }

    /// Checks that each operand exists and is available, and notes its type.
    #[inline]
    fn check_operands(&mut self, body: &Body, block: Block, inst: Inst) -> Result<()> {
        self.operand_types.clear();
        let is_phi = body[inst].opcode == Opcode::Phi;
        for (index, &operand) in body.operands(inst).iter().enumerate() {
            let ty = body.try_type_of(operand).filter(|ty| !ty.is_void());
            self.operand_types.push(ty.ok_or_else(|| Error::new("an operand is not a value of this function"))?);
            let Some(definition) = operand.as_inst() else { continue };
            let Some(home) = body.block_of(definition) else { return Err(Error::new("an operand has been removed")) };
            let available = if is_phi {
                let from = body.targets(inst).get(index).filter(|from| self.entries.len() > from.as_u32() as usize);
                from.is_none_or(|&from| self.reaches_edge(body, definition, home, from, block))
            } else if home == block {
                self.seen[definition.as_u32() as usize]
                    || (definition != inst && !self.cfg.is_reachable(block.as_u32()))
            } else {
                self.reaches_block(body, definition, home, block)
            };
            require!(available, "operand {} is not defined on every path to this instruction", index + 1);
        }
        Ok(())
    }

    fn reaches_edge(&self, body: &Body, definition: Inst, home: Block, from: Block, to: Block) -> bool {
        if home != from {
            return self.reaches_block(body, definition, home, from);
        }
        body[definition].opcode != Opcode::Invoke || body.targets(definition).first() == Some(&to)
    }

    /// Whether a definition in `home` is available all through another block.
    #[inline]
    fn reaches_block(&self, body: &Body, definition: Inst, home: Block, block: Block) -> bool {
        let (home, block) = (home.as_u32(), block.as_u32());
        if !self.dominators.dominates(home, block) {
            return !self.cfg.is_reachable(block);
        }
        // An invoke defines its result only on the edge to its normal target.
        let (Opcode::Invoke, &[normal, _]) = (body[definition].opcode, body.targets(definition)) else { return true };
        let normal = normal.as_u32();
        let follows_edge =
            |&from: &u32| from == home || self.dominators.dominates(normal, from) || !self.cfg.is_reachable(from);
        self.dominators.dominates(normal, block) && self.cfg.predecessors(normal).iter().all(follows_edge)
    }

    /// Checks an instruction's place in its block, and its edges. `at_start` says that only phis come before it.
    #[inline]
    fn check_place(&mut self, body: &Body, block: Block, inst: Inst, at_start: bool) -> Result<()> {
        let opcode = body[inst].opcode;
        let predecessors = || self.cfg.predecessors(block.as_u32());
        if at_start && opcode != Opcode::Phi {
            for &from in predecessors() {
                let branch = body.terminator(Block::from_u32(from));
                let is_invoke = body[branch].opcode == Opcode::Invoke;
                let unwinds = is_invoke && body.targets(branch).get(1) == Some(&block);
                let only_unwinds = unwinds && body.targets(branch)[0] != block;
                require!(opcode == Opcode::LandingPad || !unwinds, "an invoke unwinds to a block without a landingpad");
                require!(opcode != Opcode::LandingPad || only_unwinds, "only unwinding may reach a landingpad");
            }
        }
        match opcode {
            Opcode::Phi => {
                require!(at_start, "phis must come first in their block");
                self.sorted.clear();
                self.sorted.extend(body.targets(inst).iter().map(|from| from.as_u32()));
                self.sorted.sort_unstable();
                require!(self.sorted == predecessors(), "a phi needs one entry for each edge into its block");
                for (from, value) in body.incoming(inst) {
                    let earlier = self.entries[from.as_u32() as usize].replace((inst, value));
                    let agrees = earlier.is_none_or(|(phi, other)| phi != inst || other == value);
                    require!(agrees, "a phi has different values for one predecessor");
                }
            }
            Opcode::LandingPad => require!(at_start && block != body.entry(), "a landingpad must start its block"),
            _ if opcode.is_terminator() => {
                require!(body.next_inst(inst).is_none(), "a terminator must end its block");
                require!(!body.targets(inst).contains(&body.entry()), "nothing may branch to the entry block");
            }
            _ => {}
        }
        Ok(())
    }
}

#[inline]
fn check_members(module: &Module, ty: Type) -> Result<()> {
    let is_small = !ty.is_aggregate() || module.types.extent(ty).leaves <= MAX_VALUE_MEMBERS;
    require!(is_small, "an aggregate value has more than {MAX_VALUE_MEMBERS} members");
    Ok(())
}

/// What must hold before the graph can be walked.
fn check_outline(module: &Module, function: Global, body: &Body) -> Result<()> {
    require!(
        *body.params == *module.function(function).signature.params,
        "the arguments are not those of the function"
    );
    let result = module.function(function).signature.result;
    body.params.iter().chain([&result]).try_for_each(|&ty| check_members(module, ty))?;
    require!(!body.blocks().is_empty(), "a function needs at least one block");
    for &block in body.blocks() {
        let is_finished = body.last_inst(block).is_some_and(|last| body[last].opcode.is_terminator());
        require!(is_finished, "a block has no terminator");
        let exists =
            |&target: &Block| (target.as_u32() as usize) < body.block_bound() && body.last_inst(target).is_some();
        require!(body.successors(block).iter().all(exists), "a branch goes to an empty or removed block");
    }
    global::verify_pool(module, &body.consts)
}
