//! Division by a constant, as a multiplication by its reciprocal (Granlund and Montgomery, 1994).

use sieve_dag::{Dag, Extend, Flags, Node, Op, Phase, Sign, Ty};
use sieve_machine::Goal;

/// The least `shift` and its `factor` for which `x * factor >> shift` is `x / divisor` for all `x` of `bits` bits.
fn reciprocal(divisor: u64, bits: u32, least_shift: u32) -> Option<(u128, u32)> {
    (least_shift..128).find_map(|shift| {
        let factor = (1u128 << shift).div_ceil(divisor.into());
        let error = factor * u128::from(divisor) - (1 << shift);
        (error <= 1 << shift.checked_sub(bits)?).then_some((factor, shift))
    })
}

fn is_worthwhile(dag: &Dag, ty: Ty, sign: Sign) -> bool {
    let fits = if ty.is_vector() {
        ty.lane_bits() <= 32 || dag.will_be_legal(Op::MulHigh(sign), ty)
    } else {
        ty.lane_bits() <= dag.pointer.lane_bits() || dag.goal() == Goal::Speed
    };
    fits && (dag.goal() != Goal::MinSize || ty.is_vector())
}

/// `div x, c` → shifts, or a high multiplication and shifts.
pub fn divide_by_constant(dag: &mut Dag, node: Node) -> Option<Node> {
    let (Op::Div(sign), [value, divisor]) = (dag.op(node), dag.operands(node)) else { return None };
    quotient(dag, value, divisor, sign, dag.has(node, Flags::EXACT))
}

/// `rem x, c` → a mask, or `x - x / c * c`.
pub fn remainder_by_constant(dag: &mut Dag, node: Node) -> Option<Node> {
    let (Op::Rem(sign), [value, divisor]) = (dag.op(node), dag.operands(node)) else { return None };
    if let Some(exponent) =
        dag.as_power_of_two(divisor).filter(|_| sign == Sign::Unsigned || dag.is_non_negative(value))
    {
        return dag.may_make(Op::And, dag.ty(node)).then(|| dag.extend_low(value, exponent, Extend::Zero));
    }
    let quotient = quotient(dag, value, divisor, sign, false)?;
    let product = dag.mul(quotient, divisor);
    Some(dag.sub(value, product))
}

fn quotient(dag: &mut Dag, value: Node, divisor: Node, sign: Sign, is_exact: bool) -> Option<Node> {
    let ty = Some(dag.ty(value)).filter(|ty| dag.phase == Phase::Early && (2..=64).contains(&ty.lane_bits()))?;
    let constant = dag.as_const(divisor).filter(|&constant| constant != 0)?;
    let is_negative = sign == Sign::Signed && constant < 0;
    let magnitude = if is_negative { constant.unsigned_abs() } else { constant as u64 & ty.lane_mask() };
    let sign = if dag.is_non_negative(value) { Sign::Unsigned } else { sign };
    let zeros = magnitude.trailing_zeros();
    let result = match sign {
        _ if is_exact => {
            let (odd, shifted) = (magnitude >> zeros, dag.binary_imm(Op::Shr(sign), value, zeros.into()));
            // Each of Newton's steps doubles the correct low bits of the inverse.
            let inverse = (0..5).fold(odd, |guess, _| guess.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(guess))));
            if zeros > 0 && dag.op(shifted) == Op::Shr(sign) && dag.use_count(shifted) == 0 {
                dag.set_flags(shifted, Flags::EXACT);
            }
            dag.mul_imm(shifted, inverse as i64)
        }
        Sign::Unsigned if magnitude.is_power_of_two() => dag.lshr_imm(value, zeros.into()),
        Sign::Signed if magnitude == 1 => value,
        Sign::Signed if magnitude.is_power_of_two() => {
            let signs = if zeros == 1 { value } else { dag.ashr_imm(value, (ty.lane_bits() - 1).into()) };
            let bias = dag.lshr_imm(signs, (ty.lane_bits() - zeros).into());
            let biased = dag.add(value, bias);
            dag.ashr_imm(biased, zeros.into())
        }
        _ if !is_worthwhile(dag, ty, sign) => return None,
        _ => by_reciprocal(dag, value, magnitude, sign)?,
    };
    Some(if is_negative { dag.neg(result) } else { result })
}

/// `value / divisor`, for a divisor above two that is no power of two.
fn by_reciprocal(dag: &mut Dag, value: Node, divisor: u64, sign: Sign) -> Option<Node> {
    let (ty, bits) = (dag.ty(value), dag.ty(value).lane_bits());
    let significant = match sign {
        Sign::Unsigned => 64 - dag.max_value(value)?.leading_zeros(),
        Sign::Signed => bits - dag.sign_bits(value),
    };
    let is_negative = |dag: &mut Dag| dag.lshr_imm(value, (bits - 1).into());
    // If the whole product fits a register, one ordinary multiplication does.
    let (factor, shift) = reciprocal(divisor, significant, 0)?;
    let product_bits = significant + (128 - factor.leading_zeros()) + u32::from(sign == Sign::Signed);
    let wide = if ty.is_vector() { ty } else { Ty::int(product_bits.next_power_of_two().max(bits).max(32)) };
    if product_bits <= wide.lane_bits()
        && shift < wide.lane_bits()
        && (ty.is_vector() || wide.lane_bits() <= dag.pointer.lane_bits())
    {
        let extended = dag.resize(value, wide, sign.into());
        let product = dag.mul_imm(extended, factor as i64);
        let shifted = dag.binary_imm(Op::Shr(sign), product, shift.into());
        let floor = dag.resize(shifted, ty, Extend::Any);
        let correction = if sign == Sign::Signed { is_negative(dag) } else { dag.constant(ty, 0) };
        return Some(dag.add(floor, correction));
    }
    let (factor, shift) = reciprocal(divisor, significant, bits)
        .filter(|&(_, shift)| shift - bits < bits + u32::from(sign == Sign::Unsigned))?;
    let (overflows, shift) = (factor >> (bits - u32::from(sign == Sign::Signed)) != 0, i64::from(shift - bits));
    if overflows && sign == Sign::Unsigned && divisor.is_multiple_of(2) {
        let halved = dag.lshr_imm(value, divisor.trailing_zeros().into());
        return by_reciprocal(dag, halved, divisor >> divisor.trailing_zeros(), sign);
    }
    let high = dag.binary_imm(Op::MulHigh(sign), value, factor as i64);
    Some(match sign {
        Sign::Unsigned if overflows => {
            let excess = dag.sub(value, high);
            let half = dag.lshr_imm(excess, 1);
            let average = dag.add(half, high);
            dag.lshr_imm(average, shift - 1)
        }
        Sign::Unsigned => (shift < bits.into()).then(|| dag.lshr_imm(high, shift))?,
        Sign::Signed => {
            let high = if overflows { dag.add(high, value) } else { high };
            let (floor, correction) = (dag.ashr_imm(high, shift), is_negative(dag));
            dag.add(floor, correction)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::reciprocal;

    #[test]
    fn reciprocals_divide_every_small_number() {
        for divisor in (3..300u64).filter(|divisor| !divisor.is_power_of_two()) {
            let (factor, shift) = reciprocal(divisor, 9, 0).unwrap();
            for value in -512..512i128 {
                assert_eq!(((value * factor as i128) >> shift) + i128::from(value < 0), value / i128::from(divisor));
            }
        }
    }
}
