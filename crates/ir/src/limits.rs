//! The largest inputs that Sieve accepts. `docs/limits.md` lists them for users.

/// The width of an integer type.
pub const MAX_INT_BITS: u32 = 8192;
/// The lanes of a vector, or of a scalable vector at `vscale` 1.
pub const MAX_LANES: u32 = 4096;
/// The number of an address space.
pub const MAX_ADDRESS_SPACE: u32 = 16383;
/// How deeply types, constants and inline metadata nest. Code may recurse to this depth.
pub const MAX_NESTING: u32 = 256;
/// The bytes of one type.
pub const MAX_TYPE_BYTES: u64 = 1 << 60;
/// The bytes of an input file.
pub const MAX_INPUT_BYTES: usize = i32::MAX as usize;
/// The members and operands in one constant of a bitcode file, counting a shared one each time it is used.
pub const MAX_CONSTANT_PARTS: u32 = 1 << 25;
/// The types that it takes to spell one type, counting a named struct as one.
pub const MAX_TYPE_PARTS: u32 = 1 << 22;
/// The scalars and vectors in an aggregate that is a value, not just the contents of memory.
pub const MAX_VALUE_MEMBERS: u32 = 1 << 16;
