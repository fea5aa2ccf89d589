//! Arithmetic on words.

use sieve_dag::{Extend, Node, Op, Sign};
use sieve_isa::{Opcode, VReg};
use sieve_select::Cc;

use super::{Input, Thumb};
use crate::codec::is_modified;
use crate::{feature, op};

/// The rows of one operation, for an immediate, a register and a shifted register.
#[derive(Clone, Copy)]
pub(super) struct Forms(pub Opcode, pub Opcode, pub Opcode);

pub(super) const ADD: Forms = Forms(op::ADD_RI, op::ADD_RR, op::ADD_RS);
pub(super) const SUB: Forms = Forms(op::SUB_RI, op::SUB_RR, op::SUB_RS);
pub(super) const RSB: Forms = Forms(op::RSB_RI, op::RSB_RR, op::RSB_RS);
pub(super) const ADDS: Forms = Forms(op::ADDS_RI, op::ADDS_RR, op::ADDS_RS);
pub(super) const SUBS: Forms = Forms(op::SUBS_RI, op::SUBS_RR, op::SUBS_RS);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shift {
    Lsl,
    Lsr,
    Asr,
    Ror,
}

impl From<Shift> for Input {
    fn from(shift: Shift) -> Input {
        (shift as u8).into()
    }
}

/// The flexible second operand.
#[derive(Clone, Copy)]
pub(super) enum Second {
    Immediate(u32),
    Register(Input),
    Shifted(Input, Shift, u32),
}

impl Second {
    pub fn is_register(self) -> bool {
        matches!(self, Second::Register(_))
    }
}

/// The rows that multiply halves, indexed by whether each operand's is the top one.
const HALF_PRODUCTS: [[[Opcode; 3]; 2]; 2] = [
    [[op::SMULBB, op::SMLABB, op::SMLALBB], [op::SMULBT, op::SMLABT, op::SMLALBT]],
    [[op::SMULTB, op::SMLATB, op::SMLALTB], [op::SMULTT, op::SMLATT, op::SMLALTT]],
];

impl Thumb<'_, '_, '_> {
    pub(super) fn integer(&mut self, node: Node) -> Option<VReg> {
        let first = *self.args(node).first()?;
        let second = self.args(node).get(1).copied().unwrap_or(first);
        Some(match self.op(node) {
            Op::Add => self.add(first, second),
            Op::Sub => self.subtract(first, second),
            Op::Mul => self.multiply(first, second),
            Op::MulHigh(Sign::Signed) if self.arm.has(feature::DSP) => make!(self, op::SMMUL, first, second),
            Op::MulHigh(sign) => self.long_multiply(sign, first, second)[1],
            Op::Div(sign) => make!(self, if sign == Sign::Signed { op::SDIV } else { op::UDIV }, first, second),
            Op::Min(_) | Op::Max(_) => self.extremum(node),
            Op::Abs => self.absolute(first),
            Op::AddSat(Sign::Signed) => make!(self, op::QADD, first, second),
            Op::SubSat(Sign::Signed) => make!(self, op::QSUB, first, second),
            Op::AddSat(Sign::Unsigned) => {
                let sum = self.commutative(ADDS, first, second)[0];
                self.constant_if(Cc::Hs, u32::MAX, sum)
            }
            Op::SubSat(Sign::Unsigned) => {
                let difference = self.binary(SUBS, first, self.second(second))[0];
                self.constant_if(Cc::Lo, 0, difference)
            }
            _ => return self.bitwise(node),
        })
    }

    pub(super) fn as_any_shift(&self, node: Node) -> Option<(Node, Shift, u32)> {
        let (shift, amount) = match self.op(node) {
            Op::Shl => (Shift::Lsl, self.as_word(self.arg(node, 1))?),
            Op::Shr(Sign::Unsigned) => (Shift::Lsr, self.as_word(self.arg(node, 1))?),
            Op::Shr(Sign::Signed) => (Shift::Asr, self.as_word(self.arg(node, 1))?),
            op @ (Op::FunnelShl | Op::FunnelShr) if self.arg(node, 0) == self.arg(node, 1) => {
                let amount = self.as_word(self.arg(node, 2))?;
                (Shift::Ror, if op == Op::FunnelShl { amount.wrapping_neg() } else { amount } % 32)
            }
            _ => return None,
        };
        (1..32).contains(&amount).then(|| (self.arg(node, 0), shift, amount))
    }

    /// A shift is repeated in each user, unless some other user already needs it in a register.
    pub(super) fn is_free_to_repeat(&self, node: Node) -> bool {
        self.can_fold(node)
            || (self.is_near(node) && !self.is_needed(node) && self.use_count(node) <= 3 && !self.dag.goal().is_size())
    }

    pub(super) fn second(&self, node: Node) -> Second {
        if let Some(value) = self.as_word(node).filter(|&value| is_modified(value)) {
            return Second::Immediate(value);
        }
        match self.as_any_shift(node).filter(|_| self.is_free_to_repeat(node)) {
            Some((value, shift, amount)) => Second::Shifted(value.into(), shift, amount),
            None => Second::Register(node.into()),
        }
    }

    /// Gives no value for a comparison.
    pub(super) fn binary(
        &mut self,
        forms: Forms,
        first: impl Into<Input>,
        second: Second,
    ) -> smallvec::SmallVec<[VReg; 4]> {
        let first = first.into();
        match second {
            Second::Immediate(value) => make_all!(self, forms.0, first, value),
            Second::Register(second) => make_all!(self, forms.1, first, second),
            Second::Shifted(value, shift, amount) => make_all!(self, forms.2, first, value, shift, amount),
        }
    }

    pub(super) fn commutative(&mut self, forms: Forms, left: Node, right: Node) -> smallvec::SmallVec<[VReg; 4]> {
        match (self.second(left), self.second(right)) {
            (folded, Second::Register(_)) if !folded.is_register() => self.binary(forms, right, folded),
            (_, second) => self.binary(forms, left, second),
        }
    }

    pub(super) fn add_constant(&mut self, value: VReg, constant: i32) -> VReg {
        match crate::passes::single_add(constant) {
            _ if constant == 0 => value,
            Some((opcode, immediate)) => make!(self, opcode, value, immediate),
            None => make!(self, op::ADD_RR, value, self.word(constant as u32)),
        }
    }

    pub(super) fn add(&mut self, left: Node, right: Node) -> VReg {
        if let Some(constant) = self.as_word(right) {
            if let Op::Slot(slot) = self.op(left) {
                return make!(self, op::SLOT_ADDRESS, slot, constant as i32);
            }
            if let Some((opcode, immediate)) = crate::passes::single_add(constant as i32) {
                return make!(self, opcode, left, immediate);
            }
        }
        let fused = [[left, right], [right, left]].into_iter().find_map(|[sum, term]| self.accumulate(sum, term));
        fused.unwrap_or_else(|| self.commutative(ADD, left, right)[0])
    }

    /// An addition that also does the work of `term`.
    fn accumulate(&mut self, sum: Node, term: Node) -> Option<VReg> {
        let has_dsp = self.arm.has(feature::DSP);
        if !self.can_fold(term) {
            return None;
        }
        match self.op(term) {
            Op::Mul => {
                let [left, right] = self.operands(term);
                Some(match self.as_half_product(left, right) {
                    Some((rows, left, right)) => make!(self, rows[1], left, right, sum),
                    None => make!(self, op::MLA, left, right, sum),
                })
            }
            Op::MulHigh(Sign::Signed) if has_dsp => {
                Some(make!(self, op::SMMLA, self.arg(term, 0), self.arg(term, 1), sum))
            }
            Op::Proj(1) if has_dsp => {
                let product = self.arg(term, 0);
                let [left, right] = self.as_single(product, Op::WideMul(Sign::Signed))?;
                Some(make!(self, op::SMMLA, left, right, sum))
            }
            Op::Cmp(_) | Op::FCmp(_) | Op::WideCmp(_) if self.has_conditional_select() => {
                let sum = self.reg(sum);
                Some(make!(self, op::CINC, sum, self.test(term)))
            }
            _ => {
                let (rows, value, rotation) = self.as_extension(term).filter(|_| has_dsp)?;
                Some(make!(self, rows[1], sum, value, rotation))
            }
        }
    }

    fn subtract(&mut self, left: Node, right: Node) -> VReg {
        if self.is_zero(left) && self.is_test(right) && self.can_fold(right) {
            return self.all_ones_if(right);
        }
        if let Some([one, other]) = self.as_op(right, Op::Mul).filter(|_| self.can_fold(right)) {
            return make!(self, op::MLS, one, other, left);
        }
        match (self.second(left), self.second(right)) {
            (folded @ Second::Immediate(_), Second::Register(_))
            | (folded @ Second::Shifted(..), Second::Register(_)) => self.binary(RSB, right, folded)[0],
            (_, second) => self.binary(SUB, left, second)[0],
        }
    }

    /// The register whose low or top half, sign-extended, is `node`, and whether using it saves an instruction.
    fn as_half(&self, node: Node) -> Option<(Node, usize, bool)> {
        match (self.op(node), self.as_shift(node, Op::Shr(Sign::Signed))) {
            (Op::SignExtendLow(16), _) => Some((self.arg(node, 0), 0, true)),
            (_, Some((value, 16))) => Some((value, 1, true)),
            _ => self.is_extended(node, 16, Extend::Sign).then_some((node, 0, false)),
        }
    }

    /// The rows that multiply, add to a word and add to a pair of words, with their operands.
    pub(super) fn as_half_product(&self, left: Node, right: Node) -> Option<([Opcode; 3], Node, Node)> {
        let may_save = |node| matches!(self.op(node), Op::SignExtendLow(16) | Op::Shr(Sign::Signed));
        if !self.arm.has(feature::DSP) || !(may_save(left) || may_save(right)) {
            return None;
        }
        let (left, right) = (self.as_half(left)?, self.as_half(right)?);
        (left.2 || right.2).then_some((HALF_PRODUCTS[left.1][right.1], left.0, right.0))
    }

    fn multiply(&mut self, left: Node, right: Node) -> VReg {
        if let Some(product) = self.as_word(right).and_then(|factor| self.multiply_by_shifting(left, factor)) {
            return product;
        }
        match self.as_half_product(left, right) {
            Some((rows, left, right)) => make!(self, rows[0], left, right),
            None => make!(self, op::MUL, left, right),
        }
    }

    fn multiply_by_shifting(&mut self, value: Node, factor: u32) -> Option<VReg> {
        let forms = [(ADD, factor.wrapping_sub(1)), (RSB, factor.wrapping_add(1)), (SUB, 1_u32.wrapping_sub(factor))];
        let (forms, power) = forms.into_iter().find(|&(_, power)| power > 1 && power.is_power_of_two())?;
        Some(self.binary(forms, value, Second::Shifted(value.into(), Shift::Lsl, power.ilog2()))[0])
    }
}
