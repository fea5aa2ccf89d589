//! Each instruction's record. Operands, targets and indices collect in the scratch [`Parts`](crate::assemble::Parts).

use sieve_ir::*;

use super::body::BodyReader;
use super::global::decode_align;
use super::stream::{Record, malformed, pick, signed};
use crate::assemble::{atomic_alignment, pointer_type, shuffle_mask, unsupported};

/// The opcode of each record that has one; `add` and `trunc` stand for their families.
#[inline]
fn opcode(code: u32) -> Result<Opcode> {
    use Opcode::*;
    Ok(match code {
        2 => Add,
        3 => Trunc,
        6 => ExtractElement,
        7 => InsertElement,
        8 => ShuffleVector,
        10 => Ret,
        11 => Br,
        12 => Switch,
        13 => Invoke,
        15 => Unreachable,
        16 => Phi,
        19 => Alloca,
        20 | 41 => Load,
        23 => VaArg,
        26 => ExtractValue,
        27 => InsertValue,
        28 => ICmp,
        29 => Select,
        31 => IndirectBr,
        34 => Call,
        36 => Fence,
        39 => Resume,
        43 => Gep,
        44 | 45 => Store,
        46 => CmpXchg,
        47 => LandingPad,
        56 => FNeg,
        57 => CallBr,
        58 => Freeze,
        59 => AtomicRmw,
        48..=52 => return Err(unsupported("exception handling with funclets")),
        _ => return Err(Error::new(format!("unknown instruction {code}; Sieve reads the bitcode of LLVM 15 to 22"))),
    })
}

#[inline]
pub fn binary_opcode(number: u64, ty: Type) -> Result<Opcode> {
    use Opcode::*;
    const ON_FLOATS: [Option<Opcode>; 7] = [Some(FAdd), Some(FSub), Some(FMul), None, Some(FDiv), None, Some(FRem)];
    if ty.is_float_or_vector() {
        return pick(&ON_FLOATS, number, "operator")?.ok_or_else(|| malformed("unknown operator"));
    }
    pick(&Opcode::ALL[Add as usize..=Xor as usize], number, "operator").copied()
}

#[inline]
pub fn cast_opcode(number: u64) -> Result<Opcode> {
    pick(&Opcode::ALL[Opcode::Trunc as usize..=Opcode::PtrToAddr as usize], number, "cast").copied()
}

#[inline]
pub fn decode_flags(opcode: Opcode, bits: u64) -> Flags {
    if bits == 0 {
        return Flags::empty();
    }
    let allowed = opcode.allowed_flags();
    let meanings: &[Flags] = match allowed {
        Flags::FAST => &[
            Flags::FAST,
            Flags::NNAN,
            Flags::NINF,
            Flags::NSZ,
            Flags::ARCP,
            Flags::CONTRACT,
            Flags::AFN,
            Flags::REASSOC,
        ],
        Flags::NO_WRAP => &[Flags::NUW, Flags::NSW],
        _ if opcode == Opcode::Gep => &[Flags::INBOUNDS.union(Flags::NUSW), Flags::NUSW, Flags::NUW],
        _ => &[allowed],
    };
    meanings.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 != 0).map(|(_, &flag)| flag).collect()
}

impl BodyReader<'_, '_> {
    /// `None` for a call that has become a debug record.
    #[inline]
    pub fn instruction(&mut self, code: u32, mut record: Record) -> Result<Option<InstData>> {
        use Opcode::*;
        let record = &mut record;
        let mut data = InstData::new(opcode(code)?, Type::VOID);
        match data.opcode {
            Call | Invoke | CallBr => return self.call(data, record),
            Load | Store | Fence | CmpXchg | AtomicRmw => return self.access(data, record).map(Some),
            Gep => return self.gep(data, record).map(Some),
            Ret | Br | Switch | IndirectBr | Resume | Unreachable => self.terminator(&mut data, record)?,
            Add => {
                data.ty = self.typed_operand(record)?;
                self.operand(record)?;
                data.opcode = binary_opcode(record.next()?, data.ty)?;
            }
            Trunc => {
                self.typed_operand(record)?;
                (data.ty, data.opcode) = (self.ty(record)?, cast_opcode(record.next()?)?);
            }
            FNeg | Freeze => {
                data.ty = self.typed_operand(record)?;
                record.optional();
            }
            ICmp => {
                data.ty = self.typed_operand(record)?.mask_type();
                self.operand(record)?;
                (data.opcode, data.detail) = match record.next()? {
                    number @ ..16 => (FCmp, Detail::FCmp(FloatPredicate::ALL[number as usize])),
                    number => (ICmp, Detail::ICmp(*pick(IntPredicate::ALL, number.wrapping_sub(32), "predicate")?)),
                };
            }
            Select => {
                data.ty = self.typed_operand(record)?;
                self.operand(record)?;
                self.typed_operand(record)?;
                self.scratch.parts.operands.rotate_right(1);
            }
            Phi => {
                data.ty = self.ty(record)?;
                while record.0.len() > 1 {
                    self.push_operand(self.absolute(signed(record.next()?) as u64))?;
                    self.target(record)?;
                }
                data.detail = self.body.make_targets(&self.scratch.parts.targets);
            }
            Alloca => self.alloca(&mut data, record)?,
            VaArg => {
                self.ty(record)?;
                self.operand(record)?;
                data.ty = self.ty(record)?;
            }
            LandingPad => {
                (data.ty, data.detail) = (self.ty(record)?, Detail::LandingPad { cleanup: record.next()? != 0 });
                for _ in 0..record.next()? {
                    record.next()?;
                    self.typed_operand(record)?;
                }
            }
            _ => self.member_access(&mut data, record)?,
        }
        Ok(Some(data.with_flags(decode_flags(data.opcode, record.optional()))))
    }

    #[inline]
    pub fn ty(&self, record: &mut Record) -> Result<Type> {
        record.pick(&self.context.tables.types, "type")
    }

    #[inline]
    fn push_operand(&mut self, id: u32) -> Result<()> {
        self.value(id).map(|value| self.scratch.parts.operands.push(value))
    }

    /// An operand whose type is implied.
    #[inline]
    pub fn operand(&mut self, record: &mut Record) -> Result<()> {
        self.push_operand(self.absolute(record.next()?))
    }

    /// A value, with its type after it if it is defined later.
    #[inline]
    pub fn typed_value(&mut self, record: &mut Record) -> Result<(Value, Type)> {
        let id = self.absolute(record.next()?);
        let value = self.value(id)?;
        Ok((value, if id < self.next_id() { self.body.type_of(value) } else { self.ty(record)? }))
    }

    pub fn typed_operand(&mut self, record: &mut Record) -> Result<Type> {
        let (value, ty) = self.typed_value(record)?;
        self.scratch.parts.operands.push(value);
        Ok(ty)
    }

    #[inline]
    pub fn target(&mut self, record: &mut Record) -> Result<()> {
        record.pick(self.body.blocks(), "block").map(|block| self.scratch.parts.targets.push(block))
    }

    fn terminator(&mut self, data: &mut InstData, record: &mut Record) -> Result<()> {
        match data.opcode {
            Opcode::Ret | Opcode::Resume | Opcode::Unreachable => {
                return if record.is_empty() { Ok(()) } else { self.typed_operand(record).map(drop) };
            }
            Opcode::Br => {
                self.target(record)?;
                if !record.is_empty() {
                    self.target(record)?;
                    self.operand(record)?;
                }
            }
            _ => {
                self.ty(record)?;
                self.operand(record)?;
                while !record.is_empty() {
                    if data.opcode == Opcode::Switch && !self.scratch.parts.targets.is_empty() {
                        self.push_operand(record.next()? as u32)?;
                    }
                    self.target(record)?;
                }
            }
        }
        data.detail = self.body.make_targets(&self.scratch.parts.targets);
        Ok(())
    }

    #[inline]
    fn gep(&mut self, mut data: InstData, record: &mut Record) -> Result<InstData> {
        data.flags = decode_flags(Opcode::Gep, record.next()?);
        data.detail = Detail::Gep(self.ty(record)?);
        data.ty = self.typed_operand(record)?;
        while !record.is_empty() {
            data.ty = data.ty.indexed_by(self.typed_operand(record)?);
        }
        Ok(data)
    }

    fn alloca(&mut self, data: &mut InstData, record: &mut Record) -> Result<()> {
        const INALLOCA: u64 = 1 << 5;
        const SWIFT_ERROR: u64 = 1 << 7;
        let ty = self.ty(record)?;
        let [_, count, packed, address_space] = record.padded();
        if packed & (INALLOCA | SWIFT_ERROR) != 0 {
            return Err(unsupported(if packed & INALLOCA != 0 { "'inalloca'" } else { "'swifterror'" }));
        }
        self.push_operand(count as u32)?;
        let align = decode_align(packed & 31 | (packed >> 8 & 7) << 5)?
            .unwrap_or_else(|| self.context.module.preferred_align(ty));
        (data.ty, data.detail) = (pointer_type(address_space)?, Detail::Alloca { ty, align });
        Ok(())
    }

    #[inline]
    fn access(&mut self, mut data: InstData, record: &mut Record) -> Result<InstData> {
        let (module, mut access) = (self.context.module, Access::default());
        let mut ty = Type::I8;
        if data.opcode != Opcode::Fence {
            self.typed_operand(record)?;
            ty = if data.opcode == Opcode::Load { self.ty(record)? } else { self.typed_operand(record)? };
        }
        let [align, volatile, ordering, scope] = match data.opcode {
            Opcode::Load => {
                data.ty = ty;
                record.padded()
            }
            Opcode::Store => {
                self.scratch.parts.operands.swap(0, 1);
                record.padded()
            }
            Opcode::Fence => [1, 0, record.next()?, record.next()?],
            Opcode::AtomicRmw => {
                (data.ty, access.op) = (ty, record.pick(AtomicOp::ALL, "atomic operation")?);
                let [volatile, ordering, scope, align] = record.padded();
                [align, volatile, ordering, scope]
            }
            _ => {
                self.operand(record)?;
                let [volatile, ordering, scope, failure, weak, align] = record.padded();
                data.ty = crate::assemble::compound_type(module, &pair_with_flag(ty))?;
                (access.failure, access.weak) = (*pick(Ordering::ALL, failure, "ordering")?, weak != 0);
                [align, volatile, ordering, scope]
            }
        };
        access.ordering = *pick(Ordering::ALL, ordering, "ordering")?;
        access.single_thread = access.ordering.is_atomic() && scope == 0;
        let natural = || if access.ordering.is_atomic() { atomic_alignment(module, ty) } else { module.align_of(ty) };
        access.align = decode_align(align)?.unwrap_or_else(natural);
        data.flags.set(Flags::VOLATILE, volatile != 0);
        Ok(data.with_detail(Detail::Access(access)))
    }

    /// The instructions that take apart or put together vectors and aggregates.
    fn member_access(&mut self, data: &mut InstData, record: &mut Record) -> Result<()> {
        let whole = self.typed_operand(record)?;
        data.ty = whole;
        match data.opcode {
            Opcode::ExtractElement => data.ty = self.typed_operand(record).map(|_| whole.lane_type())?,
            Opcode::InsertElement => _ = self.operand(record).and_then(|()| self.typed_operand(record))?,
            Opcode::ShuffleVector => {
                self.operand(record)?;
                let mask = self.value(self.absolute(record.next()?))?;
                data.ty = shuffle_mask(whole, &self.body.consts, mask, &mut self.scratch.parts.indices)?;
                data.detail = self.body.make_indices(&self.scratch.parts.indices);
            }
            _ => {
                if data.opcode == Opcode::InsertValue {
                    self.typed_operand(record)?;
                }
                let path = &mut self.scratch.parts.indices;
                path.extend(std::mem::take(&mut record.0).iter().map(|&index| index as u32));
                let member = self
                    .context
                    .module
                    .types
                    .member_at(whole, path)
                    .ok_or_else(|| malformed("invalid member index"))?;
                data.ty = if data.opcode == Opcode::ExtractValue { member } else { whole };
                data.detail = self.body.make_indices(path);
            }
        }
        Ok(())
    }
}

fn pair_with_flag(ty: Type) -> TypeData {
    TypeData::Struct(StructType { fields: [ty, Type::I1].into(), ..StructType::default() })
}
