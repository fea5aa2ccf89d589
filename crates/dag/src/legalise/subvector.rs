//! Concatenation, and the insertion and extraction of subvectors.
//!
//! Every other step on vectors uses these three to join operands whose actions differ, so they must make progress on
//! any combination: by taking apart what is already in parts, and otherwise with a shuffle or through the stack.

use super::{Legaliser, Outcome, action, action_of, expand, shuffle};
use crate::{ANY_LANE, Dag, Extend, Flags, Half, Node, Nodes, Op, Ty, TypeAction};

impl Legaliser {
    pub(super) fn subvector(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        let (op, ty, args) = (dag.op(node), dag.ty(node), dag.arg_list(node));
        if [node, args[0], args[args.len() - 1]].iter().any(|&value| action_of(dag, value) == TypeAction::Soften) {
            let args: Nodes = args.iter().map(|&arg| self.as_integer(dag, arg)).collect();
            let bits = dag.node(op, ty.as_int(), &args);
            return self.deliver_bits(dag, node, bits);
        }
        let step = match op {
            Op::ExtractSubvector(start) => self.extract(dag, node, start),
            Op::InsertSubvector(start) => self.insert(dag, node, start),
            _ => self.concat(dag, node),
        };
        step.unwrap_or_else(|| Outcome::Same(expand::by_lanes(dag, node)))
    }

    fn concat(&mut self, dag: &mut Dag, node: Node) -> Option<Outcome> {
        let (ty, part, args) = (dag.ty(node), dag.operand_ty(node), dag.arg_list(node));
        Some(match (action(dag, ty), action(dag, part)) {
            (TypeAction::Split, _) if args.len() % 2 == 0 => {
                let (low, high) = args.split_at(args.len() / 2);
                Outcome::Halves(dag.concat(low), dag.concat(high))
            }
            (_, TypeAction::Scalarise) => return None,
            (TypeAction::Widen(_) | TypeAction::Split, _) | (_, TypeAction::Widen(_) | TypeAction::Split) => {
                let places = (0..).step_by(part.min_lanes() as usize).zip(args);
                Outcome::Same(places.fold(dag.undef(ty), |whole, (start, part)| insert(dag, whole, part, start)))
            }
            (TypeAction::Promote(to), _) | (_, TypeAction::Promote(to)) => {
                // Without vectors of the wider lanes, truncating the whole would lead back here.
                dag.legal_ty(to).is_vector().then_some(())?;
                let parts: Nodes =
                    args.iter().map(|&arg| self.extended(dag, arg, part.with_lane(to), Extend::Any)).collect();
                let wide = dag.concat(&parts);
                if action(dag, dag.ty(wide)) == TypeAction::Split && !can_narrow(dag, to) {
                    return None;
                }
                self.deliver(dag, node, wide)
            }
            _ => return None,
        })
    }

    fn extract(&mut self, dag: &mut Dag, node: Node, start: u32) -> Option<Outcome> {
        let (ty, source) = (dag.ty(node), dag.arg(node, 0));
        let (from, count) = (dag.ty(source), ty.min_lanes());
        let wide = match (action(dag, ty), action(dag, from)) {
            (_, TypeAction::Split) if let Some((which, start)) = within_half(from, ty, start) => {
                let half = self.halves(dag, source)[which];
                return Some(Outcome::Same(extract(dag, half, ty, start)));
            }
            (_, TypeAction::Widen(_)) => {
                let wide = self.converted(dag, source);
                return Some(Outcome::Same(extract(dag, wide, ty, start)));
            }
            (TypeAction::Scalarise, _) | (_, TypeAction::Scalarise) => return None,
            (TypeAction::Split, _) => {
                let [low, high] = [start, start + count / 2].map(|start| extract(dag, source, ty.half(), start));
                return Some(Outcome::Halves(low, high));
            }
            (TypeAction::Widen(to), _)
                if start.is_multiple_of(to.min_lanes())
                    && holds(from, to, start)
                    && (start == 0 || to.is_scalable() == ty.is_scalable()) =>
            {
                return Some(Outcome::Converted(extract(dag, source, to, start)));
            }
            (TypeAction::Widen(to), _) if to.is_scalable() && !ty.is_scalable() && count % 2 == 0 => {
                let halves = [start, start + count / 2].map(|start| extract(dag, source, ty.half(), start));
                return Some(Outcome::Same(dag.concat(&halves)));
            }
            (_, TypeAction::Promote(to)) => {
                let source = self.converted(dag, source);
                extract(dag, source, ty.with_lane(to), start)
            }
            (TypeAction::Promote(_), TypeAction::Legal) if let Some((which, start)) = within_half(from, ty, start) => {
                let doubled = from.half().with_int_lanes(2 * from.lane_bits());
                let op = Op::ExtendHalf(Extend::Any, [Half::Low, Half::High][which]);
                (dag.is_legal_type(doubled) && dag.target.supports(op, doubled, from)).then_some(())?;
                let half = dag.node(op, doubled, &[source]);
                extract(dag, half, ty.with_lane(doubled), start)
            }
            (TypeAction::Widen(to), _) if !from.is_scalable() && !to.is_scalable() => {
                let lanes = (0..to.min_lanes()).map(|lane| if lane < count { (start + lane) as i32 } else { ANY_LANE });
                let nothing = dag.undef(from);
                return Some(Outcome::Converted(dag.shuffle(source, nothing, &lanes.collect::<shuffle::Lanes>())));
            }
            _ => return None,
        };
        Some(self.deliver(dag, node, wide))
    }

    fn insert(&mut self, dag: &mut Dag, node: Node, start: u32) -> Option<Outcome> {
        let (ty, [vector, part]) = (dag.ty(node), dag.operands(node));
        let (inner, is_padding) = (dag.ty(part), start == 0 && dag.is_undef(vector));
        let is_alike = ty.is_scalable() == inner.is_scalable();
        Some(Outcome::Same(match (action(dag, ty), action(dag, inner)) {
            (_, TypeAction::Widen(to)) if is_padding && holds(ty, to, 0) => {
                let wide = self.converted(dag, part);
                insert(dag, vector, wide, 0)
            }
            (TypeAction::Widen(_), _) => {
                let wide = self.converted(dag, vector);
                return Some(Outcome::Converted(insert(dag, wide, part, start)));
            }
            (TypeAction::Split, _) if let Some((which, start)) = within_half(ty, inner, start) => {
                let mut halves = self.halves(dag, vector);
                halves[which] = insert(dag, halves[which], part, start);
                return Some(Outcome::Halves(halves[0], halves[1]));
            }
            (_, TypeAction::Scalarise) => {
                let lane = self.converted(dag, part);
                dag.insert_lane(vector, lane, start)
            }
            (_, TypeAction::Split) => {
                let [low, high] = self.halves(dag, part);
                let vector = insert(dag, vector, low, start);
                insert(dag, vector, high, start + inner.min_lanes() / 2)
            }
            (TypeAction::Promote(to), _) => {
                let (vector, part) =
                    (self.converted(dag, vector), self.extended(dag, part, inner.with_lane(to), Extend::Any));
                return Some(Outcome::Converted(insert(dag, vector, part, start)));
            }
            (TypeAction::Legal, TypeAction::Promote(_))
                if is_alike && start.is_multiple_of(inner.min_lanes()) && (is_padding || ty.is_scalable()) =>
            {
                expand::insert_by_concat(dag, vector, part, start)
            }
            _ if is_padding => return None,
            _ if !ty.is_scalable() => {
                let padded = expand::pad(dag, part, ty);
                shuffle::blend(dag, vector, padded, start, inner.min_lanes())
            }
            _ if start == 0 => {
                let (padded, live) = (expand::pad(dag, part, ty), expand::first_lanes(dag, inner, ty));
                super::make(dag, Op::Select, ty, &[live, padded, vector], Flags::empty())
            }
            _ => return None,
        }))
    }
}

fn extract(dag: &mut Dag, source: Node, ty: Ty, start: u32) -> Node {
    dag.node(Op::ExtractSubvector(start), ty, &[source])
}

fn insert(dag: &mut Dag, vector: Node, part: Node, start: u32) -> Node {
    dag.node(Op::InsertSubvector(start), dag.ty(vector), &[vector, part])
}

/// Whether `whole` is sure to have room for `part` at this lane.
fn holds(whole: Ty, part: Ty, start: u32) -> bool {
    (whole.is_scalable() || !part.is_scalable()) && start + part.min_lanes() <= whole.min_lanes()
}

/// Which half of `whole` is sure to hold all of a `part` that starts at this lane, and where in it.
fn within_half(whole: Ty, part: Ty, start: u32) -> Option<(usize, u32)> {
    let half = whole.half();
    if holds(half, part, start) {
        return Some((0, start));
    }
    let start = start.checked_sub(half.min_lanes())?;
    (whole.is_scalable() == part.is_scalable() && holds(half, part, start)).then_some((1, start))
}

/// Whether two vectors of this type can be packed into one register.
fn can_narrow(dag: &Dag, ty: Ty) -> bool {
    let source = dag.legal_ty(ty);
    let result = source.with_lanes(2 * source.min_lanes()).with_int_lanes(source.lane_bits() / 2);
    dag.is_legal_type(result) && dag.target.supports(Op::Narrow, result, source)
}
