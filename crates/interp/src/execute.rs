//! Control flow, calls, and the instructions that touch memory.

use std::rc::Rc;

use cranelift_entity::EntityRef;
use sieve_ir::{Block, Body, Callee, Detail, Global, Inst, Opcode, Value, ValueKind};

use crate::scalar::restricted;
use crate::{Fault, Interpreter, Result, Val, unsupported};

const MAX_DEPTH: u32 = 64;

struct Frame<'a> {
    body: &'a Body,
    arguments: &'a [Val],
    /// By [`Value::index`]. A constant is kept once it has been worked out.
    values: Vec<Option<Val>>,
    allocas: Vec<u64>,
}

impl Interpreter<'_> {
    pub fn call(&mut self, function: Global, arguments: &[Val]) -> Result<Val> {
        if self.depth == MAX_DEPTH {
            return Err(Fault::Exhausted);
        }
        if !self.bodies.contains_key(&function) {
            let mut body = Body::default();
            self.module.read_body(function, &mut body).or_else(|error| unsupported(format_args!("a call: {error}")))?;
            self.bodies.insert(function, Rc::new(body));
        }
        let body = self.bodies[&function].clone();
        let mut frame = Frame { body: &body, arguments, values: vec![None; body.value_bound()], allocas: Vec::new() };
        self.depth += 1;
        let result = self.run(&mut frame);
        self.depth -= 1;
        frame.allocas.into_iter().for_each(|address| self.memory.free(address));
        result
    }

    fn operand(&mut self, frame: &mut Frame, value: Value) -> Result<Val> {
        match (value.kind(), &mut frame.values[value.index()]) {
            (_, Some(known)) => Ok(known.clone()),
            (ValueKind::Arg(index), _) => Ok(frame.arguments[index as usize].clone()),
            (ValueKind::Const(constant), slot) => Ok(slot.insert(self.constant(&frame.body.consts, constant)?).clone()),
            (ValueKind::Inst(_), _) => Err(Fault::Undefined("a use before its definition")),
        }
    }

    fn run(&mut self, frame: &mut Frame) -> Result<Val> {
        let (body, mut block) = (frame.body, frame.body.entry());
        loop {
            for inst in body.insts(block).filter(|&inst| body[inst].opcode != Opcode::Phi) {
                self.fuel = self.fuel.checked_sub(1).ok_or(Fault::Exhausted)?;
                let operands =
                    body.operands(inst).iter().map(|&value| self.operand(frame, value)).collect::<Result<Vec<_>>>()?;
                let condition = || operands[0].defined("a branch on poison");
                let next = match body[inst].opcode {
                    Opcode::Ret => return Ok(operands.into_iter().next().unwrap_or(Val::VOID)),
                    Opcode::Unreachable => return Err(Fault::Undefined("unreachable was reached")),
                    Opcode::Br => body.targets(inst)[usize::from(!operands.is_empty() && condition()?.is_zero())],
                    Opcode::Switch => {
                        let value = condition()?;
                        body.cases(inst)
                            .find(|(case, _)| *case == value)
                            .map_or(body.targets(inst)[0], |(_, target)| target)
                    }
                    opcode => {
                        frame.values[Value::from(inst).index()] = Some(self.step(frame, inst, &operands)?);
                        // Nothing unwinds, so an invoke is a call and a jump.
                        if opcode == Opcode::Invoke { body.targets(inst)[0] } else { continue }
                    }
                };
                self.take_edge(frame, block, next)?;
                block = next;
            }
        }
    }

    /// Phis all read before any writes.
    fn take_edge(&mut self, frame: &mut Frame, from: Block, to: Block) -> Result<()> {
        let (body, mut arriving) = (frame.body, Vec::new());
        for phi in body.phis(to) {
            let (_, value) =
                body.incoming(phi).find(|&(block, _)| block == from).ok_or(Fault::Undefined("a phi lacks an edge"))?;
            arriving.push((phi, restricted(body[phi].flags, body[phi].ty, self.operand(frame, value)?)));
        }
        arriving.into_iter().for_each(|(phi, value)| frame.values[Value::from(phi).index()] = Some(value));
        Ok(())
    }

    fn step(&mut self, frame: &mut Frame, inst: Inst, operands: &[Val]) -> Result<Val> {
        let (body, data) = (frame.body, &frame.body[inst]);
        let first_type = body.operands(inst).first().map_or(data.ty, |&first| body.type_of(first));
        match (data.opcode, data.detail) {
            (_, Detail::Alloca { ty, .. }) => {
                let count = operands[0].defined("an alloca of a poison count")?.low_u64();
                let address = self.allocate_uninitialised(self.stride(ty).saturating_mul(count))?;
                frame.allocas.push(address);
                Ok(self.pointer(address))
            }
            (Opcode::Load, Detail::Access(access)) => self.load(&operands[0], access.align, data.ty),
            (Opcode::Store, Detail::Access(access)) => {
                self.store(&operands[1], access.align, first_type, &operands[0]).map(|()| Val::VOID)
            }
            (Opcode::Fence, _) => Ok(Val::VOID),
            (Opcode::Call | Opcode::Invoke, _) => self.call_site(body, inst, operands),
            (Opcode::ShuffleVector, _) => {
                let (mask, both) = (body.indices(inst), [operands[0].lanes(), operands[1].lanes()].concat());
                let lane = |index: usize| both.get(mask[index % mask.len()] as usize).cloned().unwrap_or(Val::Poison);
                Ok(Val::Many((0..self.lane_count(data.ty)).map(lane).collect()))
            }
            (Opcode::ExtractValue, _) => {
                Ok(body.indices(inst).iter().fold(&operands[0], |whole, &index| &whole.lanes()[index as usize]).clone())
            }
            (Opcode::InsertValue, _) => Ok(with_member(&operands[0], body.indices(inst), &operands[1])),
            _ => self.compute(data, first_type, operands),
        }
    }

    fn call_site(&mut self, body: &Body, inst: Inst, operands: &[Val]) -> Result<Val> {
        let arguments = &operands[..body.args(inst).len()];
        match body.call(inst).map(|call| call.callee) {
            Some(Callee::Intrinsic(intrinsic)) => self.intrinsic(intrinsic, body, inst, arguments),
            Some(Callee::Direct(function)) if self.module[function].as_function().is_some() => {
                self.call(function, arguments)
            }
            _ if body.indirect_callee(inst).is_some() => {
                let address = operands[operands.len() - 1].defined("a call of poison")?.low_u64();
                let found = self
                    .addresses
                    .iter()
                    .find(|&(&global, &at)| at == address && self.module[global].as_function().is_some());
                self.call(*found.ok_or(Fault::Undefined("a call of something that is no function"))?.0, arguments)
            }
            _ => unsupported("inline assembly, or a call of an alias"),
        }
    }
}

fn with_member(whole: &Val, path: &[u32], member: &Val) -> Val {
    let Some((&first, rest)) = path.split_first() else { return member.clone() };
    let mut members = whole.lanes().to_vec();
    members[first as usize] = with_member(&members[first as usize], rest, member);
    Val::Many(members)
}
