//! Sieve's command-line tools.
