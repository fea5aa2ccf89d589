//! Thumb's own combines on scalars.

use sieve_dag::{Dag, Node, Op, Rule, Sign, Ty, rules};

use crate::{Arm, feature, op};

pub fn scalar_rules(arm: &Arm, operation: Op, ty: Ty) -> &'static [Rule] {
    match operation {
        Op::Proj(_) if ty == Ty::I32 => rules![word_of_joined_double],
        Op::Machine(op::VMOV_DRR) => rules![double_of_its_own_words],
        Op::FunnelShl | Op::FunnelShr if ty == Ty::I32 && arm.has(feature::MVE) => rules![long_shift],
        _ => &[],
    }
}

/// `vmov r, r, (vmov d, low, high)` → `low, high`.
fn word_of_joined_double(dag: &mut Dag, node: Node) -> Option<Node> {
    let Op::Proj(index) = dag.op(node) else { return None };
    let [double] = dag.as_op(dag.arg(node, 0), Op::Machine(op::VMOV_RRD))?;
    dag.as_op::<2>(double, Op::Machine(op::VMOV_DRR)).map(|words| words[usize::from(index)])
}

/// The two words of a 64-bit shift by a constant → `lsll`, `lsrl` or `asrl`.
fn long_shift(dag: &mut Dag, node: Node) -> Option<Node> {
    let [high, low, amount] = dag.operands(node);
    let bits = dag.as_const(amount).filter(|bits| (1..32).contains(bits) && high != low && dag.has_legal_types())?;
    let left = if dag.op(node) == Op::FunnelShl { bits } else { 32 - bits };
    let (unsigned, signed) = (Sign::Unsigned, Sign::Signed);
    let shifts = [
        (Op::Shl, Op::WideShl, low, left),
        (Op::Shr(unsigned), Op::WideShr(unsigned), high, 32 - left),
        (Op::Shr(signed), Op::WideShr(signed), high, 32 - left),
    ];
    let (plain, wide, other) = shifts.into_iter().find_map(|(plain, wide, source, bits)| {
        let is_partner =
            |&user: &Node| dag.as_op_imm(user, plain) == Some((source, bits)) && dag.block(user) == dag.block(node);
        dag.users(source).take(8).find(is_partner).map(|other| (plain, wide, other))
    })?;
    // A shift that its user does for nothing leaves too little to gain.
    if dag.only_user(other).is_some_and(|user| matches!(dag.op(user), Op::Xor | Op::Or | Op::And)) {
        return None;
    }
    let (first, amount) = (if dag.precedes(other, node) { other } else { node }, dag.arg(other, 1));
    if ![low, high].iter().all(|&word| dag.is_available_at(word, first)) {
        return None;
    }
    let words: [Node; 2] = dag.at(first, |dag| dag.tuple(wide, Ty::I32, &[low, high, amount]));
    dag.replace(other, words[usize::from(plain != Op::Shl)]);
    Some(words[usize::from(plain == Op::Shl)])
}

/// `vmov d, (vmov r, r, double)` → `double`.
fn double_of_its_own_words(dag: &mut Dag, node: Node) -> Option<Node> {
    let [low, high] = dag.operands(node);
    let [words] = dag.as_op(low, Op::Proj(0)).filter(|&tuple| dag.as_op(high, Op::Proj(1)) == Some(tuple))?;
    dag.as_op(words, Op::Machine(op::VMOV_RRD)).map(|[double]| double).filter(|&double| dag.ty(double) == dag.ty(node))
}
