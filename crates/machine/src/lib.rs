//! Sieve's machine IR and the passes that every target shares.
