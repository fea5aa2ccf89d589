//! Division of integers that are too wide for the run-time library: a loop that finds one bit at a time.

use super::Builder;
use crate::legalise::expand;
use crate::{Cond, Extend, Node, Op, Sign, Ty};

impl Builder<'_, '_> {
    pub(super) fn needs_division_loop(&self, op: Op, ty: Ty) -> bool {
        matches!(op, Op::Div(_) | Op::Rem(_)) && ty.is_scalar_int() && ty.lane_bits() > 2 * self.pointer.lane_bits()
    }

    pub(super) fn divide_in_loop(&mut self, op: Op, operands: [Node; 2]) -> Node {
        let ty = self.ty(operands[0]);
        let [dividend, divisor] = expand::magnitudes(self, op, operands);
        // The top bits of the dividend, as far as they are shorter than the divisor, go straight into the remainder.
        let pointer = self.pointer;
        let [dividend_zeros, divisor_zeros] = [dividend, divisor].map(|value| {
            let zeros = self.unary(Op::LeadingZeros, value);
            self.resize(zeros, pointer, Extend::Zero)
        });
        let excess = self.sub(divisor_zeros, dividend_zeros);
        let excess = self.binary_imm(Op::Max(Sign::Signed), excess, 0);
        let top = self.index((ty.lane_bits() - 1).into());
        let [right, left] = [excess, self.sub(top, excess)].map(|amount| self.resize(amount, ty, Extend::Zero));
        let halved = self.lshr_imm(dividend, 1);
        let start = [self.shl(dividend, left), self.lshr(halved, right)];
        let (steps, mut state) = (self.add_imm(excess, 1), start);
        self.repeat(steps, |builder, remaining| {
            let header = builder.cursor.block;
            let phis = start.map(|_| builder.dag.phi(header, ty));
            state = expand::division_step(builder, phis, divisor);
            (0..2).for_each(|part| builder.set_args(phis[part], &[start[part], state[part]]));
            let remaining = builder.add_imm(remaining, -1);
            (remaining, builder.cmp_imm(Cond::Ne, remaining, 0))
        });
        expand::signed_result(self, op, operands, state)
    }
}
