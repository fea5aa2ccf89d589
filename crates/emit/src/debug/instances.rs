//! The entries and line tables of things that have addresses: functions, their scopes and variables, and globals.

use gimli::constants as dw;
use gimli::write::{Address, AttributeValue as Attr, Expression, Location, LocationList, Range, RangeList};
use sieve_ir::{Field, Global, Md, MdKind};

use super::entries::{Entries, Entry};
use super::output::Target;
use super::variables::Variable;
use super::{Description, Extent, expression};

impl Description {
    pub(super) fn subprogram(&self) -> Md {
        self.scopes[0].node
    }

    fn address(&self, offset: u32) -> Address {
        Target::Function(self.ordinal).address(offset.into())
    }

    pub(super) fn range(&self) -> Range {
        Range::StartLength { begin: self.address(0), length: self.size.into() }
    }
}

impl Entries<'_> {
    /// Returns the function's entry.
    pub fn add_function(&mut self, function: &mut Description) -> Option<Entry> {
        let own = self.entry(function.subprogram())?;
        let mut has_variables = vec![false; function.scopes.len()];
        function.variables.iter().for_each(|variable| has_variables[variable.scope] = true);
        let mut variables = std::mem::take(&mut function.variables).into_iter().peekable();
        // For each scope, the entry that its children go in, and whether it is a copy of a pattern.
        let mut made: Vec<(Entry, bool)> = Vec::with_capacity(function.scopes.len());
        for (index, scope) in function.scopes.iter().enumerate() {
            let (parent, is_in_copy) =
                made.get(scope.parent).copied().unwrap_or((self.root(own.unit), !self.concrete.contains(&scope.node)));
            let call = scope.inlined_at.filter(|_| self.module[scope.node].kind == MdKind::Subprogram);
            let is_copy = is_in_copy || call.is_some();
            let is_needed = index == 0 || !is_in_copy || call.is_some() || has_variables[index];
            let entry = (is_needed && !scope.extents.is_empty())
                .then(|| self.instance(scope.node, parent, is_copy, call.is_some()))
                .flatten();
            made.push((entry.unwrap_or(parent), is_copy));
            let Some(entry) = entry else { continue };
            self.set_extents(entry, function, &scope.extents);
            if let Some(call) = call {
                self.set_call(entry, call);
            }
            while let Some(variable) = variables.next_if(|variable| variable.scope <= index) {
                let scope = &function.scopes[variable.scope];
                self.add_variable(variable, entry, is_copy, function, &scope.extents);
            }
        }
        let mut base = Vec::new();
        match function.frame_base {
            Some(register) => expression::register_plus(&mut base, register, 0),
            None => base.push(dw::DW_OP_call_frame_cfa.0),
        }
        self.set(made[0].0, dw::DW_AT_frame_base, Attr::Exprloc(Expression::raw(base)));
        self.add_lines(own, function);
        Some(own)
    }

    /// The node's own entry, or with `is_copy` a new one that points to it.
    fn instance(&mut self, node: Md, parent: Entry, is_copy: bool, is_call: bool) -> Option<Entry> {
        let original = self.entry(node)?;
        if !is_copy {
            return Some(original);
        }
        let copy = self.add(parent, if is_call { dw::DW_TAG_inlined_subroutine } else { self.tag(original) });
        self.link(copy, dw::DW_AT_abstract_origin, original);
        Some(copy)
    }

    fn set_extents(&mut self, entry: Entry, function: &Description, extents: &[Extent]) {
        if let [only] = extents {
            self.set(entry, dw::DW_AT_low_pc, Attr::Address(function.address(only.start)));
            return self.set(entry, dw::DW_AT_high_pc, Attr::Udata(only.len() as u64));
        }
        let pairs =
            extents.iter().map(|extent| Range::OffsetPair { begin: extent.start.into(), end: extent.end.into() });
        let list = RangeList([Range::BaseAddress { address: function.address(0) }].into_iter().chain(pairs).collect());
        let list = self.dwarf.units.get_mut(entry.unit).ranges.add(list);
        self.set(entry, dw::DW_AT_ranges, Attr::RangeListRef(list));
    }

    fn set_call(&mut self, entry: Entry, call: Md) {
        let Some(call) = self.module[call].as_location() else { return };
        if let Some(file) = self.module[call.scope].node(Field::File) {
            let file = self.file(entry.unit, file);
            self.set(entry, dw::DW_AT_call_file, Attr::FileIndex(Some(file)));
        }
        self.set(entry, dw::DW_AT_call_line, Attr::Udata(call.line.into()));
        self.set_nonzero(entry, dw::DW_AT_call_column, call.column.into());
    }

    fn add_variable(
        &mut self,
        mut variable: Variable,
        parent: Entry,
        is_copy: bool,
        function: &Description,
        scope: &[Extent],
    ) {
        let Some(entry) = self.instance(variable.node, parent, is_copy, false) else { return };
        let location = match &mut variable.locations[..] {
            [] => return,
            [(place, _)] if self.tag(entry) == dw::DW_TAG_label => {
                return self.set(entry, dw::DW_AT_low_pc, Attr::Address(function.address(place.start)));
            }
            [(extent, bytes)] if extent.start <= scope[0].start && extent.end >= scope[scope.len() - 1].end => {
                Attr::Exprloc(Expression::raw(std::mem::take(bytes)))
            }
            _ => {
                let pairs = variable.locations.into_iter().map(|(extent, bytes)| Location::OffsetPair {
                    begin: extent.start.into(),
                    end: extent.end.into(),
                    data: Expression::raw(bytes),
                });
                let list = LocationList(
                    [Location::BaseAddress { address: function.address(0) }].into_iter().chain(pairs).collect(),
                );
                Attr::LocationListRef(self.dwarf.units.get_mut(entry.unit).locations.add(list))
            }
        };
        self.set(entry, dw::DW_AT_location, location);
    }

    fn add_lines(&mut self, Entry { unit, .. }: Entry, function: &Description) {
        self.dwarf.units.get_mut(unit).line_program.begin_sequence(Some(function.address(0)));
        let mut last = None;
        for row in &function.rows {
            let file =
                row.file.filter(|_| last.is_none_or(|(file, _)| file != row.file)).map(|file| self.file(unit, file));
            let lines = &mut self.dwarf.units.get_mut(unit).line_program;
            let state = lines.row();
            (state.address_offset, state.line, state.column) = (row.offset.into(), row.line.into(), row.column.into());
            (state.file, state.prologue_end) = (file.unwrap_or(state.file), row.ends_prologue);
            state.is_statement = row.line != 0 && (row.ends_prologue || last != Some((row.file, row.line)));
            lines.generate_row();
            last = Some((row.file, row.line));
        }
        self.dwarf.units.get_mut(unit).line_program.end_sequence(function.size.into());
    }

    /// Each of `parts` is a `DIExpression` for the variable or a fragment of it, and the global that it starts from.
    pub fn add_global(&mut self, variable: Md, parts: &[(Option<Md>, Option<Global>)]) {
        let Some(entry) = self.entry(variable) else { return };
        let mut parts: Vec<_> = parts
            .iter()
            .map(|&(formula, global)| {
                (formula.and_then(|formula| expression::fragment(&self.operations(formula))), formula, global)
            })
            .collect();
        parts.sort_by_key(|(bits, _, global)| (bits.as_ref().map(|bits| bits.start), global.is_none()));
        let (mut location, mut covered) = (Expression::new(), 0);
        for (bits, formula, global) in parts {
            let Some(mut steps) = formula.map_or(Some(Vec::new()), |formula| self.translate(formula, true)) else {
                continue;
            };
            let is_thread_local = global.is_some_and(|global| self.module[global].tls.is_some());
            let has_place = global.map_or(!steps.is_empty(), |_| {
                !is_thread_local || self.output.conventions.debug_tls_modifier.is_some()
            });
            let Some(gap) = bits.as_ref().map_or(0, |bits| bits.start).checked_sub(covered).filter(|_| has_place)
            else {
                continue;
            };
            let mut before = Vec::new();
            if gap > 0 {
                expression::piece(&mut before, gap);
            }
            before.into_iter().for_each(|byte| location.op(dw::DwOp(byte)));
            global.into_iter().for_each(|global| location.op_addr(Target::Global(global).address(0)));
            steps.splice(..0, is_thread_local.then_some(dw::DW_OP_form_tls_address.0));
            bits.iter().for_each(|bits| expression::piece(&mut steps, bits.end - bits.start));
            steps.into_iter().for_each(|byte| location.op(dw::DwOp(byte)));
            covered = bits.map_or(u64::MAX, |bits| bits.end);
        }
        if covered > 0 {
            self.set(entry, dw::DW_AT_location, Attr::Exprloc(location));
        }
    }
}
