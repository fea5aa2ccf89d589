//! Permutations, subvectors and single lanes.

use sieve_dag::{Cond, Dag, Extend, Half, Mem, Node, Nodes, Op, Sign, Ty};

use super::extend_half;
use crate::op;
use crate::sve::{GRANULE, container_bits, containers, first_lanes, is_packed, packed};

pub fn lower(dag: &mut Dag, node: Node) -> Option<Node> {
    let (ty, args) = (dag.ty(node), dag.arg_list(node));
    let from = dag.ty(args[0]);
    Some(match dag.op(node) {
        Op::Concat if args.len() > 2 => {
            let (low, high) = args.split_at(args.len() / 2);
            if ty.is_int() && !ty.is_mask() {
                return None;
            }
            let halves = [dag.concat(low), dag.concat(high)];
            dag.concat(&halves)
        }
        Op::ExtractSubvector(start) if !ty.is_scalable() => extract_fixed(dag, args[0], ty, start),
        Op::ExtractSubvector(start) if from.min_lanes() > 2 * ty.min_lanes() => {
            let lanes = from.min_lanes() / 2;
            let half = dag.part(args[0], from.half(), start / lanes);
            // Folding the two extractions into one would undo this.
            let half = dag.unary(Op::Freeze, half);
            dag.node(Op::ExtractSubvector(start % lanes), ty, &[half])
        }
        Op::InsertSubvector(start) if !dag.ty(args[1]).is_scalable() => insert_fixed(dag, args[0], args[1], start),
        Op::InsertSubvector(start) => {
            let lanes = ty.min_lanes() / 2;
            let mut halves = [0, 1].map(|nth| dag.part(args[0], ty.half(), nth));
            let changed = &mut halves[(start / lanes) as usize];
            *changed = dag.node(Op::InsertSubvector(start % lanes), ty.half(), &[*changed, args[1]]);
            dag.concat(&halves)
        }
        Op::Interleave(_) | Op::Deinterleave(_) if args.len() == 2 => return None,
        Op::Interleave(_) | Op::Deinterleave(_) if args.len() == 1 => args[0],
        Op::Interleave(part) if args.len() % 2 == 0 => {
            let halves = [0, 1].map(|parity| {
                let sources: Nodes = args.iter().copied().skip(parity).step_by(2).collect();
                dag.node(Op::Interleave(part / 2), ty, &sources)
            });
            dag.node(Op::Interleave(part % 2), ty, &halves)
        }
        Op::Deinterleave(part) if args.len() % 2 == 0 => {
            let sources: Nodes = args.chunks(2).map(|pair| dag.node(Op::Deinterleave(part % 2), ty, pair)).collect();
            dag.node(Op::Deinterleave(part / 2), ty, &sources)
        }
        Op::Interleave(_) | Op::Deinterleave(_) | Op::Splice(_) | Op::InsertLane if ty.is_mask() => {
            let widen =
                |&arg: &Node| if dag.ty(arg).is_mask() { dag.resize(arg, containers(ty), Extend::Zero) } else { arg };
            let args: Nodes = args.iter().map(widen).collect();
            let wide = dag.like(node, containers(ty), &args);
            dag.node(Op::Trunc, ty, &[wide])
        }
        Op::Interleave(part) | Op::Deinterleave(part) => through_memory(dag, node, part),
        Op::Splice(start) if (0..256).contains(&(i64::from(start) * i64::from(container_bits(ty) / 8))) => return None,
        Op::Splice(start) => {
            let first = first_lanes(dag, ty, start.unsigned_abs());
            let kept = if start < 0 { dag.unary(Op::Reverse, first) } else { dag.not(first) };
            dag.machine(op::SPLICE_ZPZZ.of(container_bits(ty)), ty, &[kept, args[0], args[1]])
        }
        Op::InsertLane => {
            let [vector, scalar, index] = dag.operands(node);
            let mask = if dag.is_zero(index) { first_lanes(dag, ty, 1) } else { lane_numbered(dag, ty, index) };
            let value = dag.splat(ty, scalar);
            dag.select(mask, value, vector)
        }
        // NEON moves a lane to an integer register in one step.
        Op::ExtractLane
            if from.is_int()
                && dag.as_const(args[1]).is_some_and(|index| (1..from.min_lanes().into()).contains(&index)) =>
        {
            let low = dag.reinterpret(args[0], from.by(from.min_lanes()));
            dag.like(node, ty, &[low, args[1]])
        }
        _ => return None,
    })
}

fn lane_numbered(dag: &mut Dag, ty: Ty, index: Node) -> Node {
    let numbers = dag.lane_numbers(containers(ty));
    let index = dag.resize(index, dag.scalar_ty(containers(ty)), Extend::Any);
    let wanted = dag.splat(containers(ty), index);
    dag.cmp(Cond::Eq, numbers, wanted)
}

/// Moves the low `bits` of each container together, to the start of the register.
pub fn pack(dag: &mut Dag, mut value: Node, bits: u32) -> Node {
    while dag.ty(value).lane_bits() > bits {
        let narrower = packed(Ty::int(dag.ty(value).lane_bits() / 2));
        value = dag.node(Op::Narrow, narrower, &[value, value]);
    }
    value
}

/// The reverse of [`pack`].
pub fn spread(dag: &mut Dag, mut value: Node, to: Ty) -> Node {
    while dag.ty(value) != to {
        value = extend_half(dag, value, Extend::Any, Half::Low);
    }
    value
}

fn extract_fixed(dag: &mut Dag, vector: Node, ty: Ty, start: u32) -> Node {
    let from = dag.ty(vector);
    let mut bits = if from.is_mask() {
        dag.resize(vector, containers(from), Extend::Sign)
    } else {
        dag.reinterpret(vector, containers(from))
    };
    if start != 0 {
        bits = dag.node(Op::Splice(start as i32), containers(from), &[bits, bits]);
    }
    while dag.ty(bits).lane_bits() < ty.lane_bits() {
        bits = extend_half(dag, bits, Extend::Sign, Half::Low);
    }
    let bits = pack(dag, bits, ty.lane_bits());
    dag.reinterpret(bits, ty)
}

/// The fixed vector that `vector` is another view of, or else itself.
fn low_source(dag: &Dag, mut vector: Node) -> Node {
    while let Some([source]) = dag.as_op(vector, Op::Reinterpret).filter(|&[source]| dag.ty(source).is_fixed_vector()) {
        vector = source;
    }
    vector
}

fn insert_fixed(dag: &mut Dag, vector: Node, part: Node, start: u32) -> Node {
    let (ty, small) = (dag.ty(vector), dag.ty(part));
    let source = low_source(dag, vector);
    if is_packed(ty)
        && small.min_bits() == GRANULE
        && source == low_source(dag, part)
        && dag.ty(source).is_fixed_vector()
        && start > 0
    {
        return dag.machine(op::DUP_ZV_Q, ty, &[source]);
    }
    // Nothing above the new lanes has to be kept.
    let is_last = start + small.min_lanes() == ty.min_lanes() * dag.vscale.max
        || (is_packed(ty) && dag.ty(source).is_fixed_vector() && dag.ty(source).min_bits() <= start * ty.lane_bits());
    let bits = dag.reinterpret(part, packed(Ty::int(small.lane_bits())));
    let bits = pack(dag, bits, container_bits(ty));
    let mut bits = spread(dag, bits, containers(ty));
    let before = (start != 0).then(|| first_lanes(dag, ty, start));
    if let Some(before) = before.filter(|_| is_last && !ty.is_mask()) {
        return dag.machine(op::SPLICE_ZPZZ.of(container_bits(ty)), ty, &[before, vector, bits]);
    }
    if let Some(before) = before {
        bits = dag.machine(op::SPLICE_ZPZZ.of(container_bits(ty)), containers(ty), &[before, bits, bits]);
    }
    let value = if ty.is_mask() { dag.node(Op::Trunc, ty, &[bits]) } else { dag.reinterpret(bits, ty) };
    if dag.is_undef(vector) || (is_last && start == 0) {
        return value;
    }
    let mut mask = first_lanes(dag, ty, start + small.min_lanes());
    if let Some(before) = before {
        mask = dag.xor(mask, before);
    }
    dag.select(mask, value, vector)
}

/// An odd number of vectors. Structure accesses take three.
fn through_memory(dag: &mut Dag, node: Node, part: u8) -> Node {
    let (ty, interleaves) = (dag.ty(node), matches!(dag.op(node), Op::Interleave(_)));
    let whole = containers(ty);
    let mut args: Nodes = dag.arg_list(node).iter().map(|&arg| dag.reinterpret(arg, whole)).collect();
    let count = args.len() as u32;
    if count != 3 {
        let result = by_table(dag, &args, part.into(), interleaves);
        return dag.reinterpret(result, ty);
    }
    let (buffer, address) = dag.temporary(whole.with_lanes(whole.min_lanes() * count));
    let nth = |dag: &mut Dag, nth: u32| {
        let offset = whole.scaled((nth * GRANULE / 8).into());
        (dag.mem_at(buffer, offset, whole), dag.offset_address(address, offset))
    };
    let all = Mem { ty: whole, ..buffer };
    let result = if interleaves {
        args.push(address);
        dag.node(Op::StoreInterleaved(3, all), Ty::NONE, &args);
        let (mem, address) = nth(dag, part.into());
        dag.load(mem, address)
    } else {
        for (index, &arg) in (0..).zip(&args) {
            let (mem, address) = nth(dag, index);
            dag.store(mem, arg, address);
        }
        dag.tuple::<3>(Op::LoadInterleaved(3, all), whole, &[address])[usize::from(part)]
    };
    dag.reinterpret(result, ty)
}

/// Looks each lane up in every source. A table gives zero for an index that is out of its range.
fn by_table(dag: &mut Dag, sources: &[Node], part: u32, interleaves: bool) -> Node {
    let (ty, count) = (dag.ty(sources[0]), sources.len() as i64);
    if ty.lane_bits() == 8 {
        // A byte cannot hold the indices.
        let half = |dag: &mut Dag, index: usize, nth: usize| {
            extend_half(dag, sources[index], Extend::Any, [Half::Low, Half::High][nth])
        };
        let halves = [0, 1].map(|nth| {
            let at = 2 * part as usize + nth;
            let place = |index: usize| {
                if interleaves {
                    (index, at / sources.len())
                } else {
                    ((nth * sources.len() + index) / 2, (nth * sources.len() + index) % 2)
                }
            };
            let wide: Nodes = (0..sources.len()).map(place).map(|(index, nth)| half(dag, index, nth)).collect();
            by_table(dag, &wide, if interleaves { (at % sources.len()) as u32 } else { part }, interleaves)
        });
        return dag.node(Op::Narrow, ty, &halves);
    }
    let lanes_in = |dag: &mut Dag, vectors: i64| {
        let lanes = dag.size(dag.scalar_ty(ty), ty.scaled(vectors * i64::from(ty.min_lanes())));
        dag.splat(ty, lanes)
    };
    let (numbers, mut result) = (dag.lane_numbers(ty), dag.constant(ty, 0));
    for (nth, &source) in (0..).zip(sources) {
        let lookup = |dag: &mut Dag, index| dag.machine(op::TBL_ZZZ.of(ty.lane_bits()), ty, &[source, index]);
        result = if interleaves {
            let skipped = lanes_in(dag, part.into());
            let position = dag.add(numbers, skipped);
            let (index, which) = (
                dag.binary_imm(Op::Div(Sign::Unsigned), position, count),
                dag.binary_imm(Op::Rem(Sign::Unsigned), position, count),
            );
            let (is_here, found) = (dag.cmp_imm(Cond::Eq, which, nth), lookup(dag, index));
            dag.select(is_here, found, result)
        } else {
            let (scaled, skipped) = (dag.mul_imm(numbers, count), lanes_in(dag, nth));
            let position = dag.add_imm(scaled, part.into());
            let index = dag.sub(position, skipped);
            let found = lookup(dag, index);
            dag.or(result, found)
        };
    }
    result
}
