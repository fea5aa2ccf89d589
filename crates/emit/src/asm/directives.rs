//! The directives for data, alignment, symbols and processor features.

use object::elf;

use super::sections::type_name;
use super::statements::{arguments, split_name, string, unquoted};
use super::{Assembler, Fault};
use crate::section::{SYMBOL_TYPE_NAMES, VISIBILITY_DIRECTIVES};
use crate::{MAX_OBJECT_BYTES, Mark, leb};

const MAX_ALIGN_LOG2: i64 = 30;
/// They describe the assembly's own source, which the output does not.
const IGNORED: [&str; 6] = [".file", ".loc", ".ident", ".addrsig", ".addrsig_sym", ".warning"];

fn integer_size(directive: &str) -> Option<u8> {
    match directive {
        ".byte" | ".1byte" => Some(1),
        ".short" | ".hword" | ".2byte" => Some(2),
        ".word" | ".long" | ".int" | ".4byte" => Some(4),
        ".quad" | ".xword" | ".dword" | ".8byte" => Some(8),
        _ => None,
    }
}

impl Assembler<'_> {
    pub(super) fn directive(&mut self, name: &str, text: &str) -> Result<(), Fault> {
        if let Some(name) = name.strip_prefix(".cfi_") {
            return self.frame_directive(name, text);
        }
        let list = arguments(text);
        if self.section_directive(name, text)?
            || self.data_directive(name, &list)?
            || self.symbol_directive(name, text, &list)?
        {
            return Ok(());
        }
        match (name, &list[..]) {
            (".align" | ".p2align" | ".balign", [amount, rest @ ..]) => self.align(name == ".balign", amount, rest)?,
            (".even", []) => self.align(true, "2", &[])?,
            (".ltorg" | ".pool", []) => self.place_literals(),
            (".purgem", [name]) => self.forget_macro(name)?,
            (".err" | ".error", _) => return Err(unquoted(text)),
            _ if IGNORED.contains(&name) => {}
            _ if self.format.function_directive() == Some(name) => self.state.next_label_is_function = true,
            _ => {
                let mut features = self.state.features;
                self.format.directive(name, text, &mut features).ok_or("unknown directive, or wrong arguments")??;
                self.state.features = features;
                self.state.definitions.added_features = features.without(self.format.features());
            }
        }
        Ok(())
    }

    fn data_directive(&mut self, name: &str, list: &[&str]) -> Result<bool, Fault> {
        match (name, list) {
            (".space" | ".skip" | ".zero", [count] | [count, _]) => {
                self.fill(count, "1", list.get(1).unwrap_or(&"0"))?
            }
            (".fill", [count, rest @ ..]) => {
                self.fill(count, rest.first().unwrap_or(&"1"), rest.get(1).unwrap_or(&"0"))?
            }
            (".incbin", [file, rest @ ..]) => self.include_bytes(file, rest)?,
            (".ascii" | ".asciz" | ".string", _) => {
                for text in list {
                    self.sink.bytes(&string(text)?);
                    self.sink.zeroes((name != ".ascii").into());
                }
            }
            (".float" | ".single" | ".double", _) => {
                for text in list {
                    let bits = if name == ".double" {
                        text.parse().map(f64::to_bits)
                    } else {
                        text.parse().map(|number: f32| number.to_bits().into())
                    };
                    self.sink.integer(
                        bits.map_err(|_| format!("'{text}' is not a number"))?,
                        if name == ".double" { 8 } else { 4 },
                    );
                }
            }
            (".uleb128", _) => {
                list.iter().try_for_each(|text| self.expression(text).map(|value| self.sink.uleb(value)))?
            }
            (".sleb128", _) => {
                let mut bytes = Vec::new();
                list.iter().try_for_each(|text| self.constant(text).map(|value| leb::signed(&mut bytes, value)))?;
                self.sink.bytes(&bytes);
            }
            (".inst" | ".inst.n" | ".inst.w", _) => {
                for text in list {
                    let bits =
                        u32::try_from(self.constant(text)?).map_err(|_| format!("'{text}' has more than 32 bits"))?;
                    let is_narrow = self.unit.conventions.table.halfwords && name != ".inst.w" && bits <= 0xffff;
                    if name == ".inst.n" && !is_narrow {
                        return Err(format!("'{text}' is not a 16-bit instruction"));
                    }
                    self.sink.encoded(bits, if is_narrow { 2 } else { 4 });
                    self.state.predicated = self.state.predicated.saturating_sub(1);
                }
            }
            _ => {
                let Some(bytes) = integer_size(name) else { return Ok(false) };
                list.iter().try_for_each(|text| self.expression(text).map(|value| self.sink.value(value, bytes)))?;
            }
        }
        Ok(true)
    }

    fn count(&mut self, text: &str) -> Result<u64, Fault> {
        u64::try_from(self.constant(text)?).map_err(|_| format!("'{text}' is negative"))
    }

    fn fill(&mut self, count: &str, size: &str, value: &str) -> Result<(), Fault> {
        let (count, size, value) = (self.count(count)?, self.count(size)?, self.constant(value)?);
        let total =
            count.checked_mul(size).filter(|&total| total <= MAX_OBJECT_BYTES).ok_or("the size is too large")?;
        match (value, size) {
            (0, _) | (_, 0) => self.sink.zeroes(total),
            // Assemblers take only four bytes from the value.
            (_, 1 | 2 | 4 | 8) if total <= super::MAX_WORK as u64 => {
                (0..count).for_each(|_| self.sink.integer(value as u32 as u64, size as u8))
            }
            _ => return Err("the size is too large, or not 1, 2, 4 or 8".into()),
        }
        self.state.work += if value == 0 { 0 } else { total as usize };
        Ok(())
    }

    fn include_bytes(&mut self, file: &str, range: &[&str]) -> Result<(), Fault> {
        let path = String::from_utf8_lossy(&string(file)?).into_owned();
        let is_file = std::fs::metadata(&path).map(|found| found.is_file() && found.len() <= MAX_OBJECT_BYTES);
        let bytes =
            is_file.and_then(
                |is_file| if is_file { std::fs::read(&path) } else { Err(std::io::ErrorKind::InvalidInput.into()) },
            );
        let bytes = bytes.map_err(|error| format!("cannot read '{path}': {error}"))?;
        let skipped = range.first().map_or(Ok(0), |text| self.count(text))?;
        let rest = bytes.get(skipped as usize..).ok_or("the file is shorter than that")?;
        let most = range.get(1).map_or(Ok(u64::MAX), |text| self.count(text))?;
        self.sink.bytes(&rest[..most.min(rest.len() as u64) as usize]);
        Ok(())
    }

    /// `rest` is a byte to pad with, and the most padding that is worth it.
    fn align(&mut self, is_in_bytes: bool, amount: &str, rest: &[&str]) -> Result<(), Fault> {
        let log2 = match self.constant(amount)? {
            bytes @ 0.. if is_in_bytes && bytes.count_ones() <= 1 => bytes.max(1).ilog2().into(),
            _ if is_in_bytes => return Err("the alignment is not a power of two".into()),
            log2 => log2,
        };
        if !(0..=MAX_ALIGN_LOG2).contains(&log2) {
            return Err("the alignment is out of range".into());
        }
        let mut optional =
            |index: usize| rest.get(index).filter(|text| !text.is_empty()).map(|text| self.constant(text)).transpose();
        let (byte, most) = (optional(0)?, optional(1)?);
        let padding = self.sink.offset().unwrap_or(0).wrapping_neg() & ((1 << log2) - 1);
        if self.state.sections.current == 0 {
            self.state.slack += (1 << log2) - 1;
        }
        if most.is_none_or(|most| padding as i64 <= most) {
            if let Some(byte) = byte.filter(|&byte| byte != 0 || !self.state.sections.is_in_code()) {
                self.fill(&padding.to_string(), "1", &byte.to_string())?;
            }
            self.sink.align(log2 as u8);
        }
        Ok(())
    }

    fn symbol_directive(&mut self, name: &str, text: &str, list: &[&str]) -> Result<bool, Fault> {
        let mark = match name {
            ".globl" | ".global" => Some(Mark::Global),
            ".weak" => Some(Mark::Weak),
            ".local" => Some(Mark::Local),
            _ if self.unit.conventions.symbol_flag.is_some_and(|(own, _)| own == name) => Some(Mark::Flag),
            _ => VISIBILITY_DIRECTIVES
                .iter()
                .find(|(own, _)| *own == name)
                .map(|&(_, visibility)| Mark::Visibility(visibility)),
        };
        match (name, list, mark) {
            (_, _, Some(mark)) => list.iter().for_each(|name| self.mark(name, mark)),
            (".extern", ..) => {}
            (".set" | ".equ" | ".equiv", [name, value], _) => self.assign(name, value)?,
            (".weakref", [name, target], _) => {
                self.assign(name, target)?;
                self.mark(target, Mark::Weak);
            }
            (".symver", [name, versioned], _) => {
                let original = self.symbol(name);
                self.mark(versioned, Mark::VersionOf(original));
            }
            (".type", ..) => {
                let (name, kind) = split_name(text);
                let kind = match &*type_name(kind.trim_start_matches(',').trim_start()) {
                    "STT_FUNC" => elf::STT_FUNC,
                    "STT_OBJECT" => elf::STT_OBJECT,
                    other => SYMBOL_TYPE_NAMES.iter().find(|(own, _)| *own == other).ok_or("unknown type of symbol")?.1,
                };
                self.mark(name, Mark::Type(kind));
            }
            (".size", [name, size], _) => {
                let (symbol, size) = (self.symbol(name), self.expression(size)?);
                self.sink.size(symbol, size);
            }
            (".comm" | ".lcomm", [symbol, size, rest @ ..], _) => {
                if name == ".lcomm" {
                    self.mark(symbol, Mark::Local);
                }
                let (symbol, size, align) =
                    (self.symbol(symbol), self.count(size)?, self.count(rest.first().unwrap_or(&"1"))?);
                self.sink.common(symbol, size, align.max(1).ilog2().min(MAX_ALIGN_LOG2 as u32) as u8);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn mark(&mut self, name: &str, mark: Mark) {
        let symbol = self.symbol(name);
        self.sink.mark(symbol, mark);
    }
}
