//! Prints a module as text: `cargo run --example print FILE`.

use std::io::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: print FILE")?;
    let options = sieve_llvm::ReadOptions { keep_names: true, ..Default::default() };
    let module = sieve_llvm::read(std::fs::read(path)?, &options)?;
    Ok(std::io::stdout().write_all(&sieve_llvm::print(&module)?)?)
}
