//! The allocator and its checker, on a mock target.

mod checker;
mod generate;
#[path = "../../../machine/tests/mock/mod.rs"]
mod mock;
mod quality;

use mock::run::{refines, trace};
use mock::{Mock, with_context};
use sieve_isa::RegSet;
use sieve_machine::{Function, Monitor, Target, lay_out_blocks, place_frame, verify_ssa};
use sieve_regalloc::Allocator;

/// Allocates with the checker on, and compares what the function does before and after.
fn allocate(allocator: &mut Allocator, function: &mut Function) -> Monitor {
    verify_ssa(function, &Mock).unwrap_or_else(|fault| panic!("{fault}\n{function}"));
    let (before, expected) = (function.to_string(), trace(function, false));
    let monitor = with_context(|context| allocator.allocate(function, &Mock, context));
    assert!(function.refusal.is_none(), "{:?}\n{before}\n{function}", function.refusal);
    assert!(refines(&trace(function, true), &expected), "{before}\n{function}");
    monitor
}

/// `SIEVE_SEEDS=100000` runs more.
#[test]
fn random_functions_keep_their_meaning_through_allocation_and_layout() {
    let seeds = std::env::var("SIEVE_SEEDS").map_or(400, |count| count.parse().unwrap());
    let mut allocator = Allocator::default();
    for seed in 0..seeds {
        eprintln!("seed {seed}");
        let mut function = generate::generate(seed);
        let expected = trace(&function, false);
        allocate(&mut allocator, &mut function);
        let allocated = function.to_string();
        with_context(|context| {
            place_frame(&mut function, Mock.classes(), RegSet::EMPTY);
            lay_out_blocks(&mut function, &Mock, context);
            Mock.after_layout(&mut function, context);
        });
        assert!(function.refusal.is_none() && refines(&trace(&function, true), &expected), "{allocated}\n{function}");
    }
}

#[test]
fn reused_buffers_change_nothing() {
    let mut reused = Allocator::default();
    for seed in 0..60 {
        let [mut one, mut other] = [seed; 2].map(generate::generate);
        allocate(&mut reused, &mut one);
        allocate(&mut Allocator::default(), &mut other);
        assert_eq!(one.to_string(), other.to_string());
    }
}
