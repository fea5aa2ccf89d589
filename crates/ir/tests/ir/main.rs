//! The IR's data structures against simple models. The verifier is tested through text, in `sieve-llvm`.

mod apint;
mod body;
mod cfg;
mod types;
