//! Types as 32-bit ids.
//!
//! The id of a scalar or a vector spells the type out, so most questions need no table and two modules agree on it.
//! Arrays, structs, functions and target types are indices into a module's [`Types`]. Equal types have equal ids.

use std::borrow::Borrow;
use std::fmt;
use std::sync::OnceLock;

use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};

use crate::intern::Interner;
use crate::layout::Layout;
use crate::limits::{MAX_ADDRESS_SPACE, MAX_INT_BITS, MAX_LANES};
use crate::size::Size;

/// From the lowest bit: 4 for the kind, 14 for the width (a pointer's address space), 13 for the lanes (0 in a
/// scalar) and 1 for "scalable". An interned type has its index above the kind.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Type(u32);

const KIND_MASK: u32 = 0xf;
const WIDTH_SHIFT: u32 = 4;
const LANES_SHIFT: u32 = 18;
const SCALAR_MASK: u32 = (1 << LANES_SHIFT) - 1;
const SCALABLE: u32 = 1 << 31;

const INT: u32 = 1;
const POINTER: u32 = 2;
const IEEE_FLOAT: u32 = 3;
const OTHER_FLOAT: u32 = 4;
const LABEL: u32 = 5;
const METADATA: u32 = 6;
const TOKEN: u32 = 7;
const ARRAY: u32 = 8;
const STRUCT: u32 = 9;
const FUNCTION: u32 = 10;
const TARGET: u32 = 11;

crate::keywords::keywords! {
    FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Single = "float",
        Double = "double",
        Quad = "fp128",
    }
}

impl FloatKind {
    /// The bits of the value nearest to a `double`, given by its bits, and whether the two are equal. A signalling NaN
    /// stays signalling and a payload keeps its high bits, which the processor's conversions do not promise.
    pub fn round(self, double: u64) -> (u128, bool) {
        fn convert<F: Float>(double: u64) -> (u128, bool)
        where
            Double: FloatConvert<F>,
        {
            let (value, mut inexact) = (Double::from_bits(double.into()), false);
            let bits = value.convert(&mut inexact).value.to_bits();
            let quiet_bit = if value.is_signaling() && !inexact { 1 << (F::PRECISION - 2) } else { 0 };
            (bits & !quiet_bit, !inexact)
        }
        let value = f64::from_bits(double);
        match self {
            Self::Half => convert::<Half>(double),
            Self::BFloat => convert::<BFloat>(double),
            Self::Single if value.is_nan() => convert::<Single>(double),
            Self::Single => ((value as f32).to_bits().into(), f64::from(value as f32) == value),
            Self::Double => (double.into(), true),
            Self::Quad => convert::<Quad>(double),
        }
    }
}

impl Type {
    pub const VOID: Self = Self(0);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const F16: Self = Self::scalar(IEEE_FLOAT, 16);
    pub const BF16: Self = Self::scalar(OTHER_FLOAT, 16);
    pub const F32: Self = Self::scalar(IEEE_FLOAT, 32);
    pub const F64: Self = Self::scalar(IEEE_FLOAT, 64);
    pub const F128: Self = Self::scalar(IEEE_FLOAT, 128);
    pub const PTR: Self = Self::pointer(0);
    pub const LABEL: Self = Self(LABEL);
    pub const METADATA: Self = Self(METADATA);
    pub const TOKEN: Self = Self(TOKEN);

    const fn scalar(kind: u32, width: u32) -> Self {
        Self(kind | width << WIDTH_SHIFT)
    }

    /// The field has room up to twice the limit, less one, for the compiler's own wider intermediates.
    #[inline]
    pub const fn int(bits: u32) -> Self {
        assert!(bits > 0 && bits < 2 * MAX_INT_BITS, "integer width out of range");
        Self::scalar(INT, bits)
    }

    pub const fn float(kind: FloatKind) -> Self {
        match kind {
            FloatKind::Half => Self::F16,
            FloatKind::BFloat => Self::BF16,
            FloatKind::Single => Self::F32,
            FloatKind::Double => Self::F64,
            FloatKind::Quad => Self::F128,
        }
    }

    pub const fn pointer(address_space: u32) -> Self {
        assert!(address_space <= MAX_ADDRESS_SPACE, "address space out of range");
        Self::scalar(POINTER, address_space)
    }

    /// `<lanes x lane>`.
    #[inline]
    pub const fn vector(lane: Self, lanes: u32) -> Self {
        Self::vector_of(lane, lanes, false)
    }

    /// `<vscale x lanes x lane>`.
    #[inline]
    pub const fn scalable(lane: Self, lanes: u32) -> Self {
        Self::vector_of(lane, lanes, true)
    }

    #[inline]
    pub const fn vector_of(lane: Self, lanes: u32, is_scalable: bool) -> Self {
        assert!(lane.is_scalar() && lanes > 0 && lanes < 2 * MAX_LANES, "invalid vector type");
        Self(lane.0 | lanes << LANES_SHIFT | if is_scalable { SCALABLE } else { 0 })
    }

    /// The id itself, for packing into other keys.
    #[inline]
    pub const fn to_raw(self) -> u32 {
        self.0
    }

    #[inline]
    pub const fn from_raw(raw: u32) -> Self {
        Self(raw)
    }

    #[inline]
    const fn kind(self) -> u32 {
        self.0 & KIND_MASK
    }

    #[inline]
    const fn width(self) -> u32 {
        (self.0 & SCALAR_MASK) >> WIDTH_SHIFT
    }

    #[inline]
    pub const fn is_void(self) -> bool {
        self.0 == 0
    }

    /// An integer, float or pointer, or a vector of them.
    #[inline]
    pub const fn is_scalar_or_vector(self) -> bool {
        matches!(self.kind(), INT..=OTHER_FLOAT)
    }

    /// An integer, float or pointer.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        self.is_scalar_or_vector() && self.0 <= SCALAR_MASK
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self.is_scalar_or_vector() && self.0 > SCALAR_MASK
    }

    /// A scalable vector.
    #[inline]
    pub const fn is_scalable(self) -> bool {
        self.0 & SCALABLE != 0
    }

    #[inline]
    pub const fn is_fixed_vector(self) -> bool {
        self.is_vector() && !self.is_scalable()
    }

    /// A scalar integer.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.is_int_or_vector() && self.0 <= SCALAR_MASK
    }

    /// A scalar float.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.is_float_or_vector() && self.0 <= SCALAR_MASK
    }

    /// A scalar pointer.
    #[inline]
    pub const fn is_ptr(self) -> bool {
        self.is_ptr_or_vector() && self.0 <= SCALAR_MASK
    }

    #[inline]
    pub const fn is_int_or_vector(self) -> bool {
        self.kind() == INT
    }

    #[inline]
    pub const fn is_float_or_vector(self) -> bool {
        matches!(self.kind(), IEEE_FLOAT | OTHER_FLOAT)
    }

    #[inline]
    pub const fn is_ptr_or_vector(self) -> bool {
        self.kind() == POINTER
    }

    /// `i1` or a vector of it.
    #[inline]
    pub const fn is_bool_or_vector(self) -> bool {
        self.0 & SCALAR_MASK == Self::I1.0
    }

    /// A vector of `i1`.
    #[inline]
    pub const fn is_mask(self) -> bool {
        self.is_bool_or_vector() && self.0 > SCALAR_MASK
    }

    #[inline]
    pub const fn is_array(self) -> bool {
        self.kind() == ARRAY
    }

    #[inline]
    pub const fn is_struct(self) -> bool {
        self.kind() == STRUCT
    }

    #[inline]
    pub const fn is_aggregate(self) -> bool {
        self.is_array() || self.is_struct()
    }

    #[inline]
    pub const fn is_function(self) -> bool {
        self.kind() == FUNCTION
    }

    /// `target("name", ...)`.
    pub const fn is_target(self) -> bool {
        self.kind() == TARGET
    }

    /// The width of a scalar integer.
    #[inline]
    pub const fn int_bits(self) -> Option<u32> {
        if self.is_int() { Some(self.width()) } else { None }
    }

    /// The width of an integer or float, or of each lane of a vector of them. For a pointer, ask the data layout.
    #[inline]
    pub const fn lane_bits(self) -> u32 {
        debug_assert!(self.is_int_or_vector() || self.is_float_or_vector());
        self.width()
    }

    /// The width of an integer, a float or a vector of them.
    #[inline]
    pub const fn bits(self) -> Size {
        Size::new(self.min_bits() as i64, self.is_scalable())
    }

    /// [`Self::bits`] at `vscale` 1.
    #[inline]
    pub const fn min_bits(self) -> u32 {
        self.lane_bits() * self.lanes()
    }

    /// The format of a float, or of the lanes of a vector of floats.
    #[inline]
    pub const fn float_kind(self) -> Option<FloatKind> {
        Some(match self.lane_type() {
            Self::F16 => FloatKind::Half,
            Self::BF16 => FloatKind::BFloat,
            Self::F32 => FloatKind::Single,
            Self::F64 => FloatKind::Double,
            Self::F128 => FloatKind::Quad,
            _ => return None,
        })
    }

    /// The address space of a pointer or a vector of pointers.
    pub const fn address_space(self) -> Option<u32> {
        if self.is_ptr_or_vector() { Some(self.width()) } else { None }
    }

    /// A vector's lane type. Any other type is its own.
    #[inline]
    pub const fn lane_type(self) -> Self {
        if self.is_scalar_or_vector() { Self(self.0 & SCALAR_MASK) } else { self }
    }

    /// A vector's lanes at `vscale` 1, or 1 for any other type.
    #[inline]
    pub const fn lanes(self) -> u32 {
        if self.is_vector() { (self.0 & !SCALABLE) >> LANES_SHIFT } else { 1 }
    }

    #[inline]
    pub const fn lane_count(self) -> Size {
        Size::new(self.lanes() as i64, self.is_scalable())
    }

    /// The same shape with another lane type: `lane` itself, if this is no vector.
    #[inline]
    pub const fn with_lane_type(self, lane: Self) -> Self {
        debug_assert!(lane.is_scalar());
        if self.is_vector() { Self(self.0 & !SCALAR_MASK | lane.0) } else { lane }
    }

    /// A vector of `lanes` of this type's lanes, scalable if this is.
    #[inline]
    pub const fn with_lanes(self, lanes: u32) -> Self {
        Self::vector_of(self.lane_type(), lanes, self.is_scalable())
    }

    /// The same shape with integer lanes of `bits`.
    #[inline]
    pub const fn with_int_lanes(self, bits: u32) -> Self {
        self.with_lane_type(Self::int(bits))
    }

    /// The integer type of the same shape and width as this integer or float type.
    #[inline]
    pub const fn as_int(self) -> Self {
        self.with_int_lanes(self.lane_bits())
    }

    /// What comparing two values of this type gives.
    #[inline]
    pub const fn mask_type(self) -> Self {
        self.with_lane_type(Self::I1)
    }

    /// What a `getelementptr` of this pointer type gives after one more index: a vector, if the index is one.
    #[inline]
    pub const fn indexed_by(self, index: Self) -> Self {
        if self.is_ptr() { index.with_lane_type(self) } else { self }
    }

    /// Whether both are scalars, or both are vectors with the same lane count.
    #[inline]
    pub const fn same_shape(self, other: Self) -> bool {
        self.mask_type().0 == other.mask_type().0
    }
}

/// LLVM's spelling of a scalar or vector. [`Types::display`] spells the others too.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            let vscale = if self.is_scalable() { "vscale x " } else { "" };
            return write!(f, "<{vscale}{} x {}>", self.lanes(), self.lane_type());
        }
        if let Some(kind) = self.float_kind() {
            return f.write_str(kind.name());
        }
        match self.kind() {
            INT => write!(f, "i{}", self.width()),
            POINTER if self.width() == 0 => f.write_str("ptr"),
            POINTER => write!(f, "ptr addrspace({})", self.width()),
            LABEL => f.write_str("label"),
            METADATA => f.write_str("metadata"),
            TOKEN => f.write_str("token"),
            ARRAY => f.write_str("array"),
            STRUCT => f.write_str("struct"),
            FUNCTION => f.write_str("function"),
            TARGET => f.write_str("target type"),
            _ => f.write_str("void"),
        }
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StructType {
    /// Two structs with different names are different types. A literal struct has none.
    pub name: Option<Box<[u8]>>,
    pub fields: Box<[Type]>,
    pub packed: bool,
    /// Declared without a body, so it has no size.
    pub opaque: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    pub params: Box<[Type]>,
    pub variadic: bool,
}

/// A type that its id does not spell out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeData {
    Array { element: Type, len: u64 },
    Struct(StructType),
    Function(Signature),
    Target { name: Box<[u8]>, types: Box<[Type]>, ints: Box<[u32]> },
}

impl TypeData {
    fn parts(&self) -> impl Iterator<Item = Type> {
        let (first, rest): (Option<Type>, &[Type]) = match self {
            Self::Array { element, .. } => (Some(*element), &[]),
            Self::Struct(data) => (None, &data.fields),
            Self::Function(signature) => (Some(signature.result), &signature.params),
            Self::Target { types, .. } => (None, types),
        };
        first.into_iter().chain(rest.iter().copied())
    }
}

/// How big a type is as a tree. Types share their parts, so a short input can describe a vast one. Counts saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeExtent {
    /// How many interned types nest in it, itself included.
    pub depth: u32,
    /// The scalars and vectors in a value of the type. An empty aggregate counts as one.
    pub leaves: u32,
    /// The types in its spelling.
    pub words: u32,
}

pub(crate) struct Entry {
    pub data: TypeData,
    extent: TypeExtent,
    pub layout: OnceLock<Option<Layout>>,
}

impl Borrow<TypeData> for Entry {
    fn borrow(&self) -> &TypeData {
        &self.data
    }
}

/// A module's arrays, structs, function types and target types.
#[derive(Default)]
pub struct Types(Interner<Entry>);

impl Types {
    pub fn intern(&self, data: &TypeData) -> Type {
        let kind = match data {
            TypeData::Array { .. } => ARRAY,
            TypeData::Struct(_) => STRUCT,
            TypeData::Function(_) => FUNCTION,
            TypeData::Target { .. } => TARGET,
        };
        let index =
            self.0.intern(data, || Entry { data: data.clone(), extent: self.measure(data), layout: OnceLock::new() });
        assert!(index < SCALABLE >> WIDTH_SHIFT, "too many types");
        Type::scalar(kind, index)
    }

    pub fn array(&self, element: Type, len: u64) -> Type {
        self.intern(&TypeData::Array { element, len })
    }

    /// The literal struct `{ fields }`.
    pub fn structure(&self, fields: &[Type]) -> Type {
        self.intern(&TypeData::Struct(StructType { fields: fields.into(), ..StructType::default() }))
    }

    pub fn function(&self, result: Type, params: &[Type], variadic: bool) -> Type {
        self.intern(&TypeData::Function(Signature { result, params: params.into(), variadic }))
    }

    #[inline]
    pub(crate) fn entry(&self, ty: Type) -> Option<&Entry> {
        (ty.kind() >= ARRAY).then(|| self.0.get(ty.0 >> WIDTH_SHIFT))
    }

    /// `None` for a type that its id spells out.
    #[inline]
    pub fn get(&self, ty: Type) -> Option<&TypeData> {
        self.entry(ty).map(|entry| &entry.data)
    }

    pub fn extent(&self, ty: Type) -> TypeExtent {
        self.entry(ty).map_or(TypeExtent { depth: 0, leaves: 1, words: 1 }, |entry| entry.extent)
    }

    fn measure(&self, data: &TypeData) -> TypeExtent {
        let mut whole = TypeExtent { depth: 1, leaves: 0, words: 1 };
        for part in data.parts() {
            let TypeExtent { depth, leaves, words } = self.extent(part);
            let is_named = self.as_struct(part).is_some_and(|data| data.name.is_some());
            whole.depth = whole.depth.max(depth + 1);
            whole.leaves = whole.leaves.saturating_add(leaves);
            whole.words = whole.words.saturating_add(if is_named { 1 } else { words });
        }
        let copies = if let TypeData::Array { len, .. } = *data { len.try_into().unwrap_or(u32::MAX) } else { 1 };
        TypeExtent { leaves: whole.leaves.saturating_mul(copies).max(1), ..whole }
    }

    /// The element type and length of an array.
    pub fn as_array(&self, ty: Type) -> Option<(Type, u64)> {
        match self.get(ty)? {
            TypeData::Array { element, len } => Some((*element, *len)),
            _ => None,
        }
    }

    pub fn as_struct(&self, ty: Type) -> Option<&StructType> {
        match self.get(ty)? {
            TypeData::Struct(data) => Some(data),
            _ => None,
        }
    }

    pub fn as_function(&self, ty: Type) -> Option<&Signature> {
        match self.get(ty)? {
            TypeData::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// A struct's fields; empty for any other type.
    pub fn fields(&self, ty: Type) -> &[Type] {
        self.as_struct(ty).map_or(&[], |data| &data.fields)
    }

    /// The number of an aggregate's members or a vector's lanes; 0 for any other type.
    pub fn member_count(&self, ty: Type) -> u64 {
        match self.get(ty) {
            Some(TypeData::Array { len, .. }) => *len,
            Some(TypeData::Struct(data)) => data.fields.len() as u64,
            _ if ty.is_vector() => ty.lanes().into(),
            _ => 0,
        }
    }

    /// The type of a struct's field, an array's element or a vector's lane. Only a struct checks the index.
    #[inline]
    pub fn member(&self, ty: Type, index: u64) -> Option<Type> {
        match self.get(ty) {
            Some(TypeData::Array { element, .. }) => Some(*element),
            Some(TypeData::Struct(data)) => data.fields.get(usize::try_from(index).ok()?).copied(),
            _ => ty.is_vector().then(|| ty.lane_type()),
        }
    }

    /// The member that the indices of an `extractvalue` or `insertvalue` name, if they are in range.
    pub fn member_at(&self, ty: Type, path: &[u32]) -> Option<Type> {
        path.iter().try_fold(ty, |ty, &index| {
            let in_range = ty.is_aggregate() && u64::from(index) < self.member_count(ty);
            self.member(ty, index.into()).filter(|_| in_range)
        })
    }

    /// Spells a type for a message. Deep types are cut short.
    pub fn display(&self, ty: Type) -> impl fmt::Display {
        fmt::from_fn(move |f| self.write(f, ty, 3))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, ty: Type, depth: u32) -> fmt::Result {
        let Some(data) = self.get(ty) else { return write!(f, "{ty}") };
        let Some(depth) = depth.checked_sub(1) else { return f.write_str("...") };
        let one = |ty| fmt::from_fn(move |f| self.write(f, ty, depth));
        let list = |types: &[Type]| {
            let shown = types.iter().take(16).map(|&ty| one(ty).to_string());
            shown.chain((types.len() > 16).then(|| "...".into())).collect::<Vec<_>>().join(", ")
        };
        match data {
            TypeData::Array { element, len } => write!(f, "[{len} x {}]", one(*element)),
            TypeData::Struct(StructType { name: Some(name), .. }) => write!(f, "%{}", String::from_utf8_lossy(name)),
            TypeData::Struct(data) if data.packed => write!(f, "<{{ {} }}>", list(&data.fields)),
            TypeData::Struct(data) => write!(f, "{{ {} }}", list(&data.fields)),
            TypeData::Function(Signature { result, params, variadic }) => {
                let dots = if *variadic { if params.is_empty() { "..." } else { ", ..." } } else { "" };
                write!(f, "{} ({}{dots})", one(*result), list(params))
            }
            TypeData::Target { name, .. } => write!(f, "target(\"{}\")", String::from_utf8_lossy(name)),
        }
    }
}
