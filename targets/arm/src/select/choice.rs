//! Values that depend on the flags: by Armv8.1-M's conditional selects, and otherwise by a move in an IT block.

use sieve_dag::{Cond, FCond, Node, Op, Sign};
use sieve_isa::{Opcode, VReg};
use sieve_select::Cc;

use super::integer::Shift;
use super::{Input, Thumb};
use crate::passes::single_move;
use crate::registers::ZR;
use crate::{feature, op};

/// What decides a choice.
#[derive(Clone, Copy)]
enum Test {
    Node(Node),
    Words(Cond, [Node; 2]),
}

impl Thumb<'_, '_, '_> {
    pub(super) fn has_conditional_select(&self) -> bool {
        self.arm.has(feature::V8_1M_MAIN)
    }

    fn run(&mut self, test: Test) -> Cc {
        match test {
            Test::Node(node) => self.test(node),
            Test::Words(cond, operands) => self.compare_words(cond, operands),
        }
    }

    /// Zero or one.
    pub(super) fn truth(&mut self, node: Node) -> VReg {
        let zero = match self.as_cmp(node).and_then(|(cond, left, right)| Some((cond, left, self.as_const(right)?))) {
            Some((Cond::Slt, value, 0)) => return self.shift_by(Shift::Lsr, value, 31),
            _ if self.has_conditional_select() => None,
            Some((Cond::Eq, value, 0)) => {
                let zeros = make!(self, op::CLZ, value);
                return self.shift_by(Shift::Lsr, zeros, 5);
            }
            _ => Some(self.own_constant(0)),
        };
        let cc = self.test_directly(node, 1).expect("the node is a comparison");
        match zero {
            Some(zero) => make!(self, op::MOVE_IF_I, zero, 1, cc),
            None => make!(self, op::CSET, cc),
        }
    }

    /// All ones if a comparison holds, and otherwise zero.
    pub(super) fn all_ones_if(&mut self, test: Node) -> VReg {
        match self.as_cmp(test).and_then(|(cond, left, right)| Some((cond, left, self.as_const(right)?))) {
            Some((Cond::Slt, value, 0)) => self.shift_by(Shift::Asr, value, 31),
            Some((Cond::Sgt, value, -1) | (Cond::Sge, value, 0)) => make!(self, op::MVN_S, value, Shift::Asr, 31),
            _ if self.has_conditional_select() => make!(self, op::CSETM, self.test(test)),
            _ => make!(self, op::MOVE_IF_I, self.own_constant(0), u32::MAX, self.test(test)),
        }
    }

    /// A constant that is about to be overwritten, and so is not worth sharing.
    fn own_constant(&mut self, value: u32) -> VReg {
        let constant = self.word(value);
        self.last_inst().traits |= sieve_isa::Traits::ANCHORED;
        constant
    }

    /// `constant` is zero or all ones.
    pub(super) fn constant_if(&mut self, cc: Cc, constant: u32, otherwise: VReg) -> VReg {
        match self.has_conditional_select() {
            true => make!(self, if constant == 0 { op::CSEL } else { op::CSINV }, otherwise, ZR, cc.inverse()),
            false => make!(self, op::MOVE_IF_I, otherwise, constant, cc),
        }
    }

    pub(super) fn choose(&mut self, node: Node) -> VReg {
        let [condition, if_true, if_false] = self.operands(node);
        if self.ty(node).is_float() {
            return self.choose_float(condition, if_true, if_false);
        }
        self.choose_word(Test::Node(condition), if_true, if_false)
    }

    fn choose_word(&mut self, test: Test, if_true: Node, if_false: Node) -> VReg {
        let orders = [(if_true, if_false, false), (if_false, if_true, true)];
        if self.has_conditional_select() {
            let changed =
                orders.iter().find_map(|&(kept, other, swapped)| Some((kept, self.as_changed(other, kept)?, swapped)));
            // A short move in an IT block is no longer than `csel`, and needs no register for its constant.
            let is_better_moved = |node: Node| {
                !self.is_in_loop() && self.as_word(node).is_some_and(|value| value != 0 && single_move(value).is_some())
            };
            if changed.is_some() || !(is_better_moved(if_true) || is_better_moved(if_false)) {
                let (kept, (opcode, other), swapped) =
                    changed.unwrap_or((if_true, (op::CSEL, self.or_zero(if_false)), false));
                let (kept, other) = (self.operand(self.or_zero(kept)), self.operand(other));
                return make!(self, opcode, kept, other, self.run(test).inverse_if(swapped));
            }
        }
        for (moved, kept, swapped) in orders {
            if let Some(constant) = self.as_word(moved).filter(|&value| single_move(value).is_some()) {
                let kept = self.as_word(kept).map(|value| self.own_constant(value)).unwrap_or_else(|| self.reg(kept));
                return make!(self, op::MOVE_IF_I, kept, constant, self.run(test).inverse_if(swapped));
            }
        }
        // The result overwrites the operand that is likelier to die here.
        let (moved, kept, swapped) = orders[usize::from(self.use_count(if_true) < self.use_count(if_false))];
        let (kept, moved) = (self.reg(kept), self.reg(moved));
        make!(self, op::MOVE_IF, kept, moved, self.run(test).inverse_if(swapped))
    }

    fn is_in_loop(&self) -> bool {
        self.dag.control.loop_of(self.current_block()).is_some()
    }

    fn or_zero(&self, node: Node) -> Input {
        if self.is_zero(node) { ZR.into() } else { node.into() }
    }

    /// A conditional select that computes `node` from its second operand, which may be `other`.
    fn as_changed(&self, node: Node, other: Node) -> Option<(Opcode, Input)> {
        if let Some(constant) = self.as_word(node) {
            let other_constant = self.as_word(other);
            return match constant {
                1 => Some((op::CSINC, ZR.into())),
                u32::MAX => Some((op::CSINV, ZR.into())),
                _ if other_constant == Some(constant.wrapping_sub(1)) => Some((op::CSINC, self.or_zero(other))),
                _ => None,
            };
        }
        let (opcode, value) = match (self.as_op_imm(node, Op::Add), self.as_not(node), self.as_neg(node)) {
            (Some((value, 1)), ..) => (op::CSINC, value),
            (_, Some(value), _) => (op::CSINV, value),
            (.., Some(value)) => (op::CSNEG, value),
            _ => return None,
        };
        self.can_fold(node).then_some((opcode, value.into()))
    }

    fn choose_float(&mut self, condition: Node, if_true: Node, if_false: Node) -> VReg {
        let bits = self.ty(if_true).lane_bits().max(32);
        let (if_true, if_false) = (self.reg(if_true), self.reg(if_false));
        let has_select = self.arm.has_row(op::VSELEQ.of(bits));
        let cc = match self.op(condition) {
            // `vsel` has only the conditions for "greater".
            Op::FCmp(cond @ (FCond::Olt | FCond::Ole | FCond::Ugt | FCond::Uge))
                if has_select && self.can_fold(condition) && !self.is_zero(self.arg(condition, 1)) =>
            {
                self.compare_floats(condition, cond.swapped(), [self.arg(condition, 1), self.arg(condition, 0)])
            }
            _ => self.test(condition),
        };
        let selects = [(Cc::Eq, op::VSELEQ), (Cc::Vs, op::VSELVS), (Cc::Ge, op::VSELGE), (Cc::Gt, op::VSELGT)];
        match selects.into_iter().find(|&(own, _)| has_select && (own == cc || own == cc.inverse())) {
            Some((own, family)) if own == cc => make!(self, family.of(bits), if_true, if_false),
            Some((_, family)) => make!(self, family.of(bits), if_false, if_true),
            None => make!(self, op::MOVE_IF_F.of(bits), if_false, if_true, cc),
        }
    }

    pub(super) fn extremum(&mut self, node: Node) -> VReg {
        if let Some(clamped) = self.saturate(node) {
            return clamped;
        }
        let [left, right] = self.operands(node);
        let cond = match (self.op(node), self.as_const(right)) {
            (Op::Max(Sign::Signed), Some(0)) => return make!(self, op::BIC_RS, left, left, Shift::Asr, 31),
            (Op::Min(Sign::Signed), Some(0)) => return make!(self, op::AND_RS, left, left, Shift::Asr, 31),
            (Op::Max(Sign::Signed), Some(-1)) => return make!(self, op::ORR_RS, left, left, Shift::Asr, 31),
            (Op::Max(sign), _) => Cond::greater(sign),
            (Op::Min(sign), _) => Cond::less(sign),
            _ => unreachable!("the node is a minimum or a maximum"),
        };
        self.choose_word(Test::Words(cond, [left, right]), left, right)
    }

    /// A clamp to the range of a narrower integer.
    fn saturate(&mut self, node: Node) -> Option<VReg> {
        let (min, max) = (Op::Min(Sign::Signed), Op::Max(Sign::Signed));
        let (inner, bound) = (self.arg(node, 0), self.as_const(self.arg(node, 1))?);
        let (value, least, most) = match self.op(node) {
            Op::Min(sign) => {
                let (value, least) =
                    self.as_op_imm(inner, max).filter(|&(_, least)| sign == Sign::Signed || least >= 0)?;
                (value, least, bound)
            }
            Op::Max(Sign::Signed) => self.as_op_imm(inner, min).map(|(value, most)| (value, bound, most))?,
            _ => return None,
        };
        let bits = (most > 0 && (most + 1).count_ones() == 1).then(|| most.count_ones())?;
        let (rows, bits) = match least {
            0 => ([op::USAT, op::USAT_ASR], bits),
            _ if least == !most => ([op::SSAT, op::SSAT_ASR], bits + 1),
            _ => return None,
        };
        Some(match self.as_any_shift(value).filter(|_| self.can_fold(value)) {
            Some((value, Shift::Lsl, amount)) => make!(self, rows[0], bits, value, amount),
            Some((value, Shift::Asr, amount)) => make!(self, rows[1], bits, value, amount),
            _ => make!(self, rows[0], bits, value, 0),
        })
    }

    pub(super) fn absolute(&mut self, value: Node) -> VReg {
        if self.has_conditional_select() {
            make_all!(self, op::CMP_RI, value, 0);
            return make!(self, op::CNEG, value, Cc::Mi);
        }
        let flipped = make!(self, op::EOR_RS, value, value, Shift::Asr, 31);
        make!(self, op::SUB_RS, flipped, value, Shift::Asr, 31)
    }
}
