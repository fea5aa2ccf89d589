//! Writes ELF objects, assembly, unwind tables and DWARF.
