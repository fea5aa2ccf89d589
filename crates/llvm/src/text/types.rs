//! Types. A typed pointer such as `i32*` is read as `ptr`.

use sieve_ir::*;

use super::Parser;
use super::cursor::is_word_byte;
use crate::assemble::{compound_type, int_type, pointer_type, unsupported, vector_type};
use crate::{bail, show};

impl Parser<'_> {
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        let ty = match *self.rest() {
            [b'p', b't', b'r', b' ' | b',', ..] => self.short_type(3, Type::PTR),
            [b'i', b'6', b'4', next, ..] if !is_word_byte(next) => self.short_type(3, Type::I64),
            [b'i', b'3', b'2', next, ..] if !is_word_byte(next) => self.short_type(3, Type::I32),
            [b'i', b'8', next, ..] if !is_word_byte(next) => self.short_type(2, Type::I8),
            [b'i', b'1', next, ..] if !is_word_byte(next) => self.short_type(2, Type::I1),
            _ => self.nested(Self::base_type)?,
        };
        let has_suffix = matches!(self.peek(), b'*' | b'(') || (self.peek() == b'a' && self.at_word("addrspace"));
        if has_suffix { self.nested(|parser| parser.type_suffixes(ty)) } else { Ok(ty) }
    }

    #[inline]
    fn short_type(&mut self, length: usize, ty: Type) -> Type {
        self.advance(length);
        ty
    }

    fn base_type(&mut self) -> Result<Type> {
        match self.peek() {
            b'%' => self.named_type(),
            b'{' => self.struct_type(None),
            b'<' if self.at_packed_struct() => self.struct_type(None),
            b'<' => {
                self.advance(1);
                let scalable = self.eat_word("vscale");
                if scalable {
                    self.expect_word("x")?;
                }
                let (lanes, lane) = self.count_and_element(b'>')?;
                vector_type(lane, lanes, scalable)
            }
            b'[' => {
                self.advance(1);
                let (len, element) = self.count_and_element(b']')?;
                compound_type(self.module, &TypeData::Array { element, len })
            }
            _ => self.keyword_type(),
        }
    }

    fn keyword_type(&mut self) -> Result<Type> {
        Ok(match self.take_word() {
            b"void" => Type::VOID,
            b"ptr" => Type::PTR,
            b"label" => Type::LABEL,
            b"metadata" => Type::METADATA,
            b"token" => Type::TOKEN,
            b"target" => self.parenthesised(Self::target_type)?,
            [b'i', width @ ..] if !width.is_empty() && width.iter().all(u8::is_ascii_digit) => int_type(
                width.iter().fold(0u64, |bits, digit| bits.saturating_mul(10).saturating_add((digit - b'0').into())),
            )?,
            word @ (b"x86_fp80" | b"ppc_fp128" | b"x86_mmx" | b"x86_amx") => {
                return Err(unsupported(&format!("the type '{}'", show(word))));
            }
            word => Type::float(FloatKind::from_name(word).ok_or_else(|| Error::new("expected a type"))?),
        })
    }

    fn count_and_element(&mut self, close: u8) -> Result<(u64, Type)> {
        let count = self.number()?;
        self.expect_word("x")?;
        let element = self.ty()?;
        self.expect(close).map(|()| (count, element))
    }

    pub fn at_packed_struct(&self) -> bool {
        let mut after = self.cursor;
        after.eat(b'<') && after.peek() == b'{'
    }

    fn struct_type(&mut self, name: Option<Box<[u8]>>) -> Result<Type> {
        let packed = self.eat(b'<');
        let mut fields = Vec::new();
        self.expect(b'{')?;
        self.list(b'}', |parser| parser.ty().map(|field| fields.push(field)))?;
        if packed {
            self.expect(b'>')?;
        }
        compound_type(self.module, &TypeData::Struct(StructType { name, fields: fields.into(), packed, opaque: false }))
    }

    fn target_type(&mut self) -> Result<Type> {
        let name = self.string()?.into();
        let (mut types, mut ints) = (Vec::new(), Vec::new());
        while self.eat(b',') {
            if self.peek().is_ascii_digit() { ints.push(self.number()?) } else { types.push(self.ty()?) }
        }
        compound_type(self.module, &TypeData::Target { name, types: types.into(), ints: ints.into() })
    }

    fn named_type(&mut self) -> Result<Type> {
        let id = self.id(b'%')?;
        let key = id.key();
        let Some(named) = self.index.types.get(&*key) else { bail!("use of undefined type '%{id}'") };
        // A struct may point to itself, so what a typed pointer points to is never resolved.
        if self.peek() == b'*' || self.at_word("addrspace") {
            return Ok(Type::I8);
        }
        match named.ty.get() {
            Some(&ty) => Ok(ty),
            None => self.at(named.offset).type_definition(&key).map(|ty| *named.ty.get_or_init(|| ty)),
        }
    }

    /// What follows `%name = type`.
    pub fn type_definition(&mut self, name: &[u8]) -> Result<Type> {
        if self.eat_word("opaque") {
            let opaque = StructType { name: Some(name.into()), opaque: true, ..StructType::default() };
            compound_type(self.module, &TypeData::Struct(opaque))
        } else if self.peek() == b'{' || self.at_packed_struct() {
            self.struct_type(Some(name.into()))
        } else {
            self.ty()
        }
    }

    /// An optional `addrspace(n)`, as the pointer type that it gives.
    pub fn address_space(&mut self) -> Result<Type> {
        if !self.eat_word("addrspace") {
            return Ok(Type::PTR);
        }
        self.parenthesised(|parser| {
            if parser.peek() == b'"' { parser.string().map(|_| Type::PTR) } else { pointer_type(parser.number()?) }
        })
    }

    fn type_suffixes(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            if self.eat(b'*') {
                ty = Type::PTR;
            } else if self.at_word("addrspace") {
                let pointer = self.address_space()?;
                if !self.eat(b'*') && ty != Type::PTR {
                    return Err(self.expected("'*'"));
                }
                ty = pointer;
            } else if self.eat(b'(') {
                let (mut params, mut variadic) = (Vec::new(), false);
                self.list(b')', |parser| {
                    if variadic {
                        return Err(parser.expected("')' after '...'"));
                    }
                    variadic = parser.eat_word("...");
                    if variadic { Ok(()) } else { parser.ty().map(|param| params.push(param)) }
                })?;
                ty = compound_type(
                    self.module,
                    &TypeData::Function(Signature { result: ty, params: params.into(), variadic }),
                )?;
            } else {
                return Ok(ty);
            }
        }
    }

    #[cold]
    pub fn mismatch(&self, what: &str, found: Type, wanted: Type) -> Error {
        let types = &self.module.types;
        Error::new(format!("{what} has type '{}', but '{}' is expected", types.display(found), types.display(wanted)))
    }
}
