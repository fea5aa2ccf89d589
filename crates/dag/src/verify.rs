//! Checks the invariants of the DAG. A failure is a fault of the phase that just ran.

use crate::{Dag, Node, Op};

impl Dag<'_> {
    pub(crate) fn verify(&self, phase: &str) {
        for &block in &self.function.layout {
            assert!(
                self.op(self.terminator(block)).is_terminator(),
                "after {phase}, {block} has no terminator\n{self}"
            );
            for node in self.nodes_in(block) {
                if let Err(fault) = self.check(node) {
                    panic!("after {phase}, {node} = {} {fault}\n{self}", self.describe(node));
                }
            }
        }
    }

    fn check(&self, node: Node) -> Result<(), &'static str> {
        let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        let (op, ty, args) = (self.op(node), self.ty(node), self.args(node));
        let preds = &self.function.blocks[self.block(node).ok_or("has no block")?].preds;
        require(args.iter().all(|&arg| self.is_live(arg)), "uses a node that is gone")?;
        require(!self.has_legal_types() || self.is_legal_type(ty) || self.is_unused(node), "has an illegal type")?;
        if op == Op::Phi {
            require(args.len() == preds.len(), "does not match the predecessors")?;
            let arrives = args.iter().zip(preds).all(|(&arg, &pred)| self.is_available_at(arg, self.terminator(pred)));
            require(arrives, "uses a value that does not reach a predecessor")?;
        } else {
            require(args.iter().all(|&arg| self.is_available_at(arg, node)), "comes before one of its operands")?;
        }
        let same_type = match op {
            Op::Select => &args[1..],
            Op::Cmp(_) | Op::FCmp(_) | Op::Overflows(..) => {
                return require(self.ty(args[0]) == self.ty(args[1]), "compares two types");
            }
            Op::Phi | Op::Sub | Op::Shl | Op::Shr(_) | Op::Div(_) | Op::Rem(_) | Op::FSub | Op::FDiv => args,
            Op::WideMul(_) => &[],
            _ if op.is_commutative() => args,
            _ => &[],
        };
        require(same_type.iter().all(|&arg| self.ty(arg) == ty), "has an operand of another type")
    }
}
