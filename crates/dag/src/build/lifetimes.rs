//! Lets locals whose lifetimes never overlap share one slot.
//!
//! Two locals conflict if one may be alive where the other starts. Sharing is settled before any node is made, so that
//! every later phase sees one object and keeps the accesses to it in order.

use cranelift_entity::{EntityRef, SecondaryMap};
use hashbrown::HashMap;
use sieve_ir::cfg::Cfg;
use sieve_ir::{self as ir, AttrFlags, Body, Callee, Detail, Intrinsic, Module, Opcode};

/// A function with more marked locals than this, or more words of state for all its blocks, shares nothing.
const MAX_LOCALS: usize = 4096;
const MAX_STATE_WORDS: usize = 1 << 20;
const MAX_ROUNDS: usize = 16;
/// Locals up to this size do not share with larger ones, which lie further from the stack pointer.
const SMALL_BYTES: i64 = 512;

struct Marker {
    local: usize,
    is_start: bool,
}

/// Sets of locals, one for each row.
struct Sets {
    words: usize,
    bits: Vec<u64>,
}

impl Sets {
    fn new(rows: usize, locals: usize) -> Sets {
        let words = locals.div_ceil(64);
        Sets { words, bits: vec![0; rows * words] }
    }

    fn row(&self, row: usize) -> &[u64] {
        &self.bits[row * self.words..][..self.words]
    }

    fn contains(&self, row: usize, local: usize) -> bool {
        self.row(row)[local / 64] >> (local % 64) & 1 != 0
    }

    fn set(&mut self, row: usize, local: usize, is_in: bool) {
        let word = &mut self.bits[row * self.words + local / 64];
        *word = *word & !(1 << (local % 64)) | u64::from(is_in) << (local % 64);
    }

    /// Whether the row grew.
    fn add(&mut self, row: usize, others: &[u64]) -> bool {
        let words = self.bits[row * self.words..].iter_mut().zip(others);
        words.fold(false, |grew, (word, other)| grew | (std::mem::replace(word, *word | other) & other != *other))
    }
}

/// For each `alloca` that may share its slot, the number of its group.
pub(super) fn groups(module: &Module, body: &Body, cfg: &Cfg) -> Option<HashMap<ir::Inst, usize>> {
    let starts = body.all_calls().filter(|call| call.callee == Callee::Intrinsic(Intrinsic::LifetimeStart));
    starts.take(2).nth(1)?;
    if body.all_calls().any(|call| module.call_flags(call).contains(AttrFlags::RETURNS_TWICE)) {
        return None;
    }
    let (mut locals, mut numbers) = (Vec::<(ir::Inst, bool)>::new(), HashMap::new());
    let (mut markers, mut ranges) = (Vec::new(), SecondaryMap::<ir::Block, (usize, usize)>::new());
    for block in cfg.reverse_postorder().iter().map(|&block| ir::Block::from_u32(block)) {
        let first = markers.len();
        for inst in body.insts(block) {
            let Some(marker @ (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) = body.intrinsic(inst) else {
                continue;
            };
            let pointer = body.args(inst)[0];
            if body.constant(pointer).is_some() {
                continue;
            }
            // A marker on any other pointer could be about any local.
            let alloca = body.defined_by(pointer, Opcode::Alloca)?;
            let local = *numbers.entry(alloca).or_insert_with(|| {
                locals.push((alloca, false));
                locals.len() - 1
            });
            locals[local].1 |= marker == Intrinsic::LifetimeStart;
            markers.push(Marker { local, is_start: marker == Intrinsic::LifetimeStart });
        }
        ranges[block] = (first, markers.len());
    }
    if locals.len() > MAX_LOCALS || body.block_bound() * locals.len().div_ceil(64) > MAX_STATE_WORDS {
        return None;
    }
    let conflicts = conflicts(cfg, locals.len(), |block| &markers[ranges[block].0..ranges[block].1])?;
    let bytes = |alloca: ir::Inst| match body[alloca].detail {
        Detail::Alloca { ty, .. } => module.alloc_size(ty).as_fixed(),
        _ => None,
    };
    let started = locals.iter().enumerate().filter(|(_, local)| local.1);
    let mut order: Vec<(i64, usize)> = started.filter_map(|(index, local)| Some((bytes(local.0)?, index))).collect();
    order.sort_by_key(|&(bytes, _)| -bytes);
    Some(colour(&order, &conflicts, locals.len()).map(|(local, group)| (locals[local].0, group)).collect())
}

/// For each local, those that may be alive where it starts.
fn conflicts<'a>(cfg: &Cfg, locals: usize, markers: impl Fn(ir::Block) -> &'a [Marker]) -> Option<Sets> {
    let (mut conflicts, mut on_entry, mut alive) =
        (Sets::new(locals, locals), Sets::new(cfg.node_count(), locals), Sets::new(1, locals));
    for _ in 0..MAX_ROUNDS {
        let mut is_settled = true;
        for &block in cfg.reverse_postorder() {
            alive.bits.copy_from_slice(on_entry.row(block as usize));
            for marker in markers(ir::Block::new(block as usize)) {
                if marker.is_start {
                    conflicts.add(marker.local, &alive.bits);
                }
                alive.set(0, marker.local, marker.is_start);
            }
            for &next in cfg.successors(block) {
                is_settled &=
                    !(on_entry.add(next as usize, &alive.bits) && cfg.rpo_index(next) <= cfg.rpo_index(block));
            }
        }
        if is_settled {
            return Some(conflicts);
        }
    }
    None
}

/// Puts each local, largest first, in the first group that has none which it conflicts with.
fn colour(order: &[(i64, usize)], conflicts: &Sets, locals: usize) -> impl Iterator<Item = (usize, usize)> {
    let (mut members, mut excluded) = (Sets::new(order.len(), locals), Sets::new(order.len(), locals));
    let (mut first, mut count) = (0, 0);
    order.iter().map(move |&(bytes, local)| {
        let is_free = |&group: &usize| {
            !excluded.contains(group, local)
                && members.row(group).iter().zip(conflicts.row(local)).all(|(one, other)| one & other == 0)
        };
        let (large, small) = (0..count, first..count);
        let group = if bytes > SMALL_BYTES { large } else { small }.find(is_free).unwrap_or(count);
        count = count.max(group + 1);
        if bytes > SMALL_BYTES {
            first = count;
        }
        members.set(group, local, true);
        excluded.add(group, conflicts.row(local));
        (local, group)
    })
}
