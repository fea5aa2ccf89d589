//! The part of instruction selection that every target shares.
