//! What the writers need to know about a target.

use object::elf::{FileFlags, Machine, RelocationType};
use sieve_ir::{Global, Module};
use sieve_isa::{Features, FixupKind, Modifier, Operand, Parsed, PhysReg, RegClass, Table};
use sieve_machine::AsmOperand;

use crate::{Emitted, Sink};

/// The facts about a target's objects and assembly that hold for a whole module.
#[derive(Clone, Copy)]
pub struct Conventions {
    pub table: &'static Table,
    pub pointer_bytes: u8,
    pub big_endian: bool,
    pub machine: Machine,
    pub flags: FileFlags,
    /// Relocations carry their addends (`RELA`). Otherwise the addend is stored in the place that is relocated.
    pub explicit_addends: bool,
    /// The mapping symbol that marks instructions, such as `$x`.
    pub code_mapping: &'static str,
    /// Added to the value of every function symbol: 1 for Thumb.
    pub function_bit: u8,
    /// The bits and size of the shortest no-op, which is also the alignment of instructions.
    pub nop: (u32, u8),
    /// The directive and the `st_other` bit for symbols that [`Format::is_flagged`] picks.
    pub symbol_flag: Option<(&'static str, u8)>,
    /// Indexed by [`Modifier`]. The first entry is [`ModifierInfo::PLAIN`].
    pub modifiers: &'static [ModifierInfo],
    /// For the entries of `.init_array` and `.fini_array`.
    pub constructor_modifier: Modifier,
    /// For a call target in data, which may be a PLT entry.
    pub plt_modifier: Modifier,
    /// For a thread-local variable's offset in debug information, if the target has a relocation for that.
    pub debug_tls_modifier: Option<Modifier>,
    pub unwinding: Unwinding,
    pub frames: FrameConventions,
    pub dialect: Dialect,
}

/// How a modifier is written around its symbol, as in `:lo12:name` or `name(target1)`.
#[derive(Clone, Copy, Debug)]
pub struct ModifierInfo {
    pub prefix: &'static str,
    pub suffix: &'static str,
    pub reach: Reach,
}

impl ModifierInfo {
    pub const PLAIN: ModifierInfo = ModifierInfo { prefix: "", suffix: "", reach: Reach::Address };
}

/// What a relocation wants from its symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Only the address, so a section and an offset can stand in for the symbol.
    Address,
    /// Its entry in a table of the linker's, such as the GOT.
    Entry,
    ThreadLocal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwinding {
    /// `.eh_frame` and `.gcc_except_table`.
    Dwarf,
    /// The target writes tables of its own in [`Format::end_function`], where type infos are words with this modifier.
    Own { type_info: Modifier },
}

/// What every DWARF frame description starts from. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug)]
pub struct FrameConventions {
    pub stack_pointer: u16,
    pub frame_pointer: u16,
    pub return_address: u16,
    /// The register that holds the vector length, and its value when `vscale` is 1.
    pub vector_length: Option<(u16, u8)>,
    /// `(prefix, first number, count)`; a count of zero is one register without digits. The first match is printed.
    pub names: &'static [(&'static str, u16, u16)],
}

#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// Starts a comment that runs to the end of the line.
    pub comment: &'static str,
    /// Comes before `function` in `.type` and `progbits` in `.section`.
    pub type_prefix: char,
    /// The directives for 1, 2, 4 and 8 bytes.
    pub data: [&'static str; 4],
    /// Names that the assembler would take for something else, apart from a letter with digits. They are quoted.
    pub reserved_words: &'static [&'static str],
}

/// One target with one choice of features, as the writers see it.
pub trait Format: Sync {
    fn conventions(&self) -> &Conventions;

    /// What inline assembly may use.
    fn features(&self) -> Features;

    /// The relocation for a symbol in an instruction.
    fn relocation(&self, kind: FixupKind, modifier: Modifier) -> Option<RelocationType>;

    /// The relocation for a symbol in `bytes` of data. If `relative`, the place's own address is subtracted.
    fn data_relocation(&self, bytes: u8, relative: bool, modifier: Modifier) -> Option<RelocationType>;

    /// The operand's value for an instruction at offset `from` and a label at `to` in one section, usually
    /// `to - from`. None if only the linker can know it, as for a page or an absolute address.
    fn distance(&self, kind: FixupKind, modifier: Modifier, from: i64, to: i64) -> Option<i64>;

    /// The operand's value that stores `addend` in an instruction, where relocations carry none.
    fn stored_addend(&self, _kind: FixupKind, _modifier: Modifier, addend: i64) -> Option<i64> {
        Some(addend)
    }

    /// Whether a function's symbol gets [`Conventions::symbol_flag`].
    fn is_flagged(&self, _module: &Module, _function: Global) -> bool {
        false
    }

    /// Writes what comes first: directives, build attributes and property notes. It is called on the subtarget of the
    /// first function, and `features` are those of all functions together.
    fn begin_module(&self, sink: &mut dyn Sink, module: &Module, features: Features);

    /// Called right before the function's label, for directives such as `.arch`, `.thumb_func` and `.fnstart`.
    fn begin_function(&self, _sink: &mut dyn Sink, _function: &Emitted) {}

    /// Called after the function's size is set, still in its section. [`Unwinding::Own`] tables are written here.
    fn end_function(&self, _sink: &mut dyn Sink, _function: &Emitted) {}

    /// The DWARF number of a register that holds a value of this class.
    fn dwarf_register(&self, reg: PhysReg, class: RegClass) -> Option<u16>;

    /// Appends what `${n:modifier}` stands for in inline assembly, or returns false if it means nothing.
    /// `operands` starts at the operand in question, which is a register or an immediate.
    fn print_asm_operand(
        &self,
        operands: &[Operand],
        about: &AsmOperand,
        modifier: Option<char>,
        out: &mut String,
    ) -> bool;

    /// How many of the instructions that follow this one it predicates, as `it` does.
    fn predicated_after(&self, _instruction: &Parsed) -> u8 {
        0
    }

    /// The directive that makes the next label a function, such as `.thumb_func`.
    fn function_directive(&self) -> Option<&'static str> {
        None
    }

    /// Carries out a directive of the target's own, such as `.arch_extension` or `.thumb`, when assembling to an object.
    /// `name` has its dot. None if it is unknown.
    fn directive(&self, _name: &str, _arguments: &str, _features: &mut Features) -> Option<Result<(), String>> {
        None
    }
}
