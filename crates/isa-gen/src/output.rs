//! Writes a table as Rust, with its bulk in data files so that it compiles quickly.

use std::collections::HashMap;
use std::fmt::Write;
use std::hash::Hash;

use crate::Result;
use crate::declare::{Declarations, Kind, Range, Sign, Values};
use crate::encoding::Field;
use crate::row::{Profile, Rows, Spec};
use crate::words::constant;

/// `sieve_isa::Opcode::FIRST_ROW`, which the generated code checks.
const FIRST_ROW: usize = 16;

pub struct Generated {
    /// `table.rs`, and the files that it includes.
    pub files: Vec<(&'static str, Vec<u8>)>,
}

/// An array in which equal runs are stored once.
struct Runs<T> {
    items: Vec<T>,
    starts: HashMap<Vec<T>, usize>,
}

impl<T> Default for Runs<T> {
    fn default() -> Self {
        Runs { items: Vec::new(), starts: HashMap::new() }
    }
}

impl<T: Clone + Eq + Hash> Runs<T> {
    fn start(&mut self, run: &[T]) -> usize {
        if let Some(&start) = self.starts.get(run) {
            return start;
        }
        let start = self.items.len();
        self.starts.insert(run.to_vec(), start);
        self.items.extend_from_slice(run);
        start
    }

    fn span(&mut self, run: &[T]) -> usize {
        assert!(run.len() < 256, "a name or a list of names is too long");
        self.start(run) << 8 | run.len()
    }
}

#[derive(Default)]
struct Arrays {
    text: Runs<u8>,
    syntax: Runs<u8>,
    specs: Runs<Spec>,
    fields: Runs<Field>,
    shapes: Runs<(usize, usize)>,
    profiles: Runs<Profile>,
    names: Runs<(usize, i64)>,
    register_codes: Runs<[u8; 128]>,
}

pub fn write(known: &Declarations, built: &Rows) -> Result<Generated> {
    if known.features.len() > 128 || known.latencies.len() > 256 || built.rows.len() + FIRST_ROW > 0xffff {
        return Err("too many features, latency classes or rows".into());
    }
    let mut arrays = Arrays::default();
    let rows = arrays.rows(built);
    let source = constants(known, built) + &arrays.table(known)?;
    let files = vec![
        ("table.rs", source.into_bytes()),
        ("rows.bin", rows),
        ("mnemonics.bin", by_mnemonic(built)),
        ("text.txt", arrays.text.items),
        ("syntax.bin", arrays.syntax.items),
    ];
    Ok(Generated { files })
}

fn by_mnemonic(built: &Rows) -> Vec<u8> {
    let mut order: Vec<usize> = (0..built.rows.len()).filter(|&index| built.rows[index].parsed).collect();
    order.sort_by_key(|&index| built.rows[index].syntax.split(|byte| !byte.is_ascii_alphanumeric()).next());
    order.iter().flat_map(|index| ((index + FIRST_ROW) as u16).to_le_bytes()).collect()
}

fn constants(known: &Declarations, built: &Rows) -> String {
    let mut out = format!("const _: () = assert!(sieve_isa::Opcode::FIRST_ROW == {FIRST_ROW});\n");
    let mut module = |name: &str, items: &mut dyn Iterator<Item = (String, &str, String)>| {
        let _ = writeln!(out, "#[allow(dead_code, unused_imports, non_upper_case_globals)]\npub mod {name} {{");
        out += "use sieve_isa::{Family, Features, FixupKind, LatencyClass, Opcode};\n";
        for (name, kind, value) in items {
            let _ = writeln!(out, "pub const {name}: {kind} = {kind}({value});");
        }
        out += "}\n";
    };
    let opcodes = built.rows.iter().zip(FIRST_ROW..).map(|(row, code)| (row.name.clone(), "Opcode", code.to_string()));
    let families = built.families.iter().map(|(name, slots)| {
        (name.clone(), "Family", format!("{:?}", slots.map(|slot| slot.map_or(0, |row| row + FIRST_ROW))))
    });
    module("op", &mut opcodes.chain(families));
    let features = known.features.iter().zip(0..);
    module("feature", &mut features.map(|(it, bit)| (constant(&it.0), "Features", (1_u128 << bit).to_string())));
    let latencies = known.latencies.iter().enumerate();
    module("latency", &mut latencies.map(|(index, it)| (constant(&it.0), "LatencyClass", index.to_string())));
    module(
        "fixup",
        &mut known.fixups.iter().enumerate().map(|(index, it)| (it.clone(), "FixupKind", index.to_string())),
    );
    out
}

fn list<T>(items: impl IntoIterator<Item = T>, mut show: impl FnMut(T) -> String) -> String {
    items.into_iter().fold(String::from("&[\n"), |out, item| out + &show(item) + ",\n") + "]"
}

impl Arrays {
    fn rows(&mut self, built: &Rows) -> Vec<u8> {
        // The shared opcodes have rows of zeros, so the first of everything is empty.
        self.syntax.start(&[0]);
        self.shapes.start(&[(0, 0)]);
        self.profiles.start(&[Profile::default()]);
        let mut out = vec![0; FIRST_ROW * 16];
        for row in &built.rows {
            let shape = (self.specs.span(&row.operands), self.fields.span(&row.encoding.fields));
            let indices = self.shapes.start(&[shape]) | self.profiles.start(std::slice::from_ref(&row.profile)) << 16;
            let name = self.text.span(row.name.as_bytes());
            for word in [name, self.syntax.start(&row.syntax), row.encoding.bits as usize, indices] {
                out.extend((word as u32).to_le_bytes());
            }
        }
        out
    }

    fn span(&mut self, text: &str) -> String {
        format!("Span({})", self.text.span(text.as_bytes()))
    }

    fn names<'a>(&mut self, names: impl Iterator<Item = (&'a str, i64)>) -> usize {
        let names: Vec<_> = names.map(|(name, value)| (self.text.span(name.as_bytes()), value)).collect();
        self.names.span(&names)
    }

    fn kind(&mut self, kind: &Kind) -> String {
        let fixup = kind.style.fixup.map_or("None".into(), |fixup| format!("Some(FixupKind({fixup}))"));
        let style =
            format!("style: Style {{ default: {}, hex: {}, fixup: {fixup} }}", kind.style.default, kind.style.hex);
        match &kind.values {
            Values::Registers { registers, .. } => {
                let mut codes = [u8::MAX; 128];
                registers.iter().for_each(|register| codes[usize::from(register.unit)] = register.code);
                let names = self.names(registers.iter().map(|reg| (reg.name.as_str(), reg.unit.into())));
                format!("Kind::Register {{ codes: {}, names: Span({names}) }}", self.register_codes.start(&[codes]))
            }
            Values::Range(Range { min, max, step, bias, sign }) => {
                let sign = match sign {
                    Sign::Plain => "Plain".into(),
                    Sign::Negated => "Negated".into(),
                    Sign::UpBit(bit) => format!("UpBit({bit})"),
                };
                format!(
                    "Kind::Range {{ min: {min}, max: {max}, step: {step}, bias: {bias}, sign: Sign::{sign}, {style} }}"
                )
            }
            Values::Enum { names, numbers } => {
                let names = self.names(names.iter().map(|name| (name.0.as_str(), name.1)));
                format!("Kind::Enum {{ names: Span({names}), numbers: {numbers}, {style} }}")
            }
            Values::Custom(codec) => format!("Kind::Custom {{ codec: {codec}, {style} }}"),
        }
    }

    fn table(&mut self, known: &Declarations) -> Result<String> {
        let included = |name| format!("include_bytes!(concat!(env!(\"OUT_DIR\"), \"/{name}.bin\"))");
        let mut features = Vec::new();
        for (name, _) in &known.features {
            let implied = known.closure(std::slice::from_ref(name))?;
            features.push(format!("Feature {{ name: {}, implied: Features({implied}) }}", self.span(name)));
        }
        let mut cpus = Vec::new();
        for (name, features) in &known.cpus {
            cpus.push(format!("({}, Features({}))", self.span(name), known.closure(features)?));
        }
        let fields = [
            ("rows", included("rows") + ".as_chunks().0"),
            ("text", "include_str!(concat!(env!(\"OUT_DIR\"), \"/text.txt\"))".into()),
            ("syntax", included("syntax")),
            ("by_mnemonic", included("mnemonics") + ".as_chunks().0"),
            (
                "shapes",
                list(&self.shapes.items, |it| format!("Shape {{ operands: Span({}), fields: Span({}) }}", it.0, it.1)),
            ),
            ("profiles", list(&self.profiles.items, profile)),
            ("specs", list(&self.specs.items, |it| spec(known, it))),
            ("fields", list(&self.fields.items, field)),
            ("kinds", list(&known.kinds, |kind| self.kind(kind))),
            ("register_codes", list(&self.register_codes.items, |codes| format!("*b\"{}\"", codes.escape_ascii()))),
            ("names", list(&self.names.items, |(name, value)| format!("(Span({name}), {value})"))),
            ("codecs", list(&known.codecs, |codec| format!("codec::{codec}"))),
            ("features", list(features, |feature| feature)),
            ("cpus", list(cpus, |cpu| cpu)),
            ("latencies", list(&known.latencies, |latency| latency.1.to_string())),
            ("suffixes", list(&known.suffixes, |suffix| self.span(suffix))),
            ("aliases", list(&known.aliases, |alias| format!("({}, {})", self.span(&alias.0), self.span(&alias.1)))),
            ("halfwords", known.halfwords.to_string()),
        ];
        let fields: String = fields.iter().map(|(name, value)| format!("{name}: {value},\n")).collect();
        Ok(format!(
            "#[allow(clippy::all)]\npub static TABLE: sieve_isa::Table = {{ use sieve_isa::*; Table {{\n{fields}}} }};\n"
        ))
    }
}

fn profile(profile: &Profile) -> String {
    let Profile { features, traits, latency, size, has_twin } = profile;
    let traits: String = traits.iter().map(|name| format!(".union(Traits::{name})")).collect();
    format!(
        "Profile {{ features: Features({features}), traits: Traits::empty(){traits}, \
         latency: LatencyClass({latency}), size: {size}, has_twin: {has_twin} }}"
    )
}

fn spec(known: &Declarations, &Spec { kind, role, link, fixed }: &Spec) -> String {
    let register = match &known.kinds[kind].values {
        Values::Registers { class, .. } => format!("Some((Role::{role:?}, class::{class}))"),
        _ => "None".into(),
    };
    let fixed = fixed.map_or("None".into(), |unit| format!("Some(PhysReg({unit}))"));
    format!("OperandSpec {{ kind: {kind}, register: {register}, link: Link::{link:?}, fixed: {fixed} }}")
}

fn field(&Field { operand, second, negated, bias, from, width, to }: &Field) -> String {
    format!(
        "Field {{ operand: {operand}, second: {second:?}, negated: {negated}, bias: {bias}, \
         from: {from}, width: {width}, to: {to} }}"
    )
}
