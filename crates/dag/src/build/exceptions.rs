//! Landing pads. Each invoke unwinds to a block of its own, which receives the exception and jumps to the IR's pad.

use sieve_ir::{self as ir, Constant, Detail, Opcode};
use sieve_isa::Block;
use sieve_machine::CallSite;

use super::Builder;
use crate::{Extend, Nodes, Op, Ty};

impl Builder<'_, '_> {
    fn landing_pad_of(&self, block: ir::Block) -> Option<ir::Inst> {
        self.body
            .insts(block)
            .find(|&inst| self.body[inst].opcode != Opcode::Phi)
            .filter(|&inst| self.body[inst].opcode == Opcode::LandingPad)
    }

    /// Adds the second edge of the invoke that ends the current block.
    pub(super) fn unwind_to(&mut self, pad: ir::Block) {
        let (block, pointer) = (self.cursor.block, self.pointer);
        let landing = self.edge_through_block(pad, super::branch::RARE / 256.0, |builder| {
            let registers = builder.target.exception_registers().map(|reg| (pointer, reg));
            let values = builder.define_registers(Op::LandingPad, &registers);
            builder.buffers.landings.insert(builder.dag.cursor.block, [values[0], values[1]]);
        });
        self.function.blocks[landing].is_landing_pad = true;
        let Some(inst) = self.landing_pad_of(pad) else {
            return self.refuse("an `invoke` that unwinds to a block without a `landingpad`");
        };
        let mut actions: smallvec::SmallVec<_> =
            self.body.operands(inst).iter().map(|&clause| self.clause_selector(clause)).collect();
        if matches!(self.body[inst].detail, Detail::LandingPad { cleanup: true }) || actions.is_empty() {
            actions.push(0);
        }
        self.function.call_sites.push(CallSite { block, actions });
    }

    /// The selector that the personality gives when it catches this type, or any type for null.
    pub(super) fn type_selector(&mut self, info: ir::Value) -> i32 {
        let info = self.body.as_global(info);
        let infos = &mut self.function.exception_types.infos;
        let index = infos.iter().position(|&known| known == info).unwrap_or_else(|| {
            infos.push(info);
            infos.len() - 1
        });
        index as i32 + 1
    }

    fn clause_selector(&mut self, clause: ir::Value) -> i32 {
        let Some((_, len)) = self.module.types.as_array(self.body.type_of(clause)) else {
            return self.type_selector(clause);
        };
        let mut filter: Vec<u32> = match self.body.constant(clause) {
            Some(Constant::Aggregate(infos)) => {
                infos.iter().map(|&info| self.type_selector(info.into()) as u32).collect()
            }
            _ if len > 0 => vec![self.type_selector(clause) as u32],
            _ => Vec::new(),
        };
        filter.push(0);
        let filters = &mut self.function.exception_types.filters;
        let start = filters.windows(filter.len()).position(|known| known == filter).unwrap_or_else(|| {
            filters.extend(&filter);
            filters.len() - filter.len()
        });
        -(start as i32) - 1
    }

    /// If the current IR block has a `landingpad`, gives it the values that its landing blocks receive.
    pub(super) fn receive_exception(&mut self, block: Block) {
        let Some(inst) = (!self.buffers.landings.is_empty()).then(|| self.landing_pad_of(self.source)).flatten() else {
            return;
        };
        let members = self.members(self.body[inst].ty);
        let received: Option<Vec<_>> =
            self.function.blocks[block].preds.iter().map(|pred| self.buffers.landings.get(pred).copied()).collect();
        let Some(received) =
            received.filter(|_| members.len() <= 2 && members.iter().all(|(ty, _)| ty.is_scalar_int()))
        else {
            return self.refuse("a `landingpad` that does not give a pointer and an integer");
        };
        let values = members.iter().enumerate().map(|(index, &(ty, _))| {
            let inputs: Nodes = received.iter().map(|values| values[index]).collect();
            let value = if inputs.len() == 1 { inputs[0] } else { self.phi_of(block, &inputs) };
            self.resize(value, ty, Extend::Zero)
        });
        let values: Nodes = values.collect();
        self.define_flat(inst, &values);
    }

    pub(super) fn resume(&mut self, exception: ir::Value) {
        let values = self.flat(exception);
        self.call_runtime("_Unwind_Resume", &values[..values.len().min(1)], Ty::NONE);
        if let Some(Op::Call(binding)) = self.last(self.cursor.block).map(|call| self.op(call)) {
            self.graph.bindings[binding].traits |= sieve_isa::Traits::MAY_UNWIND;
        }
        self.node(Op::Unreachable, Ty::NONE, &[]);
    }
}
