//! LLVM's text spells a `float` as the `double` of the same value. These conversions keep a NaN's payload and leave a
//! signalling NaN signalling, which the processor's do not.

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad};
use rustc_apfloat::{Float, FloatConvert};
use sieve_ir::FloatKind;

const DOUBLE_FRACTION_BITS: u32 = 52;

/// The bits of a `double` in another format, if it holds the value exactly.
pub fn from_double(bits: u64, kind: FloatKind) -> Option<u128> {
    fn convert<F: Float>(bits: u64) -> Option<u128>
    where
        Double: FloatConvert<F>,
    {
        let value = Double::from_bits(bits.into());
        let mut inexact = false;
        let converted = value.convert(&mut inexact).value.to_bits();
        let quiet_bit = if value.is_signaling() { 1 << (F::PRECISION - 2) } else { 0 };
        (!inexact).then_some(converted & !quiet_bit)
    }
    match kind {
        FloatKind::Half => convert::<Half>(bits),
        FloatKind::BFloat => convert::<BFloat>(bits),
        FloatKind::Single if f64::from_bits(bits).is_nan() => {
            let dropped = DOUBLE_FRACTION_BITS - (f32::MANTISSA_DIGITS - 1);
            let narrow = (bits >> 63) << 31 | (bits >> dropped) & 0x7fff_ffff;
            (bits.trailing_zeros() >= dropped).then_some(narrow.into())
        }
        FloatKind::Single => {
            let narrow = f64::from_bits(bits) as f32;
            (f64::from(narrow).to_bits() == bits).then_some(narrow.to_bits().into())
        }
        FloatKind::Double => Some(bits.into()),
        FloatKind::Quad => convert::<Quad>(bits),
    }
}
