//! The steps in which the type legaliser changes the width of lanes, where one undoes or completes another.

use sieve_dag::{Dag, Half, Node, Op, Phase};

/// `and (ext_any x), low_bits` → `zext x`, and likewise for a sign extension and for the extension of a half.
pub fn complete_extension(dag: &mut Dag, node: Node) -> Option<Node> {
    let (sign, wide, bits) =
        dag.as_low_extension(node).filter(|_| dag.phase == Phase::Typed && dag.ty(node).is_vector())?;
    let op = match dag.op(wide) {
        Op::Ext(_) => Op::Ext(sign.into()),
        Op::ExtendHalf(_, half) => Op::ExtendHalf(sign.into(), half),
        _ => return None,
    };
    (dag.operand_ty(wide).lane_bits() == bits).then(|| dag.node(op, dag.ty(node), &[dag.arg(wide, 0)]))
}

/// An extension of lanes that were narrowed without loss → the lanes as they were.
pub fn extend_narrowed(dag: &mut Dag, node: Node) -> Option<Node> {
    let narrow = Some(dag.arg(node, 0)).filter(|_| dag.phase == Phase::Typed)?;
    let (extend, wide) = match (dag.op(node), dag.op(narrow)) {
        (Op::ExtendHalf(extend, half), Op::Narrow) => (extend, dag.arg(narrow, half as usize)),
        (Op::Ext(extend), Op::Trunc) => (extend, dag.arg(narrow, 0)),
        _ => return None,
    };
    (dag.ty(wide) == dag.ty(node) && dag.is_extended(wide, dag.ty(narrow).lane_bits(), extend)).then_some(wide)
}

/// `extend_half (concat a, b)` → `ext a`, or `ext b`.
pub fn extend_joined_half(dag: &mut Dag, node: Node) -> Option<Node> {
    let (Op::ExtendHalf(extend, half), whole, ty) = (dag.op(node), dag.arg(node, 0), dag.ty(node)) else { return None };
    let (Op::Concat, &[low, high], Phase::Typed) = (dag.op(whole), dag.args(whole), dag.phase) else { return None };
    let part = if half == Half::Low { low } else { high };
    dag.target.supports(Op::Ext(extend), ty, dag.ty(part)).then(|| dag.resize(part, ty, extend))
}

/// A half of a fixed vector that is loaded for nothing else → a load of that half.
pub fn load_one_part(dag: &mut Dag, node: Node) -> Option<Node> {
    let (Op::ExtractSubvector(start), load, ty) = (dag.op(node), dag.arg(node, 0), dag.ty(node)) else { return None };
    let Op::Load(mem) = dag.op(load) else { return None };
    let is_plain = mem.is_simple() && mem.ty == dag.ty(load) && mem.ty.is_fixed_vector() && ty.lane_bits() % 8 == 0;
    (is_plain && dag.has_one_use(load) && dag.is_legal_type(ty) && dag.phase < Phase::Legal).then(|| {
        let offset = sieve_ir::Size::fixed((start * ty.lane_bits() / 8).into());
        dag.at(load, |dag| {
            let (mem, address) = (dag.mem_at(mem, offset, ty), dag.offset_address(dag.arg(load, 0), offset));
            dag.load(mem, address)
        })
    })
}

/// `add (add x, constant), y` → `add (add x, y), constant`, where a narrowing shift can take it as its rounding.
pub fn add_constant_last(dag: &mut Dag, node: Node) -> Option<Node> {
    let as_terms = |[inner, other]: [Node; 2]| {
        let [value, constant] = dag.as_single(inner, Op::Add).filter(|_| dag.block(inner) == dag.block(node))?;
        let is_product = |term: Node| matches!(dag.op(term), Op::Mul | Op::Add) && dag.block(term) == dag.block(node);
        (dag.as_power_of_two(constant).is_some() && is_product(value) && is_product(other))
            .then_some([value, other, constant])
    };
    let [value, other, constant] =
        dag.commuted(node).into_iter().find_map(as_terms).filter(|_| dag.phase < Phase::Legal)?;
    (!crate::lanes::has_predicates(dag, dag.ty(node))).then(|| {
        let sum = dag.add(value, other);
        dag.add(sum, constant)
    })
}
