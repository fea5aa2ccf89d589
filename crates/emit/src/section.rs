//! Sections, and what their names imply.

use std::borrow::Cow;

use object::elf::{self, SectionFlags, SectionType};

use crate::Sym;

/// Two sections are the same if they agree in name, group and unique id.
#[derive(Clone)]
pub struct Section {
    pub name: Cow<'static, [u8]>,
    pub kind: SectionType,
    /// `SHF_GROUP` and `SHF_LINK_ORDER` are left out: the fields below imply them.
    pub flags: SectionFlags,
    pub entry_size: u32,
    pub group: Option<Group>,
    /// A symbol in the section that this one is ordered by, and kept or dropped with.
    pub linked_to: Option<Sym>,
    pub unique: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Group {
    pub signature: Box<[u8]>,
    /// The linker keeps one group of each signature.
    pub is_comdat: bool,
}

const NONE: SectionFlags = SectionFlags(0);
const READ: SectionFlags = elf::SHF_ALLOC;
const WRITE: SectionFlags = SectionFlags(READ.0 | elf::SHF_WRITE.0);
const CODE: SectionFlags = SectionFlags(READ.0 | elf::SHF_EXECINSTR.0);
const THREAD: SectionFlags = SectionFlags(WRITE.0 | elf::SHF_TLS.0);

/// What assemblers assume of these names, and of those that continue them after a dot.
const SPECIAL_NAMES: [(&str, SectionType, SectionFlags); 14] = [
    (".text", elf::SHT_PROGBITS, CODE),
    (".rodata", elf::SHT_PROGBITS, READ),
    (".data", elf::SHT_PROGBITS, WRITE),
    (".bss", elf::SHT_NOBITS, WRITE),
    (".tdata", elf::SHT_PROGBITS, THREAD),
    (".tbss", elf::SHT_NOBITS, THREAD),
    (".gcc_except_table", elf::SHT_PROGBITS, READ),
    (".init_array", elf::SHT_INIT_ARRAY, WRITE),
    (".fini_array", elf::SHT_FINI_ARRAY, WRITE),
    (".preinit_array", elf::SHT_PREINIT_ARRAY, WRITE),
    (".init", elf::SHT_PROGBITS, CODE),
    (".fini", elf::SHT_PROGBITS, CODE),
    (".note.GNU-stack", elf::SHT_PROGBITS, NONE),
    (".note", elf::SHT_NOTE, NONE),
];

impl Section {
    pub fn new(name: impl Into<Cow<'static, [u8]>>, kind: SectionType, flags: SectionFlags) -> Section {
        Section { name: name.into(), kind, flags, entry_size: 0, group: None, linked_to: None, unique: None }
    }

    /// A section with the type and flags that its name implies.
    pub fn called(name: impl Into<Cow<'static, [u8]>>) -> Section {
        let name = name.into();
        let is_of = |family: &str| matches!(name.strip_prefix(family.as_bytes()), Some([] | [b'.', ..]));
        let special = SPECIAL_NAMES.iter().find(|(family, ..)| is_of(family));
        let (_, kind, flags) = special.copied().unwrap_or(("", elf::SHT_PROGBITS, NONE));
        Section::new(name, kind, flags)
    }

    pub fn standard(name: &'static str) -> Section {
        Section::called(name.as_bytes())
    }

    /// Makes it a section of constants or strings that the linker may merge.
    pub fn merging(self, entry_size: u32, are_strings: bool) -> Section {
        let strings = if are_strings { elf::SHF_STRINGS } else { NONE };
        Section { flags: self.flags | elf::SHF_MERGE | strings, entry_size, ..self }
    }

    /// Adds a dot and `suffix` to the name.
    pub fn suffixed(self, suffix: &[u8]) -> Section {
        Section { name: [&self.name, &b"."[..], suffix].concat().into(), ..self }
    }

    pub fn has(&self, flags: SectionFlags) -> bool {
        self.flags.0 & flags.0 != 0
    }

    pub(crate) fn is_code(&self) -> bool {
        self.has(elf::SHF_EXECINSTR)
    }

    /// There an addend belongs to its symbol's entry, wherever it points. In debug strings it picks the entry.
    pub(crate) fn is_merged_and_loaded(&self) -> bool {
        self.has(elf::SHF_MERGE) && self.has(elf::SHF_ALLOC)
    }

    pub(crate) fn has_contents(&self) -> bool {
        self.kind != elf::SHT_NOBITS
    }

    pub(crate) fn all_flags(&self) -> SectionFlags {
        let group = if self.group.is_some() { elf::SHF_GROUP } else { NONE };
        let order = if self.linked_to.is_some() { elf::SHF_LINK_ORDER } else { NONE };
        self.flags | group | order
    }

    pub(crate) fn identity(&self) -> (&[u8], Option<&[u8]>, Option<u32>) {
        (&self.name, self.group.as_ref().map(|group| &*group.signature), self.unique)
    }
}

/// The letters of a `.section` directive.
pub(crate) const FLAG_LETTERS: [(u8, SectionFlags); 10] = [
    (b'a', elf::SHF_ALLOC),
    (b'e', elf::SHF_EXCLUDE),
    (b'x', elf::SHF_EXECINSTR),
    (b'w', elf::SHF_WRITE),
    (b'M', elf::SHF_MERGE),
    (b'S', elf::SHF_STRINGS),
    (b'T', elf::SHF_TLS),
    (b'o', elf::SHF_LINK_ORDER),
    (b'G', elf::SHF_GROUP),
    (b'R', elf::SHF_GNU_RETAIN),
];

pub(crate) const TYPE_NAMES: [(&str, SectionType); 6] = [
    ("progbits", elf::SHT_PROGBITS),
    ("nobits", elf::SHT_NOBITS),
    ("note", elf::SHT_NOTE),
    ("init_array", elf::SHT_INIT_ARRAY),
    ("fini_array", elf::SHT_FINI_ARRAY),
    ("preinit_array", elf::SHT_PREINIT_ARRAY),
];

/// The names in a `.type` directive.
pub(crate) const SYMBOL_TYPE_NAMES: [(&str, elf::SymbolType); 5] = [
    ("function", elf::STT_FUNC),
    ("object", elf::STT_OBJECT),
    ("tls_object", elf::STT_TLS),
    ("gnu_indirect_function", elf::STT_GNU_IFUNC),
    ("notype", elf::STT_NOTYPE),
];

pub(crate) const VISIBILITY_DIRECTIVES: [(&str, elf::SymbolVisibility); 3] =
    [(".hidden", elf::STV_HIDDEN), (".protected", elf::STV_PROTECTED), (".internal", elf::STV_INTERNAL)];
