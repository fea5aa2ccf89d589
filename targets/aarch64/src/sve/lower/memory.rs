//! Gathers and scatters, which SVE has for 32- and 64-bit lanes, and for offsets in bytes or in lanes.

use sieve_dag::{Dag, Extend, Half, Indexing, Node, Op, Ty};

use super::extend_half;
use crate::sve::containers;

pub fn scattered(dag: &mut Dag, node: Node) -> Option<Node> {
    let op = dag.op(node);
    let (Op::Gather(indexing, mem) | Op::Scatter(indexing, mem)) = op else { return None };
    let with = |indexing, mem| if op.is_load() { Op::Gather(indexing, mem) } else { Op::Scatter(indexing, mem) };
    let (at, mut args) = (op.address_index()? + 1, dag.arg_list(node));
    let (bits, used) = (dag.ty(args[at]).lane_bits(), u32::from(indexing.bits));
    let has_scale = indexing.shift == 0 || 8 << indexing.shift == mem.ty.lane_bits();
    if has_scale && bits >= 32 && matches!(used, 32 | 64) {
        return Some(node);
    }
    let offsets = dag.extend_low(args[at], used, indexing.sign.into());
    let shift = if has_scale { 0 } else { u32::from(indexing.shift) };
    if bits == 64 || (bits == 32 && shift < 32 && dag.is_extended(offsets, 32 - shift, indexing.sign.into())) {
        args[at] = dag.shl_imm(offsets, shift.into());
        let indexing = Indexing { bits: bits as u8, shift: indexing.shift - shift as u8, ..indexing };
        return Some(dag.node(with(indexing, mem), dag.ty(node), &args));
    }
    let ty = if op.is_load() { dag.ty(node) } else { dag.ty(args[0]) };
    let half_ty = if ty.is_int() { containers(ty.half()) } else { ty.half() };
    let halves = [Half::Low, Half::High].map(|half| {
        let mut args = args.clone();
        args[at] = extend_half(dag, offsets, indexing.sign.into(), half);
        args[at + 1] = dag.part(args[at + 1], ty.half().as_mask(), half as u32);
        if !op.is_load() {
            args[0] = if ty.is_int() {
                extend_half(dag, args[0], Extend::Any, half)
            } else {
                dag.part(args[0], half_ty, half as u32)
            };
        }
        let indexing = Indexing { bits: 2 * bits as u8, ..indexing };
        dag.node(with(indexing, mem.with_ty(mem.ty.half())), if op.is_load() { half_ty } else { Ty::NONE }, &args)
    });
    Some(if op.is_load() {
        dag.node(if ty.is_int() { Op::Narrow } else { Op::Concat }, ty, &halves)
    } else {
        halves[1]
    })
}
