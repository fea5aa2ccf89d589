#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|input: &[u8]| -> Corpus {
    if !sieve_llvm::is_bitcode(input) {
        _ = sieve_fuzz::read_verify_and_print(input);
        return Corpus::Keep;
    }
    Corpus::Reject
});
