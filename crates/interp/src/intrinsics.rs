//! The intrinsics that work lane by lane, and those on plain memory.

use sieve_ir::{Align, ApInt, Body, Inst, Intrinsic, Type};

use crate::scalar::{resized, restricted};
use crate::value::{map_lanes, zip_lanes};
use crate::{Fault, Interpreter, Result, Val, float, unsupported};

type Checked = fn(&ApInt, &ApInt) -> (ApInt, bool);

fn with_overflow(intrinsic: Intrinsic) -> Option<Checked> {
    Some(match intrinsic {
        Intrinsic::SAddWithOverflow => ApInt::sadd_overflow,
        Intrinsic::UAddWithOverflow => ApInt::uadd_overflow,
        Intrinsic::SSubWithOverflow => ApInt::ssub_overflow,
        Intrinsic::USubWithOverflow => ApInt::usub_overflow,
        Intrinsic::SMulWithOverflow => ApInt::smul_overflow,
        Intrinsic::UMulWithOverflow => ApInt::umul_overflow,
        _ => return None,
    })
}

/// One lane, or none for poison. `from` is the type of the first argument.
pub(crate) fn lane(intrinsic: Intrinsic, from: Type, bits: u32, arguments: &[&ApInt]) -> Result<Option<ApInt>> {
    use Intrinsic::*;
    let (first, last) = (arguments[0], arguments[arguments.len() - 1]);
    let count = |count: u32| ApInt::from_u64(bits, count.into());
    let rotation = || last.urem(&count(bits)).map_or(0, |amount| amount.low_u64() as u32);
    let pick = |takes_first: bool| if takes_first { first } else { last }.clone();
    Ok(Some(match intrinsic {
        Abs if last.is_one() && first.is_signed_min() => return Ok(None),
        Ctlz | Cttz if last.is_one() && first.is_zero() => return Ok(None),
        SShlSat | UShlSat if last.to_u64().is_none_or(|amount| amount >= bits.into()) => return Ok(None),
        Abs => first.abs(),
        Ctlz => count(first.leading_zeros()),
        Cttz => count(first.trailing_zeros()),
        Ctpop => count(first.count_ones()),
        SMax => pick(first.cmp_signed(last).is_gt()),
        SMin => pick(first.cmp_signed(last).is_lt()),
        UMax => pick(first.cmp_unsigned(last).is_gt()),
        UMin => pick(first.cmp_unsigned(last).is_lt()),
        SAddSat => first.sadd_sat(last),
        UAddSat => first.uadd_sat(last),
        SSubSat => first.ssub_sat(last),
        USubSat => first.usub_sat(last),
        SShlSat => first.sext(2 * bits).shl(last.low_u64() as u32).trunc_signed_sat(bits),
        UShlSat => first.zext(2 * bits).shl(last.low_u64() as u32).trunc_unsigned_sat(bits),
        SCmp => ApInt::from_i64(bits, first.cmp_signed(last) as i64),
        UCmp => ApInt::from_i64(bits, first.cmp_unsigned(last) as i64),
        Bswap => first.swap_bytes(),
        BitReverse => first.reverse_bits(),
        Fshl => first.funnel_left(arguments[1], rotation()),
        Fshr => first.funnel_right(arguments[1], rotation()),
        PtrMask => first.and(&resized(last, bits, false)),
        FpToSiSat | FpToUiSat if bits <= 128 => float::to_integer(from, first, bits, intrinsic == FpToSiSat).0,
        IsFpClass => ApInt::from_bool(last.bit(float::class(from, first))),
        _ => {
            let result = from.is_float_or_vector().then(|| float::intrinsic(intrinsic, from, arguments)).flatten();
            result.map_or_else(|| unsupported(format_args!("{intrinsic:?}")), Ok)?
        }
    }))
}

impl Interpreter<'_> {
    pub(crate) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        body: &Body,
        inst: Inst,
        arguments: &[Val],
    ) -> Result<Val> {
        use Intrinsic::*;
        let (ty, flags) = (body[inst].ty, body[inst].flags);
        let type_of = |index: usize| body.args(inst).get(index).map_or(ty, |&argument| body.type_of(argument));
        let arguments: Vec<Val> = arguments
            .iter()
            .enumerate()
            .map(|(index, argument)| restricted(flags, type_of(index), argument.clone()))
            .collect();
        if let Some(operation) = with_overflow(intrinsic) {
            let result = map_lanes(&arguments, |bits| Ok(Some(operation(bits[0], bits[1]).0)))?;
            let overflow = map_lanes(&arguments, |bits| Ok(Some(ApInt::from_bool(operation(bits[0], bits[1]).1))))?;
            return Ok(Val::Many(vec![result, overflow]));
        }
        let result = match intrinsic {
            Assume if arguments[0].defined("an assumption of poison")?.is_zero() => {
                return Err(Fault::Undefined("a false assumption"));
            }
            Assume | LifetimeStart | LifetimeEnd | DoNothing | SideEffect | FakeUse | NoAliasScopeDecl | Prefetch => {
                Val::VOID
            }
            Expect
            | ExpectWithProbability
            | SsaCopy
            | ThreadLocalAddress
            | LaunderInvariantGroup
            | StripInvariantGroup => arguments[0].clone(),
            IsConstant => false.into(),
            Trap | DebugTrap | UbsanTrap => return Err(Fault::Trap),
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => {
                self.block_operation(intrinsic, &arguments).map(|()| Val::VOID)?
            }
            VpSelect | VpMerge => self.predicated_select(intrinsic, &arguments)?,
            _ => match self.across_lanes(intrinsic, body, inst, &arguments)? {
                Some(result) => result,
                None if arguments.is_empty() || !ty.is_scalar_or_vector() => {
                    return unsupported(intrinsic.name(&self.module.names));
                }
                None => map_lanes(&arguments, |bits| lane(intrinsic, type_of(0), self.lane_bits(ty), bits))?,
            },
        };
        Ok(restricted(flags, ty, result))
    }

    fn predicated_select(&self, intrinsic: Intrinsic, arguments: &[Val]) -> Result<Val> {
        let (length, mut indices) = (arguments[3].defined("a poison vector length")?.low_u64(), 0..);
        zip_lanes(&arguments[..3], |lanes| {
            Ok(match (indices.next() < Some(length), lanes[0].bits()) {
                (true, Some(truth)) => lanes[1 + usize::from(truth.is_zero())].clone(),
                (false, _) if intrinsic == Intrinsic::VpMerge => lanes[2].clone(),
                _ => Val::Poison,
            })
        })
    }

    fn block_operation(&mut self, intrinsic: Intrinsic, arguments: &[Val]) -> Result<()> {
        let number = |index: usize| arguments[index].defined("a block operation on poison").map(ApInt::low_u64);
        let size = number(2)?;
        if size == 0 {
            return Ok(());
        }
        let to = number(0)?;
        if matches!(intrinsic, Intrinsic::Memset | Intrinsic::MemsetInline) {
            return (0..size)
                .try_for_each(|offset| self.store(&self.pointer(to + offset), Align::BYTE, Type::I8, &arguments[1]));
        }
        if intrinsic != Intrinsic::Memmove && (1..size).contains(&to.abs_diff(number(1)?)) {
            return Err(Fault::Undefined("a memcpy whose ends overlap"));
        }
        let image = self.memory.read(number(1)?, size as usize)?;
        self.memory.write(to, &image)
    }
}
