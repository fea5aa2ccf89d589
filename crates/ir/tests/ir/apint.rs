//! Narrow and wide integers, against arithmetic on big integers.

use fastrand::Rng;
use num_bigint::BigInt;
use sieve_ir::{ApInt, FloatPredicate, IntPredicate};

const WIDTHS: [u32; 10] = [1, 7, 8, 63, 64, 65, 127, 128, 129, 200];

fn sample(rng: &mut Rng, bits: u32) -> ApInt {
    let random = ApInt::from_le_bytes(bits, &[(); 32].map(|()| rng.u8(..)));
    match rng.u8(..6) {
        0 => ApInt::from_i64(bits, rng.i64(-2..3)),
        1 => ApInt::signed_min(bits),
        2 => ApInt::signed_max(bits),
        3 => random.lshr(rng.u32(..bits)),
        _ => random,
    }
}

fn signed(value: &ApInt) -> BigInt {
    value.to_string().parse().unwrap()
}

fn unsigned(value: &ApInt) -> BigInt {
    BigInt::from_bytes_le(num_bigint::Sign::Plus, &value.to_le_bytes())
}

#[test]
fn operations_agree_with_big_integers() {
    let mut rng = Rng::with_seed(1);
    for bits in WIDTHS.repeat(60) {
        let (a, b, shift) = (sample(&mut rng, bits), sample(&mut rng, bits), rng.u32(..bits + 2));
        let (ua, ub, sa, sb) = (unsigned(&a), unsigned(&b), signed(&a), signed(&b));
        let modulus = BigInt::from(1) << bits;
        let (zero, least, greatest): (_, BigInt, BigInt) = (BigInt::ZERO, -(&modulus >> 1u8), (&modulus >> 1u8) - 1);
        let check =
            |found: ApInt, exact: BigInt| assert_eq!(unsigned(&found), exact & (&modulus - 1), "{a:?}, {b:?}, {shift}");
        let check_unsigned = |(found, wrapped): (ApInt, bool), exact: BigInt| {
            assert_eq!(wrapped, unsigned(&found) != exact);
            check(found, exact);
        };
        let check_signed = |(found, wrapped): (ApInt, bool), exact: BigInt| {
            assert_eq!(wrapped, signed(&found) != exact);
            check(found, exact);
        };
        check(a.clone(), sa.clone());
        check_unsigned(a.uadd_overflow(&b), &ua + &ub);
        check_unsigned(a.usub_overflow(&b), &ua - &ub);
        check_unsigned(a.umul_overflow(&b), &ua * &ub);
        check_signed(a.sadd_overflow(&b), &sa + &sb);
        check_signed(a.ssub_overflow(&b), &sa - &sb);
        check_signed(a.smul_overflow(&b), &sa * &sb);
        check(a.mul(&b), &ua * &ub);
        check(a.uadd_sat(&b), (&ua + &ub).min(&modulus - 1));
        check(a.usub_sat(&b), (&ua - &ub).max(zero));
        check(a.sadd_sat(&b), (&sa + &sb).clamp(least.clone(), greatest.clone()));
        check(a.ssub_sat(&b), (&sa - &sb).clamp(least, greatest.clone()));
        check(a.and(&b).or(&a.not()).xor(&b), ((&ua & &ub) | !&ua) ^ &ub);
        check(a.shl(shift), &ua << shift);
        check(a.lshr(shift), &ua >> shift);
        check(a.ashr(shift), &sa >> shift);
        check(a.funnel_left(&b, shift), unsigned(&a.concat(&b)) << (shift % bits) >> bits);
        check(a.funnel_right(&b, shift), ((&ua << bits) | &ub) >> (shift % bits));
        assert_eq!(
            a.udiv(&b).zip(a.urem(&b)).map(|(q, r)| (unsigned(&q), unsigned(&r))),
            (!b.is_zero()).then(|| (&ua / &ub, &ua % &ub))
        );
        let quotient = (!b.is_zero()).then(|| (&sa / &sb, &sa % &sb)).filter(|(quotient, _)| *quotient <= greatest);
        assert_eq!(a.sdiv(&b).zip(a.srem(&b)).map(|(q, r)| (signed(&q), signed(&r))), quotient);
        assert_eq!((a.cmp_unsigned(&b), a.cmp_signed(&b)), (ua.cmp(&ub), sa.cmp(&sb)));
        assert_eq!((unsigned(&a.zext(bits + 70)), signed(&a.sext(bits + 70))), (ua.clone(), sa.clone()));
        assert_eq!((a.to_u64(), a.to_i64()), (ua.clone().try_into().ok(), sa.clone().try_into().ok()));
        assert_eq!(u64::from(a.active_bits()), ua.bits());
        assert_eq!(u64::from(a.trailing_zeros()), ua.trailing_zeros().unwrap_or(bits.into()));
        assert!((0..bits).all(|index| a.reverse_bits().bit(index) == ua.bit((bits - 1 - index).into())));
    }
}

#[test]
fn predicates_invert_and_swap() {
    use std::cmp::Ordering::*;
    for order in [Less, Equal, Greater] {
        for &predicate in IntPredicate::ALL {
            assert_ne!(predicate.inverse().holds_for(order), predicate.holds_for(order));
            assert_eq!(predicate.swapped().holds_for(order.reverse()), predicate.holds_for(order));
            assert_eq!(predicate.to_signed().to_unsigned().holds_for(order), predicate.holds_for(order));
            let flips = order == Equal && !predicate.is_equality();
            assert_eq!(predicate.flip_strictness().holds_for(order), predicate.holds_for(order) != flips);
            assert_eq!(
                [predicate.inverse(), predicate.swapped()].map(IntPredicate::is_signed),
                [predicate.is_signed(); 2]
            );
        }
    }
    for order in [None, Some(Less), Some(Equal), Some(Greater)] {
        for &predicate in FloatPredicate::ALL {
            assert_ne!(predicate.inverse().holds_for(order), predicate.holds_for(order));
            assert_eq!(predicate.swapped().holds_for(order.map(|order| order.reverse())), predicate.holds_for(order));
        }
    }
}
