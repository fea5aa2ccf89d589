//! Turns metadata into debugging information entries.
//!
//! A node gets its entry, under that of its scope, when something first refers to it. Its attributes and children
//! follow from a queue, so no chain of types is followed by recursion.

use gimli::constants::{self as dw, DwAt, DwTag};
use gimli::write::{AttributeValue as Attr, DebugInfoRef, Dwarf, Expression, FileId, LineString, UnitEntryId, UnitId};
use hashbrown::{HashMap, HashSet};
use sieve_ir::{Field, Md, MdKind, MdNode, MdValue, Module};

use super::expression::{self, Operand};
use super::scopes::without_file_changes;
use crate::{Unit, leb};

const ACCESS_MASK: u64 = 3;
const DECLARATION: u64 = 1 << 2;
const VIRTUAL: u64 = 1 << 5;
const OBJECT_POINTER: u64 = 1 << 10;
const STATIC_MEMBER: u64 = 1 << 12;
const BIT_FIELD: u64 = 1 << 19;
const PASS_BY_VALUE: u64 = 1 << 22;
const PASS_BY_REFERENCE: u64 = 1 << 23;
/// The bits of a node's `flags` that are attributes without a value.
const FLAGS: [(u64, DwAt); 10] = [
    (DECLARATION, dw::DW_AT_declaration),
    (1 << 6, dw::DW_AT_artificial),
    (1 << 7, dw::DW_AT_explicit),
    (1 << 8, dw::DW_AT_prototyped),
    (1 << 11, dw::DW_AT_GNU_vector),
    (1 << 13, dw::DW_AT_reference),
    (1 << 14, dw::DW_AT_rvalue_reference),
    (1 << 15, dw::DW_AT_export_symbols),
    (1 << 20, dw::DW_AT_noreturn),
    (1 << 24, dw::DW_AT_enum_class),
];

// The bits of a subprogram's `spFlags`.
const VIRTUALITY_MASK: u64 = 3;
const LOCAL_TO_UNIT: u64 = 1 << 2;
const DEFINITION: u64 = 1 << 3;
const MAIN: u64 = 1 << 8;

/// Scopes are followed by recursion, up to this depth. What lies deeper goes at the top of its unit.
const MAX_SCOPE_DEPTH: u32 = 256;
/// How many members and parameters, on average, an entry may share with others.
const COPIES_PER_ENTRY: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Entry {
    pub unit: UnitId,
    pub id: UnitEntryId,
}

pub struct Entries<'a> {
    pub output: &'a Unit<'a>,
    pub module: &'a Module,
    pub dwarf: Dwarf,
    /// The unit of each `DICompileUnit`.
    pub units: HashMap<Md, UnitId>,
    /// The unit that gets whatever has no scope.
    pub current: UnitId,
    /// The subprograms whose own entry describes their code. That of any other definition is only a pattern for copies.
    pub concrete: HashSet<Md>,
    known: HashMap<Md, Entry>,
    namespaces: HashMap<(Md, UnitId), Entry>,
    files: HashMap<(Md, UnitId), FileId>,
    spare_copies: usize,
    unfilled: std::collections::VecDeque<(Md, Entry)>,
}

/// DWARF's strings end at a zero byte.
pub fn terminated(text: &[u8]) -> &[u8] {
    text.split(|&byte| byte == 0).next().unwrap_or_default()
}

pub fn line_string(text: &[u8]) -> LineString {
    LineString::String(Some(terminated(text)).filter(|text| !text.is_empty()).unwrap_or(b".").into())
}

fn tag_of(node: &MdNode) -> Option<DwTag> {
    let stated = Some(DwTag(node.number(Field::Tag) as u16)).filter(|tag| tag.0 != 0);
    Some(match node.kind {
        MdKind::BasicType | MdKind::FixedPointType => stated.unwrap_or(dw::DW_TAG_base_type),
        MdKind::DerivedType | MdKind::CompositeType | MdKind::ImportedEntity => stated?,
        MdKind::StringType => dw::DW_TAG_string_type,
        MdKind::SubroutineType => dw::DW_TAG_subroutine_type,
        MdKind::Subrange | MdKind::SubrangeType => dw::DW_TAG_subrange_type,
        MdKind::GenericSubrange => dw::DW_TAG_generic_subrange,
        MdKind::Enumerator => dw::DW_TAG_enumerator,
        MdKind::Subprogram => dw::DW_TAG_subprogram,
        MdKind::LexicalBlock => dw::DW_TAG_lexical_block,
        MdKind::Namespace => dw::DW_TAG_namespace,
        MdKind::Module => dw::DW_TAG_module,
        MdKind::CommonBlock => dw::DW_TAG_common_block,
        MdKind::TemplateTypeParameter => dw::DW_TAG_template_type_parameter,
        MdKind::TemplateValueParameter => stated.unwrap_or(dw::DW_TAG_template_value_parameter),
        MdKind::LocalVariable if node.number(Field::Arg) != 0 => dw::DW_TAG_formal_parameter,
        MdKind::LocalVariable | MdKind::GlobalVariable => dw::DW_TAG_variable,
        MdKind::Label => dw::DW_TAG_label,
        _ => return None,
    })
}

impl<'a> Entries<'a> {
    pub fn new(output: &'a Unit<'a>, dwarf: Dwarf, units: HashMap<Md, UnitId>) -> Self {
        let (module, current) = (output.module, dwarf.units.id(0));
        let (concrete, known, namespaces, files, unfilled) = Default::default();
        Entries { output, module, dwarf, units, current, concrete, known, namespaces, files, spare_copies: 0, unfilled }
    }

    pub fn root(&self, unit: UnitId) -> Entry {
        Entry { unit, id: self.dwarf.units.get(unit).root() }
    }

    pub fn add(&mut self, parent: Entry, tag: DwTag) -> Entry {
        Entry { id: self.dwarf.units.get_mut(parent.unit).add(parent.id, tag), ..parent }
    }

    pub fn set(&mut self, entry: Entry, name: DwAt, value: Attr) {
        self.dwarf.units.get_mut(entry.unit).get_mut(entry.id).set(name, value);
    }

    pub fn tag(&self, entry: Entry) -> DwTag {
        self.dwarf.units.get(entry.unit).get(entry.id).tag()
    }

    pub fn set_string(&mut self, entry: Entry, name: DwAt, text: &[u8]) {
        if !text.is_empty() {
            let string = self.dwarf.strings.add(terminated(text));
            self.set(entry, name, Attr::StringRef(string));
        }
    }

    pub fn set_nonzero(&mut self, entry: Entry, name: DwAt, value: u64) {
        if value != 0 {
            self.set(entry, name, Attr::Udata(value));
        }
    }

    fn set_flag(&mut self, entry: Entry, name: DwAt, is_set: bool) {
        if is_set {
            self.set(entry, name, Attr::FlagPresent);
        }
    }

    pub fn link(&mut self, entry: Entry, name: DwAt, to: Entry) {
        let value = if to.unit == entry.unit {
            Attr::UnitRef(to.id)
        } else {
            Attr::DebugInfoRef(DebugInfoRef::Entry(to.unit, to.id))
        };
        self.set(entry, name, value);
    }

    fn refer(&mut self, entry: Entry, name: DwAt, node: Option<Md>) {
        if let Some(to) = node.and_then(|node| self.entry(node)) {
            self.link(entry, name, to);
        }
    }

    pub fn file(&mut self, unit: UnitId, file: Md) -> FileId {
        *self.files.entry((file, unit)).or_insert_with(|| {
            let (node, lines) = (&self.module[file], &mut self.dwarf.units.get_mut(unit).line_program);
            // Front ends split one path in different ways, so only the unit's own directory is left out of it.
            let (directory, name, home) =
                (node.string(Field::Directory), node.string(Field::Filename), lines.default_directory());
            let is_whole =
                directory.is_empty() || name.starts_with(b"/") || *lines.get_directory(home) == line_string(directory);
            let path = if is_whole {
                name.into()
            } else {
                [directory.strip_suffix(b"/").unwrap_or(directory), name].join(&b'/')
            };
            lines.add_file(line_string(&path), home, None)
        })
    }

    /// The nodes in the tuple that a field names.
    pub fn list(&self, node: &MdNode, field: Field) -> impl Iterator<Item = Md> + use<'a> {
        let module = self.module;
        node.node(field).into_iter().flat_map(move |list| module[list].nodes())
    }

    /// None for a node that has no entry of its own, such as a file.
    pub fn entry(&mut self, node: Md) -> Option<Entry> {
        self.entry_within(node, 0)
    }

    fn entry_within(&mut self, id: Md, depth: u32) -> Option<Entry> {
        let node = &self.module[id];
        let found = |own: &Self| {
            if node.kind == MdKind::Namespace { own.namespaces.get(&(id, own.current)) } else { own.known.get(&id) }
                .copied()
        };
        if let Some(entry) = found(self) {
            return Some(entry);
        }
        let tag = tag_of(node)?;
        let is_member_definition = node.kind == MdKind::Subprogram && node.node(Field::Declaration).is_some();
        let scope = node.node(Field::Scope).filter(|_| depth < MAX_SCOPE_DEPTH && !is_member_definition);
        let parent = scope.and_then(|scope| self.entry_within(without_file_changes(self.module, scope), depth + 1));
        if let Some(entry) = found(self) {
            return Some(entry);
        }
        let entry = self.add(parent.unwrap_or(self.root(self.current)), tag);
        match node.kind {
            MdKind::Namespace => self.namespaces.insert((id, self.current), entry),
            _ => self.known.insert(id, entry),
        };
        self.unfilled.push_back((id, entry));
        self.spare_copies += COPIES_PER_ENTRY;
        if node.kind == MdKind::Subprogram && !self.concrete.contains(&id) {
            // Parameters must be in their order, whichever is asked for first.
            let (module, retained) = (self.module, self.list(node, Field::RetainedNodes));
            retained
                .filter(|&own| module[own].number(Field::Arg) != 0)
                .for_each(|own| _ = self.entry_within(own, depth + 1));
        }
        Some(entry)
    }

    /// Gives every entry so far its attributes and children, and so on for those that these need.
    pub fn fill(&mut self) {
        let current = self.current;
        while let Some((node, entry)) = self.unfilled.pop_front() {
            self.current = entry.unit;
            self.describe(node, entry);
        }
        self.current = current;
    }

    /// Adds a member or a parameter. Many parents may share such a node, and each gets its own entry.
    fn add_child(&mut self, parent: Entry, id: Md) -> Option<Entry> {
        let node = &self.module[id];
        let is_static = node.number(Field::Flags) & STATIC_MEMBER != 0;
        let tag = tag_of(node)?;
        if node.kind == MdKind::Subprogram
            || is_static
            || (node.kind == MdKind::CompositeType && tag != dw::DW_TAG_variant_part)
        {
            return self.entry(id);
        }
        let entry = self.add(parent, tag);
        // Such nodes can hold each other, so their copies are counted to end any cycle.
        if *self.known.entry(id).or_insert(entry) == entry || self.spare_copies > 0 {
            self.spare_copies = self.spare_copies.saturating_sub(1);
            self.unfilled.push_back((id, entry));
        }
        Some(entry)
    }

    fn describe(&mut self, id: Md, entry: Entry) {
        let node = &self.module[id];
        let declaration =
            node.node(Field::Declaration).filter(|_| matches!(node.kind, MdKind::Subprogram | MdKind::GlobalVariable));
        self.refer(entry, dw::DW_AT_specification, declaration);
        let is_new =
            |field| declaration.is_none_or(|declaration| self.module[declaration].string(field) != node.string(field));
        for (field, name, is_new) in [(Field::Name, dw::DW_AT_name), (Field::LinkageName, dw::DW_AT_linkage_name)]
            .map(|(field, name)| (field, name, is_new(field)))
        {
            self.set_string(entry, name, if is_new { node.string(field) } else { b"" });
        }
        if let Some(file) =
            node.node(Field::File).filter(|_| node.number(Field::Line) != 0 && node.kind != MdKind::LexicalBlock)
        {
            let file = self.file(entry.unit, file);
            self.set(entry, dw::DW_AT_decl_file, Attr::FileIndex(Some(file)));
            self.set_nonzero(entry, dw::DW_AT_decl_line, node.number(Field::Line));
        }
        let flags = node.number(Field::Flags);
        FLAGS.iter().for_each(|&(bit, name)| self.set_flag(entry, name, flags & bit != 0));
        // LLVM counts from private and DWARF from public.
        self.set_nonzero(entry, dw::DW_AT_accessibility, (4 - (flags & ACCESS_MASK)) & ACCESS_MASK);
        self.set_nonzero(entry, dw::DW_AT_alignment, node.number(Field::Align) / 8);
        self.refer(
            entry,
            dw::DW_AT_type,
            node.node(Field::BaseType).or(node.node(Field::Type).filter(|_| node.kind != MdKind::Subprogram)),
        );
        match node.kind {
            MdKind::BasicType | MdKind::FixedPointType | MdKind::StringType => {
                self.set_nonzero(entry, dw::DW_AT_encoding, node.number(Field::Encoding));
                if self.tag(entry) != dw::DW_TAG_unspecified_type {
                    self.set(entry, dw::DW_AT_byte_size, Attr::Udata(node.number(Field::Size).div_ceil(8)));
                }
            }
            MdKind::DerivedType => self.derived_type(node, entry),
            MdKind::CompositeType => self.composite_type(node, entry),
            MdKind::SubroutineType => self.signature(node, entry, true),
            MdKind::Subprogram => self.subprogram(id, entry),
            MdKind::Subrange | MdKind::GenericSubrange | MdKind::SubrangeType => self.bounds(node, entry),
            MdKind::Enumerator => {
                self.constant(entry, dw::DW_AT_const_value, node.get(Field::Value), node.flag(Field::IsUnsigned))
            }
            MdKind::TemplateValueParameter => self.template_value(node, entry),
            MdKind::Namespace => self.set_flag(entry, dw::DW_AT_export_symbols, node.flag(Field::ExportSymbols)),
            MdKind::ImportedEntity => self.refer(entry, dw::DW_AT_import, node.node(Field::Entity)),
            MdKind::GlobalVariable => {
                self.set_flag(entry, dw::DW_AT_external, !node.flag(Field::IsLocal));
                self.set_flag(entry, dw::DW_AT_declaration, node.get(Field::IsDefinition).as_u64() == Some(0));
            }
            _ => {}
        }
        self.list(node, Field::TemplateParams).for_each(|parameter| _ = self.add_child(entry, parameter));
    }

    fn derived_type(&mut self, node: &MdNode, entry: Entry) {
        let (flags, offset) = (node.number(Field::Flags), node.number(Field::Offset));
        match self.tag(entry) {
            dw::DW_TAG_ptr_to_member_type => self.refer(entry, dw::DW_AT_containing_type, node.node(Field::ExtraData)),
            dw::DW_TAG_template_alias => {
                self.list(node, Field::ExtraData).for_each(|parameter| _ = self.add_child(entry, parameter))
            }
            _ if flags & STATIC_MEMBER != 0 => {
                self.set_flag(entry, dw::DW_AT_external, true);
                self.set_flag(entry, dw::DW_AT_declaration, true);
                self.constant(
                    entry,
                    dw::DW_AT_const_value,
                    node.get(Field::ExtraData),
                    self.is_unsigned(node.node(Field::BaseType)),
                );
            }
            dw::DW_TAG_inheritance if flags & VIRTUAL != 0 => {
                // The distance to the base is stored this many bytes before the place that the table pointer names.
                let mut steps = vec![dw::DW_OP_dup.0, dw::DW_OP_deref.0, dw::DW_OP_constu.0];
                leb::unsigned(&mut steps, offset);
                steps.extend([dw::DW_OP_minus.0, dw::DW_OP_deref.0, dw::DW_OP_plus.0]);
                self.set(entry, dw::DW_AT_data_member_location, Attr::Exprloc(Expression::raw(steps)));
                self.set(entry, dw::DW_AT_virtuality, Attr::Virtuality(dw::DW_VIRTUALITY_virtual));
            }
            dw::DW_TAG_member if flags & BIT_FIELD != 0 => {
                self.set(entry, dw::DW_AT_bit_size, Attr::Udata(node.number(Field::Size)));
                self.set(entry, dw::DW_AT_data_bit_offset, Attr::Udata(offset));
            }
            dw::DW_TAG_member | dw::DW_TAG_inheritance => {
                self.set(entry, dw::DW_AT_data_member_location, Attr::Udata(offset / 8))
            }
            _ => {}
        }
    }

    fn composite_type(&mut self, node: &MdNode, entry: Entry) {
        let (flags, tag) = (node.number(Field::Flags), self.tag(entry));
        let has_variants = tag == dw::DW_TAG_variant_part;
        if flags & DECLARATION == 0 && tag != dw::DW_TAG_array_type && !has_variants {
            self.set(entry, dw::DW_AT_byte_size, Attr::Udata(node.number(Field::Size).div_ceil(8)));
        }
        for (bit, convention) in
            [(PASS_BY_VALUE, dw::DW_CC_pass_by_value), (PASS_BY_REFERENCE, dw::DW_CC_pass_by_reference)]
        {
            self.set_nonzero(
                entry,
                dw::DW_AT_calling_convention,
                if flags & bit != 0 { convention.0.into() } else { 0 },
            );
        }
        self.refer(entry, dw::DW_AT_containing_type, node.node(Field::VtableHolder));
        let discriminator = node.node(Field::Discriminator);
        if let Some(member) = discriminator.and_then(|member| self.add_child(entry, member)) {
            self.link(entry, dw::DW_AT_discr, member);
        }
        for element in self.list(node, Field::Elements) {
            let parent = if has_variants { self.add(entry, dw::DW_TAG_variant) } else { entry };
            if has_variants {
                self.constant(
                    parent,
                    dw::DW_AT_discr_value,
                    self.module[element].get(Field::ExtraData),
                    self.is_unsigned(discriminator),
                );
            }
            self.add_child(parent, element);
        }
    }

    /// The result, and if `with_parameters` a child for each parameter's type.
    fn signature(&mut self, signature: &MdNode, entry: Entry, with_parameters: bool) {
        let Some(types) = signature.node(Field::Types).map(|types| &self.module[types]) else { return };
        self.refer(entry, dw::DW_AT_type, types.operand(0).as_node());
        for parameter in types.operands.iter().skip(1).map(MdValue::as_node).filter(|_| with_parameters) {
            let child =
                self.add(entry, parameter.map_or(dw::DW_TAG_unspecified_parameters, |_| dw::DW_TAG_formal_parameter));
            self.refer(child, dw::DW_AT_type, parameter);
            self.set_flag(
                child,
                dw::DW_AT_artificial,
                parameter.is_some_and(|own| self.module[own].number(Field::Flags) & OBJECT_POINTER != 0),
            );
        }
    }

    fn subprogram(&mut self, id: Md, entry: Entry) {
        let node = &self.module[id];
        let flags = node.number(Field::SpFlags);
        let is_definition = flags & DEFINITION != 0 || node.flag(Field::IsDefinition);
        self.set_flag(entry, dw::DW_AT_declaration, !is_definition);
        self.set_flag(entry, dw::DW_AT_external, flags & LOCAL_TO_UNIT == 0 && !node.flag(Field::IsLocal));
        self.set_flag(entry, dw::DW_AT_main_subprogram, flags & MAIN != 0);
        if flags & VIRTUALITY_MASK != 0 {
            let mut slot = Expression::new();
            slot.op_constu(node.number(Field::VirtualIndex));
            self.set_nonzero(entry, dw::DW_AT_virtuality, flags & VIRTUALITY_MASK);
            self.set(entry, dw::DW_AT_vtable_elem_location, Attr::Exprloc(slot));
            self.refer(entry, dw::DW_AT_containing_type, node.node(Field::ContainingType));
        }
        if let Some(signature) = node.node(Field::Type) {
            self.signature(&self.module[signature], entry, !is_definition);
        }
        let is_pattern = is_definition && !self.concrete.contains(&id);
        if is_pattern {
            self.set(entry, dw::DW_AT_inline, Attr::Inline(dw::DW_INL_inlined));
        }
        let module = self.module;
        let retained = self
            .list(node, Field::RetainedNodes)
            .filter(|&own| is_pattern || module[own].kind == MdKind::ImportedEntity);
        retained.for_each(|own| _ = self.entry(own));
    }

    fn bounds(&mut self, node: &MdNode, entry: Entry) {
        let fields = [
            (Field::Count, dw::DW_AT_count),
            (Field::LowerBound, dw::DW_AT_lower_bound),
            (Field::UpperBound, dw::DW_AT_upper_bound),
            (Field::Stride, dw::DW_AT_byte_stride),
        ];
        for (field, name) in fields {
            match (node.get(field).as_i64(), node.node(field)) {
                (Some(-1), _) if field == Field::Count => {}
                (Some(number), _) => self.set(entry, name, Attr::Sdata(number)),
                (None, Some(formula)) if self.module[formula].kind == MdKind::Expression => {
                    if let Some(bytes) = self.translate(formula, true) {
                        self.set(entry, name, Attr::Exprloc(Expression::raw(bytes)));
                    }
                }
                (None, variable) => self.refer(entry, name, variable),
            }
        }
    }

    /// A `DIExpression` that has no operand, or one that is on the stack already.
    pub fn translate(&self, formula: Md, is_address: bool) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        expression::translate(
            &mut bytes,
            Operand::Pushed,
            &self.operations(formula),
            is_address,
            &self.output.conventions,
        )
        .map(|()| bytes)
    }

    pub fn operations(&self, formula: Md) -> Vec<u64> {
        self.module[formula].operands.iter().filter_map(MdValue::as_u64).collect()
    }

    fn template_value(&mut self, node: &MdNode, entry: Entry) {
        match node.get(Field::Value) {
            MdValue::String(name) => self.set_string(entry, dw::DW_AT_GNU_template_name, name),
            MdValue::Node(_) => {
                self.list(node, Field::Value).for_each(|parameter| _ = self.add_child(entry, parameter))
            }
            value => self.constant(entry, dw::DW_AT_const_value, value, self.is_unsigned(node.node(Field::Type))),
        }
    }

    fn constant(&mut self, entry: Entry, name: DwAt, value: &MdValue, is_unsigned: bool) {
        let attribute = match value {
            MdValue::Int(wide) if wide.bits() > 64 && wide.to_u64().is_none() && wide.to_i64().is_none() => {
                let mut bytes = wide.to_le_bytes();
                if self.output.conventions.big_endian {
                    bytes.reverse();
                }
                Some(Attr::Block(bytes))
            }
            MdValue::Const(pool, float) => {
                pool.scalar_bits(*float).and_then(|bits| bits.try_into().ok()).map(Attr::Udata)
            }
            _ if is_unsigned => value.as_u64().map(Attr::Udata),
            _ => value.as_i64().map(Attr::Sdata),
        };
        attribute.into_iter().for_each(|attribute| self.set(entry, name, attribute));
    }

    fn is_unsigned(&self, ty: Option<Md>) -> bool {
        let mut chain =
            std::iter::successors(ty, |&ty| self.module[ty].node(Field::BaseType)).take(MAX_SCOPE_DEPTH as usize);
        let is_signed = |ty: Md| {
            [dw::DW_ATE_signed, dw::DW_ATE_signed_char]
                .contains(&dw::DwAte(self.module[ty].number(Field::Encoding) as u8))
        };
        !chain.any(is_signed)
    }
}
