//! ELF32 and the assembly dialect.

mod asm;
mod attributes;
mod unwind;

use object::elf::{self, RelocationType};
use sieve_emit::{Conventions, Dialect, Emitted, Format, FrameConventions, ModifierInfo, Reach, Sink, Unwinding};
use sieve_ir::Module;
use sieve_isa::{Features, FixupKind, Modifier, Operand, Parsed, PhysReg, RegClass};
use sieve_machine::AsmOperand;

use crate::registers::{CLASSES, DWARF_D0, FP, LR, SP, dwarf_number};
use crate::{Arm, TABLE, fixup};

macro_rules! modifiers {
    ($($name:ident = $prefix:literal $suffix:literal $reach:ident $word:expr;)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Index { _PLAIN, $($name),* }

        pub mod modifier {
            $(#[allow(dead_code)] pub const $name: super::Modifier = super::Modifier(super::Index::$name as u8);)*
        }

        const MODIFIERS: &[ModifierInfo] =
            &[ModifierInfo::PLAIN, $(ModifierInfo { prefix: $prefix, suffix: $suffix, reach: Reach::$reach }),*];
        /// The relocation of a word of data with each modifier.
        const WORD_RELOCATIONS: &[Option<RelocationType>] = &[Some(elf::R_ARM_ABS32), $($word),*];
    };
}

modifiers! {
    LOWER = ":lower16:" "" Address None;
    UPPER = ":upper16:" "" Address None;
    CONSTRUCTOR = "" "(target1)" Address Some(elf::R_ARM_TARGET1);
    TYPE_INFO = "" "(target2)" Entry Some(elf::R_ARM_TARGET2);
    RELATIVE_31 = "" "(prel31)" Address Some(elf::R_ARM_PREL31);
    RELATIVE = "" "-." Address Some(elf::R_ARM_REL32);
    ADDRESS_ENTRY = "" "(GOT_PREL)" Entry Some(elf::R_ARM_GOT_PREL);
    THREAD_OFFSET = "" "(TPOFF)" ThreadLocal Some(elf::R_ARM_TLS_LE32);
    THREAD_OFFSET_ENTRY = "" "(GOTTPOFF)" ThreadLocal Some(elf::R_ARM_TLS_IE32);
    THREAD_INDEX_ENTRY = "" "(TLSGD)" ThreadLocal Some(elf::R_ARM_TLS_GD32);
    MODULE_OFFSET = "" "(tlsldo)" ThreadLocal Some(elf::R_ARM_TLS_LDO32);
}

pub fn conventions(big_endian: bool) -> Conventions {
    Conventions {
        table: &TABLE,
        pointer_bytes: 4,
        big_endian,
        machine: elf::EM_ARM,
        flags: elf::EF_ARM_EABI_VER5,
        explicit_addends: false,
        code_mapping: "$t",
        function_bit: 1,
        nop: (0xbf00, 2),
        symbol_flag: None,
        modifiers: MODIFIERS,
        constructor_modifier: modifier::CONSTRUCTOR,
        plt_modifier: Modifier::NONE,
        debug_tls_modifier: Some(modifier::MODULE_OFFSET),
        unwinding: Unwinding::Own { type_info: modifier::TYPE_INFO },
        frames: FrameConventions {
            stack_pointer: SP.0.into(),
            frame_pointer: FP.0.into(),
            return_address: LR.0.into(),
            vector_length: None,
            names: &[("sp", 13, 0), ("lr", 14, 0), ("r", 0, 16), ("s", 64, 32), ("d", DWARF_D0, 16)],
        },
        dialect: Dialect {
            comment: "@",
            type_prefix: '%',
            data: [".byte", ".short", ".long", ".quad"],
            reserved_words: &["sp", "lr", "pc", "ip", "fp", "sl", "sb", "zr", "vpr", "apsr", "fpscr"],
        },
    }
}

impl Format for Arm {
    fn conventions(&self) -> &Conventions {
        &self.conventions
    }

    fn features(&self) -> Features {
        self.features
    }

    fn relocation(&self, kind: FixupKind, modifier: Modifier) -> Option<RelocationType> {
        Some(match (kind, modifier) {
            (fixup::MOVW, modifier::LOWER) => elf::R_ARM_THM_MOVW_ABS_NC,
            (fixup::MOVT, modifier::UPPER) => elf::R_ARM_THM_MOVT_ABS,
            (fixup::CALL, Modifier::NONE) => elf::R_ARM_THM_PC22,
            (fixup::BRANCH24, Modifier::NONE) => elf::R_ARM_THM_JUMP24,
            (fixup::BRANCH20, Modifier::NONE) => elf::R_ARM_THM_JUMP19,
            (fixup::LITERAL12, Modifier::NONE) => elf::R_ARM_THM_PC12,
            (fixup::ADR, Modifier::NONE) => elf::R_ARM_THM_ALU_PREL_11_0,
            _ => return None,
        })
    }

    fn data_relocation(&self, bytes: u8, relative: bool, modifier: Modifier) -> Option<RelocationType> {
        match (bytes, relative, modifier) {
            (4, false, _) => WORD_RELOCATIONS[usize::from(modifier.0)],
            (4, true, Modifier::NONE) => Some(elf::R_ARM_REL32),
            (2, false, Modifier::NONE) => Some(elf::R_ARM_ABS16),
            (1, false, Modifier::NONE) => Some(elf::R_ARM_ABS8),
            _ => None,
        }
    }

    fn distance(&self, kind: FixupKind, _modifier: Modifier, from: i64, to: i64) -> Option<i64> {
        match kind {
            fixup::MOVW | fixup::MOVT => None,
            fixup::LITERAL8 | fixup::LITERAL12 | fixup::LITERAL_FLOAT | fixup::ADR => Some(to - (from & !3)),
            _ => Some(to - from),
        }
    }

    fn stored_addend(&self, kind: FixupKind, _modifier: Modifier, addend: i64) -> Option<i64> {
        match kind {
            fixup::MOVW | fixup::MOVT => i16::try_from(addend).ok().map(|addend| (addend as u16).into()),
            _ => Some(addend),
        }
    }

    fn begin_module(&self, sink: &mut dyn Sink, module: &Module, features: Features) {
        attributes::write(self, sink, module, features);
    }

    fn begin_function(&self, sink: &mut dyn Sink, _function: &Emitted) {
        sink.directive(format_args!(".thumb_func"));
        sink.directive(format_args!(".fnstart"));
    }

    fn end_function(&self, sink: &mut dyn Sink, function: &Emitted) {
        unwind::write(sink, function);
    }

    fn dwarf_register(&self, reg: PhysReg, class: RegClass) -> Option<u16> {
        dwarf_number(reg, CLASSES[class.index()].width)
    }

    fn print_asm_operand(
        &self,
        operands: &[Operand],
        about: &AsmOperand,
        modifier: Option<char>,
        out: &mut String,
    ) -> bool {
        asm::print_operand(self, operands, about, modifier, out).is_some()
    }

    fn predicated_after(&self, instruction: &Parsed) -> u8 {
        asm::block_length(instruction.opcode)
    }

    fn function_directive(&self) -> Option<&'static str> {
        Some(".thumb_func")
    }

    fn directive(&self, name: &str, arguments: &str, features: &mut Features) -> Option<Result<(), String>> {
        asm::directive(name, arguments.trim(), features)
    }
}
