//! NEON's immediates.

use std::fmt::Write;

use sieve_isa::{Codec, CodecText};

/// A bit for each byte, all of whose bits are the same.
pub const BYTE_MASK: Codec = Codec {
    encode: |value| {
        let code = (0..8).fold(0, |code, byte| code | (value >> (8 * byte) & 1) << byte);
        (spread(code as u64) == value).then_some(code as u32)
    },
    sample: spread,
    text: Some(CodecText {
        print: |value, out| {
            let _ = write!(
                out,
                "{}{value:0width$x}",
                if value == 0 { "" } else { "0x" },
                width = if value == 0 { 16 } else { 14 }
            );
        },
        parse: |text| {
            u64::from_str_radix(text.trim_start_matches('#').strip_prefix("0x")?, 16).ok().map(u64::cast_signed)
        },
    }),
};

fn spread(code: u64) -> i64 {
    i64::from_le_bytes(std::array::from_fn(|byte| if code >> byte & 1 == 0 { 0 } else { 0xff }))
}
