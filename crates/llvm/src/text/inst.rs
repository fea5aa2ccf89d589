//! Each instruction's own syntax. Operands, targets and indices collect in the scratch [`Parts`](crate::assemble::Parts).
//!
//! Only as much is checked as is needed to find the result's type; the verifier checks the rest.

use sieve_ir::*;

use super::body::BodyParser;
use crate::assemble::{atomic_alignment, shuffle_mask, unsupported};
use crate::{bail, show};

impl BodyParser<'_, '_> {
    /// `None` for a call that has become a debug record.
    #[inline]
    pub fn instruction(&mut self) -> Result<Option<InstData>> {
        use Opcode::*;
        let Some(opcode) = self.text.keyword(Opcode::from_name) else { return self.marked_call() };
        let atomic = matches!(opcode, Load | Store) && self.text.eat_word("atomic");
        let weak = opcode == CmpXchg && self.text.eat_word("weak");
        let mut data = InstData::new(opcode, Type::VOID).with_flags(self.text.flags(opcode));
        match opcode {
            Call | Invoke | CallBr => return self.call(data, TailKind::None),
            Ret | Br | Switch | IndirectBr | Resume | Unreachable => self.terminator(&mut data)?,
            Alloca => self.alloca(&mut data)?,
            Load | Store => self.load_or_store(&mut data, atomic)?,
            Fence | CmpXchg | AtomicRmw => self.atomic(&mut data, weak)?,
            Gep => {
                data.detail = Detail::Gep(self.text.ty()?);
                data.ty = self.next_operand()?;
                while self.text.eat_operand_comma() {
                    data.ty = data.ty.indexed_by(self.operand()?);
                }
            }
            ICmp | FCmp => {
                let predicate = match opcode {
                    ICmp => self.text.keyword(IntPredicate::from_name).map(Detail::ICmp),
                    _ => self.text.keyword(FloatPredicate::from_name).map(Detail::FCmp),
                };
                data.detail = predicate.ok_or_else(|| self.text.expected("a predicate"))?;
                data.ty = self.operand_pair()?.mask_type();
            }
            Phi => self.phi(&mut data)?,
            Select => {
                self.operand()?;
                data.ty = self.next_operand()?;
                self.next_operand()?;
            }
            FNeg | Freeze => data.ty = self.operand()?,
            VaArg => {
                self.operand()?;
                self.text.expect(b',')?;
                data.ty = self.text.ty()?;
            }
            LandingPad => self.landing_pad(&mut data)?,
            ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue => {
                self.member_access(&mut data)?
            }
            _ if opcode.is_cast() => {
                self.operand()?;
                self.text.expect_word("to")?;
                data.ty = self.text.ty()?;
            }
            _ => data.ty = self.operand_pair()?,
        }
        Ok(Some(data))
    }

    /// `tail call` and its like.
    fn marked_call(&mut self) -> Result<Option<InstData>> {
        let Some(tail) = self.text.keyword(TailKind::from_name) else {
            return Err(match self.text.word() {
                word @ (b"catchswitch" | b"catchpad" | b"catchret" | b"cleanuppad" | b"cleanupret") => {
                    unsupported(&format!("the instruction '{}'", show(word)))
                }
                _ if self.text.at_label() || self.text.peek() == b'}' => self.text.error("the block has no terminator"),
                _ => self.text.expected("an instruction"),
            });
        };
        self.text.expect_word("call")?;
        let flags = self.text.flags(Opcode::Call);
        self.call(InstData::new(Opcode::Call, Type::VOID).with_flags(flags), tail)
    }

    #[inline]
    pub fn operand_of(&mut self, ty: Type) -> Result<()> {
        self.value(ty).map(|value| self.scratch.parts.operands.push(value))
    }

    /// `type value`. Gives the type.
    pub fn operand(&mut self) -> Result<Type> {
        let ty = self.text.ty()?;
        self.operand_of(ty).map(|()| ty)
    }

    #[inline]
    fn next_operand(&mut self) -> Result<Type> {
        self.text.expect(b',')?;
        self.operand()
    }

    /// `type value, value`.
    fn operand_pair(&mut self) -> Result<Type> {
        let ty = self.operand()?;
        self.text.expect(b',')?;
        self.operand_of(ty).map(|()| ty)
    }

    fn bare_target(&mut self) -> Result<()> {
        self.scratch.locals.block(&mut self.text).map(|block| self.scratch.parts.targets.push(block))
    }

    pub fn target(&mut self) -> Result<()> {
        self.text.expect_word("label")?;
        self.bare_target()
    }

    fn next_target(&mut self) -> Result<()> {
        self.text.expect(b',')?;
        self.target()
    }

    /// `[label %a, label %b]`.
    pub fn target_list(&mut self) -> Result<()> {
        let mut first = true;
        self.text.expect(b'[')?;
        while self.text.next_in_list(b']', &mut first)? {
            self.target()?;
        }
        Ok(())
    }

    fn terminator(&mut self, data: &mut InstData) -> Result<()> {
        match data.opcode {
            Opcode::Ret => {
                let ty = self.text.ty()?;
                return if ty.is_void() { Ok(()) } else { self.operand_of(ty) };
            }
            Opcode::Resume => return self.operand().map(drop),
            Opcode::Unreachable => return Ok(()),
            Opcode::Br if self.text.at_word("label") => self.target()?,
            Opcode::Br => {
                self.operand()?;
                self.next_target()?;
                self.next_target()?;
            }
            Opcode::Switch => {
                self.operand()?;
                self.next_target()?;
                self.text.expect(b'[')?;
                while !self.text.eat(b']') {
                    self.operand()?;
                    self.next_target()?;
                }
            }
            _ => {
                self.operand()?;
                self.text.expect(b',')?;
                self.target_list()?;
            }
        }
        data.detail = self.body.make_targets(&self.scratch.parts.targets);
        Ok(())
    }

    fn phi(&mut self, data: &mut InstData) -> Result<()> {
        data.ty = self.text.ty()?;
        let mut more = self.text.peek() == b'[';
        while more {
            self.text.expect(b'[')?;
            self.operand_of(data.ty)?;
            self.text.expect(b',')?;
            self.bare_target()?;
            self.text.expect(b']')?;
            more = self.text.eat_operand_comma();
        }
        data.detail = self.body.make_targets(&self.scratch.parts.targets);
        Ok(())
    }

    fn landing_pad(&mut self, data: &mut InstData) -> Result<()> {
        data.ty = self.text.ty()?;
        data.detail = Detail::LandingPad { cleanup: self.text.eat_word("cleanup") };
        loop {
            let is_filter = self.text.eat_word("filter");
            if !is_filter && !self.text.eat_word("catch") {
                return Ok(());
            }
            if self.operand()?.is_array() != is_filter {
                bail!("a 'filter' clause is an array, and a 'catch' clause is not");
            }
        }
    }

    #[inline]
    fn optional_alignment(&mut self) -> Result<Option<Align>> {
        self.text.eat_comma_if(|after| after.eat_word("align")).then(|| self.text.alignment()).transpose()
    }

    fn alloca(&mut self, data: &mut InstData) -> Result<()> {
        if self.text.at_word("inalloca") || self.text.at_word("swifterror") {
            return Err(unsupported(&format!("'{}'", show(self.text.word()))));
        }
        let ty = self.text.ty()?;
        if self
            .text
            .eat_comma_if(|after| !after.at_word("align") && !after.at_word("addrspace") && after.peek() != b'!')
        {
            self.operand()?;
        } else {
            self.scratch.parts.operands.push(self.body.consts.int(Type::I32, 1).into());
        }
        let align = self.optional_alignment()?.unwrap_or_else(|| self.text.module.preferred_align(ty));
        data.ty = if self.text.eat_operand_comma() { self.text.address_space()? } else { Type::PTR };
        data.detail = Detail::Alloca { ty, align };
        Ok(())
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.text.keyword(Ordering::from_name).ok_or_else(|| self.text.expected("an atomic ordering"))
    }

    /// `[syncscope("...")] ordering`. Any scope but a single thread is the whole system on these targets.
    fn scope_and_ordering(&mut self, access: &mut Access) -> Result<()> {
        if self.text.eat_word("syncscope") {
            access.single_thread = *self.text.parenthesised(|text| text.string())? == *b"singlethread";
        }
        self.ordering().map(|ordering| access.ordering = ordering)
    }

    fn load_or_store(&mut self, data: &mut InstData, atomic: bool) -> Result<()> {
        let ty =
            if data.opcode == Opcode::Load { self.text.ty().inspect(|&ty| data.ty = ty)? } else { self.operand()? };
        self.next_operand()?;
        let mut access = Access::default();
        if atomic {
            self.scope_and_ordering(&mut access)?;
        }
        access.align = match self.optional_alignment()? {
            Some(align) => align,
            None if atomic => bail!("an atomic access must state its alignment"),
            None => self.text.module.align_of(ty),
        };
        data.detail = Detail::Access(access);
        Ok(())
    }

    fn atomic(&mut self, data: &mut InstData, weak: bool) -> Result<()> {
        let module = self.text.module;
        let mut access = Access { weak, ..Access::default() };
        if data.opcode == Opcode::AtomicRmw {
            access.op =
                self.text.keyword(AtomicOp::from_name).ok_or_else(|| self.text.expected("an atomic operation"))?;
        }
        if data.opcode != Opcode::Fence {
            self.operand()?;
            data.ty = self.next_operand()?;
        }
        if data.opcode == Opcode::CmpXchg {
            self.next_operand()?;
        }
        self.scope_and_ordering(&mut access)?;
        let natural = if data.opcode == Opcode::Fence { Align::BYTE } else { atomic_alignment(module, data.ty) };
        if data.opcode == Opcode::CmpXchg {
            access.failure = self.ordering()?;
            data.ty = module.types.structure(&[data.ty, Type::I1]);
        }
        access.align = self.optional_alignment()?.unwrap_or(natural);
        data.detail = Detail::Access(access);
        Ok(())
    }

    /// The instructions that take apart or put together vectors and aggregates.
    fn member_access(&mut self, data: &mut InstData) -> Result<()> {
        let whole = self.operand()?;
        data.ty = whole;
        if data.opcode != Opcode::ExtractValue {
            self.next_operand()?;
        }
        match data.opcode {
            Opcode::ExtractElement => data.ty = whole.lane_type(),
            Opcode::InsertElement => _ = self.next_operand()?,
            Opcode::ShuffleVector => {
                self.text.expect(b',')?;
                let mask = self.typed_value()?;
                data.ty = shuffle_mask(whole, &self.body.consts, mask, &mut self.scratch.parts.indices)?;
                data.detail = self.body.make_indices(&self.scratch.parts.indices);
            }
            _ => {
                let path = &mut self.scratch.parts.indices;
                while self.text.eat_operand_comma() {
                    path.push(self.text.number()?);
                }
                let Some(member) = self.text.module.types.member_at(whole, path) else { bail!("invalid member index") };
                data.ty = if data.opcode == Opcode::ExtractValue { member } else { whole };
                data.detail = self.body.make_indices(path);
            }
        }
        Ok(())
    }
}
