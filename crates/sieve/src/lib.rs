//! A fast optimising back end from LLVM IR to AArch64 and Armv8.1-M.
