//! Which section each function, variable and table goes in. The choices are those of `llc`.

use cranelift_entity::EntityRef;
use hashbrown::{HashMap, HashSet};
use object::elf::{self, SectionFlags};
use sieve_ir::{
    AttachmentKind, AttrFlags, Body, ComdatKind, Const, Constant, Global, GlobalKind, MdValue, Module, Opcode,
    UnnamedAddr, Variable,
};

use crate::{Group, Options, Section, Sym, Unit};

/// What must be known of all globals to place one.
pub(crate) struct Placement<'a> {
    module: &'a Module,
    options: Options,
    /// The members of `llvm.used`, which the linker must keep.
    retained: HashSet<Global>,
    /// An explicit section has the flags that any of its members needs.
    explicit_flags: HashMap<&'a [u8], SectionFlags>,
    /// For each constant, whether it holds an address, and whether the loader must fill one in.
    addresses: Vec<Addresses>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Addresses {
    None,
    /// Only distances within one shared object.
    Relative,
    Absolute,
}

/// The global at the root of an address.
pub(crate) fn base_of(module: &Module, mut constant: Const) -> Option<Global> {
    loop {
        match module.consts.get(constant) {
            Constant::Global(global) | Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global) => {
                return Some(global);
            }
            Constant::Expr(expr) if !matches!(expr.opcode, Opcode::Sub) => constant = *expr.operands.first()?,
            _ => return None,
        }
    }
}

/// The members of an array such as `llvm.used`.
pub(crate) fn special_list<'a>(module: &'a Module, name: &str) -> &'a [Const] {
    let init = module.find_global(name).and_then(|list| module[list].as_variable()?.init);
    match init.map(|init| module.consts.get(init)) {
        Some(Constant::Aggregate(members)) => members,
        _ => &[],
    }
}

fn classify_addresses(module: &Module) -> Vec<Addresses> {
    let is_in_this_object = |mut constant: Const| loop {
        match module.consts.get(constant) {
            Constant::BlockAddress(..) | Constant::DsoLocalEquivalent(_) => break true,
            Constant::Global(global) => break module[global].dso_local,
            Constant::Expr(expr) if matches!(expr.opcode, Opcode::PtrToInt | Opcode::Gep) => {
                constant = expr.operands[0]
            }
            _ => break false,
        }
    };
    let mut found: Vec<Addresses> = Vec::with_capacity(module.consts.len());
    for constant in module.consts.iter() {
        let most = |parts: &[Const]| parts.iter().map(|part| found[part.index()]).max().unwrap_or(Addresses::None);
        found.push(match module.consts.get(constant) {
            Constant::Global(_) | Constant::DsoLocalEquivalent(_) | Constant::NoCfi(_) | Constant::BlockAddress(..) => {
                Addresses::Absolute
            }
            Constant::Expr(expr)
                if expr.opcode == Opcode::Sub && expr.operands.iter().all(|&side| is_in_this_object(side)) =>
            {
                Addresses::Relative
            }
            Constant::Expr(expr) => most(expr.operands),
            Constant::Aggregate(members) => most(members),
            Constant::Splat(lane) => most(&[lane]),
            _ => Addresses::None,
        });
    }
    found
}

impl<'a> Placement<'a> {
    pub fn new(module: &'a Module, options: Options) -> Self {
        let retained = special_list(module, "llvm.used").iter().filter_map(|&member| base_of(module, member)).collect();
        let addresses = classify_addresses(module);
        let mut placement = Placement { module, options, retained, explicit_flags: HashMap::new(), addresses };
        for (global, _) in module.globals().filter(|(_, data)| data.is_emitted()) {
            if let Some(name) = placement.explicit_name(global) {
                let flags = Section::standard(placement.family(global)).flags;
                *placement.explicit_flags.entry(name).or_default() |= flags;
            }
        }
        placement
    }

    /// The standard section that suits a global, apart from merging.
    fn family(&self, global: Global) -> &'static str {
        let data = &self.module[global];
        let GlobalKind::Variable(Variable { init: Some(init), is_constant, externally_initialized, .. }) = data.kind
        else {
            return ".text";
        };
        let is_zero = self.module.consts.is_zero(init) || self.module.consts.is_undef_or_poison(init);
        match (data.tls, is_constant && !externally_initialized) {
            (Some(_), _) if is_zero => ".tbss",
            (Some(_), _) => ".tdata",
            (None, false) if is_zero => ".bss",
            (None, false) => ".data",
            _ if self.options.is_position_independent && self.addresses[init.index()] == Addresses::Absolute => {
                ".data.rel.ro"
            }
            _ => ".rodata",
        }
    }

    /// The section that the source names, directly or through `#pragma clang section`.
    fn explicit_name(&self, global: Global) -> Option<&'a [u8]> {
        let (module, data) = (self.module, &self.module[global]);
        let by_pragma = || {
            let key = match self.family(global) {
                ".text" => "implicit-section-name",
                ".bss" => "bss-section",
                ".data" => "data-section",
                ".data.rel.ro" => "relro-section",
                ".rodata" => "rodata-section",
                _ => return None,
            };
            module[data.attrs].string(key).map(str::as_bytes)
        };
        data.section.map(|name| &module.names[name]).or_else(by_pragma).filter(|name| !name.is_empty())
    }

    /// The mergeable section for a constant whose address does not matter.
    fn mergeable(&self, global: Global, align_log2: u8) -> Option<Section> {
        let (module, data) = (self.module, &self.module[global]);
        let init = data.as_variable()?.init?;
        if data.unnamed_addr != UnnamedAddr::Global || self.addresses[init.index()] != Addresses::None {
            return None;
        }
        if let Some((element, length)) = module.types.as_array(data.value_type)
            && let Some(bits @ (8 | 16 | 32)) = element.int_bits()
        {
            let width = bits / 8;
            let first_zero =
                |bytes: &[u8]| bytes.chunks_exact(width as usize).position(|unit| unit.iter().all(|&byte| byte == 0));
            let is_string = match module.consts.get(init) {
                Constant::Data(bytes) => first_zero(bytes) == Some(length as usize - 1),
                other => other == Constant::Zero && length == 1,
            };
            if is_string && 1 << align_log2 >= u64::from(width) {
                return Some(
                    Section::called(format!(".rodata.str{width}.{}", 1u64 << align_log2).into_bytes())
                        .merging(width, true),
                );
            }
        }
        constant_section(module.alloc_size(data.value_type).as_fixed()? as u64, align_log2)
    }
}

/// The mergeable section for constants of this size, if there is one.
pub(crate) fn constant_section(size: u64, align_log2: u8) -> Option<Section> {
    let name = match size {
        _ if size < 1 << align_log2 => return None,
        4 => ".rodata.cst4",
        8 => ".rodata.cst8",
        16 => ".rodata.cst16",
        32 => ".rodata.cst32",
        _ => return None,
    };
    Some(Section::standard(name).merging(size as u32, false))
}

impl Unit<'_> {
    pub(crate) fn group_of(&self, global: Global) -> Option<Group> {
        let comdat = &self.module.comdats[self.module[global].comdat?];
        Some(Group { signature: comdat.name.clone(), is_comdat: comdat.kind != ComdatKind::NoDeduplicate })
    }

    pub(crate) fn variable_section(&self, global: Global, align_log2: u8) -> Section {
        let family = self.placement.family(global);
        let mergeable = (family == ".rodata").then(|| self.placement.mergeable(global, align_log2)).flatten();
        let is_separate = self.options.data_sections && mergeable.is_none();
        let usual = mergeable.unwrap_or_else(|| Section::standard(family));
        self.place(global, usual, is_separate, &self.module[global].attachments)
    }

    pub(crate) fn function_section(&self, global: Global, body: &Body) -> Section {
        let flags = self.module[self.module[global].attrs].flags;
        let is_separate = self.options.function_sections || self.module[global].comdat.is_some();
        // The last dot keeps these apart from the section of a function called `hot` or `unlikely`.
        let name = match (flags.contains(AttrFlags::HOT), flags.contains(AttrFlags::COLD), is_separate) {
            (true, _, true) => ".text.hot",
            (true, _, false) => ".text.hot.",
            (_, true, true) => ".text.unlikely",
            (_, true, false) => ".text.unlikely.",
            _ => ".text",
        };
        self.place(global, Section::standard(name), is_separate, &body.function_attachments)
    }

    /// The section of a function's tables, which the linker drops with the function.
    pub(crate) fn companion_section(&self, function: Global, family: &'static str) -> Section {
        let (section, group) = (Section::standard(family), self.group_of(function));
        match group.is_some() || self.options.function_sections {
            true => Section { group, ..section.suffixed(self.name(function)) },
            false => section,
        }
    }

    fn place(
        &self,
        global: Global,
        usual: Section,
        is_separate: bool,
        attachments: &[(AttachmentKind, sieve_ir::Md)],
    ) -> Section {
        let (group, is_retained) = (self.group_of(global), self.placement.retained.contains(&global));
        let linked_to = match AttachmentKind::Associated.find_in(attachments).map(|node| self.module[node].operand(0)) {
            Some(&MdValue::Global(other)) if self.module[other].is_emitted() => Some(Sym::Global(other)),
            _ => None,
        };
        let needs_its_own = is_retained || linked_to.is_some();
        let mut section = match self.placement.explicit_name(global) {
            Some(name) => {
                let mut section = Section::called(name.to_vec());
                let wanted = self.placement.explicit_flags[name];
                // An assembler refuses to change the flags of a standard section, but makes another of that name.
                let differs = section.has(elf::SHF_ALLOC) && wanted.0 & !section.flags.0 != 0;
                section.flags |= wanted;
                section.unique = if needs_its_own { Some(global.as_u32() + 1) } else { differs.then_some(0) };
                section
            }
            None if is_separate || needs_its_own || group.is_some() => usual.suffixed(self.name(global)),
            None => usual,
        };
        if is_retained {
            section.flags |= elf::SHF_GNU_RETAIN;
        }
        if AttachmentKind::Exclude.find_in(attachments).is_some() {
            section.flags = elf::SHF_EXCLUDE;
        }
        Section { group, linked_to, ..section }
    }
}
