//! Sizes that may depend on the vector length, and alignments.

use std::fmt;
use std::ops::{Add, AddAssign, Mul, Neg, Sub, SubAssign};

/// `fixed + vscale * scalable`: a size or a signed offset.
///
/// It has no order and no conversion to an integer, so code has to say what it does with the scalable part.
/// Arithmetic wraps, as addresses do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Size {
    pub fixed: i64,
    pub scalable: i64,
}

impl Size {
    pub const ZERO: Self = Self::fixed(0);

    pub const fn fixed(fixed: i64) -> Self {
        Self { fixed, scalable: 0 }
    }

    pub const fn scalable(scalable: i64) -> Self {
        Self { fixed: 0, scalable }
    }

    /// `amount`, times `vscale` if `is_scalable`.
    pub const fn new(amount: i64, is_scalable: bool) -> Self {
        if is_scalable { Self::scalable(amount) } else { Self::fixed(amount) }
    }

    pub const fn is_zero(self) -> bool {
        self.fixed == 0 && self.scalable == 0
    }

    pub const fn is_scalable(self) -> bool {
        self.scalable != 0
    }

    /// The size, if it does not depend on `vscale`.
    pub const fn as_fixed(self) -> Option<i64> {
        if self.scalable == 0 { Some(self.fixed) } else { None }
    }

    /// The multiple of `vscale`, if there is no fixed part.
    pub const fn as_scalable(self) -> Option<i64> {
        if self.fixed == 0 { Some(self.scalable) } else { None }
    }

    /// The value at one vector length.
    pub const fn at_vscale(self, vscale: u32) -> i64 {
        self.fixed.wrapping_add(self.scalable.wrapping_mul(vscale as i64))
    }

    /// Whether `self <= other` at every vector length.
    pub const fn always_le(self, other: Self) -> bool {
        self.scalable <= other.scalable
            && self.fixed as i128 + self.scalable as i128 <= other.fixed as i128 + other.scalable as i128
    }

    /// Rounds both parts up.
    pub const fn align_to(self, align: Align) -> Self {
        Self { fixed: align.round_up(self.fixed as u64) as i64, scalable: align.round_up(self.scalable as u64) as i64 }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { fixed: self.fixed.wrapping_add(other.fixed), scalable: self.scalable.wrapping_add(other.scalable) }
    }
}

impl Sub for Size {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { fixed: self.fixed.wrapping_sub(other.fixed), scalable: self.scalable.wrapping_sub(other.scalable) }
    }
}

impl Neg for Size {
    type Output = Self;

    fn neg(self) -> Self {
        Self::ZERO - self
    }
}

impl Mul<i64> for Size {
    type Output = Self;

    fn mul(self, factor: i64) -> Self {
        Self { fixed: self.fixed.wrapping_mul(factor), scalable: self.scalable.wrapping_mul(factor) }
    }
}

impl AddAssign for Size {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Size {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.fixed, self.scalable) {
            (fixed, 0) => write!(f, "{fixed}"),
            (0, scalable) => write!(f, "{scalable}*vscale"),
            (fixed, scalable) => write!(f, "{fixed}{scalable:+}*vscale"),
        }
    }
}

/// A power of two, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Align(u8);

impl Align {
    pub const BYTE: Self = Self(0);
    pub const MAX: Self = Self(32);

    /// `None` unless `bytes` is a power of two of at most 2³².
    pub const fn from_bytes(bytes: u64) -> Option<Self> {
        if bytes.is_power_of_two() && bytes <= Self::MAX.bytes() { Some(Self::of_offset(bytes)) } else { None }
    }

    pub const fn from_log2(log2: u32) -> Self {
        if log2 > Self::MAX.log2() { Self::MAX } else { Self(log2 as u8) }
    }

    /// The largest alignment that divides `offset`.
    pub const fn of_offset(offset: u64) -> Self {
        Self::from_log2(offset.trailing_zeros())
    }

    pub const fn bytes(self) -> u64 {
        1 << self.0
    }

    pub const fn log2(self) -> u32 {
        self.0 as u32
    }

    pub const fn round_up(self, offset: u64) -> u64 {
        offset.wrapping_add(self.bytes() - 1) & !(self.bytes() - 1)
    }

    /// The alignment that is left `offset` bytes past an address with this one.
    pub fn at_offset(self, offset: Size) -> Self {
        self.min(Self::of_offset((offset.fixed | offset.scalable) as u64))
    }
}
