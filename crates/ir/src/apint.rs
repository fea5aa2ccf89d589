//! Integers of any width, with wrapping arithmetic.
//!
//! Up to 128 bits nothing is allocated. A value has no sign; the operations that care come in two forms. Both operands
//! of an operation have the same width.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{One, Zero};

/// The bits above the width are zero.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ApInt {
    bits: u32,
    /// The low 128 bits, as two words so that the type is only 8-aligned.
    low: [u64; 2],
    /// The whole value, exactly when the width is over 128.
    wide: Option<Box<BigUint>>,
}

impl ApInt {
    /// Truncates or zero-extends `value`.
    #[inline]
    pub fn from_u128(bits: u32, value: u128) -> Self {
        debug_assert!(bits > 0);
        if bits > 128 {
            return Self::from_biguint(bits, value.into());
        }
        let value = value & u128::MAX >> (128 - bits);
        Self { bits, low: [value as u64, (value >> 64) as u64], wide: None }
    }

    /// Truncates or sign-extends `value`.
    #[inline]
    pub fn from_i128(bits: u32, value: i128) -> Self {
        if bits > 128 { Self::from_bigint(bits, value.into()) } else { Self::from_u128(bits, value as u128) }
    }

    #[inline]
    pub fn from_u64(bits: u32, value: u64) -> Self {
        Self::from_u128(bits, value.into())
    }

    #[inline]
    pub fn from_i64(bits: u32, value: i64) -> Self {
        Self::from_i128(bits, value.into())
    }

    pub fn from_bool(value: bool) -> Self {
        Self::from_u64(1, value.into())
    }

    fn from_biguint(bits: u32, mut value: BigUint) -> Self {
        if value.bits() > bits.into() {
            value &= (BigUint::one() << bits) - 1u32;
        }
        let mut words = value.iter_u64_digits();
        let low = [words.next().unwrap_or(0), words.next().unwrap_or(0)];
        Self { bits, low, wide: (bits > 128).then(|| value.into()) }
    }

    fn from_bigint(bits: u32, value: BigInt) -> Self {
        let (_, magnitude) = (value & ((BigInt::one() << bits) - 1u32)).into_parts();
        Self::from_biguint(bits, magnitude)
    }

    pub fn from_le_bytes(bits: u32, bytes: &[u8]) -> Self {
        if bits > 128 {
            return Self::from_biguint(bits, BigUint::from_bytes_le(bytes));
        }
        Self::from_u128(bits, bytes.iter().take(16).rev().fold(0, |value, &byte| value << 8 | u128::from(byte)))
    }

    /// Reads digits with an optional minus sign, and truncates the result.
    pub fn parse(bits: u32, digits: &[u8], radix: u32) -> Option<Self> {
        Some(Self::from_bigint(bits, BigInt::parse_bytes(digits, radix)?))
    }

    #[inline]
    pub fn zero(bits: u32) -> Self {
        Self::from_u64(bits, 0)
    }

    pub fn one(bits: u32) -> Self {
        Self::from_u64(bits, 1)
    }

    pub fn all_ones(bits: u32) -> Self {
        Self::from_i64(bits, -1)
    }

    /// Only bit `index` is set.
    pub fn single_bit(bits: u32, index: u32) -> Self {
        Self::one(bits).shl(index)
    }

    /// The low `count` bits are set.
    pub fn low_mask(bits: u32, count: u32) -> Self {
        Self::all_ones(bits).shl(count).not()
    }

    /// The high `count` bits are set.
    pub fn high_mask(bits: u32, count: u32) -> Self {
        Self::all_ones(bits).lshr(count).not()
    }

    pub fn signed_min(bits: u32) -> Self {
        Self::single_bit(bits, bits - 1)
    }

    pub fn signed_max(bits: u32) -> Self {
        Self::signed_min(bits).not()
    }

    /// The width.
    #[inline]
    pub fn bits(&self) -> u32 {
        self.bits
    }

    #[inline]
    pub fn low_u128(&self) -> u128 {
        u128::from(self.low[1]) << 64 | u128::from(self.low[0])
    }

    /// Sign-extended or truncated to 128 bits.
    #[inline]
    pub fn low_i128(&self) -> i128 {
        let spare = 128u32.saturating_sub(self.bits);
        (self.low_u128() << spare) as i128 >> spare
    }

    #[inline]
    pub fn low_u64(&self) -> u64 {
        self.low[0]
    }

    /// Sign-extended or truncated to 64 bits.
    #[inline]
    pub fn low_i64(&self) -> i64 {
        self.low_i128() as i64
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        (self.active_bits() <= 64).then(|| self.low_u64())
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        (self.bits <= 64 || self.significant_bits() <= 64).then(|| self.low_i64())
    }

    /// As many bytes as the width needs, least significant first.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        let mut bytes =
            self.wide.as_ref().map_or_else(|| self.low_u128().to_le_bytes().into(), |wide| wide.to_bytes_le());
        bytes.resize(self.bits.div_ceil(8) as usize, 0);
        bytes
    }

    fn unsigned(&self) -> BigUint {
        self.wide.as_deref().map_or_else(|| self.low_u128().into(), BigUint::clone)
    }

    fn signed(&self) -> BigInt {
        let value = BigInt::from_biguint(Sign::Plus, self.unsigned());
        if self.is_negative() { value - (BigInt::one() << self.bits) } else { value }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.low == [0, 0] && self.wide.as_ref().is_none_or(|wide| wide.is_zero())
    }

    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u64() == Some(1)
    }

    #[inline]
    pub fn is_all_ones(&self) -> bool {
        self.count_ones() == self.bits
    }

    #[inline]
    pub fn is_negative(&self) -> bool {
        self.bit(self.bits - 1)
    }

    pub fn is_signed_min(&self) -> bool {
        self.trailing_zeros() == self.bits - 1
    }

    pub fn is_signed_max(&self) -> bool {
        self.not().is_signed_min()
    }

    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    /// `n`, if the value is 2ⁿ.
    pub fn exact_log2(&self) -> Option<u32> {
        self.is_power_of_two().then(|| self.trailing_zeros())
    }

    /// Whether exactly the low `count` bits are set.
    pub fn is_low_mask(&self, count: u32) -> bool {
        self.count_ones() == count && self.active_bits() == count
    }

    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        self.wide.as_ref().map_or(index < 128 && self.low_u128() >> index & 1 != 0, |wide| wide.bit(index.into()))
    }

    #[inline]
    pub fn count_ones(&self) -> u32 {
        self.wide.as_ref().map_or(self.low_u128().count_ones(), |wide| wide.count_ones() as u32)
    }

    /// The bits needed to hold the unsigned value.
    #[inline]
    pub fn active_bits(&self) -> u32 {
        self.wide.as_ref().map_or(128 - self.low_u128().leading_zeros(), |wide| wide.bits() as u32)
    }

    /// The bits needed to hold the signed value.
    pub fn significant_bits(&self) -> u32 {
        self.bits - self.sign_bits() + 1
    }

    /// How many of the high bits equal the sign bit, itself included.
    pub fn sign_bits(&self) -> u32 {
        if self.is_negative() { self.leading_ones() } else { self.leading_zeros() }
    }

    pub fn leading_zeros(&self) -> u32 {
        self.bits - self.active_bits()
    }

    pub fn leading_ones(&self) -> u32 {
        self.not().leading_zeros()
    }

    pub fn trailing_zeros(&self) -> u32 {
        match &self.wide {
            Some(wide) => wide.trailing_zeros().map_or(self.bits, |count| count as u32),
            None => self.low_u128().trailing_zeros().min(self.bits),
        }
    }

    pub fn trailing_ones(&self) -> u32 {
        self.not().trailing_zeros()
    }

    #[inline]
    pub fn cmp_unsigned(&self, other: &Self) -> Ordering {
        self.wide.cmp(&other.wide).then(self.low_u128().cmp(&other.low_u128()))
    }

    #[inline]
    pub fn cmp_signed(&self, other: &Self) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.cmp_unsigned(other))
    }

    /// Zero-extends or truncates.
    #[inline]
    pub fn zext(&self, bits: u32) -> Self {
        if bits > 128 { Self::from_biguint(bits, self.unsigned()) } else { Self::from_u128(bits, self.low_u128()) }
    }

    /// Sign-extends or truncates.
    #[inline]
    pub fn sext(&self, bits: u32) -> Self {
        if bits > 128 { Self::from_bigint(bits, self.signed()) } else { Self::from_i128(bits, self.low_i128()) }
    }

    #[inline]
    pub fn trunc(&self, bits: u32) -> Self {
        debug_assert!(bits <= self.bits);
        self.zext(bits)
    }

    /// The `bits` bits from bit `start` up.
    pub fn extract(&self, start: u32, bits: u32) -> Self {
        self.lshr(start).zext(bits)
    }

    /// `self` above `low`.
    pub fn concat(&self, low: &Self) -> Self {
        let bits = self.bits + low.bits;
        self.zext(bits).shl(low.bits).or(&low.zext(bits))
    }

    #[inline]
    fn binary(&self, other: &Self, narrow: fn(u128, u128) -> u128, wide: fn(BigInt, BigInt) -> BigInt) -> Self {
        debug_assert_eq!(self.bits, other.bits);
        if self.bits > 128 {
            return Self::from_bigint(self.bits, wide(self.unsigned().into(), other.unsigned().into()));
        }
        Self::from_u128(self.bits, narrow(self.low_u128(), other.low_u128()))
    }

    #[inline]
    pub fn add(&self, other: &Self) -> Self {
        self.binary(other, u128::wrapping_add, |a, b| a + b)
    }

    #[inline]
    pub fn sub(&self, other: &Self) -> Self {
        self.binary(other, u128::wrapping_sub, |a, b| a - b)
    }

    #[inline]
    pub fn mul(&self, other: &Self) -> Self {
        self.binary(other, u128::wrapping_mul, |a, b| a * b)
    }

    #[inline]
    pub fn and(&self, other: &Self) -> Self {
        self.binary(other, |a, b| a & b, |a, b| a & b)
    }

    #[inline]
    pub fn or(&self, other: &Self) -> Self {
        self.binary(other, |a, b| a | b, |a, b| a | b)
    }

    #[inline]
    pub fn xor(&self, other: &Self) -> Self {
        self.binary(other, |a, b| a ^ b, |a, b| a ^ b)
    }

    #[inline]
    pub fn not(&self) -> Self {
        self.xor(&Self::all_ones(self.bits))
    }

    #[inline]
    pub fn neg(&self) -> Self {
        Self::zero(self.bits).sub(self)
    }

    /// The least value is its own magnitude.
    pub fn abs(&self) -> Self {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    /// `None` for a division by zero.
    pub fn udiv(&self, other: &Self) -> Option<Self> {
        (!other.is_zero()).then(|| self.binary(other, |a, b| a / b, |a, b| a / b))
    }

    pub fn urem(&self, other: &Self) -> Option<Self> {
        (!other.is_zero()).then(|| self.binary(other, |a, b| a % b, |a, b| a % b))
    }

    /// `None` for a division by zero, or of the least value by -1.
    pub fn sdiv(&self, other: &Self) -> Option<Self> {
        let quotient = self.abs().udiv(&other.abs()).filter(|_| !(self.is_signed_min() && other.is_all_ones()))?;
        Some(if self.is_negative() == other.is_negative() { quotient } else { quotient.neg() })
    }

    pub fn srem(&self, other: &Self) -> Option<Self> {
        Some(self.sub(&self.sdiv(other)?.mul(other)))
    }

    /// A shift by the width or more shifts every bit out, as with the other two shifts.
    #[inline]
    pub fn shl(&self, amount: u32) -> Self {
        match &self.wide {
            Some(wide) => Self::from_biguint(self.bits, &**wide << amount.min(self.bits)),
            None => Self::from_u128(self.bits, self.low_u128().unbounded_shl(amount)),
        }
    }

    #[inline]
    pub fn lshr(&self, amount: u32) -> Self {
        match &self.wide {
            Some(wide) => Self::from_biguint(self.bits, &**wide >> amount),
            None => Self::from_u128(self.bits, self.low_u128().unbounded_shr(amount)),
        }
    }

    #[inline]
    pub fn ashr(&self, amount: u32) -> Self {
        if self.is_negative() { self.not().lshr(amount).not() } else { self.lshr(amount) }
    }

    /// The high half of `self:low` shifted left by `amount` modulo the width.
    pub fn funnel_left(&self, low: &Self, amount: u32) -> Self {
        let amount = amount % self.bits;
        self.shl(amount).or(&low.lshr(self.bits - amount))
    }

    /// The low half of `self:low` shifted right by `amount` modulo the width.
    pub fn funnel_right(&self, low: &Self, amount: u32) -> Self {
        let amount = amount % self.bits;
        self.shl(self.bits - amount).or(&low.lshr(amount))
    }

    /// The width is a whole number of bytes.
    pub fn swap_bytes(&self) -> Self {
        let mut bytes = self.to_le_bytes();
        bytes.reverse();
        Self::from_le_bytes(self.bits, &bytes)
    }

    pub fn reverse_bits(&self) -> Self {
        let bytes: Vec<u8> = self.to_le_bytes().iter().rev().map(|byte| byte.reverse_bits()).collect();
        let padded = bytes.len() as u32 * 8;
        Self::from_le_bytes(padded, &bytes).extract(padded - self.bits, self.bits)
    }

    /// The wrapped result, and whether it wrapped; as for the next five.
    pub fn uadd_overflow(&self, other: &Self) -> (Self, bool) {
        let sum = self.add(other);
        let wrapped = sum.cmp_unsigned(self).is_lt();
        (sum, wrapped)
    }

    pub fn usub_overflow(&self, other: &Self) -> (Self, bool) {
        (self.sub(other), self.cmp_unsigned(other).is_lt())
    }

    pub fn sadd_overflow(&self, other: &Self) -> (Self, bool) {
        let sum = self.add(other);
        let wrapped = sum.cmp_signed(self).is_lt() != other.is_negative();
        (sum, wrapped)
    }

    pub fn ssub_overflow(&self, other: &Self) -> (Self, bool) {
        let difference = self.sub(other);
        let wrapped = difference.cmp_signed(self).is_gt() != other.is_negative();
        (difference, wrapped)
    }

    pub fn umul_overflow(&self, other: &Self) -> (Self, bool) {
        let product = self.zext(2 * self.bits).mul(&other.zext(2 * self.bits));
        (product.trunc(self.bits), product.active_bits() > self.bits)
    }

    pub fn smul_overflow(&self, other: &Self) -> (Self, bool) {
        let product = self.sext(2 * self.bits).mul(&other.sext(2 * self.bits));
        (product.trunc(self.bits), product.significant_bits() > self.bits)
    }

    pub fn uadd_sat(&self, other: &Self) -> Self {
        if let (sum, false) = self.uadd_overflow(other) { sum } else { Self::all_ones(self.bits) }
    }

    pub fn usub_sat(&self, other: &Self) -> Self {
        if let (difference, false) = self.usub_overflow(other) { difference } else { Self::zero(self.bits) }
    }

    pub fn sadd_sat(&self, other: &Self) -> Self {
        if let (sum, false) = self.sadd_overflow(other) { sum } else { self.signed_limit(self.bits) }
    }

    pub fn ssub_sat(&self, other: &Self) -> Self {
        if let (difference, false) = self.ssub_overflow(other) { difference } else { self.signed_limit(self.bits) }
    }

    /// Truncates a signed value, or gives the nearest that fits.
    pub fn trunc_signed_sat(&self, bits: u32) -> Self {
        if self.significant_bits() <= bits { self.sext(bits) } else { self.signed_limit(bits) }
    }

    /// Truncates an unsigned value, or gives the greatest that fits.
    pub fn trunc_unsigned_sat(&self, bits: u32) -> Self {
        if self.active_bits() <= bits { self.zext(bits) } else { Self::all_ones(bits) }
    }

    /// The end of the signed range that has this value's sign.
    fn signed_limit(&self, bits: u32) -> Self {
        if self.is_negative() { Self::signed_min(bits) } else { Self::signed_max(bits) }
    }
}

/// The signed value, in decimal.
impl fmt::Display for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.bits > 128 { self.signed().fmt(f) } else { self.low_i128().fmt(f) }
    }
}

impl fmt::Debug for ApInt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{} {self}", self.bits)
    }
}
