//! ELF objects and assembly text for AArch64.

use std::fmt::Write;

use object::elf::{self, FileFlags, RelocationType};
use sieve_emit::{Conventions, Dialect, Format, FrameConventions, Section, Sink, Unwinding};
use sieve_ir::{CallConv, Global, Module};
use sieve_isa::{Features, FixupKind, Modifier, Operand, PhysReg, RegClass};
use sieve_machine::AsmOperand;

use crate::registers::dwarf_number;
use crate::{Subtarget, TABLE, feature, fixup, inline_asm, modifier};

static CONVENTIONS: Conventions = Conventions {
    table: &TABLE,
    pointer_bytes: 8,
    big_endian: false,
    machine: elf::EM_AARCH64,
    flags: FileFlags(0),
    explicit_addends: true,
    code_mapping: "$x",
    function_bit: 0,
    nop: (0xd503_201f, 4),
    symbol_flag: Some((".variant_pcs", 0x80)),
    modifiers: modifier::ALL,
    constructor_modifier: modifier::NONE,
    plt_modifier: modifier::PLT,
    debug_tls_modifier: None,
    unwinding: Unwinding::Dwarf,
    frames: FrameConventions {
        stack_pointer: 31,
        frame_pointer: 29,
        return_address: 30,
        vector_length: Some((46, 2)),
        names: &[
            ("w", 0, 31),
            ("wsp", 31, 0),
            ("b", 64, 32),
            ("p", 48, 16),
            ("x", 0, 31),
            ("sp", 31, 0),
            ("d", 64, 32),
        ],
    },
    dialect: Dialect {
        comment: "//",
        type_prefix: '@',
        data: [".byte", ".hword", ".word", ".xword"],
        reserved_words: &["sp", "wsp", "xzr", "wzr", "fp", "lr", "ffr", "za"],
    },
};

/// The features that `.arch` calls by another name, and those that it calls by their own.
const RENAMED_EXTENSIONS: [(&str, &str); 8] = [
    ("fp", "fp-armv8"),
    ("simd", "neon"),
    ("fp16", "fullfp16"),
    ("rdma", "rdm"),
    ("fcma", "complxnum"),
    ("jscvt", "jsconv"),
    ("rng", "rand"),
    ("memtag", "mte"),
];
const EXTENSIONS: &str = "fp16fml bf16 i8mm dotprod aes sha2 sha3 sm4 sve sve2 sve2-aes sve2-sha3 sve2-sm4 sve2-bitperm \
                          f32mm f64mm crc lse rcpc pauth flagm sb cssc faminmax lut";

impl Format for Subtarget {
    fn conventions(&self) -> &Conventions {
        &CONVENTIONS
    }

    fn features(&self) -> Features {
        self.features
    }

    fn relocation(&self, kind: FixupKind, modifier: Modifier) -> Option<RelocationType> {
        use modifier::*;
        Some(match (kind, modifier) {
            (fixup::CALL26, NONE) => elf::R_AARCH64_CALL26,
            (fixup::JUMP26, NONE) => elf::R_AARCH64_JUMP26,
            (fixup::BRANCH19, NONE) => elf::R_AARCH64_CONDBR19,
            (fixup::BRANCH14, NONE) => elf::R_AARCH64_TSTBR14,
            (fixup::LITERAL19, NONE) => elf::R_AARCH64_LD_PREL_LO19,
            (fixup::ADR, NONE) => elf::R_AARCH64_ADR_PREL_LO21,
            (fixup::PAGE, NONE) => elf::R_AARCH64_ADR_PREL_PG_HI21,
            (fixup::PAGE, GOT) => elf::R_AARCH64_ADR_GOT_PAGE,
            (fixup::PAGE, GOT_TPREL) => elf::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21,
            (fixup::PAGE, DESCRIPTOR) => elf::R_AARCH64_TLSDESC_ADR_PAGE21,
            (fixup::ADD, LO12) => elf::R_AARCH64_ADD_ABS_LO12_NC,
            (fixup::ADD, TPREL_HI12) => elf::R_AARCH64_TLSLE_ADD_TPREL_HI12,
            (fixup::ADD, TPREL_LO12) => elf::R_AARCH64_TLSLE_ADD_TPREL_LO12,
            (fixup::ADD, TPREL_LO12_NC) => elf::R_AARCH64_TLSLE_ADD_TPREL_LO12_NC,
            (fixup::ADD, DESCRIPTOR_LO12) => elf::R_AARCH64_TLSDESC_ADD_LO12,
            (fixup::OFFSET1, LO12) => elf::R_AARCH64_LDST8_ABS_LO12_NC,
            (fixup::OFFSET2, LO12) => elf::R_AARCH64_LDST16_ABS_LO12_NC,
            (fixup::OFFSET4, LO12) => elf::R_AARCH64_LDST32_ABS_LO12_NC,
            (fixup::OFFSET8, LO12) => elf::R_AARCH64_LDST64_ABS_LO12_NC,
            (fixup::OFFSET16, LO12) => elf::R_AARCH64_LDST128_ABS_LO12_NC,
            (fixup::OFFSET8, GOT_LO12) => elf::R_AARCH64_LD64_GOT_LO12_NC,
            (fixup::OFFSET8, GOT_TPREL_LO12) => elf::R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC,
            (fixup::OFFSET8, DESCRIPTOR_LO12) => elf::R_AARCH64_TLSDESC_LD64_LO12,
            (fixup::TLS_CALL, _) => elf::R_AARCH64_TLSDESC_CALL,
            (fixup::MOVE_WIDE, ABS_G0) => elf::R_AARCH64_MOVW_UABS_G0,
            (fixup::MOVE_WIDE, ABS_G0_NC) => elf::R_AARCH64_MOVW_UABS_G0_NC,
            _ => return None,
        })
    }

    fn data_relocation(&self, bytes: u8, relative: bool, modifier: Modifier) -> Option<RelocationType> {
        Some(match (bytes, relative, modifier) {
            (8, false, modifier::NONE | modifier::PLT) => elf::R_AARCH64_ABS64,
            (4, false, modifier::NONE) => elf::R_AARCH64_ABS32,
            (2, false, modifier::NONE) => elf::R_AARCH64_ABS16,
            (8, true, modifier::NONE) => elf::R_AARCH64_PREL64,
            (4, true, modifier::NONE) => elf::R_AARCH64_PREL32,
            (2, true, modifier::NONE) => elf::R_AARCH64_PREL16,
            (4, true, modifier::PLT) => RelocationType(314),
            _ => return None,
        })
    }

    fn distance(&self, kind: FixupKind, modifier: Modifier, from: i64, to: i64) -> Option<i64> {
        use fixup::*;
        let is_relative = matches!(kind, CALL26 | JUMP26 | BRANCH19 | BRANCH14 | LITERAL19 | ADR);
        (is_relative && modifier == modifier::NONE).then_some(to - from)
    }

    fn is_flagged(&self, module: &Module, function: Global) -> bool {
        module[function].as_function().is_some_and(|function| {
            let signature = &function.signature;
            matches!(function.conv, CallConv::AARCH64_VECTOR | CallConv::AARCH64_SVE_VECTOR)
                || signature.params.iter().chain([&signature.result]).any(|&ty| module.alloc_size(ty).is_scalable())
        })
    }

    fn begin_module(&self, sink: &mut dyn Sink, module: &Module, features: Features) {
        if sink.is_text() {
            sink.directive(format_args!(".arch\t{}", architecture(features)));
        }
        let flags = ["branch-target-enforcement", "sign-return-address", "guarded-control-stack"];
        let bits =
            flags.iter().zip(0..).map(|(flag, bit)| u64::from(module.int_flag(flag).is_some_and(|on| on != 0)) << bit);
        let properties: u64 = bits.sum();
        if properties != 0 {
            sink.section(&Section::new(&b".note.gnu.property"[..], elf::SHT_NOTE, elf::SHF_ALLOC));
            sink.align(3);
            // The sizes of the name and the body, NT_GNU_PROPERTY_TYPE_0, "GNU", and GNU_PROPERTY_AARCH64_FEATURE_1_AND.
            for word in [4, 16, 5, 0x0055_4e47, 0xc000_0000, 4, properties, 0] {
                sink.integer(word, 4);
            }
        }
    }

    fn dwarf_register(&self, reg: PhysReg, _: RegClass) -> Option<u16> {
        Some(dwarf_number(reg))
    }

    fn print_asm_operand(
        &self,
        operands: &[Operand],
        about: &AsmOperand,
        modifier: Option<char>,
        out: &mut String,
    ) -> bool {
        inline_asm::print_operand(&operands[0], about, modifier, out).is_some()
    }

    fn directive(&self, name: &str, arguments: &str, features: &mut Features) -> Option<Result<(), String>> {
        let mut parts = arguments.trim().split('+');
        let base = match name {
            ".arch" => parts.next().and_then(|name| {
                let version = name.strip_prefix("arm")?.replace('-', "");
                TABLE.switch_feature(feature::NEON | feature::FP_ARMV8, &version, true)
            }),
            ".cpu" => parts.next().and_then(|name| TABLE.cpu_features(name)),
            ".arch_extension" => Some(*features),
            _ => return None,
        };
        let Some(base) = base else { return Some(Err(format!("unknown architecture '{}'", arguments.trim()))) };
        // An extension that the table does not know has no instructions there either.
        *features = parts.fold(base, |features, extension| {
            let (name, on) = extension.strip_prefix("no").map_or((extension, true), |name| (name, false));
            let name = RENAMED_EXTENSIONS.iter().find(|names| names.0 == name).map_or(name, |names| names.1);
            TABLE.switch_feature(features, name, on).unwrap_or(features)
        });
        Some(Ok(()))
    }
}

/// The argument of an `.arch` directive that allows at least these features.
fn architecture(features: Features) -> String {
    let needs_version = [feature::FPTOINT, feature::ALTNZCV, feature::RCPC_IMMO].iter().any(|&it| features.has(it));
    let mut text = String::from(if needs_version { "armv8.5-a" } else { "armv8-a" });
    for name in TABLE.feature_names(features) {
        let renamed = RENAMED_EXTENSIONS.iter().find(|names| names.1 == name).map(|names| names.0);
        if let Some(extension) = renamed.or_else(|| EXTENSIONS.split(' ').find(|&known| known == name)) {
            let _ = write!(text, "+{extension}");
        }
    }
    text
}
