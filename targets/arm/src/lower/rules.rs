//! Thumb's own combines on scalars.

use sieve_dag::{Dag, Node, Op, Rule, Ty, rules};

use crate::op;

pub fn scalar_rules(operation: Op, ty: Ty) -> &'static [Rule] {
    match operation {
        Op::Proj(_) if ty == Ty::I32 => rules![word_of_joined_double],
        Op::Machine(op::VMOV_DRR) => rules![double_of_its_own_words],
        _ => &[],
    }
}

/// `vmov r, r, (vmov d, low, high)` → `low, high`.
fn word_of_joined_double(dag: &mut Dag, node: Node) -> Option<Node> {
    let Op::Proj(index) = dag.op(node) else { return None };
    let [double] = dag.as_op(dag.arg(node, 0), Op::Machine(op::VMOV_RRD))?;
    dag.as_op::<2>(double, Op::Machine(op::VMOV_DRR)).map(|words| words[usize::from(index)])
}

/// `vmov d, (vmov r, r, double)` → `double`.
fn double_of_its_own_words(dag: &mut Dag, node: Node) -> Option<Node> {
    let [low, high] = dag.operands(node);
    let [words] = dag.as_op(low, Op::Proj(0)).filter(|&tuple| dag.as_op(high, Op::Proj(1)) == Some(tuple))?;
    dag.as_op(words, Op::Machine(op::VMOV_RRD)).map(|[double]| double).filter(|&double| dag.ty(double) == dag.ty(node))
}
