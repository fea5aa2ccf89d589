//! The addresses of gathers and scatters: as much as possible in the scalar base, and offsets as narrow as is proved safe.

use sieve_dag::{Dag, Extend, Flags, Indexing, Mem, Node, Nodes, Op, Phase, Sign};
use sieve_ir::Size;

use super::interleave::Records;
use crate::lanes::narrowed;

const DEPTH: u32 = 6;
/// How many nodes are searched for the accesses to the other fields of a record.
const WINDOW: usize = 96;

#[derive(Clone, Copy)]
struct Addresses {
    base: Node,
    offsets: Node,
    indexing: Indexing,
    mem: Mem,
}

fn addresses(dag: &Dag, node: Node) -> Option<Addresses> {
    let (Op::Gather(indexing, mem) | Op::Scatter(indexing, mem)) = dag.op(node) else { return None };
    let index = dag.op(node).address_index().filter(|_| dag.phase == Phase::Early)?;
    Some(Addresses { base: dag.arg(node, index), offsets: dag.arg(node, index + 1), indexing, mem })
}

/// The addresses of an access whose offsets are still pointer-sized, so that arithmetic on them wraps as addresses do.
fn full_addresses(dag: &Dag, node: Node) -> Option<Addresses> {
    addresses(dag, node)
        .filter(|it| u32::from(it.indexing.bits) == dag.pointer.lane_bits() && dag.ty(it.offsets).lane() == dag.pointer)
}

fn with_addresses(dag: &mut Dag, node: Node, Addresses { base, offsets, indexing, mem }: Addresses) -> Option<Node> {
    let (mut args, index) = (dag.arg_list(node), dag.op(node).address_index()?);
    (args[index], args[index + 1]) = (base, offsets);
    Some(dag.node(if index == 0 { Op::Gather(indexing, mem) } else { Op::Scatter(indexing, mem) }, dag.ty(node), &args))
}

fn moved_base(dag: &mut Dag, old: Addresses, by: Node) -> Node {
    let bytes = dag.shl_imm(by, old.indexing.shift.into());
    dag.add(old.base, bytes)
}

/// The difference between neighbouring lanes, if it is one constant.
fn lane_stride(dag: &Dag, vector: Node, depth: u32) -> Option<i64> {
    let arg = |index: usize| lane_stride(dag, dag.arg(vector, index), depth.checked_sub(1)?);
    match (dag.op(vector), dag.args(vector)) {
        (Op::Splat, _) => Some(0),
        (Op::Step, &[_, stride]) => dag.as_const(stride),
        _ if dag.as_add(vector).is_some() => arg(0)?.checked_add(arg(1)?),
        (Op::Mul, &[_, factor]) => arg(0)?.checked_mul(dag.as_const(factor)?),
        (Op::Shl, _) => arg(0)?.checked_mul(1i64.checked_shl(dag.as_shift(vector, Op::Shl)?.1)?),
        (Op::Phi, &[_, next]) => dag
            .as_op(next, Op::Add)
            .filter(|&[own, step]| own == vector && dag.op(step) == Op::Splat)
            .and_then(|_| arg(0)),
        _ => None,
    }
}

/// The first lane of a vector that has a [`lane_stride`], computed in scalars.
fn first_lane(dag: &mut Dag, vector: Node) -> Node {
    let (op, args, pointer) = (dag.op(vector), dag.arg_list(vector), dag.pointer);
    match op {
        Op::Splat | Op::Step => args[0],
        Op::Phi => {
            let block = dag.block(vector).expect("a phi has a block");
            let (preheader, step) = (dag.function.blocks[block].preds[0], dag.arg(dag.arg(args[1], 1), 0));
            let start = dag.at(dag.terminator(preheader), |dag| first_lane(dag, args[0]));
            let is_same = |&phi: &Node| matches!(*dag.args(phi), [first, next] if first == start && dag.as_op(next, Op::Add) == Some([phi, step]));
            let known = dag.phis(block).take(16).find(is_same);
            known.unwrap_or_else(|| {
                let phi = dag.phi(block, pointer);
                let next = dag.at(args[1], |dag| dag.add(phi, step));
                dag.set_args(phi, &[start, next]);
                phi
            })
        }
        _ => {
            let [left, right] = [args[0], args[1]].map(|arg| first_lane(dag, arg));
            dag.binary(if op == Op::Or { Op::Add } else { op }, left, right)
        }
    }
}

/// Offsets that are evenly spaced → a scalar base that moves, and offsets that do not.
pub fn step_base_not_offsets(dag: &mut Dag, node: Node) -> Option<Node> {
    let old = full_addresses(dag, node).filter(|old| old.mem.ty.is_scalable() && dag.op(old.offsets) != Op::Step)?;
    let stride = lane_stride(dag, old.offsets, DEPTH)?
        .checked_mul(1 << old.indexing.shift)
        .filter(|stride| (1..1 << 20).contains(&stride.abs()))?;
    let first = first_lane(dag, old.offsets);
    let (base, ty) = (moved_base(dag, old, first), dag.ty(old.offsets).with_int_lanes(32));
    let steps = [0, stride].map(|value| dag.constant(ty.lane(), value));
    let offsets = dag.node(Op::Step, ty, &steps);
    with_addresses(
        dag,
        node,
        Addresses { base, offsets, indexing: Indexing { bits: 32, sign: Sign::Signed, shift: 0 }, ..old },
    )
}

/// `offsets + splat x` → `x` in the base.
pub fn extract_base(dag: &mut Dag, node: Node) -> Option<Node> {
    let old = full_addresses(dag, node).filter(|old| dag.as_add(old.offsets).is_some())?;
    let (offsets, scalar) =
        dag.commuted(old.offsets).into_iter().find_map(|[offsets, splat]| Some((offsets, dag.as_splat(splat)?)))?;
    // A vector of pointers plus a constant is an address mode of its own.
    let has_base = !dag.is_zero(old.base)
        || !dag.is_constant(scalar)
        || dag.as_add(offsets).is_some_and(|args| args.iter().any(|&arg| dag.op(arg) == Op::Splat));
    let base = has_base.then(|| moved_base(dag, old, scalar))?;
    with_addresses(dag, node, Addresses { base, offsets, ..old })
}

/// Offsets that are multiplied by the size of a lane → a scaled access.
pub fn extract_scale(dag: &mut Dag, node: Node) -> Option<Node> {
    let old = full_addresses(dag, node).filter(|old| old.indexing.shift == 0)?;
    let (offsets, shift) =
        dag.as_shift(old.offsets, Op::Shl).filter(|&(_, shift)| shift < 4 && 8 << shift == old.mem.ty.lane_bits())?;
    with_addresses(dag, node, Addresses { offsets, indexing: Indexing { shift: shift as u8, ..old.indexing }, ..old })
}

/// 64-bit offsets that are known to be extensions of 32 bits → 32-bit offsets.
pub fn narrow_offsets(dag: &mut Dag, node: Node) -> Option<Node> {
    let old = full_addresses(dag, node).filter(|old| old.indexing.bits > 32)?;
    let sign = [Sign::Unsigned, Sign::Signed]
        .into_iter()
        .find(|&sign| dag.is_extended(old.offsets, 32, Extend::from(sign)))?;
    let offsets = narrowed(dag, old.offsets, dag.ty(old.offsets).with_int_lanes(32));
    with_addresses(dag, node, Addresses { offsets, indexing: Indexing { bits: 32, sign, ..old.indexing }, ..old })
}

/// The accesses that, with `node` as the last, touch each field of consecutive records under one mask, in the order of
/// the fields. Nothing between them could see them all move to one place.
fn fields_of_records(dag: &Dag, node: Node) -> Option<Nodes> {
    let (own, is_load) = (addresses(dag, node)?, dag.op(node).is_load());
    let [_, stride] =
        dag.as_op(own.offsets, Op::Step).filter(|&[start, _]| dag.is_zero(start) && own.indexing.shift == 0)?;
    let (size, stride) = (own.mem.ty.lane().size().fixed, dag.as_const(stride)?);
    let count = Some(stride / size).filter(|count| (2..=4).contains(count) && count * size == stride)? as usize;
    let is_sibling = |other: Node| {
        let data = if is_load { own.mem.ty } else { dag.operand_ty(other) };
        addresses(dag, other).is_some_and(|its| {
            (its.offsets, its.indexing, its.mem.ty, data) == (own.offsets, own.indexing, own.mem.ty, own.mem.ty)
        }) && dag.op(other).is_load() == is_load
            && dag.args(other).last() == dag.args(node).last()
    };
    let place = |access: Node| addresses(dag, access).map(|its| dag.split_offset(its.base));
    let is_field =
        |other: Node| is_sibling(other) && place(other).map(|(base, _)| base) == place(node).map(|(base, _)| base);
    let passable = dag
        .chain_before(node, WINDOW)
        .take_while(|&other| is_field(other) || (is_load && !dag.has(other, Flags::EFFECT)));
    let mut fields: Nodes = [node].into_iter().chain(passable).filter(|&other| is_field(other)).take(count).collect();
    fields.sort_by_key(|&field| place(field));
    let is_next = |pair: &[Node]| {
        place(pair[0]).zip(place(pair[1])).is_some_and(|((_, one), (_, next))| next.wrapping_sub(one) == size)
    };
    (fields.len() == count && fields.windows(2).all(is_next)).then_some(fields)
}

/// Gathers of every field of consecutive records → one structure load.
pub fn gathers_to_interleaved_load(dag: &mut Dag, node: Node) -> Option<Node> {
    let gathers = fields_of_records(dag, node)?;
    let (first, mask) = (addresses(dag, gathers[0])?, dag.load_mask(node));
    let records =
        Records::new(dag, first.mem.with_extend(Extend::Any), first.mem.ty, gathers.len() as u32, true, true)?;
    let earliest = gathers.iter().copied().reduce(|one, other| if dag.precedes(one, other) { one } else { other })?;
    let (base, offset) = dag.split_offset(first.base);
    dag.set_cursor(earliest);
    let address = dag.offset_address(base, Size::fixed(offset));
    let fields = records.load(dag, address, mask);
    for (&gather, field) in gathers.iter().zip(fields) {
        let extended = dag.resize(field, dag.ty(gather), dag.op(gather).mem()?.extend);
        dag.replace(gather, extended);
    }
    Some(node)
}

/// Scatters to every field of consecutive records → one structure store.
pub fn scatters_to_interleaved_store(dag: &mut Dag, node: Node) -> Option<Node> {
    let scatters = fields_of_records(dag, node)?;
    let (first, values) =
        (addresses(dag, scatters[0])?, scatters.iter().map(|&scatter| dag.arg(scatter, 0)).collect::<Nodes>());
    let records = Records::new(dag, first.mem, first.mem.ty, scatters.len() as u32, false, true)?;
    records.store(dag, &values, first.base, Some(dag.arg(node, 3)));
    scatters.iter().for_each(|&scatter| dag.remove(scatter));
    Some(node)
}
