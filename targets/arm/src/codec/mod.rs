//! The immediates that the instruction table cannot describe as ranges.

mod mve;

use std::fmt::Write;

use sieve_isa::{Codec, CodecText, float8};

pub use self::mve::*;
use crate::TABLE;

pub const MODIFIED: Codec = Codec {
    encode: |value| modified(matches!(value >> 31, -1..=1).then_some(value as u32)?),
    sample: |random| {
        let byte = random as u32 & 0xff;
        [byte * 0x1_0001, byte * 0x100_0100, byte * 0x101_0101, byte << ((random >> 16) % 25)]
            [(random >> 8 & 3) as usize]
            .into()
    },
    text: None,
};

/// `i:imm3:imm8`, for a byte that is repeated in one of three patterns, or shifted.
pub fn modified(value: u32) -> Option<u32> {
    let (byte, second) = (value & 0xff, value >> 8 & 0xff);
    match value {
        0..0x100 => Some(value),
        _ if value == byte * 0x1_0001 => Some(0x100 | byte),
        _ if value == second * 0x100_0100 => Some(0x200 | second),
        _ if value == byte * 0x101_0101 => Some(0x300 | byte),
        _ => {
            let shift = 24 - value.leading_zeros();
            (value.trailing_zeros() >= shift).then(|| (32 - shift) << 7 | value >> shift & 0x7f)
        }
    }
}

pub fn is_modified(value: u32) -> bool {
    modified(value).is_some()
}

// The assembler takes these where the instruction that was written cannot hold its immediate.
pub const ONLY_INVERTED: Codec = Codec {
    encode: |value| instead(value, !value),
    sample: |random| !(MODIFIED.sample)(random) & 0xffff_ffff,
    text: None,
};
pub const ONLY_NEGATED: Codec = Codec {
    encode: |value| instead(value, value.wrapping_neg()).filter(|_| !(0..0x1000).contains(&value)),
    sample: |random| -((MODIFIED.sample)(random) & 0x7fff_ffff),
    text: None,
};
pub const ONLY_PLAIN_12: Codec =
    Codec { encode: |value| plain(value, 12), sample: |random| (random & 0xfff) as i64, text: None };
pub const ONLY_PLAIN_16: Codec =
    Codec { encode: |value| plain(value, 16), sample: |random| (random & 0xffff) as i64, text: None };

fn instead(value: i64, other: i64) -> Option<u32> {
    modified(other as u32).filter(|_| matches!(value >> 31, -1..=1) && !is_modified(value as u32))
}

fn plain(value: i64, bits: u32) -> Option<u32> {
    (value >> bits == 0 && !is_modified(value as u32)).then_some(value as u32)
}

/// The magnitude, below a bit that is set if the value is negative.
pub const ADR: Codec = Codec {
    encode: |distance| {
        let offset = distance.wrapping_sub(4);
        (offset.unsigned_abs() < 0x1000).then(|| offset.unsigned_abs() as u32 | u32::from(offset < 0) << 12)
    },
    sample: |random| (random % 0x1fff) as i64 - 0xfff,
    text: None,
};

/// `S:J1:J2:imm10:imm11`, where each `J` says whether its bit equals the sign.
pub const BRANCH_24: Codec = Codec {
    encode: |distance| {
        let halfwords = distance.wrapping_sub(4) >> 1;
        let flipped = if halfwords < 0 { 0 } else { 0b11 << 21 };
        (distance & 1 == 0 && matches!(halfwords >> 23, -1 | 0)).then_some((halfwords as u32 ^ flipped) & 0xff_ffff)
    },
    sample: |random| (random as i64 >> 40) * 2,
    text: None,
};

pub const FLOAT_8: Codec = Codec {
    encode: float8::encode,
    sample: |random| float8::decode(random as u8),
    text: Some(CodecText {
        print: |value, out| out.push_str(&format!("{:.8}", f64::from_bits(value as u64))),
        parse: float8::parse,
    }),
};

const CORE_LIST: Option<CodecText> = Some(CodecText { print: print_core_list, parse: |text| parse_list(text, 0, 1) });

/// At least two registers, without the stack pointer.
pub const LIST: Codec = Codec {
    encode: |list| (list & !0xdfff == 0 && list.count_ones() > 1).then_some(list as u32),
    sample: |random| (random & 0x5fff) as i64,
    text: CORE_LIST,
};
pub const SINGLE_REGISTER: Codec = Codec {
    encode: |list| (list & !0xdfff == 0 && list.count_ones() == 1).then(|| list.trailing_zeros()),
    sample: |random| 1 << (8 + random % 5),
    text: CORE_LIST,
};
pub const LOW_LIST: Codec =
    Codec { encode: |list| short_list(list, 0), sample: |random| (random & 0xff) as i64, text: CORE_LIST };
pub const PUSH_LIST: Codec =
    Codec { encode: |list| short_list(list, 1 << 14), sample: |random| (random & 0x40ff) as i64, text: CORE_LIST };
pub const POP_LIST: Codec =
    Codec { encode: |list| short_list(list, 1 << 15), sample: |random| (random & 0x80ff) as i64, text: CORE_LIST };

/// Low registers, and one `other` that becomes the ninth bit.
fn short_list(list: i64, other: i64) -> Option<u32> {
    (list != 0 && list & !(0xff | other) == 0).then_some(list as u32 & 0xff | u32::from(list & other != 0) << 8)
}

pub const SINGLE_LIST: Codec = Codec {
    encode: |list| run(list, 32),
    sample: |random| (random & 0x1f1f) as i64,
    text: Some(CodecText { print: |list, out| print_run('s', list, out), parse: |text| parse_run(text, 's', 1) }),
};
pub const DOUBLE_LIST: Codec = Codec {
    encode: |list| run(list, 16),
    sample: |random| (random & 0xf0f) as i64,
    text: Some(CodecText { print: |list, out| print_run('d', list, out), parse: |text| parse_run(text, 'd', 2) }),
};

/// The operand for `count` consecutive floating-point registers.
pub fn float_list(first: u8, count: u8) -> i64 {
    i64::from(first) << 8 | i64::from(count)
}

fn run(list: i64, registers: i64) -> Option<u32> {
    (list > 0 && list & 0xff != 0 && (list >> 8) + (list & 0xff) <= registers).then_some(list as u32)
}

pub fn core_name(number: u8) -> &'static str {
    ["r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "sp", "lr", "pc"]
        [usize::from(number)]
}

pub fn print_core_list(list: i64, out: &mut String) {
    let mut separator = "{";
    for number in (0..16).filter(|number| list >> number & 1 != 0) {
        out.push_str(std::mem::replace(&mut separator, ", "));
        out.push_str(core_name(number));
    }
    out.push('}');
}

pub fn print_run(letter: char, list: i64, out: &mut String) {
    let mut separator = "{";
    for number in (list >> 8..).take(list as usize & 0xff) {
        let _ = write!(out, "{}{letter}{number}", std::mem::replace(&mut separator, ", "));
    }
    out.push('}');
}

/// One bit for each register of `{a, b-c}`, in a file that starts at unit `first` and has registers `width` units wide.
pub fn parse_list(text: &str, first: u8, width: u8) -> Option<i64> {
    let number =
        |name: &str| Some(TABLE.register_named(name.trim())?.0.0.checked_sub(first).filter(|&unit| unit < 32)? / width);
    text.strip_prefix('{')?.strip_suffix('}')?.split(',').try_fold(0, |list, item| {
        let (low, high) = item.split_once('-').unwrap_or((item, item));
        let (low, high) = (number(low)?, number(high)?);
        (low <= high).then(|| list | ((2 << high) - (1 << low)))
    })
}

pub fn parse_run(text: &str, letter: char, width: u8) -> Option<i64> {
    let list = parse_list(text, 32, width).filter(|_| text.chars().all(|c| c == letter || !c.is_ascii_alphabetic()))?;
    let (first, count) = (list.trailing_zeros(), list.count_ones());
    (list >> first == (1 << count) - 1).then(|| float_list(first as u8, count as u8))
}
