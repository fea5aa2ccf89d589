//! Seeded damage to good modules: the result may be refused, but never with a panic.

use fastrand::Rng;

use crate::*;

fn check_mutations(inputs: &[Vec<u8>], mutate: fn(&mut Rng, &mut Vec<u8>)) {
    let count = std::env::var("SIEVE_MUTATIONS").map_or(6000, |count| count.parse().unwrap()) / 2;
    let mut refused = 0;
    for seed in 0..count {
        let mut rng = Rng::with_seed(seed);
        let mut input = rng.choice(inputs).unwrap().clone();
        (0..rng.u8(1..3)).for_each(|_| mutate(&mut rng, &mut input));
        let result = std::panic::catch_unwind(|| reprint(&input)).unwrap_or_else(|_| panic!("seed {seed}"));
        if let Err(error) = result {
            assert!(error.offset().is_none_or(|offset| offset <= input.len()), "seed {seed}: {error}");
            refused += 1;
        }
    }
    assert!(refused > count / 4 && refused < count, "{refused} of {count} were refused");
}

#[test]
fn damaged_text() {
    check_mutations(&MODULES.map(Vec::from), |rng, text| {
        let word = |rng: &mut Rng, text: &[u8]| {
            let start = rng.usize(..=text.len());
            let start = start - text[..start].iter().rev().take_while(|byte| !b" ,(\n".contains(byte)).count();
            start..start + text[start..].iter().take_while(|byte| !b" ,)\n".contains(byte)).count()
        };
        let (place, other) = (word(rng, text), word(rng, text));
        let replacement = match rng.u8(..12) {
            0 => return text.truncate(place.start),
            1 => Vec::new(),
            2 => vec![rng.u8(..)],
            3 => {
                rng.choice(["0", "-1", "4294967295", "18446744073709551616", "\"", "/*", "!", "%", "{"]).unwrap().into()
            }
            4 | 5 => {
                rng.choice(["void", "label", "metadata", "token", "{}", "i1", "<1 x ptr>", "void ()"]).unwrap().into()
            }
            _ => text[other].to_vec(),
        };
        text.splice(place, replacement);
    });
}

#[test]
fn damaged_bitcode() {
    let mut inputs: Vec<_> = MODULES.iter().map(opt_bitcode).collect();
    inputs.push(include_bytes!("../modules/old-15.bc").into());
    check_mutations(&inputs, |rng, bitcode| {
        let place = rng.usize(4..bitcode.len());
        bitcode[place] ^= if rng.bool() { 1 << rng.u8(..8) } else { rng.u8(..) };
    });
}
