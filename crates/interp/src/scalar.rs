//! The instructions that compute a value from their operands alone.

use sieve_ir::{ApInt, Detail, Flags, InstData, Opcode, Type};

use crate::value::{map_lanes, zip_lanes};
use crate::{Fault, Interpreter, Result, Val, float, unsupported};

/// None is poison. A division's operands must have been checked.
pub(crate) fn integer(opcode: Opcode, flags: Flags, left: &ApInt, right: &ApInt) -> Option<ApInt> {
    let holds = |flag: Flags, holds: bool| (holds || !flags.contains(flag)).then_some(());
    let wrapping = |(result, unsigned): (ApInt, bool), (_, signed): (ApInt, bool)| {
        holds(Flags::NUW, !unsigned).and(holds(Flags::NSW, !signed)).and(Some(result))
    };
    let amount = right.to_u64().filter(|&amount| amount < left.bits().into()).map(|amount| amount as u32);
    match opcode {
        Opcode::Add => wrapping(left.uadd_overflow(right), left.sadd_overflow(right)),
        Opcode::Sub => wrapping(left.usub_overflow(right), left.ssub_overflow(right)),
        Opcode::Mul => wrapping(left.umul_overflow(right), left.smul_overflow(right)),
        Opcode::UDiv => holds(Flags::EXACT, left.urem(right)?.is_zero()).and(left.udiv(right)),
        Opcode::SDiv => holds(Flags::EXACT, left.srem(right)?.is_zero()).and(left.sdiv(right)),
        Opcode::URem => left.urem(right),
        Opcode::SRem => left.srem(right),
        Opcode::Shl => {
            let (amount, result) = (amount?, left.shl(amount?));
            wrapping((result.clone(), result.lshr(amount) != *left), (result.clone(), result.ashr(amount) != *left))
        }
        Opcode::LShr | Opcode::AShr => {
            let result = if opcode == Opcode::LShr { left.lshr(amount?) } else { left.ashr(amount?) };
            holds(Flags::EXACT, result.shl(amount?) == *left).and(Some(result))
        }
        Opcode::And => Some(left.and(right)),
        Opcode::Or => holds(Flags::DISJOINT, left.and(right).is_zero()).and(Some(left.or(right))),
        _ => Some(left.xor(right)),
    }
}

pub(crate) fn resized(value: &ApInt, bits: u32, is_signed: bool) -> ApInt {
    match bits.cmp(&value.bits()) {
        std::cmp::Ordering::Less => value.trunc(bits),
        std::cmp::Ordering::Equal => value.clone(),
        std::cmp::Ordering::Greater if is_signed => value.sext(bits),
        std::cmp::Ordering::Greater => value.zext(bits),
    }
}

fn check_division(opcode: Opcode, operands: &[Val]) -> Result<Val> {
    zip_lanes(operands, |lanes| {
        let divisor = lanes[1]
            .bits()
            .filter(|divisor| !divisor.is_zero())
            .ok_or(Fault::Undefined("a division by zero or poison"))?;
        let overflows = matches!(opcode, Opcode::SDiv | Opcode::SRem)
            && divisor.is_all_ones()
            && lanes[0].bits().is_none_or(ApInt::is_signed_min);
        if overflows { Err(Fault::Undefined("a division that overflows")) } else { Ok(Val::Poison) }
    })
}

/// Makes poison of the floats that `nnan` and `ninf` rule out.
pub(crate) fn restricted(flags: Flags, ty: Type, value: Val) -> Val {
    if !ty.is_float_or_vector() || !flags.intersects(Flags::NNAN | Flags::NINF) {
        return value;
    }
    let is_excluded = |bits| {
        (flags.contains(Flags::NNAN) && float::is_nan(ty, bits))
            || (flags.contains(Flags::NINF) && float::is_infinite(ty, bits))
    };
    let mut kept = value.lanes().iter().map(|lane| lane.bits().filter(|&bits| !is_excluded(bits)).cloned().into());
    if ty.is_vector() { Val::Many(kept.collect()) } else { kept.next().unwrap_or(Val::Poison) }
}

fn select(condition: &Val, then: &Val, otherwise: &Val) -> Val {
    match (condition, then) {
        (Val::Bits(truth), _) => if truth.is_zero() { otherwise } else { then }.clone(),
        (_, Val::Many(parts)) => {
            let own = |index: usize| condition.lanes().get(index).unwrap_or(condition);
            Val::Many(
                parts
                    .iter()
                    .zip(otherwise.lanes())
                    .enumerate()
                    .map(|(index, (then, otherwise))| select(own(index), then, otherwise))
                    .collect(),
            )
        }
        _ => Val::Poison,
    }
}

fn freeze(value: &Val, chosen: &Val) -> Val {
    match value {
        Val::Poison => chosen.clone(),
        Val::Bits(_) => value.clone(),
        Val::Many(parts) => {
            Val::Many(parts.iter().zip(chosen.lanes()).map(|(part, chosen)| freeze(part, chosen)).collect())
        }
    }
}

impl Interpreter<'_> {
    /// `from` is the type of the first operand.
    pub(crate) fn compute(&self, data: &InstData, from: Type, operands: &[Val]) -> Result<Val> {
        let &InstData { opcode, flags, ty, detail, .. } = data;
        let checked: Vec<Val>;
        let mut operands = operands;
        if flags.intersects(Flags::NNAN | Flags::NINF) && opcode != Opcode::Select {
            checked = operands.iter().map(|operand| restricted(flags, from, operand.clone())).collect();
            operands = &checked;
        }
        if opcode.is_division() {
            check_division(opcode, operands)?;
        }
        let lane_at = |index: &Val| {
            usize::try_from(index.bits()?.to_u64()?).ok().filter(|&index| index < operands[0].lanes().len())
        };
        let result = match (opcode, detail) {
            _ if opcode.is_int_binary() => map_lanes(operands, |bits| Ok(integer(opcode, flags, bits[0], bits[1])))?,
            _ if opcode.is_float_binary() => {
                map_lanes(operands, |bits| Ok(Some(float::binary(opcode, ty, bits[0], bits[1]))))?
            }
            (Opcode::FNeg, _) => map_lanes(operands, |bits| Ok(Some(bits[0].xor(&ApInt::signed_min(bits[0].bits())))))?,
            (Opcode::Bitcast, _) => self.bitcast(from, ty, &operands[0])?,
            _ if opcode.is_cast() => map_lanes(operands, |bits| self.cast(data, from, bits[0]))?,
            (_, Detail::ICmp(predicate)) => map_lanes(operands, |bits| {
                let is_poison = flags.contains(Flags::SAMESIGN) && bits[0].is_negative() != bits[1].is_negative();
                Ok((!is_poison).then(|| ApInt::from_bool(predicate.evaluate(bits[0], bits[1]))))
            })?,
            (_, Detail::FCmp(predicate)) => map_lanes(operands, |bits| {
                Ok(Some(ApInt::from_bool(predicate.holds_for(float::compare(from, bits[0], bits[1])))))
            })?,
            (_, Detail::Gep(source)) => {
                map_lanes(operands, |bits| Ok(self.element_address(source, flags, bits[0], &bits[1..])))?
            }
            (Opcode::Select, _) => select(&operands[0], &operands[1], &operands[2]),
            (Opcode::Freeze, _) => freeze(&operands[0], &self.chosen(ty)),
            (Opcode::ExtractElement, _) => {
                lane_at(&operands[1]).map_or(Val::Poison, |index| operands[0].lanes()[index].clone())
            }
            (Opcode::InsertElement, _) => lane_at(&operands[2]).map_or(self.filled(ty, &|_| Val::Poison), |index| {
                let mut lanes = operands[0].lanes().to_vec();
                lanes[index] = operands[1].clone();
                Val::Many(lanes)
            }),
            _ => return unsupported(format_args!("{opcode:?}")),
        };
        Ok(restricted(flags, ty, result))
    }

    fn cast(&self, data: &InstData, from: Type, value: &ApInt) -> Result<Option<ApInt>> {
        let (opcode, flags, bits) = (data.opcode, data.flags, self.lane_bits(data.ty));
        let is_signed = matches!(opcode, Opcode::SExt | Opcode::SiToFp | Opcode::FpToSi);
        if bits.max(value.bits()) > 128 && (from.is_float_or_vector() || data.ty.is_float_or_vector()) {
            return unsupported("a conversion between a float and more than 128 bits");
        }
        Ok(match opcode {
            _ if flags.contains(Flags::NNEG) && value.is_negative() => None,
            _ if flags.contains(Flags::NUW) && value.active_bits() > bits => None,
            _ if flags.contains(Flags::NSW) && value.significant_bits() > bits => None,
            Opcode::FpTrunc | Opcode::FpExt => Some(float::convert(from, data.ty, value)),
            Opcode::SiToFp | Opcode::UiToFp => Some(float::from_integer(data.ty, value, is_signed)),
            Opcode::FpToSi | Opcode::FpToUi => {
                Some(float::to_integer(from, value, bits, is_signed)).filter(|result| result.1).map(|result| result.0)
            }
            _ => Some(resized(value, bits, is_signed)),
        })
    }

    fn element_address(&self, mut ty: Type, flags: Flags, base: &ApInt, indices: &[&ApInt]) -> Option<ApInt> {
        let (bits, types) = (base.bits(), &self.module.types);
        let no_wrap = (flags & Flags::NUW) | if flags.contains(Flags::NUSW) { Flags::NSW } else { Flags::empty() };
        let mut address = base.clone();
        for (position, &index) in indices.iter().enumerate() {
            let offset = if position > 0 && ty.is_struct() {
                let offset = self.module.field_offset(ty, index.low_u64()).at_vscale(self.vscale);
                ty = types.member(ty, index.low_u64())?;
                ApInt::from_i64(bits, offset)
            } else {
                ty = if position == 0 { ty } else { types.as_array(ty).map_or(ty.lane_type(), |(element, _)| element) };
                integer(Opcode::Mul, no_wrap, &resized(index, bits, true), &ApInt::from_u64(bits, self.stride(ty)))?
            };
            let next = integer(Opcode::Add, flags & Flags::NUW, &address, &offset)?;
            let wraps = next.cmp_unsigned(&address).is_lt() != offset.is_negative();
            let strays = !offset.is_zero() && !self.memory.share_an_object(address.low_u64(), next.low_u64());
            if (flags.contains(Flags::NUSW) && wraps) || (flags.contains(Flags::INBOUNDS) && strays) {
                return None;
            }
            address = next;
        }
        Some(address)
    }
}
