//! Masks on a target without mask registers: lanes of all ones or all zeros, as wide as the data that they came from.

use super::{Legaliser, Outcome, action, action_of, expand, is_comparison, remake};
use crate::{Dag, Extend, Node, Nodes, Op, Reduction, Sign, Ty, TypeAction};

impl Legaliser {
    /// A mask as lanes of type `ty`.
    pub(super) fn mask_as(&self, dag: &mut Dag, mask: Node, ty: Ty) -> Node {
        let is_converted = matches!(action_of(dag, mask), TypeAction::MaskToLanes(_)) && !dag.is_constant(mask);
        let lanes = if is_converted { self.converted(dag, mask) } else { mask };
        if dag.is_undef(lanes) { dag.undef(ty) } else { dag.resize(lanes, ty, Extend::Sign) }
    }

    /// The narrowest type that any of these masks has been computed in.
    pub(super) fn suggested_lanes(&self, dag: &Dag, masks: &[Node]) -> Option<Ty> {
        let computed = masks.iter().filter(|&&mask| dag.ty(mask).is_mask() && !dag.is_constant(mask));
        let converted = computed.filter(|&&mask| matches!(action_of(dag, mask), TypeAction::MaskToLanes(_)));
        converted
            .filter_map(|&mask| self.parts[mask][0].expand())
            .map(|lanes| dag.ty(lanes))
            .min_by_key(|ty| ty.lane_bits())
    }

    /// The step for a mask that has been computed as lanes.
    fn deliver_mask(&self, dag: &mut Dag, node: Node, lanes: Node) -> Outcome {
        match action_of(dag, node) {
            TypeAction::MaskToLanes(_) => Outcome::Converted(lanes),
            _ => Outcome::Same(dag.resize(lanes, dag.ty(node), Extend::Any)),
        }
    }

    pub(super) fn mask_to_lanes(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        use Op::*;
        let (op, ty, from, args) = (dag.op(node), dag.ty(node), dag.operand_ty(node), dag.arg_list(node));
        let usual = [ty, from].into_iter().find_map(|ty| match action(dag, ty) {
            TypeAction::MaskToLanes(usual) => Some(usual),
            _ => None,
        });
        let lane = self.suggested_lanes(dag, &args).or(usual).map_or(Ty::I8, Ty::lane);
        let lanes_of = |dag: &mut Dag, lane: Ty| -> Nodes {
            let convert = |&arg: &Node| {
                if dag.ty(arg).is_mask() { self.mask_as(dag, arg, dag.ty(arg).with_lane(lane)) } else { arg }
            };
            args.iter().map(convert).collect()
        };
        let lanes = match op {
            _ if is_comparison(op) && !from.is_mask() => remake(dag, node, from.as_int(), &args),
            Trunc => dag.extend_low(args[0], 1, Extend::Sign),
            Ext(Extend::Zero) => {
                let narrower = if lane.lane_bits() < ty.lane_bits() { lane } else { ty };
                let lanes = lanes_of(dag, narrower)[0];
                let bits = dag.and_imm(lanes, 1);
                return Outcome::Same(dag.resize(bits, ty, Extend::Zero));
            }
            Ext(_) => return Outcome::Same(lanes_of(dag, ty)[0]),
            Select if !ty.is_mask() => {
                let args = lanes_of(dag, ty.as_int());
                return Outcome::Same(remake(dag, node, ty, &args));
            }
            ExtractLane | Reduce(_) | CountLanes | FirstLane => {
                let args = lanes_of(dag, lane);
                let op = if let Reduce(reduction) = op { Reduce(reduction_of_mask(reduction)) } else { op };
                let is_count = matches!(op, CountLanes | FirstLane);
                let scalar = dag.node(op, if is_count || ty.lane_bits() > lane.lane_bits() { ty } else { lane }, &args);
                return Outcome::Same(dag.resize(scalar, ty, Extend::Any));
            }
            Splat | BuildVector | InsertLane => {
                let mut args = lanes_of(dag, lane);
                let scalars = if op == InsertLane { 1..2 } else { 0..args.len() };
                for scalar in &mut args[scalars] {
                    let bit = dag.resize(*scalar, Ty::I1, Extend::Any);
                    *scalar = dag.resize(bit, lane, Extend::Sign);
                }
                dag.node(op, ty.with_lane(lane), &args)
            }
            Freeze => {
                let lanes = lanes_of(dag, lane)[0];
                let frozen = dag.unary(op, lanes);
                dag.extend_low(frozen, 1, Extend::Sign)
            }
            And | Or | Xor | Select | Shuffle(_) | Concat | ExtractSubvector(_) | InsertSubvector(_) | Reverse
            | Splice(_) | Interleave(_) | Deinterleave(_) => {
                let args = lanes_of(dag, lane);
                remake(dag, node, ty.with_lane(lane), &args)
            }
            _ => return Outcome::Same(expand::surely(dag, node)),
        };
        self.deliver_mask(dag, node, lanes)
    }
}

/// The reduction of lanes of all ones or zeros whose low bit is that of `reduction` on the mask.
pub(super) fn reduction_of_mask(reduction: Reduction) -> Reduction {
    match reduction {
        Reduction::Add | Reduction::Xor => Reduction::Add,
        Reduction::Or | Reduction::Max(Sign::Unsigned) | Reduction::Min(Sign::Signed) => Reduction::Max(Sign::Unsigned),
        _ => Reduction::Min(Sign::Unsigned),
    }
}
