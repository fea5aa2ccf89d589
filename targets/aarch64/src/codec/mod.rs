//! The immediates that the instruction table cannot describe as ranges.

mod neon;
mod sve;
mod system;

use std::fmt::Write;

pub use neon::BYTE_MASK;
use sieve_isa::{Codec, CodecText, float8};
pub use sve::*;
pub use system::{SYSTEM_REGISTER, system_register};

const fn plain(encode: fn(i64) -> Option<u32>, sample: fn(u64) -> i64) -> Codec {
    Codec { encode, sample, text: None }
}

pub const LOGICAL_64: Codec = plain(|value| logical(value as u64), |random| sample_logical(random) as i64);
pub const LOGICAL_32: Codec = plain(|value| logical(twice(word(value)?)), sample_logical_word);
pub const NOT_LOGICAL_64: Codec = plain(|value| logical(!value as u64), LOGICAL_64.sample);
pub const NOT_LOGICAL_32: Codec = plain(|value| logical(!twice(word(value)?)), sample_logical_word);

// `mov` means `movz` if it can, then `movn`, and only then `orr`.
pub const WIDE_64: Codec = plain(|value| wide(value as u64), |random| sample_wide(random) as i64);
pub const WIDE_32: Codec = plain(|value| wide(word(value)?), |random| sample_wide(random) as i32 as i64);
pub const INVERTED_64: Codec = plain(|value| wide(!value as u64), |random| !sample_wide(random) as i64);
pub const INVERTED_32: Codec = plain(
    |value| wide(word(value)? ^ 0xffff_ffff).filter(|_| (WIDE_32.encode)(value).is_none()),
    |random| !sample_wide(random) as i32 as i64,
);
pub const ONLY_LOGICAL_64: Codec = plain(
    |value| (LOGICAL_64.encode)(value).filter(|_| (WIDE_64.encode)(value).or((INVERTED_64.encode)(value)).is_none()),
    LOGICAL_64.sample,
);
pub const ONLY_LOGICAL_32: Codec = plain(
    |value| (LOGICAL_32.encode)(value).filter(|_| (WIDE_32.encode)(value).or((INVERTED_32.encode)(value)).is_none()),
    sample_logical_word,
);

pub const ARITHMETIC: Codec = Codec {
    encode: |value| match value {
        0..0x1000 => Some(value as u32),
        _ => (value & !0xff_f000 == 0).then_some(0x1000 | (value >> 12) as u32),
    },
    sample: |random| ((random & 0xfff) << ((random >> 12 & 1) * 12)) as i64,
    text: Some(CodecText {
        print: |value, out| {
            let _ = if value < 0x1000 { write!(out, "{value}") } else { write!(out, "{}, lsl #12", value >> 12) };
        },
        parse: |_| None,
    }),
};

pub const FLOAT_8: Codec = Codec {
    encode: float8::encode,
    sample: |random| float8::decode(random as u8),
    text: Some(CodecText {
        print: |value, out| {
            let _ = write!(out, "{:.8}", f64::from_bits(value as u64));
        },
        parse: float8::parse,
    }),
};

/// The bits of a 32-bit value that is extended either way.
fn word(value: i64) -> Option<u64> {
    matches!(value >> 31, -1..=1).then_some(value as u32 as u64)
}

fn twice(word: u64) -> u64 {
    word << 32 | word
}

/// `hw:imm16`.
fn wide(value: u64) -> Option<u32> {
    let half = value.trailing_zeros() / 16 % 4;
    let rest = value >> (half * 16);
    (rest <= 0xffff).then_some(half << 16 | rest as u32)
}

/// `N:immr:imms`, for a run of ones that is rotated and repeated at a power-of-two distance.
pub fn logical(value: u64) -> Option<u32> {
    if value == 0 || value == u64::MAX {
        return None;
    }
    // Rotate the start of a run to bit 0: the run and the gap before it then give the period.
    let rotation = (value & value.wrapping_add(1)).trailing_zeros() % 64;
    let aligned = value.rotate_right(rotation);
    let ones = aligned.trailing_ones();
    let period = ones + aligned.leading_zeros();
    (value.rotate_right(period % 64) == value).then(|| {
        let immr = rotation.wrapping_neg() & (period - 1);
        let imms = ((period * 2).wrapping_neg() | (ones - 1)) & 0x3f;
        (period >> 6) << 12 | immr << 6 | imms
    })
}

pub fn sample_logical(random: u64) -> u64 {
    let period = 2 << (random % 6);
    let run = (1_u64 << ((random >> 8) % (period - 1) + 1)) - 1;
    (0..64 / period).fold(0, |value, index| value | run << (index * period)).rotate_right((random >> 16) as u32)
}

fn sample_logical_word(random: u64) -> i64 {
    sample_logical(random) as u32 as i64
}

fn sample_wide(random: u64) -> u64 {
    (random & 0xffff) << (random >> 16 & 48)
}
