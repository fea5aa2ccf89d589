//! Extensions that a load can do, and truncations that a store can.

use sieve_dag::{Dag, Extend, Half, Mem, Node, Op, Phase, Sign, Ty, register_pieces};

/// The access of a plain load, a masked load or a gather of integers.
fn as_integer_load(dag: &Dag, node: Node) -> Option<Mem> {
    let is_load = matches!(dag.op(node), Op::Load(_) | Op::MaskedLoad(_) | Op::Gather(..));
    dag.op(node).mem().filter(|mem| is_load && mem.ty.is_int() && !mem.ordering.is_atomic())
}

/// Makes the load behind `node`, an extension within a register, do that extension.
///
/// The load's other users accept any high bits, so all of them move to the new load, which keeps its place in the chain,
/// and memory is read once. A load that extends the other way already changes only if nothing else uses it.
fn fold_into_load(dag: &mut Dag, node: Node, wanted: Sign) -> Option<Node> {
    let (_, value, bits) = dag.as_low_extension(node).filter(|&(sign, ..)| sign == wanted)?;
    let (load, select) = match dag.as_single(value, Op::Select) {
        Some([mask, load, pass_through]) if dag.load_mask(load) == Some(mask) => (load, Some((mask, pass_through))),
        _ => (value, None),
    };
    let mem = as_integer_load(dag, load).filter(|mem| mem.ty.lane_bits() == bits && bits < dag.ty(load).lane_bits())?;
    let (op, ty, extend) = (dag.op(load).with_mem(mem.with_extend(wanted.into())), dag.ty(load), Extend::from(wanted));
    let is_free = mem.extend == Extend::Any || mem.extend == extend || dag.has_one_use(load);
    if !is_free || !dag.is_legal_type(ty) || !dag.target.supports(op, ty, dag.operand_ty(load)) {
        return None;
    }
    let load = match mem.extend {
        Extend::Any => {
            dag.refine(load, op);
            load
        }
        old if old == extend => load,
        _ => reload(dag, load, op, ty),
    };
    let Some((mask, pass_through)) = select else { return Some(load) };
    let pass_through = dag.extend_low(pass_through, bits, extend);
    Some(dag.select(mask, load, pass_through))
}

/// `and (load anyext), low_bits` → `load zext`, for plain and masked loads and gathers. A pass-through is extended too.
pub fn zero_extend_load(dag: &mut Dag, node: Node) -> Option<Node> {
    fold_into_load(dag, node, Sign::Unsigned)
}

/// `sign_extend_low (load anyext)` → `load sext`, likewise.
pub fn sign_extend_load(dag: &mut Dag, node: Node) -> Option<Node> {
    fold_into_load(dag, node, Sign::Signed)
}

/// Another load from the same place and at the same point in the chain. The old one goes once it has no users.
pub fn reload(dag: &mut Dag, load: Node, op: Op, ty: Ty) -> Node {
    let args = dag.arg_list(load);
    let new = dag.at(load, |dag| dag.node(op, ty, &args));
    dag.set_flags(load, sieve_dag::Flags::PINNED);
    new
}

/// The one extension that does what the load's own and then `outer` do.
fn combined(dag: &Dag, load: Node, mem: Mem, outer: Extend) -> Option<Extend> {
    match (mem.extend, outer) {
        _ if mem.ty == dag.ty(load) => Some(outer),
        (Extend::Any, _) => Some(outer),
        (inner, Extend::Any) | (inner @ Extend::Zero, _) => Some(inner),
        (Extend::Sign, outer) => (outer == Extend::Sign).then_some(outer),
    }
}

/// `ext (load)` → an extending load. Other users take its low bits, which costs nothing.
pub fn extend_scalar_load(dag: &mut Dag, node: Node) -> Option<Node> {
    let ((outer, load), ty) = (dag.as_ext(node)?, dag.ty(node));
    let mem = as_integer_load(dag, load).filter(|mem| !ty.is_vector() && matches!(mem.ty.lane_bits(), 8 | 16 | 32))?;
    let op = Op::Load(mem.with_extend(combined(dag, load, mem, outer)?));
    if !dag.is_legal_type(ty) || !dag.target.supports(op, ty, dag.pointer) {
        return None;
    }
    let wide = reload(dag, load, op, ty);
    if !dag.has_one_use(load) {
        let low = dag.at(load, |dag| dag.resize(wide, dag.ty(load), Extend::Any));
        dag.replace(load, low);
    }
    Some(wide)
}

/// `ext (select mask, masked_load, pass_through)` → the same select of both arms extended.
pub fn extend_pass_through(dag: &mut Dag, node: Node) -> Option<Node> {
    let ((extend, narrow), ty) = (dag.as_ext(node).filter(|_| dag.phase == Phase::Early)?, dag.ty(node));
    let [mask, load, pass_through] = dag.as_single(narrow, Op::Select)?;
    (dag.load_mask(load) == Some(mask) && dag.is_constant(pass_through) && dag.is_legal_type(ty)).then(|| {
        let [load, pass_through] = [load, pass_through].map(|arm| dag.resize(arm, ty, extend));
        dag.select(mask, load, pass_through)
    })
}

/// The access that each register of a `wide` value would make, and that register's type.
fn piecewise(dag: &Dag, op: Op, mem: Mem, wide: Ty) -> Option<(Op, Ty)> {
    let (piece, ..) = register_pieces(dag.target, wide);
    (piece.is_vector() && piece.lane() == wide.lane())
        .then(|| (op.with_mem(mem.with_ty(piece.with_lane(mem.ty))), piece))
}

/// `ext (vector load)` → an extending load, which may then be split into several.
pub fn extend_vector_load(dag: &mut Dag, node: Node) -> Option<Node> {
    let ((outer, load), ty) = (dag.as_ext(node)?, dag.ty(node));
    let mem = as_integer_load(dag, load)
        .filter(|mem| ty.is_vector() && mem.is_simple() && mem.ty.lane_bits() >= 8 && dag.has_one_use(load))?;
    let mem = mem.with_extend(combined(dag, load, mem, outer)?);
    let (op, piece) = piecewise(dag, dag.op(load), mem, ty)?;
    // Splitting a masked load means splitting its mask, which pays only if that is done anyway.
    let is_split = |user: Node| {
        user != load && dag.args(user).iter().chain([&user]).any(|&value| dag.ty(value).min_bits() >= ty.min_bits())
    };
    let is_mask_split = dag.load_mask(load).is_none_or(|mask| piece == ty || dag.users(mask).take(16).any(is_split));
    let is_gather = matches!(op, Op::Gather(..));
    let can_unpack = dag.target.supports(
        Op::ExtendHalf(outer, Half::High),
        piece,
        piece.with_int_lanes(piece.lane_bits() / 2).with_lanes(2 * piece.min_lanes()),
    );
    let is_allowed = dag.phase == Phase::Early || piece == ty;
    (is_allowed
        && (is_mask_split || is_gather || !can_unpack || !ty.is_scalable())
        && dag.target.supports(op, piece, dag.pointer))
    .then(|| reload(dag, load, dag.op(load).with_mem(mem), ty))
}

/// `store (trunc x)` → a truncating store, where that is better than narrowing in registers.
pub fn truncate_in_store(dag: &mut Dag, node: Node) -> Option<Node> {
    let (value, wide) = (dag.arg(node, 0), dag.operand_ty(node));
    let store = dag
        .only_user(node)
        .filter(|&store| dag.arg(store, 0) == node && dag.phase == Phase::Early && wide.is_vector())?;
    let mem = dag.op(store).mem().filter(|mem| {
        matches!(dag.op(store), Op::Store(_) | Op::MaskedStore(_)) && mem.is_simple() && mem.ty.lane_bits() >= 8
    })?;
    let (op, piece) = piecewise(dag, dag.op(store), mem, wide)?;
    ((piece == wide || !wide.is_scalable()) && dag.target.supports(op, Ty::NONE, piece)).then(|| {
        dag.set_arg(store, 0, value);
        node
    })
}
