//! The language-specific table that tells a personality routine where each call's landing pad is.
//!
//! The code is cut into regions just before each call whose handlers differ from those of the call before it. Only
//! calls unwind, so it does not matter what else a region covers.

use gimli::constants as dw;
use hashbrown::HashMap;
use sieve_isa::Block;
use sieve_machine::ExceptionTypes;

use crate::{Emitted, Local, Sink, Sym, Unwinding, Value, leb};

/// A signed 32-bit distance from the place itself.
pub(crate) const RELATIVE: u8 = dw::DW_EH_PE_pcrel.0 | dw::DW_EH_PE_sdata4.0;
/// The distance to a word that holds the address, which may then be in another shared object.
pub(crate) const INDIRECT: u8 = RELATIVE | dw::DW_EH_PE_indirect.0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Handler<'a> {
    pub pad: Block,
    pub actions: &'a [i32],
}

/// It ends where the next begins.
pub(crate) struct Region<'a> {
    pub start: Sym,
    pub handler: Option<Handler<'a>>,
}

/// The chains of actions. Each is known by one more than its offset, and zero means only a clean-up.
#[derive(Default)]
struct Actions<'a> {
    bytes: Vec<u8>,
    known: HashMap<&'a [i32], u64>,
}

impl<'a> Actions<'a> {
    fn chain(&mut self, selectors: &'a [i32], filter_offsets: &[i64]) -> u64 {
        if matches!(selectors, [] | [0]) {
            return 0;
        }
        *self.known.entry(selectors).or_insert_with(|| {
            let first = self.bytes.len() as u64 + 1;
            for (index, &selector) in selectors.iter().enumerate() {
                let kind = if selector < 0 { -1 - filter_offsets[!selector as usize] } else { selector.into() };
                leb::signed(&mut self.bytes, kind);
                // The next record follows this one byte.
                self.bytes.push((index + 1 < selectors.len()).into());
            }
            first
        })
    }
}

impl Emitted<'_> {
    /// Writes the table into the current section, for a function that has a [personality](Emitted::personality).
    pub fn write_handlers(&self, sink: &mut dyn Sink) {
        let ExceptionTypes { infos, filters } = &self.code.exception_types;
        let is_dwarf = self.unit.conventions.unwinding == Unwinding::Dwarf;
        let (mut filter_bytes, mut filter_offsets) = (Vec::new(), Vec::new());
        for (index, &selector) in filters.iter().enumerate() {
            filter_offsets.push(if is_dwarf { filter_bytes.len() } else { index } as i64);
            leb::unsigned(&mut filter_bytes, selector.into());
        }

        sink.align(2);
        sink.label(Sym::HANDLERS);
        sink.integer(dw::DW_EH_PE_omit.0.into(), 1);
        let types_end = (!infos.is_empty() || !filters.is_empty()).then(|| {
            sink.integer(if is_dwarf { INDIRECT } else { dw::DW_EH_PE_absptr.0 }.into(), 1);
            distance_to_later_label(sink)
        });
        if types_end.is_none() {
            sink.integer(dw::DW_EH_PE_omit.0.into(), 1);
        }

        sink.integer(dw::DW_EH_PE_uleb128.0.into(), 1);
        let regions_end = distance_to_later_label(sink);
        let mut actions = Actions::default();
        for (index, region) in self.regions.iter().enumerate() {
            let end = self.regions.get(index + 1).map_or(Sym::END, |next| next.start);
            sink.uleb(Value::between(Sym::BEGIN, region.start));
            sink.uleb(Value::between(region.start, end));
            let pad = region.handler.map(|handler| Sym::Local(Local::Block, handler.pad.as_u32()));
            sink.uleb(pad.map_or(Value::constant(0), |pad| Value::between(Sym::BEGIN, pad)));
            let chain = region.handler.map_or(0, |handler| actions.chain(handler.actions, &filter_offsets));
            sink.uleb(Value::constant(chain as i64));
        }
        sink.label(regions_end);
        actions.bytes.iter().for_each(|&byte| sink.integer(byte.into(), 1));

        let Some(types_end) = types_end else { return };
        sink.align(2);
        (1..=infos.len() as u32).rev().for_each(|selector| self.write_type_info(sink, selector));
        sink.label(types_end);
        if is_dwarf {
            filter_bytes.iter().for_each(|&byte| sink.integer(byte.into(), 1));
        } else {
            filters.iter().for_each(|&selector| self.write_type_info(sink, selector));
        }
    }

    fn write_type_info(&self, sink: &mut dyn Sink, selector: u32) {
        let info = selector.checked_sub(1).and_then(|index| self.code.exception_types.infos[index as usize]);
        let value = match (info, self.unit.conventions.unwinding) {
            (None, _) => Value::constant(0),
            (Some(info), Unwinding::Own { type_info }) => Value::from(self.unit.refer_to(info)).modified(type_info),
            (Some(info), Unwinding::Dwarf) => {
                let pointer = self.unit.pointer_to(sink, info);
                Value::between(sink.here(), pointer)
            }
        };
        sink.value(value, 4);
    }
}

/// Writes the distance from its own end to the label that it returns.
fn distance_to_later_label(sink: &mut dyn Sink) -> Sym {
    let (from, to) = (sink.temporary(), sink.temporary());
    sink.uleb(Value::between(from, to));
    sink.label(from);
    to
}
