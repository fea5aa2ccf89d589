//! `.eh_frame` and `.debug_frame`.
//!
//! Each piece encodes the programs of its own frames. The section is put together when the pieces are joined, so that
//! they share their common entries.

use std::ops::Range;

use gimli::constants as dw;

use super::fixup::store;
use super::piece::Place;
use crate::handlers::RELATIVE;
use crate::{Cfi, Conventions, Error, Sym, leb};

/// The same in every common entry. It suits slots of 4 and of 8 bytes.
const DATA_ALIGNMENT: i64 = -4;

/// What frames must agree in to share a common entry. `S` names a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Common<S> {
    pub personality: Option<(u8, S)>,
    pub handler_encoding: Option<u8>,
    pub is_signal_frame: bool,
    pub has_key_b: bool,
}

pub struct Frame {
    pub common: Common<Sym>,
    pub handlers: Option<Sym>,
    pub start: Place,
    pub length: u64,
    pub program: Range<usize>,
}

#[derive(Default)]
pub struct Frames {
    pub closed: Vec<Frame>,
    pub programs: Vec<u8>,
    /// Its length is how far the program has advanced.
    open: Option<Frame>,
}

impl Frames {
    pub fn check_closed(&self) -> Result<(), Error> {
        self.open.as_ref().map_or(Ok(()), |_| Err(Error::Object(".cfi_startproc has no .cfi_endproc".into())))
    }

    pub fn record(&mut self, cfi: Cfi, here: Place, conventions: &Conventions) -> Result<(), Error> {
        let out = &mut self.programs;
        if cfi == Cfi::Start {
            let common = Common { personality: None, handler_encoding: None, is_signal_frame: false, has_key_b: false };
            let frame = Frame { common, handlers: None, start: here, length: 0, program: out.len()..out.len() };
            self.check_closed()?;
            self.open = Some(frame);
            return Ok(());
        }
        let frame = self.open.as_mut().filter(|frame| frame.start.part == here.part);
        let frame = frame.ok_or_else(|| Error::Object("a .cfi directive is outside any .cfi_startproc".into()))?;
        let length = here.offset - frame.start.offset;
        match cfi {
            Cfi::Personality(encoding, symbol) => frame.common.personality = Some((encoding, symbol)),
            Cfi::Handlers(encoding, symbol) => {
                (frame.common.handler_encoding, frame.handlers) = (Some(encoding), Some(symbol))
            }
            Cfi::KeyB => frame.common.has_key_b = true,
            Cfi::SignalFrame => frame.common.is_signal_frame = true,
            Cfi::End => {
                (frame.length, frame.program.end) = (length, out.len());
                self.closed.extend(self.open.take());
            }
            _ => {
                let (unit, old) = (u64::from(conventions.nop.1), std::mem::replace(&mut frame.length, length));
                advance(out, length / unit - old / unit, conventions.big_endian);
                encode(out, cfi)?;
            }
        }
        Ok(())
    }
}

fn advance(out: &mut Vec<u8>, steps: u64, big_endian: bool) {
    let (code, bytes) = match steps {
        0 => return,
        1..0x40 => return out.push(dw::DW_CFA_advance_loc.0 | steps as u8),
        0x40..0x100 => (dw::DW_CFA_advance_loc1, 1),
        0x100..0x1_0000 => (dw::DW_CFA_advance_loc2, 2),
        _ => (dw::DW_CFA_advance_loc4, 4),
    };
    let operand = &mut [0; 4][..bytes];
    store(operand, steps, big_endian);
    out.push(code.0);
    out.extend_from_slice(operand);
}

fn encode(out: &mut Vec<u8>, cfi: Cfi) -> Result<(), Error> {
    let factored = |offset: i64| match offset % DATA_ALIGNMENT {
        0 => Ok(offset / DATA_ALIGNMENT),
        _ => Err(Error::Object(format!("the frame offset {offset} is not a multiple of {}", -DATA_ALIGNMENT))),
    };
    let (code, unsigned, signed): (u8, &[u64], Option<i64>) = match cfi {
        Cfi::Address(register, offset @ 0..) => (dw::DW_CFA_def_cfa.0, &[register.into(), offset as u64], None),
        Cfi::Address(register, offset) => (dw::DW_CFA_def_cfa_sf.0, &[register.into()], Some(factored(offset)?)),
        Cfi::AddressOffset(offset @ 0..) => (dw::DW_CFA_def_cfa_offset.0, &[offset as u64], None),
        Cfi::AddressOffset(offset) => (dw::DW_CFA_def_cfa_offset_sf.0, &[], Some(factored(offset)?)),
        Cfi::AddressRegister(register) => (dw::DW_CFA_def_cfa_register.0, &[register.into()], None),
        Cfi::Saved(register @ ..0x40, offset @ ..=0) => {
            (dw::DW_CFA_offset.0 | register as u8, &[factored(offset)? as u64], None)
        }
        Cfi::Saved(register, offset) => (dw::DW_CFA_offset_extended_sf.0, &[register.into()], Some(factored(offset)?)),
        Cfi::Moved(register, to) => (dw::DW_CFA_register.0, &[register.into(), to.into()], None),
        Cfi::Restored(register @ ..0x40) => (dw::DW_CFA_restore.0 | register as u8, &[], None),
        Cfi::Restored(register) => (dw::DW_CFA_restore_extended.0, &[register.into()], None),
        Cfi::Undefined(register) => (dw::DW_CFA_undefined.0, &[register.into()], None),
        Cfi::Same(register) => (dw::DW_CFA_same_value.0, &[register.into()], None),
        Cfi::Remember => (dw::DW_CFA_remember_state.0, &[], None),
        Cfi::Recall => (dw::DW_CFA_restore_state.0, &[], None),
        Cfi::ToggleSigned => (dw::DW_CFA_AARCH64_negate_ra_state.0, &[], None),
        Cfi::Escape(bytes) => {
            out.extend_from_slice(bytes);
            return Ok(());
        }
        Cfi::Start | Cfi::End | Cfi::Personality(..) | Cfi::Handlers(..) | Cfi::KeyB | Cfi::SignalFrame => {
            return Ok(());
        }
    };
    out.push(code);
    unsigned.iter().for_each(|&operand| leb::unsigned(out, operand));
    signed.into_iter().for_each(|operand| leb::signed(out, operand));
    Ok(())
}

/// An address in the section: its offset, size, whether it is relative to itself, and what it points to.
pub type Pointer<S> = (usize, u8, bool, S);

/// The section as it grows. `S` names a symbol.
pub struct FrameSection<'a, S> {
    conventions: &'a Conventions,
    /// The symbol at the start of `.debug_frame`. None for `.eh_frame`.
    debug_start: Option<S>,
    commons: hashbrown::HashMap<Common<S>, usize>,
    pub bytes: Vec<u8>,
    pub pointers: Vec<(Pointer<S>, i64)>,
}

impl<'a, S: Copy + Eq + std::hash::Hash> FrameSection<'a, S> {
    pub fn new(conventions: &'a Conventions, debug_start: Option<S>) -> Self {
        FrameSection { conventions, debug_start, commons: Default::default(), bytes: Vec::new(), pointers: Vec::new() }
    }

    pub fn add(&mut self, common: Common<S>, start: (S, u64), length: u64, handlers: Option<S>, program: &[u8]) {
        let common_at = self.commons.get(&common).copied().unwrap_or_else(|| self.add_common(common));
        let entry = self.begin_entry();
        let code_encoding = if let Some(section) = self.debug_start {
            self.pointer(dw::DW_EH_PE_udata4.0, section, common_at as i64);
            dw::DW_EH_PE_absptr.0
        } else {
            self.integer((self.bytes.len() - common_at) as u64, 4);
            RELATIVE
        };
        self.pointer(code_encoding, start.0, start.1 as i64);
        self.integer(length, self.size_of(code_encoding));
        if self.debug_start.is_none() {
            self.bytes.push(common.handler_encoding.map_or(0, |encoding| self.size_of(encoding)));
            if let Some((encoding, table)) = common.handler_encoding.zip(handlers) {
                self.pointer(encoding, table, 0);
            }
        }
        self.bytes.extend_from_slice(program);
        self.end_entry(entry);
    }

    fn add_common(&mut self, common: Common<S>) -> usize {
        let (entry, is_eh) = (self.begin_entry(), self.debug_start.is_none());
        self.integer(if is_eh { 0 } else { u32::MAX.into() }, 4);
        self.bytes.push(1);
        let letters = [
            (b'z', true),
            (b'P', common.personality.is_some()),
            (b'L', common.handler_encoding.is_some()),
            (b'R', true),
            (b'S', common.is_signal_frame),
            (b'B', common.has_key_b),
        ];
        self.bytes.extend(letters.iter().filter(|(_, is_present)| is_eh && *is_present).map(|(letter, _)| letter));
        self.bytes.extend([0, self.conventions.nop.1]);
        leb::signed(&mut self.bytes, DATA_ALIGNMENT);
        self.bytes.push(self.conventions.frames.return_address as u8);
        if is_eh {
            let personality_size = common.personality.map_or(0, |(encoding, _)| 1 + self.size_of(encoding));
            self.bytes.push(personality_size + u8::from(common.handler_encoding.is_some()) + 1);
            if let Some((encoding, routine)) = common.personality {
                self.bytes.push(encoding);
                self.pointer(encoding, routine, 0);
            }
            self.bytes.extend(common.handler_encoding.into_iter().chain([RELATIVE]));
        }
        self.bytes.extend([dw::DW_CFA_def_cfa.0, self.conventions.frames.stack_pointer as u8, 0]);
        self.end_entry(entry);
        self.commons.insert(common, entry);
        entry
    }

    fn begin_entry(&mut self) -> usize {
        self.integer(0, 4);
        self.bytes.len() - 4
    }

    fn end_entry(&mut self, entry: usize) {
        let alignment = if self.debug_start.is_some() { self.conventions.pointer_bytes.into() } else { 4 };
        self.bytes.resize(self.bytes.len().next_multiple_of(alignment), dw::DW_CFA_nop.0);
        let length = self.bytes.len() - entry - 4;
        store(&mut self.bytes[entry..entry + 4], length as u64, self.conventions.big_endian);
    }

    fn size_of(&self, encoding: u8) -> u8 {
        match dw::DwEhPe(encoding).format() {
            dw::DW_EH_PE_udata2 | dw::DW_EH_PE_sdata2 => 2,
            dw::DW_EH_PE_udata4 | dw::DW_EH_PE_sdata4 => 4,
            dw::DW_EH_PE_udata8 | dw::DW_EH_PE_sdata8 => 8,
            _ => self.conventions.pointer_bytes,
        }
    }

    fn integer(&mut self, value: u64, bytes: u8) {
        let start = self.bytes.len();
        self.bytes.resize(start + usize::from(bytes), 0);
        store(&mut self.bytes[start..], value, self.conventions.big_endian);
    }

    fn pointer(&mut self, encoding: u8, symbol: S, addend: i64) {
        let (bytes, is_relative) = (self.size_of(encoding), dw::DwEhPe(encoding).application() == dw::DW_EH_PE_pcrel);
        self.pointers.push(((self.bytes.len(), bytes, is_relative, symbol), addend));
        self.integer(0, bytes);
    }
}
