//! Objects, and how values lie in them.

use sieve_ir::{Align, ApInt, Global, GlobalKind, Type};

use crate::{Fault, Interpreter, Result, Val, unsupported};

const FIRST_ADDRESS: u64 = 1 << 16;
/// Objects lie this far apart and are aligned to it, so that a stray access meets none.
const GAP: u64 = 1 << 12;
const MAX_OBJECT_BYTES: u64 = 1 << 26;

/// Bytes, each with a mask of its bits that are poison.
#[derive(Clone)]
pub(crate) struct Image {
    bytes: Vec<u8>,
    poison: Vec<u8>,
}

impl Image {
    fn new(size: usize, byte: u8) -> Image {
        Image { bytes: vec![byte; size], poison: vec![0; size] }
    }
}

struct Object {
    base: u64,
    image: Image,
    is_constant: bool,
}

/// The live objects, in the order of their addresses. No address is used twice.
#[derive(Default)]
pub(crate) struct Memory {
    objects: Vec<Object>,
    used: u64,
}

impl Memory {
    /// The object's index and the range within it.
    fn find(&self, address: u64, size: usize) -> Result<(usize, std::ops::Range<usize>)> {
        let index = self.objects.partition_point(|object| object.base <= address).checked_sub(1);
        let found = index.and_then(|index| {
            let start = usize::try_from(address - self.objects[index].base).ok()?;
            (start.checked_add(size)? <= self.objects[index].image.bytes.len()).then_some((index, start..start + size))
        });
        found.ok_or(Fault::Undefined("an access outside any object"))
    }

    pub fn read(&self, address: u64, size: usize) -> Result<Image> {
        let (index, range) = self.find(address, size)?;
        let image = &self.objects[index].image;
        Ok(Image { bytes: image.bytes[range.clone()].into(), poison: image.poison[range].into() })
    }

    pub fn write(&mut self, address: u64, image: &Image) -> Result<()> {
        let (index, range) = self.find(address, image.bytes.len())?;
        let object = Some(&mut self.objects[index])
            .filter(|object| !object.is_constant)
            .ok_or(Fault::Undefined("a store to a constant"))?;
        object.image.bytes[range.clone()].copy_from_slice(&image.bytes);
        object.image.poison[range].copy_from_slice(&image.poison);
        Ok(())
    }

    /// Whether both addresses are in one object, or just past its end.
    pub fn share_an_object(&self, one: u64, other: u64) -> bool {
        matches!((self.find(one, 0), self.find(other, 0)), (Ok(one), Ok(other)) if one.0 == other.0)
    }

    pub fn free(&mut self, address: u64) {
        self.objects.retain(|object| object.base != address);
    }
}

fn checked(address: &Val, align: Align) -> Result<u64> {
    let address = address.defined("an access through poison")?.low_u64();
    address.is_multiple_of(align.bytes()).then_some(address).ok_or(Fault::Undefined("a misaligned access"))
}

impl Interpreter<'_> {
    /// Makes an object with these contents, and gives its address.
    pub fn allocate(&mut self, bytes: &[u8]) -> u64 {
        let base = FIRST_ADDRESS + self.memory.used;
        self.memory.used += (bytes.len() as u64 + GAP).next_multiple_of(GAP);
        self.memory.objects.push(Object {
            base,
            image: Image { bytes: bytes.into(), poison: vec![0; bytes.len()] },
            is_constant: false,
        });
        base
    }

    pub(crate) fn allocate_uninitialised(&mut self, size: u64) -> Result<u64> {
        if size > MAX_OBJECT_BYTES {
            Err(Fault::Exhausted)
        } else {
            Ok(self.allocate(&vec![self.choice; size as usize]))
        }
    }

    /// None for a byte that holds poison.
    pub fn read(&self, address: u64, size: usize) -> Result<Vec<Option<u8>>> {
        let image = self.memory.read(address, size)?;
        Ok(image.bytes.into_iter().zip(image.poison).map(|(byte, poison)| (poison == 0).then_some(byte)).collect())
    }

    pub fn pointer(&self, address: u64) -> Val {
        Val::int(self.module.layout.pointer_bits, address)
    }

    /// A global gets its object when it is first asked for.
    pub fn address_of(&mut self, global: Global) -> Result<u64> {
        if let Some(&address) = self.addresses.get(&global) {
            return Ok(address);
        }
        let (module, data) = (self.module, &self.module[global]);
        let address = match data.kind {
            GlobalKind::Alias(target) => {
                self.constant(&module.consts, target)?.defined("an alias of poison")?.low_u64()
            }
            GlobalKind::Variable(_) => self.allocate_uninitialised(self.stride(data.value_type))?,
            GlobalKind::Function(_) | GlobalKind::Ifunc(_) => self.allocate(&[]),
        };
        self.addresses.insert(global, address);
        if let Some((variable, init)) = data.as_variable().and_then(|variable| Some((variable, variable.init?))) {
            let value = self.constant(&module.consts, init)?;
            self.store(&self.pointer(address), Align::BYTE, data.value_type, &value)?;
            let (index, _) = self.memory.find(address, 0)?;
            self.memory.objects[index].is_constant = variable.is_constant;
        }
        Ok(address)
    }

    pub(crate) fn stride(&self, ty: Type) -> u64 {
        self.module.alloc_size(ty).at_vscale(self.vscale) as u64
    }

    fn size(&self, ty: Type) -> usize {
        let bits = || self.lane_bits(ty) as usize * self.lane_count(ty);
        if ty.is_vector() { bits().div_ceil(8) } else { self.module.store_size(ty).at_vscale(self.vscale) as usize }
    }

    /// The type and the offset in bits of each lane or member.
    fn parts(&self, ty: Type) -> Vec<(Type, usize)> {
        if ty.is_vector() {
            return (0..self.lane_count(ty)).map(|lane| (ty.lane_type(), lane * self.lane_bits(ty) as usize)).collect();
        }
        let members = (0..self.module.types.member_count(ty))
            .filter_map(|index| Some((self.module.types.member(ty, index)?, index)));
        let offset = |member, index| {
            if ty.is_struct() {
                self.module.field_offset(ty, index).at_vscale(self.vscale) as u64
            } else {
                index * self.stride(member)
            }
        };
        members.map(|(member, index)| (member, offset(member, index) as usize * 8)).collect()
    }

    fn encode_at(&self, image: &mut Image, first: usize, ty: Type, value: &Val) {
        if let Val::Many(parts) = value {
            return self
                .parts(ty)
                .into_iter()
                .zip(parts)
                .for_each(|((ty, offset), part)| self.encode_at(image, first + offset, ty, part));
        }
        let bits = self.lane_bits(ty) as usize;
        let (target, source) = match value.bits() {
            Some(number) => (&mut image.bytes, number.to_le_bytes()),
            None => (&mut image.poison, vec![u8::MAX; bits.div_ceil(8)]),
        };
        if (first | bits).is_multiple_of(8) {
            return target[first / 8..][..bits / 8].copy_from_slice(&source[..bits / 8]);
        }
        (0..bits)
            .for_each(|bit| target[(first + bit) / 8] |= (source[bit / 8] >> (bit % 8) & 1) << ((first + bit) % 8));
    }

    fn decode_at(&self, image: &Image, first: usize, ty: Type) -> Val {
        if !ty.is_scalar() {
            return Val::Many(
                self.parts(ty).into_iter().map(|(ty, offset)| self.decode_at(image, first + offset, ty)).collect(),
            );
        }
        let (bits, shift) = (self.lane_bits(ty), (first % 8) as u32);
        let own = |bytes: &[u8]| {
            ApInt::from_le_bytes(shift + bits, &bytes[first / 8..(first + bits as usize).div_ceil(8)])
                .extract(shift, bits)
        };
        own(&image.poison).is_zero().then(|| own(&image.bytes)).into()
    }

    pub(crate) fn encode(&self, ty: Type, value: &Val) -> Result<Image> {
        if self.module.layout.big_endian {
            return unsupported("a big-endian module");
        }
        let mut image = Image::new(self.size(ty), 0);
        self.encode_at(&mut image, 0, ty, value);
        Ok(image)
    }

    pub(crate) fn bitcast(&self, from: Type, to: Type, value: &Val) -> Result<Val> {
        Ok(self.decode_at(&self.encode(from, value)?, 0, to))
    }

    pub(crate) fn load(&self, address: &Val, align: Align, ty: Type) -> Result<Val> {
        Ok(self.decode_at(&self.memory.read(checked(address, align)?, self.size(ty))?, 0, ty))
    }

    pub(crate) fn store(&mut self, address: &Val, align: Align, ty: Type, value: &Val) -> Result<()> {
        let image = self.encode(ty, value)?;
        self.memory.write(checked(address, align)?, &image)
    }
}
