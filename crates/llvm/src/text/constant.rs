//! Constants, read into whichever pool the caller gives.

use hashbrown::HashMap;
use sieve_ir::*;

use super::Parser;
use super::cursor::{Cursor, Id, is_word_byte};
use crate::bail;

impl Parser<'_> {
    pub fn typed_constant(&mut self, pool: &mut ConstPool) -> Result<Const> {
        let ty = self.ty()?;
        self.constant(ty, pool)
    }

    #[inline]
    pub fn constant(&mut self, ty: Type, pool: &mut ConstPool) -> Result<Const> {
        if let Some(bits) = ty.int_bits()
            && let Some(value) = self.short_int()
        {
            return Ok(pool.apint(&ApInt::from_i128(bits, value)));
        }
        self.nested(|parser| parser.any_constant(ty, pool))
    }

    /// A decimal integer whose magnitude fits in 64 bits.
    #[inline]
    fn short_int(&mut self) -> Option<i128> {
        let negative = self.peek() == b'-';
        let digits = Cursor { offset: self.offset + usize::from(negative), ..self.cursor };
        let (value, count) = digits.digits().filter(|&(_, count)| !is_word_byte(digits.byte(count)))?;
        self.advance(count + usize::from(negative));
        Some(if negative { -i128::from(value) } else { value.into() })
    }

    fn any_constant(&mut self, ty: Type, pool: &mut ConstPool) -> Result<Const> {
        let types = &self.module.types;
        let require = |holds: bool| {
            if holds {
                Ok(())
            } else {
                Err(Error::new(format!("this is not a constant of type '{}'", types.display(ty))))
            }
        };
        require(!ty.is_void() && !ty.is_function() && ty != Type::LABEL && ty != Type::METADATA)?;
        match self.peek() {
            b'@' => {
                let global = self.global()?;
                return require(ty.is_ptr()).map(|()| pool.add(ty, Constant::Global(global)));
            }
            b'0'..=b'9' | b'-' | b'+' if ty.is_float() => return Ok(pool.float(ty, self.float_literal(ty)?)),
            b'0'..=b'9' | b'-' | b'u' | b's' if self.peek() <= b'9' || self.byte(1) == b'0' => {
                require(ty.is_int())?;
                return Ok(pool.apint(&self.int_literal(ty.lane_bits())?));
            }
            b'c' if self.byte(1) == b'"' => {
                self.offset += 1;
                let bytes = self.string()?;
                return require(types.as_array(ty) == Some((Type::I8, bytes.len() as u64)))
                    .map(|()| pool.data(ty, &bytes));
            }
            b'[' => return require(ty.is_array()).and_then(|()| self.members(ty, b']', pool)),
            b'<' if !self.at_packed_struct() => {
                return require(ty.is_fixed_vector()).and_then(|()| self.members(ty, b'>', pool));
            }
            b'{' | b'<' => {
                let packed = self.eat(b'<');
                require(types.as_struct(ty).is_some_and(|data| data.packed == packed && !data.opaque))?;
                let constant = self.members(ty, b'}', pool)?;
                return if packed { self.expect(b'>').map(|()| constant) } else { Ok(constant) };
            }
            _ => {}
        }
        let form = match self.take_word() {
            word @ (b"true" | b"false") => return require(ty == Type::I1).map(|()| pool.bool(word == b"true")),
            b"null" => require(ty.is_ptr()).map(|()| Constant::Zero)?,
            b"none" => require(ty == Type::TOKEN).map(|()| Constant::Zero)?,
            b"zeroinitializer" => Constant::Zero,
            b"undef" => Constant::Undef,
            b"poison" => Constant::Poison,
            b"splat" => {
                let lane = self.parenthesised(|parser| parser.typed_constant(pool))?;
                require(ty.is_vector() && pool.type_of(lane) == ty.lane_type()).map(|()| Constant::Splat(lane))?
            }
            b"blockaddress" => require(ty.is_ptr()).and_then(|()| self.parenthesised(Self::block_address))?,
            b"dso_local_equivalent" => {
                require(ty.is_ptr()).and_then(|()| self.global()).map(Constant::DsoLocalEquivalent)?
            }
            b"no_cfi" => require(ty.is_ptr()).and_then(|()| self.global()).map(Constant::NoCfi)?,
            b"ptrauth" => return Err(crate::assemble::unsupported("a 'ptrauth' constant")),
            word => match Opcode::from_name(word) {
                Some(opcode) => return self.expression(opcode, ty, pool),
                None => bail!("expected a value"),
            },
        };
        Ok(pool.add(ty, form))
    }

    pub fn find_global(&self, id: &Id) -> Option<Global> {
        match id {
            Id::Number(number) => self.index.numbered_globals.get(number).copied(),
            Id::Name(name) => self.module.find_global(name),
        }
    }

    pub fn global(&mut self) -> Result<Global> {
        let start = self.cursor;
        let id = self.id(b'@')?;
        self.find_global(&id).ok_or_else(|| start.error(format!("use of undefined value '@{id}'")))
    }

    /// An integer of any length, in decimal or as `u0x...` or `s0x...`.
    pub fn int_literal(&mut self, bits: u32) -> Result<ApInt> {
        if let Some(value) = self.short_int() {
            return Ok(ApInt::from_i128(bits, value));
        }
        let word = self.word();
        let value = match word {
            _ if word.len() > limits::MAX_INT_BITS as usize || word.contains(&b'_') => None,
            [b'u', b'0', b'x', digits @ ..] => ApInt::parse(bits, digits, 16),
            // The highest bit that is set is the sign.
            [b's', b'0', b'x', digits @ ..] => ApInt::parse(4 * digits.len().max(1) as u32, digits, 16)
                .map(|value| value.trunc(value.active_bits().max(1)).sext(bits)),
            digits => ApInt::parse(bits, digits, 10),
        };
        value.inspect(|_| self.advance(word.len())).ok_or_else(|| self.expected("an integer"))
    }

    fn float_literal(&mut self, ty: Type) -> Result<u128> {
        let rest = self.rest();
        let literal = &rest[..rest.iter().take_while(|&&byte| is_word_byte(byte) || byte == b'+').count()];
        let hex = |digits: &[u8]| u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
        let from_double =
            |bits: u64| Some(ty.float_kind()?.round(bits)).filter(|&(_, exact)| exact).map(|(bits, _)| bits);
        let bits = match (literal, ty) {
            ([b'0', b'x', b'H', digits @ ..], Type::F16) | ([b'0', b'x', b'R', digits @ ..], Type::BF16) => {
                hex(digits).filter(|&bits| bits <= 0xffff).map(u128::from)
            }
            // The low half comes first.
            ([b'0', b'x', b'L', digits @ ..], Type::F128) => digits
                .split_at_checked(16)
                .and_then(|(low, high)| Some(u128::from(hex(high)?) << 64 | u128::from(hex(low)?))),
            ([b'0', b'x', digits @ ..], _) => hex(digits).and_then(from_double),
            _ if !literal.contains(&b'.') => None,
            _ => {
                str::from_utf8(literal).ok().and_then(|text| text.parse().ok()).map(f64::to_bits).and_then(from_double)
            }
        };
        self.advance(literal.len());
        bits.ok_or_else(|| Error::new(format!("this is not an exact constant of type '{ty}'")))
    }

    /// The members of an aggregate or vector, from its opening bracket.
    fn members(&mut self, ty: Type, close: u8, pool: &mut ConstPool) -> Result<Const> {
        let types = &self.module.types;
        let width = types.as_array(ty).and_then(|(element, _)| ConstPool::data_width(element));
        let (mut members, mut count) = (Vec::new(), 0);
        // A table of numbers goes straight into bytes, until a member turns out to be something else.
        let (mut bytes, mut flat_width) = (Vec::new(), width);
        self.advance(1);
        self.list(close, |parser| {
            let start = parser.offset;
            let found = parser.ty()?;
            if let Some(wanted) = types.member(ty, count).filter(|&wanted| wanted != found) {
                return Err(parser.mismatch("the member", found, wanted).at(start));
            }
            count += 1;
            if let Some(width) = flat_width {
                let is_number = matches!(parser.peek(), b'0'..=b'9' | b'-');
                let bits = match found.is_float() {
                    true => is_number.then(|| parser.located(|parser| parser.float_literal(found))).transpose()?,
                    false => parser.short_int().map(|value| value as u128),
                };
                if let Some(bits) = bits {
                    bytes.extend_from_slice(&bits.to_le_bytes()[..width]);
                    return Ok(());
                }
                let to_bits = |element| ApInt::from_le_bytes(64, element).low_u128();
                members.extend(bytes.chunks(width).map(|element| pool.from_bits(found, to_bits(element))));
                flat_width = None;
            }
            parser.constant(found, pool).map(|member| members.push(member))
        })?;
        if count != types.member_count(ty) {
            bail!("the constant has {count} members, but its type has {}", types.member_count(ty));
        }
        if count == 0 && ty.is_array() {
            return Ok(pool.poison(ty));
        }
        Ok(if flat_width.is_some() { pool.data(ty, &bytes) } else { pool.aggregate(ty, &members) })
    }

    fn expression(&mut self, opcode: Opcode, ty: Type, pool: &mut ConstPool) -> Result<Const> {
        let mut expr = ConstExpr { flags: self.flags(opcode), ..ConstExpr::new(opcode, &[]) };
        if opcode == Opcode::Gep && self.eat_word("inrange") {
            let (start, end) = self.parenthesised(Self::signed_pair)?;
            expr.in_range = start.try_into().ok().zip(end.try_into().ok());
        }
        if matches!(opcode, Opcode::ICmp | Opcode::FCmp) {
            return Err(crate::assemble::unsupported("a comparison as a constant expression"));
        }
        self.expect(b'(')?;
        if opcode == Opcode::Gep {
            expr.source = self.ty()?;
            self.expect(b',')?;
        }
        let mut operands = vec![self.typed_constant(pool)?];
        while self.eat(b',') {
            self.eat_word("inrange");
            operands.push(self.typed_constant(pool)?);
        }
        if opcode.is_cast() {
            self.expect_word("to")?;
            let result = self.ty()?;
            if result != ty {
                return Err(self.mismatch("the cast", result, ty));
            }
        }
        self.expect(b')')?;
        crate::assemble::expression(self.module, pool, ty, ConstExpr { operands: &operands, ..expr })
    }

    pub fn signed_pair(&mut self) -> Result<(i64, i64)> {
        let first = self.signed_number()?;
        self.expect(b',')?;
        Ok((first, self.signed_number()?))
    }

    fn block_address(&mut self) -> Result<Constant<'static>> {
        let function = self.global()?;
        self.expect(b',')?;
        let label = self.id(b'%')?;
        let definition = &self.index.definitions[function];
        if definition.body.is_empty() {
            bail!("a blockaddress needs a function with a body");
        }
        let body = Cursor::new(&self.text[..definition.body.end], definition.body.start + 1);
        match definition.labels.get_or_init(|| find_labels(body).into()).get(&*label.key()) {
            Some(&block) => Ok(Constant::BlockAddress(function, block)),
            None => bail!("use of undefined label '%{label}'"),
        }
    }
}

/// The block of each label in a body, found without parsing it: a block's number is the count of terminators before it.
fn find_labels(mut cursor: Cursor) -> HashMap<Box<[u8]>, Block> {
    let (mut labels, mut terminators) = (HashMap::new(), 0);
    while !cursor.at_end() {
        if !cursor.at_label() {
            terminators += u32::from(Opcode::from_name(cursor.word()).is_some_and(Opcode::is_terminator));
        } else if let Ok(label) = { cursor }.bare_id() {
            labels.insert(label.key().into(), Block::from_u32(terminators));
        }
        if cursor.skip_item().is_err() {
            break;
        }
    }
    labels
}
