//! The names that text gives to the numbers in debug-information nodes.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

use gimli::{DwAte, DwCc, DwLang, DwOp, DwTag, DwVirtuality};
use hashbrown::HashMap;
use sieve_ir::{Field, MdKind};

use crate::spelling::split;

/// A set of numbers that have names.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vocabulary {
    Tag,
    Encoding,
    Language,
    LanguageName,
    Convention,
    Virtuality,
    Operation,
    Macro,
    EmissionKind,
    NameTableKind,
    ChecksumKind,
    EnumKind,
    FixedPointKind,
    Flags,
    SubprogramFlags,
}

/// Names for the numbers from `.0` up, separated by spaces, each after the prefix `.1`.
type Run = (u64, &'static str, &'static str);

impl Vocabulary {
    const ALL: [Self; 15] = {
        use Vocabulary::*;
        [
            Tag,
            Encoding,
            Language,
            LanguageName,
            Convention,
            Virtuality,
            Operation,
            Macro,
            EmissionKind,
            NameTableKind,
            ChecksumKind,
            EnumKind,
            FixedPointKind,
            Flags,
            SubprogramFlags,
        ]
    };

    /// The numbers that gimli may have names for.
    fn standard_ranges(self) -> &'static [RangeInclusive<u64>] {
        match self {
            Self::Tag => &[0..=0x4f, 0x4101..=0x410a, 0x4200..=0x4200],
            Self::Language => &[0..=0x4f, 0x8001..=0x8001, 0x8e57..=0x8e57, 0xb000..=0xb000],
            Self::Encoding | Self::Convention | Self::Virtuality | Self::Operation => &[0..=0xff],
            _ => &[],
        }
    }

    fn standard_name(self, number: u64) -> Option<&'static str> {
        match self {
            Self::Tag => DwTag(number as u16).static_string(),
            Self::Language => DwLang(number as u16).static_string(),
            Self::Encoding => DwAte(number as u8).static_string(),
            Self::Convention => DwCc(number as u8).static_string(),
            Self::Virtuality => DwVirtuality(number as u8).static_string(),
            _ => DwOp(number as u8).static_string(),
        }
    }

    /// The names that gimli lacks. In a set of flags, a run is of bit positions.
    fn runs(self) -> &'static [Run] {
        match self {
            Self::Tag => &[(0x4300, "DW_TAG_LLVM_", "ptrauth_type"), (0x6000, "DW_TAG_LLVM_", "annotation")],
            Self::Language => &[
                (0x26, "DW_LANG_", "Kotlin Zig Crystal"),
                (
                    0x2a,
                    "DW_LANG_",
                    "C_plus_plus_17 C_plus_plus_20 C17 Fortran18 Ada2005 Ada2012 HIP Assembly C_sharp Mojo",
                ),
                (0x34, "DW_LANG_", "GLSL GLSL_ES HLSL OpenCL_CPP CPP_for_OpenCL SYCL"),
                (0x3d, "DW_LANG_", "Metal"),
                (0x40, "DW_LANG_", "Ruby Move Hylo"),
            ],
            Self::LanguageName => &[(
                1,
                "DW_LNAME_",
                "Ada BLISS C C_plus_plus Cobol Crystal D Dylan Fortran Go Haskell Java Julia Kotlin Modula2 Modula3 \
                 ObjC ObjC_plus_plus OCaml OpenCL_C Pascal PLI Python RenderScript Rust Swift UPC Zig Assembly",
            )],
            Self::Convention => &[(
                0xc0,
                "DW_CC_LLVM_",
                "vectorcall Win64 X86_64SysV AAPCS AAPCS_VFP IntelOclBicc SpirFunction DeviceKernel Swift \
                 PreserveMost PreserveAll X86RegCall M68kRTD PreserveNone RISCVVectorCall SwiftTail",
            )],
            Self::Operation => &[(
                0x1000,
                "DW_OP_LLVM_",
                "fragment convert tag_offset entry_value implicit_pointer arg extract_bits_sext extract_bits_zext",
            )],
            Self::Macro => &[(1, "DW_MACINFO_", "define undef start_file end_file")],
            Self::EmissionKind => &[(0, "", "NoDebug FullDebug LineTablesOnly DebugDirectivesOnly")],
            Self::NameTableKind => &[(0, "", "Default GNU None Apple")],
            Self::ChecksumKind => &[(1, "CSK_", "MD5 SHA1 SHA256")],
            Self::EnumKind => &[(0, "DW_APPLE_ENUM_KIND_", "Closed Open")],
            Self::FixedPointKind => &[(0, "", "Binary Decimal Rational")],
            Self::Flags => &[(
                0,
                "DIFlag",
                "Private Protected FwdDecl AppleBlock ReservedBit4 Virtual Artificial Explicit Prototyped \
                 ObjcClassComplete ObjectPointer Vector StaticMember LValueReference RValueReference ExportSymbols \
                 SingleInheritance MultipleInheritance IntroducedVirtual BitField NoReturn Reserved TypePassByValue \
                 TypePassByReference EnumClass Thunk NonTrivial BigEndian LittleEndian AllCallsDescribed NameIsSimplified",
            )],
            Self::SubprogramFlags => &[
                (
                    0,
                    "DISPFlag",
                    "Virtual PureVirtual LocalToUnit Definition Optimized Pure Elemental Recursive MainSubprogram Deleted",
                ),
                (11, "DISPFlag", "ObjCDirect"),
            ],
            Self::Encoding | Self::Virtuality => &[],
        }
    }

    fn is_flags(self) -> bool {
        matches!(self, Self::Flags | Self::SubprogramFlags)
    }

    /// How text spells a number: by name, as flags joined by bars, or else in digits.
    pub fn spell(self, number: u64) -> Cow<'static, str> {
        static LISTS: [OnceLock<Vec<(String, u64)>>; Vocabulary::ALL.len()] = [const { OnceLock::new() }; _];
        let list = LISTS[self as usize].get_or_init(|| self.list());
        if let Some((name, _)) = list.iter().find(|(_, named)| *named == number) {
            return name.into();
        }
        match split(list, number) {
            (names, 0) if self.is_flags() => names.join(" | ").into(),
            _ => number.to_string().into(),
        }
    }

    /// The names that a field's numbers have, if they have any.
    pub fn of_field(kind: MdKind, field: Field) -> Option<Self> {
        Some(match field {
            Field::Tag => Self::Tag,
            Field::Encoding => Self::Encoding,
            Field::Language | Field::RuntimeLang => Self::Language,
            Field::SourceLanguageName => Self::LanguageName,
            Field::Cc => Self::Convention,
            Field::Virtuality => Self::Virtuality,
            Field::Type if matches!(kind, MdKind::Macro | MdKind::MacroFile) => Self::Macro,
            Field::EmissionKind => Self::EmissionKind,
            Field::NameTableKind => Self::NameTableKind,
            Field::ChecksumKind => Self::ChecksumKind,
            Field::EnumKind => Self::EnumKind,
            Field::Kind => Self::FixedPointKind,
            Field::Flags => Self::Flags,
            Field::SpFlags => Self::SubprogramFlags,
            _ => return None,
        })
    }

    /// Each name with its number. A flag of several bits comes before those bits.
    fn list(self) -> Vec<(String, u64)> {
        let compound: &[(u64, &str)] = match self {
            Self::Flags => &[
                (3, "DIFlagPublic"),
                (3 << 16, "DIFlagVirtualInheritance"),
                (0x24, "DIFlagIndirectVirtualBase"),
                (0, "DIFlagZero"),
            ],
            Self::SubprogramFlags => &[(0, "DISPFlagZero")],
            _ => &[],
        };
        let mut all: Vec<_> = compound.iter().map(|&(number, name)| (name.to_owned(), number)).collect();
        for &(first, prefix, names) in self.runs() {
            let numbers = (first..).map(|number| if self.is_flags() { 1 << number } else { number });
            all.extend(names.split(' ').zip(numbers).map(|(name, number)| (format!("{prefix}{name}"), number)));
        }
        let standard = self.standard_ranges().iter().cloned().flatten();
        all.extend(standard.filter_map(|number| Some((self.standard_name(number)?.to_owned(), number))));
        all
    }
}

/// The number that a name such as `DW_TAG_member` or `DIFlagPrototyped` stands for.
pub fn number(name: &[u8]) -> Option<u64> {
    static NUMBERS: OnceLock<HashMap<Vec<u8>, u64>> = OnceLock::new();
    let all = || Vocabulary::ALL.into_iter().flat_map(Vocabulary::list).map(|(name, number)| (name.into(), number));
    NUMBERS.get_or_init(|| all().collect()).get(name).copied()
}
