//! Reads LLVM text and bitcode into Sieve's IR, and writes LLVM text.
