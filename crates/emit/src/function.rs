//! Writes one function: its instructions, frame description, handlers, constants and jump tables.

use cranelift_entity::{EntitySet, SecondaryMap};
use object::elf;
use sieve_ir::{AttrFlags, Global};
use sieve_isa::{Block, JumpTable, Opcode, Operand, PoolEntry, Symbol, Traits};
use sieve_machine::{Function, Inst, PoolData};

use crate::asm::{Assembler, State, Template};
use crate::cfi::FrameTracker;
use crate::handlers::{Handler, INDIRECT, RELATIVE, Region};
use crate::inline::statement_of;
use crate::placement::{base_of, constant_section};
use crate::{Cfi, Compiled, Error, Format, Local, Mark, Section, Sink, Sym, Unit, Unwinding, Value};

/// Personality routines that have nothing to do in a function without landing pads.
const IDLE_PERSONALITIES: [&[u8]; 4] =
    [b"__gxx_personality_v0", b"__gcc_personality_v0", b"__objc_personality_v0", b"rust_eh_personality"];

/// A function that is being written, as a target's hooks see it.
pub struct Emitted<'a> {
    pub unit: &'a Unit<'a>,
    pub global: Global,
    pub code: &'a Function,
    pub section: Section,
    /// An unwinder must be able to pass through it.
    pub needs_unwinding: bool,
    /// The routine that reads its [table of handlers](Emitted::write_handlers), if it needs one.
    pub personality: Option<Global>,
    pub(crate) regions: Vec<Region<'a>>,
}

struct Writer<'a> {
    function: Emitted<'a>,
    sink: &'a mut dyn Sink,
    frame: Option<FrameTracker<'a>>,
    runtime: Vec<Sym>,
    pool: SecondaryMap<PoolEntry, Need>,
    tables: SecondaryMap<JumpTable, Need>,
    /// Data has been written since the last instruction, which may have left the next one unaligned.
    follows_data: bool,
    format: &'a dyn Format,
    /// Made for the first inline assembly statement.
    assembler: Option<Box<State>>,
    /// The function's ordinal, and how many assembly statements it has had.
    unique: (u32, u32),
    offsets: Option<&'a mut Vec<u32>>,
}

/// Whether a constant or a jump table has yet to be written.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    #[default]
    Unused,
    Wanted,
    Placed,
}

/// If the sink is an object's, `offsets` gets the offset of each instruction and of the end.
pub(crate) fn write(unit: &Unit, sink: &mut dyn Sink, compiled: Compiled, offsets: Option<&mut Vec<u32>>) {
    let Compiled { format, ordinal, global, body, code, .. } = compiled;
    let offsets = offsets.filter(|_| !sink.is_text());
    let (module, conventions, symbol) = (unit.module, &unit.conventions, Sym::Global(global));
    let (attrs, declaration) = (&module[module[global].attrs], module.function(global));
    if declaration.prefix.is_some() || declaration.prologue.is_some() {
        sink.fail(Error::Unsupported("prefix or prologue data".into()));
    }
    let has_pads = !code.call_sites.is_empty();
    let personality = declaration.personality.and_then(|routine| base_of(module, routine));
    let personality = personality.filter(|&routine| has_pads || !IDLE_PERSONALITIES.contains(&unit.name(routine)));
    let needs_unwinding = personality.is_some() || attrs.unwind_table().is_some() || !attrs.has(AttrFlags::NO_UNWIND);
    let is_dwarf = conventions.unwinding == Unwinding::Dwarf;
    let has_frame = unit.has_debug_info || (is_dwarf && needs_unwinding);
    let section = unit.function_section(global, body);
    let function = Emitted { unit, global, code, section, needs_unwinding, personality, regions: Vec::new() };

    sink.section(&function.section);
    unit.write_linkage(sink, global);
    sink.align(function.alignment());
    sink.mark(symbol, Mark::Type(elf::STT_FUNC));
    format.begin_function(sink, &function);
    sink.label(symbol);
    sink.label(Sym::BEGIN);
    if offsets.is_some() {
        let start = unit.function_start(sink, ordinal);
        sink.label(start);
    }
    if has_frame {
        sink.cfi(Cfi::Start);
        if let Some(routine) = personality.filter(|_| is_dwarf) {
            let pointer = unit.pointer_to(sink, routine);
            sink.cfi(Cfi::Personality(INDIRECT, pointer));
            sink.cfi(Cfi::Handlers(RELATIVE, Sym::HANDLERS));
        }
        if is_dwarf && attrs.string("sign-return-address-key") == Some("b_key") {
            sink.cfi(Cfi::KeyB);
        }
    }

    let frame = has_frame.then(|| FrameTracker::new(&conventions.frames, code));
    let runtime = code.runtime.values().map(|name| unit.symbol_called(sink, name)).collect();
    let (pool, tables) = Default::default();
    let mut writer = Writer {
        function,
        sink,
        frame,
        runtime,
        pool,
        tables,
        follows_data: false,
        format,
        assembler: None,
        unique: (ordinal, 0),
        offsets,
    };
    writer.blocks();
    writer.note_offset();
    writer.sink.label(Sym::END);
    writer.sink.size(symbol, Value::between(symbol, Sym::END));
    if has_frame {
        writer.sink.cfi(Cfi::End);
    }
    format.end_function(writer.sink, &writer.function);
    if is_dwarf && personality.is_some() {
        writer.sink.section(&unit.companion_section(global, ".gcc_except_table"));
        writer.function.write_handlers(writer.sink);
    }
    writer.unplaced_data();
    writer.sink.verbatim(b"\n");
}

fn block_label(block: Block) -> Sym {
    Sym::Local(Local::Block, block.as_u32())
}

impl Emitted<'_> {
    /// The start is aligned as much as anything inside, so that offsets in the function decide all padding.
    fn alignment(&self) -> u8 {
        let (code, conventions) = (self.code, &self.unit.conventions);
        let stated = self.unit.module[self.global].align.map_or(0, |align| align.log2() as u8);
        let blocks = code.layout.iter().map(|&block| &code.blocks[block]);
        let has_data = !code.pool.is_empty() || !code.jump_tables.is_empty();
        let data = blocks
            .clone()
            .filter(|_| has_data)
            .flat_map(|block| &block.insts)
            .filter(|inst| inst.opcode == Opcode::DATA);
        let data = data.map(|inst| match code.operands(inst)[0] {
            Operand::Symbol { symbol, .. } => self.data_alignment(symbol),
            _ => 0,
        });
        blocks.map(|block| block.align_log2).chain(data).fold(stated.max(conventions.nop.1.ilog2() as u8), u8::max)
    }

    fn data_alignment(&self, symbol: Symbol) -> u8 {
        match symbol {
            Symbol::JumpTable(table) => self.code.jump_tables[table].entry_bytes.ilog2() as u8,
            Symbol::Pool(entry) => match self.code.pool[entry] {
                PoolData::Bytes { align_log2, .. } => align_log2,
                _ => self.unit.conventions.pointer_bytes.ilog2() as u8,
            },
            _ => 0,
        }
    }
}

impl<'a> Writer<'a> {
    fn blocks(&mut self) {
        let code = self.function.code;
        let mut handlers: SecondaryMap<Block, Option<Handler>> = SecondaryMap::new();
        for site in &code.call_sites {
            let pad = code.blocks[site.block].successors().find(|&next| code.blocks[next].is_landing_pad);
            handlers[site.block] = pad.map(|pad| Handler { pad, actions: &site.actions });
        }
        if self.function.personality.is_some() {
            self.function.regions.push(Region { start: Sym::BEGIN, handler: None });
        }
        let named = self.sink.is_text().then(|| self.named_blocks());
        for (position, &block) in code.layout.iter().enumerate() {
            let data = &code.blocks[block];
            if data.insts.first().is_none_or(|inst| inst.opcode != Opcode::DATA) {
                self.realign();
            }
            if position > 0 && data.align_log2 > 0 {
                self.sink.align(data.align_log2);
            }
            if named.as_ref().is_none_or(|named| named.contains(block)) {
                self.sink.label(block_label(block));
            }
            if let Some(frame) = &mut self.frame {
                frame.enter(self.sink, block, code.layout.get(position + 1).copied());
            }
            let invoke = handlers[block].and_then(|_| data.insts.iter().rposition(may_unwind));
            for (index, inst) in data.insts.iter().enumerate() {
                if self.function.personality.is_some() && may_unwind(inst) {
                    self.begin_region(handlers[block].filter(|_| invoke == Some(index)));
                }
                self.note_offset();
                self.instruction(inst);
            }
        }
        if let Some(state) = &mut self.assembler {
            let finished = Assembler { unit: self.function.unit, format: self.format, sink: self.sink, state }.finish();
            finished.unwrap_or_else(|error| self.sink.fail(error));
        }
        self.realign();
        self.taken_addresses();
    }

    /// The blocks that need a label in assembly.
    fn named_blocks(&self) -> EntitySet<Block> {
        let (code, mut named) = (self.function.code, EntitySet::new());
        for &block in &code.layout {
            let data = &code.blocks[block];
            named.extend(data.insts.iter().flat_map(|inst| code.operands(inst)).filter_map(Operand::as_block));
            named.extend(data.is_landing_pad.then_some(block));
        }
        named.extend(code.jump_tables.values().flat_map(|table| table.targets.iter().copied()));
        named.extend(code.taken_addresses.iter().map(|&(_, block)| block));
        named
    }

    /// The address of a block that has been removed only has to be some address in the function.
    fn taken_addresses(&mut self) {
        let Emitted { unit, global, code, .. } = self.function;
        let mut present = EntitySet::new();
        present.extend(code.layout.iter().copied().filter(|_| !code.taken_addresses.is_empty()));
        for &(source, block) in &code.taken_addresses {
            let symbol = unit.block_address(self.sink, global, source);
            self.sink.alias(symbol, if present.contains(block) { block_label(block) } else { Sym::BEGIN }.into());
        }
    }

    fn begin_region(&mut self, handler: Option<Handler<'a>>) {
        if self.function.regions.last().is_none_or(|last| last.handler != handler) {
            self.function.regions.push(Region { start: self.sink.here(), handler });
        }
    }

    fn note_offset(&mut self) {
        if let Some(offsets) = &mut self.offsets {
            offsets.extend(self.sink.offset().map(|offset| offset as u32));
        }
    }

    fn realign(&mut self) {
        if std::mem::take(&mut self.follows_data) {
            self.sink.align(self.function.unit.conventions.nop.1.ilog2() as u8);
        }
    }

    fn instruction(&mut self, inst: &Inst) {
        let (code, operands) = (self.function.code, self.function.code.operands(inst));
        match (inst.opcode, operands.first()) {
            (opcode, _) if !opcode.is_shared() => {
                self.realign();
                let mut own = operands.iter().take(code.table.operands(opcode).len());
                let reference = own.find(|operand| matches!(operand, Operand::Block(_) | Operand::Symbol { .. }));
                let reference = reference.and_then(|operand| self.reference(operand));
                self.sink.instruction(opcode, inst.predicate.0, operands, reference);
            }
            (Opcode::ENTRY | Opcode::UNDEF | Opcode::LANDING_PAD | Opcode::UNREACHABLE, _) => {}
            (Opcode::UNWIND, _) => self.frame.iter_mut().for_each(|frame| frame.step(self.sink, inst)),
            (Opcode::LABEL, Some(&Operand::Symbol { symbol, .. })) => {
                let label = self.symbol(symbol);
                self.sink.label(label);
            }
            (Opcode::DATA, Some(&Operand::Symbol { symbol, .. })) => {
                self.data(symbol);
                self.follows_data = true;
            }
            (Opcode::INLINE_ASM, _) => self.assembly(inst).unwrap_or_else(|error| self.sink.fail(error)),
            _ => self.sink.fail(Error::Internal(format!("`{}` was left for emission", code.display(inst)))),
        }
    }

    fn assembly(&mut self, inst: &Inst) -> Result<(), Error> {
        let (Emitted { unit, code, .. }, format) = (&self.function, self.format);
        let (unit, code) = (*unit, *code);
        let Some((_, statement)) = statement_of(code, inst).filter(|(_, statement)| !statement.template.is_empty())
        else {
            return Ok(());
        };
        self.realign();
        self.unique.1 += 1;
        let template = Template::fill(format, statement, code.operands(inst), self.unique)?;
        let operands: Vec<Value> = template.gaps.iter().filter_map(|(_, operand)| self.reference(operand)).collect();
        if self.sink.is_text() {
            let comment = unit.conventions.dialect.comment;
            self.sink.directive(format_args!("{comment}APP"));
            self.sink.verbatim(b"\t");
            for (index, (text, _)) in template.parts().enumerate() {
                self.sink.verbatim(text);
                operands.get(index).into_iter().for_each(|&value| self.sink.spell(value));
            }
            self.sink.verbatim(b"\n");
            self.sink.directive(format_args!("{comment}NO_APP"));
            return Ok(());
        }
        let fresh = || Box::new(State::new(unit.definitions.clone(), format, self.function.section.clone()));
        let state = self.assembler.get_or_insert_with(fresh);
        (state.operands, state.frame_offset) = (operands, self.frame.as_ref().map_or(0, FrameTracker::offset));
        self.follows_data = true;
        Assembler { unit, format, sink: self.sink, state }.assemble(&template.with_names())
    }

    fn reference(&mut self, operand: &Operand) -> Option<Value> {
        match *operand {
            Operand::Block(block) => Some(block_label(block).into()),
            Operand::Symbol { symbol, addend, modifier } => {
                Some(Value::from(self.symbol(symbol)).offset(addend.into()).modified(modifier))
            }
            _ => None,
        }
    }

    fn symbol(&mut self, symbol: Symbol) -> Sym {
        let Emitted { unit, code, .. } = self.function;
        match symbol {
            Symbol::Global(index) => unit.refer_directly(self.sink, Global::from_u32(index)),
            Symbol::Runtime(runtime) => self.runtime[runtime.as_u32() as usize],
            Symbol::Label(label) => Sym::Local(Local::Label, label.as_u32()),
            Symbol::Pool(entry) => {
                self.pool[entry] = self.pool[entry].max(Need::Wanted);
                Sym::Local(Local::Pool, entry.as_u32())
            }
            Symbol::JumpTable(table) => {
                self.tables[table] = self.tables[table].max(Need::Wanted);
                Sym::Local(Local::JumpTable, table.as_u32())
            }
            Symbol::BlockAddress(address) => {
                let (function, block) = code.block_addresses[address];
                unit.block_address(self.sink, function, block)
            }
        }
    }

    /// Writes a constant or a jump table here.
    fn data(&mut self, symbol: Symbol) {
        let (code, conventions, label) = (self.function.code, &self.function.unit.conventions, self.symbol(symbol));
        self.sink.align(self.function.data_alignment(symbol));
        self.sink.label(label);
        match symbol {
            Symbol::Pool(entry) => {
                self.pool[entry] = Need::Placed;
                match code.pool[entry] {
                    PoolData::Bytes { ref bytes, .. } => self.words(bytes),
                    PoolData::Address { symbol, addend, modifier } => {
                        let value = Value::from(self.symbol(symbol)).offset(addend.into()).modified(modifier);
                        self.sink.value(value, conventions.pointer_bytes);
                    }
                }
            }
            Symbol::JumpTable(table) => {
                self.tables[table] = Need::Placed;
                let table = &code.jump_tables[table];
                let base = table.base.map_or(label, |base| Sym::Local(Local::Label, base.as_u32()));
                for &target in &table.targets {
                    self.sink.value(
                        Value { shift: table.shift, ..Value::between(base, block_label(target)) },
                        table.entry_bytes,
                    );
                }
            }
            _ => self.sink.fail(Error::Internal(format!("{symbol:?} is not data"))),
        }
    }

    /// Writes bytes in memory order, as numbers so that they read well in assembly.
    fn words(&mut self, bytes: &[u8]) {
        let conventions = &self.function.unit.conventions;
        let width = 1 << (bytes.len() | usize::from(conventions.pointer_bytes)).trailing_zeros();
        let join = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        for word in bytes.chunks_exact(width) {
            let value = if conventions.big_endian { word.iter().fold(0, join) } else { word.iter().rfold(0, join) };
            self.sink.integer(value, width as u8);
        }
    }

    /// Writes the constants and jump tables that the code names and does not hold.
    fn unplaced_data(&mut self) {
        let Emitted { unit, global, code, .. } = self.function;
        for (entry, data) in code.pool.iter() {
            if self.pool[entry] != Need::Wanted {
                continue;
            }
            self.sink.section(&match data {
                PoolData::Bytes { bytes, align_log2 } => constant_section(bytes.len() as u64, *align_log2)
                    .unwrap_or_else(|| unit.companion_section(global, ".rodata")),
                _ => unit.companion_section(
                    global,
                    if unit.options.is_position_independent { ".data.rel.ro" } else { ".rodata" },
                ),
            });
            self.data(Symbol::Pool(entry));
        }
        for table in code.jump_tables.keys() {
            if self.tables[table] == Need::Wanted {
                self.sink.section(&unit.companion_section(global, ".rodata"));
                self.data(Symbol::JumpTable(table));
            }
        }
    }
}

/// A tail call leaves the frame first, so nothing unwinds into it.
fn may_unwind(inst: &Inst) -> bool {
    inst.has(Traits::CALL | Traits::MAY_UNWIND) && !inst.has(Traits::RETURN)
}
