//! Constructors. Each makes its node at the cursor, after folding constants and identities.

use sieve_ir::Size;
use sieve_isa::{Opcode, Slot, Symbol, Traits};
use sieve_machine::{Access, AccessBase, PoolData, SlotKind};

use crate::{Cond, Dag, Extend, Flags, Mem, Nans, Node, Nodes, Op, Reduction, Sign, Ty, low_bits};

macro_rules! binary_constructors {
    ($($name:ident $with_constant:ident $op:expr;)*) => {$(
        pub fn $name(&mut self, left: Node, right: Node) -> Node {
            self.binary($op, left, right)
        }

        pub fn $with_constant(&mut self, left: Node, right: i64) -> Node {
            self.binary_imm($op, left, right)
        }
    )*};
}

impl Dag<'_> {
    pub fn node(&mut self, op: Op, ty: Ty, args: &[Node]) -> Node {
        self.node_with(op, ty, args, Flags::empty())
    }

    pub fn node_with(&mut self, op: Op, ty: Ty, args: &[Node], flags: Flags) -> Node {
        if flags.contains(Flags::PINNED) {
            return self.intern(op, ty, args, flags);
        }
        self.fold(op, ty, args, flags).unwrap_or_else(|| self.intern(op, ty, args, flags))
    }

    /// The operation and flags of `old`, with another type or other operands.
    pub fn like(&mut self, old: Node, ty: Ty, args: &[Node]) -> Node {
        self.node_with(self.op(old), ty, args, self.flags(old))
    }

    /// An operation whose result has the type of its operand.
    pub fn unary(&mut self, op: Op, value: Node) -> Node {
        self.node(op, self.ty(value), &[value])
    }

    pub fn binary(&mut self, op: Op, left: Node, right: Node) -> Node {
        self.node(op, self.ty(left), &[left, right])
    }

    pub fn binary_imm(&mut self, op: Op, left: Node, right: i64) -> Node {
        let right = self.constant(self.ty(left), right);
        self.binary(op, left, right)
    }

    binary_constructors! {
        add add_imm Op::Add;
        sub sub_imm Op::Sub;
        mul mul_imm Op::Mul;
        and and_imm Op::And;
        or or_imm Op::Or;
        xor xor_imm Op::Xor;
        shl shl_imm Op::Shl;
        lshr lshr_imm Op::Shr(Sign::Unsigned);
        ashr ashr_imm Op::Shr(Sign::Signed);
    }

    /// A scalar, or a splat. For a float, `value` holds its bits. The scalars of a constant vector have the type of its
    /// lanes, legal or not.
    pub fn constant(&mut self, ty: Ty, value: i64) -> Node {
        let scalar = self.intern(Op::Const(ty.wrap(value)), ty.lane(), &[], Flags::empty());
        if ty.is_vector() { self.intern(Op::Splat, ty, &[scalar], Flags::empty()) } else { scalar }
    }

    /// An integer of any width, from its 64-bit words, least significant first.
    pub fn wide_constant(&mut self, ty: Ty, words: &[u64]) -> Node {
        let (&low, rest) = words.split_first().unwrap_or((&0, &[]));
        if ty.lane_bits() <= 64 || (rest.iter().all(|&word| word == 0) && low as i64 >= 0) {
            return self.constant(ty, low as i64);
        }
        let mut value = self.constant(ty, 0);
        for (index, &word) in words.iter().enumerate().take(ty.lane_bits().div_ceil(64) as usize) {
            let word = self.constant(ty.with_int_lanes(64), word as i64);
            let word = self.resize(word, ty, Extend::Zero);
            let word = self.shl_imm(word, 64 * index as i64);
            value = self.or(value, word);
        }
        value
    }

    /// A constant with this many low bits set, at any width.
    pub fn low_ones(&mut self, ty: Ty, count: u32) -> Node {
        if count < 64 || ty.lane_bits() <= 64 {
            return self.constant(ty, low_bits(count) as i64);
        }
        let ones = self.constant(ty, -1);
        self.lshr_imm(ones, (ty.lane_bits() - count).into())
    }

    pub fn undef(&mut self, ty: Ty) -> Node {
        self.intern(Op::Undef, ty, &[], Flags::empty())
    }

    /// A pointer-sized constant.
    pub fn index(&mut self, value: i64) -> Node {
        self.constant(self.pointer, value)
    }

    /// `size` as a scalar integer.
    pub fn size(&mut self, ty: Ty, size: Size) -> Node {
        let scalable = self.node(Op::VScale(size.scalable), ty, &[]);
        self.add_imm(scalable, size.fixed)
    }

    pub fn symbol(&mut self, symbol: Symbol) -> Node {
        self.node(Op::Symbol(symbol, 0), self.pointer, &[])
    }

    pub fn slot(&mut self, slot: Slot) -> Node {
        self.node(Op::Slot(slot), self.pointer, &[])
    }

    pub fn not(&mut self, value: Node) -> Node {
        self.xor_imm(value, -1)
    }

    pub fn neg(&mut self, value: Node) -> Node {
        let zero = self.constant(self.ty(value), 0);
        self.sub(zero, value)
    }

    /// The type of a comparison of two values of type `ty`, in the current phase.
    pub fn truth_ty(&self, ty: Ty) -> Ty {
        if self.has_legal_types() { self.target.truth_ty(ty) } else { ty.as_mask() }
    }

    pub fn cmp(&mut self, cond: Cond, left: Node, right: Node) -> Node {
        self.node(Op::Cmp(cond), self.truth_ty(self.ty(left)), &[left, right])
    }

    pub fn cmp_imm(&mut self, cond: Cond, left: Node, right: i64) -> Node {
        let right = self.constant(self.ty(left), right);
        self.cmp(cond, left, right)
    }

    pub fn fcmp(&mut self, cond: crate::FCond, left: Node, right: Node) -> Node {
        self.node(Op::FCmp(cond), self.truth_ty(self.ty(left)), &[left, right])
    }

    /// A truth value, or a mask that is the same in every lane.
    pub fn truth(&mut self, ty: Ty, holds: bool) -> Node {
        self.constant(ty, if ty.is_vector() { -i64::from(holds) } else { holds.into() })
    }

    /// The opposite of a mask, or of a truth value that is zero or one.
    pub fn invert(&mut self, truth: Node) -> Node {
        let all = self.truth(self.ty(truth), true);
        self.xor(truth, all)
    }

    pub fn select(&mut self, condition: Node, if_true: Node, if_false: Node) -> Node {
        self.node(Op::Select, self.ty(if_true), &[condition, if_true, if_false])
    }

    /// Extends or truncates each lane to that of `ty`.
    pub fn resize(&mut self, value: Node, ty: Ty, extend: Extend) -> Node {
        let op = if ty.lane_bits() > self.ty(value).lane_bits() { Op::Ext(extend) } else { Op::Trunc };
        self.node(op, ty, &[value])
    }

    /// Extends the low `bits` of each lane over the rest of it, unless that is known to be so already.
    pub fn extend_low(&mut self, value: Node, bits: u32, extend: Extend) -> Node {
        match extend {
            _ if self.is_extended(value, bits, extend) => value,
            Extend::Sign => self.unary(Op::SignExtendLow(bits as u16), value),
            _ => {
                let mask = self.low_ones(self.ty(value), bits);
                self.and(value, mask)
            }
        }
    }

    pub fn bitcast(&mut self, value: Node, ty: Ty) -> Node {
        self.node(Op::Bitcast, ty, &[value])
    }

    pub fn reinterpret(&mut self, value: Node, ty: Ty) -> Node {
        self.node(Op::Reinterpret, ty, &[value])
    }

    pub fn splat(&mut self, ty: Ty, scalar: Node) -> Node {
        self.node(Op::Splat, ty, &[scalar])
    }

    /// The type of the scalars that go into and come out of the lanes of `ty`, in the current phase.
    pub fn scalar_ty(&self, ty: Ty) -> Ty {
        let narrowest = self.target.truth_ty(self.pointer);
        let is_narrow = self.has_legal_types() && ty.is_int() && ty.lane_bits() < narrowest.lane_bits();
        if is_narrow { narrowest } else { ty.lane() }
    }

    pub fn extract_lane(&mut self, vector: Node, lane: u32) -> Node {
        let index = self.index(lane.into());
        self.node(Op::ExtractLane, self.scalar_ty(self.ty(vector)), &[vector, index])
    }

    pub fn insert_lane(&mut self, vector: Node, scalar: Node, lane: u32) -> Node {
        let index = self.index(lane.into());
        self.node(Op::InsertLane, self.ty(vector), &[vector, scalar, index])
    }

    /// The `nth` part of `vector` that has as many lanes as `ty`.
    pub fn part(&mut self, vector: Node, ty: Ty, nth: u32) -> Node {
        self.node(Op::ExtractSubvector(nth * ty.min_lanes()), ty, &[vector])
    }

    pub fn concat(&mut self, parts: &[Node]) -> Node {
        let part = self.ty(parts[0]);
        self.node(Op::Concat, part.with_lanes(part.min_lanes() * parts.len() as u32), parts)
    }

    pub fn shuffle(&mut self, first: Node, second: Node, lanes: &[i32]) -> Node {
        let mask = self.graph.shuffle_ids.get(lanes).copied().unwrap_or_else(|| {
            let mask = self.graph.shuffles.push(lanes.into());
            self.graph.shuffle_ids.insert(lanes.into(), mask);
            mask
        });
        self.node(Op::Shuffle(mask), self.ty(first).with_lanes(lanes.len() as u32), &[first, second])
    }

    pub fn proj(&mut self, tuple: Node, index: usize, ty: Ty) -> Node {
        self.node(Op::Proj(index as u16), ty, &[tuple])
    }

    /// A node with several results of one type, and those results.
    pub fn tuple<const N: usize>(&mut self, op: Op, ty: Ty, args: &[Node]) -> [Node; N] {
        let tuple = self.node(op, Ty::NONE, args);
        std::array::from_fn(|index| self.proj(tuple, index, ty))
    }

    /// One row of the target's table, pinned if the row touches memory or has side effects.
    pub fn machine(&mut self, opcode: Opcode, ty: Ty, args: &[Node]) -> Node {
        let traits = self.function.table.traits(opcode);
        let flags = match () {
            () if traits.intersects(Traits::EFFECTS) => Flags::EFFECT,
            () if traits.contains(Traits::LOADS) => Flags::PINNED,
            () => Flags::empty(),
        };
        self.intern(Op::Machine(opcode), ty, args, flags)
    }

    /// The vector 0, 1, 2...
    pub fn lane_numbers(&mut self, ty: Ty) -> Node {
        match ty.fixed_lanes() {
            Some(count) => self.constant_vector(ty, &(0..count.into()).collect::<Vec<i64>>()),
            None => {
                let [zero, one] = [0, 1].map(|value| self.constant(self.scalar_ty(ty), value));
                self.node(Op::Step, ty, &[zero, one])
            }
        }
    }

    /// The value that leaves any other unchanged when the two are combined.
    pub fn reduction_identity(&mut self, reduction: Reduction, ty: Ty) -> Node {
        let (bits, fraction) = (ty.as_int(), if ty.is_float() { ty.significand_bits() } else { 0 });
        let mut ones = |count| self.low_ones(bits, count);
        let (magnitude, below_exponent, below_top) =
            (ones(ty.lane_bits() - 1), ones(fraction), ones(ty.lane_bits().saturating_sub(2)));
        let value = match reduction {
            Reduction::Add | Reduction::Or | Reduction::Xor | Reduction::Max(Sign::Unsigned) => self.constant(bits, 0),
            Reduction::And | Reduction::Min(Sign::Unsigned) => self.constant(bits, -1),
            Reduction::Mul => self.constant(bits, 1),
            Reduction::Min(Sign::Signed) => magnitude,
            Reduction::Max(Sign::Signed) | Reduction::FAdd => self.not(magnitude),
            Reduction::FMul => self.xor(below_top, below_exponent),
            Reduction::FMin(Nans::Propagate) => self.xor(magnitude, below_exponent),
            Reduction::FMax(Nans::Propagate) => self.not(below_exponent),
            // A quiet NaN.
            Reduction::FMin(_) | Reduction::FMax(_) => magnitude,
        };
        self.bitcast(value, ty)
    }

    /// Lanes of `vector`, one by one.
    pub fn lanes_of(&mut self, vector: Node) -> Nodes {
        (0..self.ty(vector).min_lanes()).map(|lane| self.extract_lane(vector, lane)).collect()
    }

    pub fn offset_address(&mut self, address: Node, offset: Size) -> Node {
        let scalable = self.node(Op::VScale(offset.scalable), self.pointer, &[]);
        let address = self.add(address, scalable);
        self.add_imm(address, offset.fixed)
    }

    /// A load that does not extend.
    pub fn load(&mut self, mem: Mem, address: Node) -> Node {
        self.node(Op::Load(mem), mem.ty, &[address])
    }

    pub fn store(&mut self, mem: Mem, value: Node, address: Node) -> Node {
        self.node(Op::Store(mem), Ty::NONE, &[value, address])
    }

    /// An access to the start of an object.
    pub fn mem_of(&mut self, base: AccessBase, ty: Ty, align_log2: u8) -> Mem {
        let access = self.function.accesses.push(Access { base, offset: Some(0), size: ty.size(), align_log2 });
        Mem { access: access.into(), ..Mem::new(ty, align_log2) }
    }

    /// The description of a `ty` that lies `offset` bytes after what `mem` describes.
    pub fn mem_at(&mut self, mem: Mem, offset: Size, ty: Ty) -> Mem {
        let align_log2 = mem.align_log2.min((offset.fixed | offset.scalable).trailing_zeros() as u8);
        let access = mem.access.map(|access| {
            let old = self.function.accesses[access];
            let offset = old.offset.and_then(|start| start.checked_add(offset.as_fixed()?.try_into().ok()?));
            self.function.accesses.push(Access { offset, size: ty.size(), align_log2, ..old })
        });
        Mem { ty, access: access.into(), align_log2, ..mem }
    }

    /// A new stack slot that holds one `ty`, and its address.
    pub fn temporary(&mut self, ty: Ty) -> (Mem, Node) {
        let natural = ty.min_bits().div_ceil(8).next_power_of_two().trailing_zeros() as u8;
        let align_log2 = natural.min(self.target.stack_align_log2());
        let slot = self.function.frame.new_slot(SlotKind::Local, ty.size(), align_log2);
        (self.mem_of(AccessBase::Slot(slot), ty, align_log2), self.slot(slot))
    }

    /// The address of these bytes in the constant pool.
    pub fn pool_address(&mut self, bytes: &[u8], align_log2: u8) -> Node {
        let entry = self.function.pool_entry(PoolData::Bytes { bytes: bytes.into(), align_log2 });
        self.symbol(Symbol::Pool(entry))
    }
}
