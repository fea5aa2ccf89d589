//! Floating-point arithmetic and conversions.

use sieve_dag::{Node, Op, Rounding, Sign, Ty};
use sieve_isa::{Family, VReg};

use super::Thumb;
use super::integer::Shift;
use crate::{feature, op};

fn signed(sign: Sign, families: [Family; 2]) -> Family {
    families[usize::from(sign == Sign::Unsigned)]
}

impl Thumb<'_, '_, '_> {
    pub(super) fn float(&mut self, node: Node) -> Option<VReg> {
        let (ty, from, first) = (self.ty(node), self.operand_ty(node), self.arg(node, 0));
        let bits = ty.lane_bits();
        let family = match self.op(node) {
            Op::FAdd => op::VADD_F,
            Op::FSub => op::VSUB_F,
            Op::FMul => op::VMUL_F,
            Op::FDiv => op::VDIV_F,
            Op::FMin(_) => op::VMINNM_F,
            Op::FMax(_) => op::VMAXNM_F,
            Op::FAbs => op::VABS_F,
            Op::FSqrt => op::VSQRT_F,
            Op::FNeg => return Some(self.negate(first, bits)),
            Op::FRound(Rounding::Down) => op::VRINTM_F,
            Op::FRound(Rounding::Up) => op::VRINTP_F,
            Op::FRound(Rounding::TowardsZero) => op::VRINTZ_F,
            Op::FRound(Rounding::NearestAway) => op::VRINTA_F,
            Op::FRound(Rounding::NearestEven) => op::VRINTN_F,
            Op::FRound(Rounding::Current) => op::VRINTR_F,
            Op::FRound(Rounding::CurrentInexact) => op::VRINTX_F,
            Op::Fma => return Some(self.fused(self.operands(node))),
            Op::FCopySign => return Some(self.copy_sign(first, self.arg(node, 1))),
            Op::FExt if from == Ty::F16 => op::VCVTB_FROM_HALF,
            Op::FExt => return Some(make!(self, op::VCVT_WIDEN, first)),
            Op::FTrunc if ty == Ty::F16 => return Some(make!(self, op::VCVTB_FRESH_HALF.of(from.lane_bits()), first)),
            Op::FTrunc => return Some(make!(self, op::VCVT_NARROW, first)),
            Op::IntToFloat(sign) => {
                let word = self.in_float_register(first);
                return Some(make!(self, signed(sign, [op::VCVT_FROM_S, op::VCVT_FROM_U]).of(bits), word));
            }
            Op::FloatToInt(_) | Op::FloatToIntSat(..) => {
                return Some(make!(self, op::VMOV_RS, self.float_to_word(node)?));
            }
            Op::Bitcast | Op::Reinterpret if ty.is_float() && from.is_float() => return Some(self.reg(first)),
            Op::Bitcast | Op::Reinterpret if ty.is_float() => return Some(self.in_float_register(first)),
            Op::Bitcast | Op::Reinterpret => return Some(make!(self, op::VMOV_RS, first)),
            _ => return None,
        };
        Some(match *self.args(node) {
            [left, right] => make!(self, family.of(bits), left, right),
            _ => make!(self, family.of(bits), first),
        })
    }

    /// An integer in an S register, without a trip through a core register if it can be had so.
    fn in_float_register(&mut self, word: Node) -> VReg {
        if self.can_fold(word)
            && let Some(converted) = self.float_to_word(word)
        {
            return converted;
        }
        if let Op::Load(mem) = self.op(word)
            && mem.ty == Ty::I32
            && mem.align_log2 >= 2
            && self.has_short_offset(self.arg(word, 0))
            && self.fold_load(word)
        {
            return self.load_float(32, self.arg(word, 0));
        }
        make!(self, op::VMOV_SR, word)
    }

    /// If `node` is a conversion to an integer, its result in an S register.
    pub(super) fn float_to_word(&mut self, node: Node) -> Option<VReg> {
        let (Op::FloatToInt(sign) | Op::FloatToIntSat(sign, _)) = self.op(node) else { return None };
        let (value, bits) = (self.arg(node, 0), self.operand_ty(node).lane_bits());
        let rounding = match self.op(value) {
            Op::FRound(Rounding::Down) => Some([op::VCVTM_TO_S, op::VCVTM_TO_U]),
            Op::FRound(Rounding::Up) => Some([op::VCVTP_TO_S, op::VCVTP_TO_U]),
            Op::FRound(Rounding::NearestAway) => Some([op::VCVTA_TO_S, op::VCVTA_TO_U]),
            Op::FRound(Rounding::NearestEven) => Some([op::VCVTN_TO_S, op::VCVTN_TO_U]),
            _ => None,
        };
        Some(match rounding.filter(|_| self.can_fold(value) && self.arm.has(feature::FP_ARMV8D16SP)) {
            Some(families) => make!(self, signed(sign, families).of(bits), self.arg(value, 0)),
            None => make!(self, signed(sign, [op::VCVT_TO_S, op::VCVT_TO_U]).of(bits), value),
        })
    }

    fn negate(&mut self, value: Node, bits: u32) -> VReg {
        match self.as_op(value, Op::FMul).filter(|_| self.can_fold(value)) {
            Some([left, right]) => make!(self, op::VNMUL_F.of(bits), left, right),
            None => make!(self, op::VNEG_F.of(bits), value),
        }
    }

    fn fused(&mut self, operands: [Node; 3]) -> VReg {
        let [(left, left_negated), (right, right_negated), (sum, sum_negated)] =
            operands.map(|node| self.as_op(node, Op::FNeg).map_or((node, false), |[value]| (value, true)));
        let family = match (left_negated ^ right_negated, sum_negated) {
            (false, false) => op::VFMA_F,
            (true, false) => op::VFMS_F,
            (false, true) => op::VFNMS_F,
            (true, true) => op::VFNMA_F,
        };
        make!(self, family.of(self.ty(sum).lane_bits()), sum, left, right)
    }

    /// The words of a float from the least significant on, of which the last holds the sign.
    fn words_of(&mut self, float: Node) -> smallvec::SmallVec<[VReg; 4]> {
        make_all!(self, if self.ty(float) == Ty::F64 { op::VMOV_RRD } else { op::VMOV_RS }, float)
    }

    fn copy_sign(&mut self, magnitude: Node, sign: Node) -> VReg {
        let (words, signs) = (self.words_of(magnitude), self.words_of(sign));
        let sign = self.shift_by(Shift::Lsr, signs[signs.len() - 1], 31);
        let top = make!(self, op::BFI, words[words.len() - 1], sign, 31, 1);
        if words.len() == 2 { make!(self, op::VMOV_DRR, words[0], top) } else { make!(self, op::VMOV_SR, top) }
    }
}
