//! Stands in for `opt`.

use std::process::ExitCode;

fn main() -> ExitCode {
    sieve_cli::failure::run(|| sieve_cli::opt::run(std::env::args_os()).map(|()| ExitCode::SUCCESS))
}
