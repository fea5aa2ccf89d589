//! Stands in for `clang++`.

use sieve_cli::cc::{self, Language};

fn main() -> std::process::ExitCode {
    sieve_cli::failure::run(|| cc::run(Language::Cxx))
}
