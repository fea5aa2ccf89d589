//! The one instruction that computes a lanewise node, together with any operands that it can absorb.
//!
//! A form is worked out before anything is emitted, so that a select can take it over and predicate it.

use sieve_dag::{Flags, Graph, Nans, Node, Op, Rounding, Sign, low_bits};
use sieve_isa::{Family, Opcode, Traits};
use sieve_select::Selector;
use smallvec::SmallVec;

use super::nodes::{Scalar, as_row, as_scalar, counterpart, register_of, reversal};
use crate::{TABLE, op};

#[derive(Clone, Copy)]
pub enum Input {
    Reg(Node),
    Scalar(Scalar),
    Imm(i64),
}

pub struct Form {
    pub opcode: Opcode,
    pub inputs: SmallVec<[Input; 4]>,
}

/// Rows whose last operand may be a scalar in place of a splat.
const SCALAR_FORMS: [(Family, Family); 26] = [
    (op::MVE_VADD, op::MVE_VADD_R),
    (op::MVE_VSUB, op::MVE_VSUB_R),
    (op::MVE_VMUL, op::MVE_VMUL_R),
    (op::MVE_VADD_F, op::MVE_VADD_F_R),
    (op::MVE_VSUB_F, op::MVE_VSUB_F_R),
    (op::MVE_VMUL_F, op::MVE_VMUL_F_R),
    (op::MVE_VQADD_S, op::MVE_VQADD_S_R),
    (op::MVE_VQADD_U, op::MVE_VQADD_U_R),
    (op::MVE_VQSUB_S, op::MVE_VQSUB_S_R),
    (op::MVE_VQSUB_U, op::MVE_VQSUB_U_R),
    (op::MVE_VHADD_S, op::MVE_VHADD_S_R),
    (op::MVE_VHADD_U, op::MVE_VHADD_U_R),
    (op::MVE_VHSUB_S, op::MVE_VHSUB_S_R),
    (op::MVE_VHSUB_U, op::MVE_VHSUB_U_R),
    (op::MVE_VQDMULH, op::MVE_VQDMULH_R),
    (op::MVE_VQRDMULH, op::MVE_VQRDMULH_R),
    (op::MVE_VQDMULL_B, op::MVE_VQDMULL_B_R),
    (op::MVE_VQDMULL_T, op::MVE_VQDMULL_T_R),
    (op::MVE_VSHL_S, op::MVE_VSHL_S_R),
    (op::MVE_VSHL_U, op::MVE_VSHL_U_R),
    (op::MVE_VQSHL_S, op::MVE_VQSHL_S_R),
    (op::MVE_VQSHL_U, op::MVE_VQSHL_U_R),
    (op::MVE_VRSHL_S, op::MVE_VRSHL_S_R),
    (op::MVE_VRSHL_U, op::MVE_VRSHL_U_R),
    (op::MVE_VQRSHL_S, op::MVE_VQRSHL_S_R),
    (op::MVE_VQRSHL_U, op::MVE_VQRSHL_U_R),
];

pub fn by_sign<T>(sign: Sign, signed: T, unsigned: T) -> T {
    if sign == Sign::Signed { signed } else { unsigned }
}

impl Form {
    fn new(opcode: Opcode, inputs: &[Input]) -> Form {
        Form { opcode, inputs: SmallVec::from_slice(inputs) }
    }

    fn of(opcode: Opcode, registers: &[Node]) -> Form {
        Form { opcode, inputs: registers.iter().map(|&node| Input::Reg(node)).collect() }
    }

    fn with(mut self, last: Input) -> Form {
        self.inputs.push(last);
        self
    }

    /// The value that the instruction overwrites.
    pub fn destination(&self) -> Option<Node> {
        match self.inputs[0] {
            Input::Reg(node) if overwrites_first_input(self.opcode) => Some(node),
            _ => None,
        }
    }
}

fn overwrites_first_input(opcode: Opcode) -> bool {
    TABLE.operands(opcode)[1].link == sieve_isa::Link::Tied(0)
}

/// Whether the instruction being selected is the last to read `node`, and so may overwrite it without a copy.
pub fn dies_here(selector: &Selector, node: Node) -> bool {
    if selector.is_undef(node) || selector.as_const(node).is_some() {
        return selector.is_undef(node) || selector.dag.control.loop_of(selector.current_block()).is_none();
    }
    let source = register_of(selector, node);
    let is_hoisted = as_scalar(selector, node).is_some() && !selector.is_near(selector.arg(node, 0));
    !selector.is_needed(node) && !selector.is_needed(source) && selector.is_near(source) && !is_hoisted
}

/// The form of a constant that has `bits` in every lane, if it needs no general register.
pub fn immediate_form(lane_bits: u32, bits: i64) -> Option<Form> {
    let repeat = |bits: u64, width: u32| (bits & low_bits(width)).wrapping_mul(u64::MAX / low_bits(width));
    let pattern = repeat(bits as u64, lane_bits);
    let candidates = [32, 16, 8, 64].into_iter().filter(|&width| repeat(pattern, width) == pattern).flat_map(|width| {
        let [plain, inverted] = [pattern, !pattern].map(|bits| (bits & low_bits(width)) as i64);
        let float = f64::from(f32::from_bits(pattern as u32)).to_bits() as i64;
        [(op::MVE_VMOV_I, plain), (op::MVE_VMVN_I, inverted), (op::MVE_VMOV_F_I, float)]
            .map(|(family, value)| (family.get(width), value))
    });
    let mut accepted = candidates
        .filter_map(|(opcode, value)| Some((opcode?, value)))
        .filter(|&(opcode, value)| TABLE.accepts(opcode, 1, value));
    accepted.next().map(|(opcode, value)| Form::new(opcode, &[Input::Imm(value)]))
}

/// `inactive` is what a predicated form should preferably overwrite.
pub fn form(selector: &Selector, node: Node, inactive: Option<Node>) -> Option<Form> {
    let matcher = Matcher { selector, bits: selector.ty(node).lane_bits(), inactive };
    let form = match selector.op(node) {
        Op::Splat | Op::Target(super::nodes::FLOAT_SPLAT, _) => {
            let immediate = selector.as_const(node).and_then(|bits| immediate_form(matcher.bits, bits));
            immediate.or_else(|| {
                Some(Form::new(op::MVE_VDUP.get(matcher.bits)?, &[Input::Scalar(as_scalar(selector, node)?)]))
            })?
        }
        Op::Target(..) => {
            let opcode = as_row(selector, node)?;
            let inputs =
                TABLE.operands(opcode)[1..].iter().zip(selector.args(node)).map(|(spec, &arg)| match spec.register {
                    Some(_) => Some(Input::Reg(arg)),
                    None => selector.as_const(arg).map(Input::Imm),
                });
            Form { opcode, inputs: inputs.collect::<Option<_>>()? }
        }
        _ => matcher.fused(node).or_else(|| matcher.plain(node))?,
    };
    Some(matcher.with_scalar(&form).unwrap_or(form))
}

struct Matcher<'a, 'b, 'dag> {
    selector: &'a Selector<'b, 'dag>,
    bits: u32,
    inactive: Option<Node>,
}

impl Matcher<'_, '_, '_> {
    /// The operands of `node`, if it is this operation and may be absorbed.
    fn inner<const N: usize>(&self, node: Node, op: Op) -> Option<[Node; N]> {
        self.selector.as_op(node, op).filter(|_| self.selector.can_fold(node))
    }

    fn may_overwrite(&self, node: Node) -> bool {
        self.inactive.map_or_else(|| dies_here(self.selector, node), |inactive| inactive == node)
    }

    fn scalar(&self, node: Node) -> Option<Input> {
        as_scalar(self.selector, node).map(Input::Scalar)
    }

    fn with_scalar(&self, form: &Form) -> Option<Form> {
        let [Input::Reg(left), Input::Reg(right)] = form.inputs[..] else { return None };
        let swapped =
            TABLE.traits(form.opcode).contains(Traits::COMMUTES).then(|| Some((right, self.scalar(left)?))).flatten();
        let (vector, scalar) = self.scalar(right).map(|scalar| (left, scalar)).or(swapped)?;
        let opcode = counterpart(form.opcode, SCALAR_FORMS)?;
        (!overwrites_first_input(opcode) || self.may_overwrite(vector))
            .then(|| Form::of(opcode, &[vector]).with(scalar))
    }

    fn plain(&self, node: Node) -> Option<Form> {
        let args = self.selector.args(node);
        let family = match self.selector.op(node) {
            Op::And => return Some(Form::of(op::MVE_VAND, args)),
            Op::Or => return Some(Form::of(op::MVE_VORR, args)),
            Op::Xor => return Some(Form::of(op::MVE_VEOR, args)),
            Op::ByteSwap => return Some(Form::of(reversal(self.bits, 8)?, args)),
            Op::BitReverse => {
                return Some(
                    Form::of(op::MVE_VBRSR.get(self.bits)?, args).with(Input::Scalar(Scalar::Const(self.bits.into()))),
                );
            }
            Op::Fma => return Some(Form::of(op::MVE_VFMA_F.get(self.bits)?, &[args[2], args[0], args[1]])),
            Op::Add => op::MVE_VADD,
            Op::Sub => op::MVE_VSUB,
            Op::Mul => op::MVE_VMUL,
            Op::Shl => op::MVE_VSHL_U,
            Op::Abs => op::MVE_VABS,
            Op::LeadingZeros => op::MVE_VCLZ,
            Op::MulHigh(sign) => by_sign(sign, op::MVE_VMULH_S, op::MVE_VMULH_U),
            Op::Min(sign) => by_sign(sign, op::MVE_VMIN_S, op::MVE_VMIN_U),
            Op::Max(sign) => by_sign(sign, op::MVE_VMAX_S, op::MVE_VMAX_U),
            Op::AbsDiff(sign) => by_sign(sign, op::MVE_VABD_S, op::MVE_VABD_U),
            Op::AverageDown(sign) => by_sign(sign, op::MVE_VHADD_S, op::MVE_VHADD_U),
            Op::AverageUp(sign) => by_sign(sign, op::MVE_VRHADD_S, op::MVE_VRHADD_U),
            Op::AddSat(sign) => by_sign(sign, op::MVE_VQADD_S, op::MVE_VQADD_U),
            Op::SubSat(sign) => by_sign(sign, op::MVE_VQSUB_S, op::MVE_VQSUB_U),
            Op::ShlSat(sign) => by_sign(sign, op::MVE_VQSHL_S, op::MVE_VQSHL_U),
            Op::SignExtendLow(low) if 2 * u32::from(low) == self.bits => op::MVE_VMOVL_S_B,
            Op::FAdd => op::MVE_VADD_F,
            Op::FSub => op::MVE_VSUB_F,
            Op::FMul => op::MVE_VMUL_F,
            Op::FNeg => op::MVE_VNEG_F,
            Op::FAbs => op::MVE_VABS_F,
            Op::FMin(Nans::Ignore) => op::MVE_VMINNM_F,
            Op::FMax(Nans::Ignore) => op::MVE_VMAXNM_F,
            Op::FRound(Rounding::Down) => op::MVE_VRINTM,
            Op::FRound(Rounding::Up) => op::MVE_VRINTP,
            Op::FRound(Rounding::TowardsZero) => op::MVE_VRINTZ,
            Op::FRound(Rounding::NearestAway) => op::MVE_VRINTA,
            Op::FRound(Rounding::NearestEven) => op::MVE_VRINTN,
            Op::FRound(Rounding::CurrentInexact) => op::MVE_VRINTX,
            Op::IntToFloat(sign) => by_sign(sign, op::MVE_VCVT_FROM_S, op::MVE_VCVT_FROM_U),
            Op::FloatToInt(sign) | Op::FloatToIntSat(sign, _) => by_sign(sign, op::MVE_VCVT_TO_S, op::MVE_VCVT_TO_U),
            _ => return None,
        };
        Some(Form::of(family.get(self.bits)?, args))
    }

    /// A form that absorbs an operand or takes an immediate.
    fn fused(&self, node: Node) -> Option<Form> {
        let graph: &Graph = self.selector;
        let either = |find: fn(&Self, Node, Node) -> Option<Form>| {
            graph.commuted(node).into_iter().find_map(|[one, other]| find(self, one, other))
        };
        match graph.op(node) {
            _ if graph.is_pinned(node) => None,
            Op::Add => either(Self::multiply_add).or_else(|| either(Self::shift_insert)),
            Op::Sub => Some(Form::of(op::MVE_VNEG.get(self.bits)?, &[graph.as_neg(node)?])),
            Op::Mul => self.long_multiply(graph.operands(node)),
            Op::And => either(Self::clear_bits),
            Op::Or => either(Self::shift_insert).or_else(|| either(Self::set_bits)),
            Op::SignExtendLow(low) => {
                let (_, _, source) =
                    self.as_half(graph.arg(node, 0)).filter(|half| half.1 && 2 * u32::from(low) == self.bits)?;
                self.with_amount(op::MVE_VSHR_S, &[source], low.into())
            }
            Op::Xor => Some(Form::of(op::MVE_VMVN, &[graph.as_not(node)?])),
            Op::Shl => self.shift_left(graph.as_shift(node, Op::Shl)?),
            Op::Shr(sign) => self.shift_right(sign, graph.as_shift(node, Op::Shr(sign))?),
            Op::ShlSat(sign) => {
                let (value, amount) = graph.as_shift(node, Op::ShlSat(sign))?;
                self.with_amount(by_sign(sign, op::MVE_VQSHL_S_I, op::MVE_VQSHL_U_I), &[value], amount)
            }
            Op::Max(Sign::Unsigned) => either(|this, kept, other| this.with_magnitude(op::MVE_VMAXA, kept, other)),
            Op::Min(Sign::Unsigned) => either(|this, kept, other| this.with_magnitude(op::MVE_VMINA, kept, other)),
            Op::FMax(Nans::Ignore) => either(|this, kept, other| this.of_magnitudes(op::MVE_VMAXNMA, kept, other)),
            Op::FMin(Nans::Ignore) => either(|this, kept, other| this.of_magnitudes(op::MVE_VMINNMA, kept, other)),
            Op::FAbs => Some(Form::of(op::MVE_VABD_F.get(self.bits)?, &self.inner::<2>(graph.arg(node, 0), Op::FSub)?)),
            Op::Fma => self.fused_multiply_add(node),
            Op::FMul => either(Self::fixed_point_to_float),
            Op::FloatToInt(sign) | Op::FloatToIntSat(sign, _) => self.to_integer(sign, graph.arg(node, 0)),
            _ => None,
        }
    }

    fn with_amount(&self, family: Family, registers: &[Node], amount: u32) -> Option<Form> {
        let opcode =
            family.get(self.bits).filter(|&opcode| TABLE.accepts(opcode, 1 + registers.len(), amount.into()))?;
        Some(Form::of(opcode, registers).with(Input::Imm(amount.into())))
    }

    fn multiply_add(&self, product: Node, addend: Node) -> Option<Form> {
        let [left, right] = self.inner(product, Op::Mul)?;
        self.accumulate([op::MVE_VMLA, op::MVE_VMLAS], [left, right], addend)
    }

    /// `addend += vector * scalar`, or `vector = vector * other + scalar`.
    fn accumulate(&self, [scaled, offset]: [Family; 2], [left, right]: [Node; 2], addend: Node) -> Option<Form> {
        [[left, right], [right, left]].into_iter().find_map(|[vector, other]| {
            match (self.scalar(other), self.scalar(addend)) {
                (Some(scalar), _) if self.may_overwrite(addend) && self.scalar(addend).is_none() => {
                    Some(Form::of(scaled.get(self.bits)?, &[addend, vector]).with(scalar))
                }
                (_, Some(scalar)) if self.may_overwrite(vector) => {
                    Some(Form::of(offset.get(self.bits)?, &[vector, other]).with(scalar))
                }
                _ => None,
            }
        })
    }

    /// Every form overwrites an operand, so where none is free, the addend is copied.
    fn fused_multiply_add(&self, node: Node) -> Option<Form> {
        let (addend, orders) = (self.selector.arg(node, 2), self.selector.commuted(node));
        let subtracting = || {
            let found = orders
                .into_iter()
                .find_map(|[one, other]| Some([addend, self.selector.as_op::<1>(one, Op::FNeg)?[0], other]));
            Some(Form::of(op::MVE_VFMS_F.get(self.bits)?, &found?))
        };
        let scaled = || {
            let (vector, scalar) =
                orders.into_iter().find_map(|[vector, other]| Some((vector, self.scalar(other)?)))?;
            Some(Form::of(op::MVE_VFMA_F_R.get(self.bits)?, &[addend, vector]).with(scalar))
        };
        subtracting()
            .or_else(|| self.accumulate([op::MVE_VFMA_F_R, op::MVE_VFMAS_F_R], orders[0], addend))
            .or_else(scaled)
    }

    /// The vector whose bottom or top halves `node` extends.
    fn as_half(&self, node: Node) -> Option<(Sign, bool, Node)> {
        let half = self.bits / 2;
        let top = |sign| {
            self.selector
                .as_shift(node, Op::Shr(sign))
                .filter(|shift| shift.1 == half)
                .map(|shift| (sign, true, shift.0))
        };
        let bottom = self
            .selector
            .as_low_extension(node)
            .filter(|low| low.2 == half)
            .map(|(sign, value, _)| (sign, false, value));
        bottom.or_else(|| top(Sign::Signed)).or_else(|| top(Sign::Unsigned))
    }

    fn long_multiply(&self, [left, right]: [Node; 2]) -> Option<Form> {
        let (sign, is_top, _) = self.as_half(left).or_else(|| self.as_half(right))?;
        let source = |node| match self.as_half(node) {
            Some((own_sign, own_top, value)) if (own_sign, own_top) == (sign, is_top) => Some(value),
            _ => (!is_top && self.selector.is_extended(node, self.bits / 2, sign.into())).then_some(node),
        };
        let families = by_sign(sign, [op::MVE_VMULL_S_B, op::MVE_VMULL_S_T], [op::MVE_VMULL_U_B, op::MVE_VMULL_U_T]);
        Some(Form::of(families[usize::from(is_top)].get(self.bits)?, &[source(left)?, source(right)?]))
    }

    fn shift_left(&self, (value, amount): (Node, u32)) -> Option<Form> {
        let long = self.as_half(value).and_then(|(sign, is_top, source)| {
            let families =
                by_sign(sign, [op::MVE_VSHLL_S_B, op::MVE_VSHLL_S_T], [op::MVE_VSHLL_U_B, op::MVE_VSHLL_U_T]);
            self.with_amount(families[usize::from(is_top)], &[source], amount)
        });
        long.or_else(|| self.with_amount(op::MVE_VSHL_I, &[value], amount))
    }

    fn shift_right(&self, sign: Sign, (value, amount): (Node, u32)) -> Option<Form> {
        match as_rounding(self.selector, value, sign, amount).filter(|_| self.selector.can_fold(value)) {
            Some(value) => self.with_amount(by_sign(sign, op::MVE_VRSHR_S, op::MVE_VRSHR_U), &[value], amount),
            None => self.with_amount(by_sign(sign, op::MVE_VSHR_S, op::MVE_VSHR_U), &[value], amount),
        }
    }

    /// A shifted value, and the bits of another that the shift has vacated.
    fn shift_insert(&self, shifted: Node, rest: Node) -> Option<Form> {
        let (graph, all) = (self.selector, low_bits(self.bits));
        let left =
            graph.as_shift(shifted, Op::Shl).map(|(value, amount)| (op::MVE_VSLI, value, amount, low_bits(amount)));
        let right = || {
            let (value, amount) = graph.as_shift(shifted, Op::Shr(Sign::Unsigned))?;
            Some((op::MVE_VSRI, value, amount, all & !(all >> amount)))
        };
        let (family, value, amount, vacated) = left.or_else(right)?;
        let kept = match graph.as_op_imm(rest, Op::And) {
            Some((kept, mask)) if mask as u64 & all == vacated => kept,
            _ => (graph.known(rest).zeros & all | vacated == all && graph.can_fold(shifted)).then_some(rest)?,
        };
        self.may_overwrite(kept).then(|| self.with_amount(family, &[kept, value], amount))?
    }

    /// `vbic` or `vorr` of a byte in each lane of 16 or 32 bits.
    fn with_byte(&self, family: Family, value: Node, bits: u64) -> Option<Form> {
        let bits = (bits & low_bits(self.bits)).wrapping_mul(u64::MAX / low_bits(self.bits));
        let widths = [16, 32].into_iter().filter(|&width| bits.rotate_left(width) == bits && self.may_overwrite(value));
        let mut forms = widths.map(|width| (family.of(width), (bits & low_bits(width)) as i64));
        forms
            .find(|&(opcode, byte)| TABLE.accepts(opcode, 2, byte))
            .map(|(opcode, byte)| Form::of(opcode, &[value]).with(Input::Imm(byte)))
    }

    fn clear_bits(&self, value: Node, other: Node) -> Option<Form> {
        match self.selector.as_unsigned(other) {
            Some(kept) if kept == low_bits(self.bits / 2) => {
                Some(Form::of(op::MVE_VMOVL_U_B.get(self.bits)?, &[value]))
            }
            Some(kept) => self.with_byte(op::MVE_VBIC_I, value, !kept),
            None => Some(Form::of(op::MVE_VBIC, &[value, self.selector.as_not(other)?])),
        }
    }

    fn set_bits(&self, value: Node, other: Node) -> Option<Form> {
        match self.selector.as_unsigned(other) {
            Some(set) => self.with_byte(op::MVE_VORR_I, value, set),
            None => Some(Form::of(op::MVE_VORN, &[value, self.selector.as_not(other)?])),
        }
    }

    fn with_magnitude(&self, family: Family, kept: Node, other: Node) -> Option<Form> {
        let [signed] = self.inner(other, Op::Abs)?;
        Some(Form::of(family.get(self.bits)?, &[kept, signed]))
    }

    fn of_magnitudes(&self, family: Family, kept: Node, other: Node) -> Option<Form> {
        let ([kept], [other]) = (self.inner(kept, Op::FAbs)?, self.selector.as_op(other, Op::FAbs)?);
        Some(Form::of(family.get(self.bits)?, &[kept, other]))
    }

    /// The exponent of a constant power of two. Only for single precision, where scaling an integer is exact.
    fn exponent(&self, node: Node) -> Option<i32> {
        let bits = self.selector.as_unsigned(node).filter(|bits| self.bits == 32 && bits & !0x7f80_0000 == 0)?;
        Some((bits >> 23) as i32 - 127)
    }

    fn fixed_point_to_float(&self, converted: Node, scale: Node) -> Option<Form> {
        let Op::IntToFloat(sign) = self.selector.op(converted) else { return None };
        let family = by_sign(sign, op::MVE_VCVT_FROM_FIXED_S, op::MVE_VCVT_FROM_FIXED_U);
        self.with_amount(
            family,
            &self.inner::<1>(converted, Op::IntToFloat(sign))?,
            (-self.exponent(scale)?).try_into().ok()?,
        )
    }

    fn to_integer(&self, sign: Sign, float: Node) -> Option<Form> {
        let args = self.selector.args(float);
        let family = match self.selector.op(float) {
            _ if self.selector.is_pinned(float) => return None,
            Op::FRound(Rounding::NearestAway) => by_sign(sign, op::MVE_VCVTA_S, op::MVE_VCVTA_U),
            Op::FRound(Rounding::NearestEven) => by_sign(sign, op::MVE_VCVTN_S, op::MVE_VCVTN_U),
            Op::FRound(Rounding::Up) => by_sign(sign, op::MVE_VCVTP_S, op::MVE_VCVTP_U),
            Op::FRound(Rounding::Down) => by_sign(sign, op::MVE_VCVTM_S, op::MVE_VCVTM_U),
            Op::FMul => {
                let family = by_sign(sign, op::MVE_VCVT_TO_FIXED_S, op::MVE_VCVT_TO_FIXED_U);
                return self.with_amount(family, &args[..1], self.exponent(args[1])?.try_into().ok()?);
            }
            _ => return None,
        };
        Some(Form::of(family.get(self.bits)?, args))
    }
}

/// The `x` of `x + (1 << amount - 1)`, if the sum does not wrap: a right shift of it is a rounding shift of `x`.
pub fn as_rounding(graph: &Graph, sum: Node, sign: Sign, amount: u32) -> Option<Node> {
    let (value, half) = graph.as_op_imm(sum, Op::Add)?;
    let has_room = graph.is_extended(value, graph.ty(sum).lane_bits() - 1, sign.into());
    (half == 1 << amount.checked_sub(1)? && (has_room || graph.has(sum, Flags::no_wrap(sign)))).then_some(value)
}
