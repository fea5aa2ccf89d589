//! Source locations and debug records.
//!
//! A record sits before an instruction and describes a variable from there on. Its values are never uses: an
//! instruction that only a record mentions is dead, and a record whose value has been removed means "optimised out".

use cranelift_entity::entity_impl;
use cranelift_entity::packed_option::PackedOption;

use crate::keywords::keywords;
use crate::{Body, Inst, Md, Span, Value};

/// A source location of one body: see [`Body::location`]. Both readers number locations as the text has them, each
/// debug record before its instruction, so a greater id is later in the input.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Loc(u32);
entity_impl!(Loc, "loc");

impl Loc {
    pub const NONE: Self = Self(0);

    #[inline]
    pub fn is_none(self) -> bool {
        self == Self::NONE
    }
}

/// The fields of a `DILocation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub line: u32,
    pub column: u16,
    pub scope: Md,
    /// The `DILocation` of the call that was inlined: see [`MdNode::as_location`](crate::MdNode::as_location).
    pub inlined_at: Option<Md>,
    pub implicit: bool,
    pub atom_group: u32,
    pub atom_rank: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct RecordId(u32);
entity_impl!(RecordId, "record");

keywords! {
    RecordKind {
        Value = "dbg_value",
        Declare = "dbg_declare",
        Assign = "dbg_assign",
        Label = "dbg_label",
        DeclareValue = "dbg_declare_value",
    }
}

#[derive(Clone, Copy, Debug)]
pub struct DebugRecord {
    pub kind: RecordKind,
    /// The `DILocalVariable` or `DILabel`.
    pub variable: Md,
    pub loc: Loc,
    /// Read with [`Body::debug_values`]. Empty if the variable has no value.
    pub values: Span,
    /// The values are a `DIArgList`, to which the expression refers with `DW_OP_LLVM_arg`.
    pub is_list: bool,
    /// Read with [`Body::expression`].
    pub expression: Span,
    /// For `#dbg_assign`, as are the next two: the `DIAssignID`.
    pub assign_id: Option<Md>,
    /// At most one value.
    pub address: Span,
    pub address_expression: Span,
    pub(crate) next: PackedOption<RecordId>,
}

impl DebugRecord {
    pub fn new(kind: RecordKind, variable: Md, loc: Loc) -> Self {
        let empty = Span::default();
        Self {
            kind,
            variable,
            loc,
            values: empty,
            is_list: false,
            expression: empty,
            assign_id: None,
            address: empty,
            address_expression: empty,
            next: None.into(),
        }
    }
}

impl Body {
    #[inline]
    pub fn location(&self, loc: Loc) -> Option<&Location> {
        self.locations.get((loc.0 as usize).wrapping_sub(1))
    }

    /// Equal locations share an id only when they are added one after the other.
    #[inline]
    pub fn add_location(&mut self, location: Location) -> Loc {
        if self.locations.last() != Some(&location) {
            self.locations.push(location);
        }
        Loc(self.locations.len() as u32)
    }

    /// Every location; `Loc` `n` is entry `n - 1`.
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }

    pub fn has_debug_records(&self) -> bool {
        !self.records.is_empty()
    }

    pub fn record(&self, id: RecordId) -> &DebugRecord {
        &self.records[id]
    }

    /// The records just before `inst`, in order.
    #[inline]
    pub fn records_before(&self, inst: Inst) -> impl Iterator<Item = RecordId> {
        let last = self.links[inst].last_record.expand();
        let after = |id: RecordId| self.records[id].next.expand();
        std::iter::successors(last.and_then(after), move |&id| after(id).filter(|_| Some(id) != last))
    }

    /// Adds a record just before `inst`, after those that are there.
    pub fn add_record(&mut self, inst: Inst, record: DebugRecord) {
        let id = self.records.next_key();
        self.records.push(DebugRecord { next: id.into(), ..record });
        self.join_records(self.links[inst].last_record.expand(), Some(id));
        self.links[inst].last_record = id.into();
    }

    /// Moves the records before `from` to the front of those before `to`.
    pub fn move_records(&mut self, from: Inst, to: Inst) {
        let (moved, last) = (self.links[from].last_record.take(), self.links[to].last_record.expand());
        self.join_records(moved, last);
        self.links[to].last_record = last.or(moved).into();
    }

    /// An instruction's records form a ring, known by its last member, so that two join in constant time.
    fn join_records(&mut self, first: Option<RecordId>, second: Option<RecordId>) {
        if let (Some(first), Some(second)) = (first, second) {
            let head = self.records[first].next;
            self.records[first].next = std::mem::replace(&mut self.records[second].next, head);
        }
    }

    pub fn debug_values(&self, span: Span) -> &[Value] {
        &self.debug_values[span.range()]
    }

    pub fn add_debug_values(&mut self, values: &[Value]) -> Span {
        Span::push(&mut self.debug_values, values)
    }

    /// The operations of a `DIExpression`, each a `DW_OP_*` number followed by its arguments.
    pub fn expression(&self, span: Span) -> &[u64] {
        &self.expressions[span.range()]
    }

    pub fn add_expression(&mut self, operations: &[u64]) -> Span {
        Span::push(&mut self.expressions, operations)
    }
}
