//! Division of integers that are too wide for the run-time library: a loop that finds one bit at a time.

use super::Builder;
use crate::legalise::expand;
use crate::{Cond, Node, Op, Ty};

impl Builder<'_, '_> {
    pub(super) fn needs_division_loop(&self, op: Op, ty: Ty) -> bool {
        matches!(op, Op::Div(_) | Op::Rem(_)) && ty.is_scalar_int() && ty.lane_bits() > 2 * self.pointer.lane_bits()
    }

    pub(super) fn divide_in_loop(&mut self, op: Op, operands: [Node; 2]) -> Node {
        let ty = self.ty(operands[0]);
        let [dividend, divisor] = expand::magnitudes(self, op, operands);
        let start = [dividend, self.dag.constant(ty, 0)];
        let (steps, mut state) = (self.index(ty.lane_bits().into()), start);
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
