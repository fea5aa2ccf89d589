//! Loop strength reduction.
//!
//! The addresses of a loop that differ only by constants form a stream. A stream is either indexed by a counter that the
//! loop has anyway, or walked by a pointer of its own, which an access may advance for free. If every stream gets a
//! pointer and the counter is left with only the exit test, it counts down to zero instead, which needs no comparison.

mod recurrence;

use sieve_dag::{AddressMode, Dag, Node, Op};
use sieve_ir::Size;
use sieve_ir::cfg::Loop;
use sieve_isa::Block;
use smallvec::SmallVec;

use self::recurrence::{Recurrence, Recurrences, Sum};

const MAX_STREAMS: usize = 16;
const MAX_COUNTERS: usize = 8;
/// How many users of a counter are examined before it is taken to be needed.
const USER_BUDGET: usize = 256;

struct Stream {
    /// The address without its constant part.
    address: Recurrence,
    /// Each access and its constant, in the order of the code.
    accesses: SmallVec<[(Node, Size); 4]>,
    /// The largest share of the rounds in which one of the accesses runs.
    share: f32,
}

struct Counter {
    phi: Node,
    value: Recurrence,
}

/// `eq value, limit` or `ne value, limit` under a branch that runs in every round.
struct ExitTest {
    branch: Node,
    compare: Node,
    /// `limit - value`.
    distance: Recurrence,
}

#[derive(Default)]
pub(crate) struct Reducer {
    recurrences: Recurrences,
}

/// The loop that is being rewritten.
#[derive(Clone, Copy)]
struct Shape {
    id: Loop,
    header: Block,
    latch: Block,
    /// The terminator of the preheader.
    entry: Node,
}

impl Reducer {
    pub(crate) fn run(&mut self, dag: &mut Dag) {
        for id in dag.control.loops.iter().rev() {
            let Some(latch) = dag.latch(id) else { continue };
            let shape =
                Shape { id, header: dag.control.header(id), latch, entry: dag.terminator(dag.control.preheader(id)) };
            self.recurrences.clear();
            dag.set_cursor(shape.entry);
            self.reduce(dag, shape);
            leave_with_next_values(dag, shape);
        }
    }

    fn reduce(&mut self, dag: &mut Dag, shape: Shape) {
        let phis: SmallVec<[Node; MAX_COUNTERS]> =
            dag.phis(shape.header).filter(|&phi| dag.ty(phi).is_scalar_int()).take(4 * MAX_COUNTERS).collect();
        let fits = |dag: &Dag, phi: Node| (32..=dag.pointer.lane_bits()).contains(&dag.ty(phi).lane_bits());
        let counter =
            |phi| Some(Counter { phi, value: fits(dag, phi).then(|| self.recurrences.of(dag, shape.id, phi))?? });
        let counters: Vec<Counter> = phis.into_iter().filter_map(counter).take(MAX_COUNTERS).collect();
        if counters.is_empty() {
            return;
        }
        let (streams, test) = (self.streams(dag, shape), self.exit_test(dag, shape));
        let index = counters
            .iter()
            .filter(|counter| dag.ty(counter.phi) == dag.pointer)
            .min_by_key(|counter| counter.value.start.terms.len());
        let costs: Vec<(f32, f32)> =
            streams.iter().map(|stream| (walking_cost(dag, stream), indexing_cost(dag, stream, index))).collect();
        let spare =
            test.as_ref().filter(|test| counters.iter().any(|counter| self.only_counts(dag, counter, &streams, test)));
        let (all_walking, best_of_each) =
            costs.iter().fold((0.0, 0.0), |(all, best), &(walk, index)| (all + walk, best + walk.min(index)));
        // Each pointer takes a register, where an index shares one.
        let registers = if dag.pointer.lane_bits() > 32 { 12 } else { 7 };
        let counts_down = spare.is_some() && all_walking <= best_of_each + 1.0 && streams.len() <= registers;
        for (stream, (walking, indexing)) in streams.iter().zip(costs) {
            if counts_down || (walking < indexing && streams.len() <= registers) {
                walk(dag, shape, stream);
            } else if let Some(counter) = index {
                index_by(dag, shape, stream, counter);
            }
        }
        if let Some(test) = spare.filter(|_| counts_down) {
            count_down(dag, shape, test);
        }
    }

    fn streams(&mut self, dag: &mut Dag, shape: Shape) -> Vec<Stream> {
        let blocks = dag.control.loops.own_nodes(shape.id).iter().map(|&block| Block::from_u32(block));
        let accesses: Vec<(Block, Node)> = blocks
            .flat_map(|block| dag.nodes_in(block).map(move |node| (block, node)))
            .filter(|&(_, node)| dag.op(node).mem().is_some())
            .collect();
        let mut streams: Vec<Stream> = Vec::new();
        for (block, access) in accesses {
            let address = dag.arg(access, dag.op(access).address_index().unwrap_or(0));
            let (base, _) = dag.split_offset(address);
            let Some(mut address) =
                self.recurrences.of(dag, shape.id, address).filter(|address| !address.step.is_zero())
            else {
                continue;
            };
            // A pointer that the program walks itself is as good as it gets.
            let walks = |node: Node| dag.op(node) == Op::Phi;
            if walks(base) || (dag.users(base).take(8).any(walks) && dag.args(base).iter().any(|&arg| walks(arg))) {
                continue;
            }
            let offset = std::mem::take(&mut address.start.offset);
            let share = dag.function.blocks[block].frequency / dag.function.blocks[shape.header].frequency;
            let is_near = |stream: &Stream| {
                stream.address == address && (offset - stream.accesses[0].1).fixed.unsigned_abs() < 1024
            };
            match streams.iter().position(is_near) {
                Some(index) => {
                    streams[index].accesses.push((access, offset));
                    streams[index].share = streams[index].share.max(share);
                }
                None if streams.len() < MAX_STREAMS => {
                    streams.push(Stream { address, accesses: SmallVec::from_slice(&[(access, offset)]), share })
                }
                None => {}
            }
        }
        streams
    }

    fn exit_test(&mut self, dag: &mut Dag, shape: Shape) -> Option<ExitTest> {
        let branch = Some(dag.terminator(shape.latch))
            .filter(|&branch| dag.op(branch) == Op::Branch && dag.control.loop_of(shape.latch) == Some(shape.id))?;
        let compare = Some(dag.arg(branch, 0)).filter(|&compare| dag.has_one_use(compare))?;
        let (_, left, right) =
            dag.as_cmp(compare).filter(|&(cond, _, right)| cond.is_equality() && !dag.is_zero(right))?;
        let [value, limit] = [left, right].map(|side| self.recurrences.of(dag, shape.id, side));
        let (value, limit) = (value?, limit?);
        let (value, limit) = if value.step.is_zero() { (limit, value) } else { (value, limit) };
        let distance = Recurrence { start: limit.start.plus(&value.start, -1), step: limit.step.plus(&value.step, -1) };
        Some(ExitTest { branch, compare, distance })
    }

    /// Whether the counter feeds the exit test, and besides that nothing but the addresses of the streams.
    fn only_counts(&self, dag: &Dag, counter: &Counter, streams: &[Stream], test: &ExitTest) -> bool {
        let is_rewritten = |user: Node, index| {
            dag.op(user).address_index() == Some(index)
                && streams.iter().any(|stream| stream.accesses.iter().any(|&(access, _)| access == user))
        };
        let (mut pending, mut is_tested, mut budget) = (vec![counter.phi], false, USER_BUDGET);
        while let Some(value) = pending.pop() {
            for (user, index) in dag.uses(value) {
                budget = budget.saturating_sub(1);
                is_tested |= user == test.compare;
                match () {
                    () if budget == 0 => return false,
                    () if user == test.compare || user == counter.phi || is_rewritten(user, index) => {}
                    () if self.recurrences.covers(user) && dag.op(user) != Op::Phi => pending.push(user),
                    () => return false,
                }
            }
        }
        is_tested
    }
}

/// The constant that the stream's pointer includes, and whether an access advances the pointer.
fn anchor(dag: &Dag, stream: &Stream) -> (Size, bool) {
    let reaches_all =
        |anchor: Size| stream.accesses.iter().all(|&(access, offset)| reaches(dag, access, offset - anchor));
    let (first, last) = (stream.accesses[0], stream.accesses[stream.accesses.len() - 1]);
    let advances = |access: Node| {
        stream.address.step.as_constant().is_some_and(|step| dag.target.supports_post_increment(dag.op(access), step))
    };
    let least = stream
        .accesses
        .iter()
        .map(|&(_, offset)| offset)
        .min_by_key(|offset| (offset.scalable, offset.fixed))
        .unwrap_or(first.1);
    match stream.share > 0.99 && advances(last.0) {
        true if stream.accesses.iter().all(|&(_, offset)| offset == last.1) => (last.1, true),
        true if reaches_all(first.1) => (first.1, true),
        _ => (least, false),
    }
}

fn reaches(dag: &Dag, access: Node, offset: Size) -> bool {
    offset.is_zero() || dag.target.supports_address(dag.op(access), AddressMode { scale: 0, offset })
}

/// Instructions in each round.
fn walking_cost(dag: &Dag, stream: &Stream) -> f32 {
    if anchor(dag, stream).1 { 0.0 } else { 1.0 }
}

/// The multiple of the counter that the stream advances by, and whether every access can add that to its base.
fn index_scale(dag: &Dag, stream: &Stream, counter: &Counter) -> Option<(i64, bool)> {
    let scale = stream.address.step.ratio_to(&counter.value.step)?;
    let (mode, first) = (AddressMode { scale, offset: Size::ZERO }, stream.accesses[0].1);
    let is_whole =
        |access: Node| dag.op(access).mem().is_some_and(|mem| dag.legal_ty(mem.ty).min_bits() >= mem.ty.min_bits());
    let folds = |&(access, _): &(Node, Size)| dag.target.supports_address(dag.op(access), mode) && is_whole(access);
    // Each constant needs a base register of its own.
    let bases = 1 + stream.accesses.iter().filter(|&&(_, offset)| offset != first).count();
    let is_cheap = bases == 1
        || (bases <= 3
            && dag.pointer.lane_bits() > 32
            && stream
                .accesses
                .iter()
                .all(|&(access, offset)| offset == first || !reaches(dag, access, offset - first)));
    Some((scale, is_cheap && stream.accesses.iter().all(folds)))
}

fn indexing_cost(dag: &Dag, stream: &Stream, counter: Option<&Counter>) -> f32 {
    stream.share
        * match counter.and_then(|counter| index_scale(dag, stream, counter)) {
            Some((_, true)) => 0.0,
            Some((scale, false)) if scale.unsigned_abs().is_power_of_two() => 1.0,
            _ => 2.0,
        }
}

fn set_address(dag: &mut Dag, access: Node, make: impl FnOnce(&mut Dag) -> Node) {
    let (address, index) = (dag.at(access, make), dag.op(access).address_index().unwrap_or(0));
    if address != dag.arg(access, index) {
        dag.set_arg(access, index, address);
    }
}

/// A new phi with this start, and its next value, which is made just before `place`.
fn new_counter(dag: &mut Dag, shape: Shape, ty: sieve_dag::Ty, value: &Recurrence, place: Node) -> (Node, Node) {
    let [start, step] = dag.at(shape.entry, |dag| [&value.start, &value.step].map(|sum| sum.build(dag, ty)));
    let phi = dag.phi(shape.header, ty);
    let next = dag.at(place, |dag| dag.add(phi, step));
    dag.set_args(phi, &[start, next]);
    (phi, next)
}

fn walk(dag: &mut Dag, shape: Shape, stream: &Stream) {
    let ((anchor, _), (last, _)) = (anchor(dag, stream), stream.accesses[stream.accesses.len() - 1]);
    let runs_always = dag.block(last).is_some_and(|block| dag.dominates(block, shape.latch));
    let mut place = if runs_always { last } else { dag.terminator(shape.latch) };
    while runs_always && (place == last || matches!(dag.op(place), Op::Proj(_))) {
        place = dag.next(place).expect("a terminator follows");
    }
    let value =
        Recurrence { start: stream.address.start.plus(&Sum::constant(anchor), 1), step: stream.address.step.clone() };
    let (pointer, _) = new_counter(dag, shape, dag.pointer, &value, place);
    for &(access, offset) in &stream.accesses {
        set_address(dag, access, |dag| dag.offset_address(pointer, offset - anchor));
    }
    dag.context.monitor.count("walk_stream");
}

fn index_by(dag: &mut Dag, shape: Shape, stream: &Stream, counter: &Counter) {
    let Some((scale, folds)) = index_scale(dag, stream, counter) else { return };
    let start = stream.address.start.plus(&counter.value.start, scale.wrapping_neg());
    let fits = |&(access, offset): &(Node, Size)| reaches(dag, access, offset);
    let shared = if stream.accesses.iter().all(fits) { Size::ZERO } else { anchor(dag, stream).0 };
    for &(access, offset) in &stream.accesses {
        let included = if folds { offset } else { shared };
        let base = dag.at(shape.entry, |dag| start.plus(&Sum::constant(included), 1).build(dag, dag.pointer));
        set_address(dag, access, |dag| {
            let scaled = dag.mul_imm(counter.phi, scale);
            let indexed = dag.add(base, scaled);
            dag.offset_address(indexed, offset - included)
        });
    }
}

fn count_down(dag: &mut Dag, shape: Shape, test: &ExitTest) {
    let Recurrence { start, step } = &test.distance;
    let (op, ty) = (dag.op(test.compare), dag.operand_ty(test.compare));
    let (_, next) =
        new_counter(dag, shape, ty, &Recurrence { start: start.plus(step, -1), step: step.clone() }, test.branch);
    let compare = dag.at(test.branch, |dag| {
        let zero = dag.constant(ty, 0);
        dag.node(op, dag.ty(test.compare), &[next, zero])
    });
    dag.replace(test.compare, compare);
    dag.context.monitor.count("count_down");
}

/// After the loop, a counter becomes its next value less the step. The two are then never needed at once, and can share
/// a register.
fn leave_with_next_values(dag: &mut Dag, shape: Shape) {
    let phis: SmallVec<[Node; MAX_COUNTERS]> = dag.phis(shape.header).take(2 * MAX_COUNTERS).collect();
    for phi in phis {
        let next = dag.arg(phi, 1);
        let Some((_, step)) = dag.as_op_imm(next, Op::Add).filter(|&(own, _)| own == phi && !dag.ty(phi).is_vector())
        else {
            continue;
        };
        let uses: SmallVec<[(Node, usize); 8]> =
            dag.uses(phi).take(USER_BUDGET).filter(|&(user, _)| dag.is_outside(shape.id, user)).collect();
        for (user, index) in uses {
            let block = dag.block(user).expect("a user has a block");
            let place =
                if dag.op(user) == Op::Phi { dag.terminator(dag.function.blocks[block].preds[index]) } else { user };
            if dag.is_outside(shape.id, place) && dag.is_available_at(next, place) {
                // The step back must be exact, so the step forward must be allowed to wrap.
                dag.set_flags(next, sieve_dag::Flags::empty());
                let last = dag.at(place, |dag| dag.add_imm(next, step.wrapping_neg()));
                dag.set_arg(user, index, last);
                dag.context.monitor.count("leave_with_next_value");
            }
        }
    }
}
