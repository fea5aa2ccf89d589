//! Lays out and writes the ELF file.
//!
//! Sections are numbered in this order: the string table, the groups, each section followed by its relocations, and the
//! symbol table. Names are not merged, which costs a few bytes and saves sorting them.

use cranelift_entity::SecondaryMap;
use object::write::WritableBufferExt;
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use object::{Endianness, elf};

use super::join::{Address, Definition, Object, SectionId, SymbolId};
use crate::{Error, MAX_OBJECT_BYTES};

const STRING_TABLE: u32 = 1;
/// Contents are aligned in the file as in memory, up to this. Linkers ask for no more.
const MAX_FILE_ALIGNMENT: u64 = 64;

struct Writer<'a> {
    object: &'a Object<'a>,
    encoder: Encoder<Endianness>,
    out: Vec<u8>,
    headers: Vec<SectionHeader>,
    strings: Vec<u8>,
    section_numbers: SecondaryMap<SectionId, u32>,
    symbol_table_number: u32,
    symbols: Vec<Sym>,
    section_symbols: SecondaryMap<SectionId, u32>,
    symbol_numbers: SecondaryMap<SymbolId, u32>,
}

pub fn write(object: &Object) -> Result<Vec<u8>, Error> {
    let conventions = &object.unit.conventions;
    let endian = if conventions.big_endian { Endianness::Big } else { Endianness::Little };
    let encoder = Encoder::new(endian, conventions.pointer_bytes == 8, conventions.machine);
    let mut writer = Writer {
        object,
        encoder,
        out: Vec::new(),
        headers: Vec::new(),
        strings: vec![0],
        section_numbers: SecondaryMap::new(),
        symbol_table_number: 0,
        symbols: Vec::new(),
        section_symbols: SecondaryMap::new(),
        symbol_numbers: SecondaryMap::new(),
    };
    let groups = writer.number_sections();
    let first_global = writer.collect_symbols();
    writer.reserve()?;
    writer.out.resize(encoder.file_header_size() as usize, 0);
    writer.add_header(b".strtab", encoder.strtab_section_header());
    groups.iter().for_each(|(signature, members)| writer.write_group(*signature, members));
    for section in object.sections.keys() {
        writer.write_section(section)?;
    }
    writer.write_symbols(first_global);
    writer.finish()
}

impl Writer<'_> {
    /// Returns each group's signature and members.
    fn number_sections(&mut self) -> Vec<(SymbolId, Vec<SectionId>)> {
        let mut groups: Vec<(SymbolId, Vec<SectionId>)> = Vec::new();
        let mut group_of: SecondaryMap<SymbolId, Option<u32>> = SecondaryMap::new();
        for (section, output) in &self.object.sections {
            let Some(signature) = output.signature else { continue };
            let group = *group_of[signature].get_or_insert_with(|| {
                groups.push((signature, Vec::new()));
                groups.len() as u32 - 1
            });
            groups[group as usize].1.push(section);
        }
        let mut next = STRING_TABLE + 1 + groups.len() as u32;
        for (section, output) in &self.object.sections {
            self.section_numbers[section] = next;
            next += 1 + u32::from(!output.relocations.is_empty());
        }
        self.symbol_table_number = next;
        groups
    }

    fn string(&mut self, parts: &[&[u8]]) -> u32 {
        let offset = self.strings.len() as u32;
        parts.iter().for_each(|part| self.strings.extend_from_slice(part));
        self.strings.push(0);
        offset
    }

    /// Returns the symbol's number.
    fn add_local(&mut self, st_name: u32, kind: elf::SymbolType, section: Option<SectionId>, st_value: u64) -> u32 {
        let (section, st_info) = (section.map(|section| self.section_numbers[section]), elf::STB_LOCAL | kind);
        let st_other = elf::SymbolOther(0);
        self.symbols.push(Sym { section, st_name, st_info, st_other, st_shndx: elf::SHN_ABS, st_value, st_size: 0 });
        self.symbols.len() as u32
    }

    /// Returns the number of the first symbol that is not local.
    fn collect_symbols(&mut self) -> u32 {
        let object = self.object;
        if let Some(file) = object.unit.source_name() {
            let name = self.string(&[file]);
            self.add_local(name, elf::STT_FILE, None, 0);
        }
        let mapping_names = [self.string(&[b"$d"]), self.string(&[object.unit.conventions.code_mapping.as_bytes()])];
        for (section, output) in &object.sections {
            for relocation in &output.relocations {
                if let Address::At(target, _) = relocation.target
                    && self.section_symbols[target] == 0
                {
                    self.section_symbols[target] = self.add_local(0, elf::STT_SECTION, Some(target), 0);
                }
            }
            for &(offset, is_code) in &output.part.mapping {
                self.add_local(mapping_names[usize::from(is_code)], elf::STT_NOTYPE, Some(section), offset);
            }
        }
        let mut signed_groups: SecondaryMap<SymbolId, Option<SectionId>> = SecondaryMap::new();
        for (section, output) in &object.sections {
            output.signature.into_iter().for_each(|signature| signed_groups[signature] = Some(section));
        }
        let mut is_relocated: SecondaryMap<SymbolId, bool> = SecondaryMap::new();
        for relocation in object.sections.values().flat_map(|output| &output.relocations) {
            if let Address::Symbol(symbol) = relocation.target {
                is_relocated[symbol] = true;
            }
        }
        let mut globals = Vec::new();
        for (id, symbol) in &object.symbols {
            let is_undefined = matches!(symbol.definition, Definition::Undefined);
            let is_wanted = is_relocated[id] || signed_groups[id].is_some();
            if matches!(symbol.definition, Definition::Alias(_)) || (object.is_temporary(id) && !is_wanted) {
                continue;
            }
            if is_undefined && symbol.binding.is_none() && !is_relocated[id] {
                // A signature that is no symbol in its own right must not look like a reference to one.
                if let Some(member) = signed_groups[id] {
                    let name = self.string(&[object.name(id)]);
                    self.symbol_numbers[id] = self.add_local(name, elf::STT_NOTYPE, Some(member), 0);
                }
            } else if object.is_local(id) {
                self.add_symbol(id, elf::STB_LOCAL);
            } else {
                globals.push((id, symbol.binding.filter(|bind| *bind != elf::STB_LOCAL).unwrap_or(elf::STB_GLOBAL)));
            }
        }
        let first_global = self.symbols.len() as u32 + 1;
        globals.into_iter().for_each(|(symbol, binding)| self.add_symbol(symbol, binding));
        first_global
    }

    fn add_symbol(&mut self, id: SymbolId, binding: elf::SymbolBind) {
        let symbol = &self.object.symbols[id];
        let (section, st_shndx, st_value) = match symbol.definition {
            Definition::At(section, offset) => {
                (Some(self.section_numbers[section]), elf::SHN_UNDEF, offset | u64::from(self.object.mode_bit(id)))
            }
            Definition::Absolute(value) => (None, elf::SHN_ABS, value as u64),
            Definition::Common { align_log2 } => (None, elf::SHN_COMMON, 1 << align_log2),
            Definition::Undefined | Definition::Alias(_) => (None, elf::SHN_UNDEF, 0),
        };
        let (st_name, st_info) = (self.string(&[self.object.name(id)]), binding | symbol.kind);
        let (st_other, st_size) = (elf::SymbolOther(symbol.other), symbol.size);
        self.symbols.push(Sym { section, st_name, st_info, st_other, st_shndx, st_value, st_size });
        self.symbol_numbers[id] = self.symbols.len() as u32;
    }

    /// Checks the sizes, and makes room for about all of the file.
    fn reserve(&mut self) -> Result<(), Error> {
        let mut total = self.strings.len() as u64 + self.symbols.len() as u64 * self.encoder.sym_size() + 1024;
        for output in self.object.sections.values() {
            let (section, size) = (&output.part.section, output.part.size);
            total += 256 + section.name.len() as u64 + output.relocations.len() as u64 * self.encoder.rel_size(true);
            total = total.saturating_add(if section.has_contents() { size } else { 0 });
            let is_addressable = self.encoder.is_64() || size <= u32::MAX.into();
            if total > MAX_OBJECT_BYTES || !is_addressable || size == u64::MAX {
                return Err(Error::section_too_large(section));
            }
        }
        self.out
            .try_reserve(total as usize)
            .map_err(|_| Error::Object(format!("no memory for an object of {total} bytes")))
    }

    fn add_header(&mut self, name: &[u8], header: SectionHeader) {
        let sh_name = self.string(&[name]);
        self.headers.push(SectionHeader { sh_name, ..header });
    }

    /// Adds a section with whatever `contents` appends to the file.
    fn add_section(&mut self, header: SectionHeader, contents: impl FnOnce(&mut Self)) {
        let start = self.out.len().next_multiple_of(header.sh_addralign.min(MAX_FILE_ALIGNMENT) as usize);
        self.out.resize(start, 0);
        contents(self);
        let sh_size = header.sh_size.max((self.out.len() - start) as u64);
        self.headers.push(SectionHeader { sh_offset: start as u64, sh_size, ..header });
    }

    fn write_group(&mut self, signature: SymbolId, members: &[SectionId]) {
        let first = self.headers.get(STRING_TABLE as usize).map(|header| header.sh_name);
        let sh_name = first.unwrap_or_else(|| self.string(&[b".group"]));
        let (sh_link, sh_info) = (self.symbol_table_number, self.symbol_numbers[signature]);
        self.add_section(
            SectionHeader { sh_name, sh_link, sh_info, ..self.encoder.comdat_section_header() },
            |writer| {
                let (sections, endian) = (&writer.object.sections, writer.encoder.endian());
                let is_comdat = sections[members[0]].part.section.group.as_ref().is_some_and(|group| group.is_comdat);
                writer.out.write_u32(endian, if is_comdat { elf::GRP_COMDAT.0 } else { 0 });
                for &member in members {
                    let count = 1 + u32::from(!sections[member].relocations.is_empty());
                    (0..count).for_each(|next| writer.out.write_u32(endian, writer.section_numbers[member] + next));
                }
            },
        );
    }

    fn write_section(&mut self, id: SectionId) -> Result<(), Error> {
        let (output, is_rela) = (&self.object.sections[id], self.object.unit.conventions.explicit_addends);
        let (part, section) = (&output.part, &output.part.section);
        if !section.has_contents() && (part.bytes.iter().any(|&byte| byte != 0) || !output.relocations.is_empty()) {
            return Err(Error::Object(format!("the section '{}' can hold only zeroes", section.name.escape_ascii())));
        }
        // The section's name is the tail of the name of its relocations.
        let prefix: &[u8] = if output.relocations.is_empty() {
            b""
        } else if is_rela {
            b".rela"
        } else {
            b".rel"
        };
        let sh_name = self.string(&[prefix, &section.name]);
        let linked = output.linked_to.and_then(|address| self.object.place(address));
        let header = SectionHeader {
            sh_name: sh_name + prefix.len() as u32,
            sh_type: section.kind,
            sh_flags: section.all_flags(),
            sh_size: part.size,
            sh_link: linked.map_or(0, |(other, _)| self.section_numbers[other]),
            sh_addralign: 1 << part.align_log2,
            sh_entsize: section.entry_size.into(),
            ..SectionHeader::default()
        };
        self.add_section(header, |writer| {
            if section.has_contents() {
                let end = writer.out.len() + part.size as usize;
                writer.out.extend_from_slice(&part.bytes);
                writer.out.resize(end, 0);
            }
        });
        if output.relocations.is_empty() {
            return Ok(());
        }
        let (sh_link, sh_info) = (self.symbol_table_number, self.section_numbers[id]);
        let mut header = SectionHeader { sh_name, sh_link, sh_info, ..self.encoder.relocation_section_header(is_rela) };
        header.sh_flags.0 |= section.all_flags().0 & elf::SHF_GROUP.0;
        self.add_section(header, |writer| {
            for relocation in &output.relocations {
                let r_sym = match relocation.target {
                    Address::Symbol(symbol) => writer.symbol_numbers[symbol],
                    Address::At(section, _) => writer.section_symbols[section],
                };
                let entry =
                    Rel { r_offset: relocation.offset, r_sym, r_type: relocation.kind, r_addend: relocation.addend };
                writer.encoder.relocation(&mut writer.out, is_rela, &entry);
            }
        });
        Ok(())
    }

    fn write_symbols(&mut self, first_global: u32) {
        let header = self.encoder.symtab_section_header(STRING_TABLE, first_global);
        let sh_name = self.string(&[b".symtab"]);
        let mut large_numbers = vec![0];
        self.add_section(SectionHeader { sh_name, ..header }, |Writer { encoder, out, symbols, .. }| {
            encoder.null_symbol(out);
            large_numbers.extend(symbols.iter().map(|symbol| encoder.symbol(out, symbol).unwrap_or(0)));
        });
        if large_numbers.iter().any(|&number| number != 0) {
            let header = self.encoder.symtab_shndx_section_header(self.symbol_table_number);
            let sh_name = self.string(&[b".symtab_shndx"]);
            self.add_section(SectionHeader { sh_name, ..header }, |Writer { encoder, out, .. }| {
                large_numbers.iter().for_each(|&number: &u32| out.write_u32(encoder.endian(), number));
            });
        }
    }

    fn finish(self) -> Result<Vec<u8>, Error> {
        let Writer { object, encoder, mut out, mut headers, strings, .. } = self;
        (headers[0].sh_offset, headers[0].sh_size) = (out.len() as u64, strings.len() as u64);
        out.extend_from_slice(&strings);
        out.resize(out.len().next_multiple_of(encoder.address_size() as usize), 0);
        let (e_shoff, section_num) = (out.len() as u64, headers.len() as u32 + 1);
        let layout = FileHeaderLayout { e_shoff, section_num, shstrtab_index: STRING_TABLE, ..Default::default() };
        encoder.null_section_header(&mut out, &layout);
        headers.iter().for_each(|header| encoder.section_header(&mut out, header));

        let uses_gnu_extensions = object.symbols.values().any(|symbol| symbol.kind == elf::STT_GNU_IFUNC)
            || object.sections.values().any(|output| output.part.section.has(elf::SHF_GNU_RETAIN));
        let os_abi = if uses_gnu_extensions { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE };
        let (e_machine, e_flags) = (object.unit.conventions.machine, object.unit.conventions.flags);
        let header = FileHeader { os_abi, e_type: elf::ET_REL, e_machine, e_flags, ..Default::default() };
        let mut start = Vec::new();
        encoder.file_header(&mut start, &header, &layout).map_err(|error| Error::Internal(error.to_string()))?;
        out[..start.len()].copy_from_slice(&start);
        Ok(out)
    }
}
