//! Attributes: in place for parameters and results, and as numbered groups for functions.

use sieve_ir::*;

use super::Printer;
use crate::spelling::{ALLOC_KINDS, CAPTURES, FLOAT_CLASSES, split};

impl Printer<'_> {
    /// Each with a space after it.
    pub fn attrs(&mut self, attrs: Attrs) -> &mut Self {
        self.attr_set(attrs, false)
    }

    /// ` #n`, or nothing for the empty set.
    pub fn attr_group(&mut self, attrs: Attrs) -> &mut Self {
        if attrs == Attrs::NONE {
            return self;
        }
        let number = self.groups.number(attrs);
        self.put(" #").number(number)
    }

    pub fn attr_groups(&mut self) {
        self.put_if(!self.groups.items.is_empty(), "\n");
        for (number, attrs) in std::mem::take(&mut self.groups.items).into_iter().enumerate() {
            self.put("attributes #").number(number).put(" = { ").attr_set(attrs, true).put("}\n");
        }
    }

    fn attr_set(&mut self, attrs: Attrs, in_group: bool) -> &mut Self {
        if attrs != Attrs::NONE {
            let set = &self.module[attrs];
            set.flags.keywords().for_each(|keyword| _ = self.word(keyword));
            set.valued().iter().for_each(|attr| _ = self.attr(attr, in_group).put(" "));
        }
        self
    }

    fn attr(&mut self, attr: &Attr, in_group: bool) -> &mut Self {
        match attr {
            Attr::Type(kind, ty) => self.put(kind.name()).put("(").ty(*ty).put(")"),
            Attr::Align(align) => self.put(if in_group { "align=" } else { "align " }).number(align.bytes()),
            Attr::AlignStack(align) if in_group => self.put("alignstack=").number(align.bytes()),
            Attr::AlignStack(align) => self.put("alignstack(").number(align.bytes()).put(")"),
            Attr::AllocKind(kinds) => {
                self.put("allockind(\"").put(split(ALLOC_KINDS, (*kinds).into()).0.join(",")).put("\")")
            }
            Attr::AllocSize(size, count) => {
                self.put("allocsize(").list([size].into_iter().chain(count), |p, &n| p.number(n)).put(")")
            }
            Attr::Captures(captures) => self.captures(captures >> 4, captures & 15),
            Attr::Dereferenceable(bytes) => self.put("dereferenceable(").number(*bytes).put(")"),
            Attr::DereferenceableOrNull(bytes) => self.put("dereferenceable_or_null(").number(*bytes).put(")"),
            Attr::Memory(effects) => self.memory(*effects),
            Attr::NoFpClass(classes) => {
                self.put("nofpclass(").put(split(FLOAT_CLASSES, (*classes).into()).0.join(" ")).put(")")
            }
            Attr::UnwindTable(kind) => self.put("uwtable").put_if(*kind == UnwindTable::Sync, "(sync)"),
            Attr::VscaleRange(min, max) => {
                self.put("vscale_range(").number(*min).put(",").number(max.unwrap_or(0)).put(")")
            }
            Attr::Range(start, end) => self.put(format!("range(i{} {start}, {end})", start.bits())),
            Attr::Initializes(ranges) => self
                .put("initializes(")
                .list(ranges, |p, &(start, end)| p.put("(").number(start).put(", ").number(end).put(")"))
                .put(")"),
            Attr::String(key, value) if value.is_empty() => self.string(key),
            Attr::String(key, value) => self.string(key).put("=").string(value),
        }
    }

    fn captures(&mut self, elsewhere: u8, in_result: u8) -> &mut Self {
        let names = |bits: u8| {
            Some(split(CAPTURES, bits.into()).0.join(", ")).filter(|names| !names.is_empty()).unwrap_or("none".into())
        };
        let general = (elsewhere != 0 || in_result == 0).then(|| names(elsewhere));
        let special = (in_result != elsewhere).then(|| format!("ret: {}", names(in_result)));
        self.put("captures(").list(general.into_iter().chain(special), |printer, part| printer.put(part)).put(")")
    }

    fn memory(&mut self, effects: MemoryEffects) -> &mut Self {
        let other = effects.get(MemoryKind::Other);
        let general = (other != ModRef::None || effects == MemoryEffects::NONE).then_some(MemoryKind::Other);
        let special = MemoryKind::ALL.iter().copied().filter(|&kind| effects.get(kind) != other);
        self.put("memory(").list(general.into_iter().chain(special), |printer, kind| {
            printer.put(kind.name()).put_if(kind != MemoryKind::Other, ": ").put(effects.get(kind).name())
        });
        self.put(")")
    }
}
