//! Constants and addresses. What takes more than one instruction is loaded from a literal, unless code is execute-only.

use sieve_dag::Ty;
use sieve_ir::Global;
use sieve_isa::{Modifier, Opcode, Operand, Symbol, VReg, float8};
use sieve_machine::{PoolData, RelocationModel};

use super::Thumb;
use crate::format::modifier;
use crate::passes::single_move;
use crate::{feature, op};

/// A larger constant goes to a data section, so that it does not push code out of its branches' reach.
const LARGEST_LITERAL: usize = 64;

/// The same number as a double, if it is a normal one.
fn as_double(ty: Ty, bits: i64) -> Option<i64> {
    let (width, fraction) = (ty.lane_bits(), [10, 23, 52][ty.lane_bits() as usize / 32]);
    let (bits, bias) = (bits as u64, (1 << (width - fraction - 2)) - 1);
    let exponent = bits >> fraction & (2 * bias + 1);
    let double = (bits >> (width - 1)) << 63 | (exponent + 1023 - bias) << 52 | bits << (64 - fraction) >> 12;
    (exponent != 0).then_some(double as i64)
}

impl Thumb<'_, '_, '_> {
    fn has_literals(&self) -> bool {
        !self.arm.has(feature::EXECUTE_ONLY)
    }

    fn literal(&mut self, opcode: Opcode, data: PoolData) -> VReg {
        let entry = self.function().pool_entry(data);
        make!(self, opcode, Symbol::Pool(entry))
    }

    fn literal_bits(&mut self, opcode: Opcode, bits: i64, bytes: usize) -> VReg {
        let bytes = if self.arm.big_endian {
            bits.to_be_bytes()[8 - bytes..].into()
        } else {
            bits.to_le_bytes()[..bytes].into()
        };
        self.literal(opcode, PoolData::Bytes { bytes, align_log2: 2 })
    }

    pub(super) fn word(&mut self, value: u32) -> VReg {
        match single_move(value) {
            Some((opcode, immediate)) => make!(self, opcode, immediate),
            None if self.has_literals() => self.literal_bits(op::LDR_LITERAL, value.into(), 4),
            None => make!(self, op::MOV32, value),
        }
    }

    pub(super) fn constant(&mut self, ty: Ty, bits: i64) -> VReg {
        if !ty.is_float() {
            return self.word(bits as u32);
        }
        let short = op::VMOV_FI.of(ty.lane_bits());
        if let Some(double) =
            as_double(ty, bits).filter(|&double| float8::encode(double).is_some() && self.arm.has_row(short))
        {
            return make!(self, short, double);
        }
        let (bits, width) = (bits & ty.lane_mask() as i64, ty.lane_bits().max(32));
        if self.has_literals() {
            return self.literal_bits(op::VLDR_LITERAL.of(width), bits, width as usize / 8);
        }
        let low = self.word(bits as u32);
        if width == 32 {
            make!(self, op::VMOV_SR, low)
        } else {
            make!(self, op::VMOV_DRR, low, self.word((bits >> 32) as u32))
        }
    }

    pub(super) fn symbol_address(&mut self, symbol: Symbol, addend: i32) -> VReg {
        let operand = Operand::Symbol { symbol, addend, modifier: Modifier::NONE };
        let is_near = match symbol {
            Symbol::Pool(entry) => {
                matches!(&self.dag.function.pool[entry], PoolData::Bytes { bytes, .. } if bytes.len() <= LARGEST_LITERAL)
            }
            _ => false,
        };
        if is_near && self.has_literals() {
            let start = make!(self, op::ADR, symbol);
            return self.add_constant(start, addend);
        }
        if self.dag.context.options.relocation_model == RelocationModel::Pic {
            return self.position_independent_address(symbol, addend);
        }
        match self.has_literals() {
            true => self.literal(op::LDR_LITERAL, PoolData::Address { symbol, addend, modifier: Modifier::NONE }),
            false => make!(self, op::MOV32, operand),
        }
    }

    fn position_independent_address(&mut self, symbol: Symbol, addend: i32) -> VReg {
        let is_local = match symbol {
            Symbol::Global(index) => {
                let global = &self.dag.context.module[Global::from_u32(index)];
                global.dso_local && global.linkage != sieve_ir::Linkage::ExternWeak
            }
            other => !matches!(other, Symbol::Runtime(_)),
        };
        if is_local {
            return self
                .literal(op::RELATIVE_ADDRESS, PoolData::Address { symbol, addend, modifier: modifier::RELATIVE });
        }
        let entry = self
            .literal(op::RELATIVE_ADDRESS, PoolData::Address { symbol, addend: 0, modifier: modifier::ADDRESS_ENTRY });
        let address = make!(self, op::LDR_UI, entry, 0);
        let access = self.constant_access();
        self.last_inst().access = access.into();
        self.add_constant(address, addend)
    }
}
