//! The intrinsics that move or combine lanes, and masked memory.

use sieve_ir::{Align, ApInt, Body, Flags, Inst, Intrinsic, Opcode, Operation, Type};

use crate::scalar::{integer, resized};
use crate::value::map_lanes;
use crate::{Interpreter, Result, Val, float, intrinsics, unsupported};

fn reduced_by(intrinsic: Intrinsic) -> Option<Operation> {
    use Intrinsic::*;
    Some(match intrinsic {
        ReduceAdd => Operation::Inst(Opcode::Add),
        ReduceMul => Operation::Inst(Opcode::Mul),
        ReduceAnd => Operation::Inst(Opcode::And),
        ReduceOr => Operation::Inst(Opcode::Or),
        ReduceXor => Operation::Inst(Opcode::Xor),
        ReduceFAdd => Operation::Inst(Opcode::FAdd),
        ReduceFMul => Operation::Inst(Opcode::FMul),
        ReduceSMax => Operation::Intrinsic(SMax),
        ReduceSMin => Operation::Intrinsic(SMin),
        ReduceUMax => Operation::Intrinsic(UMax),
        ReduceUMin => Operation::Intrinsic(UMin),
        ReduceFMax => Operation::Intrinsic(MaxNum),
        ReduceFMin => Operation::Intrinsic(MinNum),
        ReduceFMaximum => Operation::Intrinsic(Maximum),
        ReduceFMinimum => Operation::Intrinsic(Minimum),
        _ => return None,
    })
}

fn combine(operation: Operation, ty: Type, left: Val, right: Val) -> Result<Val> {
    map_lanes(&[left, right], |bits| match operation {
        Operation::Inst(opcode) if opcode.is_int_binary() => Ok(integer(opcode, Flags::empty(), bits[0], bits[1])),
        Operation::Inst(opcode) => Ok(Some(float::binary(opcode, ty, bits[0], bits[1]))),
        Operation::Intrinsic(intrinsic) => intrinsics::lane(intrinsic, ty, ty.lane_bits(), bits),
    })
}

impl Interpreter<'_> {
    /// None if it is another kind of intrinsic.
    pub(crate) fn across_lanes(
        &mut self,
        intrinsic: Intrinsic,
        body: &Body,
        inst: Inst,
        arguments: &[Val],
    ) -> Result<Option<Val>> {
        use Intrinsic::*;
        let ty = body[inst].ty;
        let all = || arguments.iter().flat_map(Val::lanes).cloned();
        if let Some(operation) = reduced_by(intrinsic) {
            let first = all().next().unwrap_or(Val::Poison);
            return all().skip(1).try_fold(first, |total, lane| combine(operation, ty, total, lane)).map(Some);
        }
        let (lanes, number) = (
            |index: usize| arguments[index].lanes(),
            |index: usize| arguments[index].bits().map_or(0, ApInt::low_u64) as usize,
        );
        let each = |lane: &dyn Fn(usize) -> Val| Val::Many((0..self.lane_count(ty)).map(lane).collect());
        let scaled =
            |index: usize, part: Type| number(index) * if part.is_scalable() { self.vscale as usize } else { 1 };
        let either =
            |index: usize| lanes(index / lanes(0).len()).get(index % lanes(0).len()).cloned().unwrap_or(Val::Poison);
        let poison = || self.filled(ty, &|_| Val::Poison);
        Ok(Some(match intrinsic {
            Vscale => Val::int(ty.lane_bits(), self.vscale.into()),
            StepVector => each(&|lane| Val::int(ty.lane_bits(), lane as u64)),
            ActiveLaneMask => each(&|lane| {
                let ends = arguments[0].bits().zip(arguments[1].bits());
                ends.map_or(Val::Poison, |(base, count)| (base.low_u128() + (lane as u128) < count.low_u128()).into())
            }),
            VectorReverse => Val::Many(lanes(0).iter().rev().cloned().collect()),
            VectorExtract => lanes(0)
                .get(scaled(1, ty)..)
                .and_then(|rest| rest.get(..self.lane_count(ty)))
                .map_or_else(poison, |part| Val::Many(part.into())),
            VectorInsert => match scaled(2, body.type_of(body.args(inst)[1])) {
                start if start + lanes(1).len() > lanes(0).len() => poison(),
                start => each(&|lane| lanes(1).get(lane.wrapping_sub(start)).unwrap_or(&lanes(0)[lane]).clone()),
            },
            VectorSpliceLeft | VectorSpliceRight if number(2) > lanes(0).len() => poison(),
            VectorSpliceLeft => each(&|lane| either(lane + number(2))),
            VectorSpliceRight => each(&|lane| either(lane + lanes(0).len() - number(2))),
            _ if intrinsic.stem().starts_with("vector.interleave") => {
                each(&|lane| lanes(lane % arguments.len())[lane / arguments.len()].clone())
            }
            _ if intrinsic.stem().starts_with("vector.deinterleave") => {
                let ways = self.module.types.member_count(ty) as usize;
                Val::Many((0..ways).map(|way| Val::Many(all().skip(way).step_by(ways).collect())).collect())
            }
            // Any lane may receive any term, so only the sum of all lanes is defined.
            PartialReduceAdd => {
                let mut parts = lanes(1).chunks(lanes(0).len()).map(|part| Val::Many(part.into()));
                parts.try_fold(arguments[0].clone(), |total, part| {
                    combine(Operation::Inst(Opcode::Add), ty, total, part)
                })?
            }
            CttzElts => match lanes(0)
                .iter()
                .map(Val::bits)
                .collect::<Option<Vec<_>>>()
                .map(|bits| bits.iter().position(|lane| !lane.is_zero()))
            {
                Some(found) if found.is_some() || number(1) == 0 => Val::Bits(resized(
                    &ApInt::from_u64(64, found.unwrap_or(lanes(0).len()) as u64),
                    ty.lane_bits(),
                    false,
                )),
                _ => Val::Poison,
            },
            MaskedLoad | MaskedGather | MaskedExpandLoad | VpLoad | VpGather => {
                self.masked_read(intrinsic, body, inst, arguments)?
            }
            MaskedStore | MaskedScatter | MaskedCompressStore | VpStore | VpScatter => {
                let lane_type = body.type_of(body.args(inst)[0]).lane_type();
                for (lane, address, align) in self.active_lanes(intrinsic, body, inst, arguments, 1, lane_type)? {
                    self.store(&address, align, lane_type, &lanes(0)[lane])?;
                }
                Val::VOID
            }
            _ => return Ok(None),
        }))
    }

    fn masked_read(&self, intrinsic: Intrinsic, body: &Body, inst: Inst, arguments: &[Val]) -> Result<Val> {
        let ty = body[inst].ty;
        let mut lanes = if intrinsic.stem().starts_with("vp.") {
            vec![Val::Poison; self.lane_count(ty)]
        } else {
            arguments[2].lanes().to_vec()
        };
        for (lane, address, align) in self.active_lanes(intrinsic, body, inst, arguments, 0, ty.lane_type())? {
            lanes[lane] = self.load(&address, align, ty.lane_type())?;
        }
        Ok(Val::Many(lanes))
    }

    /// The index, address and alignment of each lane that is accessed. The mask follows the argument `pointer`.
    fn active_lanes(
        &self,
        intrinsic: Intrinsic,
        body: &Body,
        inst: Inst,
        arguments: &[Val],
        pointer: usize,
        lane_type: Type,
    ) -> Result<Vec<(usize, Val, Align)>> {
        let (bits, align) =
            (u64::from(self.lane_bits(lane_type)), self.module.arg_align(body, inst, pointer).unwrap_or(Align::BYTE));
        if bits % 8 != 0 {
            return unsupported("a masked access to lanes that are not whole bytes");
        }
        let length = if intrinsic.stem().starts_with("vp.") {
            arguments[pointer + 2].defined("a poison vector length")?.low_u64() as usize
        } else {
            usize::MAX
        };
        let is_packed = matches!(intrinsic, Intrinsic::MaskedExpandLoad | Intrinsic::MaskedCompressStore);
        let mut active = Vec::new();
        for (lane, bit) in arguments[pointer + 1].lanes().iter().enumerate().take(length) {
            if bit.defined("a poison mask")?.is_zero() {
                continue;
            }
            let offset = if is_packed { active.len() } else { lane } as u64 * bits / 8;
            active.push(match &arguments[pointer] {
                Val::Many(addresses) => (lane, addresses[lane].clone(), align),
                base => {
                    let address = base.defined("an access through poison")?.low_u64().wrapping_add(offset);
                    (lane, self.pointer(address), align.at_offset(sieve_ir::Size::fixed(offset as i64)))
                }
            });
        }
        Ok(active)
    }
}
