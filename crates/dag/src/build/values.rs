//! The nodes of IR values, and the flattening of aggregates.

use cranelift_entity::EntityRef;
use sieve_ir::{self as ir, FloatKind, Module, Size, Type, Value};
use sieve_machine::{DebugOperand, DebugValue};
use smallvec::SmallVec;

use super::Builder;
use crate::{Node, Nodes, Ty};

pub(super) const UNBUILT: u32 = u32::MAX;

/// The most scalars and vectors that one aggregate value may hold.
pub(super) const MAX_MEMBERS: u64 = 1 << 16;

/// The type and offset of each scalar or vector in a value.
pub(super) type Members = SmallVec<[(Ty, Size); 4]>;

/// [`Ty::NONE`] for a type that has no bits, and for an aggregate.
#[inline]
pub(super) fn lower_type(module: &Module, ty: Type) -> Ty {
    if !ty.is_scalar_or_vector() {
        return Ty::NONE;
    }
    let lane = match ty.float_kind() {
        None => Ty::int(module.layout.lane_bits(ty)),
        Some(FloatKind::BFloat) => Ty::BF16,
        Some(_) => Ty::float(ty.lane_bits()),
    };
    match (ty.is_vector(), ty.is_scalable()) {
        (false, _) => lane,
        (true, false) => lane.by(ty.lanes()),
        (true, true) => lane.by_scalable(ty.lanes()),
    }
}

pub(super) fn member_count(module: &Module, ty: Type) -> u64 {
    match module.types.as_array(ty).filter(|_| ty.is_array()) {
        Some((element, len)) => member_count(module, element).saturating_mul(len),
        None if ty.is_struct() => {
            let counts = module.types.fields(ty).iter().map(|&field| member_count(module, field));
            // Stopping at the limit keeps a type whose fields repeat one another from taking exponential time.
            counts
                .scan(0u64, |sum, count| (*sum <= MAX_MEMBERS).then(|| *sum = sum.saturating_add(count)).map(|()| *sum))
                .last()
                .unwrap_or(0)
        }
        None => ty.is_scalar_or_vector().into(),
    }
}

/// None if there are too many.
pub(super) fn flatten(module: &Module, ty: Type) -> Option<Members> {
    fn visit(module: &Module, ty: Type, offset: Size, members: &mut Members) {
        if ty.is_scalar_or_vector() {
            members.push((lower_type(module, ty), offset));
        } else if ty.is_aggregate() && member_count(module, ty) > 0 {
            for index in 0..module.types.member_count(ty) {
                let member = module.types.member(ty, index).unwrap_or(Type::VOID);
                visit(module, member, offset + module.field_offset(ty, index), members);
            }
        }
    }
    let mut members = Members::new();
    (!ty.is_aggregate() || member_count(module, ty) <= MAX_MEMBERS)
        .then(|| visit(module, ty, Size::ZERO, &mut members))?;
    Some(members)
}

pub(super) fn too_many_members() -> String {
    format!("an aggregate value with more than {MAX_MEMBERS} members")
}

impl Builder<'_, '_> {
    #[inline]
    pub(super) fn lower(&self, ty: Type) -> Ty {
        lower_type(self.module, ty)
    }

    pub(super) fn members(&mut self, ty: Type) -> Members {
        flatten(self.module, ty).unwrap_or_else(|| {
            self.refuse(too_many_members());
            Members::new()
        })
    }

    /// The node of a scalar or a vector.
    #[inline]
    pub(super) fn value(&mut self, value: Value) -> Node {
        match self.buffers.values[value.index()] {
            UNBUILT => self.unbuilt_value(value),
            index => Node::from_u32(index),
        }
    }

    fn unbuilt_value(&mut self, value: Value) -> Node {
        let node = match value.as_const() {
            Some(constant) => self.build_constant(constant),
            None => self.dag.undef(self.lower(self.body.type_of(value))),
        };
        // Any other constant belongs to the block where it is made.
        if self.op(node).is_leaf() {
            self.buffers.values[value.index()] = node.as_u32();
        }
        node
    }

    /// The nodes of the first `N` operands of `inst`.
    pub(super) fn inputs<const N: usize>(&mut self, inst: ir::Inst) -> [Node; N] {
        let operands = self.body.operands(inst);
        std::array::from_fn(|index| self.value(operands[index]))
    }

    /// The nodes of a value of any type.
    pub(super) fn flat(&mut self, value: Value) -> Nodes {
        let ty = self.body.type_of(value);
        let mut nodes = Nodes::new();
        match (value.as_const(), self.buffers.values[value.index()]) {
            _ if ty.is_scalar_or_vector() => nodes.push(self.value(value)),
            _ if !ty.is_aggregate() => {}
            (Some(constant), _) => self.flatten_constant(constant, &mut nodes),
            (None, UNBUILT) => nodes.extend(self.members(ty).into_iter().map(|(ty, _)| self.dag.undef(ty))),
            (None, start) => nodes
                .extend_from_slice(&self.buffers.members[start as usize..][..member_count(self.module, ty) as usize]),
        }
        nodes
    }

    pub(super) fn define(&mut self, value: impl Into<Value>, node: Node) {
        self.buffers.values[value.into().index()] = node.as_u32();
    }

    pub(super) fn define_flat(&mut self, value: impl Into<Value>, nodes: &[Node]) {
        let value = value.into();
        if self.is_refused() {
            return;
        }
        if self.body.type_of(value).is_aggregate() {
            self.buffers.values[value.index()] = self.buffers.members.len() as u32;
            self.buffers.members.extend_from_slice(nodes);
        } else if let [node] = *nodes {
            self.define(value, node);
        }
    }

    /// Where the member that an `extractvalue` or `insertvalue` names lies among the nodes of its aggregate.
    pub(super) fn member_range(&self, mut ty: Type, path: &[u32]) -> std::ops::Range<usize> {
        let mut start = 0;
        for &index in path {
            let member = self.module.types.member(ty, index.into()).unwrap_or(Type::VOID);
            start += match ty.is_struct() {
                true => self.module.types.fields(ty)[..index as usize]
                    .iter()
                    .map(|&field| member_count(self.module, field))
                    .sum(),
                false => u64::from(index) * member_count(self.module, member),
            };
            ty = member;
        }
        start as usize..(start + member_count(self.module, ty)) as usize
    }

    /// Notes the debug records before `inst`. It makes no node, so that they cannot change the code.
    pub(super) fn note_debug_records(&mut self, inst: ir::Inst) {
        for record in self.body.records_before(inst) {
            // A variable whose assignments go to an `alloca` is described by that place.
            let (body, data) = (self.body, self.body.record(record));
            let address = body.debug_values(data.address);
            let is_in_frame =
                address.first().and_then(|at| at.as_inst()).is_some_and(|at| body[at].opcode == ir::Opcode::Alloca);
            let value = match *if is_in_frame { address } else { body.debug_values(data.values) } {
                [value] if !self.body.type_of(value).is_aggregate() => Some(value),
                _ => None,
            };
            let constant = value.and_then(|value| match body.constant(value)? {
                ir::Constant::Int(number) if number.bits() == 1 => Some(number.low_u64() as i64),
                ir::Constant::Int(number) => number.to_i64(),
                ir::Constant::Float(bits) => u64::try_from(bits).ok().map(|bits| bits as i64),
                other => (other == ir::Constant::Zero && body.type_of(value).is_ptr()).then_some(0),
            });
            let built = value.filter(|value| !value.is_const()).map(|value| self.buffers.values[value.index()]);
            let operand = constant.map_or(DebugOperand::Unknown, DebugOperand::Constant);
            let debug = DebugValue { record, block: self.cursor.block, before: self.body[inst].loc, operand };
            self.function.debug_values.push(debug);
            self.debug_nodes.push(built.filter(|&index| index != UNBUILT).map(Node::from_u32));
        }
    }
}
