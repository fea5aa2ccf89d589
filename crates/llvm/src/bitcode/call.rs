//! `call`, `invoke` and `callbr`, and the operand bundles that come before them.

use sieve_ir::*;

use super::attrs::AttrList;
use super::body::BodyReader;
use super::inst::decode_flags;
use super::stream::{Record, malformed, pick_optional};
use crate::assemble::{direct_callee, metadata_argument};
use crate::upgrade;

const TAIL: u64 = 1;
const MUST_TAIL: u64 = 1 << 14;
const NO_TAIL: u64 = 1 << 16;
const HAS_FLAGS: u64 = 1 << 17;
const CONVENTION: u64 = 0x3ff;

impl BodyReader<'_, '_> {
    /// `None` for a call that has become a debug record.
    pub fn call(&mut self, mut data: InstData, record: &mut Record) -> Result<Option<InstData>> {
        let (module, tables) = (self.context.module, self.context.tables);
        let attrs = pick_optional(&tables.attr_lists, record.next()?, "attribute list")?.unwrap_or(AttrList::EMPTY);
        let mut call = Call::new(Callee::Indirect);
        (call.attrs, call.result_attrs) = (attrs.function, attrs.result);
        self.convention_and_targets(&mut data, &mut call, record)?;
        let signature =
            module.types.as_function(self.ty(record)?).ok_or_else(|| malformed("a call has no function type"))?;
        data.ty = signature.result;
        call.fixed_args = signature.variadic.then_some(signature.params.len() as u32);

        let address = self.callee(&mut call, record)?;
        if let Some(kind) = call.declaration.and_then(|callee| upgrade::debug_record(&module[callee].name))
            && data.opcode == Opcode::Call
            && data.ty.is_void()
        {
            let mut ids = record.padded().map(|distance| self.absolute(distance).into());
            if kind == RecordKind::Label {
                ids.swap(0, 1);
            }
            return self.make_record(kind, ids).map(|made| self.scratch.waiting.push(made)).map(|()| None);
        }
        for &param in &signature.params {
            if param == Type::METADATA {
                self.metadata_operand(record).map(|value| self.scratch.parts.operands.push(value))?;
            } else {
                self.operand(record)?;
            }
        }
        while signature.variadic && !record.is_empty() {
            self.typed_operand(record)?;
        }

        let parts = &mut self.scratch.parts;
        parts.arg_attrs.resize(parts.operands.len(), Attrs::NONE);
        attrs.fill(&mut parts.arg_attrs);
        parts.operands.append(&mut self.scratch.bundle_operands);
        parts.operands.extend(address);
        upgrade::arguments(module, self.body, &mut call, parts)?;
        data.detail = self.body.make_call(call, &parts.arg_attrs, &self.scratch.bundles, &parts.targets);
        self.scratch.bundles.clear();
        Ok(Some(data))
    }

    fn convention_and_targets(&mut self, data: &mut InstData, call: &mut Call, record: &mut Record) -> Result<()> {
        let packed = record.next()?;
        call.conv = CallConv((if data.opcode == Opcode::Invoke { packed } else { packed >> 1 } & CONVENTION) as u16);
        if data.opcode != Opcode::Call {
            self.target(record)?;
            let others = if data.opcode == Opcode::Invoke { 1 } else { record.next()? };
            return (0..others).try_for_each(|_| self.target(record));
        }
        let marks = [(MUST_TAIL, TailKind::MustTail), (NO_TAIL, TailKind::NoTail), (TAIL, TailKind::Tail)];
        call.tail = marks.into_iter().find(|(bit, _)| packed & bit != 0).map_or(TailKind::None, |(_, kind)| kind);
        if packed & HAS_FLAGS != 0 {
            data.flags = decode_flags(Opcode::Call, record.next()?);
        }
        Ok(())
    }

    /// Sets the callee. Gives its address if the call is indirect.
    fn callee(&mut self, call: &mut Call, record: &mut Record) -> Result<Option<Value>> {
        let (module, id) = (self.context.module, self.absolute({ *record }.next()?));
        if (id as usize) < module.global_count() {
            direct_callee(module, call, Global::from_u32(id));
        } else if let Some(asm) = self.inline_asm(id) {
            call.callee = Callee::Asm(asm);
        } else {
            // With typed pointers, a call to a function of another type went through a cast.
            let (address, _) = self.typed_value(record)?;
            let Some(global) = self.body.as_global(address) else { return Ok(Some(address)) };
            direct_callee(module, call, global);
            return Ok(None);
        }
        record.next().map(|_| None)
    }

    fn metadata_operand(&mut self, record: &mut Record) -> Result<Value> {
        let id = self.absolute(record.next()?);
        let value = self.scratch.metadata.operand(self.context, id.into())?;
        Ok(metadata_argument(self.context.module, &mut self.body.consts, value))
    }

    pub fn bundle(&mut self, mut record: Record) -> Result<()> {
        const METADATA_FOLLOWS: u64 = 1 << 31;
        let mut bundle = Bundle { tag: record.pick(&self.context.tables.bundle_tags, "bundle tag")?, len: 0 };
        while let [first, rest @ ..] = record.0 {
            let value = if *first == METADATA_FOLLOWS {
                record.0 = rest;
                self.metadata_operand(&mut record)?
            } else {
                self.typed_value(&mut record)?.0
            };
            self.scratch.bundle_operands.push(value);
            bundle.len += 1;
        }
        self.scratch.bundles.push(bundle);
        Ok(())
    }
}
