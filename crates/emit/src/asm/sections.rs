//! The directives that choose a section.

use object::elf;

use super::statements::{arguments, unquoted};
use super::{Assembler, Fault};
use crate::section::{FLAG_LETTERS, TYPE_NAMES};
use crate::{Group, Section};

pub struct Sections {
    /// The first is the one in which the assembly began.
    known: Vec<Section>,
    by_name: hashbrown::HashMap<Vec<u8>, Vec<usize>>,
    pub current: usize,
    previous: usize,
    pushed: Vec<(usize, usize)>,
}

impl Sections {
    pub fn new(first: Section) -> Sections {
        let mut sections =
            Sections { known: Vec::new(), by_name: Default::default(), current: 0, previous: 0, pushed: Vec::new() };
        sections.index_of(first);
        sections
    }

    pub fn is_in_code(&self) -> bool {
        self.known[self.current].is_code()
    }

    fn index_of(&mut self, section: Section) -> usize {
        let namesakes = self.by_name.entry(section.name.to_vec()).or_default();
        namesakes.iter().copied().find(|&index| self.known[index].identity() == section.identity()).unwrap_or_else(
            || {
                namesakes.push(self.known.len());
                self.known.push(section);
                self.known.len() - 1
            },
        )
    }
}

/// The name in `@progbits`, `%function` and their like.
pub fn type_name(text: &str) -> String {
    unquoted(text.trim_start_matches(['@', '%', '#']))
}

impl Assembler<'_> {
    pub(super) fn switch_to(&mut self, index: usize) {
        let sections = &mut self.state.sections;
        if sections.current != index {
            self.sink.section(&sections.known[index]);
        }
        sections.previous = std::mem::replace(&mut sections.current, index);
    }

    /// Returns false if `name` is another directive.
    pub(super) fn section_directive(&mut self, name: &str, text: &str) -> Result<bool, Fault> {
        let Sections { current, previous, .. } = self.state.sections;
        let section = match name {
            ".text" | ".data" | ".bss" if matches!(text, "" | "0") => Section::called(name.as_bytes().to_vec()),
            ".text" | ".data" | ".bss" | ".subsection" => return Err("subsections are not supported".into()),
            ".section" => self.section(text)?,
            ".pushsection" => {
                self.state.sections.pushed.push((current, previous));
                self.section(text)?
            }
            ".previous" => {
                self.switch_to(previous);
                return Ok(true);
            }
            ".popsection" => {
                let (current, previous) = self.state.sections.pushed.pop().ok_or("no .pushsection comes before")?;
                self.switch_to(current);
                self.state.sections.previous = previous;
                return Ok(true);
            }
            _ => return Ok(false),
        };
        let index = self.state.sections.index_of(section);
        self.switch_to(index);
        Ok(true)
    }

    fn section(&mut self, text: &str) -> Result<Section, Fault> {
        let mut rest = arguments(text).into_iter().peekable();
        let mut section = Section::called(unquoted(rest.next().ok_or("expected the name of a section")?).into_bytes());
        let letters = rest.next().unwrap_or("\"\"");
        for letter in super::statements::string(letters)? {
            match FLAG_LETTERS.iter().find(|(own, _)| *own == letter) {
                Some(&(_, flag)) => section.flags |= flag,
                None if letter == b'?' => {
                    section.group.clone_from(&self.state.sections.known[self.state.sections.current].group)
                }
                None => return Err(format!("unknown section flag '{}'", letter.escape_ascii())),
            }
        }
        if let Some(kind) = rest.next().map(type_name) {
            section.kind = match TYPE_NAMES.iter().find(|(name, _)| *name == kind) {
                Some(&(_, kind)) => kind,
                None => {
                    elf::SectionType(self.constant(&kind).map_err(|_| format!("unknown section type '{kind}'"))? as u32)
                }
            };
        }
        if section.has(elf::SHF_MERGE) {
            section.entry_size = self.constant(rest.next().ok_or("expected the size of an entry")?)? as u32;
        }
        if section.has(elf::SHF_LINK_ORDER) {
            section.linked_to = Some(self.symbol(rest.next().ok_or("expected a symbol to link the section to")?));
        }
        if section.has(elf::SHF_GROUP) {
            let signature = unquoted(rest.next().ok_or("expected the name of a group")?).into_bytes().into();
            section.group = Some(Group { signature, is_comdat: rest.next_if_eq(&"comdat").is_some() });
        }
        if rest.next_if_eq(&"unique").is_some() {
            section.unique = Some(self.constant(rest.next().ok_or("expected a unique id")?)? as u32);
        }
        rest.next().map_or(Ok(section), |extra| Err(format!("unexpected '{extra}'")))
    }
}
