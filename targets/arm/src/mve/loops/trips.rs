//! How often a loop runs, from the test at its end and the branches that guard it.
//!
//! New nodes go at the cursor, which the caller puts in the preheader. They are hash-consed, so equal distances are one
//! node, and those that nothing uses are cleared away.

use sieve_dag::{Cond, Dag, Flags, Node, Op, Sign, Ty};
use sieve_ir::cfg::Loop;
use sieve_isa::Block;

/// How many dominators are searched for a guard.
const GUARD_LIMIT: usize = 12;

/// A phi of a loop's header that changes by a constant.
#[derive(Clone, Copy)]
pub struct Induction {
    pub phi: Node,
    pub next: Node,
    pub start: Node,
    pub step: i64,
}

pub fn as_induction(dag: &Dag, id: Loop, phi: Node) -> Option<Induction> {
    let is_own = dag.op(phi) == Op::Phi && dag.block(phi) == Some(dag.control.header(id)) && dag.ty(phi) == Ty::I32;
    let [start, next] = is_own.then(|| dag.operands(phi))?;
    let (base, step) = dag.split_offset(next);
    (base == phi && step != 0).then_some(Induction { phi, next, start, step })
}

/// The loop runs once for each `step`, or part of one, in `distance`.
#[derive(Clone, Copy)]
pub struct Trips {
    pub distance: Node,
    pub step: u32,
    /// The distance is a multiple of the step.
    pub is_exact: bool,
    pub zero: Zero,
    /// Unless this holds on entry, the distance means nothing and the loop runs once.
    pub proviso: Option<(Cond, Node, Node)>,
}

/// What a distance of zero means.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Zero {
    Impossible,
    OneTrip,
    WholeRange,
}

/// The comparison under which `from` branches to `to`.
fn branch_condition(dag: &Dag, from: Block, to: Block) -> Option<(Node, bool)> {
    let branch = Some(dag.terminator(from)).filter(|&branch| dag.op(branch) == Op::Branch)?;
    Some((dag.arg(branch, 0), dag.function.blocks[from].succs[0].to == to))
}

fn comparison(dag: &Dag, (truth, holds): (Node, bool)) -> Option<(Cond, Node, Node)> {
    let (cond, left, right) = dag.as_cmp(truth).filter(|compared| dag.ty(compared.1) == Ty::I32)?;
    Some((if holds { cond } else { cond.inverse() }, left, right))
}

pub fn trips(dag: &mut Dag, id: Loop) -> Option<Trips> {
    let (cond, left, right) = comparison(dag, branch_condition(dag, dag.latch(id)?, dag.control.header(id))?)?;
    let (cond, tested, limit) =
        if dag.is_outside(id, right) { (cond, left, right) } else { (cond.swapped(), right, left) };
    let induction = as_induction(dag, id, dag.split_offset(tested).0).filter(|_| dag.is_outside(id, limit))?;
    let Induction { phi, next, start, step } = induction;
    let size = u32::try_from(step.abs()).ok().filter(|size| size.is_power_of_two() && *size <= 1 << 16)?;
    let between = |dag: &mut Dag, limit| if step > 0 { dag.sub(limit, start) } else { dag.sub(start, limit) };
    if cond == Cond::Ne && (tested == next || tested == phi) {
        let end = dag.add_imm(limit, if tested == phi { step } else { 0 });
        // With another way out, a loop that steps over its limit need not go on until it wraps.
        let (distance, cannot_wrap) =
            (between(dag, end), dag.flags(next).intersects(Flags::NO_WRAP) && has_one_exit(dag, id));
        let is_positive =
            cannot_wrap || is_non_zero(dag, id, distance) || holds_on_entry(dag, id, Cond::Ne, start, end);
        let zero = if is_positive { Zero::Impossible } else { Zero::WholeRange };
        let is_reached = cannot_wrap || dag.known(distance).trailing_zeros() >= size.ilog2();
        return is_reached.then_some(Trips { distance, step: size, is_exact: true, zero, proviso: None });
    }
    let sign = cond.sign()?;
    let strict = if step > 0 { Cond::less(sign) } else { Cond::greater(sign) };
    // A constant limit is moved to where a strict test of the next value would have it.
    let shift = if tested == phi { step } else { 0 } + if cond == strict { 0 } else { step.signum() };
    ((tested == next || tested == phi) && (cond == strict || cond == strict.toggle_equal())).then_some(())?;
    let end = if shift == 0 {
        limit
    } else {
        dag.constant(Ty::I32, within_range(number(dag.as_const(limit)?, sign) + shift, sign)?)
    };
    let is_guarded = holds_on_entry(dag, id, strict, start, end);
    let cannot_wrap = tested == phi
        || (size == 1 && is_guarded)
        || (dag.has(next, Flags::no_wrap(sign)) && (step > 0 || sign == Sign::Signed));
    let proviso = Some((strict.toggle_equal(), start, end))
        .filter(|&(cond, ..)| !is_guarded && !holds_on_entry(dag, id, cond, start, end));
    let zero = if is_guarded { Zero::Impossible } else { Zero::OneTrip };
    cannot_wrap.then(|| Trips { distance: between(dag, end), step: size, is_exact: size == 1, zero, proviso })
}

/// Whether only the latch leaves the loop.
pub fn has_one_exit(dag: &Dag, id: Loop) -> bool {
    let stays = |&block: &Block| dag.function.blocks[block].successors().all(|to| dag.control.contains(id, to));
    dag.loop_blocks(id).iter().filter(|block| !stays(block)).count() == 1 && !super::has_calls(dag, id)
}

impl Trips {
    /// The number of iterations, where zero may stand for one.
    pub fn count(&self, dag: &mut Dag) -> Option<Node> {
        let (shift, distance) = (self.step.ilog2().into(), self.distance);
        let count = match self.zero {
            Zero::Impossible | Zero::OneTrip if self.is_exact => dag.lshr_imm(distance, shift),
            Zero::WholeRange if self.step == 1 => return None,
            _ if self.zero != Zero::WholeRange && dag.is_non_negative(distance) => {
                let rounded = dag.add_imm(distance, i64::from(self.step) - 1);
                dag.lshr_imm(rounded, shift)
            }
            Zero::OneTrip if self.proviso.is_none() => return None,
            _ => {
                let rest = dag.add_imm(distance, -1);
                let further = dag.lshr_imm(rest, shift);
                dag.add_imm(further, 1)
            }
        };
        let Some((cond, start, end)) = self.proviso else { return Some(count) };
        let (is_counted, once) = (dag.cmp(cond.toggle_equal(), start, end), dag.constant(Ty::I32, 1));
        Some(dag.select(is_counted, count, once))
    }
}

fn number(constant: i64, sign: Sign) -> i64 {
    if sign == Sign::Signed { constant } else { (constant as u32).into() }
}

fn range(sign: Sign) -> (i64, i64) {
    if sign == Sign::Signed { (i32::MIN.into(), i32::MAX.into()) } else { (0, u32::MAX.into()) }
}

fn within_range(value: i64, sign: Sign) -> Option<i64> {
    (range(sign).0..=range(sign).1).contains(&value).then_some(value)
}

pub fn is_non_zero(dag: &mut Dag, id: Loop, value: Node) -> bool {
    let zero = dag.constant(Ty::I32, 0);
    // Rounding down to a multiple leaves something of a value that is at least that, and has no bit above the mask.
    if let Some((rounded, kept)) = dag.as_op_imm(value, Op::And) {
        let least = dag.constant(Ty::I32, kept & -kept);
        let filled = kept as i32 | (kept as i32).wrapping_sub(1);
        let fits = filled == -1 || (filled == i32::MAX && holds_on_entry(dag, id, Cond::Sge, rounded, zero));
        return fits && kept != 0 && holds_on_entry(dag, id, Cond::Uge, rounded, least);
    }
    let differ = |[left, right]: [Node; 2]| holds_on_entry(dag, id, Cond::Ne, left, right);
    dag.known(value).ones != 0 || differ([value, zero]) || dag.as_op(value, Op::Sub).is_some_and(differ)
}

/// Whether the branches on the way to the loop make a comparison true.
pub fn holds_on_entry(dag: &Dag, id: Loop, cond: Cond, left: Node, right: Node) -> bool {
    match (dag.as_const(left), dag.as_const(right)) {
        (Some(left), Some(right)) => return cond.holds(left, right),
        (Some(_), None) => return holds_on_entry(dag, id, cond.swapped(), right, left),
        (None, Some(0)) if cond == Cond::Uge || (cond == Cond::Sge && dag.is_non_negative(left)) => return true,
        _ => {}
    }
    let dominators =
        std::iter::successors(Some(dag.control.preheader(id)), |&block| dag.control.immediate_dominator(block));
    let guards = dominators.take(GUARD_LIMIT).filter_map(|block| match dag.function.blocks[block].preds[..] {
        [from] => branch_condition(dag, from, block),
        _ => None,
    });
    let with_parts = guards.flat_map(|(truth, holds)| {
        let parts = dag.as_op::<2>(truth, if holds { Op::And } else { Op::Or }).into_iter().flatten();
        [truth].into_iter().chain(parts).map(move |truth| (truth, holds))
    });
    with_parts.filter_map(|guard| comparison(dag, guard)).any(|(known, one, other)| match () {
        () if [one, other] == [left, right] && implies(known, cond) => true,
        () if [other, one] == [left, right] => implies(known.swapped(), cond),
        () => {
            one == left
                && dag
                    .as_const(other)
                    .zip(dag.as_const(right))
                    .is_some_and(|(bound, wanted)| bounds_imply(known, bound, cond, wanted))
        }
    })
}

fn implies(known: Cond, wanted: Cond) -> bool {
    let outcomes = |cond: Cond| [cond.holds_if_less(), cond.holds_if_equal(), cond.holds_if_greater()];
    let is_comparable = known.sign().zip(wanted.sign()).is_none_or(|(one, other)| one == other);
    is_comparable && outcomes(known).into_iter().zip(outcomes(wanted)).all(|(known, wanted)| !known || wanted)
}

/// Whether `x known bound` implies `x wanted other`.
fn bounds_imply(known: Cond, bound: i64, wanted: Cond, other: i64) -> bool {
    let known = if known == Cond::Ne && bound == 0 { Cond::Ugt } else { known };
    let Some(sign) = known.sign() else { return false };
    let (bound, gap) = (number(bound, sign), i64::from(!known.holds_if_equal()));
    let (least, greatest) =
        if known.holds_if_less() { (range(sign).0, bound - gap) } else { (bound + gap, range(sign).1) };
    let wanted_sign = wanted.sign().unwrap_or(sign);
    let other = number(other, wanted_sign);
    within_range(least, wanted_sign).and(within_range(greatest, wanted_sign)).is_some()
        && (least >= other || wanted.holds_if_less())
        && (greatest <= other || wanted.holds_if_greater())
        && (!(least..=greatest).contains(&other) || wanted.holds_if_equal())
}
