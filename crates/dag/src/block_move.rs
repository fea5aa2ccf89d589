//! Copying and filling memory: in line when that is short, and otherwise through the C library.

use sieve_ir::Size;
use smallvec::SmallVec;

use crate::{Dag, Extend, Mem, Node, Ty};

/// An address, with what is known about the memory there.
pub type Place = (Node, Mem);

/// The offset and type of each access.
pub(crate) type Plan = SmallVec<[(i64, Ty); 8]>;

/// How many values a copy that may not overlap holds at once, which lets neighbours pair up.
const BATCH: usize = 2;

fn bytes_of(ty: Ty) -> u64 {
    (ty.min_bits() / 8).into()
}

impl Dag<'_> {
    /// The accesses that cover `bytes`, unless they are more than the target likes and a call is an option.
    pub(crate) fn plan_move(&self, bytes: u64, places: &[Place], must_inline: bool) -> Option<Plan> {
        let align_log2 = places.iter().map(|(_, mem)| mem.align_log2).min()?;
        let (types, limit) = self.target.block_move(self, align_log2);
        // The last access may reach back over the one before, if alignment is no concern and nothing is volatile.
        let may_overlap =
            places.iter().all(|(_, mem)| mem.is_simple()) && self.target.block_move(self, 0).0.len() >= types.len();
        let (mut plan, mut offset) = (Plan::new(), 0);
        while offset < bytes {
            let left = bytes - offset;
            let fitting = types.iter().copied().find(|&ty| bytes_of(ty) <= left).unwrap_or(Ty::I8);
            let covering = types.iter().copied().rev().find(|&ty| (left..=bytes).contains(&bytes_of(ty)));
            let ty = covering.filter(|_| may_overlap).unwrap_or(fitting);
            offset = offset.min(bytes - bytes_of(ty));
            plan.push((offset as i64, ty));
            offset += bytes_of(ty);
            if plan.len() > if must_inline { 1 << 20 } else { limit as usize } {
                return None;
            }
        }
        Some(plan)
    }

    fn place_at(&mut self, (address, mem): Place, offset: i64, ty: Ty) -> Place {
        (self.add_imm(address, offset), self.mem_at(mem, Size::fixed(offset), ty))
    }

    /// If the two `may_overlap`, everything is read before anything is written.
    pub(crate) fn copy_planned(&mut self, to: Place, from: Place, plan: &Plan, may_overlap: bool) {
        for batch in plan.chunks(if may_overlap { plan.len().max(1) } else { BATCH }) {
            let values = batch.iter().map(|&(offset, ty)| {
                let (address, mem) = self.place_at(from, offset, ty);
                self.load(mem, address)
            });
            let values: SmallVec<[Node; 8]> = values.collect();
            for (&(offset, ty), value) in batch.iter().zip(values) {
                let (address, mem) = self.place_at(to, offset, ty);
                self.store(mem, value, address);
            }
        }
    }

    pub(crate) fn fill_planned(&mut self, to: Place, byte: Node, plan: &Plan) {
        for &(offset, ty) in plan {
            let value = if ty.is_vector() {
                let bytes = self.splat(Ty::I8.by(ty.min_bits() / 8), byte);
                self.bitcast(bytes, ty)
            } else {
                let wide = self.resize(byte, ty.as_int(), Extend::Zero);
                let repeated = self.mul_imm(wide, 0x0101_0101_0101_0101);
                self.bitcast(repeated, ty)
            };
            let (address, mem) = self.place_at(to, offset, ty);
            self.store(mem, value, address);
        }
    }

    /// Whether the bytes at two places differ, if a few words of each tell.
    pub(crate) fn compare_bytes(&mut self, places: [Place; 2], bytes: u64) -> Option<Node> {
        let (word, limit) = (bytes_of(self.pointer), if self.goal().is_size() { 1 } else { 4 });
        let step = 1 << bytes.min(word).checked_ilog2()?;
        let allows_unaligned = self.target.block_move(self, 0).0.iter().any(|&ty| bytes_of(ty) >= step);
        if bytes.div_ceil(step) > limit || !allows_unaligned {
            return None;
        }
        let mut differs = self.truth(Ty::I1, false);
        for offset in (0..bytes).step_by(step as usize) {
            let [one, other] = places.map(|place| {
                let (address, mem) = self.place_at(place, offset.min(bytes - step) as i64, Ty::int(8 * step as u32));
                self.load(mem, address)
            });
            let here = self.cmp(crate::Cond::Ne, one, other);
            differs = self.or(differs, here);
        }
        Some(differs)
    }

    /// Copies between places that do not overlap.
    pub fn copy_bytes(&mut self, to: Place, from: Place, bytes: u64) {
        match self.plan_move(bytes, &[to, from], false) {
            Some(plan) => self.copy_planned(to, from, &plan, false),
            None => {
                let count = self.index(bytes as i64);
                self.call_runtime("memcpy", &[to.0, from.0, count], Ty::NONE);
            }
        }
    }
}
