//! Low-overhead loops and tail predication.
//!
//! An innermost loop first gets a count that runs down to its end, as ordinary code: `subs lr, #step; bhi`, with every
//! mask still spelled out. Only when registers are allocated and blocks laid out does it become `le` or `letp`, so a
//! loop that cannot be converted needs no undoing.
//!
//! | Step | When | What |
//! |---|---|---|
//! | [`count_down`] | On the DAG, before strength reduction | Counts iterations, or the elements that a tail mask has left |
//! | [`release_counts`] | On the legal DAG | Lets go of `lr` in loops that turned out to need calls |
//! | [`pin_counts`] | Before allocation | Joins each count's comparison and subtraction, in `lr` |
//! | [`finish_loops`] | After layout | Converts, with the proof in [`tail`] |

mod convert;
mod strides;
mod tail;
mod trips;

use sieve_dag::{Cond, Dag, Node, Op, Sign, Ty};
use sieve_ir::cfg::Loop;
use sieve_isa::{Operand, Traits};
use sieve_machine::{Function, Goal, RemarkKind};
use smallvec::SmallVec;

pub use self::convert::finish_loops;
pub use self::strides::carry_offsets;
use self::trips::{Induction, Trips, Zero, as_induction, has_one_exit, holds_on_entry, is_non_zero, trips};
use super::nodes::{COUNT_DOWN, COUNT_START};
use crate::registers::LR;
use crate::{class, op};

const PASS: &str = "low-overhead-loops";
/// A loop of more nodes is unlikely to be within the reach of `le`, and gains little.
const SIZE_LIMIT: usize = 400;

fn nodes<'a>(dag: &'a Dag, id: Loop) -> impl Iterator<Item = Node> + 'a {
    dag.loop_blocks(id).iter().flat_map(|&block| dag.nodes_in(block))
}

pub fn innermost_loops(dag: &Dag) -> Vec<Loop> {
    let headers = dag.function.layout.iter().filter(|block| dag.control.loops.is_header(block.as_u32()));
    let is_innermost = |&id: &Loop| dag.loop_blocks(id).iter().all(|&block| dag.control.loop_of(block) == Some(id));
    headers.filter_map(|&header| dag.control.loop_of(header)).filter(is_innermost).collect()
}

fn has_calls(dag: &Dag, id: Loop) -> bool {
    nodes(dag, id).any(|node| {
        matches!(
            dag.op(node),
            Op::Call(_) | Op::Invoke(_) | Op::ThreadLocal(_) | Op::Math(_) | Op::InlineAsm(..) | Op::AsmGoto(..)
        )
    })
}

/// Gives the loop a count, if its trips can be counted. Gives its tail mask, if that is what it counts.
pub fn count_down(dag: &mut Dag, id: Loop) -> Option<Node> {
    nodes(dag, id).nth(SIZE_LIMIT).is_none().then_some(())?;
    let masks: SmallVec<[Node; 2]> =
        nodes(dag, id).filter(|&node| dag.op(node) == Op::LanesBelow(Sign::Unsigned)).collect();
    let has_calls = has_calls(dag, id);
    if masks.is_empty() && (has_calls || dag.goal() == Goal::MinSize) {
        return None;
    }
    let miss = |dag: &mut Dag, reason: &str| {
        if let Some(&mask) = masks.first() {
            let loc = dag.loc(mask);
            dag.context.monitor.remark(RemarkKind::Missed, PASS, loc, || format!("not tail-predicated: {reason}"));
        }
    };
    let entry = dag.terminator(dag.control.preheader(id));
    dag.set_cursor(entry);
    let Some(trips) = trips(dag, id) else {
        miss(dag, "the number of iterations is not known on entry");
        return None;
    };
    let tail = masks.iter().find_map(|&mask| Some((mask, elements(dag, id, mask, &trips)?)));
    let Some((mask, elements)) = tail else {
        miss(dag, "the mask does not run out with the loop");
        let count = (!has_calls).then(|| trips.count(dag))??;
        compute_final_values(dag, id, &trips, count);
        end_by(dag, id, count, 1, true);
        return None;
    };
    let (ty, is_straight) = (dag.ty(mask), dag.loop_blocks(id).len() == 1);
    let left = if has_calls {
        miss(dag, "the loop makes a call");
        end_by(dag, id, elements, ty.min_lanes(), false)
    } else if is_straight {
        let start = dag.node(Op::Target(COUNT_START, dag.control.header(id).as_u32().into()), Ty::I32, &[elements]);
        end_by(dag, id, start, ty.min_lanes(), true)
    } else {
        miss(dag, "the loop has branches");
        if let Some(count) = trips.count(dag) {
            end_by(dag, id, count, 1, true);
        }
        counter(dag, id, elements, ty.min_lanes(), false)
    };
    dag.set_cursor(mask);
    let zero = dag.constant(Ty::I32, 0);
    let tail = dag.node(Op::LanesBelow(Sign::Unsigned), ty, &[zero, left]);
    dag.replace(mask, tail);
    (is_straight && !has_calls).then_some(tail)
}

/// The number of elements on entry, if `mask` covers those that are left, and the loop ends when they run out.
fn elements(dag: &mut Dag, id: Loop, mask: Node, trips: &Trips) -> Option<Node> {
    let lanes = dag.ty(mask).fixed_lanes().filter(|lanes| matches!(lanes, 2 | 4 | 8 | 16))?;
    let rising = |dag: &Dag, index| {
        as_induction(dag, id, index).filter(|index| index.step == lanes.into()).map(|index| index.start)
    };
    let [base, limit] = dag.operands(mask);
    let (end, start) = match as_induction(dag, id, limit) {
        _ if !dag.is_zero(base) => {
            (limit, rising(dag, base).filter(|&start| holds_on_entry(dag, id, Cond::Ule, start, limit))?)
        }
        Some(left) => (left.start, (left.step == -i64::from(lanes)).then_some(base)?),
        None => dag.as_op(limit, Op::Sub).and_then(|[end, index]| Some((end, rising(dag, index)?)))?,
    };
    let elements = dag.is_outside(id, end).then(|| dag.sub(end, start))?;
    if let (Some(elements_known), Some(count)) =
        (dag.as_unsigned(elements), trips.count(dag).and_then(|count| dag.as_unsigned(count)))
    {
        return (elements_known.div_ceil(lanes.into()) == count).then_some(elements);
    }
    let rounds_up = |dag: &Dag, sum| dag.split_offset(sum) == (elements, i64::from(lanes) - 1);
    let runs_out = match (dag.as_op_imm(trips.distance, Op::And), dag.as_shift(trips.distance, Op::Shr(Sign::Unsigned)))
    {
        _ if trips.distance == elements => trips.step == lanes,
        _ if trips.proviso.is_some() || !trips.is_exact => false,
        (Some((sum, kept)), _) => {
            trips.step == lanes && rounds_up(dag, sum) && keeps_whole_vectors(dag, sum, kept, lanes)
        }
        (_, Some((sum, shift))) => {
            trips.step == 1
                && 1 << shift == lanes
                && rounds_up(dag, sum)
                && dag.has(sum, sieve_dag::Flags::NO_UNSIGNED_WRAP)
        }
        _ => false,
    };
    (runs_out && (trips.zero != Zero::WholeRange || is_non_zero(dag, id, elements))).then_some(())?;
    let Some((cond, start, end)) = trips.proviso else { return Some(elements) };
    let (is_counted, one_vector) =
        (dag.cmp(cond, start, end), dag.binary_imm(Op::Min(Sign::Unsigned), elements, lanes.into()));
    Some(dag.select(is_counted, elements, one_vector))
}

/// Whether `sum & kept` only rounds down to a multiple of `lanes`. An optimiser drops the bits that it knows are clear.
fn keeps_whole_vectors(dag: &Dag, sum: Node, kept: i64, lanes: u32) -> bool {
    kept as u32 & (lanes - 1) == 0 && (kept as u32 | dag.known(sum).zeros as u32 | (lanes - 1)) == u32::MAX
}

/// Works out before the loop what its indices end at, so that the loop need not keep them for the code after it.
fn compute_final_values(dag: &mut Dag, id: Loop, trips: &Trips, count: Node) {
    let inductions: SmallVec<[Induction; 4]> =
        dag.phis(dag.control.header(id)).filter_map(|phi| as_induction(dag, id, phi)).collect();
    for Induction { phi, next, start, step } in inductions {
        let is_address = |(user, index): (Node, usize)| dag.op(user).address_index() == Some(index);
        let later: SmallVec<[(Node, usize); 4]> =
            dag.uses(next).filter(|&(user, _)| dag.is_outside(id, user)).collect();
        if later.is_empty() || trips.zero != Zero::Impossible || dag.uses(phi).any(is_address) || !has_one_exit(dag, id)
        {
            continue;
        }
        let change =
            if trips.is_exact && step == trips.step.into() { trips.distance } else { dag.mul_imm(count, step) };
        let last = dag.add(start, change);
        later.into_iter().for_each(|(user, index)| dag.set_arg(user, index, last));
    }
}

/// A phi that starts at `start` and goes down by `step`.
fn counter(dag: &mut Dag, id: Loop, start: Node, step: u32, is_in_lr: bool) -> Node {
    let (phi, latch) = (dag.phi(dag.control.header(id), Ty::I32), dag.latch(id).expect("a counted loop has one latch"));
    dag.set_cursor(dag.terminator(latch));
    let next = if is_in_lr {
        dag.node(Op::Target(COUNT_DOWN, step.into()), Ty::I32, &[phi])
    } else {
        dag.add_imm(phi, -i64::from(step))
    };
    dag.set_args(phi, &[start, next]);
    phi
}

/// Makes a counter, and makes the loop go on while that is above its step.
fn end_by(dag: &mut Dag, id: Loop, start: Node, step: u32, is_in_lr: bool) -> Node {
    let phi = counter(dag, id, start, step, is_in_lr);
    let latch = dag.cursor.block;
    let goes_on = dag.function.blocks[latch].succs[0].to == dag.control.header(id);
    let (branch, test) =
        (dag.terminator(latch), dag.cmp_imm(if goes_on { Cond::Ugt } else { Cond::Ule }, phi, step.into()));
    dag.set_arg(branch, 0, test);
    phi
}

pub fn release_counts(dag: &mut Dag) {
    let loops = if dag.function.frame.has_calls { innermost_loops(dag) } else { Vec::new() };
    for id in loops {
        let is_count = |&node: &Node| matches!(dag.op(node), Op::Target(COUNT_DOWN, _));
        let Some(next) = nodes(dag, id).find(is_count).filter(|_| has_calls(dag, id)) else {
            continue;
        };
        let (Op::Target(_, step), phi) = (dag.op(next), dag.arg(next, 0)) else { continue };
        dag.set_cursor(next);
        let plain = dag.add_imm(phi, -step);
        dag.replace(next, plain);
        if let Op::Target(COUNT_START, _) = dag.op(dag.arg(phi, 0)) {
            let start = dag.arg(phi, 0);
            dag.replace(start, dag.arg(start, 0));
        }
    }
}

/// The subtraction sets the flags as the comparison would, and so takes its place.
pub fn pin_counts(function: &mut Function) {
    for position in 0..function.layout.len() {
        let block = function.layout[position];
        let end = function.blocks[block].body_len();
        // What was hoisted out of the loop goes before its start, where it is not yet masked.
        if let Some(start) = function.blocks[block].insts.iter().position(|inst| inst.opcode == op::LOOP_START) {
            function.blocks[block].insts[start..end].rotate_left(1);
        }
        let insts = &function.blocks[block].insts;
        let Some(compared) = insts
            .iter()
            .rposition(|inst| inst.has(Traits::WRITES_FLAGS))
            .filter(|&index| insts[index].opcode == op::CMP_RI)
        else {
            continue;
        };
        let Some(stepped) = insts[..compared].iter().rposition(|inst| inst.opcode == op::LOOP_NEXT) else { continue };
        let (comparison, next) = (function.operands(&insts[compared]), insts[stepped]);
        if comparison[0].value() == function.operands(&next)[1].value() && comparison[1] == function.operands(&next)[2]
        {
            function.blocks[block].insts[compared] = next;
            function.blocks[block].insts.remove(stepped);
            for count in function.operand_pool[next.operand_range()].iter_mut().filter_map(Operand::as_reg_mut) {
                (count.reg, count.class) = (Some(LR), class::LR);
                count.value.expand().into_iter().for_each(|value| function.classes[value] = class::LR);
            }
        }
    }
}
