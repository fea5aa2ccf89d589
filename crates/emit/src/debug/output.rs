//! Puts the compile units together, and writes the sections that `gimli` makes of them.

use gimli::constants as dw;
use gimli::write::{
    Address, AttributeValue as Attr, Dwarf, EndianVec, LineProgram, RangeList, RelocateWriter, Relocation,
    RelocationTarget, Sections,
};
use gimli::{Encoding, LineEncoding, RunTimeEndian, SectionId};
use hashbrown::HashMap;
use sieve_ir::{AttachmentKind, Field, Global, Md, MdKind, Module};

use super::entries::{Entries, line_string};
use super::{Description, compile_units};
use crate::{Error, Section, Sink, Sym, Unit, Value};

/// What an address in the debug information is counted from.
#[derive(Clone, Copy)]
pub enum Target {
    /// The start of the function with this ordinal.
    Function(u32),
    Global(Global),
}

impl Target {
    /// `gimli` knows a symbol by one number.
    pub fn address(self, addend: i64) -> Address {
        let symbol = match self {
            Target::Function(ordinal) => ordinal as usize * 2,
            Target::Global(global) => global.as_u32() as usize * 2 + 1,
        };
        Address::Symbol { symbol, addend }
    }

    fn of(symbol: usize) -> Target {
        let index = (symbol / 2) as u32;
        if symbol.is_multiple_of(2) { Target::Function(index) } else { Target::Global(Global::from_u32(index)) }
    }
}

#[derive(Clone)]
struct Buffer {
    bytes: EndianVec<RunTimeEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for Buffer {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

pub(crate) fn write(unit: &Unit, sink: &mut dyn Sink, mut functions: Vec<Description>) {
    let mut entries = begin_units(unit);
    let module = unit.module;
    functions.retain(|function| function.size > 0);
    entries.concrete = functions.iter().map(Description::subprogram).collect();
    for scope in functions.iter().flat_map(|function| &function.scopes).filter(|scope| scope.inlined_at.is_some()) {
        entries.concrete.remove(&scope.node);
    }
    let mut ranges: Vec<_> = entries.dwarf.units.iter().map(|(id, _)| (id, Vec::new())).collect();
    let positions: HashMap<_, _> = ranges.iter().enumerate().map(|(position, (id, _))| (*id, position)).collect();
    for mut function in functions {
        let own_unit = module[function.subprogram()].node(Field::Unit).and_then(|node| entries.units.get(&node));
        entries.current = own_unit.copied().unwrap_or(entries.current);
        if let Some(entry) = entries.add_function(&mut function) {
            ranges[positions[&entry.unit]].1.push(function.range());
        }
        entries.fill();
    }
    add_globals_and_types(&mut entries);
    for (id, ranges) in ranges.into_iter().filter(|(_, ranges)| !ranges.is_empty()) {
        let (root, list) = (entries.root(id), entries.dwarf.units.get_mut(id).ranges.add(RangeList(ranges)));
        entries.set(root, dw::DW_AT_low_pc, Attr::Address(Address::Constant(0)));
        entries.set(root, dw::DW_AT_ranges, Attr::RangeListRef(list));
    }

    let endian = if unit.conventions.big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
    let mut sections = Sections::new(Buffer { bytes: EndianVec::new(endian), relocations: Vec::new() });
    let written = entries.dwarf.write(&mut sections).and_then(|()| {
        sections.for_each_mut(|id, buffer| {
            write_section(unit, sink, id, buffer);
            Ok(())
        })
    });
    written.unwrap_or_else(|error| sink.fail(Error::Object(format!("invalid debug information: {error}"))));
}

fn begin_units<'a>(output: &'a Unit<'a>) -> Entries<'a> {
    let (module, mut dwarf, mut units) = (output.module, Dwarf::new(), HashMap::new());
    let version = module.int_flag("Dwarf Version").unwrap_or(4).clamp(4, 5) as u16;
    let encoding = Encoding { format: gimli::Format::Dwarf32, version, address_size: output.conventions.pointer_bytes };
    let file = |unit: Md, field| module[unit].node(Field::File).map_or(&[][..], |file| module[file].string(field));
    for node in compile_units(module) {
        let (directory, name) = (line_string(file(node, Field::Directory)), line_string(file(node, Field::Filename)));
        let lines = LineProgram::new(encoding, LineEncoding::default(), directory, None, name, None);
        units.entry(node).or_insert_with(|| dwarf.units.add(gimli::write::Unit::new(encoding, lines)));
    }
    let mut entries = Entries::new(output, dwarf, units);
    for node in compile_units(module) {
        let root = entries.root(entries.units[&node]);
        entries.set_string(root, dw::DW_AT_producer, module[node].string(Field::Producer));
        entries.set_nonzero(root, dw::DW_AT_language, module[node].number(Field::Language));
        entries.set_string(root, dw::DW_AT_name, file(node, Field::Filename));
        entries.set_string(root, dw::DW_AT_comp_dir, file(node, Field::Directory));
    }
    entries
}

/// The global that each `DIGlobalVariableExpression` is attached to.
fn attached_globals(module: &Module) -> HashMap<Md, Global> {
    let emitted = module.globals().filter(|(_, data)| data.is_emitted());
    let attached =
        emitted.flat_map(|(global, data)| data.attachments.iter().map(move |&(kind, node)| (kind, node, global)));
    attached.filter(|&(kind, ..)| kind == AttachmentKind::Dbg).map(|(_, node, global)| (node, global)).collect()
}

fn add_globals_and_types(entries: &mut Entries) {
    let module = entries.module;
    let attached = attached_globals(module);
    for node in compile_units(module) {
        entries.current = entries.units[&node];
        let (mut order, mut parts) = (Vec::new(), HashMap::<Md, Vec<_>>::new());
        for pair in entries.list(&module[node], Field::Globals) {
            let Some(variable) = module[pair].node(Field::Var) else { continue };
            let own = parts.entry(variable).or_default();
            order.extend(own.is_empty().then_some(variable));
            own.push((module[pair].node(Field::Expr), attached.get(&pair).copied()));
        }
        order.into_iter().for_each(|variable| entries.add_global(variable, &parts[&variable]));
        for field in [Field::Enums, Field::RetainedTypes, Field::Imports] {
            let listed = entries.list(&module[node], field).filter(|&own| module[own].kind != MdKind::Subprogram);
            listed.for_each(|own| _ = entries.entry(own));
        }
        entries.fill();
    }
}

/// In assembly only the section's own name makes an offset into merged strings mean the string at that offset.
fn section_start(sink: &mut dyn Sink, id: SectionId) -> Sym {
    if sink.is_text() && id == SectionId::DebugStr {
        sink.named(id.name().as_bytes())
    } else {
        sink.named(format!(".L{}", &id.name()[1..]).as_bytes())
    }
}

fn write_section(unit: &Unit, sink: &mut dyn Sink, id: SectionId, buffer: &mut Buffer) {
    let mut bytes = buffer.bytes.take();
    if bytes.is_empty() {
        return;
    }
    let (section, holds_strings) = (Section::standard(id.name()), id == SectionId::DebugStr);
    sink.section(&if holds_strings { section.merging(1, true) } else { section });
    if holds_strings && sink.is_text() {
        return bytes.split_inclusive(|&byte| byte == 0).for_each(|string| sink.bytes(string));
    }
    let start = section_start(sink, id);
    sink.label(start);
    let (mut written, mut last_function, mut last_section) = (0, None, None);
    buffer.relocations.sort_by_key(|relocation| relocation.offset);
    for relocation in &buffer.relocations {
        let value = match relocation.target {
            RelocationTarget::Section(id) => cached(&mut last_section, id, || section_start(sink, id)).into(),
            RelocationTarget::Symbol(symbol) => match Target::of(symbol) {
                Target::Function(ordinal) => {
                    cached(&mut last_function, ordinal, || unit.function_start(sink, ordinal)).into()
                }
                Target::Global(global) => {
                    match unit.conventions.debug_tls_modifier.filter(|_| unit.module[global].tls.is_some()) {
                        Some(modifier) => {
                            // It was written as an address, for want of an operation that takes a relocated offset.
                            bytes[relocation.offset - 1] =
                                if relocation.size == 8 { dw::DW_OP_const8u } else { dw::DW_OP_const4u }.0;
                            Value::from(Sym::Global(global)).modified(modifier)
                        }
                        None => Sym::Global(global).into(),
                    }
                }
            },
        };
        sink.bytes(&bytes[written..relocation.offset]);
        sink.value(value.offset(relocation.addend), relocation.size);
        written = relocation.offset + usize::from(relocation.size);
    }
    sink.bytes(&bytes[written..]);
}

fn cached<K: Copy + PartialEq>(last: &mut Option<(K, Sym)>, key: K, make: impl FnOnce() -> Sym) -> Sym {
    last.insert(last.filter(|(old, _)| *old == key).unwrap_or_else(|| (key, make()))).1
}
