//! Sieve's intermediate representation: types, constants, functions and their analyses.
