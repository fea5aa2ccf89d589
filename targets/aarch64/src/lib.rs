//! Sieve's AArch64 target: A64, NEON, SVE and SVE2.
