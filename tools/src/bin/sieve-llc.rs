//! Stands in for `llc`.

use std::process::ExitCode;

fn main() -> ExitCode {
    sieve_cli::failure::run(|| sieve_cli::llc::run(std::env::args_os()).map(|()| ExitCode::SUCCESS))
}
