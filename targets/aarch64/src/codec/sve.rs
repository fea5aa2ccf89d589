//! SVE's immediates.

use sieve_isa::Codec;

use super::{LOGICAL_32, LOGICAL_64, logical, plain, sample_logical};

pub const SVE_LOGICAL_8: Codec = plain(narrow_logical::<8>, |random| (sample_logical(random) & 0xff) as i64);
pub const SVE_LOGICAL_16: Codec = plain(narrow_logical::<16>, |random| (sample_logical(random) & 0xffff) as i64);
pub const SVE_LOGICAL_32: Codec = LOGICAL_32;
pub const SVE_LOGICAL_64: Codec = LOGICAL_64;

pub const SVE_UNSIGNED: Codec =
    plain(|value| shifted(value, |byte| u8::try_from(byte).ok()), |random| sample(random as u8, random));
pub const SVE_SIGNED: Codec = plain(|value| shifted(value, signed_byte), |random| sample(random as i8, random));
pub const SVE_SIGNED_BYTE: Codec = plain(|value| signed_byte(value).map(u32::from), |random| (random as i8).into());

/// The code of a lane's bits, repeated over 64.
fn narrow_logical<const BITS: u32>(value: i64) -> Option<u32> {
    let lane = (1 << BITS) - 1;
    logical(u64::try_from(value).ok().filter(|&value| value <= lane)? * (u64::MAX / lane))
}

fn signed_byte(value: i64) -> Option<u8> {
    i8::try_from(value).ok().map(i8::cast_unsigned)
}

/// `sh:imm8`.
fn shifted(value: i64, byte: fn(i64) -> Option<u8>) -> Option<u32> {
    let high = || byte(value >> 8).filter(|_| value & 0xff == 0).map(|byte| 0x100 | u32::from(byte));
    byte(value).map(u32::from).or_else(high)
}

fn sample(byte: impl Into<i64>, random: u64) -> i64 {
    byte.into() << (random >> 8 & 8)
}
