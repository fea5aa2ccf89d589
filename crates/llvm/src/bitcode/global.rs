//! The module's own records: its target, its comdats and its globals.

use std::ops::Range;

use sieve_ir::*;

use super::attrs::AttrList;
use super::constants::{Constants, Item, Scope, Slot};
use super::stream::{BlockInfo, Entry, Extent, Reader, Record, malformed, pick, pick_optional};
use super::{Tables, block};
use crate::assemble::{finish_global, pointer_type, unsupported};
use crate::bail;

mod code {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const ASM: u32 = 4;
    pub const SECTION: u32 = 5;
    pub const VARIABLE: u32 = 7;
    pub const FUNCTION: u32 = 8;
    pub const COLLECTOR: u32 = 11;
    pub const COMDAT: u32 = 12;
    pub const ALIAS: u32 = 14;
    pub const SOURCE_FILENAME: u32 = 16;
    pub const IFUNC: u32 = 18;
}

/// A global's record, kept until the types and constants that it names have been read.
struct Symbol<'a> {
    code: u32,
    name: &'a [u8],
    operands: Range<usize>,
    offset: usize,
}

/// The result of one pass over the module's block.
#[derive(Default)]
pub struct Outline<'a> {
    blocks: Vec<Extent>,
    bodies: Vec<Extent>,
    symbols: Vec<Symbol<'a>>,
    operands: Vec<u64>,
    sections: Vec<Name>,
    collectors: Vec<Name>,
    comdats: Vec<Comdat>,
}

impl<'a> Outline<'a> {
    pub fn read(bytes: &[u8], extent: Extent, strings: &'a [u8], module: &mut Module) -> Result<Self> {
        let (mut outline, info, mut operands) = (Self::default(), BlockInfo::default(), Vec::new());
        let mut reader = Reader::new(bytes, extent, &info);
        loop {
            match reader.next(&mut operands)? {
                Entry::End => return Ok(outline),
                Entry::Block(inner) if inner.id == block::FUNCTION => outline.bodies.push(inner),
                Entry::Block(inner) => outline.blocks.push(inner),
                Entry::Record(code) => {
                    let offset = reader.offset();
                    outline
                        .record(code, Record(&operands), offset, strings, module)
                        .map_err(|error| error.at(offset))?;
                }
            }
        }
    }

    fn record(
        &mut self,
        code: u32,
        mut record: Record,
        offset: usize,
        strings: &'a [u8],
        module: &mut Module,
    ) -> Result<()> {
        let name = |record: &mut Record| {
            let [start, length] = record.padded().map(|number| number as usize);
            strings
                .get(start..)
                .and_then(|rest| rest.get(..length))
                .ok_or_else(|| malformed("a name is outside the string table"))
        };
        match code {
            code::VERSION if record.next()? != 2 => bail!("unknown bitcode version; Sieve reads that of LLVM 15 to 22"),
            code::TRIPLE => module.triple = String::from_utf8_lossy(&record.bytes()).into(),
            code::DATA_LAYOUT => module.layout = DataLayout::parse(&String::from_utf8_lossy(&record.bytes()))?,
            code::ASM => module.asm = record.bytes(),
            code::SOURCE_FILENAME => module.source_filename = record.bytes(),
            code::SECTION => self.sections.push(module.names.intern(record.bytes())),
            code::COLLECTOR => self.collectors.push(module.names.intern(record.bytes())),
            code::COMDAT => {
                let name = name(&mut record)?.into();
                let kind = *pick(ComdatKind::ALL, record.next()?.wrapping_sub(1), "comdat kind")?;
                self.comdats.push(module.comdats.push(ComdatData { name, kind }));
            }
            code::VARIABLE | code::FUNCTION | code::ALIAS | code::IFUNC => {
                let (name, start) = (name(&mut record)?, self.operands.len());
                self.operands.extend_from_slice(record.0);
                self.symbols.push(Symbol { code, name, operands: start..self.operands.len(), offset });
            }
            _ => {}
        }
        Ok(())
    }

    /// The block with this id, of which a module has at most one.
    pub fn only_block(&self, id: u64) -> Result<Option<Extent>> {
        let mut found = self.blocks.iter().filter(|extent| extent.id == id);
        match (found.next(), found.next()) {
            (_, Some(second)) => Err(malformed("a block appears twice").at(second.start / 8)),
            (first, None) => Ok(first.copied()),
        }
    }

    /// Reads the globals and the constants, which refer to each other.
    pub fn read_globals(&mut self, bytes: &[u8], tables: &mut Tables, module: &mut Module) -> Result<()> {
        let mut pool = ConstPool::default();
        let mut bodies = std::mem::take(&mut self.bodies).into_iter();
        let mut uses = Vec::with_capacity(self.symbols.len());
        for symbol in &self.symbols {
            let mut declare = || {
                let (mut data, constants) = self.global(symbol, tables, module)?;
                let mut body = None;
                if let Some(Function { body: FunctionBody::Unread { bytes }, .. }) = data.as_function_mut() {
                    let extent = *body.insert(bodies.next().ok_or_else(|| malformed("a function's body is missing"))?);
                    *bytes = extent.bits() / 8;
                }
                let pointer = pointer_type(data.address_space.into())?;
                finish_global(module, &mut data);
                let global = module.add_global(data)?;
                tables.bodies[global] = body.unwrap_or_default();
                // An intrinsic has an id but no address.
                let is_intrinsic = module[global].as_function().is_some_and(|function| function.intrinsic.is_some());
                let address = if is_intrinsic { Constant::Poison } else { Constant::Global(global) };
                tables.values.push(Slot::leaf(pool.add(pointer, address)));
                Ok((global, constants))
            };
            uses.push(declare().map_err(|error: Error| error.at(symbol.offset))?);
        }
        if let Some(extent) = self.only_block(block::CONSTANTS)? {
            let (mut constants, outer) = (Constants::default(), &tables.values);
            let first = outer.len() as u64;
            let mut scope =
                Scope { module, types: &tables.types, outer, is_module_block: true, first, pool: &mut pool };
            constants.read(Reader::new(bytes, extent, &tables.info), &mut scope)?;
            for item in constants.items {
                let Item::Done(slot) = item else { return Err(malformed("inline assembly outside a function")) };
                tables.values.push(slot);
            }
        }
        for (global, ids) in uses {
            let data = &mut module[global];
            let constant =
                |id| pick_optional(&tables.values, id, "constant").map(|slot| slot.map(|slot| slot.constant));
            let [first, second, third] = ids.map(|id| constant(id).map_err(|error| error.at(data.offset)));
            match &mut data.kind {
                GlobalKind::Variable(variable) => variable.init = first?,
                GlobalKind::Function(function) => {
                    (function.prologue, function.prefix, function.personality) = (first?, second?, third?)
                }
                GlobalKind::Alias(target) | GlobalKind::Ifunc(target) => {
                    *target = first?.ok_or_else(|| malformed("an alias has no target"))?;
                }
            }
        }
        tables.taken_blocks.add_pool(&pool);
        module.consts = pool;
        Ok(())
    }

    /// A global without its constants, and their ids counted from 1.
    fn global(&self, symbol: &Symbol, tables: &Tables, module: &Module) -> Result<(GlobalData, [u64; 3])> {
        let mut record = Record(&self.operands[symbol.operands.clone()]);
        let value_type = record.pick(&tables.types, "type")?;
        let mut data = GlobalData::new(symbol.name, value_type, GlobalKind::Variable(Variable::default()));
        data.offset = symbol.offset;
        let attr_list =
            |id| pick_optional(&tables.attr_lists, id, "attribute list").map(|list| list.unwrap_or(AttrList::EMPTY));
        let (common, constants) = match symbol.code {
            code::VARIABLE => {
                let [flags, init, linkage, align, section, visibility, tls, unnamed, external, _dll] = record.padded();
                let [comdat, attrs, dso_local, _, partition, sanitizers, code_model] = record.padded();
                let code_model =
                    pick_optional(&["tiny", "small", "kernel", "medium", "large"], code_model, "code model")?;
                data.attrs = attr_list(attrs)?.function;
                data.kind = GlobalKind::Variable(Variable {
                    init: None,
                    is_constant: flags & 1 != 0,
                    externally_initialized: external != 0,
                    sanitizers: sanitizers as u8,
                    code_model: code_model.map(|model| module.names.intern(model)),
                });
                let address_space = flags >> 2;
                (
                    Common {
                        linkage,
                        visibility,
                        dso_local,
                        unnamed,
                        tls,
                        align,
                        section,
                        comdat,
                        address_space,
                        partition,
                    },
                    [init, 0, 0],
                )
            }
            code::FUNCTION => {
                let [conv, is_declaration, linkage, attrs, align, section, visibility, collector, unnamed] =
                    record.padded();
                let [prologue, _dll, comdat, prefix, personality, dso_local, address_space, _, partition] =
                    record.padded();
                let signature =
                    module.types.as_function(value_type).ok_or_else(|| malformed("a function has no function type"))?;
                let (attrs, mut param_attrs) = (attr_list(attrs)?, vec![Attrs::NONE; signature.params.len()]);
                attrs.fill(&mut param_attrs);
                data.attrs = attrs.function;
                data.kind = GlobalKind::Function(Function {
                    signature: signature.clone(),
                    conv: CallConv(conv as u16),
                    result_attrs: attrs.result,
                    param_attrs: param_attrs.into(),
                    gc: pick_optional(&self.collectors, collector, "garbage collector")?.copied(),
                    body: if is_declaration != 0 {
                        FunctionBody::Declaration
                    } else {
                        FunctionBody::Unread { bytes: 0 }
                    },
                    ..Function::default()
                });
                let common = Common {
                    linkage,
                    visibility,
                    dso_local,
                    unnamed,
                    tls: 0,
                    align,
                    section,
                    comdat,
                    address_space,
                    partition,
                };
                (common, [prologue, prefix, personality])
            }
            code => {
                let [address_space, target, linkage, visibility] = record.padded();
                let [_dll, tls, unnamed] = if code == code::ALIAS { record.padded() } else { [0; 3] };
                let [dso_local, _, partition] = record.padded();
                let unresolved = Const::from_u32(0);
                data.kind =
                    if code == code::ALIAS { GlobalKind::Alias(unresolved) } else { GlobalKind::Ifunc(unresolved) };
                let common = Common {
                    linkage,
                    visibility,
                    dso_local,
                    unnamed,
                    tls,
                    align: 0,
                    section: 0,
                    comdat: 0,
                    address_space,
                    partition,
                };
                (common, [target.wrapping_add(1), 0, 0])
            }
        };
        self.apply(&common, &mut data).map(|()| (data, constants))
    }

    fn apply(&self, common: &Common, data: &mut GlobalData) -> Result<()> {
        if common.partition != 0 {
            return Err(unsupported("'partition'"));
        }
        data.linkage = linkage(common.linkage)?;
        data.visibility = *pick(Visibility::ALL, common.visibility, "visibility")?;
        data.dso_local = common.dso_local != 0;
        data.unnamed_addr = *pick(UnnamedAddr::ALL, common.unnamed, "kind of unnamed_addr")?;
        data.tls = pick_optional(TlsModel::ALL, common.tls, "TLS model")?.copied();
        data.align = decode_align(common.align)?;
        data.section = pick_optional(&self.sections, common.section, "section")?.copied();
        data.comdat = pick_optional(&self.comdats, common.comdat, "comdat")?.copied();
        data.address_space = common.address_space.try_into().unwrap_or(u32::MAX);
        Ok(())
    }
}

/// The operands that every kind of global has, though each in an order of its own.
struct Common {
    linkage: u64,
    visibility: u64,
    dso_local: u64,
    unnamed: u64,
    tls: u64,
    align: u64,
    section: u64,
    comdat: u64,
    address_space: u64,
    /// The length of the partition's name.
    partition: u64,
}

fn linkage(number: u64) -> Result<Linkage> {
    Ok(match number {
        0 => Linkage::External,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        16 => Linkage::Weak,
        17 => Linkage::WeakOdr,
        18 => Linkage::LinkOnce,
        19 => Linkage::LinkOnceOdr,
        _ => return Err(malformed("unknown linkage")),
    })
}

/// One more than the logarithm, or 0 for none.
#[inline]
pub fn decode_align(encoded: u64) -> Result<Option<Align>> {
    match encoded.checked_sub(1) {
        Some(log2) if log2 > Align::MAX.log2().into() => Err(malformed("an alignment is too large")),
        log2 => Ok(log2.map(|log2| Align::from_log2(log2 as u32))),
    }
}
