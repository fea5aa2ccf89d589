//! Inline and module assembly.
//!
//! An object gets what the assembler makes of a statement, and assembly text gets the statement itself. Either way it
//! is assembled once before block layout, to find its size and its faults.

use sieve_ir::{Body, Global};
use sieve_isa::{Opcode, Operand};
use sieve_machine::{AsmStatement, Function, Inst};

use crate::asm::{Assembler, Definitions, State, Template};
use crate::object::ObjectSink;
use crate::{Error, Format, Section, Sink, Unit, Value};

pub(crate) fn statement_of<'a>(code: &'a Function, inst: &Inst) -> Option<(sieve_isa::Asm, &'a AsmStatement)> {
    match code.operands(inst).first() {
        Some(&Operand::Asm(asm)) if inst.opcode == Opcode::INLINE_ASM => Some((asm, &code.asms[asm])),
        _ => None,
    }
}

impl Unit<'_> {
    /// Sets the size of each inline assembly statement, once its operands have registers. Alignment and literals are
    /// counted at their worst, so the statement may turn out smaller.
    pub fn measure_assembly(
        &self,
        format: &dyn Format,
        global: Global,
        body: &Body,
        code: &mut Function,
    ) -> Result<(), Error> {
        if code.asms.values().all(|statement| statement.template.is_empty()) {
            code.asms.values_mut().for_each(|statement| statement.size = Some(0));
            return Ok(());
        }
        let (section, mut sink) = (self.function_section(global, body), ObjectSink::new(format));
        sink.section(&section);
        let mut state = State::new(self.definitions.clone(), format, section);
        let mut sizes = Vec::new();
        for inst in code.layout.iter().flat_map(|&block| &code.blocks[block].insts) {
            let Some((asm, statement)) = statement_of(code, inst) else { continue };
            let template = Template::fill(format, statement, code.operands(inst), (0, sizes.len() as u32))?;
            state.operands = template.gaps.iter().map(|(_, operand)| stand_in(&mut sink, operand)).collect();
            let start = sink.offset().unwrap_or(0) + state.slack;
            Assembler { unit: self, format, sink: &mut sink, state: &mut state }.assemble(&template.with_names())?;
            let size =
                (sink.offset().unwrap_or(0) + state.slack - start).next_multiple_of(self.conventions.nop.1.into());
            let size =
                i32::try_from(size).map_err(|_| Error::Unsupported("an assembly statement of 2 GiB or more".into()))?;
            sizes.push((asm, size as u32));
        }
        for (asm, size) in sizes {
            code.asms[asm].size = code.asms[asm].size.max(Some(size));
        }
        Ok(())
    }

    /// Returns what the module's assembly defines for its functions.
    pub(crate) fn write_module_assembly(&self, sink: &mut dyn Sink) -> Result<Definitions, Error> {
        let (format, source, section) = (self.format, &self.module.asm, Section::standard(".text"));
        let mut scratch = ObjectSink::new(format);
        sink.section(&section);
        sink.verbatim(source);
        let sink = if sink.is_text() { &mut scratch as &mut dyn Sink } else { sink };
        sink.section(&section);
        let mut state = State::new(Definitions::default(), format, section);
        let mut assembler = Assembler { unit: self, format, sink, state: &mut state };
        assembler.assemble(source)?;
        assembler.finish()?;
        Ok(state.definitions)
    }
}

fn stand_in(sink: &mut dyn Sink, operand: &Operand) -> Value {
    let value = Value::from(sink.temporary());
    if let Operand::Symbol { modifier, .. } = *operand { value.modified(modifier) } else { value }
}
