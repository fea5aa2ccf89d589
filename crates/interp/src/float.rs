//! Floating point, on the bits of any format, rounding to nearest.

use std::cmp::Ordering;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Status};
use sieve_ir::{ApInt, FloatKind, Intrinsic, Opcode, Type};

/// Runs an expression with a name for the format of a type's lanes.
macro_rules! in_format {
    ($ty:expr, $name:ident => $body:expr) => {
        in_format!($ty, $name => $body; Half Half, BFloat BFloat, Single Single, Double Double, Quad Quad)
    };
    ($ty:expr, $name:ident => $body:expr; $($kind:ident $format:ty),*) => {
        match $ty.lane_type().float_kind().expect("the type is a float") {
            $(FloatKind::$kind => {
                type $name = $format;
                $body
            })*
        }
    };
}

fn read<F: Float>(bits: &ApInt) -> F {
    F::from_bits(bits.low_u128())
}

fn write<F: Float>(value: F) -> ApInt {
    ApInt::from_u128(F::BITS as u32, if value.is_nan() { F::NAN } else { value }.to_bits())
}

fn resize<F: FloatConvert<T>, T: Float>(value: F) -> T {
    value.convert(&mut false).value
}

pub fn is_nan(ty: Type, bits: &ApInt) -> bool {
    in_format!(ty, F => read::<F>(bits).is_nan())
}

pub fn is_infinite(ty: Type, bits: &ApInt) -> bool {
    in_format!(ty, F => read::<F>(bits).is_infinite())
}

/// The bit of `llvm.is.fpclass` that the value falls under.
pub fn class(ty: Type, bits: &ApInt) -> u32 {
    in_format!(ty, F => {
        let value = read::<F>(bits);
        let magnitude = [value.is_zero(), value.is_denormal(), value.is_finite(), true].iter().position(|&holds| holds).unwrap_or(0) as u32;
        if value.is_nan() { (!value.is_signaling()).into() } else if value.is_negative() { 5 - magnitude } else { 6 + magnitude }
    })
}

pub fn compare(ty: Type, left: &ApInt, right: &ApInt) -> Option<Ordering> {
    in_format!(ty, F => read::<F>(left).partial_cmp(&read(right)))
}

pub fn binary(opcode: Opcode, ty: Type, left: &ApInt, right: &ApInt) -> ApInt {
    in_format!(ty, F => {
        let (left, right) = (read::<F>(left), read::<F>(right));
        write(match opcode {
            Opcode::FAdd => left + right,
            Opcode::FSub => left - right,
            Opcode::FMul => left * right,
            Opcode::FDiv => left / right,
            _ => left.c_fmod(right),
        }.value)
    })
}

pub fn convert(from: Type, to: Type, bits: &ApInt) -> ApInt {
    let exact: Quad = in_format!(from, F => resize(read::<F>(bits)));
    in_format!(to, F => write(resize::<Quad, F>(exact)))
}

/// The integer must have at most 128 bits.
pub fn from_integer(to: Type, value: &ApInt, is_signed: bool) -> ApInt {
    in_format!(to, F => write(if is_signed { F::from_i128(value.low_i128()) } else { F::from_u128(value.low_u128()) }.value))
}

/// Rounds toward zero and saturates, and says whether the value was in range. At most 128 bits.
pub fn to_integer(from: Type, value: &ApInt, bits: u32, is_signed: bool) -> (ApInt, bool) {
    in_format!(from, F => {
        let value = read::<F>(value);
        let result = if is_signed { value.to_i128(bits as usize).map(|number| number as u128) } else { value.to_u128(bits as usize) };
        (ApInt::from_u128(bits, if value.is_nan() { 0 } else { result.value }), !result.status.contains(Status::INVALID_OP))
    })
}

/// None if it is not one of those whose result is exactly defined.
pub fn intrinsic(intrinsic: Intrinsic, ty: Type, arguments: &[&ApInt]) -> Option<ApInt> {
    use Intrinsic::*;
    let sign = ApInt::signed_min(arguments[0].bits());
    in_format!(ty, F => {
        let argument = |index: usize| read::<F>(arguments[index]);
        let (value, rounded) = (argument(0), |mode| argument(0).round_to_integral(mode).value);
        let number = |pick: fn(F, F) -> F| if value.is_nan() { argument(1) } else if argument(1).is_nan() { value } else { pick(value, argument(1)) };
        Some(write(match intrinsic {
            Fabs => return Some(arguments[0].and(&sign.not())),
            CopySign => return Some(arguments[0].and(&sign.not()).or(&arguments[1].and(&sign))),
            Canonicalize | ArithmeticFence => value,
            Floor => rounded(rustc_apfloat::Round::TowardNegative),
            Ceil => rounded(rustc_apfloat::Round::TowardPositive),
            Trunc => rounded(rustc_apfloat::Round::TowardZero),
            Round => rounded(rustc_apfloat::Round::NearestTiesToAway),
            Rint | Nearbyint | RoundEven => rounded(rustc_apfloat::Round::NearestTiesToEven),
            Minimum => value.minimum(argument(1)),
            Maximum => value.maximum(argument(1)),
            MinNum | MinimumNum => number(F::minimum),
            MaxNum | MaximumNum => number(F::maximum),
            Fma | FMulAdd => value.mul_add(argument(1), argument(2)).value,
            // A double has enough bits that rounding twice does no harm to the narrower formats.
            Sqrt if F::BITS <= 64 => {
                let root = f64::from_bits(resize::<F, Double>(value).to_bits() as u64).sqrt();
                resize(Double::from_bits(root.to_bits().into()))
            }
            _ => return None,
        }))
    })
}
