//! One module's output, and what its pieces share.

use std::sync::atomic::{AtomicU8, Ordering};

use cranelift_entity::EntityRef;
use sieve_ir::{Body, Global, GlobalData, GlobalKind, Linkage, Module, Visibility};
use sieve_isa::Features;
use sieve_machine::{ClassInfo, Function};

use crate::asm::Definitions;
use crate::debug::{self, Description};
use crate::object::{ObjectPiece, ObjectSink};
use crate::placement::Placement;
use crate::sink::Names;
use crate::text::TextSink;
use crate::{Conventions, Error, Format, Section, Sink, Sym};

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Assembly, and not an object.
    pub text: bool,
    pub function_sections: bool,
    pub data_sections: bool,
    pub is_position_independent: bool,
    /// The code goes into an executable and not a shared object.
    pub is_executable: bool,
}

/// A part of the output that was written on its own.
pub struct Piece {
    contents: Contents,
    description: Option<Box<Description>>,
}

/// A function that is ready to be written.
#[derive(Clone, Copy)]
pub struct Compiled<'a> {
    pub format: &'a dyn Format,
    pub classes: &'a [ClassInfo],
    /// Its place among the functions that the module defines.
    pub ordinal: u32,
    pub global: Global,
    pub body: &'a Body,
    pub code: &'a Function,
}

enum Contents {
    Object(Box<ObjectPiece>),
    Text(Vec<u8>),
}

/// What the pieces have needed of a global, which the end of the module must supply.
#[derive(Clone, Copy)]
pub(crate) enum Need {
    Declaration = 1,
    Pointer = 2,
    LocalAlias = 4,
}

pub struct Unit<'a> {
    pub module: &'a Module,
    pub conventions: Conventions,
    pub(crate) format: &'a dyn Format,
    pub(crate) options: Options,
    pub(crate) placement: Placement<'a>,
    pub(crate) has_debug_info: bool,
    /// The symbol of each global whose name in the IR does not serve, and where it is in `renamed`.
    renamed: Names,
    renamed_index: Vec<Option<u32>>,
    needs: Vec<AtomicU8>,
    pub(crate) definitions: Definitions,
    head: Option<Piece>,
}

impl<'a> Unit<'a> {
    /// `format` is that of the first function, and `features` are those of all functions together.
    pub fn new(
        module: &'a Module,
        format: &'a dyn Format,
        features: Features,
        options: Options,
    ) -> Result<Unit<'a>, Error> {
        let (mut renamed, mut unnamed) = (Names::default(), 0);
        let rename = |(_, data): (Global, &GlobalData)| {
            let prefix: &[u8] = if data.linkage == Linkage::Private { b".L" } else { b"" };
            match &*data.name {
                [] => {
                    unnamed += 1;
                    Some(renamed.add(&[prefix, b"__unnamed_", itoa::Buffer::new().format(unnamed).as_bytes()]))
                }
                [1, verbatim @ ..] => Some(renamed.add(&[verbatim])),
                name => (!prefix.is_empty()).then(|| renamed.add(&[prefix, name])),
            }
        };
        let renamed_index = module.globals().map(rename).collect();
        let mut unit = Unit {
            module,
            conventions: *format.conventions(),
            format,
            options,
            placement: Placement::new(module, options),
            has_debug_info: debug::compile_units(module).next().is_some(),
            renamed,
            renamed_index,
            needs: (0..module.global_count()).map(|_| AtomicU8::new(0)).collect(),
            definitions: Definitions::default(),
            head: None,
        };
        let mut definitions = Definitions::default();
        unit.head = Some(unit.piece(format, module.global_count() as u32 + 1, |sink| {
            unit.write_head(sink, features);
            if !module.asm.is_empty() {
                unit.write_module_assembly(sink).map_or_else(|error| sink.fail(error), |found| definitions = found);
            }
        })?);
        Ok(Unit { definitions, ..unit })
    }

    pub fn function(&self, function: Compiled) -> Result<Piece, Error> {
        let subprogram = debug::subprogram(self, function.body);
        let mut offsets = subprogram.map(|_| Vec::new());
        let write = |sink: &mut dyn Sink| crate::function::write(self, sink, function, offsets.as_mut());
        let mut piece = self.piece(function.format, function.ordinal, write)?;
        if let Some((subprogram, mut offsets)) = subprogram.zip(offsets) {
            // Text has no offsets, so it is assembled as well to find them.
            if self.options.text {
                crate::function::write(self, &mut ObjectSink::new(function.format), function, Some(&mut offsets));
            }
            piece.description = Some(Box::new(debug::describe(&function, self, subprogram, &offsets)));
        }
        Ok(piece)
    }

    /// Joins the pieces of all functions, in their order, with everything else.
    pub fn finish(mut self, mut functions: Vec<Piece>) -> Result<Vec<u8>, Error> {
        let descriptions =
            functions.iter_mut().filter_map(|piece| piece.description.take().map(|boxed| *boxed)).collect();
        let tail = self.piece(self.format, functions.len() as u32, |sink| {
            self.write_tail(sink);
            if self.has_debug_info {
                debug::write(&self, sink, descriptions);
            }
        })?;
        let (mut objects, mut texts) = (Vec::new(), Vec::new());
        for Piece { contents, .. } in self.head.take().into_iter().chain(functions).chain([tail]) {
            match contents {
                Contents::Object(piece) => objects.push(*piece),
                Contents::Text(text) => texts.push(text),
            }
        }
        if self.options.text { Ok(texts.concat()) } else { crate::object::join(&self, self.format, objects) }
    }

    fn piece(&self, format: &dyn Format, number: u32, write: impl FnOnce(&mut dyn Sink)) -> Result<Piece, Error> {
        let contents = if self.options.text {
            let mut sink = TextSink::new(self, number);
            write(&mut sink);
            Contents::Text(sink.finish()?)
        } else {
            let mut sink = ObjectSink::new(format);
            write(&mut sink);
            Contents::Object(Box::new(sink.finish()?))
        };
        Ok(Piece { contents, description: None })
    }

    fn write_head(&self, sink: &mut dyn Sink, features: Features) {
        sink.section(&Section::standard(".text"));
        self.format.begin_module(sink, self.module, features);
        if let Some(name) = self.source_name() {
            let mut line = b"\t.file\t".to_vec();
            crate::text::write_string(&mut line, name);
            line.push(b'\n');
            sink.verbatim(&line);
        }
        if self.frames_are_for_debugging() && (self.has_debug_info || !self.module.asm.is_empty()) {
            sink.directive(format_args!(".cfi_sections\t.debug_frame"));
        }
    }

    /// The last part of the path of the source file.
    pub(crate) fn source_name(&self) -> Option<&[u8]> {
        self.module
            .source_filename
            .rsplit(|&byte| byte == b'/')
            .next()
            .filter(|name| !name.is_empty() && !name.contains(&0))
    }

    /// The name of a global's symbol.
    pub fn name(&self, global: Global) -> &[u8] {
        self.renamed_index[global.index()].map_or(&self.module[global].name, |index| self.renamed.get(index))
    }

    fn need(&self, global: Global, need: Need) {
        // Reading first keeps threads from fighting over the line of a much-used symbol.
        if !self.is_needed(global, need) {
            self.needs[global.index()].fetch_or(need as u8, Ordering::Relaxed);
        }
    }

    pub(crate) fn is_needed(&self, global: Global, need: Need) -> bool {
        self.needs[global.index()].load(Ordering::Relaxed) & need as u8 != 0
    }

    /// A global's symbol. If it is only declared, this makes the declaration appear in the output.
    pub fn refer_to(&self, global: Global) -> Sym {
        self.need(global, Need::Declaration);
        Sym::Global(global)
    }

    /// The symbol that assembly or the code generator knows by name. The module may declare it too, with a visibility
    /// or a binding that must be kept.
    pub(crate) fn symbol_called(&self, sink: &mut dyn Sink, name: &str) -> Sym {
        let declared = self.module.find_global(name).filter(|&global| self.name(global) == name.as_bytes());
        declared.map_or_else(|| sink.named(name.as_bytes()), |global| self.refer_to(global))
    }

    /// The symbol for code that takes a `dso_local` global to be its own. A linker would not accept that of a symbol
    /// that a shared object exports, so such a global is reached through a local alias.
    pub(crate) fn refer_directly(&self, sink: &mut dyn Sink, global: Global) -> Sym {
        let data = &self.module[global];
        let is_exported =
            data.linkage == Linkage::External && data.visibility == Visibility::Default && data.is_emitted();
        let is_plain = data.comdat.is_none() && data.tls.is_none() && !matches!(data.kind, GlobalKind::Ifunc(_));
        if self.options.is_position_independent
            && !self.options.is_executable
            && data.dso_local
            && is_exported
            && is_plain
        {
            self.need(global, Need::LocalAlias);
            return self.local_alias(sink, global);
        }
        self.refer_to(global)
    }

    pub(crate) fn local_alias(&self, sink: &mut dyn Sink, global: Global) -> Sym {
        sink.named(&[b".L", self.name(global), b"$local"].concat())
    }

    /// A word in this object that holds the global's address.
    pub(crate) fn pointer_to(&self, sink: &mut dyn Sink, global: Global) -> Sym {
        self.need(global, Need::Pointer);
        sink.named(&self.pointer_name(global))
    }

    /// Objects share the pointers to what they can all name.
    pub(crate) fn pointer_name(&self, global: Global) -> Vec<u8> {
        let prefix: &[u8] = if self.module[global].linkage.is_local() { b".LDW.ref." } else { b"DW.ref." };
        [prefix, self.name(global)].concat()
    }

    /// The name under which other pieces know a function's [`Sym::BEGIN`].
    pub(crate) fn function_start(&self, sink: &mut dyn Sink, ordinal: u32) -> Sym {
        sink.named(format!(".Lfunc_begin{ordinal}").as_bytes())
    }

    pub(crate) fn block_address(&self, sink: &mut dyn Sink, function: Global, block: sieve_ir::Block) -> Sym {
        sink.named(format!(".Lblock{}_{}", function.index(), block.index()).as_bytes())
    }
}
