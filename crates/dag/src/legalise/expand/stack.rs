//! Moving lanes by way of a stack slot: the last resort for scalable vectors, and for lanes picked by a variable.

use sieve_ir::Size;

use super::lanes::fit;
use crate::legalise::refuse;
use crate::{Dag, Extend, Indexing, Mem, Node, Op, Sign, Ty};

/// Stores `value` and loads its bytes as a `ty`.
pub fn bitcast_through_stack(dag: &mut Dag, value: Node, ty: Ty) -> Node {
    let from = dag.ty(value);
    if ty.is_scalable() && [ty, from].iter().any(|ty| ty.is_mask() && ty.min_lanes() % 16 != 0) {
        let placeholder = dag.undef(ty);
        return refuse(dag, placeholder, &format!("a bitcast from {from}"));
    }
    let (mem, address) = dag.temporary(from);
    dag.store(mem, value, address);
    dag.load(mem.with_ty(ty), address)
}

/// A stack slot that holds lanes, each in a whole number of bytes.
struct Spill {
    mem: Mem,
    address: Node,
}

impl Spill {
    /// Room for this many lanes of `ty`, times `vscale` if that is scalable.
    fn new(dag: &mut Dag, ty: Ty, lanes: u32) -> Spill {
        let lane = if ty.is_int() { Ty::int(ty.lane_bits().next_power_of_two().max(8)) } else { ty.lane() };
        let (mem, address) = dag.temporary(ty.with_lane(lane).with_lanes(lanes.next_power_of_two().max(2)));
        Spill { mem, address }
    }

    fn lane_bytes(&self) -> u32 {
        self.mem.ty.lane_bits() / 8
    }

    fn place(&self, dag: &mut Dag, ty: Ty, index: Node) -> (Mem, Node) {
        let shift = self.lane_bytes().ilog2();
        let offset = dag.shl_imm(index, shift.into());
        let align_log2 = if dag.is_zero(index) { self.mem.align_log2 } else { self.mem.align_log2.min(shift as u8) };
        let mem = if dag.is_zero(index) { self.mem } else { self.anywhere(dag) };
        (Mem { ty: ty.with_lane(self.mem.ty), align_log2, ..mem }, dag.add(self.address, offset))
    }

    /// An access at an unknown offset in the slot.
    fn anywhere(&self, dag: &mut Dag) -> Mem {
        let accesses = &mut dag.function.accesses;
        let access = self
            .mem
            .access
            .map(|whole| accesses.push(sieve_machine::Access { offset: None, align_log2: 0, ..accesses[whole] }));
        Mem { access: access.into(), ..self.mem }
    }

    fn store(&self, dag: &mut Dag, value: Node, index: Node) {
        let (mem, address) = self.place(dag, dag.ty(value), index);
        let value = dag.resize(value, mem.ty, Extend::Any);
        dag.store(mem, value, address);
    }

    fn load(&self, dag: &mut Dag, ty: Ty, index: Node) -> Node {
        let (mem, address) = self.place(dag, ty, index);
        let value = dag.load(mem, address);
        dag.resize(value, ty, Extend::Any)
    }

    /// The lanes with these indices, which are `i32`s.
    fn gather(&self, dag: &mut Dag, ty: Ty, indices: Node) -> Node {
        let shift = self.lane_bytes().ilog2() as u8;
        let mem =
            Mem { ty: ty.with_lane(self.mem.ty), align_log2: shift.min(self.mem.align_log2), ..self.anywhere(dag) };
        let all = dag.truth(ty.as_mask(), true);
        let lanes = dag.node(
            Op::Gather(Indexing { bits: 32, sign: Sign::Unsigned, shift }, mem),
            mem.ty,
            &[self.address, indices, all],
        );
        dag.resize(lanes, ty, Extend::Any)
    }
}

pub(super) fn expand(dag: &mut Dag, node: Node) -> Option<Node> {
    use Op::*;
    let (op, ty, from, args) = (dag.op(node), dag.ty(node), dag.operand_ty(node), dag.arg_list(node));
    let (sources, reach) = match op {
        ExtractLane | InsertLane | Reverse => (&args[..1], 0),
        ExtractSubvector(start) => (&args[..1], start + ty.min_lanes()),
        InsertSubvector(start) => (&args[..1], start + dag.ty(args[1]).min_lanes()),
        // A start beyond the vector is poison, but must not reach outside the slot.
        Splice(start) => (&args[..], start.unsigned_abs() + ty.min_lanes()),
        Concat | Interleave(_) | Deinterleave(_) => (&args[..], 0),
        _ => return None,
    };
    let spill = Spill::new(dag, from, reach.max(from.min_lanes() * sources.len() as u32));
    let lanes = |dag: &mut Dag, size: Size| dag.size(dag.pointer, size);
    for (nth, &source) in (0..).zip(sources) {
        let start = lanes(dag, from.scaled(nth * i64::from(from.min_lanes())));
        if !dag.is_undef(source) {
            spill.store(dag, source, start);
        }
    }
    let zero = dag.index(0);
    let start = match op {
        ExtractLane | InsertLane => {
            let (index, length) = (args[args.len() - 1], lanes(dag, spill.mem.ty.lane_count()));
            let last = dag.add_imm(length, -1);
            let index = dag.binary(if from.is_scalable() { Min(Sign::Unsigned) } else { And }, index, last);
            if op == ExtractLane {
                let scalar = spill.load(dag, from.lane(), index);
                return Some(fit(dag, scalar, ty));
            }
            spill.store(dag, args[1], index);
            zero
        }
        ExtractSubvector(start) => lanes(dag, ty.scaled(start.into())),
        InsertSubvector(start) => {
            let start = lanes(dag, dag.ty(args[1]).scaled(start.into()));
            spill.store(dag, args[1], start);
            zero
        }
        Splice(start @ ..0) => {
            let (length, back) = (lanes(dag, ty.lane_count()), dag.index(start.unsigned_abs().into()));
            dag.binary(SubSat(Sign::Unsigned), length, back)
        }
        Splice(start) => dag.index(start.into()),
        Concat => zero,
        _ => {
            let indices = permutation(dag, op, ty, sources.len() as i64);
            return Some(spill.gather(dag, ty, indices));
        }
    };
    Some(spill.load(dag, ty, start))
}

/// Where each lane of a reversal or an interleaving comes from, among its operands end to end.
fn permutation(dag: &mut Dag, op: Op, ty: Ty, operands: i64) -> Node {
    let (indices, length) = (ty.with_int_lanes(32), dag.size(Ty::I32, ty.lane_count()));
    let (start, stride) = match op {
        Op::Deinterleave(nth) => (dag.constant(Ty::I32, nth.into()), operands),
        Op::Interleave(nth) => (dag.mul_imm(length, nth.into()), 1),
        _ => (dag.add_imm(length, -1), -1),
    };
    let stride = dag.constant(Ty::I32, stride);
    let places = dag.node(Op::Step, indices, &[start, stride]);
    if !matches!(op, Op::Interleave(_)) {
        return places;
    }
    let (lane, lengths) = (dag.binary_imm(Op::Div(Sign::Unsigned), places, operands), dag.splat(indices, length));
    let whole = dag.mul_imm(lane, operands);
    let operand = dag.sub(places, whole);
    let start = dag.mul(operand, lengths);
    dag.add(start, lane)
}
