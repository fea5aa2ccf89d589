//! DWARF 4 and 5.
//!
//! Each function is *described* on its own thread, from its machine code and the offset of each instruction: its lines,
//! its scopes and where its variables are. The descriptions and the module's metadata then become entries, which
//! `gimli` encodes. Assembly gets the same bytes as an object.

mod bindings;
mod entries;
mod expression;
mod homes;
mod instances;
mod output;
mod scopes;
mod variables;

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use sieve_ir::{Body, Field, Md, MdKind, Module};
use sieve_isa::{Block, Traits};
use sieve_machine::{ClassInfo, Function, Inst};

pub(crate) use self::output::write;
use self::scopes::{Scope, Scopes};
use self::variables::Variable;
use crate::{Format, Unit};

/// How deeply scopes may nest. Metadata can have cycles, and this ends them.
const MAX_DEPTH: usize = 512;

/// The `emissionKind` of a compile unit that asks for nothing.
const NO_DEBUG: u64 = 0;

/// Offsets from the start of a function.
type Extent = Range<u32>;

pub(crate) struct Description {
    ordinal: u32,
    size: u32,
    /// The DWARF register that locals count from, if not the canonical frame address.
    frame_base: Option<u16>,
    rows: Vec<Row>,
    /// The first is the function's own, and a scope comes after the one around it.
    scopes: Vec<Scope>,
    /// Sorted by scope, parameters first.
    variables: Vec<Variable>,
}

struct Row {
    offset: u32,
    file: Option<Md>,
    line: u32,
    column: u16,
    ends_prologue: bool,
}

/// A function whose instructions have their places.
struct Placed<'a> {
    unit: &'a Unit<'a>,
    format: &'a dyn Format,
    classes: &'a [ClassInfo],
    body: &'a Body,
    code: &'a Function,
    /// Of each instruction in the order of the layout, and then of the end.
    offsets: &'a [u32],
    /// Where each block is in the layout, and its first instruction in `offsets`.
    positions: SecondaryMap<Block, Option<(u32, u32)>>,
}

impl Placed<'_> {
    /// The offsets of a block's instructions and of its end.
    fn offsets_of(&self, block: Block) -> &[u32] {
        let first = self.positions[block].map_or(0, |(_, first)| first as usize);
        &self.offsets[first..=first + self.code.blocks[block].insts.len()]
    }

    fn extent_of(&self, block: Block) -> Extent {
        let offsets = self.offsets_of(block);
        offsets[0]..offsets[offsets.len() - 1]
    }

    fn instructions(&self, block: Block) -> impl Iterator<Item = (&Inst, Extent)> {
        self.code.blocks[block].insts.iter().zip(self.offsets_of(block).windows(2).map(|pair| pair[0]..pair[1]))
    }

    /// The successors that are still in the layout.
    fn successors(&self, block: Block) -> impl Iterator<Item = Block> {
        self.code.blocks[block].successors().filter(|&next| self.positions[next].is_some())
    }
}

pub(crate) fn compile_units(module: &Module) -> impl Iterator<Item = Md> {
    module
        .metadata
        .list("llvm.dbg.cu")
        .iter()
        .copied()
        .filter(|&unit| module[unit].number(Field::EmissionKind) != NO_DEBUG)
}

/// The function's `DISubprogram`, if it is to be described.
pub(crate) fn subprogram(unit: &Unit, body: &Body) -> Option<Md> {
    let subprogram =
        body.subprogram().filter(|&node| unit.has_debug_info && unit.module[node].kind == MdKind::Subprogram)?;
    (unit.module[unit.module[subprogram].node(Field::Unit)?].number(Field::EmissionKind) != NO_DEBUG)
        .then_some(subprogram)
}

pub(crate) fn describe(source: &crate::Compiled, unit: &Unit, subprogram: Md, offsets: &[u32]) -> Description {
    let &crate::Compiled { format, classes, ordinal, body, code, .. } = source;
    let (mut positions, mut first) = (SecondaryMap::with_capacity(code.blocks.len()), 0);
    for (&block, position) in code.layout.iter().zip(0..) {
        positions[block] = Some((position, first));
        first += code.blocks[block].insts.len() as u32;
    }
    let placed = Placed { unit, format, classes, body, code, offsets, positions };
    let (size, mut scopes) = (offsets[offsets.len() - 1], Scopes::new(unit.module, subprogram));
    let rows = lines_and_scopes(&placed, subprogram, &mut scopes);
    let scopes = scopes.covering(size);
    let variables = variables::locate(&placed, &scopes);
    Description { ordinal, size, frame_base: code.frame.debug_base, rows, scopes: scopes.list, variables }
}

/// An instruction without a location belongs with the one before it in its block, or else with the first that has one.
fn lines_and_scopes(placed: &Placed, subprogram: Md, scopes: &mut Scopes) -> Vec<Row> {
    let (module, own) = (placed.unit.module, &placed.unit.module[subprogram]);
    let line = Some(own.number(Field::ScopeLine)).filter(|&line| line != 0).unwrap_or(own.number(Field::Line)) as u32;
    let mut rows = vec![Row { offset: 0, file: own.node(Field::File), line, column: 0, ends_prologue: false }];
    let (mut current, mut scope, mut start, mut is_in_prologue) = (None, 0, 0, true);
    for &block in &placed.code.layout {
        let location_of = |inst: &Inst| placed.body.location(inst.loc);
        let mut leading = placed.code.blocks[block].insts.iter().filter(|_| !is_in_prologue).find_map(location_of);
        for (inst, extent) in placed.instructions(block).filter(|(_, extent)| !extent.is_empty()) {
            let own =
                location_of(inst).filter(|_| !(is_in_prologue && inst.has(Traits::FRAME) && !inst.has(Traits::RETURN)));
            let Some(location) = own.or(leading.take()).filter(|&location| Some(location) != current) else { continue };
            let last = &rows[rows.len() - 1];
            let mut file = last.file;
            if current.is_none_or(|current: &sieve_ir::Location| {
                (current.scope, current.inlined_at) != (location.scope, location.inlined_at)
            }) {
                scopes.extend(scope, start..extent.start);
                (scope, start, file) = (scopes.add(location), extent.start, module[location.scope].node(Field::File));
            }
            let ends_prologue = is_in_prologue && location.line != 0;
            if ends_prologue
                || (!is_in_prologue && (file, location.line, location.column) != (last.file, last.line, last.column))
            {
                rows.push(Row {
                    offset: extent.start,
                    file,
                    line: location.line,
                    column: location.column,
                    ends_prologue,
                });
            }
            is_in_prologue &= !ends_prologue;
            current = Some(location).filter(|_| !is_in_prologue);
        }
    }
    scopes.extend(scope, start..placed.offsets[placed.offsets.len() - 1]);
    rows
}
