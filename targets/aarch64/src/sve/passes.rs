//! Rewrites that wait until the combiner is done, since they would hide shapes from it or it would undo them.

use sieve_dag::{Cond, Dag, Node, Nodes, Op, Sign, Ty};
use sieve_ir::Size;
use sieve_isa::Block;

use super::{ALL, Own, Test, all_lanes, container_bits, test, weave::weave};
use crate::{Subtarget, feature, op};

/// How many additions of an address are looked through.
const TERMS: usize = 8;
/// The predicates that can govern an instruction.
const GOVERNING_REGISTERS: usize = 8;
/// How many phis are searched for the counter of a loop.
const PHI_LIMIT: usize = 32;

/// Visits each node that gives or accesses a scalable vector. A visit may only remove nodes that come earlier.
fn for_each_scalable(dag: &mut Dag, block: Block, mut visit: impl FnMut(&mut Dag, Node)) {
    let mut next = dag.first(block);
    while let Some(node) = next {
        next = dag.next(node);
        if dag.ty(node).is_scalable() || dag.op(node).mem().is_some_and(|mem| mem.ty.is_scalable()) {
            dag.set_cursor(node);
            visit(dag, node);
        }
    }
}

pub fn prepare(t: &Subtarget, dag: &mut Dag) {
    for index in 0..if t.has(feature::SVE2) && !dag.is_big_endian { dag.function.layout.len() } else { 0 } {
        for_each_scalable(dag, dag.function.layout[index], |dag, node| {
            if let Some(woven) = (dag.op(node) == Op::Trunc).then(|| weave(dag, node)).flatten() {
                dag.replace(node, woven);
            }
        });
    }
}

pub fn finish(_: &Subtarget, dag: &mut Dag) {
    for index in 0..if dag.goal().optimises() { dag.function.layout.len() } else { 0 } {
        let (block, mut masks, mut counter) = (dag.function.layout[index], 0, None);
        for_each_scalable(dag, block, |dag, node| {
            masks += usize::from(dag.ty(node).is_mask());
            match dag.op(node).address_index() {
                Some(index) => move_vectors_outwards(dag, node, index),
                None if matches!(dag.op(node), Op::LanesBelow(_)) => counter = counter.or(Some(node)),
                None => {}
            }
        });
        if let Some(mask) = counter {
            branch_on_mask(dag, mask);
        }
        if masks > 0 && dag.control.loop_of(block).is_some_and(|id| dag.control.header(id) == block) {
            for phi in dag.phis(block).filter(|&phi| dag.ty(phi).is_mask()).collect::<Nodes>() {
                count_each_part(dag, phi);
            }
        }
        if masks > GOVERNING_REGISTERS {
            sink_masks(dag, block);
        }
    }
}

/// Gathers the multiples of `vscale` in an address into its last term, which the access can then hold.
fn move_vectors_outwards(dag: &mut Dag, access: Node, index: usize) {
    let address = dag.arg(access, index);
    let (mut base, mut offset, mut terms) = (address, Size::ZERO, 0);
    while let Some([a, b]) = dag.as_add(base).filter(|_| terms < TERMS) {
        let (rest, term) = if matches!(dag.op(a), Op::VScale(_)) { (b, a) } else { (a, b) };
        match dag.op(term) {
            Op::VScale(bytes) => offset.scalable = offset.scalable.wrapping_add(bytes),
            Op::Const(bytes) => offset.fixed = offset.fixed.wrapping_add(bytes),
            _ => break,
        }
        (base, terms) = (rest, terms + 1);
    }
    // Where `vscale` is known, the multiples are constants already.
    if terms > 1 && (offset.scalable != 0 || dag.vscale.exact().is_some()) {
        let (base, vectors) = (dag.add_imm(base, offset.fixed), dag.size(dag.pointer, Size::scalable(offset.scalable)));
        let address = dag.add(base, vectors);
        dag.set_arg(access, index, address);
    }
}

/// A loop that starts with `whilelt i, n` and ends with `next < n` makes the next mask at its end, and tests that.
fn branch_on_mask(dag: &mut Dag, mask: Node) -> Option<()> {
    let (Op::LanesBelow(sign), [counter, limit], header) = (dag.op(mask), dag.operands(mask), dag.block(mask)?) else {
        return None;
    };
    let id = dag.control.loop_of(header).filter(|&id| dag.control.header(id) == header && dag.is_outside(id, limit))?;
    let (latch, preheader) = (dag.latch(id)?, dag.control.preheader(id));
    let is_own_phi = dag.op(counter) == Op::Phi && dag.block(counter) == Some(header);
    let &[start, next] = dag.args(counter) else { return None };
    // The latch may be a block of its own, on the edge.
    let from = match dag.function.blocks[latch].preds[..] {
        [only] if dag.op(dag.terminator(latch)) == Op::Jump => only,
        _ => latch,
    };
    let branch = Some(dag.terminator(from))
        .filter(|&it| is_own_phi && dag.op(it) == Op::Branch && dag.function.blocks[header].preds[0] == preheader)?;
    let (cond, left, right) = dag.as_cmp(dag.arg(branch, 0))?;
    let cond = [(cond, [left, right]), (cond.swapped(), [right, left])].into_iter().find(|it| it.1 == [next, limit])?.0;
    let less = Cond::less(sign);
    (cond == less || cond == less.inverse()).then_some(())?;
    let (ty, truth) = (dag.ty(mask), dag.operand_ty(branch));
    let first = dag.at(dag.terminator(preheader), |dag| dag.like(mask, ty, &[start, limit]));
    dag.set_cursor(branch);
    let (following, all) = (dag.like(mask, ty, &[next, limit]), all_lanes(dag, ty));
    let mut condition = test(dag, Test::First, all, following, truth);
    if cond != less {
        condition = dag.cmp_imm(Cond::Eq, dag.arg(condition, 0), 0);
    }
    dag.set_arg(branch, 0, condition);
    let phi = dag.phi(header, ty);
    dag.set_args(phi, &[first, following]);
    dag.replace(mask, phi);
    Some(())
}

/// Moves each comparison and the logic on it down to its only user, so that few predicates are live at once.
fn sink_masks(dag: &mut Dag, block: Block) {
    let mut previous = dag.last(block);
    while let Some(node) = previous {
        previous = dag.previous(node);
        let is_cheap = matches!(dag.op(node), Op::Cmp(_) | Op::FCmp(_) | Op::And) && !dag.is_pinned(node);
        if !is_cheap || !dag.ty(node).is_mask() || !dag.has_one_use(node) {
            continue;
        }
        // An operand that dies here would live on instead.
        let frees_register = |&arg: &Node| {
            !dag.ty(arg).is_mask() && dag.has_one_use(arg) && dag.block(arg) == Some(block) && dag.op(arg) != Op::Splat
        };
        let user = dag.only_user(node).filter(|&user| dag.block(user) == Some(block) && dag.op(user) != Op::Phi);
        if let Some(user) = user.filter(|_| !dag.args(node).iter().any(frees_register)) {
            dag.set_cursor(user);
            dag.move_to_cursor(node);
        }
    }
}

/// The two halves of a mask, if nothing else uses it.
fn halves(dag: &Dag, mask: Node) -> Option<[Node; 2]> {
    let half = dag.ty(mask).half();
    let mask = dag.only_user(mask).filter(|&user| dag.op(user) == Op::Freeze).unwrap_or(mask);
    let part =
        |start| dag.users(mask).find(|&user| dag.op(user) == Op::ExtractSubvector(start) && dag.ty(user) == half);
    (dag.use_count(mask) == 2).then(|| Some([part(0)?, part(half.min_lanes())?]))?
}

/// A loop that needs only the parts of its mask makes each with a `whilelo` of its own, against a limit that is lower by
/// the lanes before it. That takes `n` instructions for `n` parts, and unpacking takes `2n - 1`.
fn count_each_part(dag: &mut Dag, phi: Node) -> Option<()> {
    let (header, &[first, next]) = (dag.block(phi)?, dag.args(phi)) else { return None };
    let op = Op::LanesBelow(Sign::Unsigned);
    let [start, limit] = dag.as_single(first, op)?;
    let [following, _] = dag.as_op(next, op).filter(|&[_, it]| it == limit && dag.use_count(next) == 2)?;
    let counter =
        dag.phis(header).take(PHI_LIMIT).find(|&it| dag.args(it) == [start, following] && dag.ty(it) == Ty::I64)?;
    let is_first_test =
        |&user: &Node| Own::of(dag.op(user)) == Some(Own::Test(Test::First)) && dag.is_all_ones(dag.arg(user, 0));
    let (test, mut parts) = (dag.users(next).find(is_first_test)?, Nodes::from_slice(&halves(dag, phi)?));
    while let Some(smaller) = parts.iter().map(|&it| halves(dag, it)).collect::<Option<Vec<_>>>() {
        parts = smaller.into_iter().flatten().collect();
    }
    parts.iter().all(|&it| dag.block(it) == Some(header)).then_some(())?;
    let (ty, entry) = (dag.ty(parts[0]), dag.terminator(dag.function.blocks[header].preds[0]));
    let masks = [first, next].map(|old| dag.at(old, |dag| dag.like(old, ty, &dag.arg_list(old))));
    let (all, narrow) = (dag.at(test, |dag| all_lanes(dag, ty)), dag.phi(header, ty));
    dag.set_args(narrow, &masks);
    dag.set_args(test, &[all, masks[1]]);
    for (nth, &part) in (0..).zip(&parts).skip(1) {
        let lower = dag.at(entry, |dag| {
            let args = [limit, dag.index(ALL), dag.index(nth)];
            dag.machine(op::UQDEC_X.of(container_bits(ty)), Ty::I64, &args)
        });
        let mask = dag.at(part, |dag| dag.node(op, ty, &[counter, lower]));
        dag.replace(part, mask);
    }
    dag.replace(parts[0], narrow);
    Some(())
}
