//! Accesses in terms of smaller or plainer ones, which together touch exactly the same bytes.

use sieve_ir::Size;
use sieve_machine::AccessBase;

use super::lanes::{self, fit, lane, pad};
use crate::legalise::accesses::value_ty;
use crate::legalise::{make, mask_index, refuse};
use crate::{Dag, Extend, Flags, Mem, Node, Nodes, Op, Sign, Ty};

/// A plain load or store, taken apart.
#[derive(Clone, Copy)]
struct Access {
    mem: Mem,
    address: Node,
    stored: Option<Node>,
    /// The type of the value.
    ty: Ty,
}

impl Access {
    fn of(dag: &Dag, node: Node) -> Access {
        let (op, args) = (dag.op(node), dag.args(node));
        let (mem, address) = op.mem().zip(op.address_index()).expect("the node is an access");
        Access { mem, address: args[address], stored: (address > 0).then(|| args[0]), ty: value_ty(dag, node) }
    }

    /// Loads a `ty` from the `memory` that lies this many bytes on, or stores there what `take` makes of the value.
    fn piece(self, dag: &mut Dag, offset: u32, memory: Ty, ty: Ty, take: impl FnOnce(&mut Dag, Node) -> Node) -> Node {
        let offset = Size::fixed(offset.into());
        let (mem, address) = (dag.mem_at(self.mem, offset, memory), dag.offset_address(self.address, offset));
        let mem = if memory == ty { mem.with_extend(Extend::Any) } else { mem };
        match self.stored.map(|value| take(dag, value)) {
            Some(value) => dag.store(mem.with_extend(Extend::Any), value, address),
            None => dag.node(Op::Load(mem), ty, &[address]),
        }
    }

    fn extending(self, extend: Extend) -> Access {
        Access { mem: self.mem.with_extend(extend), ..self }
    }

    /// The same bytes, accessed as another type.
    fn cast(self, dag: &mut Dag, memory: Ty) -> Node {
        let new = self.piece(dag, 0, memory, memory, |dag, value| {
            let narrow = dag.resize(value, self.mem.ty, Extend::Any);
            dag.bitcast(narrow, memory)
        });
        if self.stored.is_some() {
            return new;
        }
        let narrow = dag.bitcast(new, self.mem.ty);
        dag.resize(narrow, self.ty, self.mem.extend)
    }

    /// An integer as its low `bits` and the rest.
    fn in_two(self, dag: &mut Dag, bits: u32) -> Node {
        let rest = self.mem.ty.lane_bits() - bits;
        let (low_at, high_at) = if dag.is_big_endian { (rest / 8, 0) } else { (0, bits / 8) };
        let low = self.extending(Extend::Zero).piece(dag, low_at, Ty::int(bits), self.ty, |_, value| value);
        let high = self.piece(dag, high_at, Ty::int(rest), self.ty, |dag, value| dag.lshr_imm(value, bits.into()));
        if self.stored.is_some() {
            return high;
        }
        let raised = dag.shl_imm(high, bits.into());
        dag.node_with(Op::Or, self.ty, &[raised, low], Flags::DISJOINT)
    }
}

pub(super) fn expand(dag: &mut Dag, node: Node) -> Option<Node> {
    let (op, access) = (dag.op(node), Access::of(dag, node));
    let Access { mem, ty, .. } = access;
    let (is_plain, bits) = (matches!(op, Op::Load(_) | Op::Store(_)), mem.ty.min_bits());
    let has = |dag: &Dag, mem: Mem, ty: Ty| {
        let (result, operand) = if op.is_load() { (ty, dag.pointer) } else { (Ty::NONE, ty) };
        dag.is_legal_type(ty) && dag.target.supports(op.with_mem(mem), result, operand)
    };
    if mem.ordering.is_atomic() || !(is_plain || mask_index(op).is_some()) {
        return None;
    }
    if let Some(other) =
        [Extend::Zero, Extend::Any].into_iter().find(|&other| mem.ty != ty && has(dag, mem.with_extend(other), ty))
    {
        let loaded = dag.node(op.with_mem(mem.with_extend(other)), ty, &dag.arg_list(node));
        return Some(dag.extend_low(loaded, mem.ty.lane_bits(), mem.extend));
    }
    if mem.ty != ty && ty.is_vector() && dag.is_legal_type(mem.ty) {
        return Some(without_resizing(dag, node));
    }
    if !is_plain || ty.is_scalable() {
        return Some(lanes::by_lanes(dag, node));
    }
    let (bytes, is_aligned) = (Ty::I8.by(bits / 8), 8 << mem.align_log2 >= bits);
    match () {
        () if ty.is_scalar_int() => (!is_aligned).then(|| access.in_two(dag, bits / 2)),
        () if mem.ty != bytes && bits >= 64 && has(dag, mem.with_ty(bytes).with_extend(Extend::Any), bytes) => {
            Some(access.cast(dag, bytes))
        }
        () if ty.is_vector() && bits > 64 => Some(by_lanes(dag, node)),
        () => (ty.is_vector() || !is_aligned).then(|| access.cast(dag, Ty::int(bits))),
    }
}

/// An extending load or a truncating store, as an access of the narrow type and a conversion.
pub fn without_resizing(dag: &mut Dag, node: Node) -> Node {
    let (op, Access { mem, stored, ty, .. }, mut args) = (dag.op(node), Access::of(dag, node), dag.arg_list(node));
    let plain = op.with_mem(mem.with_extend(Extend::Any));
    if let Some(value) = stored {
        args[0] = dag.resize(value, mem.ty, Extend::Any);
        return make(dag, plain, Ty::NONE, &args, dag.flags(node));
    }
    let narrow = make(dag, plain, mem.ty, &args, dag.flags(node));
    dag.resize(narrow, ty, mem.extend)
}

/// A load or store of an integer, or of lanes, whose width is not a power of two of bytes.
pub(in crate::legalise) fn odd_access(dag: &mut Dag, node: Node) -> Node {
    let access = Access::of(dag, node);
    let Access { mem, ty, .. } = access;
    let bits = mem.ty.min_bits();
    if ty.is_vector() {
        return access.cast(dag, Ty::int(bits));
    }
    if bits % 8 == 0 {
        return access.in_two(dag, 1 << bits.ilog2());
    }
    // The spare bits of the last byte are stored as zeros, and only such a store may have written what is loaded.
    let bytes = Ty::int(bits.next_multiple_of(8));
    let wide = [ty, dag.legal_ty(ty)].into_iter().find(|ty| ty.lane_bits() >= bytes.lane_bits());
    let wide = wide.unwrap_or(Ty::int(bytes.lane_bits().next_power_of_two()));
    let new = access.extending(Extend::Zero).piece(dag, 0, bytes, wide, |dag, value| {
        let value = dag.resize(value, mem.ty, Extend::Any);
        dag.resize(value, wide, Extend::Zero)
    });
    if access.stored.is_some() {
        return new;
    }
    let known = dag.unary(Op::Extended(Sign::Unsigned, bits as u16), new);
    let narrow = dag.resize(known, mem.ty, Extend::Any);
    dag.resize(narrow, ty, mem.extend)
}

/// A load or store of a fixed vector that does not fill its register.
pub(in crate::legalise) fn short_vector_access(dag: &mut Dag, node: Node) -> Node {
    let access = Access::of(dag, node);
    let Access { mem, ty, .. } = access;
    let count = ty.min_lanes();
    if count.is_power_of_two() {
        let word = Ty::int(mem.ty.min_bits());
        return if count > 1 && word.lane_bits() <= 64 { access.cast(dag, word) } else { by_lanes(dag, node) };
    }
    let first = 1 << count.ilog2();
    let mut result = dag.undef(ty);
    for (start, length) in [(0, first), (first, count - first)] {
        let (offset, part) = (start * mem.ty.lane_bits() / 8, ty.with_lanes(length));
        let new = match length {
            1 => access.piece(dag, offset, mem.ty.lane(), ty.lane(), |dag, value| lane(dag, value, start)),
            _ => access.piece(dag, offset, mem.ty.with_lanes(length), part, |dag, value| {
                dag.node(Op::ExtractSubvector(start), part, &[value])
            }),
        };
        result = match (start, length) {
            _ if access.stored.is_some() => new,
            (0, _) => pad(dag, new, ty),
            (_, 1) => dag.insert_lane(result, new, start),
            _ => dag.node(Op::InsertSubvector(start), ty, &[result, new]),
        };
    }
    result
}

/// Any access of a fixed vector, a lane at a time. Inactive lanes go to a stack slot instead, so nothing branches.
pub(super) fn by_lanes(dag: &mut Dag, node: Node) -> Node {
    let (op, access, args) = (dag.op(node), Access::of(dag, node), dag.arg_list(node));
    let Access { mem, ty, .. } = access;
    let (memory, mask) = (mem.ty.lane(), mask_index(op).map(|index| args[index]));
    let is_indexed = matches!(op, Op::Gather(..) | Op::Scatter(..));
    if memory.lane_bits() % 8 != 0 && !is_indexed {
        return refuse(dag, node, "a masked access of lanes that are not whole bytes");
    }
    let (mut spare, mut results) = (None, Nodes::new());
    for place in 0..ty.min_lanes() {
        let is_active = mask
            .map(|mask| lane(dag, mask, place))
            .map(|bit| fit(dag, bit, Ty::I1))
            .filter(|&bit| !dag.is_all_ones(bit));
        if is_active.is_some_and(|bit| dag.is_zero(bit) || dag.is_undef(bit)) {
            results.extend(access.stored.is_none().then(|| dag.constant(ty.lane(), 0)));
            continue;
        }
        let (mut one, mut offset) = (access, place * memory.lane_bits() / 8);
        if let Op::Gather(indexing, _) | Op::Scatter(indexing, _) = op {
            let index = lane(dag, args[args.len() - 2], place);
            let index = fit(dag, index, Ty::int(indexing.bits.into()));
            let index = dag.resize(index, dag.pointer, indexing.sign.into());
            let distance = dag.shl_imm(index, indexing.shift.into());
            (one.address, one.mem.access, offset) = (dag.add(access.address, distance), None.into(), 0);
        }
        if let Some(is_active) = is_active {
            let (slot_mem, slot) = *spare.get_or_insert_with(|| spare_slot(dag, memory, access.stored.is_none()));
            let address = dag.add_imm(one.address, offset.into());
            let align_log2 = mem.align_log2.min(offset.trailing_zeros() as u8).min(slot_mem.align_log2);
            (one.address, one.mem, offset) =
                (dag.select(is_active, address, slot), Mem { access: None.into(), align_log2, ..mem }, 0);
        }
        results.push(one.piece(dag, offset, memory, ty.lane(), |dag, value| lane(dag, value, place)));
    }
    match access.stored {
        None => dag.node(Op::BuildVector, ty, &results),
        Some(_) => results.pop().unwrap_or_else(|| dag.undef(Ty::NONE)),
    }
}

/// Where inactive lanes are stored, or read zeros from.
fn spare_slot(dag: &mut Dag, ty: Ty, is_read: bool) -> (Mem, Node) {
    if !is_read {
        return dag.temporary(ty);
    }
    let bytes = ty.lane_bits().div_ceil(8).next_power_of_two();
    let align_log2 = bytes.ilog2().min(4) as u8;
    (Mem::new(ty, align_log2), dag.pool_address(&vec![0; bytes as usize], align_log2))
}

/// A load of a constant fixed vector from the constant pool.
pub fn pool_load(dag: &mut Dag, constant: Node) -> Node {
    let ty = dag.ty(constant);
    let width = ty.lane_bits() as usize / 8;
    let mut bytes = Vec::with_capacity(ty.min_bits() as usize / 8);
    for lane in dag.as_const_lanes(constant).expect("the vector is constant") {
        let start = bytes.len();
        bytes.extend_from_slice(&i128::from(lane.unwrap_or(0)).to_le_bytes()[..width]);
        if dag.is_big_endian {
            bytes[start..].reverse();
        }
    }
    let align_log2 = bytes.len().trailing_zeros().min(dag.target.stack_align_log2().into()) as u8;
    let (address, mem) = (dag.pool_address(&bytes, align_log2), dag.mem_of(AccessBase::Constant, ty, align_log2));
    dag.load(mem, address)
}
