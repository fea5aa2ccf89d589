//! Switches: jump tables where cases are dense, bit tests where few targets share a word, and otherwise a search tree.

use hashbrown::HashMap;
use sieve_ir::{self as ir, Opcode};
use sieve_isa::Block;
use sieve_machine::JumpTableData;

use super::Builder;
use crate::{Cond, Extend, Node, Op, Ty};

const LINEAR_CASES: usize = 3;
const MAX_BIT_TEST_TARGETS: usize = 3;

/// A run of consecutive values with one target.
#[derive(Clone, Copy)]
struct Case {
    low: i64,
    high: i64,
    target: ir::Block,
    weight: f32,
}

#[derive(Clone, Copy)]
struct Switch {
    value: Node,
    /// None if the default is never taken.
    default: Option<ir::Block>,
    /// The default's share of the weight, and the bounds on the value, in the part of the tree being built.
    default_weight: f32,
    low: i64,
    high: i64,
}

fn span(cases: &[Case]) -> i128 {
    i128::from(cases[cases.len() - 1].high) - i128::from(cases[0].low) + 1
}

fn weight(cases: &[Case]) -> f32 {
    cases.iter().map(|case| case.weight).sum()
}

fn share(part: f32, rest: f32) -> f32 {
    part / (part + rest).max(f32::MIN_POSITIVE)
}

impl Builder<'_, '_> {
    pub(super) fn switch(&mut self, inst: ir::Inst) {
        let (body, [value]) = (self.body, self.inputs(inst));
        let (ty, default) = (self.ty(value), body.targets(inst)[0]);
        if ty.lane_bits() > 64 {
            return self.switch_on_wide(inst, value, default);
        }
        // A narrow value is extended once, and not this way for one comparison and that way for the next.
        let is_narrow = ty.lane_bits() < 32;
        let key_of = |key: &ir::ApInt| if is_narrow { key.low_i64() & ty.lane_mask() as i64 } else { key.low_i64() };
        let value = if is_narrow { self.resize(value, Ty::I32, Extend::Zero) } else { value };
        let ty = self.ty(value);
        let weights = self.edge_probabilities(inst);
        let weight_of = |index: usize| weights.as_ref().map_or(1.0, |weights| weights[index]);
        let mut cases: Vec<Case> = (1..)
            .zip(body.cases(inst))
            .filter(|&(_, (_, target))| target != default)
            .map(|(index, (key, target))| Case {
                low: key_of(key),
                high: key_of(key),
                target,
                weight: weight_of(index),
            })
            .collect();
        if let Some(constant) = self.decided(value).or(cases.is_empty().then_some(0)) {
            let target = cases.iter().find(|case| case.low == constant).map_or(default, |case| case.target);
            return self.jump_or_continue(target);
        }
        cases.sort_unstable_by_key(|case| case.low);
        cases.dedup_by(|next, run| {
            let joins = run.target == next.target && run.high.checked_add(1) == Some(next.low);
            if joins {
                (run.high, run.weight) = (next.high, run.weight + next.weight);
            }
            joins
        });
        let is_reachable = body.first_inst(default).is_some_and(|first| body[first].opcode != Opcode::Unreachable);
        let (low, high) = match self.max_value(value) {
            _ if !self.may_drop_edges() => (i64::MIN, i64::MAX),
            Some(max) if self.is_non_negative(value) => (0, max as i64),
            _ => (ty.wrap(1 << (ty.lane_bits() - 1)), (ty.lane_mask() >> 1) as i64),
        };
        cases.retain(|case| case.high >= low && case.low <= high);
        let default_weight = if is_reachable { weight_of(0) } else { 0.0 };
        self.search(
            Switch { value, default: (is_reachable || cases.is_empty()).then_some(default), default_weight, low, high },
            &mut cases,
        );
    }

    fn switch_on_wide(&mut self, inst: ir::Inst, value: Node, default: ir::Block) {
        for (&key, &target) in self.body.operands(inst)[1..].iter().zip(&self.body.targets(inst)[1..]) {
            let key = self.value(key);
            let matches = self.cmp(Cond::Eq, value, key);
            self.leave_if(matches, target, 0.5);
        }
        self.leave(default);
    }

    fn leave(&mut self, target: ir::Block) {
        let to = self.block_for(target);
        self.jump(to);
    }

    /// Goes on in a new block if `condition` fails.
    fn leave_if(&mut self, condition: Node, target: ir::Block, probability: f32) {
        let (to, next) = (self.block_for(target), self.function.new_block());
        self.branch(condition, [to, next], probability);
        self.switch_to(next);
    }

    /// Each level at least halves or quarters the cases, so the recursion is logarithmic.
    fn search(&mut self, switch: Switch, cases: &mut [Case]) {
        let least = if self.goal().is_size() { LINEAR_CASES + 1 } else { self.target.min_jump_table_cases() };
        if cases.len() >= least && self.is_dense(cases) && !self.suits_bit_tests(cases) {
            return self.jump_table(switch, cases);
        }
        if self.suits_bit_tests(cases) {
            return self.bit_tests(switch, cases);
        }
        if cases.len() <= LINEAR_CASES {
            return self.compare_in_turn(switch, cases);
        }
        // Cutting at the widest gap near the middle keeps dense runs together.
        let (middle, margin) = (cases.len() / 2, (cases.len() / 4).max(1));
        let gap = |index: usize| (i128::from(cases[index].low) - i128::from(cases[index - 1].high)).ilog2() / 3;
        let cut = (margin..=cases.len() - margin)
            .max_by_key(|&index| (gap(index), std::cmp::Reverse(index.abs_diff(middle))))
            .unwrap_or(middle);
        let (below, above) = cases.split_at_mut(cut);
        let (pivot, default_weight) = (above[0].low, switch.default_weight / 2.0);
        let is_below = self.cmp_imm(Cond::Slt, switch.value, pivot);
        let [left, right] = self.fork(is_below, share(weight(below) + default_weight, weight(above) + default_weight));
        self.switch_to(left);
        self.search(Switch { high: pivot - 1, default_weight, ..switch }, below);
        self.switch_to(right);
        self.search(Switch { low: pivot, default_weight, ..switch }, above);
    }

    fn is_dense(&self, cases: &[Case]) -> bool {
        let covered: i128 = cases.iter().map(|case| span(&[*case])).sum();
        let percent = if self.goal().is_size() { 40 } else { 10 };
        let is_allowed = self.own_attrs().string("no-jump-tables") != Some("true");
        is_allowed
            && span(cases) <= i128::from(self.target.max_jump_table_entries()).min(64 * cases.len() as i128)
            && covered * 100 >= span(cases) * percent
    }

    fn suits_bit_tests(&self, cases: &[Case]) -> bool {
        if cases.len() < 2 || span(cases) > self.pointer.lane_bits().into() {
            return false;
        }
        let targets = (0..cases.len())
            .filter(|&index| cases[..index].iter().all(|earlier| earlier.target != cases[index].target))
            .count();
        let comparisons: usize = cases.iter().map(|case| if case.low == case.high { 1 } else { 2 }).sum();
        targets <= MAX_BIT_TEST_TARGETS && comparisons >= [3, 5, 6][targets - 1]
    }

    fn compare_in_turn(&mut self, switch: Switch, cases: &mut [Case]) {
        let covered: i128 = cases.iter().map(|case| span(&[*case])).sum();
        let is_complete = cases.iter().all(|case| case.low >= switch.low && case.high <= switch.high)
            && covered == i128::from(switch.high) - i128::from(switch.low) + 1;
        cases.sort_by(|one, other| other.weight.total_cmp(&one.weight));
        let (last, tested) = match (switch.default.filter(|_| !is_complete), &*cases) {
            (Some(default), all) => (default, all),
            (None, [tested @ .., last]) => (last.target, tested),
            (None, []) => {
                self.node(Op::Unreachable, Ty::NONE, &[]);
                return;
            }
        };
        for (index, case) in tested.iter().enumerate() {
            let matches = match () {
                () if case.low == case.high => self.cmp_imm(Cond::Eq, switch.value, case.low),
                () if case.low <= switch.low => self.cmp_imm(Cond::Sle, switch.value, case.high),
                () if case.high >= switch.high => self.cmp_imm(Cond::Sge, switch.value, case.low),
                () => {
                    let offset = self.add_imm(switch.value, case.low.wrapping_neg());
                    self.cmp_imm(Cond::Ule, offset, case.high.wrapping_sub(case.low))
                }
            };
            let probability = share(case.weight, weight(&cases[index + 1..]) + switch.default_weight);
            if index + 1 == tested.len() {
                let targets = [self.block_for(case.target), self.block_for(last)];
                return self.branch(matches, targets, probability);
            }
            self.leave_if(matches, case.target, probability);
        }
        self.leave(last);
    }

    /// The value less `low`, pointer-sized, in a block that only values up to the last case reach.
    fn checked_offset(&mut self, switch: Switch, cases: &[Case], low: i64) -> Node {
        let (high, pointer) = (cases[cases.len() - 1].high, self.pointer);
        let offset = self.add_imm(switch.value, low.wrapping_neg());
        if let Some(default) = switch.default.filter(|_| switch.low < low || switch.high > high) {
            let is_outside = self.cmp_imm(Cond::Ugt, offset, high.wrapping_sub(low));
            self.leave_if(is_outside, default, share(switch.default_weight / 2.0, weight(cases)));
        }
        self.resize(offset, pointer, Extend::Zero)
    }

    fn bit_tests(&mut self, switch: Switch, cases: &[Case]) {
        let fits_unshifted = cases[0].low >= 0 && cases[cases.len() - 1].high < self.pointer.lane_bits().into();
        let low = if fits_unshifted { 0 } else { cases[0].low };
        let offset = self.checked_offset(switch, cases, low);
        let mut groups: Vec<(ir::Block, u64, f32)> = Vec::new();
        for case in cases {
            let bits = crate::low_bits((case.high - case.low + 1) as u32) << (case.low - low);
            match groups.iter_mut().find(|group| group.0 == case.target) {
                Some(group) => (group.1, group.2) = (group.1 | bits, group.2 + case.weight),
                None => groups.push((case.target, bits, case.weight)),
            }
        }
        groups.sort_by(|one, other| other.2.total_cmp(&one.2));
        let last = switch.default.or_else(|| groups.pop().map(|group| group.0));
        let one = self.index(1);
        let (bit, mut rest) = (self.shl(one, offset), weight(cases) + switch.default_weight / 2.0);
        for (target, bits, weight) in groups {
            let hit = self.and_imm(bit, bits as i64);
            let hit = self.cmp_imm(Cond::Ne, hit, 0);
            rest = (rest - weight).max(0.0);
            self.leave_if(hit, target, share(weight, rest));
        }
        last.into_iter().for_each(|last| self.leave(last));
    }

    fn jump_table(&mut self, switch: Switch, cases: &[Case]) {
        // A few unused entries are cheaper than a subtraction.
        let low = if (0..=2).contains(&cases[0].low) { 0 } else { cases[0].low };
        let offset = self.checked_offset(switch, cases, low);
        let table = self.function.jump_tables.next_key();
        self.node(Op::JumpTable(table), Ty::NONE, &[offset]);
        let (from, total) = (self.cursor.block, weight(cases) + switch.default_weight / 2.0);
        let mut edges: HashMap<ir::Block, usize> = HashMap::new();
        let mut entry_for = |builder: &mut Self, target: ir::Block, weight: f32| -> Block {
            let count = edges.len();
            let nth = *edges.entry(target).or_insert_with(|| {
                builder.edge_through_block(target, 0.0, |_| {});
                count
            });
            let edge = &mut builder.function.blocks[from].succs[nth];
            edge.probability += weight / total;
            edge.to
        };
        let mut targets = Vec::new();
        for case in cases {
            let start = (case.low - low) as usize;
            if targets.len() < start {
                let gap = entry_for(
                    self,
                    switch.default.unwrap_or(case.target),
                    switch.default_weight / (2 * cases.len()) as f32,
                );
                targets.resize(start, gap);
            }
            let block = entry_for(self, case.target, case.weight);
            targets.resize((case.high - low) as usize + 1, block);
        }
        self.function.jump_tables.push(JumpTableData { targets, entry_bytes: 4, shift: 0, base: None });
    }
}
