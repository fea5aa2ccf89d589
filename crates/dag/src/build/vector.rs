//! Vector intrinsics: permutations, reductions, masked accesses and vector predication.

use sieve_ir::{Align, FloatPredicate, IntPredicate, Intrinsic, Operation};

use super::Builder;
use super::intrinsic::{Site, one};
use crate::Sign::{Signed, Unsigned};
use crate::{Cond, Extend, Flags, Indexing, Mem, Nans, Node, Nodes, Op, Reduction, Ty};

fn reduction(intrinsic: Intrinsic) -> Option<Reduction> {
    Some(match intrinsic {
        Intrinsic::ReduceAdd => Reduction::Add,
        Intrinsic::ReduceMul => Reduction::Mul,
        Intrinsic::ReduceAnd => Reduction::And,
        Intrinsic::ReduceOr => Reduction::Or,
        Intrinsic::ReduceXor => Reduction::Xor,
        Intrinsic::ReduceSMax => Reduction::Max(Signed),
        Intrinsic::ReduceSMin => Reduction::Min(Signed),
        Intrinsic::ReduceUMax => Reduction::Max(Unsigned),
        Intrinsic::ReduceUMin => Reduction::Min(Unsigned),
        Intrinsic::ReduceFMax => Reduction::FMax(Nans::Ignore),
        Intrinsic::ReduceFMin => Reduction::FMin(Nans::Ignore),
        Intrinsic::ReduceFMaximum => Reduction::FMax(Nans::Propagate),
        Intrinsic::ReduceFMinimum => Reduction::FMin(Nans::Propagate),
        Intrinsic::ReduceFAdd => Reduction::FAdd,
        Intrinsic::ReduceFMul => Reduction::FMul,
        _ => return None,
    })
}

impl Builder<'_, '_> {
    pub(super) fn vector_intrinsic(&mut self, site: Site) -> Option<Nodes> {
        use Intrinsic::*;
        let (args, ty) = (site.args, site.ty());
        if let Some(reduction) = reduction(site.intrinsic) {
            return one(self.reduce(
                reduction,
                args[args.len() - 1],
                args[..args.len() - 1].first().copied(),
                site.flags,
            ));
        }
        one(match site.intrinsic {
            StepVector => self.lane_numbers(ty),
            ActiveLaneMask => self.node(Op::LanesBelow(Unsigned), ty, args),
            VectorInsert => {
                self.dag.node(Op::InsertSubvector(self.as_const(args[2])?.try_into().ok()?), ty, &args[..2])
            }
            VectorExtract => {
                self.dag.node(Op::ExtractSubvector(self.as_const(args[1])?.try_into().ok()?), ty, &args[..1])
            }
            VectorReverse => self.unary(Op::Reverse, args[0]),
            VectorSpliceLeft | VectorSpliceRight => match (site.intrinsic, self.as_const(args[2])? as i32) {
                (VectorSpliceRight, 0) => args[1],
                (_, 0) => args[0],
                (VectorSpliceRight, back) => self.node(Op::Splice(back.wrapping_neg()), ty, &args[..2]),
                (_, start) => self.node(Op::Splice(start), ty, &args[..2]),
            },
            VectorInterleave2 | VectorInterleave3 | VectorInterleave4 | VectorInterleave5 | VectorInterleave6
            | VectorInterleave7 | VectorInterleave8 => {
                let parts: Nodes = (0..args.len())
                    .map(|nth| self.dag.node(Op::Interleave(nth as u8), self.ty(args[0]), args))
                    .collect();
                self.concat(&parts)
            }
            VectorDeinterleave2 | VectorDeinterleave3 | VectorDeinterleave4 | VectorDeinterleave5
            | VectorDeinterleave6 | VectorDeinterleave7 | VectorDeinterleave8 => {
                let parts: Nodes = (0..site.results.len()).map(|nth| self.part(args[0], ty, nth as u32)).collect();
                return Some((0..parts.len()).map(|nth| self.node(Op::Deinterleave(nth as u8), ty, &parts)).collect());
            }
            PartialReduceAdd => self.node(Op::PartialSum, ty, args),
            PartialReduceFAdd => (0..self.ty(args[1]).min_lanes() / ty.min_lanes()).fold(args[0], |sums, nth| {
                let part = self.part(args[1], ty, nth);
                self.binary(Op::FAdd, sums, part)
            }),
            CttzElts => self.first_lane(args[0], ty),
            GetVectorLength => {
                let (lanes, wide) =
                    (self.as_const(args[1])?, self.ty(args[0]).with_int_lanes(self.ty(args[0]).lane_bits().max(32)));
                let lanes = self.dag.size(wide, sieve_ir::Size::new(lanes, !self.is_zero(args[2])));
                let count = self.resize(args[0], wide, Extend::Zero);
                let least = self.binary(Op::Min(Unsigned), count, lanes);
                self.resize(least, ty, Extend::Zero)
            }
            ExtractLastActive => {
                let numbers = self.dag.lane_numbers(self.ty(args[0]).with_int_lanes(32));
                let zero = self.dag.constant(self.ty(numbers), 0);
                let active = self.select(args[1], numbers, zero);
                let last = self.reduce(Reduction::Max(Unsigned), active, None, Flags::empty());
                let last = self.dag.resize(last, self.pointer, Extend::Zero);
                let (lane, any) = (
                    self.node(Op::ExtractLane, ty, &[args[0], last]),
                    self.reduce(Reduction::Or, args[1], None, Flags::empty()),
                );
                self.select(any, lane, args[2])
            }
            VectorMatch => {
                let (subject, none) = (self.ty(args[0]), self.truth(ty, false));
                self.ty(args[1]).fixed_lanes()?;
                let found = self.lanes_of(args[1]).into_iter().fold(none, |found, needle| {
                    let needle = self.splat(subject, needle);
                    let equal = self.cmp(Cond::Eq, args[0], needle);
                    self.or(found, equal)
                });
                self.and(found, args[2])
            }
            LoopDependenceWarMask | LoopDependenceRawMask => {
                let distance = self.sub(args[1], args[0]);
                let distance =
                    if site.intrinsic == LoopDependenceRawMask { self.unary(Op::Abs, distance) } else { distance };
                let size = self.dag.resize(args[2], self.pointer, Extend::Zero);
                let lanes = self.binary(Op::Div(Signed), distance, size);
                let (is_free, all, zero) = (self.cmp_imm(Cond::Sle, lanes, 0), self.index(-1), self.index(0));
                let limit = self.select(is_free, all, lanes);
                self.node(Op::LanesBelow(Unsigned), ty, &[zero, limit])
            }
            _ => return self.masked_access(site).or_else(|| self.lane_by_lane(site)).or_else(|| self.predicated(site)),
        })
    }

    fn reduce(&mut self, reduction: Reduction, vector: Node, start: Option<Node>, flags: Flags) -> Node {
        let (ty, is_ordered) = (
            self.ty(vector).lane(),
            matches!(reduction, Reduction::FAdd | Reduction::FMul) && !flags.contains(Flags::REASSOCIATE),
        );
        match start {
            Some(start) if is_ordered => self.node_with(Op::ReduceInOrder(reduction), ty, &[start, vector], flags),
            _ => {
                let total = self.node_with(Op::Reduce(reduction), ty, &[vector], flags);
                start.map_or(total, |start| self.node_with(reduction.op(), ty, &[start, total], flags))
            }
        }
    }

    fn first_lane(&mut self, vector: Node, ty: Ty) -> Node {
        let mask = if self.ty(vector).is_mask() { vector } else { self.cmp_imm(Cond::Ne, vector, 0) };
        let index = self.dag.node(Op::FirstLane, self.pointer, &[mask]);
        self.resize(index, ty, Extend::Zero)
    }

    /// The address that is argument `index`, and an access to a `ty` there or, for a vector of addresses, to its lanes.
    fn masked_place(&mut self, site: Site, index: usize, ty: Ty) -> (Node, Mem) {
        let (pointer, stated) = (self.body.args(site.inst)[index], self.module.arg_align(self.body, site.inst, index));
        let natural = Align::of_offset(ty.lane().size().fixed as u64);
        let is_predicated = site.intrinsic.stem().contains("vp.");
        let align = stated.unwrap_or(if is_predicated { natural } else { Align::BYTE });
        if self.body.type_of(pointer).is_vector() {
            (site.args[index], Mem::new(ty, align.log2() as u8))
        } else {
            self.place(pointer, ty, align)
        }
    }

    /// Loads from an address or from a vector of them. Inactive lanes are zero.
    fn load_lanes(&mut self, (address, mem): (Node, Mem), mask: Node) -> Node {
        if !self.ty(address).is_vector() {
            return self.node(Op::MaskedLoad(mem), mem.ty, &[address, mask]);
        }
        let (null, indexing) = self.whole_addresses();
        self.node(Op::Gather(indexing, mem), mem.ty, &[null, address, mask])
    }

    fn store_lanes(&mut self, value: Node, (address, mem): (Node, Mem), mask: Node) -> Option<Nodes> {
        if self.ty(address).is_vector() {
            let (null, indexing) = self.whole_addresses();
            self.node(Op::Scatter(indexing, mem), Ty::NONE, &[value, null, address, mask]);
        } else {
            self.node(Op::MaskedStore(mem), Ty::NONE, &[value, address, mask]);
        }
        Some(Nodes::new())
    }

    fn whole_addresses(&mut self) -> (Node, Indexing) {
        (self.index(0), Indexing { bits: self.pointer.lane_bits() as u8, sign: Unsigned, shift: 0 })
    }

    /// The lanes of `mask` that are below the explicit vector length.
    fn within_length(&mut self, mask: Node, length: Node) -> Node {
        let zero = self.dag.constant(self.ty(length), 0);
        let below = self.dag.node(Op::LanesBelow(Unsigned), self.ty(mask), &[zero, length]);
        self.and(below, mask)
    }

    fn strided_place(&mut self, site: Site, index: usize, ty: Ty) -> (Node, Mem) {
        let ((base, mem), addresses) = (self.masked_place(site, index, ty), ty.with_lane(self.pointer));
        let stride = self.resize(site.args[index + 1], addresses.lane(), Extend::Sign);
        (self.node(Op::Step, addresses, &[base, stride]), Mem::new(ty, mem.align_log2))
    }

    fn masked_access(&mut self, site: Site) -> Option<Nodes> {
        use Intrinsic::*;
        let (args, ty) = (site.args, site.ty());
        match site.intrinsic {
            MaskedLoad | MaskedGather => {
                let place = self.masked_place(site, 0, ty);
                let loaded = self.load_lanes(place, args[1]);
                one(if self.is_zero(args[2]) { loaded } else { self.select(args[1], loaded, args[2]) })
            }
            MaskedStore | MaskedScatter => {
                let place = self.masked_place(site, 1, self.ty(args[0]));
                self.store_lanes(args[0], place, args[2])
            }
            VpLoad | VpGather | VpStridedLoad => {
                let place = if site.intrinsic == VpStridedLoad {
                    self.strided_place(site, 0, ty)
                } else {
                    self.masked_place(site, 0, ty)
                };
                let mask = self.within_length(args[args.len() - 2], args[args.len() - 1]);
                one(self.load_lanes(place, mask))
            }
            VpStore | VpScatter | VpStridedStore => {
                let ty = self.ty(args[0]);
                let place = if site.intrinsic == VpStridedStore {
                    self.strided_place(site, 1, ty)
                } else {
                    self.masked_place(site, 1, ty)
                };
                let mask = self.within_length(args[args.len() - 2], args[args.len() - 1]);
                self.store_lanes(args[0], place, mask)
            }
            _ => None,
        }
    }

    /// Runs `each` on every active lane in turn, with its index and the state that the last one left.
    fn for_active_lanes(&mut self, mask: Node, first: Node, each: impl FnOnce(&mut Self, Node, Node) -> Node) -> Node {
        let (mem, state) = self.dag.temporary(self.ty(first));
        self.store(mem, first, state);
        let count = self.dag.size(self.pointer, self.ty(mask).lane_count());
        self.for_each_index(count, |builder, lane| {
            let is_active = builder.node(Op::ExtractLane, Ty::I1, &[mask, lane]);
            let [active, done] = builder.fork(is_active, 0.5);
            builder.switch_to(active);
            let old = builder.load(mem, state);
            let new = each(builder, lane, old);
            builder.store(mem, new, state);
            builder.jump(done);
            builder.switch_to(done);
        });
        self.load(mem, state)
    }

    /// The intrinsics whose lanes depend on those before them.
    fn lane_by_lane(&mut self, site: Site) -> Option<Nodes> {
        use Intrinsic::*;
        let (args, ty) = (site.args, site.ty());
        let lane_of = |builder: &mut Self, vector: Node, lane: Node| {
            builder.dag.node(Op::ExtractLane, builder.ty(vector).lane(), &[vector, lane])
        };
        let compress = |builder: &mut Self, value: Node, to: Node, mask: Node| {
            let mem = Mem::new(builder.ty(value).lane(), 0);
            mem.ty.lane_bits().is_multiple_of(8).then(|| {
                builder.for_active_lanes(mask, to, |builder, lane, address| {
                    let scalar = lane_of(builder, value, lane);
                    builder.store(mem, scalar, address);
                    builder.offset_address(address, mem.ty.size())
                })
            })
        };
        match site.intrinsic {
            MaskedCompressStore => compress(self, args[0], args[1], args[2]).map(|_| Nodes::new()),
            VectorCompress | MaskedExpandLoad if ty.lane_bits() % 8 == 0 => {
                let (mem, buffer) = self.temporary(ty);
                self.store(mem, args[2], buffer);
                if site.intrinsic == VectorCompress {
                    compress(self, args[0], buffer, args[1])?;
                } else {
                    self.for_active_lanes(args[1], args[0], |builder, lane, address| {
                        let (mem, size) = (Mem::new(ty.lane(), 0), ty.lane().size());
                        let (scalar, offset) = (builder.load(mem, address), builder.mul_imm(lane, size.fixed));
                        let slot = builder.add(buffer, offset);
                        builder.store(mem, scalar, slot);
                        builder.offset_address(address, size)
                    });
                }
                one(self.load(mem, buffer))
            }
            HistogramAdd | HistogramUAddSat | HistogramUMax | HistogramUMin => {
                let op = match site.intrinsic {
                    HistogramAdd => Op::Add,
                    HistogramUAddSat => Op::AddSat(Unsigned),
                    HistogramUMax => Op::Max(Unsigned),
                    _ => Op::Min(Unsigned),
                };
                self.for_active_lanes(args[2], args[1], |builder, lane, amount| {
                    let (mem, bucket) = (Mem::new(builder.ty(amount), 0), lane_of(builder, args[0], lane));
                    let old = builder.load(mem, bucket);
                    let new = builder.binary(op, old, amount);
                    builder.store(mem, new, bucket);
                    amount
                });
                Some(Nodes::new())
            }
            _ => None,
        }
    }

    /// A `vp.*` operation. Its disabled lanes are poison and vector arithmetic never traps, so most need no mask.
    fn predicated(&mut self, site: Site) -> Option<Nodes> {
        let ty = site.ty();
        let (&length, rest) = site.args.split_last()?;
        let (&mask, args) = rest.split_last()?;
        one(match (site.intrinsic, site.intrinsic.unpredicated()) {
            (Intrinsic::VpSelect, _) => self.select(rest[0], rest[1], rest[2]),
            (Intrinsic::VpMerge, _) => {
                let mask = self.within_length(rest[0], length);
                self.select(mask, rest[1], rest[2])
            }
            (Intrinsic::VpSplat, _) => self.splat(ty, args[0]),
            (Intrinsic::VpICmp, _) => {
                let predicate = IntPredicate::from_name(self.text_argument(site.inst)?.as_bytes())?;
                self.cmp(super::instruction::lower_predicate(predicate), args[0], args[1])
            }
            (Intrinsic::VpFCmp, _) => {
                let predicate = FloatPredicate::from_name(self.text_argument(site.inst)?.as_bytes())?;
                self.compare_floats(predicate, args[0], args[1], site.flags)
            }
            (Intrinsic::VpCttzElts, _) => {
                let is_set = self.cmp_imm(Cond::Ne, args[0], 0);
                let (is_set, length) = (self.and(is_set, mask), self.dag.resize(length, self.pointer, Extend::Zero));
                let first = self.first_lane(is_set, self.pointer);
                let first = self.binary(Op::Min(Unsigned), first, length);
                self.resize(first, ty, Extend::Zero)
            }
            (_, Some(Operation::Inst(opcode))) if opcode.is_division() => {
                // A target without vector division divides lane by lane, and that may trap.
                let (mask, one) = (self.within_length(mask, length), self.constant(ty, 1));
                let divisor = self.select(mask, args[1], one);
                self.arithmetic(opcode, ty, &[args[0], divisor], site.flags)
            }
            (_, Some(Operation::Inst(opcode))) => self.arithmetic(opcode, ty, args, site.flags),
            (_, Some(Operation::Intrinsic(intrinsic))) => match reduction(intrinsic) {
                Some(reduction) => {
                    let (mask, vector) = (self.within_length(mask, length), self.ty(args[1]));
                    let neutral = self.reduction_identity(reduction, vector);
                    let active = self.select(mask, args[1], neutral);
                    self.reduce(reduction, active, Some(args[0]), site.flags - Flags::NO_NANS - Flags::NO_INFINITIES)
                }
                None => return self.neutral_intrinsic(Site { intrinsic, args, ..site }),
            },
            _ => return None,
        })
    }
}
