//! The sizes, alignments and field offsets of types, from a module's `target datalayout`.
//!
//! An aggregate's layout is computed on first use and kept with the type, so a module's data layout must be set before
//! anyone asks for a size.

use crate::limits::MAX_TYPE_BYTES;
use crate::{Align, Error, Module, Result, Size, Type, TypeData};

/// The ABI and preferred alignment of one width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rule {
    bits: u32,
    abi: Align,
    preferred: Align,
}

const fn rule(bits: u32, abi: u64, preferred: u64) -> Rule {
    Rule { bits, abi: Align::of_offset(abi), preferred: Align::of_offset(preferred) }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    /// As the module spells it; empty if the module has none.
    pub text: String,
    pub big_endian: bool,
    /// The width of a pointer. Sieve's targets have one kind of pointer, whatever the address space.
    pub pointer_bits: u32,
    pub stack_align: Option<Align>,
    pointer: Rule,
    aggregate: Rule,
    /// Sorted by width, as are the next two.
    ints: Vec<Rule>,
    floats: Vec<Rule>,
    vectors: Vec<Rule>,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            text: String::new(),
            big_endian: false,
            pointer_bits: 64,
            stack_align: None,
            pointer: rule(64, 8, 8),
            aggregate: rule(0, 1, 8),
            ints: vec![rule(8, 1, 1), rule(16, 2, 2), rule(32, 4, 4), rule(64, 4, 8)],
            floats: Vec::new(),
            vectors: Vec::new(),
        }
    }
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<Self> {
        let mut layout = Self { text: text.to_owned(), ..Self::default() };
        for part in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(part).ok_or_else(|| Error::new(format!("invalid data layout component '{part}'")))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (kind, rest) = part.split_at_checked(1)?;
        let mut fields =
            rest.split(':').map(|field| if field.is_empty() { Some(0) } else { field.parse::<u32>().ok() });
        let align = |bits: u32| Align::from_bytes((bits / 8).max(1).into()).filter(|_| bits.is_multiple_of(8));
        let mut next_rule = |skip: usize| {
            let bits = fields.nth(skip)??;
            let abi = align(fields.next()??)?;
            Some(Rule { bits, abi, preferred: fields.next().map_or(Some(abi), |bits| align(bits?))?.max(abi) })
        };
        let set = |rules: &mut Vec<Rule>, new: Rule| match rules.binary_search_by_key(&new.bits, |rule| rule.bits) {
            Ok(index) => rules[index] = new,
            Err(index) => rules.insert(index, new),
        };
        match kind {
            "e" | "E" if rest.is_empty() => self.big_endian = kind == "E",
            "i" => set(&mut self.ints, next_rule(0)?),
            "f" => set(&mut self.floats, next_rule(0)?),
            "v" => set(&mut self.vectors, next_rule(0)?),
            "a" => self.aggregate = next_rule(0)?,
            "p" if rest.starts_with(':') || rest.starts_with("0:") => {
                self.pointer = next_rule(1).filter(|rule| matches!(rule.bits, 16 | 32 | 64))?;
                self.pointer_bits = self.pointer.bits;
            }
            "S" => self.stack_align = Some(align(rest.parse().ok()?)?),
            "p" | "m" | "n" | "F" | "P" | "A" | "G" | "s" => {}
            _ => return None,
        }
        Some(())
    }

    /// The integer type as wide as a pointer.
    #[inline]
    pub fn pointer_int(&self) -> Type {
        Type::int(self.pointer_bits)
    }

    /// `ty`, with pointers replaced by integers of their width.
    #[inline]
    pub fn without_pointers(&self, ty: Type) -> Type {
        if ty.is_ptr_or_vector() { ty.with_int_lanes(self.pointer_bits) } else { ty }
    }

    /// The width of a scalar, or of each lane of a vector, pointers included.
    #[inline]
    pub fn lane_bits(&self, ty: Type) -> u32 {
        if ty.is_ptr_or_vector() { self.pointer_bits } else { ty.lane_bits() }
    }

    /// The bytes that storing a scalar or vector writes.
    #[inline]
    pub fn store_size(&self, ty: Type) -> Size {
        Size::new((self.lane_bits(ty) * ty.lanes()).div_ceil(8).into(), ty.is_scalable())
    }

    fn rule(&self, ty: Type) -> Rule {
        if ty.is_ptr() {
            return self.pointer;
        }
        let bits = self.lane_bits(ty) * ty.lanes();
        if ty.is_int() {
            return *self.ints.iter().find(|rule| rule.bits >= bits).unwrap_or(&self.ints[self.ints.len() - 1]);
        }
        let rules = if ty.is_vector() { &self.vectors } else { &self.floats };
        let natural = bits.div_ceil(8).next_power_of_two().into();
        rules.iter().find(|rule| rule.bits == bits).copied().unwrap_or(rule(bits, natural, natural))
    }
}

pub(crate) struct Layout {
    size: Size,
    align: Align,
    offsets: Box<[Size]>,
}

impl Module {
    fn layout_of(&self, ty: Type) -> Option<&Layout> {
        let entry = self.types.entry(ty)?;
        entry.layout.get_or_init(|| self.compute_layout(&entry.data)).as_ref()
    }

    fn compute_layout(&self, data: &TypeData) -> Option<Layout> {
        let fits = |bytes: i64| (bytes as u64) <= MAX_TYPE_BYTES;
        match data {
            TypeData::Array { element, len } => {
                let stride = self.is_sized(*element).then(|| self.alloc_size(*element))?;
                let bytes = (stride.at_vscale(1) as u64).checked_mul(*len)?;
                let size = fits(bytes as i64).then(|| stride * *len as i64)?;
                Some(Layout { size, align: self.align_of(*element), offsets: Box::default() })
            }
            TypeData::Struct(data) if !data.opaque => {
                let (mut size, mut align) = (Size::ZERO, Align::BYTE);
                let mut offsets = Vec::with_capacity(data.fields.len());
                for &field in &data.fields {
                    if !self.is_sized(field) {
                        return None;
                    }
                    let field_align = if data.packed { Align::BYTE } else { self.align_of(field) };
                    let offset = size.align_to(field_align);
                    offsets.push(offset);
                    size = Some(offset + self.alloc_size(field)).filter(|size| fits(size.at_vscale(1)))?;
                    align = align.max(field_align);
                }
                let align = if data.packed { align } else { align.max(self.layout.aggregate.abi) };
                Some(Layout { size: size.align_to(align), align, offsets: offsets.into() })
            }
            TypeData::Target { name, .. } if **name == *b"aarch64.svcount" => {
                Some(Layout { size: Size::scalable(2), align: Align::from_log2(1), offsets: Box::default() })
            }
            _ => None,
        }
    }

    /// Whether values of the type can be in memory. The sizes of other types are zero.
    #[inline]
    pub fn is_sized(&self, ty: Type) -> bool {
        ty.is_scalar_or_vector() || self.layout_of(ty).is_some()
    }

    /// The bytes that a store of the type may write.
    #[inline]
    pub fn store_size(&self, ty: Type) -> Size {
        if ty.is_scalar_or_vector() {
            self.layout.store_size(ty)
        } else {
            self.layout_of(ty).map_or(Size::ZERO, |layout| layout.size)
        }
    }

    /// The distance between the elements of an array of the type.
    #[inline]
    pub fn alloc_size(&self, ty: Type) -> Size {
        let size = self.store_size(ty);
        if ty.is_scalar_or_vector() { size.align_to(self.layout.rule(ty).abi) } else { size }
    }

    /// The alignment that the ABI requires.
    pub fn align_of(&self, ty: Type) -> Align {
        if ty.is_scalar_or_vector() {
            self.layout.rule(ty).abi
        } else {
            self.layout_of(ty).map_or(Align::BYTE, |layout| layout.align)
        }
    }

    /// The alignment of a variable or stack slot that does not state one.
    pub fn preferred_align(&self, ty: Type) -> Align {
        match self.types.get(ty) {
            Some(TypeData::Array { element, .. }) => self.preferred_align(*element),
            Some(TypeData::Struct(_)) => self.align_of(ty).max(self.layout.aggregate.preferred),
            None if ty.is_scalar_or_vector() => self.layout.rule(ty).preferred,
            _ => self.align_of(ty),
        }
    }

    /// The offset of a struct's field or an array's element.
    #[inline]
    pub fn field_offset(&self, ty: Type, index: u64) -> Size {
        if ty.is_struct() {
            return self.layout_of(ty).map_or(Size::ZERO, |layout| layout.offsets[index as usize]);
        }
        self.types.member(ty, index).map_or(Size::ZERO, |element| self.alloc_size(element) * index as i64)
    }
}
