//! The types of DAG values: scalars and vectors of integers or floats. Pointers are integers, and aggregates are gone.

use std::fmt;

use sieve_ir::Size;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// No value, or several that `Proj` picks from.
    None,
    Int,
    /// An IEEE format of 16, 32, 64 or 128 bits.
    Float,
    BFloat,
}

/// Bits 0 to 14 hold the lane's width, 15 and 16 its kind, 17 whether the vector is scalable, and the rest the number
/// of lanes, which is zero for a scalar.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Ty(u32);

const KIND_SHIFT: u32 = 15;
const SCALABLE: u32 = 1 << 17;
const LANES_SHIFT: u32 = 18;

impl Ty {
    /// The widest integer and the longest vector. Twice either still fits, so legalisation may round up and double.
    pub const MAX_BITS: u32 = 1 << 13;
    pub const MAX_LANES: u32 = 1 << 12;

    pub const NONE: Ty = Ty(0);
    pub const I1: Ty = Ty::int(1);
    pub const I8: Ty = Ty::int(8);
    pub const I16: Ty = Ty::int(16);
    pub const I32: Ty = Ty::int(32);
    pub const I64: Ty = Ty::int(64);
    pub const I128: Ty = Ty::int(128);
    pub const BF16: Ty = Ty(16 | (Kind::BFloat as u32) << KIND_SHIFT);
    pub const F16: Ty = Ty::float(16);
    pub const F32: Ty = Ty::float(32);
    pub const F64: Ty = Ty::float(64);
    pub const F128: Ty = Ty::float(128);

    pub const fn int(bits: u32) -> Ty {
        debug_assert!(bits < 1 << KIND_SHIFT);
        Ty(bits | (Kind::Int as u32) << KIND_SHIFT)
    }

    pub const fn float(bits: u32) -> Ty {
        Ty(bits | (Kind::Float as u32) << KIND_SHIFT)
    }

    /// A fixed vector of this type's lanes.
    pub const fn by(self, lanes: u32) -> Ty {
        Ty(self.lane().0 | lanes << LANES_SHIFT)
    }

    /// A vector of `vscale * lanes` of this type's lanes.
    pub const fn by_scalable(self, lanes: u32) -> Ty {
        Ty(self.by(lanes).0 | SCALABLE)
    }

    pub const fn kind(self) -> Kind {
        [Kind::None, Kind::Int, Kind::Float, Kind::BFloat][(self.0 >> KIND_SHIFT & 3) as usize]
    }

    /// An integer, or a vector of them.
    pub const fn is_int(self) -> bool {
        matches!(self.kind(), Kind::Int)
    }

    /// A float of any format, or a vector of them.
    pub const fn is_float(self) -> bool {
        matches!(self.kind(), Kind::Float | Kind::BFloat)
    }

    pub const fn is_vector(self) -> bool {
        self.0 >> LANES_SHIFT != 0
    }

    pub const fn is_scalar_int(self) -> bool {
        self.is_int() && !self.is_vector()
    }

    pub const fn is_scalable(self) -> bool {
        self.0 & SCALABLE != 0
    }

    pub const fn is_fixed_vector(self) -> bool {
        self.is_vector() && !self.is_scalable()
    }

    /// A vector of `i1`.
    pub const fn is_mask(self) -> bool {
        self.is_vector() && self.lane_bits() == 1
    }

    /// The type of one lane. A scalar is its own lane.
    pub const fn lane(self) -> Ty {
        Ty(self.0 & (SCALABLE - 1))
    }

    pub const fn lane_bits(self) -> u32 {
        self.0 & ((1 << KIND_SHIFT) - 1)
    }

    /// The number of lanes when `vscale` is one. A scalar has one.
    pub const fn min_lanes(self) -> u32 {
        if self.is_vector() { self.0 >> LANES_SHIFT } else { 1 }
    }

    /// The number of lanes, unless that depends on `vscale`.
    pub const fn fixed_lanes(self) -> Option<u32> {
        if self.is_scalable() { None } else { Some(self.min_lanes()) }
    }

    /// The width when `vscale` is one.
    pub const fn min_bits(self) -> u32 {
        self.lane_bits() * self.min_lanes()
    }

    /// The bytes that a store writes.
    pub fn size(self) -> Size {
        self.scaled(self.min_bits().div_ceil(8).into())
    }

    /// The number of lanes.
    pub fn lane_count(self) -> Size {
        self.scaled(self.min_lanes().into())
    }

    /// `amount`, times `vscale` if this type is scalable.
    pub fn scaled(self, amount: i64) -> Size {
        if self.is_scalable() { Size::scalable(amount) } else { Size::fixed(amount) }
    }

    /// The same shape with another type of lane.
    pub const fn with_lane(self, lane: Ty) -> Ty {
        Ty(self.0 & !(SCALABLE - 1) | lane.lane().0)
    }

    /// The same shape with integer lanes of this width.
    pub const fn with_int_lanes(self, bits: u32) -> Ty {
        self.with_lane(Ty::int(bits))
    }

    /// A vector with another number of lanes, scalable if this one is.
    pub const fn with_lanes(self, lanes: u32) -> Ty {
        Ty(self.0 & ((1 << LANES_SHIFT) - 1) | lanes << LANES_SHIFT)
    }

    pub const fn as_int(self) -> Ty {
        self.with_int_lanes(self.lane_bits())
    }

    /// The type of a comparison of two of these.
    pub const fn as_mask(self) -> Ty {
        self.with_lane(Ty::I1)
    }

    /// Half the lanes of a vector, or half the bits of an integer.
    pub const fn half(self) -> Ty {
        if self.is_vector() { self.with_lanes(self.min_lanes() / 2) } else { Ty::int(self.lane_bits() / 2) }
    }

    /// The stored bits of a float's significand.
    pub const fn significand_bits(self) -> u32 {
        match (self.kind(), self.lane_bits()) {
            (Kind::BFloat, _) => 7,
            (_, 16) => 10,
            (_, 32) => 23,
            (_, 64) => 52,
            _ => 112,
        }
    }

    /// Ones in each bit of a lane, up to the 64th.
    pub const fn lane_mask(self) -> u64 {
        low_bits(self.lane_bits())
    }

    /// `value` wrapped to a lane and sign-extended again: the form in which constants are kept.
    pub const fn wrap(self, value: i64) -> i64 {
        let spare = 64u32.saturating_sub(self.lane_bits());
        value << spare >> spare
    }
}

/// A number with `count` low bits set.
pub const fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

impl fmt::Display for Ty {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.is_vector() {
            write!(out, "{}v{}", if self.is_scalable() { "nx" } else { "" }, self.min_lanes())?;
        }
        match self.kind() {
            Kind::None => write!(out, "none"),
            Kind::Int => write!(out, "i{}", self.lane_bits()),
            Kind::Float => write!(out, "f{}", self.lane_bits()),
            Kind::BFloat => write!(out, "bf16"),
        }
    }
}

impl fmt::Debug for Ty {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
