//! Loads, stores and atomic operations.

use sieve_dag::{Extend, Mem, Node, Op, Ordering, Ty};
use sieve_isa::{Opcode, Operand, Symbol, Traits, VReg};
use sieve_machine::{Access, AccessBase};
use smallvec::SmallVec;

use super::{Input, Thumb};
use crate::passes::{AccessRows, exclusive};
use crate::{TABLE, feature, op};

const FULL_SYSTEM: i64 = 15;

fn rows_for(mem: Mem, is_store: bool) -> &'static AccessRows {
    let opcode = match (mem.ty.lane_bits(), is_store, mem.extend == Extend::Sign) {
        (8, true, _) => op::STRB_UI,
        (16, true, _) => op::STRH_UI,
        (_, true, _) => op::STR_UI,
        (8, _, false) => op::LDRB_UI,
        (16, _, false) => op::LDRH_UI,
        (8, _, true) => op::LDRSB_UI,
        (16, _, true) => op::LDRSH_UI,
        _ => op::LDR_UI,
    };
    AccessRows::of(opcode).expect("the row is an access")
}

impl Thumb<'_, '_, '_> {
    pub(super) fn memory(&mut self, node: Node) -> Option<VReg> {
        let Some(mem) = self.op(node).mem() else {
            self.barrier();
            return None;
        };
        let is_ordered_row = self.arm.has(feature::ACQUIRE_RELEASE);
        let is_load = matches!(self.op(node), Op::Load(_));
        if !is_ordered_row && !is_load && mem.ordering.releases() {
            self.barrier();
        }
        let ordering = if is_ordered_row { mem.ordering } else { Ordering::Relaxed };
        let (bits, first) = (mem.ty.lane_bits(), self.arg(node, 0));
        let result = match self.op(node) {
            Op::Load(_) if ordering.acquires() => Some(self.load_acquire(mem, first)),
            Op::Load(_) => Some(self.load(mem, first)),
            Op::Store(_) if ordering.releases() => {
                let value = if mem.ty.is_float() { make!(self, op::VMOV_RS, first) } else { self.reg(first) };
                make_all!(self, op::STL.of(bits), value, self.arg(node, 1));
                None
            }
            Op::Store(_) => {
                self.store(mem, first, self.arg(node, 1));
                None
            }
            Op::AtomicRmw(how, _) => {
                let value = self.extended(first, bits, exclusive::operand_extension(how));
                Some(make!(
                    self,
                    op::ATOMIC_UPDATE,
                    value,
                    self.arg(node, 1),
                    exclusive::code(how),
                    bits,
                    exclusive::ordering_code(ordering)
                ))
            }
            _ => {
                let expected = self.extended(first, bits, Extend::Zero);
                Some(make!(
                    self,
                    op::ATOMIC_SWAP,
                    expected,
                    self.arg(node, 1),
                    self.arg(node, 2),
                    bits,
                    exclusive::ordering_code(ordering)
                ))
            }
        };
        if !is_ordered_row && mem.ordering.acquires() {
            self.barrier();
        }
        result
    }

    fn barrier(&mut self) {
        self.emit(op::DMB, &[Operand::Imm(FULL_SYSTEM)]).traits |= Traits::LOADS | Traits::STORES;
        self.last_inst().access = None.into();
    }

    fn extended(&mut self, value: Node, bits: u32, extend: Extend) -> VReg {
        match extend {
            _ if bits == 32 || self.is_extended(value, bits, extend) => self.reg(value),
            Extend::Sign => make!(self, op::SBFX, value, 0, bits),
            _ => make!(self, op::UBFX, value, 0, bits),
        }
    }

    fn load_acquire(&mut self, mem: Mem, address: Node) -> VReg {
        let bits = mem.ty.lane_bits();
        let word = make!(self, op::LDA.of(bits), address);
        match mem.extend {
            _ if mem.ty.is_float() => make!(self, op::VMOV_SR, word),
            Extend::Sign if bits < 32 => make!(self, op::SBFX, word, 0, bits),
            _ => word,
        }
    }

    /// A base and an offset for which `fits` holds. A slot's offset is checked once the frame is laid out.
    fn base_and_offset(&mut self, address: Node, fits: impl Fn(i64) -> bool) -> (Input, i64) {
        let (base, offset) = self.split_offset(address);
        match self.op(base) {
            Op::Slot(slot) => (slot.into(), offset),
            // The fields of one object share its address.
            Op::Symbol(symbol @ Symbol::Global(_), addend) if fits(offset + i64::from(addend)) => {
                (self.symbol_address(symbol, 0).into(), offset + i64::from(addend))
            }
            _ if fits(offset) => (base.into(), offset),
            _ => (address.into(), 0),
        }
    }

    /// `base + (index << shift)`.
    fn as_indexed(&self, address: Node) -> Option<(Node, Node, u32)> {
        let [left, right] = self.as_add(address).filter(|_| self.is_free_to_index(address))?;
        if self
            .as_const(right)
            .is_some_and(|offset| (-255..4096).contains(&offset) || matches!(self.op(left), Op::Slot(_)))
        {
            return None;
        }
        let scaled = [[left, right], [right, left]].into_iter().find_map(|[base, index]| {
            let (index, shift) =
                self.as_shift(index, Op::Shl).filter(|&(_, shift)| shift <= 3 && self.is_near(index))?;
            Some((base, index, shift))
        });
        scaled.or(Some((left, right, 0)))
    }

    /// Whether the sum need never be in a register, as its few users are all accesses that can index.
    fn is_free_to_index(&self, address: Node) -> bool {
        let indexes = |(user, index): (Node, usize)| match self.op(user) {
            op @ (Op::Load(mem) | Op::Store(mem)) => {
                op.address_index() == Some(index) && mem.ty.is_scalar_int() && !mem.ordering.is_atomic()
            }
            _ => false,
        };
        self.is_near(address)
            && (self.has_one_use(address) || (self.use_count(address) <= 4 && self.uses(address).all(indexes)))
    }

    pub(super) fn has_short_offset(&self, address: Node) -> bool {
        self.as_indexed(address).is_none() && TABLE.accepts(op::VLDR_F_32, 2, self.split_offset(address).1)
    }

    fn access(&mut self, mem: Mem, stored: Option<Input>, address: Node) -> Option<VReg> {
        let rows = rows_for(mem, stored.is_some());
        let mut inputs: SmallVec<[Input; 4]> = stored.into_iter().collect();
        let opcode = if let Some((base, index, shift)) = self.as_indexed(address) {
            inputs.extend([base.into(), index.into(), Input::from(shift)]);
            rows.indexed
        } else {
            let (base, offset) = self.base_and_offset(address, |offset| (-255..4096).contains(&offset));
            inputs.extend([base, offset.into()]);
            if offset < 0 { rows.negative } else { rows.positive }
        };
        let loaded = self.make_all(opcode, &inputs).first().copied();
        // Joining words into pairs needs their alignment, even if nothing else is known.
        if mem.access.is_none() && mem.ty.lane_bits() == 32 {
            let access =
                Access { base: AccessBase::Unknown, offset: None, size: mem.ty.size(), align_log2: mem.align_log2 };
            let access = self.function().accesses.push(access);
            self.last_inst().access = access.into();
        }
        loaded
    }

    fn float_place(&mut self, opcode: Opcode, address: Node) -> (Input, i64) {
        self.base_and_offset(address, |offset| TABLE.accepts(opcode, 2, offset))
    }

    pub(super) fn load_float(&mut self, bits: u32, address: Node) -> VReg {
        let opcode = op::VLDR_F.of(bits);
        let (base, offset) = self.float_place(opcode, address);
        make!(self, opcode, base, offset)
    }

    /// The floating-point accesses fault unless they are aligned.
    fn suits_float_row(&self, mem: Mem) -> bool {
        8 << mem.align_log2.min(2) >= mem.ty.lane_bits().min(32) && self.arm.has_row(op::VLDR_F.of(mem.ty.lane_bits()))
    }

    /// The base of a double, and the offsets of its low and high words.
    fn word_places(&mut self, address: Node) -> (Operand, [i64; 2]) {
        let (base, offset) = self.base_and_offset(address, |offset| (0..4092).contains(&offset));
        (self.operand(base), if self.arm.big_endian { [offset + 4, offset] } else { [offset, offset + 4] })
    }

    fn load(&mut self, mem: Mem, address: Node) -> VReg {
        if mem.ty.is_float() && self.suits_float_row(mem) {
            return self.load_float(mem.ty.lane_bits(), address);
        }
        if mem.ty == Ty::F64 {
            let (base, offsets) = self.word_places(address);
            let [low, high] = offsets.map(|offset| make!(self, op::LDR_UI, base, offset));
            return make!(self, op::VMOV_DRR, low, high);
        }
        let word = self.access(mem, None, address).expect("a load has a result");
        if mem.ty.is_float() { make!(self, op::VMOV_SR, word) } else { word }
    }

    fn store(&mut self, mem: Mem, value: Node, address: Node) {
        let bits = mem.ty.lane_bits();
        let constant = self.as_const(value).filter(|_| mem.ty.is_float() && bits <= 32);
        let in_float_register = match mem.ty {
            Ty::I32 if mem.align_log2 >= 2 && self.can_fold(value) && self.has_short_offset(address) => {
                self.float_to_word(value)
            }
            ty if ty.is_float() && constant.is_none() && self.suits_float_row(mem) => Some(self.reg(value)),
            _ => None,
        };
        if let Some(float) = in_float_register {
            let (base, offset) = self.float_place(op::VSTR_F.of(bits), address);
            make_all!(self, op::VSTR_F.of(bits), float, base, offset);
        } else if mem.ty == Ty::F64 {
            let (words, (base, offsets)) = (make_all!(self, op::VMOV_RRD, value), self.word_places(address));
            for (word, offset) in words.into_iter().zip(offsets) {
                make_all!(self, op::STR_UI, word, base, offset);
            }
        } else {
            let stored = match self.as_const(value) {
                Some(constant) => self.word((constant as u64 & mem.ty.lane_mask()) as u32).into(),
                None if mem.ty.is_float() => make!(self, op::VMOV_RS, value).into(),
                None => self.low_bits_of(value, bits).into(),
            };
            self.access(mem, Some(stored), address);
        }
    }
}
