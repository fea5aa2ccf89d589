//! Bitcasts between types of which at least one is illegal. The result has the operand's bytes in memory order.

use super::{Legaliser, Outcome, action, expand};
use crate::{Cond, Dag, Extend, Node, Nodes, Op, Reduction, Ty, TypeAction};

impl Legaliser {
    pub(super) fn bitcast(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        use TypeAction::*;
        let (ty, value) = (dag.ty(node), dag.arg(node, 0));
        let from = dag.ty(value);
        let can_halve = |ty: Ty| if ty.is_vector() { ty.min_lanes().is_multiple_of(2) } else { ty.is_int() };
        Outcome::Same(match (action(dag, ty), action(dag, from)) {
            (_, Soften | Scalarise) => {
                let bits = self.converted(dag, value);
                dag.bitcast(bits, ty)
            }
            (Soften, _) => return Outcome::Converted(dag.bitcast(value, ty.as_int())),
            (Scalarise, _) => return Outcome::Converted(dag.bitcast(value, ty.lane())),
            (Widen(to), Widen(wide)) if to.size() == wide.size() && !ty.is_mask() && !from.is_mask() => {
                let wide = self.converted(dag, value);
                return Outcome::Converted(dag.bitcast(wide, to));
            }
            (Split, _) | (_, Split) if can_halve(ty) && can_halve(from) && !is_one_register(dag, ty, from) => {
                return self.bitcast_halves(dag, node);
            }
            (Promote(to), Legal) if let Some(view) = float_view(dag, from, to) => {
                let view = dag.reinterpret(value, view);
                return Outcome::Converted(dag.bitcast(view, to));
            }
            (Legal, Promote(to)) if let Some(view) = float_view(dag, ty, to) => {
                let wide = self.converted(dag, value);
                let view = dag.bitcast(wide, view);
                dag.reinterpret(view, ty)
            }
            _ if ty.is_scalable() => expand::bitcast_through_stack(dag, value, ty),
            _ if (ty.is_mask() || from.is_mask())
                && can_halve(ty)
                && can_halve(from)
                && ty.min_bits() > 8
                && ty.min_bits().is_power_of_two() =>
            {
                return self.bitcast_halves(dag, node);
            }
            _ => through_register(dag, value, ty).unwrap_or_else(|| by_pieces(dag, value, ty)),
        })
    }

    fn bitcast_halves(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        let ty = dag.ty(node);
        let mut halves = self.words(dag, dag.arg(node, 0)).map(|word| dag.bitcast(word, ty.half()));
        if ty.is_vector() {
            return self.deliver_halves(dag, node, halves);
        }
        if dag.is_big_endian {
            halves.reverse();
        }
        if action(dag, ty) == TypeAction::Split {
            Outcome::Halves(halves[0], halves[1])
        } else {
            Outcome::Same(join_bits(dag, &halves, ty))
        }
    }
}

/// Whether one side is a split integer, and the other a register whose lanes can be moved to and from its halves.
fn is_one_register(dag: &Dag, ty: Ty, from: Ty) -> bool {
    let (scalar, vector) = if ty.is_vector() { (from, ty) } else { (ty, from) };
    !scalar.is_vector() && !vector.is_mask() && dag.is_legal_type(vector) && word_vector(dag, scalar).is_some()
}

/// The legal vector of the registers that an integer is split into.
fn word_vector(dag: &Dag, integer: Ty) -> Option<Ty> {
    let word = dag.legal_ty(integer);
    let vector = word.by(integer.lane_bits() / word.lane_bits());
    (action(dag, integer) == TypeAction::Split && dag.is_legal_type(vector)).then_some(vector)
}

/// The legal float type with the lanes of `promoted`, in whose low bits a register holds the lanes of `float`.
fn float_view(dag: &Dag, float: Ty, promoted: Ty) -> Option<Ty> {
    let view = promoted.with_lane(Ty::float(promoted.lane_bits()));
    let is_in_place = float.is_float() && !float.is_fixed_vector() && float.as_mask() == promoted.as_mask();
    (is_in_place && dag.is_legal_type(view)).then_some(view)
}

/// Pads the value to fill a vector register, and casts that.
fn through_register(dag: &mut Dag, value: Node, ty: Ty) -> Option<Node> {
    let from = dag.ty(value);
    if let Some(words) =
        [ty, from].into_iter().filter(|ty| ty.is_scalar_int()).find_map(|integer| word_vector(dag, integer))
    {
        let other = if from.is_scalar_int() { ty } else { from };
        let vector = (dag.is_legal_type(other) && !other.is_mask()).then_some(words)?;
        let cast = if from.is_scalar_int() { by_pieces(dag, value, vector) } else { dag.bitcast(value, vector) };
        return Some(if from.is_scalar_int() { dag.bitcast(cast, ty) } else { by_pieces(dag, cast, ty) });
    }
    let filling = |ty: Ty, bits: u32| {
        (bits.is_multiple_of(ty.lane_bits()) && !ty.is_mask()).then(|| ty.by(bits / ty.lane_bits()))
    };
    let sizes = [64, 128].into_iter().filter(|&bits| bits > ty.min_bits() && (ty.is_vector() || from.is_vector()));
    let mut pairs = sizes.filter_map(|bits| filling(from, bits).zip(filling(ty, bits)));
    let (source, result) = pairs.find(|&(source, result)| dag.is_legal_type(source) && dag.is_legal_type(result))?;
    let padded = if from.is_vector() {
        expand::pad(dag, value, source)
    } else {
        let nothing = dag.undef(source);
        dag.insert_lane(nothing, value, 0)
    };
    let cast = dag.bitcast(padded, result);
    Some(if ty.is_vector() { dag.part(cast, ty, 0) } else { expand::lane(dag, cast, 0) })
}

/// An integer from its pieces, least significant first.
fn join_bits(dag: &mut Dag, pieces: &[Node], ty: Ty) -> Node {
    let mut whole = dag.constant(ty, 0);
    for (place, &piece) in (0..).step_by(dag.ty(pieces[0]).lane_bits() as usize).zip(pieces) {
        let wide = dag.resize(piece, ty, Extend::Zero);
        let shifted = dag.shl_imm(wide, place);
        whole = dag.node_with(Op::Or, ty, &[whole, shifted], crate::Flags::DISJOINT);
    }
    whole
}

/// The bit that each lane of a mask has in the integer that it is cast to.
fn lane_weights(dag: &mut Dag, mask: Ty) -> Option<Node> {
    let count = mask.min_lanes();
    let ty = dag.legal_ty(mask);
    let weights =
        if ty.is_mask() { mask.with_int_lanes(128 / count.next_power_of_two().max(4)) } else { mask.with_lane(ty) };
    (mask.is_mask() && ty.is_vector() && (2..=weights.lane_bits()).contains(&count)).then(|| {
        let bits: Vec<i64> = (0..count).map(|lane| 1 << dag.significance(lane, count)).collect();
        dag.constant_vector(weights, &bits)
    })
}

/// A cast of a fixed size that goes through one integer, a lane at a time unless it is a mask.
pub(super) fn by_pieces(dag: &mut Dag, value: Node, ty: Ty) -> Node {
    let from = dag.ty(value);
    let integer = Ty::int(ty.min_bits());
    if !ty.is_vector() && !from.is_vector() {
        return expand::bitcast_through_stack(dag, value, ty);
    }
    if ty != integer && from != integer {
        let bits = if from.is_vector() { by_pieces(dag, value, integer) } else { dag.bitcast(value, integer) };
        return if ty.is_vector() { by_pieces(dag, bits, ty) } else { dag.bitcast(bits, ty) };
    }
    let vector = if ty == integer { from } else { ty };
    let count = vector.min_lanes();
    match (lane_weights(dag, vector), ty == integer) {
        (Some(weights), true) => {
            let zero = dag.constant(dag.ty(weights), 0);
            let bits = dag.select(value, weights, zero);
            let sum = dag.node(Op::Reduce(Reduction::Add), dag.ty(weights).lane(), &[bits]);
            dag.resize(sum, ty, Extend::Any)
        }
        (Some(weights), false) => {
            let bits = dag.resize(value, dag.ty(weights).lane(), Extend::Any);
            let copies = dag.splat(dag.ty(weights), bits);
            let own = dag.and(copies, weights);
            dag.cmp_imm(Cond::Ne, own, 0)
        }
        (None, true) => {
            let pieces = (0..count).map(|nth| {
                let lane = expand::lane(dag, value, dag.significance(nth, count));
                dag.bitcast(lane, from.lane().as_int())
            });
            let pieces: Nodes = pieces.collect();
            join_bits(dag, &pieces, ty)
        }
        (None, false) => {
            let lanes = (0..count).map(|nth| {
                let shifted = dag.lshr_imm(value, (dag.significance(nth, count) * ty.lane_bits()).into());
                let bits = dag.resize(shifted, ty.lane().as_int(), Extend::Any);
                dag.bitcast(bits, ty.lane())
            });
            let lanes: Nodes = lanes.collect();
            dag.node(Op::BuildVector, ty, &lanes)
        }
    }
}
