//! Sieve's mid-level passes and the analyses that they share.
