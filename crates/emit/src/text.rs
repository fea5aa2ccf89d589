//! The sink that writes assembly, in the syntax of `llc`.

use std::fmt;
use std::io::Write;

use object::elf;
use sieve_isa::{Opcode, Operand};

use crate::section::{FLAG_LETTERS, SYMBOL_TYPE_NAMES, TYPE_NAMES, VISIBILITY_DIRECTIVES};
use crate::sink::Names;
use crate::{Cfi, Error, Local, Mark, Section, Sink, Sym, Unit, Value};

pub(crate) struct TextSink<'a> {
    unit: &'a Unit<'a>,
    /// Tells this piece's local labels from those of other pieces.
    number: u32,
    out: Vec<u8>,
    line: String,
    names: Names,
    temporaries: u32,
    section: Option<Section>,
    error: Option<Error>,
}

impl<'a> TextSink<'a> {
    pub fn new(unit: &'a Unit<'a>, number: u32) -> Self {
        let (out, line, names) = Default::default();
        TextSink { unit, number, out, line, names, temporaries: 0, section: None, error: None }
    }

    pub fn finish(self) -> Result<Vec<u8>, Error> {
        self.error.map_or(Ok(self.out), Err)
    }

    fn put(&mut self, text: &str) -> &mut Self {
        self.out.extend_from_slice(text.as_bytes());
        self
    }

    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.put(itoa::Buffer::new().format(number))
    }

    fn start(&mut self, directive: &str) -> &mut Self {
        self.put("\t").put(directive).put("\t")
    }

    fn end(&mut self) {
        self.out.push(b'\n');
    }

    fn symbol(&mut self, symbol: Sym) -> &mut Self {
        let reserved = self.unit.conventions.dialect.reserved_words;
        match symbol {
            Sym::Global(global) => write_name(&mut self.out, self.unit.name(global), reserved),
            Sym::Named(index) => write_name(&mut self.out, self.names.get(index), reserved),
            Sym::Local(kind, index) => {
                let (prefix, is_numbered) = match kind {
                    Local::Block => (".LBB", true),
                    Local::Pool => (".LCPI", true),
                    Local::JumpTable => (".LJTI", true),
                    Local::Label => (".Llabel", true),
                    Local::Temporary => (".Ltmp", true),
                    Local::Begin => (".Lfunc_begin", false),
                    Local::End => (".Lfunc_end", false),
                    Local::Handlers => (".Lexception", false),
                };
                let piece = self.number;
                self.put(prefix).number(piece);
                if is_numbered {
                    self.put("_").number(index);
                }
            }
        }
        self
    }

    fn expression(&mut self, value: Value) -> &mut Self {
        if let Some(constant) = value.as_constant() {
            return self.number(constant);
        }
        let modifier = self.unit.conventions.modifiers[usize::from(value.modifier.0)];
        self.put(modifier.prefix).put(if value.shift > 0 { "(" } else { "" });
        if let Some(plus) = value.plus {
            self.symbol(plus).put(modifier.suffix);
        }
        if let Some(minus) = value.minus {
            self.put("-").symbol(minus);
        }
        if value.addend != 0 {
            self.put(if value.addend > 0 { "+" } else { "" }).number(value.addend);
        }
        if value.shift > 0 {
            self.put(")>>").number(value.shift);
        }
        self
    }

    fn data(&mut self, bytes: u8) -> &mut Self {
        self.start(self.unit.conventions.dialect.data[bytes.ilog2() as usize])
    }

    fn type_name(&mut self, name: &str) -> &mut Self {
        self.out.extend([b',', self.unit.conventions.dialect.type_prefix as u8]);
        self.put(name)
    }

    fn register(&mut self, number: u16) -> &mut Self {
        let mut names = self.unit.conventions.frames.names.iter();
        match names.find(|&&(_, first, count)| (first..first + count.max(1)).contains(&number)) {
            Some(&(name, _, 0)) => self.put(name),
            Some(&(prefix, first, _)) => self.put(prefix).number(number - first),
            None => self.number(number),
        }
    }

    fn section_in_full(&mut self, section: &Section) {
        self.start(".section");
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
        if section.name.iter().all(is_plain) && section.name.first().is_some_and(|first| !first.is_ascii_digit()) {
            self.out.extend_from_slice(&section.name);
        } else if section.name.iter().any(|byte| b"\"\\".contains(byte)) {
            // Assemblers disagree on escapes in a section's name.
            let name = section.name.escape_ascii();
            self.fail(Error::Unsupported(format!("a quote or backslash in the section name '{name}' in assembly")));
        } else {
            write_quoted(&mut self.out, &section.name);
        }
        self.put(",\"");
        let flags = section.all_flags();
        self.out.extend(FLAG_LETTERS.iter().filter(|(_, flag)| flags.0 & flag.0 != 0).map(|(letter, _)| letter));
        self.put("\"");
        match TYPE_NAMES.iter().find(|(_, kind)| *kind == section.kind) {
            Some((name, _)) => self.type_name(name),
            None => self.type_name(&format!("{:#x}", section.kind.0)),
        };
        if section.has(elf::SHF_MERGE) {
            self.put(",").number(section.entry_size);
        }
        if let Some(symbol) = section.linked_to {
            self.put(",").symbol(symbol);
        }
        if let Some(group) = &section.group {
            write_name(&mut self.put(",").out, &group.signature, &[]);
            self.put(if group.is_comdat { ",comdat" } else { "" });
        }
        if let Some(unique) = section.unique {
            self.put(",unique,").number(unique);
        }
    }
}

/// Writes a symbol's name, in quotes if an assembler could take it for anything else.
pub(crate) fn write_name(out: &mut Vec<u8>, name: &[u8], reserved: &[&str]) {
    let is_plain = match name {
        [] | [b'0'..=b'9' | b'$', ..] | [b'.'] | [b'.', b'0'..=b'9', ..] => false,
        [_, b'0'..=b'9'] | [_, b'0'..=b'9', b'0'..=b'9'] => false,
        [_, b'0'..=b'9', b'.', ..] | [_, b'0'..=b'9', b'0'..=b'9', b'.', ..] => false,
        _ => {
            name.iter().all(|&byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$'))
                && !reserved.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(name))
        }
    };
    if is_plain { out.extend_from_slice(name) } else { write_quoted(out, name) }
}

/// A quoted name knows no escapes but these two: every other byte, even a newline, stands for itself.
fn write_quoted(out: &mut Vec<u8>, name: &[u8]) {
    out.push(b'"');
    for &byte in name {
        if matches!(byte, b'"' | b'\\') {
            out.push(b'\\');
        }
        out.push(byte);
    }
    out.push(b'"');
}

pub(crate) fn write_string(out: &mut Vec<u8>, bytes: &[u8]) {
    out.push(b'"');
    for &byte in bytes {
        match byte {
            b'"' | b'\\' => out.extend([b'\\', byte]),
            b'\n' => out.extend(b"\\n"),
            b'\t' => out.extend(b"\\t"),
            b' '..=b'~' => out.push(byte),
            _ => out.extend([b'\\', b'0' + (byte >> 6), b'0' + (byte >> 3 & 7), b'0' + (byte & 7)]),
        }
    }
    out.push(b'"');
}

impl Sink for TextSink<'_> {
    fn is_text(&self) -> bool {
        true
    }

    fn directive(&mut self, text: fmt::Arguments) {
        writeln!(self.out, "\t{text}").expect("writing to a vector succeeds");
    }

    fn verbatim(&mut self, text: &[u8]) {
        self.out.extend_from_slice(text);
    }

    fn spell(&mut self, value: Value) {
        self.expression(value);
    }

    fn named(&mut self, name: &[u8]) -> Sym {
        Sym::Named(self.names.add(&[name]))
    }

    fn temporary(&mut self) -> Sym {
        self.temporaries += 1;
        Sym::Local(Local::Temporary, self.temporaries - 1)
    }

    fn section(&mut self, section: &Section) {
        if self.section.as_ref().is_some_and(|current| current.identity() == section.identity()) {
            return;
        }
        match section.identity() {
            (name @ (b".text" | b".data" | b".bss"), None, None) => self.put("\t").out.extend_from_slice(name),
            _ => self.section_in_full(section),
        }
        self.end();
        self.section = Some(section.clone());
    }

    fn align(&mut self, log2: u8) {
        if log2 > 0 {
            self.start(".p2align").number(log2).end();
        }
    }

    fn label(&mut self, symbol: Sym) {
        self.symbol(symbol).put(":").end();
    }

    fn mark(&mut self, symbol: Sym, mark: Mark) {
        let directive = match mark {
            Mark::Global => Some(".globl"),
            Mark::Weak => Some(".weak"),
            Mark::Local => Some(".local"),
            Mark::Type(_) => Some(".type"),
            Mark::Visibility(wanted) => VISIBILITY_DIRECTIVES.iter().find(|row| row.1 == wanted).map(|row| row.0),
            Mark::VersionOf(original) => return self.start(".symver").symbol(original).put(", ").symbol(symbol).end(),
            Mark::Flag => self.unit.conventions.symbol_flag.map(|(directive, _)| directive),
        };
        let Some(directive) = directive else { return };
        self.start(directive).symbol(symbol);
        if let Some((name, _)) = SYMBOL_TYPE_NAMES.iter().find(|(_, kind)| mark == Mark::Type(*kind)) {
            self.type_name(name);
        }
        self.end();
    }

    fn size(&mut self, symbol: Sym, size: Value) {
        self.start(".size").symbol(symbol).put(", ").expression(size).end();
    }

    fn alias(&mut self, symbol: Sym, value: Value) {
        self.start(".set").symbol(symbol).put(", ").expression(value).end();
    }

    fn common(&mut self, symbol: Sym, size: u64, align_log2: u8) {
        self.start(".comm").symbol(symbol).put(",").number(size).put(",").number(1u64 << align_log2).end();
    }

    fn bytes(&mut self, bytes: &[u8]) {
        let (directive, text) = match bytes {
            [] => return,
            &[byte] => return self.integer(byte.into(), 1),
            [text @ .., 0] => (".asciz", text),
            text => (".ascii", text),
        };
        write_string(&mut self.start(directive).out, text);
        self.end();
    }

    fn zeroes(&mut self, count: u64) {
        if count > 0 {
            self.start(".zero").number(count).end();
        }
    }

    fn integer(&mut self, value: u64, bytes: u8) {
        match bytes {
            8 => self.data(8).number(value as i64).end(),
            _ => self.data(bytes).number(value & ((1 << (bytes * 8)) - 1)).end(),
        }
    }

    fn value(&mut self, value: Value, bytes: u8) {
        self.data(bytes).expression(value).end();
    }

    fn uleb(&mut self, value: Value) {
        self.start(".uleb128").expression(value).end();
    }

    fn instruction(&mut self, opcode: Opcode, predicate: u8, operands: &[Operand], reference: Option<Value>) {
        let mut line = std::mem::take(&mut self.line);
        line.push('\t');
        // A name need not be UTF-8, so it goes around the table's string.
        self.unit.conventions.table.print(opcode, predicate, operands, &mut line, &mut |operand, before| {
            self.put(before);
            before.clear();
            match (operand, reference) {
                (Operand::Block(_) | Operand::Symbol { .. }, Some(value)) => _ = self.expression(value),
                _ => {
                    let name = self.unit.conventions.table.name(opcode);
                    self.fail(Error::Internal(format!("{name} cannot take {operand:?}")));
                }
            }
        });
        self.put(&line).end();
        line.clear();
        self.line = line;
    }

    fn encoded(&mut self, bits: u32, size: u8) {
        let width = match (self.unit.conventions.table.halfwords, size) {
            (false, _) => "",
            (true, 2) => ".n",
            (true, _) => ".w",
        };
        self.directive(format_args!(".inst{width}\t{bits:#x}"));
    }

    fn cfi(&mut self, cfi: Cfi) {
        self.put("\t.cfi_");
        match cfi {
            Cfi::Start => self.put("startproc"),
            Cfi::End => self.put("endproc"),
            Cfi::Personality(encoding, symbol) => self.put("personality ").number(encoding).put(", ").symbol(symbol),
            Cfi::Handlers(encoding, symbol) => self.put("lsda ").number(encoding).put(", ").symbol(symbol),
            Cfi::KeyB => self.put("b_key_frame"),
            Cfi::SignalFrame => self.put("signal_frame"),
            Cfi::Address(register, offset) => self.put("def_cfa ").register(register).put(", ").number(offset),
            Cfi::AddressOffset(offset) => self.put("def_cfa_offset ").number(offset),
            Cfi::AddressRegister(register) => self.put("def_cfa_register ").register(register),
            Cfi::Saved(register, offset) => self.put("offset ").register(register).put(", ").number(offset),
            Cfi::Moved(register, to) => self.put("register ").register(register).put(", ").register(to),
            Cfi::Restored(register) => self.put("restore ").register(register),
            Cfi::Undefined(register) => self.put("undefined ").register(register),
            Cfi::Same(register) => self.put("same_value ").register(register),
            Cfi::Remember => self.put("remember_state"),
            Cfi::Recall => self.put("restore_state"),
            Cfi::ToggleSigned => self.put("negate_ra_state"),
            Cfi::Escape(bytes) => {
                let listed: Vec<String> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
                self.put("escape ").put(&listed.join(", "))
            }
        }
        .end();
    }

    fn depend_on(&mut self, symbol: Sym) {
        self.start(".reloc").put("., BFD_RELOC_NONE, ").symbol(symbol).end();
    }

    fn offset(&self) -> Option<u64> {
        None
    }

    fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }
}
