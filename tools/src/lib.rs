//! What Sieve's command-line tools are made of.

mod allocator;
pub mod arguments;
#[cfg(unix)]
pub mod cc;
pub mod failure;
pub mod files;
pub mod llc;
pub mod opt;
mod threads;

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator::new();
