//! Sieve's Arm M-profile target: Thumb-2, VFP and MVE.
