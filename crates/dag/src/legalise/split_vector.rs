//! Vectors that take several registers. Only one of a node's types need be too long for all of them to be halved.

use super::{Legaliser, Outcome, action, action_of, expand, remake};
use crate::{Cond, Dag, Extend, Half, Node, Nodes, Op, Saturation, Sign, Ty, TypeAction};

impl Legaliser {
    /// The step for a node whose halves have been computed.
    pub(super) fn deliver_halves(&self, dag: &mut Dag, node: Node, [low, high]: [Node; 2]) -> Outcome {
        if action_of(dag, node) == TypeAction::Split {
            Outcome::Halves(low, high)
        } else {
            Outcome::Same(dag.concat(&[low, high]))
        }
    }

    /// The operands of each half of the node. Scalars go to both.
    pub(super) fn halve_operands(&self, dag: &mut Dag, node: Node) -> [Nodes; 2] {
        let mut lists = [Nodes::new(), Nodes::new()];
        for arg in dag.arg_list(node) {
            let halves = if dag.ty(arg).is_vector() { self.halves(dag, arg) } else { [arg; 2] };
            lists.iter_mut().zip(halves).for_each(|(list, half)| list.push(half));
        }
        lists
    }

    pub(super) fn split_vector(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        if let Some(new) = self.change_width_in_steps(dag, node) {
            return Outcome::Same(new);
        }
        let halves = if dag.ty(node).is_vector() { self.split_lanes(dag, node) } else { None };
        match halves {
            Some(halves) => self.deliver_halves(dag, node, halves),
            None => Outcome::Same(self.combine_halves(dag, node).unwrap_or_else(|| expand::surely(dag, node))),
        }
    }

    /// Extensions and truncations double or halve their lanes a whole register at a time.
    fn change_width_in_steps(&mut self, dag: &mut Dag, node: Node) -> Option<Node> {
        let (op, ty, value) = (dag.op(node), dag.ty(node), dag.arg(node, 0));
        let from = dag.ty(value);
        let (old, new) = (from.lane_bits(), ty.lane_bits());
        let has_lanes = |dag: &Dag, ty: Ty| {
            ty.lane_bits().is_power_of_two() && dag.legal_ty(ty).is_vector() && dag.legal_ty(ty).lane() == ty.lane()
        };
        match op {
            Op::Ext(extend) if old >= 8 && dag.is_legal_type(from) => {
                let doubled = from.with_int_lanes(2 * old);
                if new > 2 * old {
                    let halfway = dag.like(node, doubled, &[value]);
                    return Some(dag.like(node, ty, &[halfway]));
                }
                let half = doubled.half();
                (new == 2 * old
                    && dag.is_legal_type(half)
                    && dag.target.supports(Op::ExtendHalf(extend, Half::High), half, from))
                .then(|| {
                    let halves =
                        [Half::Low, Half::High].map(|which| dag.node(Op::ExtendHalf(extend, which), half, &[value]));
                    dag.concat(&halves)
                })
            }
            Op::Trunc if new >= 8 && 2 * new <= old && action(dag, from) == TypeAction::Split => {
                let narrowed = from.with_int_lanes(old / 2);
                let (source, result) = (dag.legal_ty(from), dag.legal_ty(narrowed));
                (has_lanes(dag, from) && has_lanes(dag, narrowed) && dag.target.supports(Op::Narrow, result, source))
                    .then(|| {
                        let halves = self.halves(dag, value);
                        let narrow = dag.node(Op::Narrow, narrowed, &halves);
                        dag.resize(narrow, ty, Extend::Any)
                    })
            }
            Op::TruncSat(saturation) if old > 2 * new && old.is_power_of_two() => {
                let halfway = dag.node(op, from.with_int_lanes(old / 2), &[value]);
                let rest = if saturation == Saturation::Signed { saturation } else { Saturation::Unsigned };
                Some(dag.node(Op::TruncSat(rest), ty, &[halfway]))
            }
            Op::IntToFloat(_) | Op::FloatToInt(_) | Op::FloatToIntSat(..) => expand::convert_at_one_width(dag, node),
            _ => None,
        }
    }

    fn split_lanes(&mut self, dag: &mut Dag, node: Node) -> Option<[Node; 2]> {
        let (op, ty, args) = (dag.op(node), dag.ty(node), dag.arg_list(node));
        let half = ty.half();
        let count = half.min_lanes();
        if op.is_lanewise() || op == Op::Splat {
            return Some(self.halve_operands(dag, node).map(|args| remake(dag, node, half, &args)));
        }
        Some(match op {
            Op::BuildVector => {
                [&args[..count as usize], &args[count as usize..]].map(|lanes| dag.node(op, half, lanes))
            }
            Op::Step => {
                let lanes = dag.size(dag.ty(args[1]), half.lane_count());
                let (low, distance) = (dag.node(op, half, &args), dag.mul(args[1], lanes));
                let distance = dag.splat(half, distance);
                [low, dag.add(low, distance)]
            }
            Op::LanesBelow(sign) => {
                let lanes = dag.size(dag.ty(args[0]), half.lane_count());
                (dag.ty(lanes).lane_bits() >= 32).then_some(())?;
                [args[0], dag.binary(Op::AddSat(sign), args[0], lanes)].map(|base| dag.node(op, half, &[base, args[1]]))
            }
            Op::InsertLane => {
                let index = dag.as_unsigned(args[2]).filter(|&index| !ty.is_scalable() || index < count.into())?;
                let (mut halves, which) = (self.halves(dag, args[0]), usize::from(index >= count.into()));
                halves[which] = dag.insert_lane(halves[which], args[1], (index % u64::from(count)) as u32);
                halves
            }
            Op::Reverse => {
                let [low, high] = self.halves(dag, args[0]);
                [high, low].map(|part| dag.unary(op, part))
            }
            Op::Splice(start) if ty.is_scalable() && start.unsigned_abs() < count + u32::from(start < 0) => {
                let parts = [self.halves(dag, args[0]), self.halves(dag, args[1])].concat();
                [0, 1].map(|part| dag.node(op, half, &parts[part + usize::from(start < 0)..][..2]))
            }
            Op::Interleave(nth) => {
                let lists = self.halve_operands(dag, node);
                [0, 1]
                    .map(|part| 2 * usize::from(nth) + part)
                    .map(|part| dag.node(Op::Interleave((part % args.len()) as u8), half, &lists[part / args.len()]))
            }
            Op::Deinterleave(_) => {
                let parts: Nodes = args.iter().flat_map(|&arg| self.halves(dag, arg)).collect();
                [&parts[..args.len()], &parts[args.len()..]].map(|parts| dag.node(op, half, parts))
            }
            Op::Narrow => [args[0], args[1]].map(|part| dag.resize(part, half, Extend::Any)),
            Op::PartialSum | Op::Dot(..) if args.iter().all(|&arg| action_of(dag, arg) == TypeAction::Split) => {
                self.halve_operands(dag, node).map(|args| dag.like(node, half, &args))
            }
            _ => return None,
        })
    }

    /// An operation whose result does not come in halves.
    fn combine_halves(&mut self, dag: &mut Dag, node: Node) -> Option<Node> {
        let (op, ty, args) = (dag.op(node), dag.ty(node), dag.arg_list(node));
        let vector = match op {
            Op::ReduceInOrder(_) | Op::PartialSum | Op::Dot(..) => args[1],
            Op::Reduce(_) | Op::ExtractLane | Op::CountLanes | Op::FirstLane => args[0],
            _ => return None,
        };
        let half = dag.ty(vector).half();
        let [low, high] = self.halves(dag, vector);
        Some(match op {
            Op::Reduce(reduction) => {
                let merged = dag.node_with(reduction.op(), half, &[low, high], dag.flags(node));
                dag.like(node, ty, &[merged])
            }
            Op::ReduceInOrder(_) => [low, high].into_iter().fold(args[0], |sum, part| dag.like(node, ty, &[sum, part])),
            Op::PartialSum | Op::Dot(..)
                if action_of(dag, vector) == TypeAction::Split && half.min_lanes().is_multiple_of(ty.min_lanes()) =>
            {
                let others = self.halves(dag, args[args.len() - 1]);
                let parts = [low, high].into_iter().zip(others);
                parts.fold(args[0], |sums, (part, other)| dag.like(node, ty, &[sums, part, other][..args.len()]))
            }
            Op::CountLanes | Op::FirstLane => {
                let [in_low, in_high] = [low, high].map(|part| dag.node(op, Ty::I32, &[part]));
                let mut total = dag.add(in_low, in_high);
                if op == Op::FirstLane {
                    let lanes = dag.size(Ty::I32, half.lane_count());
                    let is_empty = dag.cmp(Cond::Eq, in_low, lanes);
                    total = dag.select(is_empty, total, in_low);
                }
                dag.resize(total, ty, Sign::Unsigned.into())
            }
            Op::ExtractLane => {
                let count = u64::from(half.min_lanes());
                let index = dag.as_unsigned(args[1]).filter(|&index| !half.is_scalable() || index < count)?;
                let within = dag.index((index % count) as i64);
                dag.node(op, ty, &[if index < count { low } else { high }, within])
            }
            _ => return None,
        })
    }
}
