//! The immediates of MVE that are not plain ranges. An operand holds the value of one lane.

use sieve_isa::Codec;

/// A byte in any of the first `places` bytes of a lane. `cmode` counts the places in twos, from `first`.
fn shifted_byte(value: i64, places: u32, first: u32) -> Option<u32> {
    let place = (0..places).find(|place| value & !(0xff << (8 * place)) == 0)?;
    Some((first + 2 * place) << 8 | (value >> (8 * place)) as u32)
}

/// A byte above one or two bytes of ones.
fn byte_above_ones(value: i64) -> Option<u32> {
    let place = (1..3).find(|place| value & !(0xff << (8 * place)) == (1 << (8 * place)) - 1)?;
    Some((11 + place) << 8 | (value >> (8 * place)) as u32)
}

fn byte_mask(value: i64) -> Option<u32> {
    value
        .to_be_bytes()
        .into_iter()
        .try_fold(0, |code, byte| matches!(byte, 0 | 0xff).then_some(code << 1 | u32::from(byte & 1)))
}

const fn sample_shifted(random: u64, places: u64) -> i64 {
    ((random & 0xff) << (8 * ((random >> 8) % places))) as i64
}

pub const MVE_SHIFTED_16: Codec =
    Codec { encode: |value| shifted_byte(value, 2, 8), sample: |random| sample_shifted(random, 2), text: None };

pub const MVE_SHIFTED_32: Codec =
    Codec { encode: |value| shifted_byte(value, 4, 0), sample: |random| sample_shifted(random, 4), text: None };

pub const MVE_FILLED_32: Codec = Codec {
    encode: |value| shifted_byte(value, 4, 0).or_else(|| byte_above_ones(value)),
    sample: |random| sample_shifted(random, 4) | [0, 0xff, 0xffff][(random >> 32) as usize % 3],
    text: None,
};

pub const MVE_BYTE_MASK: Codec =
    Codec { encode: byte_mask, sample: |random| ((random & 0x0101_0101_0101_0101) * 0xff) as i64, text: None };

pub const MVE_STEP: Codec = Codec {
    encode: |step| matches!(step, 1 | 2 | 4 | 8).then(|| step.trailing_zeros()),
    sample: |random| 1 << (random % 4),
    text: None,
};
