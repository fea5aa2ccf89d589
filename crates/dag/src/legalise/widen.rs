//! Vectors that are computed with more lanes than they have. The spare lanes hold anything, so whatever could see them
//! is given a mask of the live lanes or has them filled with something harmless.

use super::{Legaliser, Outcome, action, action_of, expand, make, remake};
use crate::{Dag, Extend, Flags, Half, Node, Nodes, Op, Ty, TypeAction};

impl Legaliser {
    /// A vector with as many lanes as `shape`. A scalar stays as it is.
    pub(super) fn padded(&self, dag: &mut Dag, value: Node, shape: Ty) -> Node {
        let ty = dag.ty(value);
        match action(dag, ty) {
            _ if !ty.is_vector() => value,
            TypeAction::Widen(to) if to == shape.with_lane(ty) => self.converted(dag, value),
            _ => expand::pad(dag, value, shape.with_lane(ty)),
        }
    }

    /// The step for a node whose value is in the first lanes of `wide`.
    pub(super) fn deliver_padded(&self, dag: &mut Dag, node: Node, wide: Node) -> Outcome {
        match action_of(dag, node) {
            TypeAction::Widen(to) if to == dag.ty(wide) => Outcome::Converted(wide),
            _ => Outcome::Same(dag.part(wide, dag.ty(node), 0)),
        }
    }

    /// A padded vector whose spare lanes come from `filler`.
    fn filled(&self, dag: &mut Dag, value: Node, filler: Node) -> Node {
        let (ty, shape) = (dag.ty(value), dag.ty(filler));
        let (wide, live) = (self.padded(dag, value, shape), expand::first_lanes(dag, ty, shape));
        make(dag, Op::Select, shape, &[live, wide, filler], Flags::empty())
    }

    /// `shape` is what the result or some operand is widened to.
    pub(super) fn widen(&mut self, dag: &mut Dag, node: Node, shape: Ty) -> Outcome {
        let (op, ty, args) = (dag.op(node), dag.ty(node), dag.arg_list(node));
        let result = shape.with_lane(ty);
        let is_contained =
            shape.is_scalable() && !(if ty.is_vector() { ty } else { dag.ty(args[args.len() - 1]) }).is_scalable();
        let wide = match op {
            _ if op.is_lanewise() => return self.widen_lanewise(dag, node, shape, is_contained),
            Op::Splat | Op::Step | Op::LanesBelow(_) | Op::InsertLane => {
                let args: Nodes = args.iter().map(|&arg| self.padded(dag, arg, shape)).collect();
                dag.like(node, result, &args)
            }
            Op::BuildVector if is_contained && dag.is_constant(node) && ty.lane_bits() >= 8 => {
                return Outcome::Same(expand::pool_load(dag, node));
            }
            Op::BuildVector if is_contained => return self.split_vector(dag, node),
            Op::BuildVector => {
                let (mut lanes, spare) = (args, dag.undef(ty.lane()));
                lanes.resize(result.min_lanes() as usize, spare);
                dag.node(op, result, &lanes)
            }
            Op::ExtractLane => {
                let vector = self.padded(dag, args[0], shape);
                return Outcome::Same(dag.node(op, ty, &[vector, args[1]]));
            }
            Op::Reduce(_) | Op::ReduceInOrder(_) | Op::CountLanes | Op::FirstLane => {
                let (last, mut args) = (args.len() - 1, args);
                let filler = match op {
                    Op::Reduce(reduction) | Op::ReduceInOrder(reduction) => dag.reduction_identity(reduction, shape),
                    _ => dag.truth(shape, op == Op::FirstLane),
                };
                if shape.is_float() && !shape.is_scalable() {
                    return Outcome::Same(expand::by_lanes(dag, node));
                }
                args[last] = self.filled(dag, args[last], filler);
                return Outcome::Same(dag.like(node, ty, &args));
            }
            _ => return Outcome::Same(expand::surely(dag, node)),
        };
        self.deliver_padded(dag, node, wide)
    }

    fn widen_lanewise(&mut self, dag: &mut Dag, node: Node, shape: Ty, is_contained: bool) -> Outcome {
        let (op, ty, from) = (dag.op(node), dag.ty(node), dag.operand_ty(node));
        let result = shape.with_lane(ty);
        let changes_width = from.is_vector() && !from.is_mask() && !ty.is_mask() && from.lane_bits() != ty.lane_bits();
        if changes_width && ty.min_lanes().is_power_of_two() && !ty.is_scalable() {
            if let Some(new) = expand::convert_at_one_width(dag, node) {
                return Outcome::Same(new);
            }
            if is_contained {
                return self.resize_contained(dag, node).unwrap_or_else(|| self.split_vector(dag, node));
            }
            // Splitting the padded type would only lead back here.
            if [result, shape.with_lane(from)].iter().any(|&padded| action(dag, padded) == TypeAction::Split) {
                return Outcome::Same(expand::by_lanes(dag, node));
            }
        }
        let is_costly = matches!(op, Op::Div(_) | Op::Rem(_) | Op::Math(_)) && !dag.will_be_legal(op, result);
        if !ty.is_scalable() && (is_costly || dag.is_pinned(node)) {
            return Outcome::Same(expand::by_lanes(dag, node));
        }
        let operands = dag.arg_list(node).into_iter().map(|arg| match dag.ty(arg) {
            // Spare lanes must raise no exception.
            from if dag.is_pinned(node) && from.is_float() => {
                let one = expand::power_of_two(dag, shape.with_lane(from), 0);
                self.filled(dag, arg, one)
            }
            _ => self.padded(dag, arg, shape),
        });
        let operands: Nodes = operands.collect();
        let wide = remake(dag, node, result, &operands);
        self.deliver_padded(dag, node, wide)
    }

    /// An extension or truncation of a fixed vector, done on whole scalable registers.
    fn resize_contained(&mut self, dag: &mut Dag, node: Node) -> Option<Outcome> {
        let (op, ty, value) = (dag.op(node), dag.ty(node), dag.arg(node, 0));
        let (old, new) = (dag.ty(value).lane_bits(), ty.lane_bits());
        let TypeAction::Widen(container) = action(dag, if new > old { ty } else { dag.ty(value) }) else { return None };
        if !matches!(op, Op::Ext(_) | Op::Trunc) || !old.is_power_of_two() || !new.is_power_of_two() {
            return None;
        }
        let narrow = container.with_lanes(2 * container.min_lanes()).with_int_lanes(container.lane_bits() / 2);
        if old.max(new) > 2 * old.min(new) {
            let halfway = dag.like(node, ty.with_lane(narrow), &[value]);
            return Some(Outcome::Same(dag.like(node, ty, &[halfway])));
        }
        let wide = if let Op::Ext(extend) = op {
            let source = self.padded(dag, value, narrow);
            dag.node(Op::ExtendHalf(extend, Half::Low), container, &[source])
        } else {
            let source = self.padded(dag, value, container);
            dag.node(Op::Narrow, narrow, &[source, source])
        };
        Some(self.deliver_padded(dag, node, wide))
    }

    /// The padded mask of an access to a `ty`, without the spare lanes.
    pub(super) fn live_mask(&self, dag: &mut Dag, mask: Option<Node>, ty: Ty, shape: Ty) -> Node {
        let live = expand::first_lanes(dag, ty, shape);
        let Some(mask) = mask else { return live };
        let mask = self.padded(dag, mask, shape);
        let mask = dag.resize(mask, dag.ty(live), Extend::Any);
        dag.and(mask, live)
    }
}
