//! Constants, interned in a pool. A module has one pool for its initialisers, and each body has its own.
//!
//! A value has one form, so within a pool equal constants have equal ids:
//! - a scalar zero is an `Int` or a `Float`, and every other all-zero constant is `Zero`, which takes no memory;
//! - an aggregate or vector that is all `undef` or all `poison` is `Undef` or `Poison`;
//! - a vector whose lanes are all the same is a `Splat`;
//! - an array of `i8`, `i16`, `i32`, `i64` or floats of those widths is `Data`.

use std::hash::BuildHasher;

use cranelift_entity::PrimaryMap;
use hashbrown::{DefaultHashBuilder, HashTable};

use crate::{ApInt, Block, Flags, Global, Md, Opcode, Span, Type, Types};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Const(u32);
cranelift_entity::entity_impl!(Const, "const");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constant<'a> {
    Int(&'a ApInt),
    /// The bits of a float.
    Float(u128),
    /// `null`, `zeroinitializer` or `none`.
    Zero,
    Undef,
    Poison,
    /// A vector with this in every lane.
    Splat(Const),
    /// The members of an array or struct, or the lanes of a fixed vector.
    Aggregate(&'a [Const]),
    /// The elements of an array, each little-endian whatever the target.
    Data(&'a [u8]),
    /// The address of a global.
    Global(Global),
    /// `dso_local_equivalent @f`: an address in this shared object that calls `f`.
    DsoLocalEquivalent(Global),
    /// `no_cfi @f`: the address of `f` itself.
    NoCfi(Global),
    BlockAddress(Global, Block),
    Expr(ConstExpr<'a>),
    /// A metadata node as an intrinsic's argument. A string is a node of kind `MdKind::Value`.
    Metadata(Md),
}

/// An instruction whose operands are constants: a cast, a `getelementptr`, an `add`, a `sub` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConstExpr<'a> {
    pub opcode: Opcode,
    pub flags: Flags,
    /// For `getelementptr`, the source element type.
    pub source: Type,
    /// For `getelementptr`, the offsets of `inrange(start, end)`.
    pub in_range: Option<(i32, i32)>,
    pub operands: &'a [Const],
}

impl<'a> ConstExpr<'a> {
    pub fn new(opcode: Opcode, operands: &'a [Const]) -> Self {
        Self { opcode, flags: Flags::empty(), source: Type::VOID, in_range: None, operands }
    }
}

#[derive(Clone, Debug)]
enum Stored {
    Int(ApInt),
    Aggregate(Span),
    Data(Span),
    Expr {
        opcode: Opcode,
        flags: Flags,
        source: Type,
        in_range: Option<(i32, i32)>,
        operands: Span,
    },
    /// A form that borrows nothing.
    Plain(Constant<'static>),
}

#[derive(Clone, Debug, Default)]
pub struct ConstPool {
    types: PrimaryMap<Const, Type>,
    stored: PrimaryMap<Const, Stored>,
    members: Vec<Const>,
    bytes: Vec<u8>,
    ids: HashTable<(u32, Const)>,
    hasher: DefaultHashBuilder,
}

/// Spreads a 32-bit hash over the bits that the table looks at.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl ConstPool {
    pub fn clear(&mut self) {
        // Clearing a table costs its capacity, which one huge function should not leave to all later ones.
        if self.ids.capacity() > 256 + 16 * self.ids.len() {
            self.ids = HashTable::new();
        }
        self.ids.clear();
        self.types.clear();
        self.stored.clear();
        self.members.clear();
        self.bytes.clear();
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.types.len()
    }

    pub fn is_empty(&self) -> bool {
        self.types.is_empty()
    }

    /// Every constant, each after those that it contains.
    pub fn iter(&self) -> impl Iterator<Item = Const> + use<> {
        self.types.keys()
    }

    #[inline]
    pub fn type_of(&self, constant: Const) -> Type {
        self.types[constant]
    }

    #[inline]
    pub fn get(&self, constant: Const) -> Constant<'_> {
        match self.stored[constant] {
            Stored::Int(ref value) => Constant::Int(value),
            Stored::Aggregate(span) => Constant::Aggregate(&self.members[span.range()]),
            Stored::Data(span) => Constant::Data(&self.bytes[span.range()]),
            Stored::Expr { opcode, flags, source, in_range, operands } => {
                Constant::Expr(ConstExpr { opcode, flags, source, in_range, operands: &self.members[operands.range()] })
            }
            Stored::Plain(plain) => plain,
        }
    }

    /// Adds a constant in its canonical form.
    pub fn add(&mut self, ty: Type, constant: Constant<'_>) -> Const {
        match constant {
            Constant::Zero => self.zero(ty),
            Constant::Splat(lane) => self.splat(ty, lane),
            Constant::Aggregate(members) => self.aggregate(ty, members),
            Constant::Data(bytes) => self.data(ty, bytes),
            _ => self.intern(ty, constant),
        }
    }

    #[inline]
    fn intern(&mut self, ty: Type, constant: Constant<'_>) -> Const {
        let hash = match constant {
            Constant::Int(value) => self.hasher.hash_one((ty, value.low_u128())),
            _ => self.hasher.hash_one((ty, constant)),
        } as u32;
        let same = |&(old, id): &(u32, Const)| old == hash && self.types[id] == ty && self.get(id) == constant;
        match self.ids.find(widen(hash), same) {
            Some(&(_, id)) => id,
            None => self.insert(hash, ty, constant),
        }
    }

    fn insert(&mut self, hash: u32, ty: Type, constant: Constant<'_>) -> Const {
        use Constant::*;
        let stored = match constant {
            Int(value) => Stored::Int(value.clone()),
            Aggregate(members) => Stored::Aggregate(Span::push(&mut self.members, members)),
            Data(bytes) => Stored::Data(Span::push(&mut self.bytes, bytes)),
            Expr(ConstExpr { opcode, flags, source, in_range, operands }) => {
                Stored::Expr { opcode, flags, source, in_range, operands: Span::push(&mut self.members, operands) }
            }
            Float(bits) => Stored::Plain(Float(bits)),
            Zero => Stored::Plain(Zero),
            Undef => Stored::Plain(Undef),
            Poison => Stored::Plain(Poison),
            Splat(lane) => Stored::Plain(Splat(lane)),
            Global(global) => Stored::Plain(Global(global)),
            DsoLocalEquivalent(global) => Stored::Plain(DsoLocalEquivalent(global)),
            NoCfi(global) => Stored::Plain(NoCfi(global)),
            BlockAddress(function, block) => Stored::Plain(BlockAddress(function, block)),
            Metadata(node) => Stored::Plain(Metadata(node)),
        };
        self.stored.push(stored);
        let id = self.types.push(ty);
        self.ids.insert_unique(widen(hash), (hash, id), |&(hash, _)| widen(hash));
        id
    }

    /// A scalar integer of the value's width.
    #[inline]
    pub fn apint(&mut self, value: &ApInt) -> Const {
        self.intern(Type::int(value.bits()), Constant::Int(value))
    }

    /// An integer, or a splat of one. `value` is sign-extended or truncated to fit.
    #[inline]
    pub fn int(&mut self, ty: Type, value: i64) -> Const {
        let lane = self.apint(&ApInt::from_i64(ty.lane_bits(), value));
        self.splat(ty, lane)
    }

    pub fn bool(&mut self, value: bool) -> Const {
        self.int(Type::I1, value.into())
    }

    /// A float with these bits, or a splat of one.
    pub fn float(&mut self, ty: Type, bits: u128) -> Const {
        let lane = self.intern(ty.lane_type(), Constant::Float(bits));
        self.splat(ty, lane)
    }

    /// The value of any type whose bits are all zero.
    pub fn zero(&mut self, ty: Type) -> Const {
        if ty.is_int() {
            self.apint(&ApInt::zero(ty.lane_bits()))
        } else {
            self.intern(ty, if ty.is_float() { Constant::Float(0) } else { Constant::Zero })
        }
    }

    pub fn undef(&mut self, ty: Type) -> Const {
        self.intern(ty, Constant::Undef)
    }

    pub fn poison(&mut self, ty: Type) -> Const {
        self.intern(ty, Constant::Poison)
    }

    pub fn global(&mut self, global: Global) -> Const {
        self.intern(Type::PTR, Constant::Global(global))
    }

    /// A vector of type `ty` with `lane` in every lane, or `lane` itself if `ty` is a scalar.
    #[inline]
    pub fn splat(&mut self, ty: Type, lane: Const) -> Const {
        if !ty.is_vector() {
            return lane;
        }
        let form = self.uniform_form(&[lane]).unwrap_or(Constant::Splat(lane));
        self.intern(ty, form)
    }

    /// An array, struct or fixed vector.
    pub fn aggregate(&mut self, ty: Type, members: &[Const]) -> Const {
        if let Some(form) = self.uniform_form(members) {
            return self.intern(ty, form);
        }
        if ty.is_vector() && members.iter().all(|&lane| lane == members[0]) {
            return self.splat(ty, members[0]);
        }
        match self.flatten(members).filter(|_| ty.is_array()) {
            Some(bytes) => self.intern(ty, Constant::Data(&bytes)),
            None => self.intern(ty, Constant::Aggregate(members)),
        }
    }

    /// An array whose elements have a [`Self::data_width`], from their little-endian bytes.
    pub fn data(&mut self, ty: Type, bytes: &[u8]) -> Const {
        self.intern(ty, if bytes.iter().all(|&byte| byte == 0) { Constant::Zero } else { Constant::Data(bytes) })
    }

    /// The bytes of each element, if arrays of this type are stored as [`Constant::Data`].
    pub fn data_width(element: Type) -> Option<usize> {
        let is_number = element.is_int() || element.is_float();
        is_number
            .then(|| element.lane_bits())
            .filter(|bits| matches!(bits, 8 | 16 | 32 | 64))
            .map(|bits| bits as usize / 8)
    }

    fn flatten(&self, members: &[Const]) -> Option<Vec<u8>> {
        let width = Self::data_width(self.type_of(members[0]))?;
        let mut bytes = Vec::with_capacity(width * members.len());
        for &member in members {
            bytes.extend_from_slice(&self.scalar_bits(member)?.to_le_bytes()[..width]);
        }
        Some(bytes)
    }

    fn uniform_form(&self, members: &[Const]) -> Option<Constant<'static>> {
        if members.iter().all(|&member| self.is_zero(member)) {
            return Some(Constant::Zero);
        }
        [Constant::Undef, Constant::Poison]
            .into_iter()
            .find(|&form| members.iter().all(|&member| self.get(member) == form))
    }

    /// An integer or float of type `ty` from its low bits.
    pub fn from_bits(&mut self, ty: Type, bits: u128) -> Const {
        if ty.is_float() { self.float(ty, bits) } else { self.apint(&ApInt::from_u128(ty.lane_bits(), bits)) }
    }

    /// The low 128 bits of a scalar integer or float.
    pub fn scalar_bits(&self, constant: Const) -> Option<u128> {
        match self.get(constant) {
            Constant::Int(value) => Some(value.low_u128()),
            Constant::Float(bits) => Some(bits),
            _ => None,
        }
    }

    /// Whether every bit is zero.
    pub fn is_zero(&self, constant: Const) -> bool {
        match self.get(constant) {
            Constant::Int(value) => value.is_zero(),
            form => matches!(form, Constant::Zero | Constant::Float(0)),
        }
    }

    pub fn is_undef_or_poison(&self, constant: Const) -> bool {
        matches!(self.get(constant), Constant::Undef | Constant::Poison)
    }

    /// A scalar integer.
    #[inline]
    pub fn as_int(&self, constant: Const) -> Option<&ApInt> {
        if let Stored::Int(value) = &self.stored[constant] { Some(value) } else { None }
    }

    /// A scalar integer, or the one in every lane of a vector.
    pub fn as_splat_int(&self, constant: Const) -> Option<ApInt> {
        let ty = self.type_of(constant);
        match self.get(constant) {
            Constant::Int(value) => Some(value.clone()),
            Constant::Splat(lane) => self.as_int(lane).cloned(),
            Constant::Zero if ty.is_int_or_vector() => Some(ApInt::zero(ty.lane_bits())),
            _ => None,
        }
    }

    /// One member of an aggregate or lane of a vector, whatever its form. `None` for an expression.
    pub fn member(&mut self, types: &Types, constant: Const, index: u64) -> Option<Const> {
        let ty = types.member(self.type_of(constant), index)?;
        match self.get(constant) {
            Constant::Zero => Some(self.zero(ty)),
            Constant::Undef => Some(self.undef(ty)),
            Constant::Poison => Some(self.poison(ty)),
            Constant::Splat(lane) => Some(lane),
            Constant::Aggregate(members) => members.get(index as usize).copied(),
            Constant::Data(bytes) => {
                let element = bytes.chunks_exact(Self::data_width(ty)?).nth(index as usize)?;
                let bits = element.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
                Some(self.from_bits(ty, bits))
            }
            _ => None,
        }
    }

    /// Copies a constant from another pool.
    pub fn import(&mut self, from: &ConstPool, constant: Const) -> Const {
        let ty = from.type_of(constant);
        let mut import_all = |all: &[Const]| all.iter().map(|&one| self.import(from, one)).collect::<Vec<_>>();
        match from.get(constant) {
            Constant::Splat(lane) => {
                let lane = self.import(from, lane);
                self.intern(ty, Constant::Splat(lane))
            }
            Constant::Aggregate(members) => {
                let members = import_all(members);
                self.intern(ty, Constant::Aggregate(&members))
            }
            Constant::Expr(expr) => {
                let operands = import_all(expr.operands);
                self.intern(ty, Constant::Expr(ConstExpr { operands: &operands, ..expr }))
            }
            form => self.intern(ty, form),
        }
    }
}
