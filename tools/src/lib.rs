//! What Sieve's command-line tools are made of.

pub mod arguments;
#[cfg(unix)]
pub mod cc;
pub mod failure;
pub mod files;
pub mod llc;
mod threads;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
