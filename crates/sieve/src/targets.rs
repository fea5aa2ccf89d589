//! The targets that are built in, and the choice of a subtarget for each function.

use hashbrown::HashMap;
use sieve_emit::Format;
use sieve_ir::{AttrSet, Attrs, DataLayout, Module};
use sieve_isa::{Features, Table};
use sieve_machine::{Architecture, Request, Subtarget};
use sieve_select::Select;

use crate::{Error, ErrorKind, Options};

/// All that the pipeline needs of a subtarget.
pub(crate) trait Backend: Select + Format {}

impl<T: Select + Format> Backend for T {}

struct Target {
    default_triple: &'static str,
    /// What `-march` may say to leave this target's triple as it is.
    family_names: &'static [&'static str],
    table: &'static Table,
    architecture: fn(&str) -> Option<Architecture>,
    ignores_feature: fn(&str) -> bool,
    new: fn(&Request) -> Result<Box<dyn Backend>, String>,
}

const fn target<T: Subtarget + Backend + 'static>(
    default_triple: &'static str,
    family_names: &'static [&'static str],
) -> Target {
    Target {
        default_triple,
        family_names,
        table: T::TABLE,
        architecture: T::architecture,
        ignores_feature: T::ignores_feature,
        new: |request| Ok(Box::new(T::new(request)?)),
    }
}

const TARGETS: &[Target] = &[
    #[cfg(feature = "aarch64")]
    target::<sieve_aarch64::AArch64>("aarch64-unknown-linux-gnu", &["aarch64", "arm64"]),
    #[cfg(feature = "arm")]
    target::<sieve_arm::Arm>("thumbv8.1m.main-unknown-none-eabi", &["thumb", "arm"]),
];

/// Parts of a triple that mean another object format or another size of pointer.
const FOREIGN_SYSTEMS: [&str; 9] = ["apple", "darwin", "macos", "ios", "windows", "win32", "uefi", "macho", "ilp32"];
/// The bits of a scalable vector when `vscale` is 1.
const GRANULE_BITS: u32 = 128;

/// The target of a module.
pub(crate) struct Choice {
    pub triple: String,
    target: &'static Target,
    architecture: Architecture,
}

fn split_triple(triple: &str) -> (&str, &str) {
    triple.split_at(triple.find('-').unwrap_or(triple.len()))
}

/// The names of the processors of the target that `options` choose.
pub fn cpus(options: &Options) -> Result<Vec<&'static str>, Error> {
    Ok(Choice::new("", options)?.target.table.cpu_names().collect())
}

/// The names of the features of the target that `options` choose.
pub fn features(options: &Options) -> Result<Vec<&'static str>, Error> {
    Ok(Choice::new("", options)?.target.table.feature_names(Features(u128::MAX)).collect())
}

fn unknown(kind: ErrorKind, what: &str, name: &str, known: impl Iterator<Item = &'static str>) -> Error {
    let nearest = known.map(|known| (strsim::damerau_levenshtein(name, known), known)).min();
    let hint = nearest.filter(|(distance, _)| *distance <= name.len().div_ceil(3));
    let hint = hint.map(|(_, nearest)| format!("; did you mean '{nearest}'?")).unwrap_or_default();
    Error::new(kind, format!("unknown {what} '{}'{hint}", name.escape_debug()))
}

impl Choice {
    pub fn new(module_triple: &str, options: &Options) -> Result<Choice, Error> {
        let owner = |triple: &str| {
            TARGETS.iter().find_map(|target| Some((target, (target.architecture)(split_triple(triple).0)?)))
        };
        let named = options.triple.as_deref().or(Some(module_triple)).filter(|triple| !triple.is_empty());
        let mut triple = named.or(TARGETS.first().map(|target| target.default_triple)).unwrap_or_default().to_owned();
        if let Some(name) = options.architecture.as_deref() {
            triple = match TARGETS.iter().find(|target| target.family_names.contains(&name)) {
                Some(target) if (target.architecture)(split_triple(&triple).0).is_some() => triple,
                Some(target) => target.default_triple.into(),
                None => format!("{name}{}", split_triple(&triple).1),
            };
        }
        let is_elf = !FOREIGN_SYSTEMS.iter().any(|system| triple.contains(system));
        let Some((target, architecture)) = owner(&triple).filter(|_| is_elf) else {
            let known: Vec<&str> = TARGETS.iter().map(|target| target.default_triple).collect();
            let message = format!(
                "the target '{}'; Sieve writes ELF for triples such as {}",
                triple.escape_debug(),
                known.join(" and ")
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        Ok(Choice { triple, target, architecture })
    }

    pub fn data_layout(&self) -> DataLayout {
        DataLayout::parse(self.architecture.data_layout).expect("a target's own data layout is valid")
    }

    fn switch_features(&self, mut features: Features, list: &str, kind: ErrorKind) -> Result<Features, Error> {
        let table = self.target.table;
        for item in list.split(',').map(str::trim).filter(|item| !item.is_empty()) {
            let (name, is_on) = (item.trim_start_matches(['+', '-']), !item.starts_with('-'));
            // A front end names many features that Sieve has no use for, but a person may have mistyped one.
            let is_slip = |known: &str| {
                name.len() > 3 && !name.starts_with(known) && strsim::damerau_levenshtein(name, known) == 1
            };
            let is_mistyped = || kind == ErrorKind::Options && table.feature_names(Features(u128::MAX)).any(is_slip);
            let is_harmless = || (!is_on || (self.target.ignores_feature)(name)) && !is_mistyped();
            features = match table.switch_feature(features, name, is_on) {
                Some(changed) => changed,
                None if is_harmless() => features,
                None => return Err(unknown(kind, "feature", name, table.feature_names(Features(u128::MAX)))),
            };
        }
        Ok(features)
    }

    fn make(&self, key: Key, options: &Options, shared: &sieve_machine::Options) -> Result<Box<dyn Backend>, Error> {
        let table = self.target.table;
        let known = |name: &str, kind| {
            table.cpu_features(name).ok_or_else(|| unknown(kind, "processor", name, table.cpu_names()))
        };
        let default_cpu = options.cpu.as_deref().filter(|cpu| !cpu.is_empty()).unwrap_or(self.architecture.cpu);
        let default_features = known(default_cpu, ErrorKind::Options)?;
        let (cpu, features) = match key.cpu.map(|cpu| (cpu, known(cpu, ErrorKind::Unsupported))) {
            Some((cpu, Ok(features))) => (cpu, features),
            // A front end lists the features of the processor that it names, so only tuning is lost.
            Some((_, Err(error))) if key.features.is_empty() => return Err(error),
            _ => (default_cpu, default_features),
        };
        let features =
            self.switch_features(features | self.architecture.features, key.features, ErrorKind::Unsupported)?;
        let features = self.switch_features(features, &options.features, ErrorKind::Options)?;
        let granules = |bits: Option<u32>| bits.map(|bits| bits / GRANULE_BITS).filter(|&granules| granules > 0);
        let vscale =
            key.vscale.unwrap_or((granules(options.vector_bits.0).unwrap_or(1), granules(options.vector_bits.1)));
        let (triple, architecture) = (&*self.triple, split_triple(&self.triple).0);
        let request =
            Request { triple, architecture, cpu, features, float_abi: options.float_abi, vscale, options: shared };
        (self.target.new)(&request).map_err(|what| Error::new(ErrorKind::Unsupported, what))
    }
}

/// The attributes that tell subtargets apart.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Key<'a> {
    cpu: Option<&'a str>,
    features: &'a str,
    vscale: Option<(u32, Option<u32>)>,
}

impl<'a> Key<'a> {
    fn of(attrs: &'a AttrSet) -> Key<'a> {
        let cpu = attrs.string("target-cpu").filter(|cpu| !cpu.is_empty());
        Key { cpu, features: attrs.string("target-features").unwrap_or_default(), vscale: attrs.vscale_range() }
    }
}

/// The subtargets of one module.
pub(crate) struct Subtargets<'a> {
    choice: &'a Choice,
    options: &'a Options,
    shared: &'a sieve_machine::Options,
    pub made: Vec<Box<dyn Backend>>,
    by_key: HashMap<Key<'a>, usize>,
    by_attrs: HashMap<Attrs, usize>,
}

impl<'a> Subtargets<'a> {
    pub fn new(choice: &'a Choice, options: &'a Options, shared: &'a sieve_machine::Options) -> Self {
        Subtargets { choice, options, shared, made: Vec::new(), by_key: HashMap::new(), by_attrs: HashMap::new() }
    }

    /// The index in `made` of the subtarget for a function with these attributes.
    pub fn index_for(&mut self, module: &'a Module, attrs: Attrs) -> Result<usize, Error> {
        if let Some(&index) = self.by_attrs.get(&attrs) {
            return Ok(index);
        }
        let key = Key::of(&module[attrs]);
        let index = *self.by_key.entry(key).or_insert(self.made.len());
        if index == self.made.len() {
            self.made.push(self.choice.make(key, self.options, self.shared)?);
        }
        self.by_attrs.insert(attrs, index);
        Ok(index)
    }
}
