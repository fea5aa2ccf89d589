//! Floating-point numbers in eight bits: a sign, three bits of exponent and four of fraction.
//!
//! An operand holds the bits of the number as a double.

pub fn encode(value: i64) -> Option<u32> {
    let code = (value >> 56 & 0x80 | value >> 48 & 0x7f) as u8;
    (decode(code) == value).then_some(code.into())
}

pub fn decode(code: u8) -> i64 {
    let code = i64::from(code);
    let exponent = if code & 0x40 == 0 { 0x4000 } else { 0x3fc0 };
    (code >> 7) << 63 | (exponent | code & 0x3f) << 48
}

pub fn parse(text: &str) -> Option<i64> {
    text.parse::<f64>().ok().map(|number| number.to_bits() as i64)
}
