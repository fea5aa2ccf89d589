//! The walk that legalises types, the choice of a step for each node, and phis.
//!
//! A node whose result is illegal is retired: it stays in the graph, with its parts in a side table, where its users find
//! them when their turn comes. Until the walk is over, a truth value or a mask may have either its early or its final form.

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use sieve_isa::Block;

use super::{Legaliser, Outcome, accesses, action, action_of, expand, is_comparison, refuse};
use crate::{Dag, Extend, Node, Nodes, Op, Sign, Ty, TypeAction};

#[derive(Clone, Copy)]
pub(super) struct RetiredPhi {
    phi: Node,
    parts: [Option<Node>; 2],
    /// Its users have been promised that its high bits are zeros.
    is_zero_extended: bool,
}

impl Legaliser {
    /// Leaves only types that fit a register.
    pub fn types(&mut self, dag: &mut Dag) {
        self.begin(dag);
        let first_new = dag.node_count();
        for index in 0..dag.function.layout.len() {
            let block = dag.function.layout[index];
            self.convert_phis(dag, block);
            self.walk(dag, block, None, None);
        }
        for index in 0..self.phis.len() {
            self.connect_phi(dag, self.phis[index]);
        }
        self.bury(dag);
        self.orphans.extend((first_new..dag.node_count()).map(Node::new));
        dag.remove_unused(&self.orphans);
    }

    /// Legalises the types of the nodes between `after` and `until`, both excluded.
    pub(super) fn walk(&mut self, dag: &mut Dag, block: Block, mut after: Option<Node>, until: Option<Node>) {
        while let Some(node) =
            after.map_or(dag.first(block), |after| dag.next(after)).filter(|&node| Some(node) != until)
        {
            if self.parts[node][0].is_some() || !needs_step(dag, node) {
                after = Some(node);
                continue;
            }
            dag.set_cursor(node);
            if dag.ty(node).is_scalable() && dag.ty(node).lane_bits() > 64 {
                return dag.refuse("a scalable vector with lanes wider than 64 bits");
            }
            let step = dag.target.lower_illegal(dag, node).map_or_else(|| self.step(dag, node), Outcome::Same);
            if !self.may_go_on(dag) {
                return;
            }
            match step {
                Outcome::Same(new) if new == node => after = Some(node),
                Outcome::Same(new) => {
                    debug_assert_eq!(dag.ty(new), dag.ty(node), "{:?} changed its type", dag.op(node));
                    self.orphans.extend_from_slice(dag.args(node));
                    dag.substitute(node, new);
                }
                Outcome::Converted(new) => self.retire(node, new, None),
                Outcome::Halves(low, high) => self.retire(node, low, Some(high)),
            }
        }
    }

    fn retire(&mut self, node: Node, first: Node, second: Option<Node>) {
        self.parts[node] = [first.into(), second.into()];
        self.retired.push(node);
    }

    /// Takes the retired nodes out of the graph.
    pub(super) fn bury(&mut self, dag: &mut Dag) {
        for node in self.retired.drain(..) {
            self.orphans.extend_from_slice(dag.args(node));
            dag.erase(node);
        }
    }

    fn step(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        let op = dag.op(node);
        match op {
            Op::Bitcast | Op::Reinterpret => return self.bitcast(dag, node),
            Op::Machine(_) | Op::Target(..) | Op::InlineAsm(..) | Op::AsmGoto(..) | Op::Proj(_) => {
                return Outcome::Same(refuse(
                    dag,
                    node,
                    "a value that fits no register of an intrinsic or an assembly statement",
                ));
            }
            _ if op.mem().is_some() => return self.access(dag, node),
            _ => {}
        }
        let (ty, chosen) = choose_action(dag, node);
        match chosen {
            TypeAction::MaskToLanes(_) => self.mask_to_lanes(dag, node),
            _ if matches!(op, Op::Shuffle(_)) => self.shuffle(dag, node),
            _ if matches!(op, Op::Concat | Op::ExtractSubvector(_) | Op::InsertSubvector(_)) => {
                self.subvector(dag, node)
            }
            TypeAction::Promote(to) => self.promote(dag, node, to),
            TypeAction::Split if ty.is_vector() => self.split_vector(dag, node),
            TypeAction::Split => self.split_int(dag, node),
            TypeAction::Widen(to) => self.widen(dag, node, to),
            TypeAction::Scalarise => self.scalarise(dag, node),
            TypeAction::Soften => self.soften(dag, node),
            TypeAction::Legal => Outcome::Same(node),
        }
    }

    /// What stands for a value whose action is neither `Legal` nor `Split`.
    pub(super) fn converted(&self, dag: &mut Dag, value: Node) -> Node {
        if let Some(part) = self.parts[value][0].expand() {
            return dag.resolve(part);
        }
        let ty = dag.ty(value);
        let to = converted_ty(dag, ty);
        match (dag.op(value), action(dag, ty)) {
            (Op::Undef, _) => dag.undef(to),
            (Op::Const(bits), _) if ty == Ty::I1 => dag.constant(to, bits & 1),
            (op @ (Op::Const(_) | Op::VScale(_)), _) => dag.node(op, to, &[]),
            (_, TypeAction::Promote(_)) => dag.resize(value, to, Extend::Any),
            (_, TypeAction::MaskToLanes(_)) => dag.resize(value, to, Extend::Sign),
            (_, TypeAction::Widen(_)) => expand::pad(dag, value, to),
            (_, TypeAction::Scalarise) => expand::lane(dag, value, 0),
            _ => dag.bitcast(value, to),
        }
    }

    /// The low and the high half of the bits of an integer, or of the lanes of a vector, whatever its action is.
    pub(super) fn halves(&self, dag: &mut Dag, value: Node) -> [Node; 2] {
        if let [Some(low), Some(high)] = self.parts[value].map(PackedOption::expand) {
            return [dag.resolve(low), dag.resolve(high)];
        }
        let half = dag.ty(value).half();
        let bits = half.lane_bits();
        match dag.op(value) {
            Op::Undef => [dag.undef(half); 2],
            Op::Const(number) => [dag.constant(half, number), dag.constant(half, number >> bits.min(63))],
            Op::VScale(factor) => {
                let low = dag.node(Op::VScale(factor), half, &[]);
                [low, dag.ashr_imm(low, (bits - 1).into())]
            }
            _ if half.is_vector() => [dag.part(value, half, 0), dag.part(value, half, 1)],
            _ => {
                let high = dag.lshr_imm(value, bits.into());
                [value, high].map(|part| dag.resize(part, half, Extend::Any))
            }
        }
    }

    fn convert_phis(&mut self, dag: &mut Dag, block: Block) {
        let (mut next, first) = (dag.first(block), self.phis.len());
        while let Some(phi) = next.filter(|&node| dag.op(node) == Op::Phi) {
            next = dag.next(phi);
            self.convert_phi(dag, block, phi);
        }
        let Some(any) = self.phis.get(first) else { return };
        dag.set_cursor_after(any.phi);
        // Known bits do not go round loops, so what `connect_phi` sees to is stated here.
        for index in first..self.phis.len() {
            let RetiredPhi { phi, is_zero_extended, .. } = self.phis[index];
            let promise = match action_of(dag, phi) {
                _ if is_zero_extended => Op::Extended(Sign::Unsigned, dag.ty(phi).lane_bits() as u16),
                TypeAction::MaskToLanes(_) => Op::Extended(Sign::Signed, 1),
                _ => continue,
            };
            let part = self.converted(dag, phi);
            self.parts[phi][0] = dag.unary(promise, part).into();
        }
    }

    fn convert_phi(&mut self, dag: &mut Dag, block: Block, phi: Node) {
        let ty = dag.ty(phi);
        let (part_ty, is_split) = match action(dag, ty) {
            TypeAction::Legal => return,
            TypeAction::Split => (ty.half(), true),
            TypeAction::MaskToLanes(usual) => (self.suggested_lanes(dag, dag.args(phi)).unwrap_or(usual), false),
            _ => (converted_ty(dag, ty), false),
        };
        dag.loc = dag.loc(phi);
        let (first, second) = (dag.phi(block, part_ty), is_split.then(|| dag.phi(block, part_ty)));
        self.retire(phi, first, second);
        let is_zero_extended = matches!(action(dag, ty), TypeAction::Promote(_)) && is_zero_extended_phi(dag, phi);
        self.phis.push(RetiredPhi { phi, parts: [Some(first), second], is_zero_extended });
        [first].into_iter().chain(second).for_each(|part| self.convert_phi(dag, block, part));
    }

    /// Gives the parts of a retired phi their operands, each computed at the end of its predecessor.
    fn connect_phi(&mut self, dag: &mut Dag, RetiredPhi { phi, parts, is_zero_extended }: RetiredPhi) {
        let (block, ty) = (dag.block(phi).expect("a phi has a block"), dag.ty(phi));
        let part_ty = parts[0].map_or(ty, |part| dag.ty(part));
        let mut lists = [Nodes::new(), Nodes::new()];
        for index in 0..dag.args(phi).len() {
            let (value, from) = (dag.arg(phi, index), dag.function.blocks[block].preds[index]);
            let end = dag.terminator(from);
            let after = dag.previous(end);
            dag.set_cursor(end);
            match action(dag, ty) {
                TypeAction::Split => {
                    lists.iter_mut().zip(self.halves(dag, value)).for_each(|(list, half)| list.push(half))
                }
                TypeAction::MaskToLanes(_) => lists[0].push(self.mask_as(dag, value, part_ty)),
                _ if is_zero_extended => lists[0].push(self.extended(dag, value, part_ty, Extend::Zero)),
                _ => lists[0].push(self.converted(dag, value)),
            }
            self.walk(dag, from, after, Some(end));
        }
        for (part, list) in parts.into_iter().flatten().zip(&mut lists) {
            list.iter_mut().for_each(|value| *value = dag.resolve(*value));
            dag.set_args(part, list);
        }
    }

    fn scalarise(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        let ty = dag.ty(node);
        match dag.op(node) {
            Op::BuildVector | Op::Splat | Op::Step => Outcome::Converted(expand::fit(dag, dag.arg(node, 0), ty.lane())),
            Op::InsertLane => Outcome::Converted(expand::fit(dag, dag.arg(node, 1), ty.lane())),
            Op::ExtractLane | Op::Reduce(_) => {
                let lane = self.converted(dag, dag.arg(node, 0));
                Outcome::Same(expand::fit(dag, lane, ty))
            }
            _ => Outcome::Same(expand::by_lanes(dag, node)),
        }
    }

    /// Floats move as integers. Their arithmetic becomes calls, whose conventions take them apart with bitcasts.
    fn soften(&mut self, dag: &mut Dag, node: Node) -> Outcome {
        use Op::*;
        let (op, ty) = (dag.op(node), dag.ty(node));
        if !matches!(
            op,
            Select
                | Freeze
                | Splat
                | BuildVector
                | ExtractLane
                | InsertLane
                | Reverse
                | Splice(_)
                | Interleave(_)
                | Deinterleave(_)
        ) {
            return Outcome::Same(expand::surely(dag, node));
        }
        let args: Nodes = dag.arg_list(node).iter().map(|&arg| self.as_integer(dag, arg)).collect();
        let bits = super::remake(dag, node, ty.as_int(), &args);
        self.deliver_bits(dag, node, bits)
    }

    /// The bits of any value, lane by lane.
    pub(super) fn as_integer(&self, dag: &mut Dag, value: Node) -> Node {
        match action_of(dag, value) {
            TypeAction::Soften => self.converted(dag, value),
            _ => dag.bitcast(value, dag.ty(value).as_int()),
        }
    }

    /// The step for a node whose bits have been computed as integers.
    pub(super) fn deliver_bits(&self, dag: &mut Dag, node: Node, bits: Node) -> Outcome {
        match action_of(dag, node) {
            TypeAction::Soften => Outcome::Converted(bits),
            _ => Outcome::Same(dag.bitcast(bits, dag.ty(node))),
        }
    }
}

fn converted_ty(dag: &Dag, ty: Ty) -> Ty {
    match action(dag, ty) {
        TypeAction::Promote(to) | TypeAction::Widen(to) | TypeAction::MaskToLanes(to) => to,
        TypeAction::Scalarise => ty.lane(),
        TypeAction::Soften => ty.as_int(),
        TypeAction::Legal | TypeAction::Split => ty,
    }
}

/// Whether a narrow phi is kept zero-extended: always for truth values, and otherwise if that costs nothing.
fn is_zero_extended_phi(dag: &Dag, phi: Node) -> bool {
    let is_free = |&value: &Node| match dag.op(value) {
        Op::Load(mem) => mem.extend != Extend::Sign,
        op => matches!(op, Op::Const(_) | Op::Undef | Op::Ext(Extend::Zero)) || value == phi,
    };
    let ty = dag.ty(phi);
    let is_final = !ty.is_vector() && dag.is_legal_type(converted_ty(dag, ty));
    is_final && (ty == Ty::I1 || dag.args(phi).iter().all(is_free))
}

/// Whether the operand may keep an illegal type, being only a number that the node mentions.
fn is_exempt(dag: &Dag, user: Op, operand: Node) -> bool {
    matches!(user, Op::Splat | Op::BuildVector | Op::Machine(_) | Op::Target(..) | Op::InlineAsm(..) | Op::AsmGoto(..))
        && matches!(dag.op(operand), Op::Const(_) | Op::Undef)
}

#[inline]
fn needs_step(dag: &Dag, node: Node) -> bool {
    let (op, ty) = (dag.op(node), dag.ty(node));
    let is_illegal = |operand: Node| dag.ty(operand) != ty && action_of(dag, operand) != TypeAction::Legal;
    action(dag, ty) != TypeAction::Legal
        || dag.args(node).iter().any(|&operand| is_illegal(operand) && !is_exempt(dag, op, operand))
        || match op {
            Op::Load(mem) | Op::Store(mem) => accesses::is_odd(dag, mem.ty),
            Op::Shuffle(_) => dag.operand_ty(node) != ty,
            _ => false,
        }
}

/// Which of the node's illegal types to deal with first, and how.
pub(super) fn choose_action(dag: &Dag, node: Node) -> (Ty, TypeAction) {
    let (op, result) = (dag.op(node), dag.ty(node));
    let urgency = |ty: Ty, action: TypeAction, is_result: bool| match action {
        TypeAction::Legal => 0,
        TypeAction::MaskToLanes(_) => 7,
        TypeAction::Widen(_) if !ty.min_lanes().is_power_of_two() || ty.min_lanes() == 1 => 6,
        // A narrow scalar result takes any wider lane, so it does not wait for its operand.
        TypeAction::Promote(_) if is_result && !ty.is_vector() => 5,
        TypeAction::Promote(_) if ty.is_vector() && !is_result && op.is_lanewise() && op != Op::Select => 4,
        _ if is_result && is_comparison(op) => 1,
        _ if is_result && (ty.is_vector() || !dag.operand_ty(node).is_vector()) => 3,
        _ if is_result => 1,
        _ => 2,
    };
    let mut best = (result, action(dag, result));
    let mut most = urgency(best.0, best.1, true);
    for &operand in dag.args(node).iter().filter(|&&operand| dag.ty(operand) != result && !is_exempt(dag, op, operand))
    {
        let (ty, action) = (dag.ty(operand), action_of(dag, operand));
        if urgency(ty, action, false) > most {
            (best, most) = ((ty, action), urgency(ty, action, false));
        }
    }
    best
}
