//! What the readers' fuzz targets do with an input: it may be refused, but nothing may panic, hang or grow.

use sieve_ir::Result;

pub fn read_verify_and_print(input: &[u8]) -> Result<Vec<u8>> {
    let module = sieve_llvm::read(input.to_vec(), &sieve_llvm::ReadOptions { keep_names: true, layout_for: None })?;
    sieve_ir::verify_all(&module)?;
    sieve_llvm::print(&module)
}
