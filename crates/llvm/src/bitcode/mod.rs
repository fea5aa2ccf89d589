//! The reader of bitcode from LLVM 15 to 22. It gives the same IR as the text of the same module does.
//!
//! Every block states its length, so opening a module reads only its tables ([`Tables`]) and notes where each body is.
//! The module's metadata has an index, through which a node is read when it is asked for.
//!
//! An error's offset is the byte at which the faulty record starts.

mod attrs;
mod body;
mod call;
mod constants;
mod global;
mod inst;
mod metadata;
mod nodes;
mod stream;
mod types;

use std::ops::Range;
use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use hashbrown::HashMap;
use sieve_ir::*;
use stream::{BlockInfo, Entry, Extent, Reader, Record, malformed};

use crate::assemble::{InputId, TakenBlocks};
use crate::{Input, ReadOptions, bail};

/// The ids of blocks.
mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTR_LISTS: u64 = 9;
    pub const ATTR_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const ATTACHMENT_KINDS: u64 = 22;
    pub const STRINGS: u64 = 23;
}

/// What the numbers in a module's records mean.
#[derive(Default)]
struct Tables {
    input: InputId,
    keep_names: bool,
    info: BlockInfo,
    types: Vec<Type>,
    attr_lists: Vec<attrs::AttrList>,
    /// The globals and then the constants, all in the module's pool.
    values: Vec<constants::Slot>,
    bundle_tags: Vec<Name>,
    attachment_kinds: HashMap<u64, AttachmentKind>,
    metadata: metadata::ModuleMetadata,
    bodies: SecondaryMap<Global, Extent>,
    taken_blocks: TakenBlocks,
}

struct Bitcode {
    input: Input,
    tables: Tables,
}

/// All that reading a body or a node needs.
#[derive(Clone, Copy)]
struct Context<'a> {
    bytes: &'a [u8],
    tables: &'a Tables,
    module: &'a Module,
}

impl<'a> Context<'a> {
    fn reader(self, extent: Extent) -> Reader<'a> {
        Reader::new(self.bytes, extent, &self.tables.info)
    }
}

impl Bitcode {
    fn context<'a>(&'a self, module: &'a Module) -> Context<'a> {
        Context { bytes: (*self.input).as_ref(), tables: &self.tables, module }
    }
}

impl Source for Bitcode {
    fn read_body(&self, module: &Module, function: Global, body: &mut Body) -> Result<()> {
        body.with_scratch(|body, scratch| body::read(self.context(module), function, body, scratch))
    }

    fn read_node(&self, module: &Module, node: Md) -> Result<MdNode> {
        self.context(module).module_node(node)
    }

    fn text(&self) -> Option<&[u8]> {
        None
    }
}

pub fn open(input: Input, options: &ReadOptions) -> Result<Module> {
    let bytes = (*input).as_ref();
    let (extent, strings) = find_module(bytes)?;
    let mut module = Module::default();
    let mut tables = Tables { input: InputId::unique(), keep_names: options.keep_names, ..Tables::default() };
    let mut outline = global::Outline::read(bytes, extent, &bytes[strings], &mut module)?;
    options.choose_layout(&mut module);

    let only = |id| outline.only_block(id);
    if let Some(extent) = only(block::INFO)? {
        tables.info = BlockInfo::read(bytes, extent)?;
    }
    let reader = |id| only(id).map(|extent| extent.map(|extent| Reader::new(bytes, extent, &tables.info)));
    let operands = &mut Vec::new();
    if let Some(reader) = reader(block::TYPES)? {
        tables.types = types::read(reader, &module)?;
    }
    if let (Some(groups), Some(lists)) = (reader(block::ATTR_GROUPS)?, reader(block::ATTR_LISTS)?) {
        tables.attr_lists = attrs::read(groups, lists, &tables.types, &module)?;
    }
    if let Some(reader) = reader(block::BUNDLE_TAGS)? {
        reader.records(operands, |_, tag| {
            tables.bundle_tags.push(module.names.intern(tag.bytes()));
            Ok(())
        })?;
    }
    if let Some(reader) = reader(block::ATTACHMENT_KINDS)? {
        reader.records(operands, |_, mut record: Record| {
            tables.attachment_kinds.insert(record.next()?, AttachmentKind::from_name(&record.bytes(), &module.names));
            Ok(())
        })?;
    }
    outline.read_globals(bytes, &mut tables, &mut module)?;
    if let Some(extent) = outline.only_block(block::METADATA)? {
        metadata::read_module_block(bytes, extent, &mut tables, &mut module)?;
    }
    module.source = Some(Arc::new(Bitcode { input, tables }));
    Ok(module)
}

/// The module's block and the bytes of its string table.
fn find_module(bytes: &[u8]) -> Result<(Extent, Range<usize>)> {
    let word = |index: usize| Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?) as usize);
    let stream = match (bytes.starts_with(b"BC"), word(2), word(3)) {
        (false, Some(start), Some(size)) => start..start + size,
        _ => 0..bytes.len(),
    };
    if !stream.start.is_multiple_of(4)
        || !bytes.get(stream.clone()).is_some_and(|inner| inner.starts_with(b"BC\xc0\xde"))
    {
        return Err(malformed("the wrapper holds no bitcode").at(0));
    }
    let info = BlockInfo::default();
    let mut top = Reader::new(bytes, Extent::top_level(stream), &info);
    let (mut module, mut strings, operands) = (None, None, &mut Vec::new());
    // What is too short to be a block is padding.
    while top.bits_left() > 64
        && let Entry::Block(extent) = top.next(operands)?
    {
        if extent.id == block::MODULE && module.replace(extent).is_some() {
            bail!("a bitcode file with several modules is not supported");
        }
        if extent.id == block::STRINGS {
            let mut table = Reader::new(bytes, extent, &info);
            table.next(operands)?;
            strings = Some(table.blob);
        }
    }
    module.zip(strings).ok_or_else(|| malformed("there is no module or no string table").at(top.offset()))
}
