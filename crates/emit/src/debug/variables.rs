//! Where each of the source's variables is.
//!
//! A variable has a *track* for each fragment that a record describes. A track's [bindings](super::bindings) say which
//! SSA value it has, the [homes](super::homes) say where that value is, and the tracks are then joined into pieces.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use sieve_ir::{DebugRecord, Field, Md, Opcode, RecordKind, Size};
use sieve_isa::Block;
use sieve_machine::{DebugOperand, SlotKind};

use super::bindings::{Change, Solver};
use super::expression::{self, Operand};
use super::homes::{self, Home};
use super::scopes::Scopes;
use super::{Extent, Placed};

/// Any further fragments of a variable are left out.
const MAX_TRACKS: usize = 16;
const MAX_SKIPPED_BLOCKS: usize = 16;
const WHOLE: Range<u64> = 0..u64::MAX;

pub struct Variable {
    pub node: Md,
    pub scope: usize,
    /// In order, and empty if it is never known. A label has one entry, which starts at its place.
    pub locations: Vec<(Extent, Vec<u8>)>,
}

struct Track {
    bits: Range<u64>,
    /// It lives in one place in the frame, and nothing else that is said about these bits counts.
    is_fixed: bool,
    changes: Vec<Change>,
}

struct Locator<'a> {
    placed: &'a Placed<'a>,
    homes: Vec<Home>,
    solver: Solver<'a>,
}

pub fn locate(placed: &Placed, scopes: &Scopes) -> Vec<Variable> {
    let (module, code) = (placed.unit.module, placed.code);
    let (mut variables, mut changes) = (Vec::new(), Vec::new());
    let mut known: HashMap<(Md, Option<Md>), Option<usize>> = HashMap::new();
    let mut passed: SecondaryMap<Block, usize> = SecondaryMap::new();
    for (debug, index) in code.debug_values.iter().zip(0..) {
        let record = placed.body.record(debug.record);
        let inlined_at = placed.body.location(record.loc).and_then(|location| location.inlined_at);
        let variable = *known.entry((record.variable, inlined_at)).or_insert_with(|| {
            let scope = scopes.find(module[record.variable].node(Field::Scope)?, inlined_at)?;
            variables.push(Variable { node: record.variable, scope, locations: Vec::new() });
            Some(variables.len() - 1)
        });
        let Some(variable) = variable else { continue };
        // A block that layout has skipped still leads to where its edges went.
        let onward = std::iter::successors(Some(debug.block), |&block| code.blocks[block].successors().next());
        let block =
            onward.take(MAX_SKIPPED_BLOCKS).find(|&block| placed.positions[block].is_some()).unwrap_or(code.layout[0]);
        // It takes effect before the first instruction that comes from later in the input.
        let before = debug.before.as_u32().max(record.loc.as_u32());
        let offset = (block == debug.block).then(|| {
            passed[block] +=
                code.blocks[block].insts[passed[block]..].iter().take_while(|inst| inst.loc.as_u32() < before).count();
            placed.offsets_of(block)[passed[block]]
        });
        changes.push((variable, Change { block, offset, binding: Some(index) }));
    }

    changes.sort_by_key(|&(variable, _)| variable);
    let mut locator = Locator { placed, homes: homes::find(placed), solver: Solver::new(placed) };
    for own in changes.chunk_by(|one, next| one.0 == next.0) {
        let variable = &mut variables[own[0].0];
        variable.locations =
            locator.locations(own.iter().map(|&(_, change)| change), &scopes.list[variable.scope].extents);
    }

    // What has been optimised away is still declared. An inlined copy leaves that to its original.
    for node in module[scopes.list[0].node].node(Field::RetainedNodes).into_iter().flat_map(|list| module[list].nodes())
    {
        let scope = module[node].node(Field::Scope).and_then(|scope| scopes.find(scope, None));
        let is_new = module[node].kind == sieve_ir::MdKind::LocalVariable && !known.contains_key(&(node, None));
        variables.extend(scope.filter(|_| is_new).map(|scope| Variable { node, scope, locations: Vec::new() }));
    }
    variables.sort_by_cached_key(|variable| (variable.scope, module[variable.node].number(Field::Arg).wrapping_sub(1)));
    variables
}

impl Locator<'_> {
    fn record(&self, index: u32) -> (&DebugRecord, DebugOperand) {
        let debug = &self.placed.code.debug_values[index as usize];
        (self.placed.body.record(debug.record), debug.operand)
    }

    /// Whether the operand is the variable's address.
    fn is_address(&self, record: &DebugRecord) -> bool {
        let body = self.placed.body;
        let address = body.debug_values(record.address).first().and_then(|address| address.as_inst());
        record.kind == RecordKind::Declare || address.is_some_and(|inst| body[inst].opcode == Opcode::Alloca)
    }

    fn tracks(&self, changes: impl Iterator<Item = Change> + Clone) -> Vec<Track> {
        let describe = |change: &Change| {
            let (record, operand) = self.record(change.binding.unwrap_or(0));
            let bits = expression::fragment(self.placed.body.expression(record.expression)).unwrap_or(WHOLE);
            (bits, self.is_address(record) && matches!(operand, DebugOperand::Slot(..)))
        };
        let overlap = |one: &Range<u64>, other: &Range<u64>| one.start < other.end && other.start < one.end;
        let mut tracks: Vec<Track> = Vec::new();
        let mut shapes: Vec<_> = changes.clone().map(|change| (describe(&change), change)).collect();
        shapes.sort_by_key(|((bits, is_fixed), _)| (!is_fixed, *bits != WHOLE));
        for ((bits, is_fixed), change) in shapes {
            let is_covered =
                tracks.iter().any(|track| track.bits == bits || (track.is_fixed && overlap(&track.bits, &bits)));
            if !is_covered && tracks.len() < MAX_TRACKS {
                tracks.push(Track { bits, is_fixed, changes: Vec::from_iter(is_fixed.then_some(change)) });
            }
        }
        for change in changes {
            let (bits, _) = describe(&change);
            for track in tracks.iter_mut().filter(|track| !track.is_fixed && overlap(&track.bits, &bits)) {
                track.changes.push(Change { binding: change.binding.filter(|_| track.bits == bits), ..change });
            }
        }
        tracks.sort_by_key(|track| track.bits.start);
        tracks
    }

    fn locations(&mut self, changes: impl Iterator<Item = Change> + Clone, scope: &[Extent]) -> Vec<(Extent, Vec<u8>)> {
        let span = scope[0].start..scope[scope.len() - 1].end;
        let first =
            changes.clone().next().filter(|first| self.record(first.binding.unwrap_or(0)).0.kind == RecordKind::Label);
        if let Some(label) = first {
            return Vec::from_iter(label.offset.map(|offset| (offset..offset, Vec::new())));
        }
        let mut parts: Vec<_> = self
            .tracks(changes)
            .into_iter()
            .map(|track| (track.bits.clone(), self.follow(track, span.clone())))
            .collect();
        match &mut parts[..] {
            [(bits, locations)] if *bits == WHOLE => std::mem::take(locations),
            _ => join_pieces(&parts),
        }
    }

    fn follow(&mut self, mut track: Track, span: Extent) -> Vec<(Extent, Vec<u8>)> {
        let (body, values) = (self.placed.body, &self.placed.code.debug_values);
        let stretches = match track.changes[..] {
            // A variable with one value has it wherever that value exists.
            [Change { binding: Some(index), .. }] => vec![(span.clone(), index)],
            _ => {
                let meaning = |index: u32| {
                    (
                        values[index as usize].operand,
                        body.expression(body.record(values[index as usize].record).expression),
                    )
                };
                let reach = track
                    .changes
                    .iter()
                    .filter_map(|change| change.offset)
                    .fold(span.clone(), |reach, at| reach.start.min(at)..reach.end.max(at));
                self.solver.solve(&mut track.changes, reach, |one, other| meaning(one) == meaning(other))
            }
        };
        let mut locations = Vec::new();
        for (extent, index) in stretches {
            let (record, operand) = self.record(index);
            let (extent, is_address) =
                (extent.start.max(span.start)..extent.end.min(span.end), self.is_address(record));
            let operations = body.expression(if is_address && record.kind == RecordKind::Assign {
                record.address_expression
            } else {
                record.expression
            });
            let mut add = |extent: Extent, operand| {
                let mut bytes = Vec::new();
                if !extent.is_empty()
                    && expression::translate(&mut bytes, operand, operations, is_address, &self.placed.unit.conventions)
                        .is_some()
                {
                    append(&mut locations, extent, bytes);
                }
            };
            match operand {
                DebugOperand::Unknown => {}
                DebugOperand::Constant(value) => add(extent, Operand::Constant(value)),
                DebugOperand::Slot(slot, offset) => {
                    let slot = &self.placed.code.frame.slots[slot];
                    let offset = slot.offset + Size::fixed(offset.into());
                    add(
                        extent,
                        if matches!(slot.kind, SlotKind::Incoming(_)) {
                            Operand::Incoming(offset)
                        } else {
                            Operand::Local(offset)
                        },
                    );
                }
                DebugOperand::Value(value) => {
                    let first =
                        self.homes.partition_point(|home| (home.value, home.extent.end) <= (value, extent.start));
                    for home in self.homes[first..]
                        .iter()
                        .take_while(|home| home.value == value && home.extent.start < extent.end)
                    {
                        add(
                            home.extent.start.max(extent.start)..home.extent.end.min(extent.end),
                            Operand::Register(home.register),
                        );
                    }
                }
            }
        }
        locations
    }
}

fn append(locations: &mut Vec<(Extent, Vec<u8>)>, extent: Extent, bytes: Vec<u8>) {
    match locations.last_mut().filter(|last| last.0.end == extent.start && last.1 == bytes) {
        Some(last) => last.0.end = extent.end,
        None => locations.push((extent, bytes)),
    }
}

/// The bits of a variable that a track covers, and their locations.
type Part = (Range<u64>, Vec<(Extent, Vec<u8>)>);

fn join_pieces(parts: &[Part]) -> Vec<(Extent, Vec<u8>)> {
    let mut bounds: Vec<u32> =
        parts.iter().flat_map(|part| &part.1).flat_map(|(extent, _)| [extent.start, extent.end]).collect();
    bounds.sort_unstable();
    bounds.dedup();
    let mut joined = Vec::new();
    for pair in bounds.windows(2) {
        let (mut bytes, mut covered) = (Vec::new(), 0);
        for (bits, locations) in parts {
            let found = locations.get(locations.partition_point(|(extent, _)| extent.end <= pair[0]));
            let Some((_, location)) = found.filter(|(extent, _)| extent.start <= pair[0] && bits.start >= covered)
            else {
                continue;
            };
            if bits.start > covered {
                expression::piece(&mut bytes, bits.start - covered);
            }
            bytes.extend_from_slice(location);
            if *bits != WHOLE {
                expression::piece(&mut bytes, bits.end - bits.start);
            }
            covered = bits.end;
        }
        if !bytes.is_empty() {
            append(&mut joined, pair[0]..pair[1], bytes);
        }
    }
    joined
}
