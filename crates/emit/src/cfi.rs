//! Call frame information: the `.cfi_*` directives, and how a function's [`UnwindOp`]s become them.
//!
//! DWARF describes a frame by address, while the compiler knows it by control flow. So the rules at the start of each
//! block are found first, along the edges, and wherever they differ from those at the end of the block laid out before
//! it, the difference is written out. That holds for any layout, with any number of prologues and epilogues.

use cranelift_entity::SecondaryMap;
use gimli::constants as dw;
use sieve_ir::Size;
use sieve_isa::{Block, Opcode, Operand, Traits};
use sieve_machine::{Function, Inst, UnwindOp};

use crate::{FrameConventions, Sink, Sym, leb};

/// One directive. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cfi<'a> {
    Start,
    End,
    /// A pointer encoding, and the routine or the word that points to it.
    Personality(u8, Sym),
    Handlers(u8, Sym),
    /// The return address is signed with the B key.
    KeyB,
    SignalFrame,
    Address(u16, i64),
    AddressOffset(i64),
    AddressRegister(u16),
    Saved(u16, i64),
    Moved(u16, u16),
    Restored(u16),
    Undefined(u16),
    Same(u16),
    Remember,
    Recall,
    ToggleSigned,
    Escape(&'a [u8]),
}

#[derive(Clone, PartialEq)]
struct Rules {
    address: (u16, Size),
    is_signed: bool,
    saved: Vec<(u16, Size)>,
}

impl Rules {
    fn apply(&mut self, op: UnwindOp) {
        match op {
            UnwindOp::FrameAddress { register, offset } => self.address = (register, offset),
            UnwindOp::Saved { register, offset } => {
                self.apply(UnwindOp::Restored { register });
                self.saved.insert(self.saved.partition_point(|other| other.0 < register), (register, offset));
            }
            UnwindOp::Restored { register } => self.saved.retain(|other| other.0 != register),
            UnwindOp::ToggleSigned => self.is_signed ^= true,
        }
    }
}

fn unwind_op(function: &Function, inst: &Inst) -> Option<UnwindOp> {
    let index = (inst.opcode == Opcode::UNWIND).then(|| function.operands(inst)[0].as_imm())??;
    Some(function.unwind_ops[index as usize])
}

/// Follows the rules of one function while its blocks are written.
pub(crate) struct FrameTracker<'a> {
    conventions: &'a FrameConventions,
    function: &'a Function,
    known: Vec<Rules>,
    /// Where in `known` each block's first rules are. None if control never gets there.
    entries: SecondaryMap<Block, Option<u32>>,
    current: Rules,
    /// Where `current` is in `known`, until the block changes it.
    unchanged: Option<u32>,
    /// The next block starts as this one did, so the rules are remembered before they change.
    will_recall: bool,
}

impl<'a> FrameTracker<'a> {
    pub fn new(conventions: &'a FrameConventions, function: &'a Function) -> Self {
        let current = Rules { address: (conventions.stack_pointer, Size::ZERO), is_signed: false, saved: Vec::new() };
        let (known, entries) = (vec![current.clone()], SecondaryMap::new());
        let mut tracker =
            FrameTracker { conventions, function, known, entries, current, unchanged: Some(0), will_recall: false };
        if !function.unwind_ops.is_empty() {
            tracker.propagate();
        }
        tracker
    }

    /// Branches and falling through count as well as edges, since late passes need not keep those up to date.
    fn propagate(&mut self) {
        let function = self.function;
        let mut following: SecondaryMap<Block, Option<Block>> = SecondaryMap::with_capacity(function.blocks.len());
        function.layout.windows(2).for_each(|pair| following[pair[0]] = Some(pair[1]));
        self.entries[function.layout[0]] = Some(0);
        let mut pending = vec![function.layout[0]];
        while let Some(block) = pending.pop() {
            let (data, mut rules) = (&function.blocks[block], self.entries[block].unwrap_or(0));
            let mut ops = data.insts.iter().filter_map(|inst| unwind_op(function, inst)).peekable();
            if ops.peek().is_some() {
                let mut changed = self.known[rules as usize].clone();
                ops.for_each(|op| changed.apply(op));
                rules = self.known.len() as u32;
                self.known.push(changed);
            }
            let terminators = &data.insts[data.body_len()..];
            let named = terminators.iter().flat_map(|inst| function.operands(inst)).filter_map(Operand::as_block);
            let branches_or_falls = terminators.last().is_some_and(|inst| !inst.has(Traits::BARRIER | Traits::RETURN));
            for next in data.successors().chain(named).chain(following[block].filter(|_| branches_or_falls)) {
                if self.entries[next].is_none() {
                    self.entries[next] = Some(rules);
                    pending.push(next);
                }
            }
        }
    }

    /// Call at the start of each block, in the order of the layout.
    pub fn enter(&mut self, sink: &mut dyn Sink, block: Block, next: Option<Block>) {
        let wanted = self.entries[block];
        if let Some(index) = wanted.filter(|_| wanted != self.unchanged) {
            let rules = self.known[index as usize].clone();
            if self.will_recall {
                sink.cfi(Cfi::Recall);
                self.current = rules;
            } else {
                self.change_to(sink, &rules);
            }
            self.unchanged = wanted;
        }
        self.will_recall = wanted.is_some() && next.is_some_and(|next| self.entries[next] == wanted);
    }

    /// How far the canonical frame address is from its register.
    pub fn offset(&self) -> i64 {
        self.current.address.1.fixed
    }

    /// Call for each `UNWIND` instruction.
    pub fn step(&mut self, sink: &mut dyn Sink, inst: &Inst) {
        if self.unchanged.take().is_some() && self.will_recall {
            sink.cfi(Cfi::Remember);
        }
        if let Some(op) = unwind_op(self.function, inst) {
            self.write(sink, op);
        }
    }

    fn change_to(&mut self, sink: &mut dyn Sink, wanted: &Rules) {
        let (register, offset) = wanted.address;
        self.write(sink, UnwindOp::FrameAddress { register, offset });
        if self.current.is_signed != wanted.is_signed {
            self.write(sink, UnwindOp::ToggleSigned);
        }
        for (register, _) in self.current.saved.clone() {
            if wanted.saved.iter().all(|other| other.0 != register) {
                self.write(sink, UnwindOp::Restored { register });
            }
        }
        for &(register, offset) in &wanted.saved {
            if !self.current.saved.contains(&(register, offset)) {
                self.write(sink, UnwindOp::Saved { register, offset });
            }
        }
    }

    fn write(&mut self, sink: &mut dyn Sink, op: UnwindOp) {
        let (old_register, old_offset) = self.current.address;
        match op {
            UnwindOp::FrameAddress { register, offset } => match (offset.as_fixed(), old_offset.as_fixed()) {
                _ if (register, offset) == self.current.address => {}
                (Some(new), Some(_)) if register == old_register => sink.cfi(Cfi::AddressOffset(new)),
                (Some(new), Some(old)) if new == old => sink.cfi(Cfi::AddressRegister(register)),
                (Some(new), _) => sink.cfi(Cfi::Address(register, new)),
                (None, _) => {
                    let mut base = vec![dw::DW_OP_bregx.0];
                    leb::unsigned(&mut base, register.into());
                    leb::signed(&mut base, 0);
                    self.write_expression(sink, vec![dw::DW_CFA_def_cfa_expression.0], base, offset);
                }
            },
            UnwindOp::Saved { register, offset } => match offset.as_fixed() {
                Some(offset) => sink.cfi(Cfi::Saved(register, offset)),
                None => {
                    let mut rule = vec![dw::DW_CFA_expression.0];
                    leb::unsigned(&mut rule, register.into());
                    self.write_expression(sink, rule, Vec::new(), offset);
                }
            },
            UnwindOp::Restored { register } => sink.cfi(Cfi::Restored(register)),
            UnwindOp::ToggleSigned => sink.cfi(Cfi::ToggleSigned),
        }
        self.current.apply(op);
    }

    fn write_expression(&self, sink: &mut dyn Sink, mut rule: Vec<u8>, mut expression: Vec<u8>, offset: Size) {
        add_offset(&mut expression, offset, self.conventions);
        leb::unsigned(&mut rule, expression.len() as u64);
        rule.append(&mut expression);
        sink.cfi(Cfi::Escape(&rule));
    }
}

/// Appends the DWARF operations that add `offset` to the top of the stack.
pub(crate) fn add_offset(expression: &mut Vec<u8>, offset: Size, conventions: &FrameConventions) {
    if offset.fixed != 0 {
        expression.push(dw::DW_OP_consts.0);
        leb::signed(expression, offset.fixed);
        expression.push(dw::DW_OP_plus.0);
    }
    if offset.scalable != 0 {
        let (register, unit) =
            conventions.vector_length.expect("a target with scalable frames names its vector length");
        expression.push(dw::DW_OP_consts.0);
        leb::signed(expression, offset.scalable / i64::from(unit));
        expression.push(dw::DW_OP_bregx.0);
        leb::unsigned(expression, register.into());
        expression.extend([0, dw::DW_OP_mul.0, dw::DW_OP_plus.0]);
    }
}
