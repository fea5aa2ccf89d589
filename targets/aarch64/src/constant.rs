//! The shortest way to put an integer in a register: one `mov`, and a `movk` for each halfword that it gets wrong.

use sieve_isa::Opcode;

use crate::{TABLE, op};

/// The instruction that makes `value` on its own, and its immediate. A 32-bit form clears the high half.
pub fn single(value: u64) -> Option<(Opcode, i64)> {
    let forms = [op::MOV_WIDE, op::MOV_INVERTED, op::MOV_LOGICAL];
    let narrow = u32::try_from(value).into_iter().flat_map(|word| forms.map(|form| (form.of(32), word as i32 as i64)));
    narrow.chain(forms.map(|form| (form.of(64), value as i64))).find(|&(opcode, imm)| TABLE.accepts(opcode, 1, imm))
}

/// The positions of the halfwords in which two values differ.
pub fn patches(start: u64, value: u64) -> impl Iterator<Item = u32> {
    [0, 16, 32, 48].into_iter().filter(move |shift| (start ^ value) >> shift & 0xffff != 0)
}

/// The value for which [`single`] has an instruction, and that needs the fewest patches to become `value`.
pub fn start(value: u64) -> u64 {
    if single(value).is_some() {
        return value;
    }
    let with_half = |base: u64, shift: u32, half: u64| base & !(0xffff << shift) | (half & 0xffff) << shift;
    let filled = |fill: u64| patches(fill, value).next().map_or(fill, |shift| with_half(fill, shift, value >> shift));
    let replaced = patches(0, u64::MAX)
        .flat_map(|shift| [0, 0xffff, value.rotate_left(32) >> shift].map(|half| with_half(value, shift, half)));
    let repeated = patches(0, u64::MAX).map(|shift| (value >> shift & 0xffff) * 0x0001_0001_0001_0001);
    let doubled = [value & 0xffff_ffff, value >> 32].map(|word| word << 32 | word);
    let candidates = [filled(0), filled(u64::MAX)].into_iter().chain(replaced).chain(repeated).chain(doubled);
    let mut best = (filled(0), u32::MAX);
    for candidate in candidates {
        let count = patches(candidate, value).count() as u32;
        if count < best.1 && single(candidate).is_some() {
            best = (candidate, count);
        }
    }
    best.0
}

/// The number of instructions that `value` takes.
pub fn cost(value: u64) -> usize {
    1 + patches(start(value), value).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs() {
        let cases = [
            (0, 1),
            (0xffff_fffe, 1),
            (0x5555_5555_5555_5555, 1),
            (0x1234_5678, 2),
            (0xffff_1234_ffff_5678, 2),
            (0xaaaa_aaaa_aaaa_aaab, 2),
            (0x1234_aaaa_aaaa_5678, 3),
            (0x1234_5678_9abc_def0, 4),
        ];
        assert_eq!(cases.map(|(value, _)| (value, cost(value))), cases);
    }
}
