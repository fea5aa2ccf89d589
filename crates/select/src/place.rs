//! Where pure instructions go.
//!
//! Selection leaves each instruction where the program computed it, and makes constants again at every use. A forward
//! walk hoists what does not change out of loops and merges equal instructions. A backward walk then drops what is
//! unused, and sinks what only a colder path needs.

use std::hash::BuildHasher;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntityRef, SecondaryMap};
use hashbrown::{DefaultHashBuilder, HashTable};
use sieve_dag::Control;
use sieve_isa::{Block, Opcode, Operand, Role, Traits, VReg};
use sieve_machine::{AccessBase, DebugOperand, Function, Inst};

/// How many loops an instruction leaves, and how many dominators it passes on its way down, at most.
const MOVE_LIMIT: usize = 8;
/// A block is worth sinking to if it runs at most this share of the time.
const COLDER: f32 = 0.9;

#[derive(Clone, Copy, Default)]
struct Value {
    home: PackedOption<Block>,
    /// The equal value that took over its uses.
    merged: PackedOption<VReg>,
    /// The nearest block that dominates the uses seen so far.
    users: PackedOption<Block>,
    is_phi: bool,
}

#[derive(Clone, Copy)]
struct Available {
    hash: u64,
    inst: Inst,
    /// The calls on the way from the entry to it, along the dominator tree.
    calls: u32,
}

#[derive(Default)]
pub(crate) struct Placer {
    values: Vec<Value>,
    available: HashTable<Available>,
    hasher: DefaultHashBuilder,
    calls_at_end: SecondaryMap<Block, u32>,
    moved: Vec<(Block, Inst)>,
}

/// The value that `inst` defines, if it defines no other.
fn only_result(function: &Function, inst: &Inst) -> Option<VReg> {
    let (first, rest) = function.operands(inst).split_first()?;
    let def = first.as_reg().filter(|def| def.is_def())?;
    rest.iter().filter_map(Operand::as_reg).all(|reg| reg.role == Role::Use).then_some(def.value.expand()?)
}

fn reads_only_constants(function: &Function, inst: &Inst) -> bool {
    inst.access.expand().is_some_and(|access| function.accesses[access].base == AccessBase::Constant)
}

fn is_movable(function: &Function, inst: &Inst) -> bool {
    let traits = if reads_only_constants(function, inst) { inst.traits - Traits::LOADS } else { inst.traits };
    traits.is_pure() && !inst.has(Traits::GLUED)
}

impl Placer {
    pub(crate) fn run(&mut self, function: &mut Function, control: &Control) {
        self.values.clear();
        self.values.resize(function.classes.len(), Value::default());
        self.available.clear();
        self.available.shrink_to(function.classes.len().max(256), |entry| entry.hash);
        for position in 0..function.layout.len() {
            self.hoist_and_merge(function, control, function.layout[position]);
        }
        for (block, inst) in self.moved.drain(..) {
            let data = &mut function.blocks[block];
            data.insts.insert(data.body_len(), inst);
        }
        self.rename_in_phis(function);
        for position in (0..function.layout.len()).rev() {
            self.drop_and_sink(function, control, function.layout[position]);
        }
        self.insert_sunk(function);
    }

    fn current(&self, value: VReg) -> VReg {
        self.values[value.index()].merged.expand().unwrap_or(value)
    }

    fn rename(&self, operands: &mut [Operand]) {
        for reg in operands.iter_mut().filter_map(Operand::as_reg_mut) {
            reg.value = reg.value.map(|value| self.current(value)).into();
        }
    }

    fn rename_in_phis(&self, function: &mut Function) {
        for phi in function.blocks.values().flat_map(|block| &block.phis) {
            self.rename(&mut function.operand_pool[phi.operand_range()]);
        }
        for debug in &mut function.debug_values {
            if let DebugOperand::Value(value) = &mut debug.operand {
                *value = self.current(*value);
            }
        }
    }

    fn hoist_and_merge(&mut self, function: &mut Function, control: &Control, block: Block) {
        for value in function.blocks[block].phis.iter().flat_map(|phi| function.defs(phi)) {
            self.values[value.index()] = Value { home: block.into(), is_phi: true, ..Value::default() };
        }
        // Paths that join may have called, which the dominator tree does not show.
        let joins = u32::from(function.blocks[block].preds.len() > 1 && function.frame.has_calls);
        let mut calls = control.immediate_dominator(block).map_or(0, |parent| self.calls_at_end[parent]) + joins;
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        insts.retain(|inst| {
            self.rename(function.operands_mut(inst));
            calls += u32::from(inst.has(Traits::CALL));
            let floats = is_movable(function, inst) && !inst.has(Traits::ANCHORED) && inst.opcode != Opcode::UNDEF;
            let Some(result) = floats.then(|| only_result(function, inst)).flatten() else {
                function.defs(inst).for_each(|value| self.values[value.index()].home = block.into());
                return true;
            };
            let home = self.outermost_home(function, control, inst, block);
            let calls = if home == block { calls } else { self.calls_at_end[home] };
            self.values[result.index()].home = home.into();
            self.values[result.index()].merged = self.find_equal(function, control, inst, home, calls).into();
            let is_kept = self.values[result.index()].merged.is_none();
            if is_kept && home != block {
                self.moved.push((home, *inst));
            }
            is_kept && home == block
        });
        function.blocks[block].insts = insts;
        self.calls_at_end[block] = calls;
    }

    /// The preheader of the outermost loop in which the operands do not change, if that is colder than `block`.
    fn outermost_home(&self, function: &Function, control: &Control, inst: &Inst, block: Block) -> Block {
        let loops = std::iter::successors(control.loop_of(block), |&id| control.loops.parent(id)).take(MOVE_LIMIT);
        let is_invariant = |&id: &_| {
            function
                .uses(inst)
                .all(|value| self.values[value.index()].home.expand().is_some_and(|home| !control.contains(id, home)))
        };
        let preheaders = loops.take_while(is_invariant).map(|id| control.preheader(id));
        preheaders.fold(block, |best, preheader| {
            if function.blocks[preheader].frequency < function.blocks[best].frequency { preheader } else { best }
        })
    }

    /// The result of an equal instruction that is worth using instead. If there is none, later ones may use this one.
    fn find_equal(
        &mut self,
        function: &Function,
        control: &Control,
        inst: &Inst,
        home: Block,
        calls: u32,
    ) -> Option<VReg> {
        let inputs = |inst: &Inst| &function.operands(inst)[1..];
        let class = |inst: &Inst| function.operands(inst)[0].as_reg().map(|def| def.class);
        let fingerprint = inputs(inst).iter().fold(u64::from(inst.opcode.0), |sum, operand| {
            let bits = match *operand {
                Operand::Reg(reg) => reg.value.expand().map_or(0, |value| value.as_u32().into()),
                Operand::Imm(value) => value as u64,
                other => self.hasher.hash_one(other),
            };
            sum.rotate_left(21) ^ bits
        });
        let entry = Available { hash: self.hasher.hash_one(fingerprint), inst: *inst, calls };
        let is_equal = |old: &Available| {
            old.inst.opcode == inst.opcode && inputs(&old.inst) == inputs(inst) && class(&old.inst) == class(inst)
        };
        let Some(old) = self.available.find_mut(entry.hash, is_equal) else {
            self.available.insert_unique(entry.hash, entry, |entry| entry.hash);
            return None;
        };
        let value = function.operands(&old.inst)[0].value()?;
        // One short instruction costs less than a register that must survive a call.
        let is_trivial = inst.has(Traits::CHEAP) && !inst.opcode.is_shared() && function.table.size(inst.opcode) <= 4;
        let dominates =
            self.values[value.index()].home.expand().is_some_and(|old_home| control.dominates(old_home, home));
        if dominates && (!is_trivial || old.calls == calls) {
            return Some(value);
        }
        *old = entry;
        None
    }

    fn note_use(&mut self, control: &Control, value: VReg, block: Block) {
        let users = &mut self.values[value.index()].users;
        *users = users
            .expand()
            .map_or(block, |old| if old == block { old } else { control.common_dominator(old, block) })
            .into();
    }

    fn drop_and_sink(&mut self, function: &mut Function, control: &Control, block: Block) {
        for edge in &function.blocks[block].succs {
            for phi in &function.blocks[edge.to].phis {
                function.operands(phi)[1 + edge.index as usize]
                    .value()
                    .into_iter()
                    .for_each(|value| self.note_use(control, value, block));
            }
        }
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        let (mut kept, mut is_written_later, mut are_flags_read) = (insts.len(), false, false);
        for index in (0..insts.len()).rev() {
            let inst = insts[index];
            let is_used = function.defs(&inst).any(|value| self.values[value.index()].users.is_some());
            let writes_unmanaged = function.registers(&inst).any(|reg| reg.is_def() && reg.value.is_none());
            let is_needed = inst.has(Traits::EFFECTS | Traits::GLUED)
                || writes_unmanaged
                || (are_flags_read && inst.has(Traits::WRITES_FLAGS));
            if !is_used && !is_needed {
                continue;
            }
            are_flags_read = inst.has(Traits::READS_FLAGS) || (are_flags_read && !inst.has(Traits::WRITES_FLAGS));
            let is_plain_load = !is_written_later && (inst.traits - Traits::LOADS).is_pure();
            let home = match only_result(function, &inst) {
                Some(result) if is_movable(function, &inst) => {
                    self.coldest_home(function, control, &inst, result, block)
                }
                Some(result) if is_plain_load => self.successor_home(function, control, result, block),
                _ => block,
            };
            is_written_later |= inst.has(Traits::STORES | Traits::CALL | Traits::SIDE_EFFECTS);
            function.uses(&inst).for_each(|value| self.note_use(control, value, home));
            if home == block {
                kept -= 1;
                insts[kept] = inst;
            } else {
                self.moved.push((home, inst));
            }
        }
        insts.drain(..kept);
        function.blocks[block].insts = insts;
    }

    /// The coldest block between `block` and the uses of `result`, in the same loop or outside it.
    fn coldest_home(&self, function: &Function, control: &Control, inst: &Inst, result: VReg, block: Block) -> Block {
        let users = self.values[result.index()].users.expand().filter(|&users| users != block);
        let own_loop = control.loop_of(block);
        // Past the loop, a phi would still be needed when its next value is made, and the two could not share a register.
        let may_leave = || !function.uses(inst).any(|value| self.values[value.index()].is_phi);
        let way_up = std::iter::successors(users, |&lower| control.immediate_dominator(lower))
            .take_while(|&lower| lower != block);
        let candidates = way_up.take(MOVE_LIMIT).filter(|&lower| match control.loop_of(lower) {
            same if same == own_loop => true,
            other => other.is_none_or(|id| control.contains(id, block)) && may_leave(),
        });
        let frequency = |block: Block| function.blocks[block].frequency;
        let best = candidates.reduce(|best, higher| if frequency(higher) < frequency(best) { higher } else { best });
        best.filter(|&best| frequency(best) <= COLDER * frequency(block) || function.uses(inst).next().is_none())
            .unwrap_or(block)
    }

    /// A successor with no other predecessor that dominates all the uses of `result`.
    fn successor_home(&self, function: &Function, control: &Control, result: VReg, block: Block) -> Block {
        let (Some(users), [one, other]) =
            (self.values[result.index()].users.expand(), &function.blocks[block].succs[..])
        else {
            return block;
        };
        let serves = |&to: &Block| {
            function.blocks[to].preds.len() == 1
                && control.dominates(to, users)
                && control.loop_of(to) == control.loop_of(block)
        };
        [one.to, other.to].into_iter().find(serves).unwrap_or(block)
    }

    fn insert_sunk(&mut self, function: &mut Function) {
        self.moved.reverse();
        self.moved.sort_by_key(|&(block, _)| block);
        for run in self.moved.chunk_by(|one, other| one.0 == other.0) {
            let insts = &mut function.blocks[run[0].0].insts;
            let start = usize::from(insts.first().is_some_and(|first| first.opcode == Opcode::LANDING_PAD));
            insts.splice(start..start, run.iter().map(|&(_, inst)| inst));
        }
        self.moved.clear();
    }
}
