//! Writes constants as data.

use sieve_ir::{ApInt, Const, ConstExpr, Constant, Module, Opcode, Type};

use crate::{Error, Sink, Unit, Value};

/// The most terms in one constant expression. Sharing lets a small input spell a huge one.
const MAX_TERMS: u32 = 4096;
/// A shorter run of zeroes in an array is written out.
const LONG_RUN: usize = 16;

pub(crate) struct DataWriter<'a> {
    pub unit: &'a Unit<'a>,
    pub sink: &'a mut dyn Sink,
}

/// The name of something that cannot be written.
pub(crate) type Refusal = &'static str;

fn fixed_size(module: &Module, ty: Type) -> u64 {
    module.alloc_size(ty).fixed as u64
}

impl DataWriter<'_> {
    /// Writes all the bytes that a value of the constant's type is given.
    pub fn constant(&mut self, constant: Const) -> Result<(), Refusal> {
        let module = self.unit.module;
        let ty = module.consts.type_of(constant);
        let written = match module.consts.get(constant) {
            Constant::Zero | Constant::Undef | Constant::Poison => 0,
            Constant::Int(value) => self.wide_integer(value),
            Constant::Float(bits) => self.wide_integer(&ApInt::from_u128(ty.lane_bits(), bits)),
            Constant::Data(bytes) => self.array(bytes, bytes.len() / module.types.member_count(ty) as usize),
            Constant::Splat(lane) => self.vector(ty, &vec![lane; ty.lanes() as usize])?,
            Constant::Aggregate(lanes) if ty.is_vector() => self.vector(ty, lanes)?,
            Constant::Aggregate(members) => self.aggregate(ty, members)?,
            Constant::Expr(ConstExpr { opcode: Opcode::Bitcast, operands: &[same], .. }) => {
                let from = module.consts.type_of(same);
                if fixed_size(module, from) != fixed_size(module, ty) {
                    return Err("a bitcast between types that are padded differently");
                }
                return self.constant(same);
            }
            _ if ty.is_scalar() => self.expression(constant, module.store_size(ty).fixed as u64)?,
            _ => return Err("a constant expression of a vector type"),
        };
        self.sink.zeroes(fixed_size(module, ty) - written);
        Ok(())
    }

    fn aggregate(&mut self, ty: Type, members: &[Const]) -> Result<u64, Refusal> {
        let (module, mut written) = (self.unit.module, 0);
        for (index, &member) in members.iter().enumerate() {
            let offset = if ty.is_struct() { module.field_offset(ty, index as u64).fixed as u64 } else { written };
            self.sink.zeroes(offset - written);
            self.constant(member)?;
            written = offset + fixed_size(module, module.consts.type_of(member));
        }
        Ok(written)
    }

    /// Lanes lie next to each other, without the padding that they would have in an array.
    fn vector(&mut self, ty: Type, lanes: &[Const]) -> Result<u64, Refusal> {
        let module = self.unit.module;
        let bits = module.layout.lane_bits(ty);
        if u64::from(bits) == fixed_size(module, ty.lane_type()) * 8 {
            return self.aggregate(ty, lanes);
        }
        let mut bytes = vec![0u8; module.store_size(ty).fixed as usize];
        for (index, &lane) in lanes.iter().enumerate().filter(|(_, lane)| !module.consts.is_undef_or_poison(**lane)) {
            let value = module.consts.as_int(lane).ok_or("an expression in a vector of odd lanes")?;
            let first = bits as usize * if module.layout.big_endian { lanes.len() - 1 - index } else { index };
            for bit in (0..bits).filter(|&bit| value.bit(bit)).map(|bit| first + bit as usize) {
                bytes[bit / 8] |= 1 << (bit % 8);
            }
        }
        Ok(self.little_endian_number(&bytes))
    }

    fn wide_integer(&mut self, value: &ApInt) -> u64 {
        let size = value.bits().div_ceil(8);
        if let 1 | 2 | 4 | 8 = size {
            self.sink.integer(value.low_u64(), size as u8);
            return size.into();
        }
        self.little_endian_number(&value.to_le_bytes()[..size as usize])
    }

    fn little_endian_number(&mut self, mut bytes: &[u8]) -> u64 {
        let size = bytes.len() as u64;
        while !bytes.is_empty() {
            let width = 1 << bytes.len().min(8).ilog2();
            let part = if self.unit.conventions.big_endian {
                bytes.split_off(bytes.len() - width..)
            } else {
                bytes.split_off(..width)
            };
            self.sink.integer(little_endian(part.unwrap_or_default()), width as u8);
        }
        size
    }

    /// Returns how much it wrote: a long run of zeroes at the end is left to the caller.
    fn array(&mut self, bytes: &[u8], width: usize) -> u64 {
        let used = (bytes.len() - bytes.iter().rev().take_while(|&&byte| byte == 0).count()).next_multiple_of(width);
        let bytes = if bytes.len() - used >= LONG_RUN { &bytes[..used] } else { bytes };
        if width == 1 || !(self.sink.is_text() || self.unit.conventions.big_endian) {
            self.sink.bytes(bytes);
        } else {
            bytes.chunks_exact(width).for_each(|element| self.sink.integer(little_endian(element), width as u8));
        }
        bytes.len() as u64
    }

    fn expression(&mut self, constant: Const, size: u64) -> Result<u64, Refusal> {
        let value = self.evaluate(constant, &mut { MAX_TERMS })?;
        let pointer_bytes = u64::from(self.unit.conventions.pointer_bytes);
        let width = match value.as_constant() {
            Some(number) if size <= 8 => return Ok(self.little_endian_number(&number.to_le_bytes()[..size as usize])),
            // An address in a wider integer is extended with zeroes.
            None if size > pointer_bytes && value.minus.is_none() => pointer_bytes,
            None if matches!(size, 1 | 2 | 4 | 8) => size,
            _ => return Err("a constant expression of an unusual width"),
        };
        let (before, after) = if self.unit.conventions.big_endian { (size - width, 0) } else { (0, size - width) };
        self.sink.zeroes(before);
        self.sink.value(value, width as u8);
        Ok(size - after)
    }

    /// The value of an address or of an integer made from addresses.
    pub fn address(&mut self, constant: Const) -> Result<Value, Refusal> {
        self.evaluate(constant, &mut { MAX_TERMS })
    }

    /// A result without symbols is zero-extended from its type.
    fn evaluate(&mut self, constant: Const, budget: &mut u32) -> Result<Value, Refusal> {
        *budget = budget.checked_sub(1).ok_or("a constant expression with too many terms")?;
        let (unit, consts) = (self.unit, &self.unit.module.consts);
        let mut value = match consts.get(constant) {
            Constant::Int(value) => Value::constant(value.low_u64() as i64),
            Constant::Float(bits) => Value::constant(bits as i64),
            Constant::Zero | Constant::Undef | Constant::Poison => Value::constant(0),
            Constant::Global(global) | Constant::NoCfi(global) => unit.refer_to(global).into(),
            Constant::DsoLocalEquivalent(global) if unit.module[global].dso_local => {
                unit.refer_directly(self.sink, global).into()
            }
            Constant::DsoLocalEquivalent(global) => {
                Value::from(unit.refer_to(global)).modified(unit.conventions.plt_modifier)
            }
            Constant::BlockAddress(function, block) => unit.block_address(self.sink, function, block).into(),
            Constant::Expr(expr) => self.operation(expr, budget)?,
            _ => return Err("a constant expression on vectors"),
        };
        let spare = 64 - unit.module.layout.lane_bits(consts.type_of(constant)).clamp(1, 64);
        value.addend = match value.as_constant() {
            Some(number) => ((number as u64) << spare >> spare) as i64,
            None => value.addend << spare >> spare,
        };
        Ok(value)
    }

    fn operation(&mut self, expr: ConstExpr, budget: &mut u32) -> Result<Value, Refusal> {
        let left = self.evaluate(expr.operands[0], budget)?;
        match expr.opcode {
            Opcode::Trunc
            | Opcode::PtrToInt
            | Opcode::PtrToAddr
            | Opcode::IntToPtr
            | Opcode::Bitcast
            | Opcode::AddrSpaceCast => return Ok(left),
            Opcode::Gep => return self.element_address(left, expr, budget),
            _ => {}
        }
        const NO_RELOCATION: Refusal = "a constant expression that no relocation can express";
        let right = self.evaluate(*expr.operands.get(1).ok_or(NO_RELOCATION)?, budget)?;
        match (expr.opcode, left.as_constant().zip(right.as_constant())) {
            (Opcode::Add, _) => left.sum(right),
            (Opcode::Sub, _) => right.negated().and_then(|right| left.sum(right)),
            (Opcode::Xor, Some((left, right))) => Some(Value::constant(left ^ right)),
            (Opcode::Mul, Some((left, right))) => Some(Value::constant(left.wrapping_mul(right))),
            (Opcode::Shl, Some((left, right))) => Some(Value::constant(left.wrapping_shl(right as u32))),
            _ => None,
        }
        .ok_or(NO_RELOCATION)
    }

    fn element_address(&mut self, mut address: Value, expr: ConstExpr, budget: &mut u32) -> Result<Value, Refusal> {
        let (module, mut ty) = (self.unit.module, expr.source);
        for (position, &index) in expr.operands[1..].iter().enumerate() {
            let (term, spare) =
                (self.evaluate(index, budget)?, 64 - module.consts.type_of(index).lane_bits().clamp(1, 64));
            let number = term.as_constant().map(|number| number << spare >> spare);
            let offset = match number {
                Some(field) if position > 0 && ty.is_struct() => {
                    let offset = module.field_offset(ty, field as u64).fixed;
                    ty = module.types.member(ty, field as u64).ok_or("an index past the end of a struct")?;
                    Value::constant(offset)
                }
                _ => {
                    if position > 0 {
                        ty = module.types.as_array(ty).map_or(ty.lane_type(), |(element, _)| element);
                    }
                    match (number, module.alloc_size(ty).as_fixed().ok_or("an offset that depends on vscale")?) {
                        (Some(number), stride) => Value::constant(number.wrapping_mul(stride)),
                        (None, 1) => term,
                        (None, _) => return Err("an address as a scaled index"),
                    }
                }
            };
            address = address.sum(offset).ok_or("a sum of addresses")?;
        }
        Ok(address)
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

impl Error {
    pub(crate) fn in_initialiser(module: &Module, global: sieve_ir::Global, what: Refusal) -> Error {
        Error::Unsupported(format!("{what} in the definition of '@{}'", module[global].display_name()))
    }
}
