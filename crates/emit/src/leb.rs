//! LEB128 numbers.

use gimli::leb128::write::Leb128;

pub fn unsigned(out: &mut Vec<u8>, value: u64) {
    out.extend_from_slice(Leb128::unsigned(value).bytes());
}

pub fn signed(out: &mut Vec<u8>, value: i64) {
    out.extend_from_slice(Leb128::signed(value).bytes());
}

/// Fills all of `out`, for a number whose room was set aside before it was known. False if it does not fit.
pub fn padded(out: &mut [u8], mut value: u64) -> bool {
    let last = out.len() - 1;
    for (index, byte) in out.iter_mut().enumerate() {
        *byte = value as u8 & 0x7f | u8::from(index != last) << 7;
        value >>= 7;
    }
    value == 0
}
