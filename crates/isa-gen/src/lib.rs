//! Turns an instruction table into Rust at build time.
