//! `call`, `invoke` and `callbr`.

use sieve_ir::*;

use super::body::BodyParser;
use crate::assemble::{direct_callee, intrinsic_callee};
use crate::{bail, upgrade};

impl BodyParser<'_, '_> {
    /// Reads on from the flags. `None` for a call that has become a debug record.
    pub fn call(&mut self, mut data: InstData, tail: TailKind) -> Result<Option<InstData>> {
        let module = self.text.module;
        let mut call = Call::new(Callee::Indirect);
        (call.tail, call.conv, call.result_attrs) = (tail, self.text.call_conv()?, self.attrs()?);
        let pointer = self.text.address_space()?;
        let stated = self.text.ty()?;
        let signature = module.types.as_function(stated);
        data.ty = signature.map_or(stated, |signature| signature.result);
        call.fixed_args =
            signature.filter(|signature| signature.variadic).map(|signature| signature.params.len() as u32);

        let mut address = None;
        if self.text.peek() == b'@' {
            let start = self.text.cursor;
            let id = self.text.id(b'@')?;
            if let Some(kind) = upgrade::debug_record(id.name()).filter(|_| data.opcode == Opcode::Call) {
                return self.debug_call(kind).map(|()| None);
            }
            match self.text.find_global(&id) {
                Some(global) => direct_callee(module, &mut call, global),
                None if id.name().starts_with(b"llvm.") => {
                    intrinsic_callee(module, &mut call, upgrade::intrinsic(id.name(), &module.names), id.name());
                }
                None => return Err(start.error(format!("use of undefined value '@{id}'"))),
            }
        } else if self.text.eat_word("asm") {
            call.callee = Callee::Asm(self.inline_asm()?);
        } else {
            // With typed pointers, a call to a function of another type went through a cast.
            let value = self.value(pointer)?;
            match self.body.as_global(value) {
                Some(global) => direct_callee(module, &mut call, global),
                None => address = Some(value),
            }
        }

        self.call_arguments(signature)?;
        call.attrs = self.text.function_attrs(&mut self.scratch.attr_set)?;
        if self.text.eat(b'[') {
            self.bundles()?;
        }
        self.scratch.parts.operands.extend(address);
        if data.opcode != Opcode::Call {
            self.text.expect_word("to")?;
            self.target()?;
            if data.opcode == Opcode::Invoke {
                self.text.expect_word("unwind")?;
                self.target()?;
            } else {
                self.target_list()?;
            }
        }
        let parts = &mut self.scratch.parts;
        upgrade::arguments(module, self.body, &mut call, parts)?;
        Ok(Some(data.with_detail(self.body.make_call(call, &parts.arg_attrs, &parts.bundles, &parts.targets))))
    }

    /// The attributes of an argument or result.
    #[inline]
    fn attrs(&mut self) -> Result<Attrs> {
        let (set, interned) = (&mut self.scratch.attr_set, &mut self.scratch.interned_attrs);
        set.clear();
        self.text.attrs(set)?;
        if set.is_empty() {
            return Ok(Attrs::NONE);
        }
        Ok(match interned.get(set) {
            Some(&attrs) => attrs,
            None => *interned.entry(set.clone()).or_insert(self.text.module.intern_attrs(set)),
        })
    }

    fn inline_asm(&mut self) -> Result<InlineAsm> {
        let [side_effects, align_stack, intel_dialect, unwinds] =
            ["sideeffect", "alignstack", "inteldialect", "unwind"].map(|word| self.text.eat_word(word));
        let text = self.text.interned_string()?;
        self.text.expect(b',')?;
        Ok(InlineAsm {
            text,
            constraints: self.text.interned_string()?,
            side_effects,
            align_stack,
            intel_dialect,
            unwinds,
        })
    }

    fn call_arguments(&mut self, signature: Option<&Signature>) -> Result<()> {
        let mut params = signature.map_or(&[][..], |signature| &signature.params).iter();
        let mut first = true;
        self.text.expect(b'(')?;
        while self.text.next_in_list(b')', &mut first)? {
            if self.text.at_word("...") {
                return Err(crate::assemble::unsupported("forwarding variable arguments with 'musttail'"));
            }
            let start = self.text.offset;
            let ty = self.text.ty()?;
            match params.next() {
                Some(&wanted) if wanted != ty => return Err(self.text.mismatch("the argument", ty, wanted).at(start)),
                None if signature.is_some_and(|signature| !signature.variadic) => bail!("too many arguments"),
                _ => {}
            }
            self.attrs().map(|attrs| self.scratch.parts.arg_attrs.push(attrs))?;
            self.operand_of(ty)?;
        }
        if params.next().is_some() {
            bail!("too few arguments");
        }
        Ok(())
    }

    fn bundles(&mut self) -> Result<()> {
        let mut first_bundle = true;
        while self.text.next_in_list(b']', &mut first_bundle)? {
            let mut bundle = Bundle { tag: self.text.interned_string()?, len: 0 };
            let mut first = true;
            self.text.expect(b'(')?;
            while self.text.next_in_list(b')', &mut first)? {
                self.operand()?;
                bundle.len += 1;
            }
            self.scratch.parts.bundles.push(bundle);
        }
        Ok(())
    }
}
