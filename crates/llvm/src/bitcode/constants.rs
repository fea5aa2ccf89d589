//! A block of constants, of the module or of one function.
//!
//! A constant may be made of others that come later in its block, so those with operands are kept as records and
//! resolved when the block ends. Bitcode can share operands, so a few records could describe an enormous tree; each
//! constant's depth and number of parts are tracked and limited.

use std::ops::Range;

use sieve_ir::limits::{MAX_CONSTANT_PARTS, MAX_NESTING};
use sieve_ir::*;

use super::attrs::range;
use super::inst::{binary_opcode, cast_opcode, decode_flags};
use super::stream::{Reader, Record, malformed, pick, signed};
use crate::assemble::{expression, too_deep, unsupported};
use crate::bail;

mod code {
    pub const SET_TYPE: u32 = 1;
    pub const NULL: u32 = 2;
    pub const UNDEF: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const WIDE_INTEGER: u32 = 5;
    pub const FLOAT: u32 = 6;
    pub const AGGREGATE: u32 = 7;
    pub const STRING: u32 = 8;
    pub const C_STRING: u32 = 9;
    pub const BINARY: u32 = 10;
    pub const CAST: u32 = 11;
    pub const OLD_GEP: u32 = 12;
    pub const EXTRACT_ELEMENT: u32 = 14;
    pub const INSERT_ELEMENT: u32 = 15;
    pub const SHUFFLE: u32 = 16;
    pub const COMPARE: u32 = 17;
    pub const RESIZING_SHUFFLE: u32 = 19;
    pub const OLD_INBOUNDS_GEP: u32 = 20;
    pub const BLOCK_ADDRESS: u32 = 21;
    pub const DATA: u32 = 22;
    pub const OLD_INRANGE_GEP: u32 = 24;
    pub const POISON: u32 = 26;
    pub const DSO_LOCAL_EQUIVALENT: u32 = 27;
    pub const NO_CFI: u32 = 29;
    pub const INLINE_ASM: u32 = 30;
    pub const INRANGE_GEP: u32 = 31;
    pub const GEP: u32 = 32;
    pub const PTRAUTH: u32 = 33;
    pub const PTRAUTH2: u32 = 34;
    pub const SELECT: u32 = 13;
}

/// A constant with the size of its tree.
#[derive(Clone, Copy)]
pub struct Slot {
    pub constant: Const,
    depth: u32,
    parts: u32,
}

impl Slot {
    pub fn leaf(constant: Const) -> Self {
        Self { constant, depth: 0, parts: 1 }
    }
}

#[derive(Clone)]
pub enum Item {
    Done(Slot),
    Asm(InlineAsm),
    Pending { ty: Type, code: u32, operands: Range<usize> },
}

/// One block's constants.
#[derive(Default)]
pub struct Constants {
    pub items: Vec<Item>,
    operands: Vec<u64>,
    record: Vec<u64>,
}

/// What a block's records refer to.
pub struct Scope<'a> {
    pub module: &'a Module,
    pub types: &'a [Type],
    /// The module's values, which are in `module.consts` unless the block is the module's own.
    pub outer: &'a [Slot],
    pub is_module_block: bool,
    /// The id of the block's first constant.
    pub first: u64,
    pub pool: &'a mut ConstPool,
}

impl Constants {
    /// Replaces `items`. None of them is pending afterwards.
    pub fn read(&mut self, reader: Reader, scope: &mut Scope) -> Result<()> {
        let (mut ty, offset) = (Type::I32, reader.offset());
        self.items.clear();
        self.operands.clear();
        reader.records(&mut self.record, |code, mut record| {
            if code == code::SET_TYPE {
                ty = record.pick(scope.types, "type")?;
                return Ok(());
            }
            self.items.push(match code {
                code::INLINE_ASM => Item::Asm(inline_asm(record, scope.module)?),
                _ if let Some(constant) = scope.leaf(code, ty, record)? => Item::Done(Slot::leaf(constant)),
                _ => {
                    let start = self.operands.len();
                    self.operands.extend_from_slice(record.0);
                    Item::Pending { ty, code, operands: start..self.operands.len() }
                }
            });
            Ok(())
        })?;
        for index in 0..self.items.len() {
            if let Item::Pending { .. } = self.items[index] {
                let id = scope.first + index as u64;
                scope.resolve(&mut self.items, &self.operands, id, 0).map_err(|error| error.at(offset))?;
            }
        }
        Ok(())
    }
}

impl Scope<'_> {
    /// A constant that is made of no others, or `None` for any other record.
    #[inline]
    fn leaf(&mut self, code: u32, ty: Type, mut record: Record) -> Result<Option<Const>> {
        let (pool, lane) = (&mut *self.pool, ty.lane_type());
        let wrong_type = || malformed("a constant does not fit its type");
        let mut global = || {
            let id = record.padded::<2>()[1];
            (id < self.module.global_count() as u64).then(|| Global::from_u32(id as u32)).ok_or_else(wrong_type)
        };
        let form = match code {
            code::NULL => Constant::Zero,
            code::UNDEF => Constant::Undef,
            code::POISON => Constant::Poison,
            code::INTEGER if lane.is_int() => return Ok(Some(pool.int(ty, signed(record.next()?)))),
            code::WIDE_INTEGER if lane.is_int() => Constant::Splat(pool.apint(&wide_int(lane.lane_bits(), record))),
            code::FLOAT if lane.is_float() => {
                let [low, high] = record.padded().map(u128::from);
                return Ok(Some(pool.float(ty, high << 64 | low)));
            }
            code::DATA if ty.is_fixed_vector() && !lane.is_ptr() => {
                let lanes: Vec<Const> = record.0.iter().map(|&bits| pool.from_bits(lane, bits.into())).collect();
                return (lanes.len() == ty.lanes() as usize)
                    .then(|| Some(pool.aggregate(ty, &lanes)))
                    .ok_or_else(wrong_type);
            }
            code::DATA | code::STRING | code::C_STRING => {
                let (element, len) = self.module.types.as_array(ty).ok_or_else(wrong_type)?;
                let count = record.0.len() + usize::from(code == code::C_STRING);
                let width = ConstPool::data_width(element).filter(|_| count as u64 == len).ok_or_else(wrong_type)?;
                let mut bytes = match width {
                    1 => record.bytes(),
                    _ => record.0.iter().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)).collect(),
                };
                bytes.resize(count * width, 0);
                return Ok(Some(pool.data(ty, &bytes)));
            }
            code::BLOCK_ADDRESS => {
                Constant::BlockAddress(global()?, Block::from_u32(record.next()?.min(1 << 31) as u32))
            }
            code::DSO_LOCAL_EQUIVALENT => Constant::DsoLocalEquivalent(global()?),
            code::NO_CFI => Constant::NoCfi(global()?),
            code::INTEGER | code::WIDE_INTEGER | code::FLOAT => return Err(wrong_type()),
            _ => return Ok(None),
        };
        Ok(Some(pool.add(ty, form)))
    }

    fn resolve(&mut self, items: &mut [Item], operands: &[u64], id: u64, depth: u32) -> Result<Slot> {
        let Some(index) = id.checked_sub(self.first) else {
            let slot = *pick(self.outer, id, "constant")?;
            let constant =
                if self.is_module_block { slot.constant } else { self.pool.import(&self.module.consts, slot.constant) };
            return Ok(Slot { constant, ..slot });
        };
        let (ty, code, record) = match pick(items, index, "constant")? {
            Item::Done(slot) => return Ok(*slot),
            Item::Asm(_) => return Err(malformed("inline assembly is used as a constant")),
            Item::Pending { .. } if depth >= MAX_NESTING => return Err(too_deep()),
            Item::Pending { ty, code, operands: range } => (*ty, *code, Record(&operands[range.clone()])),
        };
        let (expr, ids) = self.decode(code, ty, record)?;
        let (mut members, mut height, mut parts) = (Vec::with_capacity(ids.len()), 0, 1);
        for id in ids {
            let member = self.resolve(items, operands, id, depth + 1)?;
            members.push(member.constant);
            (height, parts) = (height.max(member.depth + 1), parts + member.parts);
            if parts > MAX_CONSTANT_PARTS {
                bail!("a constant has more than {MAX_CONSTANT_PARTS} parts");
            }
        }
        let constant = match expr {
            _ if height > MAX_NESTING => return Err(too_deep()),
            Some(expr) => expression(self.module, self.pool, ty, ConstExpr { operands: &members, ..expr })?,
            None => {
                let types = &self.module.types;
                let fits = |(index, &member)| types.member(ty, index) == Some(self.pool.type_of(member));
                if types.member_count(ty) != members.len() as u64 || !(0..).zip(&members).all(fits) {
                    return Err(malformed("an aggregate does not fit its type"));
                }
                self.pool.aggregate(ty, &members)
            }
        };
        let slot = Slot { constant, depth: height, parts };
        items[index as usize] = Item::Done(slot);
        Ok(slot)
    }

    /// An expression without its operands, or `None` for an aggregate, and the ids of the operands.
    fn decode(&self, code: u32, ty: Type, mut record: Record) -> Result<(Option<ConstExpr<'static>>, Vec<u64>)> {
        let whole = record.0;
        let [a, b, c, d] = { record }.padded();
        let (opcode, flags, ids) = match code {
            code::AGGREGATE => return Ok((None, whole.into())),
            code::BINARY => (binary_opcode(a, ty)?, d, vec![b, c]),
            code::CAST => (cast_opcode(a)?, 0, vec![c]),
            code::SELECT => (Opcode::Select, 0, vec![a, b, c]),
            code::EXTRACT_ELEMENT => (Opcode::ExtractElement, 0, vec![b, d]),
            code::INSERT_ELEMENT => (Opcode::InsertElement, 0, vec![a, b, d]),
            code::SHUFFLE => (Opcode::ShuffleVector, 0, vec![a, b, c]),
            code::RESIZING_SHUFFLE => (Opcode::ShuffleVector, 0, vec![b, c, d]),
            code::GEP | code::INRANGE_GEP | code::OLD_GEP | code::OLD_INBOUNDS_GEP | code::OLD_INRANGE_GEP => {
                let mut expr =
                    ConstExpr { source: record.pick(self.types, "type")?, ..ConstExpr::new(Opcode::Gep, &[]) };
                let flags = match code {
                    code::GEP | code::INRANGE_GEP => record.next()?,
                    code::OLD_INRANGE_GEP => record.next()? & 1,
                    _ => (code == code::OLD_INBOUNDS_GEP).into(),
                };
                expr.flags = decode_flags(Opcode::Gep, flags);
                if code == code::INRANGE_GEP {
                    let bits = record.next()?;
                    let (start, end) = range(&mut record, bits)?;
                    expr.in_range = start.low_i64().try_into().ok().zip(end.low_i64().try_into().ok());
                }
                // Each operand comes after its type.
                return Ok((Some(expr), record.0.iter().skip(1).step_by(2).copied().collect()));
            }
            code::COMPARE => return Err(unsupported("a comparison as a constant expression")),
            code::PTRAUTH | code::PTRAUTH2 => return Err(unsupported("a 'ptrauth' constant")),
            _ => return Err(malformed(&format!("unknown kind of constant {code}"))),
        };
        Ok((Some(ConstExpr { flags: decode_flags(opcode, flags), ..ConstExpr::new(opcode, &[]) }), ids))
    }
}

/// An integer from its 64-bit words, each with its sign rotated. Missing words are zero.
pub fn wide_int(bits: u32, words: Record) -> ApInt {
    let bytes: Vec<u8> = words.0.iter().flat_map(|&word| signed(word).to_le_bytes()).collect();
    ApInt::from_le_bytes(bits, &bytes)
}

fn inline_asm(mut record: Record, module: &Module) -> Result<InlineAsm> {
    let [_, flags] = record.padded();
    let mut string =
        || record.next().and_then(|length| record.take(length)).map(|text| module.names.intern(text.bytes()));
    let [side_effects, align_stack, intel_dialect, unwinds] = [1, 2, 4, 8].map(|bit| flags & bit != 0);
    Ok(InlineAsm { text: string()?, constraints: string()?, side_effects, align_stack, intel_dialect, unwinds })
}
