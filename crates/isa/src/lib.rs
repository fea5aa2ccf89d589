//! Instruction tables at run time: operands, encoding, printing and parsing.
