//! Plain loads and stores.

use sieve_dag::{Dag, Extend, Flags, Graph, Mem, Node, Op, Phase, Sign, Ty, low_bits};
use sieve_ir::Size;

use super::bits::with_only;
use super::extending::reload;

/// How many nodes are searched for an earlier access.
pub const WINDOW: usize = 24;

fn as_simple_load(graph: &Graph, node: Node) -> Option<Mem> {
    if let Op::Load(mem) = graph.op(node) { mem.is_simple().then_some(mem) } else { None }
}

/// Whether two accesses are known to touch different bytes.
pub fn are_apart(dag: &Dag, one: Node, other: Node) -> bool {
    let place = |node: Node| {
        let (op, mem) = (dag.op(node), dag.op(node).mem().filter(|mem| mem.is_simple())?);
        let is_contiguous = matches!(op, Op::Load(_) | Op::Store(_) | Op::MaskedLoad(_) | Op::MaskedStore(_));
        is_contiguous.then(|| (dag.split_offset(dag.arg(node, op.address_index().unwrap_or(0))), mem))
    };
    let (Some(((base, start), mem)), Some(((other_base, other_start), other_mem))) = (place(one), place(other)) else {
        return false;
    };
    let ends_before = |start: i64, mem: Mem, next: i64| {
        mem.ty
            .size()
            .as_fixed()
            .is_some_and(|size| next.checked_sub(start).is_some_and(|gap| (size..1 << 30).contains(&gap)))
    };
    match (mem.access.expand(), other_mem.access.expand()) {
        _ if base == other_base => ends_before(start, mem, other_start) || ends_before(other_start, other_mem, start),
        (Some(one), Some(other)) => !dag.function.accesses[one].may_overlap(&dag.function.accesses[other]),
        _ => false,
    }
}

/// A load of what was just stored → the stored value.
pub fn forward_store(dag: &mut Dag, node: Node) -> Option<Node> {
    let (mem, ty) = (as_simple_load(dag, node).filter(|_| dag.phase == Phase::Early)?, dag.ty(node));
    let store = dag
        .chain_before(node, WINDOW / 2)
        .find(|&other| dag.has(other, Flags::EFFECT) && !are_apart(dag, node, other))?;
    let Op::Store(stored) = dag.op(store) else { return None };
    let [value, address] = dag.operands(store);
    (address == dag.arg(node, 0) && stored.is_simple() && stored.ty == mem.ty && dag.ty(value) == ty && ty == mem.ty)
        .then_some(value)
}

/// A load of which only one byte-aligned field is used → a load of that field.
pub fn narrow_load(dag: &mut Dag, node: Node) -> Option<Node> {
    let ty = Some(dag.ty(node)).filter(|ty| !ty.is_vector() && dag.phase < Phase::Legal)?;
    let (source, bits, extend) = match dag.as_low_extension(node) {
        Some((sign, source, bits)) => (source, bits, sign.into()),
        None => (dag.as_op::<1>(node, Op::Trunc)?[0], ty.lane_bits(), Extend::Any),
    };
    let (load, shift) =
        dag.as_shift(source, Op::Shr(Sign::Unsigned)).filter(|_| dag.has_one_use(source)).unwrap_or((source, 0));
    let mem = as_simple_load(dag, load)
        .filter(|mem| dag.has_one_use(load) && matches!(bits, 8 | 16 | 32 | 64) && mem.ty.lane_bits() % 8 == 0)?;
    if shift % bits != 0
        || shift + bits > mem.ty.lane_bits()
        || bits == mem.ty.lane_bits()
        || (bits < ty.lane_bits() && !dag.is_legal_type(ty))
    {
        return None;
    }
    let offset = Size::fixed(i64::from(if dag.is_big_endian { mem.ty.lane_bits() - shift - bits } else { shift } / 8));
    Some(dag.at(load, |dag| {
        let (address, mem) = (dag.offset_address(dag.arg(load, 0), offset), dag.mem_at(mem, offset, Ty::int(bits)));
        dag.node(Op::Load(mem.with_extend(extend)), ty, &[address])
    }))
}

/// `extract_lane (load), c` → a load of that lane.
pub fn load_one_lane(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([load, index], ty) = (dag.operands(node), dag.ty(node));
    let mem = as_simple_load(dag, load).filter(|mem| {
        dag.phase == Phase::Early && dag.has_one_use(load) && mem.ty.lane() == ty && ty.lane_bits() % 8 == 0
    })?;
    let offset = ty.size() * dag.as_const(index).filter(|lane| (0..mem.ty.min_lanes().into()).contains(lane))?;
    Some(dag.at(load, |dag| {
        let (address, mem) = (dag.offset_address(dag.arg(load, 0), offset), dag.mem_at(mem, offset, ty));
        dag.load(mem, address)
    }))
}

/// Whether a value of this type is its bytes in memory, and is cheap to load and store.
fn is_plain_bytes(dag: &Dag, ty: Ty) -> bool {
    dag.phase == Phase::Early && ty.lane_bits() >= 8 && dag.is_legal_type(ty)
}

/// `bitcast (load)` → a load of the other type.
pub fn load_as_other_type(dag: &mut Dag, node: Node) -> Option<Node> {
    let (load, ty) = (dag.arg(node, 0), dag.ty(node));
    let mem = as_simple_load(dag, load)
        .filter(|mem| mem.ty == dag.ty(load) && dag.has_one_use(load) && is_plain_bytes(dag, ty))?;
    let op = Op::Load(mem.with_ty(ty));
    dag.target.supports(op, ty, dag.pointer).then(|| reload(dag, load, op, ty))
}

/// `store (bitcast x)` → `store x`.
pub fn store_uncast(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([cast, address], mem) = (dag.operands(node), dag.op(node).mem()?);
    let [value] = dag.as_single(cast, Op::Bitcast).filter(|_| mem.is_simple() && mem.ty == dag.ty(cast))?;
    let mem = mem.with_ty(dag.ty(value));
    (is_plain_bytes(dag, mem.ty) && dag.target.supports(Op::Store(mem), Ty::NONE, mem.ty))
        .then(|| dag.store(mem, value, address))
}

/// A store of a float constant → a store of its bits, which are cheaper to make.
pub fn store_float_as_integer(dag: &mut Dag, node: Node) -> Option<Node> {
    let ([value, address], mem) = (dag.operands(node), dag.op(node).mem()?);
    let is_small_float = mem.ty.is_float() && !mem.ty.is_vector() && mem.ty.lane_bits() <= dag.pointer.lane_bits();
    (dag.phase == Phase::Early && is_small_float && matches!(dag.op(value), Op::Const(_))).then(|| {
        let bits = dag.bitcast(value, mem.ty.as_int());
        dag.store(mem.with_ty(mem.ty.as_int()), bits, address)
    })
}

/// A truncating store needs only the low bits of its value.
pub fn store_low_bits(dag: &mut Dag, node: Node) -> Option<Node> {
    let (value, mem) = (dag.arg(node, 0), dag.op(node).mem()?);
    let is_truncating = mem.ty.is_int() && mem.ty.lane_bits() < dag.ty(value).lane_bits() && mem.ty.lane_bits() >= 8;
    let simpler = is_truncating.then(|| with_only(dag, value, low_bits(mem.ty.lane_bits())))??;
    dag.set_arg(node, 0, simpler);
    Some(node)
}

/// Two stores of constants side by side → one twice as wide.
pub fn merge_constant_stores(dag: &mut Dag, node: Node) -> Option<Node> {
    let field = |dag: &Dag, store: Node| {
        let Op::Store(mem) = dag.op(store) else { return None };
        let ([value, address], is_plain) = (dag.operands(store), mem.is_simple() && mem.ty.is_scalar_int());
        Some((mem, dag.as_unsigned(value).filter(|_| is_plain)? & mem.ty.lane_mask(), dag.split_offset(address)))
    };
    let (mem, bits, (base, offset)) =
        field(dag, node).filter(|(mem, ..)| dag.phase == Phase::Early && matches!(mem.ty.lane_bits(), 8 | 16 | 32))?;
    let (size, wide) = (mem.ty.size().fixed, Ty::int(2 * mem.ty.lane_bits()));
    let (earlier, (its_mem, its_bits, (_, its_offset))) = (dag.chain_before(node, WINDOW))
        .scan(Vec::new(), |between: &mut Vec<Node>, other| {
            let is_neighbour = |&(its, _, (its_base, at)): &(Mem, u64, (Node, i64))| {
                its.ty == mem.ty && its_base == base && at.abs_diff(offset) == size as u64
            };
            let found = field(dag, other)
                .filter(is_neighbour)
                .filter(|_| between.iter().all(|&passed| are_apart(dag, passed, other)));
            between.push(other);
            dag.op(other).mem().map(|_| found.map(|found| (other, found)))
        })
        .flatten()
        .next()?;
    let (first, low, high) = if its_offset < offset { (earlier, its_bits, bits) } else { (node, bits, its_bits) };
    let (low, high) = if dag.is_big_endian { (high, low) } else { (low, high) };
    let merged = dag.mem_at(if first == node { mem } else { its_mem }, Size::ZERO, wide);
    let is_allowed = wide.lane_bits() <= dag.pointer.lane_bits()
        && dag.target.block_move(dag, merged.align_log2).0.iter().any(|ty| ty.min_bits() >= wide.lane_bits());
    // A 64-bit constant may take more instructions to make than a store saves.
    let pieces = |value: u64| (0..4).filter(|piece| value >> (16 * piece) & 0xffff != 0).count();
    let value = low | high << mem.ty.lane_bits();
    if !is_allowed || (wide.lane_bits() == 64 && pieces(value) > 2 && wide.wrap(value as i64) != -1) {
        return None;
    }
    let (value, address) = (dag.constant(wide, value as i64), dag.arg(first, 1));
    let store = dag.store(merged, value, address);
    dag.remove(earlier);
    Some(store)
}
