//! IR constants as nodes.

use cranelift_entity::EntityRef;
use sieve_ir::{Const, Constant, Global, Opcode, Type, Value};
use sieve_isa::Symbol;

use super::Builder;
use crate::{Node, Nodes, Op, Ty};

impl Builder<'_, '_> {
    pub(super) fn build_constant(&mut self, constant: Const) -> Node {
        let (pool, dag) = (&self.body.consts, &mut *self.dag);
        let ty = super::values::lower_type(self.module, pool.type_of(constant));
        match pool.get(constant) {
            Constant::Int(value) => match value.to_i64() {
                Some(small) => dag.constant(ty, small),
                None => self.constant_from_bytes(ty, &value.to_le_bytes()),
            },
            Constant::Float(bits) => self.constant_from_bytes(ty, &bits.to_le_bytes()),
            Constant::Zero if ty != Ty::NONE => self.constant_from_bytes(ty, &[]),
            Constant::Splat(lane) => {
                let lane = self.value(lane.into());
                self.splat(ty, lane)
            }
            Constant::Aggregate(lanes) => {
                let lanes: Nodes = lanes.iter().map(|&lane| self.value(lane.into())).collect();
                self.node(Op::BuildVector, ty, &lanes)
            }
            Constant::Global(global) | Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global) => {
                self.address_of(global)
            }
            Constant::BlockAddress(function, block) => {
                let address = dag.function.block_addresses.push((function, block));
                dag.symbol(Symbol::BlockAddress(address))
            }
            Constant::Expr(expression) => {
                let operands: smallvec::SmallVec<[Value; 4]> =
                    expression.operands.iter().map(|&operand| operand.into()).collect();
                match expression.opcode {
                    Opcode::Gep => self.element_address(expression.source, &operands, expression.flags, ty),
                    opcode => {
                        let args: Nodes = operands.iter().map(|&operand| self.value(operand)).collect();
                        self.arithmetic(opcode, ty, &args, super::instruction::lower_flags(expression.flags))
                    }
                }
            }
            Constant::Zero | Constant::Undef | Constant::Poison | Constant::Data(_) | Constant::Metadata(_) => {
                dag.undef(ty)
            }
        }
    }

    /// A scalar or a splat from the little-endian bytes of a lane. Missing bytes are zero.
    fn constant_from_bytes(&mut self, ty: Ty, bytes: &[u8]) -> Node {
        let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
        let words: smallvec::SmallVec<[u64; 2]> = bytes.chunks(8).map(word).collect();
        if ty.lane_bits() <= 64 {
            return self.wide_constant(ty, &words);
        }
        let bits = self.wide_constant(ty.as_int(), &words);
        self.bitcast(bits, ty)
    }

    pub(super) fn address_of(&mut self, global: Global) -> Node {
        let (index, pointer) = (global.index() as u32, self.pointer);
        if self.module[global].tls.is_some() {
            self.node(Op::ThreadLocal(index), pointer, &[])
        } else {
            self.symbol(Symbol::Global(index))
        }
    }

    pub(super) fn flatten_constant(&mut self, constant: Const, nodes: &mut Nodes) {
        let ty: Type = self.body.consts.type_of(constant);
        match self.body.consts.get(constant) {
            _ if !ty.is_aggregate() => nodes.push(self.value(constant.into())),
            Constant::Aggregate(members)
                if super::values::member_count(self.module, ty) <= super::values::MAX_MEMBERS =>
            {
                members.iter().for_each(|&member| self.flatten_constant(member, nodes));
            }
            form => {
                for (member, offset) in self.members(ty) {
                    nodes.push(match form {
                        Constant::Data(bytes) => self.constant_from_bytes(
                            member,
                            &bytes[offset.fixed as usize..][..member.min_bits() as usize / 8],
                        ),
                        Constant::Zero => self.constant_from_bytes(member, &[]),
                        _ => self.undef(member),
                    });
                }
            }
        }
    }
}
