//! Sieve's SSA register allocator and its checker.
