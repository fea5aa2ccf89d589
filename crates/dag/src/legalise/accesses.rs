//! Memory accesses with illegal types. Whatever the value becomes, the pieces touch exactly the bytes that it did.

use sieve_ir::Size;

use super::{Legaliser, Outcome, action, expand, make, mask_index, refuse, split_int, types};
use crate::{Dag, Extend, Mem, Node, Nodes, Op, Ty, TypeAction};

/// Whether no instruction accesses a `ty`, however legal the value in the register is.
#[inline]
pub(super) fn is_odd(dag: &Dag, ty: Ty) -> bool {
    let bits = ty.lane_bits();
    (bits < 8 || !bits.is_power_of_two()) && !(ty.is_mask() && ty.is_scalable() && dag.legal_ty(ty).is_mask())
}

/// The type of the value that is loaded or stored.
pub(super) fn value_ty(dag: &Dag, access: Node) -> Ty {
    if dag.ty(access) == Ty::NONE { dag.operand_ty(access) } else { dag.ty(access) }
}

/// The same access with another description, value type and operands.
fn rebuild(dag: &mut Dag, node: Node, mem: Mem, value: Ty, args: &[Node]) -> Node {
    let mem = if mem.ty == value { mem.with_extend(Extend::Any) } else { mem };
    let ty = if dag.ty(node) == Ty::NONE { Ty::NONE } else { value };
    make(dag, dag.op(node).with_mem(mem), ty, args, dag.flags(node))
}

impl Legaliser {
    pub(super) fn access(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        let (op, value, mut args) = (dag.op(node), value_ty(dag, node), dag.arg_list(node));
        let (Some(mem), Some(address)) = (op.mem(), op.address_index()) else { return Outcome::Same(node) };
        let is_plain = matches!(op, Op::Load(_) | Op::Store(_));
        if is_odd(dag, mem.ty) {
            return Outcome::Same(if is_plain && !mem.ty.is_scalable() {
                expand::odd_access(dag, node)
            } else {
                expand::by_lanes(dag, node)
            });
        }
        let (ty, chosen) = types::choose_action(dag, node);
        match chosen {
            TypeAction::MaskToLanes(_) if let Some(index) = mask_index(op) => {
                args[index] = self.mask_as(dag, args[index], value.as_int());
                Outcome::Same(rebuild(dag, node, mem, value, &args))
            }
            TypeAction::Promote(_) => {
                let wide = if let TypeAction::Promote(to) = action(dag, value) { to } else { value };
                for (index, arg) in args.iter_mut().enumerate().filter(|&(index, _)| Some(index) != mask_index(op)) {
                    *arg = if index == address { *arg } else { self.promoted(dag, *arg, Extend::Any) };
                }
                let new = rebuild(dag, node, mem, wide, &args);
                if wide == value || dag.ty(node) == Ty::NONE { Outcome::Same(new) } else { Outcome::Converted(new) }
            }
            TypeAction::Soften => {
                args[..address].iter_mut().for_each(|arg| *arg = self.as_integer(dag, *arg));
                let new = rebuild(dag, node, mem.with_ty(mem.ty.as_int()), value.as_int(), &args);
                if dag.ty(node) == Ty::NONE { Outcome::Same(new) } else { Outcome::Converted(new) }
            }
            TypeAction::Split if ty.is_vector() => self.split_access(dag, node, mem, address),
            TypeAction::Split if is_plain => self.split_integer_access(dag, node, mem),
            TypeAction::Split => Outcome::Same(refuse(dag, node, "an atomic operation that is wider than a register")),
            TypeAction::Widen(shape) if shape.is_scalable() || !is_plain => self.widen_access(dag, node, mem, shape),
            TypeAction::Widen(_) => Outcome::Same(expand::short_vector_access(dag, node)),
            _ => Outcome::Same(expand::by_lanes(dag, node)),
        }
    }

    fn split_integer_access(&mut self, dag: &mut Dag, node: Node, mem: Mem) -> Outcome {
        let (half, args) = (value_ty(dag, node).half(), dag.arg_list(node));
        let stored = (args.len() == 2).then(|| self.halves(dag, args[0]));
        let part = |dag: &mut Dag, mem: Mem, which: usize, address: Node| {
            let args: Nodes = stored.map(|halves| halves[which]).into_iter().chain([address]).collect();
            rebuild(dag, node, mem, half, &args)
        };
        let address = args[args.len() - 1];
        if mem.ty.lane_bits() <= half.lane_bits() {
            let low = part(dag, mem, 0, address);
            return if stored.is_some() {
                Outcome::Same(low)
            } else {
                Outcome::Halves(low, split_int::high_half(dag, low, mem.extend))
            };
        }
        if mem.ordering.is_atomic() {
            return Outcome::Same(refuse(dag, node, "an atomic access that is wider than a register"));
        }
        let mut words = [0, 1].map(|nth| {
            let offset = Size::fixed((nth * half.lane_bits() / 8).into());
            let (mem, address) = (dag.mem_at(mem, offset, half), dag.offset_address(address, offset));
            part(dag, mem, dag.significance(nth, 2) as usize, address)
        });
        if stored.is_some() {
            return Outcome::Same(words[1]);
        }
        if dag.is_big_endian {
            words.reverse();
        }
        Outcome::Halves(words[0], words[1])
    }

    fn split_access(&mut self, dag: &mut Dag, node: Node, mem: Mem, address: usize) -> Outcome {
        let (op, value) = (dag.op(node), value_ty(dag, node));
        let is_indexed = matches!(op, Op::Gather(..) | Op::Scatter(..));
        let piece = dag.legal_ty(value);
        let is_direct = dag.target.supports(
            op.with_mem(mem.with_ty(piece.with_lane(mem.ty))),
            if op.is_load() { piece } else { Ty::NONE },
            if op.is_load() { dag.pointer } else { piece },
        );
        if mem.ty != value
            && !is_indexed
            && !is_direct
            && dag.legal_ty(mem.ty).lane() == mem.ty.lane()
            && piece.is_vector()
        {
            return Outcome::Same(expand::without_resizing(dag, node));
        }
        if mem.ordering.is_atomic() {
            return Outcome::Same(refuse(dag, node, "an atomic access that is wider than a register"));
        }
        let half = mem.ty.half();
        let mut offsets = [Size::ZERO, half.size()].into_iter();
        let halves = self.halve_operands(dag, node).map(|mut args| {
            let offset = offsets.next().unwrap_or(Size::ZERO);
            if is_indexed {
                return rebuild(dag, node, mem.with_ty(half), value.half(), &args);
            }
            args[address] = dag.offset_address(args[address], offset);
            let mem = dag.mem_at(mem, offset, half);
            rebuild(dag, node, mem, value.half(), &args)
        });
        if op.is_load() { self.deliver_halves(dag, node, halves) } else { Outcome::Same(halves[1]) }
    }

    fn widen_access(&mut self, dag: &mut Dag, node: Node, mem: Mem, shape: Ty) -> Outcome {
        let (op, value) = (dag.op(node), value_ty(dag, node));
        let (wide, wide_mem) = (shape.with_lane(value), mem.with_ty(shape.with_lane(mem.ty)));
        let masked = match op {
            Op::Load(_) => Op::MaskedLoad(wide_mem),
            Op::Store(_) => Op::MaskedStore(wide_mem),
            _ => op.with_mem(wide_mem),
        };
        let is_too_wide =
            dag.args(node).iter().chain([&node]).any(|&part| {
                dag.ty(part).is_vector() && action(dag, shape.with_lane(dag.ty(part))) == TypeAction::Split
            });
        // Splitting the padded type would only lead back here.
        if mem.ty.is_mask() || (is_too_wide && value.is_fixed_vector() && value.min_lanes().is_power_of_two()) {
            return Outcome::Same(expand::by_lanes(dag, node));
        }
        let mut args = dag.arg_list(node);
        let mask = mask_index(op).and_then(|_| args.pop());
        args.iter_mut().for_each(|arg| *arg = self.padded(dag, *arg, shape));
        args.push(self.live_mask(dag, mask, value, shape));
        let new = make(dag, masked, if op.is_load() { wide } else { Ty::NONE }, &args, dag.flags(node));
        if op.is_load() { self.deliver_padded(dag, node, new) } else { Outcome::Same(new) }
    }
}
