//! Values that change by the same amount each time round a loop.

use hashbrown::HashMap;
use sieve_dag::{Dag, Extend, Flags, Node, Op, Sign, Ty};
use sieve_ir::Size;
use sieve_ir::cfg::Loop;
use smallvec::SmallVec;

const DEPTH: u32 = 10;
const MAX_TERMS: usize = 6;

/// `Σ scale · node + offset`, modulo the width of its type. The nodes are computed before the loop.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sum {
    /// Sorted by node.
    pub terms: SmallVec<[(Node, i64); 2]>,
    pub offset: Size,
}

impl Sum {
    fn of(dag: &Dag, node: Node) -> Sum {
        let (base, constant) = dag.split_offset(node);
        match dag.op(base) {
            Op::Const(value) => Sum::constant(Size::fixed(value.wrapping_add(constant))),
            Op::VScale(factor) => Sum::constant(Size { fixed: constant, scalable: factor }),
            _ => Sum { terms: SmallVec::from_slice(&[(base, 1)]), offset: Size::fixed(constant) },
        }
    }

    pub fn constant(offset: Size) -> Sum {
        Sum { terms: SmallVec::new(), offset }
    }

    pub fn as_constant(&self) -> Option<Size> {
        self.terms.is_empty().then_some(self.offset)
    }

    pub fn is_zero(&self) -> bool {
        self.as_constant() == Some(Size::ZERO)
    }

    /// `self + scale · other`.
    pub fn plus(&self, other: &Sum, scale: i64) -> Sum {
        let mut sum = Sum { terms: self.terms.clone(), offset: self.offset + other.offset * scale };
        for &(node, own) in &other.terms {
            match sum.terms.binary_search_by_key(&node, |&(node, _)| node) {
                Ok(index) => sum.terms[index].1 = sum.terms[index].1.wrapping_add(own.wrapping_mul(scale)),
                Err(index) => sum.terms.insert(index, (node, own.wrapping_mul(scale))),
            }
        }
        sum.terms.retain(|&mut (_, scale)| scale != 0);
        sum
    }

    /// The constant by which `unit` must be multiplied to give this sum.
    pub fn ratio_to(&self, unit: &Sum) -> Option<i64> {
        let leading = |sum: &Sum| {
            sum.terms
                .first()
                .map_or(if sum.offset.fixed != 0 { sum.offset.fixed } else { sum.offset.scalable }, |term| term.1)
        };
        leading(self).checked_div(leading(unit)).filter(|&ratio| Sum::default().plus(unit, ratio) == *self)
    }

    /// The sum's node, made at the cursor.
    pub fn build(&self, dag: &mut Dag, ty: Ty) -> Node {
        let mut terms = self.terms.clone();
        terms.sort_by_key(|&(_, scale)| scale != 1);
        let zero = dag.constant(ty, 0);
        let total = terms.iter().fold(zero, |total, &(node, scale)| {
            let term = dag.mul_imm(node, scale);
            dag.add(total, term)
        });
        let offset = dag.size(ty, self.offset);
        dag.add(total, offset)
    }
}

/// `start + step · n` in the `n`th round.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Recurrence {
    pub start: Sum,
    pub step: Sum,
}

impl Recurrence {
    fn fixed(start: Sum) -> Recurrence {
        Recurrence { start, step: Sum::default() }
    }

    fn plus(&self, other: &Recurrence, scale: i64) -> Recurrence {
        Recurrence { start: self.start.plus(&other.start, scale), step: self.step.plus(&other.step, scale) }
    }
}

/// The recurrences of one loop's integers. It makes what nodes it needs at the cursor, which must be in the preheader.
#[derive(Default)]
pub struct Recurrences {
    /// With the extension that is applied to the node on its way to the width of a pointer.
    known: HashMap<(Node, Option<Sign>), Option<Recurrence>>,
}

impl Recurrences {
    pub fn clear(&mut self) {
        self.known.clear();
        self.known.shrink_to(64);
    }

    /// Whether an earlier question went through `node` and found a recurrence.
    pub fn covers(&self, node: Node) -> bool {
        [None, Some(Sign::Signed), Some(Sign::Unsigned)]
            .iter()
            .any(|&sign| matches!(self.known.get(&(node, sign)), Some(Some(_))))
    }

    pub fn of(&mut self, dag: &mut Dag, id: Loop, node: Node) -> Option<Recurrence> {
        self.find(dag, id, node, None, DEPTH)
    }

    fn find(&mut self, dag: &mut Dag, id: Loop, node: Node, sign: Option<Sign>, depth: u32) -> Option<Recurrence> {
        if dag.is_outside(id, node) {
            let node = sign.map_or(node, |sign| dag.resize(node, dag.pointer, sign.into()));
            return Some(Recurrence::fixed(Sum::of(dag, node)));
        }
        if let Some(known) = self.known.get(&(node, sign)) {
            return known.clone();
        }
        let found = self
            .derive(dag, id, node, sign, depth.checked_sub(1)?)
            .filter(|it| it.start.terms.len().max(it.step.terms.len()) <= MAX_TERMS);
        self.known.insert((node, sign), found.clone());
        found
    }

    fn derive(&mut self, dag: &mut Dag, id: Loop, node: Node, sign: Option<Sign>, depth: u32) -> Option<Recurrence> {
        let (op, args, zero) = (dag.op(node), dag.arg_list(node), Recurrence::fixed(Sum::default()));
        // An extension passes through an operation only if that cannot wrap.
        let cannot_wrap = |dag: &Dag, node: Node| {
            sign.is_none_or(|sign| dag.has(node, Flags::no_wrap(sign)) || dag.has(node, Flags::DISJOINT))
        };
        let mut operand = |dag: &mut Dag, value: Node| self.find(dag, id, value, sign, depth);
        match op {
            Op::Phi if dag.block(node) == Some(dag.control.header(id)) => {
                let next = Some(args[1]).filter(|&next| cannot_wrap(dag, next))?;
                let (own, scale) = if dag.op(next) == Op::Sub {
                    ([dag.operands(next); 2], -1)
                } else {
                    (dag.as_add(next).map(|_| dag.commuted(next))?, 1)
                };
                let [_, step] = own.into_iter().find(|&[own, step]| own == node && dag.is_outside(id, step))?;
                Some(Recurrence {
                    start: operand(dag, args[0])?.start,
                    step: zero.plus(&operand(dag, step)?, scale).start,
                })
            }
            Op::Ext(Extend::Zero)
                if dag.has(node, Flags::NON_NEGATIVE) && sign.is_none() && dag.ty(node) == dag.pointer =>
            {
                [Sign::Signed, Sign::Unsigned]
                    .into_iter()
                    .find_map(|sign| self.find(dag, id, args[0], Some(sign), depth))
            }
            Op::Ext(extend) if sign.is_none() && dag.ty(node) == dag.pointer => {
                self.find(dag, id, args[0], Some(extend.sign()?), depth)
            }
            _ if !cannot_wrap(dag, node) => None,
            Op::Add | Op::Or if dag.as_add(node).is_some() => {
                Some(operand(dag, args[0])?.plus(&operand(dag, args[1])?, 1))
            }
            Op::Sub => Some(operand(dag, args[0])?.plus(&operand(dag, args[1])?, -1)),
            Op::Xor if dag.is_all_ones(args[1]) => Some(operand(dag, args[1])?.plus(&operand(dag, args[0])?, -1)),
            Op::Shl => Some(zero.plus(&operand(dag, args[0])?, 1i64.checked_shl(dag.as_shift(node, op)?.1)?)),
            Op::Mul => {
                let (left, right) = (operand(dag, args[0])?, operand(dag, args[1])?);
                let (varying, factor) = if right.step.is_zero() {
                    (left, right.start)
                } else {
                    (right, left.step.is_zero().then_some(left.start)?)
                };
                if let Some(factor) = factor.as_constant().and_then(Size::as_fixed) {
                    return Some(zero.plus(&varying, factor));
                }
                let ty = if sign.is_some() { dag.pointer } else { dag.ty(node) };
                let factor = factor.build(dag, ty);
                let [start, step] = [varying.start, varying.step].map(|sum| {
                    let terms = Sum { offset: Size { fixed: 0, ..sum.offset }, ..sum.clone() }.build(dag, ty);
                    let product = dag.mul(terms, factor);
                    Sum::of(dag, product).plus(&Sum::of(dag, factor), sum.offset.fixed)
                });
                Some(Recurrence { start, step })
            }
            _ => None,
        }
    }
}
