//! Lowering of vector loads and stores, and of the changes of lane size that only memory can do.

use sieve_dag::{Dag, Extend, Half, Indexing, Mem, Node, Op, Sign, Ty, low_bits};
use sieve_ir::Size;

use super::legal::{has_scale, is_aligned};
use super::nodes::{bitcast_in_register, container_bits, lanes_of};
use super::shuffle;

pub fn lower(dag: &mut Dag, node: Node) -> Option<Node> {
    let op = dag.op(node);
    let ty = if op.is_load() { dag.ty(node) } else { dag.operand_ty(node) };
    match op {
        _ if !dag.target.supports(op, ty, ty) => None,
        Op::Gather(indexing, mem) | Op::Scatter(indexing, mem) => Some(make_offsets_plain(dag, node, indexing, mem)),
        _ => op
            .mem()
            .filter(|&mem| dag.is_big_endian && (!is_aligned(mem) || mem.ty.lane_bits() == 64))
            .map(|mem| in_smaller_elements(dag, node, mem)),
    }
}

/// An access swaps the bytes of each element, so one that must use smaller elements than its lanes needs a `vrev`.
fn in_smaller_elements(dag: &mut Dag, node: Node, mem: Mem) -> Node {
    let elements = lanes_of(8 << mem.align_log2.min(2));
    let (op, mut args) = (dag.op(node).with_mem(mem.with_ty(elements)), dag.arg_list(node));
    if let Some(mask) = args.last_mut().filter(|&&mut last| dag.ty(last).is_mask()) {
        *mask = dag.reinterpret(*mask, elements.as_mask());
    }
    if op.is_load() {
        let loaded = dag.node(op, elements, &args);
        return bitcast_in_register(dag, loaded, mem.ty);
    }
    args[0] = bitcast_in_register(dag, args[0], elements);
    dag.node(op, Ty::NONE, &args)
}

fn reindexed(dag: &mut Dag, node: Node, indexing: Indexing, base: Node, offsets: Node) -> Node {
    let mut args = dag.arg_list(node);
    let first = args.len() - 3;
    args[first..first + 2].copy_from_slice(&[base, offsets]);
    let op = match dag.op(node) {
        Op::Gather(_, mem) => Op::Gather(indexing, mem),
        other => Op::Scatter(indexing, other.mem().expect("a scatter")),
    };
    dag.node(op, dag.ty(node), &args)
}

fn base_and_offsets(dag: &Dag, node: Node) -> [Node; 2] {
    let &[base, offsets, _] = dag.args(node).last_chunk().expect("a gather or scatter");
    [base, offsets]
}

/// The instructions take whole lanes as unsigned offsets, and scale them only by the size in memory.
fn make_offsets_plain(dag: &mut Dag, node: Node, indexing: Indexing, mem: Mem) -> Node {
    let [mut base, mut offsets] = base_and_offsets(dag, node);
    let ty = dag.ty(offsets);
    let (bits, shift) = (ty.lane_bits().min(32), if has_scale(mem, indexing.shift) { indexing.shift } else { 0 });
    if u32::from(indexing.bits) >= bits && (bits == 32 || indexing.sign == Sign::Unsigned) && shift == indexing.shift {
        return node;
    }
    offsets = dag.reinterpret(offsets, lanes_of(bits));
    offsets = dag.extend_low(offsets, bits.min(indexing.bits.into()), indexing.sign.into());
    offsets = dag.shl_imm(offsets, (indexing.shift - shift).into());
    // A signed offset becomes unsigned when it counts from the most negative one.
    if bits < 32 && indexing.sign == Sign::Signed && !dag.is_non_negative(offsets) {
        offsets = dag.xor_imm(offsets, 1 << (bits - 1));
        base = dag.add_imm(base, -(1 << (bits - 1) << shift));
    }
    offsets = dag.reinterpret(offsets, ty);
    reindexed(dag, node, Indexing { bits: bits as u8, sign: Sign::Unsigned, shift }, base, offsets)
}

/// With eight or sixteen lanes, offsets are as narrow as the lanes. Wider ones are narrowed if their range is known.
pub fn narrow_offsets(dag: &mut Dag, node: Node) -> Option<Node> {
    let (Op::Gather(indexing, mem) | Op::Scatter(indexing, mem)) = dag.op(node) else { return None };
    let [base, offsets] = base_and_offsets(dag, node);
    let (ty, counted) = (dag.ty(offsets), u32::from(indexing.bits));
    let bits =
        matches!(ty.fixed_lanes()?, 8 | 16).then(|| container_bits(ty)).filter(|&bits| mem.ty.lane_bits() <= bits)?;
    let shift = if has_scale(mem, indexing.shift) { indexing.shift } else { 0 };
    let room = bits.checked_sub((indexing.shift - shift).into()).filter(|&room| room > 0)?;
    let fits = |sign: Sign| match dag.as_const_lanes(offsets) {
        _ if counted <= room => sign == indexing.sign,
        _ if sign == Sign::Signed && indexing.sign == Sign::Unsigned && counted < 32 => false,
        Some(lanes) if sign == Sign::Unsigned => lanes.iter().flatten().all(|&lane| lane as u64 <= low_bits(room)),
        _ => dag.is_extended(offsets, room, sign.into()),
    };
    let sign = [Sign::Unsigned, Sign::Signed]
        .into_iter()
        .find(|&sign| fits(sign))
        .filter(|_| ty.lane_bits() > bits || room < bits)?;
    let narrow = dag.resize(offsets, lanes_of(bits), sign.into());
    let narrow = dag.extend_low(narrow, counted.min(bits), sign.into());
    let scaled = dag.shl_imm(narrow, (indexing.shift - shift).into());
    Some(reindexed(dag, node, Indexing { bits: bits as u8, sign, shift }, base, scaled))
}

fn as_reversal(dag: &Dag, node: Node) -> Option<Node> {
    let is_reversal = match dag.op(node) {
        Op::Shuffle(mask) => {
            dag.shuffle_lanes(mask).iter().copied().eq((0..dag.operand_ty(node).min_lanes() as i32).rev())
        }
        op => op == Op::Reverse,
    };
    is_reversal.then(|| dag.arg(node, 0))
}

/// How a load that the combiner has made wider than a register extends, and from how many bits.
pub fn as_wide_load(dag: &Dag, node: Node) -> Option<(Extend, u32)> {
    let (mem, ty) = (dag.op(node).mem().filter(|mem| dag.op(node).is_load() && mem.is_simple())?, dag.ty(node));
    (ty.is_vector() && ty.min_bits() > 128 && mem.ty.min_bits() <= 128).then_some((mem.extend, mem.ty.lane_bits()))
}

/// Makes such a load fill one register, and gives the extension of it that takes over the users.
pub fn narrow_wide_load(dag: &mut Dag, load: Node) -> Option<Node> {
    let ((extend, bits), wide) = (as_wide_load(dag, load)?, dag.ty(load));
    let (op, args, ty) = (dag.op(load), dag.arg_list(load), lanes_of(container_bits(wide)));
    let op = op.with_mem(op.mem()?.with_extend(if bits == ty.lane_bits() { Extend::Any } else { extend }));
    let narrow = dag.at(load, |dag| dag.node(op, ty, &args));
    let extended = dag.at(load, |dag| dag.resize(narrow, wide, extend));
    dag.replace(load, extended);
    Some(extended)
}

/// A reversed access under a reversed mask is a gather or scatter under the mask itself, which a loop's tail may be.
pub fn reverse_by_offsets(dag: &mut Dag, node: Node) -> Option<Node> {
    let access = if dag.op(node).mem().is_some() {
        node
    } else {
        as_reversal(dag, node).filter(|&load| dag.has_one_use(load))?
    };
    let (Op::MaskedLoad(mem) | Op::MaskedStore(mem)) = dag.op(access) else { return None };
    let &[address, reversed] = dag.args(access).last_chunk()?;
    let (mask, ty) = (as_reversal(dag, reversed)?, if access == node { dag.operand_ty(node) } else { dag.ty(node) });
    let count = ty.fixed_lanes().filter(|count| matches!(count, 4 | 8 | 16) && ty.min_bits() <= 128)?;
    let bytes = (mem.is_simple() && is_aligned(mem) && matches!(mem.ty.lane_bits(), 8 | 16 | 32))
        .then(|| mem.ty.lane_bits() / 8)?;
    let stored = if access == node { Some(as_reversal(dag, dag.arg(node, 0))?) } else { None };
    let indexing = Indexing { bits: container_bits(ty) as u8, sign: Sign::Unsigned, shift: bytes.ilog2() as u8 };
    let mem = Mem { align_log2: indexing.shift, ..mem };
    Some(dag.at(access, |dag| {
        let offsets = dag.constant_vector(lanes_of(container_bits(ty)), &(0..count.into()).rev().collect::<Vec<_>>());
        match stored {
            Some(value) => dag.node(Op::Scatter(indexing, mem), Ty::NONE, &[value, address, offsets, mask]),
            None => dag.node(Op::Gather(indexing, mem), ty, &[address, offsets, mask]),
        }
    }))
}

/// Stores the vector and loads half of it. The other half, if it is needed next, shares the store.
pub fn extend_half(dag: &mut Dag, node: Node, extend: Extend, half: Half) -> Option<Node> {
    let (ty, vector) = (dag.ty(node), dag.arg(node, 0));
    if ty.lane_bits() == 64 {
        let tops = match extend {
            Extend::Sign => dag.ashr_imm(vector, 31),
            Extend::Zero => dag.constant(dag.ty(vector), 0),
            Extend::Any => dag.undef(dag.ty(vector)),
        };
        let widened = shuffle::widen_words(dag, vector, tops, if half == Half::Low { 0 } else { 2 });
        return Some(dag.reinterpret(widened, ty));
    }
    let (mem, address) = stored_copy(dag, node, vector).unwrap_or_else(|| {
        let (mem, address) = dag.temporary(dag.ty(vector));
        dag.store(mem, vector, address);
        (mem, address)
    });
    let offset = if half == Half::Low { 0 } else { 8 };
    let part = dag.mem_at(mem, Size::fixed(offset), mem.ty.half()).with_extend(extend);
    let address = dag.add_imm(address, offset);
    Some(dag.node(Op::Load(part), ty, &[address]))
}

/// Where the last effect before `node` has stored all of `vector` in a slot.
fn stored_copy(dag: &Dag, node: Node, vector: Node) -> Option<(Mem, Node)> {
    let store = dag.chain_before(node, 16).find(|&other| dag.has(other, sieve_dag::Flags::EFFECT))?;
    let (Op::Store(mem), &[value, address]) = (dag.op(store), dag.args(store)) else { return None };
    let is_whole = value == vector && mem.ty == dag.ty(vector) && mem.is_simple() && is_aligned(mem);
    (is_whole && matches!(dag.op(address), Op::Slot(_))).then_some((mem, address))
}

/// Two truncating stores and a load.
pub fn narrow(dag: &mut Dag, halves: [Node; 2]) -> Option<Node> {
    let ty = lanes_of(dag.ty(halves[0]).lane_bits() / 2);
    if ty.lane_bits() == 32 {
        return Some(shuffle::even_words(dag, halves));
    }
    let (mem, base) = dag.temporary(ty);
    for (offset, half) in [0, 8].into_iter().zip(halves) {
        let (part, address) = (dag.mem_at(mem, Size::fixed(offset), ty.half()), dag.add_imm(base, offset));
        dag.store(part, half, address);
    }
    Some(dag.load(mem, base))
}
