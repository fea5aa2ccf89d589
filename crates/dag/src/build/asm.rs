//! Inline assembly: from a constraint string to an instruction's operands.

use sieve_ir::{self as ir, InlineAsm, Opcode};
use sieve_isa::{Link, RegOperand, RegSet, Role, Traits};
use sieve_machine::{AsmOperand, AsmStatement, Clobbers};

use super::Builder;
use crate::{AsmConstraint, BindingData, Extend, Form, Mem, Node, Nodes, Op, Ty};

/// One entry of the constraint string that stands for an operand.
struct Constraint<'a> {
    is_output: bool,
    is_early: bool,
    /// The argument is the address of the operand.
    is_indirect: bool,
    /// An input must be in the same register as this output.
    is_matched: bool,
    codes: &'a str,
}

/// An output in registers.
struct Output {
    ty: Ty,
    piece: Ty,
    first_def: usize,
    count: usize,
    /// Where an indirect output is stored.
    address: Option<Node>,
}

/// Where `$n` is, before the numbers of definitions and uses are known.
enum Position {
    Def(usize),
    Use(usize),
    Label(usize),
}

#[derive(Default)]
struct Statement {
    binding: BindingData,
    args: Nodes,
    /// One for each output constraint, None if it is in memory.
    outputs: Vec<Option<Output>>,
    operands: Vec<(Position, bool, u32)>,
    clobbered: RegSet,
    /// Follows the template, to turn flags into the outputs that ask for them.
    epilogue: String,
}

/// The alternatives of a constraint: `rm` gives `r` and `m`, `^Uv` gives `Uv`, `@3Upl` gives `Upl`.
fn alternatives(mut codes: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        codes = codes.trim_start_matches(['|', '%']);
        let (skip, len) = match codes.as_bytes() {
            [] => return None,
            [b'{', ..] => (0, codes.find('}')? + 1),
            [b'^', ..] => (1, 2),
            [b'@', digit @ b'0'..=b'9', ..] => (2, usize::from(digit - b'0')),
            [b'0'..=b'9', ..] => (0, codes.bytes().take_while(u8::is_ascii_digit).count()),
            _ => (0, 1),
        };
        let (code, rest) = codes.get(skip..)?.split_at_checked(len)?;
        codes = rest;
        Some(code)
    })
}

impl Builder<'_, '_> {
    /// An empty statement that accesses do not move past.
    pub(super) fn compiler_barrier(&mut self) {
        let asm = self.function.asms.push(AsmStatement { template: Box::default(), operands: Vec::new(), size: None });
        let binding =
            self.new_binding(BindingData { traits: Traits::LOADS | Traits::STORES, ..BindingData::default() });
        self.node(Op::InlineAsm(asm, binding), Ty::NONE, &[]);
    }

    /// Returns whether the block goes on.
    pub(super) fn inline_asm(&mut self, inst: ir::Inst, asm: InlineAsm) -> bool {
        let (opcode, targets) = (self.body[inst].opcode, self.body.targets(inst));
        let statement = match self.bind_operands(inst, asm) {
            Ok(statement) => statement,
            Err(what) => {
                self.refuse(what);
                return false;
            }
        };
        let Statement { mut binding, args, outputs, operands, clobbered, epilogue } = statement;
        let (defs, uses) = (binding.defs.len(), binding.uses.len());
        let operands = operands.into_iter().map(|(position, is_memory, bits)| {
            let index = match position {
                Position::Def(index) => 1 + index,
                Position::Use(index) => 1 + defs + index,
                Position::Label(index) => 1 + defs + uses + index,
            };
            AsmOperand { index: index as u32, is_memory, bits }
        });
        let template = [&self.module.names[asm.text], epilogue.as_bytes()].concat().into();
        let id = self.function.asms.push(AsmStatement { template, operands: operands.collect(), size: None });
        binding.clobbers = (!clobbered.is_empty()).then(|| self.function.clobber_set(Clobbers::whole(clobbered)));
        binding.traits |= Traits::WRITES_FLAGS;
        binding.traits.set(Traits::TERMINATOR, opcode == Opcode::CallBr);
        let binding = self.new_binding(binding);
        let node = self.node(
            if opcode == Opcode::CallBr { Op::AsmGoto(id, binding) } else { Op::InlineAsm(id, binding) },
            Ty::NONE,
            &args,
        );
        if opcode == Opcode::CallBr {
            let fallthrough = self.function.new_block();
            self.edge_to(fallthrough, 0.5);
            for &label in &targets[1..] {
                self.edge_through_block(label, 0.5 / (targets.len() - 1) as f32, |_| {});
            }
            self.switch_to(fallthrough);
        }
        self.take_outputs(inst, node, &outputs);
        if let Some(&next) = targets.first() {
            self.jump_or_continue(next);
        }
        targets.is_empty()
    }

    fn take_outputs(&mut self, inst: ir::Inst, node: Node, outputs: &[Option<Output>]) {
        let mut results = Nodes::new();
        for output in outputs.iter().flatten() {
            let pieces: Nodes =
                (0..output.count).map(|index| self.proj(node, output.first_def + index, output.piece)).collect();
            let value = self.join_value(&pieces, output.ty, form_of(output.piece), Extend::Any);
            match output.address {
                Some(address) => _ = self.store(Mem::new(output.ty, 0), value, address),
                None => results.push(value),
            }
        }
        self.define_flat(inst, &results);
    }

    fn bind_operands(&mut self, inst: ir::Inst, asm: InlineAsm) -> Result<Statement, String> {
        if asm.unwinds || asm.intel_dialect {
            return Err("inline assembly that unwinds or is in Intel's dialect".into());
        }
        let text = String::from_utf8_lossy(&self.module.names[asm.constraints]);
        let mismatch = || format!("inline assembly whose constraints `{text}` do not match its operands");
        let (mut statement, mut labels) = (Statement::default(), 0);
        let (mut args, mut results) =
            (self.body.args(inst).iter().enumerate(), self.members(self.body[inst].ty).into_iter());
        for entry in text.split(',').filter(|entry| !entry.is_empty()) {
            if let Some(name) = entry.strip_prefix('~') {
                match name.trim_matches(['{', '}']) {
                    "memory" => statement.binding.traits |= Traits::LOADS | Traits::STORES,
                    "cc" => {}
                    name => {
                        statement.clobbered |= self
                            .target
                            .asm_clobber(name)
                            .ok_or_else(|| format!("the inline assembly clobber `{name}`"))?
                    }
                }
                continue;
            }
            if entry.starts_with('!') {
                statement.operands.push((Position::Label(labels), false, 0));
                labels += 1;
                continue;
            }
            let codes = entry.trim_start_matches(['=', '&', '*']);
            let marks = &entry[..entry.len() - codes.len()];
            let condition = self.target.asm_condition(codes, statement.operands.len()).filter(|_| marks.contains('='));
            let codes = if condition.is_some() { "r" } else { codes };
            statement.epilogue.extend(condition);
            let constraint = Constraint {
                is_output: marks.contains('='),
                is_early: marks.contains('&'),
                is_indirect: marks.contains('*'),
                is_matched: marks.contains('=')
                    && text.split(',').flat_map(alternatives).any(|code| code.parse() == Ok(statement.outputs.len())),
                codes,
            };
            let (value, ty) = if constraint.is_output && !constraint.is_indirect {
                (None, results.next().ok_or_else(mismatch)?.0)
            } else {
                let (index, &arg) = args
                    .next()
                    .filter(|&(_, &arg)| self.body.type_of(arg).is_scalar_or_vector())
                    .ok_or_else(mismatch)?;
                let element = self.module.arg_attrs(self.body, inst, index)[0].type_attr(ir::TypeAttr::ElementType);
                (
                    Some(self.value(arg)),
                    self.lower(element.filter(|_| constraint.is_indirect).unwrap_or(self.body.type_of(arg))),
                )
            };
            self.bind(&mut statement, &constraint, value, ty)
                .ok_or_else(|| format!("the inline assembly constraint `{entry}` with this `{ty}` operand"))?;
        }
        let label_count = if self.body[inst].opcode == Opcode::CallBr { self.body.targets(inst).len() - 1 } else { 0 };
        if args.next().is_some() || results.next().is_some() || labels != label_count {
            return Err(mismatch());
        }
        if labels > 0 && !statement.binding.defs.is_empty() && self.is_used_on_label_paths(inst) {
            return Err("an output of `asm goto` that is used after a jump to one of its labels".into());
        }
        Ok(statement)
    }

    /// Whether the outputs of a `callbr` may be needed other than on its fall-through path.
    fn is_used_on_label_paths(&self, inst: ir::Inst) -> bool {
        let (body, fallthrough) = (self.body, self.body.targets(inst)[0]);
        let mut dominators = ir::cfg::Dominators::default();
        dominators.compute(&self.buffers.cfg);
        let is_private = self.buffers.cfg.predecessors(fallthrough.as_u32()).len() == 1;
        let is_safe = |block: ir::Block| is_private && dominators.dominates(fallthrough.as_u32(), block.as_u32());
        body.all_insts().any(|user| match (body[user].opcode, body.block_of(user)) {
            (Opcode::Phi, Some(block)) => body.incoming(user).any(|(pred, value)| {
                let is_direct =
                    pred == self.source && block == fallthrough && !body.targets(inst)[1..].contains(&block);
                value == inst.into() && !is_safe(pred) && !is_direct
            }),
            (_, block) => body.operands(user).contains(&inst.into()) && !block.is_some_and(is_safe),
        })
    }

    /// Picks the first alternative that suits: a constant if the operand is one, then a register, then memory.
    fn bind(&mut self, statement: &mut Statement, constraint: &Constraint, value: Option<Node>, ty: Ty) -> Option<()> {
        if let Some(output) = alternatives(constraint.codes).find_map(|code| code.parse::<usize>().ok()) {
            return self.bind_matching(statement, output, value.filter(|_| !constraint.is_indirect)?);
        }
        let choices: Vec<AsmConstraint> =
            alternatives(constraint.codes).flat_map(|code| self.meanings(code, ty)).flatten().collect();
        let direct = value.filter(|_| !constraint.is_indirect).map(|value| self.as_asm_constant(value));
        let accepts = |choice: &AsmConstraint| match (choice, direct.map(|value| self.op(value))) {
            (AsmConstraint::Immediate(fits), Some(Op::Const(constant))) => fits(constant),
            (AsmConstraint::Symbol, Some(Op::Symbol(..))) => true,
            _ => false,
        };
        if let Some(constant) = direct.filter(|_| choices.iter().any(accepts)) {
            statement.operands.push((Position::Use(statement.args.len()), false, ty.min_bits()));
            statement.add_use(None, constant);
            return Some(());
        }
        let registers = choices.iter().filter_map(|choice| match choice {
            AsmConstraint::Register { count, .. } => Some((count, choice)),
            _ => None,
        });
        let register = registers.min_by_key(|&(count, _)| count).map(|(_, choice)| choice);
        let allows_memory =
            !constraint.is_matched && choices.iter().any(|choice| matches!(choice, AsmConstraint::Memory));
        match (register, value) {
            (_, Some(address)) if constraint.is_indirect && allows_memory => {
                self.bind_memory(statement, constraint, address)
            }
            (Some(&register), _) => self.bind_register(statement, constraint, register, value, ty)?,
            (None, Some(value)) if allows_memory => {
                let (mem, address) = self.temporary(ty);
                self.store(mem, value, address);
                self.bind_memory(statement, constraint, address);
            }
            _ => return None,
        }
        Some(())
    }

    fn meanings(&self, code: &str, ty: Ty) -> [Option<AsmConstraint>; 3] {
        let any = Some(AsmConstraint::Immediate(|_| true));
        match code {
            "n" => [any, None, None],
            "i" => [any, Some(AsmConstraint::Symbol), None],
            "s" => [Some(AsmConstraint::Symbol), None, None],
            "m" | "o" | "V" => [Some(AsmConstraint::Memory), None, None],
            "X" | "g" => [any, Some(AsmConstraint::Symbol), self.target.asm_constraint("r", ty)],
            "p" => [self.target.asm_constraint("r", ty), None, None],
            _ if ty == Ty::NONE => [
                self.target.asm_constraint(code, self.pointer).filter(|it| matches!(it, AsmConstraint::Memory)),
                None,
                None,
            ],
            _ => [self.target.asm_constraint(code, ty), None, None],
        }
    }

    /// A symbol with its offset as one leaf, and a truth value as zero or one.
    fn as_asm_constant(&mut self, value: Node) -> Node {
        let (base, offset) = self.split_offset(value);
        match (self.op(base), i32::try_from(offset)) {
            (Op::Symbol(symbol, 0), Ok(offset)) => self.dag.node(Op::Symbol(symbol, offset), self.pointer, &[]),
            (Op::Const(-1), _) if self.ty(value) == Ty::I1 => self.constant(Ty::I32, 1),
            _ => value,
        }
    }

    fn bind_memory(&mut self, statement: &mut Statement, constraint: &Constraint, address: Node) {
        statement.binding.traits |= if constraint.is_output { Traits::STORES } else { Traits::LOADS };
        statement.operands.push((Position::Use(statement.args.len()), true, self.pointer.min_bits()));
        statement.add_use(Some(RegOperand::new(Role::Use, self.target.class_of(self.pointer))), address);
        if constraint.is_output {
            statement.outputs.push(None);
        }
    }

    fn bind_register(
        &mut self,
        statement: &mut Statement,
        constraint: &Constraint,
        register: AsmConstraint,
        value: Option<Node>,
        ty: Ty,
    ) -> Option<()> {
        let AsmConstraint::Register { ty: piece, count, class, fixed } = register else { return None };
        let operand = |role, nth: u8| RegOperand {
            reg: fixed.map(|first| first.plus(nth)),
            link: if nth > 0 && fixed.is_none() { Link::Follows } else { Link::None },
            ..RegOperand::new(role, class)
        };
        if constraint.is_output {
            let (first_def, role) =
                (statement.binding.defs.len(), if constraint.is_early { Role::EarlyDef } else { Role::Def });
            statement.operands.push((Position::Def(first_def), false, ty.min_bits()));
            statement.binding.defs.extend((0..count).map(|nth| operand(role, nth)));
            statement.outputs.push(Some(Output { ty, piece, first_def, count: count.into(), address: value }));
            return Some(());
        }
        let value = if constraint.is_indirect { self.load(Mem::new(ty, 0), value?) } else { value? };
        statement.operands.push((Position::Use(statement.args.len()), false, ty.min_bits()));
        for (nth, part) in (0..).zip(self.split_value(value, piece, count.into(), form_of(piece), Extend::Zero)) {
            statement.add_use(Some(operand(Role::Use, nth)), part);
        }
        Some(())
    }

    /// An input that goes into the registers of an earlier output.
    fn bind_matching(&mut self, statement: &mut Statement, output: usize, value: Node) -> Option<()> {
        let &Output { ty: whole, piece, first_def, count, .. } = statement.outputs.get(output)?.as_ref()?;
        let ty = self.ty(value);
        statement.operands.push((Position::Use(statement.args.len()), false, ty.min_bits()));
        (whole == ty || ty.is_scalable() == piece.is_scalable()).then_some(())?;
        for (index, part) in
            (first_def..).zip(self.split_value(value, piece, count as u32, form_of(piece), Extend::Zero))
        {
            let tie = Link::Tied(u8::try_from(1 + index).ok()?);
            statement.add_use(Some(RegOperand { role: Role::Use, link: tie, ..statement.binding.defs[index] }), part);
        }
        Some(())
    }
}

impl Statement {
    fn add_use(&mut self, operand: Option<RegOperand>, value: Node) {
        self.binding.uses.push(operand);
        self.args.push(value);
    }
}

fn form_of(ty: Ty) -> Form {
    if ty.is_scalable() || ty.is_mask() { Form::Lanes } else { Form::Bits }
}
