//! The end of a module: variables, aliases, constructors, and what the functions have asked for.

use object::elf;
use sieve_ir::{Align, Constant, Global, GlobalData, GlobalKind, Linkage, Variable, Visibility};

use crate::data::{DataWriter, Refusal};
use crate::placement::{base_of, special_list};
use crate::unit::Need;
use crate::{Error, Group, MAX_OBJECT_BYTES, Mark, Section, Sink, Sym, Unit, Value};

const DEFAULT_PRIORITY: u64 = 65535;
const SPECIAL_LISTS: [&[u8]; 4] = [b"llvm.used", b"llvm.compiler.used", b"llvm.global_ctors", b"llvm.global_dtors"];
const SANITIZE_MEMTAG: u8 = 4;
const SHT_LLVM_DEPENDENT_LIBRARIES: elf::SectionType = elf::SectionType(0x6fff_4c04);

impl Unit<'_> {
    pub(crate) fn write_tail(&self, sink: &mut dyn Sink) {
        for (global, data) in self.module.globals().filter(|(_, data)| data.is_emitted()) {
            let written = match data.kind {
                GlobalKind::Function(_) => Ok(()),
                GlobalKind::Variable(variable) => self.write_variable(sink, global, variable),
                GlobalKind::Alias(target) | GlobalKind::Ifunc(target) => self.write_alias(sink, global, target),
            };
            if let Err(what) = written {
                sink.fail(Error::in_initialiser(self.module, global, what));
            }
        }
        self.write_structors(sink, "llvm.global_ctors", ".init_array");
        self.write_structors(sink, "llvm.global_dtors", ".fini_array");
        for (global, data) in self.module.globals() {
            if self.is_needed(global, Need::Pointer) {
                self.write_pointer(sink, global);
            }
            if self.is_needed(global, Need::LocalAlias) {
                let alias = self.local_alias(sink, global);
                sink.alias(alias, Sym::Global(global).into());
            }
            let is_used = self.is_needed(global, Need::Declaration);
            if is_used && !data.is_emitted() {
                self.write_linkage(sink, global);
            }
            if (is_used || data.is_emitted()) && self.name(global).contains(&0) {
                sink.fail(Error::Object(format!("the name '{}' has a zero byte", data.name.escape_ascii())));
            }
        }
        self.write_strings(sink, "llvm.ident", Section::standard(".comment"));
        let libraries = Section::new(&b".deplibs"[..], SHT_LLVM_DEPENDENT_LIBRARIES, elf::SectionFlags(0));
        self.write_strings(sink, "llvm.dependent-libraries", libraries);
        // Without this note a linker makes the stack executable.
        sink.section(&Section::standard(".note.GNU-stack"));
    }

    /// The binding and visibility of a definition or a declaration.
    pub(crate) fn write_linkage(&self, sink: &mut dyn Sink, global: Global) {
        let (data, symbol) = (&self.module[global], Sym::Global(global));
        match data.visibility {
            Visibility::Default => {}
            Visibility::Hidden => sink.mark(symbol, Mark::Visibility(elf::STV_HIDDEN)),
            Visibility::Protected => sink.mark(symbol, Mark::Visibility(elf::STV_PROTECTED)),
        }
        match data.linkage {
            linkage if linkage.is_weak() => sink.mark(symbol, Mark::Weak),
            Linkage::External if data.is_emitted() => sink.mark(symbol, Mark::Global),
            _ => {}
        }
        if data.as_function().is_some() && self.format.is_flagged(self.module, global) {
            sink.mark(symbol, Mark::Flag);
        }
        if data.tls.is_some() && !data.is_emitted() {
            sink.mark(symbol, Mark::Type(elf::STT_TLS));
        }
    }

    fn alignment(&self, data: &GlobalData, size: u64) -> Align {
        match data.align {
            // What is in a section of the user's may have to lie back to back.
            Some(align) if data.section.is_some() => align,
            Some(align) => align.max(self.module.align_of(data.value_type)),
            None => self.module.preferred_align(data.value_type).max(Align::from_log2(if size > 16 { 4 } else { 0 })),
        }
    }

    fn write_variable(&self, sink: &mut dyn Sink, global: Global, variable: Variable) -> Result<(), Refusal> {
        let (module, data, symbol) = (self.module, &self.module[global], Sym::Global(global));
        if SPECIAL_LISTS.contains(&&*data.name)
            || data.section.is_some_and(|name| module.names[name] == *b"llvm.metadata")
        {
            return Ok(());
        }
        if data.linkage == Linkage::Appending {
            return Err("appending linkage");
        }
        if variable.sanitizers & SANITIZE_MEMTAG != 0 {
            return Err("sanitize_memtag");
        }
        let size = module.alloc_size(data.value_type).as_fixed().ok_or("a scalable type")? as u64;
        let align_log2 = self.alignment(data, size).log2() as u8;
        if data.linkage == Linkage::Common && data.tls.is_none() {
            self.write_linkage(sink, global);
            sink.common(symbol, size.max(1), align_log2);
            return Ok(());
        }
        let section = self.variable_section(global, align_log2);
        if size > MAX_OBJECT_BYTES && section.has_contents() {
            sink.fail(Error::section_too_large(&section));
            return Ok(());
        }
        sink.section(&section);
        self.write_linkage(sink, global);
        if data.linkage == Linkage::Common {
            sink.mark(symbol, Mark::Weak);
        }
        sink.mark(symbol, Mark::Type(elf::STT_OBJECT));
        sink.align(align_log2);
        sink.label(symbol);
        variable.init.map_or(Ok(()), |init| DataWriter { unit: self, sink }.constant(init))?;
        sink.size(symbol, Value::constant(size as i64));
        Ok(())
    }

    fn write_alias(&self, sink: &mut dyn Sink, global: Global, target: sieve_ir::Const) -> Result<(), Refusal> {
        let (module, data, symbol) = (self.module, &self.module[global], Sym::Global(global));
        let base = base_of(module, target).map(|base| &module[base]);
        if base.is_some_and(|base| !base.is_emitted()) {
            return Err("an alias of a declaration");
        }
        let kind = match data.kind {
            GlobalKind::Ifunc(_) => elf::STT_GNU_IFUNC,
            _ if data.value_type.is_function() || base.is_some_and(|base| base.as_function().is_some()) => {
                elf::STT_FUNC
            }
            _ => elf::STT_OBJECT,
        };
        let value = DataWriter { unit: self, sink }.address(target)?;
        self.write_linkage(sink, global);
        sink.mark(symbol, Mark::Type(kind));
        sink.alias(symbol, value);
        if kind == elf::STT_OBJECT && module.is_sized(data.value_type) {
            sink.size(symbol, Value::constant(module.alloc_size(data.value_type).fixed));
        }
        Ok(())
    }

    /// Constructors or destructors. Each entry is a priority, a function, and a global that it is dropped with.
    fn write_structors(&self, sink: &mut dyn Sink, list: &str, family: &'static str) {
        let (module, bytes) = (self.module, self.conventions.pointer_bytes);
        let entries = special_list(module, list).iter().filter_map(|&entry| match module.consts.get(entry) {
            Constant::Aggregate(&[priority, function, ref key @ ..]) => {
                let priority = module.consts.as_int(priority)?.low_u64().min(DEFAULT_PRIORITY);
                Some((priority, base_of(module, function)?, key.first().and_then(|&key| base_of(module, key))))
            }
            _ => None,
        });
        let mut entries: Vec<_> =
            entries.filter(|(_, _, key)| key.is_none_or(|key| module[key].is_emitted())).collect();
        entries.sort_by_key(|&(priority, ..)| priority);
        for (priority, function, key) in entries {
            let section = match priority {
                DEFAULT_PRIORITY => Section::standard(family),
                _ => Section::standard(family).suffixed(priority.to_string().as_bytes()),
            };
            sink.section(&Section { group: key.and_then(|key| self.group_of(key)), ..section });
            sink.align(bytes.ilog2() as u8);
            sink.value(Value::from(self.refer_to(function)).modified(self.conventions.constructor_modifier), bytes);
        }
    }

    /// The word behind [`Unit::pointer_to`].
    fn write_pointer(&self, sink: &mut dyn Sink, global: Global) {
        let (name, bytes) = (self.pointer_name(global), self.conventions.pointer_bytes);
        let (symbol, section) = (sink.named(&name), Section::standard(".data"));
        if self.module[global].linkage.is_local() {
            sink.section(&section);
        } else {
            let group = Some(Group { signature: name[..].into(), is_comdat: true });
            sink.section(&Section { group, ..section.suffixed(&name) });
            for mark in [Mark::Visibility(elf::STV_HIDDEN), Mark::Weak, Mark::Type(elf::STT_OBJECT)] {
                sink.mark(symbol, mark);
            }
            sink.size(symbol, Value::constant(bytes.into()));
        }
        sink.align(bytes.ilog2() as u8);
        sink.label(symbol);
        sink.value(self.refer_to(global).into(), bytes);
    }

    /// The strings of a named list of metadata.
    fn write_strings(&self, sink: &mut dyn Sink, list: &str, section: Section) {
        let section = section.merging(1, true);
        for text in self.module.metadata.list(list).iter().filter_map(|&node| self.module[node].operand(0).as_bytes()) {
            sink.section(&section);
            sink.bytes(&[text, &[0]].concat());
        }
    }
}
