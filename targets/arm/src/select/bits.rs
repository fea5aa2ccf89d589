//! Logic, shifts, extensions and bit fields.

use sieve_dag::{Flags, Node, Op, Sign};
use sieve_isa::{Opcode, VReg};

use super::Thumb;
use super::integer::{Forms, Second, Shift};
use crate::codec::is_modified;
use crate::{feature, op};

const AND: Forms = Forms(op::AND_RI, op::AND_RR, op::AND_RS);
const BIC: Forms = Forms(op::BIC_RI, op::BIC_RR, op::BIC_RS);
const ORR: Forms = Forms(op::ORR_RI, op::ORR_RR, op::ORR_RS);
const ORN: Forms = Forms(op::ORN_RI, op::ORN_RR, op::ORN_RS);
pub(super) const EOR: Forms = Forms(op::EOR_RI, op::EOR_RR, op::EOR_RS);

/// The lowest bit and the length of a run of ones.
fn as_run(mask: u32) -> Option<(u32, u32)> {
    let (low, length) = (mask.trailing_zeros(), mask.count_ones());
    (mask != 0 && low + length + mask.leading_zeros() == 32).then_some((low, length))
}

impl Thumb<'_, '_, '_> {
    pub(super) fn bitwise(&mut self, node: Node) -> Option<VReg> {
        let first = self.arg(node, 0);
        Some(match self.op(node) {
            Op::And => self.and(first, self.arg(node, 1)),
            Op::Or => self.or(node),
            Op::Xor => self.xor(first, self.arg(node, 1)),
            Op::Shl | Op::Shr(_) => self.shift(node),
            Op::FunnelShl | Op::FunnelShr => self.funnel(node),
            Op::SignExtendLow(1) if self.is_test(first) && self.can_fold(first) => self.all_ones_if(first),
            Op::SignExtendLow(bits) => self.sign_extend(first, bits.into()),
            Op::LeadingZeros => make!(self, op::CLZ, first),
            Op::TrailingZeros => make!(self, op::CLZ, make!(self, op::RBIT, first)),
            Op::ByteSwap => make!(self, op::REV, first),
            Op::BitReverse => make!(self, op::RBIT, first),
            _ => return None,
        })
    }

    /// The operand and the amount of a right shift that leaves a field of `bits` bits intact.
    fn as_field(&self, node: Node, bits: u32) -> Option<(Node, u32)> {
        let (value, shift, amount) = self.as_any_shift(node)?;
        (shift != Shift::Lsl && amount + bits <= 32 && self.is_free_to_repeat(node)).then_some((value, amount))
    }

    /// For the extension of a byte or a half: the row that does it, the row that also adds, the operand and its rotation.
    pub(super) fn as_extension(&self, node: Node) -> Option<([Opcode; 2], Node, u32)> {
        let (sign, value, bits) = self.as_low_extension(node)?;
        let rows = match (sign, bits) {
            (Sign::Unsigned, 8) => [op::UXTB, op::UXTAB],
            (Sign::Unsigned, 16) => [op::UXTH, op::UXTAH],
            (Sign::Signed, 8) => [op::SXTB, op::SXTAB],
            (Sign::Signed, 16) => [op::SXTH, op::SXTAH],
            _ => return None,
        };
        match self.as_field(value, bits) {
            Some((value, rotation)) => (rotation % 8 == 0).then_some((rows, value, rotation)),
            None => Some((rows, value, 0)),
        }
    }

    fn sign_extend(&mut self, value: Node, bits: u32) -> VReg {
        match (self.as_field(value, bits), bits) {
            (Some((whole, low)), _) => make!(self, op::SBFX, whole, low, bits),
            (None, 8) => make!(self, op::SXTB, value, 0),
            (None, 16) => make!(self, op::SXTH, value, 0),
            (None, _) => make!(self, op::SBFX, value, 0, bits),
        }
    }

    /// `left op right`, or `left inverted_op x` if either is `not x`.
    fn logic(&mut self, plain: Forms, inverted: Forms, left: Node, right: Node) -> VReg {
        if let Some(bits) = self.as_word(right).filter(|&bits| !is_modified(bits) && is_modified(!bits)) {
            return make!(self, inverted.0, left, !bits);
        }
        for [kept, other] in [[left, right], [right, left]] {
            if let Some(value) = self.as_not(other).filter(|_| self.is_free_to_repeat(other)) {
                return self.binary(inverted, kept, self.second(value))[0];
            }
        }
        self.commutative(plain, left, right)[0]
    }

    fn and(&mut self, left: Node, right: Node) -> VReg {
        let masked = self.as_word(right).and_then(|mask| self.mask(left, mask));
        masked.unwrap_or_else(|| self.logic(AND, BIC, left, right))
    }

    /// The ways to apply a mask other than `and` and `bic`.
    fn mask(&mut self, value: Node, mask: u32) -> Option<VReg> {
        let is_immediate = is_modified(mask) || is_modified(!mask);
        Some(match (as_run(mask), as_run(!mask)) {
            (Some((0, bits)), _) => match (self.as_field(value, bits), bits) {
                (Some((whole, low)), _) => make!(self, op::UBFX, whole, low, bits),
                (None, 8) => make!(self, op::UXTB, value, 0),
                (None, 16) => make!(self, op::UXTH, value, 0),
                (None, _) if is_immediate => return None,
                (None, _) => make!(self, op::UBFX, value, 0, bits),
            },
            _ if is_immediate => return None,
            (_, Some((low, bits))) => make!(self, op::BFC, value, low, bits),
            _ => return None,
        })
    }

    fn or(&mut self, node: Node) -> VReg {
        let [left, right] = self.operands(node);
        if let Some(inserted) = self.commuted(node).into_iter().find_map(|[kept, field]| self.insert_field(kept, field))
        {
            return inserted;
        }
        // An addition has more forms, and short ones that need no common register.
        let adds_better =
            |other: Node| matches!(self.op(other), Op::Slot(_) | Op::Mul) || self.as_extension(other).is_some();
        if self.has(node, Flags::DISJOINT)
            && (self.as_const(right).is_some() || adds_better(left) || adds_better(right))
        {
            return self.add(left, right);
        }
        self.logic(ORR, ORN, left, right)
    }

    /// `(whole & ~field_mask) | field`, where `field` has no other bits.
    fn insert_field(&mut self, kept: Node, field: Node) -> Option<VReg> {
        let (whole, mask) = self.as_op_imm(kept, Op::And).filter(|_| self.can_fold(kept))?;
        let (hole, (low, bits)) = (!mask as u32, as_run(!mask as u32)?);
        if self.as_const(field).is_some() || self.max_bits(field) & !hole != 0 {
            return None;
        }
        let strip = |node: Node, wanted: u32| match self.as_op_imm(node, Op::And) {
            Some((value, mask)) if mask as u32 & wanted == wanted => value,
            _ => node,
        };
        let placed = strip(field, hole);
        let source = match self.as_shift(placed, Op::Shl) {
            _ if low == 0 => placed,
            Some((value, amount)) if amount == low => strip(value, hole >> low),
            _ if (low, bits) == (16, 16) && self.arm.has(feature::DSP) => {
                return Some(make!(self, op::PKHBT, whole, placed, 0));
            }
            _ => return None,
        };
        Some(make!(self, op::BFI, whole, source, low, bits))
    }

    /// The bits that may be set.
    fn max_bits(&self, node: Node) -> u32 {
        !self.known(node).zeros as u32
    }

    fn xor(&mut self, left: Node, right: Node) -> VReg {
        if !self.is_all_ones(right) {
            return self.commutative(EOR, left, right)[0];
        }
        match self.second(left) {
            Second::Shifted(value, shift, amount) => make!(self, op::MVN_S, value, shift, amount),
            _ => make!(self, op::MVN_R, left),
        }
    }

    pub(super) fn shift_by(&mut self, shift: Shift, value: impl Into<super::Input>, amount: u32) -> VReg {
        make!(self, [op::LSL_RI, op::LSR_RI, op::ASR_RI, op::ROR_RI][shift as usize], value.into(), amount)
    }

    fn shift(&mut self, node: Node) -> VReg {
        let Some((value, shift, amount)) = self.as_any_shift(node) else {
            let opcode = match self.op(node) {
                Op::Shl => op::LSL_RR,
                Op::Shr(Sign::Unsigned) => op::LSR_RR,
                _ => op::ASR_RR,
            };
            return make!(self, opcode, self.arg(node, 0), self.low_bits_of(self.arg(node, 1), 8));
        };
        let inner = self.args(value).first().copied().filter(|_| self.can_fold(value));
        match (shift, self.op(value), inner) {
            (Shift::Asr, Op::ByteSwap, Some(inner)) if amount == 16 => make!(self, op::REVSH, inner),
            (Shift::Lsr | Shift::Asr, Op::Shl, Some(inner)) => match self.as_shift(value, Op::Shl) {
                Some((_, left)) if left <= amount => {
                    make!(
                        self,
                        if shift == Shift::Lsr { op::UBFX } else { op::SBFX },
                        inner,
                        amount - left,
                        32 - amount
                    )
                }
                _ => self.shift_by(shift, value, amount),
            },
            (Shift::Asr, Op::SignExtendLow(bits), Some(inner)) if amount < bits.into() => {
                make!(self, op::SBFX, inner, amount, u32::from(bits) - amount)
            }
            (Shift::Lsr, Op::And, Some(inner)) => {
                match self.as_word(self.arg(value, 1)).and_then(|mask| as_run(mask >> amount)) {
                    Some((0, bits)) => make!(self, op::UBFX, inner, amount, bits),
                    _ => self.shift_by(shift, value, amount),
                }
            }
            _ => self.shift_by(shift, value, amount),
        }
    }

    /// A node that agrees with `node` in its low `bits`.
    pub(super) fn low_bits_of(&self, node: Node, bits: u32) -> Node {
        match (self.as_op_imm(node, Op::And), self.op(node)) {
            (Some((value, mask)), _) if mask.trailing_ones() >= bits => value,
            (_, Op::SignExtendLow(kept)) if u32::from(kept) >= bits => self.arg(node, 0),
            _ => node,
        }
    }

    fn funnel(&mut self, node: Node) -> VReg {
        let ([high, low, amount], is_left) = (self.operands(node), self.op(node) == Op::FunnelShl);
        if let Some(amount) = self.as_word(amount) {
            return match if is_left { amount.wrapping_neg() } else { amount } % 32 {
                0 => self.reg(if is_left { high } else { low }),
                16 if high == low && self.op(low) == Op::ByteSwap => make!(self, op::REV16, self.arg(low, 0)),
                right if high == low => self.shift_by(Shift::Ror, low, right),
                right => make!(self, op::ORR_RS, self.shift_by(Shift::Lsr, low, right), high, Shift::Lsl, 32 - right),
            };
        }
        let amount = self.low_bits_of(amount, 5);
        if high == low {
            let right = if is_left { make!(self, op::RSB_RI, amount, 0) } else { self.reg(amount) };
            return make!(self, op::ROR_RR, low, right);
        }
        // A shift by 32 gives zero.
        let amount = make!(self, op::AND_RI, amount, 31);
        let rest = make!(self, op::RSB_RI, amount, 32);
        let (left, right) = if is_left { (amount, rest) } else { (rest, amount) };
        make!(self, op::ORR_RR, make!(self, op::LSL_RR, high, left), make!(self, op::LSR_RR, low, right))
    }
}
