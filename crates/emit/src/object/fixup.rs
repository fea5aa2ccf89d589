//! Places that wait for an address, and how they are filled in.

use object::elf::RelocationType;
use sieve_isa::{FixupKind, Modifier, Opcode};

use crate::{Error, Format, leb};

/// The room for a LEB128 number that is not known when it is written.
pub const PADDED_ULEB: usize = 4;

#[derive(Clone, Copy, Debug)]
pub enum Field {
    Data(u8),
    Uleb,
    Instruction {
        opcode: Opcode,
        operand: u8,
        kind: FixupKind,
        bits: u32,
    },
    /// Only a relocation of type zero.
    Nothing,
}

impl Field {
    /// Writes `value` at the start of `place`.
    pub fn fill(self, format: &dyn Format, place: &mut [u8], value: i64) -> Result<(), Error> {
        let conventions = format.conventions();
        let too_large =
            |room: &dyn std::fmt::Display| Error::Object(format!("the value {value} does not fit in {room}"));
        match self {
            Field::Data(bytes) => {
                let spare = 64 - u32::from(bytes) * 8;
                if value << spare >> spare != value && (value as u64).leading_zeros() < spare {
                    return Err(too_large(&format_args!("{bytes} bytes")));
                }
                store(&mut place[..bytes.into()], value as u64, conventions.big_endian);
            }
            Field::Uleb if leb::padded(&mut place[..PADDED_ULEB], value as u64) => {}
            Field::Uleb => return Err(too_large(&"a LEB128 number")),
            Field::Instruction { opcode, operand, bits, .. } => {
                let (table, size) = (conventions.table, conventions.table.size(opcode) as usize);
                let bits =
                    table.patch(opcode, operand.into(), bits, value).map_err(|_| too_large(&table.name(opcode)))?;
                place[..size].copy_from_slice(&table.bytes(bits, size as u8, conventions.big_endian)[..size]);
            }
            Field::Nothing => {}
        }
        Ok(())
    }

    pub fn relocation(self, format: &dyn Format, relative: bool, modifier: Modifier) -> Option<RelocationType> {
        match self {
            Field::Data(bytes) => format.data_relocation(bytes, relative, modifier),
            Field::Instruction { kind, .. } if !relative => format.relocation(kind, modifier),
            Field::Instruction { .. } | Field::Uleb => None,
            Field::Nothing => Some(RelocationType(0)),
        }
    }
}

/// Fills `place` with the low bytes of `value`.
#[inline]
pub fn store(place: &mut [u8], value: u64, big_endian: bool) {
    let size = place.len();
    if big_endian {
        place.copy_from_slice(&value.to_be_bytes()[8 - size..]);
    } else {
        place.copy_from_slice(&value.to_le_bytes()[..size]);
    }
}
