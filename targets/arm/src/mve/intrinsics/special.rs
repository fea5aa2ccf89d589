//! The intrinsics that are more than one operation or row with its operands in order.

use sieve_dag::{Dag, Extend, Flags, Indexing, Mem, Node, Nodes, Op, Reduction, Sign, Ty};
use sieve_isa::{Family, Opcode};
use smallvec::smallvec;

use super::{Built, Call, fills_register, is_predicate, wrong_types};
use crate::mve::masks;
use crate::mve::nodes::{imm, reversal};
use crate::mve::select::stages;
use crate::op;

pub type Special = fn(&Call, &mut Dag) -> Built;

/// Where FPSCR has its carry flag.
const CARRY: i64 = 1 << 29;

fn require(holds: bool) -> Result<(), String> {
    holds.then_some(()).ok_or_else(wrong_types)
}

/// The sign that the last flag gives.
fn sign(call: &Call) -> Sign {
    if call.flags % 2 == 1 { Sign::Unsigned } else { Sign::Signed }
}

pub fn tail_mask(call: &Call, dag: &mut Dag) -> Built {
    let (ty, zero) = (call.result()?, imm(dag, 0));
    require(is_predicate(ty))?;
    Ok(smallvec![dag.node(Op::LanesBelow(Sign::Unsigned), ty, &[zero, call.registers[0]])])
}

pub fn mask_from_bits(call: &Call, dag: &mut Dag) -> Built {
    require(is_predicate(call.result()?))?;
    Ok(smallvec![masks::from_bits(dag, call.registers[0], call.result()?)])
}

pub fn bits_of_mask(call: &Call, dag: &mut Dag) -> Built {
    Ok(smallvec![masks::bits_of(dag, call.registers[0])])
}

pub fn sum(call: &Call, dag: &mut Dag) -> Built {
    let (ty, vector) = (call.result()?, call.registers[0]);
    require(ty.is_scalar_int() && dag.ty(vector).is_int() && call.bits <= 32)?;
    let wide = dag.ty(vector).with_lane(ty);
    let (mask, terms, zero) =
        (call.mask_for(dag, wide), dag.resize(vector, wide, sign(call).into()), dag.constant(wide, 0));
    let terms = dag.select(mask, terms, zero);
    Ok(smallvec![dag.node(Op::Reduce(Reduction::Add), ty, &[terms])])
}

pub fn reverse(call: &Call, dag: &mut Dag) -> Built {
    let opcode = u32::try_from(call.constants[0]).ok().and_then(|group| reversal(group, call.bits));
    call.row(dag, opcode.ok_or_else(|| format!("with groups of {} bits", call.constants[0]))?)
}

fn shift(call: &Call, dag: &mut Dag, op: Op, amount: i64) -> Built {
    let amount = dag.constant(dag.ty(call.registers[0]), amount);
    call.ordinary(dag, op, &[call.registers[0], amount])
}

pub fn shift_left(call: &Call, dag: &mut Dag) -> Built {
    Call::check_immediate(call.sized(Some(op::MVE_VSHL_I))?, 2, call.constants[0])?;
    shift(call, dag, Op::Shl, call.constants[0])
}

/// The amount may be the width of a lane, which an ordinary shift's may not.
pub fn shift_right(call: &Call, dag: &mut Dag) -> Built {
    let (amount, most) = (call.constants[0], i64::from(call.bits) - 1);
    Call::check_immediate(call.sized(Some(op::MVE_VSHR_U))?, 2, amount)?;
    if amount > most && sign(call) == Sign::Unsigned {
        return shift(call, dag, Op::And, 0);
    }
    shift(call, dag, Op::Shr(sign(call)), amount.min(most))
}

pub fn shift_left_long(call: &Call, dag: &mut Dag) -> Built {
    let (amount, most) = (call.constants[0], i64::from(call.bits / 2));
    let families = match amount {
        _ if !(1..=most).contains(&amount) => {
            return Err(format!("with the immediate {amount}, which must be from 1 to {most}"));
        }
        _ if amount == most => {
            [op::MVE_VSHLL_WHOLE_S_B, op::MVE_VSHLL_WHOLE_S_T, op::MVE_VSHLL_WHOLE_U_B, op::MVE_VSHLL_WHOLE_U_T]
        }
        _ => [op::MVE_VSHLL_S_B, op::MVE_VSHLL_S_T, op::MVE_VSHLL_U_B, op::MVE_VSHLL_U_T],
    };
    Call { immediate: Some(amount), ..call.clone() }.row(dag, call.sized(Some(families[call.flags]))?)
}

/// The flags: saturating, rounding, unsigned result, unsigned operand, top.
pub fn shift_right_narrow(call: &Call, dag: &mut Dag) -> Built {
    let families: Option<[Family; 4]> = match (call.flags >> 4, call.flags >> 1 & 3) {
        (0, _) => Some([op::MVE_VSHRN_B, op::MVE_VSHRN_T, op::MVE_VRSHRN_B, op::MVE_VRSHRN_T]),
        (_, 0b00) => Some([op::MVE_VQSHRN_S_B, op::MVE_VQSHRN_S_T, op::MVE_VQRSHRN_S_B, op::MVE_VQRSHRN_S_T]),
        (_, 0b10) => Some([op::MVE_VQSHRUN_B, op::MVE_VQSHRUN_T, op::MVE_VQRSHRUN_B, op::MVE_VQRSHRUN_T]),
        (_, 0b11) => Some([op::MVE_VQSHRN_U_B, op::MVE_VQSHRN_U_T, op::MVE_VQRSHRN_U_B, op::MVE_VQRSHRN_U_T]),
        _ => None,
    };
    call.row(dag, call.sized(families.map(|families| families[call.flags >> 2 & 2 | call.flags & 1]))?)
}

/// The intrinsic gives the carry first, and the row the vector.
pub fn shift_with_carry(call: &Call, dag: &mut Dag) -> Built {
    let &[carry, vector] = call.results else { return Err(wrong_types()) };
    let mut results = Call { results: &[vector, carry], ..call.clone() }.row(dag, op::MVE_VSHLC)?;
    results.reverse();
    Ok(results)
}

/// A negative amount shifts the other way.
fn long_shift(call: &Call, dag: &mut Dag, by_register: Opcode, [forwards, backwards]: [Opcode; 2]) -> Built {
    let Some(amount) = dag.as_const(call.registers[2]).filter(|amount| (1..=32).contains(&amount.abs())) else {
        return call.row(dag, by_register);
    };
    let by_immediate = Call { registers: call.registers[..2].into(), immediate: Some(amount.abs()), ..call.clone() };
    by_immediate.row(dag, if amount > 0 { forwards } else { backwards })
}

pub fn long_shift_left(call: &Call, dag: &mut Dag) -> Built {
    long_shift(call, dag, op::LSLL_R, [op::LSLL_I, op::LSRL_I])
}

pub fn long_shift_right(call: &Call, dag: &mut Dag) -> Built {
    long_shift(call, dag, op::ASRL_R, [op::ASRL_I, op::LSLL_I])
}

/// The carry goes in and out as the flags of FPSCR. `fresh` starts with the flag as `start` has it.
fn with_carry(call: &Call, dag: &mut Dag, [chained, fresh]: [Family; 2], start: i64) -> Built {
    let (carry, vector) = (call.registers[2], call.results.get(..1).ok_or_else(wrong_types)?);
    let is_fresh = dag.as_const(carry).is_some_and(|flags| flags & CARRY == start);
    let opcode = call.sized(Some(if is_fresh { fresh } else { chained }))?;
    if !is_fresh {
        dag.machine(op::VMSR_FPSCR_NZCVQC, Ty::NONE, &[carry]);
    }
    let mut results =
        Call { registers: call.registers[..2].into(), results: vector, ..call.clone() }.row(dag, opcode)?;
    results.push(dag.machine(op::VMRS_FPSCR_NZCVQC, Ty::I32, &[]));
    Ok(results)
}

pub fn add_with_carry(call: &Call, dag: &mut Dag) -> Built {
    with_carry(call, dag, [op::MVE_VADC, op::MVE_VADCI], 0)
}

pub fn subtract_with_carry(call: &Call, dag: &mut Dag) -> Built {
    with_carry(call, dag, [op::MVE_VSBC, op::MVE_VSBCI], CARRY)
}

/// An access that is aligned to its lanes, as all these instructions need.
fn aligned(ty: Ty) -> Mem {
    Mem::new(ty, (ty.lane_bits() / 8).ilog2() as u8)
}

pub fn load_interleaved(call: &Call, dag: &mut Dag) -> Built {
    let (count, ty) = (call.results.len(), call.results.first().copied().unwrap_or(Ty::NONE));
    require(matches!(count, 2 | 4) && fills_register(ty) && call.bits <= 32)?;
    let vectors = dag.node(Op::LoadInterleaved(count as u8, aligned(ty)), Ty::NONE, &call.registers);
    Ok((0..count).map(|index| dag.proj(vectors, index, ty)).collect())
}

/// Each stage is an intrinsic of its own. The last joins them into one store, if they come in order.
pub fn store_interleaved(call: &Call, dag: &mut Dag) -> Built {
    let mut args = call.registers.clone();
    args.rotate_left(1);
    let (ty, stage, stages) = (dag.ty(args[0]), call.constants[0], stages(args.len() - 1, false));
    let family = usize::try_from(stage).ok().and_then(|stage| stages.get(stage));
    let family =
        family.ok_or_else(|| format!("with the stage {stage}, which must be from 0 to {}", stages.len() - 1))?;
    let own = dag.machine(call.sized(Some(*family))?, Ty::NONE, &args);
    let run: Nodes = [own].into_iter().chain(dag.chain_before(own, 32)).take(stages.len()).collect();
    let is_stage = |(&node, family): (&Node, &Family)| {
        Some(dag.op(node)) == family.get(call.bits).map(Op::Machine) && dag.args(node) == &args[..]
    };
    if run.len() == stages.len()
        && run.iter().rev().zip(stages).all(is_stage)
        && args[..stages.len()].iter().all(|&arg| dag.ty(arg) == ty)
    {
        dag.node_with(Op::StoreInterleaved(stages.len() as u8, aligned(ty)), Ty::NONE, &args, Flags::EFFECT);
        run.into_iter().for_each(|stage| dag.erase(stage));
    }
    Ok(Nodes::new())
}

/// A gather, or with `stored` a scatter.
fn indexed(
    call: &Call,
    dag: &mut Dag,
    [base, offsets]: [Node; 2],
    stored: Option<Node>,
    memory_bits: i64,
    shift: i64,
) -> Built {
    let ty = stored.map_or_else(|| call.result(), |stored| Ok(dag.ty(stored)))?;
    let bits = ty.lane_bits();
    let is_narrower = matches!(memory_bits, 8 | 16) && memory_bits < bits.into() && bits <= 32 && ty.is_int();
    require(fills_register(ty) && dag.ty(offsets) == ty.as_int() && (is_narrower || memory_bits == bits.into()))?;
    let mem = if is_narrower { aligned(ty.with_int_lanes(memory_bits as u32)) } else { aligned(ty) };
    if shift != 0 && shift != mem.align_log2.into() {
        return Err(format!("with the shift {shift}, which must be 0 or {}", mem.align_log2));
    }
    let (indexing, mask) =
        (Indexing { bits: bits.min(32) as u8, sign: Sign::Unsigned, shift: shift as u8 }, call.mask_for(dag, ty));
    let Some(stored) = stored else {
        let mem = mem.with_extend(if is_narrower { sign(call).into() } else { Extend::Any });
        return Ok(smallvec![dag.node(Op::Gather(indexing, mem), ty, &[base, offsets, mask])]);
    };
    dag.node(Op::Scatter(indexing, mem), Ty::NONE, &[stored, base, offsets, mask]);
    Ok(Nodes::new())
}

pub fn at_offsets(call: &Call, dag: &mut Dag) -> Built {
    indexed(
        call,
        dag,
        [call.registers[0], call.registers[1]],
        call.registers.get(2).copied(),
        call.constants[0],
        call.constants[1],
    )
}

pub fn at_addresses(call: &Call, dag: &mut Dag) -> Built {
    Call::check_immediate(call.sized(Some(op::MVE_GATHER_AT))?, 2, call.constants[0])?;
    let offset = imm(dag, call.constants[0]);
    indexed(call, dag, [offset, call.registers[0]], call.registers.get(1).copied(), call.bits.into(), 0)
}

pub fn scatter_and_advance(call: &Call, dag: &mut Dag) -> Built {
    Call { registers: smallvec![call.registers[1], call.registers[0]], ..call.clone() }
        .row(dag, call.sized(Some(op::MVE_SCATTER_AT_PRE))?)
}
