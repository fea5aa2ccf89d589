//! The `.cfi_*` directives.

use super::statements::arguments;
use super::{Assembler, Fault};
use crate::Cfi;

const OMITTED: i64 = gimli::constants::DW_EH_PE_omit.0 as i64;

impl Assembler<'_> {
    /// `name` is what follows `.cfi_`.
    pub(super) fn frame_directive(&mut self, name: &str, text: &str) -> Result<(), Fault> {
        let offset = self.state.frame_offset;
        let escaped: Vec<u8>;
        let cfi = match (name, &arguments(text)[..]) {
            ("sections", _) => return Ok(()),
            ("startproc", []) => Cfi::Start,
            ("endproc", []) => Cfi::End,
            ("personality" | "lsda", [encoding]) if self.constant(encoding)? == OMITTED => return Ok(()),
            ("personality", [encoding, routine]) => {
                Cfi::Personality(self.constant(encoding)? as u8, self.symbol(routine))
            }
            ("lsda", [encoding, table]) => Cfi::Handlers(self.constant(encoding)? as u8, self.symbol(table)),
            ("b_key_frame", []) => Cfi::KeyB,
            ("signal_frame", []) => Cfi::SignalFrame,
            ("def_cfa", [register, new]) => Cfi::Address(self.frame_register(register)?, self.constant(new)?),
            ("def_cfa_offset", [new]) => Cfi::AddressOffset(self.constant(new)?),
            ("adjust_cfa_offset", [change]) => Cfi::AddressOffset(offset.wrapping_add(self.constant(change)?)),
            ("def_cfa_register", [register]) => Cfi::AddressRegister(self.frame_register(register)?),
            ("offset", [register, at]) => Cfi::Saved(self.frame_register(register)?, self.constant(at)?),
            ("rel_offset", [register, at]) => {
                Cfi::Saved(self.frame_register(register)?, self.constant(at)?.wrapping_sub(offset))
            }
            ("register", [register, to]) => Cfi::Moved(self.frame_register(register)?, self.frame_register(to)?),
            ("restore", [register]) => Cfi::Restored(self.frame_register(register)?),
            ("undefined", [register]) => Cfi::Undefined(self.frame_register(register)?),
            ("same_value", [register]) => Cfi::Same(self.frame_register(register)?),
            ("remember_state", []) => Cfi::Remember,
            ("restore_state", []) => Cfi::Recall,
            ("negate_ra_state" | "window_save", []) => Cfi::ToggleSigned,
            ("escape", bytes) => {
                escaped =
                    bytes.iter().map(|byte| self.constant(byte).map(|byte| byte as u8)).collect::<Result<_, _>>()?;
                Cfi::Escape(&escaped)
            }
            _ => return Err("unknown directive, or wrong arguments".into()),
        };
        match cfi {
            Cfi::Start => self.state.frame_offset = 0,
            Cfi::Address(_, new) | Cfi::AddressOffset(new) => self.state.frame_offset = new,
            Cfi::Remember => self.state.remembered_offsets.push(offset),
            Cfi::Recall => {
                self.state.frame_offset = self.state.remembered_offsets.pop().ok_or("no state has been remembered")?
            }
            _ => {}
        }
        self.sink.cfi(cfi);
        Ok(())
    }

    fn frame_register(&mut self, name: &str) -> Result<u16, Fault> {
        let name = name.to_ascii_lowercase();
        let named = self.unit.conventions.frames.names.iter().find_map(|&(prefix, first, count)| {
            match name.strip_prefix(prefix)? {
                "" => (count == 0).then_some(first),
                digits => digits.parse::<u16>().ok().filter(|&number| number < count).map(|number| first + number),
            }
        });
        named.or_else(|| self.constant(&name).ok()?.try_into().ok()).ok_or_else(|| format!("unknown register '{name}'"))
    }
}
