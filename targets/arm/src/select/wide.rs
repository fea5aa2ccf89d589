//! Arithmetic on pairs of words. Each function gives the low word and the high one.

use sieve_dag::{Node, Op, Sign};
use sieve_isa::VReg;
use sieve_select::Cc;

use super::Thumb;
use super::integer::{ADDS, Forms, SUBS, Shift};
use crate::codec::is_modified;
use crate::{feature, op};

const ADC: Forms = Forms(op::ADC_RI, op::ADC_RR, op::ADC_RS);
const SBC: Forms = Forms(op::SBC_RI, op::SBC_RR, op::SBC_RS);

fn pair(values: &[VReg]) -> [VReg; 2] {
    [values[0], values[1]]
}

impl Thumb<'_, '_, '_> {
    pub(super) fn wide(&mut self, node: Node) -> [VReg; 2] {
        match self.op(node) {
            Op::WideAdd => match self.high_accumulation(node) {
                Some(high) => [high; 2],
                None => self.wide_add(self.operands(node)),
            },
            Op::WideMul(Sign::Signed) if self.needs_only_high_word(node) => {
                [make!(self, op::SMMUL, self.arg(node, 0), self.arg(node, 1)); 2]
            }
            Op::WideSub => self.wide_subtract(self.operands(node)),
            Op::WideMul(sign) => self.long_multiply(sign, self.arg(node, 0), self.arg(node, 1)),
            op => {
                let shift = match op {
                    Op::WideShr(Sign::Signed) => Shift::Asr,
                    Op::WideShr(Sign::Unsigned) => Shift::Lsr,
                    _ => Shift::Lsl,
                };
                let [low, high, amount] = self.operands(node);
                match self.as_word(amount) {
                    Some(amount) => self.wide_shift_by(shift, low, high, amount % 64),
                    None => self.wide_shift(shift, low, high, self.low_bits_of(amount, 8)),
                }
            }
        }
    }

    pub(super) fn long_multiply(&mut self, sign: Sign, left: Node, right: Node) -> [VReg; 2] {
        pair(&make_all!(self, if sign == Sign::Signed { op::SMULL } else { op::UMULL }, left, right))
    }

    /// The product whose words these are, if nothing else needs it.
    fn as_product(&self, low: Node, high: Node) -> Option<(Sign, [Node; 2])> {
        let [product] = self.as_op(low, Op::Proj(0)).filter(|&tuple| self.as_op(high, Op::Proj(1)) == Some(tuple))?;
        let Op::WideMul(sign) = self.op(product) else { return None };
        (self.can_fold(low) && self.can_fold(high)).then(|| (sign, self.operands(product)))
    }

    /// The two words whose sum, with its carry, is `pair`.
    fn as_sum_of_words(&self, [low, high]: [Node; 2]) -> Option<[Node; 2]> {
        let [sum] = self.as_op(low, Op::Proj(0)).filter(|&tuple| self.as_op(high, Op::Proj(1)) == Some(tuple))?;
        let [one, one_high, other, other_high] = self.as_op(sum, Op::WideAdd)?;
        (self.is_zero(one_high) && self.is_zero(other_high) && self.can_fold(low) && self.can_fold(high))
            .then_some([one, other])
    }

    /// Whether the DSP extension's multiplies that drop the low word would do for `pair`.
    fn needs_only_high_word(&self, pair: Node) -> bool {
        self.arm.has(feature::DSP) && self.find_proj(pair, 0).is_none()
    }

    /// The high word of a signed product plus a word that is shifted up, or plus a half to round it.
    fn high_accumulation(&mut self, node: Node) -> Option<VReg> {
        let [low, high, other_low, other_high] = self.operands(node);
        let orders = [([low, high], [other_low, other_high]), ([other_low, other_high], [low, high])];
        let (sum, [left, right]) =
            orders.into_iter().find_map(|(sum, term)| match self.as_product(term[0], term[1])? {
                (Sign::Signed, factors) if self.needs_only_high_word(node) => Some((sum, factors)),
                _ => None,
            })?;
        Some(match (self.as_word(sum[0])?, self.is_zero(sum[1])) {
            (0x8000_0000, true) => make!(self, op::SMMULR, left, right),
            (0x8000_0000, false) => make!(self, op::SMMLAR, left, right, sum[1]),
            (0, _) => make!(self, op::SMMLA, left, right, sum[1]),
            _ => return None,
        })
    }

    fn wide_add(&mut self, [low, high, other_low, other_high]: [Node; 4]) -> [VReg; 2] {
        for (sum, term) in [([low, high], [other_low, other_high]), ([other_low, other_high], [low, high])] {
            if let Some((sign, [left, right])) = self.as_product(term[0], term[1]) {
                if sign == Sign::Unsigned
                    && self.arm.has(feature::DSP)
                    && let Some(words) = self.as_sum_of_words(sum)
                {
                    return pair(&make_all!(self, op::UMAAL, words[0], words[1], left, right));
                }
                let halves = self.as_half_product(left, right).filter(|_| sign == Sign::Signed);
                let whole = if sign == Sign::Signed { op::SMLAL } else { op::UMLAL };
                let (opcode, left, right) =
                    halves.map_or((whole, left, right), |(rows, left, right)| (rows[2], left, right));
                return pair(&make_all!(self, opcode, sum[0], sum[1], left, right));
            }
        }
        // Subtracting the negation leaves the same carry, unless that is zero.
        let low = match self.as_word(other_low).map(u32::wrapping_neg).filter(|&negated| (1..0x100).contains(&negated))
        {
            Some(negated) => make!(self, op::SUBS_RI, low, negated),
            None => self.commutative(ADDS, low, other_low)[0],
        };
        let high = match self.as_word(other_high).filter(|&bits| !is_modified(bits) && is_modified(!bits)) {
            Some(bits) => make!(self, op::SBC_RI, high, !bits),
            None => self.commutative(ADC, high, other_high)[0],
        };
        [low, high]
    }

    fn wide_subtract(&mut self, [low, high, other_low, other_high]: [Node; 4]) -> [VReg; 2] {
        let low = match self.as_word(low).filter(|&bits| is_modified(bits)) {
            Some(bits) => make!(self, op::RSBS_RI, other_low, bits),
            None => self.binary(SUBS, low, self.second(other_low))[0],
        };
        let high = match self.is_zero(high) {
            true => make!(self, op::SBC_RS, other_high, other_high, Shift::Lsl, 1),
            false => self.binary(SBC, high, self.second(other_high))[0],
        };
        [low, high]
    }

    fn wide_shift_by(&mut self, shift: Shift, low: Node, high: Node, amount: u32) -> [VReg; 2] {
        let mut word = |shift, value: Node, amount| {
            if amount == 0 { self.reg(value) } else { self.shift_by(shift, value, amount) }
        };
        match (shift, amount) {
            (_, 0) => [word(shift, low, 0), word(shift, high, 0)],
            (Shift::Lsl, 32..) => {
                let high = word(shift, low, amount - 32);
                [self.word(0), high]
            }
            (Shift::Lsr, 32..) => [word(shift, high, amount - 32), self.word(0)],
            (_, 32..) => [word(shift, high, amount - 32), word(shift, high, 31)],
            _ if self.arm.has(feature::MVE) => {
                pair(&make_all!(self, [op::LSLL_I, op::LSRL_I, op::ASRL_I][shift as usize], low, high, amount))
            }
            (Shift::Lsl, _) => {
                let high = make!(self, op::ORR_RS, self.shift_by(shift, high, amount), low, Shift::Lsr, 32 - amount);
                [self.shift_by(shift, low, amount), high]
            }
            _ => {
                let low =
                    make!(self, op::ORR_RS, self.shift_by(Shift::Lsr, low, amount), high, Shift::Lsl, 32 - amount);
                [low, self.shift_by(shift, high, amount)]
            }
        }
    }

    /// A shift by a register reads a byte of it, so a negative amount shifts everything out.
    fn wide_shift(&mut self, shift: Shift, low: Node, high: Node, amount: Node) -> [VReg; 2] {
        if self.arm.has(feature::MVE) {
            let amount = if shift == Shift::Lsr { make!(self, op::RSB_RI, amount, 0) } else { self.reg(amount) };
            return pair(&make_all!(
                self,
                if shift == Shift::Asr { op::ASRL_R } else { op::LSLL_R },
                low,
                high,
                amount
            ));
        }
        let (along, against, source, sink) = match shift {
            Shift::Lsl => (op::LSL_RR, op::LSR_RR, low, high),
            _ => (op::LSR_RR, op::LSL_RR, high, low),
        };
        let own = if shift == Shift::Asr { op::ASR_RR } else { along };
        let crossing = make!(self, against, source, make!(self, op::RSB_RI, amount, 32));
        let near = make!(self, op::ORR_RR, make!(self, along, sink, amount), crossing);
        let excess = make!(self, op::SUB_RI, amount, 32);
        let far = make!(self, own, source, excess);
        let mixed = if shift == Shift::Asr {
            make_all!(self, op::TST_RI, excess, 0x80);
            make!(self, op::MOVE_IF, near, far, Cc::Eq)
        } else {
            make!(self, op::ORR_RR, near, far)
        };
        let shifted = make!(self, own, source, amount);
        if shift == Shift::Lsl { [shifted, mixed] } else { [mixed, shifted] }
    }
}
